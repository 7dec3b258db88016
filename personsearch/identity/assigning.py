"""Each track and each turn on its own: whose it most likely is, and how likely."""

from collections.abc import Mapping

import numpy as np

from personsearch.identity.cast import NEW, NOBODY
from personsearch.identity.groups import Groups, looked_up, table
from personsearch.identity.neighbours import distinct_pairs, nearest
from personsearch.identity.priors import ROOM_OF_SCENE, odds_anywhere
from personsearch.identity.profiles import NOTHING, Pairs
from personsearch.identity.speaking import speaking_odds
from personsearch.retrieval.arrays import Floats, Ids, Mask

BESIDE = (-2, -1, 0, 1, 2)  # the clips around a unit's, whose people are candidates however unlike it they are
MOST_LOG_ODDS = 500.0  # beyond which an exponential overflows
SEEN_PER_HEARD = 2.0  # footage shows more strangers than it lets speak
VOICE_FOR_FACE = 3.0  # nats: the most that speaking with a person's voice says for a face


def reassigned(groups: Groups, settled: Mapping[str, Floats] | None = None) -> Groups:
    """With every track and turn in its likeliest group, or in a new one of its own.

    `settled` has the certainty of each unit that stays where it is, and NaN for the others.
    """
    likeliest, certainty, count = {}, {}, groups.count
    for name, units in groups.units.items():
        kept = settled[name] if settled else np.full(len(units), np.nan)
        is_asked = np.isnan(kept)
        best, probability = _likeliest(groups, name, is_asked)
        likeliest[name] = np.where(is_asked, best, groups.member[name])
        certainty[name] = np.where(is_asked, probability, kept)
        new = np.flatnonzero(likeliest[name] == NEW)
        likeliest[name][new], count = count + np.arange(len(new)), count + len(new)
    return groups.having(likeliest, certainty)


def _likeliest(groups: Groups, name: str, is_asked: Mask) -> tuple[Ids, Floats]:
    """For each unit of a modality, its likeliest group and the probability of that. Its own is judged without it.

    Against the groups stands someone new, with odds of 1. A unit that is all there is of its group is that someone.
    """
    units, member = groups.units[name], groups.member[name]
    unit, person = _candidates(groups, name, is_asked)
    is_member = member[unit] == person
    pairs = units.profiles.against_rest(unit, groups.profiles[name], person, is_member)
    log_odds = _prior_and_likeness(groups, name, unit, person, pairs, pairs.one.weight * is_member)
    log_odds += _evidence_of_picture(groups, name, unit, person)
    odds = np.exp(log_odds.clip(max=MOST_LOG_ODDS))

    is_first = ~pairs.other.present  # the group has no other of this modality
    is_founder = np.bincount(unit, is_first & is_member, len(units)) > 0
    is_grouped = member[unit] != NOBODY
    # Whether a face and a voice go together is for merging to say. And two founders must not just change places.
    odds[~is_member & is_grouped & is_first] = 0
    odds[~is_member & is_founder[unit] & (groups.rank[person] > groups.rank[member[unit]])] = 0
    total = 1 + np.bincount(unit, odds, len(units))
    probability = (odds + (is_first & is_member)) / total[unit]

    best, certainty = np.full(len(units), NOBODY), np.zeros(len(units))
    order = np.argsort(probability, kind="stable")  # the last to be written is the likeliest
    best[unit[order]], certainty[unit[order]] = person[order], probability[order]
    is_new = (1 / total > 0.5) & ~is_founder & units.can_found & groups.observations.neural
    return np.where(is_new, NEW, best), np.where(is_new, 1 / total, certainty)


def _candidates(groups: Groups, name: str, is_asked: Mask) -> tuple[Ids, Ids]:
    """Pairs of a unit and a group: the most alike, and those that are seen or heard around it, its own among them."""
    units, file = groups.units[name], groups.observations.staging["file"]
    found = [nearest(units.profiles, groups.profiles[name], is_asked)]
    clips = np.flatnonzero(units.by_clip(is_asked, False))
    for people in map(groups.of_clips, groups.units):
        for step in BESIDE:
            beside = (clips + step).clip(0, len(file) - 1)
            adds_someone = (file[beside] == file[clips]) & ((people[beside] != people[clips]) | (step == 0))
            found.append(np.array([units.of_clip[clips], people[beside]])[:, adds_someone & (people[beside] != NOBODY)])
    unit, person = np.hstack(found)
    return distinct_pairs(unit, person)[:2]


def _prior_and_likeness(groups: Groups, name: str, unit: Ids, person: Ids, pairs: Pairs, own_weight: Floats) -> Floats:
    """`own_weight` is what each unit itself adds to its pair's group."""
    parameters, scene = groups.parameters, groups.units[name].scene[unit]
    weight_in_scene = looked_up(groups.weight_by_scene[name], person, scene) - own_weight
    odds_in_scene = (weight_in_scene > NOTHING) / parameters.in_scene
    for other in groups.units.keys() - {name}:
        rivals = parameters.seen_in_scene if other == "face" else parameters.in_scene
        odds_in_scene[looked_up(groups.in_scene[other], person, scene) > 0] = 1 / rivals
    reliability = pairs.one.reliability * groups.observations.neural
    anywhere = odds_anywhere(groups.size[person] - own_weight, parameters, reliability)
    log_prior = np.log(odds_in_scene + (anywhere / SEEN_PER_HEARD if name == "face" else anywhere))

    share_in_scene = (weight_in_scene / pairs.other.weight.clip(NOTHING)).clip(0, 1)
    return np.asarray(
        log_prior + groups.observations.calibrations[name].evidence(pairs, ROOM_OF_SCENE * share_in_scene)
    )


def _evidence_of_picture(groups: Groups, name: str, unit: Ids, person: Ids) -> Floats:
    """For each pair of a unit and a group, what the unit's clips say: who is beside it, and who speaks."""
    units, shape = groups.units[name], (len(groups.units[name]), groups.count)
    if name == "voice":
        picture = groups.picture
        gain = looked_up(table(picture.turn, picture.person, picture.gain, shape), unit, person)
        return np.asarray(groups.has("face")[person] * (picture.off_screen[unit] + gain))
    track, other_track = units.in_one_frame
    beside = table(track, groups.member["face"][other_track], np.ones(len(track)), shape)
    odds = speaking_odds(groups.observations.staging, groups.parameters)
    speaks_as = looked_up(table(units.of_clip, groups.of_clips("voice"), odds, shape), unit, person)
    in_one_frame = looked_up(beside, unit, person) > 0
    return np.asarray(np.log(groups.parameters.mirrors) * in_one_frame + np.log1p(speaks_as).clip(max=VOICE_FOR_FACE))
