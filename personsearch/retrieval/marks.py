"""The queries and marks of one round, as clip ids, and which modality each mark speaks of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from personsearch.retrieval.adaptive import Interpretation, Words
from personsearch.retrieval.arrays import NO_IDS, Ids

Details = Mapping[int, Mapping[str, bool]]
"""By clip, what was said of the `clip` as a whole, of its `face` and of its `voice`, as far as anything was."""


@dataclass(frozen=True, eq=False)
class Marks:
    """A mark is about the whole clip, unless `details` say more."""

    queries: Ids
    relevant: Ids = field(default_factory=lambda: NO_IDS)
    irrelevant: Ids = field(default_factory=lambda: NO_IDS)
    details: Details = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Marks) and self._contents() == other._contents()

    def _contents(self) -> tuple[object, ...]:
        return self.queries.tobytes(), self.relevant.tobytes(), self.irrelevant.tobytes(), self.details

    @property
    def positives(self) -> Ids:
        return np.concatenate([self.queries, self.relevant])

    @property
    def words(self) -> Words:
        words: dict[str, dict[int, bool]] = {"clip": {}, "face": {}, "voice": {}}
        for clip, is_relevant in self._by_clip().items():
            for about, word in self.details.get(clip, {"clip": is_relevant}).items():
                words[about][clip] = word
        words["clip"] |= dict.fromkeys(self.queries.tolist(), True)
        return words

    def silent_on(self, modality: str, meaning: Interpretation | None = None) -> Ids:
        """The clips whose mark says nothing of this modality, so that its learner must leave them out.

        A yes to a clip whose voice is someone else's is silent on the voice.
        """
        if modality not in ("face", "voice"):  # one of the user's own, of which only a mark on all the clip speaks
            silent = [clip for clip, words in self.details.items() if _is_partial(words) and clip not in self.queries]
        elif meaning:
            meant = meaning.words.get(modality, {})
            silent = [clip for clip, is_relevant in self._by_clip().items() if meant.get(clip) != is_relevant]
        else:
            on_modality = {clip: words.get(modality, words.get("clip")) for clip, words in self.details.items()}
            silent = [clip for clip, word in on_modality.items() if word != any(self.details[clip].values())]
        return np.array(silent, np.intp) if silent else NO_IDS

    def _by_clip(self) -> dict[int, bool]:
        """Whether each marked clip is relevant."""
        plain = dict.fromkeys(self.relevant.tolist(), True) | dict.fromkeys(self.irrelevant.tolist(), False)
        return plain | {clip: any(words.values()) for clip, words in self.details.items()}


def _is_partial(words: Mapping[str, bool]) -> bool:
    return "clip" not in words and words.get("face") != words.get("voice")
