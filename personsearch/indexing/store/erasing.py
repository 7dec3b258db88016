"""Taking faces and voices out of an index for good, and again whenever their recording is analysed anew."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from personsearch.face.tracks import overlap
from personsearch.indexing.records import CLIP, TRACK, TURN, Box
from personsearch.indexing.store import recordings
from personsearch.indexing.store.arrays import add_arrays, read_array
from personsearch.indexing.store.database import Database, columns

Numbers = Mapping[str, Sequence[int]]  # of a file's tracks, and of its turns

LAYOUTS = {"track": TRACK, "turn": TURN}
MODALITIES = {"track": "face", "turn": "voice"}
ARRAYS = {"track": {"face": "<f4", "template": "<f2"}, "turn": {"voice": "<f4", "mfcc": "<f4"}}
DETAILS = {"track": ("poster", "templates"), "turn": ("mfcc",)}
SAME_BOX = 0.3  # the overlap from which two boxes are one face
SAME_TIME = 0.6  # the share of their seconds that two analyses of one track or turn have in common
INSTANT = 1e-3  # seconds that a photo is taken to last


class Extent(NamedTuple):
    """Of a track, or of a turn, which has no `box`: enough to know it again, and nothing of how it looks or sounds."""

    start: float
    end: float
    box: Box | None

    def shared_with(self, other: "Extent") -> float:
        """The seconds in which both are the same face, or in which both are speech."""
        if (self.box is None) != (other.box is None):
            return 0.0
        if self.box and other.box and overlap(self.box, other.box) <= SAME_BOX:
            return 0.0
        return max(0.0, min(self.end, other.end) - max(self.start, other.start) + INSTANT)

    def is_at(self, other: "Extent") -> bool:
        return self.shared_with(other) >= min(self.seconds, other.seconds) / 2

    def fit(self, other: "Extent") -> float:
        """From 0 to 1, which is the very same."""
        shared = self.shared_with(other)
        return shared / (self.seconds + other.seconds - shared)

    def shifted(self, seconds: float) -> "Extent":
        return Extent(self.start + seconds, self.end + seconds, self.box)

    @property
    def seconds(self) -> float:
        return self.end - self.start + INSTANT


def erase(database: Database, content: str, numbers: Numbers) -> None:
    """Erase these tracks and turns of the file with this hash, and remember where they were.

    What others said or showed at the same time is remembered as spared, so that it is not taken for theirs later.
    """
    with database.transaction() as connection:
        version, file = recordings.register(database, content), _latest(database, content)
        for part in LAYOUTS:
            found = _extents(connection, file, part)
            erased = [found[number] for number in numbers[part]]
            others = (extent for number, extent in enumerate(found) if number not in numbers[part])
            spared = [extent for extent in others if any(map(extent.is_at, erased))]
            for is_spared, group in enumerate([erased, spared]):
                rows = [
                    (version.recording, start + version.shift, end + version.shift, *(box or [None] * 4), is_spared)
                    for start, end, box in group
                ]
                connection.executemany("INSERT INTO erasures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        _remove(database, content, numbers)


def erase_again(database: Database, content: str) -> None:
    """Erase from the latest analysis of the file with this hash whatever was erased from its recording."""
    with database.transaction() as connection:
        erased, spared = (remembered(database, content, is_spared) for is_spared in (False, True))
        if not erased or not (file := _latest(database, content)):
            return
        numbers = {}
        for part in LAYOUTS:
            found = enumerate(_extents(connection, file, part))
            numbers[part] = [number for number, extent in found if _was_erased(extent, erased, spared)]
        if any(numbers.values()):
            _remove(database, content, numbers)


def remembered(database: Database, content: str, is_spared: bool = False) -> list[Extent]:
    """What was erased from the recording in the file with this hash, or what was spared, in that file's seconds."""
    query = (
        "SELECT start - shift, end - shift, x, y, width, height FROM erasures JOIN recordings ON id = recording "
        "WHERE hash = ? AND is_spared = ?"
    )
    rows = database.rows(query, content, is_spared)
    return [Extent(row[0], row[1], None if row[2] is None else row[2:]) for row in rows]


def _was_erased(extent: Extent, erased: Sequence[Extent], spared: Sequence[Extent]) -> bool:
    fits = [extent.fit(other) for other in erased if extent.is_at(other)]
    return bool(fits) and max(map(extent.fit, spared), default=0) <= max(*fits, SAME_TIME)


def _latest(database: Database, content: str) -> int:
    return int(database.rows("SELECT max(id) FROM files WHERE hash = ?", content)[0][0] or 0)


def extents(records: NDArray[np.void]) -> list[Extent]:
    """Of tracks, or of turns."""
    boxes = map(tuple, records["box"].tolist()) if records.dtype == TRACK else [None] * len(records)
    return list(map(Extent, records["start"].tolist(), records["end"].tolist(), boxes))


def _extents(connection: sqlite3.Connection, file: int, part: str) -> list[Extent]:
    return extents(read_array(connection, file, f"{part}s", LAYOUTS[part]).ravel())


def _remove(database: Database, content: str, numbers: Numbers) -> None:
    with database.transaction() as connection:
        file = _latest(database, content)
        connection.execute("DELETE FROM files WHERE hash = ? AND id < ?", (content, file))
        _remove_labels(connection, content, file, numbers)
        # As a new analysis, it tells open pages that it has changed, and they cannot write their vectors back.
        facts = ", ".join(columns()["files"][1:])
        new = connection.execute(f"INSERT INTO files SELECT NULL, {facts} FROM files WHERE id = ?", (file,)).lastrowid
        assert new is not None
        _blank(connection, file, new, numbers)
        for table in ("arrays", "details"):
            connection.execute(f"UPDATE {table} SET file = ? WHERE file = ?", (new, file))
        connection.execute("DELETE FROM files WHERE id = ?", (file,))
        database.note_leftovers()


def _remove_labels(connection: sqlite3.Connection, content: str, file: int, numbers: Numbers) -> None:
    """A label is the erased person's if most of what was seen and heard during it is."""
    query = "SELECT rowid, coalesce(start, 0), coalesce(end, 1e99) FROM labels WHERE hash = ?"
    if not (labels := connection.execute(query, (content,)).fetchall()):
        return
    parts = [
        (extent, number in numbers[part])
        for part in LAYOUTS
        for number, extent in enumerate(_extents(connection, file, part))
    ]
    for label, start, end in labels:
        during = [(extent.shared_with(Extent(start, end, extent.box)), is_erased) for extent, is_erased in parts]
        if sum(seconds if is_erased else -seconds for seconds, is_erased in during) > 0:
            connection.execute("DELETE FROM labels WHERE rowid = ?", (label,))


def _blank(connection: sqlite3.Connection, file: int, new: int, numbers: Numbers) -> None:
    """The clips stay, without that face or voice, so that other people's marks keep their places.

    The arrays that change are written for the `new` analysis at once, rather than moved there later.
    """

    def replace_array(name: str, array: NDArray[np.generic]) -> None:
        connection.execute("DELETE FROM arrays WHERE file = ? AND name = ?", (file, name))
        add_arrays(connection, new, {name: array})

    def overwrite(name: str, dtype: DTypeLike, rows: Sequence[int] | NDArray[np.bool_]) -> None:
        if len(rows) and len(array := read_array(connection, file, name, dtype)):
            array[list(rows)] = np.nan
            replace_array(name, array)

    clips = read_array(connection, file, "clips", CLIP).ravel()
    holds = {MODALITIES[part]: np.isin(clips[part], numbers[part]) for part in LAYOUTS}  # by clip
    holds_either = holds["face"] | holds["voice"]
    for part, modality in MODALITIES.items():
        for name, dtype in ARRAYS[part].items():
            overwrite(name, dtype, numbers[part])
        details = [(file, name, number) for name in DETAILS[part] for number in numbers[part]]
        connection.executemany("DELETE FROM details WHERE file = ? AND name = ? AND number = ?", details)
        clips[part][holds[modality]] = -1
    clips["motion"][holds_either] = clips["synchrony"][holds_either] = np.nan
    replace_array("clips", clips)

    stills = [(file, clip) for clip in np.flatnonzero(holds_either).tolist()]
    connection.executemany("DELETE FROM details WHERE file = ? AND name = 'still' AND number = ?", stills)
    own_features = "SELECT DISTINCT name FROM arrays WHERE file = ? AND name LIKE '[%'"
    for (name,) in connection.execute(own_features, (file,)).fetchall():
        _, modality = json.loads(name)
        overwrite(name, "<f4", holds.get(modality, holds_either))
