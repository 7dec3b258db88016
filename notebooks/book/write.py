"""Writes the course into a folder: a page and a deck of slides for each lesson, their contents, and one plotly.

nbconvert's pages load their scripts from the network, and show no widget without those: see benchmarks/libraries.py.
"""

import os
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import personsearch as ps
from personsearch.progress import track
from personsearch_widgets.common.assets import PLOTLY, script, style

from ..catalogue import NOTEBOOKS, Page, pages
from .cells import Cell, run

HERE = Path(__file__).parent
MARK = '<meta name="generator" content="personsearch">'
FROZEN = (
    "Each widget is shown as it starts, on synthetic people. To move its controls or change the code, "
    "run <code>personsearch lab</code>."
)


def write(folder: str | os.PathLike[str], lessons: Sequence[int] = ()) -> Path:
    """Run the `lessons` with these numbers, or all, and write them into `folder`. Returns the page of contents."""
    course = {page.lesson: page for page in pages() if page.lesson}
    if unknown := set(lessons) - set(course):
        raise ps.InputError(f"There is no lesson {min(unknown)}: they run from 1 to {max(course)}.")
    folder = Path(folder).expanduser().resolve()
    chosen = [page for number, page in course.items() if not lessons or number in lessons]
    present = [page for page in course.values() if page in chosen or (folder / _name(page)).exists()]
    _check_nothing_is_lost(folder, chosen)
    _save_assets(folder / "personsearch")
    ps.datasets.synthetic()  # now, while its progress can be seen
    for page in track(chosen, "Running the lessons", len(chosen), None):
        cells = list(run(NOTEBOOKS / page.file, {each.file for each in present}))
        _save(folder / _name(page), _lesson(page, cells, present))
        slides = "".join(f"<section>{slide}</section>" for slide in _slides(cells))
        _save(folder / _name(page, "-slides"), _document(page.title, f"<main>{slides}</main>", "book-slides"))
    _save(folder / "index.html", _contents(present))
    return folder / "index.html"


def _check_nothing_is_lost(folder: Path, lessons: list[Page]) -> None:
    """Only the course's own pages may be overwritten."""
    names = ["index.html"]
    for page in lessons:
        names += [_name(page), _name(page, "-slides")]
    for name in names:
        path = folder / name
        if path.is_file() and MARK.encode() not in path.read_bytes():
            raise ps.InputError(f"{path} is not a page of the course, and would be lost. Use another folder.")


def _save_assets(folder: Path) -> None:
    """The scripts and the style sheet that all pages share."""
    plot = script("common/plot.js").replace("export default", "const plot =")
    _save(folder / "book.js", f"{plot}\n{script(HERE / 'book.js')}")
    sheets = "common/plot.css", "lessons/code.css", str(HERE / "book.css")
    _save(folder / "book.css", "\n".join(map(style, sheets)))
    _save(folder / "plotly.js", PLOTLY.read_text(encoding="utf-8"))


def _name(page: Page, kind: str = "") -> str:
    return f"{page.file.removesuffix('.ipynb')}{kind}.html"


def _lesson(page: Page, cells: list[Cell], course: list[Page]) -> str:
    links = [("index.html", "Contents"), (_name(page, "-slides"), "Slides")]
    later = course[course.index(page) + 1 :]
    if later:
        links.append((_name(later[0]), f"Next: {later[0].title}"))
    bar = "<nav>" + "".join(f'<a href="{name}">{escape(text)}</a>' for name, text in links) + "</nav>"
    first, *rest = (cell.html for cell in cells)
    return _document(page.title, f'<main>{bar}{first}<p class="ps-note">{FROZEN}</p>{"".join(rest)}{bar}</main>')


def _slides(cells: list[Cell]) -> Iterator[str]:
    """A slide is some prose with the cell that it leads up to, a question with its answer, or a cell alone."""
    slide: list[Cell] = []
    for cell in cells:
        if cell.kind == "setup":
            continue
        if slide and not _belongs_with(cell, slide[-1]):
            yield "".join(each.html for each in slide)
            slide = []
        slide.append(cell)
    yield "".join(each.html for each in slide)


def _belongs_with(cell: Cell, previous: Cell) -> bool:
    return cell.kind == "answer" or (cell.kind == "code" and previous.kind == "prose")


def _contents(course: list[Page]) -> str:
    rows = "".join(
        f'<li value="{page.lesson}"><a href="{_name(page)}"><b>{escape(page.title)}</b></a> '
        f'· <a href="{_name(page, "-slides")}">slides</a><br>{escape(page.question)}</li>'
        for page in course
    )
    title = "Finding a person by face and voice"
    return _document(
        title, f'<main><h1>{title}</h1><p class="ps-note">{FROZEN}</p><ol>{rows}</ol></main>', "book-index"
    )


def _document(title: str, body: str, kind: str = "") -> str:
    plotly = '<script defer src="personsearch/plotly.js"></script>' if "data-plot" in body else ""
    return (
        f'<!doctype html>\n<html lang="en-GB"><head><meta charset="utf-8">{MARK}<title>{escape(title)}</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f'<link rel="stylesheet" href="personsearch/book.css">{plotly}'
        f'<script defer src="personsearch/book.js"></script></head><body class="{kind}">{body}</body></html>\n'
    )


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ps.InputError(f"{path} cannot be written: {error.strerror}.") from error
