"""Level lines of a matrix by marching squares, joined into paths so that they can be dashed and labelled."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

Node = tuple[int, int]
Edge = tuple[Node, Node]


def contour(values: NDArray[np.float64], level: float) -> list[NDArray[np.float64]]:
    """The paths along which `values` equals `level`, each an array of (row, column)."""
    above = values > level
    corners_above = above[:-1, :-1].astype(int) + above[:-1, 1:] + above[1:, 1:] + above[1:, :-1]
    whole = np.isfinite(values[:-1, :-1] + values[:-1, 1:] + values[1:, 1:] + values[1:, :-1])
    neighbours: dict[Edge, list[Edge]] = defaultdict(list)
    for row, column in np.argwhere(whole & (corners_above % 4 > 0)).tolist():
        a, b, c, d = (row, column), (row, column + 1), (row + 1, column + 1), (row + 1, column)
        crossed = [edge for edge in ((a, b), (b, c), (d, c), (a, d)) if above[edge[0]] != above[edge[1]]]
        for one, other in zip(crossed[::2], crossed[1::2], strict=True):
            neighbours[one].append(other)
            neighbours[other].append(one)

    paths = []
    for start in sorted(neighbours, key=lambda edge: len(neighbours[edge])):  # open paths first, from one end
        path = [start]
        while neighbours[path[-1]]:
            following = neighbours[path[-1]].pop()
            neighbours[following].remove(path[-1])
            path.append(following)
        if len(path) > 1:
            first, second = np.array(path).transpose(1, 0, 2)
            low, high = values[tuple(first.T)], values[tuple(second.T)]
            paths.append(first + ((level - low) / (high - low))[:, None] * (second - first))
    return paths
