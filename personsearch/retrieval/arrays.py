"""Names for the kinds of array that retrieval passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ids = NDArray[np.intp]
Mask = NDArray[np.bool_]


def unit(rows: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays as it is."""
    return np.asarray(rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-30)[..., None])


def best_first(scores: Floats, size: int | None = None) -> Ids:
    """Positions of the `size` highest scores (all by default), with ties in order of position."""
    if size is not None and size < len(scores):
        if size < 1:
            return np.empty(0, np.intp)
        cut = np.partition(scores, len(scores) - size)[len(scores) - size]
        kept = np.flatnonzero(scores >= cut)
        return kept[np.argsort(-scores[kept], kind="stable")[:size]]
    order = (-scores).argsort()
    ordered = scores[order]
    # The stable sort is several times slower, and matters only where there are ties.
    return np.argsort(-scores, kind="stable") if (ordered[1:] == ordered[:-1]).any() else order


def nearest(points: Floats, count: int) -> Ids:
    """For each of a few thousand `points` at most, the positions of its `count` nearest others, the nearest first."""
    distances = points @ (-2 * points.T)
    distances += np.vecdot(points, points)  # each row's own length changes nothing in its order
    rows = found = np.arange(len(points))
    columns = []
    for _ in range(count):  # for so few, this is quicker than a partition
        distances[rows, found] = np.inf
        columns.append(found := distances.argmin(axis=1))
    return np.stack(columns, axis=1)
