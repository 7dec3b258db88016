"""Who speaks: the evidence, from shared time and from lips, that a voice belongs to a face."""

import numpy as np

from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.retrieval.arrays import Floats, Ids

CAST = 4  # people in a scene, any of whom could be the speaker who is not shown
SURE = 4.0  # nats beyond which a tie grows slowly, as the turns of one scene are not independent


def speaking_odds(seen: Observations, parameters: Parameters) -> Floats:
    """By clip, the odds that its face is its speaker's, from that clip alone."""
    before = np.where(seen.faces > 1, parameters.on_screen, parameters.unedited)
    return np.asarray(before * seen.prominence * np.exp(seen.lips))


def ties(seen: Observations, face: Ids, voice: Ids, count: int, parameters: Parameters) -> tuple[Ids, Floats]:
    """The pairs of a face's group and a voice's that share time, as two rows, and the log odds that each is a person.

    `face` and `voice` are each clip's groups.
    """
    both, turn = (face >= 0) & (voice >= 0), seen.unit["voice"]
    by_turn, place = np.unique([face[both], voice[both], turn[both]], axis=1, return_inverse=True)
    # A face that has another voice already is no rival to the others on screen.
    taken, number = both & (face != voice) & np.isin(face, voice), np.unique(turn, return_inverse=True)[1]
    rest = np.where(taken, 1, 1 - np.bincount(number, seen.prominence * taken)[number]).clip(0.25)
    odds = np.bincount(place, (speaking_odds(seen, parameters) / rest)[both])
    filmed = seen.distinct("voice", seen.faces > 0)
    pairs, place = np.unique(by_turn[:2], axis=1, return_inverse=True)
    shown = np.bincount(place, np.log1p(CAST * odds / parameters.off_screen))
    turns = np.bincount(voice[filmed] + 1, minlength=count + 1)[pairs[1] + 1]
    score = shown + turns * np.log(parameters.off_screen) - np.log(CAST)
    return pairs, np.minimum(score, SURE * np.log1p(score.clip(0) / SURE))
