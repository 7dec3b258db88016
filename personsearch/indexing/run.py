"""One run of indexing: hand out the files that need analysis, and store each as it comes back."""

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

from personsearch.errors import InputError
from personsearch.indexing import following
from personsearch.indexing.analysis.chunks import BadModels, Outcome, Task, analyse, load_models
from personsearch.indexing.analysis.cutting import cut
from personsearch.indexing.analysis.joining import join
from personsearch.indexing.analysis.workers import Workers, dask_workers, local_workers
from personsearch.indexing.models import Models
from personsearch.indexing.records import Recipe
from personsearch.indexing.signatures import Originals, Signature
from personsearch.indexing.store import arrays
from personsearch.indexing.store.database import Database
from personsearch.indexing.walk import Survey
from personsearch.media import MediaError
from personsearch.progress import Progress, track

KEPT_CHANGING = "it was changed or moved while it was being analysed"
MANY_FILES = 20  # from which progress counts files. A count of a few long files would stand still for minutes
ROUNDING = 1e-6  # of a step of progress, so that shares which add up to a whole one count as one
MISSING_END = 1  # seconds: a file of which more could not be decoded counts as cut short


def check_models(models: Models, jobs: int = 1) -> None:
    """Refuse files that are not models, before the index takes them for its own. The workers keep them loaded."""
    with local_workers(load_models, jobs) as workers:
        for _, error in workers.run(deque([models] * jobs)):
            if error:
                raise error if isinstance(error, BadModels) else BadModels(f"The models cannot be loaded: {error}")


def analyse_files(
    database: Database,
    found: Survey,
    originals: Originals,
    files: Mapping[Path, tuple[str, Recipe]],
    models: Models | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> dict[str, str]:
    """Analyse and store `files`, each given with its hash and recipe. Returns why any could not be read.

    `found` says where the files were, and `originals` are those of which they may be new versions.
    """
    problems: dict[str, str] = {}
    hashes = {path: content for path, (content, _) in files.items()}
    tasks = deque(Task(path, recipe, models) for path, (_, recipe) in files.items())
    with dask_workers(analyse, scheduler) if scheduler else local_workers(analyse, jobs) as workers:
        if len(files) >= MANY_FILES:
            stage, steps = "Analysing files", len(files)
        else:
            stage, steps = "Analysing, in per cent", 100
        shares = _store_all(database, found, originals, hashes, workers, tasks, problems)
        done = _steps(shares, steps / len(files))
        for _ in track(done, stage, steps, progress):
            pass
    return problems


def _steps(shares: Iterator[float], per_file: float) -> Iterator[int]:
    """An item for each whole step of progress that the `shares` of files add up to."""
    done = 0.0
    counted = 0
    for share in shares:
        done += share * per_file
        whole_steps = int(done + ROUNDING)
        yield from range(counted, whole_steps)
        counted = whole_steps


def _store_all(
    database: Database,
    found: Survey,
    originals: Originals,
    files: Mapping[Path, str],
    workers: Workers[Task],
    tasks: deque[Task],
    problems: dict[str, str],
) -> Iterator[float]:
    """Yields the share of a file that each finished task was."""
    expected: dict[Path, int] = {}  # how many chunks a long file was divided into
    arrived: dict[Path, dict[float, Outcome]] = {}  # the chunks so far, by their start
    for task, outcome in workers.run(tasks):
        path = task.path
        count = expected.get(path, 1)
        if isinstance(outcome, BadModels):
            raise outcome
        if isinstance(outcome, Outcome) and outcome.chunks:
            expected[path] = len(outcome.chunks)
            tasks.extendleft(reversed(outcome.chunks))
            continue
        if str(path) in problems:
            cause = None  # an earlier chunk has failed
        elif not found.still_holds(path, files[path]):
            cause = KEPT_CHANGING
        elif not isinstance(outcome, Outcome):
            cause = _cause(outcome)
        else:
            arrived.setdefault(path, {})[task.start] = outcome
            cause = None
            if len(arrived[path]) == count:
                chunks = [chunk for _, chunk in sorted(arrived.pop(path).items())]
                cause = _store(database, files[path], task.recipe, chunks, originals)
        if cause:
            arrived.pop(path, None)
            problems[str(path)] = cause
            if cause != KEPT_CHANGING:
                database.set_meta(**{f"failed {files[path]}": cause})
        yield 1 / count


def _cause(error: BaseException) -> str:
    if isinstance(error, MediaError):
        return error.cause
    return str(error) if isinstance(error, InputError) else repr(error)


def _store(database: Database, content: str, recipe: Recipe, chunks: list[Outcome], originals: Originals) -> str | None:
    """Join the chunks of a file and store it. Returns why not, if it cannot be done."""
    info = chunks[0].info
    decoded = max(chunk.decoded for chunk in chunks)
    if not decoded and not info.is_still:
        return "nothing in it could be decoded"
    found = join([chunk.findings for chunk in chunks if chunk.findings], recipe.split)
    problem = None
    if info.cut_short or decoded < info.duration - MISSING_END:
        found.end = min(decoded, found.end)
        problem = f"it is cut short or damaged; the first {found.end:.1f} s were kept"
    frame_rate = None if info.frame_rate is None else str(info.frame_rate)
    facts = arrays.FileFacts(found.end, frame_rate, info.timecode, info.has_video, info.has_audio, problem)
    with database.transaction() as connection:
        arrays.add_file(database, content, recipe, facts, *cut(found, recipe.split))
        following.welcome(database, content, Signature.of(found), originals)
        connection.execute("DELETE FROM meta WHERE key = ?", (f"failed {content}",))
    return None
