"""What people put into an index, copied out of a damaged one. Analysis can be done again, and their work cannot."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from personsearch.errors import InputError
from personsearch.indexing.store import earlier_people
from personsearch.indexing.store.database import Database, address, columns

TABLES = ("people", "marks", "descriptions", "recordings", "erasures", "signatures", "labels", "folders", "meta")
KEPT_META = ("title", "models_folder")
MARKED_PERSON = 1  # the column of `marks` that says whose a mark is
COUNTED = {  # the kinds of rows that are reported, and where each is
    "people": "people WHERE merged_into IS NULL",
    "examples": "marks WHERE is_example",
    "marks": "marks WHERE NOT is_example",
    "labels": "labels",
    "folders": "folders",
}

Tables = dict[str, list[tuple[Any, ...]]]


def rescue(damaged: Path, target: Path) -> dict[str, int]:
    """Write a new index with every row that can still be read. Returns how many there are of each kind."""
    if target.exists():
        raise InputError(f"{target} exists already. Rescue into a new file.")
    if not damaged.is_file():
        raise InputError(f"There is no index at {damaged}.")
    found = _read_tables(damaged)
    if not any(rows for table, rows in found.items() if table != "meta"):
        raise InputError(f"Nothing in {damaged} can be read.")
    if _is_earlier_format(found):
        found |= earlier_people.converted(found, damaged=True)
    width = len(columns()["labels"])  # those of earlier formats lack the last column
    found["labels"] = [(*row, None)[:width] for row in found["labels"]]
    found["meta"] = [row for row in found["meta"] if row[0] in KEPT_META]
    found["marks"] = [row for row in found["marks"] if row[MARKED_PERSON] is not None]  # the others served to undo
    found["people"] += _stand_ins(found)

    with Database().copying(target) as copy, copy.transaction() as connection:
        for table in TABLES:
            width = len(columns()[table])
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * width)})"
            for row in found[table]:
                if len(row) == width:
                    with suppress(sqlite3.IntegrityError):
                        connection.execute(insert, row)
        return {kind: copy.rows(f"SELECT count(*) FROM {rows}")[0][0] for kind, rows in COUNTED.items()}


def _read_tables(damaged: Path) -> Tables:
    with closing(sqlite3.connect(address(damaged, "immutable=1"), uri=True)) as source:
        source.text_factory = lambda text: text.decode(errors="replace")
        with suppress(sqlite3.DatabaseError):  # this lets SQLite read a file that is cut short
            source.executescript("PRAGMA trusted_schema = OFF; PRAGMA writable_schema = ON")
        return {table: _readable(source, table) for table in (*TABLES, *earlier_people.TABLES)}


def _is_earlier_format(found: Tables) -> bool:
    """The rows tell: earlier formats knew people by number, and noted erasures in `meta`."""
    first_cells = [row[0] for table in ("people", "marks", "queries") for row in found[table]]
    has_numbered_people = any(isinstance(cell, int) for cell in first_cells)
    return has_numbered_people or any(str(row[0]).startswith("erased ") for row in found["meta"])


def _stand_ins(found: Tables) -> list[tuple[Any, ...]]:
    """A row of `people` for each person whose marks could be read, but whose name could not."""
    marked = {str(row[MARKED_PERSON]) for row in found["marks"]}
    named = {row[0] for row in found["people"]}
    nameless = sorted(marked - named)
    return [(person, f"Rescued {number}", None, False, None) for number, person in enumerate(nameless, 1)]


def _readable(source: sqlite3.Connection, table: str) -> list[tuple[Any, ...]]:
    """From each end as far as the damage."""
    rows = {}
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            for number, *row in source.execute(f"SELECT rowid, * FROM {table} NOT INDEXED ORDER BY 1 {order}"):
                rows[number] = tuple(row)
    return [rows[number] for number in sorted(rows)]
