"""The options that several commands share, and how results are printed."""

import os
import stat
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

import personsearch as ps
from personsearch import tables
from personsearch.paths import composed
from personsearch.retrieval.settings import FUSIONS, LEARNERS

Format = StrEnum("Format", "table csv json")
LEARNER = f"One of {', '.join(LEARNERS)}."
FUSION = f"One of {', '.join(FUSIONS)}."

Index = Annotated[Path, Argument(help="An index file.")]
Formatted = Annotated[Format, Option("--format", help="How to print the result.")]
Models = Annotated[Path | None, Option(help="A folder with the neural models. [env: PERSONSEARCH_MODELS]")]
Features = Annotated[str | None, Option(help="paper or modern. [default: the best that the index has]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")]
Settings = Annotated[Path | None, Option(help="A settings file, as tuning saves it.")]


def as_saved(name: str) -> str:
    """A name as the index spells it: with composed accents and single spaces."""
    return " ".join(composed(name).split())


def _starts_a_file() -> bool:
    """Whether the output goes to the start of a file on the disk. A program at the end of a pipe wants no mark."""
    with suppress(OSError):
        status = os.fstat(sys.stdout.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False


def show(result: pd.DataFrame | str, format: str = "table") -> None:
    text = result if isinstance(result, str) else tables.render(result, format)
    try:
        for_excel = format == "csv" and not text.isascii() and _starts_a_file()
        sys.stdout.buffer.write(tables.as_saved(text) if for_excel else text.encode(errors="replace"))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again on leaving
        if not isinstance(error, BrokenPipeError):  # `head` has seen enough
            raise ps.InputError(f"The result cannot be written: {error.strerror}.") from None
