"""What a user has said in one search, round by round."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from personsearch.features.queries import Query
from personsearch.people.marks import Changes, Said, Verdict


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


@dataclass(frozen=True)
class Feedback:
    """A value: each step makes a new one, so a step that fails leaves the old one whole."""

    start: Said  # the examples, and what the index had of the person. A search's own undo leaves that alone
    rounds: tuple[Round, ...] = ()
    waiting: Changes = field(default_factory=dict)  # for the next round

    @cached_property
    def said(self) -> Said:
        """All of it together."""
        verdicts: dict[int, Verdict | None] = dict(self.start.verdicts)
        for changes in (*(each.changes for each in self.rounds), self.waiting):
            verdicts |= changes
        dropped = {query for each in self.rounds for query in each.dropped}
        asked = tuple(example for example in self.start.asked if example not in dropped)
        return replace(self.start, asked=asked, verdicts={clip: each for clip, each in verdicts.items() if each})

    @property
    def own_clips(self) -> set[int]:
        """Those on which this search has had a word."""
        return {*self.waiting, *(clip for each in self.rounds for clip in each.changes)}

    def as_of(self, rounds: int | None = None) -> Self:
        """After so many rounds, or all, with nothing waiting."""
        return replace(self, rounds=self.rounds[:rounds], waiting={})

    def after(self, latest: Round) -> Self:
        """With one more round, which takes the waiting marks along."""
        interrupted = self.waiting if latest.changes or latest.dropped else {}
        latest = replace(latest, changes={**self.waiting, **latest.changes}, interrupted=interrupted)
        return replace(self, rounds=(*self.rounds, latest), waiting={})

    def without(self, clip: int) -> Self:
        """With no mark on the clip, and no more rounds than before."""

        def less(changes: Changes) -> dict[int, Any]:
            return {other: verdict for other, verdict in changes.items() if other != clip}

        if clip in self.waiting:
            return replace(self, waiting=less(self.waiting))
        if not self.rounds:
            return replace(self, start=replace(self.start, verdicts=less(self.start.verdicts)))
        *earlier, last = self.rounds
        return replace(self, rounds=(*earlier, replace(last, changes={**last.changes, clip: None})))

    def undone(self) -> Self:
        """Without the waiting marks, or else as it was before the last round."""
        if self.waiting or not self.rounds:
            return self.as_of()
        return replace(self, rounds=self.rounds[:-1], waiting=self.rounds[-1].interrupted)
