"""From a cosine to evidence: the log-likelihood ratio of one person against two, each a Gaussian."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from personsearch.identity.neighbours import BLOCK, closest
from personsearch.identity.profiles import Directions, Profiles
from personsearch.retrieval.arrays import Floats, Ids, unit

PERSONAL = 0.8  # the share of a cosine's variance that belongs to the people, and so does not average out
HEAVY_TAILS = 1.3  # strangers who share a room are far more alike to plain features than a Gaussian allows
COPIED = 50_000  # clips, up to which their directions are worked out beforehand
SAMPLE, MEMBERS = 500, 10_000  # people, and tracks or turns, that stand for all


@dataclass(frozen=True)
class Calibration:
    """How the cosines of one encoder fall. All but the first are shares of the way from `strangers` to 1."""

    strangers: float  # the mean between two people
    deviation: float  # its standard deviation
    gap: float  # how far above it the mean within one person lies
    spread: float  # how much more one person varies, as a share of the gap
    spoiled: float = 0.0  # how alike two wholly unreliable ones are, whoever they belong to

    def evidence(self, one: Profiles, other: Profiles) -> Floats:
        """For each row of `one` with each of `other`. 0 where either is missing."""
        return self.weigh(one.mean @ other.mean.T, one, other)

    def strongest(self, one: Profiles, other: Profiles, handicap: Floats | float = 0) -> Floats:
        """For each row of `one`, the most evidence that any of `other` has for it, less that one's `handicap`."""
        if len(one) * len(other) <= BLOCK or len(other) <= 2:
            return np.asarray((self.evidence(one, other) - handicap).max(axis=1))
        best, cosine = closest(one.mean, other.mean, 2)  # of many, only the nearest can matter
        evidence = [self.weigh(cosine[:, at], one, other.bare[best[:, at]]) for at in range(2)]
        return np.asarray((evidence - np.broadcast_to(handicap, len(other))[best.T]).max(axis=0))

    def weigh(self, cosine: Floats, one: Profiles, other: Profiles) -> Floats:
        """The evidence of a matrix of cosines; or of a list, with one for each pair of rows."""
        product = np.multiply if cosine.ndim == 1 else np.multiply.outer
        gap = product(self.gap * one.reliability, other.reliability)
        excess = (cosine - self.strangers) / (1 - self.strangers)
        excess = np.fmax(excess - product(self.spoiled * (1 - one.reliability), 1 - other.reliability), 0) * (gap > 0)
        two = product(self.deviation**2 * _noise(one), _noise(other))
        same = two + (self.spread * gap) ** 2
        return np.asarray((excess**2 / two - (excess - gap) ** 2 / same - np.log(same / two)) / 2)

    def distinctness(self, profiles: Profiles) -> Floats:
        """The evidence that each row can expect from its like. Where that is little, it is nobody in particular."""
        return np.asarray((self.gap * profiles.reliability**2 / self.deviation / _noise(profiles)) ** 2 / 2)

    def moved(self, units: Profiles, group: Ids) -> "Calibration":
        """By a collection's groups: only towards a stricter standard, and only as far as their number warrants."""
        people = units.pooled(group, int(group.max(initial=-1)) + 1)
        some = people.mean[np.argsort(-people.weight, kind="stable")[: min(SAMPLE, np.count_nonzero(people.weight))]]
        cosines = (some @ some.T)[np.triu_indices(len(some), 1)]  # higher than usual with one camera or one language
        median = max(self.strangers, float(np.median(cosines))) if len(cosines) else self.strangers
        moved = replace(self, strangers=_towards(self.strangers, median, len(cosines) ** 0.5))
        rows = np.flatnonzero(group >= 0)
        rows = rows[:: 1 + len(rows) // MEMBERS]
        cosine, members, others = units.against_rest(rows, people, group[rows])
        expected = members.reliability * others.reliability
        excess = (cosine - moved.strangers) / (1 - moved.strangers)
        if (gap := float(excess @ expected / (expected @ expected + 1e-9))) <= 0:
            return moved
        spread = float(np.sqrt((excess - gap * expected) ** 2 @ expected / (expected**3).sum())) / gap
        count = int(np.count_nonzero(people.weight > 1))
        gap, spread = (
            _towards(self.gap, max(gap, self.gap), count),
            _towards(self.spread, min(spread, self.spread), count),
        )
        return replace(moved, gap=gap, spread=spread)


ENCODERS = {"face": Calibration(0.08, 0.11, 0.5, 0.2, 1.0), "voice": Calibration(0.34, 0.11, 0.6, 0.25)}  # SFace, CAM++


def estimated(vectors: Floats, rows: Ids) -> tuple[Floats, Floats, Calibration]:
    """For features of which nothing is known: their centre, the unit vectors about it, and their calibration.

    Most pairs of people are strangers, and one person is nearly as alike as nearest neighbours are. `rows` has one for
    each track or turn. A few get a deviation that no cosine can beat.
    """
    sample = rows[:: -(-len(rows) // SAMPLE)]
    centre = np.zeros_like(vectors[0])
    for _ in range(3):  # someone who is everywhere counts little, or the centre would be theirs
        some = unit(vectors[sample] - centre)
        weights = (15 / (np.maximum(some @ some.T, 0) ** 4).sum(axis=1).clip(15)) ** 6
        centre = np.average(vectors[sample], axis=0, weights=weights).astype(np.float32)
    units = unit(vectors - centre) if len(vectors) <= COPIED else cast("Floats", Directions(vectors, centre))
    if len(rows) < 2:
        return centre, units, Calibration(0, 1, 0, 0)
    some, pairs = units[sample], np.triu_indices(len(sample), 1)
    low, middle = np.quantile(
        (some @ some.T)[pairs], [0.16, 0.5], weights=np.outer(weights, weights)[pairs], method="inverted_cdf"
    ).tolist()
    strangers, few = min(middle, 0.5), some[:: -(-len(rows) // 50_000)]
    blocks = (units[part] for part in np.array_split(rows, -(-len(rows) // 2**12)))
    two_best = np.hstack([closest(few, block, 2)[1] for block in blocks])  # the best is itself
    nearest = float(np.median(np.sort(two_best, axis=1)[:, -2]))
    deviation = _towards(1, HEAVY_TAILS * (middle - low) / (1 - strangers), len(rows) ** 2 / 20)
    gap = 0.9 * max(0, nearest - strangers) / (1 - strangers)
    return centre, units, Calibration(strangers, max(deviation, 0.02), gap, 0.2)


def _towards(known: float, measured: float, count: float) -> float:
    """What is known counts as much as two observations."""
    return float(known + (measured - known) * count / (count + 2))


def _noise(profiles: Profiles) -> Floats:
    lasting = PERSONAL * profiles.reliability**2
    passing = (1 - lasting) * profiles.reliability / np.maximum(profiles.weight, 1e-9)
    return np.asarray(np.maximum(lasting + passing, 0.1))
