"""Following faces from frame to frame."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from personsearch.face.detection import Box

LONGEST_GAP = 2.1  # seconds that a face may go unfound and still be the same track
SAME_PLACE = 0.2  # intersection over union
ONE_LOOK = 0.5  # the cosine that a face is taken to have with itself a moment later, until that has been seen
SAME_PERSON = 0.65  # the least cosine between two parts of one person's track, as a share of that within them


def overlap(first: Iterable[float], second: Iterable[float]) -> float:
    """Intersection over union of two boxes (x, y, width, height)."""
    x, y, width, height = map(float, first)
    other_x, other_y, other_width, other_height = map(float, second)
    across = min(x + width, other_x + other_width) - max(x, other_x)
    down = min(y + height, other_y + other_height) - max(y, other_y)
    if not (across > 0 and down > 0):
        return 0.0
    intersection = across * down
    return intersection / (width * height + other_width * other_height - intersection)


def pair_up(old: Sequence[Box], new: Sequence[Box]) -> dict[int, int]:
    """For each new box that continues an old one, which: best overlaps first, each box used once."""
    scored = [
        (overlap(new_box, old_box), new_index, old_index)
        for new_index, new_box in enumerate(new)
        for old_index, old_box in enumerate(old)
    ]
    pairs: dict[int, int] = {}
    for score, new_index, old_index in sorted(scored, reverse=True):
        if score >= SAME_PLACE and new_index not in pairs and old_index not in pairs.values():
            pairs[new_index] = old_index
    return pairs


def changes_of_person(vectors: NDArray[np.float32]) -> list[int]:
    """The places at which a run of unit face vectors turns into someone else, as in a dissolve or a call's tile.

    Each face starts as a part of its own, and the most alike neighbours are joined for as long as they are about as
    like each other as each is like itself. So the standard follows the encoder and the take, and lookalikes in a steady
    shot are told apart.
    """
    cosines = vectors @ vectors.T
    edges = list(range(len(vectors) + 1))  # part k runs from edges[k] to edges[k + 1]

    def within(start: int, end: int) -> float:
        """The mean cosine between the faces of a part, with `ONE_LOOK` as one more pair and as the least."""
        count = end - start
        pairs = count * (count - 1) / 2
        total = (cosines[start:end, start:end].sum() - count) / 2  # without each face's 1 with itself
        return float(max((total + ONE_LOOK) / (pairs + 1), ONE_LOOK))

    def likeness_to_next(part: int) -> float:
        start, edge, end = edges[part : part + 3]
        across = cosines[start:edge, edge:end].mean()
        return float(across / np.sqrt(within(start, edge) * within(edge, end)))

    likenesses = [likeness_to_next(part) for part in range(len(vectors) - 1)]
    while likenesses and max(likenesses) >= SAME_PERSON:
        joined = int(np.argmax(likenesses))  # this part takes in the next
        del likenesses[joined]
        del edges[joined + 1]
        for part in (joined - 1, joined):
            if 0 <= part < len(likenesses):
                likenesses[part] = likeness_to_next(part)
    return edges[1:-1]
