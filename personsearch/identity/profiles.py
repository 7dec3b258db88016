"""Faces or voices as unit vectors with a reliability, alone or pooled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids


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

    def pooled(self, group: Ids | None = None, count: int = 1) -> "Profiles":
        """A row for each of `count` groups, or one for all. Group -1 is none."""
        group = np.zeros(len(self), np.intp) if group is None else group
        rows = np.flatnonzero((group >= 0) & (self.weight > 0))
        rows = rows[np.argsort(group[rows], kind="stable")]
        used, first = np.unique(group[rows], return_index=True)
        total = np.zeros((count, self.mean.shape[1]), np.float32)
        total[used] = np.add.reduceat(self.mean[rows] * self.weight[rows, None], first)
        weight, square = (np.bincount(group[rows], of[rows], count).astype("f4") for of in (self.weight, self.square))
        return Profiles(total / np.maximum(weight, 1e-9)[:, None], weight, square)

    def without(self, members: "Profiles") -> "Profiles":
        """Each row less the same row of `members`."""
        weight = np.where(self.weight - members.weight > 1e-3, self.weight - members.weight, 0)
        total = self.mean * self.weight[:, None] - members.mean * members.weight[:, None]
        square = (self.square - members.square) * (weight > 0)
        return Profiles(total / np.maximum(weight, 1e-3)[:, None], weight, square)
