"""The indexes that the product places by itself, in the data folder: one for each set of folders that was indexed."""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from personsearch.errors import InputError
from personsearch.home import data_folder
from personsearch.indexing.store import erasing, recordings
from personsearch.indexing.store.arrays import CURRENT
from personsearch.indexing.store.database import Database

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
    """Copy what `source` knows of the files with the hashes `shared`, less the user's own vectors.

    All its erasures come too, as a file here may be a tagged copy of one of its own. See `drop_foreign_erasures`.
    """
    with database.transaction() as connection:

        def copy(table: str, rows: Iterable[Sequence[object]]) -> int:
            """Returns the last row's id."""
            ids = [
                connection.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row).lastrowid
                for row in rows
            ]
            return int(ids[-1] or 0) if ids else 0

        erased = "SELECT hash FROM recordings WHERE id IN (SELECT recording FROM erasures)"
        for content in shared | {content for (content,) in source.rows(erased)}:
            recordings.add(database, recordings.versions_in(source, content))
            copy("signatures", source.rows("SELECT * FROM signatures WHERE hash = ?", content))
        copy("erasures", set(source.rows("SELECT * FROM erasures")) - set(database.rows("SELECT * FROM erasures")))

        wanted = shared - {content for (content,) in database.rows("SELECT hash FROM files")}
        for file, content, *facts in source.rows(f"SELECT * FROM files WHERE id IN ({CURRENT})"):
            if content in wanted:
                new = copy("files", [(None, content, *facts)])
                arrays = "SELECT ?, name, part, rows, data FROM arrays WHERE file = ? AND name NOT LIKE '[%'"
                copy("arrays", source.rows(arrays, new, file))
                copy("details", source.rows("SELECT ?, name, number, data FROM details WHERE file = ?", new, file))
        for (content,) in database.rows(erased):
            erasing.erase_again(database, content)
        for key in ("models", "models_folder", "segmenter", "detector") if shared else ():
            database.set_meta(**{key: database.meta(key) or source.meta(key)})


def drop_foreign_erasures(database: Database) -> None:
    """At the end of a new index's first run: those that turned out to be of none of its recordings."""
    marked = "SELECT recording FROM marks WHERE recording NOT NULL"
    own = f"SELECT id FROM recordings WHERE hash IN (SELECT hash FROM paths) UNION {marked}"
    with database.transaction() as connection:
        connection.execute(f"DELETE FROM erasures WHERE recording NOT IN ({own})")
        connection.execute(f"DELETE FROM recordings WHERE id NOT IN ({own})")
