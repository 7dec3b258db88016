"""People, or their single tracks and turns, as cards: a face and a voice to play, a name to type, a box to tick."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import traitlets

import personsearch as ps
from personsearch.errors import InputError
from personsearch.figures.recordings import clock

from ..clips.player import outline
from ..common.assets import script, style
from ..common.panel import Interactive


@dataclass(frozen=True)
class Card:
    """`face` and `voice` are the clips that play. `shown` is what else the script draws."""

    key: str
    title: str
    face: int | None
    voice: int | None
    shown: dict[str, Any] = field(default_factory=dict)


def person_card(collection: ps.Collection, person: Mapping[Any, Any], longest: float = 0, **shown: Any) -> Card:
    """From a row of `gallery()`. `longest` is the seconds that fill a bar."""
    face, voice = (None if pd.isna(person[name]) else int(person[name]) for name in ("face", "voice"))
    if not person["count"]:
        doubles = collection.people.doubles_of(person["person"])
        note = (f"Seems to be {doubles[0]}" if doubles else "Not found in these recordings") + ", hidden" * person[
            "hidden"
        ]
        shown |= {"note": note, "opens": False, "poster": collection.people.portrait(person["person"])}
        return Card(person["person"], person["person"], None, None, shown | {"named": person["named"]})
    if longest:
        shown["totals"] = {how: [person[how] / longest, _seconds(person[how])] for how in ("seen", "heard")}
    shown["note"] = f"{person['count']:,} clip{'s' * (person['count'] != 1)}" + ", hidden" * person["hidden"]
    return Card(person["person"], person["person"], face, voice, shown | {"named": person["named"]})


def piece_card(collection: ps.Collection, clip: int, about: str, title: str) -> Card:
    note = f"clip {clip}"
    if collection.has_media:
        start, end = collection.extent(clip, about)
        note = str(collection.clips["file"][clip]) + f"\n{end - start:.1f} s at {clock(start)}" * (end > start)
    face, voice = (clip, None) if about == "face" else (None, clip)
    return Card(f"{about} {clip}", title, face, voice, {"note": note})


def _seconds(seconds: float) -> str:
    return "never" if not seconds else clock(max(1, round(seconds)))


class Cards(Interactive):
    """`actions` act on the ticked cards: by label, the handler and the least number of cards that it takes."""

    _esm, _css = script("people/cards.js"), style("people/cards.css")
    cards: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)
    actions: "traitlets.Dict[str, int]" = traitlets.Dict().tag(sync=True)
    label = traitlets.Unicode().tag(sync=True)  # for screen readers
    hint = traitlets.Unicode().tag(sync=True)  # says what ticking is for

    def __init__(
        self,
        collection: ps.Collection,
        label: str,
        on_name: Callable[[Card, str], object] = lambda *_: None,
        on_open: Callable[[Card], object] = lambda _: None,
    ) -> None:
        super().__init__(label=label)
        self.collection, self._name, self._open = collection, on_name, on_open
        self._cards: dict[str, Card] = {}
        self._handlers: dict[str, Callable[[list[Card]], object]] = {}

    def offer(self, hint: str, actions: Mapping[str, tuple[Callable[[list[Card]], object], int]]) -> None:
        self._handlers = {label: handler for label, (handler, _) in actions.items()}
        self.hint, self.actions = hint, {label: least for label, (_, least) in actions.items()}

    def show(self, cards: Iterable[Card]) -> None:
        self._cards = {card.key: card for card in cards}
        self.cards = [
            {"key": card.key, "title": card.title, "face": card.face, "voice": card.voice}
            | {"poster": b"" if card.face is None else self.collection.poster(card.face), **card.shown}
            for card in self._cards.values()
        ]

    def _card(self, key: str) -> Card:
        if key not in self._cards:
            raise InputError(f"{key} is no longer on this page, so nothing was changed.")
        return self._cards[key]

    def _on_play(self, key: str, about: str) -> None:
        clip = getattr(self._card(key), about)
        # A voice plays whole, with nobody outlined: the face in its clip may be a listener's.
        extent, box = (
            (self.collection.extent(clip, about), None) if about == "voice" else ((), outline(self.collection, clip))
        )
        self.send({"key": key, "about": about, "box": box}, [self.collection.preview(clip, *extent)])

    def _on_name(self, key: str, name: str) -> None:
        try:
            self._name(self._card(key), name)
        finally:  # a name that was not saved leaves the cards as they are, and must go from its field all the same
            self.send({"again": True})

    def _on_open(self, key: str) -> None:
        self._open(self._card(key))

    def _on_act(self, label: str, keys: list[str]) -> None:
        self._handlers[label]([self._card(key) for key in keys])
