"""The ways into a search: a person of the collection, any clip, a file from outside, or a saved name."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps
from personsearch.tables import length

from ..clips.picker import ClipBrowser
from ..common.panel import Panel, Text, column, row

WELL_GROUPED = 0.9  # share of the clips; if the groups hold fewer, the page says where the rest are
UNSURE = {
    "paper": "The paper's features can seldom be sure that two clips show one person.",
    "modern": "A face or a voice that is unclear, or appears only once, joins no group.",
    "custom": "These vectors can seldom be sure that two clips show one person.",
}


class QueryPicker(Panel):
    """The ways to choose whom to look for, open on `way`. Calls `on_pick(query=...)` or `on_pick(name=...)`.

    >>> from personsearch_widgets import QueryPicker
    >>> picker = QueryPicker(collection, on_pick=collection.search)
    """

    def __init__(self, collection: ps.Collection, on_pick: Callable[..., object], way: str = "People") -> None:
        super().__init__()
        self.collection, self._on_pick = collection, on_pick
        self._ways = {
            "People": self._people,
            "All clips": self._clips,
            "Your own file": self._file,
            "Saved names": self._names,
        }
        self._built: dict[str, ipywidgets.Widget] = {}
        self.way = ipywidgets.ToggleButtons(options=list(self._ways), value=way)
        self.watch([self.way], self.show)
        with self.reporting():
            self.show()

    def show(self) -> None:
        self.children = [self.way]
        for way in ("People", "Saved names"):  # marks, and other browsers, change them
            self._built.pop(way, None)
        if self.way.value not in self._built:
            self._built[self.way.value] = self._ways[self.way.value]()
        self.children = [self.way, self._built[self.way.value]]

    def _people(self) -> ipywidgets.Widget:
        collection = self.collection
        gallery = collection.gallery()
        why = UNSURE.get(collection.features, UNSURE["custom"])
        if gallery.empty:
            return column(Text(f"Nobody could be grouped. {why} Choose any clip.", "note"), self._clips())
        saved = gallery[gallery["person"].isin(collection.people.titles)]
        name_of_clip = saved.set_index("clip")["person"]

        def pick(clip: int) -> None:
            if clip in name_of_clip:
                self._on_pick(name=name_of_clip[clip])
            else:
                self._on_pick(query=clip)

        grouped = gallery["count"].sum()
        note = "The collection's people, grouped automatically. One person may appear in more than one group."
        if grouped < WELL_GROUPED * len(collection):
            note += f" The groups hold {grouped:,} of {len(collection):,} clips. {why} The rest are under All clips."
        captions = [_caption(*row) for row in gallery[["person", "count", "seen", "heard"]].itertuples(index=False)]
        return column(Text(note, "note"), ClipBrowser(collection, pick, gallery["clip"].tolist(), captions))

    def _clips(self) -> ipywidgets.Widget:
        return ClipBrowser(self.collection, self._pick)

    def _file(self) -> ipywidgets.Widget:
        from .file_query import FileQuery  # it loads the decoders

        return FileQuery(self.collection, self._pick)

    def _names(self) -> ipywidgets.Widget:
        if not self.collection.names:
            return Text("Nobody in this collection has been given a name yet.", "note")
        names = ipywidgets.Dropdown(options=self.collection.names, description="Name")
        return row(names, self.button("Open", lambda: self._on_pick(name=names.value), button_style="primary"))

    def _pick(self, query: object) -> None:
        self._on_pick(query=query)


def _caption(person: str, count: int, seen: float, heard: float) -> str:
    clips = "clips" if count > 1 else "clip"
    lines = [person, f"{count:,} {clips}"]
    for sense, seconds in ("seen", seen), ("heard", heard):
        if seconds >= 1:
            lines.append(f"{sense} {length(seconds)}")
    return "\n".join(lines)
