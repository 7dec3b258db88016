"""Findings into the index. A file's descriptors are packed arrays, so that a million clips load in seconds."""

import math
import sqlite3
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from personsearch.indexing.records import TRACK, TURN, Findings, Recipe, Track, Turn, unit
from personsearch.indexing.store.database import Database
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE

ROWS_PER_PART = 8192  # of an array, in one row of the table `arrays`
MOST_MFCC = 15_000  # frames kept of one turn: five minutes of speech
CURRENT = "SELECT max(id) FROM files GROUP BY hash"  # an earlier analysis stays until the run ends, for open pages


class FileFacts(NamedTuple):
    """The columns of `files` from `duration` on. The defaults are those of a collection made from vectors."""

    duration: float = 0
    frame_rate: str | None = None
    timecode: str | None = None
    has_video: bool = False
    has_audio: bool = False
    problem: str | None = None


def recipes(database: Database) -> dict[str, Recipe]:
    """How each stored file was analysed, by its hash."""
    rows = database.rows(f"SELECT hash, split, detector, models, segmenter FROM files WHERE id IN ({CURRENT})")
    return {content: Recipe(*recipe) for content, *recipe in rows}


def add_file(
    database: Database, content: str, recipe: Recipe, facts: Sequence[object], found: Findings, clips: NDArray[np.void]
) -> None:
    """Store one file in one transaction. `facts` are in the order of `FileFacts`."""
    arrays = {"clips": clips, **arrays_of(found, bool(recipe.models))}
    details = _details(found, clips)
    with database.transaction() as connection:
        file = add_entry(connection, content, recipe, facts)
        add_arrays(connection, file, arrays)
        connection.executemany("INSERT INTO details VALUES (?, ?, ?, ?)", [(file, *row) for row in details])


def _details(found: Findings, clips: NDArray[np.void]) -> list[tuple[str, int, bytes]]:
    """What is read for one clip at a time: its name, the number of its track, turn or clip, and its data."""
    details = [("templates", number, track.templates.tobytes()) for number, track in enumerate(found.tracks)]
    details += [("poster", number, track.poster) for number, track in enumerate(found.tracks)]
    for number, turn in enumerate(found.turns):
        step = math.ceil(len(turn.mfcc) / MOST_MFCC)
        details.append(("mfcc", number, turn.mfcc[::step].astype("<f2").tobytes()))
    for number, clip in enumerate(clips):
        if clip["track"] < 0:
            still = _middle_still(found.stills, clip["start"], clip["end"])
            if still is not None:
                details.append(("still", number, still))
    return details


def _middle_still(stills: list[tuple[float, bytes]], start: float, end: float) -> bytes | None:
    """Of the stills, each a time and a picture, the middle one of those from `start` to `end`."""
    first = bisect_left(stills, (start,))
    last = bisect_left(stills, (end,))
    if first < len(stills) and stills[first][0] <= end:
        return stills[(first + last) // 2][1]
    return None


def arrays_of(found: Findings, modern: bool) -> dict[str, NDArray[Any]]:
    """The records and descriptors, with a row for each track or each turn."""
    tracks, turns = found.tracks, found.turns
    arrays: dict[str, NDArray[Any]] = {
        "tracks": np.array([_record(track, TRACK) for track in tracks], TRACK),
        "turns": np.array([_record(turn, TURN) for turn in turns], TURN),
        "template": np.array([mean_template(track) for track in tracks], "<f2"),
        "mfcc": np.array([mean_mfcc(turn) for turn in turns], "<f4"),
    }
    if modern:
        arrays["face"] = np.array([unit(track.vector) for track in tracks if track.vector is not None], "<f4")
        arrays["voice"] = np.array([unit(turn.vector) for turn in turns if turn.vector is not None], "<f4")
    return arrays


def _record(part: Track | Turn, layout: np.dtype[np.void]) -> tuple[object, ...]:
    return tuple(getattr(part, field) for field in layout.names or ())


def add_entry(connection: sqlite3.Connection, content: str, recipe: Recipe, facts: Sequence[object]) -> int:
    values = content, recipe.split, recipe.detector, recipe.models, *facts, recipe.segmenter
    cursor = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    return int(cursor.lastrowid or 0)


def add_arrays(connection: sqlite3.Connection, file: int, arrays: Mapping[str, NDArray[Any]]) -> None:
    for name, array in arrays.items():
        for part, first in enumerate(range(0, len(array), ROWS_PER_PART)):
            rows = array[first : first + ROWS_PER_PART]
            connection.execute(
                "INSERT INTO arrays VALUES (?, ?, ?, ?, ?)", (file, name, part, len(rows), rows.tobytes())
            )


def mean_template(track: Track) -> NDArray[np.float32]:
    """The track's best frames as one template, NaN if the paper's detector found none."""
    if not len(track.templates):
        return np.full(TEMPLATE_SHAPE, np.nan, np.float32)
    return np.asarray(track.templates.mean(axis=0), np.float16).astype(np.float32)  # as it is stored


def mean_mfcc(turn: Turn) -> NDArray[np.float32]:
    return np.asarray(turn.mfcc.mean(axis=0, dtype=np.float64), np.float32)


def read_array(connection: sqlite3.Connection, file: int, name: str, dtype: DTypeLike) -> NDArray[Any]:
    """One file's array as a matrix, with no rows if it has none."""
    parts = connection.execute("SELECT rows, data FROM arrays WHERE file = ? AND name = ? ORDER BY part", (file, name))
    rows = [np.frombuffer(data, dtype).reshape(count, -1) for count, data in parts]
    return np.concatenate(rows) if rows else np.empty((0, 1), dtype)


def sweep(database: Database, prune: bool) -> None:
    """Erase the analyses that were replaced, and all that describes a file that is gone.

    Its signature stays if someone was erased from it and, unless `prune`, if it has marks. It may come back changed.
    """
    gone = "hash NOT IN (SELECT hash FROM paths)"
    worked_on = "SELECT recording FROM erasures UNION SELECT recording FROM marks WHERE NOT ?"
    awaited = f"SELECT hash FROM recordings WHERE id IN ({worked_on})"
    with database.transaction() as connection:
        if database.rows(f"SELECT 1 FROM files WHERE {gone} LIMIT 1"):
            database.note_leftovers()
        connection.execute(f"DELETE FROM files WHERE id NOT IN ({CURRENT}) OR {gone}")
        connection.execute(f"DELETE FROM labels WHERE {gone}")
        connection.execute(f"DELETE FROM signatures WHERE {gone} AND hash NOT IN ({awaited})", (prune,))
        failed_hash = "substr(key, length('failed ') + 1)"
        connection.execute(
            f"DELETE FROM meta WHERE key LIKE 'failed %' AND {failed_hash} NOT IN (SELECT hash FROM paths)"
        )
