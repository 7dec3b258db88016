"""The support vector machine with an RBF kernel (Goldmann et al., eq. 3 to 5)."""

from dataclasses import dataclass

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.checks import check_number
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.learners import Learner
from personsearch.retrieval.space import Vectors, rbf_kernel

PENALTY = 10.0
SIGMA_PER_SPREAD = 1.0
CACHED_KERNEL_CLIPS = 2500  # up to here all pairs take 25 MB, and spare every later round its kernel


@dataclass(frozen=True)
class SVM(Learner):
    """Scores by the decision function, with the classes weighted equally however few the positives.

    `sigma` is the kernel's variance, so gamma = 1 / (2 sigma). Left out, it follows the collection's spread.
    """

    C: float = PENALTY
    sigma: float | None = None

    def __post_init__(self) -> None:
        check_number("C", self.C)
        if self.sigma is not None:
            check_number("sigma", self.sigma)

    def gamma(self, vectors: Vectors) -> float:
        return 1 / (2 * float(self.sigma or SIGMA_PER_SPREAD * vectors.spread))

    def score(self, feedback: Feedback) -> Floats:
        vectors, gamma = feedback.vectors, self.gamma(feedback.vectors)
        if len(vectors) <= CACHED_KERNEL_CLIPS and len(feedback.outside) == 0:
            ids = np.concatenate([feedback.query_ids, feedback.relevant_ids, feedback.irrelevant_ids])
            kernel = vectors.kernel(gamma)
            support, weights, bias = solve(
                kernel.take(ids[:, None] * len(kernel) + ids), feedback.positive_count, self.C
            )
            return np.add(weights @ kernel.take(ids[support], axis=0), bias, dtype=np.float64)
        points, (support, weights, bias) = self._fit(feedback)
        scores = np.empty(len(vectors))
        for block, kernel in vectors.rbf_blocks(points[support], gamma):
            scores[block] = kernel @ weights
        return scores + bias

    def support(self, vectors: Floats, positives: Floats, negatives: Floats | None = None) -> Ids:
        """Which examples are support vectors, counting through the positives and then the negatives."""
        _, (support, _, _) = self._fit(Feedback.from_points(vectors, positives, negatives))
        return np.sort(support)

    def _fit(self, feedback: Feedback) -> tuple[Floats, tuple[Ids, Floats, float]]:
        points = np.concatenate([feedback.positives, feedback.negatives])
        kernel = rbf_kernel(points, self.gamma(feedback.vectors), feedback.vectors.mean)
        return points, solve(kernel, feedback.positive_count, self.C)


def solve(kernel: Floats, positives: int, C: float) -> tuple[Ids, Floats, float]:
    """Support vectors, their weights and the bias, from the kernel between the examples, positives first."""
    count = len(kernel)
    if positives == count:  # one class: the mean kernel to the positives, which is their Parzen density
        return np.arange(count), np.full(count, 1 / count, np.float32), 0.0
    # This is the solver behind sklearn.svm.SVC, whose checks of its input take several times as long as a
    # problem this small. A test holds the two equal.
    from sklearn.svm import _libsvm

    labels = np.zeros(count)
    labels[:positives] = 1
    balanced = np.array([count / (2 * (count - positives)), count / (2 * positives)])
    _libsvm.set_verbosity_wrap(0)
    support, _, _, weights, bias, *_ = _libsvm.fit(
        kernel.astype(np.float64), labels, kernel="precomputed", C=C, class_weight=balanced
    )
    return support, -weights[0].astype(np.float32), -float(bias[0])  # libsvm's positive side is label 0
