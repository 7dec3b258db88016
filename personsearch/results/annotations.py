"""One recording's appearances for ELAN and for Praat, with a tier for each person."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd

from personsearch.people.names import free_name
from personsearch.tables import printable

MILLISECONDS = 1000


class Annotation(NamedTuple):
    start: int  # milliseconds
    end: int
    text: str


Tiers = dict[str, list[Annotation]]


def how(row: Mapping[Any, Any]) -> str:
    """Of an appearance, as in "seen and heard, suggested"."""
    senses = " and ".join(sense for sense in ("seen", "heard") if row[sense])
    return f"{senses}, {row['status']}"


def tiers(found: Mapping[str, pd.DataFrame]) -> Tiers:
    """For those who appear. Praat opens no file without a tier, so if nobody does, everyone has an empty one."""
    present = {name: rows for name, rows in found.items() if len(rows)} or found
    by_name: Tiers = {}
    for name, rows in present.items():
        annotations = [
            Annotation(round(row["start"] * MILLISECONDS), round(row["end"] * MILLISECONDS), how(row))
            for row in rows.to_dict("records")
        ]
        by_name[free_name(printable(name), by_name)] = [each for each in annotations if each.start < each.end]
    return by_name


def as_eaf(tiers: Tiers, path: Path, has_video: bool) -> str:
    """ELAN finds the recording at `path`, or else beside the file."""
    from pympi import Elan

    document = Elan.Eaf(author="personsearch")
    document.remove_tier("default")
    kind = "video/*" if has_video else "audio/x-wav" if path.suffix.lower() == ".wav" else "audio/*"
    document.add_linked_file(path.as_uri(), f"./{quote(bytes(Path(path.name)))}", kind)
    for name, annotations in tiers.items():
        document.add_tier(name, part=name)
        for annotation in annotations:
            document.add_annotation(name, *annotation)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]  # from which ELAN numbers its own
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(document)}'


def as_textgrid(tiers: Tiers, duration: float) -> str:
    from praatio import textgrid

    end = max([duration, *(each.end / MILLISECONDS for annotations in tiers.values() for each in annotations)])
    grid = textgrid.Textgrid(0, end)
    for name, annotations in tiers.items():
        intervals = [(each.start / MILLISECONDS, each.end / MILLISECONDS, each.text) for each in annotations]
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end))  # type: ignore[no-untyped-call, unused-ignore]
    with tempfile.TemporaryDirectory() as folder:  # the library writes to files alone
        path = Path(folder, "grid")
        grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
        return path.read_text(encoding="utf-8")
