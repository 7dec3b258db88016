"""The command that runs the paper's experiments."""

import json
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated

import pandas as pd
import typer
from typer import Option

import personsearch as ps
from personsearch import evaluation, tables
from personsearch.checks import check_choice
from personsearch.cli.common import FUSION, LEARNER, Features, Format, Formatted, Index, Settings, show
from personsearch.evaluation.experiment import Case, tuned
from personsearch.evaluation.provenance import briefly
from personsearch.progress import tell

app = typer.Typer()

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


@app.command()
def evaluate(
    index: Index,
    protocol: Annotated[str, Option(help="paper, strict or held-out.")] = "paper",
    rounds: Annotated[int | None, Option(help="The rounds of feedback. [default: 5]")] = None,
    page: Annotated[int | None, Option(help="The clips on each page. [default: 45]")] = None,
    modality: Annotated[
        list[str] | None, Option(help="face, voice or both. Repeat it, or the next three, to compare several.")
    ] = None,
    learner: Annotated[list[str] | None, Option(help=LEARNER)] = None,
    fusion: Annotated[list[str] | None, Option(help=FUSION)] = None,
    selection: Annotated[list[str] | None, Option(help="positive, informative, random or diverse.")] = None,
    report: Annotated[Report, Option(help="Which table to print.")] = Report.rounds,
    by: Annotated[str | None, Option(help="A column of the labels, for --report groups. [default: session]")] = None,
    attention: Annotated[float, Option(help="The share of a page that the simulated user marks.")] = 1.0,
    mistakes: Annotated[float, Option(help="The share of those marks that are wrong.")] = 0.0,
    false_yes: Annotated[float | None, Option(help="The share of other people's clips that get a yes.")] = None,
    false_no: Annotated[float | None, Option(help="The share of the person's clips that get a no.")] = None,
    lookalikes: Annotated[
        float | None, Option(help="As --false-yes, for the ten clips of others that are most alike.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of every random choice.")] = 0,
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
        show(evaluation.with_provenance(result), format)
        return
    # A table for reading and a TREC file have no room for their provenance.
    record = (
        experiment.provenance([_one_case(experiment, given)]) if isinstance(result, str) else result.attrs["provenance"]
    )
    show(result, "table" if isinstance(result, str) else format)
    tell(tables.printable(f"To repeat it: {json.dumps(briefly(record))}"))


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
