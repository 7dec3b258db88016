"""A small SVG chart. A plotly figure would send 5 MB of script for each one on a page."""

from collections.abc import Callable
from typing import Any

import anywidget
import numpy as np
import traitlets

from .assets import script, style
from .chart_marks import Axis, Bars, Contours, Heatmap, Line, Mark, Points, Rule, Series, Span, histogram

__all__ = ["Axis", "Bars", "Chart", "Contours", "Heatmap", "Line", "Mark", "Points", "Rule", "Span", "histogram"]


class Chart(anywidget.AnyWidget):
    """Axes with marks on them, as wide as the room it has. Arrow keys move through the values, and Enter picks one."""

    _esm, _css = script("common/chart.js"), style("common/figure.css")
    figure = traitlets.Dict().tag(sync=True)

    def __init__(
        self, title: str = "", x: Axis | None = None, y: Axis | None = None, height: int = 260, note: str = ""
    ) -> None:
        super().__init__()
        self.title, self.note, self.height = title, note, height
        self.x, self.y = x or Axis(), y or Axis()
        self.marks: tuple[Mark, ...] = ()
        self._pickers: list[Callable[[Any], object]] = []
        self.on_msg(self._receive)
        self.draw()

    def draw(
        self,
        *marks: Mark,
        title: str | None = None,
        note: str | None = None,
        x: Axis | None = None,
        y: Axis | None = None,
    ) -> "Chart":
        """Replace the marks, the first at the back. The title, the note and the axes stay unless given."""
        self.title = self.title if title is None else title
        self.note = self.note if note is None else note
        self.x, self.y, self.marks = x or self.x, y or self.y, marks
        self.figure = {
            "title": self.title,
            "note": self.note,
            "height": self.height,
            "x": self.x.state(),
            "y": self.y.state(),
            "marks": [mark.state() for mark in marks],
        }
        return self

    def on_pick(self, handler: Callable[[Any], object]) -> None:
        """Call `handler` with the id of the point, bar or span that is picked, or with a cell's (row, column)."""
        self._pickers.append(handler)

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if (picked := self._picked(message["mark"], message["item"])) is not None:
            for picker in self._pickers:
                picker(picked)

    def _picked(self, place: int, item: int) -> Any:
        """The id behind a message, or None if the chart has been redrawn without that item since."""
        mark = self.marks[place] if place < len(self.marks) else None
        if isinstance(mark, Series) and mark.ids is not None and item < len(mark.ids):
            picked = list(mark.ids)[item]
            return picked.item() if isinstance(picked, np.generic) else picked
        if isinstance(mark, Heatmap):
            return divmod(item, np.shape(mark.values)[1])
        return mark.id if isinstance(mark, Span) else None
