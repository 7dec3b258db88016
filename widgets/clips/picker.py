"""Choosing a clip: by leafing through pages of them, or with a small control that stands beside sliders."""

import math
import random
from collections.abc import Callable, Sequence

import ipywidgets
import traitlets

import personsearch as ps

from ..common.panel import Panel, Text, row, set_visible
from .grid import ClipGrid


class ClipBrowser(Panel):
    """Any number of clips, a page at a time. `on_pick(clip)` is called with the one that is chosen."""

    def __init__(
        self,
        collection: ps.Collection,
        on_pick: Callable[[int], object],
        ids: Sequence[int] | None = None,
        captions: Sequence[str] | None = None,
        page_size: int = 32,
    ) -> None:
        super().__init__()
        self._ids = range(len(collection)) if ids is None else ids
        self._captions, self._size = captions, page_size
        self.grid = ClipGrid(collection, size=104, empty="There is nothing to choose from.")
        self.grid.on_pick(on_pick)
        pages = max(1, math.ceil(len(self._ids) / page_size))
        self.page = ipywidgets.BoundedIntText(1, min=1, max=pages, description="Page", layout={"width": "120px"})
        self.watch([self.page], self._show)
        previous = self.button("Previous", lambda: self._turn(-1), repeats=True)
        following = self.button("Next", lambda: self._turn(1), repeats=True)
        pager = row(previous, following, self.page, Text(f"of {pages:,}", "note"))
        set_visible(pager, pages > 1)
        self.children = [self.grid, pager]
        self._show()

    def _turn(self, step: int) -> None:
        self.page.value = (self.page.value - 1 + step) % self.page.max + 1

    def _show(self) -> None:
        shown = slice((self.page.value - 1) * self._size, self.page.value * self._size)
        ids = self._ids[shown]
        self.grid.show(ids, [f"clip {clip}" for clip in ids] if self._captions is None else self._captions[shown])


class ClipPicker(Panel):
    """A small control whose `value` is a clip's id. It starts on `clip`, offers only `ids`, and is named `label`.

    >>> from personsearch_widgets import ClipPicker
    >>> ClipPicker(collection, ids=[4, 7]).value
    4
    """

    value = traitlets.CInt()

    def __init__(
        self, collection: ps.Collection, clip: int | None = None, ids: Sequence[int] | None = None, label: str = "Clip"
    ) -> None:
        super().__init__(_dom_classes=["ps-clip-picker"])
        self._collection, self._label = collection, label
        self._ids = range(len(collection)) if ids is None else [int(clip) for clip in ids]
        if not self._ids:
            raise ps.InputError("This collection has no clip that can be used here.")
        self._poster = ClipGrid(collection, size=64, label=label)
        self._name = Text()
        self._browser: ClipBrowser | None = None
        self._poster.add_class("ps-single")
        another = self.button(
            "Another", lambda: self._choose(random.choice(self._ids)), repeats=True, tooltip="A clip at random"
        )
        self._browse = self.button("Browse…", self._toggle_browser)
        self._bar = row(self._poster, self._name, another, self._browse)
        self.children = [self._bar]
        self.value = self._ids[0] if clip is None else clip
        self.watch([self], self._show)
        self._show()

    def _choose(self, clip: int) -> None:
        self.children = [self._bar]
        self.value = clip

    def _toggle_browser(self) -> None:
        def choose(clip: int) -> None:
            self._browse.focus()  # the tile that had the focus is about to go
            self._choose(clip)

        self._browser = self._browser or ClipBrowser(self._collection, choose, self._ids, page_size=24)
        self.children = [self._bar] if self._browser in self.children else [self._bar, self._browser]

    def _show(self) -> None:
        self._poster.show([self.value])
        self._name.value = f"{self._label} {self.value}"
