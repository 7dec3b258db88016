"""Marks, labels and erasures follow a recording into a file that was tagged, converted or trimmed."""

import json
import sqlite3
from collections.abc import Container, Mapping
from pathlib import Path

import numpy as np

from personsearch.indexing.signatures import Originals, Signature
from personsearch.indexing.store import erasing, recordings
from personsearch.indexing.store.arrays import CURRENT, read_array
from personsearch.indexing.store.database import Database

PRESENT = "hash IN (SELECT hash FROM paths)"
# The mean difference of a value that a new container or encoding stays under, and another take is well above.
SAME = {"template": ("<f2", 4.0), "mfcc": ("<f4", 1.0)}
MOST_COMPARED = 50  # descriptors of one file


def awaited(database: Database, reachable: Container[str]) -> Originals:
    """What a new file may be a version of: those whose hashes are not `reachable`, and those with someone erased."""
    erased = set(database.rows("SELECT hash FROM recordings WHERE id IN (SELECT recording FROM erasures)"))
    wanted = [
        row[0] for row in database.rows("SELECT hash FROM signatures") if row[0] not in reachable or row in erased
    ]
    return Originals(_signatures(database, "hash IN (SELECT value FROM json_each(?))", json.dumps(wanted)))


def replaced(database: Database, reachable: Container[str]) -> set[str]:
    """The hashes of the files of which a whole version is `reachable`, as when all of a folder was converted."""
    versions = "SELECT recordings.id, hash, duration, has_video, has_audio FROM recordings JOIN files USING (hash)"
    is_whole = "new.duration > old.duration - ? AND new.has_video >= old.has_video AND new.has_audio >= old.has_audio"
    pairs = f"SELECT old.hash, new.hash FROM ({versions}) old JOIN ({versions}) new USING (id) WHERE {is_whole}"
    return {old for old, new in database.rows(pairs, recordings.PADDING) if new in reachable}


def welcome(database: Database, content: str, signature: Signature, originals: Originals) -> None:
    """Note what the file that was just analysed holds, and erase whoever was erased from that."""
    with database.transaction() as connection:
        connection.execute("REPLACE INTO signatures VALUES (?, ?, ?, ?)", (content, *signature.as_row()))
        if not recordings.versions_in(database, content):
            for original, offset in originals.find(signature).items():
                _link(database, original, content, offset)
        erasing.erase_again(database, content)


def follow_the_rest(database: Database, before: Mapping[str, str], now: Mapping[str, str]) -> None:
    """Look among all files for those that have just gone, since a copy may have been indexed before its original went.

    `before` and `now` have the hash of each path.
    """
    followed = f"SELECT hash FROM recordings WHERE id IN (SELECT id FROM recordings WHERE {PRESENT})"
    gone = f"NOT {PRESENT} AND hash IN (SELECT hash FROM files) AND hash NOT IN ({followed})"
    with database.transaction():
        originals, copies = Originals(_signatures(database, gone)), list[tuple[str, str, float]]()
        for content, signature in _signatures(database, PRESENT).items() if originals.signatures else ():
            copies += [(original, content, offset) for original, offset in originals.find(signature).items()]
        for (original,) in database.rows(f"SELECT DISTINCT hash FROM files WHERE {gone}"):
            if original not in originals.signatures:
                copies += [(original, content, 0.0) for content in _copies_by_analysis(database, original, before, now)]
        for original, content, offset in copies:
            _link(database, original, content, offset)
            erasing.erase_again(database, content)


def _signatures(database: Database, condition: str, *values: object) -> dict[str, Signature]:
    rows = database.rows(f"SELECT * FROM signatures WHERE {condition}", *values)
    return {content: Signature.from_row(*row) for content, *row in rows}


def _link(database: Database, original: str, content: str, offset: float) -> None:
    with database.transaction() as connection:
        recordings.link(database, original, content, offset)
        connection.execute(
            "INSERT INTO labels SELECT :content, start - :offset, end - :offset, person, session, others FROM labels "
            "WHERE hash = :original AND :content NOT IN (SELECT hash FROM labels) ORDER BY rowid",
            {"original": original, "content": content, "offset": offset},
        )


def _copies_by_analysis(
    database: Database, original: str, before: Mapping[str, str], now: Mapping[str, str]
) -> list[str]:
    """An analysis from format 1 or 2 has no signature. A copy is as long, and has the same descriptors."""
    old, duration = database.rows("SELECT max(id), duration FROM files WHERE hash = ?", original)[0]
    as_long = f"SELECT id, hash FROM files WHERE id IN ({CURRENT}) AND {PRESENT} AND abs(duration - ?) < ?"
    with database.transaction(write=False) as connection:
        candidates = database.rows(as_long, duration, recordings.PADDING)
        differences = sorted((_difference(connection, old, new), content) for new, content in candidates)
    # Where all was erased, the name and the length must tell. Photos have no length, and so cannot be told.
    names = {Path(path).with_suffix("") for path, content in before.items() if content == original and duration}
    namesakes = {content for path, content in now.items() if names and Path(path).with_suffix("") in names}
    return [content for far, content in differences if far < 1 or (far == np.inf and content in namesakes)][:1]


def _difference(connection: sqlite3.Connection, old: int, new: int) -> float:
    """Under 1 if each kind of descriptor that both analyses have is the same in them. Infinite if they share none."""
    differences = []
    for name, (dtype, most) in SAME.items():
        before, after = (read_array(connection, file, name, dtype).astype(np.float32) for file in (old, new))
        before, after = (rows[~np.isnan(rows).any(axis=1)] for rows in (before, after))
        if len(before) and len(after):
            sample = before[:: len(before) // MOST_COMPARED + 1]
            nearest = [np.abs(after - row).mean(axis=1).min() for row in sample]
            differences.append(float(np.median(nearest)) / most)
    return max(differences, default=np.inf)
