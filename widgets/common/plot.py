"""A plotly figure on a page. plotly's own widget would send 5 MB of script with each figure; this sends it once."""

import html
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
import traitlets

from personsearch.figures import parts
from personsearch.figures.parts import Figure, Part
from personsearch.figures.style import PALETTE

from .assets import PLOTLY, script, style
from .panel import Interactive


class Plot(Interactive):
    """A card for one figure, `height` pixels high. `title` and `note` are plain text; `x` and `y` serve `draw`.

    >>> from personsearch import figures
    >>> from personsearch_widgets import Plot
    >>> Plot().show(figures.rounds(ps.evaluate(collection, queries=[0]))).title
    'AP by round'
    """

    _esm, _css = script("common/plot.js"), style("common/plot.css")
    title = traitlets.Unicode().tag(sync=True)
    note = traitlets.Unicode().tag(sync=True)
    height = traitlets.Int().tag(sync=True)
    spec = traitlets.Unicode().tag(sync=True)  # the figure's JSON
    palette = traitlets.Dict(PALETTE).tag(sync=True)

    def __init__(
        self, title: str = "", x: Part | None = None, y: Part | None = None, height: int = 260, note: str = ""
    ) -> None:
        super().__init__(title=title, note=note, height=height)
        self.x, self.y = x, y
        self._make: Callable[[], Figure] = cache(parts.figure)
        self._on_page = False
        self._sending = threading.Lock()
        self._pickers: list[Callable[[Any], object]] = []

    @property
    def figure(self) -> Figure:
        """The plotly figure on show."""
        return self._make()

    def show(self, figure: "Figure | Callable[[], Figure]", title: str | None = None, note: str | None = None) -> Self:
        """Show a figure under its own title and subtitle, or under `title` and `note`.

        In place of a figure, a function can make it once it is needed. Then only `title` and `note` are shown above it.
        """
        with self.hold_sync():
            if callable(figure):
                self._make = cache(figure)
            else:
                self._make = lambda: figure
                heading = figure.layout.title
                self.title = html.unescape(heading.text or "") or self.title
                self.note = html.unescape(heading.subtitle.text or "") or self.note
            if title is not None:
                self.title = title
            if note is not None:
                self.note = note
            if self._on_page:
                self._send_figure()
        return self

    def draw(self, *drawn: Part, title: str | None = None, note: str | None = None, **axes: Part) -> None:
        """Show a figure of `personsearch.figures.parts`. The title, the note, `x` and `y` stay unless given."""
        x, y = axes.get("x", self.x), axes.get("y", self.y)
        self.x, self.y = x, y
        self.show(lambda: parts.figure(*drawn, x=x, y=y), title, note)

    def on_pick(self, handler: Callable[[Any], object]) -> None:
        """Call `handler` with the `customdata` of the point, bar or cell that is clicked, or chosen with Enter."""
        self._pickers.append(handler)

    def _on_ready(self) -> None:
        self._on_page = True
        self._send_figure()

    def _send_figure(self) -> None:
        with self._sending:  # or an old figure could overtake one from a background job
            self.spec = self.figure.to_json()

    def _on_library(self) -> None:
        self.send({}, [PLOTLY.read_bytes()])

    def _on_pick(self, trace: int, point: list[int]) -> None:
        try:
            picked = np.asarray(self.figure.data[trace].customdata, object)[*point]
        except IndexError:  # the figure has been redrawn without that point since
            return
        for picker in self._pickers:
            picker(picked)
