"""Quick estimates that sharpen, and sweeps that choose on some people and report on the others."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.evaluation.experiment import Experiment, Queries
from personsearch.evaluation.intervals import Comparison, compare, last_round, summarise
from personsearch.progress import Progress
from personsearch.retrieval import Settings

if TYPE_CHECKING:
    from personsearch.collection import Collection

FIRST_SAMPLE = 24
SECONDS_PER_ESTIMATE = 0.5
Grid = Mapping[str, Iterable[Any]]


def refine(
    experiment: Experiment, modality: str = "both", settings: Settings | None = None, progress: Progress | None = None
) -> Iterator[pd.DataFrame]:
    """Yield rows as `evaluate` gives them, from ever more queries and at last from all. To cancel, stop iterating."""
    case, total = experiment.case(modality, settings), len(experiment.queries)
    done, step = 0, FIRST_SAMPLE

    def overall(stage: str, steps: int, of: int) -> None:
        if progress:
            progress(stage, done + min(step, total - done) * steps // of, total)

    while done < total:
        started = time.perf_counter()
        yield experiment.summaries([case], experiment.queries[: done + step], overall)
        done += step
        if time.perf_counter() - started < SECONDS_PER_ESTIMATE:
            step *= 2


@dataclass(frozen=True, eq=False)
class Sweep:
    """The result of trying a grid of settings."""

    table: pd.DataFrame  # a row per setting: its values, ap and nar on everyone, ap_choose, ap_report, chosen
    best: Settings  # the highest AP on the people who choose
    report: "pd.Series[float]"  # how `best` does on the other people: ap, ap_low, ap_high, nar, ...
    gain: Comparison  # `best` against the starting settings, on those other people


def sweep(
    experiment: Experiment,
    grid: Grid,
    modality: str = "both",
    settings: Settings | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> Sweep:
    """Try every combination in `grid`, such as {"C": [1, 10], "sigma": [0.5, 2]}, and score the last round.

    The best of many settings owes part of its score to luck, so half of the people choose it and the other
    half, whose queries had no say, give the figure to report.
    """
    start, axes = settings or experiment.settings, _axes(grid)
    cells = [dict(zip(grid, values, strict=True)) for values in product(*axes)]
    chosen = experiment.chosen(queries)
    choosers = _half_of_the_people(experiment, chosen)
    cases = [experiment.case(modality, start, **cell) for cell in [*cells, {}]]
    *results, baseline = (last_round(frame) for frame in experiment.frames(cases, chosen, progress))
    rows = []
    for cell, result in zip(cells, results, strict=True):
        chooses = result["person"].isin(choosers)
        halves = {"ap_choose": result["ap"][chooses].mean(), "ap_report": result["ap"][~chooses].mean()}
        shown = {name: "default" if value is None else value for name, value in cell.items()}
        rows.append(shown | dict(summarise(result).iloc[0][["ap", "ap_low", "ap_high", "nar"]]) | halves)
    table = pd.DataFrame(rows)
    # Where many settings tie, as when all are perfect, the middle of the grid is safer than its first corner.
    shape = np.array([len(values) for values in axes])
    off_centre = np.abs(np.indices(tuple(shape)).reshape(len(shape), -1).T - (shape - 1) / 2).sum(axis=1)
    winner = int(np.lexsort((off_centre, -table["ap_choose"].round(9)))[0])
    held_out = results[winner][~results[winner]["person"].isin(choosers)]
    table = table.assign(chosen=table.index == winner, protocol=experiment.protocol)
    return Sweep(table, start.replace(**cells[winner]), summarise(held_out).iloc[0], compare(held_out, baseline))


def _axes(grid: Grid) -> list[list[Any]]:
    axes = [
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [] for values in grid.values()
    ]
    if not axes or not all(axes):
        raise InputError('A grid needs a list of values for each setting, such as {"C": [1, 10, 100]}.')
    return axes


def _half_of_the_people(experiment: Experiment, queries: list[int]) -> list[str]:
    truth = experiment.truth
    people = np.unique(truth.person[queries])
    if len(people) < 2:
        raise InputError("Choosing on some people and reporting on others needs queries from at least two people.")
    everyone = np.random.default_rng(0).permutation(len(truth.names))
    return list(truth.names[everyone[np.isin(everyone, people)][::2]])


def tune(
    collection: "Collection",
    grid: Grid,
    protocol: str = "strict",
    modality: str = "both",
    *,
    queries: Queries = None,
    progress: Progress | None = None,
    **conditions: Any,
) -> Sweep:
    """`sweep` in one call. `conditions` are those of `Experiment`: features, settings, user, cross_session.

    The protocol is `strict` unless you say otherwise, since `paper` rewards a learner for memorising its marks.
    """
    return sweep(Experiment(collection, protocol, **conditions), grid, modality, queries=queries, progress=progress)
