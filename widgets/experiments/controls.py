"""The controls that evaluation and tuning share: the conditions of an experiment, and the settings of a search."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.checks import check_choice
from personsearch.evaluation import PROTOCOLS, Experiment, User
from personsearch.figures.style import LEARNER_NAMES
from personsearch.retrieval import FUSIONS, KERNELS, LEARNERS, NORMALISATIONS, SELECTIONS, SVM, Settings, Space, name_of
from personsearch.retrieval.by_modality import EVERY, pick
from personsearch.retrieval.settings import BY_MODALITY

from ..common import visit
from ..common.panel import column, row, set_visible

PROTOCOL_NOTES = {
    "paper": "The paper protocol scores the model's ranking of all clips, the query and the marked ones too. "
    "That flatters feedback: marked clips rise even when nothing new is found.",
    "strict": "The strict protocol leaves out the query and keeps each clip where it was shown. "
    "What a learner gains over no learning is therefore what it really added.",
    "held-out": "The held-out protocol shows the user one half of the clips, and scores the model's ranking of the "
    "other half. It measures what was learnt, so showing doubtful clips costs nothing here, as it does under strict.",
}
# Under strict, a first page of 45 already holds most of a person's clips, and no learner can move them.
USUAL = {
    "paper": Settings(page=45, rounds=5),
    "strict": Settings(page=10, rounds=3),
    "held-out": Settings(page=5, rounds=3),
}
AUTO = "auto"  # stands for None, which a selection widget takes for no selection
SWITCHES = {"loudness": "Keep loudness (MFCC 0)", "whiten": "Whiten the MFCCs"}
CHOICES = {
    "learner": (AUTO, *LEARNERS),
    "fusion": (AUTO, *FUSIONS),
    "normalisation": NORMALISATIONS,
    "kernel": KERNELS,
    "selection": SELECTIONS,
}
STEPS: dict[str, tuple[str, Sequence[Any]]] = {
    "dimensions": ("Dimensions", (1, 2, 3, 5, 8, 10, 15, 20, 30, 40, 60, 80, 120, 160, 240, 400)),
    "block": ("Block", ((2, 2), (4, 3), (5, 5), (8, 6), (10, 10), (20, 15), (40, 30))),
    "C": ("C", (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)),
    "degree": ("Degree", range(1, 6)),
    "weights": ("Weight", (0, 0.1, 0.25, 0.5, 1, 2, 4, 10)),
    "p": ("Minkowski p", (1, 1.25, 1.5, 2, 3, 4, 8, math.inf)),
    "shrinkage": ("Shrinkage", (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)),
    "neighbours": ("Neighbours", (0, 1, 2, 3, 4, 6, 8, 12, 20, 40, AUTO)),
    "diffusion": ("Diffusion", (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)),
    "page": ("Page size", (1, 2, 5, 10, 15, 20, 25, 35, 45, 60, 100)),
    "rounds": ("Rounds", range(11)),
}
"""For each setting that has a slider: its label, and the values that it offers."""
SIGMA_DOUBLINGS = range(-6, 7)  # the sigma slider's steps, as powers of two of the SVM's own choice
CHOSEN = {field.name for field in fields(Settings) if field.compare}  # all but what they were tuned for
EXPERIMENTS_KEPT = 8  # with the searches that they have simulated


def starting_point(
    collection: ps.Collection, settings: Settings | None, protocol: str, features: str | None
) -> tuple[str, Settings]:
    """The features and the settings that were given, or else those that the dashboards were started with."""
    check_choice("protocol", protocol, PROTOCOLS)
    path = visit.current().settings
    return collection.suited(settings or (Settings.load(path) if path else USUAL[protocol]), features)


def spell(value: Any) -> str:
    """A setting's value as a control or a caption shows it."""
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{modality} {spell(one)}" for modality, one in value.items()) + ")"
    if isinstance(value, tuple):
        return " × ".join(map(str, value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "∞" if value == math.inf else f"{value:g}"
    if value is None:
        return AUTO
    return str(value) if isinstance(value, bool) else name_of(value)


def learner_name(learner: Any) -> str:
    return LEARNER_NAMES.get(name_of(learner), name_of(learner))


def sigma_steps(space: Space, doublings: Iterable[int], modality: str = EVERY) -> list[float]:
    """Sigmas about the one that the SVM takes by itself, since vectors can have any scale.

    For several modalities, the centre is the geometric mean of their sigmas.
    """
    in_scope = [vectors for name, vectors in space.modalities.items() if modality in (name, EVERY)]
    sigmas = [1 / (2 * SVM().gamma(vectors)) for vectors in in_scope if len(vectors.sample)]
    centre = math.prod(sigmas) ** (1 / max(len(sigmas), 1))
    return [float(f"{centre * 2.0**doubling:.2g}") for doubling in doublings]  # to two significant digits


def set_by_modality(settings: Settings) -> dict[str, dict[str, Any]]:
    """Those of the settings that have a value for each modality, and not one for all."""
    values = {name: getattr(settings, name) for name in BY_MODALITY}
    return {name: value for name, value in values.items() if isinstance(value, dict)}


def within(settings: Settings, modalities: Sequence[str]) -> Settings:
    """`settings` without what they say of other modalities."""
    changes = {}
    for name, values in set_by_modality(settings).items():
        kept = {modality: value for modality, value in values.items() if modality in modalities}
        changes[name] = kept or getattr(Settings, name)  # the default, if nothing is left
    return settings.replace(**changes)


class Conditions:
    """What an experiment is run under: protocol, features, how careful the user is, and the cross-session split."""

    def __init__(self, collection: ps.Collection, protocol: str, features: str | None) -> None:
        self.collection = collection
        self._cached_experiment = lru_cache(EXPERIMENTS_KEPT)(self._make)
        # Asked now, so that a wrong protocol or feature set is named before a control rejects it.
        self._cached_experiment(protocol, features or collection.features, User(), False).modalities()
        self.protocol = ipywidgets.ToggleButtons(options=PROTOCOLS, value=protocol, description="Protocol")
        self.features = ipywidgets.Dropdown(
            options=collection.feature_sets, value=features or collection.features, description="Features"
        )
        self.attention = _share("Clips marked", (1, 0.75, 0.5, 0.25, 0.1))
        self.mistakes = _share("Mistakes", (0, 0.02, 0.05, 0.1, 0.2))
        self.false_yes, self.false_no = (_rate(name, (0, 0.02, 0.05, 0.1, 0.2, 0.4)) for name in ("False ✓", "False ✕"))
        self.lookalikes = _rate("On lookalikes", (0, 0.1, 0.2, 0.3, 0.5))
        self.seed = ipywidgets.BoundedIntText(0, min=0, max=2**31 - 1, description="Seed")
        self.cross_session = ipywidgets.Checkbox(description="Ignore the query's own session")
        self.finer = [self.false_yes, self.false_no, self.lookalikes, self.seed]
        self.controls = [self.protocol, self.features, self.attention, self.mistakes, self.cross_session, *self.finer]

    def experiment(self, settings: Settings, features: str | None = None) -> Experiment:
        """The experiment that the controls describe. Searches that it has simulated before are not repeated."""
        rates = {name: getattr(self, name).value for name in ("false_yes", "false_no", "lookalikes")}
        chosen_rates = {name: rate for name, rate in rates.items() if rate != AUTO}
        user = User(self.attention.value, self.mistakes.value, self.seed.value, **chosen_rates)
        features = features or self.features.value
        cached = self._cached_experiment(self.protocol.value, features, user, self.cross_session.value)
        experiment = copy.copy(cached)  # shallow, so that it shares the simulated searches
        experiment.settings = settings.replace(features=None, modality=None)  # the controls choose those
        return experiment

    def _make(self, protocol: str, features: str, user: User, cross_session: bool) -> Experiment:
        return Experiment(self.collection, protocol, features=features, user=user, cross_session=cross_session)


def _share(description: str, shares: Sequence[float]) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=[(f"{share:.0%}", share) for share in shares], description=description)


def _rate(description: str, shares: Sequence[float]) -> ipywidgets.Dropdown:
    """One that follows the rate of mistakes until it is set."""
    options = [("as mistakes", AUTO), *((f"{share:.0%}", share) for share in shares)]
    return ipywidgets.Dropdown(options=options, description=description)


class SettingsControls:
    """A control for each of the named fields of `Settings`. `controls["C"]` is one of them.

    Three other names have one too: "modality" is that of the search, "scope" is the modality whose own settings the
    controls show and change, and "weights" is a box with one control for each modality, such as "weights__face".
    """

    def __init__(self, experiment: Experiment, names: Iterable[str], sliders: bool = True) -> None:
        self.settings = experiment.settings
        self._sliders = sliders
        self._busy = False  # true while this class moves the controls, which is then no change by the user
        self._handlers: list[Callable[[], object]] = []
        self.weights: dict[str, ipywidgets.Widget] = {}
        self.controls = {name: self._control(name) for name in names}
        self.follow(experiment)

    def __getitem__(self, name: str) -> Any:
        return (self.controls | self.weights)[name]

    @property
    def modality(self) -> str:
        return str(self.controls["modality"].value)

    @property
    def scope(self) -> str:
        return str(self.controls["scope"].value) if "scope" in self.controls else EVERY

    def apply(self, settings: Settings) -> Settings:
        """`settings` with the values of these controls."""
        return settings.replace(**{name: getattr(self.settings, name) for name in self.controls if name in CHOSEN})

    def follow(self, experiment: Experiment, modality: str | None = None) -> None:
        """Offer the modalities of this experiment's features, and take up its settings."""
        self._space = experiment.space(experiment.settings.replace(dimensions=None))
        modalities = experiment.modalities(self._space)
        single_modalities = modalities[:-1]  # the last is all of them together
        self._busy = True
        labels = {"modality": modalities, "scope": [*single_modalities, "every modality"]}
        for name in labels.keys() & self.controls.keys():
            control = self.controls[name]
            chosen = control.value
            control.options = list(zip(labels[name], modalities, strict=True))
            control.value = chosen if chosen in modalities else EVERY
        if "weights" in self.controls:
            names = [f"weights__{name}" for name in single_modalities] if len(single_modalities) > 1 else []
            self.weights = {name: self.weights.get(name) or self._control(name) for name in names}
            self.controls["weights"].children = list(self.weights.values())
            set_visible(self.controls["weights"], bool(names))
        self.set(within(experiment.settings, modalities), modality)

    def set(self, settings: Settings, modality: str | None = None) -> None:
        """Move all controls, as one change. A value between a control's steps becomes a step."""
        self.settings = settings
        self._busy = True
        try:
            if modality:
                self.controls["modality"].value = modality
            for name, control in (self.controls | self.weights).items():
                if name not in ("modality", "scope", "weights"):
                    self._show(name, control)
        finally:
            self._busy = False
        for handler in self._handlers:
            handler()

    def change(self, **changes: Any) -> None:
        """Move some controls, named as for `Settings.replace`, and leave the others."""
        self.set(self.settings.replace(**changes))

    def on_change(self, handler: Callable[[], object]) -> None:
        self._handlers.append(handler)

    def _show(self, name: str, control: ipywidgets.Widget) -> None:
        settings = self.settings
        field, _, modality = name.partition("__")  # only a weight's name has a modality
        default = 1 if modality else getattr(Settings, field)
        value = pick(getattr(settings, field), modality or self.scope, default)
        if name == "sigma":
            self._offer_sigmas(control)
        elif name == "dimensions":
            eigenfaces = self._space.kind == "paper" and self.scope != "voice"
            control.description = "Eigenfaces" if eigenfaces else "Dimensions"
            value = settings.face_dimensions if eigenfaces else value
        elif modality:
            control.disabled = settings.fusion == "adaptive" or callable(settings.fusion)
        _select(control, AUTO if value is None else value)

    def _offer_sigmas(self, control: ipywidgets.Widget) -> None:
        sigmas: list[Any] = sigma_steps(self._space, SIGMA_DOUBLINGS, self.scope)
        sigmas[SIGMA_DOUBLINGS.index(0)] = AUTO
        offered = {step for _, step in control.options}
        if not offered.issuperset(sigmas):
            control.options = [(spell(step), step) for step in sigmas]

    def _moved(self, name: str, value: Any) -> None:
        if self._busy:
            return
        value = None if value == AUTO else value
        if name in ("modality", "scope"):
            self.change()
        elif name == "fusion" and (value == "adaptive" or callable(value)):  # which weighs for itself
            self.change(fusion=value, weights=None)
        elif name in self.weights and value is None:
            self.change(weights=None)
        elif name in BY_MODALITY and self.scope != EVERY:
            self.change(**{name: self._with_value_in_scope(name, value)})
        else:
            self.change(**{name: value})

    def _with_value_in_scope(self, name: str, value: Any) -> dict[str, Any]:
        """The setting `name` with `value` for the modality on show. The other modalities keep what they have."""
        current = getattr(self.settings, name)
        if isinstance(current, dict):
            return {**current, self.scope: value}
        if current == getattr(Settings, name):
            return {self.scope: value}
        return {EVERY: current, self.scope: value}

    def _control(self, name: str) -> ipywidgets.Widget:
        if name == "weights":
            return column() if self._sliders else row()
        field, _, modality = name.partition("__")
        if name == "modality":
            control = ipywidgets.ToggleButtons(description="Modality")
        elif name == "scope":
            control = ipywidgets.Dropdown(description="Set for")
        elif name in SWITCHES:
            control = ipywidgets.Checkbox(description=SWITCHES[name])
        elif name in CHOICES:
            options = [(learner_name(choice), choice) for choice in CHOICES[name]]
            control = ipywidgets.Dropdown(options=options, description=name.capitalize())
        else:
            description, values = ("Sigma", [AUTO]) if name == "sigma" else STEPS[field]
            if modality:
                description = f"{modality.capitalize()} weight"
                values = [AUTO, *values]
            elif name == "dimensions":
                values = [*values, AUTO]
            kind = ipywidgets.SelectionSlider if self._sliders else ipywidgets.Dropdown
            control = kind(options=[(spell(value), value) for value in values], description=description)
            if name in ("block", "neighbours"):  # a new fit follows, which cannot be cancelled half-way
                control.continuous_update = False
        control.observe(lambda change: self._moved(name, change["new"]), "value")
        return control


def _select(control: ipywidgets.Widget, value: Any) -> None:
    """Move the control to `value`. If that is not among its steps, it is put in, in order."""
    if isinstance(control, ipywidgets.Dropdown | ipywidgets.SelectionSlider):
        steps = list(control.options)
        if value not in [step for _, step in steps]:
            ordered = isinstance(value, int | float | tuple)
            larger = (place for place, (_, step) in enumerate(steps) if step != AUTO and step > value)
            position = next(larger, len(steps)) if ordered else len(steps)
            steps.insert(position, (spell(value), value))
            control.options = steps
    control.value = value
