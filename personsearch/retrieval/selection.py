"""Which clips to show next. The paper shows the most positive ones, and names the most informative.

A user's own selection has the same form as these: `selection(candidates, size)` gives the ids of the clips to show.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids, best_first
from personsearch.retrieval.marks import Marks

POOL = 4  # times the size of a page: the best clips, among which `diverse` chooses


@dataclass(frozen=True, eq=False)
class Candidates:
    """The clips that may be shown, as a selection gets them. It holds no label and no file name.

    ids: their clip ids, in rising order. `score` and `margin` have a value for each.
    score: by which the search ranks them; higher is better.
    margin: how far each is from the boundary between the person and the others. 0 is the most doubtful.
    marks: has the ids of the `positives` and of the `irrelevant` clips so far.
    vectors: a function from clip ids to a row for each, with all modalities side by side.
    random: a generator that is seeded by the marks, so that the same round shows the same clips.

    >>> def worst(candidates, size):
    ...     return candidates.ids[candidates.score.argsort()[:size]]
    >>> search = collection.search(0, selection=worst)
    >>> bool(search.page(1).index[0] == search.ranking().index[-1])
    True
    """

    ids: Ids
    score: Floats
    margin: Floats
    marks: Marks
    vectors: Callable[[Ids], Floats]
    random: np.random.Generator


Selection = Callable[[Candidates, int], Any]


def positive(candidates: Candidates, size: int) -> Ids:
    return candidates.ids[best_first(candidates.score, size)]


def informative(candidates: Candidates, size: int) -> Ids:
    return candidates.ids[best_first(-candidates.margin, size)]


def at_random(candidates: Candidates, size: int) -> Ids:
    return np.asarray(candidates.random.choice(candidates.ids, size, replace=False))


def diverse(candidates: Candidates, size: int) -> Ids:
    """The best clip; then, of the good ones, always the farthest from all that were chosen before it."""
    pool = positive(candidates, POOL * size)
    vectors = candidates.vectors(pool)
    chosen, to_nearest_chosen = [0], np.full(len(pool), np.inf)
    while len(chosen) < size:
        to_nearest_chosen = np.minimum(to_nearest_chosen, np.linalg.norm(vectors - vectors[chosen[-1]], axis=1))
        to_nearest_chosen[chosen[-1]] = -np.inf
        chosen.append(int(to_nearest_chosen.argmax()))
    return np.asarray(pool[np.sort(chosen)])  # the best first


BY_NAME: dict[str, Selection] = {
    "positive": positive,
    "informative": informative,
    "random": at_random,
    "diverse": diverse,
}


def select(selection: str | Selection, candidates: Candidates, size: int) -> Ids:
    """At most `size` of the candidates' ids, in the order in which to show them."""
    size = min(size, len(candidates.ids))
    if size < 1:
        return np.empty(0, np.intp)
    if isinstance(selection, str):
        return np.asarray(BY_NAME[selection](candidates, size))

    chosen = np.asarray(selection(candidates, size))
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise InputError("Your selection must return a list of clip ids, taken from candidates.ids.")
    if len(strays := np.setdiff1d(chosen, candidates.ids)):
        raise InputError(f"Your selection returned clip {strays[0]}, which is not among candidates.ids.")
    if len(np.unique(chosen)) < len(chosen) or len(chosen) > size:
        raise InputError(f"Your selection must return at most {size} clips, and each only once.")
    return chosen.astype(np.intp)
