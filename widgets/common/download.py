"""Saving a file in the browser, over the widget's own channel. It goes in chunks, as a film is too large for one."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import traitlets

from personsearch import tables
from personsearch.progress import Progress

from . import visit
from .assets import script, style
from .background import Background
from .panel import Interactive

CHUNK = 2**22  # bytes


class Saving(Interactive):
    """A button that says `label`. The browser asks for each chunk of a file, and saves it after the last."""

    _esm, _css = script("common/download.js"), style("common/theme.css")
    label = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str) -> None:
        super().__init__(label=label, _dom_classes=["ps-control"])
        self._name = ""
        self._content: BinaryIO = io.BytesIO()

    def _offer(self, name: str, content: BinaryIO) -> None:
        self._content.close()
        self._name, self._content = name, content
        self._on_more()

    def _on_more(self) -> None:
        is_first, chunk = self._content.tell() == 0, self._content.read(CHUNK)
        is_last = len(chunk) < CHUNK
        if is_last:
            self._content.close()
        self.send({"filename": self._name, "first": is_first, "last": is_last}, [chunk])


class Download(Saving):
    """A button that says `label`, calls `make()` when pressed, and saves its text or bytes as `filename`.

    >>> from personsearch_widgets import Download
    >>> button = Download("Clips", "clips.csv", collection.clips.to_csv)
    """

    def __init__(self, label: str, filename: str, make: Callable[[], str | bytes]) -> None:
        super().__init__(label)
        self.filename, self.make = filename, make

    def _on_download(self) -> None:
        content = self.make()
        if isinstance(content, str):
            content = tables.as_saved(content) if self.filename.endswith(".csv") else content.encode(errors="replace")
        self._offer(self.filename, io.BytesIO(content))


class LongDownload(Saving):
    """A file that takes long to make. `write(folder, progress)` is a job of `work`, and returns its path."""

    def __init__(self, label: str, work: Background, write: Callable[[Path, Progress], Path]) -> None:
        super().__init__(label)
        self._work, self._write = work, write
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def _on_download(self) -> None:
        def job(progress: Progress) -> None:
            self._tidy()
            self._folder = tempfile.TemporaryDirectory(prefix="personsearch-download-", dir=visit.current().scratch)
            path = self._write(Path(self._folder.name), progress)
            self._offer(path.name, path.open("rb"))

        self._work.run(job)

    def _on_more(self) -> None:
        super()._on_more()
        if self._content.closed:
            self._tidy()

    def _tidy(self) -> None:
        """The file holds faces and voices, so it stays no longer than it is needed."""
        if self._folder:
            self._content.close()
            self._folder.cleanup()
