"""Sweeps: many settings at once, the best chosen by half of the people and reported on the other half."""

from collections.abc import Callable
from typing import Any

from personsearch import evaluation, figures
from personsearch.errors import InputError
from personsearch.evaluation import Experiment
from personsearch.evaluation.effects import SVMS
from personsearch.progress import Progress
from personsearch.retrieval import Settings

from ..common.panel import Panel, Text, column, set_visible
from ..common.plot import Plot
from .captions import caption, samples, span, verdict
from .controls import STEPS, learner_name, sigma_steps, spell

PENALTIES = (0.01, 0.1, 1, 10, 100, 1000)
SIGMA_DOUBLINGS = (-6, -4, -2, 0, 2, 4)
Grid = dict[str, list[Any]]


class SweepPanel:
    """A button that starts a sweep, its chart, and its conclusion. Picking a result hands its settings to `use`."""

    def __init__(
        self, panel: Panel, title: str, start: Callable[["SweepPanel"], object], use: Callable[[Settings], object]
    ) -> None:
        self.chart, self.conclusion = Plot(height=250), Text()
        self._title, self.tried = title, list[Settings]()
        self.chart.on_pick(panel.guard(lambda place: use(self.tried[place])))
        self.button = panel.button(f"Sweep {title}", lambda: start(self))
        self.results = column(
            self.chart, self.conclusion, panel.button("Use the chosen setting", lambda: use(self.sweep.best))
        )
        set_visible(self.results, False)
        self.box = column(self.button, self.results)

    def run(self, experiment: Experiment, modality: str, progress: Progress) -> None:
        """Sweep on a few queries, then on more, drawing each time."""
        start, grid = self.plan(experiment, modality)
        name = f"{learner_name(experiment.case(modality, start)[1].learner)}, {modality}"
        for queries in samples(experiment):
            self.sweep = sweep = evaluation.sweep(experiment, grid, modality, start, queries, progress)
            cells = sweep.table[list(grid)].to_dict("records")
            self.tried = [start.replace(**{str(name): value for name, value in cell.items()}) for cell in cells]
            note = f"{name} · {caption(experiment, len(queries))} · click to try one"
            self.chart.show(figures.sweep(sweep), f"AP against {self._title}", note)
            chosen = " and ".join(f"{name} {spell(getattr(sweep.best, name))}" for name in grid)
            report, outcome = sweep.report, verdict(sweep.gain)
            self.conclusion.value = (
                f"Half of the people choose {chosen}, at AP {sweep.table['ap_choose'].max():.3f}. On the others, who "
                f"had no say, it gives {report['ap']:.3f} ({span(report['ap_low'], report['ap_high'])}). "
                f"Against the setting that the sweep started from, that is {sweep.gain}: {outcome}."
            )
            set_visible(self.results, True)

    def plan(self, experiment: Experiment, modality: str) -> tuple[Settings, Grid]:
        """The settings that stay fixed, and the values to try."""
        raise NotImplementedError


class DimensionSweep(SweepPanel):
    def plan(self, experiment: Experiment, modality: str) -> tuple[Settings, Grid]:
        model = experiment.collection.paper.eigenfaces(experiment.settings)
        if model is None or modality == "voice":
            raise InputError("Eigenfaces matter only when the search uses faces.")
        most = max(len(model.components), 1)
        return experiment.settings, {"dimensions": sorted({min(count, most) for count in STEPS["dimensions"][1]})}


class KernelSweep(SweepPanel):
    def plan(self, experiment: Experiment, modality: str) -> tuple[Settings, Grid]:
        sigmas = sigma_steps(experiment.space(experiment.settings), SIGMA_DOUBLINGS)
        learner = experiment.settings.learner if experiment.settings.learner in SVMS else None
        return experiment.settings.replace(learner=learner), {"sigma": sigmas, "C": list(PENALTIES)}
