"""The support vector machine (Goldmann et al., eq. 3 to 5), and the variant that copes with very few marks."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from personsearch import sizes
from personsearch.checks import check_choice, check_count, check_number
from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids, best_first, nearest
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.kernels import KERNELS, Kernel
from personsearch.retrieval.learners import Learner
from personsearch.retrieval.space import Vectors

PENALTY = 10.0
BACKGROUND_COST = 2.0  # the C of a background clip while there is no real negative
TOLERANCE = 1e-3  # libsvm's own slack at the margin
SMOOTHED = 100  # the best clips, which are smoothed over their nearest neighbours among them
NEIGHBOURS = 3

Solution = tuple[Ids, Floats, float]
Solver = Callable[[Floats, Floats, Floats], Solution]
"""From the kernel between the examples, their labels (1 or 0) and each one's C: support vectors, weights and bias."""


def solve_with_svc(kernel: Floats, labels: Floats, costs: Floats) -> Solution:
    from sklearn.svm import SVC

    model = SVC(kernel="precomputed").fit(kernel, labels, sample_weight=costs)
    return model.support_, model.dual_coef_[0], float(model.intercept_[0])


def _one_class(count: int) -> Solution:
    """The mean kernel to so many positives, which is their Parzen density."""
    return np.arange(count), np.full(count, 1 / count), 0.0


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
        kernel = self._kernel(feedback.vectors).between(points, feedback.vectors)
        return np.sort(self._solve(kernel, feedback.positive_count, self._costs(feedback))[0])

    def _kernel(self, vectors: Vectors) -> Kernel:
        sigma = None if self.kernel == "linear" else self.sigma
        return Kernel(self.kernel, float(sigma or vectors.spread), self.degree)

    def _costs(self, feedback: Feedback) -> Floats:
        positives, negatives = feedback.positive_count, len(feedback.irrelevant_ids)
        half = self.C * (positives + negatives) / 2
        return np.array([half / positives] * positives + [half / max(negatives, 1)] * negatives)

    def _solve(self, kernel: Floats, positives: int, costs: Floats) -> Solution:
        if self.kernel == "polynomial" and not np.isfinite(kernel).all():
            raise InputError("The polynomial kernel overflows on these vectors. Raise sigma or lower degree.")
        count = len(kernel)
        if positives == count:
            return _one_class(count)
        labels = np.zeros(count)
        labels[:positives] = 1
        return self.solver(kernel.astype(np.float64), labels, costs)

    def _solve_in_parts(
        self, kernel: Kernel, points: Floats, vectors: Vectors, positives: int, costs: Floats
    ) -> Solution:
        """Only the examples on or within the margin matter. So of many, some are taken, and then those that the
        solution gets wrong, until there are none. The result is that of all at once, with no kernel between them all.
        """
        sign, rest = np.where(np.arange(len(points)) < positives, 1, -1), np.arange(len(points))
        if positives == len(points) > sizes.SOLVED_AT_ONCE:
            return _one_class(positives)
        taken = np.concatenate([part[:: 1 + len(part) // sizes.SOLVED_AT_ONCE] for part in np.split(rest, [positives])])
        while True:
            gram = kernel.between(points[taken], vectors)
            used, weights, bias = self._solve(gram, int(np.searchsorted(taken, positives)), costs[taken])
            rest, wrong = np.setdiff1d(rest, taken), np.empty(0, np.intp)
            if len(rest):
                margin = sign[rest] * (kernel.sums(points[taken[used]], weights, vectors.of(points[rest])) + bias)
                wrong = rest[best_first(-margin, min(len(taken), int(np.sum(margin < 1 - TOLERANCE))))]
            if not len(wrong):
                return taken[used], weights, bias
            taken = np.union1d(taken, wrong)

    def _decide(self, feedback: Feedback, negatives: Ids, costs: Floats, density: float = 0.0) -> Floats:
        """Every clip's decision value, plus `density` times its mean kernel to the positives."""
        vectors, kernel, positives = feedback.vectors, self._kernel(feedback.vectors), feedback.positive_count
        ids = np.concatenate([feedback.query_ids, feedback.relevant_ids, negatives])
        if cached := len(vectors) <= sizes.KERNEL_KEPT and len(feedback.outside) == 0:
            matrix = kernel.matrix(vectors)
            used, weights, bias = self._solve(matrix.take(ids[:, None] * len(matrix) + ids), positives, costs)
        else:
            points = np.concatenate([feedback.outside, vectors.values[ids]])
            used, weights, bias = self._solve_in_parts(kernel, points, vectors, positives, costs)
        if density:
            some = np.arange(0, positives, 1 + positives // sizes.SOLVED_AT_ONCE)
            used, weights = np.append(used, some), np.append(weights, [density / len(some)] * len(some))
        weights = weights.astype(np.float32)
        if cached:
            return np.add(weights @ matrix.take(ids[used], axis=0), bias, dtype=np.float64)
        return kernel.sums(points[used], weights, vectors) + bias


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
        background, marked = self._background(feedback), len(feedback.irrelevant_ids)
        costs = np.append(self._costs(feedback), np.full(len(background), BACKGROUND_COST / (1 + marked)))
        scores = self._decide(feedback, np.append(feedback.irrelevant_ids, background), costs, self.density)
        return _smoothed(scores, feedback.vectors, self.smoothing)

    def _background(self, feedback: Feedback) -> Ids:
        vectors = feedback.vectors
        drawn = vectors.shuffled[: 4 * self.background]
        positives = feedback.positives - vectors.mean
        rows = vectors.values[drawn] - vectors.mean
        distance = (np.vecdot(positives, positives) - 2 * rows @ positives.T).min(axis=1) + np.vecdot(rows, rows)
        far = np.ones(len(drawn), bool)
        far[distance.argsort(kind="stable")[: int(np.ceil(self.near * len(drawn)))]] = False
        marked = np.concatenate([feedback.query_ids, feedback.relevant_ids, feedback.irrelevant_ids])
        return np.asarray(drawn[far & (drawn[:, None] != marked).all(axis=1)][: self.background])


def _smoothed(scores: Floats, vectors: Vectors, share: float) -> Floats:
    """Among the best clips, one whose nearest neighbours also score well is the likelier to be the person."""
    best = best_first(scores if vectors.complete else np.nan_to_num(scores, nan=-np.inf), SMOOTHED)
    best = best[vectors.present[best]]
    if share and len(best) > 2 * NEIGHBOURS:
        near = nearest(vectors.values[best] - vectors.mean, NEIGHBOURS)
        scores[best] += share * (scores[best][near].mean(axis=1) - scores[best])
    return scores
