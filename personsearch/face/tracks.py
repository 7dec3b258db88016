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

    The two sides must be far less alike than each is with itself, which needs no threshold of the encoder's.
    """
    likeness = vectors @ vectors.T
    best, where = 0.45, None
    for split in range(2, len(vectors) - 1):
        sides = likeness[:split, :split], likeness[split:, split:]
        within = min((side.sum() - len(side)) / (side.size - len(side)) for side in sides)
        if within > 0 and (ratio := likeness[:split, split:].mean() / within) < best:
            best, where = ratio, split
    return where
