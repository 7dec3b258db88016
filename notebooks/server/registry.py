"""The collections that a server offers. A page names one by its key, never by its path."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from tqdm import tqdm

import personsearch as ps
from personsearch.datasets.cast import TITLE, Cast
from personsearch.errors import InputError
from personsearch.home import data_folder
from personsearch.indexing.own_indexes import default_path
from personsearch.indexing.store.database import Database
from personsearch.progress import tell
from personsearch.tables import printable

KEY_DIGITS = 10  # hexadecimal
# Seconds until the terminal first shows the progress of indexing, and then between two reports.
QUIET_AT_FIRST = 2
TERMINAL_INTERVAL = 0.2
LOG_INTERVAL = 5  # where the output is no terminal


@dataclass
class Entry:
    """A collection, and how far its preparation has come."""

    key: str
    title: str
    folder: str | None = None  # still to be indexed
    index: str | None = None
    place: str = ""  # of its recordings
    ready: bool = False
    has_clips: bool = False
    progress: str = "Starting"
    share_done: float = 0.0
    error: str = ""
    notes: Sequence[str] = ()

    @property
    def usable(self) -> bool:
        return self.index is not None and Path(self.index).exists()

    def opens(self, page: str, asked_early: bool) -> bool:
        """Whether `page` can be shown by now. The first clips of the cast serve a search, and no experiment."""
        if self.ready:
            return True
        if not self.usable:
            return False
        if self.key == "cast":
            return page == "search.ipynb"
        if asked_early and not self.has_clips:  # the index is there from the start, with nothing in it
            self.has_clips = _indexed(Path(str(self.index))) is not None
        return asked_early and self.has_clips


class Registry:
    """The synthetic cast, the collection that the server was started on and, if `private`, the user's other indexes."""

    def __init__(self, source: str | os.PathLike[str] | None, models: str | None, private: bool) -> None:
        self.models, self._private = models, private
        self._entries = {"cast": Entry("cast", TITLE)}
        self._builders: dict[str, subprocess.Popen[str]] = {}
        self.default = self._entries["cast"] if source is None else self.add(source)

    def entries(self) -> dict[str, Entry]:
        """By key. One whose index has been deleted or moved is no longer among them."""
        if self._private:
            known = {entry.index for entry in self._entries.values()}
            for path in sorted(data_folder().rglob("*.psx")):
                if str(path) not in known and (entry := _indexed(path)):
                    self._entries[entry.key] = entry
        cast = self._entries["cast"]
        if cast.ready and not cast.usable:  # it can be made again
            cast.ready = False
            cast.index = None
            self._builders.pop("cast", None)
        return {key: entry for key, entry in self._entries.items() if entry.usable or not entry.ready}

    def choices(self, chosen: str) -> list[dict[str, str]]:
        """What the chooser lists: no failed entry but the `chosen`. Those of one name say where they are."""
        listed = [entry for entry in self.entries().values() if not entry.error or entry.key == chosen]
        titles = Counter(entry.title for entry in listed)
        places = Counter(entry.place for entry in listed)

        def where(entry: Entry) -> str:
            if titles[entry.title] == 1 or entry.key == "cast":
                return ""
            place = entry.place if entry.place and places[entry.place] == 1 else entry.index or ""
            return printable(place) if self._private else "the host’s"

        return [{"key": entry.key, "title": entry.title, "where": where(entry)} for entry in listed]

    def add(self, source: str | os.PathLike[str]) -> Entry:
        """Offer a folder or an index. A folder that is there already is looked through again."""
        path = located(source)
        if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises on a name that is too long)
            typed = str(source)
            lacks_slash = re.match(r"~[^/\\]", typed)  # as in ~Videos
            hint = f" Did you mean ~/{typed[1:]}?" if lacks_slash else ""
            raise InputError(f"There is no folder or index at {path}.{hint}")
        if path.is_dir():
            index = default_path([path])
            entry = Entry(_key(index), printable(path.name), folder=str(path), index=str(index), place=str(path))
        else:
            title = ps.load(path, models=self.models, read_only=True).title
            entry = Entry(_key(path), title, index=str(path), ready=True)
        if entry.key in self._builders and self._builders[entry.key].poll() is None:
            return self._entries[entry.key]
        self._builders.pop(entry.key, None)
        self._entries[entry.key] = entry
        return entry

    def prepare(self, entry: Entry) -> None:
        """Start to build the entry's index, unless that is done or under way."""
        if entry.ready or entry.key in self._builders:
            return
        if entry.key == "cast" and (cast := Cast()).finished:
            entry.index = str(cast.path)
            entry.ready = True
            return
        command = [sys.executable, "-P", "-m", f"{__package__}.prepare", entry.folder or "", self.models or ""]
        # A session of its own keeps Ctrl-C away from it: close() stops it, and without a traceback.
        builder = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)
        self._builders[entry.key] = builder
        threading.Thread(target=_follow, args=(builder, entry), daemon=True).start()

    def close(self) -> None:
        """Stop all building. What was analysed is kept, and the next run carries on from there."""
        for builder in self._builders.values():
            if builder.poll() is None:
                parent = psutil.Process(builder.pid)
                for process in [parent, *parent.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def located(given: str | os.PathLike[str]) -> Path:
    """In full. pathlib alone raises an error of its own on ~Videos, which it takes for a user who does not exist."""
    try:
        return Path(os.path.expanduser(given)).resolve()  # noqa: PTH111
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{printable(str(given))} is not a path that can be opened: {error}.") from error


def _indexed(path: Path) -> Entry | None:
    """An index of the data folder, unless it cannot be opened or nothing in it could be indexed."""
    try:
        database = Database(path, read_only=True)
        if not database.rows("SELECT 1 FROM arrays WHERE name = 'clips' AND rows > 0 LIMIT 1"):
            return None
        place = ", ".join(os.fsdecode(folder) for (folder,) in database.rows("SELECT path FROM folders"))
    except InputError:
        return None
    title = printable(re.sub(r"-[0-9a-f]{10}$", "", path.stem))
    return Entry(_key(path), title, index=str(path), place=place, ready=True)


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:KEY_DIGITS]


def _follow(builder: subprocess.Popen[str], entry: Entry) -> None:
    """Copy what `prepare.py` reports into the entry, until it ends."""
    assert builder.stdout is not None
    interval = TERMINAL_INTERVAL if sys.stderr.isatty() else LOG_INTERVAL
    with builder, tqdm(bar_format="{desc}", delay=QUIET_AT_FIRST, mininterval=interval) as terminal:
        for line in builder.stdout:
            vars(entry).update(json.loads(line))
            terminal.set_description_str(entry.progress, refresh=False)
            terminal.update()
    if entry.error:
        tell(entry.error)
    elif not entry.ready:
        entry.error = "Indexing stopped before its end. The terminal that runs the server has the details."
