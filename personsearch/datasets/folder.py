"""A collection from the user's own folders."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from personsearch.clips import PathLike
from personsearch.collection import Collection
from personsearch.datasets.labels import Labels, folder_labels, read_labels
from personsearch.errors import InputError
from personsearch.identity.model import WHOLE
from personsearch.indexing import own_indexes
from personsearch.indexing.models import SEGMENTER, Models, ModelsUnavailable, find_models, models_folder, models_for
from personsearch.indexing.records import Recipe
from personsearch.indexing.store import arrays
from personsearch.indexing.store.contents import Contents, base_folder, relative_name
from personsearch.indexing.store.database import Database, remove_leftovers
from personsearch.indexing.store.own_vectors import holds_vectors
from personsearch.paths import resolved
from personsearch.people.inheriting import inherit
from personsearch.people.keeping import keep_what_was_judged, let_go
from personsearch.progress import Progress, tell
from personsearch.retrieval.checks import check_choice, check_count
from personsearch.tables import printable

if TYPE_CHECKING:
    from personsearch.indexing.walk import Survey

Work = dict[Path, tuple[str, Recipe]]  # the files to analyse, each with its hash and how
MOST_PASSES = 3  # over folders whose files change while they are being indexed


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
    """Add `folders` to the index at `path`, bring all its folders up to date, and return it. Only news is analysed.

    path: the index file. Left out, it goes to your data folder.
    labels: a CSV file, or "folders" to take them from the folders' names.
    features: `modern`, `paper` or `both`. detector: for the paper's, `components` or `whole`.
    split: `auto` cuts at shots, turns and faces, and `never` keeps each file as one clip.
    models: a folder with the neural models, which are otherwise downloaded.
    jobs: processes, by default one for each core. scheduler: the address of a Dask cluster to use instead.
    prune: also drop the files that cannot be reached, which are otherwise kept, as their drive may be unplugged.
    retry: try again the files that failed before and have not changed.
    progress: called with the stage's name, the steps done and the steps in all.

    >>> len(ps.index(collection.source(0), "one.psx", features="paper", split="never"))
    1
    """
    from loky import cpu_count

    from personsearch.indexing import following, walk

    check_choice("features", features, ("paper", "modern", "both"))
    check_choice("detector", detector, ("components", "whole"))
    asked, jobs = (
        Recipe(split, "" if features == "modern" else detector),
        jobs if jobs is None else check_count("jobs", jobs),
    )
    given = [resolved(one) for one in ([folders] if isinstance(folders, str | os.PathLike) else folders)]
    if not given:
        raise InputError("Name at least one folder.")
    if features != "paper" and models_folder(models):
        find_models(models)  # a folder that was named and is wrong is an error, never a reason to do without
    target = resolved(path) if path else own_indexes.default_path(given)
    if not path and not target.exists():
        own_indexes.adopt(target, walk.survey([folder for folder in given if folder.exists()]).stamps.values())
    roots = _roots(target, given)
    found = walk.survey([root for root in roots if root.exists()])
    if not found.stamps and not target.exists():
        causes = [f"{file}: {cause}" for file, cause in found.problems.items()][:20] + _passed_over(found)
        raise InputError(
            "\n".join([f"There are no videos, sound files or photos in {', '.join(map(str, given))}.", *causes])
        )
    files = [Path(file) for file in found.stamps] if labels else []
    read = (
        None
        if not labels
        else folder_labels(files, given)
        if labels == "folders"
        else read_labels(resolved(labels), files, given)
    )

    database, notes = Database.open_or_create(target), list[str]()
    if path is None:
        tell(f"The index is at {target}")
        database.set_meta(**{own_indexes.COPY: "yes"})
    with database.transaction() as connection:
        connection.executemany("INSERT OR IGNORE INTO folders VALUES (?)", [(os.fsencode(root),) for root in given])
    database.set_meta(title=title or database.meta("title") or relative_name(given[0].name, ""))
    remove_leftovers(target.parent)
    before, hashes = walk.known_paths(database), walk.identify(database, found, progress)
    is_new = not database.rows("SELECT 1 FROM files UNION ALL SELECT 1 FROM people LIMIT 1")
    has_news = is_new or not set(hashes.values()) <= arrays.recipes(database).keys()
    with own_indexes.others_erasures(database) if has_news and target in own_indexes.listed() else nullcontext():
        for note in inherit(database, set(hashes.values())) if is_new and path is None else ():
            notes.append(printable(note))
            tell(notes[-1])
        if read:
            _store_labels(database, read, hashes, given)
        local = 1 if scheduler else max(1, min(jobs or cpu_count(), len(hashes)))  # workers that will have work
        recipe, neural = _recipe(database, asked, features, detector, models, local, notes)

        tried: set[str] = set()  # hashes
        for passes_left in reversed(range(MOST_PASSES)):
            unreachable = walk.drop_vanished(database, before, hashes, set(), prune)
            keep_what_was_judged(database)  # already, since the analysis may take hours, or never end
            work, problems = _without_failures(database, _work(database, hashes, recipe, given), retry, tried)
            if work and database.meta("models") and not neural:
                models_for(database, models, download=False)  # says why not: new files must be comparable
            problems |= found.problems | _analyse(database, found, hashes, work, neural, jobs, scheduler, progress)
            tried |= {content for content, _ in work.values()}
            again = walk.survey([root for root in roots if root.exists()]) if work and passes_left else found
            if (again.stamps, again.inodes) == (found.stamps, found.inodes):
                break
            found, hashes = again, walk.identify(database, again, progress)

        if unreachable and (replaced := following.replaced(database, set(hashes.values()))):
            unreachable = walk.drop_vanished(database, before, hashes, replaced, prune)
        following.follow_the_rest(database, before, hashes)
    keep_what_was_judged(database)
    _finish(database, roots, prune)
    collection = Collection(Contents.read(database), models)
    stranded = let_go(collection.people.saved, prune)
    database.overwrite_leftovers()
    if len(collection) > WHOLE and collection.features == "modern":
        collection.descriptors.identities(collection.space()).cast()  # which the index keeps, so that it opens at once
    summary = _summary(collection, roots, hashes, problems, unreachable, read)
    summary += _passed_over(found)
    summary += [f"Marks on files that are gone or have changed, kept for their return: {stranded}."] * bool(stranded)
    for note in summary:
        tell(note)
    collection.notes = notes + summary
    if not len(collection):
        raise InputError("\n".join(["No file could be indexed.", *summary[:20]]))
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


def _recipe(
    database: Database,
    asked: Recipe,
    features: str,
    detector: str,
    folder: PathLike | None,
    jobs: int,
    notes: list[str],
) -> tuple[Recipe, Models | None]:
    """What this run can do. An index that has modern features goes on getting them, from the same place."""
    models = None
    if features != "paper" or database.meta("models"):
        try:
            models = models_for(database, folder, download=features != "paper")
        except ModelsUnavailable as error:
            if not database.meta("models"):
                notes.append(f"{error}\nGoing on with the paper's features. A later run adds the modern ones.")
                tell(notes[-1])
    if models is None:
        return replace(asked, detector=detector), None
    if (models.hashes, models.segmenter_hash) != (database.meta("models"), database.meta("segmenter")):
        from personsearch.indexing.run import check_models

        check_models(models, jobs)
    own_folder = models.face_encoder.name == "face_encoder.onnx"
    database.set_meta(models=models.hashes, segmenter=models.segmenter_hash)
    database.set_meta(models_folder=str(models.face_encoder.parent) if own_folder else "")
    if models.segmenter is None:
        notes.append(f"There is no {SEGMENTER} among the models, so less speech is found, and fewer speakers.")
        tell(notes[-1])
    return replace(asked, models=models.hashes, segmenter=models.segmenter_hash), models


def _work(database: Database, hashes: dict[str, str], asked: Recipe, given: list[Path]) -> Work:
    """The files that need analysis. The index's other folders stay cut as they are."""
    stored, work, inside = arrays.recipes(database), Work(), _prefixes(given)
    for content, file in {content: file for file, content in reversed(hashes.items())}.items():
        had, recipe = stored.get(content), asked
        if had and not (file + os.sep).startswith(inside):
            recipe = replace(had, models=asked.models, segmenter=asked.segmenter)
        # Without the models, a file is never stripped of its modern features.
        if not had or not (had.covers(recipe) or (had.models and not asked.models)):
            work[Path(file)] = content, recipe
    return dict(sorted(work.items()))


def _without_failures(database: Database, work: Work, retry: bool, tried: set[str]) -> tuple[Work, dict[str, str]]:
    """The work that has not failed before, and why the rest did. `retry` is for those not `tried` in this run."""
    problems = {}
    for file, (content, _) in work.items():
        if (cause := database.meta(f"failed {content}")) and (content in tried or not retry):
            problems[str(file)] = cause if content in tried else f"{cause} (as before; retry asks again)"
    return {file: task for file, task in work.items() if str(file) not in problems}, problems


def _analyse(
    database: Database,
    found: "Survey",
    hashes: dict[str, str],
    work: Work,
    models: Models | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> dict[str, str]:
    if not work:
        return {}
    from personsearch.indexing.following import awaited
    from personsearch.indexing.run import analyse_files

    if models or not database.meta("models"):  # files from outside are analysed as the latest were
        database.set_meta(detector=[*work.values()][-1][1].detector)
    return analyse_files(
        database, found, awaited(database, set(hashes.values())), work, models, jobs, scheduler, progress
    )


def _prefixes(folders: list[Path]) -> tuple[str, ...]:
    return tuple(str(folder).rstrip(os.sep) + os.sep for folder in folders)


def _store_labels(database: Database, labels: Labels, hashes: dict[str, str], folders: list[Path]) -> None:
    """Replace the labels of the files in `folders`, and leave other folders' alone."""
    rows = [
        (hashes[str(row.path)], row.start, row.end, row.person, row.session)
        for row in labels.rows
        if str(row.path) in hashes
    ]
    prefixes = _prefixes(folders)
    replaced = {content for file, content in hashes.items() if file.startswith(prefixes)} | {row[0] for row in rows}
    with database.transaction() as connection:
        connection.executemany("DELETE FROM labels WHERE hash = ?", [(content,) for content in replaced])
        connection.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", rows)


def _finish(database: Database, roots: list[Path], prune: bool) -> None:
    arrays.sweep(database, prune)
    with database.transaction() as connection:
        for root in roots:  # a folder that is gone, and whose files turned up elsewhere, has been moved
            name = os.fsencode(root)
            if not root.exists() and not database.rows(
                "SELECT 1 FROM paths WHERE instr(path, ?) = 1 LIMIT 1", name + os.sep.encode()
            ):
                connection.execute("DELETE FROM folders WHERE path = ?", (name,))


def _passed_over(found: "Survey") -> list[str]:
    counts = ", ".join(f"{count} ({reason})" for reason, count in (+found.passed_over).most_common())
    return [printable(f"Pictures, sounds and videos that were passed over: {counts}.")] if counts else []


def _summary(
    collection: Collection,
    roots: list[Path],
    hashes: dict[str, str],
    problems: dict[str, str],
    unreachable: int,
    labels: Labels | None,
) -> list[str]:
    files, base = collection.contents.files, base_folder(roots, set(hashes))
    notes = [f"Skipped {relative_name(file, base)}: {cause}" for file, cause in sorted(problems.items())]
    notes += [f"{file}: {problem}" for file, problem in files[["file", "problem"]].dropna().itertuples(index=False)]
    if copies := len(hashes) - len(set(hashes.values())):
        notes.append(f"Files that are copies of others, and listed once: {copies}.")
    if unreachable:
        notes.append(
            f"Files that cannot be reached, and were kept: {unreachable}. If they are gone for good, index with prune."
        )
    if labels and labels.unmatched:
        shown = ", ".join(labels.unmatched[:20]) + (", ..." if len(labels.unmatched) > 20 else "")
        notes.append(f"Rows of the labels that match no file ({len(labels.unmatched)}): {shown}")
    if "modern" in collection.feature_sets and (lacking := (files["models"] != collection.descriptors.models).sum()):
        notes.append(
            f"Files out of reach that lack modern features: {lacking}. Searches use the {collection.features} ones."
        )
    return [printable(note) for note in notes]
