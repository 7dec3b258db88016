"""What people put into an index, copied out of a damaged one. Analysis can be done again, and their work cannot."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from personsearch.errors import InputError
from personsearch.indexing.store.database import Database, columns

TABLES = ("people", "marks", "queries", "labels", "folders")


def rescue(damaged: Path, target: Path) -> dict[str, int]:
    """Write a new index with every row that can still be read. Returns their number by table."""
    if target.exists():
        raise InputError(f"{target} exists already. Rescue into a new file.")
    if not damaged.is_file():
        raise InputError(f"There is no index at {damaged}.")
    with closing(sqlite3.connect(f"{damaged.as_uri()}?immutable=1", uri=True)) as source:
        source.text_factory = lambda text: text.decode(errors="replace")
        with suppress(sqlite3.DatabaseError):  # this lets SQLite read a file that is cut short
            source.executescript("PRAGMA trusted_schema = OFF; PRAGMA writable_schema = ON")
        found = {table: _readable(source, table) for table in TABLES}
        labels = [
            row
            for row in _readable(source, "meta")
            if row[0] in ("title", "labels", "models_folder") or str(row[0]).startswith("erased ")
        ]
    if not any(found.values()):
        raise InputError(f"Nothing in {damaged} can be read.")
    nameless = {row[0] for row in found["marks"] + found["queries"]} - {row[0] for row in found["people"]}
    found["people"] += [(person, f"Rescued {person}") for person in nameless]
    with Database().copying(target) as copy, copy.transaction() as connection:
        for table, rows in (found | {"meta": labels}).items():
            for row in rows:
                names = ", ".join(columns()[table][: len(row)])  # an earlier format has fewer
                with suppress(sqlite3.IntegrityError):
                    connection.execute(f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})", row)
        return {table: connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in TABLES}


def _readable(source: sqlite3.Connection, table: str) -> list[tuple[Any, ...]]:
    """From each end as far as the damage."""
    rows = {}
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            for number, *row in source.execute(f"SELECT rowid, * FROM {table} NOT INDEXED ORDER BY 1 {order}"):
                rows[number] = tuple(row)
    return [rows[number] for number in sorted(rows)]
