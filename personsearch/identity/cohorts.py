"""What a shared room adds to a likeness, measured on a person's own neighbours: adaptive score normalisation.

After Matějka et al., "Analysis of score normalization in multilingual speaker recognition". Here a cohort holds only
people who seem to have been recorded in the same room, so the rest of the collection has no say.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from personsearch.identity.calibration import Calibration
from personsearch.identity.cast import Cast
from personsearch.identity.priors import STRICTNESS, one_sitting
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats, Ids, best_first

CONTENDERS = 30  # the best matches, which alone are worth correcting
COHORT = 2  # people
OF_ROOM = 0.8  # how much of the likeness to the nearest is the room. The rest is that they are the nearest.


def owed_to_room(cast: Cast, calibrations: Mapping[str, Calibration], name: str, given: Profiles) -> Floats:
    """By person, how many nats of the evidence of the one row `given` are explained by a room that it shares with them.

    An example that is as like a person's room-mates as like the person is merely one more of them.
    """
    owed = np.zeros(len(cast), np.float32)
    if len(cast.profiles) < 2 or not calibrations["voice"].room:
        return owed
    people, calibration, sitting = cast.profiles[name], calibrations[name], one_sitting(cast.profiles)
    sitting = np.maximum(sitting, given.narrowband[0] * (people.narrowband > 0))  # a line is a room too
    cosines = people.mean @ given.mean[0]
    # Without a face, there is no telling a person's room-mates from other parts of the same person.
    known = np.flatnonzero(cast.has("face") & cast.has("voice"))
    contenders = known[best_first(cosines[known], CONTENDERS)]
    cohorts = _room_mates(cast, calibrations, contenders, sitting)  # (contenders, COHORT), with -1 for none

    excess = np.where(cohorts >= 0, cosines[cohorts] - calibration.strangers, 0)
    share = (OF_ROOM * sitting[contenders] * excess.mean(axis=1) / (1 - calibration.strangers)).clip(min=0)
    pairs = people.pairs(contenders, given, np.zeros_like(contenders))
    without_room = replace(pairs, cosine=(pairs.cosine - share) / (1 - share))
    owed[contenders] = calibration.evidence(pairs) - calibration.evidence(without_room)
    return owed


def _room_mates(cast: Cast, calibrations: Mapping[str, Calibration], people: Ids, sitting: Floats) -> Ids:
    """For each of `people`, the nearest by voice of those who have another face and sound as if from one room."""
    faces, voices, voice = cast.profiles["face"], cast.profiles["voice"], calibrations["voice"]
    others = np.flatnonzero((sitting > 0.5) & faces.present & voices.present)
    cosines = voices.mean[people] @ voices.mean[others].T  # (people, others)
    sound_alike = cosines > voice.room + (1 - voice.room) * voice.strangers
    rows, columns = np.nonzero(sound_alike)
    evidence = calibrations["face"].evidence(faces.pairs(people[rows], faces, others[columns]), same_room=1)
    sound_alike[rows, columns] = evidence < STRICTNESS

    mates = np.full((len(people), COHORT), -1)
    for row, alike in enumerate(sound_alike):
        nearest = others[alike][best_first(cosines[row, alike], COHORT)]
        mates[row, : len(nearest)] = nearest
    return mates
