"""Distances from many vectors to one point. A user's own distance has the same form: `distance(vectors, point)`."""

from collections.abc import Callable

import numpy as np

from personsearch.retrieval.arrays import Floats

Distance = Callable[[Floats, Floats], Floats]


def minkowski(vectors: Floats, point: Floats, p: float = 2.0) -> Floats:
    """(sum |x - y|^p)^(1/p) for each row (Goldmann et al., eq. 1, with the absolute value that it lacks).

    `vectors` has a row for each x, `point` is y, and `p` runs from 1 to infinity.

    >>> from personsearch.retrieval import minkowski
    >>> [minkowski(np.array([[3.0, 4]]), np.zeros(2), p).item() for p in (1, 2, np.inf)]
    [7.0, 5.0, 4.0]
    """
    difference = vectors - point
    if p == 2:
        return np.asarray(np.sqrt(np.vecdot(difference, difference)))
    difference = np.abs(difference)
    largest = difference.max(axis=-1, keepdims=True)
    if p == np.inf:
        return np.asarray(largest[..., 0])
    relative = difference / np.where(largest > 0, largest, 1)  # so that a large p cannot overflow
    return np.asarray(largest[..., 0] * (relative**p).sum(axis=-1) ** (1 / p))
