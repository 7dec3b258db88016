"""The answer to "when can I stop?": a sample of clips to judge, and the precision and recall that follow."""

from collections.abc import Callable

import personsearch as ps
from personsearch import figures
from personsearch.results.checking import Check, Estimate

from ..clips.player import Player
from ..common.panel import Panel, Text, column, row, set_visible
from ..common.plot import Plot
from ..people.doubts import Answers

ENOUGH = 40  # answers, after which the intervals have been tested
QUESTIONS = {
    "face": "Is this the person’s face?",
    "voice": "Is this the person’s voice, whoever is on screen?",
    "both": "Is the outlined face, or the voice, the person’s?",
}
INTRODUCTION = (
    "How right and how complete are the results? Answer for a random sample of clips, most of them from where "
    f"mistakes are likely. About {ENOUGH} answers are enough, and each is also a mark."
)


class CheckView(Panel):
    """A guided check of a `search`, whose `check` is the one on show. Each answer calls `on_round()`.

    >>> from personsearch_widgets import CheckView
    >>> CheckView(collection.search(0)).check.estimate.answers
    0
    """

    sheet = "search/checking.css"

    def __init__(
        self, search: ps.Search, on_round: Callable[[], object] = lambda: None, threshold: float = 0.5
    ) -> None:
        super().__init__(_dom_classes=["ps-check"])
        self.search, self._on_round, self.threshold = search, on_round, threshold
        self.check: Check = search.check(threshold)
        self._checks_begun = 1
        self._playing: int | None = None

        self.player, self._question = Player(search.collection), Text(kind="heading")
        self.answers = Answers(self.guard(self._answer))
        self.precision, self.recall = Text(kind="stat"), Text(kind="stat")
        self._of_precision, self._of_recall, self.summary = Text(kind="note"), Text(kind="note"), Text()
        self.chart = Plot("The 95% intervals, as you answer", height=190)
        self.undo = self.button("Undo", self._undo, tooltip="Take back the last answer")
        self.again = self.button("Check the results as they are now", self._begin_again)
        figures_side = column(
            row(column(self.precision, self._of_precision), column(self.recall, self._of_recall)).add_class("ps-two"),
            self.chart,
            self.summary,
            row(self.undo, self.again),
        )
        self.children = [Text(INTRODUCTION), row(column(self._question, self.player, self.answers), figures_side)]
        self.show()

    def show(self) -> None:
        self._ask(self.check.clip)
        estimate = self.check.estimate
        self._show_figures(estimate)
        self.summary.value = _summary(estimate)
        self.chart.show(figures.check(self.check.history()), note="")
        set_visible(self.chart, estimate.answers > 0)
        self.undo.disabled = not self.check.asked
        set_visible(self.again, self.check.is_outdated)

    def _ask(self, clip: int | None) -> None:
        set_visible(self.player, clip is not None)
        set_visible(self.answers, clip is not None and not self.search.gone)
        self.answers.number += 1
        if clip is None:
            self._question.value = "Every clip has been checked."
            return
        has = self.search.collection.clips.loc[[clip], ["has_face", "has_voice"]].iloc[0]
        judged = [name for name in ("face", "voice") if has[f"has_{name}"] and self.check.about in (name, "clip")]
        self._question.value = QUESTIONS[judged[0] if len(judged) == 1 else "both"]
        if not self.search.collection.has_media:
            self._question.value = f"Is clip {clip} the person’s?"
            set_visible(self.player, False)
        elif clip != self._playing:
            self._playing = clip
            self.player.play(clip)

    def _show_figures(self, estimate: Estimate) -> None:
        """Before any answer there is nothing but the prior, which is no measurement."""
        shown = [
            (self.precision, self._of_precision, "Precision", estimate.precision, "found clips that are right"),
            (self.recall, self._of_recall, "Recall", estimate.recall, "the person’s clips that were found"),
        ]
        for figure, note, name, interval, meaning in shown:
            figure.value = f"{name} {interval.estimate:.0%}" if estimate.answers else f"{name} –"
            note.value = f"The share of {meaning}" + (f": {interval.span}" if estimate.answers else "")

    def _answer(self, relevant: bool | None) -> None:
        self._step(lambda: self.check.answer(relevant))

    def _undo(self) -> None:
        self._step(self.check.undo)

    def _begin_again(self) -> None:
        self.check = self.search.check(self.threshold, seed=self._checks_begun)
        self._checks_begun += 1
        self.show()

    def _step(self, step: Callable[[], object]) -> None:
        try:
            step()
        finally:
            self.show()
            self._on_round()


def _summary(estimate: Estimate) -> str:
    about = f"The figures are for the {estimate.found:,} clips that were found when this check began."
    if not estimate.answers:
        return about
    answers = f"{estimate.answers} answer{'s' if estimate.answers > 1 else ''}"
    return f"{answers} so far: {estimate.wrong} wrong and {estimate.missed} missed. {about}"
