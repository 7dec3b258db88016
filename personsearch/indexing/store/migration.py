"""Indexes of earlier formats, brought up to the present one."""

import sqlite3

import numpy as np

from personsearch.indexing.records import CLIP, TRACK, TURN

TIMES = [("start", "<f8"), ("end", "<f8")]
FORMAT_1_ARRAYS = {
    "clips": (np.dtype([*TIMES, ("track", "<i4"), ("turn", "<i4"), ("link", "<f4")]), CLIP),
    "tracks": (np.dtype([*TIMES, ("moment", "<f8"), ("box", "<f4", 4), ("quality", "<f4")]), TRACK),
    "turns": (np.dtype([*TIMES, ("quality", "<f4")]), TURN),
}


def migrate(connection: sqlite3.Connection) -> None:
    """From format 1, in one transaction, so that a kill leaves the old format whole.

    What was not measured then is NaN. An empty `segmenter` has the next indexing measure it.
    """
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if connection.execute("PRAGMA user_version").fetchone() != (1,):  # another process was first
            return
        connection.execute("ALTER TABLE files ADD segmenter TEXT DEFAULT ''")
        connection.execute("ALTER TABLE people ADD hidden INTEGER DEFAULT 0")
        connection.execute("ALTER TABLE marks ADD about TEXT DEFAULT 'clip'")
        for name, (old, new) in FORMAT_1_ARRAYS.items():
            for row, data in connection.execute("SELECT rowid, data FROM arrays WHERE name = ?", (name,)).fetchall():
                before = np.frombuffer(data, old)
                after = np.empty(len(before), new)
                for field in new.names or ():
                    after[field] = before[field] if field in (old.names or ()) else np.nan
                connection.execute("UPDATE arrays SET data = ? WHERE rowid = ?", (after.tobytes(), row))
        connection.execute("PRAGMA user_version = 2")
