"""The object that users hold: the clips of an index, ready to search."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from personsearch import display
from personsearch.clips import PathLike
from personsearch.errors import InputError
from personsearch.indexing import own_vectors, store
from personsearch.indexing.contents import Contents
from personsearch.indexing.database import Database
from personsearch.indexing.models import Models, ModelsUnavailable, models_for
from personsearch.queries import Query, examples_in
from personsearch.retrieval import Settings, Space
from personsearch.roster import Roster
from personsearch.search import Search

Asked = int | np.integer[Any] | PathLike | Query


def load(path: PathLike, models: PathLike | None = None, read_only: bool = False) -> "Collection":
    """Open the index at `path`. With `read_only`, nothing can be saved in it.

    `models` is the folder of the neural models. It is needed only to ask with an outside file, after it has moved.

    >>> len(ps.load(collection.path, read_only=True))
    240
    """
    return Collection(Contents.read(Database(Path(path).expanduser().resolve(), read_only)), models)


class Collection(Roster):
    """The clips of an index as it stood when it was opened. `ps.index`, `ps.load` and `ps.datasets` make one.

    Clip ids count from 0, and times are seconds from the start of a file.

    >>> collection.search(0).page(3).shape[0]
    3
    """

    def __init__(self, contents: Contents, models: PathLike | None = None, own: Space | None = None) -> None:
        super().__init__(contents, own)
        self._models_folder = Path(models).expanduser().resolve() if models else None
        self.notes: list[str] = []  # what the run that made this collection had to say

    @classmethod
    def from_vectors(
        cls,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        person: ArrayLike | None = None,
        session: ArrayLike | None = None,
    ) -> "Collection":
        """A collection of your own features: matrices with a row for each clip, and a label of each kind for each.

        A row of NaN is a missing modality.

        >>> ps.Collection.from_vectors(face=np.eye(3), person=["a", "a", "b"])
        <Collection 'Your vectors': 3 clips, custom features>
        """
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

    def __repr__(self) -> str:
        return f"<Collection {self.title!r}: {len(self):,} clips, {self.features} features>"

    def _repr_html_(self) -> str:
        return display.collection(self)

    def save(self, path: PathLike) -> None:
        """Write a whole copy to `path`, with names and marks. A collection that had no file lives in that one.

        >>> collection.save("copy.psx")
        """
        target, unsaved = Path(path).expanduser().resolve(), self.descriptors.unsaved
        if target == self.path:
            return
        with self.contents.database.copying(target) as copy, copy.transaction() as connection:
            if unsaved:
                arrays = {name: vectors.values for name, vectors in unsaved.modalities.items()}
                store.add_arrays(connection, self.contents.file_id(0), arrays)
        if self.path is None:
            super().__init__(Contents.read(Database(target)))

    def changed(self) -> bool:
        """Whether indexing has changed the file since this collection was opened.

        >>> collection.changed()
        False
        """
        return self.contents.changed()

    def reload(self) -> "Collection":
        """The index as it stands now. Clip ids may differ from this collection's.

        >>> len(collection.reload())
        240
        """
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
        """Rank the clips by their likeness to a person, and return the `Search`, which learns from marks.

        query: a clip id, the path of a photo, sound file or video, one of `examples()`, or a list of these.
        modality: `face`, `voice` or `both`.
        learner, fusion: a name or your own function, as in `ps.Settings`. Left out, the best for the features.
        name: a saved person, whose examples and marks the search takes up.
        start, end: the seconds of a query file to use. face: which of its faces, from 0 for the main one.
        features: `paper` or `modern`. Left out, the best that the collection has.
        settings: a `ps.Settings` or its file. Any of its fields can also be given by name.

        >>> search = collection.search(0, modality="face", learner="gaussian", dimensions=20)
        >>> search.mark(relevant=[3], irrelevant=[5, 8])
        >>> len(search.page(10))
        10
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
        """A query for each face in a photo or video, the main one first, with the voice that is its own, if any.

        `start` and `end` are seconds. A file without a face gives one query, of the voice that speaks most.

        >>> (example,) = collection.examples(collection.source(0))
        >>> example.has_face, example.has_voice
        (True, True)
        """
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

    def verify(self, enrol: Iterable[int]) -> pd.DataFrame:
        """Accept or reject each clip as the person of the `enrol` clips (Albiol et al.), with both confidences.

        >>> own = collection.clips.index[collection.clips["person"] == collection.clips["person"][0]]
        >>> bool(collection.verify(own[:5])["accepted"][own].any())
        True
        """
        from personsearch.verification import verify

        return verify(self.templates(), self.mfccs(), self.check_ids(enrol)).table()
