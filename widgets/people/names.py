"""Naming a person, editing the names, and exporting appearances."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.errors import InputError

from ..common.download import Download
from ..common.panel import Panel, Text, card, row, set_visible
from ..common.visit import is_visitor

FORMATS = {"CSV": "csv", "JSON": "json", "WebVTT": "vtt", "OpenTimelineIO": "otio"}


def downloads(stem: str, export: Callable[[str], str]) -> ipywidgets.HBox:
    """A button for each format of `export(format)`."""
    stem = re.sub(r"\W+", "-", stem).strip("-") or "person"
    offered = [pair for pair in FORMATS.items() if pair[1] != "otio" or not is_visitor()]  # a cut list holds paths
    return row(*(Download(label, f"{stem}.{suffix}", partial(export, suffix)) for label, suffix in offered))


class NamedPeople(Panel):
    """Rename, merge and forget. `on_change(old, new)` is told of each; `new` is None for a person forgotten."""

    def __init__(
        self, collection: ps.Collection, on_change: Callable[[str, str | None], object] = lambda *_: None
    ) -> None:
        super().__init__(_dom_classes=["ps-card"])
        self.collection, self._on_change = collection, on_change
        self.person, self.other = (
            ipywidgets.Dropdown(description="Person"),
            ipywidgets.Dropdown(description="Merge into"),
        )
        self.new_name = ipywidgets.Text(description="New name")
        self._said = Text(kind="note")
        self._question = Text(kind="warning")
        self._confirmed: Callable[[], None] = lambda: None
        self._keep = self.button("Cancel", self.show)
        self._asking = row(self._question, self.button("Yes, go on", lambda: self._confirmed()), self._keep)
        self._merging = row(self.other, self.button("Merge…", self._ask_to_merge))
        self._editing = [
            row(self.person, self.button("Forget…", self._ask_to_forget)),
            row(self.new_name, self.button("Rename", self._rename)),
            self._merging,
            self._asking,
            Text("Appearances of all named people", "note"),
            downloads("people", collection.export),
        ]
        self.watch([self.person], self._offer_others)
        self.show()

    def show(self) -> None:
        names, chosen = self.collection.names, self.person.value
        self.person.options = names
        self.person.value = chosen if chosen in names else next(iter(names), None)
        self._offer_others()
        nobody = Text("Nobody has been given a name yet.", "note")
        self.children = [Text("Named people", "heading"), self._said, *(self._editing if names else [nobody])]

    def _offer_others(self) -> None:
        self.other.options = [name for name in self.person.options if name != self.person.value]
        self.other.index = 0 if self.other.options else None
        set_visible(self._merging, bool(self.other.options))
        set_visible(self._asking, False)

    def _rename(self) -> None:
        old, new = self.person.value, self.new_name.value.strip()
        self.collection.rename(old, new)
        self.new_name.value = ""
        self._done(f"{old} is now called {new}.", old, new)

    def _ask_to_merge(self) -> None:
        name, into = self.person.value, self.other.value

        def merge() -> None:
            self.collection.merge(name, into)
            self._done(f"{name} was merged into {into}.", name, into)

        self._ask(f"Give all examples and marks of {name} to {into}? This cannot be undone.", merge)

    def _ask_to_forget(self) -> None:
        name = self.person.value

        def forget() -> None:
            self.collection.forget(name)
            self._done("The name, its examples and its marks were erased.", name, None)

        self._ask(f"Erase the name {name}, with its examples and marks? This cannot be undone.", forget)

    def _ask(self, question: str, confirmed: Callable[[], None]) -> None:
        self._question.value, self._confirmed = question, confirmed
        set_visible(self._asking, True)
        self._keep.focus()

    def _done(self, message: str, old: str, new: str | None) -> None:
        self._said.value = message
        self.show()
        if new in self.person.options:
            self.person.value = new
        self._on_change(old, new)


class Naming(Panel):
    """Saves a search under a name, after which its marks go to the index as they are made."""

    def __init__(self, search: ps.Search, on_save: Callable[[], object] = lambda: None) -> None:
        super().__init__(_dom_classes=["ps-card"])
        self.search, self._on_save = search, on_save
        self.name = ipywidgets.Text(description="Name")
        self.name.on_msg(lambda _, message, __: message.get("event") == "submit" and self.guard(self._save)())  # Enter
        self._form = row(self.name, self.button("Save", self._save, button_style="primary"))
        self._said = Text(kind="note")
        self.children = [Text("Name this person", "heading"), self._said, self._form]
        self.show()

    def show(self) -> None:
        set_visible(self._form, not self.search.name)
        self._said.value = (
            f"Saved as {self.search.name}. Each mark goes to the index as you make it."
            if self.search.name
            else "The name and your marks are kept in the index, and find the person in files that you add later."
        )

    def _save(self) -> None:
        name = self.name.value.strip()
        if name in self.search.collection.names:
            raise InputError(f"There is already a person called {name}. Save under another name, then merge the two.")
        self.search.save(name)
        self.show()
        self._on_save()


class KeepingView(Panel):
    """Naming, the named people and the exports of one search. A visitor, or a read-only index, gets the exports alone.

    `on_change()` follows a change of names. If this very person is in a merge or forgotten, `on_gone` is called
    instead, with the `name=` or the `query=` from which to search anew.

    >>> from personsearch_widgets import KeepingView
    >>> view = KeepingView(collection.search(0))
    """

    def __init__(
        self,
        search: ps.Search,
        on_change: Callable[[], object] = lambda: None,
        on_gone: Callable[..., object] = lambda **_: None,
    ) -> None:
        super().__init__()
        self.search, self._on_change, self._on_gone, self._name = search, on_change, on_gone, search.name
        self.scope: dict[str, Any] = {}  # arguments of `search.export`: threshold, folder and file
        self.naming, self.people = Naming(search, self._changed), NamedPeople(search.collection, self._changed)
        self._exports = card()
        closed = Text("Names cannot be saved here, because the index is read only. Marks last for this visit.", "note")
        editable = not search.collection.read_only
        self.children = [self.naming, self._exports, self.people] if editable else [closed, self._exports]
        self.show()

    def show(self) -> None:
        self._name = self.search.name
        self.naming.show()
        self.people.show()
        self._exports.children = [
            Text("Export this person’s appearances", "heading"),
            Text(
                "As the Appearances tab shows them: for a spreadsheet, a program, a player or a video editor.", "note"
            ),
            downloads(self._name or "appearances", lambda format: self.search.export(format, **self.scope)),
        ]

    def _changed(self, old: str | None = None, new: str | None = None) -> None:
        gone = old is not None and old == self._name and self.search.name is None
        gone |= new is not None and new == self._name != old  # someone was merged into this person
        self.show()
        if gone:
            self._on_gone(**({"name": new} if new else {"query": self.search.queries}))
        else:
            self._on_change()
