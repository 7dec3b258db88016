"""One face with many voices: a sign of people whom the face encoder cannot tell apart, such as drawn ones."""

import numpy as np

from personsearch import sizes
from personsearch.identity.calibration import Calibration
from personsearch.identity.cast import NOBODY
from personsearch.identity.groups import Groups
from personsearch.identity.linkage import clusters
from personsearch.identity.neighbours import members
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats, Ids, Mask

FEWEST_TURNS, MOST_TURNS = 8, 100  # that are compared
TWIN = 0.9  # how far up the gap another turn must be, for a voice to count as well established
COPY = 0.93  # the cosine from which it is rather the same words again, as in a repeat
CLEAR = 0.7  # the reliability under which a turn may differ from its own speaker
DISCORD = 0.05  # the share of pairs of such turns that are two voices: none for real people, a tenth for drawn ones


def divided_crowds(groups: Groups) -> tuple[Groups, Mask]:
    """The groups, with each crowd divided by a standard of its own; and by track, whether it was in one."""
    if len(groups.pieces) < 2:
        return groups, np.zeros(0, bool)
    tracks, turns = groups.pieces["face"], groups.pieces["voice"]
    face, voice, count = groups.member["face"].copy(), groups.member["voice"].copy(), groups.count
    track_of_turn, face_of_turn = tracks.of_clip[turns.clip], groups.of_clips("face")[turns.clip]
    is_shown = (voice != NOBODY) & (face_of_turn == voice) & (turns.profiles.reliability >= CLEAR)
    shown_turns = members(np.where(is_shown, voice, count), count + 1)[:-1]

    in_crowd = np.zeros(len(tracks), bool)
    for person, own_turns in enumerate(shown_turns):
        if len(own_turns) < FEWEST_TURNS:
            continue
        sample = own_turns[:: -(-len(own_turns) // MOST_TURNS)]
        if _discord(turns.profiles[sample], groups.observations.calibrations["voice"]) > DISCORD:
            own_tracks = np.flatnonzero(face == person)
            in_crowd[own_tracks], face[own_tracks], voice[voice == person] = True, NOBODY, NOBODY
            founders = own_tracks[:: -(-len(own_tracks) // sizes.COMPARED_IN_FULL)]  # the rest are assigned later
            face[founders] = count + _lookalikes(tracks.profiles.mean[founders])
            voice[own_turns], count = face[track_of_turn[own_turns]], int(face.max()) + 1
    return (groups.having({"face": face, "voice": voice}) if in_crowd.any() else groups), in_crowd


def _discord(turns: Profiles, calibration: Calibration) -> float:
    """Of the turns that have a near twin, the share of pairs that are likelier two voices than one."""
    cosines = turns.mean @ turns.mean.T
    has_twin = ((cosines > calibration.strangers + TWIN * calibration.gap) & (cosines < COPY)).any(axis=1)
    if np.count_nonzero(has_twin) < FEWEST_TURNS:
        return 0.0
    return float(np.mean(calibration.evidence(turns[has_twin].all_pairs(turns[has_twin])) < 0))


def _lookalikes(faces: Floats) -> Ids:
    """Clusters whose faces are more alike than halfway from the usual pair to the usual nearest neighbour."""
    cosines = faces @ faces.T
    nearest = (cosines - 2 * np.eye(len(faces))).max(axis=1)
    return clusters(cosines, least=(cosines.mean() + np.median(nearest)) / 2)
