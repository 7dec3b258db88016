"""`ps.index`: from the user's folders to a collection.

This is the one module that reaches into later layers. It has the saved people looked after while their files change,
and returns the collection that is made of all the layers.
"""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from personsearch import sizes
from personsearch.checks import check_choice, check_count
from personsearch.collection import Collection
from personsearch.errors import InputError
from personsearch.features.descriptors import Descriptors
from personsearch.indexing import own_indexes
from personsearch.indexing.label_files import Labels, folder_labels, read_labels
from personsearch.indexing.models import find_models, models_folder
from personsearch.indexing.store.contents import Contents, relative_name
from personsearch.indexing.store.database import Database, remove_leftovers
from personsearch.indexing.store.own_vectors import holds_vectors
from personsearch.paths import PathLike, resolved
from personsearch.people.inheriting import inherit
from personsearch.people.keeping import keep_what_was_judged, let_go
from personsearch.progress import Progress, tell

if TYPE_CHECKING:
    from personsearch.indexing.walk import Survey

MOST_CAUSES = 20  # in an error


def index(
    folders: PathLike | Sequence[PathLike],
    path: PathLike | None = None,
    labels: PathLike | None = None,
    features: str = "modern",
    split: str = "auto",
    models: PathLike | None = None,
    jobs: int | None = None,
    *,
    detector: str = "components",
    scheduler: str | None = None,
    prune: bool = False,
    retry: bool = False,
    progress: Progress | None = None,
    title: str | None = None,
) -> Collection:
    """Add `folders` to the index at `path`, bring all its folders up to date, and return it.

    Only new and changed files are analysed.

    path: the index file. Left out, it goes to your data folder.
    labels: a CSV file, or "folders" to take them from the folders' names.
    features: `modern`, `paper` or `both`.
    detector: the face detector of the paper features, `components` or `whole`.
    split: `auto` cuts at shots, turns and faces, and `never` keeps each file as one clip.
    models: a folder with the neural models, which are otherwise downloaded.
    jobs: processes, by default one for each core.
    scheduler: the address of a Dask cluster to use instead.
    prune: also drop the files that cannot be reached, which are otherwise kept, as their drive may be unplugged.
    retry: try again the files that failed before and have not changed.
    progress: called with the stage's name, the steps done and the steps in all.

    >>> len(ps.index(collection.source(0), "one.psx", features="paper", split="never"))
    1
    """
    # These load the decoders, which a search does without.
    from personsearch.indexing import summary, walk
    from personsearch.indexing.update import Options, Update

    check_choice("features", features, ("paper", "modern", "both"))
    check_choice("detector", detector, ("components", "whole"))
    jobs = None if jobs is None else check_count("jobs", jobs)
    options = Options(features, split, detector, models, jobs, scheduler, prune, retry, progress)
    given = [resolved(one) for one in ([folders] if isinstance(folders, str | os.PathLike) else folders)]
    if not given:
        raise InputError("Name at least one folder.")
    if features != "paper" and models_folder(models):
        find_models(models)  # a folder that was named and is wrong is an error, never a reason to do without

    target = resolved(path) if path else own_indexes.default_path(given)
    if not path and not target.exists():
        own_indexes.adopt(target, walk.survey(given).stamps.values())
    roots = _roots(target, given)
    found = walk.survey(roots)
    if not found.stamps and not target.exists():
        causes = [f"{file}: {cause}" for file, cause in found.problems.items()][:MOST_CAUSES]
        nothing = f"There are no videos, sound files or photos in {', '.join(map(str, given))}."
        raise InputError("\n".join([nothing, *causes, *summary.passed_over(found)]))
    known_labels = _labels(labels, found, given)

    database = _opened(target, given, title, is_placed_by_user=bool(path))
    update = Update(database, roots, given, found, options)
    is_own_with_news = update.has_news and target in own_indexes.listed()
    with own_indexes.others_erasures(database) if is_own_with_news else nullcontext():
        if update.is_first and not path:
            update.note(*inherit(database, set(update.hashes.values())))
        if known_labels:
            update.store_labels(known_labels)
        update.analyse(when_files_leave=partial(keep_what_was_judged, database))
    update.sweep()

    collection = Collection(Descriptors(Contents.read(database)), models)
    stranded = let_go(collection.people.saved, prune)
    database.overwrite_leftovers()
    if len(collection) > sizes.GROUPED_AT_ONCE and collection.features == "modern":
        collection.identifier.identities(collection.space()).cast()  # which the index keeps, so that it opens at once

    outcome = summary.of(update, collection.contents, known_labels, stranded, collection.features)
    update.note(*outcome)
    collection.notes = update.notes
    if not len(collection):
        raise InputError("\n".join(["No file could be indexed.", *outcome[:MOST_CAUSES]]))
    return collection


def _roots(target: Path, given: list[Path]) -> list[Path]:
    """The given folders and those that the index already has. Only the latter may be missing."""
    known: list[Path] = []
    if target.exists() and target.stat().st_size:
        database = Database(target)
        if holds_vectors(database):
            raise InputError(f"{target} holds your own vectors, so files cannot be added to it.")
        known = [Path(os.fsdecode(folder)) for (folder,) in database.rows("SELECT path FROM folders")]
    for folder in given:
        if not folder.exists() and folder not in known:
            raise InputError(f"There is no folder {folder}.")
    return sorted({*known, *given})


def _labels(source: PathLike | None, found: "Survey", folders: list[Path]) -> Labels | None:
    if not source:
        return None
    files = [Path(file) for file in found.stamps]
    return folder_labels(files, folders) if source == "folders" else read_labels(resolved(source), files, folders)


def _opened(target: Path, folders: list[Path], title: str | None, is_placed_by_user: bool) -> Database:
    """The index, old or new, with these folders among its own."""
    database = Database.open_or_create(target)
    if not is_placed_by_user:
        tell(f"The index is at {target}")
        database.set_meta(**{own_indexes.COPY: "yes"})
    with database.transaction() as connection:
        connection.executemany("INSERT OR IGNORE INTO folders VALUES (?)", [(os.fsencode(each),) for each in folders])
    database.set_meta(title=title or database.meta("title") or relative_name(folders[0].name, ""))
    remove_leftovers(target.parent)
    return database
