"""A collection's people, and the questions that searches put to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from personsearch.identity.grouping import NOBODY, Cast, find_cast
from personsearch.identity.observations import PARTS, Observations
from personsearch.identity.parameters import DEFAULTS, Parameters
from personsearch.identity.presence import Evidence, Presence, sigmoid
from personsearch.retrieval import Example
from personsearch.retrieval.arrays import Floats, Ids, best_first
from personsearch.retrieval.space import Reason

WHOLE, POOL = 6000, 1200  # clips: a search of more than the first groups only the second, those nearest its person
Z_WORTH, TEMPER = 7.0, 10.0  # the nats in a standard deviation of a learner; and those that count as one in a ranking


class Identities:
    def __init__(self, seen: Observations, parameters: Parameters = DEFAULTS) -> None:
        self.seen, self.parameters = seen, parameters
        self._cast = lru_cache(maxsize=6)(self._find_cast)

    def cast(self, modalities: Iterable[str] = PARTS) -> Cast:
        """Everyone in the collection, by these modalities alone."""
        return self._cast(tuple(name for name in self.seen.profiles if name in modalities), None)

    def _find_cast(self, modalities: tuple[str, ...], pool: bytes | None) -> Cast:
        clips = slice(None) if pool is None else np.frombuffer(pool, np.intp)
        if not modalities:
            return Cast({}, {}, {}, {}, 0)
        cast = find_cast(self.seen.part(clips, modalities), self.parameters)
        for name in modalities if pool else ():
            person, certainty = np.full(len(self.seen), NOBODY), np.ones(len(self.seen))
            person[clips], certainty[clips] = cast.person[name], cast.certainty[name]
            cast.person[name], cast.certainty[name] = person, certainty
        return cast

    def presence(self, evidence: Evidence, modalities: Iterable[str] = PARTS) -> Presence:
        """Where the person is. The result's `evidence` says whether a mark on a clip meant its face or its voice."""
        seen = self.seen.part(slice(None), [name for name in self.seen.profiles if name in modalities])
        cast = self._cast(tuple(seen.profiles), _pool(seen, evidence) if len(seen) > WHOLE else None)
        marks = {name: dict(evidence.marks.get(name, {})) for name in seen.profiles}

        def settle(clips: Ids, relevant: bool, names: Iterable[str]) -> None:
            for name in names:
                marks[name] = dict.fromkeys(clips.tolist(), relevant) | marks[name]

        def judged() -> Presence:
            return Presence(seen, cast, replace(evidence, marks={**evidence.marks, **marks}), self.parameters)

        yes, no = evidence.clips("clip", True), evidence.clips("clip", False)
        two = np.zeros(len(seen), bool)  # the clips whose face and voice may be two people's
        if len(marks) == 2:
            face, voice = cast.known("face"), cast.known("voice")
            two = (
                (seen.unit["face"] >= 0) & (seen.unit["voice"] >= 0) & (seen.faces > 1) & ((face != voice) | (face < 0))
            )
        settle(yes[~two[yes]], True, marks)
        settle(no[~two[no]], False, marks)
        yes, no = yes[two[yes]], no[two[no]]
        if len(yes) and not evidence.examples and not any(any(said.values()) for said in marks.values()):
            # With nothing else to go by, the person is the one whom most of these clips have in common.
            person = np.bincount([0, *face[yes] + 1, *voice[yes] + 1], [0] + [1.01] * len(yes) + [1] * len(yes))
            shown = face[yes] == (person[1:].argmax() if len(person) > 1 else NOBODY)
            settle(yes[shown], True, ["face"])
            yes = yes[~shown]
        if len(yes) + len(no):
            # A mark means the face, which is what a tile shows, unless it is the voice that brought the clip up.
            score = judged().score
            by_voice = (score["voice"] > score["face"]) & (score["voice"] > 0.1)
            settle(yes[by_voice[yes]], True, ["voice"])
            settle(yes[~by_voice[yes]], True, ["face"])
            settle(no, False, ["face"])
            own = seen.unit["voice"][(score["face"] >= 0.5) & ~np.isin(np.arange(len(seen)), no)]
            settle(no[~np.isin(seen.unit["voice"][no], own)], False, ["voice"])
        return judged()

    def fusion(
        self, modalities: Sequence[str], examples: Sequence[Example], z: dict[str, Floats], yes: Ids, no: Ids
    ) -> tuple[Floats, Callable[[int], Reason | None]]:
        """Adaptive fusion, for marks that are about whole clips."""
        marks = dict.fromkeys(yes.tolist(), True) | dict.fromkeys(no.tolist(), False)
        return ranked(self.presence(Evidence(examples, {"clip": marks}), modalities), z)


def ranked(presence: Presence, z: dict[str, Floats]) -> tuple[Floats, Callable[[int], Reason | None]]:
    """Each clip's score, and its reason. Likeness and the learners' z-scores order the clips that are equally sure.

    What went with a no sinks, however like the person it is.
    """
    chance, nearness = np.nan_to_num(presence.either).clip(0.02, 0.9), np.zeros(len(presence.seen))
    for name in dict.fromkeys([*presence.score, *z]):
        learnt = Z_WORTH * np.nan_to_num(z.get(name, 0))
        if name in presence.given:  # a learner takes one blur for another
            learnt = learnt * presence.seen.profiles[name].weight * presence.given[name].reliability.max()
        parts = [presence.likeness.get(name, 0), presence.direct.get(name, 0), learnt]
        another = (chance >= 0.5) & (presence.score.get(name, chance) < 0.1)  # as is the face in a cutaway
        nearness += sum(parts) * ~another
    score = sigmoid(np.log(chance / (1 - chance)) + nearness / TEMPER)
    score *= np.where(chance < 0.5, np.min([np.ones(len(score)), *presence.kept.values()], axis=0).clip(1e-6), 1)
    comparable = np.any([~np.isnan(score) for score in (presence.either, *z.values())], axis=0)
    return np.where(comparable, score, np.nan), lambda clip: _why(presence, clip)


def _why(presence: Presence, clip: int) -> Reason | None:
    """What matches the examples; or if nothing does, the found clip that is most like this one and matches itself."""
    found = [name for name, score in presence.score.items() if score[clip] >= 0.5]
    if not found:
        return None if presence.either[clip] > 0.05 or not presence.given else ("", None)
    if direct := [name for name in found if name in presence.direct and presence.direct[name][clip] > 0]:
        return " and ".join(direct), None
    name, profiles = found[0], presence.seen.profiles[found[0]]
    matching = np.any([(presence.direct[each] > 0) & (presence.score[each] >= 0.5) for each in presence.direct], axis=0)
    bridges = np.flatnonzero(matching & (presence.score[name] >= 0.5))
    return ("via", int(bridges[(profiles.mean[bridges] @ profiles.mean[clip]).argmax()])) if len(bridges) else None


def _pool(seen: Observations, evidence: Evidence) -> bytes:
    """The marked clips and the nearest, first by what is given and then by the other modality of the very nearest."""
    marked = np.array([clip for marks in evidence.marks.values() for clip, mark in marks.items() if mark], np.intp)
    pool, given = [marked[:POOL]], {}
    for name, profiles in seen.profiles.items():
        given[name] = (seen.of_examples(name, evidence.examples) + profiles[marked]).pooled()
    for name in sorted(given, key=lambda name: -given[name].weight[0]):
        centre = given[name] if given[name].weight[0] else seen.profiles[name][pool[-1][:10]].pooled()
        pool.append(best_first(np.nan_to_num(seen.profiles[name].mean @ centre.mean[0], nan=-1), POOL // 3))
    pool.append(np.arange(0, len(seen), 3 * len(seen) // POOL))  # strangers, for the calibration
    return np.unique(np.concatenate(pool)).tobytes()
