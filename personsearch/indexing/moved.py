"""People's work follows their recordings: into a new container, to a new folder, and onto a new disk."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from personsearch.errors import InputError
from personsearch.indexing.store import erasing
from personsearch.indexing.store.arrays import CURRENT, read_array
from personsearch.indexing.store.database import Database, columns
from personsearch.indexing.walk import Survey

SAME_LENGTH = 0.25  # seconds
# The mean difference of a value that a new container or encoding stays under, and another take is well above.
SAME = {"template": ("<f2", 4.0), "mfcc": ("<f4", 1.0)}


def adopt(target: Path, found: Survey) -> None:
    """Give the name `target` to a neighbouring index whose folders are gone and most of whose files were `found`."""
    here = set(found.stamps.values())
    for path in _neighbours(target):
        with suppress(InputError):  # one that cannot be opened is left alone
            if _has_moved(Database(path, read_only=True), here):
                path.rename(target)
                return


def _neighbours(target: Path) -> Iterator[Path]:
    """The other indexes that the user did not place, the latest first."""
    paths = target.parent.glob(f"*-{'[0-9a-f]' * 10}.psx")
    return (path for path in sorted(paths, key=os.path.getmtime, reverse=True) if path != target)


def _has_moved(database: Database, here: set[tuple[int, int]]) -> bool:
    if any(Path(os.fsdecode(folder)).exists() for (folder,) in database.rows("SELECT path FROM folders")):
        return False
    stamps = set(database.rows("SELECT size, modified FROM paths"))
    return 2 * len(stamps & here) > len(stamps)


def inherit(database: Database, hashes: set[str]) -> list[Path]:
    """Start a new index with the people and analyses of the neighbours that hold the same recordings. Returns those."""
    sources = []
    for path in _neighbours(database.path) if database.path else ():
        with suppress(InputError):
            other = Database(path, read_only=True)
            theirs = {content for (content,) in other.rows("SELECT hash FROM paths")}
            if 2 * len(theirs & hashes) >= min(len(theirs), len(hashes)) > 0:
                with database.transaction() as connection:
                    _copy(other, database, connection, theirs & hashes)
                sources.append(path)
    return sources


def _copy(other: Database, database: Database, connection: sqlite3.Connection, shared: set[str]) -> None:
    def add(table: str, key: int | None, rows: list[tuple[object, ...]]) -> int:
        """The rows with `key` in their first column. Returns the last one's id."""
        marks = ", ".join("?" * len(columns()[table]))
        ids = [connection.execute(f"INSERT INTO {table} VALUES ({marks})", (key, *row[1:])).lastrowid for row in rows]
        return int(ids[-1] or 0) if ids else 0

    for person in other.rows("SELECT * FROM people"):
        if not database.rows("SELECT 1 FROM people WHERE name = ?", person[1]):  # or a later index has spoken
            new = add("people", None, [person])
            for table in ("marks", "queries"):
                add(table, new, other.rows(f"SELECT * FROM {table} WHERE person = ? ORDER BY rowid", person[0]))
    known = {content for (content,) in database.rows("SELECT hash FROM files")}
    for file in other.rows(f"SELECT * FROM files WHERE id IN ({CURRENT})"):
        if file[1] in shared - known:
            new = add("files", None, [file])
            add("arrays", new, other.rows("SELECT * FROM arrays WHERE file = ? AND name NOT LIKE '[%'", file[0]))
            add("details", new, other.rows("SELECT * FROM details WHERE file = ?", file[0]))
    for content in shared:
        erasing.remember(database, content, erasing.erasures(other, content))
    for key in ("models", "models_folder", "segmenter", "detector", "labels"):
        database.set_meta(**{key: database.meta(key) or other.meta(key)})


def follow(database: Database, before: dict[str, str], now: dict[str, str]) -> int:
    """Move marks, examples, labels and erasures from files that are gone to those that hold the same recording.

    `before` and `now` have the hash of each path. Returns how many marks are left on files that are not in the index.
    """
    work = "".join(f"SELECT hash FROM {table} UNION " for table in ("marks", "queries", "labels"))
    work += "SELECT substr(key, 8) FROM meta WHERE key LIKE 'erased %'"
    present = "hash IN (SELECT hash FROM paths)"
    with database.transaction() as connection:
        for old, content, length in database.rows(
            f"SELECT id, hash, duration FROM files WHERE id IN ({CURRENT}) AND NOT {present} AND hash IN ({work})"
        ):
            others = f"SELECT id, hash FROM files WHERE id IN ({CURRENT}) AND {present} AND abs(duration - ?) < ?"
            apart = [(_difference(connection, old, new), to) for new, to in database.rows(others, length, SAME_LENGTH)]
            # Where all was erased, nothing is left to compare, and the name must tell.
            names = {Path(path).with_suffix("") for path, was in before.items() if was == content}
            namesakes = {is_now for path, is_now in now.items() if Path(path).with_suffix("") in names}
            if same := [to for far, to in sorted(apart) if far < 1 or (far == np.inf and to in namesakes)]:
                to = same[0]
                for table in ("marks", "queries", "labels"):
                    connection.execute(f"UPDATE {table} SET hash = ? WHERE hash = ?", (to, content))
                erasing.remember(database, to, erasing.erasures(database, content))
        return int(database.rows(f"SELECT count(*) FROM marks WHERE NOT {present}")[0][0])


def _difference(connection: sqlite3.Connection, old: int, new: int) -> float:
    """Under 1 if each kind of descriptor that both analyses have is the same in them."""
    differences = []
    for name, (dtype, most) in SAME.items():
        before, after = (read_array(connection, file, name, dtype).astype(np.float32) for file in (old, new))
        before, after = (rows[~np.isnan(rows).any(axis=1)] for rows in (before, after))
        if len(before) and len(after):
            nearest = [np.abs(after - row).mean(axis=1).min() for row in before[:: len(before) // 50 + 1]]
            differences.append(float(np.median(nearest)) / most)
    return max(differences, default=np.inf)
