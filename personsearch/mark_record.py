"""The one record of a search's examples and marks, and how the index is kept equal to it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from personsearch.clips import Clips
from personsearch.marks import Changes, Round, Verdict
from personsearch.queries import Query


@dataclass(frozen=True)
class MarkRecord:
    """A value: each step makes a new one, so a step that fails leaves the old one whole."""

    asked: tuple[int | Query, ...]  # every example, also those that were marked no since
    rounds: tuple[Round, ...] = ()
    waiting: Changes = field(default_factory=dict)  # for the next round
    recalled: Changes = field(default_factory=dict)  # from the index, which undo leaves alone
    person: int | None = None

    @cached_property
    def verdicts(self) -> dict[int, Verdict]:
        verdicts: dict[int, Verdict | None] = {}
        for changes in (self.recalled, *(step.changes for step in self.rounds), self.waiting):
            verdicts |= changes
        return {clip: verdict for clip, verdict in verdicts.items() if verdict}

    @cached_property
    def queries(self) -> list[int | Query]:
        out = {*self.marked(False), *(query for step in self.rounds for query in step.dropped)}
        return [query for query in self.asked if query not in out]

    @property
    def query_clips(self) -> list[int]:
        return [query for query in self.queries if isinstance(query, int)]

    def marked(self, relevant: bool) -> list[int]:
        return [clip for clip, verdict in self.verdicts.items() if verdict.relevant == relevant]

    def as_of(self, rounds: int | None = None) -> Self:
        """After so many rounds, or all, with nothing waiting."""
        return replace(self, rounds=self.rounds[:rounds], waiting={})

    def after(self, step: Round) -> Self:
        """With one more round, which takes the waiting marks along."""
        interrupted = self.waiting if step.changes or step.dropped else {}
        step = replace(step, changes={**self.waiting, **step.changes}, interrupted=interrupted)
        return replace(self, rounds=(*self.rounds, step), waiting={})

    def undone(self) -> Self:
        """Without the waiting marks, or else as it was before the last round."""
        if self.waiting or not self.rounds:
            return self.as_of()
        return replace(self, rounds=self.rounds[:-1], waiting=self.rounds[-1].interrupted)


def recall(record: MarkRecord, clips: Clips, person: int) -> MarkRecord:
    """`record` as the person's, with the examples and marks that the index has of them."""
    queries, verdicts = clips.people.recall(person)
    given = {_fingerprint(query): query for query in record.asked}  # the user may hold these very objects
    asked = dict.fromkeys([*(given.get(_fingerprint(query), query) for query in queries), *record.asked])
    own = _own(record)
    recalled = {clip: verdict for clip, verdict in verdicts.items() if clip not in own} | _only(record.recalled, own)
    return replace(record, asked=tuple(asked), recalled=recalled, person=person)


def refresh(record: MarkRecord, clips: Clips) -> MarkRecord:
    """`record` made equal to the index. Where others have had a later word, this one's leaves its rounds."""
    assert record.person is not None
    queries, stored = clips.people.recall(record.person)
    agreed = {clip for clip in _own(record) if stored.get(clip) == record.verdicts.get(clip)}
    rounds = tuple(
        replace(step, changes=_only(step.changes, agreed), interrupted=_only(step.interrupted, agreed))
        for step in record.rounds
    )
    kept = set(map(_fingerprint, queries))
    asked = tuple(query for query in record.asked if query not in record.queries or _fingerprint(query) in kept)
    return recall(
        replace(record, asked=asked, rounds=rounds, waiting=_only(record.waiting, agreed)), clips, record.person
    )


def save(record: MarkRecord, clips: Clips, name: str) -> MarkRecord:
    """Add the record to the person of that name, who need not exist yet."""
    with clips.contents.database.transaction():
        person = clips.people.add(name, _described(clips, record.queries))
        stored = clips.people.recall(person)[1]
        # If the search is this person's already, so are its marks, and another browser may have changed them.
        marks = {} if person == record.person else record.verdicts
        withdrawn = {clip: None for clip in record.query_clips if clip in stored and not stored[clip].relevant}
        clips.people.mark(person, {**withdrawn, **marks})
        return recall(replace(record, recalled={**record.recalled, **_only(stored, marks)}), clips, person)


def store(old: MarkRecord, new: MarkRecord, clips: Clips, said: Iterable[int] = ()) -> MarkRecord:
    """Write what differs from `old`, and the clips `said` anew, and no more: others may be marking this person too."""
    if new.person is None or clips.read_only:
        return new
    before, now = old.verdicts, new.verdicts
    changed = [*said, *(clip for clip in before | now if before.get(clip) != now.get(clip))]
    with clips.contents.database.transaction():
        replaced = clips.people.mark(new.person, {clip: now.get(clip) for clip in changed})
        for query in old.queries:
            if isinstance(query, Query) and query not in new.queries:
                clips.people.drop(new.person, query)
        if back := [query for query in new.queries if query not in old.queries]:
            clips.people.add(clips.people.name_of(new.person) or "", _described(clips, back))
    # Undo gives back to the others what this step replaced of theirs.
    return replace(new, recalled={**new.recalled, **_only(replaced, replaced.keys() - _own(old))})


def _own(record: MarkRecord) -> set[int]:
    return {*record.waiting, *(clip for step in record.rounds for clip in step.changes)}


def _only(verdicts: Mapping[int, Verdict | None], clips: Container[int]) -> dict[int, Verdict | None]:
    return {clip: verdict for clip, verdict in verdicts.items() if clip in clips}


def _described(clips: Clips, queries: Iterable[int | Query]) -> list[tuple[int | None, Query]]:
    return [
        (query, clips.descriptors.of_clip(query, clips.poster(query))) if isinstance(query, int) else (None, query)
        for query in queries
    ]


def _fingerprint(query: int | Query) -> object:
    """The same for an example and for its copy from the index."""
    if isinstance(query, int):
        return query
    arrays = query.face, query.voice, query.template, query.mfcc
    return tuple(None if array is None else array.astype("<f4").tobytes() for array in arrays)
