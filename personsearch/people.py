"""Saved people: their examples and marks, kept in the index row by row so that two users never undo each other."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from personsearch.anchors import Anchor, anchor_of, clips_at
from personsearch.errors import InputError
from personsearch.indexing.store.contents import Contents
from personsearch.journal import ANCHOR, Journal
from personsearch.marks import Changes, Verdict
from personsearch.queries import Query

LONGEST_NAME = 200
NOWHERE = Anchor("", 0.0, 0.0)  # of an example from outside the collection


class StoredMark(NamedTuple):
    row: int
    about: str
    relevant: bool
    clips: list[int]


class People:
    def __init__(self, contents: Contents) -> None:
        self._contents, self._database, self.journal = contents, contents.database, Journal(contents.database)

    def saved(self) -> list[str]:
        """The names, and the labels of those who were corrected or hidden without being given one."""
        return sorted((name for (name,) in self._database.rows("SELECT name FROM people")), key=str.casefold)

    def names(self) -> list[str]:
        labels = self.labels()
        return [name for name in self.saved() if name not in labels]

    def labels(self) -> set[str]:
        """Every label such as "Person 3" that was ever saved. None of them is given to anyone else."""
        return set(json.loads(self._database.meta("labels") or "[]"))

    def reserve(self, label: str) -> None:
        self._database.set_meta(labels=json.dumps(sorted({*self.labels(), label})))

    def namesake(self, name: str) -> str | None:
        """The saved name that `name` is, or differs from only in capitals, accents, spaces and punctuation."""
        saved = self.saved()
        alike = (other for other in saved if _letters(other) == _letters(name))
        return clean(name) if clean(name) in saved else next(alike, None)

    def hide(self, person: int, hidden: bool) -> None:
        with self._database.transaction() as connection:
            connection.execute("UPDATE people SET hidden = ? WHERE id = ?", (hidden, person))

    def find(self, name: str) -> int:
        for (person,) in self._database.rows("SELECT id FROM people WHERE name = ?", clean(name)):
            return int(person)
        known = ", ".join(self.names()[:20])
        raise InputError(f"Nobody is called {name!r} in this collection." + (f" It knows: {known}." if known else ""))

    def name_of(self, person: int) -> str | None:
        return next((name for (name,) in self._database.rows("SELECT name FROM people WHERE id = ?", person)), None)

    def add(self, name: str, queries: Sequence[tuple[int | None, Query]]) -> int:
        """Start a person, or add to the one of that name. Each query comes with its clip, if it is one."""
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (clean(name),))
            person = self.find(name)
            stored = connection.execute("SELECT * FROM queries WHERE person = ?", (person,)).fetchall()
            for clip, query in queries:
                anchor = NOWHERE if clip is None else anchor_of(self._contents, clip)
                rest = query.face_quality, query.voice_quality, query.poster, query.narrowband
                if (row := (person, *anchor, query.models, *_blobs(query), *rest)) not in stored:
                    connection.execute(f"INSERT INTO queries VALUES ({', '.join('?' * len(row))})", row)
        return person

    def drop(self, person: int, query: Query) -> None:
        """Erase one of the person's examples that is no clip of the collection."""
        same = "person = ? AND face IS ? AND voice IS ? AND template IS ? AND mfcc IS ?"
        with self._database.transaction() as connection:
            connection.execute(f"DELETE FROM queries WHERE {same}", (person, *_blobs(query)))

    def mark(self, person: int, changes: Changes) -> dict[int, Verdict | None]:
        """Set the verdicts on these clips alone. Returns what they were."""
        with self._database.transaction() as connection:
            if self.name_of(person) is None:
                raise InputError("This search's person has been forgotten or merged. Name the search again.")
            hashes = {anchor_of(self._contents, clip).hash for clip in changes}
            stored = [mark for content in hashes for mark in self._stored("person = ? AND hash = ?", person, content)]
            replaced = [mark for mark in stored if any(clip in changes for clip in mark.clips)]
            connection.executemany("DELETE FROM marks WHERE rowid = ?", [(mark.row,) for mark in replaced])
            before = _verdicts(replaced)  # a mark from an earlier analysis may cover other clips too, which keep it
            rows = [
                (person, *anchor_of(self._contents, clip), relevant, about)
                for clip, verdict in {**before, **changes}.items()
                for about, relevant in (verdict or Verdict())._asdict().items()
                if relevant is not None
            ]
            connection.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        return {clip: before.get(clip) for clip in changes}

    def recall(self, person: int) -> tuple[list[int | Query], dict[int, Verdict]]:
        """The person's queries and verdicts, on the clips as they are now."""
        queries: list[int | Query] = []
        with self._database.transaction(write=False):
            rejected = set(self._database.rows(f"SELECT {ANCHOR} FROM marks WHERE person = ? AND NOT relevant", person))
            for row in self._database.rows("SELECT * FROM queries WHERE person = ? ORDER BY rowid", person):
                face, voice, template, mfcc = (blob and np.frombuffer(blob, "<f4") for blob in row[10:14])
                if clips := clips_at(self._contents, Anchor(*row[1:9])):
                    queries.append(clips[0])
                elif row[1:9] not in rejected:
                    template = None if template is None else template.reshape(40, 30)
                    query = Query(row[9], face, voice, template, mfcc, *row[14:17])
                    queries.append(replace(query, narrowband=row[17]))
            return list(dict.fromkeys(queries)), _verdicts(self._stored("person = ?", person))

    def rename(self, name: str, new_name: str) -> None:
        with self._database.transaction() as connection:
            person = self.find(name)
            if clean(new_name) in self.saved() and self.find(new_name) != person:
                raise InputError(f"Someone is already called {new_name!r}. Merge the two if they are one person.")
            connection.execute("UPDATE people SET name = ? WHERE id = ?", (clean(new_name), person))

    def merge(self, name: str, into: str) -> None:
        """Make one person of two. A face or a voice that either had as theirs is theirs."""
        with self._database.transaction() as connection:
            source, target = self.find(name), self.find(into)
            if source == target:
                raise InputError(f"{name!r} cannot be merged into itself.")
            both = self.recall(source), self.recall(target)
            for table in ("marks", "queries"):
                connection.execute(f"UPDATE {table} SET person = ? WHERE person = ?", (target, source))
            connection.execute("DELETE FROM people WHERE id = ?", (source,))
            # A no that one of them gave to the other's example said that they were two people.
            withdrawn = {
                clip: None for own, marks in both for clip in own if isinstance(clip, int) and clip not in marks
            }
            combined = _verdicts(self._stored("person = ?", target))
            relevant = {
                clip: Verdict(verdict.clip or None, *verdict[1:])
                for clip, verdict in combined.items()
                if verdict.relevant
            }
            self.mark(target, {**withdrawn, **relevant})

    def forget(self, name: str) -> None:
        """Erase the name, the marks and the examples. SQLite overwrites them, as `secure_delete` is on."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM people WHERE id = ?", (self.find(name),))
            self.journal.clear()  # it holds names and marks too

    def _stored(self, where: str, *values: object) -> list[StoredMark]:
        rows = self._database.rows(
            f"SELECT rowid, about, relevant, {ANCHOR} FROM marks WHERE {where} ORDER BY 1", *values
        )
        return [
            StoredMark(row, about, bool(relevant), clips_at(self._contents, Anchor(*anchor), about == "voice"))
            for row, about, relevant, *anchor in rows
        ]


def _verdicts(marks: Sequence[StoredMark]) -> dict[int, Verdict]:
    """Where a new analysis has made one clip of several, a yes to any part of it is a yes."""
    verdicts: dict[int, Verdict] = {}
    for mark in marks:
        for clip in mark.clips:
            verdict = verdicts.get(clip, Verdict())
            verdicts[clip] = verdict._replace(**{mark.about: mark.relevant or bool(getattr(verdict, mark.about))})
    return verdicts


def _blobs(query: Query) -> list[bytes | None]:
    arrays = query.face, query.voice, query.template, query.mfcc
    return [None if array is None else array.astype("<f4").tobytes() for array in arrays]


def clean(name: str) -> str:
    cleaned = " ".join(unicodedata.normalize("NFC", name).split()) if isinstance(name, str) else ""
    if not 0 < len(cleaned) <= LONGEST_NAME:
        raise InputError(f"A name is text of 1 to {LONGEST_NAME} characters.")
    return cleaned


def _letters(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in plain if letter.isalnum()) or name
