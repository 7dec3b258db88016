"""Files from the browser. They come in chunks, because a kernel's channel drops any message over 10 MB."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath

import traitlets

from personsearch.errors import InputError

from . import visit
from .assets import script, style
from .panel import Interactive, describe

UPLOAD_LIMIT = 200_000_000
"""Bytes that one page may hold at a time."""


class Upload(Interactive):
    """A button, and a place to drop files. `on_file(path)` gets each; it lasts no longer than the page."""

    _esm, _css = script("common/upload.js"), style("common/theme.css")
    label = traitlets.Unicode().tag(sync=True)
    accept = traitlets.Unicode().tag(sync=True)
    multiple = traitlets.Bool().tag(sync=True)
    limit = traitlets.Int().tag(sync=True)
    takes_folder = traitlets.Bool().tag(sync=True)

    def __init__(
        self,
        label: str,
        on_file: Callable[[Path], object],
        extensions: Iterable[str] = (),
        multiple: bool = False,
        limit: int = UPLOAD_LIMIT,
    ) -> None:
        super().__init__(label=label, accept=",".join(sorted(extensions)), multiple=multiple, limit=limit)
        if not multiple:
            self.add_class("ps-control")
        self._handler = on_file
        self._folder = tempfile.TemporaryDirectory(prefix="personsearch-upload-", dir=visit.current().scratch)
        self._arriving: Path | None = None

    def _on_chunk(self, chunk: memoryview, name: str, offset: int, size: int) -> None:
        try:
            self._receive(chunk, name, offset, size)
            self.send({"more": self._arriving is not None})
        except Exception as error:  # the browser lists one problem for each file, and goes on with the rest
            if self._arriving is not None:
                self._arriving.unlink(missing_ok=True)
            self._arriving = None
            self.send({"problem": describe(error)})

    def _receive(self, chunk: memoryview, name: str, offset: int, size: int) -> None:
        folder = Path(self._folder.name)
        held = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        if held + max(size - offset, len(chunk)) > self.limit:
            raise InputError(
                f"With {name}, this page would hold more than {self.limit / 1e6:g} MB. Remove a file first."
            )
        if offset == 0:
            self._arriving = self._place_for(name)
        if self._arriving is None:
            raise InputError(f"The upload of {name} was interrupted. Try again.")
        with self._arriving.open("ab") as file:
            file.write(chunk)
        if offset + len(chunk) >= size:
            self._arrived(self._arriving)
            self._arriving = None

    def _place_for(self, name: str) -> Path:
        own_folder = Path(tempfile.mkdtemp(dir=self._folder.name))  # so that each file keeps its name, for messages
        return own_folder / (PureWindowsPath(name).name.strip(".") or "upload")  # a Windows path knows both separators

    def _arrived(self, path: Path) -> None:
        self._handler(path)


class FolderUpload(Upload):
    """A button that sends all the files of a folder that have these `extensions`. `on_folder(path)` gets the copy."""

    def __init__(self, label: str, on_folder: Callable[[Path], object], extensions: Iterable[str]) -> None:
        super().__init__(label, on_folder, extensions)
        self.takes_folder = True
        self._copy = Path(self._folder.name, "folder")

    def _on_begin(self) -> None:
        shutil.rmtree(self._copy, ignore_errors=True)

    def _place_for(self, name: str) -> Path:
        _, *parts = (part for part in re.split(r"[/\\]", name) if part.strip(". "))  # the first is the folder itself
        path = self._copy.joinpath(*(PureWindowsPath(part).name for part in parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _arrived(self, path: Path) -> None:
        pass

    def _on_end(self) -> None:
        self._copy.mkdir(exist_ok=True)
        self._handler(self._copy)
