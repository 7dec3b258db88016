"""An index that the user did not place is named after its folder. This lets it follow when the folder moves."""

import os
from contextlib import suppress
from pathlib import Path

from personsearch.errors import InputError
from personsearch.indexing.database import Database
from personsearch.indexing.walk import Survey


def adopt(target: Path, found: Survey) -> None:
    """Give the name `target` to a neighbouring index whose folders are gone and most of whose files were `found`."""
    here = set(found.stamps.values())
    for path in sorted(target.parent.glob(f"*-{'[0-9a-f]' * 10}.psx")):
        with suppress(InputError):  # one that cannot be opened is left alone
            if _has_moved(Database(path), here):
                path.rename(target)
                return


def _has_moved(database: Database, here: set[tuple[int, int]]) -> bool:
    if any(Path(os.fsdecode(folder)).exists() for (folder,) in database.rows("SELECT path FROM folders")):
        return False
    stamps = set(database.rows("SELECT size, modified FROM paths"))
    return 2 * len(stamps & here) > len(stamps)
