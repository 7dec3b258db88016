"""The object that users hold: the clips of an index, ready to search."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from personsearch import display
from personsearch.clips import PathLike
from personsearch.describing import describe, matrix_rows
from personsearch.descriptors import BUILT_IN, Descriptors
from personsearch.errors import InputError
from personsearch.excerpts import Descriptor
from personsearch.indexing.models import Models, ModelsUnavailable, models_for
from personsearch.indexing.store import erasing, own_vectors
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database, remove_leftovers
from personsearch.paths import composed, resolved
from personsearch.progress import Progress
from personsearch.queries import Query, examples_in
from personsearch.retrieval import Settings, Space
from personsearch.retrieval.checks import check_choice
from personsearch.roster import Roster
from personsearch.search import Search

Asked = int | np.integer[Any] | PathLike | Query


def load(path: PathLike, models: PathLike | None = None, read_only: bool = False) -> "Collection":
    """Open the index at `path`. With `read_only`, nothing can be saved in it.

    `models` is the folder of the neural models. It is needed only to ask with an outside file, after it has moved.

    >>> len(ps.load(collection.path, read_only=True))
    240
    """
    return Collection(Contents.read(Database(resolved(path), read_only)), models)


class Collection(Roster):
    """The clips of an index as it stood when it was opened. `ps.index`, `ps.load` and `ps.datasets` make one.

    Clip ids count from 0, and times are seconds from the start of a file.

    >>> collection.search(0).page(3).shape[0]
    3
    """

    def __init__(
        self, contents: Contents, models: PathLike | None = None, descriptors: Descriptors | None = None
    ) -> None:
        super().__init__(contents, descriptors)
        self._models_folder = resolved(models) if models else None
        self.notes: list[str] = []  # what the run that made this collection had to say

    @classmethod
    def from_vectors(
        cls,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        person: ArrayLike | None = None,
        session: ArrayLike | None = None,
        **others: ArrayLike,
    ) -> "Collection":
        """A collection of your own features: matrices with a row for each clip, and a label of each kind for each.

        A row of NaN is a missing modality, and any further keyword is another modality. It has no pictures or sound:
        for those, see `with_features`.

        >>> ps.Collection.from_vectors(face=np.eye(3), person=["a", "a", "b"])
        <Collection 'Your vectors': 3 clips, custom features>
        """
        try:
            space = Space.of({"face": face, "voice": voice, **others})
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"Vectors must be a matrix of numbers: {error}.") from error
        if not len(space):
            raise InputError("There are no vectors, so there are no clips.")
        present = {name: vectors.present for name, vectors in space.modalities.items()}
        contents = own_vectors.contents_for(len(space), present, {"person": person, "session": session})
        rows = {name: matrix_rows(name, one.values, contents.keys, None) for name, one in space.modalities.items()}
        return cls(contents, None, Descriptors(contents).having(own_vectors.CUSTOM, {own_vectors.CUSTOM: rows}, space))

    def with_features(
        self, name: str, /, *, progress: Progress | None = None, **modalities: ArrayLike | Descriptor
    ) -> "Collection":
        """The same clips, ids, media and names, searched by your own features, which are called `name`.

        modalities: for each, a matrix with a row for each clip id and NaN rows for missing ones, or a function from
            an `Excerpt` (`faces`, `frames`, `sound`...) to a vector or None. With none, `name` is a set that exists.
        progress: called with the stage, the clips done and the clips in all.

        A function also describes files that you ask with. If it has run before, is unchanged and gives the same on a
        few clips, it runs on new clips only. Nothing is written until `save`, and this collection stays as it is.

        >>> face = collection.vectors("face")
        >>> mine = collection.with_features("mine", face=face, voice=lambda clip: clip.mfcc.std(axis=0))
        >>> mine.features, mine.vectors("voice").shape
        ('mine', (240, 13))
        """
        descriptors, keys = self.descriptors, self.contents.keys
        if not modalities:
            return Collection(self.contents, self._models_folder, descriptors.having(descriptors.choose(name), {}))
        if not isinstance(name, str) or not name.strip() or name in (*BUILT_IN, "both"):
            raise InputError(f"Your features need a name of their own, such as 'mine', not {name!r}.")
        Space.of(dict.fromkeys(modalities, ((0,),)))  # a modality's name is refused before the long work
        functions = {modality: given for modality, given in modalities.items() if callable(given)}
        made = {one: matrix_rows(one, given, keys) for one, given in modalities.items() if one not in functions}
        if functions:
            earlier = [rows for one in self.feature_sets for rows in descriptors.own(one).values()]
            made |= describe(functions, keys, self.excerpt, earlier, descriptors.described, progress)
        made = {modality: made[modality] for modality in modalities}
        space = Space.of({modality: rows.values for modality, rows in made.items()})
        return Collection(self.contents, self._models_folder, descriptors.having(name, {name: made}, space))

    def with_priors(self, **changes: float) -> "Collection":
        """The same collection under other priors of who is who: any fields of `personsearch.identity.Parameters`.

        Nothing is written, and this collection stays as it is.

        >>> cautious = collection.with_priors(strangers=10_000)
        >>> len(cautious.search(0).appearances()) <= len(collection.search(0).appearances())
        True
        """
        for name in changes:
            check_choice("prior", name, vars(self.descriptors.parameters))
        parameters = replace(self.descriptors.parameters, **changes)
        return Collection(self.contents, self._models_folder, self.descriptors.assuming(parameters))

    def subset(self, clips: ArrayLike | Iterable[int]) -> "Collection":
        """These clip ids in this order, or those where a mask is True, with ids from 0 again.

        They keep their media, labels and vectors. Names and marks are those of the whole index, and are saved in it.

        >>> len(collection.subset(collection.clips["person"] == collection.clips["person"][0]))
        10
        """
        given: list[Any] = list(clips) if isinstance(clips, Iterable) else [clips]
        if given and all(isinstance(one, bool | np.bool_) for one in given):
            if len(given) != len(self):
                raise InputError(f"A mask needs a value for each of the {len(self):,} clips, not {len(given):,}.")
            given = np.flatnonzero(given).tolist()
        ids = pd.Index(self.check_ids(given))
        if not len(ids):
            raise InputError("A subset needs at least one clip.")
        if ids.has_duplicates:
            raise InputError(f"Clip {ids[ids.duplicated()][0]} is given twice, and would be found as its own match.")
        contents = self.contents.subset(ids.to_numpy(np.intp))
        return Collection(contents, self._models_folder, self.descriptors.subset(contents))

    def __repr__(self) -> str:
        return f"<Collection {self.title!r}: {len(self):,} clips, {self.features} features>"

    def _repr_html_(self) -> str:
        return display.collection(self)

    def save(self, path: PathLike | None = None, overwrite: bool = False) -> None:
        """Write a whole copy to `path`, with names, marks and your own features' matrices. It opens as this one is.

        Without a `path`, your features are added to the collection's own index, whose default features stay as they
        are. A collection that had no file lives in the one that it is saved to. Another index is replaced, with all its
        names, only if you say `overwrite`.

        >>> collection.save("copy.psx")
        """
        target, contents = resolved(path) if path else self.path, self.contents
        if contents.origin:
            raise InputError("A subset has no index of its own. Save the whole collection, and keep the clip ids.")
        if target is None:
            raise InputError("This collection has no file yet. Give save a path.")
        if target != self.path and target.exists() and target.stat().st_size and not overwrite:
            Database(target, read_only=True)  # any other file is refused as what it is
            raise InputError(
                f"{target} is another index, whose names would be lost. To replace it, pass overwrite=True."
            )
        with nullcontext(contents.database) if target == self.path else contents.database.copying(target) as database:
            for name, features in self.descriptors.given.items():
                own_vectors.write_set(database, contents, name, features)
            if target != self.path:
                database.set_meta(**{own_vectors.DEFAULT: "" if self.features in BUILT_IN else self.features})
        if self.path is None:
            super().__init__(Contents.read(Database(target)))

    def forget_features(self, name: str) -> "Collection":
        """Erase your saved features `name` from the index, and return the collection as it then opens.

        >>> collection.with_features("mine", face=collection.vectors("face")).save()
        >>> collection.forget_features("mine").feature_sets
        ('paper',)
        """
        database = self.contents.database
        saved = own_vectors.catalogue(database)
        if name not in saved or (len(saved) == 1 and not self.has_media):
            raise InputError(f"The index has no features of yours called {name!r} that it can do without.")
        own_vectors.write_set(database, self.contents, name, {})
        return Collection(Contents.read(database), self._models_folder)

    def erase(self, name: str) -> "Collection":
        """Erase a saved person wholly, and return the collection as it then is. It cannot be undone.

        The name, examples and marks go, with every track, turn and poster of the person's `appearances()`. Indexing
        the same recordings again does not bring them back.

        >>> collection.search(0).save("Ada")
        >>> collection.erase("Ada").poster(0)
        b''
        """
        if self.contents.origin or not self.has_media:
            raise InputError("A person can be erased only from a whole index of recordings.")
        database = self.contents.database
        with database.transaction() as connection:
            whole = Collection(Contents.read(database), self._models_folder)  # with any files indexed since
            scores = whole.search(name=name, features=whole.descriptors.built_in[0]).presence.score
            connection.execute("DELETE FROM labels WHERE person = ?", (name,))
            whole.forget(name)
            erasing.erase(
                whole.contents, *(np.flatnonzero(scores.get(of, np.empty(0)) >= 0.5) for of in ("face", "voice"))
            )
        if self.path:
            remove_leftovers(self.path.parent)
        return Collection(Contents.read(database), self._models_folder)

    def changed(self) -> bool:
        """Whether indexing has changed the file since this collection was opened.

        >>> collection.changed()
        False
        """
        return self.contents.changed()

    def reload(self) -> "Collection":
        """The index as it stands now. Clip ids may differ from this collection's.

        Your own features stay with their clips. A subset keeps those of its clips that were not analysed anew.

        >>> len(collection.reload())
        240
        """
        contents = Contents.read(self.contents.database)
        fresh = Descriptors(contents)
        kept = self.features in self.descriptors.given or (
            self.features not in BUILT_IN and self.features in fresh.sets
        )
        descriptors = fresh.having(self.features if kept else fresh.sets[0], self.descriptors.given)
        whole = Collection(contents, self._models_folder, descriptors.assuming(self.descriptors.parameters))
        if not self.contents.origin:
            return whole
        ids = pd.Index(contents.keys).get_indexer(pd.Index(self.contents.keys))
        return whole.subset(ids[ids >= 0])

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
        modality: `face`, `voice`, one of your own, or `both` for all.
        learner, fusion: a name or your own function, as in `ps.Settings`. Left out, the best for the features.
        name: a saved person, whose examples and marks the search takes up.
        start, end: the seconds of a query file to use. face: which of its faces, from 0 for the main one.
        features: `paper`, `modern` or the name of your own. Left out, the collection's `features`.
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
        if not self.has_media:
            raise InputError("A collection made from vectors cannot analyse a file. Ask with a clip id.")
        file = resolved(path)
        if not file.exists() and composed(str(path)) in self.recordings.index:
            file = Path(str(self.recordings.at[composed(str(path)), "path"]))
        detector = self.contents.database.meta("detector")
        try:
            models = self._models() if "modern" in self.feature_sets else None
        except ModelsUnavailable:
            if self.descriptors.choose(features) == "modern":
                raise
            models, detector = None, detector or "components"
        found = examples_in(file, start, end, detector, models)
        for name, rows in self.descriptors.own(self.descriptors.choose(features)).items():
            for query in found:  # now, since an uploaded file will soon be gone
                if rows.function and query.excerpt:
                    query.excerpt.described(rows.function, name, "the example", by=rows)
        return found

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
