"""Whether a group's voice is that of its face, and whether anything has checked that."""

import numpy as np

from personsearch.identity.cast import NOBODY
from personsearch.identity.groups import Groups, looked_up, products, table
from personsearch.identity.neighbours import distinct_pairs
from personsearch.identity.priors import sigmoid
from personsearch.retrieval.arrays import Floats, Ids, Mask

PICTURE_AGAINST = -3.0  # nats: the most that the picture can say against a voice, since some people narrate
IN_STEP = 1.0  # nats of synchrony that check a pairing


def evidence_of_picture(groups: Groups, voice: Ids, face: Ids) -> Floats:
    """For each pair of groups: that the turns of the first are the speech of the second's face, and not of someone
    who is never shown."""
    picture, turns, speaker = groups.picture, groups.pieces["voice"], groups.member["voice"]
    seen_in, shape = groups.in_scene["face"], groups.in_scene["face"].shape
    off_screen = table(speaker, turns.scene, picture.off_screen, shape)  # (groups, scenes)
    gains = table(speaker[picture.turn], picture.person, picture.gain, (groups.count, groups.count))

    off_screen_nearby = products(off_screen, voice, seen_in, face)
    nearby = off_screen_nearby + looked_up(gains, voice, face)
    elsewhere = off_screen.sum(axis=1)[voice] - off_screen_nearby
    # What misleads in one turn, such as a face that is too small to read, does so in the next too.
    turns_nearby = products(table(speaker, turns.scene, np.ones(len(turns)), shape), voice, seen_in, face)
    evidence = nearby / np.sqrt(turns_nearby.clip(1)) + elsewhere.clip(PICTURE_AGAINST)
    return np.asarray(evidence.clip(PICTURE_AGAINST))


def pairing(groups: Groups) -> Floats:
    """By group, the probability that its voice is that of its face. It is 1 for a group that lacks either.

    Against the face stand someone who is never shown, and the other faces on screen that have no voice.
    """
    probability = np.ones(groups.count)
    if not len(both := np.flatnonzero(groups.has("face") & groups.has("voice"))):
        return probability
    speaker, shown = groups.member["voice"][groups.picture.turn], groups.picture.person
    is_rival = (speaker != NOBODY) & ~groups.has("voice")[shown]
    voice, rival, _ = distinct_pairs(speaker[is_rival], shown[is_rival])
    against = np.full(groups.count, np.log(groups.parameters.seen_in_scene))
    np.logaddexp.at(against, voice, evidence_of_picture(groups, voice, rival))
    probability[both] = sigmoid(evidence_of_picture(groups, both, both) - against[both])
    return probability


def is_checked(groups: Groups) -> Mask:
    """By group, whether its lips were in step with its voice, or the two came together in more than one file.

    A mouth that merely moves is no check: the voice may be a commentator's, or a dub. A recording that was indexed as
    one clip is taken at the user's word.
    """
    face, staging = groups.of_clips("face"), groups.observations.staging
    together = (face != NOBODY) & (face == groups.of_clips("voice"))
    person, staging = face[together], staging[together]
    synchrony = np.bincount(person, np.nan_to_num(staging["synchrony"]), groups.count)
    whole_recordings = np.bincount(person, staging["is_whole_recording"], groups.count)
    files = table(person, staging["file"], np.ones(len(person)), (groups.count, staging["file"].max(initial=0) + 1))
    in_several_files = np.diff(files.indptr) > 1
    has_both = groups.has("face") & groups.has("voice")
    return np.asarray(~has_both | (synchrony >= IN_STEP) | (whole_recordings > 0) | in_several_files)


def with_loose_voices_apart(groups: Groups) -> Groups:
    """An unchecked pairing holds only where the face is seen, and an unlikely one nowhere.

    The turns that it does not hold for become a person of their own, who is only heard.
    """
    if len(groups.pieces) < 2:
        return groups
    turns, speaker = groups.pieces["voice"], groups.likeliest["voice"]
    held = np.flatnonzero(speaker != NOBODY)
    person = speaker[held]
    is_seen = looked_up(groups.in_scene["face"], person, turns.scene[held]) > 0
    holds = (pairing(groups)[person] >= 0.5) & (is_checked(groups)[person] | is_seen)
    speaker = speaker.copy()
    speaker[held[~holds]] += groups.count
    return groups.having(groups.likeliest | {"voice": speaker}, groups.certainty)
