"""Following faces from frame to frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

LONGEST_GAP = 2.1  # seconds that a face may go unfound and still be the same track
SAME_PLACE = 0.2  # intersection over union
ONE_LOOK = 0.5  # the cosine that a face is taken to have with itself a moment later, until that has been seen
SAME_PERSON = 0.65  # the least cosine between two parts of one person's track, as a share of that within them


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


def changes_of_person(vectors: NDArray[np.float32]) -> list[int]:
    """The places at which a run of unit face vectors turns into someone else, as in a dissolve or a call's tile.

    Each face starts as a part of its own, and the most alike neighbours are joined for as long as they are about as
    like each other as each is like itself. So the standard follows the encoder and the take, and lookalikes in a steady
    shot are told apart.
    """
    cosines = vectors @ vectors.T
    edges = list(range(len(vectors) + 1))

    def within(start: int, end: int) -> float:
        count = end - start
        pairs, total = count * (count - 1) / 2, (cosines[start:end, start:end].sum() - count) / 2
        return float(max((total + ONE_LOOK) / (pairs + 1), ONE_LOOK))

    def likeness(start: int, edge: int, end: int) -> float:
        across = cosines[start:edge, edge:end].mean()
        return float(across / np.sqrt(within(start, edge) * within(edge, end)))

    likenesses = [likeness(*edges[at : at + 3]) for at in range(len(edges) - 2)]  # one for each inner edge
    while likenesses and max(likenesses) >= SAME_PERSON:
        best = int(np.argmax(likenesses))
        del likenesses[best], edges[best + 1]
        for at in range(max(0, best - 1), min(best + 1, len(likenesses))):
            likenesses[at] = likeness(*edges[at : at + 3])
    return edges[1:-1]
