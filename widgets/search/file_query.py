"""Asking with what you have: photos, sound files and stretches of video from outside the collection."""

from collections.abc import Callable
from pathlib import Path

import ipywidgets

import personsearch as ps
from personsearch import media
from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.paths import resolved

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row
from ..common.upload import Upload
from ..common.visit import is_visitor

FIRST_SECONDS = 30.0
"""How much of a long recording is looked at until the user sets a range."""


class FileExample(Panel):
    """One file: the range to use, and which of its faces."""

    def __init__(self, collection: ps.Collection, path: Path, on_remove: Callable[["FileExample"], object]) -> None:
        super().__init__(_dom_classes=["ps-card"])
        self.collection, self.path = collection, path
        info = media.probe(path)
        duration = round(info.duration + 0.05, 1)  # seconds, rounded up to the fields' step
        seconds = {"min": 0, "max": duration, "step": 0.1, "layout": {"width": "150px"}}
        self.start = ipywidgets.BoundedFloatText(0, description="From (s)", **seconds)
        self.end = ipywidgets.BoundedFloatText(FIRST_SECONDS, description="To (s)", **seconds)
        self._range = [] if info.is_still else [self.start, self.end]
        self.faces = ClipGrid(collection, size=104, label=f"Faces in {path.name}")
        self._found = Text(kind="note")
        self.faces.on_pick(self._choose)
        self._candidates: list[Query] = []
        remove = self.button("Remove", lambda: on_remove(self))
        self.children = [row(Text(path.name, "heading"), *self._range, remove), self._found, self.faces]
        self.watch(self._range, self._analyse)
        with self.reporting():  # a range with nobody in it can still be changed
            self._analyse()

    @property
    def query(self) -> Query:
        if not self._candidates:
            advice = "Change its range, or remove it" if self._range else "Remove it, and try another photo"
            raise InputError(f"{self.path.name} gives no face and no voice to search with. {advice}.")
        return self._candidates[self.faces.selected or 0]

    def _analyse(self) -> None:
        self._candidates = []
        self._found.value = ""
        self.faces.show([])
        self._candidates = self.collection.examples(self.path, *(edge.value for edge in self._range))
        self.faces.show_queries(self._candidates)
        self.faces.pick_label = "This one" if len(self._candidates) > 1 else ""
        self._choose(0)

    def _choose(self, place: int) -> None:
        self.faces.selected = place
        count = len(self._candidates)
        self._found.value = (
            f"There are {count} faces. Which is the person? Face {place + 1} is chosen." if count > 1 else ""
        )


class FileQuery(Panel):
    """Takes files by upload or, except from a visitor, by path. `on_pick(queries)` gets one example for each.

    >>> from personsearch_widgets import FileQuery
    >>> picker = FileQuery(collection, on_pick=collection.search)
    """

    def __init__(self, collection: ps.Collection, on_pick: Callable[[list[Query]], object]) -> None:
        super().__init__()
        self.collection, self._on_pick = collection, on_pick
        self.examples: list[FileExample] = []
        self._uploaded: set[Path] = set()
        advice = Text("Give a photo, a sound file or a video of the person. Several files can be used at once.", "note")
        self.upload = Upload("Choose files…", self._add_upload, media.EXTENSIONS, multiple=True)
        self._top = [advice, self.upload]
        if not is_visitor():
            self.path = ipywidgets.Text(
                description="Or a path", placeholder="~/Pictures/portrait.jpg", continuous_update=False
            )
            self.path.layout.width, self.path.layout.max_width = "480px", "100%"
            self.watch([self.path], self._add_path)
            self._top.append(row(self.path, self.button("Add", self._add_path)))
        self.go = self.button("Search with these", self._search)
        self.go.button_style = "primary"
        self._show()

    def _search(self) -> None:
        if self.examples:  # a second click finds none
            self._on_pick([example.query for example in self.examples])
        for example in list(self.examples):  # or they would join the next person's
            self._remove(example)

    def _add_upload(self, path: Path) -> None:
        self._add(path)
        self._uploaded.add(path)

    def _add_path(self) -> None:
        if self.path.value.strip():
            self._add(resolved(self.path.value.strip()))
            self.path.value = ""

    def _add(self, path: Path) -> None:
        example = FileExample(self.collection, path, self._remove)
        self.examples.append(example)
        # Any watched change clears the banner, whose error was about the old range.
        self.watch([example.start, example.end], lambda: None)
        self._show()

    def _remove(self, example: FileExample) -> None:
        self.examples.remove(example)
        if example.path in self._uploaded:
            example.path.unlink()
        self._show()

    def _show(self) -> None:
        self.banner.error = ""
        self.children = [*self._top, *self.examples, self.go] if self.examples else self._top
