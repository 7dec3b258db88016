"""The adaptive ranking: clips in the order of how sure the person's presence is, each with its reason."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from personsearch.identity.evidence import Evidence
from personsearch.identity.model import Identities
from personsearch.identity.presence import Presence
from personsearch.identity.priors import logit, sigmoid
from personsearch.retrieval import Example
from personsearch.retrieval.adaptive import AdaptiveRule, Explain, Reason, Words
from personsearch.retrieval.arrays import Floats, Ids

LEARNER_NATS = 7.0  # what a standard deviation of a learner's scores counts for
PRESENCE_WEIGHT = 10.0  # how many nats of likeness count as one of the probability of presence
LEAST, MOST = 0.02, 0.9  # probabilities beyond which only likeness tells clips apart
SOMEONE_ELSES = 0.1  # the score under which a face or a voice in one of the person's clips is another's
WEAK = 0.05  # the probability under which a clip has no reason to be shown


@dataclass(frozen=True)
class ByPresence:
    """What the adaptive rule makes of a round's marks: where the person is."""

    presence: Presence

    @property
    def words(self) -> Words:
        return self.presence.evidence.marks

    def fuse(self, z_scores: Mapping[str, Floats]) -> tuple[Floats, Explain]:
        return ranked(self.presence, z_scores)

    def margin(self, score: Floats) -> Floats:
        """In places from the line between the clips that are found and the others.

        The probability alone would pass over a miss that a poor example gives no chance, but still ranks high.
        """
        is_found = self.presence.either >= 0.5
        place = np.empty(len(score))
        place[np.lexsort([-score, ~is_found])] = np.arange(len(score))
        return np.asarray(np.abs(place + 0.5 - is_found.sum()))


def adaptive_rule(identities: Identities, counterexamples: Sequence[Example] = ()) -> AdaptiveRule:
    """The fusion rule that a `Ranker` is handed for these people."""

    def interpret(modalities: Sequence[str], examples: Sequence[Example], words: Words) -> ByPresence:
        return ByPresence(identities.presence(Evidence(examples, words, counterexamples), modalities))

    return interpret


def ranked(presence: Presence, z: Mapping[str, Floats]) -> tuple[Floats, Explain]:
    """Each clip's score, and its reason. Likeness and the learners' z-scores order the clips that are equally sure.

    What went with a no sinks, however like the person it is.
    """
    judgement, judged, count = presence.judgement, presence.judged, len(presence.observations)
    chance = np.nan_to_num(judgement.either).clip(LEAST, MOST)
    merit = np.full(count, PRESENCE_WEIGHT * logit(np.array(LEAST)))
    judged_merit = PRESENCE_WEIGHT * logit(chance)
    for name in dict.fromkeys([*judgement.score, *z]):
        learnt = LEARNER_NATS * np.nan_to_num(z.get(name, np.zeros(count)))
        if name in judgement.given:  # a learner takes one blur for another
            learnt *= presence.observations.profiles[name].reliability * judgement.given[name].reliability.max()
        likeness = np.zeros(len(judged)) + judgement.likeness.get(name, 0) + judgement.direct.get(name, 0)
        is_another = (chance >= 0.5) & (judgement.score.get(name, chance) < SOMEONE_ELSES)  # as in a cutaway
        judged_merit += np.where(is_another, 0, likeness + learnt[judged])
        merit += learnt + likeness.min()  # a clip that was not judged is as unlike as the least like that was
    merit[judged] = judged_merit

    score = sigmoid(merit / PRESENCE_WEIGHT)
    not_rejected = np.min([np.ones(len(judged)), *judgement.not_rejected.values()], axis=0)
    score[judged] *= np.where(chance < 0.5, not_rejected.clip(1e-6), 1)
    has_nothing = np.all([np.isnan(each) for each in (presence.either, *z.values())], axis=0)
    score[has_nothing] = np.nan
    return score, _reasons(presence)


def _reasons(presence: Presence) -> Explain:
    """What matches the examples; or if nothing does, the found clip that is most like this one and matches itself."""
    judgement, judged = presence.judgement, presence.judged
    profiles, direct, score = judgement.observations.profiles, judgement.direct, judgement.score

    @cache
    def bridges(name: str) -> tuple[Ids, Floats]:
        matching = np.any([(direct[each] > 0) & (score[each] >= 0.5) for each in direct], axis=0)
        rows = np.flatnonzero(matching & (score[name] >= 0.5))
        return judged[rows], profiles[name].mean[rows]

    def why(clip: int) -> Reason | None:
        row = min(int(np.searchsorted(judged, clip)), len(judged) - 1)
        if judged[row] != clip:
            return Reason("")
        if not (found := [name for name in score if score[name][row] >= 0.5]):
            return None if judgement.either[row] > WEAK or not judgement.given else Reason("")
        if matches := [name for name in found if name in direct and direct[name][row] > 0]:
            return Reason(" and ".join(matches))
        clips, vectors = bridges(found[0])
        return Reason("via", int(clips[(vectors @ profiles[found[0]].mean[row]).argmax()])) if len(clips) else None

    return why
