"""A collection's feature sets, as the spaces and examples that retrieval works on."""

import copy
import math
import warnings
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.features.kept_eigenfaces import fit_once
from personsearch.features.queries import Query
from personsearch.home import cache_folder
from personsearch.indexing.records import MFCC_WIDTH
from personsearch.indexing.store import own_vectors
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.own_vectors import FeatureSet, Rows
from personsearch.retrieval import Example, PaperFeatures, Reduction, Settings, Space, eigenfaces, reduce
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE

BUILT_IN = ("modern", "paper")
SAMPLED_TRACKS = 300  # whose frames show how one face varies


class Descriptors:
    """Read from the index when first needed. `sets` names the feature sets, the default first.

    `given` holds the user's own that were made since the index was opened, and `whole` is that of a subset's index.
    """

    def __init__(self, contents: Contents, whole: "Descriptors | None" = None) -> None:
        database = contents.database
        self.contents = contents
        self._whole = whole
        self.models = database.meta("models")
        self.has_media = not own_vectors.holds_vectors(database)
        # By file, whether the models in use have described it.
        self.is_current = (contents.files["models"] == self.models).to_numpy() & bool(self.models)
        self.given: dict[str, FeatureSet] = {}
        self.described: list[Rows] = whole.described if whole else []  # what the user's functions have lately returned
        self._spaces: dict[str, Space] = {}
        # Unlike cached properties, these are shared with the copies that `having` makes.
        self._paper = cache(self._read_paper)
        self._modern = cache(self._read_modern)
        self._stored = cache(partial(own_vectors.read_set, contents))
        self.built_in = self._built_in_sets()
        self.sets = self._all_sets()

    def _built_in_sets(self) -> tuple[str, ...]:
        """The paper's features come first only while most files have no others, as when indexing was cut short."""
        if not self.is_current.any():
            return ("paper",)
        is_mostly_modern = 2 * self.is_current.sum() >= len(self.is_current)
        return ("modern", "paper") if is_mostly_modern else ("paper", "modern")

    def _all_sets(self) -> tuple[str, ...]:
        """The default that was saved comes first, unless clips have been indexed since that it does not describe."""
        database = self.contents.database
        built_in = self.built_in if self.has_media else ()
        sets = (*built_in, *own_vectors.catalogue(database))
        default = database.meta(own_vectors.DEFAULT)
        if default not in sets or (self.has_media and self.undescribed(default)):
            return sets
        return tuple(dict.fromkeys([default, *sets]))

    def having(self, default: str, given: dict[str, FeatureSet], space: Space | None = None) -> "Descriptors":
        """With further feature sets and another default, whose `space` may have been made already."""
        other = copy.copy(self)
        other.given = self.given | given
        other.sets = tuple(dict.fromkeys([default, *self.sets, *given]))
        other._spaces = {name: space for name, space in self._spaces.items() if name not in given}
        if space:
            other._spaces[default] = space
        return other

    def reloaded(self) -> "Descriptors":
        """Of the whole index as it stands now. The user's own features stay, and stay the default."""
        fresh = Descriptors(Contents.read(self.contents.database))
        default = self.sets[0]
        is_kept = default in self.given or (default not in BUILT_IN and default in fresh.sets)
        return fresh.having(default if is_kept else fresh.sets[0], self.given)

    def subset(self, clips: Ids) -> "Descriptors":
        part = Descriptors(self.contents.subset(clips), self.whole)
        part.given = dict(self.given)
        part.sets = self.sets
        return part

    @property
    def whole(self) -> "Descriptors":
        return self._whole or self

    def own(self, name: str) -> FeatureSet:
        """The user's feature set `name`. A built-in one has no modality here."""
        if name in BUILT_IN:
            return {}
        return self.given.get(name) or self._stored(name)

    def undescribed(self, name: str) -> int:
        """The number of clips that were indexed after the set `name` was made."""
        lacking = [~np.isin(self.contents.keys, rows.keys) for rows in self.own(name).values()]  # by modality
        return max((int(clips.sum()) for clips in lacking), default=0)

    def choose(self, features: str | None) -> str:
        """The set meant by `features`: left out or `both`, the best that the collection has."""
        if features is None or features == "both":
            return self.sets[0]
        if features in self.sets:
            return features
        if features == "modern" and self.has_media:
            raise InputError("This collection has no modern features. Index it again with features='modern'.")
        raise InputError(f"This collection has no features called {features!r}. It has: {', '.join(self.sets)}.")

    def suited(self, features: str | None, settings: Settings) -> tuple[str, Settings]:
        """The set to use: `features`, or else the one that `settings` were tuned for. And settings that suit it."""
        chosen = self.choose(features or (settings.features if settings.features in self.sets else None))
        if settings.features in (None, chosen):
            return chosen, settings
        if settings.dimensions is not None or settings.sigma is not None:
            warnings.warn(
                f"These settings were tuned for the features {settings.features!r}, so their dimensions and sigma are "
                f"not applied to {chosen!r}.",
                stacklevel=4,
            )
        return chosen, settings.moved_to(chosen)

    def space(self, features: str | None, settings: Settings) -> Space:
        return self._reduction(self.choose(features), settings).space

    def _reduction(self, features: str, settings: Settings) -> Reduction:
        if features == "paper":  # one number is that of the eigenfaces, which are principal components already
            by_modality = settings.dimensions if isinstance(settings.dimensions, dict) else None
            return reduce(self.paper.space(settings), by_modality)
        space = self._modern() if features == "modern" else self._own_space(features)
        if features != "modern" and self.has_media:
            space.jitter.setdefault("face", partial(self._jitter_of_copy, features))
        return reduce(space, settings.dimensions)

    def _jitter_of_copy(self, features: str) -> Floats:
        """A plain copy of the paper's face vectors ranks as they do."""
        is_narrow = self._own_space(features).modalities["face"].values.shape[1] <= Settings.eigenfaces  # saves a look
        is_copy = is_narrow and self._copied_from(features, "face") == "paper"
        jitter = self.paper.space().jitter.get("face") if is_copy else None
        return jitter() if jitter else np.empty((0, 0))

    def _own_space(self, name: str) -> Space:
        if name not in self._spaces:
            keys = self.contents.keys
            matrices = {modality: rows.at(keys).values for modality, rows in self.own(name).items()}
            self._spaces[name] = Space.of(matrices)
            count = self.undescribed(name) if self.has_media else 0
            if count:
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
        vectors: dict[str, Floats | None] = {}
        lacking = []
        for name, rows in self.own(features).items():
            if query.key is not None:
                vectors[name] = rows.at(np.array([query.key])).values[0]
            elif query.excerpt and rows.function:
                vectors[name] = query.excerpt.described(rows.function, name, "the example", by=rows)
            elif query.excerpt and rows.code:
                raise InputError(
                    f"The {name} vectors of {features!r} came from a function, and an index never holds code. To ask "
                    f"with a file, give it again: with_features({features!r}, {name}=function, reuse=True). "
                    "Clip ids work as it is."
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
            if name not in ("face", "voice"):
                return None
            for source in BUILT_IN:
                if source not in self.sets:
                    continue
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
        # Where no clip has a face, or none has a voice, a single column of NaN is read, and is widened here.
        pixels = math.prod(TEMPLATE_SHAPE)
        templates = np.broadcast_to(self.contents.by_clip("template", "track", "<f2"), (count, pixels))
        mfcc = np.broadcast_to(self.contents.by_clip("mfcc", "turn", "<f4"), (count, MFCC_WIDTH))
        # Eigenfaces are biometric data, so they are kept outside the index only for the synthetic cast.
        path = self.contents.database.path
        is_cast = path and path.is_relative_to(cache_folder())
        fit = partial(fit_once, folder=path.parent / "eigenfaces") if path and is_cast else eigenfaces.fit
        return PaperFeatures(templates.astype(np.float32).reshape(count, *TEMPLATE_SHAPE), mfcc, fit, self._some_frames)

    def _some_frames(self) -> list[NDArray[np.uint8]]:
        """The templates of single frames, for an even sample of the face tracks."""
        with_face = np.flatnonzero(self.contents.clips["track"] >= 0)
        with self.contents.database.transaction(write=False):
            return [self.contents.templates(clip) for clip in with_face[:: 1 + len(with_face) // SAMPLED_TRACKS]]

    def _read_modern(self) -> Space:
        contents = self.contents
        face = contents.by_clip("face", "track", "<f4", self.is_current)
        voice = contents.by_clip("voice", "turn", "<f4", self.is_current)
        return Space(face, voice, "modern")
