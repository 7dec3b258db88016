"""How likely two things are to be one person before their likeness is known, and how faces and voices add up."""

from collections.abc import Mapping

import numpy as np

from personsearch.identity.parameters import Parameters
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats, Mask

STRICTNESS = 1.5  # nats more than it takes to beat the strangers, for a decision that binds a whole group
REGULAR = 20.0  # tracks and turns, from which more of them make a person no likelier
POPULARITY = 0.6  # the power of that number by which they do
CLEARLY_DIFFERENT = -2.0  # nats of two faces, under which no voice can speak for them
VOICE_AGAINST = -3.0  # nats: the most that two voices can say against two faces, since one may be another's
ROOM_OF_SCENE = 0.7  # the probability that two things of one scene were recorded in one room
MANY_SITTINGS, ONE_SITTING = 0.6, 0.85  # the coherence of a person's faces over the years, and in one sitting
UNSEEN_SITTING = 0.7  # the probability of one sitting for someone who is only heard


def odds_anywhere(size: Floats, parameters: Parameters, reliability: Floats | float = 1.0) -> Floats:
    """The prior odds for a person who has `size` tracks and turns, against someone new.

    Someone who appears often is likelier. That says less of a track or a turn whose `reliability` is low, or a lead
    would get every back of a head.
    """
    return np.asarray(np.clip(size, 1, REGULAR) ** (POPULARITY * reliability) / parameters.strangers)


def one_sitting(people: Mapping[str, Profiles]) -> Floats:
    """By person, the probability that they were recorded in one sitting. Only then can a room explain a likeness."""
    if "face" not in people:
        return np.full(len(people["voice"]), UNSEEN_SITTING)
    by_coherence = np.interp(people["face"].coherence, [MANY_SITTINGS, ONE_SITTING], [0, 1])
    return np.where(people["face"].present, by_coherence, UNSEEN_SITTING)


def added_up(evidence: Mapping[str, Floats], two_faces: Mask) -> Floats:
    """The sum of the face's and the voice's evidence. Where there are `two_faces`, they have the last word."""
    if len(evidence) < 2:
        return np.asarray(sum(evidence.values()))
    face, voice = evidence["face"], evidence["voice"]
    bounded = np.clip(voice, VOICE_AGAINST, np.where(face < CLEARLY_DIFFERENT, 0, np.inf))
    return np.asarray(face + np.where(two_faces, bounded, voice))


def sigmoid(log_odds: Floats) -> Floats:
    """SciPy's `expit`, which takes too long to import for a first page."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds, float) / 2))


def logit(probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probability) - np.log1p(-probability))
