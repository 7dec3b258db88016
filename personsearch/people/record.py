"""The saved people and their marks, as the index holds them. Nothing here depends on a collection's clip ids."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field

import numpy as np

from personsearch.features.queries import Query
from personsearch.indexing.store.database import Database
from personsearch.indexing.store.places import Place
from personsearch.indexing.store.schema import new_id
from personsearch.people.log import Log
from personsearch.people.marks import Verdict
from personsearch.people.names import clean, nobody_called
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE


@dataclass(frozen=True)
class Person:
    """Someone whom the user named, corrected or hid. Whoever was merged into another stays, with no marks."""

    id: str = field(default_factory=new_id)
    name: str | None = None
    label: str | None = None  # such as "Person 3". Once it is saved, it goes to nobody else
    hidden: bool = False
    merged_into: str | None = None

    @property
    def title(self) -> str:
        """What the person is called on pages and in calls."""
        return str(self.name or self.label)


@dataclass(frozen=True)
class Mark:
    """A verdict on a place in a recording. An example is a yes that searches start from.

    An example has a description: its descriptors and poster. Any other mark needs one only while its clip is out of the
    index. An example from outside the collection, and a mark from another's, has that alone and no `place`.
    """

    verdict: Verdict
    place: Place | None
    is_example: bool = False
    is_described: bool = False
    id: str = field(default_factory=new_id)


class Record:
    """Changes are made within `log.step`."""

    def __init__(self, database: Database) -> None:
        self.database, self.log = database, Log(database)

    def all_people(self) -> list[Person]:
        """In the order of saving, with those who were merged into others."""
        rows = self.database.rows("SELECT * FROM people ORDER BY id")
        return [Person(id, name, label, bool(hidden), merged_into) for id, name, label, hidden, merged_into in rows]

    def people(self) -> list[Person]:
        """Those with a name first, and then in the order of saving. Of two who may be one, the first comes first."""
        present = (person for person in self.all_people() if person.merged_into is None)
        return sorted(present, key=lambda person: person.name is None)

    def names(self) -> list[str]:
        return sorted((person.name for person in self.people() if person.name), key=str.casefold)

    def labels(self) -> set[str]:
        return {person.label for person in self.all_people() if person.label}

    def with_id(self, id: str | None) -> Person | None:
        return next((person for person in self.people() if person.id == id), None)

    def called(self, title: str) -> Person | None:
        title = clean(title)
        return next((person for person in self.people() if person.title == title), None)

    def find(self, title: str) -> Person:
        if person := self.called(title):
            return person
        raise nobody_called(title, self.names())

    def has_heard_of(self, id: str) -> bool:
        """Whether the index holds anything of the person, if only a step that can bring them back."""
        return bool(
            self.database.rows("SELECT 1 FROM people WHERE id = ?1 UNION SELECT 1 FROM changes WHERE id = ?1", id)
        )

    def heir(self, id: str) -> str:
        """The id of whoever the person has been merged into by now, or their own."""
        merged_into = {person.id: person.merged_into for person in self.all_people()}
        while heir := merged_into.pop(id, None):
            id = heir
        return id

    def parts(self, id: str) -> set[str]:
        """The person's id, and those of all who were merged into them."""
        people, parts = self.all_people(), {id}
        while more := {person.id for person in people if person.merged_into in parts} - parts:
            parts |= more
        return parts

    def put(self, person: Person) -> Person:
        """Save a new person, or what has changed of a known one."""
        self.log.change("person", person.id, json.dumps(astuple(person)[1:]))
        return person

    def remove(self, person: Person) -> None:
        """Those who were merged into them stay, so that forgetting the one still finds the others."""
        self.assign(self.marks(person.id), None)
        self.log.change("person", person.id, None)

    def marks(self, person: str | None) -> list[Mark]:
        """By the person's id, in the order of marking. None gives those that only undo and redo can bring back."""
        described = "id IN (SELECT mark FROM descriptions)"
        rows = self.database.rows(f"SELECT {described}, * FROM marks WHERE person IS ? ORDER BY id", person)
        marks = []
        for is_described, id, _, is_example, clip, face, voice, recording, *where in rows:
            verdict = Verdict(*(None if word is None else bool(word) for word in (clip, face, voice)))
            place = None if recording is None else Place.from_row(recording, *where)
            marks.append(Mark(verdict, place, bool(is_example), bool(is_described), id))
        return marks

    def all_marks(self) -> dict[str | None, list[Mark]]:
        """By owner."""
        return {owner: self.marks(owner) for (owner,) in self.database.rows("SELECT DISTINCT person FROM marks")}

    def add(self, person: str, mark: Mark, description: Query | None = None) -> None:
        place = mark.place.as_row() if mark.place else [None] * 8
        with self.database.transaction() as connection:
            row = mark.id, None, mark.is_example, *mark.verdict, *place
            connection.execute(f"INSERT OR IGNORE INTO marks VALUES ({', '.join('?' * len(row))})", row)
            self.assign([mark], person)
            if description:
                self.describe(mark, description)

    def assign(self, marks: Iterable[Mark], person: str | None) -> None:
        """Give the marks to the person with this id, or take them back."""
        for mark in marks:
            self.log.change("mark", mark.id, person)

    def has_mark(self, mark: Mark) -> bool:
        """Whether anyone has the mark with this id."""
        return bool(self.database.rows("SELECT 1 FROM marks WHERE id = ? AND person IS NOT NULL", mark.id))

    def checks(self, person: str) -> list[str]:
        """What was kept of each guided check of the person with this id."""
        query = "SELECT value FROM meta WHERE key LIKE ? ORDER BY key"
        return [value for (value,) in self.database.rows(query, f"check {person} %")]

    def keep_check(self, person: str, check: str, result: str | None) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM meta WHERE key = ?", (key := f"check {person} {check}",))
            if result:
                connection.execute("INSERT INTO meta VALUES (?, ?)", (key, result))

    def check_is_writable(self) -> None:
        with self.database.transaction():
            pass

    def description(self, mark: Mark) -> Query | None:
        for _, models, *blobs, face_quality, voice_quality, poster, narrowband in self.database.rows(
            "SELECT * FROM descriptions WHERE mark = ?", mark.id
        ):
            face, voice, template, mfcc = (None if blob is None else np.frombuffer(blob, "<f4") for blob in blobs)
            template = None if template is None else template.reshape(TEMPLATE_SHAPE)
            return Query(
                models, face, voice, template, mfcc, face_quality, voice_quality, poster, narrowband=narrowband
            )
        return None

    def describe(self, mark: Mark, query: Query | None) -> None:
        """Set or erase the mark's description. That is no step, so undo never brings back what was erased."""
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM descriptions WHERE mark = ?", (mark.id,))
            if query and (query.has_face or query.has_voice):
                qualities = query.face_quality, query.voice_quality
                row = mark.id, query.models, *query.blobs, *qualities, query.poster, query.narrowband
                connection.execute(f"INSERT INTO descriptions VALUES ({', '.join('?' * len(row))})", row)
            self.log.touch()

    def demote(self, example: Mark) -> None:
        """Make a plain yes of an example that has lost its description."""
        with self.database.transaction() as connection:
            connection.execute("UPDATE marks SET is_example = 0 WHERE id = ?", (example.id,))
            self.log.touch()
