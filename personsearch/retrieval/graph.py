"""The nearest-neighbour graph of some clips, by all their modalities together. It needs no labels."""

from collections.abc import Mapping

import numpy as np

from personsearch.retrieval.arrays import Floats, take_largest

NEIGHBOURS = 6  # of each clip, by default
UNLIKE = -1e4  # the likeness of two clips that share no modality
NO_SPREAD = 1e-5  # a deviation, as a share of the largest product, that is only rounding


def likeness(rows: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    """(clips, clips): the weighted sum of each modality's z-scored cosines, which is a z-score again.

    `rows` has a matrix for each modality, whose vectors have one length. A modality counts where both clips have it.
    """
    count = len(next(iter(rows.values())))
    total, variance = np.zeros((2, count, count), np.float32)
    for name, weight in weights.items():
        products = rows[name] @ rows[name].T
        np.fill_diagonal(products, np.nan)  # a clip is no neighbour of its own
        is_known = ~np.isnan(products)
        known = products[is_known]
        deviation = known.std() if known.size else 0
        if deviation and deviation > NO_SPREAD * known.max():
            z_scores = (products - known.mean()) / deviation
            total += np.float32(weight) * np.where(is_known, z_scores, 0)
            variance += np.float32(weight**2) * is_known
    return np.asarray(np.divide(total, np.sqrt(variance), out=np.full_like(total, UNLIKE), where=variance > 0))


def affinities(rows: Mapping[str, Floats], weights: Mapping[str, float], neighbours: int) -> Floats:
    """(clips, clips), symmetric: 0 unless one clip is among the other's `neighbours` nearest, and 1 at most.

    Someone with only two clips has strangers among their nearest too. So an edge fades by how far it falls short of the
    best edges of its two clips, and it is halved unless each clip has chosen the other.
    """
    alike = likeness(rows, weights)
    nearest, nearness = take_largest(alike, min(neighbours, len(alike)))  # (clips, neighbours), the best first
    best = nearness[:, 0]
    shortfall = (best[:, None] + best[nearest]) / 2 - nearness

    chosen = np.zeros_like(alike)
    np.put_along_axis(chosen, nearest, np.exp(-shortfall) * (nearness > UNLIKE), axis=1)
    return np.asarray((chosen + chosen.T) / 2)
