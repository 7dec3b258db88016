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

BESIDE = (-2, -1, 0, 1, 2)  # the clips around a piece's, whose people are candidates however unlike it they are
MOST_LOG_ODDS = 500.0  # beyond which an exponential overflows
SEEN_PER_HEARD = 2.0  # footage shows more strangers than it lets speak
VOICE_FOR_FACE = 3.0  # nats: the most that speaking with a person's voice says for a face


def reassigned(groups: Groups, settled: Mapping[str, Floats] | None = None) -> Groups:
    """With every track and turn in its likeliest group, or in a new one of its own.

    `settled` has the certainty of each piece that stays where it is, and NaN for the others.
    """
    likeliest, certainty, count = {}, {}, groups.count
    for name, pieces in groups.pieces.items():
        kept = settled[name] if settled else np.full(len(pieces), np.nan)
        is_asked = np.isnan(kept)
        best, probability = _likeliest(groups, name, is_asked)
        likeliest[name] = np.where(is_asked, best, groups.member[name])
        certainty[name] = np.where(is_asked, probability, kept)
        new = np.flatnonzero(likeliest[name] == NEW)
        likeliest[name][new], count = count + np.arange(len(new)), count + len(new)
    return groups.having(likeliest, certainty)


def _likeliest(groups: Groups, name: str, is_asked: Mask) -> tuple[Ids, Floats]:
    """For each piece of a modality, its likeliest group and the probability of that. Its own is judged without it.

    Against the groups stands someone new, with odds of 1. A piece that is all there is of its group is that someone.
    """
    pieces, member = groups.pieces[name], groups.member[name]
    piece, person = _candidates(groups, name, is_asked)
    is_member = member[piece] == person
    pairs = pieces.profiles.against_rest(piece, groups.profiles[name], person, is_member)
    log_odds = _prior_and_likeness(groups, name, piece, person, pairs, pairs.one.weight * is_member)
    log_odds += _evidence_of_picture(groups, name, piece, person)
    odds = np.exp(log_odds.clip(max=MOST_LOG_ODDS))

    is_first = ~pairs.other.present  # the group has no other of this modality
    is_founder = np.bincount(piece, is_first & is_member, len(pieces)) > 0
    is_grouped = member[piece] != NOBODY
    # Whether a face and a voice go together is for merging to say. And two founders must not just change places.
    odds[~is_member & is_grouped & is_first] = 0
    odds[~is_member & is_founder[piece] & (groups.rank[person] > groups.rank[member[piece]])] = 0
    total = 1 + np.bincount(piece, odds, len(pieces))
    probability = (odds + (is_first & is_member)) / total[piece]

    best, certainty = np.full(len(pieces), NOBODY), np.zeros(len(pieces))
    order = np.argsort(probability, kind="stable")  # the last to be written is the likeliest
    best[piece[order]], certainty[piece[order]] = person[order], probability[order]
    is_new = (1 / total > 0.5) & ~is_founder & pieces.can_found & groups.observations.neural
    return np.where(is_new, NEW, best), np.where(is_new, 1 / total, certainty)


def _candidates(groups: Groups, name: str, is_asked: Mask) -> tuple[Ids, Ids]:
    """Pairs of a piece and a group: the most alike, and those that are seen or heard around it, its own among them."""
    pieces, file = groups.pieces[name], groups.observations.staging["file"]
    found = [nearest(pieces.profiles, groups.profiles[name], is_asked)]
    clips = np.flatnonzero(pieces.by_clip(is_asked, False))
    for people in map(groups.of_clips, groups.pieces):
        for step in BESIDE:
            beside = (clips + step).clip(0, len(file) - 1)
            adds_someone = (file[beside] == file[clips]) & ((people[beside] != people[clips]) | (step == 0))
            found.append(
                np.array([pieces.of_clip[clips], people[beside]])[:, adds_someone & (people[beside] != NOBODY)]
            )
    piece, person = np.hstack(found)
    return distinct_pairs(piece, person)[:2]


def _prior_and_likeness(groups: Groups, name: str, piece: Ids, person: Ids, pairs: Pairs, own_weight: Floats) -> Floats:
    """`own_weight` is what each piece itself adds to its pair's group."""
    parameters, scene = groups.parameters, groups.pieces[name].scene[piece]
    weight_in_scene = looked_up(groups.weight_by_scene[name], person, scene) - own_weight
    odds_in_scene = (weight_in_scene > NOTHING) / parameters.in_scene
    for other in groups.pieces.keys() - {name}:
        rivals = parameters.seen_in_scene if other == "face" else parameters.in_scene
        odds_in_scene[looked_up(groups.in_scene[other], person, scene) > 0] = 1 / rivals
    reliability = pairs.one.reliability * groups.observations.neural
    anywhere = odds_anywhere(groups.size[person] - own_weight, parameters, reliability)
    log_prior = np.log(odds_in_scene + (anywhere / SEEN_PER_HEARD if name == "face" else anywhere))

    share_in_scene = (weight_in_scene / pairs.other.weight.clip(NOTHING)).clip(0, 1)
    return np.asarray(
        log_prior + groups.observations.calibrations[name].evidence(pairs, ROOM_OF_SCENE * share_in_scene)
    )


def _evidence_of_picture(groups: Groups, name: str, piece: Ids, person: Ids) -> Floats:
    """For each pair of a piece and a group, what the piece's clips say: who is beside it, and who speaks."""
    pieces, shape = groups.pieces[name], (len(groups.pieces[name]), groups.count)
    if name == "voice":
        picture = groups.picture
        gain = looked_up(table(picture.turn, picture.person, picture.gain, shape), piece, person)
        return np.asarray(groups.has("face")[person] * (picture.off_screen[piece] + gain))
    track, other_track = pieces.in_one_frame
    beside = table(track, groups.member["face"][other_track], np.ones(len(track)), shape)
    odds = speaking_odds(groups.observations.staging, groups.parameters)
    speaks_as = looked_up(table(pieces.of_clip, groups.of_clips("voice"), odds, shape), piece, person)
    in_one_frame = looked_up(beside, piece, person) > 0
    return np.asarray(np.log(groups.parameters.mirrors) * in_one_frame + np.log1p(speaks_as).clip(max=VOICE_FOR_FACE))
