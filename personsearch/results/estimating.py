"""Precision and recall from a small sample of answers, where there are no labels.

The clips lie on two sides of a line: those that were found, and the others. On each side, a clip's *depth* is its
place counted from the line. Errors gather near the line, so the sample does too. The log odds of an error are taken to
fall with the logarithm of the depth, at a level and a slope that the answers have to show. Each level and slope that
fits the answers gives a number of errors among the clips that nobody has seen, and those numbers give the intervals.
"""

import math
from typing import NamedTuple

import numpy as np

from personsearch.identity.priors import sigmoid
from personsearch.retrieval.arrays import Floats, Ids, Mask

DRAWS = 4000  # from the posterior
TAIL = 0.025  # of the draws, beyond each end of a 95% interval

# The prior is as broad as `adverse` needs with the paper's features. benchmarks/checking.py confirms it on others.
LEVELS = np.linspace(-8, 14, 67)  # the log odds of an error at a depth of 1
USUAL_LEVEL, LEVEL_DEVIATION = -0.5, 3.0
SLOPES = np.linspace(0, 3, 21)  # by which they fall, for each factor e in depth
ROUGHNESS = 1.5  # the deviation of each band's log odds from that line: errors come in runs, as of one bad recording
OFFSETS = np.linspace(-2.5, 2.5, 11) * ROUGHNESS


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Interval":
        middle = float(np.median(draws))
        return cls(
            middle,
            float(np.quantile(draws, TAIL, method="lower")),
            float(np.quantile(draws, 1 - TAIL, method="higher")),
        )

    @property
    def span(self) -> str:
        """Rounded outwards, so that 100% means all."""
        return f"{math.floor(round(100 * self.low, 6))}% to {math.ceil(round(100 * self.high, 6))}%"

    def __str__(self) -> str:
        return f"{self.estimate:.0%} ({self.span})"


def sampling_order(count: int, steepness: float, random: np.random.Generator) -> Ids:
    """Depths from 0, drawn without replacement, each with a chance in proportion to 1 / depth ** `steepness`."""
    depth = np.arange(1, count + 1)
    return np.argsort(random.exponential(size=count) * depth**steepness)


def errors(is_answered: Mask, is_error: Mask, random: np.random.Generator) -> Ids:
    """(DRAWS,): how many of one side's clips are errors. Both masks are by depth."""
    if not len(is_answered):
        return np.zeros(DRAWS, np.intp)
    # Bands of depth, each about 1.4 times as deep as the one before.
    log_depth = np.log(np.arange(1, len(is_answered) + 1))
    _, band = np.unique((log_depth * 3).astype(int), return_inverse=True)
    clips = np.bincount(band)
    wrong, answered = np.bincount(band, is_answered & is_error), np.bincount(band, is_answered)
    depth_of_band = np.bincount(band, log_depth) / clips

    # (levels, slopes, bands, offsets)
    log_odds = (LEVELS[:, None, None] - SLOPES[:, None] * depth_of_band)[..., None] + OFFSETS
    log_likelihood = -wrong[:, None] * np.logaddexp(0, -log_odds) - (answered - wrong)[:, None] * np.logaddexp(
        0, log_odds
    )
    log_weight = log_likelihood - (OFFSETS / ROUGHNESS) ** 2 / 2
    log_prior = -(((LEVELS - USUAL_LEVEL) / LEVEL_DEVIATION) ** 2) / 2
    log_posterior = log_prior[:, None] + np.logaddexp.reduce(log_weight, axis=3).sum(axis=2)  # (levels, slopes)

    posterior = np.exp(log_posterior - log_posterior.max()).ravel()
    line = random.choice(len(posterior), DRAWS, p=posterior / posterior.sum())
    level, slope = np.unravel_index(line, log_posterior.shape)
    weights = log_weight[level, slope]  # (draws, bands, offsets)
    offset = (weights + random.gumbel(size=weights.shape)).argmax(axis=2)  # a draw in proportion to the weights
    error_rate = sigmoid(log_odds[level[:, None], slope[:, None], np.arange(len(clips)), offset])
    unseen = (clips - answered).astype(np.intp)
    return np.asarray(random.binomial(unseen, error_rate).sum(axis=1) + int(wrong.sum()))


def precision_and_recall(found: int, wrong: Ids, missed: Ids) -> tuple[Interval, Interval]:
    """Of so many `found` clips, from draws of how many are `wrong` and how many others were `missed`.

    With nothing found, no result is wrong. With nothing to find, nothing is missed.
    """
    right = found - wrong
    precision = right / found if found else np.ones(len(right))
    recall = np.where(right + missed > 0, right / np.maximum(right + missed, 1), 1.0)
    return Interval.of(precision), Interval.of(recall)
