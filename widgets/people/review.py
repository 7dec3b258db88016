"""One person's faces and voices, among which to find a stranger."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps

from ..common.panel import Panel, Text, row, set_visible
from .cards import Action, Card, Cards, piece_card
from .lanes import MOST_LISTED, offer

AT_ONCE = 48  # cards at first, and again for each "Show more"
SUREST_UNCONFIRMED = 0.99  # so that no guess is rounded up to 100%
NOBODY, NEW = " Nobody in particular", " Someone new"  # no name starts with a space


class Review(Panel):
    """`take_out(person, clips, about, to)` does that and draws the page again, and `back()` leaves."""

    def __init__(self, collection: ps.Collection, take_out: Callable[..., None], back: Callable[[], object]) -> None:
        super().__init__()
        self.collection, self._on_take_out = collection, take_out
        self.person = ""
        self._count = AT_ONCE
        self.about = ipywidgets.ToggleButtons(options={"Faces": "face", "Voices": "voice"})
        self.to = ipywidgets.Dropdown(description="What I take out is")
        self.cards = Cards(collection, "Faces and voices")
        self._title = Text(kind="heading")
        self.cards.add_class("ps-pieces")
        self._more = self.button("Show more", lambda: self._show_first(self._count + AT_ONCE))
        self.back = self.button("← Everyone", back)
        controls = [self.back, self.about]
        if not collection.read_only:
            self.cards.offer("Tick what is someone else’s", {"Take out": Action(self._take_out)})
            controls.append(self.to)
        self.children = [row(*controls), self._title, self.cards, self._more]
        self.watch([self.about], lambda: self._show_first(AT_ONCE))

    def start(self, person: str, about: str) -> None:
        self.person = person
        self._count = AT_ONCE
        self.to.options = ()
        self.about.value = about

    def show(self) -> None:
        about = self.about.value
        pieces = self.collection.pieces(self.person)
        pieces = pieces[pieces["about"] == about]
        shown = pieces[["clip", "score"]][: self._count].itertuples(index=False)
        self.cards.show(piece_card(self.collection, clip, about, _certainty(score)) for clip, score in shown)

        kind = "face track" if about == "face" else "turn"
        title = f"{self.person}: {len(pieces):,} {kind}"
        self._title.value = title if len(pieces) == 1 else f"{title}s, the least typical first"
        others = self.collection.gallery(everyone=True)["person"]
        offer(self.to, [NOBODY, NEW, *others[others != self.person][:MOST_LISTED]])
        set_visible(self._more, len(pieces) > self._count)

    def _show_first(self, count: int) -> None:
        self._count = count
        self.show()

    def _take_out(self, cards: list[Card]) -> None:
        about = "voice" if cards[0].face is None else "face"
        clips = [getattr(card, about) for card in cards]
        if self.to.value == NOBODY:
            to = None
        elif self.to.value == NEW:
            to = ""
        else:
            to = self.to.value
        self._on_take_out(self.person, clips, about, to)


def _certainty(score: float) -> str:
    is_confirmed = score == 1
    return "Confirmed" if is_confirmed else f"{min(score, SUREST_UNCONFIRMED):.0%} sure"
