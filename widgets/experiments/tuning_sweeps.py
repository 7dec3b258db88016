"""Sweeps: many settings at once, the best chosen by half of the people and reported on the other half."""

from collections.abc import Callable
from typing import Any

from personsearch import evaluation, figures
from personsearch.evaluation import Experiment
from personsearch.figures.retrieval import setting_name
from personsearch.progress import Progress
from personsearch.retrieval.by_modality import EVERY, pick

from ..common.panel import Panel, Text, column, row, set_visible
from ..common.plot import Plot
from .captions import caption, samples, span, verdict
from .controls import STEPS, learner_name, sigma_steps, spell

PENALTIES = (0.01, 0.1, 1, 10, 100, 1000)  # values of the SVM's C
SIGMA_DOUBLINGS = (-6, -4, -2, 0, 2, 4)  # powers of two of the SVM's own sigma
MAPPED_WEIGHTS = (0, 0.25, 0.5, 1, 2, 4)  # for each of two weights that are swept together
Grid = dict[str, list[Any]]
Plan = Callable[[Experiment, str, str], Grid]
"""From the experiment, the modality that is searched and the one whose settings are on show, to the values to try."""


class SweepPanel:
    """A button that starts a sweep, its chart, and its conclusion. Picking a result hands what was swept to `use`.

    `start` is called with the panel, and whether to go on with the last sweep.
    """

    sweep: evaluation.Sweep

    def __init__(
        self, panel: Panel, plan: Plan, start: Callable[["SweepPanel", bool], object], use: Callable[..., object]
    ) -> None:
        self.chart = Plot(height=250)
        self.conclusion = Text()
        self.warning = Text(kind="warning")
        self._plan = plan
        self._done = self._total = 0  # queries
        self.chart.on_pick(panel.guard(lambda place: use(**self.sweep.cells[place])))
        self.button = panel.button("Sweep", lambda: start(self, False))
        self.unfinished = column(self.warning, row(panel.button("Go on with the sweep", lambda: start(self, True))))
        choose = panel.button("Use the chosen setting", lambda: use(**self.sweep.choice))
        self.results = column(self.chart, self.conclusion, choose)
        self.box = column(self.unfinished, self.results)
        self.clear()

    def clear(self) -> None:
        self._done = self._total = 0
        for part in self.unfinished, self.results:
            set_visible(part, False)

    def ask(self, experiment: Experiment, modality: str, scope: str) -> None:
        """Fix the conditions of the next sweep, which then hold however often it is interrupted."""
        self.clear()
        self._asked = experiment, modality, scope
        self._total = len(experiment.queries)

    def pause(self) -> None:
        """Say so if the sweep has not reached every query."""
        rests = f"What is shown rests on {self._done} of {self._total} queries, and the choice may yet change."
        self.warning.value = f"The sweep was cut short. {rests if self._done else 'It has no result yet.'}"
        set_visible(self.unfinished, self._done < self._total)

    def run(self, progress: Progress) -> None:
        """Sweep on a few queries, then on more, drawing each time."""
        experiment, modality, scope = self._asked
        grid = self._plan(experiment, modality, scope)
        set_visible(self.unfinished, False)
        _, settings = experiment.case(modality)
        name = f"{learner_name(settings.learner)}, {modality}"
        for queries in samples(experiment):
            if len(queries) <= self._done:  # shown before the sweep was interrupted
                continue
            sweep = evaluation.sweep(experiment, grid, modality, queries=queries, progress=progress)
            progress("Drawing", 0, 1)  # a sweep that is no longer wanted ends here
            self.sweep = sweep
            self._done = len(queries)
            note = f"{name} · {caption(experiment, len(queries))} · click to try one"
            self.chart.show(figures.sweep(sweep), note=note)
            self.conclusion.value = _conclusion(sweep)
            set_visible(self.results, True)


def _conclusion(sweep: evaluation.Sweep) -> str:
    chosen = " and ".join(f"{setting_name(name)} {spell(value)}" for name, value in sweep.choice.items())
    report = sweep.report
    return (
        f"Half of the people choose {chosen}, at AP {sweep.table['ap_choose'].max():.3f}. On the others, who "
        f"had no say, it gives {report['ap']:.3f} ({span(report['ap_low'], report['ap_high'])}). "
        f"Against the setting that the sweep started from, that is {sweep.gain}: {verdict(sweep.gain)}."
    )


def _scoped(name: str, scope: str) -> str:
    return name if scope == EVERY else f"{name}__{scope}"


def dimension_grid(experiment: Experiment, modality: str, scope: str) -> Grid:
    _, steps = STEPS["dimensions"]
    unreduced = experiment.space(experiment.settings.replace(dimensions=None, eigenfaces=max(steps)))
    most = max(vectors.values.shape[1] for name, vectors in unreduced.modalities.items() if scope in (name, EVERY))
    return {_scoped("dimensions", scope): sorted({min(count, most) for count in steps})}


def kernel_grid(experiment: Experiment, modality: str, scope: str) -> Grid:
    sigmas = sigma_steps(experiment.space(experiment.settings), SIGMA_DOUBLINGS, scope)
    grid: Grid = {}
    if pick(experiment.settings.kernel, scope, "rbf") != "linear":
        grid[_scoped("sigma", scope)] = sigmas
    grid[_scoped("C", scope)] = list(PENALTIES)
    return grid


def neighbour_grid(experiment: Experiment, modality: str, scope: str) -> Grid:
    return {"neighbours": [0, 2, 4, 6, 12], "diffusion": [0, 0.4, 0.7, 0.9]}


def weight_grid(experiment: Experiment, modality: str, scope: str) -> Grid:
    """Only ratios count, so the first modality stays as it is. A figure has room for two others."""
    modalities = experiment.modalities()[:-1]  # the last is all of them together
    swept = modalities[1:][-2:] if scope == EVERY else [scope]
    steps = MAPPED_WEIGHTS if len(swept) > 1 else STEPS["weights"][1]
    fixed_weights = [pick(experiment.settings.weights or {}, name, 1) for name in modalities if name not in swept]
    if not any(fixed_weights):  # some modality has to count
        steps = [step for step in steps if step > 0]
    return {f"weights__{name}": list(steps) for name in swept}
