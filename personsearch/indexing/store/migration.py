"""Indexes of earlier formats, brought up to the present one."""

import sqlite3
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personsearch.indexing.records import CLIP, TRACK, TURN
from personsearch.indexing.store import checksums
from personsearch.indexing.store import earlier_people as earlier
from personsearch.indexing.store.schema import FORMAT_VERSION, PEOPLE, RECORDINGS

Records = NDArray[np.void]

TIMES = [("start", "<f8"), ("end", "<f8")]
CLIP_1 = [*TIMES, ("track", "<i4"), ("turn", "<i4")]
TRACK_1 = [*TIMES, ("moment", "<f8"), ("box", "<f4", 4), ("quality", "<f4")]
TURN_1 = [*TIMES, ("quality", "<f4")]
LAYOUTS: dict[int, dict[str, list[Any]]] = {  # by format, and by the array's name
    1: {"clips": [*CLIP_1, ("link", "<f4")], "tracks": TRACK_1, "turns": TURN_1},
    2: {
        "clips": [*CLIP_1, ("lips", "<f4")],
        "tracks": [*TRACK_1, ("strength", "<f4")],
        "turns": [*TURN_1, ("seconds", "<f4")],
    },
}


def is_current(connection: sqlite3.Connection) -> bool:
    has_log = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'steps'").fetchone()
    return bool(has_log) and connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)


def migrate(connection: sqlite3.Connection) -> list[str]:
    """Do it in one transaction, so that a kill leaves the old format whole.

    If tables no longer add up to their checksums, nothing is changed, and their names are returned.
    """
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if is_current(connection):  # another process was first
            return []
        if altered := checksums.altered(connection, checksums.columns_of(connection)):
            return altered
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version in LAYOUTS:
            _migrate_analyses(connection, version)
        _migrate_people(connection)
        connection.execute(f"DELETE FROM meta WHERE {checksums.OWN}")
        checksums.begin(connection, checksums.columns_of(connection))
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return []


def _migrate_analyses(connection: sqlite3.Connection, version: int) -> None:
    if version == 1:
        connection.execute("ALTER TABLE files ADD segmenter TEXT DEFAULT ''")
    for name, convert in CONVERSIONS.items():
        rows = connection.execute("SELECT rowid, data FROM arrays WHERE name = ?", (name,)).fetchall()
        converted = [(convert(np.frombuffer(data, LAYOUTS[version][name])).tobytes(), row) for row, data in rows]
        connection.executemany("UPDATE arrays SET data = ? WHERE rowid = ?", converted)
    # An empty `segmenter` has the next indexing analyse a file again. That would lose the user's own vectors of it.
    with_own_vectors = "SELECT file FROM arrays WHERE name LIKE '[%'"
    connection.execute(f"UPDATE files SET segmenter = '' WHERE id NOT IN ({with_own_vectors})")
    # A file that was only moved while it was being indexed counted as one that had failed.
    connection.execute("DELETE FROM meta WHERE key LIKE 'failed %'")


def _migrate_people(connection: sqlite3.Connection) -> None:
    old = {table: connection.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall() for table in earlier.TABLES}
    for table in ("queries", "marks", "people"):
        connection.execute(f"DROP TABLE {table}")
    for statement in (RECORDINGS + PEOPLE).split(";"):
        connection.execute(statement)
    for table, rows in earlier.converted(old).items():
        for row in rows:
            connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    if connection.execute("DELETE FROM meta WHERE key LIKE 'erased %'").rowcount:
        connection.execute("REPLACE INTO meta VALUES ('leftovers', 'yes')")
    connection.execute("DELETE FROM meta WHERE key IN ('journal', 'labels')")


def _laid_out(old: Records, layout: np.dtype[np.void], **values: ArrayLike) -> Records:
    """The `old` records in the present `layout`, with these `values`. What was not measured then is NaN."""
    new = np.empty(len(old), layout)
    for field in layout.names or ():
        new[field] = values.get(field, _field(old, field))
    return new


def _field(old: Records, name: str) -> NDArray[np.floating]:
    return old[name] if name in (old.dtype.names or ()) else np.full(len(old), np.nan)


def _clips(old: Records) -> Records:
    """Format 2 had one number for the lips: minus infinity for a still mouth, or else a standardised correlation."""
    lips = _field(old, "lips")
    # As that release read it: about 1.1 with variance 0.8 for a listener, and more for a speaker four times in five.
    lead = 0.8 * np.sqrt((old["end"] - old["start"]).clip(0.1))
    synchrony = np.log(0.2 + 0.8 * np.exp((lead * (lips - 1.1 - lead / 2) / 0.8).clip(max=5)))
    return _laid_out(old, CLIP, motion=np.where(lips == -np.inf, 0, np.nan), synchrony=synchrony)


def _turns(old: Records) -> Records:
    length = old["end"] - old["start"]
    seconds = np.where(np.isnan(_field(old, "seconds")), length, _field(old, "seconds"))
    return _laid_out(old, TURN, seconds=seconds, spoken=np.minimum(seconds, length))


CONVERSIONS: dict[str, Callable[[Records], Records]] = {
    "clips": _clips,
    "tracks": lambda old: _laid_out(old, TRACK),
    "turns": _turns,
}
