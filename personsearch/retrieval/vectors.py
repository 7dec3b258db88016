"""One modality of a collection, and the statistics that learners take from all its clips."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids, Mask

BLOCK = 1024  # rows at a time, so that temporaries stay in the processor's cache
SAMPLE = 20_000  # rows that are enough for a mean and a variance
LEAST_VARIANCE = 1e-9  # of a dimension, as a share of the mean variance
CHECKED = 2000  # rows that are enough to tell how far out a row may lie
OUTLIER = 100  # times as far from the median as three rows in four


class Vectors:
    """`values` is (clips, dimensions), with a row of NaN where a clip lacks the modality. float32 is never copied."""

    def __init__(self, values: ArrayLike) -> None:
        with np.errstate(over="ignore"):  # what float32 cannot hold becomes infinity, which `check` names
            self.values: Floats = np.asarray(values, dtype=np.float32).view()
        if self.values.ndim != 2 or self.values.shape[1] == 0:
            raise InputError(f"Vectors must be a matrix with one row per clip, not of shape {self.values.shape}.")
        self.values.flags.writeable = False  # users' own learners are handed this array
        self.kept_kernel: dict[object, Floats] = {}  # the last kernel that was asked for, between all pairs of clips

    def __len__(self) -> int:
        return len(self.values)

    def blocks(self, size: int = BLOCK) -> Iterator[slice]:
        return (slice(start, start + size) for start in range(0, len(self), size))

    def by_block(self, function: Callable[[Floats], Floats]) -> Floats:
        """One number per clip from a function of rows, with no temporary the size of the collection."""
        result = np.empty(len(self))
        for rows in self.blocks():
            result[rows] = function(self.values[rows])
        return result

    def beside(self, points: Floats) -> "Vectors":
        """Other points, measured from this collection's mean."""
        other = Vectors(points)
        other.mean = self.mean
        return other

    @cached_property
    def present(self) -> Mask:
        """By clip, whether it has the modality."""
        with np.errstate(invalid="ignore"):
            row_sums = self.values @ np.ones(self.values.shape[1], np.float32)
        return np.isfinite(row_sums)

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
        return np.asarray(np.maximum(variance, LEAST_VARIANCE * (variance.mean() or 1.0)))

    @cached_property
    def spread(self) -> float:
        """The total variance, which is the mean squared distance of a clip from the collection's mean."""
        return float(self.variance.sum())

    @cached_property
    def squared_radius(self) -> Floats:
        """Each clip's squared distance from the collection's mean."""

        def of_rows(rows: Floats) -> Floats:
            centred = rows - self.mean
            return np.asarray(np.vecdot(centred, centred))

        return self.by_block(of_rows).astype(np.float32)

    def check(self, name: str) -> None:
        """Refuse a row that holds infinity, or lies so far out that all other clips would seem alike beside it."""
        with np.errstate(over="ignore", invalid="ignore"):
            squared_lengths = np.vecdot(self.values, self.values)
        for row in np.flatnonzero(~np.isfinite(squared_lengths)):
            if np.isinf(squared_lengths[row]) or np.isinf(self.values[row]).any():
                raise InputError(f"Row {row} of the {name} vectors holds infinity or a huge value. Use NaN if missing.")

        finite = np.flatnonzero(np.isfinite(squared_lengths))
        if not len(finite):
            return
        longest = finite[squared_lengths[finite].argmax()]
        checked = np.union1d(finite[:: len(finite) // CHECKED + 1], longest)
        median = np.median(self.values[checked], axis=0).astype(np.float64)
        distances = np.linalg.norm(self.values[checked] - median, axis=1)
        usual = np.quantile(distances, 0.75, method="lower")
        if 0 < usual < distances.max() / OUTLIER:
            raise InputError(
                f"Row {checked[distances.argmax()]} of the {name} vectors lies {distances.max() / usual:.3g} times as "
                "far out as most rows, which would spoil every score. Mend it, or fill it with NaN to leave it out."
            )
