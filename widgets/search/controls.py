"""The settings of a search, as controls."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.figures.style import LEARNER_NAMES
from personsearch.retrieval import FUSIONS, NORMALISATIONS, Settings, name_of, resolve
from personsearch.retrieval.by_modality import pick
from personsearch.retrieval.settings import SVMS

from ..common.download import Download
from ..common.panel import Panel, card, row, set_visible
from ..common.upload import Upload

AS_PUBLISHED = {
    "weights": None,
    "kernel": "rbf",
    "normalisation": "3-sigma",
    "selection": "positive",
    "neighbours": None,
}
METHODS = {
    "Default": {"learner": None, "fusion": None, **AS_PUBLISHED},
    "Paper’s SVM": {"learner": "svm", "fusion": "sum", **AS_PUBLISHED},
    "Paper’s Gaussian": {"learner": "gaussian", "fusion": "product", **AS_PUBLISHED},
}
METHOD_TIPS = ("The best for these features", "The paper's SVM with the sum rule", "Its Gaussian with the product rule")
KERNEL_NAMES = {"RBF": "rbf", "Linear": "linear", "Polynomial": "polynomial"}
LEARNERS = {name: learner for learner, name in (LEARNER_NAMES | {"none": "None"}).items()}
SELECTIONS = {"Most likely": "positive", "Most informative": "informative", "Random": "random", "Diverse": "diverse"}
PAGE_SIZES = (10, 15, 25, 45, 90)
MOST_LISTED = 2000  # entries of a list of folders or files
LARGEST_SETTINGS_FILE = 100_000  # bytes


class SearchControls(Panel):
    """Modality, method, learner, fusion and page size, with weights and more folded away. A change keeps the marks.

    In a collection without labels, the method, the learner and the fusion rule are folded away too.

    `on_change()` is called once the search has its new settings. `folder` and `file` are the filters for its results.

    >>> from personsearch_widgets import SearchControls
    >>> controls = SearchControls(collection.search(0))
    >>> controls.modality.value = "voice"
    >>> controls.search.modality
    'voice'
    """

    sheet = "search/controls.css"

    def __init__(self, search: ps.Search, on_change: Callable[[], object] = lambda: None) -> None:
        super().__init__(_dom_classes=["ps-controls"])
        self.search, self._on_change = search, on_change
        self._showing = False  # True while the code sets the controls, which is then no choice of the user's
        self.modality = ipywidgets.ToggleButtons(description="Match by")
        self.method = ipywidgets.ToggleButtons(options=list(METHODS), tooltips=METHOD_TIPS, description="Method")
        self.learner = ipywidgets.Dropdown(description="Learner", tooltip="How the search learns from your marks")
        self.fusion = ipywidgets.Dropdown(description="Fusion", tooltip="How the modalities' scores become one")
        self.page = ipywidgets.Dropdown(description="Page", tooltip="Clips on a page")
        self.selection = ipywidgets.Dropdown(description="Show next")
        self.normalisation = ipywidgets.Dropdown(options=NORMALISATIONS, description="Normalisation")
        self.features = ipywidgets.Dropdown(options=search.collection.feature_sets, description="Features")
        self.kernel = ipywidgets.Dropdown(description="Kernel", tooltip="Of the SVMs")
        self.weights: dict[str, ipywidgets.FloatSlider] = {}
        self._weighing = row()
        self._automatic = self.button("Automatic weights", lambda: self._change(weights=None))
        self.folder, self.file = ipywidgets.Dropdown(description="Folder"), ipywidgets.Dropdown(description="File")
        self._more = self.button("More…", self._unfold, tooltip="Weights, filters, rarer settings and settings files")
        # Whoever searches their own videos wants the best method, and no menu of them.
        methods = [self.method, self.learner, self.fusion]
        in_view, self._folded_methods = (methods, []) if search.collection.labelled else ([], [row(*methods)])
        self._bar = row(self.modality, *in_view, self.page, self._more)
        for control in (self.method, self.learner, self.fusion, self.page):
            control.add_class("ps-roomy")
        self._folded: ipywidgets.Widget | None = None
        self.children = [self._bar]
        self.show()
        for name in ("modality", "learner", "page", "selection", "normalisation", "features", "kernel"):
            self.watch([getattr(self, name)], partial(self._take_choice, name))
        self.watch([self.method], lambda: self._change(**METHODS.get(self.method.value, {})))
        self.watch([self.fusion], self._fuse)
        self.watch([self.folder], self._list_files)
        self.watch([self.file], self._change)

    def show(self) -> None:
        """Make the controls say what the search's settings are."""
        search, settings = self.search, self.search.settings
        self._showing = True
        names = list(search.space.modalities)
        if search.modality not in (*names, "both"):
            names.append(search.modality)
        self._offer_modalities(names)
        _offer(self.learner, LEARNERS, settings.learner)
        _offer(self.fusion, {rule.capitalize(): rule for rule in FUSIONS}, settings.fusion)
        _offer(self.page, {str(size): size for size in sorted({*PAGE_SIZES, settings.page})}, settings.page)
        _offer(self.selection, SELECTIONS, settings.selection)
        _offer(self.kernel, KERNEL_NAMES, settings.kernel)
        self.modality.value = search.modality
        self.method.value = _method_of(search)
        self.features.value = search.features
        self.normalisation.value = settings.normalisation
        self.fusion.disabled = search.modality != "both"
        self.kernel.disabled = not any(pick(settings.learner, name, None) in (None, *SVMS) for name in names)
        self._show_weights(list(search.space.modalities))
        self._label_more()
        self._showing = False

    def filter(self, folder: str = "", file: str = "") -> None:
        """Keep the results to one folder or file. Without either, to none."""
        self._build_folded()
        for control, name in (self.folder, folder), (self.file, file):
            self.search.collection.catalogue.within(name)  # which refuses one that is not there
            if name not in dict(control.options).values():  # beyond the end of a long list
                everything, _ = control.options[0]
                self._list(control, everything, [name])
            control.value = name

    def _offer_modalities(self, names: list[str]) -> None:
        singles = [(_label(name), name) for name in names]
        together = ("Both" if len(names) == 2 else "All", "both")
        options = (*singles, together)
        if self.modality.options != options:
            self.modality.options = options

    def _show_weights(self, names: list[str]) -> None:
        search, chosen = self.search, self.search.settings.weights
        if list(self.weights) != names:
            options = {"step": 0.05, "continuous_update": False}
            self.weights = {name: ipywidgets.FloatSlider(description=f"Weight of {name}", **options) for name in names}
            self.watch(self.weights.values(), self._weigh)
            self._weighing.children = [*self.weights.values(), self._automatic]
        if chosen:
            values = [pick(chosen, name, 1.0) for name in names]
        else:
            values = [search.result.weights.get(name, 0.5) for name in names]
        for slider, value in zip(self.weights.values(), values, strict=True):
            slider.max = max(1, *values)
            slider.value = value
            slider.disabled = search.modality != "both"
        self._automatic.disabled = chosen is None
        set_visible(self._weighing, len(names) > 1)

    def _weigh(self) -> None:
        """A rule that weighs for itself gives way to the weighted sum."""
        weights = {name: slider.value for name, slider in self.weights.items()}
        if _weighs_for_itself(self.search.settings.fusion):
            self._change(weights=weights, fusion="weighted")
        else:
            self._change(weights=weights)

    def _fuse(self) -> None:
        fusion = self.fusion.value
        if _weighs_for_itself(fusion):
            self._change(fusion=fusion, weights=None)
        else:
            self._change(fusion=fusion)

    def _take_choice(self, name: str) -> None:
        """Pass on the value of the control that has the name of its setting."""
        control = getattr(self, name)
        self._change(**{name: control.value})

    def _change(self, **changes: Any) -> None:
        if self._showing:
            return
        try:
            self.search.configure(**changes)
        finally:  # a refused choice springs back, and a new learner may bring another fusion rule
            self.show()
        self._on_change()

    def _build_folded(self) -> None:
        if self._folded is None:  # built late: most visitors never open it, and the lists can be long
            self._files = sorted(self.search.collection.clips["file"].dropna().unique())
            parents = {str(parent) for file in self._files for parent in PurePosixPath(file).parents} - {"."}
            self._list(self.folder, "All folders", sorted(parents))
            self._list(self.file, "All files", self._files)
            set_visible(self.features, len(self.features.options) > 1)
            load = Upload("Load settings…", self._load, [".json"], limit=LARGEST_SETTINGS_FILE)
            save = Download("Settings", "settings.json", self._settings_file)
            rarer = row(self.features, self.kernel, self.selection, self.normalisation, load, save)
            self._folded = card(*self._folded_methods, self._weighing, row(self.folder, self.file), rarer)

    def _unfold(self) -> None:
        self._build_folded()
        self.children = [self._bar] if self._folded in self.children else [self._bar, self._folded]
        self._label_more()

    def _label_more(self) -> None:
        folded = "Filtered…" if self.folder.value or self.file.value else "More…"
        self._more.description = "Less" if self._folded in self.children else folded

    def _list_files(self) -> None:
        if not self._showing:
            folder = f"{self.folder.value}/" if self.folder.value else ""
            self._list(self.file, "All files", [file for file in self._files if file.startswith(folder)])
            self._change()

    def _list(self, control: ipywidgets.Dropdown, everything: str, names: list[str]) -> None:
        self._showing = True
        note = f" (the first {MOST_LISTED:,} are listed)" if len(names) > MOST_LISTED else ""
        control.options = [(everything + note, ""), *((name, name) for name in names[:MOST_LISTED])]
        control.index = 0
        self._showing = False

    def _settings_file(self) -> str:
        return self.search.settings.replace(features=self.search.features, modality=self.search.modality).to_json()

    def _load(self, path: Path) -> None:
        settings = Settings.load(path)
        path.unlink()
        self._change(settings=settings)


def _method_of(search: ps.Search) -> str | None:
    """The first of `METHODS` that would leave the search's settings as they are."""
    for name, changes in METHODS.items():
        if resolve(search.settings.replace(**changes), search.space) == search.settings:
            return name
    return None


def _weighs_for_itself(fusion: object) -> bool:
    return fusion == "adaptive" or callable(fusion)


def _offer(control: ipywidgets.Dropdown, options: dict[str, Any], value: Any) -> None:
    """Select `value`. The user's own learner or rule joins the list, and stays in it."""
    if not any(value is known or value == known for _, known in control.options):
        users_own = [] if value in options.values() else [(name_of(value), value)]
        control.options = [*options.items(), *users_own]
    control.value = value


def _label(name: str) -> str:
    return name[:1].upper() + name[1:]
