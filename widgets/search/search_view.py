"""The whole search on one page: the example and its progress at the side, and results, appearances and more in tabs."""

import os
from typing import Any

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.errors import InputError

from ..clips.grid import ClipGrid
from ..common import visit
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..people.names import KeepingView
from .appearances import AppearancesView
from .controls import SearchControls
from .curves import LiveCurves
from .feedback import FeedbackView
from .link import Address, Links, chosen_settings
from .query_picker import QueryPicker
from .tray import Tray

RESULTS, APPEARANCES, NAMING, CHOOSING = TABS = ("Results", "Appearances", "Name and export", "Someone else")
FEATURES = {
    "paper": "Paper features: eigenfaces and MFCCs",
    "modern": "Modern features: neural face and voice encoders",
    "custom": "Custom features: your own vectors",
}


class SearchView(Panel):
    """Shows a search, or starts one in a collection. `search` is always the one on show.

    `settings` is a `Settings` or its file. With `linked`, a dashboard's address follows the search and restores it.

    >>> from personsearch_widgets import SearchView
    >>> view = SearchView(collection)
    >>> view.search.mark(relevant=[3], irrelevant=[5])
    >>> view.show()
    """

    sheet = "search/search_view.css"

    def __init__(
        self,
        source: ps.Search | ps.Collection,
        settings: ps.Settings | str | os.PathLike[str] | None = None,
        linked: bool = False,
    ) -> None:
        super().__init__(_dom_classes=["ps-search"])
        self.collection = source.collection if isinstance(source, ps.Search) else source
        if not len(self.collection):
            raise InputError("No clip of this collection has been indexed yet. Try again in a moment.")
        settings = settings or (None if isinstance(source, ps.Search) else visit.current().settings)
        self._links = Links(self.collection)
        self._address = Address(_dom_classes=["ps-control"]) if linked and visit.current().index else None
        self.tab = ipywidgets.ToggleButtons(options=TABS, _dom_classes=["ps-tabs"])
        self.watch([self.tab], self._show_tab)
        self._grown = row(Text("The index has changed since this page opened.", "warning"))
        self._grown.children += (self.button("Load the new clips", self._reload),)
        self._notes = _notes(self.collection.notes)

        restored = None
        if self._address:
            with self.reporting():  # a link that does not fit is said so, above an ordinary search
                restored = self._links.read(os.environ.get("QUERY_STRING", ""))
        if restored:
            self._open(*restored)
        elif isinstance(source, ps.Search):
            if settings:
                source.configure(settings=ps.Settings.of(settings))
            self._open(source)
        else:
            self._open(self.collection.search(_first_query(self.collection), settings=settings))

    def show(self) -> None:
        """Draw the search again, as after changing it from Python."""
        self._show_tab()  # first, so that the results are on screen while the curves are computed
        self.controls.show()
        self._show_example()
        self.tray.show()
        self.curves.show()

    def _open(self, search: ps.Search, pending: dict[int, bool] | None = None, protocol: str = "paper") -> None:
        self.search = search
        self.feedback = FeedbackView(search, self._after_round)
        self.controls = SearchControls(search, self.show)
        self.tray, self.curves = Tray(search, self.show), LiveCurves(search, protocol)
        self.example = ClipGrid(self.collection, size=90, label="The example")
        self.example.add_class("ps-example")
        self._who, self._about = Text(kind="heading"), Text(kind="note")
        self._parts: dict[str, Any] = {RESULTS: self.feedback}
        change = self.button("Someone else…", lambda: setattr(self.tab, "value", CHOOSING))
        self._bar = row(self.tab, *[self._address] if self._address else [])
        self._bar.add_class("ps-tabs-row")
        side = column(card(row(self.example, column(self._who, change)), self._about), self.tray, self.curves)
        side.add_class("ps-side")
        self._main = column(self._bar, self.controls, self.feedback)
        self._main.add_class("ps-main")
        self.children = [self._grown, *self._notes, ipywidgets.HBox([side, self._main], _dom_classes=["ps-layout"])]
        self.feedback.grid.marks = pending or {}
        self.feedback.grid.observe(self.guard(lambda _: self._write_link()), "marks")
        self._show_example()

    def _after_round(self) -> None:
        self.feedback.drop_settled()
        self._show_example()
        self.tray.show()
        self.curves.show()

    def _show_tab(self) -> None:
        tab, folder, file = self.tab.value, self.controls.folder.value or None, self.controls.file.value or None
        if tab not in self._parts:
            self._parts[tab] = self._build(tab)
        if tab in (RESULTS, APPEARANCES):
            self._parts[tab].show(folder, file)
        else:
            if tab == NAMING:
                threshold = self._parts[APPEARANCES].threshold.value if APPEARANCES in self._parts else 0.5
                self._parts[tab].scope = {"threshold": threshold, "folder": folder, "file": file}
            self._parts[tab].show()
        set_visible(self.controls, tab in (RESULTS, APPEARANCES))
        self._main.children = [self._bar, self.controls, self._parts[tab]]

    def _build(self, tab: str) -> Panel:
        if tab == APPEARANCES:
            return AppearancesView(self.search, self._after_round)
        if tab == NAMING:
            return KeepingView(self.search, self._after_naming, self._start)
        return QueryPicker(self.collection, self._start)

    def _show_example(self) -> None:
        search, collection = self.search, self.collection
        self.example.show_queries(search.queries)
        self._who.value = f"Looking for {search.name or 'this person'}"
        self._about.value = (
            f"{collection.title or 'Collection'}, {len(collection):,} clips\n{FEATURES[search.features]}"
        )
        set_visible(self._grown, collection.changed())
        self._write_link()

    def _write_link(self) -> None:
        if self._address:
            self._address.link = self._links.write(self.search, self.feedback.grid.marks)

    def _start(self, **asked: Any) -> None:
        """A new search, with the settings of the old one."""
        old = self.search
        features = None if old.features == self.collection.features else old.features
        search = self.collection.search(features=features, settings=chosen_settings(old), **asked)
        search.configure(modality=old.modality)
        if not search.result.comparable:  # as for a photo after a search by voice
            search.configure(modality="both")
        self._replace(search, {}, keep_picker=True)

    def _replace(self, search: ps.Search, pending: dict[int, bool], keep_picker: bool) -> None:
        picker = self._parts.get(CHOOSING)
        self._open(search, pending, self.curves.protocol.value)
        if picker and keep_picker:
            self._parts[CHOOSING] = picker
        self.tab.value = RESULTS
        self.feedback.grid.take_focus()

    def _after_naming(self) -> None:
        self.feedback.save_pending()
        self._after_round()

    def _reload(self) -> None:
        old, link = self.search, self._links.write(self.search, self.feedback.grid.marks)
        links = Links(self.collection.reload())
        outside = [] if old.name else [query for query in old.queries if not isinstance(query, int)]
        restored = links.read(link, outside)
        assert restored is not None
        restored[0].configure(settings=chosen_settings(old))  # a link cannot hold the user's own learner
        self._links, self.collection = links, links.collection
        self._replace(*restored, keep_picker=False)


def _first_query(collection: ps.Collection) -> int:
    """A clip with something to see and to hear and, where labels can tell, something left for feedback to find."""
    senses = collection.clips[["has_face", "has_voice"]].to_numpy().sum(axis=1)
    candidates: list[int] = np.flatnonzero(senses == senses.max())[:12].tolist()
    if collection.features != "paper" or not collection.labelled or len(collection) > 5000:
        return candidates[0]

    def dullness(clip: int) -> float:
        search = collection.search(clip)
        answers = evaluation.answers(search)
        return 1.0 if answers is None else abs(evaluation.average_precision(answers[search.result.order]) - 0.6)

    return min(candidates, key=dullness)


def _notes(notes: list[str]) -> list[ipywidgets.Widget]:
    """What the indexing had to say: the first note in full view, and the others folded."""
    if not notes:
        return []
    rest, more = Text("\n".join(notes[1:]), "note"), ipywidgets.ToggleButton(description="More notes from the indexing")
    more.observe(lambda change: set_visible(rest, change["new"]), "value")
    set_visible(rest, False)
    return [Text(notes[0], "warning"), *[row(more), rest] * (len(notes) > 1)]
