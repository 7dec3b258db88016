"""Who is in which file: from a CSV as people really save it, or from the names of the folders.

Labels serve scoring and enrolment. They never reach retrieval.
"""

import csv
import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from charset_normalizer import from_bytes

from personsearch.errors import InputError
from personsearch.paths import resolved

COLUMNS = {
    "file": ("file", "filename", "filepath", "path", "video", "clip"),
    "person": ("person", "personid", "speaker", "subject", "name", "label"),
    "session": ("session",),
    "start": ("start", "starttime"),
    "end": ("end", "endtime"),
}
"""The headings that each column may have, preferred first."""


@dataclass(frozen=True)
class Label:
    """`person` is in `path`, from `start` to `end` in seconds. None is the file's own start or end."""

    path: Path
    person: str
    session: str | None = None
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Labels:
    """The labels that found their file, and the file names, as written, of the rows that did not."""

    rows: list[Label]
    unmatched: list[str]


def read_labels(path: str | Path, files: Sequence[Path], folders: Sequence[Path]) -> Labels:
    """Read a table of file, person and optionally session, start and end, and match its rows to `files`.

    `files` are absolute, and `folders` are where they were found. A row with no person labels nothing.
    """
    path = resolved(path)
    finder = _FileFinder(files, [path.parent, *folders])
    labels: dict[tuple[Path, float | None, float | None], tuple[int, Label]] = {}
    unmatched: list[str] = []
    spellings: dict[tuple[str, str], str] = {}  # "ada" and "Ada" are one person, spelt as first seen
    for line, cells in _rows(path):
        if not cells["person"]:
            continue
        try:
            if not cells["file"]:
                raise InputError(f"{cells['person']!r} has no file name")
            file = finder.find(cells["file"])
            if file is None:
                unmatched.append(cells["file"])
                continue
            names = {column: " ".join(cells[column].split()) for column in ("person", "session")}
            person, session = (spellings.setdefault((column, _fold(name)), name) for column, name in names.items())
            label = Label(file, person, session or None, *_time_range(cells["start"], cells["end"]))
            first_line, first = labels.setdefault((file, label.start, label.end), (line, label))
            if first.person != person:
                raise InputError(
                    f"{cells['file']} is {person!r} here but {first.person!r} on line {first_line}. "
                    "Keep one row, or give each its own start and end"
                )
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}.") from None
    if not labels and not unmatched:
        raise InputError(f"{path} has no row that names a person.")
    return Labels([label for _, label in labels.values()], unmatched)


def folder_labels(files: Sequence[Path], folders: Sequence[Path]) -> Labels:
    """Label by layout: `folder/person/file`, or `folder/person/session/file`.

    Of several `folders`, one that holds nothing but files is itself a person. Other loose files stay unlabelled.
    """
    rows = []
    for folder in folders:
        inside = {file: file.relative_to(folder).parts[:-1] for file in files if file.is_relative_to(folder)}
        if len(folders) > 1 and not any(inside.values()):
            rows += [Label(file, folder.name) for file in inside]
        else:
            rows += [Label(file, at[0], at[1] if len(at) > 1 else None) for file, at in inside.items() if at]
    if files and not rows:
        raise InputError("Labels from folder names need one folder per person, such as videos/Ada/talk.mp4.")
    return Labels(rows, [])


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, with its line number, as text by column."""
    try:
        text = str(from_bytes(path.read_bytes(), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
        # The delimiter is the one that reveals a header, which also steps over title rows.
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
            header = next((row for row in reader if {"file", "person"} <= _positions(row).keys()), None)
            if header is not None:
                break
        else:
            raise InputError(f"{path} has no header row. It needs the columns file and person, as in: file,person")
        positions = _positions(header)
        for row in reader:
            row = [cell.strip() for cell in row] + [""] * len(header)
            if _positions(row) == positions or (row[0].startswith("#") and not any(row[1:])):
                continue  # the header again, where files were joined, or a comment
            cells = {column: row[positions[column]] if column in positions else "" for column in COLUMNS}
            if any(row[len(header) :]) or any("\n" in cell for cell in cells.values()):
                raise InputError(
                    f"{path}, line {reader.line_num}: the cells do not line up with the header. "
                    f"Put a name that contains {delimiter!r} in double quotes, and close every quote."
                )
            yield reader.line_num, cells
    except OSError as error:
        raise InputError(f"The label file {path} cannot be read: {error.strerror}.") from None
    except csv.Error:
        raise InputError(f'{path} is not a CSV file. In a spreadsheet, save it as "CSV UTF-8".') from None


def _positions(row: Sequence[str]) -> dict[str, int]:
    """Where each known column is, if `row` is a header. "Start (s)" and "File name" are understood."""
    headings = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.casefold()) for cell in row]
    found = {column: [name for name in names if name in headings] for column, names in COLUMNS.items()}
    return {column: headings.index(names[0]) for column, names in found.items() if names}


def _time_range(start: str, end: str) -> tuple[float | None, float | None]:
    first, last = _seconds(start), _seconds(end)
    if last is not None and last <= (first or 0):
        raise InputError(f"the end, {end}, is not after the start, {start or 0}")
    return first, last


def _seconds(cell: str) -> float | None:
    if not cell:
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise InputError(f"the time {cell} could be {cell.replace(',', '.')} or {cell.replace(',', '')}. Write one")
    if not re.fullmatch(r"(\d+:){0,2}(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?", cell):
        raise InputError(f"{cell!r} is not a time. Write seconds, as in 83.5, or 1:23.5, or 0:01:23.5")
    return float(sum(float(part) * 60**place for place, part in enumerate(cell.replace(",", ".").split(":")[::-1])))


def _fold(text: str) -> str:
    """Equal for texts that differ only in letter case, width, the kind of space, or how their accents are stored."""
    return unicodedata.normalize("NFKC", text).casefold()


class _FileFinder:
    """Finds the file that a row means, by the most exact reading of its name that fits any."""

    def __init__(self, files: Sequence[Path], bases: Sequence[Path]) -> None:
        self.files, self.bases = set(files), bases
        self.by_name: dict[str, set[Path]] = defaultdict(set)
        for file in files:
            self.by_name[_fold(file.name)].add(file)
            self.by_name[_fold(file.stem)].add(file)

    def find(self, name: str) -> Path | None:
        for matches in self._readings(name):
            if len(matches) > 1:
                first, second = sorted(matches)[:2]
                raise InputError(f"{name} could be {first} or {second}. Write more of its path")
            if matches:
                return matches.pop()
        return None

    def _readings(self, name: str) -> Iterator[set[Path]]:
        written = PureWindowsPath(name)  # splits on both kinds of slash
        places = [Path(os.path.normpath(base / written.as_posix())) for base in self.bases]
        for place in places:
            yield {place} & self.files
        namesakes = self.by_name.get(_fold(written.name), set())
        folded = {_fold(str(place.parent)) for place in places}
        yield {file for file in namesakes if _fold(str(file.parent)) in folded}
        parents = [_fold(part) for part in written.parts[:-1]]
        agreement = {file: _common_tail(parents, [_fold(part) for part in file.parts[:-1]]) for file in namesakes}
        yield {file for file in namesakes if agreement[file] == len(parents)}
        if written.anchor:  # a full path on another computer: only the part below the indexed folder can agree
            yield {
                file
                for file in namesakes
                if agreement[file] == max(agreement.values()) and file.parents[agreement[file]] in self.bases
            }


def _common_tail(first: Sequence[str], second: Sequence[str]) -> int:
    agree = [a == b for a, b in zip(reversed(first), reversed(second), strict=False)]
    return [*agree, False].index(False)
