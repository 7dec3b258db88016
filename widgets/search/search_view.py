"""The whole search on one page: the example and its progress at the side, and results, appearances and more in tabs."""

import os
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qs
from uuid import uuid4
from weakref import WeakKeyDictionary

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.checks import check_choice, check_number
from personsearch.errors import InputError
from personsearch.evaluation.live import LIVE_PROTOCOLS

from ..common import visit
from ..common.panel import Panel, column, describe, row, set_visible
from ..people.names import KeepingView
from .appearances import HIGHEST_THRESHOLD, LOWEST_THRESHOLD, USUAL_THRESHOLD, AppearancesView
from .checking import CheckView
from .controls import SearchControls
from .curves import LiveCurves
from .feedback import FeedbackView
from .link import VIEW, Address, ExampleNotKept, Links, chosen_settings
from .notices import Notices, Pulse
from .query import QueryView
from .query_picker import QueryPicker
from .tray import Tray

RESULTS, APPEARANCES, CHECK, NAMING, CHOOSING = TABS = (
    "Results",
    "Appearances",
    "Check",
    "Name and export",
    "Someone else",
)
MOST_EARLIER = 10  # searches that Back returns to, beside older ones whose marks are saved nowhere else
SMALL_COLLECTION = 5000  # clips; a larger one opens on its first query without grouping or trial searches
FIRST_QUERY_WORK = 60_000  # clips that may be ranked in all, in trial searches for a good first query
FIRST_QUERY_AP = 0.6  # the average precision that is aimed at, which leaves something for feedback to find
NEAR_ENOUGH = 0.1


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
        if not settings and not isinstance(source, ps.Search):
            settings = visit.current().settings
        self._links = Links(self.collection)
        self._address = Address(self.guard(self._return)) if linked and visit.current().index else None
        self.tab = ipywidgets.ToggleButtons(options=TABS, _dom_classes=["ps-tabs"])
        self.watch([self.tab], self._change_tab)
        self._bar = row(self.tab, self._address) if self._address else row(self.tab)
        self._bar.add_class("ps-tabs-row")
        self._notices = Notices(self.collection.notes, self._reload, lambda: self._start(query=self.search.queries))
        self._top = [self._notices, Pulse(self._check)] if self._address else [self._notices]
        self._earlier: list[ps.Search] = []
        self._entries = WeakKeyDictionary[ps.Search, str]()  # each one's in the browser's history
        self._someone_else = self.button("Someone else…", lambda: setattr(self.tab, "value", CHOOSING))
        self._back = self.button("Back", self._go_back, tooltip="To the search before this one, with its marks")
        self._progress = ipywidgets.ToggleButton(description="Progress", _dom_classes=["ps-progress"])

        try:
            restored = self._links.read(os.environ.get("QUERY_STRING", "")) if self._address else None
            if restored:
                search, view = restored
                self._open(search, {"protocol": protocol, **view})
                self._turn_to(view)
                return
            problem = None
        except InputError as error:  # a link that does not fit is said so, above an ordinary search
            problem = error
        if isinstance(source, ps.Search):
            search = source
            if settings:
                search.configure(settings=ps.Settings.of(settings))
        else:
            search = source.search(**_first_person(source), settings=settings)
        self._open(search, {"protocol": protocol})
        if isinstance(problem, ExampleNotKept) and self._address:  # and nobody else is shown in that person's place
            self._address.write(self._entries[search], os.environ["QUERY_STRING"])
            self.children = [QueryPicker(self.collection, self._start, "Your own file")]
        self.banner.error = describe(problem) if problem else ""

    def show(self) -> None:
        """Draw the search again, as after changing it from Python."""
        self._show_tab()  # first, so that the results are on screen while the curves are computed
        self.controls.show()
        self._after_round()

    def _open(self, search: ps.Search, view: Mapping[str, Any]) -> None:
        """`view` is as in a link."""
        check_choice("protocol", view["protocol"], LIVE_PROTOCOLS)
        self.search = search
        self.collection = search.collection
        self._threshold = USUAL_THRESHOLD
        if self._links.collection is not self.collection:
            self._links = Links(self.collection)
        self.feedback = FeedbackView(search, self._after_round, on_mark=self._after_mark, doubts=True)
        self.controls = SearchControls(search, self.show)
        self.query = QueryView(search, self.show)
        self.tray = Tray(search, self.show)
        self.curves = LiveCurves(search, view["protocol"])
        self.example = self.query.grid
        self.curves.protocol.observe(self.guard(lambda _: self._write_link()), "value")
        self._parts: dict[str, Any] = {RESULTS: self.feedback}
        self._lay_out()
        self._notices.lost.value = view.get("note", "")
        self._apply_filters(view)
        self._notices.show(search)
        self._write_link()

    def _turn_to(self, view: Mapping[str, Any]) -> None:
        self.tab.value = view["tab"] if view.get("tab") in TABS else RESULTS

    def _lay_out(self) -> None:
        back = [self._back] if self._earlier else []
        self.query.actions.children = [self._someone_else, *back, self._progress]
        copy_link = [self._address] if self._address else []  # a phone has it at the side
        side = column(self.query, self.tray, self.curves, *copy_link)
        self._main = column(self._bar, self.controls, self.feedback)
        side.add_class("ps-side")
        self._main.add_class("ps-main")
        self.children = [*self._top, ipywidgets.HBox([side, self._main], _dom_classes=["ps-layout"])]

    def _apply_filters(self, view: Mapping[str, Any]) -> None:
        try:
            threshold = float(view.get("threshold", USUAL_THRESHOLD))
            self._threshold = check_number("threshold", threshold, least=LOWEST_THRESHOLD, most=HIGHEST_THRESHOLD)
            if view.get("folder") or view.get("file"):
                self.controls.filter(view.get("folder", ""), view.get("file", ""))
        except ValueError as error:  # the search is good without them
            self._notices.lost.value = f"{self._notices.lost.value} A filter of the link is left out: {error}".strip()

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
        takes_marks = not self.search.gone
        grid_is_out_of_date = self.feedback.grid.markable != takes_marks
        if grid_is_out_of_date or (returned and self.search.refresh()):
            self.feedback.grid.markable = not self.search.gone
            self.show()
        self.query.show()  # for a new name
        self._notices.show(self.search)
        self._write_link()

    def _change_tab(self) -> None:
        if self.search.refresh():
            self.show()
        else:
            self._show_tab()
            self._write_link()

    def _show_tab(self) -> None:
        tab = self.tab.value
        folder = self.controls.folder.value or None
        file = self.controls.file.value or None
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
        if tab == CHECK:
            return CheckView(self.search, self._after_round, self._threshold)
        if tab == CHOOSING:
            return QueryPicker(self.collection, self._start)
        appearances = AppearancesView(self.search, self._after_round, self._threshold)
        appearances.threshold.observe(self.guard(lambda change: self._set_threshold(change["new"])), "value")
        return appearances

    def _set_threshold(self, threshold: float) -> None:
        self._threshold = round(threshold, 2)
        self._write_link()

    def _view(self) -> dict[str, Any]:
        return {
            "protocol": self.curves.protocol.value,
            "folder": self.controls.folder.value or "",
            "file": self.controls.file.value or "",
            "threshold": self._threshold,
            "tab": "" if self.tab.value == RESULTS else self.tab.value,
        }

    def _write_link(self) -> None:
        if self._address:
            entry = self._entries.setdefault(self.search, uuid4().hex)
            self._address.write(entry, self._links.write(self.search, self._view()))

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
            self.tab.value = RESULTS  # as Back should find it
        self._replace(search, {"protocol": self.curves.protocol.value})

    def _go_back(self) -> None:
        if self._earlier:  # a second click may find none
            search = self._earlier.pop()
            if _unsaved(self.search):  # so that this step loses nothing either
                self._earlier.insert(0, self.search)
            self._replace(search, {"protocol": self.curves.protocol.value})

    def _return(self, entry: str, link: str) -> None:
        """To the search of that entry in the browser's history: as it was left, or else as its link describes it."""
        search = next((each for each in [self.search, *self._earlier] if self._entries.get(each) == entry), None)
        if search is self.search:
            return
        view = {name: values[-1] for name, values in parse_qs(link).items() if name in VIEW}
        if search is None or search.gone:
            search, view = self._links.read(link) or (self.search, view)
        self._entries[search] = entry
        self._earlier = [each for each in [*self._earlier, self.search] if each is not search]
        self._replace(search, {"protocol": self.curves.protocol.value, **view})
        self._turn_to(view)

    def _replace(self, search: ps.Search, view: Mapping[str, Any]) -> None:
        kept = [earlier for earlier in self._earlier if not earlier.gone]
        recent = kept[-MOST_EARLIER:]
        self._earlier = [earlier for earlier in kept if earlier in recent or _unsaved(earlier)]
        picker = self._parts.get(CHOOSING)
        self.banner.error = ""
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
        search, view = restored
        self._entries[search] = self._entries.get(old, uuid4().hex)
        search.configure(settings=chosen_settings(old))  # a link cannot hold the user's own learner
        self._replace(search, view)


def _unsaved(search: ps.Search) -> bool:
    """Whether it has marks that are nowhere else."""
    return bool(search.rounds or search.waiting) and (not search.name or search.collection.read_only)


def _first_person(collection: ps.Collection) -> dict[str, Any]:
    """Whom a search opens on. Someone who is saved comes with their name and their corrections."""
    clip = _first_query(collection)
    if collection.people.titles and (title := collection.people.saved_in(clip)):
        return {"name": title}
    return {"query": clip}


def _first_query(collection: ps.Collection) -> int:
    """A clip with something to see and to hear and, where labels can tell, something left for feedback to find."""
    is_small = len(collection) <= SMALL_COLLECTION
    if collection.features == "modern" and is_small:
        gallery = collection.gallery()
        if len(gallery):
            return int(gallery["clip"].iloc[0])  # the first clip of real footage may be the back of a head

    modality_count = collection.clips[["has_face", "has_voice"]].to_numpy().sum(axis=1)  # (clips,)
    most_complete = np.flatnonzero(modality_count == modality_count.max())
    candidates: list[int] = most_complete[: 1 + FIRST_QUERY_WORK // len(collection)].tolist()
    if collection.features != "paper" or not collection.labelled or not is_small:
        return candidates[0]

    def distance_from_aim(clip: int) -> float:
        search = collection.search(clip)
        answers = evaluation.answers(search)
        if answers is None:
            return 1.0  # further than any average precision can be
        average_precision = evaluation.average_precision(answers[search.result.order])
        return abs(average_precision - FIRST_QUERY_AP)

    distances = {}
    for clip in candidates:
        distances[clip] = distance_from_aim(clip)
        if distances[clip] < NEAR_ENOUGH:
            break
    return min(distances, key=lambda clip: distances[clip])
