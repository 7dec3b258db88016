"""Learners turn the marks of one modality into a score for every clip. Higher is better.

Every learner can be called on plain arrays, and a user's own needs no more than that:

    learner(vectors, positives, negatives) -> one score per row of vectors
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from personsearch import sizes
from personsearch.checks import check_number, check_scores
from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, best_first
from personsearch.retrieval.distances import Distance, minkowski
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.vectors import Vectors

SHRINKAGE = 0.1  # the default share of the collection's variance in the Gaussian's
LEAST_SHRINKAGE = 1e-6  # so that no variance is zero
MEASURED = 2000  # the nearest clips of a large collection, whose distances are exact


class Learner(ABC):
    """Call one with a matrix of `vectors` and the rows of the `positives` and `negatives`, for a score per vector."""

    uses_negatives: ClassVar[bool] = True

    @abstractmethod
    def score(self, feedback: Feedback) -> Floats:
        """One score for each clip; NaN for those that lack the modality."""

    def __call__(self, vectors: Floats, positives: Floats, negatives: Floats | None = None) -> Floats:
        if len(positives) == 0:
            raise InputError("A learner needs at least one positive example.")
        return self.score(Feedback.from_points(vectors, positives, negatives))[: len(vectors)]


@dataclass(frozen=True)
class ByDistance(Learner):
    """A learner that ends by measuring distances: Minkowski's of order p, or the user's own."""

    p: float = 2.0
    distance: Distance | None = None

    def __post_init__(self) -> None:
        check_number("p", self.p, least=1, infinite=True)

    def closeness(self, vectors: Vectors, point: Floats, scale: Floats | None = None) -> Floats:
        """Each clip's negated distance from `point`, with every dimension multiplied by its `scale`."""

        def distances(rows: Floats) -> Floats:
            rows, centre = (rows, point) if scale is None else (rows * scale, point * scale)
            return minkowski(rows, centre, self.p) if self.distance is None else self.distance(rows, centre)

        if self.distance is not None:
            return -_by_id(vectors, distances(_present_rows(vectors)), "distance")
        if scale is None and self.p == 2 and len(vectors) > sizes.MEASURED_EXACTLY:
            return -_euclidean_by_product(vectors, point)
        return -vectors.by_block(distances)


def _euclidean_by_product(vectors: Vectors, point: Floats) -> Floats:
    """With x and q measured from the mean, |x - q|^2 = x.x + q.q - 2 x.q, which is one matrix product.

    That loses digits where they matter, so the nearest clips are measured after all.
    """
    query = point - vectors.mean
    term_of_query = query @ query + 2 * vectors.mean @ query  # the second part centres the clips
    squared = vectors.squared_radius + term_of_query - vectors.values @ (2 * query)
    distances = np.sqrt(np.maximum(squared, 0), dtype=np.float64)
    nearest = best_first(np.fmax(-distances, -np.inf), MEASURED)
    distances[nearest] = minkowski(vectors.values[nearest], point)
    return np.asarray(distances)


@dataclass(frozen=True)
class QueryByExample(ByDistance):
    """No learning: the distance to the nearest query, whatever is marked.

    `p` is the order of Minkowski's distance, unless `distance(vectors, point)` is given. Scores are negated distances.

    >>> from personsearch.retrieval import QueryByExample
    >>> QueryByExample(p=1)(np.array([[1.0, 1], [3, 4]]), positives=np.zeros((1, 2))).tolist()
    [-2.0, -7.0]
    """

    uses_negatives = False

    def score(self, feedback: Feedback) -> Floats:
        first, *others = feedback.queries if len(feedback.queries) else feedback.positives
        best = self.closeness(feedback.vectors, first)
        for query in others:
            np.maximum(best, self.closeness(feedback.vectors, query), out=best)
        return best


@dataclass(frozen=True)
class Rocchio(ByDistance):
    """Query point movement: to the mean of the positives, and on by `repulsion` away from that of the negatives.

    `repulsion` is a share of the gap between the two means. Scores are negated distances from the moved query.

    >>> from personsearch.retrieval import Rocchio
    >>> Rocchio(repulsion=0.5)(np.array([[0.0], [5]]), np.array([[2.0], [6]]), np.array([[0.0]])).tolist()
    [-6.0, -1.0]
    """

    repulsion: float = 0.25

    def score(self, feedback: Feedback) -> Floats:
        point = feedback.positives.mean(axis=0)
        if len(feedback.irrelevant_ids):
            point = point + self.repulsion * (point - feedback.negatives.mean(axis=0))
        return self.closeness(feedback.vectors, point)


@dataclass(frozen=True)
class Reweight(ByDistance):
    """The query stays where it is, and the dimensions in which the positives agree with it count for more.

    The first positive is the query. Scores are negated distances, with `p` and `distance` as for `QueryByExample`.

    >>> from personsearch.retrieval import Reweight
    >>> int(Reweight()(np.array([[0.0, 2], [2, 0]]), positives=np.array([[0.0, 0], [3, 0], [-3, 0]])).argmax())
    1
    """

    uses_negatives = False

    def score(self, feedback: Feedback) -> Floats:
        positives, variance = feedback.positives, feedback.vectors.variance
        query = (feedback.queries if len(feedback.queries) else positives).mean(axis=0)
        # The collection counts as one more positive, so that one example changes nothing and no weight is infinite.
        scatter = (np.square(positives - query).sum(axis=0) + variance) / len(positives)
        return self.closeness(feedback.vectors, query, np.sqrt(variance / scatter).astype(np.float32))


@dataclass(frozen=True)
class Gaussian(Learner):
    """The log-likelihood under one Gaussian of the positives (Goldmann et al., eq. 2). Negatives are not used.

    A few positives give a singular covariance, so it is mixed with the collection's variance: `shrinkage` is
    the collection's share, from 0 to 1. `diagonal=False` keeps the correlations between dimensions.

    >>> line = np.array([[0.0], [2], [9]])
    >>> int(ps.Gaussian(shrinkage=0.5)(line, positives=np.array([[1.0], [3]])).argmax())
    1
    """

    shrinkage: float = SHRINKAGE
    diagonal: bool = True
    uses_negatives = False

    def __post_init__(self) -> None:
        check_number("shrinkage", self.shrinkage, least=0, most=1)

    def score(self, feedback: Feedback) -> Floats:
        vectors, positives = feedback.vectors, feedback.positives
        mean = positives.mean(axis=0)
        deviations = (positives - mean).astype(np.float64)  # (positives, dimensions)
        prior_variance = max(self.shrinkage, LEAST_SHRINKAGE) * vectors.variance
        weight = (1 - self.shrinkage) / len(positives)  # of each positive in the covariance
        if self.diagonal:
            variances = weight * np.square(deviations).sum(axis=0) + prior_variance
            precision = (1 / variances).astype(np.float32)
            mahalanobis = vectors.by_block(lambda rows: np.square(rows - mean) @ precision)
        else:
            variances, axes = np.linalg.eigh(weight * deviations.T @ deviations + np.diag(prior_variance))
            whitening = axes / np.sqrt(variances)
            mahalanobis = vectors.by_block(lambda rows: np.square((rows - mean) @ whitening).sum(axis=1))
        log_determinant = np.log(2 * np.pi * variances).sum()
        return np.asarray(-0.5 * (mahalanobis + log_determinant))


@dataclass(frozen=True)
class CustomLearner(Learner):
    """A user's function `(vectors, positives, negatives)`, or a classifier in the manner of scikit-learn."""

    learner: Any

    def score(self, feedback: Feedback) -> Floats:
        rows, positives, negatives = _present_rows(feedback.vectors), feedback.positives, feedback.negatives
        if callable(self.learner):
            return _by_id(feedback.vectors, self.learner(rows, positives, negatives), "learner")
        if len(negatives) == 0:  # a classifier needs both classes
            return Rocchio().score(feedback)
        from sklearn.base import clone

        model = clone(self.learner, safe=False)
        labels = np.repeat([1, 0], [len(positives), len(negatives)])
        model.fit(np.concatenate([positives, negatives]), labels)
        has_margin = hasattr(model, "decision_function")
        scores = model.decision_function(rows) if has_margin else model.predict_proba(rows)[:, 1]
        return _by_id(feedback.vectors, scores, "learner")


def _present_rows(vectors: Vectors) -> Floats:
    """Users' code never has to deal with a missing row."""
    return vectors.values if vectors.complete else vectors.values[vectors.present]


def _by_id(vectors: Vectors, returned: object, role: str) -> Floats:
    """What a user's function returned for the `_present_rows`, laid out over all clips."""
    scores = np.full(len(vectors), np.nan)
    scores[vectors.present] = check_scores(returned, int(vectors.present.sum()), role)
    return scores
