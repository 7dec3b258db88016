"""Every setting as a control, with AP, NAR and pictures that follow it."""

from itertools import islice
from pathlib import Path
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch import evaluation
from personsearch.errors import InputError
from personsearch.evaluation.effects import OF_KERNELS, OF_LEARNERS
from personsearch.progress import Progress
from personsearch.retrieval import DEFAULT_LEARNER, Settings, resolve
from personsearch.retrieval.by_modality import EVERY, pick

from ..clips.picker import ClipPicker
from ..common.background import Background
from ..common.bookmark import Bookmark
from ..common.download import Download
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..common.upload import Upload
from .captions import remarks
from .controls import Conditions, SettingsControls, set_by_modality, spell, starting_point, within
from .tuning_pictures import EigenfacePictures, SearchMaps
from .tuning_scores import Scores, Trial
from .tuning_sweeps import SweepPanel, dimension_grid, kernel_grid, neighbour_grid, weight_grid

MOST_PINS = 6
LARGEST_SETTINGS_FILE = 100_000  # bytes
TEACHING = "Each clip’s nearest neighbours teach the distance and share their scores. 0 switches both off."
GROUPS = {
    "Search": ["modality", "page", "rounds", "selection", "p"],
    "Learning": ["scope", "learner", "kernel", "C", "sigma", "degree", "shrinkage", "dimensions"],
    "From the collection": ["neighbours", "diffusion"],
    "Fusion": ["fusion", "normalisation", "weights"],
    "Paper features": ["block", "loudness", "whiten"],
}


class TuningView(Panel):
    """Every setting as a control, scored on a labelled collection under `protocol` and with `features`.

    `settings` is where the controls start. The attribute of that name is the result, and can be set. With
    `linked`, a dashboard's address holds the controls and the pins, so that a reload keeps them.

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
        linked: bool = False,
    ) -> None:
        super().__init__()
        self.collection = collection
        self.work = Background(self)
        self._scored: Trial | None = None
        with self.reporting():
            features, self._initial = starting_point(collection, settings, protocol, features)
            self.conditions = Conditions(collection, protocol, features)
            self.children = [row(self._sidebar(), self._results()).add_class("ps-tuning")]
            self._bookmark = Bookmark(linked)
            self.children = [*self.children, *self._bookmark.on_page]
            self._bookmark_warning = self._bookmark.restore(self._read_bookmark)
            self.refresh()

    @property
    def settings(self) -> Settings:
        return self.controls.settings.replace(features=self.conditions.features.value, modality=self.controls.modality)

    @settings.setter
    def settings(self, settings: Settings) -> None:
        features = self.conditions.features.value
        if settings.features:
            features, settings = self.collection.suited(settings)
        self.conditions.experiment(settings, features).case(settings.modality or EVERY)  # refused before anything moves
        self._take_up(Trial(features, settings.modality or self.controls.modality, settings))

    @property
    def trial(self) -> Trial:
        return Trial(self.conditions.features.value, self.controls.modality, self.settings)

    def _sidebar(self) -> ipywidgets.Widget:
        conditions = self.conditions
        names = [name for group in GROUPS.values() for name in group]
        self.controls = SettingsControls(conditions.experiment(self._initial), names)
        if self._initial.modality in conditions.experiment(self._initial).modalities():
            self.controls.set(self.controls.settings, self._initial.modality)
        self.controls.on_change(self.guard(self.refresh))
        self.watch([control for control in conditions.controls if control is not conditions.features], self.refresh)
        conditions.features.observe(self.guard(self._change_features), "value")
        self.groups = {
            title: column(Text(title, "heading"), *(self.controls[name] for name in group))
            for title, group in GROUPS.items()
        }
        self.own_values = Text(kind="note")
        self.groups["Learning"].children += (self.own_values,)
        self.groups["From the collection"].children += (Text(TEACHING, "note"),)
        self.unpin_button = self.button("Clear pins", self.unpin)
        reset = self.button("Reset", lambda: self.controls.follow(conditions.experiment(self._initial), EVERY))
        buttons = row(self.button("Pin", self.pin, button_style="primary"), self.unpin_button, reset)
        return card(buttons, conditions.protocol, conditions.features, *self.groups.values()).add_class("ps-sidebar")

    def _results(self) -> ipywidgets.Widget:
        self.remarks = Text(kind="warning")
        self.scores = Scores(self.conditions)
        self._bookmark_warning = ""
        self.scores.table.on_pick(self.guard(self.restore), "Restore")
        self.eigenfaces = EigenfacePictures(self.collection)
        self.maps = SearchMaps(self.collection)
        self.example = ClipPicker(self.collection, ids=list(self.conditions.experiment(self._initial).queries))
        self.watch([self.example], self._start_work)
        plans = {
            "dimensions": dimension_grid,
            "kernel": kernel_grid,
            "weights": weight_grid,
            "neighbours": neighbour_grid,
        }
        self.sweeps = {name: SweepPanel(self, plan, self._sweep, self.controls.change) for name, plan in plans.items()}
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
            row(*(sweep.button for sweep in self.sweeps.values())),
            *(sweep.box for sweep in self.sweeps.values()),
            self.work,
            Text("Keep these settings", "heading"),
            self.python,
            row(save, Upload("Load settings…", self._load, [".json"], limit=LARGEST_SETTINGS_FILE)),
            Text("personsearch search, evaluate and demo take the file as --settings settings.json.", "note"),
        )

    def pin(self) -> None:
        """Keep the present settings on the charts. The oldest pin makes room if there are too many."""
        other_pins = [pin for pin in self.scores.pins if pin != self.trial]
        self.scores.pins = [*other_pins, self.trial][-MOST_PINS:]
        self.refresh()

    def unpin(self) -> None:
        self.scores.pins = []
        self.refresh()

    def restore(self, number: int) -> None:
        """Move the controls back to a pin, counted from 1."""
        self._take_up(self.scores.pins[number - 1])

    def _take_up(self, trial: Trial) -> None:
        self.conditions.features.value = trial.features
        self.controls.set(trial.settings, trial.modality)

    def _change_features(self, change: dict[str, str]) -> None:
        """Dimensions and a sigma that suited the old features would spoil the new ones unasked."""
        settings = self.settings.replace(features=change["old"]).moved_to(change["new"])
        for sweep in self.sweeps.values():
            sweep.clear()
        self.controls.follow(self.conditions.experiment(settings))

    def _write_bookmark(self) -> None:
        """The controls' trial, and then the pins, each as [features, modality, changed settings]."""
        trials = [trial for trial in (self._asked, *self.scores.pins) if not trial.settings.own_code()]
        entries = [[trial.features, trial.modality, trial.settings.changes()] for trial in trials]
        self._bookmark.write({"protocol": self.conditions.protocol.value, "trials": entries})

    def _read_bookmark(self, state: dict[str, Any]) -> None:
        entries = state["trials"][: MOST_PINS + 1]
        trials = [Trial(entry[0], entry[1], Settings().replace(**entry[2])) for entry in entries]
        for trial in trials:  # one that does not fit this collection raises before any control has moved
            self.conditions.experiment(trial.settings, trial.features).case(trial.modality)
        self.conditions.protocol.value = state["protocol"]
        self.scores.pins = trials[1:]
        self._take_up(trials[0])

    def _load(self, path: Path) -> None:
        self.settings = Settings.load(path)

    def refresh(self) -> None:
        """Score the controls' settings anew."""
        self._asked = self.trial
        self.python.value = _as_python(self.settings)
        self._write_bookmark()
        self._offer_what_matters(self._asked)
        self.scores.box.add_class("ps-stale")
        self._start_work()

    def _sweep(self, sweep: SweepPanel, go_on: bool) -> None:
        if not go_on:
            sweep.ask(self.conditions.experiment(self.settings), self.controls.modality, self.controls.scope)
        self._start_work(sweep)

    def _start_work(self, sweep: SweepPanel | None = None) -> None:
        trial = self._asked
        clip = self.example.value
        for other in self.sweeps.values():
            if other is not sweep:
                other.pause()

        def job(progress: Progress) -> None:
            try:
                self._compute(trial, clip, sweep, progress)
            except InputError:
                if sweep:
                    sweep.clear()  # going on would fail in the same way
                raise
            finally:
                if sweep:
                    sweep.pause()

        self.work.run(job)

    def _offer_what_matters(self, trial: Trial) -> None:
        """Disable or hide the controls that would change nothing in this trial."""
        kernel = pick(trial.settings.kernel, self.controls.scope, "rbf")
        self._enable_controls(trial, kernel)
        self._enable_sweeps(kernel)
        self.own_values.value = _own_values(trial.settings)
        self.unpin_button.disabled = not self.scores.pins
        set_visible(self.controls["degree"], kernel == "polynomial")
        set_visible(self.controls["scope"], bool(self.controls.weights))
        set_visible(self.groups["Paper features"], trial.features == "paper")
        if trial.features != "paper":
            set_visible(self.eigenfaces.box, False)

    def _enable_controls(self, trial: Trial, kernel: str) -> None:
        settings = trial.settings
        scope = self.controls.scope
        space = self.collection.space(trial.features)
        in_use = resolve(within(settings, [*space.modalities, EVERY]), space)
        fusion = in_use.fusion
        fused = trial.modality == EVERY and bool(self.controls.weights)
        learner = pick(settings.learner, scope, None) or DEFAULT_LEARNER
        learners_by_modality = set_by_modality(settings).get("learner", {})

        matters = {}
        for name, learners in OF_LEARNERS.items():
            suits_kernel = name not in OF_KERNELS or kernel in OF_KERNELS[name]
            matters[name] = learner in learners and suits_kernel
        matters |= {
            "shrinkage": "gaussian" in (learner, *learners_by_modality.values()),
            "diffusion": in_use.neighbours_in_use > 0 and fusion != "adaptive",
            "normalisation": fused and fusion != "adaptive",
            "dimensions": trial.features != "paper" or trial.modality != "voice" or scope == "voice",
            "block": trial.modality != "voice",
            "loudness": trial.modality != "face",
            "whiten": trial.modality != "face",
        }
        for name, enabled in matters.items():
            self.controls[name].disabled = not enabled
        if not fused:
            for control in self.controls.weights.values():
                control.disabled = True

    def _enable_sweeps(self, kernel: str) -> None:
        """A sweep is on offer while a control that it would move is."""
        controls = self.controls
        offers = {
            "dimensions": (controls["dimensions"].description.lower(), [controls["dimensions"]]),
            "kernel": ("C" if kernel == "linear" else "C and sigma", [controls["C"]]),
            "neighbours": ("neighbours", [controls["diffusion"]]),
            "weights": ("weights", list(controls.weights.values())),
        }
        for_scope = "" if controls.scope == EVERY else f" for {controls.scope}"
        for name, (title, swept) in offers.items():
            button = self.sweeps[name].button
            button.description = f"Sweep {title}" if name == "neighbours" else f"Sweep {title}{for_scope}"
            button.disabled = all(control.disabled for control in swept)

    def _compute(self, trial: Trial, clip: int, sweep: SweepPanel | None, progress: Progress) -> None:
        """First a rough estimate of the scores, then the pictures and any sweep, and last the finer estimates."""
        experiment = self.conditions.experiment(trial.settings, trial.features)
        scored = trial is self._scored  # a sweep or another example leaves finished scores alone
        estimates = iter(()) if scored else evaluation.refine(experiment, trial.modality, progress=progress)
        for rows in islice(estimates, 1):
            self.scores.draw(trial, rows, progress)
        self.scores.box.remove_class("ps-stale")
        self.remarks.value = f"{self._bookmark_warning}\n{remarks(experiment)}".strip()
        if trial.features == "paper":
            self.eigenfaces.draw(clip, trial.settings)
        progress("Mapping the clips", 0, 1)
        self.maps.draw(clip, trial)
        if sweep is not None:
            sweep.run(progress)
        for rows in estimates:
            self.scores.draw(trial, rows, progress)
        self._scored = trial


def _own_values(settings: Settings) -> str:
    """A line for each setting that differs by modality. Weights have their own controls."""
    lines = []
    for name, values in set_by_modality(settings).items():
        if name != "weights":
            without_brackets = spell(values)[1:-1]
            lines.append(f"Own {name}: {without_brackets}")
    return "\n".join(lines)


def _as_python(settings: Settings) -> str:
    try:
        *imports, call = settings.as_python().splitlines()
    except InputError as reason:
        return f"# {reason}"
    return "\n".join([*imports, f"settings = {call}"])
