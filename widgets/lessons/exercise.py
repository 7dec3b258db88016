"""Exercises that check themselves at once and keep their solution folded. All their text is shown as typed.

A `question` may be empty where the cell above asks it, as in the lessons, which can then be read without a kernel.
"""

import ast
import copy
import inspect
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ipywidgets
import numpy as np
import traitlets
from IPython.core.getipython import get_ipython

from ..common import visit
from ..common.assets import script, style
from ..common.panel import Interactive, Panel, Text, card, row, set_visible

SHOW, HIDE = "Show the solution", "Hide the solution"
Outcome = tuple[bool, str]
"""Whether the answer is right, and what to tell the student."""
Function = Callable[..., Any]
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
ROUNDING_SLACK = 1e-12  # so that an answer exactly at the tolerance counts

# What students type around a number, and within it.
DECORATION = re.compile(
    r"\s*([x×]|times)?\.?\s*$"  # "3 times."
    r"|^\s*[=≈~]"  # "= 3"
    r"|(?<=\d)\s(?=\d{3}\b)"  # the space in "1 000"
)
THOUSANDS_COMMA = re.compile(r"(?<=\d)(?<!\b0),(?=\d{3}\b)")  # in "1,060", but not in "0,125"
TO_PYTHON_OPERATORS = str.maketrans({"−": "-", "×": "*", "x": "*", "÷": "/"})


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
        self.question = question
        self.solution = solution
        # A button, since the keyboard cannot reach the header of an Accordion.
        self._fold = self.button(SHOW, self._turn_fold).add_class("ps-fold")
        set_visible(solution, False)
        folded = [self._fold, solution] if solution.value else []
        asked = [Text("Exercise", "heading"), Text(question)] if question else []
        self.children = [card(*asked, *controls, self.verdict, *folded).add_class("ps-exercise")]

    def _turn_fold(self) -> None:
        opening = self._fold.description == SHOW
        self._fold.description = HIDE if opening else SHOW
        set_visible(self.solution, opening)

    def _say(self, right: bool, text: str) -> None:
        self.verdict.said = {"right": bool(right), "text": text}

    def _withdraw(self, _change: object = None) -> None:
        self.verdict.said = {"right": None, "text": ""}

    def _follow(self, function: Function, on_edit: Callable[[], object]) -> None:
        """Keep `self.function` as the notebook defines it now: running its cell again makes a new one."""
        self.function = function
        variables = getattr(function, "__globals__", {})

        def look_for_edit(_result: object) -> None:
            latest = variables.get(function.__name__)
            if callable(latest) and latest is not self.function:
                self.function = latest
                on_edit()

        shell = get_ipython()
        if shell and variables.get(getattr(function, "__name__", "")) is function:
            shell.events.register("post_run_cell", look_for_edit)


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

    `hint` follows a wrong answer. With `percent`, the answer is a share, and a bare 25 may stand for 0.25.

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
        percent: bool = False,
    ) -> None:
        super().__init__()
        self.answer = answer
        self._tolerance = tolerance
        self._hint = hint
        self._percent = percent
        self.entry = ipywidgets.Text(description="Answer", continuous_update=False, layout={"width": "200px"})
        self.watch([self.entry], self.check)
        worked = solution or ("" if callable(answer) else f"{answer:.4g}")
        self._lay_out(question, [row(self.entry, self.button("Check", self.check))], Text(worked))

    def check(self) -> None:
        readings = _readings(self.entry.value)
        if not readings:
            return self._say(False, "Type a number, such as 0.25, 1/4 or 25%.")
        if self._percent and "%" not in self.entry.value:
            readings = [reading / 100 if reading > 1 else reading for reading in readings]
        answer = self.answer() if callable(self.answer) else self.answer
        if any(abs(given - answer) <= self._tolerance + ROUNDING_SLACK for given in readings):
            shown = f"{answer:.1%}" if self._percent else f"{answer:.4g}"
            return self._say(True, f"It is {shown}.")
        direction = "high" if readings[0] > answer else "low"
        return self._say(False, f"That is too {direction}. {self._hint}".strip())


class Task(Exercise):
    """Something to achieve with the controls above it. `check()` returns whether it is done, and what to say.

    The verdict goes as soon as anything changes in the widget `about`, since it may no longer be true.

    >>> from personsearch_widgets.lessons.exercise import Task
    >>> exercise = Task("Name somebody.", lambda: (bool(collection.names), "Names are in the index."))
    """

    def __init__(
        self, question: str, check: Callable[[], Outcome], solution: str = "", about: ipywidgets.Widget | None = None
    ) -> None:
        super().__init__()
        self._check = check
        self._about = about
        self._lay_out(question, [self.button("Check", self.check)], Text(solution))

    def check(self) -> None:
        self._withdraw()
        self._say(*self._check())
        if not self._about:
            return
        for part in parts(self._about):  # only now, as a lab replaces some of its parts
            traits = [name for name in ("value", "order", "content") if part.has_trait(name)]
            part.observe(self._withdraw, traits)


class Code(Exercise):
    """A `function` that the student writes in the cell above. `check(function)` returns right or not, and why.

    >>> from personsearch_widgets.lessons.exercise import Code
    >>> Code("Write the absolute value.", abs, lambda function: (function(-1) == 1, "")).right
    True
    """

    def __init__(
        self, question: str, function: Function, check: Callable[[Function], Outcome], solution: str = ""
    ) -> None:
        super().__init__()
        self._check = check
        self._lay_out(question, hidden_code(function), listing(solution))
        self._follow(function, self.check)
        if not visit.current().index:  # a dashboard's reader cannot edit it, so a verdict would only scold
            self.check()

    def check(self) -> None:
        try:
            self._say(*self._check(self.function))
        except Exception as error:  # a student's mistake is an answer like any other
            self._say(False, f"Your function raised {type(error).__name__}: {error}")


def like_solution(
    function: Function,
    solution: str,
    cases: Mapping[str, tuple[Any, ...]],
    praise: str = "",
    by: Function = np.asarray,
    tolerance: float = 1e-5,
) -> Code:
    """A `Code` exercise that is right if `function` returns what the source `solution` does, which may use `np`.

    `cases` maps what to tell the student to the arguments on which it failed. Results are compared after `by`,
    and may differ by `tolerance`.

    >>> from personsearch_widgets.lessons.exercise import like_solution
    >>> like_solution(abs, "def double(x): return 2 * x", {"Mind the sign.": (-1,)}).verdict.said["text"]
    'Mind the sign.'
    """
    model = defined(solution)

    def check(attempt: Function) -> Outcome:
        for complaint, arguments in cases.items():
            # Each gets a copy, since a function may change its arguments.
            given = np.asarray(attempt(*copy.deepcopy(arguments)))
            wanted = np.asarray(model(*copy.deepcopy(arguments)))
            if given.shape != wanted.shape or given.dtype == object:
                found = f"the shape {given.shape}" if given.dtype != object else "no numbers. Is `return` missing?"
                return False, f"The result should have the shape {wanted.shape}, and has {found}"
            if not np.allclose(by(given), by(wanted), atol=tolerance):
                return False, complaint
        return True, praise

    return Code("", function, check, solution)


def defined(source: str) -> Function:
    """The one function that `source` defines."""
    names: dict[str, Function] = {}
    exec(source.strip(), {"np": np}, names)
    (function,) = names.values()
    return function


def listing(source: str) -> Text:
    """Python source, with its indentation."""
    text = Text(source.strip())
    text.add_class("ps-code")
    return text


def hidden_code(function: Function) -> list[ipywidgets.Widget]:
    """A dashboard hides the notebook's cells, so there it shows the student's function and says where to edit it."""
    if not visit.current().index:
        return []
    where = Text("To edit this function and have it checked, open the lesson with: personsearch lab", "note")
    return [listing(inspect.getsource(function)), where]


def parts(widget: ipywidgets.Widget) -> Iterator[ipywidgets.Widget]:
    """The widget and all that it holds."""
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def _readings(text: str) -> list[float]:
    """What a number, a percentage or a little arithmetic may mean: 1,060 is thousands first, and then a decimal."""
    text = DECORATION.sub("", text).replace("%", "/100")
    text = text.translate(TO_PYTHON_OPERATORS).strip()
    readings = []
    for spelling in THOUSANDS_COMMA.sub("", text), text:
        try:
            readings.append(_value(ast.parse(spelling.replace(",", "."), mode="eval").body))
        except (SyntaxError, ValueError, ArithmeticError, RecursionError):
            continue
    return [reading for reading in readings if math.isfinite(reading)]


def _value(node: ast.expr) -> float:
    """The result of the four basic operations on numbers. Anything else is a `ValueError`: nothing is executed."""
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        return float(OPERATORS[type(node.op)](_value(node.left), _value(node.right)))
    return float(ast.unparse(node))
