"""Bringing an index up to date with its folders: what needs analysis, with which models, and what has gone."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from loky import cpu_count

from personsearch.indexing import following, walk
from personsearch.indexing.label_files import Labels
from personsearch.indexing.models import SEGMENTER, Models, ModelsUnavailable, models_for
from personsearch.indexing.records import Recipe
from personsearch.indexing.store import arrays
from personsearch.indexing.store.database import Database
from personsearch.paths import PathLike
from personsearch.progress import Progress, tell

Work = dict[Path, tuple[str, Recipe]]  # the files to analyse, each with its hash and how

MOST_PASSES = 3  # over folders whose files change while they are being indexed


@dataclass(frozen=True)
class Options:
    """As `ps.index` takes them."""

    features: str
    split: str
    detector: str
    models: PathLike | None
    jobs: int | None
    scheduler: str | None
    prune: bool
    retry: bool
    progress: Progress | None

    def __post_init__(self) -> None:
        Recipe(self.split)  # which refuses a wrong one before anything is written


class Update:
    """One run over the `roots`, which are all the index's folders. The `given` ones are those that the user named.

    hashes:      of each file that was `found`, by its path
    problems:    why a file could not be read, by its path
    unreachable: how many files are out of reach, and kept
    notes:       what the user has been told
    """

    def __init__(
        self, database: Database, roots: list[Path], given: list[Path], found: walk.Survey, options: Options
    ) -> None:
        self.database, self.roots, self.found, self._options = database, roots, found, options
        self._given = tuple(str(folder).rstrip(os.sep) + os.sep for folder in given)  # as the starts of paths
        self._hashes_before = walk.known_paths(database)
        self.hashes = walk.identify(database, found, options.progress)
        self.problems: dict[str, str] = {}
        self.unreachable = 0
        self.notes: list[str] = []
        self._tried: set[str] = set()  # the hashes of the files that this run has handed out

    @property
    def is_first(self) -> bool:
        return not self.database.rows("SELECT 1 FROM files UNION ALL SELECT 1 FROM people LIMIT 1")

    @property
    def has_news(self) -> bool:
        return not set(self.hashes.values()) <= arrays.recipes(self.database).keys()

    def note(self, *notes: str) -> None:
        for note in notes:
            self.notes.append(note)
            tell(note)

    def store_labels(self, labels: Labels) -> None:
        """Replace the labels of the files in the given folders, and leave other folders' alone."""
        rows = [
            (self.hashes[str(row.path)], row.start, row.end, row.person, row.session, json.dumps(row.others))
            for row in labels.rows
            if str(row.path) in self.hashes
        ]
        replaced = {content for file, content in self.hashes.items() if file.startswith(self._given)}
        replaced |= {content for content, *_ in rows}
        with self.database.transaction() as connection:
            connection.executemany("DELETE FROM labels WHERE hash = ?", [(content,) for content in replaced])
            connection.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?)", rows)

    def analyse(self, when_files_leave: Callable[[], None]) -> None:
        """Analyse what is new, and again if the folders change meanwhile.

        `when_files_leave` is called while the analyses of files that are gone, or were replaced, can still be read.
        """
        recipe, models = self._recipe()
        for passes_left in reversed(range(MOST_PASSES)):
            self._drop_vanished(replaced=set())
            when_files_leave()  # already, since the analysis may take hours, or never end
            had_work = self._analyse_once(recipe, models)
            again = walk.survey(self.roots) if had_work and passes_left else self.found
            if (again.stamps, again.inodes) == (self.found.stamps, self.found.inodes):
                break
            self.found, self.hashes = again, walk.identify(self.database, again, self._options.progress)

        if self.unreachable and (replaced := following.replaced(self.database, set(self.hashes.values()))):
            self._drop_vanished(replaced)
        following.follow_the_rest(self.database, self._hashes_before, self.hashes)
        when_files_leave()

    def sweep(self) -> None:
        """Erase what is left of files that are gone. A folder that is gone, and has no file left, was moved."""
        arrays.sweep(self.database, self._options.prune)
        with self.database.transaction() as connection:
            for name in (os.fsencode(root) for root in self.roots if not root.exists()):
                if not self.database.rows("SELECT 1 FROM paths WHERE instr(path, ?) = 1", name + os.sep.encode()):
                    connection.execute("DELETE FROM folders WHERE path = ?", (name,))

    def _drop_vanished(self, replaced: set[str]) -> None:
        prune = self._options.prune
        self.unreachable = walk.drop_vanished(self.database, self._hashes_before, self.hashes, replaced, prune)

    def _recipe(self) -> tuple[Recipe, Models | None]:
        """What this run can do."""
        options, models = self._options, self._models()
        if models is None:
            return Recipe(options.split, options.detector), None
        detector = "" if options.features == "modern" else options.detector
        return Recipe(options.split, detector, models.hashes, models.segmenter_hash), models

    def _models(self) -> Models | None:
        """An index that has modern features goes on getting them, from the same place."""
        database, options = self.database, self._options
        if options.features == "paper" and not database.meta("models"):
            return None
        try:
            models = models_for(database, options.models, download=options.features != "paper")
        except ModelsUnavailable as error:
            if not database.meta("models"):
                self.note(f"{error}\nGoing on with the paper's features. A later run adds the modern ones.")
            return None
        if (models.hashes, models.segmenter_hash) != (database.meta("models"), database.meta("segmenter")):
            from personsearch.indexing.run import check_models

            busy_workers = 1 if options.scheduler else max(1, min(options.jobs or cpu_count(), len(self.hashes)))
            check_models(models, busy_workers)
        is_users_folder = models.face_encoder.name == "face_encoder.onnx"
        folder = str(models.face_encoder.parent) if is_users_folder else ""
        database.set_meta(models=models.hashes, segmenter=models.segmenter_hash, models_folder=folder)
        if models.segmenter is None:
            self.note(f"There is no {SEGMENTER} among the models, so less speech is found, and fewer speakers.")
        return models

    def _analyse_once(self, recipe: Recipe, models: Models | None) -> bool:
        """Returns whether there was anything to analyse."""
        database, options = self.database, self._options
        needed = self._needing_analysis(recipe)
        failed = self._failed_before(needed)
        self.problems = failed | self.found.problems
        if not (work := {file: task for file, task in needed.items() if str(file) not in failed}):
            return False
        from personsearch.indexing.run import analyse_files

        if database.meta("models") and not models:
            models_for(database, options.models, download=False)  # says why not: new files must be comparable
        if models or not database.meta("models"):  # files from outside are analysed as the latest were
            *_, (_, latest_recipe) = work.values()
            database.set_meta(detector=latest_recipe.detector)
        originals = following.awaited(database, set(self.hashes.values()))
        self.problems |= analyse_files(
            database, self.found, originals, work, models, options.jobs, options.scheduler, options.progress
        )
        self._tried |= {content for content, _ in work.values()}
        return True

    def _needing_analysis(self, asked: Recipe) -> Work:
        """The index's other folders stay cut as they are."""
        stored, work = arrays.recipes(self.database), Work()
        first_path = {content: file for file, content in reversed(self.hashes.items())}
        for content, file in first_path.items():
            had, recipe = stored.get(content), asked
            if had and not (file + os.sep).startswith(self._given):
                recipe = replace(had, models=asked.models, segmenter=asked.segmenter)
            would_lose_modern_features = had and had.models and not asked.models
            if not had or not (had.covers(recipe) or would_lose_modern_features):
                work[Path(file)] = content, recipe
        return dict(sorted(work.items()))

    def _failed_before(self, work: Work) -> dict[str, str]:
        """By path, why. With `retry`, only what failed in this very run is left out."""
        problems = {}
        for file, (content, _) in work.items():
            cause = self.database.meta(f"failed {content}")
            if cause and content in self._tried:
                problems[str(file)] = cause
            elif cause and not self._options.retry:
                problems[str(file)] = f"{cause} (as before; retry asks again)"
        return problems
