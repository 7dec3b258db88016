"""Taking faces and voices out of an index for good."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from personsearch.face.tracks import overlap
from personsearch.indexing.records import CLIP, TRACK, TURN
from personsearch.indexing.store.arrays import add_arrays, keep_as_marks, read_array
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database, columns
from personsearch.progress import track

Erasure = list[Any]  # start, end and, for a face, its box: enough to know it again, and nothing of how it looks
ARRAYS = {"track": {"face": "<f4", "template": "<f2"}, "turn": {"voice": "<f4", "mfcc": "<f4"}}
DETAILS = {"track": ("poster", "templates"), "turn": ("mfcc",)}


def erase(contents: Contents, faces: Iterable[int], voices: Iterable[int]) -> None:
    """Erase the tracks of the clips `faces` and the turns of `voices`, and remember where they were."""
    by_file: dict[str, list[Erasure]] = {}
    for clips, records in [(faces, contents.tracks), (voices, contents.turns)]:
        for clip in clips:
            start, end = float(records["start"][clip]), float(records["end"][clip])
            box = records["box"][clip].tolist() if records is contents.tracks else None
            by_file.setdefault(str(contents.files["hash"].iat[contents.file[clip]]), []).append([start, end, box])
    for content, places in track(by_file.items(), "Erasing", len(by_file)):
        remember(contents.database, content, places)


def erasures(database: Database, content: str) -> list[Erasure]:
    return list(json.loads(database.meta(f"erased {content}") or "[]"))


def remember(database: Database, content: str, places: Sequence[Erasure] = ()) -> None:
    """Add `places` to those of the file with this hash, and erase what is at any of them in its analyses."""
    with database.transaction() as connection:
        if not (places := [*erasures(database, content), *places]):
            return
        database.set_meta(**{f"erased {content}": json.dumps(places)})
        analyses = sorted(database.rows("SELECT id FROM files WHERE hash = ?", content))
        connection.executemany("DELETE FROM files WHERE id = ?", analyses[:-1])
        for (file,) in analyses[-1:]:
            _blank(connection, file, places)
            # As a new analysis, it tells open pages that it has changed, and they cannot write their vectors back.
            facts = ", ".join(columns()["files"][1:])
            new = connection.execute(
                f"INSERT INTO files SELECT NULL, {facts} FROM files WHERE id = ?", (file,)
            ).lastrowid
            for table in ("arrays", "details"):
                connection.execute(f"UPDATE {table} SET file = ? WHERE file = ?", (new, file))
            connection.execute("DELETE FROM files WHERE id = ?", (file,))
        for start, end, _ in places:
            during = "hash = ? AND coalesce(start, 0) <= ? AND coalesce(end, 1e99) >= ?"
            keep_as_marks(connection, during, content, end, start)  # another's example may hold this voice or face
            connection.execute(f"DELETE FROM labels WHERE {during}", (content, end, start))


def _blank(connection: sqlite3.Connection, file: int, places: Sequence[Erasure]) -> None:
    """The clips stay, without that face or voice, so that other people's marks keep their places."""

    def overwrite(name: str, dtype: DTypeLike, rows: NDArray[Any]) -> None:
        if len(array := read_array(connection, file, name, dtype)):
            array[rows] = np.nan
            connection.execute("DELETE FROM arrays WHERE file = ? AND name = ?", (file, name))
            add_arrays(connection, file, {name: array})

    clips = read_array(connection, file, "clips", CLIP).ravel()
    touched = np.zeros(len(clips), bool)
    for part, dtype in [("track", TRACK), ("turn", TURN)]:
        records = read_array(connection, file, f"{part}s", dtype).ravel()
        gone = np.flatnonzero([any(_is_at(record, place) for place in places) for record in records])
        for name, kind in ARRAYS[part].items():
            overwrite(name, kind, gone)
        details = [(file, name, number) for name in DETAILS[part] for number in gone.tolist()]
        connection.executemany("DELETE FROM details WHERE file = ? AND name = ? AND number = ?", details)
        touched |= (theirs := np.isin(clips[part], gone))
        clips[part][theirs] = -1
        clips["motion"][theirs] = clips["synchrony"][theirs] = np.nan
    stills = [(file, number) for number in np.flatnonzero(touched).tolist()]
    connection.executemany("DELETE FROM details WHERE file = ? AND name = 'still' AND number = ?", stills)
    for (name,) in connection.execute(
        "SELECT DISTINCT name FROM arrays WHERE file = ? AND name LIKE '[%'", (file,)
    ).fetchall():
        overwrite(name, "<f4", touched)  # the user's own features
    connection.execute("DELETE FROM arrays WHERE file = ? AND name = 'clips'", (file,))
    add_arrays(connection, file, {"clips": clips})


def _is_at(record: np.void, place: Erasure) -> bool:
    start, end, box = place
    if (box is None) == ("box" in (record.dtype.names or ())):
        return False
    shared = min(end, record["end"]) - max(start, record["start"])
    return bool(
        shared >= min(end - start, record["end"] - record["start"]) / 2
        and (box is None or overlap(box, record["box"]) > 0.3)
    )
