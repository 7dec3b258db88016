"""A question that must be answered before something is done."""

from collections.abc import Callable, Mapping
from functools import partial

from personsearch.people.names import several

from ..common.panel import Panel, Text, row, set_visible


class Asking(Panel):
    """Invisible until `ask` is called."""

    def __init__(self) -> None:
        super().__init__()
        self.question = Text(kind="warning")
        self._cancel = self.button("Cancel", self.dismiss)
        self.dismiss()

    def ask(self, question: str, choices: Mapping[str, Callable[[], object]]) -> None:
        def choose(label: str) -> None:
            if self.question.value == question:  # the second click of a double click finds it answered
                choices[label]()
                if self.question.value == question:  # or the answer has raised another
                    self.dismiss()

        self.question.value = question
        self.banner.error = ""
        buttons = [self.button(label, partial(choose, label)) for label in choices]
        self.children = [row(self.question, *buttons, self._cancel)]
        set_visible(self, True)
        self._cancel.focus()

    def about_namesake(self, typed: str, known: str, merge: Callable[[], object], keep: Callable[[], object]) -> None:
        """`typed` is the `known` name or nearly so. Only if they differ can both be kept."""
        question = f"There is already a person called {known}. Is this the same person? A merge can be undone."
        choices = {"Yes, merge them": merge}
        if typed != known:
            choices["No, keep both names"] = keep
        self.ask(question, choices)

    def about_name_to_keep(self, names: list[str], merge: Callable[[str], object]) -> None:
        """Call `merge` with the one that the merged person keeps. Of a single name there is nothing to ask."""
        if len(names) == 1:
            merge(names[0])
        else:
            self.ask("Which name should they keep?", {f"Keep {name}": partial(merge, name) for name in names})

    def about_forgetting(self, names: list[str], forget: Callable[[], object]) -> None:
        question = (
            f"Erase the name {several(names)}, with its examples and marks, here and wherever personsearch has copied "
            "it? This cannot be undone."
        )
        self.ask(question, {"Yes, go on": forget})

    def dismiss(self) -> None:
        self.question.value = ""
        set_visible(self, False)
