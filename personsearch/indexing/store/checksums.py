"""A checksum of each table, kept up by every write, since SQLite does not notice a changed value."""

import sqlite3
import zlib
from collections.abc import Mapping

Columns = Mapping[str, list[str]]
LARGE = ("arrays", "details", "files", "paths", "signatures")
OWN = "key LIKE 'checksum of %'"  # the rows of `meta` that hold the sums


def columns_of(connection: sqlite3.Connection) -> dict[str, list[str]]:
    """By table."""
    tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'")
    names = "SELECT name FROM pragma_table_info(?)"
    return {table: [name for (name,) in connection.execute(names, (table,))] for (table,) in tables.fetchall()}


def keep(connection: sqlite3.Connection, columns: Columns) -> None:
    """Have this connection keep the sums. A table's is the total over its rows, so a write costs only its own rows."""
    connection.execute("PRAGMA recursive_triggers = ON")  # or REPLACE would delete unseen
    for table, names in columns.items():
        new, old = (_of_row(names, f"{row}.") for row in ("NEW", "OLD"))
        for event, change in [("INSERT", f"+ {new}"), ("DELETE", f"- {old}"), ("UPDATE", f"+ {new} - {old}")]:
            when = f"WHEN NOT {'OLD' if event == 'DELETE' else 'NEW'}.{OWN}" if table == "meta" else ""
            connection.execute(
                f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} {when} "
                f"BEGIN UPDATE meta SET value = value {change} WHERE key = 'checksum of {table}'; END"
            )


def begin(connection: sqlite3.Connection, columns: Columns) -> None:
    """Give an index that has no sums its first."""
    for table, names in columns.items():
        connection.execute(f"INSERT OR IGNORE INTO meta VALUES ('checksum of {table}', ({_total(table, names)}))")


def stored(connection: sqlite3.Connection) -> dict[str, str]:
    return {key.rpartition(" ")[2]: value for key, value in connection.execute(f"SELECT * FROM meta WHERE {OWN}")}


def altered(connection: sqlite3.Connection, columns: Columns) -> list[str]:
    """Those of the tables that no longer add up."""
    sums = stored(connection)
    return [
        table
        for table, names in columns.items()
        if table in sums and str(connection.execute(_total(table, names)).fetchone()[0]) != sums[table]
    ]


def of_values(*values: object) -> int:
    return zlib.crc32(b"".join([value if type(value) is bytes else repr(value).encode() for value in values]))


def _of_row(names: list[str], row: str = "") -> str:
    return "checksum(" + ", ".join(f"{row}[{name}]" for name in names) + ")"


def _total(table: str, names: list[str]) -> str:
    return f"SELECT coalesce(sum({_of_row(names)}), 0) FROM {table}" + f" WHERE NOT {OWN}" * (table == "meta")
