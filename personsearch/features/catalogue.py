"""What an index holds of each clip and each recording: tables, pictures and sounds."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.features.excerpts import Excerpt, FacePlace
from personsearch.indexing.models import detector_for
from personsearch.indexing.records import MFCC_WIDTH, Box
from personsearch.indexing.store.contents import Contents, relative_name
from personsearch.indexing.store.labelling import clip_labels
from personsearch.indexing.store.own_vectors import holds_vectors
from personsearch.paths import PathLike, composed, remembered_hash, resolved
from personsearch.retrieval.arrays import Ids, Mask
from personsearch.tables import printable


class Catalogue:
    """Clip ids count from 0, and times are seconds from the start of a file.

    A `Collection` hands on its calls about clips to this, and has their documentation.
    """

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.has_media = not holds_vectors(contents.database)

    def __len__(self) -> int:
        return len(self.contents.clips)

    @cached_property
    def clips(self) -> pd.DataFrame:
        clips = self.contents.clips
        columns = {
            "file": self.contents.files["file"].array.take(self.contents.file),
            "start": clips["start"],
            "end": clips["end"],
            "person": self.labels["person"],
            "session": self.labels["session"],
            "has_face": clips["track"] >= 0,
            "has_voice": clips["turn"] >= 0,
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self), name="clip"))

    @cached_property
    def labels(self) -> pd.DataFrame:
        return pd.DataFrame(clip_labels(self.contents), index=pd.RangeIndex(len(self), name="clip"))

    @cached_property
    def recordings(self) -> pd.DataFrame:
        columns = ["folder", "duration", "clips", "has_video", "has_audio", "frame_rate", "timecode", "path"]
        return self.contents.files.set_index("file")[columns].sort_index()

    @cached_property
    def labelled(self) -> bool:
        return bool(self.clips["person"].notna().any())

    def check_id(self, clip: object) -> int:
        """`clip` as an int, or an `InputError` if it is no clip's id."""
        if isinstance(clip, bool) or not isinstance(clip, int | np.integer) or not 0 <= int(clip) < len(self):
            raise InputError(f"There is no clip {clip}: ids are whole numbers from 0 to {len(self) - 1}.")
        return int(clip)

    def check_ids(self, clips: Iterable[int] | int | None) -> list[int]:
        """One id, several or None, as a list."""
        if clips is None:
            return []
        if isinstance(clips, Iterable):
            return [self.check_id(clip) for clip in clips]
        return [self.check_id(clips)]

    def chosen(self, clips: ArrayLike | Iterable[int]) -> Ids:
        """The ids of a subset, from ids or from a mask."""
        given: list[Any] = list(clips) if isinstance(clips, Iterable) else [clips]
        is_mask = bool(given) and all(isinstance(value, bool | np.bool_) for value in given)
        if is_mask:
            if len(given) != len(self):
                raise InputError(f"A mask needs a value for each of the {len(self):,} clips, not {len(given):,}.")
            given = np.flatnonzero(given).tolist()
        ids = pd.Index(self.check_ids(given))
        if not len(ids):
            raise InputError("A subset needs at least one clip.")
        if ids.has_duplicates:
            raise InputError(f"Clip {ids[ids.duplicated()][0]} is given twice, and would be found as its own match.")
        return ids.to_numpy(np.intp)

    def within(self, place: PathLike | None) -> Mask:
        """By clip, whether it is in this file or folder, named as in `clips` or by its path. None means all."""
        return np.asarray(self.contents.files_under(place)[self.contents.file])

    def located(self, path: PathLike) -> Path:
        """Where a file is that is given by its path, or by its name in `recordings`."""
        file = resolved(path)
        name = composed(str(path))
        if not file.exists() and name in self.recordings.index:
            return Path(str(self.recordings.at[name, "path"]))
        return file

    def left_out(self) -> list[str]:
        """The files that the index knows by now and these clips do not cover: newer, not yet analysed, or skipped."""
        paths = self.contents.database.rows("SELECT path, hash FROM paths")
        covered = set(self.contents.files["hash"])
        others = [Path(os.fsdecode(path)) for path, content in paths if content not in covered]
        return sorted(printable(path.name) for path in others)

    @property
    def edition(self) -> str:
        """It is the same for two collections of one index if their clip ids are."""
        return str(self.contents.revision)

    @property
    def detector(self) -> str:
        """The paper's detector that aligned the templates. Empty if they were aligned on the neural detector's eyes."""
        return self.contents.database.meta("detector")

    @cached_property
    def faces(self) -> pd.DataFrame:
        """By clip id: the `moment` of its poster, and the `quality` of its face. NaN for a clip without one."""
        return pd.DataFrame({column: self.contents.tracks[column] for column in ("moment", "quality")})

    def extent(self, clip: int, about: str) -> tuple[float, float]:
        check_choice("value of about", about, ("face", "voice"))
        parts = self.contents.tracks if about == "face" else self.contents.turns
        part = parts[self.check_id(clip)]
        return float(part["start"]), float(part["end"])

    def excerpt(self, clip: int, models_folder: Path | None = None) -> Excerpt:
        path = self.source(clip)
        row = self.contents.clips[clip]
        span = float(row["start"]), float(row["end"])
        box = self.box(clip)
        tracks = [FacePlace.of(*self.extent(clip, "face"), self.picture(clip), box)] if box else []
        detector = partial(detector_for, self.contents.database, models_folder)
        return Excerpt(path, span, [span], self.contents.templates(clip).copy(), tracks, self._mfcc(clip), detector)

    def templates(self) -> list[NDArray[np.uint8]]:
        return self._each(self.contents.templates)

    def mfccs(self) -> list[NDArray[np.float32]]:
        return self._each(self._mfcc)

    def _mfcc(self, clip: int) -> NDArray[np.float32]:
        data = self.contents.detail("mfcc", clip, self.contents.clips["turn"][clip])
        return np.frombuffer(data, "<f2").reshape(-1, MFCC_WIDTH).astype(np.float32)

    def _each(self, read: Callable[[int], NDArray[Any]]) -> list[NDArray[Any]]:
        if not self.has_media:
            raise InputError("A collection made from vectors has no face templates or MFCCs.")
        with self.contents.database.transaction(write=False):
            return [read(clip) for clip in range(len(self))]

    def source(self, clip: int) -> Path:
        if not self.has_media:
            raise InputError("A collection made from vectors has no recordings.")
        file = self.contents.file[self.check_id(clip)]
        return Path(str(self.contents.files["path"].iat[file]))

    def recording(self, file: str) -> Path:
        """The path of a file of `recordings`, if it still holds what was analysed."""
        path = _reachable(Path(str(self.recordings.at[file, "path"])))
        status, content = path.stat(), self._hashes[file]
        stamp = os.fsencode(path), status.st_size, status.st_mtime_ns, content
        query = "SELECT 1 FROM paths WHERE (path, size, modified, hash) = (?, ?, ?, ?)"
        if not self.contents.database.rows(query, *stamp) and remembered_hash(path) != content:
            raise InputError(f"{path.name} has changed since it was indexed. Index its folder again.")
        return path

    @cached_property
    def _hashes(self) -> dict[str, str]:
        return dict(zip(self.contents.files["file"], self.contents.files["hash"], strict=True))

    @cached_property
    def shared_names(self) -> dict[str, str]:
        """By file, a name that tells nothing of this machine: its way down from the folder that was indexed.

        The files of several folders are named from the one that holds them all, which may be the root of a disk.
        """
        folders = {Path(os.fsdecode(path)) for (path,) in self.contents.database.rows("SELECT path FROM folders")}
        if len({folder.parent for folder in folders}) <= 1:
            return {file: file for file in self.recordings.index}
        names: dict[str, str] = {}
        uses = Counter[str]()
        for file, path in self.recordings["path"].map(Path).items():
            top = next((folder for folder in [*reversed(path.parents), path] if folder in folders), path)
            name = relative_name(str(path), str(top.parent))
            uses[name] += 1
            names[str(file)] = name if uses[name] == 1 else f"{name} ({uses[name]})"
        return names

    def poster(self, clip: int) -> bytes:
        return self.contents.poster(self.check_id(clip))

    def box(self, clip: int) -> Box | None:
        if not self.has_media or self.contents.clips["track"][self.check_id(clip)] < 0:
            return None
        x, y, width, height = self.contents.tracks["box"][clip].tolist()
        return x, y, width, height

    def picture(self, clip: int) -> float:
        """Which picture of a photo the clip's face is in, from 0. It is 0 for any other clip."""
        track = self.contents.tracks[clip]
        return float(track["moment"]) if self.contents.clips["end"][clip] == 0 and track["moment"] > 0 else 0.0

    def preview(self, clip: int, start: float | None = None, end: float | None = None) -> bytes:
        from personsearch import media

        path = _reachable(self.source(clip))
        row = self.contents.clips[clip]
        start = float(row["start"] if start is None else start)
        end = float(row["end"] if end is None else end)
        return media.preview(path, self.picture(clip) or start, end)


def _reachable(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path.name} is no longer where it was indexed. Is its drive plugged in?")
    return path
