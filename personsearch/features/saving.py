"""Writing the user's own features: into their index, or into a copy of it."""

from pathlib import Path

from personsearch.errors import InputError
from personsearch.features.descriptors import BUILT_IN, Descriptors
from personsearch.indexing import own_indexes
from personsearch.indexing.store import own_vectors
from personsearch.indexing.store.database import Database


def save(descriptors: Descriptors, path: Path | None, overwrite: bool) -> None:
    """Without a `path`, into the collection's own index."""
    database = descriptors.contents.database
    if descriptors.contents.origin:
        raise InputError("A subset has no index of its own. Save the whole collection, and keep the clip ids.")
    if path is None and database.path is None:
        raise InputError("This collection has no file yet. Give save a path.")
    if path is None or path == database.path:
        _write_given(descriptors, database)
        return
    if path.exists() and path.stat().st_size and not overwrite:
        Database(path, read_only=True)  # any other file is refused as what it is
        raise InputError(f"{path} is another index, whose names would be lost. To replace it, pass overwrite=True.")
    with database.copying(path) as copy:
        _write_given(descriptors, copy)
        default = descriptors.sets[0]
        copy.set_meta(**{own_vectors.DEFAULT: "" if default in BUILT_IN else default, own_indexes.COPY: "yes"})


def forget(descriptors: Descriptors, name: str) -> None:
    database = descriptors.contents.database
    saved = own_vectors.catalogue(database)
    if name not in saved or (len(saved) == 1 and not descriptors.has_media):
        raise InputError(f"The index has no features of yours called {name!r} that it can do without.")
    own_vectors.write_set(database, descriptors.contents, name, {})


def _write_given(descriptors: Descriptors, database: Database) -> None:
    for name, features in descriptors.given.items():
        own_vectors.write_set(database, descriptors.contents, name, features)
