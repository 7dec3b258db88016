"""The other people of a collection. A face or a voice that one of them explains better is not the person's."""

import numpy as np

from personsearch.identity.cohort import COPY
from personsearch.identity.likeness import NOBODY, Description, Likeness, group, nearest_cosine
from personsearch.retrieval.arrays import Floats, Ids, Mask, best_first

RECURRING = 3  # clips
MOST_COMPARED = 500
ON_SCREEN = 0.8  # times the link: the prior that a face speaks. Below a half, so that the face alone never decides.
STRANGER = 0.3  # of the rest, the share of speakers who are never shown
ROUNDS = 3


def face_groups(faces: Likeness, clips: Ids) -> Ids:
    """A group for each clip, or NOBODY without a face.

    People keep their look through a recording, so these groups can be tighter than a match across recordings.
    """
    has = faces.vectors.present[clips]
    groups, units = np.where(has, 0, NOBODY), faces.of(clips[has])
    if len(units) > 1:
        groups[has] = group(units, max(faces.threshold, (faces.threshold + nearest_cosine(units)) / 2))
    return groups


def without_lookalikes(faces: Likeness, margins: Floats, sure: float) -> Floats:
    """Put below the threshold each face that recurs in the collection and, all in all, is no `sure` match."""
    ids = np.flatnonzero((margins > -2) & (faces.trust > 0.75))
    ids = ids[best_first(margins[ids], MOST_COMPARED)]
    groups = face_groups(faces, ids)
    sizes = np.bincount(groups)
    means = np.bincount(groups, margins[ids]) / sizes
    ceiling = np.where((sizes >= RECURRING) & (means < sure), means - sure, np.inf)
    margins[ids] = np.minimum(margins[ids], ceiling[groups])
    return margins


def speaker_margins(known: Description, clips: Ids, groups: Ids, shown: Mask, link: Floats) -> Floats:
    """For each clip of a recording, the evidence that the person speaks and not another face's owner or a stranger.

    Each face gets the pooled voice of the turns that it probably speaks, and the turns are shared out anew
    (expectation maximisation). Choosing among a few people in one room takes less likeness than the threshold asks.
    """
    from scipy.special import logsumexp

    voices = known.likeness
    speaks = voices.vectors.present[clips]
    units = np.vstack([np.nan_to_num(voices.of(clips)), known.units])
    cosines = units @ units.T
    copies = cosines >= COPY
    weights = np.append(voices.trust[clips] * speaks, known.trust) / copies.sum(axis=1).clip(min=1)
    others = np.unique(groups[~shown & (groups != NOBODY)])
    faces = np.column_stack([shown, (groups[:, None] == others) & ~shown[:, None]]) * ON_SCREEN * link[:, None]
    faces = np.minimum(copies[: len(clips), : len(clips)] @ faces, ON_SCREEN * link[:, None])  # all seen in the turn
    faces /= np.maximum(faces.sum(axis=1, keepdims=True) / ON_SCREEN, 1)
    rest = 1 - faces.sum(axis=1, keepdims=True)
    prior = np.hstack([np.where(faces > 0, faces, rest * (1 - STRANGER) / faces.shape[1]), rest * STRANGER])
    shares = np.vstack([faces, np.eye(1, faces.shape[1]).repeat(len(known), axis=0)])
    shares[: len(clips), 0] = 0
    for _ in range(ROUNDS):
        odds = np.log(prior)
        odds[:, :-1] += _log_ratios(voices, cosines, ~copies, shares * weights[:, None])[: len(clips)]
        shares[: len(clips)] = np.exp(odds - logsumexp(odds, axis=1, keepdims=True))[:, :-1]
    lead = odds[:, 0] - logsumexp(odds[:, 1:], axis=1)
    return np.where(speaks, lead * voices.strangers[1] / (voices.threshold - voices.strangers[0]), np.nan)


def _log_ratios(voices: Likeness, cosines: Floats, apart: Mask, pools: Floats) -> Floats:
    """For each voice and pool, how much likelier its cosine is for one speaker than for two. No voice meets itself."""
    usual, deviation = voices.strangers
    inside = ~apart @ pools  # the part of each pool that is this very voice
    count, dot = pools.sum(axis=0) - inside, (cosines * apart) @ pools
    length = np.sqrt(np.maximum((pools * (cosines @ pools)).sum(axis=0) - 2 * inside * dot - inside**2, 1e-6))
    z = (dot - usual * count) / length / deviation
    # Two turns of one speaker are about as alike as the threshold, and a pool of several is nearer.
    expected = np.minimum(count, 1) * count * (voices.threshold - usual) / length / deviation
    return np.asarray(expected * (z - expected / 2))
