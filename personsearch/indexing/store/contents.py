"""An index as it stands at one moment, read into arrays with one row for each clip."""

import mmap
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from personsearch.errors import InputError
from personsearch.indexing.records import CLIP, TRACK, TURN, VECTORS
from personsearch.indexing.store.arrays import CURRENT
from personsearch.indexing.store.database import Database
from personsearch.paths import composed, resolved
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE

SMALL = 64 * 2**10  # bytes: a smaller part of an array is read together with the list of parts
LARGE = 64 * 2**20  # bytes: the memory for a larger array is prepared by all cores
CLIP_BITS = 32  # the low bits of a clip's key. Keys are stored in indexes, so this cannot change


def clip_keys(file_ids: NDArray[np.int64], numbers: NDArray[np.intp]) -> NDArray[np.int64]:
    """One integer for each clip: its file's id in the high bits, and its number within the file in the low ones."""
    return np.asarray((file_ids << CLIP_BITS) + numbers)


@dataclass
class Contents:
    """Files are in the order of their hashes, so clip ids owe nothing to names or to the order of analysis."""

    database: Database
    files: pd.DataFrame  # the columns of `files`, and file, folder, path and first (its first clip)
    clips: NDArray[np.void]
    file: NDArray[np.intp]  # each clip's row in `files`
    revision: object
    origin: "tuple[Contents, NDArray[np.intp]] | None" = None  # of a subset: the whole, and the clips' ids in it

    @classmethod
    def read(cls, database: Database, leaving: bool = False) -> "Contents":
        """With `leaving`, what indexing is about to erase: the analyses that were replaced, or whose files are gone."""
        with database.transaction(write=False):
            files = _files(database, leaving)
            clips, counts = _array(database, "clips", files["id"].tolist(), CLIP)
            files["first"] = np.cumsum(counts) - counts
            files["clips"] = counts
            file_of_clip = np.repeat(np.arange(len(files)), counts)
            return cls(database, files, clips.ravel(), file_of_clip, revision(database))

    @property
    def whole(self) -> "Contents":
        return self.origin[0] if self.origin else self

    @cached_property
    def ids(self) -> NDArray[np.intp]:
        """Each clip's id in the `whole`."""
        return self.origin[1] if self.origin else np.arange(len(self.clips))

    @cached_property
    def numbers(self) -> NDArray[np.intp]:
        """Each clip's place among all the clips of its file."""
        first_clip = self.whole.files["first"].to_numpy(np.intp)  # by file
        file = self.whole.file[self.ids]
        return np.asarray(self.ids - first_clip[file])

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        """A number for each clip that holds in every subset and reload, and that no later analysis takes over."""
        return clip_keys(self.files["id"].to_numpy(np.int64)[self.file], self.numbers)

    def subset(self, ids: NDArray[np.intp]) -> "Contents":
        """These clips in this order, in which those of a file need not lie together."""
        kept, first, file, counts = np.unique(
            self.file[ids], return_index=True, return_inverse=True, return_counts=True
        )
        files = self.files.iloc[kept].reset_index(drop=True).assign(first=first, clips=counts)
        return replace(self, files=files, clips=self.clips[ids], file=file, origin=(self.whole, self.ids[ids]))

    def by_clip(self, name: str, of: str, dtype: DTypeLike, files: NDArray[np.bool_] | None = None) -> NDArray[Any]:
        """The array `name`, whose rows are tracks or turns (`of`), laid out by clip. NaN where a clip has none.

        With the mask `files`, only those files are read.
        """
        file_ids = self.files["id"].to_numpy()
        number = self.clips[of]  # of each clip's track or turn, within its file
        wanted = number >= 0
        if files is not None:
            file_ids = np.where(files, file_ids, -1)  # no file has this id
            wanted &= files[self.file]
        rows, counts = _array(self.database, name, file_ids.tolist(), dtype)
        if (wanted & (number >= counts[self.file])).any():
            raise InputError("The index has been analysed anew since this collection was opened. Load it again.")
        if not len(rows):
            return np.full((len(self.clips), 1), np.nan, dtype)

        first_row = np.cumsum(counts) - counts  # by file
        row_of_clip = np.where(wanted, first_row[self.file] + number, 0)
        is_in_order = len(rows) == len(row_of_clip) and (row_of_clip == np.arange(len(rows))).all()
        if not is_in_order:  # otherwise a copy is saved
            rows = rows[row_of_clip]
        rows[~wanted] = np.nan
        return rows

    def row(self, name: str, of: str, dtype: DTypeLike, clip: int) -> NDArray[np.float32] | None:
        """One clip's row of `by_clip`, without reading the other files."""
        rows, _ = _array(self.database, name, [self.file_id(clip)], dtype)
        number = self.clips[of][clip]
        return rows[number].astype(np.float32) if 0 <= number < len(rows) else None

    def files_under(self, place: str | os.PathLike[str] | None) -> NDArray[np.bool_]:
        """Which files are this file or lie in this folder, named as in `clips` or by its path. None means all."""
        if not place:
            return np.ones(len(self.files), bool)
        given = Path(place)
        name = composed(given.as_posix())
        found = _is_under(self.files["file"], name, "/")
        if not found.any():
            found = _is_under(self.files["path"], str(resolved(given)), os.sep)
        if not found.any():
            raise InputError(f"This collection has no file or folder {place}.")
        return found

    def clips_of(self, content: str) -> Sequence[int]:
        """The clips of the file with this hash, if it is there."""
        return self._clips_by_hash.get(content, range(0))

    @cached_property
    def _clips_by_hash(self) -> dict[str, Sequence[int]]:
        counts = self.files["clips"].to_numpy()
        # Only in a subset can the clips of one file lie apart.
        clips = np.argsort(self.file, kind="stable").tolist() if self.origin else range(len(self.clips))
        rows = zip(self.files["hash"], counts, np.cumsum(counts), strict=True)
        return {content: clips[end - count : end] for content, count, end in rows}

    def hash_of(self, clip: int) -> str:
        return str(self.files["hash"].iat[self.file[clip]])

    def file_id(self, clip: int) -> int:
        return int(self.files["id"].iat[self.file[clip]])

    def stored(self, name: str, dtype: DTypeLike) -> tuple[NDArray[np.int64], NDArray[Any]]:
        """An array with a row for each clip of the files that have it: the clips' `keys`, and the rows."""
        whole = self.whole
        rows, counts = _array(self.database, name, whole.files["id"].tolist(), dtype)
        if not np.all((counts == 0) | (counts == whole.files["clips"].to_numpy())):
            raise InputError(f"The index is damaged: {name} does not have a row for each clip.")
        has_row = counts[whole.file] > 0
        return whole.keys[has_row], rows

    @cached_property
    def tracks(self) -> NDArray[np.void]:
        return self._records("tracks", "track", TRACK)

    @cached_property
    def turns(self) -> NDArray[np.void]:
        return self._records("turns", "turn", TURN)

    def _records(self, name: str, column: str, dtype: DTypeLike) -> NDArray[np.void]:
        if self.clips_of(VECTORS):
            return np.full(len(self.clips), np.nan, dtype)
        return self.by_clip(name, column, dtype).ravel()

    def detail(self, name: str, clip: int, number: int) -> bytes:
        query = "SELECT data FROM details WHERE file = ? AND name = ? AND number = ?"
        return b"".join(data for (data,) in self.database.rows(query, self.file_id(clip), name, int(number)))

    def templates(self, clip: int) -> NDArray[np.uint8]:
        """Of the best frames of the clip's face track: (frames, 40, 30)."""
        data = self.detail("templates", clip, self.clips["track"][clip])
        return np.frombuffer(data, np.uint8).reshape(-1, *TEMPLATE_SHAPE)

    def poster(self, clip: int) -> bytes:
        track = self.clips["track"][clip]
        return self.detail("poster", clip, track) if track >= 0 else self.detail("still", clip, self.numbers[clip])

    def changed(self) -> bool:
        return revision(self.database) != self.revision


def _is_under(names: Iterable[str], place: str, separator: str) -> NDArray[np.bool_]:
    return np.array([name == place or name.startswith(place + separator) for name in names], bool)


def revision(database: Database) -> object:
    return database.rows("SELECT max(id), count(*) FROM files UNION ALL SELECT max(rowid), count(*) FROM paths")


def _files(database: Database, leaving: bool) -> pd.DataFrame:
    columns = ["id", "hash", "models", "duration", "frame_rate", "timecode", "has_video", "has_audio", "problem"]
    paths: dict[str, str] = {}
    for path, content in database.rows("SELECT path, hash FROM paths ORDER BY length(path), path"):
        paths.setdefault(content, os.fsdecode(path))  # of copies, the plainest name stands for all
    staying = f"id IN ({CURRENT}) AND hash IN (SELECT hash FROM paths UNION SELECT '{VECTORS}')"
    wanted = f"id IN (SELECT max(id) FROM files WHERE NOT ({staying}) GROUP BY hash)" if leaving else staying
    rows = database.rows(f"SELECT {', '.join(columns)} FROM files WHERE {wanted} ORDER BY hash")
    files = pd.DataFrame(rows, columns=columns, dtype=object)
    files = files.astype({"id": int, "duration": float, "has_video": bool, "has_audio": bool})
    located = [paths.get(content, content) for content in files["hash"]]
    folders = [Path(os.fsdecode(path)) for (path,) in database.rows("SELECT path FROM folders")]
    base = base_folder(folders, set(located))
    names = [relative_name(path, base) for path in located]
    files["path"] = pd.Series(located, dtype=object)
    files["file"] = names
    files["folder"] = [name.rpartition("/")[0] for name in names]
    return files


def base_folder(folders: list[Path], paths: set[str]) -> str:
    """What the files' names are relative to: the folder indexed, or what several have in common."""
    # A single file may have been indexed in place of a folder.
    parents = [folder.parent if str(folder) in paths else folder for folder in folders]
    drives = {folder.anchor for folder in parents}
    return os.path.commonpath(parents) if len(drives) == 1 else ""


def relative_name(path: str, base: str) -> str:
    name = path.removeprefix(base).lstrip(os.sep).replace(os.sep, "/")
    return composed(os.fsencode(name).decode(errors="replace"))


def _array(database: Database, name: str, ids: list[int], dtype: DTypeLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The files' arrays called `name`, end to end, and each file's number of rows.

    Small parts come with the first reading, and large ones go straight to their places in a second.
    """
    place = {file: index for index, file in enumerate(ids)}
    query = (
        f"SELECT file, rows, length(data), rowid, CASE WHEN length(data) < {SMALL} THEN data END "
        "FROM arrays WHERE name = ? AND file BETWEEN ? AND ? ORDER BY file, part"
    )
    with database.transaction(write=False) as connection:
        listed = database.rows(query, name, min(ids, default=0), max(ids, default=0))
        parts = [part for part in listed if part[0] in place]  # each is (file, rows, size in bytes, rowid, data)
        parts.sort(key=lambda part: place[part[0]])
        packed = _memory(sum(size for _, _, size, _, _ in parts))
        target = packed.data
        offset = 0
        for _, _, size, rowid, data in parts:
            if data is None:
                (data,) = connection.execute("SELECT data FROM arrays WHERE rowid = ?", (rowid,)).fetchone()
            target[offset : offset + size] = data
            offset += size

    places = [place[file] for file, _, _, _, _ in parts]
    row_counts = [rows for _, rows, _, _, _ in parts]
    counts = np.bincount(places, weights=row_counts, minlength=len(ids)).astype(np.intp)
    width = -1 if len(packed) else 0  # NumPy cannot work out the width of an empty array
    return packed.view(dtype).reshape(int(counts.sum()), width), counts


def _memory(size: int) -> NDArray[np.uint8]:
    """The first write to each page can cost more than reading the index, so all cores do it for a large array."""
    memory = np.empty(size, np.uint8)
    if size > LARGE:
        byte_of_each_page = memory[:: mmap.PAGESIZE]
        shares = np.array_split(byte_of_each_page, size // LARGE + 1)
        with ThreadPoolExecutor() as threads:
            threads.map(lambda share: share.fill(0), shares)
    return memory
