"""The commands that turn what was found into tables and files for others."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import personsearch as ps
from personsearch.cli.common import Features, Format, Formatted, Index, Overwrite, show
from personsearch.results.cut import GAP, MARGIN
from personsearch.results.report.evidence import MINUTES
from personsearch.results.turns import as_rttm

app = typer.Typer()

Export = StrEnum("Export", "table csv json vtt otio otio-paths eaf textgrid rttm")


@app.command()
def export(
    index: Index,
    name: Annotated[str | None, Argument(help="A saved person. [default: all of them]")] = None,
    threshold: Annotated[float, Option(min=0, max=1, help="The lowest score that counts as the person.")] = 0.5,
    file: Annotated[str | None, Option(help="One recording only, as vtt, eaf and textgrid need.")] = None,
    format: Annotated[Export, Option(help="How to print them.")] = Export.table,
) -> None:
    """Print when saved people are seen and heard."""
    collection = ps.load(index)
    collection.contents.database.check()
    source = collection if name is None else collection.search(name=name)
    show(source.export(format, threshold, file=file), format)


@app.command()
def turns(index: Index, format: Annotated[str, Option(help="rttm, table, csv or json.")] = "rttm") -> None:
    """Print who speaks when in every recording."""
    found = ps.load(index).turns
    show(as_rttm(found) if format == "rttm" else found, format)


@app.command()
def timeline(index: Index, features: Features = None, format: Formatted = Format.table) -> None:
    """Print when everyone is seen and heard, named or not."""
    show(ps.load(index).timeline(features).drop(columns="clip"), format)


@app.command()
def totals(index: Index, format: Formatted = Format.table) -> None:
    """Print the seconds for which each person is seen and heard in each recording."""
    show(ps.load(index).totals().round(3), format)


@app.command()
def companions(
    index: Index,
    seen: Annotated[bool, Option("--seen", help="Both must be on screen.")] = False,
    within: Annotated[float, Option(min=0, help="The seconds that may lie between the two.")] = 0.0,
    format: Formatted = Format.table,
) -> None:
    """Print who appears with whom, and for how many seconds."""
    show(ps.load(index).companions(seen, within).round(3), format)


@app.command()
def lines(
    index: Index,
    words: Annotated[str, Argument(help="Only the lines that hold these.", show_default=False)] = "",
    person: Annotated[str | None, Option(help="Only this person's.")] = None,
    format: Formatted = Format.table,
) -> None:
    """Print who said what, from the recordings' subtitles."""
    show(ps.load(index).lines(words, person), format)


@app.command()
def cut(
    index: Index,
    person: Annotated[str, Argument(help="A name, or a title such as 'Person 3'.")],
    file: Annotated[Path, Argument(help="The file to write, such as ada.mp4.")],
    margin: Annotated[float, Option(min=0, help="Seconds of room around each appearance.")] = MARGIN,
    gap: Annotated[float, Option(min=0, help="Appearances within so many seconds are joined.")] = GAP,
    captions: Annotated[bool, Option("--captions", help="Show each scene's file and time.")] = False,
    overwrite: Overwrite = False,
    format: Formatted = Format.table,
) -> None:
    """Write one person's appearances to an MP4 file, and print its scenes."""
    show(ps.load(index).cut(person, file, margin=margin, gap=gap, captions=captions, overwrite=overwrite), format)


@app.command()
def report(
    index: Index,
    folder: Annotated[Path, Argument(help="Where to write index.html and its files.")],
    unnamed: Annotated[bool, Option("--unnamed", help="Show the people who have no name too.")] = False,
    evidence: Annotated[float, Option(min=0, help="The most minutes of excerpts.")] = MINUTES,
) -> None:
    """Write a report that opens offline in any browser."""
    show(f"{ps.load(index).report(folder, unnamed=unnamed, evidence=evidence)}\n")
