"""Following faces from frame to frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

LONGEST_GAP = 2.1  # seconds that a face may go unfound and still be the same track
SAME_PLACE = 0.2  # intersection over union


def overlap(first: ArrayLike, second: ArrayLike) -> float:
    """Intersection over union of two boxes (x, y, width, height)."""
    one, other = np.asarray(first, float), np.asarray(second, float)
    sides = np.minimum(one[:2] + one[2:], other[:2] + other[2:]) - np.maximum(one[:2], other[:2])
    shared = np.prod(sides.clip(0))
    return float(shared / (np.prod(one[2:]) + np.prod(other[2:]) - shared))


def pair_up(old: Sequence[ArrayLike], new: Sequence[ArrayLike]) -> dict[int, int]:
    """For each new box that continues an old one, which: best overlaps first, each box used once."""
    scored = [(overlap(box, earlier), i, j) for i, box in enumerate(new) for j, earlier in enumerate(old)]
    pairs: dict[int, int] = {}
    for score, i, j in sorted(scored, reverse=True):
        if score >= SAME_PLACE and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def identity_change(vectors: NDArray[np.float32]) -> int | None:
    """Where a run of unit face vectors turns into someone else, as it does across a dissolve.

    The two sides must be far less alike than each is with itself, which needs no threshold of the encoder's. The
    faces at the change itself may be a blend of both, so the median counts.
    """
    likeness = vectors @ vectors.T
    least, where = 1.0, None
    for split in range(2, len(vectors) - 1):
        sides = likeness[:split, :split], likeness[split:, split:]
        within = min(float(np.median(side[np.triu_indices(len(side), 1)])) for side in sides)
        across = likeness[:split, split:]
        if within > 0.5 and np.median(across) < 0.6 * within and across.mean() / within < least:
            where, least = split, across.mean() / within
    return where
