"""What "alike" means in one modality of one collection, found with no labels and no knowledge of the encoder."""

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids, unit
from personsearch.retrieval.space import Vectors

COHORT = 1000  # clips that stand for the strangers
PROBE_PAIRS = 20_000_000  # the work allowed for finding how alike one person's clips are
LEVELS = np.linspace(0.1, 1, 10)  # of reliability; each has its own centre
LEVEL_WIDTH = 0.15
LEVEL_PRIOR = 2.0  # the collection's centre counts as this many people at each level
CROWDING = 0.6  # n look-alikes get n to the minus this of a vote each
FEW = 15.0  # with this many votes the strangers' measured spread is half believed
BEST_TO_TYPICAL = 0.8  # a clip's nearest neighbour is more alike than the person's other clips
COPY = 0.999  # a cosine above this is the same recording, as when two faces share a voice turn
MOST_SEPARATION = 8.0  # in deviations; near-copies must not make every other clip of a person look like a mismatch


class Cohort:
    """Cohort normalisation: directions from the centre of clips of like quality, and the scale of their cosines.

    Spoiled clips resemble each other, whoever is in them. Taking away what clips of one quality share leaves
    what is the person's own.
    """

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        ids = vectors.sample[:: -(-len(vectors.sample) // COHORT)]
        self._good = float(np.quantile(vectors.quality[ids], 0.75))
        self.reliability = np.where(vectors.present, self._reliability(vectors.quality), 0).astype(np.float32)
        """By clip: 1 for the collection's better clips, less for spoiled ones, and 0 where the modality is missing."""
        self._level = _level(self.reliability)
        weights = _one_vote_each(vectors.values[ids])
        self._centres = _centres(vectors.values[ids], self.reliability[ids], weights)
        self.deviation = _stranger_deviation(self.directions(ids), weights * self.reliability[ids])
        """The standard deviation of the cosine between two people."""
        good = ids[self.reliability[ids] >= np.median(self.reliability[ids])]
        self._scale, nearest = self._survey(good[:: -(-len(good) // max(PROBE_PAIRS // len(vectors), 24))])
        typical = BEST_TO_TYPICAL * float(np.median(nearest))
        self.likeness = min(max(typical, 2 * self.deviation), MOST_SEPARATION * self.deviation, 0.9)
        """The cosine to expect between two good clips of one person."""

    def _reliability(self, quality: Floats) -> Floats:
        return np.asarray((quality / self._good if self._good else np.ones_like(quality)).clip(LEVELS[0], 1))

    def directions(self, ids: Ids) -> Floats:
        """Unit vectors of these clips; zeros where the modality is missing."""
        return unit(np.nan_to_num(self.vectors.values[ids] - self._centres[self._level[ids]], posinf=0, neginf=0))

    def place(self, vector: Floats | None, quality: float) -> tuple[Floats, float]:
        """The direction and the reliability of a vector from outside."""
        if vector is None:
            return np.zeros_like(self._centres[0]), 0.0
        reliability = self._reliability(np.array(quality))
        return unit(vector - self._centres[_level(reliability)]), float(reliability)

    def cosines(self, direction: Floats) -> Floats:
        """Between a unit vector and every clip, in one pass over the vectors; 0 where the modality is missing."""
        cosines = (self.vectors.values @ direction - (self._centres @ direction)[self._level]) * self._scale
        return np.asarray(cosines if self.vectors.complete else np.where(self.vectors.present, cosines, 0))

    def _survey(self, probes: Ids) -> tuple[Floats, Floats]:
        """One over each clip's distance from its centre, and each probe's cosine with its nearest clip."""
        directions = self.directions(probes)
        scale, nearest = np.zeros(len(self.vectors), np.float32), np.zeros(len(probes), np.float32)
        for rows in self.vectors.blocks():
            centred = self.vectors.values[rows] - self._centres[self._level[rows]]
            length = np.sqrt(np.vecdot(centred, centred))
            np.divide(1, length, out=scale[rows], where=length > 0)
            cosines = (directions @ centred.T) * scale[rows]
            np.maximum(nearest, np.where(cosines < COPY, cosines, 0).max(axis=1), out=nearest)
        return scale, nearest


def _level(reliability: Floats) -> Ids:
    return np.searchsorted((LEVELS[1:] + LEVELS[:-1]) / 2, reliability)


def _one_vote_each(rows: Floats) -> Floats:
    """Less weight for clips with many look-alikes, so that a person who fills the collection is not its norm."""
    centred = rows - rows.mean(axis=0)
    lengths = np.vecdot(centred, centred)
    squared = lengths + lengths[:, None] - 2 * centred @ centred.T
    far = np.quantile(squared, 0.9)
    np.fill_diagonal(squared, np.inf)
    near = np.median(squared.min(axis=1).clip(max=far))
    return np.asarray((1.0 + (squared < (near + far) / 2).sum(axis=1)) ** -CROWDING)


def _centres(rows: Floats, reliability: Floats, weights: Floats) -> Floats:
    overall = weights @ rows / weights.sum()
    votes = weights * np.exp(-0.5 * ((LEVELS[:, None] - reliability) / LEVEL_WIDTH) ** 2)
    return np.asarray((votes @ rows + LEVEL_PRIOR * overall) / (votes.sum(axis=1)[:, None] + LEVEL_PRIOR), np.float32)


def _stranger_deviation(directions: Floats, weights: Floats) -> float:
    """From the lower half of the cosines, where pairs of one person do not reach."""
    by_chance = float(directions.shape[1] ** -0.5)  # of random directions
    if len(directions) < 2:
        return by_chance
    step = -(-len(directions) // 300)
    directions, weights = directions[::step], weights[::step]
    first, second = np.triu_indices(len(directions), 1)
    cosines, shares = (directions @ directions.T)[first, second], weights[first] * weights[second]
    low, middle = np.quantile(cosines, [0.16, 0.5], weights=shares, method="inverted_cdf")
    votes = float(weights.sum())
    return by_chance + max(float(middle - low) - by_chance, 0) * votes / (votes + FEW)
