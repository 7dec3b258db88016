"""The clip grid: posters that play, score bars, and relevance toggles. One widget holds all tiles, for speed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import pandas as pd
import traitlets

import personsearch as ps
from personsearch.features.queries import Query
from personsearch.figures.style import PALETTE, rgba
from personsearch.tables import clock

from ..common.assets import script, style
from ..common.panel import Interactive
from .player import outline


class ClipGrid(Interactive):
    """The clips `ids` of a collection as tiles, at least `size` pixels wide, each over its caption.

    A click plays one. With `markable`, the user's verdicts are in `marks`, as `{clip: relevant}`. `label` names the
    grid for screen readers, and `empty` is shown when it has no tile.

    >>> from personsearch_widgets import ClipGrid
    >>> ClipGrid(collection, [3, 5], markable=True).ids
    [3, 5]
    """

    _esm, _css = script("clips/grid.js"), style("clips/grid.css")
    tiles: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)
    marks: "traitlets.Dict[int, bool]" = traitlets.Dict().tag(  # type: ignore[assignment]
        sync=True,
        to_json=lambda marks, _widget: {str(clip): bool(mark) for clip, mark in marks.items()},
    )
    received = traitlets.Unicode().tag(sync=True)  # the ticket of the browser's last request that `marks` reflects
    colours: "traitlets.Dict[str, str]" = traitlets.Dict().tag(sync=True)  # of the bars, by modality
    markable = traitlets.Bool().tag(sync=True)
    selected = traitlets.CInt(None, allow_none=True).tag(sync=True)
    size = traitlets.Int().tag(sync=True)  # least width of a tile, in pixels
    label = traitlets.Unicode().tag(sync=True)  # for screen readers
    empty = traitlets.Unicode().tag(sync=True)  # shown when there is no tile
    pick_label = traitlets.Unicode().tag(sync=True)
    submit_label = traitlets.Unicode().tag(sync=True)
    undoable = traitlets.Bool().tag(sync=True)
    subject = traitlets.Unicode().tag(sync=True)  # whom the marks are about, in words that hold after a reload
    wants_focus = traitlets.Bool().tag(sync=True)

    def __init__(
        self,
        collection: ps.Collection,
        ids: Iterable[int] = (),
        captions: Sequence[str] | None = None,
        markable: bool = False,
        size: int = 116,
        label: str = "Clips",
        empty: str = "",
    ) -> None:
        super().__init__(markable=markable, size=size, label=label, empty=empty)
        self.collection = collection
        self.settled: Callable[[], Mapping[int, bool]] = dict  # the marks that have left the grid for the search
        self._pick_handlers: list[Callable[[int], object]] = []
        self._submit_handlers: list[Callable[[], object]] = []
        self._undo_handlers: list[Callable[[], object]] = []
        self.show(ids, captions)

    @property
    def ids(self) -> list[int]:
        """The clips on show, in order."""
        return [tile["clip"] for tile in self.tiles]

    def show(self, ids: Iterable[int], captions: Sequence[str] | None = None) -> None:
        """Replace the tiles."""
        tiles = self._tiles([int(clip) for clip in ids])
        if captions is not None:
            tiles = [tile | {"caption": str(caption)} for tile, caption in zip(tiles, captions, strict=True)]
        self.tiles = tiles

    def show_page(self, page: pd.DataFrame, answers: Mapping[int, bool] | None = None) -> None:
        """Show rows of `search.page()` or `search.ranking()` with rank, bars and reason, and any true `answers`."""
        tiles = self._tiles(page.index.tolist())
        has_modality = _modalities_with_bars(page)
        self.colours = {
            name: f"var(--ps-{name})" if name in PALETTE else rgba(place) for place, name in enumerate(has_modality)
        }
        for place, (tile, result) in enumerate(zip(tiles, page.to_dict("records"), strict=True)):
            tile["rank"] = int(result.get("rank", place + 1))
            tile["bars"] = {name: _bar(result[f"{name}_score"], has.iat[place]) for name, has in has_modality.items()}
            tile["caption"] = _reason(result)
            if result.get("why") == "via":
                tile["via"] = self._tiles([int(result["via"])])[0]
            tile["answer"] = None if answers is None else answers.get(tile["clip"])
        self.tiles = tiles

    def show_queries(self, queries: Sequence[int | Query], keys: Sequence[int] | None = None) -> None:
        """Show a search's examples. One from outside cannot be played, and is picked by its key, or else its place."""
        keys = keys or range(len(queries))
        tiles = []
        for place, (query, key) in enumerate(zip(queries, keys, strict=True)):
            if isinstance(query, int):
                tiles += self._tiles([query])
            else:
                tiles.append(_outside(place, query) | {"clip": key})
        self.tiles = tiles

    def take_focus(self) -> None:
        """Put the keyboard on the first tile, as soon as the grid is on the page."""
        self.wants_focus = True

    def on_pick(self, handler: Callable[[int], object], label: str = "Choose") -> None:
        """Give every tile a button, which calls `handler(clip)`."""
        self._pick_handlers.append(handler)
        self.pick_label = label

    def on_submit(self, handler: Callable[[], object], label: str = "Refine") -> None:
        """Give a markable grid a button, which calls `handler()` once `marks` is up to date."""
        self._submit_handlers.append(handler)
        self.submit_label = label

    def on_undo(self, handler: Callable[[], object]) -> None:
        """Call `handler()` on the key Z, and from a button that a narrow grid shows."""
        self._undo_handlers.append(handler)
        self.undoable = True

    def _tiles(self, ids: list[int]) -> list[dict[str, Any]]:
        rows = self.collection.clips.loc[ids, ["file", "start", "end"]].itertuples(index=False)
        return [
            {"clip": clip, "poster": self.collection.poster(clip), "place": _place(*row)}
            for clip, row in zip(ids, rows, strict=True)
        ]

    def _on_play(self, clip: int) -> None:
        self.send({"clip": clip, "box": outline(self.collection, clip)}, [self.collection.preview(clip)])

    def _on_pick(self, clip: int) -> None:
        for handler in self._pick_handlers:
            handler(clip)

    def _on_shown(self) -> None:
        """While the user looks at a page to mark, load what the first click will need. It takes about a second."""
        for module in ("personsearch.media", "sklearn.svm"):
            import_module(module)

    # Marks come as requests. ipywidgets holds back changes of state while the kernel is busy, and would deliver them
    # after the request to refine.
    def _on_mark(self, changes: dict[str, bool | None], ticket: str = "") -> None:
        with self._receiving(ticket):
            self._change_marks({int(clip): mark for clip, mark in changes.items()})

    def _on_restore(self, changes: dict[str, bool | None], ticket: str = "") -> None:
        """Marks that the browser sent before it lost its connection. Some may have arrived."""
        with self._receiving(ticket):
            said, settled = {int(clip): mark for clip, mark in changes.items()}, self.settled()
            self._change_marks({clip: mark for clip, mark in said.items() if mark is None or settled.get(clip) != mark})

    def _change_marks(self, changes: Mapping[int, bool | None]) -> None:
        self.marks = {clip: mark for clip, mark in {**self.marks, **changes}.items() if mark is not None}

    def _on_submit(self, marks: dict[str, bool], ticket: str = "") -> None:
        with self._receiving(ticket):
            self.marks = {int(clip): mark for clip, mark in marks.items()}
            for handler in self._submit_handlers:
                handler()

    def _on_undo(self, ticket: str = "") -> None:
        with self._receiving(ticket):
            for handler in self._undo_handlers:
                handler()

    @contextmanager
    def _receiving(self, ticket: str) -> Iterator[None]:
        try:
            yield
        finally:
            self.received = ticket


def _outside(place: int, query: Query) -> dict[str, Any]:
    senses = [sense for sense, has in (("face", query.has_face), ("voice", query.has_voice)) if has]
    return {"outside": f"Example {place + 1}", "poster": query.poster, "caption": " and ".join(senses)}


def _modalities_with_bars(page: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
    """Which clips have each modality. One is left out if no clip of the page has it, nor a score in it."""
    has_modality = {}
    for column in page.filter(regex="_score$"):
        name = str(column).removesuffix("_score")
        is_used = page[column].notna().any()
        # If the page does not say who has it, a missing score is put down to the clip only if others have one.
        has = page.get(f"has_{name}", pd.Series(not is_used, page.index))
        if is_used or has.any():
            has_modality[name] = has
    return has_modality


def _reason(result: Mapping[Any, Any]) -> str:
    """Why the clip is on the page, if the page says."""
    if "why" not in result:
        return ""
    if result["why"] == "via":
        return f"via clip {result['via']}"
    return f"by {result['why']}" if result["why"] else "weak match"


def _bar(score: float, has: bool) -> float | str:
    """The bar's length, or why there is none."""
    if pd.isna(score):
        return "not used" if has else "none"
    return round(float(score), 3)


def _place(file: str, start: float, end: float) -> str:
    return "" if pd.isna(file) or pd.isna(end) else f"{file} · {clock(start)}–{clock(end)}"
