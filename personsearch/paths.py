"""Paths as users type them, and the hash that knows a file wherever it lies."""

import errno
import hashlib
import os
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from personsearch.errors import InputError

PathLike = str | os.PathLike[str]
LONGEST_SHOWN = 200  # characters of a path in an error


def resolved(given: str | os.PathLike[str]) -> Path:
    """The absolute path, which need not exist, or an error that says why no file could be there.

    A name is found whether its accents are typed as part of a letter or after it.
    """
    text = os.path.expanduser(given)  # noqa: PTH111 (Path raises)
    if text.startswith("~") and not Path(text).exists():
        raise InputError(f"{given} starts with the home folder of a user who does not exist. Did you mean ~/?")
    try:
        path = Path(os.path.realpath(text))
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return _as_stored(path)
    except (OSError, ValueError) as error:
        is_loop = getattr(error, "errno", 0) == errno.ELOOP
        cause = "its links form a loop" if is_loop else getattr(error, "strerror", error)
        raise InputError(f"Cannot use the path {str(given)[:LONGEST_SHOWN]}: {cause}.") from None
    return path


@contextmanager
def writing(path: Path, overwrite: bool) -> Iterator[Path]:
    """A place to write a file, which then appears at `path` whole or not at all."""

    def check_is_free() -> None:
        if path.is_dir() or (path.exists() and not overwrite):
            raise InputError(f"{path} exists already, and was left as it is. Ask to overwrite it, or choose another.")

    check_is_free()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".part-", dir=path.parent) as folder:
            yield Path(folder, path.name)
            check_is_free()  # writing may have taken hours
            Path(folder, path.name).replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def composed(name: str) -> str:
    """With each accent as part of its letter. macOS writes names the other way."""
    return unicodedata.normalize("NFC", name)


def content_hash(path: Path) -> str:
    """The SHA-256 of the file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_hash(path: Path) -> str:
    """`content_hash`, without reading a file again that has not changed."""
    status = path.stat()
    return _hash_when(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


@lru_cache(maxsize=256)
def _hash_when(path: Path, stamp: tuple[int, ...]) -> str:
    return content_hash(path)


def _as_stored(path: Path) -> Path:
    """The path with its accents written as they are on the disk, as far as it exists."""
    if str(path).isascii() or os.path.lexists(path):
        return path
    parent = _as_stored(path.parent)
    names = os.listdir(parent) if parent.is_dir() and os.access(parent, os.R_OK) else []  # noqa: PTH208
    for name in names:
        if composed(name) == composed(path.name):
            return parent / name
    return parent / path.name
