"""A checksum of each table, kept up by every write, since SQLite does not notice a changed value."""

import sqlite3
import zlib
from collections.abc import Mapping

Columns = Mapping[str, list[str]]
LARGE = ("arrays", "details", "files", "paths", "signatures")  # the tables that a quick check leaves unread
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
        new = _of_row(names, "NEW.")
        old = _of_row(names, "OLD.")
        triggers = [("INSERT", "NEW", f"+ {new}"), ("DELETE", "OLD", f"- {old}"), ("UPDATE", "NEW", f"+ {new} - {old}")]
        for event, row, change in triggers:
            when = f"WHEN NOT {row}.{OWN}" if table == "meta" else ""  # the sums are no part of their own table's sum
            connection.execute(
                f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} {when} "
                f"BEGIN UPDATE meta SET value = value {change} WHERE key = 'checksum of {table}'; END"
            )


def begin(connection: sqlite3.Connection, columns: Columns) -> None:
    """Give an index that has no sums its first."""
    for table, names in columns.items():
        connection.execute(f"INSERT OR IGNORE INTO meta VALUES ('checksum of {table}', ({_total(table, names)}))")


def stored(connection: sqlite3.Connection) -> dict[str, str]:
    """The sums, by table."""
    rows = connection.execute(f"SELECT * FROM meta WHERE {OWN}")
    return {key.rpartition(" ")[2]: value for key, value in rows}


def altered(connection: sqlite3.Connection, columns: Columns) -> list[str]:
    """Those of the tables that no longer add up."""
    sums = stored(connection)
    tables = []
    for table, names in columns.items():
        if table in sums:
            (total,) = connection.execute(_total(table, names)).fetchone()
            if str(total) != sums[table]:
                tables.append(table)
    return tables


def of_values(*values: object) -> int:
    """The checksum of one row. SQL knows this function as `checksum`."""
    return zlib.crc32(b"".join([value if type(value) is bytes else repr(value).encode() for value in values]))


def _of_row(names: list[str], row: str = "") -> str:
    return "checksum(" + ", ".join(f"{row}[{name}]" for name in names) + ")"


def _total(table: str, names: list[str]) -> str:
    query = f"SELECT coalesce(sum({_of_row(names)}), 0) FROM {table}"
    return f"{query} WHERE NOT {OWN}" if table == "meta" else query
