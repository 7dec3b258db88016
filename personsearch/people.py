"""Named people: their examples and marks, kept in the index row by row so that two users never undo each other."""

import sqlite3
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from personsearch.errors import InputError
from personsearch.indexing.contents import Contents
from personsearch.places import Place, clip_at, place_of
from personsearch.queries import Query

LONGEST_NAME = 200
NOWHERE = Place("", 0.0, 0.0)  # of an example from outside the collection
PLACE = "hash, start, end, moment, x, y, width, height"


class People:
    def __init__(self, contents: Contents) -> None:
        self._contents, self._database = contents, contents.database

    def names(self) -> list[str]:
        return sorted((name for (name,) in self._database.rows("SELECT name FROM people")), key=str.casefold)

    def find(self, name: str) -> int:
        for (person,) in self._database.rows("SELECT id FROM people WHERE name = ?", _clean(name)):
            return int(person)
        known = ", ".join(self.names()[:20])
        raise InputError(f"Nobody is called {name!r} in this collection." + (f" It knows: {known}." if known else ""))

    def name_of(self, person: int) -> str | None:
        return next((name for (name,) in self._database.rows("SELECT name FROM people WHERE id = ?", person)), None)

    def add(self, name: str, queries: Sequence[tuple[int | None, Query]]) -> int:
        """Start a person, or add to the one of that name. Each query comes with its clip, if it is one."""
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (_clean(name),))
            person = self.find(name)
            stored = connection.execute("SELECT * FROM queries WHERE person = ?", (person,)).fetchall()
            for clip, query in queries:
                place = NOWHERE if clip is None else place_of(self._contents, clip)
                arrays = query.face, query.voice, query.template, query.mfcc
                blobs = [None if array is None else array.astype("<f4").tobytes() for array in arrays]
                row = (person, *place, query.models, *blobs, query.face_quality, query.voice_quality, query.poster)
                if row not in stored:
                    connection.execute(f"INSERT INTO queries VALUES ({', '.join('?' * len(row))})", row)
        return person

    def mark(self, person: int, marks: Mapping[int, bool | None]) -> dict[int, bool | None]:
        """Set the marks of these clips alone; None removes one. Returns what they were."""
        before: dict[int, bool | None] = dict.fromkeys(marks)
        with self._database.transaction() as connection:
            if self.name_of(person) is None:
                raise InputError("This search's person has been forgotten or merged. Name the search again.")
            places = {clip: place_of(self._contents, clip) for clip in marks}
            for content in {place.hash for place in places.values()}:
                for row, clip, relevant in self._stored(connection, "person = ? AND hash = ?", person, content):
                    if clip is not None and clip in marks:
                        before[clip] = relevant
                        connection.execute("DELETE FROM marks WHERE rowid = ?", (row,))
            rows = [(person, *places[clip], relevant) for clip, relevant in marks.items() if relevant is not None]
            connection.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        return before

    def recall(self, person: int) -> tuple[list[int | Query], dict[int, bool]]:
        """The person's queries and marks, on the clips as they are now."""
        queries: list[int | Query] = []
        with self._database.transaction(write=False) as connection:
            for row in connection.execute(
                "SELECT * FROM queries WHERE person = ? ORDER BY rowid", (person,)
            ).fetchall():
                clip = clip_at(self._contents, Place(*row[1:9]))
                face, voice, template, mfcc = (blob and np.frombuffer(blob, "<f4") for blob in row[10:14])
                kept = Query(
                    row[9], face, voice, None if template is None else template.reshape(40, 30), mfcc, *row[14:]
                )
                queries.append(kept if clip is None else clip)
            marks = {
                clip: relevant
                for _, clip, relevant in self._stored(connection, "person = ?", person)
                if clip is not None
            }
        return list(dict.fromkeys(queries)), marks

    def rename(self, name: str, new_name: str) -> None:
        with self._database.transaction() as connection:
            person = self.find(name)
            if _clean(new_name) in self.names() and self.find(new_name) != person:
                raise InputError(f"Someone is already called {new_name!r}. Merge the two if they are one person.")
            connection.execute("UPDATE people SET name = ? WHERE id = ?", (_clean(new_name), person))

    def merge(self, name: str, into: str) -> None:
        """Make one person of two. A clip that either had as relevant is relevant."""
        with self._database.transaction() as connection:
            source, target = self.find(name), self.find(into)
            if source == target:
                raise InputError(f"{name!r} cannot be merged into itself.")
            relevant = [clip for _, clip, yes in self._stored(connection, "person IN (?, ?)", source, target) if yes]
            for table in ("marks", "queries"):
                connection.execute(f"UPDATE {table} SET person = ? WHERE person = ?", (target, source))
            connection.execute("DELETE FROM people WHERE id = ?", (source,))
            self.mark(target, {clip: True for clip in relevant if clip is not None})

    def forget(self, name: str) -> None:
        """Erase the name, the marks and the examples. SQLite overwrites them, as `secure_delete` is on."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM people WHERE id = ?", (self.find(name),))

    def _stored(
        self, connection: sqlite3.Connection, where: str, *values: object
    ) -> list[tuple[int, int | None, bool]]:
        rows = connection.execute(f"SELECT rowid, relevant, {PLACE} FROM marks WHERE {where} ORDER BY rowid", values)
        return [(row, clip_at(self._contents, Place(*place)), bool(yes)) for row, yes, *place in rows.fetchall()]


def _clean(name: str) -> str:
    cleaned = " ".join(unicodedata.normalize("NFC", name).split()) if isinstance(name, str) else ""
    if not 0 < len(cleaned) <= LONGEST_NAME:
        raise InputError(f"A name is text of 1 to {LONGEST_NAME} characters.")
    return cleaned
