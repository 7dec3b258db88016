"""Recordings, and the files that hold them.

Tagging, converting or trimming a file changes its hash, but it is still the same recording. So marks and erasures name
a recording by an id, and count their seconds in the first file that held it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from personsearch.indexing.store.database import Database
from personsearch.indexing.store.schema import new_id

PADDING = 0.25  # seconds that a new container or encoding may add to a recording or take from it


class Version(NamedTuple):
    """The file with this `hash` holds the `recording`, from the second `shift` on."""

    recording: str
    hash: str
    shift: float


def versions_of(database: Database, recording: str) -> list[Version]:
    """Every file that has held the recording, whether it is still there or not."""
    return [Version(*row) for row in database.rows("SELECT * FROM recordings WHERE id = ? ORDER BY hash", recording)]


def versions_in(database: Database, content: str) -> list[Version]:
    """What the file with this hash holds. It has several ids if two files turned out later to be one recording."""
    return [Version(*row) for row in database.rows("SELECT * FROM recordings WHERE hash = ? ORDER BY id", content)]


def other_files(databases: Iterable[Database], content: str) -> dict[str, float]:
    """By hash, the files that any of these indexes knows for the same recording, and this one itself.

    Each comes with the seconds to add to a time in this file, for the same moment in that one.
    """
    offsets: dict[str, float] = {}
    for database in databases:
        for own in versions_in(database, content):
            offsets |= {other.hash: own.shift - other.shift for other in versions_of(database, own.recording)}
    return offsets | {content: 0.0}


def register(database: Database, content: str) -> Version:
    """The recording in the file with this hash. It gets its id when that is first needed."""
    with database.transaction():
        if not versions_in(database, content):
            add(database, [Version(new_id(), content, 0.0)])
        return versions_in(database, content)[0]


def add(database: Database, versions: list[Version]) -> None:
    with database.transaction() as connection:
        connection.executemany("INSERT OR IGNORE INTO recordings VALUES (?, ?, ?)", versions)


def link(database: Database, original: str, content: str, offset: float) -> None:
    """Note that the file with the hash `content` holds what `original` held from the second `offset` on."""
    with database.transaction():
        register(database, original)
        held = versions_in(database, original)
        add(database, [Version(version.recording, content, version.shift + offset) for version in held])


def is_analysed(database: Database, recording: str, start: float, end: float) -> bool:
    """Whether the index has an analysis of any of these seconds of the recording."""
    query = (
        "SELECT 1 FROM recordings JOIN files USING (hash) "
        "WHERE recordings.id = ? AND shift <= ? AND (? <= shift + duration OR NOT duration)"
    )
    return bool(database.rows(query, recording, end, start))
