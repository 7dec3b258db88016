"""The vectors that a search ranks, and the statistics that learners take from the whole collection."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids, Mask

Derived = TypeVar("Derived")
BLOCK = 1024  # rows at a time, so that temporaries stay in the processor's cache
SAMPLE = 20_000  # rows that are enough for a mean and a variance
CHECKED = 2000  # rows that are enough to tell how far out a row may lie
OUTLIER = 100  # times as far as three rows in four
KINDS = ("paper", "modern", "custom")


class Vectors:
    """One modality of a collection: a row per clip, NaN where the clip lacks it. float32 input is never copied."""

    def __init__(self, values: ArrayLike) -> None:
        with np.errstate(over="ignore"):  # what float32 cannot hold becomes infinity, which `check` names
            self.values: Floats = np.asarray(values, dtype=np.float32).view()
        if self.values.ndim != 2 or self.values.shape[1] == 0:
            raise InputError(f"Vectors must be a matrix with one row per clip, not of shape {self.values.shape}.")
        self.values.flags.writeable = False  # users' own learners are handed this array
        self.kept_kernel: tuple[object, Floats] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def blocks(self, size: int = BLOCK) -> Iterator[slice]:
        return (slice(start, start + size) for start in range(0, len(self), size))

    def by_block(self, function: Callable[[Floats], Floats]) -> Floats:
        """One number per clip from a function of rows, with no temporary the size of the collection."""
        return self.by_slice(lambda rows: function(self.values[rows]))

    def by_slice(self, function: Callable[[slice], Floats], size: int = BLOCK) -> Floats:
        """The same from a function of the rows' places."""
        result = np.empty(len(self))
        for rows in self.blocks(size):
            result[rows] = function(rows)
        return result

    def of(self, points: Floats) -> "Vectors":
        """Other points, measured from this collection's mean."""
        other = Vectors(points)
        other.mean = self.mean
        return other

    @cached_property
    def present(self) -> Mask:
        with np.errstate(invalid="ignore"):
            return np.isfinite(self.values @ np.ones(self.values.shape[1], np.float32))

    @cached_property
    def complete(self) -> bool:
        return bool(self.present.all())

    @cached_property
    def sample(self) -> Ids:
        """Clips that stand for the collection: all that have the modality, or a fixed draw from a very large one."""
        ids = np.flatnonzero(self.present)
        return ids if len(ids) <= SAMPLE else np.sort(np.random.default_rng(0).choice(ids, SAMPLE, replace=False))

    @cached_property
    def shuffled(self) -> Ids:
        """The `sample` in a fixed random order."""
        return np.random.default_rng(0).permutation(self.sample)

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.values[self.sample].mean(axis=0, dtype=np.float64), dtype=np.float32)

    @cached_property
    def variance(self) -> Floats:
        """Of each dimension, and never zero."""
        variance = self.values[self.sample].var(axis=0, dtype=np.float64)
        return np.asarray(np.maximum(variance, 1e-9 * (variance.mean() or 1.0)))

    @cached_property
    def spread(self) -> float:
        """The mean squared distance of a clip from the collection's mean."""
        return float(self.variance.sum())

    @cached_property
    def squared_radius(self) -> Floats:
        """Each clip's squared distance from the collection's mean."""
        return self.by_block(lambda rows: np.vecdot(centred := rows - self.mean, centred)).astype(np.float32)

    def check(self, name: str) -> None:
        """Refuse a row that holds infinity, or lies so far out that all other clips would seem alike beside it."""
        with np.errstate(over="ignore", invalid="ignore"):
            lengths = np.vecdot(self.values, self.values)
        for row in np.flatnonzero(~np.isfinite(lengths)):
            if np.isinf(lengths[row]) or np.isinf(self.values[row]).any():
                raise InputError(f"Row {row} of the {name} vectors holds infinity or a huge value. Use NaN if missing.")
        if len(ids := np.flatnonzero(np.isfinite(lengths))):
            ids = np.union1d(ids[:: len(ids) // CHECKED + 1], ids[lengths[ids].argmax()])
            away = np.linalg.norm(self.values[ids] - np.median(self.values[ids], axis=0).astype(np.float64), axis=1)
            if 0 < (usual := np.quantile(away, 0.75, method="lower")) < away.max() / OUTLIER:
                raise InputError(
                    f"Row {ids[away.argmax()]} of the {name} vectors lies {away.max() / usual:.3g} times as far out as "
                    "most rows, which would spoil every score. Mend it, or fill it with NaN to leave it out."
                )


class Space:
    """A collection as retrieval sees it: for each named modality a matrix with a row per clip, and no labels or names.

    A row of NaN is a clip that lacks the modality. Any further keyword is another modality. `kind` is one of KINDS, and
    chooses the default fusion.

    >>> from personsearch.retrieval import Space
    >>> space = Space(face=np.eye(3), clothing=np.ones((3, 8)))
    >>> len(space), list(space.modalities)
    (3, ['face', 'clothing'])
    """

    def __init__(
        self,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        kind: str = "custom",
        **others: ArrayLike | None,
    ) -> None:
        given = {"face": face, "voice": voice, **others}
        self.modalities = {name: Vectors(rows) for name, rows in given.items() if rows is not None}
        counts = {name: len(vectors) for name, vectors in self.modalities.items()}
        if not counts:
            raise InputError("Give face vectors, voice vectors or both, or those of another modality.")
        if len(set(counts.values())) > 1:
            rows = " and ".join(f"{name} has {count}" for name, count in counts.items())
            raise InputError(f"Every modality needs one row per clip, but {rows}.")
        if "both" in counts:
            raise InputError('No modality can be called "both", which means all of them.')
        if kind not in KINDS:
            raise InputError(f"Unknown kind of features {kind!r}: choose from {', '.join(KINDS)}.")
        if kind == "custom":
            for name, vectors in self.modalities.items():
                vectors.check(name)
        self.kind = kind
        self._derived: dict[str, tuple[object, Any]] = {}

    @classmethod
    def of(cls, matrices: Mapping[str, Any], kind: str = "custom") -> "Space":
        """The space of `matrices`, by modality."""
        for name in matrices:
            if name in ("kind", "self", "face_quality", "voice_quality", "narrowband") or "__" in name:
                raise InputError(f'No modality can be called "{name}". Choose another name.')
        return cls(**matrices, kind=kind)

    def __len__(self) -> int:
        return len(next(iter(self.modalities.values())))

    @property
    def face(self) -> Floats | None:
        return self.modalities["face"].values if "face" in self.modalities else None

    @property
    def voice(self) -> Floats | None:
        return self.modalities["voice"].values if "voice" in self.modalities else None

    def derived(self, name: str, make: Callable[[], Derived], version: object = None) -> Derived:
        """What `make` returns, computed once for this space, and again whenever `version` is another."""
        kept = self._derived.get(name)
        if kept is None or kept[0] != version:
            kept = self._derived[name] = version, make()
        made: Derived = kept[1]
        return made


class Example:
    """A query from outside the collection: a vector for each modality that it has, in the terms of the space to search.

    >>> from personsearch.retrieval import Example
    >>> list(Example(face=np.ones(3), voice=np.full(2, np.nan), clothing=np.zeros(8)).vectors)
    ['face', 'clothing']
    """

    def __init__(
        self,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        face_quality: float = 1.0,
        voice_quality: float = 1.0,
        narrowband: float = 0.0,
        **others: ArrayLike | None,
    ) -> None:
        given = {"face": face, "voice": voice, **others}
        arrays = {name: np.asarray(vector, np.float32) for name, vector in given.items() if vector is not None}
        self.vectors: dict[str, Floats] = {name: vector for name, vector in arrays.items() if np.isfinite(vector).all()}
        self.face, self.voice = self.vector("face"), self.vector("voice")
        self.face_quality, self.voice_quality = face_quality, voice_quality
        self.narrowband = narrowband  # 1 if the voice came over a telephone

    @classmethod
    def of(cls, vectors: Mapping[str, Any]) -> "Example":
        """The example of `vectors`, by modality."""
        return cls(**vectors)

    def __repr__(self) -> str:
        return f"<Example with {' and '.join(self.vectors) or 'nothing'}>"

    def _contents(self) -> tuple[object, ...]:
        vectors = frozenset((name, vector.tobytes()) for name, vector in self.vectors.items())
        return vectors, self.face_quality, self.voice_quality, self.narrowband

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Example) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash(self._contents())

    def vector(self, modality: str) -> Floats | None:
        """None if the example lacks the modality."""
        return self.vectors.get(modality)

    def quality(self, modality: str) -> float:
        return self.face_quality if modality == "face" else self.voice_quality
