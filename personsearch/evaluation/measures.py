"""How good one ranking is. `relevant` says of each place in the ranking, best first, whether it holds the person."""

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids


def average_precision(relevant: ArrayLike) -> float:
    """The mean of the precision at each relevant clip, not interpolated (Goldmann et al., eq. 7).

    `relevant` says of each place in a ranking, best first, whether it holds the person. 1 is perfect.

    >>> ps.evaluation.average_precision([True, False, False, True])
    0.75
    """
    return float(precisions(_ranks(relevant)).mean())


def normalized_average_rank(relevant: ArrayLike) -> float:
    """0 when the relevant clips come first, about 0.5 by chance (Goldmann et al., eq. 8).

    `relevant` says of each place in a ranking, best first, whether it holds the person.

    >>> ps.evaluation.normalized_average_rank([True, False, False, True])
    0.25
    """
    return float(displacement(_ranks(relevant), np.size(relevant)))


def precisions(ranks: Ids) -> Floats:
    """The precision at each relevant clip. The last axis holds their ranks, rising and counted from 0."""
    relevant_so_far = np.arange(1, ranks.shape[-1] + 1)
    retrieved_so_far = ranks + 1
    return np.asarray(relevant_so_far / retrieved_so_far)


def displacement(ranks: Ids, length: int) -> Floats:
    """NAR from ranks counted from 0, which is what the offset of eq. 8 assumes."""
    relevant_count = ranks.shape[-1]
    perfect_rank_sum = relevant_count * (relevant_count - 1) / 2  # 0 + 1 + ... with all the relevant clips first
    return np.asarray((ranks.sum(axis=-1) - perfect_rank_sum) / (length * relevant_count))


def _ranks(relevant: ArrayLike) -> Ids:
    marks = np.asarray(relevant)
    if marks.ndim != 1 or not np.isin(marks, (0, 1)).all():
        raise InputError("A ranking is scored from one True or False for each place, best first.")
    if not marks.any():
        raise InputError("A ranking with no relevant clip cannot be scored.")
    return np.flatnonzero(marks)
