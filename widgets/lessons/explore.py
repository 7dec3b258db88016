"""From a lesson's cell to the page: a figure as it stands, or a function of the cell under some controls."""

import inspect
import threading
from collections.abc import Callable, Iterable

import ipywidgets

from personsearch.figures.parts import Figure
from personsearch.figures.style import CYCLE, TEMPLATE, rgba
from personsearch.progress import Progress

from ..common.background import Background
from ..common.panel import Panel, Text, row
from ..common.plot import Plot

ONE_AT_A_TIME = threading.Lock()
"""Held by a lesson's background jobs: two threads that load one library at once can get half of it."""


def show(figure: Figure, height: int = 260) -> Plot:
    """Any plotly figure, `height` pixels high, in the course's style. Unlike plotly's own, it needs no network.

    >>> import plotly.express as px
    >>> from personsearch_widgets.lessons.explore import show
    >>> show(px.line(y=[1, 4, 9], title="Squares")).title
    'Squares'
    """
    figure.layout.template = {"layout": TEMPLATE | {"colorway": [rgba(place) for place in range(len(CYCLE))]}}
    return Plot(height=height).show(figure)


class Explore(Panel):
    """Shows what `draw` yields for the values of the `controls`: a headline, some figures, a remark, each optional.

    It is called once the page is there, and again at each change. A parameter `progress` gets the progress bar.

    >>> from ipywidgets import IntSlider
    >>> from personsearch_widgets.lessons.explore import Explore
    >>> square = Explore(lambda side: [f"The area is {side**2}"], side=IntSlider(3))
    >>> square.work.wait()
    >>> square.headline.value
    'The area is 9'
    """

    def __init__(self, draw: Callable[..., Iterable["str | Figure"]], **controls: ipywidgets.Widget) -> None:
        super().__init__()
        self._draw = draw
        self.controls = controls
        self.work = Background(self)
        self.headline = Text(kind="stat")
        self.charts = row()
        self.remark = Text()
        self.children = [row(*controls.values()), self.headline, self.charts, self.remark, self.work]
        self.watch(controls.values(), lambda: self.work.run(self._show))
        self.work.run(self._show)

    def _show(self, progress: Progress) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        if "progress" in inspect.signature(self._draw).parameters:
            values["progress"] = progress
        with ONE_AT_A_TIME:
            parts = list(self._draw(**values))
        figures = [part for part in parts if not isinstance(part, str)]
        if len(figures) != len(self.charts.children):
            self.charts.children = [Plot() for _ in figures]
        for chart, figure in zip(self.charts.children, figures, strict=True):
            chart.show(figure)
        self.headline.value = parts[0] if isinstance(parts[0], str) else ""
        self.remark.value = "\n".join(part for part in parts[1:] if isinstance(part, str))
