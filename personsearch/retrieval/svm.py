"""The support vector machine (Goldmann et al., eq. 3 to 5), and the variant that copes with very few marks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from personsearch import sizes
from personsearch.checks import check_choice, check_count, check_number
from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids, best_first, nearest
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.kernels import KERNELS, Kernel
from personsearch.retrieval.learners import Learner
from personsearch.retrieval.vectors import Vectors

PENALTY = 10.0  # the default C
TOLERANCE = 1e-3  # libsvm's own slack at the margin
BACKGROUND_COST = 2.0  # the C of a background clip while there is no real negative
CANDIDATES = 4  # clips that are drawn for each background clip, of which the near and the marked are left out
SMOOTHED = 100  # the best clips, which are smoothed over their nearest neighbours among them
NEIGHBOURS = 3


class Solution(NamedTuple):
    """The decision function: the sum of `weights` times the kernel to the `support` vectors, plus `bias`."""

    support: Ids  # places among the examples
    weights: Floats
    bias: float


Solver = Callable[[Floats, Floats, Floats], Solution]
"""It takes the kernel between the examples, their labels (1 or 0) and each one's C."""


def solve_with_svc(kernel: Floats, labels: Floats, costs: Floats) -> Solution:
    from sklearn.svm import SVC

    model = SVC(kernel="precomputed").fit(kernel, labels, sample_weight=costs)
    return Solution(model.support_, model.dual_coef_[0], float(model.intercept_[0]))


def _one_class(count: int) -> Solution:
    """The mean kernel to so many positives, which is their Parzen density."""
    return Solution(np.arange(count), np.full(count, 1 / count), 0.0)


@dataclass(frozen=True)
class SVM(Learner):
    """The paper's SVM. It scores by the decision function, with the classes weighted equally however few the positives.

    `C` is the price of a training error. `kernel` is rbf, linear or polynomial, the last of order `degree`. `sigma`
    is the kernel's variance, in squared units of the vectors, so gamma = 1 / (2 sigma). Left out, it is the
    collection's total variance, which the linear kernel always takes.

    >>> line = np.array([[0.0], [1], [4], [5]])
    >>> ps.SVM(C=100, kernel="linear")(line, positives=line[:1], negatives=line[3:]).round(1).tolist()
    [1.0, 0.6, -0.6, -1.0]
    """

    C: float = PENALTY
    sigma: float | None = None
    kernel: str = "rbf"
    degree: int = 3
    solver: Solver = field(default=solve_with_svc, kw_only=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_number("C", self.C)
        if self.sigma is not None:
            check_number("sigma", self.sigma)
        check_choice("kernel", self.kernel, KERNELS)
        check_count("degree", self.degree)

    def gamma(self, vectors: Vectors) -> float:
        """scikit-learn's name for the width of the RBF kernel on these vectors."""
        return 1 / (2 * self._kernel(vectors).sigma)

    def score(self, feedback: Feedback) -> Floats:
        return self._decide(feedback, feedback.irrelevant_ids, self._costs(feedback))

    def support(self, vectors: Floats, positives: Floats, negatives: Floats | None = None) -> Ids:
        """Which examples are support vectors, counting through the positives and then the negatives."""
        feedback = Feedback.from_points(vectors, positives, negatives)
        points = np.concatenate([feedback.positives, feedback.negatives])
        gram = self._kernel(feedback.vectors).between(points, feedback.vectors)
        return np.sort(self._solve(gram, feedback.positive_count, self._costs(feedback)).support)

    def _kernel(self, vectors: Vectors) -> Kernel:
        sigma = None if self.kernel == "linear" else self.sigma
        return Kernel(self.kernel, float(sigma or vectors.spread), self.degree)

    def _costs(self, feedback: Feedback) -> Floats:
        """Each example's C, the positives first. Both classes have the same total."""
        positives, negatives = feedback.positive_count, len(feedback.irrelevant_ids)
        total_of_class = self.C * (positives + negatives) / 2
        return np.repeat([total_of_class / positives, total_of_class / max(negatives, 1)], [positives, negatives])

    def _decide(self, feedback: Feedback, negatives: Ids, costs: Floats, density: float = 0.0) -> Floats:
        """Every clip's decision value (eq. 5), plus `density` times its mean kernel to the positives."""
        vectors, positives = feedback.vectors, feedback.positive_count
        kernel = self._kernel(vectors)
        ids = np.concatenate([feedback.query_ids, feedback.relevant_ids, negatives])
        if len(vectors) <= sizes.KERNEL_KEPT and len(feedback.outside) == 0:
            matrix = kernel.matrix(vectors)
            gram = matrix.take(ids[:, None] * len(matrix) + ids)  # as matrix[np.ix_(ids, ids)], but quicker
            support, weights, bias = _with_density(self._solve(gram, positives, costs), positives, density)
            return np.add(weights.astype(np.float32) @ matrix.take(ids[support], axis=0), bias, dtype=np.float64)

        points = np.concatenate([feedback.outside, vectors.values[ids]])
        solution = self._solve_in_parts(kernel, points, vectors, positives, costs)
        support, weights, bias = _with_density(solution, positives, density)
        return kernel.sums(points[support], weights, vectors) + bias

    def _solve(self, gram: Floats, positives: int, costs: Floats) -> Solution:
        """`gram` is the kernel between the examples, of which so many `positives` come first."""
        if self.kernel == "polynomial" and not np.isfinite(gram).all():
            raise InputError("The polynomial kernel overflows on these vectors. Raise sigma or lower degree.")
        if positives == len(gram):
            return _one_class(positives)
        labels = np.zeros(len(gram))
        labels[:positives] = 1
        return self.solver(gram.astype(np.float64), labels, costs)

    def _solve_in_parts(
        self, kernel: Kernel, points: Floats, vectors: Vectors, positives: int, costs: Floats
    ) -> Solution:
        """The solution for all `points`, with no kernel between them all.

        Only the examples on or within the margin matter. So of many, some are taken, and then those that the solution
        gets wrong, until there are none.
        """
        if positives == len(points) > sizes.SOLVED_AT_ONCE:
            return _one_class(positives)
        everyone = np.arange(len(points))
        sign = np.where(everyone < positives, 1, -1)
        taken = np.concatenate([_thinned(everyone[:positives]), _thinned(everyone[positives:])])
        while True:
            positives_taken = int(np.searchsorted(taken, positives))
            support, weights, bias = self._solve(kernel.between(points[taken], vectors), positives_taken, costs[taken])
            solution = Solution(taken[support], weights, bias)
            rest = np.setdiff1d(everyone, taken)
            if not len(rest):
                return solution
            margin = sign[rest] * (kernel.sums(points[solution.support], weights, vectors.beside(points[rest])) + bias)
            violations = int(np.sum(margin < 1 - TOLERANCE))
            if not violations:
                return solution
            worst = rest[best_first(-margin, min(len(taken), violations))]
            taken = np.union1d(taken, worst)


def _thinned(examples: Ids) -> Ids:
    """Evenly, to as many as are solved at once."""
    return examples[:: 1 + len(examples) // sizes.SOLVED_AT_ONCE]


def _with_density(solution: Solution, positives: int, density: float) -> Solution:
    """With `density` times the mean kernel to the positives added to the decision function."""
    if not density:
        return solution
    some = _thinned(np.arange(positives))
    weights = np.append(solution.weights, np.full(len(some), density / len(some)))
    return Solution(np.append(solution.support, some), weights, solution.bias)


@dataclass(frozen=True)
class BackgroundSVM(SVM):
    """The default learner: an SVM that also learns from the clips that nobody has marked.

    With one or two negatives, a plain SVM ranks first whatever lies farthest from them. So this one takes `background`
    unmarked clips, from beyond the share `near` of the collection that is most like the positives, for negatives too.
    Some of them may be the person, so they weigh little, and less with each real negative. It adds `density` times the
    mean kernel to the positives, and mixes `smoothing` of each good clip's score from its nearest neighbours'.
    The other arguments are those of `SVM`.

    >>> from personsearch.retrieval import BackgroundSVM
    >>> line = np.arange(-20.0, 21)[:, None]
    >>> for learner in (ps.SVM(), BackgroundSVM()):  # the person is at 0, and a stranger at 1
    ...     print(line[learner(line, positives=line[[20]], negatives=line[[21]]).argmax()] > -8)
    [False]
    [ True]
    """

    background: int = 60
    near: float = 0.25
    density: float = 0.4
    smoothing: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("background", self.background, least=0)
        check_number("density", self.density, least=0)
        for name in ("near", "smoothing"):
            check_number(name, getattr(self, name), least=0, most=1)

    def score(self, feedback: Feedback) -> Floats:
        background = self._background(feedback)
        background_cost = BACKGROUND_COST / (1 + len(feedback.irrelevant_ids))
        costs = np.append(self._costs(feedback), np.full(len(background), background_cost))
        scores = self._decide(feedback, np.append(feedback.irrelevant_ids, background), costs, self.density)
        return _smoothed(scores, feedback.vectors, self.smoothing)

    def _background(self, feedback: Feedback) -> Ids:
        """A fixed draw of unmarked clips, without those nearest to any positive."""
        vectors = feedback.vectors
        drawn = vectors.shuffled[: CANDIDATES * self.background]
        positives, rows = feedback.positives - vectors.mean, vectors.values[drawn] - vectors.mean
        # |x - p|^2 = p.p - 2 x.p + x.x, of which the last term is the same for every positive.
        to_nearest = (np.vecdot(positives, positives) - 2 * rows @ positives.T).min(axis=1) + np.vecdot(rows, rows)
        is_far = np.ones(len(drawn), bool)
        is_far[to_nearest.argsort(kind="stable")[: int(np.ceil(self.near * len(drawn)))]] = False
        marked = np.concatenate([feedback.query_ids, feedback.relevant_ids, feedback.irrelevant_ids])
        is_unmarked = (drawn[:, None] != marked).all(axis=1)
        return np.asarray(drawn[is_far & is_unmarked][: self.background])


def _smoothed(scores: Floats, vectors: Vectors, share: float) -> Floats:
    """Among the best clips, one whose nearest neighbours also score well is the likelier to be the person."""
    best = best_first(scores if vectors.complete else np.nan_to_num(scores, nan=-np.inf), SMOOTHED)
    best = best[vectors.present[best]]
    if share and len(best) > 2 * NEIGHBOURS:
        neighbours = nearest(vectors.values[best] - vectors.mean, NEIGHBOURS)  # (best, NEIGHBOURS)
        of_neighbours = scores[best][neighbours].mean(axis=1)
        scores[best] += share * (of_neighbours - scores[best])
    return scores
