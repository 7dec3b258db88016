"""A visitor's part in a class study: the host's search, whose rounds are reported as they are made."""

import time

import personsearch as ps

from ..clips.grid import ClipGrid
from ..common import visit
from ..common.panel import Panel, Text, column, row
from ..search.curves import LiveCurves
from ..search.feedback import FeedbackView
from ..search.notices import Pulse
from . import rounds
from .board import Board, Study

NOTICE = (
    "Your marks on this page are collected: the host sees and can download which clips you were shown, how you marked "
    "them and how long each round took. They are anonymous: no name, address or device is recorded with them."
)
CAUGHT_UP = "You had gone on in another tab. Those rounds stand, and this page has caught up with them."


class StudyView(Panel):
    """Waits for the host to start a study, and then shows its search. `board` is the server's unless given.

    >>> from personsearch_widgets import StudyView
    >>> view = StudyView(collection)
    """

    sheet = "study/study.css"

    def __init__(self, collection: ps.Collection, board: Board | None = None) -> None:
        super().__init__(_dom_classes=["ps-study"])
        self.collection, self.board = collection, board or Board.current()
        self.study: Study | None = None
        self.feedback: FeedbackView | None = None
        self.state = Text("Waiting for the host to start a study.", "heading")
        self.pulse = Pulse(lambda _: self.follow())
        self._top = row(self.state)
        self._top.add_class("ps-study-example")
        self._notice, self._body = Text(NOTICE, "warning"), column()
        self._caught_up = Text(kind="warning")
        self.children = [self._notice, self._caught_up, self._top, self._body, self.pulse]
        with self.reporting():
            self.follow()

    def follow(self) -> None:
        """Take up what the host has set, if that has changed."""
        study = self.board.study
        if study is None:
            return
        if self.study is None or study.number != self.study.number or self._is_behind(study):
            self._join(study)
        elif study == self.study:
            return
        self.study = study
        self.example = ClipGrid(self.collection, [study.query], size=72, label="The example")
        self.example.add_class("ps-single")
        self._top.children = [self.example, self.state]
        self.feedback = FeedbackView(self.search, self._after_round, not study.hidden, self._after_mark)
        self.feedback.show(study.folder, study.file)
        if study.hidden:
            for grid in (self.example, self.feedback.grid):
                grid.observe(lambda change: _without_files(change["owner"]), "tiles")
                _without_files(grid)
        self.curves = None if study.hidden else LiveCurves(self.search)
        self._lay_out()

    def _join(self, study: Study) -> None:
        """A page that is reloaded carries on where its visitor was."""
        collection = self.collection
        if study.index and (study.index, study.revision) != (str(collection.path), collection.catalogue.edition):
            collection = ps.load(study.index, models=visit.current().models, read_only=True)
        self.search = study.search(collection)
        self.collection = collection
        self._records = self.board.own_rounds(study)
        for record in self._records[1:]:
            self.search.page(None, study.folder, study.file)
            self.search.mark(record["relevant"], record["irrelevant"])
        self.search.hold(
            {clip: mark for clip, mark in self.board.waiting(study).items() if clip not in self.search.marks}
        )
        if study.running and not self._records:
            self._report(study)

    def _is_behind(self, study: Study) -> bool:
        """Whether the visitor has made or undone a round in another tab, which this one must not write over."""
        return self.board.own_rounds(study) != self._records

    def _after_mark(self) -> None:
        if self.study:
            self.board.keep_waiting(self.study, self.search.waiting)

    def _report(self, study: Study) -> None:
        now = {"time": time.time(), "answers_hidden": study.hidden, "finished": rounds.is_finished(study, self.search)}
        records = rounds.scored(self.search)[: study.rounds + 1]
        kept = self._records[: len(records)]  # with their times; an undo leaves fewer
        new = [now | record for record in records[len(kept) :]]
        self._records = kept + new
        self.board.report(study, self._records)

    def _after_round(self) -> None:
        latest = self.board.study
        if self.study and latest and latest.running and latest.number == self.study.number:
            is_behind = self._is_behind(self.study)
            self._caught_up.value = CAUGHT_UP if is_behind else ""
            if not is_behind:
                self._report(self.study)
                self._after_mark()
        if self.curves:
            self.curves.show()
        self._lay_out()
        self.follow()

    def _lay_out(self) -> None:
        assert self.study is not None
        done, wanted = len(self.search.rounds), self.study.rounds
        body: list[Panel | None] = []
        if not self.study.running:
            self.state.value = "The study has ended."
        elif rounds.is_finished(self.study, self.search):
            self.state.value = "You have finished. Thank you."
        else:
            self.state.value = f"Find this person. Round {done + 1} of {wanted}."
            body.append(self.feedback)
        if self.curves:
            body.append(self.curves)
        self._body.children = body


def _without_files(grid: ClipGrid) -> None:
    """A tile's tooltip names its file, and a file's name often says who is in it."""
    grid.tiles = [tile | {"place": ""} for tile in grid.tiles]
