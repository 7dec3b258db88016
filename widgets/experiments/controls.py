"""The controls that evaluation and tuning share: the conditions of an experiment, and the settings of a search."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.evaluation import PROTOCOLS, Experiment, User
from personsearch.figures.style import LEARNER_NAMES
from personsearch.retrieval import FUSIONS, LEARNERS, NORMALISATIONS, SVM, Settings, Space, name_of

from ..common import visit

PROTOCOL_NOTES = {
    "paper": "The paper protocol scores the model's ranking of all clips, the query and the marked ones too. "
    "That flatters feedback: marked clips rise even when nothing new is found.",
    "strict": "The strict protocol leaves out the query and keeps each clip where it was shown. "
    "What a learner gains over no learning is therefore what it really added.",
}
# Under strict, a first page of 45 already holds most of a person's clips, and no learner can move them.
USUAL = {"paper": Settings(page=45, rounds=5), "strict": Settings(page=10, rounds=3)}
AUTO = "auto"  # stands for None, which a selection widget takes for no selection
SWITCHES = {"loudness": "Keep loudness (MFCC 0)", "whiten": "Whiten the MFCCs"}
STEPS: dict[str, tuple[str, Sequence[Any]]] = {
    "dimensions": ("Eigenfaces", (1, 2, 3, 5, 8, 10, 15, 20, 30, 40, 60, 80, 120, 160, 240, 400)),
    "block": ("Block", ((2, 2), (4, 3), (5, 5), (8, 6), (10, 10), (20, 15), (40, 30))),
    "C": ("C", (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)),
    "p": ("Minkowski p", (1, 1.25, 1.5, 2, 3, 4, 8, math.inf)),
    "shrinkage": ("Shrinkage", (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)),
    "page": ("Page size", (1, 2, 5, 10, 15, 20, 25, 35, 45, 60, 100)),
    "rounds": ("Rounds", range(11)),
}


def starting_settings(settings: Settings | None, default: Settings) -> Settings:
    """Those given, or else those that the dashboards were started with."""
    path = visit.current().settings
    return settings or (Settings.load(path) if path else default)


def spell(value: Any) -> str:
    """A setting's value as a control or a caption shows it."""
    if isinstance(value, tuple):
        return " × ".join(map(str, value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "∞" if value == math.inf else f"{value:g}"
    return AUTO if value is None else str(value) if isinstance(value, bool) else name_of(value)


def learner_name(learner: Any) -> str:
    return LEARNER_NAMES.get(name_of(learner), name_of(learner))


def usual_sigma(space: Space) -> float:
    """The sigma that the SVM takes when none is given; between the two, if face and voice differ."""
    sigmas = [1 / (2 * SVM().gamma(vectors)) for vectors in space.modalities.values() if len(vectors.sample)]
    return float(math.prod(sigmas) ** (1 / max(len(sigmas), 1)))


def sigma_steps(space: Space, doublings: Iterable[int]) -> list[float]:
    """Sigmas about the usual one: a user's own vectors can have any scale."""
    return [float(f"{usual_sigma(space) * 2.0**doubling:.2g}") for doubling in doublings]


class Conditions:
    """What an experiment is run under: protocol, features, how careful the user is, and the cross-session split."""

    def __init__(self, collection: ps.Collection, protocol: str, features: str | None) -> None:
        self.collection = collection
        self._kept = lru_cache(8)(self._make)
        self._kept(protocol, features or collection.features, User(), False).modalities()  # names what is wrong
        self.protocol = ipywidgets.ToggleButtons(options=PROTOCOLS, value=protocol, description="Protocol")
        self.features = ipywidgets.Dropdown(
            options=collection.feature_sets, value=features or collection.features, description="Features"
        )
        self.attention = _share("Clips marked", (1, 0.75, 0.5, 0.25, 0.1))
        self.mistakes = _share("Mistakes", (0, 0.02, 0.05, 0.1, 0.2))
        self.cross_session = ipywidgets.Checkbox(description="Ignore the query's own session")
        self.controls = [self.protocol, self.features, self.attention, self.mistakes, self.cross_session]

    def experiment(self, settings: Settings, features: str | None = None) -> Experiment:
        """The experiment that the controls describe. Searches that it has simulated before are not repeated."""
        user = User(self.attention.value, self.mistakes.value)
        kept = self._kept(self.protocol.value, features or self.features.value, user, self.cross_session.value)
        experiment = copy.copy(kept)
        experiment.settings = settings
        return experiment

    def _make(self, protocol: str, features: str, user: User, cross_session: bool) -> Experiment:
        return Experiment(self.collection, protocol, features=features, user=user, cross_session=cross_session)


def _share(description: str, shares: Sequence[float]) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=[(f"{share:.0%}", share) for share in shares], description=description)


class SettingsControls:
    """A control for each of the named fields of `Settings`, and for "modality". `controls["C"]` is one of them."""

    def __init__(self, experiment: Experiment, names: Iterable[str], sliders: bool = True) -> None:
        self._settings, self._sliders, self._busy = experiment.settings, sliders, False
        self._handlers: list[Callable[[], object]] = []
        self.controls = {name: self._control(name, experiment) for name in names}
        self.set(experiment.settings)
        for control in self.controls.values():
            control.observe(lambda _: self._changed(), "value")

    def __getitem__(self, name: str) -> Any:
        return self.controls[name]

    @property
    def modality(self) -> str:
        return str(self.controls["modality"].value)

    @property
    def settings(self) -> Settings:
        return self.apply(self._settings)

    def apply(self, settings: Settings) -> Settings:
        """`settings` with the values of these controls."""
        values = {name: control.value for name, control in self.controls.items() if name != "modality"}
        return settings.replace(**{name: None if value == AUTO else value for name, value in values.items()})

    def set(self, settings: Settings, modality: str | None = None) -> None:
        """Move all controls, as one change. A value between a control's steps becomes a step."""
        self._settings, self._busy = settings, True
        try:
            for name, control in self.controls.items():
                value = (modality or control.value) if name == "modality" else getattr(settings, name)
                _select(control, AUTO if value is None else value)
        finally:
            self._busy = False
        self._changed()

    def on_change(self, handler: Callable[[], object]) -> None:
        self._handlers.append(handler)

    def _changed(self) -> None:
        if not self._busy:
            for handler in self._handlers:
                handler()

    def _control(self, name: str, experiment: Experiment) -> ipywidgets.Widget:
        if name == "modality":
            return ipywidgets.ToggleButtons(options=experiment.modalities(), value="both", description="Modality")
        if name in SWITCHES:
            return ipywidgets.Checkbox(description=SWITCHES[name])
        if name == "learner":
            options = [(AUTO, AUTO), *((learner_name(learner), learner) for learner in LEARNERS)]
            return ipywidgets.Dropdown(options=options, description="Learner")
        if name in ("fusion", "normalisation"):
            choices = (AUTO, *FUSIONS) if name == "fusion" else NORMALISATIONS
            return ipywidgets.Dropdown(options=[(choice, choice) for choice in choices], description=name.capitalize())
        if name == "sigma":
            space = experiment.space(experiment.settings)
            description, values = "Sigma", [*sigma_steps(space, range(-6, 0)), AUTO, *sigma_steps(space, range(1, 7))]
        else:
            description, values = STEPS[name][0], list(STEPS[name][1])
        steps = [(spell(value), value) for value in values]
        if not self._sliders:
            return ipywidgets.Dropdown(options=steps, description=description)
        # A new block size means new eigenfaces, which cannot be cancelled half-way.
        return ipywidgets.SelectionSlider(options=steps, description=description, continuous_update=name != "block")


def _select(control: ipywidgets.Widget, value: Any) -> None:
    if isinstance(control, ipywidgets.Dropdown | ipywidgets.SelectionSlider):
        steps = list(control.options)
        if value not in [step for _, step in steps]:
            ordered = isinstance(value, int | float | tuple)
            above = [place for place, (_, step) in enumerate(steps) if ordered and step != AUTO and step > value]
            steps.insert(above[0] if above else len(steps), (spell(value), value))
            control.options = steps
    control.value = value
