"""Everyone in a collection on one page: to name, merge, correct and hide, and to follow through the recordings."""

import os
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, cast
from urllib.parse import parse_qs, urlencode

import ipywidgets

import personsearch as ps
from personsearch.errors import InputError
from personsearch.people import Change
from personsearch.people.names import clean

from ..common import visit
from ..common.bookmark import Bookmark
from ..common.panel import Lazily, Panel, Text, column, row, set_visible
from ..search.notices import Notices, Pulse
from .asking import Asking
from .cards import Action, Card, Cards, person_card
from .doubts import Doubts
from .exports import Exports
from .known import KnownPeople
from .lanes import Recordings, Together
from .names import FORGOTTEN
from .review import Review
from .totals import Totals
from .words import Words

TABS = ("Everyone", "Same person?", "Known people", "Recordings", "Together", "Totals", "Who said what", "Export")
EVERYONE, DOUBTS, KNOWN, RECORDINGS, TOGETHER, TOTALS, WORDS, EXPORT = TABS
AT_ONCE = 60  # cards at first, and again for each "Show more"


class PeopleView(Panel):
    """The People page of a `collection`. After changing its people from Python, call `show()`.

    With `linked`, a dashboard's address keeps the open tab.

    >>> from personsearch_widgets import PeopleView
    >>> view = PeopleView(collection)
    >>> change = collection.rename("Person 1", "Ada")
    >>> view.show()
    >>> view.said.value
    'Last change: Name Person 1 as Ada'
    """

    sheet = "people/people_view.css"

    def __init__(self, collection: ps.Collection, linked: bool = False) -> None:
        super().__init__(_dom_classes=["ps-people"])
        self._bookmark = Bookmark(linked)
        left_out = [DOUBTS, KNOWN] * collection.read_only + [KNOWN, WORDS] * (not collection.has_media)
        self.tab = ipywidgets.ToggleButtons(options=[tab for tab in TABS if tab not in left_out])
        self.said, self._summary = Text(kind="note"), Text(kind="note")
        self.asking = Asking()
        self.undo, self.redo = self.button("Undo", self._undo), self.button("Redo", self._redo)
        self.besides = Text(kind="warning")  # what else the last change did
        self._spare = self.button("Take out only what I ticked", self._spare_lookalikes)
        self._effects = row(self.besides, self._spare)
        self._taken_out: Callable[..., Change] | None = None  # the last change, if it took something out
        self.with_hidden = ipywidgets.Checkbox(indent=False)
        self._more = self.button("Show more", self._show_more)
        self._notices = Notices(collection.notes, lambda: self._open(self.collection.reload()), self.show)
        self._pulse = Pulse(lambda _: self._notice())
        self._bar = column(row(self.said, self.undo, self.redo), self._effects, self.asking)
        self._bar.add_class("ps-people-bar")
        set_visible(self._bar, not collection.read_only)
        problem = self._bookmark.restore(lambda state: setattr(self.tab, "value", state["tab"]))
        self.watch([self.tab], self._leave_review)
        self.watch([self.with_hidden], self.show)
        self._open(collection)
        self.banner.error = problem

    def show(self) -> None:
        """Draw the page again, from the index as it is now."""
        people = self.collection.gallery(everyone=True)
        self._last = self.collection.people.last_step
        self._next = self.collection.people.next_step
        self.said.value = (
            f"Last change: {self._last.what}" if self._last else "Each change is saved at once, and can be undone."
        )
        self.undo.disabled, self.redo.disabled = not self._last, not self._next
        self.redo.tooltip = self._next.what if self._next else ""
        set_visible(self._effects, bool(self.besides.value))
        self._notice()
        if self.review.person not in people["person"].tolist():
            self.review.person = ""
        if self.tab.value == EVERYONE and not self.review.person:
            part = self._everyone(people.to_dict("records"))
        else:
            part = self.review if self.tab.value == EVERYONE else self.parts[self.tab.value]
            part.show()
        self.children = [self._notices, self._pulse, self.tab, self._bar, part, *self._bookmark.on_page]
        self._bookmark.write({"tab": self.tab.value})

    def _notice(self) -> None:
        """What a search page says of its index holds here too, and there is no one person who could be gone."""
        self._notices.show(cast(ps.Search, SimpleNamespace(collection=self.collection, gone=False)))

    def _open(self, collection: ps.Collection) -> None:
        if not len(collection):
            raise InputError("No clip of this collection has been indexed yet. Try again in a moment.")
        self.collection = collection
        self._count = AT_ONCE
        self.cards = Cards(collection, "People", self._name, self._review)
        self._gallery = column(row(self._summary, self.with_hidden), self.cards, self._more)
        self.review = Review(collection, self._take_out, self._leave_review)
        self.parts = Lazily(
            {
                DOUBTS: lambda: Doubts(collection, self._change, self.asking),
                KNOWN: lambda: KnownPeople(collection, self.show),
                RECORDINGS: lambda: Recordings(collection),
                TOGETHER: lambda: Together(collection),
                TOTALS: lambda: Totals(collection, self._open_pair),
                WORDS: lambda: Words(collection),
                EXPORT: lambda: Exports(collection),
            }
        )
        self.show()

    def _everyone(self, people: list[dict[Any, Any]]) -> ipywidgets.Widget:
        hidden = sum(person["hidden"] for person in people)
        shown = [person for person in people if self.with_hidden.value or not person["hidden"]]
        found = [person for person in shown if person["count"]]
        absent = [person for person in shown if not person["count"]]
        on_page = [*found[: self._count], *absent[: self._count]]  # some of each, so that no name is out of reach
        longest = max((person[how] for person in shown for how in ("seen", "heard")), default=0)
        with self.cards.hold_sync():
            self.cards.offer("Tick people to act on them", self._actions(shown))
            self.cards.show(self._card(person, longest) for person in on_page)
        self._summary.value = self._describe(people, hidden)
        self.with_hidden.description = f"Show the {hidden:,} hidden"
        set_visible(self.with_hidden, bool(hidden))
        set_visible(self._more, max(len(found), len(absent)) > self._count)
        return self._gallery

    def _card(self, person: dict[Any, Any], longest: float) -> Card:
        link = _link(person["person"]) if person["named"] else False
        editable = not self.collection.read_only
        return person_card(self.collection, person, longest, editable=editable, opens=True, link=link)

    def _actions(self, shown: list[dict[Any, Any]]) -> dict[str, Action]:
        if self.collection.read_only:
            return {}
        actions = {"Merge": Action(self._merge, least_cards=2), "Hide": Action(self._hide)}
        if any(person["named"] for person in shown):
            actions["Remove name"] = Action(self._remove_names)
            actions["Forget…"] = Action(self._ask_to_forget)
        if any(person["hidden"] for person in shown):
            actions["Bring back"] = Action(partial(self._hide, hidden=False))
        return actions

    def _describe(self, people: list[dict[Any, Any]], hidden: int) -> str:
        count = len(people) - hidden
        named = sum(person["named"] and not person["hidden"] for person in people)
        text = f"{count:,} {'person' if count == 1 else 'people'}, {named:,} named, the longest seen first."
        if not people:
            text = "Nobody could be recognised for sure. The Search page starts from any clip or from a file of yours."
        elif not self.collection.read_only:
            text += " Type a name under a face. Tick people to merge, hide or forget them."
        if self.collection.features == "paper":
            text += " The paper’s features are seldom sure of a person, so many may be missing. The modern ones are."
        return text

    def _open_pair(self, person: str, other: str) -> None:
        self.tab.value = TOGETHER
        self.parts[TOGETHER].show((person, other))

    def _change(self, action: Callable[[], object]) -> None:
        """Whether it works or not, the page then shows the index as it is: another tab may have changed it."""
        self.clear_errors()
        self.besides.value = ""
        set_visible(self._spare, False)
        try:
            change = action()
            if isinstance(change, Change):
                self.besides.value = change.besides
        finally:
            self.asking.dismiss()
            self.show()

    def _who(self, card: Card) -> str:
        """The card's person, if that is still who the user saw."""
        people = self.collection.gallery(everyone=True)
        for clips in people["clips"][people["person"] == card.key]:
            is_absent_still = not clips and card.face is None and card.voice is None
            has_its_clip = card.face in clips or card.voice in clips
            if is_absent_still or has_its_clip:
                return card.key
            if card.voice in self.collection.pieces(card.key)["clip"].tolist():
                return card.key
        raise InputError(f"{card.key} was changed elsewhere, so nothing was done. The page is now up to date.")

    def _name(self, card: Card, typed: str) -> None:
        if not typed.strip():
            self._remove_names([card])
            return
        name = clean(typed)
        people = self.collection.gallery(everyone=True)["person"].tolist()
        known = name if name in people else self.collection.people.namesake(name)

        def give_name() -> Change:
            change = self.collection.people.rename(self._who(card), name)
            self.cards.rekey(card.key, name)
            return change

        rename = partial(self._change, give_name)

        if known is None or known == card.key:
            rename()
        else:
            self.asking.about_namesake(name, known, partial(self._merge_into, card, known), rename)

    def _merge_into(self, card: Card, name: str) -> None:
        self._change(lambda: self.collection.people.merge([self._who(card)], name))

    def _named(self, cards: list[Card]) -> list[str]:
        names = [self._who(card) for card in cards if card.shown["named"]]
        if not names:
            raise InputError("Tick someone who has a name.")
        return names

    def _remove_names(self, cards: list[Card]) -> None:
        self._change(lambda: self.collection.people.remove_names(self._named(cards)))

    def _ask_to_forget(self, cards: list[Card]) -> None:
        def forget() -> None:
            elsewhere = [self.collection.people.forget(name) for name in self._named(cards)]
            self.besides.value = " ".join([FORGOTTEN, *elsewhere]).strip()

        self.asking.about_forgetting(self._named(cards), lambda: self._change(forget))

    def _merge(self, cards: list[Card]) -> None:
        def merge(kept: str) -> None:
            def act() -> Change:
                everyone = [self._who(card) for card in cards]
                return self.collection.people.merge([person for person in everyone if person != kept], kept)

            self._change(act)

        names = [card.key for card in cards if card.shown["named"]]
        self.asking.about_name_to_keep(names or [cards[0].key], merge)

    def _hide(self, cards: list[Card], hidden: bool = True) -> None:
        self._change(lambda: self.collection.people.hide([self._who(card) for card in cards], hidden))

    def _take_out(self, person: str, clips: list[int], about: str, to: str | None) -> None:
        take_out = partial(self.collection.people.take_out, person, clips, about, to)
        self._change(take_out)
        self._taken_out = take_out
        set_visible(self._spare, bool(self.besides.value))

    def _spare_lookalikes(self) -> None:
        def again(take_out: Callable[..., Change]) -> Change:
            self.collection.people.undo(self._last)
            return take_out(lookalikes=False)

        take_out, self._taken_out = self._taken_out, None
        if take_out:  # a second click finds it done
            self._change(partial(again, take_out))

    def _undo(self) -> None:
        self._change(lambda: self._last and self.collection.people.undo(self._last))

    def _redo(self) -> None:
        self._change(lambda: self._next and self.collection.people.redo(self._next))

    def _review(self, card: Card) -> None:
        self._change(lambda: self.review.start(self._who(card), "voice" if card.face is None else "face"))
        self.review.back.focus()

    def _leave_review(self) -> None:
        self.review.person = ""
        self._change(lambda: None)

    def _show_more(self) -> None:
        self._count += AT_ONCE
        self.show()


def _link(name: str) -> str:
    """To the search for a named person, if this is a dashboard."""
    if not visit.current().index:
        return ""
    fields = parse_qs(os.environ.get("QUERY_STRING", ""))
    kept = {key: values[-1] for key, values in fields.items() if key in ("collection", "early")}
    return f"search.ipynb?{urlencode(kept | {'name': name})}"
