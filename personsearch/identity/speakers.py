"""Who speaks: the evidence, from shared time and from lips, that a voice belongs to a face."""

import numpy as np

from personsearch.identity.neighbours import distinct_pairs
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
    its_face, its_turn, place = distinct_pairs(face[both], turn[both])
    its_voice = np.zeros_like(its_face)
    its_voice[place] = voice[both]
    # A face that has another voice already is no rival to the others on screen.
    taken, number = both & (face != voice) & np.isin(face, voice), turn + 1
    rest = np.where(taken, 1, 1 - np.bincount(number, seen.prominence * taken)[number]).clip(0.25)
    odds = np.bincount(place, (speaking_odds(seen, parameters) / rest)[both])
    # A face that is nobody in particular, such as the back of a head, may be anyone's who is not shown otherwise.
    unknown = np.bincount(number, seen.prominence * (face < 0)).clip(max=1)
    hidden = parameters.off_screen + (1 - parameters.off_screen) * unknown
    filmed = seen.distinct("voice", seen.faces > 0)
    *pairs, place = distinct_pairs(its_face, its_voice)
    shown = np.bincount(place, np.log1p(CAST * odds / hidden[its_turn + 1]))
    never = np.bincount(voice[filmed] + 1, np.log(hidden[number[filmed]]), count + 1)[pairs[1] + 1]
    score = shown + never - np.log(CAST)
    return np.array(pairs), np.minimum(score, SURE * np.log1p(score.clip(0) / SURE))
