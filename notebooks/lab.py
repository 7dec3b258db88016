"""`personsearch lab`: a student's own copy of the notebooks, in JupyterLab."""

import os
import shutil
from pathlib import Path

from personsearch.errors import InputError
from personsearch.progress import tell

from .catalogue import NOTEBOOKS


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return them. One that is there is somebody's work, and stays."""
    missing = [
        folder / path.name for path in sorted(NOTEBOOKS.glob("*.ipynb")) if not os.path.lexists(folder / path.name)
    ]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in missing:
            shutil.copyfile(NOTEBOOKS / path.name, path)
    except OSError as error:
        raise InputError(f"The notebooks cannot be copied to {folder}: {error.strerror}.") from error
    return missing


def lab(folder: str | os.PathLike[str], browser: bool = True, port: int | None = None) -> None:
    """Copy the notebooks to `folder` and run JupyterLab there until it is stopped."""
    from jupyterlab.labapp import LabApp

    folder = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111 (pathlib's raises on ~Videos)
    tell(f"Copied {len(copy_notebooks(folder))} notebooks to {folder}. Those already there were left as they are.")
    options = [
        f"--ServerApp.root_dir={folder}",
        "--LabApp.default_url=/lab/tree/home.ipynb",
        "--allow-root",  # a container often has no other user; the token and loopback still guard the server
        # JupyterLab would otherwise ask other hosts for news, updates and extensions.
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *([] if browser else ["--no-browser"]),
        *([] if port is None else [f"--port={port}"]),
    ]
    LabApp.launch_instance(options)  # type: ignore[no-untyped-call]
