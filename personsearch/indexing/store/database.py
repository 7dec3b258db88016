"""The index as a SQLite file: its format, and safe ways to create, open and copy it."""

import errno
import os
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

from personsearch.errors import InputError
from personsearch.indexing.store import checksums
from personsearch.indexing.store.migration import is_current, migrate
from personsearch.indexing.store.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA, new_id

QUICK_TO_CHECK = 200 * 2**20  # bytes; of a larger index, opening checks only what people have put in
LOCK_TIMEOUT = 60  # seconds for which another process's transaction is waited for
PEOPLE_ALONE = "people alone"  # in the `meta` of a file of saved people, which has the tables of an index
PRIMARY_CODE = 0xFF  # the bits of SQLite's extended error code that give the kind of error
# Parts of the messages by which damage shows without an error code of its own.
GARBLED = ("no such column", "no such table", "Could not decode", "user-defined function", "unsupported file format")


class NotAnIndex(InputError):
    pass


class Damaged(InputError):
    def __init__(self, path: Path | None, cause: str) -> None:
        super().__init__(
            f"The index {path} is damaged: {cause}. It was left as it is. Restore a backup, or save the names "
            "and marks that can still be read with: personsearch check INDEX --rescue NEW.psx"
        )


@cache
def columns() -> dict[str, list[str]]:
    """By table, as the format has them."""
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(SCHEMA)
        return checksums.columns_of(empty)


def address(path: PurePath, options: str) -> str:
    """The URI of an absolute path. SQLite refuses a host, so a network drive's goes into the path: file:////nas/a."""
    uri = urlsplit(path.as_uri())
    return f"file://{'//' + uri.netloc if uri.netloc else ''}{uri.path}?{options}"


def has_erasures(path: Path) -> bool:
    """Whether anyone was erased from this index, of any format. It is a glance, where opening it checks it all."""
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address(path, "mode=ro"), uri=True)) as reader:
        in_format_2 = reader.execute("SELECT 1 FROM meta WHERE key LIKE 'erased %'").fetchone()
        return bool(in_format_2 or reader.execute("SELECT 1 FROM erasures").fetchone())
    return False


def remove_leftovers(folder: Path) -> None:
    """The copies that killed saves left half written, which hold faces and voices too."""
    import psutil

    for part in folder.glob(".psx-*.part*"):
        process = part.name.split("-")[1]
        is_being_written = process.isdecimal() and psutil.pid_exists(int(process))
        if not is_being_written:
            with suppress(OSError):
                part.unlink()


class Database:
    """One connection that threads take turns at. Without a path, it lives in memory."""

    def __init__(self, path: Path | None = None, read_only: bool = False) -> None:
        self.path = path
        self.read_only = read_only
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
            writable = not read_only and _can_write(path)
            if not is_current(self._connection):
                self._migrate(in_place=writable)
            self.check(thorough=not path or path.stat().st_size < QUICK_TO_CHECK)
            if writable and not checksums.stored(self._connection):
                with self.transaction() as connection:
                    checksums.begin(connection, columns())
            checksums.keep(self._connection, columns())
            self._connection.execute(f"PRAGMA query_only = {int(self.read_only)}")
        if writable:
            with suppress(InputError):  # a full disk must not keep the index from opening
                self.overwrite_leftovers()

    def _migrate(self, in_place: bool) -> None:
        """Unless `in_place`, the file stays as it is, and a copy in memory is read in its stead."""
        self._check_structure()
        if not in_place:
            copy = self._connect(None)
            self._connection.backup(copy)
            self._connection = copy
            self.read_only = True
        self._refuse_altered(migrate(self._connection))

    def _connect(self, path: Path | None) -> sqlite3.Connection:
        connection = sqlite3.connect(
            path or ":memory:", timeout=LOCK_TIMEOUT, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, connection.close)
        connection.create_function("checksum", -1, checksums.of_values, deterministic=True)
        connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        return connection

    def check(self, thorough: bool = True) -> None:
        """Raise `Damaged` if it is. Unless `thorough`, what analysis wrote, which is nearly all, goes unread."""
        with self.transaction(write=False) as connection:
            if thorough:
                self._check_structure()
            wanted = {table: names for table, names in columns().items() if thorough or table not in checksums.LARGE}
            self._refuse_altered(checksums.altered(connection, wanted))

    def _refuse_altered(self, tables: list[str]) -> None:
        if tables:
            raise Damaged(self.path, f"its {' and '.join(tables)} are not as they were written")

    def _check_structure(self) -> None:
        verdict = self.rows("PRAGMA integrity_check(1)")[0][0]
        if verdict != "ok":
            raise Damaged(self.path, verdict.splitlines()[-1])

    @classmethod
    def open_or_create(cls, path: Path) -> "Database":
        if not path.exists() or (path.is_file() and path.stat().st_size == 0):
            cls().copy(path)
        return cls(path).as_index()

    def as_index(self) -> "Database":
        if self.meta(PEOPLE_ALONE):
            raise NotAnIndex(f"{self.path} is a file of saved people, not an index. Add its people to an index.")
        return self

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing, and one steady view of the file. It joins a transaction that is already open."""
        if write and self.read_only:
            raise InputError("This collection is open for reading only, so nothing can be saved in it.")
        with self._lock, _explained(self.path):
            if self._connection.in_transaction:
                yield self._connection
                return
            if write and self.path and not self.path.exists():
                raise InputError(f"The index {self.path} has been moved or deleted since it was opened. Load it again.")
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

    def note_leftovers(self) -> None:
        """Call this in the transaction that erases a name, a face or a voice, and `overwrite_leftovers` after it."""
        self.set_meta(leftovers=new_id())

    def overwrite_leftovers(self) -> None:
        """Write the file anew, if anything was erased.

        SQLite overwrites a row that is deleted, but not the copies that it left in a page when it once moved the row.
        """
        with self._lock, _explained(self.path):
            if noted := self.meta("leftovers"):
                self._connection.execute("VACUUM")
                with self.transaction() as connection:  # unless another process has erased more since
                    connection.execute("DELETE FROM meta WHERE key = 'leftovers' AND value = ?", (noted,))

    def copy(self, path: Path) -> None:
        with self.copying(path):
            pass

    @contextmanager
    def copying(self, path: Path) -> Iterator["Database"]:
        """A copy to add to, which appears at `path` whole or not at all. Only an index is ever replaced."""
        if path.exists() and path.stat().st_size:
            Database(path)  # raises unless it is an index
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            remove_leftovers(path.parent)
            handle, name = tempfile.mkstemp(".part", f".psx-{os.getpid()}-", path.parent)  # readable by its owner alone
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


def _can_write(path: Path | None) -> bool:
    """SQLite writes its journal beside the file, so the folder must be writable too."""
    return path is None or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def _check_header(path: Path) -> None:
    """Refuse a foreign or newer file from its header, before anything can change it."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not an index." if path.is_dir() else f"There is no index at {path}.")
    # Only SQLite may open the file: closing it by any other means would drop the locks that this process holds on it.
    with _explained(path), closing(sqlite3.connect(address(path.absolute(), "immutable=1"), uri=True)) as reader:
        try:
            reader.execute("PRAGMA writable_schema = ON")  # so that the header of a file that is cut short is read too
            (application,) = reader.execute("PRAGMA application_id").fetchone()
            (version,) = reader.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
                raise
            application = version = 0
    if application != APPLICATION_ID:
        raise NotAnIndex(f"{path} is not a personsearch index. It was left as it is.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, from a newer personsearch; this one reads format {FORMAT_VERSION}. "
            "Upgrade to open it. It was left as it is."
        )


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!a} has a character that is not valid text, so it cannot be saved.") from None
    except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & PRIMARY_CODE
        garbled = isinstance(error, UnicodeDecodeError) or any(sign in str(error) for sign in GARBLED)
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or garbled:
            raise Damaged(path, str(error)) from error
        full = code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or getattr(error, "errno", 0) == errno.ENOSPC
        advice = " Is the disk full? What was stored before is safe." if full else ""
        raise InputError(f"Cannot use the index {path}: {error}.{advice}") from error
