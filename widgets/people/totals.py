"""For how long each person is seen and heard, and who appears with whom."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps
from personsearch import figures, tables

from ..common.download import Download
from ..common.panel import Panel, column, row, set_visible
from ..common.plot import Plot
from ..common.table import Table
from .lanes import ANYONE, MOST_LISTED, offer

MOST_ROWS = 500


class Totals(Panel):
    """`on_pair(person, other)` is called for a pair that is chosen in the graph or in its table."""

    def __init__(self, collection: ps.Collection, on_pair: Callable[[str, str], object]) -> None:
        super().__init__()
        self.collection, self._on_pair = collection, on_pair
        self.whose = ipywidgets.Dropdown(description="Totals of")
        self.bars, self.graph = Plot(), Plot(note="Choose a line’s dot to play the two together.", height=340)
        self.table = Table(title="Seconds by person and recording", digits=1)
        self.pairs = Table(title="Seconds together", digits=1)
        downloads = (
            Download("Totals as CSV", "totals.csv", lambda: tables.to_csv(self._totals.round(3))),
            Download("Pairs as CSV", "companions.csv", lambda: tables.to_csv(self._companions.round(3))),
        )
        self._together = row(self.graph, self.pairs)
        self.children = [row(self.whose, *downloads), row(self.bars, column(self.table)), self._together]
        self.watch([self.whose], self._draw)
        self.graph.on_pick(self.guard(self._open_pair))
        self.pairs.on_pick(self.guard(self._open_pair), "Play")

    def show(self) -> None:
        self._totals, self._companions = self.collection.totals(), self.collection.companions()
        offer(self.whose, [ANYONE, *self._totals["person"].unique()[:MOST_LISTED]])
        self._draw()
        self.graph.show(figures.companions(self._companions))
        self.pairs.show(self._companions[:MOST_ROWS].rename(columns=str.capitalize))
        set_visible(self._together, not self._companions.empty)

    def _draw(self) -> None:
        is_everyone = self.whose.value == ANYONE
        rows = self._totals if is_everyone else self._totals[self._totals["person"] == self.whose.value]
        figure = figures.totals(rows, "person" if is_everyone else "file")
        self.bars.height = figure.layout.height - 110  # the card has the title
        self.bars.note = ""
        self.bars.show(figure)
        self.table.note = f"The first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
        self.table.show(rows[:MOST_ROWS].rename(columns=str.capitalize))

    def _open_pair(self, place: int) -> None:
        self._on_pair(*self._companions.loc[place, ["person", "other"]])
