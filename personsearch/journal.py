"""Undo for changes to the people. Each step is kept in the index as the rows that it took away and those it added."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from personsearch.errors import InputError
from personsearch.indexing.store.database import Database

MOST_STEPS = 100
ANCHOR = "hash, start, end, moment, x, y, width, height"
COLUMNS = {  # each begins with the person. No step erases an example, so the journal needs none of its biometric data
    "people": "id, name, hidden",
    "marks": f"person, {ANCHOR}, relevant, about",
    "queries": f"person, {ANCHOR}, models, face_quality, voice_quality",
}
Row = tuple[Any, ...]


class Journal:
    def __init__(self, database: Database) -> None:
        self._database, self._open = database, False

    def rows(self) -> dict[str, list[Row]]:
        """All that the index says of its people, by table."""
        with self._database.transaction(write=False):
            return {
                table: self._database.rows(f"SELECT {columns} FROM {table} ORDER BY rowid")
                for table, columns in COLUMNS.items()
            }

    @property
    def last(self) -> str | None:
        """What `undo` would take back."""
        return next((str(step["what"]) for step in self._steps()[-1:]), None)

    @contextmanager
    def step(self, what: str) -> Iterator[None]:
        """One transaction, which `undo` can take back. Steps within it become part of it."""
        with self._database.transaction():
            if self._open:
                yield
                return
            before, labels, self._open = self.rows(), self._database.meta("labels"), True
            try:
                yield
            finally:
                self._open = False
            after = self.rows()
            gone, new = (
                {table: list((Counter(one[table]) - Counter(other[table])).elements()) for table in COLUMNS}
                for one, other in [(before, after), (after, before)]
            )
            if any([*gone.values(), *new.values()]):
                self._keep([*self._steps(), {"what": what, "gone": gone, "new": new, "labels": labels}])

    def undo(self) -> str | None:
        """Take back the last step, and say what it was. Marks made since in a search stay."""
        with self._database.transaction():
            *earlier, step = self._steps() or [None]
            if step is None:
                return None
            gone, new = ({table: [*map(tuple, rows)] for table, rows in step[key].items()} for key in ("gone", "new"))
            if not (obstacle := self._obstacle(gone, new)):
                self._revert(gone, new)
                self._database.set_meta(labels=step["labels"])
            self._keep(earlier)  # a step that cannot be undone must not block those before it
        if obstacle:
            raise InputError(f"Cannot undo “{step['what']}”: {obstacle}.")
        return str(step["what"])

    def clear(self) -> None:
        self._keep([])

    def _obstacle(self, gone: dict[str, list[Row]], new: dict[str, list[Row]]) -> str:
        now = self.rows()
        ids = {name: person for person, name, _ in now["people"]}
        restored, changed = ({row[0] for row in rows["people"]} for rows in (gone, new))
        if {row[0] for rows in (*gone.values(), *new.values()) for row in rows} - restored - set(ids.values()):
            return "that person is no longer there"
        for person, name, _ in gone["people"]:
            if ids.get(name, person) != person:
                return f"someone else is called {name} now"
        since = (Counter(now[table]) - Counter(new[table]) for table in ("marks", "queries"))
        if any(row[0] in changed - restored for rows in since for row in rows):
            return "it would erase the marks that a search has added since"
        return ""

    def _revert(self, gone: dict[str, list[Row]], new: dict[str, list[Row]]) -> None:
        def one_of(table: str) -> str:
            same = " AND ".join(f"{column} IS ?" for column in COLUMNS[table].split(", "))
            return f"rowid = (SELECT max(rowid) FROM {table} WHERE {same})"

        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO people VALUES (?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET name = excluded.name, hidden = excluded.hidden",
                gone["people"],
            )
            connection.executemany(f"DELETE FROM marks WHERE {one_of('marks')}", new["marks"])
            connection.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", gone["marks"])
            owners = {row[1:]: row[0] for row in gone["queries"]}
            for row in new["queries"]:
                if row[1:] in owners:
                    connection.execute(
                        f"UPDATE queries SET person = ? WHERE {one_of('queries')}", (owners[row[1:]], *row)
                    )
                else:
                    connection.execute(f"DELETE FROM queries WHERE {one_of('queries')}", row)
            made = {row[:1] for row in new["people"]} - {row[:1] for row in gone["people"]}
            connection.executemany("DELETE FROM people WHERE id = ?", made)

    def _steps(self) -> list[Any]:
        return list(json.loads(self._database.meta("journal") or "[]"))

    def _keep(self, steps: list[Any]) -> None:
        self._database.set_meta(journal=json.dumps(steps[-MOST_STEPS:]) if steps else "")
