"""Query by example: what the order of the Minkowski distance changes."""

import math

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.figures.parts import axis, contour, line, points, rule
from personsearch.retrieval import minkowski
from personsearch.retrieval.arrays import Floats, Mask

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from .exercise import Outcome
from .material import Material, toggles

ORDERS = [("1", 1.0), ("1.5", 1.5), ("2", 2.0), ("3", 3.0), ("6", 6.0), ("∞", math.inf)]
PAGE = 8
PLOTTED = 300  # clips
SHARE_IN_VIEW = 0.9  # of the plotted clips' coordinates, which the plane's axes take in
LEAST_REACH = np.float64(1e-6)  # counted as one more coordinate, so that there always is one
CONTOURS = (0.31, 0.61, 0.91)  # distances from the query, as shares of the axes' reach


class QueryLab(Panel):
    """One query under any order p. `ap` is that of its ranking."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.picker = material.picker(material.modalities[0])
        self.modality = toggles("Compare", material.modalities)
        self.order = ipywidgets.SelectionSlider(options=ORDERS, value=2.0, description="Order p")
        self.grid = ClipGrid(collection, label="The nearest clips")
        self.summary = Text(kind="stat")
        self.plane = Plot("Equally far from the query", height=300)
        self.curve = Plot("Distance down the ranking", axis("Rank", type="log"), axis("Distance"), height=300)
        self.plane.layout.flex = "0 1 345px"  # as wide as high, so that a circle looks like one
        controls = row(self.modality, self.order)
        charts = row(self.plane, self.curve)
        self.children = [self.picker, controls, self.summary, self.grid, charts]
        self.watch([self.picker, self.modality, self.order], self._show)
        self._show()

    @property
    def ap(self) -> float:
        return self.material.ap(self.picker.value, self.search.result.score)

    def _show(self) -> None:
        material = self.material
        query = self.picker.value
        modality = self.modality.value
        p = self.order.value
        self.search = material.search(query, modality, learner="none", p=p)
        page = self.search.page(PAGE)
        same = material.others(query)
        self.grid.show_page(page, material.answers(query))
        if material.labelled:
            self.summary.value = f"{same[page.index].sum()} of the nearest {len(page)} are right; AP {self.ap:.2f}"

        vectors = material.space.modalities[modality].values
        order = self.search.result.order
        order = order[order != query][:PLOTTED]
        self._draw_curve(minkowski(vectors[order], vectors[query], p), same[order], vectors.shape[1])
        self._draw_plane(vectors[order] - vectors[query], same[order], p, modality)

    def _draw_curve(self, distances: Floats, hit: Mask, dimensions: int) -> None:
        ranks = np.arange(len(distances)) + 1
        parts = [line(ranks, distances, colour="muted", mode="lines")]
        if self.material.labelled:
            parts.append(points(ranks[hit], distances[hit], "The person", "yes", size=10))
        self.curve.draw(*parts, rule(x=PAGE + 0.5, text="end of the page"), note=f"In all {dimensions} dimensions")

    def _draw_plane(self, offsets: Floats, hit: Mask, p: float, colour: str) -> None:
        """The clips about the query, with lines of equal distance. `offsets` is (clips, dimensions)."""
        offsets = np.pad(offsets, ((0, 0), (0, 1)))[:, :2]  # vectors of one dimension get a second, of zeros
        x, y = offsets.T
        reach = float(np.nanquantile(np.append(np.abs(offsets), LEAST_REACH), SHARE_IN_VIEW))
        extent = (-reach, reach)
        side = np.linspace(*extent, 81)
        field = minkowski(np.dstack(np.meshgrid(side, side)), np.zeros(2), p)

        parts = [points(x[~hit], y[~hit], colour="muted", size=4.4, opacity=0.6)]
        parts += [contour(field, extent, share * reach, colour=colour, line_width=1.8) for share in CONTOURS]
        if self.material.labelled:
            parts.append(points(x[hit], y[hit], "The person", "yes", size=10))
        self.plane.draw(
            *parts,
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
