"""The first cell of every notebook: which collection it works on."""

import os
import warnings

import ipywidgets
from IPython.display import display

import personsearch as ps
from personsearch.indexing.own_indexes import default_path
from personsearch.paths import resolved

from . import visit
from .panel import Panel, Text, set_visible
from .stopwatch import Stopwatch


def open_collection(source: str | os.PathLike[str] | None = None) -> ps.Collection:
    """The collection in `source`, a folder or an index; without one, the dashboard's choice or the synthetic cast.

    >>> from personsearch_widgets import open_collection
    >>> len(open_collection(collection.path)) == len(collection)
    True
    """
    this = visit.current()
    if this.visitor:
        warnings.simplefilter("ignore")  # they go to the browser, and name the host's folders
        if source is not None and resolved(source).is_dir():  # a visitor never starts any indexing
            source = default_path([resolved(source)])
    if source is None and this.index:
        chosen = ps.load(this.index, models=this.models, read_only=this.visitor)
        chosen.notes = list(this.notes)
        return chosen
    if source is not None and not resolved(source).is_dir():
        return ps.load(resolved(source), models=this.models, read_only=this.visitor)
    bar = ProgressBar()
    try:
        if source is None:
            return ps.datasets.synthetic(progress=bar.report)
        return ps.index(resolved(source), models=this.models, progress=bar.report)
    finally:
        set_visible(bar, False)


class ProgressBar(Panel):
    """A bar with the time remaining. Pass `.report` as `progress=`; the bar displays itself at the first report."""

    def __init__(self) -> None:
        self._bar = ipywidgets.FloatProgress(max=1)
        self._text = Text(kind="note")
        self._stopwatch = Stopwatch()
        super().__init__([self._bar, self._text])

    def report(self, stage: str, done: int, total: int) -> None:
        if not self._text.value:
            display(self)  # type: ignore[no-untyped-call]
        self._text.value = self._stopwatch.read(stage, done, total)
        self._bar.value = done / max(total, 1)
