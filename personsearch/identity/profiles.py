"""Faces or voices as unit vectors with a reliability, alone or pooled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids, Mask
from personsearch.retrieval.space import BLOCK


class Directions:
    """The unit vectors about a centre, worked out as rows are taken, so that a large matrix is not held twice."""

    def __init__(self, vectors: Floats, centre: Floats) -> None:
        self._vectors, self._centre, self.shape = vectors, centre, vectors.shape
        blocks = (vectors[start : start + BLOCK] - centre for start in range(0, len(vectors), BLOCK))
        self._lengths = np.sqrt(np.concatenate([np.vecdot(block, block) for block in blocks])).clip(1e-30)

    def __getitem__(self, rows: Any) -> Floats:
        directions = self._vectors[rows] - self._centre
        directions /= self._lengths[rows, None]
        return np.asarray(directions)

    def __matmul__(self, other: Floats) -> Floats:
        """With one vector."""
        return np.asarray((self._vectors @ other - self._centre @ other) / self._lengths)


@dataclass(frozen=True)
class Profiles:
    """A row for each track, turn or pool of them. A row that lacks the modality has weight 0."""

    mean: Floats  # of unit vectors, so the product of two rows is the mean cosine between their members
    weight: Floats  # the sum of the members' reliabilities, each from 0 to 1
    square: Floats  # and of their squares

    @classmethod
    def of(cls, vectors: Floats, reliability: Floats) -> "Profiles":
        return cls(vectors, reliability, reliability**2)

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: Any) -> "Profiles":
        return Profiles(self.mean[rows], self.weight[rows], self.square[rows])

    def __add__(self, other: "Profiles") -> "Profiles":
        """The rows of both."""
        return Profiles(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def reliability(self) -> Floats:
        return np.asarray(self.square / np.maximum(self.weight, 1e-9))

    def pooled(self, group: Ids | None = None, count: int = 1, rows: Ids | None = None) -> "Profiles":
        """A row for each of `count` groups, or one for all. `group` is that of each of `rows`, and -1 is none."""
        rows = np.arange(len(self)) if rows is None else rows
        group = np.zeros(len(rows), np.intp) if group is None else group
        inside = (group >= 0) & (self.weight[rows] > 0)
        rows, group = rows[inside], group[inside]
        weight, square = (np.bincount(group, of[rows], count).astype("f4") for of in (self.weight, self.square))
        shares = (self.weight[rows] / weight[group]).astype("f4")
        if count == 1:  # as a search asks many times
            return Profiles(shares[None] @ self.mean[rows], weight, square)
        from scipy.sparse import coo_array

        return Profiles(coo_array((shares, (group, rows)), (count, len(self))) @ self.mean, weight, square)

    @property
    def typical(self) -> "Profiles":
        """Each pool as one typical member of it."""
        return Profiles.of(self.mean, self.reliability)

    @property
    def bare(self) -> "Profiles":
        """Without the vectors, so that taking many rows costs little."""
        return Profiles(self.mean[:, :0], self.weight, self.square)

    def cosines(self, rows: Ids, other: "Profiles", columns: Ids) -> Floats:
        """Of each of `rows` with the row of `other` that `columns` has in the same place."""
        blocks = [slice(start, start + BLOCK) for start in range(0, len(rows) + 1, BLOCK)]
        return np.concatenate([np.vecdot(self.mean[rows[block]], other.mean[columns[block]]) for block in blocks])

    def against_rest(
        self, rows: Ids, pools: "Profiles", columns: Ids, member: Mask | bool = True
    ) -> tuple[Floats, "Profiles", "Profiles"]:
        """As `cosines`, for single units, each taken out of the pool that it is a `member` of. With both sides bare."""
        own, whole = self.bare[rows], pools.bare[columns]
        taken = own.weight * member
        weight = np.where(whole.weight - taken > 1e-3, whole.weight - taken, 0)
        cosine = (self.cosines(rows, pools, columns) * whole.weight - taken) / np.maximum(weight, 1e-3)
        return cosine, own, Profiles(own.mean, weight, (whole.square - taken**2) * (weight > 0))
