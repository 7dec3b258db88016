"""A collection's people, and the questions that searches put to them."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from personsearch import sizes
from personsearch.identity.cast import PERSON, Cast
from personsearch.identity.evidence import Evidence
from personsearch.identity.focus import focus
from personsearch.identity.observations import PARTS, Observations
from personsearch.identity.parameters import DEFAULTS, Parameters
from personsearch.identity.presence import Presence, judge

Finder = Callable[[Observations, Parameters], Cast]


def find_cast(observations: Observations, parameters: Parameters, start: Cast | None = None) -> Cast:
    """As in `grouping`, which needs SciPy. A search of people who were kept does without."""
    from personsearch.identity import grouping

    return grouping.find_cast(observations, parameters, start)


class Identities:
    """`kept` stands in for `find_cast` on a whole large collection, and has the people ready if it can."""

    def __init__(
        self, observations: Observations, parameters: Parameters = DEFAULTS, kept: Finder | None = None
    ) -> None:
        self.observations, self.parameters = observations, parameters
        self._kept = kept if len(observations) > sizes.GROUPED_AT_ONCE else None
        self._cast = lru_cache(maxsize=6)(self._find_cast)

    def cast(self, modalities: Iterable[str] = PARTS) -> Cast:
        """Everyone in the collection, by these modalities alone."""
        return self._cast(self._present(modalities), None)

    def presence(self, evidence: Evidence, modalities: Iterable[str] = PARTS) -> Presence:
        """Where the person is, by these modalities alone."""
        whole, names = self.observations, self._present(modalities)
        is_ready = self._kept and whole.neural and len(names) == len(whole.profiles)
        if len(whole) <= sizes.GROUPED_AT_ONCE or is_ready or not names:
            judgement = judge(whole.part(slice(None), names), self.cast(names), evidence, self.parameters)
            return Presence(whole, np.arange(len(whole)), judgement)

        grouped, judged = focus(whole, names, evidence)
        part = whole.part(judged, names)
        cast = self._cast(names, grouped.tobytes()).spread(np.searchsorted(judged, grouped), len(judged))
        if len(judged) - len(grouped) > sum(map(len, evidence.marks.values())):  # more are alike than were grouped
            cast = find_cast(part, self.parameters, cast)
        return Presence(whole, judged, judge(part, cast, evidence.renumbered(judged.searchsorted), self.parameters))

    def _present(self, modalities: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in self.observations.profiles if name in modalities)

    def _find_cast(self, modalities: tuple[str, ...], clips: bytes | None) -> Cast:
        """Of the whole collection, or of the clips whose ids are given as bytes, which a cache can hold."""
        part = self.observations.part(slice(None) if clips is None else np.frombuffer(clips, np.intp), modalities)
        if not modalities:
            return Cast.of(part, {}, {}, np.empty(0, PERSON))
        if self._kept and clips is None and len(modalities) == len(self.observations.profiles):
            return self._kept(part, self.parameters)
        return find_cast(part, self.parameters)
