"""Everyone in a collection on one page: to name, merge, correct and hide, and to follow through the recordings."""

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast
from urllib.parse import parse_qs, urlencode

import ipywidgets

import personsearch as ps
from personsearch import tables
from personsearch.errors import InputError
from personsearch.people import clean

from ..common import visit
from ..common.download import Download
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..search.notices import Notices, Pulse
from .asking import Asking
from .cards import Card, Cards, person_card
from .doubts import Doubts
from .lanes import Recordings, Together
from .names import downloads, undo_shown
from .review import Review

EVERYONE, DOUBTS, RECORDINGS, TOGETHER, EXPORT = TABS = ("Everyone", "Same person?", "Recordings", "Together", "Export")
AT_ONCE = 60


class PeopleView(Panel):
    """The People page of a `collection`. After changing its people from Python, call `show()`.

    >>> from personsearch_widgets import PeopleView
    >>> view = PeopleView(collection)
    >>> collection.rename("Person 1", "Ada")
    >>> view.show()
    >>> view.said.value
    'Last change: Name Person 1 as Ada'
    """

    sheet = "people/people_view.css"

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__(_dom_classes=["ps-people"])
        self.tab = ipywidgets.ToggleButtons(options=[tab for tab in TABS if tab != DOUBTS or not collection.read_only])
        self.said, self.asking, self._summary = Text(kind="note"), Asking(), Text(kind="note")
        self.undo = self.button("Undo", self._undo)
        self.with_hidden = ipywidgets.Checkbox(indent=False)
        self._more = self.button("Show more", self._show_more)
        self._notices = Notices(collection.notes, lambda: self._open(self.collection.reload()), self.show)
        self._pulse = Pulse(lambda _: self._notice())
        self._bar = column(row(self.said, self.undo), self.asking)
        self._bar.add_class("ps-people-bar")
        set_visible(self._bar, not collection.read_only)
        self.watch([self.tab], self._leave_review)
        self.watch([self.with_hidden], self.show)
        self._open(collection)

    def show(self) -> None:
        """Draw the page again, from the index as it is now."""
        people = self.collection.gallery(everyone=True)
        self._last = self.collection.people.journal.last
        self.said.value = (
            f"Last change: {self._last}" if self._last else "Each change is saved at once, and can be undone."
        )
        self.undo.disabled = not self._last
        self._notice()
        if self.review.person not in people["person"].tolist():
            self.review.person = ""
        if self.tab.value == EVERYONE and not self.review.person:
            part = self._everyone(people.to_dict("records"))
        elif self.tab.value == EXPORT:
            part = self._exports(int((people["named"] & ~people["hidden"]).sum()))
        else:
            part = self.review if self.tab.value == EVERYONE else self.parts[self.tab.value]
            part.show()
        self.children = [self._notices, self._pulse, self.tab, self._bar, part]

    def _notice(self) -> None:
        """What a search page says of its index holds here too, and there is no one person who could be gone."""
        self._notices.show(cast(ps.Search, SimpleNamespace(collection=self.collection, gone=False)))

    def _open(self, collection: ps.Collection) -> None:
        if not len(collection):
            raise InputError("No clip of this collection has been indexed yet. Try again in a moment.")
        self.collection, self._count = collection, AT_ONCE
        self.cards = Cards(collection, "People", self._name, self._review)
        self._gallery = column(row(self._summary, self.with_hidden), self.cards, self._more)
        self.review = Review(collection, self._change, self._leave_review)
        self.parts: dict[str, Any] = {
            DOUBTS: Doubts(collection, self._change),
            RECORDINGS: Recordings(collection),
            TOGETHER: Together(collection),
        }
        self.show()

    def _everyone(self, people: list[dict[Any, Any]]) -> ipywidgets.Widget:
        hidden, editable = sum(person["hidden"] for person in people), not self.collection.read_only
        shown = [person for person in people if self.with_hidden.value or not person["hidden"]]
        longest = max((person[how] for person in shown for how in ("seen", "heard")), default=0)
        actions: dict[str, Any] = {"Merge": (self._merge, 2), "Hide": (self._hide, 1)} if editable else {}
        if editable and hidden and self.with_hidden.value:
            actions["Bring back"] = lambda cards: self._hide(cards, False), 1
        with self.cards.hold_sync():
            self.cards.offer("Tick people to merge or hide them", actions)
            self.cards.show(
                person_card(
                    person, longest, editable=editable, opens=True, link=person["named"] and _link(person["person"])
                )
                for person in shown[: self._count]
            )
        self._summary.value = self._describe(people, hidden)
        self.with_hidden.description = f"Show the {hidden:,} hidden"
        set_visible(self.with_hidden, bool(hidden))
        set_visible(self._more, len(shown) > self._count)
        return self._gallery

    def _describe(self, people: list[dict[Any, Any]], hidden: int) -> str:
        count, named = len(people) - hidden, sum(person["named"] and not person["hidden"] for person in people)
        text = f"{count:,} {'person' if count == 1 else 'people'}, {named:,} named, the longest seen first."
        if not people:
            text = "Nobody could be recognised for sure. The Search page starts from any clip or from a file of yours."
        elif not self.collection.read_only:
            text += " Type a name under a face. Tick people to merge or hide them."
        if self.collection.features == "paper":
            text += " The paper’s features are seldom sure of a person, so many may be missing. The modern ones are."
        return text

    def _exports(self, named: int) -> ipywidgets.Widget:
        def everyone() -> str:
            return tables.to_csv(self.collection.timeline().drop(columns="clip").round(3))

        formats = downloads("people", self.collection.export) if named else Text("Nobody has a name yet.", "note")
        return column(
            card(
                Text(f"The named people: {named:,}", "heading"),
                Text("When each is seen and heard, for a spreadsheet, a program, a player or a video editor.", "note"),
                formats,
            ),
            card(Text("Everyone, named or not", "heading"), row(Download("Timeline as CSV", "timeline.csv", everyone))),
            Text("Whoever is hidden is left out of both.", "note"),
        )

    def _change(self, action: Callable[[], object]) -> None:
        """Whether it works or not, the page then shows the index as it is: another tab may have changed it."""
        self.clear_errors()
        try:
            action()
        finally:
            self.asking.dismiss()
            self.show()

    def _who(self, card: Card) -> str:
        """The card's person, if that is still who the user saw."""
        people = self.collection.gallery(everyone=True)
        for clips in people["clips"][people["person"] == card.key]:
            if {card.face, card.voice} & set(clips) or card.voice in self.collection.pieces(card.key)["clip"].tolist():
                return card.key
        raise InputError(f"{card.key} was changed elsewhere, so nothing was done. The page is now up to date.")

    def _name(self, card: Card, typed: str) -> None:
        name, people = clean(typed), self.collection.gallery(everyone=True)["person"].tolist()
        known = name if name in people else self.collection.people.namesake(name)

        def rename() -> None:
            self._change(lambda: self.collection.rename(self._who(card), name))

        if known in (None, card.key):
            rename()
        else:
            assert known is not None
            merge = lambda: self._change(lambda: self.collection.merge(self._who(card), known))  # noqa: E731
            self.asking.about_namesake(name, known, merge, rename)

    def _merge(self, cards: list[Card]) -> None:
        def merge() -> None:
            kept, *others = map(self._who, sorted(cards, key=lambda card: not card.shown["named"]))
            with self.collection.people.journal.step(f"Merge {_several(others)} into {kept}"):
                for other in others:
                    if other in self.collection.gallery(everyone=True)["person"].tolist():  # or it came along
                        self.collection.merge(other, kept)

        self._change(merge)

    def _hide(self, cards: list[Card], hidden: bool = True) -> None:
        def hide() -> None:
            people = [*map(self._who, cards)]
            with self.collection.people.journal.step(f"{'Hide' if hidden else 'Show'} {_several(people)}"):
                for person in people:
                    if person in self.collection.gallery(everyone=True)["person"].tolist():
                        self.collection.hide(person, hidden)

        self._change(hide)

    def _undo(self) -> None:
        self._change(lambda: undo_shown(self.collection, self._last))

    def _review(self, card: Card) -> None:
        self._change(lambda: self.review.start(self._who(card), "voice" if card.face is None else "face"))
        self.review.back.focus()

    def _leave_review(self) -> None:
        self.review.person = ""
        self._change(lambda: None)

    def _show_more(self) -> None:
        self._count += AT_ONCE
        self.show()


def _several(people: list[str]) -> str:
    return " and ".join(people) if len(people) < 3 else f"{people[0]} and {len(people) - 1} others"


def _link(name: str) -> str:
    """To the search for a named person, if this is a dashboard."""
    chosen = {
        key: values[-1]
        for key, values in parse_qs(os.environ.get("QUERY_STRING", "")).items()
        if key in ("collection", "early")
    }
    return f"search.ipynb?{urlencode(chosen | {'name': name})}" if visit.current().index else ""
