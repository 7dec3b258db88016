"""What the user has said of one person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from personsearch.retrieval import Example
from personsearch.retrieval.arrays import Ids


@dataclass(frozen=True)
class Evidence:
    """`marks` are by what they judge: `face`, `voice`, or `clip` for one that does not say.

    `counterexamples` are rejected faces and voices that are no clips of the collection.
    """

    examples: Sequence[Example] = ()
    marks: Mapping[str, Mapping[int, bool]] = field(default_factory=dict)
    counterexamples: Sequence[Example] = ()

    def clips(self, about: str, relevant: bool) -> Ids:
        return np.array([clip for clip, mark in self.marks.get(about, {}).items() if mark == relevant], np.intp)

    def having(self, about: str, clips: Ids, relevant: bool) -> "Evidence":
        """With this mark on those of the `clips` that have none about it yet."""
        marks = dict.fromkeys(clips.tolist(), relevant) | dict(self.marks.get(about, {}))
        return replace(self, marks={**self.marks, about: marks})

    def renumbered(self, number: Callable[[Ids], Ids]) -> "Evidence":
        """With other numbers for the clips."""
        marks = {
            about: dict(zip(number(np.fromiter(said, np.intp)).tolist(), said.values(), strict=True))
            for about, said in self.marks.items()
        }
        return replace(self, marks=marks)

    @property
    def pairs_face_and_voice(self) -> bool:
        """Whether any example or mark gave a face and a voice together."""
        clips = np.intersect1d(self.clips("face", True), self.clips("voice", True))
        return bool(len(clips)) or any({"face", "voice"} <= example.vectors.keys() for example in self.examples)
