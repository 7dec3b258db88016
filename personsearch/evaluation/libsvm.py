"""A quicker way to the solver behind `SVC`, for experiments that fit many thousands of small SVMs.

Even with its checks turned off, `SVC` makes an experiment several times as slow: see benchmarks/libraries.py. The
module behind it is private to scikit-learn, so it serves only the versions on which a test has held the two equal.
"""

import re
from functools import cache

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.svm import Solution, Solver, solve_with_svc

NEWEST_TESTED = (1, 10)  # scikit-learn's major and minor version


@cache
def batch_solver() -> Solver:
    """The quick solver where it is known to be right, and else `SVC`."""
    from sklearn import __version__

    major_and_minor = tuple(int(number) for number in re.findall(r"\d+", __version__)[:2])
    return solve if major_and_minor <= NEWEST_TESTED else solve_with_svc


def solve(kernel: Floats, labels: Floats, costs: Floats) -> Solution:
    """What `solve_with_svc` gives, straight from libsvm."""
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    support, _, _, weights, bias, *_ = _libsvm.fit(kernel, labels, kernel="precomputed", sample_weight=costs)
    return Solution(support, -weights[0], -float(bias[0]))  # libsvm's positive side is label 0
