"""The host's page of a class study: set the search, watch the class's curves, and download every round."""

from dataclasses import replace
from functools import partial

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import tables
from personsearch.errors import InputError
from personsearch.people.effects import counted

from ..clips.grid import ClipGrid
from ..clips.picker import ClipPicker
from ..common.download import Download
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..common.plot import Plot
from ..common.visit import current
from ..search.controls import SearchControls
from ..search.curves import CAVEATS
from ..search.feedback import LARGEST_PAGE
from ..search.notices import Pulse
from . import rounds
from .board import SIMULATED, Board, Study

ALONE = "Nobody else can reach this study. For a class, run: personsearch demo --share"
USUAL_PAGE = 15  # clips, which a class can mark on a phone
USUAL_ROUNDS = 3
MOST_ROUNDS = 20


class HostView(Panel):
    """Runs studies on a labelled `collection`. `board` is the server's unless given.

    >>> from personsearch_widgets import HostView
    >>> view = HostView(collection)
    >>> view.start()
    >>> set(view.table()["user"])
    {'simulated'}
    """

    sheet = "study/study.css"

    def __init__(self, collection: ps.Collection, board: Board | None = None) -> None:
        super().__init__(_dom_classes=["ps-host"])
        self.collection, self.board = collection, board or Board.current()
        if not self.board.host:
            raise InputError("This page is the host’s.")
        person = collection.clips["person"]
        findable = person.index[person.notna() & person.duplicated(keep=False)].tolist()
        if not findable:
            needs = "A study scores marks against labels, which this collection lacks. The synthetic cast has them."
            self.children = [Text(needs, "warning")]
            return
        self.query = ClipPicker(collection, ids=findable, label="Query: clip")
        settings = current().settings or ps.Settings(page=USUAL_PAGE)
        self.controls = SearchControls(collection.search(findable[0], settings=settings))  # whose query is not used
        self.rounds = ipywidgets.BoundedIntText(USUAL_ROUNDS, min=1, max=MOST_ROUNDS, description="Rounds")
        self.hidden = ipywidgets.Checkbox(True, description="Hide the answers and the simulated user", indent=False)
        self._start = self.button("Start the study", self._start_unless_running, button_style="primary")
        self._end = self.button("End the study", lambda: self._change(running=False))
        self.protocol = ipywidgets.ToggleButtons(options=list(CAVEATS), description="Protocol")
        self.plots = {measure: Plot(title, height=300) for measure, title in rounds.MEASURES.items()}
        self.state, self._marks = Text(kind="stat"), Text(kind="note")
        save = Download("Every round as CSV", "study.csv", lambda: tables.to_csv(self.table()))
        self._setting = card(
            Text("One search for everybody", "heading"), self.query, self.controls, row(self.rounds, self._start)
        )
        self.example, self.about = ClipGrid(collection, size=64, label="The study’s example"), Text()
        self._running = row(self.example.add_class("ps-single"), self.about).add_class("ps-study-example")
        self._results = column(
            row(self.state, self._end, save),
            self._running,
            row(*self.plots.values()),
            row(self.protocol, self._marks),
            Text("The rounds are erased when the server stops, so download them first.", "note"),
        )
        self._drawn: object = None
        self.pulse = Pulse(lambda _: self.show())
        warning = [] if self.board.shared else [Text(ALONE, "note")]
        self.children = [*warning, self._results, self._setting, self.hidden, self.pulse]
        if study := self.board.study:
            self.hidden.value = study.hidden
        self.watch([self.hidden], lambda: self._change(hidden=self.hidden.value))
        self.watch([self.protocol], self.show)
        self.show()

    def start(self) -> None:
        """Give every visitor the search that is set, in place of any earlier one."""
        chosen, collection = self.controls.search, self.collection
        study = Study(
            number=len(self.board.studies()) + 1,
            index=str(collection.path) if collection.path else None,
            revision=collection.catalogue.edition,
            query=self.query.value,
            modality=chosen.modality,
            features=chosen.features,
            settings=chosen.settings.replace(
                page=min(chosen.settings.page, LARGEST_PAGE), rounds=self.rounds.value
            ).to_json(),
            folder=self.controls.folder.value or None,
            file=self.controls.file.value or None,
            rounds=self.rounds.value,
            hidden=self.hidden.value,
        )
        replace(self.board, visitor=SIMULATED).report(study, rounds.simulated(study, collection))
        self.board.post(study)
        self.show()

    def _start_unless_running(self) -> None:
        """Another of the host's tabs may have started one."""
        if (study := self.board.study) and study.running:
            self.show()
        else:
            self.start()

    def table(self) -> pd.DataFrame:
        """Every round of every user, in all studies since the server started."""
        return pd.concat([rounds.table(study, self.board.reports(study)) for study in self.board.studies()])

    def show(self) -> None:
        """Draw the latest study again, if anything in it has changed."""
        study = self.board.study
        running = bool(study and study.running)
        set_visible(self._results, study is not None)
        set_visible(self._end, running)
        set_visible(self._setting, not running)
        if study is None:
            return
        reports = self.board.reports(study)
        protocol = self.protocol.value
        if self._drawn == (study, reports, protocol):
            return
        self._drawn = (study, reports, protocol)

        rows = rounds.table(study, reports)
        for measure, plot in self.plots.items():
            plot.show(
                partial(rounds.curves, rows, measure, protocol), note=f"Study {study.number}, {protocol} protocol"
            )
        visitors = rows[rows["user"] != SIMULATED]
        finished = sum(records[-1].get("finished", False) for records in reports.values())
        is_of_this_collection = study.index == (str(self.collection.path) if self.collection.path else None)
        self.example.show([study.query] if is_of_this_collection else [])
        page = ps.Settings.from_json(study.settings).page
        by = "face and voice" if study.modality == "both" else study.modality
        size = f"{counted(study.rounds, 'round')} of {page} clips"
        self.about.value = f"Query: clip {study.query}, by {by}, in {size}."
        self.state.value = (
            f"Study {study.number}{'' if running else ', ended'}: {len(reports) - 1} joined, {finished} finished"
        )
        yes, no, overlooked = (visitors[name].sum() for name in ("wrong_yes", "wrong_no", "overlooked"))
        self._marks.value = (
            f"The class gave {yes} wrong ✓ and {no} wrong ✕, and left {overlooked} right clips unmarked. "
            "Its mean in a round is over those who got that far."
        )

    def _change(self, **changes: bool) -> None:
        if study := self.board.study:
            self.board.post(replace(study, **changes))  # type: ignore[arg-type]
        self.show()
