"""What a user has said about clips, round by round."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from personsearch.queries import Query

ABOUT = ("clip", "face", "voice", "both")


class Verdict(NamedTuple):
    """Whether the person is in a clip at all, whether its face is theirs, and its voice. None was not said."""

    clip: bool | None = None
    face: bool | None = None
    voice: bool | None = None

    @property
    def relevant(self) -> bool:
        return any(self)

    def after(self, relevant: bool, about: str) -> "Verdict":
        """With one more mark. A word on the face or the voice leaves the other standing."""
        if about in ("clip", "both"):
            return Verdict(relevant) if about == "clip" else Verdict(None, relevant, relevant)
        face, voice = (False if mark is None and self.clip is False else mark for mark in self[1:])
        kept = self.clip if self.clip and (relevant or None not in (face, voice)) else None
        return Verdict(kept, relevant, voice) if about == "face" else Verdict(kept, face, relevant)


Changes = Mapping[int, Verdict | None]  # by clip; None takes its marks away


@dataclass(frozen=True)
class Round:
    """One round of feedback: its `changes`, and the clips that were `shown` for it.

    `shown_at` and `time`, when it was marked, are seconds since the epoch.
    """

    changes: Changes
    shown: tuple[int, ...] = ()
    dropped: tuple[Query, ...] = ()  # outside examples that were marked no
    time: float = field(default_factory=time.time, compare=False)
    shown_at: float | None = field(default=None, compare=False)
    interrupted: Changes = field(default_factory=dict, repr=False, compare=False)  # marks that undo puts back to wait

    @property
    def relevant(self) -> tuple[int, ...]:
        return tuple(clip for clip, verdict in self.changes.items() if verdict and verdict.relevant)

    @property
    def irrelevant(self) -> tuple[int, ...]:
        return tuple(clip for clip, verdict in self.changes.items() if verdict and not verdict.relevant)

    @property
    def unmarked(self) -> tuple[int, ...]:
        return tuple(clip for clip, verdict in self.changes.items() if verdict is None)
