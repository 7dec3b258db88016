"""One person's faces and voices, among which to find a stranger."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps

from ..common.panel import Panel, Text, row, set_visible
from .cards import Card, Cards, piece_card
from .lanes import MOST_LISTED, offer

AT_ONCE = 48
NOBODY, NEW = " Nobody in particular", " Someone new"  # no name starts with a space


class Review(Panel):
    """`take_out(person, clips, about, to)` does that and draws the page again, and `back()` leaves."""

    def __init__(self, collection: ps.Collection, take_out: Callable[..., None], back: Callable[[], object]) -> None:
        super().__init__()
        self.collection, self._on_take_out, self.person, self._count = collection, take_out, "", AT_ONCE
        self.about = ipywidgets.ToggleButtons(options={"Faces": "face", "Voices": "voice"})
        self.to = ipywidgets.Dropdown(description="What I take out is")
        self.cards, self._title = Cards(collection, "Faces and voices"), Text(kind="heading")
        self.cards.add_class("ps-pieces")
        self._more = self.button("Show more", lambda: self._show_first(self._count + AT_ONCE))
        self.back = self.button("← Everyone", back)
        controls = [self.back, self.about]
        if not collection.read_only:
            self.cards.offer("Tick what is someone else’s", {"Take out": (self._take_out, 1)})
            controls.append(self.to)
        self.children = [row(*controls), self._title, self.cards, self._more]
        self.watch([self.about], lambda: self._show_first(AT_ONCE))

    def start(self, person: str, about: str) -> None:
        self.person, self._count, self.to.options = person, AT_ONCE, ()
        self.about.value = about

    def show(self) -> None:
        about, pieces = self.about.value, self.collection.pieces(self.person)
        pieces = pieces[pieces["about"] == about]
        self.cards.show(
            piece_card(self.collection, clip, about, "Confirmed" if score == 1 else f"{min(score, 0.99):.0%} sure")
            for clip, score in pieces[["clip", "score"]][: self._count].itertuples(index=False)
        )
        kind = "face track" if about == "face" else "turn"
        self._title.value = f"{self.person}: {len(pieces):,} {kind}{'s, the least typical first' * (len(pieces) != 1)}"
        others = self.collection.gallery(everyone=True)["person"]
        offer(self.to, [NOBODY, NEW, *others[others != self.person][:MOST_LISTED]])
        set_visible(self._more, len(pieces) > self._count)

    def _show_first(self, count: int) -> None:
        self._count = count
        self.show()

    def _take_out(self, cards: list[Card]) -> None:
        about = cards[0].key.split()[0]
        to = None if self.to.value == NOBODY else "" if self.to.value == NEW else self.to.value
        self._on_take_out(self.person, [getattr(card, about) for card in cards], about, to)
