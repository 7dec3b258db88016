"""A collection's people, and the questions that searches put to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from personsearch.identity.focus import focus
from personsearch.identity.grouping import NOBODY, Cast, find_cast
from personsearch.identity.observations import PARTS, Observations
from personsearch.identity.parameters import DEFAULTS, Parameters
from personsearch.identity.presence import Evidence, Presence
from personsearch.identity.ranking import ranked
from personsearch.retrieval import Example
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.space import Reason

WHOLE = 6000  # clips: more than these take a second or longer to group
Finder = Callable[[Observations, Parameters], Cast]


class Identities:
    """`kept` stands in for `find_cast` on a whole large collection, and has the people ready if it can."""

    def __init__(self, seen: Observations, parameters: Parameters = DEFAULTS, kept: Finder | None = None) -> None:
        self.seen, self.parameters, self._kept = seen, parameters, kept if len(seen) > WHOLE else None
        self._cast = lru_cache(maxsize=6)(self._find_cast)

    def cast(self, modalities: Iterable[str] = PARTS) -> Cast:
        """Everyone in the collection, by these modalities alone."""
        return self._cast(tuple(name for name in self.seen.profiles if name in modalities), None)

    def _find_cast(self, modalities: tuple[str, ...], pool: bytes | None) -> Cast:
        if not modalities:
            return Cast({}, {}, {}, {}, 0)
        if self._kept and not pool and len(modalities) == len(self.seen.profiles):
            return self._kept(self.seen.part(slice(None), modalities), self.parameters)
        clips = slice(None) if pool is None else np.frombuffer(pool, np.intp)
        return find_cast(self.seen.part(clips, modalities), self.parameters)

    def presence(self, evidence: Evidence, modalities: Iterable[str] = PARTS) -> Presence:
        """Where the person is. The result's `evidence` says whether a mark on a clip meant its face or its voice."""
        names = tuple(name for name in self.seen.profiles if name in modalities)
        ready = self._kept and self.seen.neural and len(names) == len(self.seen.profiles)
        if len(self.seen) <= WHOLE or ready or not names:
            return self._judge(self.seen.part(slice(None), names), self.cast(names), evidence)
        pool, clips = focus(self.seen, names, evidence)
        cast = self._cast(names, pool.tobytes()).spread(np.searchsorted(clips, pool), len(clips))
        part = self.seen.part(clips, names)
        if len(clips) - len(pool) > sum(map(len, evidence.marks.values())):  # more are alike than the pool holds
            cast = find_cast(part, self.parameters, cast)
        near = self._judge(part, cast, evidence.renumbered(clips.searchsorted))
        return near.widened(clips, self.seen)

    def _judge(self, seen: Observations, cast: Cast, evidence: Evidence) -> Presence:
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
