"""The adaptive ranking: clips in the order of how sure the person's presence is, each with its reason."""

from collections.abc import Callable
from functools import cache

import numpy as np

from personsearch.identity.presence import Presence, sigmoid
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.space import Reason

Z_WORTH, TEMPER = 7.0, 10.0  # the nats in a standard deviation of a learner; and those that count as one in a ranking
LEAST, MOST = 0.02, 0.9  # probabilities beyond which only likeness tells clips apart


def ranked(presence: Presence, z: dict[str, Floats]) -> tuple[Floats, Callable[[int], Reason | None]]:
    """Each clip's score, and its reason. Likeness and the learners' z-scores order the clips that are equally sure.

    What went with a no sinks, however like the person it is.
    """
    near, at = presence.near, presence.clips
    chance = np.nan_to_num(near.either).clip(LEAST, MOST)
    # A clip that was not judged is as unlike the person as the least like of those that were.
    elsewhere, judged = (
        np.full(len(presence.seen), TEMPER * np.log(LEAST / (1 - LEAST))),
        TEMPER * np.log(chance / (1 - chance)),
    )
    for name in dict.fromkeys([*near.score, *z]):
        learnt = z.get(name, np.zeros(len(elsewhere)))
        learnt = np.where(np.isnan(learnt), 0, learnt)
        if name in near.given:  # a learner takes one blur for another
            learnt *= presence.seen.profiles[name].weight * near.given[name].reliability.max()
        learnt *= Z_WORTH
        likeness = np.zeros(len(chance)) + near.likeness.get(name, 0) + near.direct.get(name, 0)
        another = (chance >= 0.5) & (near.score.get(name, chance) < 0.1)  # as is the face in a cutaway
        judged += (likeness + learnt[at]) * ~another
        elsewhere += learnt + likeness.min()
    elsewhere[at] = judged
    score = sigmoid(elsewhere / TEMPER)
    score[at] *= np.where(chance < 0.5, np.min([np.ones(len(chance)), *near.kept.values()], axis=0).clip(1e-6), 1)
    score[np.all([np.isnan(each) for each in (presence.either, *z.values())], axis=0)] = np.nan
    return score, _reasons(near, at)


def _reasons(near: Presence, clips: Ids) -> Callable[[int], Reason | None]:
    """What matches the examples; or if nothing does, the found clip that is most like this one and matches itself."""

    @cache
    def bridges(name: str) -> tuple[Ids, Floats]:
        matching = np.any([(near.direct[each] > 0) & (near.score[each] >= 0.5) for each in near.direct], axis=0)
        rows = np.flatnonzero(matching & (near.score[name] >= 0.5))
        return clips[rows], near.seen.profiles[name].mean[rows]

    def why(clip: int) -> Reason | None:
        row = min(int(np.searchsorted(clips, clip)), len(clips) - 1)
        if clips[row] != clip:
            return "", None
        if not (found := [name for name, score in near.score.items() if score[row] >= 0.5]):
            return None if near.either[row] > 0.05 or not near.given else ("", None)
        if direct := [name for name in found if name in near.direct and near.direct[name][row] > 0]:
            return " and ".join(direct), None
        ids, vectors = bridges(found[0])
        return ("via", int(ids[(vectors @ near.seen.profiles[found[0]].mean[row]).argmax()])) if len(ids) else None

    return why
