"""Saving a file in the browser, over the widget's own channel: nothing is written on the host."""

from collections.abc import Callable

import traitlets

from .assets import script, style
from .panel import Interactive


class Download(Interactive):
    """A button that says `label`, calls `make()` when pressed, and saves its text or bytes as `filename`.

    >>> from personsearch_widgets import Download
    >>> button = Download("Clips", "clips.csv", collection.clips.to_csv)
    """

    _esm, _css = script("common/download.js"), style("common/theme.css")
    label = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, filename: str, make: Callable[[], str | bytes]) -> None:
        super().__init__(label=label, _dom_classes=["ps-control"])
        self.filename, self.make = filename, make

    def _on_download(self) -> None:
        content = self.make()
        self.send({"filename": self.filename}, [content.encode() if isinstance(content, str) else content])
