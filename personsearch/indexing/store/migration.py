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

# How format 2 read its standardised correlation of lips and sound.
LISTENER_MEAN = 1.1
LIPS_VARIANCE = 0.8
SPEAKER_LEAD = 0.8  # by how much a speaker's mean is higher, in a clip of one second. It grows with the square root
SHARE_IN_STEP = 0.8  # of speakers, who have that lead
SHARE_OUT_OF_STEP = 0.2  # the others, who look like listeners
SHORTEST_CLIP = 0.1  # seconds: a shorter one counts as this long
MOST_EVIDENCE = 5  # nats


def is_current(connection: sqlite3.Connection) -> bool:
    is_newest = connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
    return is_newest and _has(connection, "labels", "others")


def _has(connection: sqlite3.Connection, table: str, column: str | None = None) -> bool:
    columns = [name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    return column in columns if column else bool(columns)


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
        if not _has(connection, "steps"):
            _migrate_people(connection)
        connection.execute("ALTER TABLE labels ADD others TEXT")
        connection.execute(f"DELETE FROM meta WHERE {checksums.OWN}")
        checksums.begin(connection, checksums.columns_of(connection))
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return []


def _migrate_analyses(connection: sqlite3.Connection, version: int) -> None:
    if version == 1:
        connection.execute("ALTER TABLE files ADD segmenter TEXT DEFAULT ''")
    for name, convert in CONVERSIONS.items():
        rows = connection.execute("SELECT rowid, data FROM arrays WHERE name = ?", (name,)).fetchall()
        old_layout = LAYOUTS[version][name]
        converted = [(convert(np.frombuffer(data, old_layout)).tobytes(), rowid) for rowid, data in rows]
        connection.executemany("UPDATE arrays SET data = ? WHERE rowid = ?", converted)
    # An empty `segmenter` has the next indexing analyse a file again. That would lose the user's own vectors of it.
    with_own_vectors = "SELECT file FROM arrays WHERE name LIKE '[%'"  # their names are JSON lists
    connection.execute(f"UPDATE files SET segmenter = '' WHERE id NOT IN ({with_own_vectors})")
    # These formats counted a file that was moved during indexing as one that had failed. So all get another try.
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
    seconds = (old["end"] - old["start"]).clip(min=SHORTEST_CLIP)
    lead = SPEAKER_LEAD * np.sqrt(seconds)
    # The log-likelihood ratio of two Gaussians with one variance, whose means are `lead` apart.
    in_step = lead * (lips - LISTENER_MEAN - lead / 2) / LIPS_VARIANCE
    synchrony = np.log(SHARE_OUT_OF_STEP + SHARE_IN_STEP * np.exp(in_step.clip(max=MOST_EVIDENCE)))
    motion = np.where(lips == -np.inf, 0, np.nan)
    return _laid_out(old, CLIP, motion=motion, synchrony=synchrony)


def _turns(old: Records) -> Records:
    length = old["end"] - old["start"]
    measured = _field(old, "seconds")
    seconds = np.where(np.isnan(measured), length, measured)
    return _laid_out(old, TURN, seconds=seconds, spoken=np.minimum(seconds, length))


CONVERSIONS: dict[str, Callable[[Records], Records]] = {
    "clips": _clips,
    "tracks": lambda old: _laid_out(old, TRACK),
    "turns": _turns,
}
