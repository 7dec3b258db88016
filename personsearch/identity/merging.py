"""Joining groups that are one person, on the sum of all evidence: faces, voices and who is shown speaking."""

import numpy as np

from personsearch import sizes
from personsearch.identity.cast import NOBODY
from personsearch.identity.groups import Groups, looked_up, products
from personsearch.identity.neighbours import distinct_pairs, nearest
from personsearch.identity.pairing import evidence_of_picture
from personsearch.identity.priors import ROOM_OF_SCENE, STRICTNESS, added_up, odds_anywhere, one_sitting
from personsearch.retrieval.arrays import Floats, Ids, Mask

LEVELS = (6.0, 3.0, 1.5, 0.0)  # log odds: the surest merges come first, so that doubtful ones are judged on more
BEYOND_DOUBT = 3.0  # the log odds from which a group joins its best match, even if that has a better one
HOPELESS = -6.0  # the log odds under which a pair is not judged again until one of the two has grown
MOST_ROUNDS = 8  # at each level


def merged(groups: Groups) -> Groups:
    """Round by round, groups that are each other's best match are joined, if that is likelier right than not."""
    changed: Mask | bool = True
    one, other, log_odds = _judged_pairs(groups, changed, np.empty((2, 0), np.intp))
    for level in LEVELS:
        for _ in range(MOST_ROUNDS):
            if not (sure := log_odds > level).any():
                break
            target = _targets(groups, one[sure], other[sure], log_odds[sure])
            groups = groups.moved(target)
            number = np.unique(target, return_inverse=True)[1]  # by former group
            if groups.count > sizes.COMPARED_IN_FULL:  # of many, only those that have grown look for new matches
                changed, still_open = np.bincount(number) > 1, number[np.array([one, other])[:, log_odds > HOPELESS]]
            else:
                changed, still_open = True, np.empty((2, 0), np.intp)
            one, other, log_odds = _judged_pairs(groups, changed, still_open)
    return groups


def _judged_pairs(groups: Groups, changed: Mask | bool, still_open: Ids) -> tuple[Ids, Ids, Floats]:
    """The pairs of groups that are alike or share time, and the log odds that each is one person."""
    candidates = [still_open, *(nearest(profiles, profiles, changed) for profiles in groups.profiles.values())]
    if len(groups.pieces) == 2:
        candidates.append(np.array([groups.member["voice"][groups.picture.turn], groups.picture.person]))
    first, second = np.sort(np.hstack(candidates), axis=0)
    valid = (first != NOBODY) & (first != second)
    one, other, _ = distinct_pairs(first[valid], second[valid])

    has_face = groups.has("face")
    likeness = {name: _likeness(groups, name, one, other) for name in groups.pieces}
    log_odds = _log_prior(groups, one, other) + added_up(likeness, has_face[one] & has_face[other])
    if "face" in groups.pieces:
        log_odds += np.log(groups.parameters.mirrors) * (looked_up(groups.in_one_frame, one, other) > 0)
    if len(groups.pieces) == 2:
        one_face = has_face[one] != has_face[other]
        face, voice = np.where(has_face[one], [one, other], [other, one])[:, one_face]
        log_odds[one_face] += evidence_of_picture(groups, voice, face)
    return one, other, log_odds


def _likeness(groups: Groups, name: str, one: Ids, other: Ids) -> Floats:
    """The evidence of two groups' faces, or of their voices, allowing for the room that they may share."""
    profiles, by_scene = groups.profiles[name], groups.weight_by_scene[name]
    weights = profiles.weight[one] * profiles.weight[other]
    in_one_scene = products(by_scene, one, by_scene, other) / weights.clip(1e-9)  # a share of their members' pairs
    sitting = one_sitting(groups.profiles)
    same_room = np.maximum(ROOM_OF_SCENE * in_one_scene, sitting[one] * sitting[other])
    return groups.observations.calibrations[name].evidence(profiles.pairs(one, profiles, other), same_room)


def _log_prior(groups: Groups, one: Ids, other: Ids) -> Floats:
    """A merge is not undone by its own members, so it takes more than it does to place a single track or turn."""
    parameters, present = groups.parameters, groups.is_present
    scenes = np.diff(present.indptr)
    shared_scenes = products(present, one, present, other) / np.minimum(scenes[one], scenes[other])
    faces = groups.has("face")[one].astype(int) + groups.has("face")[other]
    # Two faces of one scene are likelier a dialogue's two sides than one person's, so they get no more than others.
    rivals_in_scene = np.array([parameters.in_scene, parameters.seen_in_scene, parameters.strangers])[faces]
    anywhere = odds_anywhere(np.maximum(groups.size[one], groups.size[other]), parameters) / np.exp(STRICTNESS)
    return np.asarray(np.log(anywhere + shared_scenes / rivals_in_scene))


def _targets(groups: Groups, one: Ids, other: Ids, log_odds: Floats) -> Ids:
    """By group, the one that it becomes part of in this round, which may be itself."""
    order = np.argsort(-log_odds, kind="stable")
    matched, first_mention = np.unique(np.column_stack([one[order], other[order]]), return_index=True)
    best_pair = order[first_mention // 2]
    best, best_log_odds = np.arange(groups.count), np.zeros(groups.count)
    best[matched], best_log_odds[matched] = one[best_pair] + other[best_pair] - matched, log_odds[best_pair]

    is_mutual = best[best] == np.arange(groups.count)
    # A lead is the best match of many, and would take a round for each. But two voices must not both claim a mute face.
    is_compared = np.all([groups.has(name)[best] | ~groups.has(name) for name in groups.pieces], axis=0)
    joins = (groups.rank > groups.rank[best]) & (is_mutual | (is_compared & (best_log_odds > BEYOND_DOUBT)))
    joins &= ~joins[best]
    return np.where(joins, best, np.arange(groups.count))
