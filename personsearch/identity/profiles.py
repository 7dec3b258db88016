"""Faces or voices as unit vectors with a reliability, alone or pooled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids, Mask
from personsearch.retrieval.vectors import BLOCK

NOTHING = 1e-3  # a weight that is only rounding


@dataclass(frozen=True)
class Profiles:
    """A row for each track, turn or pool of them. A row that lacks the modality has weight 0.

    Members count by their reliability, so `mean`, `reliability` and `narrowband` are weighted means over them.
    """

    mean: Floats  # (rows, dimensions): of unit vectors, so the product of two rows is the mean cosine of their members
    weight: Floats  # the sum of the members' reliabilities
    reliability: Floats  # how much of a vector is the person, from 0 to 1
    narrowband: Floats  # from 0 to 1: how much of a voice came over a telephone
    coherence: Floats  # the squared length of `mean`: 1 for a single member, and less the more the members differ

    @classmethod
    def single(cls, vectors: Floats, reliability: Floats, narrowband: Floats | None = None) -> "Profiles":
        """A row for each of the unit `vectors`."""
        narrowband = np.zeros_like(reliability) if narrowband is None else narrowband
        return cls(vectors, reliability, reliability, narrowband, np.ones_like(reliability))

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: Any) -> "Profiles":
        return Profiles(*(column[rows] for column in self._columns()))

    def having(self, rows: Ids) -> "Profiles":
        """These rows. If they are all of them, in order, no vector is copied."""
        return self if np.array_equal(rows, np.arange(len(self))) else self[rows]

    def __add__(self, other: "Profiles") -> "Profiles":
        """The rows of both."""
        return Profiles(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    def _columns(self) -> list[Floats]:
        return [self.mean, self.weight, self.reliability, self.narrowband, self.coherence]

    @property
    def present(self) -> Mask:
        return self.weight > 0

    @property
    def without_vectors(self) -> "Profiles":
        """The same rows, of which many can be taken at little cost."""
        return replace(self, mean=np.empty((len(self), 0), np.float32))

    def pooled(self, group: Ids | None = None, count: int = 1, rows: Ids | None = None) -> "Profiles":
        """A row for each of `count` groups, or one for all. `group` is that of each of `rows`, and -1 is none."""
        rows = np.arange(len(self)) if rows is None else rows
        group = np.zeros(len(rows), np.intp) if group is None else group
        inside = (group >= 0) & (self.weight[rows] > 0)
        rows, group = rows[inside], group[inside]
        weight = np.bincount(group, self.weight[rows], count).astype(np.float32)
        shares = (self.weight[rows] / weight[group]).astype(np.float32)
        if count == 1:  # as a search asks many times
            mean = shares[None] @ self.mean[rows]
        else:
            from scipy.sparse import coo_array

            mean = coo_array((shares, (group, rows)), (count, len(self))) @ self.mean
        reliability = np.bincount(group, shares * self.reliability[rows], count).astype(np.float32)
        narrowband = np.bincount(group, shares * self.narrowband[rows], count).astype(np.float32)
        return Profiles(mean, weight, reliability, narrowband, np.vecdot(mean, mean))

    def cosines(self, rows: Ids, other: "Profiles", columns: Ids) -> Floats:
        """Of each of `rows` with the row of `other` that `columns` has in the same place."""
        blocks = [slice(start, start + BLOCK) for start in range(0, len(rows) + 1, BLOCK)]
        return np.concatenate([np.vecdot(self.mean[rows[block]], other.mean[columns[block]]) for block in blocks])

    def against_rest(self, rows: Ids, pools: "Profiles", columns: Ids, is_member: Mask | bool) -> "Pairs":
        """Single pieces against pools, each piece taken out of the pool of which it is a member."""
        own, pool = self.without_vectors[rows], pools.without_vectors[columns]
        cosine = self.cosines(rows, pools, columns)
        taken = own.weight * is_member
        weight = np.where(pool.weight - taken > NOTHING, pool.weight - taken, 0)
        scale = (weight > 0) / np.maximum(weight, NOTHING)
        squared_sum = pool.weight**2 * pool.coherence - 2 * pool.weight * taken * cosine + taken**2
        rest = Profiles(
            mean=pool.mean,
            weight=weight,
            reliability=(pool.weight * pool.reliability - taken * own.reliability) * scale,
            narrowband=(pool.weight * pool.narrowband - taken * own.narrowband) * scale,
            coherence=squared_sum * scale**2,
        )
        return Pairs((pool.weight * cosine - taken) * scale, own, rest)

    def pairs(self, rows: Ids, other: "Profiles", columns: Ids) -> "Pairs":
        """Each of `rows` with the row of `other` that `columns` has in the same place."""
        return Pairs(self.cosines(rows, other, columns), self.without_vectors[rows], other.without_vectors[columns])

    def all_pairs(self, other: "Profiles") -> "Pairs":
        """Each row with each of `other`, as a matrix."""
        return Pairs(self.mean @ other.mean.T, self.without_vectors[:, None], other.without_vectors[None, :])


@dataclass(frozen=True)
class Pairs:
    """Cosines, with what is known of the two sides of each. The sides' columns broadcast to the shape of `cosine`."""

    cosine: Floats
    one: Profiles
    other: Profiles
