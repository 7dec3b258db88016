"""The clips of an index, with their pictures, sounds and descriptors: what a collection and its searches stand on."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch.descriptors import Descriptors
from personsearch.errors import InputError
from personsearch.excerpts import Excerpt
from personsearch.indexing.records import Box
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.labelling import clip_labels
from personsearch.people import People
from personsearch.people.saved import Saved
from personsearch.retrieval import PaperFeatures, Settings, Space
from personsearch.retrieval.checks import check_choice

PathLike = str | os.PathLike[str]


class Clips:
    """Clip ids count from 0, and times are seconds from the start of a file."""

    def __init__(self, contents: Contents, descriptors: Descriptors | None = None) -> None:
        self.contents, self.descriptors = contents, descriptors or Descriptors(contents)
        self.people = People(Saved(contents, self.descriptors))
        self.has_media = self.descriptors.has_media  # which one made from vectors has not
        self.path, self.title = contents.database.path, contents.database.meta("title")
        self.read_only = contents.database.read_only
        self.feature_sets, self.features = self.descriptors.sets, self.descriptors.sets[0]

    def __len__(self) -> int:
        return len(self.contents.clips)

    @cached_property
    def clips(self) -> pd.DataFrame:
        """By clip id: `file`, `start`, `end`, the labels' `person` and `session`, `has_face` and `has_voice`.

        >>> int(collection.clips["person"].nunique())
        24
        """
        clips, (person, session) = self.contents.clips, clip_labels(self.contents)
        columns = {
            "file": self.contents.files["file"].array.take(self.contents.file),
            "start": clips["start"],
            "end": clips["end"],
            "person": person,
            "session": session,
            "has_face": clips["track"] >= 0,
            "has_voice": clips["turn"] >= 0,
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self), name="clip"))

    @cached_property
    def recordings(self) -> pd.DataFrame:
        """By file: folder, duration in seconds, clips, has_video, has_audio, frame_rate, timecode and path.

        >>> len(collection.recordings)
        240
        """
        columns = ["folder", "duration", "clips", "has_video", "has_audio", "frame_rate", "timecode", "path"]
        return self.contents.files.set_index("file")[columns].sort_index()

    @cached_property
    def labelled(self) -> bool:
        """Whether any clip has a label, as experiments need."""
        return bool(self.clips["person"].notna().any())

    def check_id(self, clip: object) -> int:
        """`clip` as an int, or an `InputError` if it is no clip's id."""
        if isinstance(clip, bool) or not isinstance(clip, int | np.integer) or not 0 <= int(clip) < len(self):
            raise InputError(f"There is no clip {clip}: ids are whole numbers from 0 to {len(self) - 1}.")
        return int(clip)

    def check_ids(self, clips: Iterable[int] | int | None) -> list[int]:
        """One id, several or None, as a list."""
        return [
            self.check_id(clip) for clip in (clips if isinstance(clips, Iterable) else [] if clips is None else [clips])
        ]

    def space(self, features: str | None = None, settings: Settings | None = None) -> Space:
        """The clips' vectors under `settings`, as retrieval sees them. `features` is one of `feature_sets`.

        >>> collection.space(settings=ps.Settings(dimensions=20)).face.shape
        (240, 20)
        """
        return self.descriptors.space(features, settings or Settings())

    def vectors(
        self, modality: str, features: str | None = None, settings: Settings | None = None
    ) -> NDArray[np.float32]:
        """A copy of the matrix that a search with these `features` and `settings` uses, with a row for each clip id.

        A row of NaN is a clip that lacks the `modality`.

        >>> collection.vectors("face").shape
        (240, 40)
        """
        modalities = self.space(features, settings).modalities
        check_choice("modality", modality, modalities)
        return np.array(modalities[modality].values, np.float32)

    def excerpt(self, clip: int) -> Excerpt:
        """What a function of `with_features` is handed for this clip, to try one out on.

        >>> collection.excerpt(0).mfcc.shape[1]
        13
        """
        path, row = self.source(clip), self.contents.clips[clip]
        span = float(row["start"]), float(row["end"])
        return Excerpt(path, span, [span], self._templates(clip).copy(), self.box(clip), self._mfcc(clip))

    @property
    def paper(self) -> PaperFeatures:
        """The mean templates and MFCCs, from which the papers' vectors are made."""
        return self.descriptors.paper

    def templates(self) -> list[NDArray[np.uint8]]:
        """For each clip, the grey templates of its best frames, aligned on the pupils: (frames, 40, 30).

        >>> collection.templates()[0].shape[1:]
        (40, 30)
        """
        return self._each(self._templates)

    def mfccs(self) -> list[NDArray[np.float32]]:
        """For each clip, the MFCCs of its turn's frames of speech, which are 20 ms apart: (frames, 13).

        >>> collection.mfccs()[0].shape[1]
        13
        """
        return self._each(self._mfcc)

    def _templates(self, clip: int) -> NDArray[np.uint8]:
        data = self.contents.detail("templates", clip, self.contents.clips["track"][clip])
        return np.frombuffer(data, np.uint8).reshape(-1, 40, 30)

    def _mfcc(self, clip: int) -> NDArray[np.float32]:
        data = self.contents.detail("mfcc", clip, self.contents.clips["turn"][clip])
        return np.frombuffer(data, "<f2").reshape(-1, 13).astype(np.float32)

    def _each(self, read: Callable[[int], NDArray[Any]]) -> list[NDArray[Any]]:
        if not self.has_media:
            raise InputError("A collection made from vectors has no face templates or MFCCs.")
        with self.contents.database.transaction(write=False):
            return [read(clip) for clip in range(len(self))]

    def source(self, clip: int) -> Path:
        """The path of the clip's file.

        >>> collection.source(0).suffix
        '.mp4'
        """
        if not self.has_media:
            raise InputError("A collection made from vectors has no recordings.")
        return Path(str(self.contents.files["path"].iat[self.contents.file[self.check_id(clip)]]))

    def poster(self, clip: int) -> bytes:
        """A JPEG of the clip's face, or else of its picture. Empty if it has neither.

        >>> collection.poster(0)[6:10]
        b'JFIF'
        """
        return self.contents.poster(self.check_id(clip))

    def box(self, clip: int) -> Box | None:
        """Where the clip's face is: x, y, width and height, as fractions of the picture. None if it has no face.

        >>> all(0 < fraction < 1 for fraction in collection.box(0))
        True
        """
        if not self.has_media or self.contents.clips["track"][self.check_id(clip)] < 0:
            return None
        x, y, width, height = self.contents.tracks["box"][clip].tolist()
        return x, y, width, height

    def preview(self, clip: int, start: float | None = None, end: float | None = None) -> bytes:
        """The clip, or the seconds of its file from `start` to `end`, as an MP4 that browsers play.

        >>> collection.preview(0, end=1.0)[4:8]
        b'ftyp'
        """
        from personsearch import media

        path, times = self.source(clip), self.contents.clips[clip]
        if not path.is_file():
            raise InputError(f"{path.name} is no longer where it was indexed. Is its drive plugged in?")
        return media.preview(
            path, float(times["start"] if start is None else start), float(times["end"] if end is None else end)
        )
