"""The one log of changes to the people. Every change goes through it, so each can be undone and done again.

A change is a person's row before and after, or a mark's owner before and after. Marks themselves never change: one
that is taken back only loses its owner, and is erased when no step can bring it back.
"""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from personsearch.indexing.store.database import Database
from personsearch.indexing.store.schema import new_id

Kind = Literal["person", "mark"]
Changes = dict[tuple[Kind, str], tuple[str | None, str | None]]  # by kind and id: the value before and after

MOST_STEPS = 1000


class Step(NamedTuple):
    """One change, from whichever page or program. No two steps ever have the same `number`."""

    number: int
    what: str


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._open: Changes | None = None  # the step being made

    @property
    def revision(self) -> str:
        """It differs whenever the people or their marks do."""
        return self._database.meta("people revision")

    def touch(self) -> None:
        self._database.set_meta(**{"people revision": new_id()})

    @property
    def last(self) -> Step | None:
        """What `undo` would take back."""
        return self._first("WHERE NOT is_undone ORDER BY number DESC")

    @property
    def next(self) -> Step | None:
        """What `redo` would do again."""
        return self._first("WHERE is_undone ORDER BY number")

    def _first(self, clauses: str) -> Step | None:
        rows = self._database.rows(f"SELECT number, what FROM steps {clauses} LIMIT 1")
        return Step(*rows[0]) if rows else None

    @contextmanager
    def step(self, what: str) -> Iterator[None]:
        """One transaction, and one step if it changes anything. Steps within it become part of it."""
        with self._database.transaction() as connection:
            if self._open is not None:
                yield
                return
            self._open = changes = Changes()
            try:
                yield
            finally:
                self._open = None
            if rows := [(*subject, before, after) for subject, (before, after) in changes.items() if before != after]:
                connection.execute("DELETE FROM steps WHERE is_undone")
                number = connection.execute("INSERT INTO steps VALUES (NULL, ?, 0)", (what,)).lastrowid
                connection.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", [(number, *row) for row in rows])
                latest = "SELECT number FROM steps ORDER BY number DESC LIMIT ?"
                connection.execute(f"DELETE FROM steps WHERE number NOT IN ({latest})", (MOST_STEPS,))
            _erase_unreachable(connection)

    def change(self, kind: Kind, id: str, value: str | None) -> None:
        """Within a step, set a person's columns after the id, as JSON, or a mark's owner. None takes either away."""
        assert self._open is not None, "every change belongs to a step"
        with self._database.transaction() as connection:
            before, _ = self._open.get((kind, id)) or (_read(connection, kind, id), None)
            self._open[kind, id] = before, value
            _write(connection, kind, id, value)
            self.touch()

    def undo(self) -> Step | None:
        with self._database.transaction():
            return self._restore(self.last, "before")

    def redo(self) -> Step | None:
        with self._database.transaction():
            return self._restore(self.next, "after")

    def _restore(self, step: Step | None, side: str) -> Step | None:
        if step is None:
            return None
        with self._database.transaction() as connection:
            for kind, id, value in self._database.rows(
                f"SELECT kind, id, {side} FROM changes WHERE step = ?", step.number
            ):
                _write(connection, kind, id, value)
            connection.execute("UPDATE steps SET is_undone = ? WHERE number = ?", (side == "before", step.number))
            self.touch()
        return step

    def clear(self) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM steps")
            _erase_unreachable(connection)

    def once_called(self, name: str) -> list[str]:
        """The ids of the people of that name who are in nothing but the steps."""
        query = (
            "SELECT DISTINCT id FROM changes WHERE kind = 'person' AND id NOT IN (SELECT id FROM people) "
            "AND ? IN (json_extract(before, '$[0]'), json_extract(after, '$[0]'))"
        )
        return [id for (id,) in self._database.rows(query, name)]

    def forget(self, people: Collection[str]) -> None:
        """Erase the people with these ids, with their marks and their part of every step. Others' steps stay."""
        theirs = "IN (SELECT value FROM json_each(:people))"
        ids = {"people": json.dumps(list(people))}
        with self._database.transaction() as connection:
            states = connection.execute(f"SELECT before, after FROM changes WHERE id {theirs}", ids).fetchall()
            states.append([_read(connection, "person", person) for person in people])
            names = {json.loads(state)[0] for row in states for state in row if state} - {None}
            connection.execute("DELETE FROM steps WHERE is_undone")  # as after any change
            connection.execute(f"DELETE FROM changes WHERE id {theirs} OR before {theirs} OR after {theirs}", ids)
            connection.execute("DELETE FROM steps WHERE number NOT IN (SELECT step FROM changes)")
            connection.execute(f"DELETE FROM marks WHERE person {theirs}", ids)
            connection.execute(f"DELETE FROM people WHERE id {theirs}", ids)
            connection.executemany("DELETE FROM meta WHERE key LIKE ?", [(f"check {id} %",) for id in people])
            _erase_unreachable(connection)
            for name in sorted(names, key=len, reverse=True):
                _leave_unsaid(connection, name)
            self.touch()
            self._database.note_leftovers()


def _read(connection: sqlite3.Connection, kind: Kind, id: str) -> str | None:
    if kind == "mark":
        return next((owner for (owner,) in connection.execute("SELECT person FROM marks WHERE id = ?", (id,))), None)
    for _, name, label, hidden, merged_into in connection.execute("SELECT * FROM people WHERE id = ?", (id,)):
        return json.dumps([name, label, bool(hidden), merged_into])
    return None


def _write(connection: sqlite3.Connection, kind: Kind, id: str, value: str | None) -> None:
    if kind == "mark":
        connection.execute("UPDATE marks SET person = ? WHERE id = ?", (value, id))
    elif value is None:
        connection.execute("DELETE FROM people WHERE id = ?", (id,))
    else:
        connection.execute("REPLACE INTO people VALUES (?, ?, ?, ?, ?)", (id, *json.loads(value)))


def _erase_unreachable(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM marks WHERE person IS NULL AND id NOT IN (SELECT id FROM changes)")


def _leave_unsaid(connection: sqlite3.Connection, name: str) -> None:
    """Take a name out of the steps of others, such as "Tell Ada from Bob". Longer names that hold it stay whole."""
    states = connection.execute("SELECT before, after FROM changes WHERE kind = 'person'").fetchall()
    others = {json.loads(state)[0] for row in states for state in row if state} - {None}
    others |= {other for (other,) in connection.execute("SELECT name FROM people WHERE name IS NOT NULL")}
    choices = "|".join(map(re.escape, sorted({name, *others}, key=len, reverse=True)))
    any_name = re.compile(rf"(?<!\w)(?:{choices})(?!\w)")
    for number, what in connection.execute("SELECT number, what FROM steps WHERE instr(what, ?)", (name,)).fetchall():
        what = any_name.sub(lambda found: found[0] if found[0] in others else "someone", what)
        connection.execute("UPDATE steps SET what = ? WHERE number = ?", (what, number))
