"""People, or their single tracks and turns, as cards: a face and a voice to play, a name to type, a box to tick."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
import traitlets

import personsearch as ps
from personsearch.errors import InputError
from personsearch.tables import clock, length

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


class Action(NamedTuple):
    """What a button does with the ticked cards."""

    handler: Callable[[list[Card]], object]
    least_cards: int = 1


def person_card(collection: ps.Collection, person: Mapping[Any, Any], longest: float = 0, **shown: Any) -> Card:
    """From a row of `gallery()`. `longest` is the seconds that fill a bar."""
    name, count = person["person"], person["count"]
    if count:
        face = None if pd.isna(person["face"]) else int(person["face"])
        voice = None if pd.isna(person["voice"]) else int(person["voice"])
        note = "1 clip" if count == 1 else f"{count:,} clips"
        if longest:  # each bar's share of its full length, and its label
            shown["totals"] = {how: [person[how] / longest, _seconds(person[how])] for how in ("seen", "heard")}
    else:
        face = voice = None
        doubles = collection.people.doubles_of(name)
        note = f"Seems to be {doubles[0]}" if doubles else "Not found in these recordings"
        shown |= {"opens": False, "poster": collection.people.portrait(name)}
    if person["hidden"]:
        note += ", hidden"
    return Card(name, name, face, voice, shown | {"note": note, "named": person["named"]})


def piece_card(collection: ps.Collection, clip: int, about: str, title: str) -> Card:
    """For one face track or one turn: the clip's face or its voice, as `about` says."""
    note = f"clip {clip}"
    if collection.has_media:
        start, end = collection.extent(clip, about)
        note = str(collection.clips["file"][clip])
        if end > start:
            note += f"\n{end - start:.1f} s at {clock(start)}"
    face, voice = (clip, None) if about == "face" else (None, clip)
    return Card(f"{about} {clip}", title, face, voice, {"note": note})


def _seconds(seconds: float) -> str:
    return length(seconds) if seconds else "never"


class Cards(Interactive):
    """`actions` has the label of each button for the ticked cards, and the least number of cards that it takes."""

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
        self.collection = collection
        self._name, self._open = on_name, on_open
        self._cards: dict[str, Card] = {}
        self._renamed: dict[str, str] = {}  # the page may ask for a card by the key that it had when it was clicked
        self._handlers: dict[str, Callable[[list[Card]], object]] = {}

    def offer(self, hint: str, actions: Mapping[str, Action]) -> None:
        self._handlers = {label: action.handler for label, action in actions.items()}
        self.hint = hint
        self.actions = {label: action.least_cards for label, action in actions.items()}

    def show(self, cards: Iterable[Card]) -> None:
        self._cards = {card.key: card for card in cards}
        self.cards = [self._for_script(card) for card in self._cards.values()]

    def _for_script(self, card: Card) -> dict[str, Any]:
        poster = b"" if card.face is None else self.collection.poster(card.face)
        fields = {"key": card.key, "title": card.title, "face": card.face, "voice": card.voice, "poster": poster}
        earlier_key = next((old for old, new in self._renamed.items() if new == card.key), None)
        return fields | {"earlier_key": earlier_key} | card.shown

    def rekey(self, old: str, new: str) -> None:
        """Say that a card is about to get another key, before the cards are shown anew."""
        self._renamed = {key: later for key, later in self._renamed.items() if later != old} | {old: new}

    def _card(self, key: str) -> Card:
        key = key if key in self._cards else self._renamed.get(key, key)
        if key not in self._cards:
            raise InputError(f"{key} is no longer on this page, so nothing was changed.")
        return self._cards[key]

    def _on_play(self, key: str, about: str) -> None:
        clip = getattr(self._card(key), about)
        if about == "voice":  # it plays whole, with nobody outlined: the face in its clip may be a listener's
            start, end = self.collection.extent(clip, about)
            box = None
            video = self.collection.preview(clip, start, end)
        else:
            box = outline(self.collection, clip)
            video = self.collection.preview(clip)
        self.send({"key": key, "about": about, "box": box}, [video])

    def _on_name(self, key: str, name: str) -> None:
        try:
            self._name(self._card(key), name)
        finally:  # a name that was not saved leaves the cards as they are, and must go from its field all the same
            self.send({"again": True})

    def _on_open(self, key: str) -> None:
        self._open(self._card(key))

    def _on_act(self, label: str, keys: list[str]) -> None:
        self._handlers[label]([self._card(key) for key in keys])
