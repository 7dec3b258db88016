"""Three assignments for nbgrader. The notebooks here are its sources: they hold the solutions and the hidden tests."""

import json
import os
import re
from pathlib import Path

from personsearch.errors import InputError

SOURCES = Path(__file__).parent
NAMES = ("describe", "retrieve", "evaluate")
HIDDEN_TESTS = re.compile(r"\n*#+ BEGIN HIDDEN TESTS.*?END HIDDEN TESTS", re.DOTALL)
SOLUTION = re.compile(r"( *)#+ BEGIN SOLUTION.*?END SOLUTION", re.DOTALL)
STUB = r"\1# YOUR CODE HERE\n\1raise NotImplementedError"  # \1 is the solution's indentation
CONFIG = """c = get_config()
c.CourseDirectory.course_id = "personsearch"
c.ClearSolutions.code_stub = {"python": "# YOUR CODE HERE\\nraise NotImplementedError"}
"""


def source(name: str) -> str:
    return (SOURCES / f"{name}.ipynb").read_text(encoding="utf-8")


def blank(name: str) -> str:
    """The notebook as a student gets it, without the solutions and the hidden tests."""
    notebook = json.loads(source(name))
    for cell in notebook["cells"]:
        text = HIDDEN_TESTS.sub("", "".join(cell["source"]))
        cell["source"] = SOLUTION.sub(STUB, text)
    return json.dumps(notebook, indent=1, ensure_ascii=False)


def start_course(folder: str | os.PathLike[str]) -> Path:
    """Make `folder` an nbgrader course with the three sources, and return it. A file that is there already stays."""
    folder = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111 (pathlib's raises on ~Videos)
    texts = {f"source/{name}/{name}.ipynb": source(name) for name in NAMES} | {"nbgrader_config.py": CONFIG}
    write_missing(folder, texts)
    return folder


def write_missing(folder: Path, texts: dict[str, str]) -> list[Path]:
    """Write the files that `folder` lacks, and return them. One that is there is somebody's work, and stays."""
    missing = {folder / name: text for name, text in texts.items() if not os.path.lexists(folder / name)}
    try:
        for path, text in missing.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"The notebooks cannot be copied to {folder}: {error.strerror}.") from error
    return list(missing)
