"""Which notebooks there are. Each names itself: its first cell is a title and the one question that it answers."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

NOTEBOOKS = Path(__file__).parent
DASHBOARDS = ("search", "people", "evaluation", "tuning", "verification", "occlusions", "turns", "study", "host")
WITH_THE_COURSE = ("record.ipynb", "study.ipynb", "host.ipynb")
HEADING_PREFIX = re.compile(r"^#*\s*(?:(?:Lesson )?\d+\s*[.:·]\s*)?")  # such as "# Lesson 3: "


@dataclass(frozen=True)
class Page:
    file: str
    title: str
    question: str
    lesson: int | None  # its number in the course

    @property
    def label(self) -> str:
        """A word for the navigation bar."""
        return self.file.removesuffix(".ipynb").capitalize()

    @property
    def menu(self) -> str:
        """Of the navigation bar, or nothing for a page that is on the bar itself."""
        if self.file in ("search.ipynb", "people.ipynb"):
            return ""
        return "Course" if self.lesson or self.file in WITH_THE_COURSE else "Experiments"


def pages(folder: Path = NOTEBOOKS) -> list[Page]:
    """The dashboards, then the lessons in order."""
    usual = [folder / f"{name}.ipynb" for name in DASHBOARDS]
    others = sorted(set(folder.glob("*.ipynb")) - {*usual, folder / "home.ipynb"})
    return [_read(path) for path in usual + others if path.exists()]


def contents() -> str:
    """The table of contents, in Markdown."""
    found = pages()
    dashboards = [f"- [{page.title}]({page.file}): {page.question}" for page in found if page.lesson is None]
    lessons = [f"{page.lesson}. [{page.title}]({page.file}): {page.question}" for page in found if page.lesson]
    return "\n".join(["## Dashboards", *dashboards, "", "## Course", *lessons])


def _read(path: Path) -> Page:
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    text = "".join(cells[0]["source"]) if cells and cells[0]["cell_type"] == "markdown" else path.stem
    without_markup = re.sub(r"[*`]", "", text).strip()
    heading, _, rest = without_markup.partition("\n")
    first_paragraph = rest.strip().split("\n\n")[0]
    on_one_line = " ".join(first_paragraph.split())
    question, question_mark, _ = on_one_line.partition("?")
    number = re.match(r"\d+", path.name)
    return Page(
        file=path.name,
        title=HEADING_PREFIX.sub("", heading),
        question=question + question_mark,
        lesson=int(number[0]) if number else None,
    )
