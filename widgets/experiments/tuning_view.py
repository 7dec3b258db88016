"""Every setting as a control, with AP, NAR and pictures that follow it."""

from functools import partial
from itertools import islice
from pathlib import Path

import ipywidgets

import personsearch as ps
from personsearch import evaluation
from personsearch.evaluation.effects import SVMS
from personsearch.progress import Progress
from personsearch.retrieval import Settings, resolve

from ..clips.picker import ClipPicker
from ..common.background import Background
from ..common.download import Download
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..common.upload import Upload
from .captions import remarks
from .controls import USUAL, Conditions, SettingsControls, starting_settings
from .tuning_pictures import EigenfacePictures, SearchMaps
from .tuning_scores import Scores, Trial
from .tuning_sweeps import DimensionSweep, KernelSweep, SweepPanel

MOST_PINS = 6
GROUPS = {
    "Search": ["modality", "page", "rounds", "learner", "C", "sigma", "shrinkage", "p"],
    "Fusion": ["fusion", "normalisation"],
    "Paper features": ["dimensions", "block", "loudness", "whiten"],
}


class TuningView(Panel):
    """Every setting as a control, scored on a labelled collection under `protocol` and with `features`.

    `settings` is where the controls start. The attribute of that name is the result, and can be set.

    >>> from personsearch_widgets import TuningView
    >>> TuningView(collection, ps.Settings(C=10)).settings.C
    10.0
    """

    sheet = "experiments/tuning_view.css"

    def __init__(
        self,
        collection: ps.Collection,
        settings: Settings | None = None,
        protocol: str = "strict",
        features: str | None = None,
    ) -> None:
        super().__init__()
        self.collection, self.work = collection, Background(self)
        self._scored: Trial | None = None
        with self.reporting():
            self.conditions = Conditions(collection, protocol, features)
            self._initial = starting_settings(settings, USUAL[protocol])
            self.children = [row(self._sidebar(), self._results()).add_class("ps-tuning")]
            self.refresh()

    @property
    def settings(self) -> Settings:
        return self.controls.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.controls.set(settings)

    @property
    def trial(self) -> Trial:
        return Trial(self.conditions.features.value, self.controls.modality, self.settings)

    def _sidebar(self) -> ipywidgets.Widget:
        conditions, names = self.conditions, [name for group in GROUPS.values() for name in group]
        self.controls = SettingsControls(conditions.experiment(self._initial), names)
        self.controls.on_change(self.guard(self.refresh))
        self.watch(conditions.controls, self.refresh)
        self.groups = {
            title: column(Text(title, "heading"), *(self.controls[name] for name in group))
            for title, group in GROUPS.items()
        }
        self.unpin_button = self.button("Clear pins", self.unpin)
        reset = self.button("Reset", lambda: self.controls.set(self._initial, "both"))
        buttons = row(self.button("Pin", self.pin, button_style="primary"), self.unpin_button, reset)
        return card(buttons, conditions.protocol, conditions.features, *self.groups.values()).add_class("ps-sidebar")

    def _results(self) -> ipywidgets.Widget:
        self.remarks, self.scores = Text(kind="warning"), Scores(self.conditions)
        self.scores.table.on_pick(self.guard(self.restore), "Restore")
        self.eigenfaces, self.maps = EigenfacePictures(self.collection), SearchMaps(self.collection)
        self.example = ClipPicker(self.collection, ids=list(self.conditions.experiment(self._initial).queries))
        self.watch([self.example], self._start_work)
        self.sweeps = {
            "dimensions": DimensionSweep(self, "eigenfaces", self._start_work, self.controls.set),
            "kernel": KernelSweep(self, "C and sigma", self._start_work, self.controls.set),
        }
        self.python = Text().add_class("ps-python")
        save = Download("Save settings", "settings.json", lambda: self.settings.to_json())
        return column(
            self.remarks,
            self.scores.box,
            self.work,
            Text("One search, close up", "heading"),
            self.example,
            self.eigenfaces.box,
            self.maps.box,
            Text("Sweeps", "heading"),
            Text("A sweep tries many values and keeps the other controls as they are.", "note"),
            row(*(sweep.box for sweep in self.sweeps.values())),
            self.work,
            Text("Keep these settings", "heading"),
            self.python,
            row(save, Upload("Load settings…", self._load, [".json"], limit=100_000)),
            Text("personsearch search, evaluate and demo take the file as --settings settings.json.", "note"),
        )

    def pin(self) -> None:
        """Keep the present settings on the charts. The oldest pin makes room if there are too many."""
        self.scores.pins = [*(pin for pin in self.scores.pins if pin != self.trial), self.trial][-MOST_PINS:]
        self.refresh()

    def unpin(self) -> None:
        self.scores.pins = []
        self.refresh()

    def restore(self, number: int) -> None:
        """Move the controls back to a pin, counted from 1."""
        pin = self.scores.pins[number - 1]
        self.conditions.features.value = pin.features
        self.controls.set(pin.settings, pin.modality)

    def _load(self, path: Path) -> None:
        self.settings = Settings.load(path)

    def refresh(self) -> None:
        """Score the controls' settings anew."""
        self._asked = self.trial
        self.python.value = f"settings = {self._asked.settings.as_python()}"
        self._offer_what_matters(self._asked)
        self.scores.box.add_class("ps-stale")
        self._start_work()

    def _start_work(self, sweep: SweepPanel | None = None) -> None:
        self.work.run(partial(self._compute, self._asked, self.example.value, sweep))

    def _offer_what_matters(self, trial: Trial) -> None:
        learner, paper = trial.settings.learner, trial.features == "paper"
        adaptive = resolve(trial.settings, self.collection.space(trial.features)).fusion == "adaptive"
        matters = {
            "C": learner in (None, *SVMS),
            "sigma": learner in (None, *SVMS),
            "shrinkage": learner == "gaussian",
            "normalisation": trial.modality == "both" and not adaptive,
            "dimensions": trial.modality != "voice",
            "block": trial.modality != "voice",
            "loudness": trial.modality != "face",
            "whiten": trial.modality != "face",
        }
        for name, enabled in matters.items():
            self.controls[name].disabled = not enabled
        self.unpin_button.disabled = not self.scores.pins
        for widget in (self.groups["Paper features"], self.sweeps["dimensions"].box):
            set_visible(widget, paper)
        if not paper:
            set_visible(self.eigenfaces.box, False)

    def _compute(self, trial: Trial, clip: int, sweep: SweepPanel | None, progress: Progress) -> None:
        experiment = self.conditions.experiment(trial.settings, trial.features)
        scored = trial is self._scored  # a sweep or another example leaves finished scores alone
        estimates = iter(()) if scored else evaluation.refine(experiment, trial.modality, progress=progress)
        for rows in islice(estimates, 1):
            self.scores.draw(trial, rows, progress)
        self.scores.box.remove_class("ps-stale")
        self.remarks.value = remarks(experiment)
        if trial.features == "paper":
            self.eigenfaces.draw(clip, trial.settings)
        progress("Mapping the clips", 0, 1)
        self.maps.draw(clip, trial)
        if sweep is not None:
            sweep.run(experiment, trial.modality, progress)
        for rows in estimates:
            self.scores.draw(trial, rows, progress)
        self._scored = trial
