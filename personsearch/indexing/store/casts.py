"""Where an index keeps its people as they were last grouped: once for the modern features, and once for any others."""

import json
from typing import Any

from personsearch.indexing.store.database import Database

NAMES = {True: "cast", False: "other cast"}  # in `meta`, and in `arrays` with no file


def read(database: Database, modern: bool) -> tuple[dict[str, Any], bytes]:
    with database.transaction(write=False):
        rows = database.rows("SELECT data FROM arrays WHERE name = ? AND file IS NULL", NAMES[modern])
        return json.loads(database.meta(NAMES[modern]) or "{}"), b"".join(data for (data,) in rows)


def write(database: Database, modern: bool, facts: dict[str, Any], rows: bytes) -> None:
    with database.transaction() as connection:
        connection.execute("DELETE FROM arrays WHERE name = ? AND file IS NULL", (NAMES[modern],))
        connection.execute("INSERT INTO arrays VALUES (NULL, ?, 0, 1, ?)", (NAMES[modern], rows))
        database.set_meta(**{NAMES[modern]: json.dumps(facts)})
