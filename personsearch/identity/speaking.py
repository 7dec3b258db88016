"""Who speaks: the evidence, from the picture alone, that a turn is the voice of a face."""

from dataclasses import dataclass

import numpy as np

from personsearch.identity.encoders import Records
from personsearch.identity.neighbours import distinct_pairs
from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.retrieval.arrays import Floats, Ids

# The median `motion` of a mouth that speaks and of one that rests, and the standard deviation of their logarithms.
SPEAKING, RESTING, MOTION_DEVIATION = 0.2, 0.027, 0.7
LIVELY_LISTENERS = 0.35  # the share of listeners who laugh, nod or turn as much as a speaker moves
WATCHED = 3.0  # seconds, under which a mouth's motion counts for less
STILL_SPEAKERS = 0.02  # the share of speakers whose mouth is too small, dark or covered to show it
MOST_SYNCHRONY = 20.0  # nats, which leave no doubt, and whose odds do not overflow


def evidence_of_motion(motion: Floats) -> Floats:
    """The log-likelihood ratio of a speaker's mouth against a listener's. It is 0 where it was not measured."""
    log_motion = np.log(np.clip(motion, RESTING / 2, 2 * SPEAKING))
    moving, resting = (
        np.exp(-((log_motion - np.log(median)) ** 2) / MOTION_DEVIATION**2 / 2) for median in (SPEAKING, RESTING)
    )
    speaker = (1 - STILL_SPEAKERS) * moving + STILL_SPEAKERS * resting
    listener = LIVELY_LISTENERS * moving + (1 - LIVELY_LISTENERS) * resting
    return np.asarray(np.nan_to_num(np.log(speaker / listener)))


def speaking_odds(staging: Records, parameters: Parameters) -> Floats:
    """By clip, how much likelier its picture is if the turn is its face's than if the speaker is never shown."""
    framing = np.where(staging["is_whole_recording"], parameters.unedited, parameters.on_screen)
    moves = evidence_of_motion(staging["motion"]) * np.minimum(staging["seconds"] / WATCHED, 1)
    in_step = np.nan_to_num(staging["synchrony"]).clip(max=MOST_SYNCHRONY)
    return np.asarray(framing * staging["prominence"] * np.exp(moves + in_step) * staging["is_speech"])


@dataclass(frozen=True)
class Picture:
    """What the picture says of each turn, given whose the faces are. Its evidence is against an unseen speaker."""

    off_screen: Floats  # by turn: the evidence for someone who has a face, and is not shown
    turn: Ids  # with `person`, each pair of a turn and someone who is shown during it
    person: Ids
    gain: Floats  # for each pair: how much more evidence there is than if the person were not shown

    @classmethod
    def of(cls, observations: Observations, face: Ids, turn: Ids, turns: int, parameters: Parameters) -> "Picture":
        """`face` is the person of each clip's face and `turn` the number of its turn, each -1 for none."""
        staging = observations.staging
        # Where the picture shows nobody in particular, such as the back of a head, the speaker may be anyone.
        unrecognised = np.bincount(turn + 1, staging["prominence"] * (face < 0), turns + 1)[1:].clip(max=1)
        if_not_shown = parameters.off_screen + (1 - parameters.off_screen) * unrecognised
        scene_has_faces = np.bincount(staging["scene"], staging["visible"]) > 0
        if_not_shown[turn[(turn >= 0) & ~scene_has_faces[staging["scene"]]]] = 1  # as on the radio

        both = np.flatnonzero((face >= 0) & (turn >= 0))
        staging, face, turn = staging[both], face[both], turn[both]
        pair_turn, pair_person, pair = distinct_pairs(turn, face)
        out_of_view = 1 - np.bincount(pair, staging["visible"]).clip(max=1)
        if_shown = np.bincount(pair, speaking_odds(staging, parameters)) + out_of_view * if_not_shown[pair_turn]
        gain = np.log(if_shown.clip(1e-9) / if_not_shown[pair_turn])
        return cls(np.log(if_not_shown), pair_turn, pair_person, gain)
