"""The whole search on one page: the example and its progress at the side, and results, appearances and more in tabs."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.checks import check_choice, check_number
from personsearch.errors import InputError

from ..common import visit
from ..common.panel import Panel, column, describe, row, set_visible
from ..people.names import KeepingView
from .appearances import AppearancesView
from .controls import SearchControls
from .curves import LiveCurves
from .feedback import FeedbackView
from .link import Address, ExampleNotKept, Links, chosen_settings
from .notices import Notices, Pulse
from .query import QueryView
from .query_picker import QueryPicker
from .tray import Tray

RESULTS, APPEARANCES, NAMING, CHOOSING = TABS = ("Results", "Appearances", "Name and export", "Someone else")
MOST_EARLIER = 10


class SearchView(Panel):
    """Shows a search, or starts one in a collection. `search` is always the one on show.

    `settings` is a `Settings` or its file. With `linked`, a dashboard's address follows the search and restores it.
    The curves start under `protocol`.

    >>> from personsearch_widgets import SearchView
    >>> view = SearchView(collection)
    >>> view.search.mark(relevant=[3], irrelevant=[5])
    >>> view.show()
    """

    sheet = "search/search_view.css"
    children: Sequence[ipywidgets.Widget]

    def __init__(
        self,
        source: ps.Search | ps.Collection,
        settings: ps.Settings | str | os.PathLike[str] | None = None,
        linked: bool = False,
        protocol: str = "paper",
    ) -> None:
        super().__init__(_dom_classes=["ps-search"])
        self.collection = source.collection if isinstance(source, ps.Search) else source
        if not len(self.collection):
            raise InputError("No clip of this collection has been indexed yet. Try again in a moment.")
        settings = settings or (None if isinstance(source, ps.Search) else visit.current().settings)
        self._links = Links(self.collection)
        self._address = Address(_dom_classes=["ps-control"]) if linked and visit.current().index else None
        self.tab = ipywidgets.ToggleButtons(options=TABS, _dom_classes=["ps-tabs"])
        self.watch([self.tab], lambda: self.show() if self.search.refresh() else self._show_tab())
        self._bar = row(self.tab, *[self._address] if self._address else [])
        self._bar.add_class("ps-tabs-row")
        self._notices = Notices(self.collection.notes, self._reload, lambda: self._start(query=self.search.queries))
        self._top = [self._notices, *[Pulse(self._check)] * bool(self._address)]
        self._earlier: list[ps.Search] = []
        self._change = self.button("Someone else…", lambda: setattr(self.tab, "value", CHOOSING))
        self._back = self.button("Back", self._go_back, tooltip="To the search before this one, with its marks")
        self._progress = ipywidgets.ToggleButton(description="Progress", _dom_classes=["ps-progress"])

        try:
            restored = self._links.read(os.environ.get("QUERY_STRING", "")) if self._address else None
            if restored:
                self._open(restored[0], {"protocol": protocol, **restored[1]})
                return
            problem = None
        except InputError as error:  # a link that does not fit is said so, above an ordinary search
            problem = error
        search = source if isinstance(source, ps.Search) else source.search(**_first(source), settings=settings)
        if settings and search is source:
            search.configure(settings=ps.Settings.of(settings))
        self._open(search, {"protocol": protocol})
        if isinstance(problem, ExampleNotKept) and self._address:  # and nobody else is shown in that person's place
            self._address.link = os.environ["QUERY_STRING"]
            self.children = [QueryPicker(self.collection, self._start, "Your own file")]
        self.banner.error = describe(problem) if problem else ""

    def show(self) -> None:
        """Draw the search again, as after changing it from Python."""
        self._show_tab()  # first, so that the results are on screen while the curves are computed
        self.controls.show()
        self._after_round()

    def _open(self, search: ps.Search, view: Mapping[str, Any]) -> None:
        """`view` is as in a link."""
        check_choice("protocol", view["protocol"], evaluation.PROTOCOLS)
        self.search, self.collection, self._threshold = search, search.collection, 0.5
        if self._links.collection is not self.collection:
            self._links = Links(self.collection)
        self.feedback = FeedbackView(search, self._after_round, on_mark=self._after_mark)
        self.controls, self.query = SearchControls(search, self.show), QueryView(search, self.show)
        self.tray, self.curves = Tray(search, self.show), LiveCurves(search, view["protocol"])
        self.example = self.query.grid
        self.curves.protocol.observe(self.guard(lambda _: self._write_link()), "value")
        self._parts: dict[str, Any] = {RESULTS: self.feedback}
        self.query.actions.children = [self._change, *[self._back] * bool(self._earlier), self._progress]
        side = column(self.query, self.tray, self.curves, *self._bar.children[1:])  # a phone has Copy link here
        self._main = column(self._bar, self.controls, self.feedback)
        side.add_class("ps-side")
        self._main.add_class("ps-main")
        self.children = [*self._top, ipywidgets.HBox([side, self._main], _dom_classes=["ps-layout"])]
        self._notices.lost.value = view.get("note", "")
        try:
            self._threshold = check_number("threshold", float(view.get("threshold", 0.5)), least=0.05, most=0.95)
            if view.get("folder") or view.get("file"):
                self.controls.filter(view.get("folder", ""), view.get("file", ""))
        except ValueError as error:  # the search is good without them
            self._notices.lost.value = f"{self._notices.lost.value} A filter of the link is left out: {error}".strip()
        self._notices.show(search)
        self._write_link()

    def _after_mark(self) -> None:
        self.query.show()
        self.tray.show()
        self._notices.show(self.search)
        self._write_link()

    def _after_round(self) -> None:
        for part in (self.query, self.controls, self.tray):
            part.clear_errors()
        self.banner.error = ""
        self._after_mark()
        self.curves.show()

    def _check(self, returned: bool) -> None:
        """For what others have done to the index. Their marks wait until the user has been away, as they move tiles."""
        if self.search.gone == self.feedback.grid.markable or (returned and self.search.refresh()):
            self.feedback.grid.markable = not self.search.gone
            self.show()
        self.query.show()  # for a new name
        self._notices.show(self.search)
        self._write_link()

    def _show_tab(self) -> None:
        tab, folder, file = self.tab.value, self.controls.folder.value or None, self.controls.file.value or None
        if tab not in self._parts:
            self._parts[tab] = self._build(tab)
        elif tab != CHOOSING:  # there, an error is about a file that is still on show
            self._parts[tab].clear_errors()
        if tab in (RESULTS, APPEARANCES):
            self._parts[tab].show(folder, file)
        else:
            if tab == NAMING:
                self._parts[tab].scope = {"threshold": self._threshold, "folder": folder, "file": file}
            self._parts[tab].show()
        set_visible(self.controls, tab in (RESULTS, APPEARANCES))
        self._main.children = [self._bar, self.controls, self._parts[tab]]
        self._notices.show(self.search)

    def _build(self, tab: str) -> Panel:
        if tab == NAMING:
            return KeepingView(self.search, self._after_round, self._start)
        if tab == CHOOSING:
            return QueryPicker(self.collection, self._start)
        appearances = AppearancesView(self.search, self._after_round, self._threshold)
        appearances.threshold.observe(self.guard(lambda change: self._set_threshold(change["new"])), "value")
        return appearances

    def _set_threshold(self, threshold: float) -> None:
        self._threshold = round(threshold, 2)
        self._write_link()

    def _view(self) -> dict[str, Any]:
        folder, file = self.controls.folder.value or "", self.controls.file.value or ""
        return {"protocol": self.curves.protocol.value, "folder": folder, "file": file, "threshold": self._threshold}

    def _write_link(self) -> None:
        if self._address:
            self._address.link = self._links.write(self.search, self._view())

    def _start(self, **asked: Any) -> None:
        """A new search, with the settings of the old one."""
        old = self.search
        if asked == {"query": []}:  # a forgotten person whose examples had all been taken out
            asked = {"query": old.confirmed[:1]}
        features = None if old.features == self.collection.features else old.features
        search = self.collection.search(features=features, settings=chosen_settings(old), **asked)
        search.configure(modality=old.modality)
        if not search.result.comparable:  # as for a photo after a search by voice
            search.configure(modality="both")
        if self._notices in self.children:  # it was on show
            self._earlier.append(old)
        self._replace(search, {"protocol": self.curves.protocol.value})

    def _go_back(self) -> None:
        if self._earlier:  # a second click may find none
            search, left = self._earlier.pop(), self.search
            if _unsaved(left):  # so that this step loses nothing either
                self._earlier.insert(0, left)
            self._replace(search, {"protocol": self.curves.protocol.value})

    def _replace(self, search: ps.Search, view: Mapping[str, Any]) -> None:
        kept = [earlier for earlier in self._earlier if not earlier.gone]
        self._earlier = [one for one in kept if one in kept[-MOST_EARLIER:] or _unsaved(one)]
        picker, self.banner.error = self._parts.get(CHOOSING), ""
        self._open(search, view)
        if picker and picker.collection is self.collection:
            self._parts[CHOOSING] = picker
        self.tab.value = RESULTS
        self.feedback.grid.take_focus()

    def _reload(self) -> None:
        old = self.search
        outside = [] if old.name else [query for query in old.queries if not isinstance(query, int)]
        restored = Links(self.collection.reload()).read(self._links.write(old, self._view()), outside)
        assert restored is not None
        restored[0].configure(settings=chosen_settings(old))  # a link cannot hold the user's own learner
        self._replace(*restored)


def _unsaved(search: ps.Search) -> bool:
    """Whether it has marks that are nowhere else."""
    return bool(search.rounds or search.waiting) and (not search.name or search.collection.read_only)


def _first(collection: ps.Collection) -> dict[str, Any]:
    """Whom a search opens on. Someone who is saved comes with their name and their corrections."""
    clip = _first_query(collection)
    if collection.people.titles and (title := collection.people.saved_in(clip)):
        return {"name": title}
    return {"query": clip}


def _first_query(collection: ps.Collection) -> int:
    """A clip with something to see and to hear and, where labels can tell, something left for feedback to find."""
    if collection.features == "modern" and len(collection) <= 5000 and len(gallery := collection.gallery()):
        return int(gallery["clip"].iloc[0])  # the first clip of real footage may be the back of a head
    senses = collection.clips[["has_face", "has_voice"]].to_numpy().sum(axis=1)
    candidates: list[int] = np.flatnonzero(senses == senses.max())[:12].tolist()
    if collection.features != "paper" or not collection.labelled or len(collection) > 5000:
        return candidates[0]

    def dullness(clip: int) -> float:
        search = collection.search(clip)
        answers = evaluation.answers(search)
        return 1.0 if answers is None else abs(evaluation.average_precision(answers[search.result.order]) - 0.6)

    return min(candidates, key=dullness)
