"""How much each modality deserves to count, judged without labels."""

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids, nearest
from personsearch.retrieval.space import Space
from personsearch.retrieval.vectors import Vectors

CLIPS = 1000  # the first so many stand for a larger collection: a run keeps a recording's clips together
NEIGHBOURS = (3, 4, 5)  # the sizes of the nearest-neighbour graphs
FEWEST_CLIPS = 2 * max(NEIGHBOURS) + 1
MOST_CLOUDS = 8  # that are drawn to see how much clustering chance gives
LEAST = 0.01  # about the error of the measure, so that modalities with no clusters count the same
FULL_AGREEMENT = 4.0  # in deviations per unit of clustering: what a modality as good as the leader shows


def estimated_weights(space: Space) -> dict[str, float]:
    """A weight for each modality of `space`, adding up to 1: the default of the fusion rule `weighted`.

    Vectors that tell people apart form small clusters, in which a clip's neighbours are each other's neighbours too.
    The modality with the most clustering beyond chance leads. Each other one counts by its own clustering, or by how
    far it agrees that the leader's neighbours are near, whichever says more for it.

    >>> from personsearch.retrieval import Space, estimated_weights
    >>> random = np.random.default_rng(0)
    >>> faces = random.normal(size=(20, 8)).repeat(6, axis=0) + 0.1 * random.normal(size=(120, 8))
    >>> estimated_weights(Space(faces, voice=random.normal(size=(120, 8))))["face"] > 0.8
    True
    """
    return dict(space.derived("estimated weights", lambda: _estimate(space.modalities)))


def _estimate(modalities: dict[str, Vectors]) -> dict[str, float]:
    clustering = {name: LEAST + clustering_of(vectors) for name, vectors in modalities.items()}
    leader = max(clustering, key=lambda name: clustering[name])
    ids = _distinct(modalities[leader])
    weights = dict.fromkeys(modalities, 1.0)
    for name in modalities.keys() - {leader}:
        with_both = ids[modalities[name].present[ids]]
        agreement = _agreement(modalities[leader].values[with_both], modalities[name].values[with_both])
        # Cubed, since a weak modality's errors are seldom random: it ranks first the strangers from the same room.
        by_agreement = np.clip(agreement / (FULL_AGREEMENT * clustering[leader]), 0, 1) ** 3
        by_clustering = clustering[name] / clustering[leader]
        weights[name] = max(by_clustering, float(by_agreement))
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def _distinct(vectors: Vectors) -> Ids:
    """Clips that share a turn or a track have the very same vector, which says nothing about people."""
    ids = vectors.present.nonzero()[0][:CLIPS]
    # In the order of their values, so that what is drawn by chance is the same at any scale.
    return ids[np.unique(vectors.values[ids], axis=0, return_index=True)[1]]


def _centred(rows: Floats) -> Floats:
    points = rows - rows.mean(axis=0)
    return np.asarray(points / (np.abs(points).max() or 1))


def _agreement(leader: Floats, other: Floats) -> float:
    """By how many deviations a clip's nearest neighbours in `leader` are nearer than other clips in `other`."""
    if len(leader) < FEWEST_CLIPS:
        return 0.0
    points = _centred(other)
    squares = np.vecdot(points, points)
    distances = np.sqrt(np.maximum(squares + squares[:, None] - 2 * points @ points.T, 0))  # (clips, clips)
    np.fill_diagonal(distances, distances.sum(axis=1) / (len(points) - 1))  # so that it leaves a row's mean alone
    neighbours = nearest(_centred(leader), min(NEIGHBOURS))
    to_neighbours = np.take_along_axis(distances, neighbours, axis=1).mean(axis=1)
    return float(np.mean((distances.mean(axis=1) - to_neighbours) / (distances.std(axis=1) + 1e-6)))


def clustering_of(vectors: Vectors) -> float:
    """Beyond that of shapeless clouds with the same covariance and the same distances from the mean."""
    rows = vectors.values[_distinct(vectors)]
    if len(rows) < FEWEST_CLIPS:
        return 0.0
    points, random = _centred(rows), np.random.default_rng(0)
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    by_chance = []
    for _ in range(min(CLIPS // len(points), MOST_CLOUDS)):
        cloud = random.standard_normal((len(points), len(points)), np.float32) @ points  # random mixtures of the rows
        cloud_radii = np.linalg.norm(cloud, axis=1, keepdims=True) + 1e-30
        by_chance.append(_clustering(cloud * radii / cloud_radii))
    return max(_clustering(points) - float(np.mean(by_chance)), 0.0)


def _clustering(points: Floats) -> float:
    """The clustering coefficient of the nearest-neighbour graph, as a mean over its sizes.

    That is the share of the pairs of a clip's neighbours in which one is a neighbour of the other.
    """
    ranked, coefficients = nearest(points, max(NEIGHBOURS)), []
    for count in NEIGHBOURS:
        neighbours = ranked[:, :count]  # (clips, count)
        their_neighbours = neighbours[neighbours]  # (clips, count, count)
        is_own_too = their_neighbours[..., None] == neighbours[:, None, None, :]
        coefficients.append(is_own_too.sum() / (neighbours.size * (count - 1)))
    return float(np.mean(coefficients))
