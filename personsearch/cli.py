"""The command line. Results go to standard output; progress and messages go to standard error."""

import json
import os
import sys
import warnings
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from typer import Argument, Option

import personsearch as ps
from personsearch import evaluation, tables
from personsearch.checks import check_choice
from personsearch.datasets import crema
from personsearch.evaluation.experiment import Case, tuned
from personsearch.evaluation.provenance import briefly
from personsearch.indexing.store.rescue import rescue as rescue_index
from personsearch.paths import composed, resolved
from personsearch.progress import tell
from personsearch.results.turns import as_rttm

app = typer.Typer(
    help="Find every clip of a person in a video collection, by face and voice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Format = StrEnum("Format", "table csv json")
Export = StrEnum("Export", "table csv json vtt otio otio-paths")
Report = StrEnum(
    "Report", "rounds table-one findings page-size fusion effort precision-recall worst groups trec-run trec-qrels"
)
# The reports that choose their own cases, and those that are about one case. `rounds` takes any number.
WHOLE_REPORTS: dict[str, Callable[..., pd.DataFrame | str]] = {
    "table-one": evaluation.table_one,
    "findings": evaluation.findings,
    "page-size": evaluation.by_page_size,
    "fusion": evaluation.by_fusion,
    "trec-qrels": evaluation.trec_qrels,
}
ONE_CASE_REPORTS: dict[str, Callable[..., pd.DataFrame | str]] = {
    "effort": evaluation.effort,
    "precision-recall": evaluation.precision_recall,
    "worst": evaluation.worst_queries,
    "trec-run": evaluation.trec_run,
}

Index = Annotated[Path, Argument(help="An index file.")]
Formatted = Annotated[Format, Option("--format")]
Models = Annotated[Path | None, Option(help="A folder with the neural models. [env: PERSONSEARCH_MODELS]")]
Features = Annotated[str | None, Option(help="paper or modern. [default: the best that the index has]")]
Settings = Annotated[Path | None, Option(help="A settings file from the tuning dashboard.")]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="0 takes any free port.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"personsearch {ps.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    source: Annotated[Path | None, Argument(help="A folder or an index. [default: the synthetic cast]")] = None,
    port: Port = None,
    browser: Browser = True,
    share: Annotated[bool, Option("--share", help="Let other machines in, as visitors who need the token.")] = False,
    host: Annotated[str | None, Option(help="The address to listen on, with --share.")] = None,
    settings: Settings = None,
    models: Models = None,
    notebooks: Annotated[Path | None, Option(help="A folder with your own versions of the notebooks.")] = None,
) -> None:
    """Open the dashboards."""
    from personsearch_notebooks import catalogue
    from personsearch_notebooks.server import serve

    serve.demo(source, port, browser, share, host, settings, models, notebooks or catalogue.NOTEBOOKS)


@app.command()
def lab(
    folder: Annotated[Path, Argument()] = Path("personsearch-notebooks"), browser: Browser = True, port: Port = None
) -> None:
    """Copy the notebooks to a folder, keeping any that are there, and open JupyterLab."""
    from personsearch_notebooks.lab import lab

    lab(folder, browser, port)


@app.command()
def course(
    folder: Annotated[Path, Argument()] = Path("personsearch-course"),
    lesson: Annotated[list[int] | None, Option(help="Only this lesson. Can be given several times.")] = None,
) -> None:
    """Write the lessons as pages and slides that need neither Python nor a network."""
    from personsearch_notebooks.book.write import write

    print(write(folder, lesson or ()))


@app.command()
def assignments(folder: Annotated[Path, Argument()] = Path("personsearch-marking")) -> None:
    """Make an nbgrader course of the three assignments, with their solutions and hidden tests."""
    from personsearch_notebooks.assignments import start_course

    print(start_course(folder))


@app.command()
def index(
    folders: Annotated[list[Path], Argument(help="Folders of videos, sound files and photos.")],
    index: Annotated[Path | None, Option(help="The index file. [default: in your data folder]")] = None,
    labels: Annotated[str | None, Option(help="A CSV of file, person and session, or the word 'folders'.")] = None,
    features: Annotated[str, Option(help="modern, paper or both.")] = "modern",
    split: Annotated[str, Option(help="auto cuts at shots, turns and faces; never keeps files whole.")] = "auto",
    detector: Annotated[str, Option(help="Of the paper's features: components or whole.")] = "components",
    models: Models = None,
    jobs: Annotated[int | None, Option(min=1, help="Processes. [default: one for each core]")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    prune: Annotated[bool, Option("--prune", help="Drop the files of folders that cannot be reached.")] = False,
    retry: Annotated[bool, Option("--retry", help="Try again the files that failed before.")] = False,
    format: Formatted = Format.table,
) -> None:
    """Analyse what is new in the folders, and store it."""
    collection = ps.index(
        folders,
        index,
        labels,
        features,
        split,
        models,
        jobs,
        detector=detector,
        scheduler=scheduler,
        prune=prune,
        retry=retry,
    )
    _print(_summary(collection), format)


@app.command()
def search(
    index: Index,
    queries: Annotated[list[str], Argument(help="Clip ids, files, or the name of a saved person.")],
    top: Annotated[int, Option(min=1)] = 20,
    start: Annotated[float | None, Option(help="Where to start in a query file, in seconds.")] = None,
    end: Annotated[float | None, Option(help="Where to end in it.")] = None,
    face: Annotated[int, Option(help="Which face of a query file; 0 is the main one.")] = 0,
    modality: Annotated[str | None, Option(help="face, voice or both. [default: both]")] = None,
    learner: str | None = None,
    fusion: str | None = None,
    features: Features = None,
    settings: Settings = None,
    models: Models = None,
    save: Annotated[str | None, Option(help="Save the query in the index under this name.")] = None,
    format: Formatted = Format.table,
) -> None:
    """Rank the clips by their likeness to a query."""
    collection = ps.load(index, models)
    name, examples = _name_and_examples(queries, collection)
    found = collection.search(
        examples,
        modality,
        learner,
        fusion,
        name=name,
        start=start,
        end=end,
        face=face,
        features=features,
        settings=settings,
    )
    if save is not None:
        found.save(save)
    _print(found.ranking().head(top), format)


@app.command()
def evaluate(
    index: Index,
    protocol: Annotated[str, Option(help="paper, strict or held-out.")] = "paper",
    rounds: Annotated[int | None, Option(help="[default: 5]")] = None,
    page: Annotated[int | None, Option(help="The size of the result set. [default: 45]")] = None,
    modality: Annotated[list[str] | None, Option(help="May be repeated, as may the next three.")] = None,
    learner: list[str] | None = None,
    fusion: list[str] | None = None,
    selection: Annotated[list[str] | None, Option(help="positive, informative, random or diverse.")] = None,
    report: Report = Report.rounds,
    by: Annotated[str | None, Option(help="A column of the labels, for --report groups. [default: session]")] = None,
    attention: Annotated[float, Option(help="The share of a page that the simulated user marks.")] = 1.0,
    mistakes: Annotated[float, Option(help="The share of those marks that are wrong.")] = 0.0,
    false_yes: Annotated[float | None, Option(help="The same for other people's clips alone.")] = None,
    false_no: Annotated[float | None, Option(help="The same for the person's clips alone.")] = None,
    lookalikes: Annotated[float | None, Option(help="The same for the ten most alike clips of others.")] = None,
    seed: Annotated[int, Option(min=0, help="For all that is left to chance.")] = 0,
    cross_session: Annotated[bool, Option("--cross-session", help="Ignore the query's own recording session.")] = False,
    features: Features = None,
    settings: Settings = None,
    format: Formatted = Format.table,
) -> None:
    """Run the paper's experiments on a labelled index."""
    sizes = {name: size for name, size in [("rounds", rounds), ("page", page)] if size is not None}
    collection, chosen = ps.load(index), ps.Settings.of(settings).replace(**sizes)
    if settings:
        chosen = tuned(chosen, collection, features)
    user = evaluation.User(attention, mistakes, seed, false_yes=false_yes, false_no=false_no, lookalikes=lookalikes)
    experiment = evaluation.Experiment(
        collection, protocol, features=features, settings=chosen, user=user, cross_session=cross_session
    )
    tell(experiment.label)
    choices = {"modality": modality, "learner": learner, "fusion": fusion, "selection": selection}
    given = {name: values for name, values in choices.items() if values}
    result = _report(experiment, report, given, by)
    if isinstance(result, pd.DataFrame) and format != Format.table:
        _print(evaluation.with_provenance(result), format)
        return
    # A table for reading and a TREC file have no room for their provenance.
    record = (
        experiment.provenance([_one_case(experiment, given)]) if isinstance(result, str) else result.attrs["provenance"]
    )
    _print(result, format)
    tell(tables.printable(f"To repeat it: {json.dumps(briefly(record))}"))


@app.command()
def verify(
    index: Index,
    person: Annotated[str, Argument(help="A saved name, or a person of the labels.")],
    enrol: Annotated[
        int | None, Option(min=1, help="Clips to enrol from. [default: all marked, or half of the labelled]")
    ] = None,
    format: Formatted = Format.table,
) -> None:
    """Enrol a person from some clips, then accept or reject every other clip."""
    collection = ps.load(index)
    person = _as_saved(person)
    if person in collection.names:
        clips = collection.search(name=person).confirmed[:enrol]
    else:
        labels = collection.clips["person"].map(composed, na_action="ignore")
        labelled = collection.clips.index[labels == person].tolist()
        if not labelled:
            raise ps.InputError(f"Nobody is labelled or saved as {person!r} in {index}.")
        half = (len(labelled) + 1) // 2
        clips = labelled[: enrol or half]
    verdicts = collection.verify(clips)
    tell("\n".join([f"Enrolled from clips {', '.join(map(str, clips))}.", *verdicts.attrs["notes"]]))
    verdicts = verdicts.join(collection.clips).drop(clips, errors="ignore")
    tell(f"Accepted {verdicts['accepted'].sum()} of {len(verdicts)} other clips.")
    _print(verdicts.sort_values("score", ascending=False), format)


@app.command()
def export(
    index: Index,
    name: Annotated[str | None, Argument(help="A saved person. [default: all of them]")] = None,
    threshold: Annotated[float, Option(min=0, max=1)] = 0.5,
    file: Annotated[str | None, Option(help="One recording only, as subtitles need.")] = None,
    format: Export = Export.table,
) -> None:
    """Print when saved people are seen and heard."""
    collection = ps.load(index)
    collection.contents.database.check()
    source = collection if name is None else collection.search(name=name)
    _print(source.export(format, threshold, file=file))


@app.command()
def turns(index: Index, format: Annotated[str, Option(help="rttm, table, csv or json.")] = "rttm") -> None:
    """Print who speaks when in every recording."""
    found = ps.load(index).turns
    _print(as_rttm(found) if format == "rttm" else found, format)


@app.command()
def timeline(index: Index, features: Features = None, format: Formatted = Format.table) -> None:
    """Print when everyone is seen and heard, named or not."""
    _print(ps.load(index).timeline(features).drop(columns="clip"), format)


@app.command()
def people(
    index: Index,
    rename: Annotated[tuple[str, str] | None, Option(metavar="NAME NEW")] = None,
    merge: Annotated[tuple[str, str] | None, Option(metavar="NAME INTO")] = None,
    forget: Annotated[str | None, Option(metavar="NAME", help="Erase the name, its marks and its examples.")] = None,
    erase: Annotated[str | None, Option(metavar="NAME", help="Erase those, and the person's faces and voice.")] = None,
    yes: Annotated[bool, Option("--yes", help="Erase without asking first.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last change.")] = False,
    redo: Annotated[bool, Option("--redo", help="Do again what was last undone.")] = False,
    format: Formatted = Format.table,
) -> None:
    """List, rename, merge, forget or erase the saved people, or undo a change."""
    collection = ps.load(index)
    if undo:
        step = collection.undo()
        tell(tables.printable(f"Undone: {step}") if step else "There is nothing to undo.")
    if redo:
        step = collection.redo()
        tell(tables.printable(f"Done again: {step}") if step else "There is nothing to redo.")
    if rename:
        name, new_name = rename
        if side_effects := collection.people.rename(name, new_name).besides:
            tell(tables.printable(side_effects))
    if merge:
        name, into = merge
        if side_effects := collection.people.merge((name,), into).besides:
            tell(tables.printable(side_effects))
    if forget is not None:
        collection.forget(forget)
    if erase is not None:
        collection = collection.erase(erase, None if yes else _confirm)
    _print(pd.DataFrame({"name": collection.names}), format)


@app.command()
def calibrate(index: Index) -> None:
    """Fit your own encoders to the labels of an index, so that their scores are probabilities in every index."""
    saved = evaluation.calibrate(ps.load(index, read_only=True))
    lines = [f"The {modality} encoder's calibration is in {path}.\n" for modality, path in saved.items()]
    _print("".join(lines) or "Both encoders come with a calibration, so nothing was changed.\n")


@app.command()
def check(
    index: Index,
    rescue: Annotated[Path | None, Option(help="Copy the names and marks that can be read to this new index.")] = None,
) -> None:
    """Read the whole index for damage, or rescue what people put into a damaged one."""
    if rescue is None:
        ps.load(index, read_only=True).contents.database.check()
        _print("No damage was found.\n")
    else:
        rescued = rescue_index(resolved(index), resolved(rescue))
        counts = ", ".join(f"{table}: {count}" for table, count in rescued.items())
        _print(f"Rescued {counts}. Index your folders into {rescue}, and then look over the names and marks.\n")


@app.command()
def fetch(
    dataset: Annotated[str, Argument(help="crema-d")],
    people: int = crema.PEOPLE,
    clips: int = crema.CLIPS,
    folder: Annotated[Path | None, Option(help="[default: in your data folder]")] = None,
    base_url: Annotated[str, Option(help="A mirror's address.", show_default=False)] = crema.BASE_URL,
    features: str = "paper",
    models: Models = None,
    format: Formatted = Format.table,
) -> None:
    """Download, label and index a public collection of real people."""
    if dataset.lower() != "crema-d":
        raise ps.InputError(f"There is no data set {dataset!r} to fetch. There is crema-d.")
    _print(_summary(crema.crema_d(people, clips, folder, base_url, features, models)), format)


def _as_saved(name: str) -> str:
    """A name as the index spells it: with composed accents and single spaces."""
    return " ".join(composed(name).split())


def _name_and_examples(queries: list[str], collection: ps.Collection) -> tuple[str | None, list[int | str]]:
    """The saved person among the `queries`, if any; and the rest, as clip ids and paths.

    A file that exists goes before a person or a clip id that is spelt the same.
    """
    if not all(query.strip() for query in queries):
        raise ps.InputError("A query is a clip id, a file or a name, and cannot be empty.")
    names = []
    examples: list[int | str] = []
    for query in queries:
        if os.path.lexists(query):
            examples.append(query)
        elif _as_saved(query) in collection.names:
            names.append(query)
        else:
            examples.append(int(query) if query.isdecimal() else query)
    if len(names) > 1:
        raise ps.InputError(f"A search is for one person. If {names[0]} and {names[1]} are one, merge them first.")
    name = names[0] if names else None
    return name, examples


def _report(
    experiment: evaluation.Experiment, report: str, given: dict[str, list[str]], by: str | None
) -> pd.DataFrame | str:
    """`given` has the values of those of --modality, --learner, --fusion and --selection that were used."""
    if by and report != "groups":
        raise ps.InputError("--by is for --report groups.")
    if report in WHOLE_REPORTS:
        if given:
            raise ps.InputError(f"The report {report} takes no --modality, --learner, --fusion or --selection.")
        return WHOLE_REPORTS[report](experiment)
    if report == "rounds":
        return experiment.table(
            given.get("modality"), given.get("learner"), given.get("fusion"), selection=given.get("selection")
        )
    if any(len(values) > 1 for values in given.values()):
        raise ps.InputError(f"The report {report} takes at most one --modality, --learner, --fusion or --selection.")
    if report != "groups":
        return ONE_CASE_REPORTS[report](experiment, *_one_case(experiment, given))
    labels, by = experiment.collection.labels, by or "session"
    check_choice("column of the labels", by, labels.columns.tolist())
    return evaluation.by_group(experiment.runs(*_one_case(experiment, given)), labels[by])


def _one_case(experiment: evaluation.Experiment, given: dict[str, list[str]]) -> Case:
    changes = {name: values[0] for name, values in given.items()}
    return experiment.case(changes.pop("modality", experiment.settings.modality or "both"), None, **changes)


def _confirm(plan: str) -> bool:
    tell(f"{plan}\nThis cannot be undone. Erase? [y/N]")
    answer = sys.stdin.readline()
    if not answer:
        raise ps.InputError("Nothing was erased, as there was no answer. A script can pass --yes.")
    return answer.strip().lower() in ("y", "yes")


def _summary(collection: ps.Collection) -> pd.DataFrame:
    counts = {"files": len(collection.recordings), "clips": len(collection)}
    counts |= {name: int(collection.clips[f"has_{name}"].sum()) for name in ("face", "voice")}
    return pd.DataFrame([{"index": str(collection.path), "features": collection.features, **counts}])


def _print(result: pd.DataFrame | str, format: str = "table") -> None:
    text = result if isinstance(result, str) else tables.render(result, format)
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again on leaving
        if not isinstance(error, BrokenPipeError):  # `head` has seen enough
            raise ps.InputError(f"The result cannot be written: {error.strerror}.") from None


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """Only the message, not its line of code."""
    tell(tables.printable(f"Warning: {message}"))


def main() -> None:
    warnings.showwarning = _show_warning
    try:
        app()
    except (ps.InputError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
