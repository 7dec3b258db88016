"""`personsearch lab`: a student's own copy of the notebooks, in JupyterLab."""

import os
from pathlib import Path

from personsearch.progress import tell

from .assignments import NAMES, blank, write_missing
from .catalogue import NOTEBOOKS


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return them. One that is there is somebody's work, and stays."""
    return write_missing(folder, {path.name: path.read_text("utf-8") for path in sorted(NOTEBOOKS.glob("*.ipynb"))})


def copy_assignments(folder: Path) -> list[Path]:
    """Likewise the assignments, without their solutions and hidden tests."""
    return write_missing(folder, {f"assignments/{name}.ipynb": blank(name) for name in NAMES})


def copy_studies(folder: Path) -> list[Path]:
    """Likewise the studies, which write files and so are no dashboards."""
    studies = sorted(NOTEBOOKS.glob("studies/*.ipynb"))
    return write_missing(folder, {f"studies/{path.name}": path.read_text("utf-8") for path in studies})


def lab(folder: str | os.PathLike[str], browser: bool = True, port: int | None = None) -> None:
    """Copy the notebooks to `folder` and run JupyterLab there until it is stopped."""
    from jupyterlab.labapp import LabApp

    folder = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111 (pathlib's raises on ~Videos)
    copied = copy_notebooks(folder) + copy_assignments(folder) + copy_studies(folder)
    tell(f"Copied {len(copied)} notebooks to {folder}. Those already there were left as they are.")
    options = [
        f"--ServerApp.root_dir={folder}",
        "--LabApp.default_url=/lab/tree/home.ipynb",
        "--allow-root",  # a container often has no other user; the token and loopback still guard the server
        # JupyterLab would otherwise ask other hosts for news, updates and extensions.
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    if not browser:
        options.append("--no-browser")
    if port is not None:
        options.append(f"--port={port}")
    LabApp.launch_instance(options)  # type: ignore[no-untyped-call]
