"""The clips that have been judged."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps

from ..clips.grid import ClipGrid
from ..common.panel import Panel
from .feedback import split

MOST_TILES = 200


class Tray(Panel):
    """The clips found, or those rejected, the latest first. Unmarking one is a round, and calls `on_change()`.

    >>> from personsearch_widgets import Tray
    >>> Tray(collection.search(0)).grid.ids
    []
    """

    sheet = "search/tray.css"

    def __init__(self, search: ps.Search, on_change: Callable[[], object] = lambda: None) -> None:
        super().__init__(_dom_classes=["ps-card", "ps-tray"])
        self.search, self._on_change = search, on_change
        self.found = self.button("Found", lambda: self._turn(True))
        self.rejected = self.button("Rejected", lambda: self._turn(False))
        self.grid = ClipGrid(search.collection, size=44, label="Marked clips")
        self.grid.on_pick(self._unmark, "Unmark")
        self.children = [ipywidgets.HBox([self.found, self.rejected], _dom_classes=["ps-switch"]), self.grid]
        self._turn(True)

    def show(self) -> None:
        relevant, irrelevant = split(self.search.marks)
        self.found.description, self.rejected.description = f"Found: {len(relevant)}", f"Rejected: {len(irrelevant)}"
        self.grid.show((relevant if self._relevant else irrelevant)[::-1][:MOST_TILES])

    def _turn(self, relevant: bool) -> None:
        self._relevant = relevant
        self.found.button_style, self.rejected.button_style = ("primary", "") if relevant else ("", "primary")
        self.grid.empty = f"Clips that you mark {'✓' if relevant else '✕'} gather here."
        self.show()

    def _unmark(self, clip: int) -> None:
        self.search.mark(unmarked=[clip])
        self.show()
        self._on_change()
