"""The question "is this the same person?", one pair at a time."""

from collections.abc import Callable
from functools import partial

import traitlets

import personsearch as ps
from personsearch.people import Question

from ..common.assets import script, style
from ..common.panel import Interactive, Panel, Text, row, set_visible
from .asking import Asking
from .cards import Cards, person_card, piece_card


class Doubts(Panel):
    """`change(action)` does the action and draws the page again."""

    def __init__(
        self, collection: ps.Collection, change: Callable[[Callable[[], object]], None], asking: Asking
    ) -> None:
        super().__init__(_dom_classes=["ps-question"])
        self.collection, self._change, self._asking = collection, change, asking
        self.pair = Cards(collection, "The pair")
        self.question: Question | None = None
        self._passed: set[Question] = set()
        self._asked, self._left = Text(kind="stat"), Text(kind="note")
        self.answers = Answers(self._answer)
        self._again = row(self.button("Ask again what I passed over", self._ask_again))
        self.children = [self._asked, self.pair, self.answers, self._left, self._again]

    def show(self) -> None:
        left = [question for question in self.collection.questions(None) if question not in self._passed]
        self.question = left[0] if left else None
        set_visible(self.pair, bool(left))
        set_visible(self.answers, bool(left))
        set_visible(self._again, bool(self._passed) and not left)
        if self.question is None:
            self._asked.value = "Nothing is in doubt"
            self._left.value = "To look for mistakes yourself, review a person."
            return
        self._ask(self.question)
        self._left.value = f"Click a picture to play it. {len(left):,} left, the most useful first: stop when you like."

    def _ask(self, question: Question) -> None:
        people = self.collection.gallery(everyone=True).set_index("person", drop=False).to_dict("index")
        first = person_card(self.collection, people[question.person])
        if question.other:
            self._asked.value = "Is this the same person?"
            second = person_card(self.collection, people[question.other])
        else:
            assert question.clip is not None and question.about is not None
            self._asked.value = f"Is this {question.about} the same person’s?"
            second = piece_card(self.collection, question.clip, question.about, f"This {question.about}")
        if question.is_about_double:
            self._asked.value = "These two have the same appearances. Are they one person?"
        self.pair.show([first, second])
        self.answers.number += 1

    def _answer(self, same: bool | None) -> None:
        question = self.question
        if question is None:
            return
        if same is None:
            self._change(lambda: self._passed.add(question))
        elif same and {question.person, question.other} <= set(self.collection.names):
            self._asking.about_name_to_keep([question.person, str(question.other)], partial(self._merge, question))
        else:
            self._change(lambda: self.collection.people.answer(question, same))

    def _merge(self, question: Question, kept: str) -> None:
        (other,) = {question.person, str(question.other)} - {kept}
        self._change(lambda: self.collection.people.merge([other], kept))

    def _ask_again(self) -> None:
        self._passed.clear()
        self.show()


class Answers(Interactive):
    """Yes, no and not sure. An answer names the question that was on screen, so a double click never takes the next."""

    _esm, _css = script("people/answers.js"), style("common/theme.css")
    number = traitlets.Int().tag(sync=True)

    def __init__(self, on_answer: Callable[[bool | None], object]) -> None:
        super().__init__()
        self._handler = on_answer

    def _on_answer(self, number: int, same: bool | None) -> None:
        if number == self.number:
            self._handler(same)
