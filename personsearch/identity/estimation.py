"""A calibration for features of which nothing is known, such as the paper's and the user's own.

With no record to go by, it must come from the collection itself. So such features' scores depend on what else is in it.
"""

from typing import Any, cast

import numpy as np

from personsearch import sizes
from personsearch.identity.calibration import Calibration
from personsearch.identity.neighbours import closest
from personsearch.retrieval import Metric, Space, teach
from personsearch.retrieval.arrays import Floats, Ids, unit
from personsearch.retrieval.vectors import BLOCK
from personsearch.retrieval.weights import clustering_of

SAMPLE = 500  # tracks or turns that stand for all
CROWD = 15  # lookalikes in the sample, from which a vector counts for less
HEAVY_TAILS = 1.3  # strangers who share a room are far more alike to plain features than a Gaussian allows
TAUGHT_TAILS = 1.7  # and teaching draws together whoever was near. Fitted on the synthetic cast, confirmed on `rooms`
GAP_DEVIATION = 0.2  # as a share of the gap
LEAST_DEVIATION, MOST_ALIKE = 0.02, 0.5  # of strangers
PAIRS_TO_TRUST = 40  # at which the deviation that they show counts as much as knowing nothing
# People are sought under a taught distance from so many clips, and so much clustering beyond chance.
CLIPS_PER_DIMENSION, CLUSTERING = 2, 0.25
COVERED, CLEAR = 0.6, 0.8  # the quality of a face track with a part hidden, and with none
NOTHING_KNOWN = Calibration(strangers=0, deviation=1, gap=0, gap_deviation=0)


class Directions:
    """The unit vectors about a centre, worked out as rows are taken, so that a large matrix is not held twice."""

    def __init__(self, vectors: Floats, centre: Floats) -> None:
        self._vectors, self._centre, self.shape = vectors, centre, vectors.shape
        blocks = (vectors[start : start + BLOCK] - centre for start in range(0, len(vectors), BLOCK))
        self._lengths = np.sqrt(np.concatenate([np.vecdot(block, block) for block in blocks])).clip(1e-30)

    def __getitem__(self, rows: Any) -> Floats:
        directions = self._vectors[rows] - self._centre
        directions /= self._lengths[rows, None]
        return np.asarray(directions)

    def __matmul__(self, other: Floats) -> Floats:
        """With one vector."""
        return np.asarray((self._vectors @ other - self._centre @ other) / self._lengths)


def metric_for_people(space: Space, names: list[str]) -> Metric | None:
    """The taught distance for the paper's features, if the vectors of these modalities show clusters without it.

    Teaching draws any neighbours together. That ranks well, but it would invent people where each has a clip or two.
    """
    modalities = [space.modalities[name] for name in names]
    has_enough = all(len(each.sample) >= CLIPS_PER_DIMENSION * each.values.shape[1] for each in modalities)
    if space.kind == "paper" and has_enough and any(clustering_of(each) >= CLUSTERING for each in modalities):
        return teach(space, names)
    return None


def template_reliability(quality: Floats) -> Floats:
    """By track. Two faces behind the same mask have much the same template, so such a face counts half."""
    return np.interp(np.nan_to_num(quality, nan=CLEAR), [COVERED, CLEAR], [0.5, 1]).astype(np.float32)


def estimated(vectors: Floats, rows: Ids, is_taught: bool = False) -> tuple[Floats, Floats, Calibration]:
    """The centre of `vectors`, the unit vectors about it, and their calibration. `rows` has one for each track or turn.

    Most pairs are strangers, and one person is as alike as nearest neighbours are.
    """
    sample = rows[:: -(-len(rows) // SAMPLE)]
    centre, weights = _centre(vectors[sample])
    directions = (
        unit(vectors - centre)
        if len(vectors) <= sizes.CENTRED_IN_ADVANCE
        else cast("Floats", Directions(vectors, centre))
    )
    if len(rows) < 2:
        return centre, directions, NOTHING_KNOWN

    some, pairs = directions[sample], np.triu_indices(len(sample), 1)
    cosines, pair_weights = (some @ some.T)[pairs], np.outer(weights, weights)[pairs]
    # The lower half holds no pair of one person, and a Gaussian has 16% a standard deviation under its median.
    low, median = np.quantile(cosines, [0.16, 0.5], weights=pair_weights, method="inverted_cdf").tolist()
    strangers = min(median, MOST_ALIKE)
    trust = len(rows) ** 2 / (len(rows) ** 2 + PAIRS_TO_TRUST)  # a few get a deviation that no cosine can beat
    tails = TAUGHT_TAILS if is_taught else HEAVY_TAILS
    deviation = trust * tails * (median - low) + (1 - trust) * NOTHING_KNOWN.deviation
    gap = max(0, _usual_nearest(some, directions, rows) - strangers)
    return centre, directions, Calibration(strangers, max(deviation, LEAST_DEVIATION), gap, GAP_DEVIATION * gap)


def _centre(sample: Floats) -> tuple[Floats, Floats]:
    """A mean in which someone who is everywhere counts little, or it would be theirs; and each vector's weight."""
    centre = np.zeros_like(sample[0])
    for _ in range(3):
        directions = unit(sample - centre)
        lookalikes = (np.maximum(directions @ directions.T, 0) ** 4).sum(axis=1)  # a soft count
        weights = (CROWD / lookalikes.clip(CROWD)) ** 6
        centre = np.average(sample, axis=0, weights=weights).astype(np.float32)
    return centre, weights


def _usual_nearest(some: Floats, directions: Floats, rows: Ids) -> float:
    """The median cosine of `some` of the `directions` with their nearest other."""
    asking = some[:: -(-len(rows) // sizes.CENTRED_IN_ADVANCE)]
    blocks = (directions[part] for part in np.array_split(rows, -(-len(rows) // (4 * BLOCK))))
    two_best = np.hstack([closest(asking, block, 2)[1] for block in blocks])  # the best is itself
    return float(np.median(np.sort(two_best, axis=1)[:, -2]))
