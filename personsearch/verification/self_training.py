"""A post-classifier without labels: the true claims are few, and the "false" ones may include the person."""

import numpy as np

from personsearch.verification.experts import Opinions
from personsearch.verification.post_classifier import MODALITIES, Boundary, PostClassifier, least_squares

ROUNDS = 4
MARGIN = (2.5, 3.0)
"""The boundary stays between so many standard deviations above the false claims' median."""


def train(true: Opinions, unknown: Opinions) -> PostClassifier:
    """Learn from claims known to be `true`, and from others that are mostly false."""
    boundaries = {}
    for modality, columns in MODALITIES.items():
        known, rest = _complete(true[:, columns]), _complete(unknown[:, columns])
        if len(known) and len(rest) > 1:
            boundaries[modality] = _boundary(known, rest)
    return PostClassifier(boundaries)


def _complete(claims: Opinions) -> Opinions:
    return claims[np.isfinite(claims).all(axis=1)]


def _boundary(true: Opinions, unknown: Opinions) -> Boundary:
    """Begin by taking every unknown claim for false. Those above one round's line are left out of the next.

    They join the true claims only if they also clear the margin, or look-alikes would draw the line ever lower.
    """
    doubtful = sure = np.zeros(len(unknown), bool)
    for _ in range(ROUNDS):
        false = unknown[~doubtful]
        # So few true claims show where their class lies but not how it scatters: it borrows that from the false.
        mean_of_true = np.vstack([true, unknown[sure]]).mean(axis=0)
        stand_ins = false - false.mean(axis=0) + mean_of_true
        is_genuine = np.repeat([True, False], len(false))
        line = least_squares(np.vstack([stand_ins, false]), is_genuine)
        boundary = _moderate(line, false)
        doubtful = line.score(unknown) > 0
        sure = doubtful & (boundary.score(unknown) > 0)
        if (~doubtful).sum() < 2:
            break
    return boundary


def _moderate(line: Boundary, false: Opinions) -> Boundary:
    """Keep the line within `MARGIN`, as true claims from one sitting are too alike to place it. Score in deviations."""
    if not line.weights.any():  # the true claims are no better than the rest, so they say nothing of the weights
        line = Boundary(1 / (false.std(axis=0) + 1e-9), np.inf)
    scores = false @ line.weights
    spread = float(scores.std()) + 1e-9
    lowest, highest = np.median(scores) + spread * np.array(MARGIN)
    threshold = np.clip(-line.bias, lowest, highest)
    return Boundary(line.weights / spread, float(-threshold / spread))
