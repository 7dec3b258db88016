"""Quick estimates that sharpen, and sweeps that choose on some people and report on the others."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.evaluation.comparing import Comparison, compare
from personsearch.evaluation.display import bar_table
from personsearch.evaluation.effects import check_effect
from personsearch.evaluation.experiment import SAMPLE, Experiment, Queries
from personsearch.evaluation.intervals import last_round, summarise
from personsearch.evaluation.provenance import stamped
from personsearch.progress import Progress
from personsearch.retrieval import Settings
from personsearch.retrieval.by_modality import ByModality

if TYPE_CHECKING:
    from personsearch.collection import Collection

SECONDS_PER_ESTIMATE = 0.5  # while estimates come sooner than this, each adds twice as many queries as the last
TIE_DECIMALS = 9  # settings tie if their APs agree to so many decimals
Grid = Mapping[str, Iterable[Any]]


def refine(
    experiment: Experiment, modality: str = "both", settings: Settings | None = None, progress: Progress | None = None
) -> Iterator[pd.DataFrame]:
    """Yield rows as `evaluate` gives them, from ever more queries and at last from all. To cancel, stop iterating.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(rounds=1))
    >>> int(next(ps.evaluation.refine(experiment, "face"))["queries"][0])
    24
    """
    case = experiment.case(modality, settings)
    total = len(experiment.queries)
    done = 0
    step = SAMPLE

    def overall(stage: str, searches_done: int, searches: int) -> None:
        """Report the progress within one step as progress through all queries."""
        if progress:
            queries_in_step = min(step, total - done)
            progress(stage, done + queries_in_step * searches_done // searches, total)

    while done < total:
        started = time.perf_counter()
        yield experiment.summaries([case], experiment.queries[: done + step], overall)
        done += step
        if time.perf_counter() - started < SECONDS_PER_ESTIMATE:
            step *= 2


@dataclass(frozen=True, eq=False)
class Sweep:
    """The result of trying a grid of settings; see `tune`.

    table: a row for each setting, with its values, `ap` and `nar` on everyone, `ap_choose`, `ap_report` and `chosen`.
    best: the settings with the highest AP on the people who choose. They name the features and the modality.
    report: how `best` does on the other people: `ap`, `ap_low`, `ap_high`, `nar` and so on.
    gain: `best` against the starting settings, on those other people.
    cells: for each row, only what was swept, as `Settings.replace` takes it. `choice` is the chosen one.
    held_out: the queries of the people who had no say, for further reports.
    """

    table: pd.DataFrame
    best: Settings
    report: "pd.Series[float]"
    gain: Comparison
    cells: list[dict[str, Any]]
    held_out: list[int]

    @property
    def choice(self) -> dict[str, Any]:
        return self.cells[int(self.table["chosen"].argmax())]

    def _repr_html_(self) -> str:
        swept = list(self.table.columns[: len(self.choice)])
        chosen = self.table[self.table["chosen"]].iloc[0]
        note = (
            f"Half of the people choose {', '.join(f'{name} = {chosen[name]}' for name in swept)}. On the others its "
            f"AP is {self.report['ap']:.3f} ({self.report['ap_low']:.3f} to {self.report['ap_high']:.3f}), which is "
            f"{self.gain} against the starting settings."
        )
        bars = ["ap_choose", "ap_report"]
        return bar_table(f"Sweep, {chosen['protocol']} protocol", self.table[[*swept, *bars, "chosen"]], bars, note)


def sweep(
    experiment: Experiment,
    grid: Grid,
    modality: str = "both",
    settings: Settings | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> Sweep:
    """`tune` within an `experiment`, whose searches it reuses. `settings` are the starting ones, if not its own.

    >>> experiment = ps.evaluation.Experiment(collection, "strict", settings=ps.Settings(page=10, rounds=1))
    >>> found = ps.evaluation.sweep(experiment, {"kernel": ["rbf", "linear"]}, queries=experiment.queries[:12])
    >>> list(found.table["kernel"]), len(found.held_out)
    (['rbf', 'linear'], 6)
    """
    start = settings or experiment.settings
    axes = _axes(grid)
    if conditions := {"features", "modality"} & set(grid):
        raise InputError(f"A sweep is for one choice of {min(conditions)}, so give that beside the grid.")
    names = [_full_name(name, start) for name in grid]
    cells = [dict(zip(names, values, strict=True)) for values in product(*axes)]
    queries = experiment.chosen(queries)
    choosers = _half_of_the_people(experiment, queries)
    cases = [experiment.case(modality, start, **cell) for cell in cells]
    baseline_case = experiment.case(modality, start)
    for name, values in zip(names, axes, strict=True):
        if len(values) > 1:
            check_effect(name, values, experiment, cases)

    frames = experiment.frames([*cases, baseline_case], queries, progress)
    *results, baseline = (last_round(frame) for frame in frames)
    table = pd.DataFrame([_row(grid, cell, result, choosers) for cell, result in zip(cells, results, strict=True)])
    winner = _winner(table["ap_choose"], axes)

    best_result = results[winner]
    held_out = best_result[~best_result["person"].isin(choosers)]
    return Sweep(
        table=stamped(table.assign(chosen=table.index == winner, protocol=experiment.protocol), *frames),
        best=start.replace(**cells[winner]).replace(features=experiment.features, modality=modality),
        report=summarise(held_out).iloc[0],
        gain=compare(held_out, baseline),
        cells=cells,
        held_out=held_out["query"].tolist(),
    )


def _row(grid: Grid, cell: dict[str, Any], result: pd.DataFrame, choosers: list[str]) -> dict[str, Any]:
    """One row of a sweep's table: the values of a `cell`, its scores on everyone, and its AP on each half."""
    values = {name: _shown(value) for name, value in zip(grid, cell.values(), strict=True)}
    on_everyone = dict(summarise(result).iloc[0][["ap", "ap_low", "ap_high", "nar"]])
    chooses = result["person"].isin(choosers)
    on_halves = {"ap_choose": result["ap"][chooses].mean(), "ap_report": result["ap"][~chooses].mean()}
    return values | on_everyone | on_halves


def _winner(ap: "pd.Series[float]", axes: list[list[Any]]) -> int:
    """The position of the cell with the highest AP.

    Where many settings tie, as when all are perfect, the middle of the grid is safer than its first corner.
    """
    shape = np.array([len(values) for values in axes])
    coordinates = np.array(list(product(*map(range, shape))))  # (cells, axes), in the order of the cells
    centre = (shape - 1) / 2
    off_centre = np.abs(coordinates - centre).sum(axis=1)
    best_first = np.lexsort((off_centre, -ap.round(TIE_DECIMALS)))  # the last key counts first
    return int(best_first[0])


def _full_name(name: str, start: Settings) -> str:
    """A parameter of the user's estimator needs no prefix, unless a setting has the same name."""
    parameters = start.learner.get_params() if hasattr(start.learner, "get_params") else ()
    setting_names = [field.name for field in fields(start)]
    return f"learner__{name}" if name in parameters and name not in setting_names else name


def _shown(value: Any) -> Any:
    """A value of the grid, as the table has it."""
    if value is None:
        return "default"
    return ByModality(value) if isinstance(value, Mapping) else value


def _axes(grid: Grid) -> list[list[Any]]:
    """The values to try for each setting."""
    axes = []
    if isinstance(grid, Mapping):
        for values in grid.values():
            is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
            axes.append(list(values) if is_list else [])
    if not axes or not all(axes):
        raise InputError('A grid needs a list of values for each setting, such as {"C": [1, 10, 100]}.')
    return axes


def _half_of_the_people(experiment: Experiment, queries: list[int]) -> list[str]:
    """Every second one of the people of the `queries`, in an order that is random but always the same."""
    truth = experiment.truth
    people = np.unique(truth.person[queries])
    if len(people) < 2:
        raise InputError("Choosing on some people and reporting on others needs queries from at least two people.")
    everyone = np.random.default_rng(0).permutation(len(truth.names))
    shuffled_people = everyone[np.isin(everyone, people)]
    return list(truth.names[shuffled_people[::2]])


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
    """Try every combination of the values in `grid`, score the last round, and return a `Sweep`.

    The best of many settings owes part of its score to luck, so half of the people choose it and the other half,
    whose queries had no say, give the figure to report.

    grid: a list of values for each field of `Settings`. `weights__face` or `C__face` is one modality's value, and
        `learner__C` a parameter of your scikit-learn estimator. A setting that can have no effect raises InputError.
    protocol: `strict` unless you say otherwise, since `paper` rewards a learner for memorising its marks.
    modality, queries, progress: as for `ps.evaluate`, but one modality.
    conditions: those of `Experiment`: features, settings (the starting ones), user, cross_session and seed.

    >>> quick = {"settings": ps.Settings(page=10, rounds=1), "queries": range(24)}
    >>> found = ps.evaluation.tune(collection, {"weights__face": [0, 1]}, **quick)
    >>> found.choice
    {'weights__face': 1}
    """
    return sweep(Experiment(collection, protocol, **conditions), grid, modality, queries=queries, progress=progress)
