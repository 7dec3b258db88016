"""What a shared room adds to a likeness, measured on a person's own neighbours: adaptive score normalisation.

After Matějka et al., "Analysis of score normalization in multilingual speaker recognition". Here a cohort holds only
people who seem to have been recorded in the same room, so the rest of the collection has a say only through someone
who sounds as if they were.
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
ROOMFUL = 12  # people: in a large collection, any more only sound alike by chance
OF_ROOM = 0.5  # how much of the likeness to the nearest is the room. The rest is that they are the nearest.


def owed_to_room(cast: Cast, calibrations: Mapping[str, Calibration], name: str, given: Profiles) -> Floats:
    """By person, how many nats of the evidence of the one row `given` are explained by a room that it shares with them.

    An example that is as like a person's room-mates as like the person is merely one more of them. And the more of
    them there are, the more often one is like it by luck.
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
    cohorts, mates = _room_mates(cast, calibrations, contenders, sitting)

    excess = np.where(cohorts >= 0, cosines[cohorts] - calibration.strangers, 0)
    share = (OF_ROOM * sitting[contenders] * excess.mean(axis=1) / (1 - calibration.strangers)).clip(min=0)
    pairs = people.pairs(contenders, given, np.zeros_like(contenders))
    without_room = replace(pairs, cosine=(pairs.cosine - share) / (1 - share))
    luck = sitting[contenders] * np.log(mates.clip(1, ROOMFUL))
    owed[contenders] = calibration.evidence(pairs) - calibration.evidence(without_room) + luck
    return owed


def _room_mates(cast: Cast, calibrations: Mapping[str, Calibration], people: Ids, sitting: Floats) -> tuple[Ids, Ids]:
    """Those who have another face than each of `people`, and sound more as if from their room than not.

    The result is the nearest by voice, as (people, COHORT) with -1 for none, and how many there are.
    """
    faces, voices, voice = cast.profiles["face"], cast.profiles["voice"], calibrations["voice"]
    others = np.flatnonzero((sitting > 0.5) & faces.present & voices.present)
    cosines = voices.mean[people] @ voices.mean[others].T  # (people, others)
    sound_alike = cosines > (voice.strangers + voice.in_one_room().strangers) / 2
    rows, columns = np.nonzero(sound_alike)
    evidence = calibrations["face"].evidence(faces.pairs(people[rows], faces, others[columns]), same_room=1)
    sound_alike[rows, columns] = evidence < STRICTNESS

    cohorts = np.full((len(people), COHORT), -1)
    for row, alike in enumerate(sound_alike):
        nearest = others[alike][best_first(cosines[row, alike], COHORT)]
        cohorts[row, : len(nearest)] = nearest
    return cohorts, sound_alike.sum(axis=1)
