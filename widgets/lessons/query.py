"""Query by example: what the order of the Minkowski distance changes."""

import math

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.figures.parts import axis, contour, line, points, rule
from personsearch.retrieval import minkowski

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from .exercise import Outcome
from .material import Material, toggles

ORDERS = [("1", 1.0), ("1.5", 1.5), ("2", 2.0), ("3", 3.0), ("6", 6.0), ("∞", math.inf)]
PAGE = 8
PLOTTED = 300  # clips


class QueryLab(Panel):
    """One query under any order p. `ap` is that of its ranking."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.picker = material.picker(material.modalities[0])
        self.modality = toggles("Compare", material.modalities)
        self.order = ipywidgets.SelectionSlider(options=ORDERS, value=2.0, description="Order p")
        self.grid, self.summary = ClipGrid(collection, label="The nearest clips"), Text(kind="stat")
        self.plane = Plot("Equally far from the query", height=300)
        self.curve = Plot("Distance down the ranking", axis("Rank", type="log"), axis("Distance"), height=300)
        self.plane.layout.flex = "0 1 345px"  # as wide as high, so that a circle looks like one
        controls, charts = row(self.modality, self.order), row(self.plane, self.curve)
        self.children = [self.picker, controls, self.summary, self.grid, charts]
        self.watch([self.picker, self.modality, self.order], self._show)
        self._show()

    @property
    def ap(self) -> float:
        return self.material.ap(self.picker.value, self.search.result.score)

    def _show(self) -> None:
        material, query, modality, p = self.material, self.picker.value, self.modality.value, self.order.value
        self.search = material.search(query, modality, learner="none", p=p)
        page, same = self.search.page(PAGE), material.others(query)
        self.grid.show_page(page, material.answers(query))
        if material.labelled:
            self.summary.value = f"{same[page.index].sum()} of the nearest {len(page)} are right; AP {self.ap:.2f}"

        vectors, order = material.space.modalities[modality].values, self.search.result.order
        order = order[order != query][:PLOTTED]
        distances, ranks, hit = minkowski(vectors[order], vectors[query], p), np.arange(len(order)) + 1, same[order]
        self.curve.draw(
            line(ranks, distances, colour="muted", mode="lines"),
            *[points(ranks[hit], distances[hit], "The person", "yes", size=10)] * material.labelled,
            rule(x=PAGE + 0.5, text="end of the page"),
            note=f"In all {vectors.shape[1]} dimensions",
        )
        offsets = np.pad(vectors[order] - vectors[query], ((0, 0), (0, 1)))[:, :2]
        reach = float(np.nanquantile(np.append(np.abs(offsets), np.float64(1e-6)), 0.9))
        x, y = offsets.T
        side, extent = np.linspace(-reach, reach, 81), (-reach, reach)
        field = minkowski(np.dstack(np.meshgrid(side, side)), np.zeros(2), p)
        self.plane.draw(
            points(x[~hit], y[~hit], colour="muted", size=4.4, opacity=0.6),
            *[contour(field, extent, part * reach, colour=modality, line_width=1.8) for part in (0.31, 0.61, 0.91)],
            *[points(x[hit], y[hit], "The person", "yes", size=10)] * material.labelled,
            points([0], [0], "Query", "text", symbol="star", size=12),
            x=axis("Difference in dimension 1", extent),
            y=axis("Difference in dimension 2", extent),
            note="Only the first two dimensions",
        )

    def misled(self) -> Outcome:
        """Whether the nearest clip shows someone else."""
        self.material.need_labels()
        nearest = self.grid.ids[0]
        if self.material.others(self.picker.value)[nearest]:
            return False, "The nearest clip is the right person. Try another query, or the other modality."
        return True, f"Clip {nearest} is someone else. Play both: what do they share?"
