"""Who is being looked for."""

from collections.abc import Callable

import personsearch as ps

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, column, row

FEATURES = {
    "paper": "Paper features: eigenfaces and MFCCs",
    "modern": "Modern features: neural face and voice encoders",
    "custom": "Custom features: your own vectors",
}


class QueryView(Panel):
    """A `search`'s examples and name. Taking a wrong example out is a round, and calls `on_change()`.

    >>> from personsearch_widgets import QueryView
    >>> QueryView(collection.search([0, 7])).grid.ids
    [0, 7]
    """

    sheet = "search/query.css"

    def __init__(self, search: ps.Search, on_change: Callable[[], object] = lambda: None) -> None:
        super().__init__(_dom_classes=["ps-card", "ps-query", "ps-removable"])
        self.search, self._on_change = search, on_change
        self.grid = ClipGrid(search.collection, size=90, label="The example")
        self.grid.add_class("ps-example")
        self.grid.on_pick(self._take_out)
        self._who, self._about = Text(kind="heading"), Text(kind="note")
        self.actions = row()  # room for a page's own buttons
        self.children = [row(self.grid, column(self._who, self.actions)), self._about]
        self.show()

    def show(self) -> None:
        """Draw the examples. A person who has none left is shown by the first clip that was confirmed."""
        search, collection = self.search, self.search.collection
        self._shown = search.queries or [*search.confirmed[:1]]
        # An example from outside is picked by a key, which is past the last clip's id.
        keys = {query: len(collection) + place for place, query in enumerate(search.asked)}
        self.grid.show_queries(self._shown, [keys.get(query, -1) for query in self._shown])
        has_other_examples = len(search.queries) > 1 or (search.name and any(search.marks.values()))
        can_take_out = search.queries and has_other_examples and not search.gone
        self.grid.pick_label = "Not this person" if can_take_out else ""
        self._who.value = f"Looking for {search.name or 'this person'}"
        features = FEATURES.get(search.features, f"Your own features: {search.features}")
        self._about.value = f"{collection.title or 'Collection'}, {len(collection):,} clips\n{features}"

    def _take_out(self, tile: int) -> None:
        if tile in self.grid.ids:  # a second click finds it gone
            self.search.mark(irrelevant=[self._shown[self.grid.ids.index(tile)]])
        self.show()
        self._on_change()
