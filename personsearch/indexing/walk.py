"""Which files are in the index's folders, and what their content is."""

import json
import os
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from personsearch.indexing.store.database import Database
from personsearch.media import EXTENSIONS
from personsearch.media.formats import UNREAD_EXTENSIONS
from personsearch.paths import content_hash
from personsearch.progress import Progress, track

Stamp = tuple[int, int]  # size and modification time: a shortcut to the hash, never a file's identity
# Where storage boxes and operating systems keep thumbnails, snapshots and what was thrown away.
HOUSEKEEPING = {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "$recycle.bin", "recycler"}
SAVE_EVERY = 5  # seconds after which the hashes so far are stored, so that a run that is stopped keeps them


@dataclass
class Survey:
    stamps: dict[str, Stamp] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    inodes: dict[str, int] = field(default_factory=dict)
    passed_over: Counter[str] = field(default_factory=Counter)  # pictures, sounds and videos, by the reason

    def still_holds(self, path: Path, content: str) -> bool:
        """Whether the file that had this hash is still at `path`. Files are renamed and renumbered at any time."""
        try:
            status = path.stat()
            stamp = status.st_size, status.st_mtime_ns
            is_untouched = stamp == self.stamps[str(path)] and status.st_ino == self.inodes[str(path)]
            return is_untouched or content_hash(path) == content
        except OSError:
            return False


def survey(folders: Sequence[Path]) -> Survey:
    """The media files under those of `folders` that are there. Hidden files and other documents are passed over."""
    found = Survey()
    visited: set[tuple[int, int]] = set()  # folders, by device and inode
    for folder in folders:
        if not folder.exists():
            continue
        paths = _walk(str(folder), visited, found) if folder.is_dir() else [str(folder)]
        for path in paths:
            try:
                status = os.stat(path)  # noqa: PTH116 (Path objects double the time of a run that finds nothing new)
            except OSError as error:
                found.problems[path] = error.strerror or str(error)
                continue
            if stat.S_ISREG(status.st_mode):
                found.stamps[path] = status.st_size, status.st_mtime_ns
                found.inodes[path] = status.st_ino
            else:  # reading a pipe or a device may never end
                found.problems[path] = "not an ordinary file"
    return found


def _walk(top: str, visited: set[tuple[int, int]], found: Survey) -> Iterator[str]:
    def report(error: OSError) -> None:
        found.problems[error.filename] = error.strerror or str(error)

    tops = [top]
    for next_top in tops:  # linked folders wait for the real ones, so that a file keeps its plain name
        for parent, folders, names in os.walk(next_top, onerror=report):
            status = Path(parent).stat()
            if (status.st_dev, status.st_ino) in visited:
                folders.clear()
                continue
            visited.add((status.st_dev, status.st_ino))
            folders[:] = _folders_to_enter(parent, folders, found)
            tops += _links_to_follow(top, parent, folders)
            yield from _media_files(parent, names, found)


def _folders_to_enter(parent: str, folders: list[str], found: Survey) -> list[str]:
    """All but those that are hidden or for housekeeping, whose media files are only counted."""
    entered = []
    for name in folders:
        is_hidden = name.startswith(".")
        if is_hidden or name.casefold() in HOUSEKEEPING:
            inside = (file for _, _, files in os.walk(Path(parent, name)) for file in files)
            reason = "hidden" if is_hidden else f"in {name}"
            found.passed_over[reason] += sum(_extension(file) in EXTENSIONS for file in inside)
        else:
            entered.append(name)
    return sorted(entered)


def _links_to_follow(top: str, parent: str, folders: list[str]) -> Iterator[str]:
    """A link back to a folder above is a loop, and following it would take in all that folder's other files."""
    for name in folders:
        path = Path(parent, name)
        if path.is_symlink():
            above = {*Path(top).parents, *path.parent.resolve().parents}
            if path.resolve() not in above:
                yield str(path)


def _media_files(parent: str, names: list[str], found: Survey) -> Iterator[str]:
    """The paths of the files to index. Pictures, sounds and videos that are hidden or not read are only counted."""
    for name in sorted(names):
        extension = _extension(name)
        is_hidden = name.startswith(".")
        if extension in EXTENSIONS and not is_hidden:
            yield os.path.join(parent, name)  # noqa: PTH118
        elif extension in UNREAD_EXTENSIONS or (extension in EXTENSIONS and not name.startswith("._")):
            # macOS keeps a file's attributes under its name with "._" before it, and that is no media file.
            reason = "hidden" if is_hidden else f"{extension} is not read"
            found.passed_over[reason] += 1


def _extension(name: str) -> str:
    return name[name.rfind(".") :].lower()


def known_paths(database: Database) -> dict[str, str]:
    """The hash of each path, as last stored."""
    return {os.fsdecode(path): content for path, content in database.rows("SELECT path, hash FROM paths")}


def identify(database: Database, found: Survey, progress: Progress | None) -> dict[str, str]:
    """The content hash of each file found, reading only those that are new or changed."""
    known = {
        os.fsdecode(path): ((size, modified), content)
        for path, size, modified, content in database.rows("SELECT * FROM paths")
    }
    # Different files with one stamp could have swapped their names unseen.
    files_with = Counter(stamp for stamp, _ in set(known.values()))
    hashes = {}
    for path, stamp in found.stamps.items():
        known_stamp, content = known.get(path, (None, ""))
        if known_stamp == stamp and files_with[stamp] == 1:
            hashes[path] = content
    new = [path for path in found.stamps if path not in hashes]
    if not new:
        return hashes

    pending = []
    last_saved = time.monotonic()
    for path in track(new, "Reading files", len(new), progress):
        try:
            hashes[path] = content_hash(Path(path))
            if known.get(path) != (found.stamps[path], hashes[path]):
                pending.append((os.fsencode(path), *found.stamps[path], hashes[path]))
        except OSError as error:
            found.problems[path] = error.strerror or str(error)
        if time.monotonic() - last_saved > SAVE_EVERY or path == new[-1]:
            with database.transaction() as connection:
                connection.executemany("REPLACE INTO paths VALUES (?, ?, ?, ?)", pending)
            pending = []
            last_saved = time.monotonic()
    return hashes


def drop_vanished(
    database: Database, before: dict[str, str], hashes: dict[str, str], replaced: set[str], prune: bool
) -> int:
    """Forget the paths of moved and deleted files. Returns how many others are out of reach, and kept.

    A drive may be unplugged, and its mount point may hold strays. So a file was deleted only if its folder has another
    that was indexed with it, `before` this run. One whose hash is among the `replaced` has been converted.
    """
    stored = known_paths(database)
    present = {*hashes.values(), *replaced}
    missing = [path for path in stored if path not in hashes]
    was_away = set(json.loads(database.meta("out of reach") or "[]"))
    lost = [] if prune else [path for path in missing if stored[path] not in present]

    # A witness is a file that is still there, and so shows that its folders can be reached.
    witnesses = before.keys() & hashes.keys() if lost else set()
    witnessed = _folders_above(witnesses)
    # A stray that came while the drive was away is no witness, but a file that has come back is.
    returned = _folders_above(was_away & witnesses)
    kept = set()
    for path in lost:
        reachable = returned if path in was_away else witnessed
        if Path(path).parent not in reachable:
            kept.add(path)

    with database.transaction() as connection:
        gone = [(os.fsencode(path),) for path in missing if path not in kept]
        connection.executemany("DELETE FROM paths WHERE path = ?", gone)
        database.set_meta(**{"out of reach": json.dumps(sorted(kept))})
    return len(kept)


def _folders_above(paths: Iterable[str]) -> set[Path]:
    parents = {os.path.dirname(path) for path in paths}  # noqa: PTH120
    folders = set()
    for parent in map(Path, parents):
        folders.add(parent)
        folders.update(parent.parents)
    return folders
