"""Names and marks as a subset sees them: they are kept for the whole index, and only the clip ids differ."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from personsearch.indexing.store.contents import Contents
from personsearch.marks import Changes, Verdict
from personsearch.people import People
from personsearch.queries import Query

Value = TypeVar("Value")


class SubsetPeople(People):
    """A saved example that lies outside the subset serves as one from outside, which `as_query` makes of its clip."""

    def __init__(self, contents: Contents, as_query: Callable[[int], Query]) -> None:
        super().__init__(contents.whole)
        self._outer: list[int] = contents.ids.tolist()
        self._inner = {outer: inner for inner, outer in enumerate(self._outer)}
        self._as_query = as_query
        self._outside: dict[int, Query] = {}

    def add(self, name: str, queries: Sequence[tuple[int | None, Query]]) -> int:
        placed = [(self._clip_of(query) if clip is None else self._outer[clip], query) for clip, query in queries]
        with self._database.transaction():
            person = super().add(name, placed)
            super().mark(person, dict.fromkeys(self._rejected(super().recall(person)[1]) & dict(placed).keys()))
        return person

    def drop(self, person: int, query: Query) -> None:
        if (clip := self._clip_of(query)) is None:
            super().drop(person, query)
        else:  # as a no to that clip would in the whole; `add` takes it back
            super().mark(person, {clip: Verdict(False)})

    def mark(self, person: int, changes: Changes) -> dict[int, Verdict | None]:
        return self._inside(super().mark(person, {self._outer[clip]: verdict for clip, verdict in changes.items()}))

    def recall(self, person: int) -> tuple[list[int | Query], dict[int, Verdict]]:
        queries, verdicts = super().recall(person)
        rejected = self._rejected(verdicts)
        return [self._example(query) for query in queries if query not in rejected], self._inside(verdicts)

    def merge(self, name: str, into: str) -> None:
        People(self._contents).merge(name, into)

    def _rejected(self, verdicts: Mapping[int, Verdict]) -> set[int]:
        return {clip for clip, verdict in verdicts.items() if not verdict.relevant and clip not in self._inner}

    def _clip_of(self, query: Query) -> int | None:
        return next((clip for clip, made in self._outside.items() if made is query), None)

    def _example(self, query: int | Query) -> int | Query:
        if isinstance(query, Query):
            return query
        if query not in self._inner and query not in self._outside:
            self._outside[query] = self._as_query(query)
        return self._inner[query] if query in self._inner else self._outside[query]

    def _inside(self, by_clip: Mapping[int, Value]) -> dict[int, Value]:
        return {self._inner[clip]: value for clip, value in by_clip.items() if clip in self._inner}
