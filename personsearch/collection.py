"""The object that users hold: the clips of an index, ready to search."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch import export
from personsearch.descriptors import Descriptors
from personsearch.errors import InputError
from personsearch.identity.clustering import gallery
from personsearch.indexing import own_vectors, store
from personsearch.indexing.contents import Contents
from personsearch.indexing.database import Database
from personsearch.indexing.labelling import clip_labels
from personsearch.indexing.models import Models, ModelsUnavailable, models_for
from personsearch.indexing.records import Box
from personsearch.people import People
from personsearch.queries import Query, examples_in
from personsearch.retrieval import PaperFeatures, Settings, Space
from personsearch.search import PathLike, Search

Asked = int | np.integer[Any] | PathLike | Query


def load(path: PathLike, models: PathLike | None = None, read_only: bool = False) -> "Collection":
    """Open an index. `models` is needed only to ask with an outside file, when the models' folder has moved."""
    return Collection(Contents.read(Database(Path(path).expanduser().resolve(), read_only)), models)


class Collection:
    """The clips of an index as it stood when it was opened. Ids count from 0."""

    def __init__(self, contents: Contents, models: PathLike | None = None, own: Space | None = None) -> None:
        self._models_folder = Path(models).expanduser().resolve() if models else None
        self.notes: list[str] = []  # what the run that made this collection had to say
        self._hold(contents, own)

    def _hold(self, contents: Contents, own: Space | None = None) -> None:
        self.contents, self.descriptors, self.people = contents, Descriptors(contents, own), People(contents)
        self.path, self.title = contents.database.path, contents.database.meta("title")
        self.read_only = contents.database.read_only
        self.feature_sets, self.features = self.descriptors.sets, self.descriptors.sets[0]

    @classmethod
    def from_vectors(
        cls,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        person: ArrayLike | None = None,
        session: ArrayLike | None = None,
    ) -> "Collection":
        """A collection of your own features, a row for each clip. A row of NaN is a missing modality."""
        try:
            space = Space(face, voice)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"Vectors must be a matrix of numbers: {error}.") from error
        if not len(space):
            raise InputError("There are no vectors, so there are no clips.")
        present = {name: vectors.present for name, vectors in space.modalities.items()}
        return cls(own_vectors.contents_for(len(space), present, {"person": person, "session": session}), own=space)

    def __len__(self) -> int:
        return len(self.contents.clips)

    def __repr__(self) -> str:
        return f"<Collection {self.title!r}: {len(self):,} clips, {self.features} features>"

    @cached_property
    def clips(self) -> pd.DataFrame:
        """By clip id: file, start, end, person, session, has_face, has_voice."""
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
        """By file: folder, duration, clips, has_video, has_audio, frame_rate, timecode and path."""
        columns = ["folder", "duration", "clips", "has_video", "has_audio", "frame_rate", "timecode", "path"]
        return self.contents.files.set_index("file")[columns].sort_index()

    @cached_property
    def turns(self) -> pd.DataFrame:
        """The stretches of speech by one speaker: file, start, end."""
        if self.features == "custom":
            raise InputError("A collection made from vectors has no recordings.")
        turns = self.clips[["file"]].assign(start=self.contents.turns["start"], end=self.contents.turns["end"])
        return turns.dropna().drop_duplicates().sort_values(["file", "start"], ignore_index=True)

    @cached_property
    def labelled(self) -> bool:
        return bool(self.clips["person"].notna().any())

    def save(self, path: PathLike) -> None:
        """Write a whole copy, with names and marks. A collection that had no file lives in that one from now on."""
        target, unsaved = Path(path).expanduser().resolve(), self.descriptors.unsaved
        if target == self.path:
            return
        with self.contents.database.copying(target) as copy, copy.transaction() as connection:
            if unsaved:
                arrays = {name: vectors.values for name, vectors in unsaved.modalities.items()}
                store.add_arrays(connection, self.contents.file_id(0), arrays)
        if self.path is None:
            self._hold(Contents.read(Database(target)))

    def changed(self) -> bool:
        """Whether indexing has changed the file since this collection was opened."""
        return self.contents.changed()

    def reload(self) -> "Collection":
        """The index as it stands now. Clip ids may differ from this collection's."""
        return Collection(Contents.read(self.contents.database), self._models_folder, self.descriptors.unsaved)

    def search(
        self,
        query: Asked | Sequence[Asked] | None = None,
        modality: str = "both",
        learner: Any = None,
        fusion: Any = None,
        *,
        name: str | None = None,
        start: float | None = None,
        end: float | None = None,
        face: int = 0,
        features: str | None = None,
        settings: Settings | PathLike | None = None,
        **changes: Any,
    ) -> Search:
        """Search from a clip id, a file (`start`, `end`, `face`), several of these, or a saved `name`.

        `settings` is a `Settings` or its file; `learner`, `fusion` and any other of its fields override it.
        """
        chosen = Settings.of(settings)
        changes |= {key: value for key, value in [("learner", learner), ("fusion", fusion)] if value is not None}
        several = isinstance(query, list | tuple | range | np.ndarray | pd.Index | pd.Series)
        asked: list[Any] = list(query) if several else [] if query is None else [query]  # type: ignore[arg-type]
        if (start, end, face) != (None, None, 0) and not any(isinstance(one, str | os.PathLike) for one in asked):
            raise InputError("start, end and face choose a part of a query file, but no query is a file.")
        queries = [self._query(one, start, end, face, features) for one in asked]
        if not queries and name is None:
            raise InputError("Give a query (a clip id or a file) or the name of a saved person.")
        return Search(self, queries, modality, features, chosen.replace(**changes), name)

    def _query(
        self, asked: Asked, start: float | None, end: float | None, face: int, features: str | None
    ) -> int | Query:
        if isinstance(asked, Query):
            return asked
        if not isinstance(asked, str | os.PathLike):
            return self.check_id(asked)
        found = self.examples(asked, start, end, features)
        if not 0 <= face < len(found):
            raise InputError(f"There is no face {face} in {Path(asked).name}: it has {len(found)}, counted from 0.")
        return found[face]

    def examples(
        self, path: PathLike, start: float | None = None, end: float | None = None, features: str | None = None
    ) -> list[Query]:
        """A query for each face in a photo, sound file or video, the main face first."""
        if self.features == "custom":
            raise InputError("A collection made from vectors cannot analyse a file. Ask with a clip id.")
        file = Path(path).expanduser()
        if not file.exists() and str(path) in self.recordings.index:
            file = Path(str(self.recordings.at[str(path), "path"]))
        detector = self.contents.database.meta("detector")
        try:
            models = self._models() if "modern" in self.feature_sets else None
        except ModelsUnavailable:
            if self.descriptors.choose(features) == "modern":
                raise
            models, detector = None, detector or "components"
        return examples_in(file, start, end, detector, models)

    def _models(self) -> Models:
        """The very models that described the collection: where the user says, or where they were then."""
        models = models_for(self.contents.database, self._models_folder, download=not self.read_only)
        if models.hashes != self.descriptors.models:
            raise ModelsUnavailable(
                f"those in {models.face_encoder.parent} are other models than this collection was indexed with, and "
                "vectors of different models cannot be compared. Use the same ones, or index again"
            )
        return models

    def check_id(self, clip: object) -> int:
        if isinstance(clip, bool) or not isinstance(clip, int | np.integer) or not 0 <= int(clip) < len(self):
            raise InputError(f"There is no clip {clip}: ids are whole numbers from 0 to {len(self) - 1}.")
        return int(clip)

    def check_ids(self, clips: Iterable[int] | int | None) -> list[int]:
        return [
            self.check_id(clip) for clip in (clips if isinstance(clips, Iterable) else [] if clips is None else [clips])
        ]

    def space(self, features: str | None = None, settings: Settings | None = None) -> Space:
        """The clips' vectors, as retrieval sees them."""
        return self.descriptors.space(features, settings or Settings())

    @property
    def paper(self) -> PaperFeatures:
        return self.descriptors.paper

    def templates(self) -> list[NDArray[np.uint8]]:
        """For each clip, the 40 x 30 templates of its best frames."""
        return [np.frombuffer(data, np.uint8).reshape(-1, 40, 30) for data in self._details("templates", "track")]

    def mfccs(self) -> list[NDArray[np.float32]]:
        """For each clip, the MFCCs of its frames of speech."""
        return [np.frombuffer(data, "<f2").reshape(-1, 13).astype(np.float32) for data in self._details("mfcc", "turn")]

    def _details(self, name: str, of: str) -> list[bytes]:
        if self.features == "custom":
            raise InputError("A collection made from vectors has no face templates or MFCCs.")
        with self.contents.database.transaction(write=False):
            return [self.contents.detail(name, clip, number) for clip, number in enumerate(self.contents.clips[of])]

    def verify(self, enrol: Iterable[int]) -> pd.DataFrame:
        """Accept or reject each clip as the person of the `enrol` clips (Albiol et al.)."""
        from personsearch.verification import verify

        return verify(self.templates(), self.mfccs(), self.check_ids(enrol)).table()

    def gallery(self, features: str | None = None) -> pd.DataFrame:
        """The collection's people, clustered without labels: the best `clip`, the `count` and all `clips` of each."""
        groups = gallery(self.space(features))
        return pd.DataFrame({"clip": [clips[0] for clips in groups], "count": map(len, groups), "clips": groups})

    def source(self, clip: int) -> Path:
        if self.features == "custom":
            raise InputError("A collection made from vectors has no recordings.")
        return Path(str(self.contents.files["path"].iat[self.contents.file[self.check_id(clip)]]))

    def poster(self, clip: int) -> bytes:
        """A JPEG of the clip's face, or else of its picture. Empty if it has neither."""
        contents, clip = self.contents, self.check_id(clip)
        if (track := contents.clips["track"][clip]) >= 0:
            return contents.detail("poster", clip, track)
        return contents.detail("still", clip, clip - int(contents.files["first"].to_numpy()[contents.file[clip]]))

    def box(self, clip: int) -> Box | None:
        """Where the clip's face is: x, y, width and height, as fractions of the picture."""
        if self.features == "custom" or self.contents.clips["track"][self.check_id(clip)] < 0:
            return None
        x, y, width, height = self.contents.tracks["box"][clip].tolist()
        return x, y, width, height

    def preview(self, clip: int, start: float | None = None, end: float | None = None) -> bytes:
        """The clip, or another range of its file, as an MP4 that browsers play."""
        from personsearch import media

        path, times = self.source(clip), self.contents.clips[clip]
        if not path.is_file():
            raise InputError(f"{path.name} is no longer where it was indexed. Is its drive plugged in?")
        return media.preview(
            path, float(times["start"] if start is None else start), float(times["end"] if end is None else end)
        )

    @property
    def names(self) -> list[str]:
        """The people saved in the index."""
        return self.people.names()

    def rename(self, name: str, new_name: str) -> None:
        self.people.rename(name, new_name)

    def merge(self, name: str, into: str) -> None:
        self.people.merge(name, into)

    def forget(self, name: str) -> None:
        """Erase the name, with its marks and examples, from the index."""
        self.people.forget(name)

    def export(self, format: str, threshold: float = 0.5, file: PathLike | None = None) -> str:
        """The appearances of every named person as csv, json, vtt or otio."""
        if not self.names:
            raise InputError("Nobody has been named in this collection yet. Name a search's person first.")
        found = {name: self.search(name=name).appearances(threshold, file=file) for name in self.names}
        return export.write(found, self.recordings, format)
