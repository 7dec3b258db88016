"""Exercises that check themselves at once and keep their solution folded. All their text is shown as typed."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets
import traitlets

from ..common import visit
from ..common.assets import script, style
from ..common.panel import Interactive, Panel, Text, card, row, set_visible

SHOW, HIDE = "Show the solution", "Hide the solution"
Outcome = tuple[bool, str]
"""Whether the answer is right, and what to tell the student."""


class Verdict(Interactive):
    _esm, _css = script("lessons/exercise.js"), style("lessons/exercise.css")
    said: "traitlets.Dict[str, Any]" = traitlets.Dict({"right": None, "text": ""}).tag(sync=True)


class Exercise(Panel):
    """A question, some controls, a verdict and a solution. `right` is None until something has been checked."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict = Verdict()

    @property
    def right(self) -> bool | None:
        right: bool | None = self.verdict.said["right"]
        return right

    def _lay_out(self, question: str, controls: list[ipywidgets.Widget], solution: Text) -> None:
        self.solution = solution
        # A button, since the keyboard cannot reach the header of an Accordion.
        self._fold = self.button(SHOW, self._turn_fold).add_class("ps-fold")
        set_visible(solution, False)
        folded = [self._fold, solution] if solution.value else []
        box = card(Text("Exercise", "heading"), Text(question), *controls, self.verdict, *folded)
        self.children = [box.add_class("ps-exercise")]

    def _turn_fold(self) -> None:
        opening = self._fold.description == SHOW
        self._fold.description = HIDE if opening else SHOW
        set_visible(self.solution, opening)

    def _say(self, right: bool, text: str) -> None:
        self.verdict.said = {"right": bool(right), "text": text}


class Choice(Exercise):
    """A `question` whose `options` map each answer on offer to why it is right or wrong. `answer` is the right one.

    >>> from personsearch_widgets.lessons.exercise import Choice
    >>> exercise = Choice("Which NAR is best?", {"0": "All hits come first.", "1": "They come last."}, "0")
    """

    def __init__(self, question: str, options: Mapping[str, str], answer: str) -> None:
        super().__init__()
        self.choice = ipywidgets.RadioButtons(options=list(options), value=None)
        self.watch([self.choice], lambda: self._say(self.choice.value == answer, options[self.choice.value]))
        self._lay_out(question, [self.choice], Text(f"{answer.rstrip('.')}. {options[answer]}"))


class Number(Exercise):
    """A `question` whose `answer`, within `tolerance`, is a number or a function that gives it when checked.

    `hint` follows a wrong answer.

    >>> from personsearch_widgets.lessons.exercise import Number
    >>> exercise = Number("The only hit is fourth. What is the AP?", 1 / 4)
    """

    def __init__(
        self,
        question: str,
        answer: float | Callable[[], float],
        tolerance: float = 0.01,
        hint: str = "",
        solution: str = "",
    ) -> None:
        super().__init__()
        self._answer, self._tolerance, self._hint = answer, tolerance, hint
        self.entry = ipywidgets.Text(description="Answer", continuous_update=False, layout={"width": "200px"})
        self.watch([self.entry], self.check)
        worked = solution or ("" if callable(answer) else f"{answer:.4g}")
        self._lay_out(question, [row(self.entry, self.button("Check", self.check))], Text(worked))

    def check(self) -> None:
        given = _number(self.entry.value)
        if not math.isfinite(given):
            return self._say(False, "Type a number, such as 0.25 or 1/4.")
        answer = self._answer() if callable(self._answer) else self._answer
        if abs(given - answer) <= self._tolerance + 1e-12:
            return self._say(True, f"It is {answer:.4g}.")
        return self._say(False, f"That is too {'high' if given > answer else 'low'}. {self._hint}".strip())


class Task(Exercise):
    """Something to achieve with the controls above it. `check()` returns whether it is done, and what to say.

    >>> from personsearch_widgets.lessons.exercise import Task
    >>> exercise = Task("Name somebody.", lambda: (bool(collection.names), "Names are in the index."))
    """

    def __init__(self, question: str, check: Callable[[], Outcome], solution: str = "") -> None:
        super().__init__()
        self._check = check
        self._lay_out(question, [self.button("Check", self.check)], Text(solution))

    def check(self) -> None:
        self._say(*self._check())


class Code(Exercise):
    """A `function` that the student writes in the cell above. `check(function)` returns right or not, and why.

    >>> from personsearch_widgets.lessons.exercise import Code
    >>> Code("Write the absolute value.", abs, lambda function: (function(-1) == 1, "")).right
    True
    """

    def __init__(
        self,
        question: str,
        function: Callable[..., Any],
        check: Callable[[Callable[..., Any]], Outcome],
        solution: str = "",
    ) -> None:
        super().__init__()
        self._lay_out(question, hidden_code(function), listing(solution))
        if not visit.current().index:  # a dashboard's reader cannot edit it, so a verdict would only scold
            try:
                self._say(*check(function))
            except Exception as error:  # a student's mistake is an answer like any other
                self._say(False, f"Your function raised {type(error).__name__}: {error}")


def listing(source: str) -> Text:
    """Python source, with its indentation."""
    text = Text(source.strip())
    text.add_class("ps-code")
    return text


def hidden_code(function: Callable[..., Any]) -> list[ipywidgets.Widget]:
    """A dashboard hides the notebook's cells, so there it shows the student's function and says where to edit it."""
    if not visit.current().index:
        return []
    where = Text("To edit this function and have it checked, open the lesson with: personsearch lab", "note")
    return [listing(inspect.getsource(function)), where]


def _number(text: str) -> float:
    """A decimal with a point or a comma, or a fraction; NaN for anything else."""
    top, slash, bottom = text.replace(",", ".").replace("−", "-").partition("/")
    try:
        return float(top) / (float(bottom) if slash else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan
