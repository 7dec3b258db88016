"""The other people of one recording. A face or a voice that one of them explains better is not the person's."""

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.cohort import COPY
from personsearch.retrieval.likeness import Likeness, group

LOOKALIKE_GAP = 1.0  # in margins, behind the best group of faces
NOBODY = -1


def face_groups(faces: Likeness, clips: Ids) -> Ids:
    """A group for each clip of one recording, or NOBODY without a face.

    People keep their look through a recording, so these groups can be tighter than a match across recordings is.
    """
    groups, has = np.full(len(clips), NOBODY), faces.vectors.present[clips]
    units = faces.of(clips[has])
    if len(units) > 1:
        nearest = np.median(np.sort(units @ units.T, axis=1)[:, -2])
        groups[has] = group(units, max(faces.threshold, (faces.threshold + nearest) / 2))
    return groups


def without_lookalikes(margins: Floats, groups: Ids) -> Floats:
    """Put below the threshold each recurring face that matches clearly less than another face of the recording."""
    has = groups != NOBODY
    if np.isnan(margins[has]).all():
        return margins
    sizes = np.bincount(groups[has])
    means = np.bincount(groups[has], margins[has]) / sizes
    if not (recurring := sizes >= 3).any():
        return margins
    ceiling = np.where(recurring, means - means[recurring].max() + LOOKALIKE_GAP, np.inf)
    return np.where(has & (ceiling[groups] < 0), np.minimum(margins, ceiling[groups]), margins)


def voice_lead(voices: Likeness, clips: Ids, known: Floats, others: Ids, trust: Floats) -> Floats:
    """By how many deviations each clip's voice is nearer to the person's than to that of any of the `others`' faces.

    No voice is compared with a pool that holds it. Where nobody else has a voice, the lead is infinite.
    """
    units = np.nan_to_num(voices.of(clips))
    own = _pooled_cosine(units, known, np.ones(len(known)))
    best = np.full(len(clips), -np.inf)
    for other in np.unique(others[others != NOBODY]):
        members = others == other
        best = np.fmax(best, _pooled_cosine(units, units[members], trust[members]))
    return np.asarray((own - best) / voices.strangers[1])


def _pooled_cosine(units: Floats, members: Floats, weights: Floats) -> Floats:
    pools = ((units @ members.T < COPY) * weights) @ members
    lengths = np.linalg.norm(pools, axis=1)
    return np.asarray(np.vecdot(units, pools) / np.where(lengths > 0, lengths, np.nan))
