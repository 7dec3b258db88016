"""Names for the kinds of array that retrieval passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ids = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_IDS: Ids = np.empty(0, np.intp)


def unit(rows: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays as it is."""
    return np.asarray(rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-30)[..., None])


def best_first(scores: Floats, size: int | None = None) -> Ids:
    """Positions of the `size` highest scores (all by default), with ties in order of position."""
    if size is not None and size < len(scores):
        if size < 1:
            return np.empty(0, np.intp)
        least_kept = np.partition(scores, len(scores) - size)[len(scores) - size]
        kept = np.flatnonzero(scores >= least_kept)
        return kept[np.argsort(-scores[kept], kind="stable")[:size]]
    order = (-scores).argsort()
    ordered = scores[order]
    # The stable sort is several times slower, and matters only where there are ties.
    has_ties = (ordered[1:] == ordered[:-1]).any()
    return np.argsort(-scores, kind="stable") if has_ties else order


def take_largest(matrix: Floats, count: int) -> tuple[Ids, Floats]:
    """The columns and the values of each row's few largest, in order. They are struck out of `matrix`."""
    columns, values = np.empty((len(matrix), count), np.intp), np.empty((len(matrix), count), matrix.dtype)
    for place in range(count):  # for so few, this is quicker than a partition
        columns[:, place] = matrix.argmax(axis=1)
        found = np.arange(len(matrix)), columns[:, place]
        values[:, place] = matrix[found]
        matrix[found] = -np.inf
    return columns, values


def nearest(points: Floats, count: int) -> Ids:
    """For each of a few thousand `points` at most, the positions of its `count` nearest others, the nearest first."""
    # -|x - z|^2 = 2 x.z - z.z - x.x, of which the last term changes nothing in the order within a row.
    nearness = points @ (2 * points.T)
    nearness -= np.vecdot(points, points)
    np.fill_diagonal(nearness, -np.inf)
    return take_largest(nearness, count)[0]
