"""The settings of a search, as controls."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.figures.style import LEARNER_NAMES
from personsearch.retrieval import FUSIONS, NORMALISATIONS, Settings, name_of

from ..common.download import Download
from ..common.panel import Panel, card, row, set_visible
from ..common.upload import Upload

MODALITIES = {"Face": "face", "Voice": "voice", "Both": "both"}
LEARNERS = {name: learner for learner, name in (LEARNER_NAMES | {"none": "None"}).items()}
SELECTIONS = {"Most likely": "positive", "Most informative": "informative"}
PAGE_SIZES = (10, 15, 25, 45, 90)
MOST_LISTED = 2000  # entries of a list of folders or files


class SearchControls(Panel):
    """Modality, learner, fusion and page size, with rarer choices folded away. A change keeps the marks.

    `on_change()` is called once the search has its new settings. `folder` and `file` are the filters for its results.

    >>> from personsearch_widgets import SearchControls
    >>> controls = SearchControls(collection.search(0))
    >>> controls.modality.value = "voice"
    >>> controls.search.modality
    'voice'
    """

    def __init__(self, search: ps.Search, on_change: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.search, self._on_change, self._showing = search, on_change, False
        self.modality = ipywidgets.ToggleButtons(options=MODALITIES, description="Match by")
        self.learner = ipywidgets.Dropdown(description="Learner", tooltip="How the search learns from your marks")
        self.fusion = ipywidgets.Dropdown(description="Fusion", tooltip="How the face and voice scores become one")
        self.page = ipywidgets.Dropdown(description="Page", tooltip="Clips on a page")
        self.selection = ipywidgets.Dropdown(options=SELECTIONS, description="Show next")
        self.normalisation = ipywidgets.Dropdown(options=NORMALISATIONS, description="Normalisation")
        self.features = ipywidgets.Dropdown(options=search.collection.feature_sets, description="Features")
        self.folder, self.file = ipywidgets.Dropdown(description="Folder"), ipywidgets.Dropdown(description="File")
        self._more = self.button("More…", self._unfold, tooltip="Filters, rarer settings and settings files")
        self._bar = row(self.modality, self.learner, self.fusion, self.page, self._more)
        self._folded: ipywidgets.Widget | None = None
        self.children = [self._bar]
        self.show()
        for name in ("modality", "learner", "fusion", "page", "selection", "normalisation", "features"):
            self.watch([getattr(self, name)], lambda name=name: self._change(**{name: getattr(self, name).value}))  # type: ignore[misc]
        self.watch([self.folder], self._list_files)
        self.watch([self.file], self._change)

    def show(self) -> None:
        """Make the controls say what the search's settings are."""
        settings, self._showing = self.search.settings, True
        _offer(self.learner, LEARNERS, settings.learner)
        _offer(self.fusion, {rule.capitalize(): rule for rule in FUSIONS}, settings.fusion)
        _offer(self.page, {str(size): size for size in sorted({*PAGE_SIZES, settings.page})}, settings.page)
        self.modality.value, self.features.value = self.search.modality, self.search.features
        self.selection.value, self.normalisation.value = settings.selection, settings.normalisation
        self.fusion.disabled = self.search.modality != "both"
        self._showing = False

    def _change(self, **changes: Any) -> None:
        if self._showing:
            return
        try:
            self.search.configure(**changes)
        finally:  # a refused choice springs back, and a new learner may bring another fusion rule
            self.show()
        self._on_change()

    def _unfold(self) -> None:
        if self._folded is None:  # built late: most visitors never open it, and the lists can be long
            self._files = sorted(self.search.collection.clips["file"].dropna().unique())
            parents = {str(parent) for file in self._files for parent in PurePosixPath(file).parents} - {"."}
            self._list(self.folder, "All folders", sorted(parents))
            self._list(self.file, "All files", self._files)
            set_visible(self.features, len(self.features.options) > 1)
            load = Upload("Load settings…", self._load, [".json"], limit=100_000)
            save = Download("Settings", "settings.json", lambda: self.search.settings.to_json())
            self._folded = card(
                row(self.folder, self.file), row(self.features, self.selection, self.normalisation, load, save)
            )
        unfolded = self._folded not in self.children
        self.children = [self._bar, self._folded] if unfolded else [self._bar]
        self._more.description = (
            "Less" if unfolded else "Filtered…" if self.folder.value or self.file.value else "More…"
        )

    def _list_files(self) -> None:
        if not self._showing:
            folder = f"{self.folder.value}/" if self.folder.value else ""
            self._list(self.file, "All files", [file for file in self._files if file.startswith(folder)])
            self._change()

    def _list(self, control: ipywidgets.Dropdown, everything: str, names: list[str]) -> None:
        self._showing = True
        note = f" (the first {MOST_LISTED:,} are listed)" if len(names) > MOST_LISTED else ""
        control.options = [(everything + note, ""), *((name, name) for name in names[:MOST_LISTED])]
        control.index, self._showing = 0, False

    def _load(self, path: Path) -> None:
        settings = Settings.load(path)
        path.unlink()
        self._change(settings=settings)


def _offer(control: ipywidgets.Dropdown, options: dict[str, Any], value: Any) -> None:
    """Select `value`. The user's own learner or rule joins the list, and stays in it."""
    if not any(value is known or value == known for _, known in control.options):
        own = [] if value in options.values() else [(name_of(value), value)]
        control.options = [*options.items(), *own]
    control.value = value
