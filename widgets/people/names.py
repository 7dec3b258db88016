"""Naming a person, editing the names, and exporting appearances."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.errors import InputError
from personsearch.people import Step
from personsearch.people.names import clean

from ..common.download import Download
from ..common.panel import Panel, Text, card, row, set_visible
from ..common.visit import is_visitor
from .asking import Asking

FORMATS = {"CSV": "csv", "JSON": "json", "WebVTT": "vtt", "OpenTimelineIO": "otio"}
LONGEST_STEM = 60  # characters, each of which may take four of the 255 bytes of a name
FORGOTTEN = "The name, its examples and its marks were erased."


def file_stem(name: str) -> str:
    """For a file that is named after someone."""
    return re.sub(r"\W+", "-", name).strip("-")[:LONGEST_STEM] or "person"


def downloads(stem: str, export: Callable[[str], str]) -> ipywidgets.HBox:
    """A button for each format of `export(format)`."""
    buttons = []
    for label, suffix in FORMATS.items():
        if suffix == "otio" and is_visitor():  # a cut list holds paths
            continue
        buttons.append(Download(label, f"{file_stem(stem)}.{suffix}", partial(export, suffix)))
    return row(*buttons)


class NamedPeople(Panel):
    """Rename, merge, undo and forget. `on_change(old, new)` is told of each; `new` is None for a person forgotten."""

    def __init__(
        self, collection: ps.Collection, on_change: Callable[[str | None, str | None], object] = lambda *_: None
    ) -> None:
        super().__init__(_dom_classes=["ps-card"])
        self.collection, self._on_change = collection, on_change
        self.person = ipywidgets.Dropdown(description="Person")
        self.other = ipywidgets.Dropdown(description="Merge into")
        self.new_name = ipywidgets.Text(description="New name")
        self._outcome, self._last_change = Text(kind="note"), Text(kind="note")
        self.asking = Asking()
        self._undo_button, self._redo_button = self.button("Undo this", self._undo), self.button("Redo", self._redo)
        self._undo_row = row(self._undo_button, self._redo_button, self._last_change)
        self._merge_row = row(self.other, self.button("Merge…", self._ask_to_merge))
        self._editors = [
            row(self.person, self.button("Forget…", self._ask_to_forget)),
            row(self.new_name, self.button("Rename", self._rename)),
            self._merge_row,
            self.asking,
            Text("Appearances of all named people", "note"),
            downloads("people", collection.export),
        ]
        self.watch([self.person], self._offer_others)
        self.show()

    def show(self, person: str | None = None) -> None:
        """Start on `person`. Without one nobody is chosen, so that no button acts on whoever comes first."""
        names = set(self.collection.names)
        if person:
            names.add(person)
        self.person.options = sorted(names, key=str.casefold)
        self.person.value = person
        self._offer_others()

        self._last_step = self.collection.people.last_step
        self._next_step = self.collection.people.next_step
        self._last_change.value = f"Last change: {self._last_step.what}" if self._last_step else ""
        set_visible(self._undo_button, bool(self._last_step))
        set_visible(self._redo_button, bool(self._next_step))
        editing = self._editors if names else [Text("Nobody has been given a name yet.", "note")]
        self.children = [Text("Named people", "heading"), self._outcome, self._undo_row, *editing]

    def _offer_others(self) -> None:
        self.other.options = [name for name in self.person.options if name != self.person.value]
        self.other.index = 0 if self.other.options else None
        set_visible(self._merge_row, bool(self.other.options))
        self.asking.dismiss()

    def _chosen(self) -> str:
        if self.person.value is None:
            raise InputError("Choose a person first.")
        return str(self.person.value)

    def _rename(self) -> None:
        old, new = self._chosen(), clean(self.new_name.value)

        def rename() -> None:
            self.collection.rename(old, new)
            self._done(f"{old} is now called {new}.", old, new)

        known = self.collection.people.namesake(new)
        if known and known != old:
            self.asking.about_namesake(new, known, partial(self._merge, old, known), rename)
        else:
            rename()

    def _ask_to_merge(self) -> None:
        name, into = self._chosen(), self.other.value
        question = f"Give all examples and marks of {name} to {into}? This can be undone."
        self.asking.ask(question, {"Yes, go on": partial(self._merge, name, into)})

    def _merge(self, name: str, into: str) -> None:
        change = self.collection.people.merge([name], into)
        if into not in self.collection.people.titles:  # the merge went the other way, as a name beats a label
            name, into = into, name
        self._done(f"{name} was merged into {into}. {change.besides}".strip(), name, into)

    def _undo(self) -> None:
        self._walk_history("Undone", self.collection.people.undo, self._last_step)

    def _redo(self) -> None:
        self._walk_history("Done again", self.collection.people.redo, self._next_step)

    def _walk_history(self, outcome: str, walk: Callable[[Step], str | None], step: Step | None) -> None:
        try:
            what = walk(step) if step else None
            self._done(f"{outcome}: {what}.", None, None)
        except InputError:
            self.show(self.person.value if self.person.value in self.collection.names else None)
            raise

    def _ask_to_forget(self) -> None:
        name = self._chosen()

        def forget() -> None:
            elsewhere = self.collection.people.forget(name)
            self._done(f"{FORGOTTEN} {elsewhere}".strip(), name, None)

        self.asking.about_forgetting([name], forget)

    def _done(self, message: str, old: str | None, new: str | None) -> None:
        self._outcome.value, self.new_name.value = message, ""
        self.show(new)
        self._on_change(old, new)


class Naming(Panel):
    """Saves a search under a name, after which its marks go to the index as they are made."""

    def __init__(self, search: ps.Search, on_save: Callable[..., object] = lambda *_: None) -> None:
        super().__init__(_dom_classes=["ps-card"])
        self.search, self._on_save = search, on_save
        self.name = ipywidgets.Text(description="Name")
        self.name.on_msg(self._save_on_enter)
        self.asking = Asking()
        self._form = row(self.name, self.button("Save", self._save, button_style="primary"))
        self._said = Text(kind="note")
        self.children = [Text("Name this person", "heading"), self._said, self._form, self.asking]
        self.show()

    def show(self) -> None:
        name = self.search.name
        set_visible(self._form, not name)
        if not name:
            self._said.value = (
                "The name and your marks are kept in the index, and find the person in files that you add later."
            )
            return
        hidden = " They are hidden on the People page." if self.search.collection.people.is_hidden(name) else ""
        self._said.value = f"Saved as {name}. Each mark goes to the index as you make it.{hidden}"

    def _save_on_enter(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if message.get("event") == "submit":
            with self.reporting():
                self._save()

    def _save(self) -> None:
        name = clean(self.name.value)
        if known := self.search.collection.people.namesake(name):
            self.asking.about_namesake(name, known, partial(self._save_as, known), partial(self._save_if_new, name))
        else:
            self._save_if_new(name)

    def _save_if_new(self, name: str) -> None:
        if known := self.search.known_as(name):
            question = f"This looks like {known}, who is saved already. Is it the same person?"
            choices = {
                f"Yes, add to {known}": partial(self._save_as, known),
                f"No, save as {name}": partial(self._save_as, name, known),
            }
            self.asking.ask(question, choices)
        else:
            self._save_as(name)

    def _save_as(self, name: str, apart_from: str | None = None) -> None:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the page has asked
            self.search.save(name, apart_from)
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
        self.search = search
        self._on_change, self._on_gone = on_change, on_gone
        self._name = search.name  # as it was when last shown
        self.scope: dict[str, Any] = {}  # arguments of `search.export`: threshold, folder and file
        self.naming = Naming(search, self._changed)
        self.people = NamedPeople(search.collection, self._changed)
        self._exports = card()
        closed = Text("Names cannot be saved here, because the index is read only. Marks last for this visit.", "note")
        editable = not search.collection.read_only
        self.children = [self.naming, self._exports, self.people] if editable else [closed, self._exports]
        self.show()

    def show(self) -> None:
        self._name = self.search.name
        self.naming.show()
        self.people.show(self._name)
        self._exports.children = [
            Text("Export this person’s appearances", "heading"),
            Text(
                "As the Appearances tab shows them: for a spreadsheet, a program, a player or a video editor.", "note"
            ),
            downloads(self._name or "appearances", lambda format: self.search.export(format, **self.scope)),
        ]

    def _changed(self, old: str | None = None, new: str | None = None) -> None:
        """`old` and `new` are the names in the change, which may be about somebody else. An undo has neither."""
        name, name_before = self.search.name, self._name
        lost_name = name_before is not None and name is None
        is_unsaved_again = lost_name and old is None  # by an undo, which must lose no marks
        took_someone_in = name and name == name_before and old != name and new in (name, old)  # a merge, or an undo
        if is_unsaved_again:
            self.search.detach()
        self.show()
        if is_unsaved_again:
            self._on_change()
        elif lost_name and new:  # merged into someone
            self._on_gone(name=new)
        elif lost_name:  # forgotten
            self._on_gone(query=self.search.queries)
        elif took_someone_in:
            self._on_gone(name=name)
        else:
            self._on_change()
