"""From a cosine to evidence: the log-likelihood ratio, in nats, of one person against two."""

import math
from dataclasses import dataclass, replace

import numpy as np

from personsearch.identity.neighbours import BLOCK, closest
from personsearch.identity.profiles import Pairs, Profiles
from personsearch.retrieval.arrays import Floats

SURPRISE = 0.02  # the probability that two share a room though nothing says so, or do not though they seem to
CONTENDERS = 2  # of many, only so many of the nearest can have the most evidence
LEAST_NOISE = 0.3  # the share of a single vector's variance that no number of others averages out


@dataclass(frozen=True)
class Calibration:
    """How the cosines of one encoder fall: a Gaussian for two people, and one for the same person twice.

    Whatever two vectors have in common besides the person takes a share of both: with a share h, a cosine c becomes
    h + (1 - h) c. A room does that, and a telephone line is one room for all who call.
    """

    strangers: float  # the mean cosine between two people
    deviation: float  # its standard deviation
    gap: float  # how far above it the mean within one person lies, for two wholly reliable vectors
    gap_deviation: float  # how much that varies, besides `deviation`
    room: float = 0.0  # the share that one room, camera or microphone takes
    room_deviation: float = 0.0  # how much more the cosines of strangers vary there
    unreliable: float = 0.0  # the share that two wholly unreliable vectors have in common, as two blurs do
    unreliable_deviation: float = 0.0  # how much more their cosines vary: profiles are like other profiles
    narrowband: float = 0.0  # the part of the gap that is lost where only one side came over a telephone

    def evidence(self, pairs: Pairs, same_room: Floats | float = 0.0) -> Floats:
        """For each pair. It is 0 where a side is missing. `same_room` is the probability that the two share one."""
        one, other = pairs.one, pairs.other
        reliability = one.reliability * other.reliability
        unreliability = (1 - one.reliability) * (1 - other.reliability)
        blur, blur_variance = self.unreliable * unreliability, self.unreliable_deviation**2 * unreliability
        both_narrowband = one.narrowband * other.narrowband
        one_narrowband = one.narrowband + other.narrowband - 2 * both_narrowband

        gap = self.gap * reliability * (1 - self.narrowband * one_narrowband)
        noise = self._noise(one) * self._noise(other)
        own_variance = (self.gap_deviation * reliability) ** 2

        def log_likelihoods(share: Floats, deviation: float) -> tuple[Floats, Floats]:
            """Of one person and of two. A cosine says no more for being under that of the usual stranger."""
            excess = np.fmax((pairs.cosine - share) / (1 - share) - self.strangers, 0)
            variance = blur_variance + noise * deviation**2
            return _log_gaussian(excess - gap, variance + own_variance), _log_gaussian(excess, variance)

        one_person, two_people = log_likelihoods(blur, self.deviation)
        if self.room:
            in_room = log_likelihoods(blur + (1 - blur) * self.room, math.hypot(self.deviation, self.room_deviation))
            probability = np.maximum(same_room * (1 - one_narrowband), both_narrowband).clip(SURPRISE, 1 - SURPRISE)
            # A room squeezes the cosines into less of the scale, which raises their density.
            log_odds = np.log(probability / (1 - probability) / (1 - self.room), dtype=np.float32)
            one_person = np.logaddexp(one_person, in_room[0] + log_odds)
            two_people = np.logaddexp(two_people, in_room[1] + log_odds)
        return np.where(one.present & other.present, one_person - two_people, np.float32(0))

    def in_one_room(self) -> "Calibration":
        """For pairs that surely share a room. It is one Gaussian for each case, and so quicker."""
        rest = 1 - self.room
        return replace(
            self,
            strangers=self.room + rest * self.strangers,
            deviation=rest * math.hypot(self.deviation, self.room_deviation),
            gap=rest * self.gap,
            gap_deviation=rest * self.gap_deviation,
            room=0.0,
        )

    def strongest(self, one: Profiles, other: Profiles, handicap: Floats | float = 0) -> Floats:
        """For each row of `one`, the most evidence that any row of `other` has for it, less that row's `handicap`."""
        handicap = np.broadcast_to(handicap, len(other))
        if len(one) * len(other) <= BLOCK or len(other) <= CONTENDERS:
            return np.asarray((self.evidence(one.all_pairs(other)) - handicap).max(axis=1))
        best, cosine = closest(one.mean, other.mean, CONTENDERS)  # (rows, contenders)
        pairs = Pairs(cosine, one.without_vectors[:, None], other.without_vectors[best])
        return np.asarray((self.evidence(pairs) - handicap[best]).max(axis=1))

    def distinctness(self, profiles: Profiles) -> Floats:
        """The evidence that each row can expect from its like. Where that is little, it is nobody in particular."""
        return np.asarray((self.gap * profiles.reliability**2 / self.deviation) ** 2 / 2)

    def _noise(self, profiles: Profiles) -> Floats:
        """The share of the variance that is left in a pool. Members that differ cancel it, and copies do not."""
        return np.clip((profiles.coherence - self.strangers) / (1 - self.strangers), LEAST_NOISE, 1)


def _log_gaussian(offset: Floats, variance: Floats) -> Floats:
    return np.asarray(-(offset**2 / variance + np.log(variance)) / 2)
