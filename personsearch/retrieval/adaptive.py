"""What a fusion rule must offer if it knows who is in the clips. The core has no such rule: one is passed in."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.space import Example

Words = Mapping[str, Mapping[int, bool]]
"""Yes and no by clip, under what they were about: `clip` for the whole of it, `face` or `voice`."""


class Reason(NamedTuple):
    """Why a clip is shown: the `modalities` that speak for it, as in "face and voice", or "via" another `clip`."""

    modalities: str
    clip: int | None = None


Explain = Callable[[int], Reason | None]


class Interpretation(Protocol):
    """What such a rule makes of one round's marks."""

    @property
    def words(self) -> Words:
        """With each mark on a whole clip also as one on the face or the voice that it meant."""

    def fuse(self, z_scores: Mapping[str, Floats]) -> tuple[Floats, Explain]:
        """Each clip's score, given the learners' z-scores by modality."""

    def margin(self, score: Floats) -> Floats:
        """By clip, how far it is from being as likely the person as not. `score` is what `fuse` gave."""


AdaptiveRule = Callable[[Sequence[str], Sequence[Example], Words], Interpretation]
"""From the modalities in use, the examples from outside and the marks. Queries that are clips count as marks."""
