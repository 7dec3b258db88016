"""Scores spread along the neighbour graph, as in Zhou et al., "Ranking on data manifolds".

A clip that is unlike the query still ranks well if a chain of near neighbours leads from the one to the other.
"""

import numpy as np

from personsearch import sizes
from personsearch.retrieval.arrays import Floats, Ids, best_first
from personsearch.retrieval.graph import affinities
from personsearch.retrieval.space import Space
from personsearch.retrieval.weights import estimated_weights

BEST_FREE, BEST_HELD = 500, 100  # the clips of a large collection among which the scores spread


def spreading(affinity: Floats, alpha: float) -> Floats:
    """(clips, clips): the matrix that solves f = (1 - alpha) y + alpha (the mean of f over a clip's neighbours)."""
    affinity = affinity + np.diag(affinity.sum(axis=1) == 0)  # a clip with no neighbour is its own
    transition = affinity / affinity.sum(axis=1, keepdims=True)
    return np.asarray((1 - alpha) * np.linalg.inv(np.eye(len(affinity), dtype=np.float32) - alpha * transition))


def spread(scores: Floats, matrix: Floats, held: Ids) -> Floats:
    """`scores` (clips, any number) after `spreading`, except that the clips in `held` keep their own."""
    unheld = matrix @ scores.astype(np.float32)
    # What has to be added to the held clips' own scores, for them to end where they began.
    correction = np.linalg.solve(matrix[np.ix_(held, held)], scores[held] - unheld[held])
    result = unheld + matrix[:, held] @ correction
    result[held] = scores[held]
    return np.asarray(result)


def diffuse(scores: Floats, fused: Floats, held: Ids, space: Space, neighbours: int, alpha: float) -> Floats:
    """`scores` (clips, any number) spread over the graph of all clips, or of the best by their `fused` score."""

    def spreading_among(ids: Ids | slice) -> Floats:
        rows = {name: vectors.values[ids] for name, vectors in space.modalities.items()}
        return spreading(affinities(rows, estimated_weights(space), neighbours), alpha)

    if len(space) <= sizes.DIFFUSED_OVER_ALL:
        matrix = space.derived("spreading", lambda: spreading_among(slice(None)), version=(neighbours, alpha))
        return spread(scores, matrix, held)

    of_free = fused.copy()
    of_free[held] = -np.inf
    best_held = held[best_first(fused[held], BEST_HELD)]
    best_free = np.setdiff1d(best_first(of_free, BEST_FREE), held)
    best = np.concatenate([best_held, best_free])
    result = scores.copy()
    result[best] = spread(scores[best], spreading_among(best), np.arange(len(best_held)))
    return result
