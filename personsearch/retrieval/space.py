"""The vectors that a search ranks, and the statistics that learners take from the whole collection."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids, Mask

Derived = TypeVar("Derived")
BLOCK = 1024  # rows at a time, so that temporaries stay in the processor's cache
SAMPLE = 20_000  # rows that are enough for a mean and a variance
KINDS = ("paper", "modern", "custom")

Reason = tuple[str, int | None]
AdaptiveFusion = Callable[
    [Sequence[str], Sequence["Example"], dict[str, Floats], Ids, Ids], tuple[Floats, Callable[[int], Reason | None]]
]
"""From the modalities, outside examples, z-scores, positives and negatives to each clip's score and its reason."""


class Vectors:
    """One modality of a collection: a row per clip, NaN where the clip lacks it. float32 input is never copied."""

    def __init__(self, values: ArrayLike, quality: ArrayLike | None = None) -> None:
        self.values: Floats = np.asarray(values, dtype=np.float32).view()
        if self.values.ndim != 2 or self.values.shape[1] == 0:
            raise InputError(f"Vectors must be a matrix with one row per clip, not of shape {self.values.shape}.")
        self.values.flags.writeable = False  # users' own learners are handed this array
        self.quality = _shares(quality, len(self.values), "quality")
        self._kernel: tuple[float, Floats] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def blocks(self) -> Iterator[slice]:
        return (slice(start, start + BLOCK) for start in range(0, len(self), BLOCK))

    def by_block(self, function: Callable[[Floats], Floats]) -> Floats:
        """One number per clip from a function of rows, with no temporary the size of the collection."""
        if len(self) <= 2 * BLOCK:
            return function(self.values).astype(np.float64)
        result = np.empty(len(self))
        for rows in self.blocks():
            result[rows] = function(self.values[rows])
        return result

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

    def rbf_blocks(self, points: Floats, gamma: float) -> Iterator[tuple[slice, Floats]]:
        """exp(-gamma |x - z|^2) for clips x (rows) and points z (columns), by blocks of one matrix product each."""
        centred = points - self.mean  # the product loses fewer digits about the mean
        scaled = np.ascontiguousarray(2 * gamma * centred.T)
        by_point = -gamma * np.vecdot(centred, centred) - self.mean @ scaled
        by_clip = -gamma * self.squared_radius[:, None]
        for rows in self.blocks():
            exponent = self.values[rows] @ scaled
            exponent += by_point
            exponent += by_clip[rows]
            yield rows, np.exp(exponent, out=exponent)

    def kernel(self, gamma: float) -> Floats:
        """The RBF kernel between all clips, kept for the last gamma. For small collections only."""
        kept = self._kernel
        if kept is None or kept[0] != gamma:
            kept = self._kernel = gamma, rbf_kernel(self.values, gamma, self.mean)
        return kept[1]


def rbf_kernel(points: Floats, gamma: float, centre: Floats) -> Floats:
    """exp(-gamma |x - z|^2) for all pairs of points (Goldmann et al., eq. 4, with gamma = 1 / (2 sigma))."""
    centred = points.astype(np.float64) - centre
    lengths = np.vecdot(centred, centred)
    squared = centred @ (-2 * centred.T)
    squared += lengths
    squared += lengths[:, None]
    return np.asarray(np.exp(-gamma * squared.astype(np.float32)))


def _shares(values: ArrayLike | None, count: int, name: str) -> Floats:
    if values is None:
        return np.ones(count, np.float32)
    shares = np.asarray(values, dtype=np.float32)
    if shares.shape != (count,):
        raise InputError(f"{name} needs one value for each of the {count} clips, not shape {shares.shape}.")
    return np.asarray(np.nan_to_num(shares).clip(0, 1))


class Space:
    """A collection as retrieval sees it: vectors, their quality, and no labels or names.

    `link` is the trust, from 0 to 1, that a clip's face and voice belong to one person.
    """

    def __init__(
        self,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        kind: str = "custom",
        face_quality: ArrayLike | None = None,
        voice_quality: ArrayLike | None = None,
        link: ArrayLike | None = None,
    ) -> None:
        given = {"face": (face, face_quality), "voice": (voice, voice_quality)}
        self.modalities = {name: Vectors(rows, quality) for name, (rows, quality) in given.items() if rows is not None}
        counts = {len(vectors) for vectors in self.modalities.values()}
        if not counts:
            raise InputError("Give face vectors, voice vectors or both.")
        if len(counts) > 1:
            raise InputError(f"Face and voice need one row per clip each, but have {min(counts)} and {max(counts)}.")
        if kind not in KINDS:
            raise InputError(f"Unknown kind of features {kind!r}: choose from {', '.join(KINDS)}.")
        self.kind = kind
        self.link = _shares(link, counts.pop(), "link")
        self.adaptive: AdaptiveFusion | None = None  # set by whoever knows more of the clips than their vectors
        self._derived: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self.link)

    @property
    def face(self) -> Floats | None:
        return self.modalities["face"].values if "face" in self.modalities else None

    @property
    def voice(self) -> Floats | None:
        return self.modalities["voice"].values if "voice" in self.modalities else None

    def derived(self, name: str, make: Callable[[], Derived]) -> Derived:
        """What `make` returns, computed once for this space."""
        if name not in self._derived:
            self._derived[name] = make()
        kept: Derived = self._derived[name]
        return kept


@dataclass(frozen=True, eq=False)
class Example:
    """A query from outside the collection, in the terms of the space that it is to search."""

    face: Floats | None = None
    voice: Floats | None = None
    face_quality: float = 1.0
    voice_quality: float = 1.0

    def _contents(self) -> tuple[object, ...]:
        vectors = (self.vector("face"), self.vector("voice"))
        return *(None if v is None else v.tobytes() for v in vectors), self.face_quality, self.voice_quality

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Example) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash(self._contents())

    def vector(self, modality: str) -> Floats | None:
        vector = self.face if modality == "face" else self.voice
        return None if vector is None or not np.isfinite(vector).all() else np.asarray(vector, np.float32)

    def quality(self, modality: str) -> float:
        return self.face_quality if modality == "face" else self.voice_quality
