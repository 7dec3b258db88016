"""Runs a lesson, and turns each of its cells into HTML."""

import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from html import escape
from io import StringIO
from pathlib import Path
from typing import Any

import mistune
import nbformat
from latex2mathml.converter import convert
from nbconvert.filters.highlight import Highlight2HTML

from .running import run_cell
from .still import still

MATHS = re.compile(r"\$\$(.+?)\$\$|\$([^$\n]+)\$", re.DOTALL)  # displayed, or in the line
NOTEBOOK_LINK = re.compile(r"\[([^]]+)]\(([\w-]+)\.ipynb\)")
FENCE = "\ue000"  # a character that Markdown leaves alone
FENCED_NUMBER = re.compile(rf"{FENCE}(\d+){FENCE}")  # stands for a formula while Markdown is converted
HIGHLIGHT = Highlight2HTML("python")  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Cell:
    kind: str  # prose, question, answer, setup or code
    html: str


def run(notebook: Path, linked: set[str]) -> Iterator[Cell]:
    """Links to the notebooks in `linked` lead to their pages. Those to others become plain text."""
    names: dict[str, Any] = {}
    for cell in nbformat.read(notebook, 4).cells:  # type: ignore[no-untyped-call]
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            kind = "question" if "question" in tags else "prose"
            yield Cell(kind, f'<div class="book-prose ps-{kind}">{prose(cell.source, linked)}</div>')
        elif cell.cell_type == "code":
            with redirect_stdout(StringIO()) as printed:
                value = run_cell(cell.source, names)
            shown = _printed(printed.getvalue()) + _output(value)
            if "answer" in tags:
                yield Cell("answer", shown)
            else:
                code = f'<div class="ps-source">{HIGHLIGHT(cell.source)}</div>'
                yield Cell("setup" if cell.get("id") in ("imports", "collection") else "code", code + shown)


def prose(markdown: str, linked: set[str]) -> str:
    """With its mathematics as MathML, which a browser sets without any script."""
    formulas: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        displayed, inline = found.groups()
        formulas.append(_mathml(displayed or inline, "block" if displayed else "inline"))
        return f"{FENCE}{len(formulas) - 1}{FENCE}"

    def link(found: re.Match[str]) -> str:
        text, name = found.groups()
        return f"[{text}]({name}.html)" if f"{name}.ipynb" in linked else text

    markdown = MATHS.sub(set_aside, markdown)
    markdown = NOTEBOOK_LINK.sub(link, markdown)
    html = str(mistune.html(markdown))
    return FENCED_NUMBER.sub(lambda found: formulas[int(found[1])], html)


def _mathml(latex: str, display: str) -> str:
    """With the names of functions and the vertical bars spaced as by TeX."""
    formula = convert(latex, display=display)
    formula = re.sub("<mi>(log|cos|exp)</mi>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', formula)
    return re.sub('<mo stretchy="false">(&#x0007C;)</mo>', r"<mi>\1</mi>", formula)


def _output(value: Any) -> str:
    if hasattr(value, "model_id"):
        return still(value)
    if hasattr(value, "_repr_html_"):
        return f'<div class="book-result">{value._repr_html_()}</div>'
    return _printed("" if value is None else repr(value))


def _printed(text: str) -> str:
    return f'<pre class="book-printed">{escape(text)}</pre>' if text else ""
