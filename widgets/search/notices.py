"""What a search page has to say of its index, which indexing and other browsers change while it is open."""

from collections.abc import Callable, Sequence

import ipywidgets

import personsearch as ps

from ..common.assets import script
from ..common.panel import Interactive, Panel, Text, row, set_visible
from ..common.visit import is_visitor

MOST_NAMED = 5  # of the files that are left out
GONE = "This person has been forgotten or merged, or their saving was undone, so the search takes no more marks."


class Pulse(Interactive):
    """Calls `handler(returned)` every few seconds while the page is looked at, and when the user has returned to it."""

    _esm = script("search/pulse.js")

    def __init__(self, handler: Callable[[bool], object]) -> None:
        super().__init__(_dom_classes=["ps-banner"])
        self._handler = handler

    def _on_beat(self, returned: bool) -> None:
        try:
            self._handler(returned)
        finally:
            self.send({})


class Notices(Panel):
    """The indexing's notes, the files that a search leaves out, and that its person is gone. Each has its remedy."""

    def __init__(self, notes: list[str], reload: Callable[[], object], go_on: Callable[[], object]) -> None:
        super().__init__(_dom_classes=["ps-notices"])
        self._missing, self.lost = Text(kind="warning"), Text(kind="warning")
        self._load = self.button("Load the new clips", reload)
        self._partial = row(self._missing, self._load)
        self._gone = row(Text(GONE, "warning"), self.button("Search again without the name", go_on))
        self._skips_noted = any(note.startswith("Skipped ") for note in notes)
        self._checked: ps.Collection | None = None
        self.children = [self.lost, self._gone, self._partial, *_folded(notes)]

    def show(self, search: ps.Search) -> None:
        collection = search.collection
        set_visible(self._gone, search.gone)
        changed = collection.changed()
        if changed or collection is not self._checked:
            self._checked = collection
            sentences = self._describe_index(collection, changed)
            self._missing.value = " ".join(sentences)
            set_visible(self._partial, bool(sentences))
            set_visible(self._load, changed)

    def _describe_index(self, collection: ps.Collection, changed: bool) -> list[str]:
        missing = collection.catalogue.left_out()
        covered = len(collection.recordings)
        coverage = f"Results and exports cover only {covered:,} of {covered + len(missing):,} files."
        sentences = []
        if changed:
            sentences.append("The index has changed since this page opened.")
            if missing:
                sentences.append(coverage)
            sentences.append("Loading the new clips keeps your marks.")
        elif missing and not self._skips_noted:
            sentences.append(coverage)
            if not is_visitor():
                sentences.append(_name_missing(missing))
        return sentences


def _name_missing(files: Sequence[str]) -> str:
    names = ", ".join(files[:MOST_NAMED])
    if len(files) > MOST_NAMED:
        names += f" and {len(files) - MOST_NAMED:,} more"
    return f"Not analysed yet, or skipped: {names}."


def _folded(notes: list[str]) -> list[ipywidgets.Widget]:
    """The first note in full view, and the others folded."""
    if not notes:
        return []
    first = Text(notes[0], "warning")
    if len(notes) == 1:
        return [first]
    rest = Text("\n".join(notes[1:]), "note")
    more = ipywidgets.ToggleButton(description="More notes from the indexing")
    more.observe(lambda change: set_visible(rest, change["new"]), "value")
    set_visible(rest, False)
    return [first, row(more), rest]
