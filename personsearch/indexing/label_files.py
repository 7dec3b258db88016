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
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PureWindowsPath

from personsearch.errors import InputError
from personsearch.paths import resolved
from personsearch.text import read_text

COLUMNS = {
    "file": ("file", "filename", "filepath", "path", "video", "clip"),
    "person": ("person", "personid", "speaker", "subject", "name", "label"),
    "session": ("session",),
    "start": ("start", "starttime"),
    "end": ("end", "endtime"),
}
"""The headings that each column may have, preferred first."""

UNITS_AND_PUNCTUATION = re.compile(r"\(.*\)|\[.*\]|[\W_]")  # what does not count in a heading
AMBIGUOUS_COMMA = re.compile(r"[1-9]\d{0,2},\d{3}")  # as in 1,500
TIME = re.compile(r"(\d+:){0,2}(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?")  # [[hours:]minutes:]seconds


@dataclass(frozen=True)
class Label:
    """`person` is in `path`, from `start` to `end` in seconds. None is the file's own start or end."""

    path: Path
    person: str
    session: str | None = None
    start: float | None = None
    end: float | None = None
    others: dict[str, str] = field(default_factory=dict)  # the row's further cells, by their headings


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

    def as_first_spelt(column: str, cell: str) -> str:
        name = " ".join(cell.split())
        return spellings.setdefault((column, _fold(name)), name)

    for line, cells, further in _rows(path):
        if not cells["person"]:
            continue
        try:
            if not cells["file"]:
                raise InputError(f"{cells['person']!r} has no file name")
            file = finder.find(cells["file"])
            if file is None:
                unmatched.append(cells["file"])
                continue
            person = as_first_spelt("person", cells["person"])
            session = as_first_spelt("session", cells["session"])
            others = {heading: as_first_spelt(heading, cell) for heading, cell in further.items() if cell}
            label = Label(file, person, session or None, *_time_range(cells["start"], cells["end"]), others)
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
        subfolders = {file: file.relative_to(folder).parts[:-1] for file in files if file.is_relative_to(folder)}
        if len(folders) > 1 and not any(subfolders.values()):
            rows += [Label(file, folder.name) for file in subfolders]
            continue
        for file, names in subfolders.items():
            if names:
                session = names[1] if len(names) > 1 else None
                rows.append(Label(file, person=names[0], session=session))
    if files and not rows:
        raise InputError("Labels from folder names need one folder per person, such as videos/Ada/talk.mp4.")
    return Labels(rows, [])


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str], dict[str, str]]]:
    """Each row under the header: its line number, its text by known column, and its other text by heading."""
    try:
        text = read_text(path)
        # The delimiter is the one that reveals a header, which also steps over title rows.
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
            header = next((row for row in reader if {"file", "person"} <= _positions(row).keys()), None)
            if header is not None:
                break
        else:
            raise InputError(f"{path} has no header row. It needs the columns file and person, as in: file,person")
        positions = _positions(header)
        headings = {
            place: " ".join(cell.split()) for place, cell in enumerate(header) if place not in positions.values()
        }
        further = {heading: place for place, heading in headings.items() if heading and heading not in COLUMNS}
        for row in reader:
            row = [cell.strip() for cell in row] + [""] * len(header)
            is_header_again = _positions(row) == positions  # where files were joined
            is_comment = row[0].startswith("#") and not any(row[1:])
            if is_header_again or is_comment:
                continue
            cells = {column: row[positions[column]] if column in positions else "" for column in COLUMNS}
            if any(row[len(header) :]) or any("\n" in cell for cell in cells.values()):
                raise InputError(
                    f"{path}, line {reader.line_num}: the cells do not line up with the header. "
                    f"Put a name that contains {delimiter!r} in double quotes, and close every quote."
                )
            yield reader.line_num, cells, {heading: row[place] for heading, place in further.items()}
    except OSError as error:
        raise InputError(f"The label file {path} cannot be read: {error.strerror}.") from None
    except csv.Error:
        raise InputError(f'{path} is not a CSV file. In a spreadsheet, save it as "CSV UTF-8".') from None


def _positions(row: Sequence[str]) -> dict[str, int]:
    """Where each known column is, if `row` is a header. "Start (s)" and "File name" are understood."""
    headings = [UNITS_AND_PUNCTUATION.sub("", cell.casefold()) for cell in row]
    positions = {}
    for column, names in COLUMNS.items():
        found = [name for name in names if name in headings]
        if found:
            positions[column] = headings.index(found[0])
    return positions


def _time_range(start: str, end: str) -> tuple[float | None, float | None]:
    first, last = _seconds(start), _seconds(end)
    if last is not None and last <= (first or 0):
        raise InputError(f"the end, {end}, is not after the start, {start or 0}")
    return first, last


def _seconds(cell: str) -> float | None:
    if not cell:
        return None
    if AMBIGUOUS_COMMA.fullmatch(cell):
        raise InputError(f"the time {cell} could be {cell.replace(',', '.')} or {cell.replace(',', '')}. Write one")
    if not TIME.fullmatch(cell):
        raise InputError(f"{cell!r} is not a time. Write seconds, as in 83.5, or 1:23.5, or 0:01:23.5")
    parts = cell.replace(",", ".").split(":")
    return float(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))))


def _fold(text: str) -> str:
    """Equal for texts that differ only in letter case, width, the kind of space, or how their accents are stored."""
    return unicodedata.normalize("NFKC", text).casefold()


class _FileFinder:
    """Finds the file that a row means, by the most exact reading of its name that fits any."""

    def __init__(self, files: Sequence[Path], bases: Sequence[Path]) -> None:
        self.files = set(files)
        self.bases = bases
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
        """The files that fit `name`, by each way to read it, from the most exact to the loosest."""
        written = PureWindowsPath(name)  # splits on both kinds of slash

        # The exact path, from each base in turn.
        places = [Path(os.path.normpath(base / written.as_posix())) for base in self.bases]
        for place in places:
            yield {place} & self.files

        # The same, but for letter case and the like, and with or without the extension.
        namesakes = self.by_name.get(_fold(written.name), set())
        folded_folders = {_fold(str(place.parent)) for place in places}
        yield {file for file in namesakes if _fold(str(file.parent)) in folded_folders}

        # Any file whose path ends in all the folders that were written.
        agreement = {file: _shared_folders(written, file) for file in namesakes}
        written_folders = len(written.parts[:-1])
        yield {file for file in namesakes if agreement[file] == written_folders}

        # A full path on another computer: only the part below the indexed folder can agree.
        if written.anchor:
            most = max(agreement.values(), default=0)
            yield {file for file in namesakes if agreement[file] == most and file.parents[most] in self.bases}


def _shared_folders(first: PurePath, second: PurePath) -> int:
    """How many folders agree, from the two files upwards."""
    count = 0
    for one, other in zip(reversed(first.parts[:-1]), reversed(second.parts[:-1]), strict=False):
        if _fold(one) != _fold(other):
            break
        count += 1
    return count
