"""The loop of relevance feedback: a page of results, the user's marks on it, and the next page."""

from collections.abc import Callable, Mapping

import ipywidgets
import numpy as np
from numpy.typing import NDArray

import personsearch as ps
from personsearch import evaluation
from personsearch.errors import InputError

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row

LARGEST_PAGE = 200
FIRST_STEP = "Click a clip to play it. Mark ✓ if it is the same person and ✕ if it is not, then press Refine."


def split(marks: Mapping[int, bool]) -> tuple[list[int], list[int]]:
    """The relevant clips and the others."""
    return [clip for clip in marks if marks[clip]], [clip for clip in marks if not marks[clip]]


class FeedbackView(Panel):
    """A search's next page. Marks wait in `grid.marks` until Refine makes a round of them, and calls `on_round()`.

    With `answers=False`, nothing that the labels know is offered: neither the answers nor the simulated user.

    >>> from personsearch_widgets import FeedbackView
    >>> len(FeedbackView(collection.search(0)).grid.ids)
    45
    """

    sheet = "search/feedback.css"

    def __init__(self, search: ps.Search, on_round: Callable[[], object] = lambda: None, answers: bool = True) -> None:
        super().__init__()
        self.search, self._on_round = search, on_round
        self._filter: tuple[str | None, str | None] = (None, None)
        self.grid = ClipGrid(search.collection, markable=True, label="Results", empty="No unmarked clip is left here.")
        self.grid.on_submit(self.refine)
        self.grid.observe(self.guard(lambda _: self.save_pending()), "marks")
        self._guide = Text()
        self.undo = self.button("Undo", self._undo, tooltip="Take back the marks on this page, or else the last round")
        self.reveal = ipywidgets.Checkbox(description="Reveal the answers", indent=False)
        self.simulate = self.button("Let the simulated user mark this page", self._simulate)
        self.watch([self.reveal], lambda: self.show(*self._filter))
        self._answers = evaluation.answers(search) if answers else None
        guide, labelled = row(self._guide, self.undo), row(self.simulate, self.reveal)
        guide.add_class("ps-guide")
        self.children = [guide, *[labelled] * (self._answers is not None), self.grid]
        self.show()

    def show(self, folder: str | None = None, file: str | None = None) -> None:
        """Draw the next page, from one folder or file if that is given."""
        search, self._filter = self.search, (folder, file)
        self.drop_settled()
        page = search.page(min(search.settings.page, LARGEST_PAGE), folder, file)
        revealed = self._answers is not None and self.reveal.value
        self.grid.show_page(page, {clip: bool(self._answers[clip]) for clip in page.index} if revealed else None)  # type: ignore[index]
        self._guide.value = self._advice()
        self.undo.disabled = not (search.rounds or self.grid.marks)

    def refine(self) -> None:
        """Make a round of the waiting marks."""
        if not self.grid.marks:
            raise InputError("Mark at least one clip with ✓ or ✕ first: the marks are what the search learns from.")
        self.search.mark()
        self.show(*self._filter)
        self._on_round()

    def drop_settled(self) -> None:
        """A verdict given elsewhere, as under Appearances, replaces the mark that was waiting for that clip."""
        self.grid.marks = self.search.waiting

    def save_pending(self) -> None:
        """Hand the waiting marks to the search, which counts them and, for a named person, keeps them in the index."""
        if self.grid.marks != self.search.waiting:
            self.search.hold(self.grid.marks)
        self.undo.disabled = not (self.search.rounds or self.grid.marks)

    def _advice(self) -> str:
        search, rounds = self.search, len(self.search.rounds)
        if not search.result.comparable:
            lacking = "face or voice" if search.modality == "both" else search.modality
            return (
                f"The example has no {lacking} to compare, so this order means nothing. Mark a clip ✓ to give it one."
            )
        if search.query is None and not any(search.marks.values()) and search.appearances().empty:
            return "This person was not found in this collection. These clips are only the least unlike."
        if not search.marks:
            return FIRST_STEP
        relevant, irrelevant = map(len, split(search.marks))
        after = f"After round {rounds}: " if rounds else "With the saved marks: "
        if self._answers is not None and self._all_found(self._answers):
            return f"{after}by the labels, you have found every clip of this person. Try someone else, by voice alone."
        if search.settings.learner == "none":
            return f"{after}the learner is off, so your marks only turn the page."
        return f"{after}ranked again from {relevant} ✓ and {irrelevant} ✕. These clips are new: mark them and refine."

    def _all_found(self, answers: NDArray[np.bool_]) -> bool:
        return set(np.flatnonzero(answers)) <= {*self.search.queries, *split(self.search.marks)[0]}

    def _simulate(self) -> None:
        relevant, irrelevant = evaluation.simulated_marks(self.search, self.grid.ids)
        self.grid.marks = self.grid.marks | dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)

    def _undo(self) -> None:
        if self.grid.marks:
            self.grid.marks = {}
            return
        self.search.undo()
        self.show(*self._filter)
        self._on_round()
