"""The indexes that the product places by itself, in the data folder: one for each set of folders that was indexed."""

import hashlib
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from personsearch.errors import InputError
from personsearch.home import data_folder
from personsearch.indexing.store import erasing, recordings
from personsearch.indexing.store.arrays import CURRENT
from personsearch.indexing.store.database import Database, has_erasures

KEY_LENGTH = 10  # hexadecimal digits in the name of such an index
LONGEST_STEM = 40
COPY = "a copy outside the data folder"  # a key of `meta`


def default_path(folders: Sequence[Path]) -> Path:
    """Where the index of these folders lives if the user names no place."""
    key = hashlib.sha256(b"\0".join(sorted(map(os.fsencode, folders)))).hexdigest()[:KEY_LENGTH]
    return data_folder() / f"{folders[0].name[:LONGEST_STEM] or 'videos'}-{key}.psx"


def listed() -> list[Path]:
    """The latest first."""
    return sorted(data_folder().glob(f"*-{'[0-9a-f]' * KEY_LENGTH}.psx"), key=os.path.getmtime, reverse=True)


def is_users_copy(database: Database) -> bool:
    """Whether the user made it with `save`, or by copying one of these indexes. What is done to a copy stays in it."""
    return bool(database.meta(COPY)) and database.path not in listed()


def adopt(target: Path, stamps: Collection[tuple[int, int]]) -> None:
    """Give the name `target` to an index whose folders are gone, and most of whose files have these sizes and times."""
    for path in listed():
        with suppress(InputError):  # one that cannot be opened is left alone
            if _has_moved(Database(path, read_only=True), set(stamps)):
                path.rename(target)
                return


def _has_moved(database: Database, here: set[tuple[int, int]]) -> bool:
    if any(Path(os.fsdecode(folder)).exists() for (folder,) in database.rows("SELECT path FROM folders")):
        return False
    stamps = set(database.rows("SELECT size, modified FROM paths"))
    return 2 * len(stamps & here) > len(stamps)


def copy_analyses(source: Database, database: Database, shared: set[str]) -> None:
    """Copy what `source` knows of the files with the hashes `shared`, less the user's own vectors."""
    with database.transaction() as connection:
        wanted = shared - {content for (content,) in database.rows("SELECT hash FROM files")}
        _copy_recordings(source, database, shared)
        for file, content, *facts in source.rows(f"SELECT * FROM files WHERE id IN ({CURRENT})"):
            if content in wanted:
                _insert(connection, "files", [(None, content, *facts)])
                ((new,),) = database.rows("SELECT last_insert_rowid()")
                arrays = "SELECT ?, name, part, rows, data FROM arrays WHERE file = ? AND name NOT LIKE '[%'"
                details = "SELECT ?, name, number, data FROM details WHERE file = ?"
                _insert(connection, "arrays", source.rows(arrays, new, file))
                _insert(connection, "details", source.rows(details, new, file))
                erasing.erase_again(database, content)
        for key in ("models", "models_folder", "segmenter", "detector"):
            database.set_meta(**{key: database.meta(key) or source.meta(key)})


@contextmanager
def others_erasures(database: Database) -> Iterator[None]:
    """While files are added to the index, it has the erasures of the others, since a file may come from one of them.

    Afterwards it keeps those that turned out to be of its own recordings.
    """
    own = {recording for (recording,) in database.rows("SELECT recording FROM erasures")}
    for path in (path for path in listed() if path != database.path and has_erasures(path)):
        with suppress(InputError), database.transaction() as connection:
            source = Database(path, read_only=True)
            erased = source.rows("SELECT hash FROM recordings WHERE id IN (SELECT recording FROM erasures)")
            _copy_recordings(source, database, {content for (content,) in erased})
            known = set(database.rows("SELECT * FROM erasures"))
            _insert(connection, "erasures", set(source.rows("SELECT * FROM erasures")) - known)
    borrowed = {recording for (recording,) in database.rows("SELECT recording FROM erasures")} - own
    yield
    in_use = "SELECT id FROM recordings WHERE hash IN (SELECT hash FROM paths) UNION SELECT recording FROM marks"
    unused = [(recording,) for recording in borrowed - {recording for (recording,) in database.rows(in_use)}]
    with database.transaction() as connection:
        connection.executemany("DELETE FROM erasures WHERE recording = ?", unused)
        connection.executemany("DELETE FROM recordings WHERE id = ?", unused)


def _copy_recordings(source: Database, database: Database, hashes: set[str]) -> None:
    with database.transaction() as connection:
        for content in hashes:
            recordings.add(database, recordings.versions_in(source, content))
            _insert(connection, "signatures", source.rows("SELECT * FROM signatures WHERE hash = ?", content))


def _insert(connection: sqlite3.Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        connection.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
