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
            is_untouched = ((status.st_size, status.st_mtime_ns), status.st_ino) == (
                self.stamps[str(path)],
                self.inodes[str(path)],
            )
            return is_untouched or content_hash(path) == content
        except OSError:
            return False


def survey(folders: Sequence[Path]) -> Survey:
    """The media files under those of `folders` that are there. Hidden files and other documents are passed over."""
    found, visited = Survey(), set[tuple[int, int]]()
    for folder in (folder for folder in folders if folder.exists()):
        for path in _walk(str(folder), visited, found) if folder.is_dir() else [str(folder)]:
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
            for name in (name for name in folders if name[0] == "." or name.casefold() in HOUSEKEEPING):
                inside = (file for _, _, files in os.walk(Path(parent, name)) for file in files)
                found.passed_over["hidden" if name[0] == "." else f"in {name}"] += sum(
                    _extension(file) in EXTENSIONS for file in inside
                )
            folders[:] = sorted(name for name in folders if name[0] != "." and name.casefold() not in HOUSEKEEPING)
            links = [path for name in folders if (path := Path(parent, name)).is_symlink()]
            # A link back to a folder above is a loop, and following it would take in all that folder's other files.
            tops += [
                str(link)
                for link in links
                if link.resolve() not in {*Path(top).parents, *link.parent.resolve().parents}
            ]
            for name in sorted(names):
                if (extension := _extension(name)) in EXTENSIONS and name[0] != ".":
                    yield os.path.join(parent, name)  # noqa: PTH118
                elif extension in UNREAD_EXTENSIONS or (extension in EXTENSIONS and not name.startswith("._")):
                    found.passed_over["hidden" if name[0] == "." else f"{extension} is not read"] += 1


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
    hashes = {
        path: known[path][1]
        for path, stamp in found.stamps.items()
        if path in known and known[path][0] == stamp and files_with[stamp] == 1
    }
    new = [path for path in found.stamps if path not in hashes]
    pending, saved = [], time.monotonic()
    for path in track(new, "Reading files", len(new), progress) if new else ():
        try:
            hashes[path] = content_hash(Path(path))
            if known.get(path) != (found.stamps[path], hashes[path]):
                pending.append((os.fsencode(path), *found.stamps[path], hashes[path]))
        except OSError as error:
            found.problems[path] = error.strerror or str(error)
        if time.monotonic() - saved > 5 or path == new[-1]:
            with database.transaction() as connection:
                connection.executemany("REPLACE INTO paths VALUES (?, ?, ?, ?)", pending)
            pending, saved = [], time.monotonic()
    return hashes


def drop_vanished(
    database: Database, before: dict[str, str], hashes: dict[str, str], replaced: set[str], prune: bool
) -> int:
    """Forget the paths of moved and deleted files. Returns how many others are out of reach, and kept.

    A drive may be unplugged, and its mount point may hold strays. So a file was deleted only if its folder has another
    that was indexed with it, `before` this run. One whose hash is among the `replaced` has been converted.
    """
    stored = known_paths(database)
    present, missing = {*hashes.values(), *replaced}, [path for path in stored if path not in hashes]
    away = set(json.loads(database.meta("out of reach") or "[]"))
    lost = [path for path in missing if not prune and stored[path] not in present]
    witnesses = before.keys() & hashes.keys() if lost else set()
    # A stray that came while the drive was away is no witness, but a file that has come back is.
    witnessed, returned = (_folders(paths) for paths in (witnesses, away & witnesses))
    kept = {path for path in lost if Path(path).parent not in (returned if path in away else witnessed)}
    with database.transaction() as connection:
        gone = [(os.fsencode(path),) for path in missing if path not in kept]
        connection.executemany("DELETE FROM paths WHERE path = ?", gone)
        database.set_meta(**{"out of reach": json.dumps(sorted(kept))})
    return len(kept)


def _folders(paths: Iterable[str]) -> set[Path]:
    return {folder for parent in {os.path.dirname(path) for path in paths} for folder in Path(parent, "_").parents}  # noqa: PTH120
