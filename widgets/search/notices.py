"""What a search page has to say of its index, which indexing and other browsers change while it is open."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps

from ..common.assets import script
from ..common.panel import Interactive, Panel, Text, row, set_visible
from ..common.visit import is_visitor

MOST_NAMED = 5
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
            self._checked, missing, files = collection, collection.catalogue.left_out(), len(collection.recordings)
            said = ["The index has changed since this page opened."] * changed
            if missing and (changed or not self._skips_noted):
                said.append(f"Results and exports cover only {files:,} of {files + len(missing):,} files.")
                more = f" and {len(missing) - MOST_NAMED:,} more" * (len(missing) > MOST_NAMED)
                names = f"Not analysed yet, or skipped: {', '.join(missing[:MOST_NAMED])}{more}."
                said += [names] * (not changed and not is_visitor())
            self._missing.value = " ".join(said + ["Loading the new clips keeps your marks."] * changed)
            set_visible(self._partial, bool(said))
            set_visible(self._load, changed)


def _folded(notes: list[str]) -> list[ipywidgets.Widget]:
    """The first note in full view, and the others folded."""
    if not notes:
        return []
    rest, more = Text("\n".join(notes[1:]), "note"), ipywidgets.ToggleButton(description="More notes from the indexing")
    more.observe(lambda change: set_visible(rest, change["new"]), "value")
    set_visible(rest, False)
    return [Text(notes[0], "warning"), *[row(more), rest] * (len(notes) > 1)]
