"""The clips that have been judged."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps
from personsearch.people import Verdict

from ..clips.grid import ClipGrid
from ..common.panel import Panel
from .feedback import split

MOST_TILES = 200


class Tray(Panel):
    """The clips found, or those rejected, the latest first. Unmarking one calls `on_change()`.

    >>> from personsearch_widgets import Tray
    >>> Tray(collection.search(0)).grid.ids
    []
    """

    sheet = "search/tray.css"

    def __init__(self, search: ps.Search, on_change: Callable[[], object] = lambda: None) -> None:
        super().__init__(_dom_classes=["ps-card", "ps-tray", "ps-removable"])
        self.search, self._on_change = search, on_change
        self.found = self.button("Found", lambda: self._turn(True))
        self.rejected = self.button("Rejected", lambda: self._turn(False))
        self.grid = ClipGrid(search.collection, size=44, label="Marked clips")
        self.grid.on_pick(self._unmark, "Unmark")
        self.children = [ipywidgets.HBox([self.found, self.rejected], _dom_classes=["ps-switch"]), self.grid]
        self._turn(True)

    def show(self) -> None:
        """Draw the search's marks, also those that wait for the next round."""
        verdicts = self.search.verdicts
        relevant, irrelevant = split(self.search.marks)
        self.found.description = f"Found: {len(relevant)}"
        self.rejected.description = f"Rejected: {len(irrelevant)}"
        marked = relevant if self._relevant else irrelevant
        latest = marked[::-1][:MOST_TILES]
        self.grid.show(latest, [_caption(verdicts[clip]) for clip in latest])

    def _turn(self, relevant: bool) -> None:
        self._relevant = relevant
        for button, active in (self.found, relevant), (self.rejected, not relevant):
            button._dom_classes = ["widget-toggle-button", "mod-active"] if active else ["widget-toggle-button"]
        self.grid.empty = f"Clips that you mark {'✓' if relevant else '✕'} gather here."
        self.show()

    def _unmark(self, clip: int) -> None:
        self.search.unmark(clip)
        self.show()
        self._on_change()


def _caption(verdict: Verdict) -> str:
    """The face or the voice, if the mark is about that alone."""
    parts = [name for name in ("face", "voice") if getattr(verdict, name) == verdict.relevant]
    return parts[0] if len(parts) == 1 and verdict.clip is None else ""
