"""Which files are in the index's folders, and what their content is."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from personsearch.indexing.database import Database
from personsearch.media import EXTENSIONS
from personsearch.progress import Progress, track

Stamp = tuple[int, int]  # size and modification time: a shortcut to the hash, never a file's identity


@dataclass
class Survey:
    stamps: dict[str, Stamp] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)


def survey(folders: Sequence[Path]) -> Survey:
    """The media files under `folders`. Hidden files and other documents are passed over."""
    found, visited = Survey(), set[tuple[int, int]]()
    for folder in folders:
        for path in _walk(str(folder), visited, found.problems) if folder.is_dir() else [str(folder)]:
            try:
                status = os.stat(path)  # noqa: PTH116 (Path objects double the time of a run that finds nothing new)
            except OSError as error:
                found.problems[path] = error.strerror or str(error)
                continue
            if stat.S_ISREG(status.st_mode):
                found.stamps[path] = status.st_size, status.st_mtime_ns
            else:  # reading a pipe or a device may never end
                found.problems[path] = "not an ordinary file"
    return found


def _walk(top: str, visited: set[tuple[int, int]], problems: dict[str, str]) -> Iterator[str]:
    def report(error: OSError) -> None:
        problems[error.filename] = error.strerror or str(error)

    tops = [top]
    for next_top in tops:  # linked folders wait for the real ones, so that a file keeps its plain name
        for parent, folders, names in os.walk(next_top, onerror=report):
            status = Path(parent).stat()
            if (status.st_dev, status.st_ino) in visited:
                folders.clear()
                continue
            visited.add((status.st_dev, status.st_ino))
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            links = [path for name in folders if (path := Path(parent, name)).is_symlink()]
            # A link back to a folder above is a loop, and following it would take in all that folder's other files.
            tops += [
                str(link)
                for link in links
                if link.resolve() not in {*Path(top).parents, *link.parent.resolve().parents}
            ]
            for name in sorted(names):
                if not name.startswith(".") and name[name.rfind(".") :].lower() in EXTENSIONS:
                    yield os.path.join(parent, name)  # noqa: PTH118


def identify(database: Database, found: Survey, progress: Progress | None) -> dict[str, str]:
    """The content hash of each file found, reading only those that are new or changed."""
    known = {os.fsdecode(path): rest for path, *rest in database.rows("SELECT * FROM paths")}
    hashes = {path: known[path][2] for path, stamp in found.stamps.items() if tuple(known.get(path, ())[:2]) == stamp}
    new = [path for path in found.stamps if path not in hashes]
    pending, saved = [], time.monotonic()
    for path in track(new, "Reading files", len(new), progress) if new else ():
        try:
            with Path(path).open("rb") as file:
                hashes[path] = hashlib.file_digest(file, "sha256").hexdigest()
            pending.append((os.fsencode(path), *found.stamps[path], hashes[path]))
        except OSError as error:
            found.problems[path] = error.strerror or str(error)
        if time.monotonic() - saved > 5 or path == new[-1]:
            with database.transaction() as connection:
                connection.executemany("REPLACE INTO paths VALUES (?, ?, ?, ?)", pending)
            pending, saved = [], time.monotonic()
    return hashes


def drop_vanished(database: Database, hashes: dict[str, str], prune: bool) -> int:
    """Forget the paths of moved and deleted files. Returns how many others are out of reach, and kept."""
    present, gone, kept = set(hashes.values()), [], 0
    for stored, content in database.rows("SELECT path, hash FROM paths"):
        if (path := os.fsdecode(stored)) in hashes:
            continue
        if prune or content in present or _deleted(Path(path)):
            gone.append((stored,))
        else:
            kept += 1
    if gone:
        with database.transaction() as connection:
            connection.executemany("DELETE FROM paths WHERE path = ?", gone)
    return kept


def _deleted(path: Path) -> bool:
    """A missing or empty folder may be an unplugged drive. Only a file missing from among others was deleted."""
    try:
        names = [entry.name for entry in path.parent.iterdir() if not entry.name.startswith(".")]
    except OSError:
        return False
    return bool(names) and path.name not in names
