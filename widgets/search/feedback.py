"""The loop of relevance feedback: a page of results, the user's marks on it, and the next page."""

import hashlib
from collections.abc import Callable, Mapping

import ipywidgets
import numpy as np
from numpy.typing import NDArray

import personsearch as ps
from personsearch import evaluation
from personsearch.errors import InputError

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row, set_visible

LARGEST_PAGE = 200  # clips
SURE = 0.9  # the probability from which a mark on a clip would teach little
IN_DOUBT, BEST = "In doubt", "Best"
FIRST_STEP = "Click a clip to play it. Mark ✓ if it is the same person and ✕ if it is not, then press Refine."


def split(marks: Mapping[int, bool]) -> tuple[list[int], list[int]]:
    """The relevant clips and the others."""
    relevant = [clip for clip in marks if marks[clip]]
    irrelevant = [clip for clip in marks if not marks[clip]]
    return relevant, irrelevant


def _subject(search: ps.Search) -> str:
    """Whom the search is about, and in which clip ids. Empty if a reload cannot bring it back, as with an upload."""
    whom = search.name or [query for query in search.asked if isinstance(query, int)]
    words = str((search.collection.path, search.collection.catalogue.edition, whom))
    return hashlib.sha256(words.encode(errors="replace")).hexdigest() if whom else ""


class FeedbackView(Panel):
    """A search's next page. Marks count at once, and call `on_mark()`; Refine makes a round, and calls `on_round()`.

    With `answers=False`, nothing that the labels know is offered: neither the answers nor the simulated user.
    With `doubts`, a search that is already sure of its best clips offers the doubtful ones first.

    >>> from personsearch_widgets import FeedbackView
    >>> len(FeedbackView(collection.search(0)).grid.ids)
    45
    """

    sheet = "search/feedback.css"

    def __init__(
        self,
        search: ps.Search,
        on_round: Callable[[], object] = lambda: None,
        answers: bool = True,
        on_mark: Callable[[], object] = lambda: None,
        doubts: bool = False,
    ) -> None:
        super().__init__(_dom_classes=["ps-feedback"])
        self.search = search
        self._on_round, self._on_mark = on_round, on_mark
        self._offers_answers, self._offers_doubts = answers, doubts
        self._filter: tuple[str | None, str | None] = (None, None)
        self.grid = ClipGrid(search.collection, markable=True, label="Results", empty="No unmarked clip is left here.")
        self.grid.settled = lambda: search.marks
        self.grid.on_submit(self.refine)
        self.grid.on_undo(self._undo)
        self.grid.observe(self._marks_changed, "marks")
        self._guide = Text()
        tooltip = "Take back the marks on this page, or else the last round (Z)"
        self.undo = self.button("Undo", self._undo_by_button, tooltip=tooltip)
        self.reveal = ipywidgets.Checkbox(description="Reveal the answers", indent=False)
        self.simulate = self.button("Let the simulated user mark this page", self._simulate)
        self.offer = ipywidgets.ToggleButtons(options=[IN_DOUBT, BEST], _dom_classes=["ps-offer"])
        self.watch([self.reveal, self.offer], lambda: self.show(*self._filter))
        self._top = row(self._guide, self.offer, self.undo)
        self._labelled = row(self.simulate, self.reveal)
        self._top.add_class("ps-guide")
        self._labelled.add_class("ps-labelled")
        self.show()

    def show(self, folder: str | None = None, file: str | None = None) -> None:
        """Draw the next page, from one folder or file if that is given."""
        search = self.search
        self._filter = (folder, file)
        self._answers = answers = evaluation.answers(search) if self._offers_answers else None
        self._sure = self._sure_clips()
        set_visible(self.offer, self._sure > 0)
        selection = "informative" if self._shows_doubts else None
        page = search.page(min(search.settings.page, LARGEST_PAGE), folder, file, selection)
        revealed = None
        if answers is not None and self.reveal.value:
            revealed = dict(enumerate(answers.tolist()))
        self.grid.show_page(page, revealed)
        self._show_marks()
        self._guide.value = self._advice()
        if answers is None:
            self.children = [self._top, self.grid]
        else:
            self.children = [self._top, self._labelled, self.grid]

    def _sure_clips(self) -> int:
        """How many unmarked clips the search is sure of, if a page of the doubtful ones would teach it more."""
        search, settings = self.search, self.search.settings
        is_default = settings.selection == "positive" and settings.fusion == "adaptive" and settings.learner != "none"
        if not (self._offers_doubts and is_default):
            return 0
        probability = search.presence.either.copy()
        probability[[*search.confirmed, *search.marks]] = np.nan
        sure = int(np.sum(probability >= SURE))
        has_doubts = np.any((probability > 1 - SURE) & (probability < SURE))
        return sure if has_doubts or sure >= settings.page else 0

    @property
    def _shows_doubts(self) -> bool:
        return self._sure > 0 and self.offer.value == IN_DOUBT

    def refine(self) -> None:
        """Make a round of the waiting marks."""
        if not self.search.waiting:
            raise InputError("Mark at least one clip with ✓ or ✕ first: the marks are what the search learns from.")
        self._step(self.search.mark)

    def _show_marks(self) -> None:
        search = self.search
        self.grid.marks = search.waiting
        self.grid.markable = not search.gone
        self.grid.subject = _subject(search)
        self.undo.disabled = search.gone or not search.can_undo

    def _marks_changed(self, _change: object) -> None:
        if self.grid.marks != self.search.waiting:  # otherwise they came from the search, and not from the user
            with self.reporting():
                self._hold()

    def _hold(self) -> None:
        self.clear_errors()
        try:
            self.search.hold(self.grid.marks)
        finally:  # a mark that was refused springs back
            self._show_marks()
            self._on_mark()

    def _step(self, step: Callable[[], object]) -> None:
        self.clear_errors()
        try:
            step()
        finally:
            self.show(*self._filter)
            self._on_round()

    def _advice(self) -> str:
        search = self.search
        rounds = len(search.rounds)
        marks = search.marks_after(rounds)
        if not search.result.comparable:
            lacking = "face or voice" if search.modality == "both" else search.modality
            return (
                f"The example has no {lacking} to compare, so this order means nothing. Mark a clip ✓ to give it one."
            )
        if search.query is None and not any(marks.values()) and search.appearances().empty:
            if search.features != "modern":
                return f"These clips are the most like the example, though none is surely the person. {FIRST_STEP}"
            return "This person was not found in this collection. These clips are only the least unlike."
        relevant, irrelevant = map(len, split(marks))
        after = f"After round {rounds}: " if rounds else "With the saved marks: "
        ranked = f"{after}ranked again from {relevant} ✓ and {irrelevant} ✕."
        if not self.grid.ids:
            return f"{ranked} Every clip here is marked." if marks else "There is no clip to show here."
        if self._shows_doubts:
            clips = f"{self._sure:,} {'more ' if relevant else ''}clip{'s' if self._sure > 1 else ''}"
            doubts = f"The search is sure of {clips}. These are its doubts, where ✓ and ✕ teach it most."
            return f"{ranked} {doubts}" if marks else f"{doubts} Then press Refine."
        if not marks:
            return FIRST_STEP
        if self._answers is not None and self._all_found(self._answers):
            return f"{after}by the labels, you have found every clip of this person. Try someone else, by voice alone."
        if search.settings.learner == "none":
            return f"{after}the learner is off, so your marks only turn the page."
        again = len(set(self.grid.ids) & {clip for step in search.rounds for clip in step.shown})
        if again == len(self.grid.ids):
            return f"{ranked} You have seen these clips, and left them unmarked."
        if again:
            return f"{ranked} You have seen {again} of these clips before: mark them all and refine."
        return f"{ranked} These clips are {'new' if rounds else 'unmarked'}: mark them and refine."

    def _all_found(self, answers: NDArray[np.bool_]) -> bool:
        relevant, _ = split(self.search.marks)
        found = {*self.search.queries, *relevant}
        return set(np.flatnonzero(answers)) <= found

    def _simulate(self) -> None:
        relevant, irrelevant = evaluation.simulated_marks(self.search, self.grid.ids)
        self.grid.marks = self.grid.marks | dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)

    def _undo(self) -> None:
        self._step(self.search.undo)

    def _undo_by_button(self) -> None:
        self._undo()
        if self.undo.disabled:  # which drops the focus
            self.grid.take_focus()
