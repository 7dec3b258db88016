"""The people, marks, steps to undo and erasures of formats 1 and 2, as rows of the present tables.

Those formats knew a recording by its hash, and a mark or an example by nothing but its fields.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from personsearch.indexing.store.schema import new_id

Row = tuple[Any, ...]
Tables = Mapping[str, Sequence[Sequence[Any]]]
Changes = dict[tuple[str, str], tuple[str | None, str | None]]  # by kind and id: the value before and after

TABLES = ("people", "marks", "queries", "meta")
# Both `marks` and `queries` begin with the person, the hash and the place in the file.
HASH, PLACE, REST = 1, slice(2, 9), 9
DESCRIPTION = 8  # columns that every format has of an example


@dataclass
class _Mark:
    owner: int | None  # the person's old number
    hash: str
    place: Row
    about: str
    relevant: bool
    description: Row | None = None  # which makes it an example
    id: str = field(default_factory=new_id)

    @classmethod
    def of(cls, table: str, row: Sequence[Any]) -> "_Mark":
        owner, content, place = row[0], row[HASH], tuple(row[PLACE])
        if table == "queries":
            narrowband = row[REST + DESCRIPTION :] or [0.0]
            return cls(owner, content, place, "clip", True, (*row[REST : REST + DESCRIPTION], *narrowband))
        relevant, about, *_ = *row[REST:], "clip"  # format 1 had marks on whole clips alone
        return cls(owner, content, place, about, bool(relevant))

    @property
    def fields(self) -> Row:
        """What stayed the same when a file was tagged, and when an example became a mark since its file was gone."""
        return self.place, self.about, self.relevant


def converted(old: Tables, damaged: bool = False) -> dict[str, list[Row]]:
    """By table. Of a `damaged` index, the steps are left out, and so is whatever cannot be understood."""
    meta = {str(key): value for key, value in old["meta"]}
    with suppress(*[ValueError, TypeError] * damaged):
        labels = set[str]()
        labels.update(json.loads(meta.get("labels") or "[]"))
    people = _People(labels)
    marks = [_Mark.of(table, row) for table in ("queries", "marks") for row in old[table]]
    states = {row[0]: people.state(row) for row in old["people"]}
    steps = [] if damaged else _History(people, states, marks).steps(json.loads(meta.get("journal") or "[]"))

    recordings: dict[str, str] = defaultdict(new_id)
    rows: dict[str, list[Row]] = {"erasures": [], "marks": []}
    for key in (key for key in meta if key.startswith("erased ")):
        with suppress(*[ValueError, TypeError] * damaged):
            recording = recordings[key.removeprefix("erased ")]
            erasures = json.loads(meta[key])
            rows["erasures"] += [(recording, start, end, *(box or [None] * 4), False) for start, end, box in erasures]
    for mark in marks:
        verdict = (mark.relevant if about == mark.about else None for about in ("clip", "face", "voice"))
        place = (recordings[mark.hash], *mark.place) if mark.hash else [None] * 8
        rows["marks"].append((mark.id, people.id(mark.owner), mark.description is not None, *verdict, *place))
    return rows | {
        "recordings": [(recording, content, 0.0) for content, recording in recordings.items()],
        "people": [(people.id(number), *json.loads(state)) for number, state in states.items()],
        "descriptions": [(mark.id, *mark.description) for mark in marks if mark.description],
        "steps": [(number, what, False) for number, (what, _) in enumerate(steps, 1)],
        "changes": [
            (number, *subject, *values)
            for number, (_, changes) in enumerate(steps, 1)
            for subject, values in changes.items()
        ],
    }


class _People:
    def __init__(self, labels: set[str]) -> None:
        self._labels, self._ids = labels, defaultdict[int, str](new_id)

    def id(self, number: int | None) -> str | None:
        return None if number is None else self._ids[number]

    def state(self, row: Sequence[Any], merged_into: int | None = None) -> str:
        """The columns after the id, as the log keeps them."""
        number, title, hidden, *_ = *row, False  # format 1 hid nobody
        self.id(number)  # so that the ids are in the order of saving
        name, label = (None, title) if title in self._labels else (title, None)
        return json.dumps([name, label, bool(hidden), self.id(merged_into)])


class _History:
    """Format 2 kept each step as the rows that it took away and added. Walking back tells which rows those are now.

    Searches saved people and marks without a step. Where an undo would lose those, they get a step of their own.
    Whoever was merged is added to `states`, and marks that were replaced are added to `marks`.
    """

    def __init__(self, people: _People, states: dict[int, str], marks: list[_Mark]) -> None:
        self._people, self._states, self._marks = people, states, marks
        self._state_then: dict[int, str | None] = dict(states)
        self._owner_then = {mark.id: mark.owner for mark in marks}

    def steps(self, journal: list[dict[str, Any]]) -> list[tuple[str, Changes]]:
        steps: list[tuple[str, Changes]] = []
        for step in reversed(journal):
            gone, new = ({row[0]: row for row in step[side]["people"]} for side in ("gone", "new"))
            names = {row[1] for row in gone.values()}
            for number, state in list(self._state_then.items()):
                if state and number not in new and _title(state) in names:  # a name that was given out again
                    steps.append((f"Save {_title(state)}", self._take_marks(number) | self._set_person(number, None)))
            changes = self._take_back_marks(step)
            for number in new.keys() - gone.keys():
                if later := self._take_marks(number):
                    steps.append((f"Mark clips of {new[number][1]}", later))
                changes |= self._set_person(number, None)
            for number, row in gone.items():
                if number not in new and not self._state_then.get(number):
                    self._states[number] = self._state_then[number] = self._people.state(row, _heir(step, number))
                changes |= self._set_person(number, self._people.state(row))
            steps.append((step["what"], changes))
        return steps[::-1]

    def _take_back_marks(self, step: dict[str, Any]) -> Changes:
        changes: Changes = {}
        for table in ("marks", "queries"):
            replaced = [_Mark.of(table, row) for row in step["gone"][table]]
            for added in (_Mark.of(table, row) for row in step["new"][table]):
                moved = next((mark for mark in replaced if mark.fields == added.fields), None)
                if mark := self._find(added, moved):
                    changes |= self._set_owner(mark, moved.owner if moved else None)
                if moved:
                    replaced.remove(moved)
            for mark in replaced if table == "marks" else ():
                mark.hash = next((other.hash for other in self._marks if other.place == mark.place), mark.hash)
                self._marks.append(mark)
                changes |= self._set_owner(mark, mark.owner)
                mark.owner = None
        return changes

    def _find(self, added: _Mark, moved: _Mark | None) -> _Mark | None:
        """Outside examples all have the same fields. Of those, the earlier ones were the earlier person's."""
        alike = [
            mark for mark in self._marks if self._owner_then[mark.id] == added.owner and mark.fields == added.fields
        ]
        is_earlier = moved is not None and (moved.owner or 0) < (added.owner or 0)

        def likeness(mark: _Mark) -> tuple[bool, ...]:
            qualities = (mark.description or ())[5:7] == (added.description or ())[1:3]
            return mark.hash == added.hash, bool(mark.description) == bool(added.description), qualities

        return max(alike if is_earlier else alike[::-1], key=likeness, default=None)

    def _take_marks(self, number: int) -> Changes:
        own = [mark for mark in self._marks if self._owner_then[mark.id] == number]
        return {subject: values for mark in own for subject, values in self._set_owner(mark, None).items()}

    def _set_owner(self, mark: _Mark, before: int | None) -> Changes:
        after, self._owner_then[mark.id] = self._owner_then.get(mark.id), before
        return {("mark", mark.id): (self._people.id(before), self._people.id(after))}

    def _set_person(self, number: int, before: str | None) -> Changes:
        after, self._state_then[number] = self._state_then.get(number), before
        return {("person", str(self._people.id(number))): (before, after)}


def _title(state: str) -> str | None:
    name, label, _, merged_into = json.loads(state)
    return None if merged_into else str(name or label)


def _heir(step: dict[str, Any], number: int) -> int:
    """Whom the person was merged into."""
    return next((int(row[0]) for table in ("queries", "marks") for row in step["new"][table]), number)
