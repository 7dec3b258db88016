"""The index as a SQLite file: its format, and safe ways to create, open and copy it."""

import os
import sqlite3
import struct
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from personsearch.errors import InputError
from personsearch.indexing.migration import migrate

FORMAT_VERSION = 2
APPLICATION_ID = 0x50535831  # "PSX1"
SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE folders (path BLOB PRIMARY KEY);
CREATE TABLE paths (path BLOB PRIMARY KEY, size INTEGER, modified INTEGER, hash TEXT NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL, split TEXT, detector TEXT, models TEXT,
    duration REAL, frame_rate TEXT, timecode TEXT, has_video INTEGER, has_audio INTEGER, problem TEXT,
    segmenter TEXT
);
CREATE TABLE arrays (
    file INTEGER REFERENCES files ON DELETE CASCADE, name TEXT, part INTEGER, rows INTEGER, data BLOB,
    PRIMARY KEY (name, file, part)
);
CREATE INDEX arrays_by_file ON arrays (file);
CREATE TABLE details (
    file INTEGER REFERENCES files ON DELETE CASCADE, name TEXT, number INTEGER, data BLOB,
    PRIMARY KEY (file, name, number)
);
CREATE TABLE labels (hash TEXT NOT NULL, start REAL, end REAL, person TEXT NOT NULL, session TEXT);
CREATE INDEX labels_by_file ON labels (hash);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE NOT NULL, hidden INTEGER DEFAULT 0);
CREATE TABLE marks (
    person INTEGER REFERENCES people ON DELETE CASCADE, hash TEXT, start REAL, end REAL, moment REAL,
    x REAL, y REAL, width REAL, height REAL, relevant INTEGER, about TEXT DEFAULT 'clip'
);
CREATE INDEX marks_by_file ON marks (person, hash);
CREATE TABLE queries (
    person INTEGER REFERENCES people ON DELETE CASCADE, hash TEXT, start REAL, end REAL, moment REAL,
    x REAL, y REAL, width REAL, height REAL,
    models TEXT, face BLOB, voice BLOB, template BLOB, mfcc BLOB, face_quality REAL, voice_quality REAL, poster BLOB
);
"""


class Database:
    """One connection that threads take turns at. Without a path, it lives in memory."""

    def __init__(self, path: Path | None = None, read_only: bool = False) -> None:
        self.path, self.read_only = path, read_only
        self._lock = threading.RLock()
        if path is not None:
            _check_header(path)
        with _explained(path):
            # Even a reader opens the file for writing: it may have to roll back what a killed run left half done.
            self._connection = self._connect(path)
            if path is None:
                self._connection.executescript(SCHEMA)
            if self.rows("SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view')"):
                raise InputError(f"{path} holds SQL that no index has, so it is not opened.")
            if path and self.rows("PRAGMA user_version") != [(FORMAT_VERSION,)]:
                if read_only or not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
                    self._connection.backup(copy := self._connect(None))  # the file stays as it is
                    self._connection, self.read_only = copy, True
                migrate(self._connection)
            self._connection.execute(f"PRAGMA query_only = {int(self.read_only)}")

    def _connect(self, path: Path | None) -> sqlite3.Connection:
        connection = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, connection.close)
        connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        return connection

    @classmethod
    def open_or_create(cls, path: Path) -> "Database":
        if not path.exists() or (path.is_file() and path.stat().st_size == 0):
            cls().copy(path)
        return cls(path)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing, and one steady view of the file. It joins a transaction that is already open."""
        if write and self.read_only:
            raise InputError("This collection is open for reading only, so nothing can be saved in it.")
        with self._lock, _explained(self.path):
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._connection

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.transaction(write=False) as connection:
            return connection.execute(query, values).fetchall()

    def meta(self, key: str) -> str:
        return "".join(value for (value,) in self.rows("SELECT value FROM meta WHERE key = ?", key))

    def set_meta(self, **values: str) -> None:
        changed = [(key, value) for key, value in values.items() if value != self.meta(key)]
        if changed:
            with self.transaction() as connection:
                connection.executemany("REPLACE INTO meta VALUES (?, ?)", changed)

    def copy(self, path: Path) -> None:
        with self.copying(path):
            pass

    @contextmanager
    def copying(self, path: Path) -> Iterator["Database"]:
        """A copy to add to, which appears at `path` whole or not at all. Only an index is ever replaced."""
        if path.exists() and path.stat().st_size:
            Database(path)
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(".part", ".psx-", path.parent)  # readable by its owner alone
            os.close(handle)
            try:
                with self._lock, closing(sqlite3.connect(name)) as target:
                    self._connection.backup(target)
                copy = Database(Path(name))
                with closing(copy._connection):
                    yield copy
                Path(name).replace(path)
            finally:
                Path(name).unlink(missing_ok=True)


def _check_header(path: Path) -> None:
    """Refuse a foreign or newer file from its first bytes, before SQLite can touch it."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not an index." if path.is_dir() else f"There is no index at {path}.")
    with _explained(path), path.open("rb") as file:
        header = file.read(72).ljust(72, b"\0")
    magic, version, application = struct.unpack(">16s44xi4xi", header)
    if magic != b"SQLite format 3\0" or application != APPLICATION_ID:
        raise InputError(f"{path} is not a personsearch index. It was left as it is.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, from a newer personsearch; this one reads format {FORMAT_VERSION}. "
            "Upgrade to open it. It was left as it is."
        )


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        advice = " Is the disk full? What was stored before is safe." if "disk" in str(error) else ""
        raise InputError(f"Cannot use the index {path}: {error}.{advice}") from error
