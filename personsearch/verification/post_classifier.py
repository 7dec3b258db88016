"""The least-squares linear classifier that turns two opinions into one decision (Albiol et al., section 3)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from personsearch.verification.experts import Opinions

Scores = NDArray[np.float64]
MODALITIES = {"face": [0], "voice": [1], "both": [0, 1]}
"""The columns of the opinions that each one uses."""


@dataclass(frozen=True, eq=False)
class Boundary:
    """Accepts where weights . opinions + bias > 0."""

    weights: Scores
    bias: float

    def score(self, opinions: Opinions) -> Scores:
        return opinions @ self.weights + self.bias


def least_squares(opinions: Opinions, genuine: NDArray[np.bool_]) -> Boundary:
    """The line whose scores come closest to +1 for true claims and -1 for false ones.

    Both classes weigh the same, or rejecting everything would be the best answer. No weight may be negative: with
    few true claims, chance could otherwise make sounding like the person count against a clip.
    """
    importance = np.where(genuine, 0.5 / genuine.sum(), 0.5 / (~genuine).sum())
    targets = np.where(genuine, 1.0, -1.0)
    centre = importance @ opinions  # where the targets' weighted mean is 0, so the line passes through it
    row_scale = np.sqrt(importance)
    weights, _ = nnls((opinions - centre) * row_scale[:, None], targets * row_scale)
    return Boundary(weights, float(-centre @ weights))


@dataclass(frozen=True, eq=False)
class PostClassifier:
    """A boundary for both opinions, and one for each alone. One that had no trials to learn from is absent.

    `fit` takes a row of face and voice opinions for each claim, and whether the claim is genuine.

    >>> from personsearch.verification import PostClassifier
    >>> classifier = PostClassifier.fit(np.array([[1.0, 2], [2, 1], [0, 0], [-1, 0]]), np.arange(4) < 2)
    >>> (classifier.score(np.array([[2, np.nan], [-1, -1]])) > 0).tolist()
    [True, False]
    """

    boundaries: Mapping[str, Boundary]

    @classmethod
    def fit(cls, opinions: Opinions, genuine: NDArray[np.bool_]) -> "PostClassifier":
        boundaries = {}
        for modality, columns in MODALITIES.items():
            usable = np.isfinite(opinions[:, columns]).all(axis=1)
            if genuine[usable].any() and not genuine[usable].all():
                boundaries[modality] = least_squares(opinions[usable][:, columns], genuine[usable])
        return cls(boundaries)

    def score(self, opinions: Opinions, modality: str = "both") -> Scores:
        """Positive to accept. For "both", a clip with one opinion is judged on that one. NaN where there is none."""
        scores = np.full(len(opinions), np.nan)
        in_turn = ("both", "face", "voice") if modality == "both" else (modality,)
        for name in in_turn:
            if name in self.boundaries:
                scores = np.where(np.isnan(scores), self.boundaries[name].score(opinions[:, MODALITIES[name]]), scores)
        return scores
