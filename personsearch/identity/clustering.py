"""The people of a collection, found without an example: the way in for a user who has none."""

import numpy as np

from personsearch.identity.likeness import NOBODY, Likeness, group, likenesses, nearest_cosine
from personsearch.retrieval.arrays import Floats, Ids, unit
from personsearch.retrieval.space import BLOCK, Space

AT_ONCE = 2000  # clips compared with each other; the rest are only compared with the groups' centres
PASSES = 5
LOOSEST = 0.7  # of the cosine between nearest neighbours


def gallery(space: Space) -> list[list[int]]:
    """Groups of clips, the largest first, each led by its most typical good clip.

    Faces make the groups. A clip without a usable face joins one by its voice, or starts its own.
    """
    person, typical = np.full(len(space), NOBODY), np.zeros(len(space))
    measures = likenesses(space)
    for name, likeness in measures.items():
        usable = likeness.vectors.present & (likeness.vectors.quality >= 0.5 * (name == "face" and len(measures) > 1))
        for _ in range(PASSES):
            _join(likeness, np.flatnonzero(usable & (person == NOBODY)), person)
            waiting = np.flatnonzero(usable & (person == NOBODY))
            some = waiting[:: max(1, -(-len(waiting) // AT_ONCE))]
            person[some] = person.max() + 1 + _groups(likeness, some)
        ids = np.flatnonzero(usable & (person != NOBODY) & (typical == 0))
        if len(ids):
            centres = _centres(likeness, ids, person)
            typical[ids] = (2 + np.vecdot(likeness.of(ids), centres[person[ids]])) * likeness.vectors.quality[ids]
            typical[ids] += 10 * (name == "face")
    ids = np.flatnonzero(person != NOBODY)
    ids = ids[np.lexsort((-typical[ids], person[ids]))]
    groups = np.split(ids, np.flatnonzero(np.diff(person[ids])) + 1) if len(ids) else []
    return sorted((clips.tolist() for clips in groups), key=len, reverse=True)


def _groups(likeness: Likeness, ids: Ids) -> Ids:
    """One person in two groups is a small nuisance, and two people in one is a wrong answer: so this is strict."""
    units, least = likeness.of(ids), likeness.threshold + likeness.strangers[1] / 2
    if len(ids) > 1 and (nearest := nearest_cosine(units)) > likeness.threshold:
        least = min(least, LOOSEST * nearest)  # under weak features even one person's clips are not very alike
    return group(units, least)


def _centres(likeness: Likeness, ids: Ids, person: Ids) -> Floats:
    sums = np.zeros((person.max() + 1, likeness.vectors.values.shape[1]), np.float32)
    np.add.at(sums, person[ids], likeness.of(ids))
    return unit(sums)


def _join(likeness: Likeness, waiting: Ids, person: Ids) -> None:
    """Put each waiting clip in the nearest group, if it is near enough."""
    members = np.flatnonzero((person != NOBODY) & likeness.vectors.present)
    if not len(members) or not len(waiting):
        return
    centres = _centres(likeness, members, person)
    for start in range(0, len(waiting), BLOCK):
        ids = waiting[start : start + BLOCK]
        cosines = likeness.of(ids) @ centres.T
        person[ids] = np.where(cosines.max(axis=1) >= likeness.threshold, cosines.argmax(axis=1), NOBODY)
