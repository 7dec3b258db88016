"""A collection's feature sets, as the spaces and examples that retrieval works on."""

import copy
import warnings
from functools import cache, partial

import numpy as np

from personsearch.errors import InputError
from personsearch.features.kept_eigenfaces import fit_once
from personsearch.features.queries import Query
from personsearch.home import cache_folder
from personsearch.indexing.store import own_vectors
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.own_vectors import FeatureSet, Rows
from personsearch.retrieval import Example, PaperFeatures, Reduction, Settings, Space, eigenfaces, reduce
from personsearch.retrieval.arrays import Floats, Ids

BUILT_IN = ("modern", "paper")


class Descriptors:
    """Read from the index when first needed. `sets` names the feature sets, the default first.

    `given` holds the user's own that were made since the index was opened, and `whole` is that of a subset's index.
    """

    def __init__(self, contents: Contents, whole: "Descriptors | None" = None) -> None:
        self.contents, self._whole, database = contents, whole, contents.database
        self.models, self.has_media = database.meta("models"), not own_vectors.holds_vectors(database)
        # By file, whether the models in use have described it.
        self.is_current = (contents.files["models"] == self.models).to_numpy() & bool(self.models)
        self.given: dict[str, FeatureSet] = {}
        self.described: list[Rows] = whole.described if whole else []  # by functions, lately
        self._spaces: dict[str, Space] = {}
        # Unlike cached properties, these are shared with the copies that `having` makes.
        self._paper, self._modern = cache(self._read_paper), cache(self._read_modern)
        self._stored = cache(partial(own_vectors.read_set, contents))
        # The paper's features stay the default only while most files have no others, as when indexing was cut short.
        mostly = 2 * self.is_current.sum() >= max(len(self.is_current), 1)
        self.built_in = built_in = BUILT_IN if mostly else BUILT_IN[::-1] if self.is_current.any() else ("paper",)
        self.sets: tuple[str, ...] = (*(built_in if self.has_media else ()), *own_vectors.catalogue(database))
        default = database.meta(own_vectors.DEFAULT)
        if default in self.sets and not (self.has_media and self.undescribed(default)):
            self.sets = tuple(dict.fromkeys([default, *self.sets]))

    def having(self, default: str, given: dict[str, FeatureSet], space: Space | None = None) -> "Descriptors":
        """With further feature sets and another default, whose `space` may have been made already."""
        other = copy.copy(self)
        other.given, other.sets = self.given | given, tuple(dict.fromkeys([default, *self.sets, *given]))
        other._spaces = {name: space for name, space in self._spaces.items() if name not in given}
        other._spaces |= {default: space} if space else {}
        return other

    def reloaded(self) -> "Descriptors":
        """Of the whole index as it stands now. The user's own features stay, and stay the default."""
        fresh, default = Descriptors(Contents.read(self.contents.database)), self.sets[0]
        is_kept = default in self.given or (default not in BUILT_IN and default in fresh.sets)
        return fresh.having(default if is_kept else fresh.sets[0], self.given)

    def subset(self, clips: Ids) -> "Descriptors":
        part = Descriptors(self.contents.subset(clips), self.whole)
        part.given, part.sets = dict(self.given), self.sets
        return part

    @property
    def whole(self) -> "Descriptors":
        return self._whole or self

    def own(self, name: str) -> FeatureSet:
        """The user's feature set `name`. A built-in one has no modality here."""
        return {} if name in BUILT_IN else self.given.get(name) or self._stored(name)

    def undescribed(self, name: str) -> int:
        """The number of clips that were indexed after the set `name` was made."""
        return max(
            (int((~np.isin(self.contents.keys, rows.keys)).sum()) for rows in self.own(name).values()), default=0
        )

    def choose(self, features: str | None) -> str:
        """The set meant by `features`: left out or `both`, the best that the collection has."""
        if features is None or features == "both":
            return self.sets[0]
        if features in self.sets:
            return features
        if features == "modern" and self.has_media:
            raise InputError("This collection has no modern features. Index it again with features='modern'.")
        raise InputError(f"This collection has no features called {features!r}. It has: {', '.join(self.sets)}.")

    def space(self, features: str | None, settings: Settings) -> Space:
        return self._reduction(self.choose(features), settings).space

    def _reduction(self, features: str, settings: Settings) -> Reduction:
        if features == "paper":  # one number is that of the eigenfaces, which are principal components already
            by_modality = settings.dimensions if isinstance(settings.dimensions, dict) else None
            return reduce(self.paper.space(settings), by_modality)
        return reduce(self._modern() if features == "modern" else self._own_space(features), settings.dimensions)

    def _own_space(self, name: str) -> Space:
        if name not in self._spaces:
            self._spaces[name] = Space.of({one: rows.at(self.contents.keys)[0] for one, rows in self.own(name).items()})
            if self.has_media and (count := self.undescribed(name)):
                warnings.warn(
                    f"{count:,} clips were indexed after the features {name!r} were made, so they have none and rank "
                    f"last. Call with_features({name!r}, ...) again to describe them.",
                    stacklevel=2,
                )
        return self._spaces[name]

    def example(self, query: Query, features: str, settings: Settings) -> Example:
        if features == "paper":
            example = self.paper.example(query.template, query.mfcc, settings)
        elif features != "modern":
            example = self._own_example(query, features)
        elif query.models == self.models:
            example = Example(query.face, query.voice, query.face_quality, query.voice_quality, query.narrowband)
        else:
            raise InputError(
                "The example was described by other models than the collection, so they cannot be compared."
            )
        return self._reduction(features, settings).example(example)

    def _own_example(self, query: Query, features: str) -> Example:
        """An example that was saved with a name has lost its pictures and sound, and keeps what is built in."""
        vectors, lacking = dict[str, Floats | None](), []
        for name, rows in self.own(features).items():
            if query.key is not None:
                vectors[name] = rows.at(np.array([query.key]))[0][0]
            elif query.excerpt and rows.function:
                vectors[name] = query.excerpt.described(rows.function, name, "the example", by=rows)
            elif query.excerpt and rows.code:
                raise InputError(
                    f"The {name} vectors of {features!r} came from a function, and an index never holds code. To ask "
                    f"with a file, give it again: with_features({features!r}, {name}=function). Clip ids work as it is."
                )
            elif source := self._copied_from(features, name):
                same_models = source == "paper" or query.models == self.models
                vectors[name] = self.example(query, source, Settings()).vector(name) if same_models else None
            elif query.excerpt:
                lacking.append(name)
        if lacking:
            reason = f"The {' and '.join(lacking)} vectors of {features!r} are a matrix, which cannot describe a file"
            if not vectors:
                raise InputError(f"{reason}. Ask with a clip id, or give with_features a function.")
            warnings.warn(f"{reason}, so the example is compared by {' and '.join(vectors)}.", stacklevel=2)
        return Example.of(vectors)

    def _copied_from(self, features: str, name: str) -> str | None:
        """The built-in set of which this modality is a plain copy, as `collection.vectors` gives."""

        def find() -> str | None:
            for source in (source for source in BUILT_IN if source in self.sets and name in ("face", "voice")):
                theirs = self.space(source, Settings()).modalities[name].values
                if np.array_equal(theirs, space.modalities[name].values, equal_nan=True):
                    return source
            return None

        space = self._own_space(features)
        return space.derived(f"source of {name}", find)

    @property
    def paper(self) -> PaperFeatures:
        if not self.has_media:
            raise InputError("A collection made from vectors has no face templates or MFCCs.")
        return self._paper()

    def _read_paper(self) -> PaperFeatures:
        if self._whole:
            return self._whole.paper.subset(self.contents.ids)
        count = len(self.contents.clips)
        templates = np.broadcast_to(self.contents.by_clip("template", "track", "<f2"), (count, 1200))
        mfcc = np.broadcast_to(self.contents.by_clip("mfcc", "turn", "<f4"), (count, 13))
        # Eigenfaces are biometric data, so they are kept outside the index only for the synthetic cast.
        path = self.contents.database.path
        is_cast = path and path.is_relative_to(cache_folder())
        fit = partial(fit_once, folder=path.parent / "eigenfaces") if path and is_cast else eigenfaces.fit
        return PaperFeatures(templates.astype(np.float32).reshape(count, 40, 30), mfcc, fit)

    def _read_modern(self) -> Space:
        contents = self.contents
        face = contents.by_clip("face", "track", "<f4", self.is_current)
        voice = contents.by_clip("voice", "turn", "<f4", self.is_current)
        return Space(face, voice, "modern")
