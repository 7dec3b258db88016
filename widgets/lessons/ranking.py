"""A ranking that the student reorders, while AP and NAR follow."""

from typing import Any

import numpy as np
import traitlets
from numpy.typing import NDArray

import personsearch as ps
from personsearch import evaluation
from personsearch.evaluation.measures import precisions
from personsearch.figures.parts import axis, line, points, rule

from ..common.assets import script, style
from ..common.panel import Interactive, Panel, Text, column, row
from ..common.plot import Plot

START = (True, False, False, True, False, True, False, False, False, True, False, False)
"""Which places of the ranking hold a relevant clip at first."""


class Reorder(Interactive):
    """Tiles in a row. `order` lists the positions of `items`, best first, and follows drags and arrow keys."""

    _esm, _css = script("lessons/reorder.js"), style("lessons/reorder.css")
    items: traitlets.List[dict[str, Any]] = traitlets.List().tag(sync=True)
    order: traitlets.List[int] = traitlets.List().tag(sync=True)


def posters(collection: ps.Collection) -> list[bytes]:
    """A face for each place of `START`: one person's at the relevant ones. Blank if nobody is known."""
    clips = collection.clips.query("has_face").dropna(subset="person")
    if clips["person"].nunique() < 2:
        return [b""] * len(START)
    is_person = clips["person"] == clips["person"].mode()[0]  # whoever has the most clips
    strangers = clips[~is_person].drop_duplicates("person")
    relevant = np.array(START)
    ids = np.empty(len(START), int)
    # `resize` repeats the clips if there are too few.
    ids[relevant] = np.resize(clips.index[is_person], relevant.sum())
    ids[~relevant] = np.resize(strangers.index, (~relevant).sum())
    return [collection.poster(clip) for clip in ids.tolist()]


class RankingLab(Panel):
    """`ap` and `nar` are those of the ranking as it stands."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        items = [{"poster": poster, "relevant": hit} for poster, hit in zip(posters(collection), START, strict=True)]
        self.tiles = Reorder(items=items, order=list(range(len(START))))
        self.tiles.observe(self.guard(lambda _: self._show()), "order")
        self._ap, self._nar = Text(kind="stat"), Text(kind="stat")
        self._ap_sum, self._nar_sum = Text(), Text()
        x = axis("Rank", (0.6, len(START) + 0.4), ticks=range(1, len(START) + 1))
        self.chart = Plot("Precision down the ranking", x, axis("Precision", (0, 1)), height=190)
        buttons = row(self.button("Shuffle", self._shuffle), self.button("Reverse", self._reverse))
        self.children = [
            Text("Drag a clip to another rank, or tab to it and press the arrow keys.", "note"),
            self.tiles,
            row(column(self._ap, self._ap_sum, self._nar, self._nar_sum, buttons), self.chart),
        ]
        self._show()

    @property
    def relevant(self) -> NDArray[np.bool_]:
        return np.array(START)[self.tiles.order]

    @property
    def ap(self) -> float:
        return evaluation.average_precision(self.relevant)

    @property
    def nar(self) -> float:
        return evaluation.normalized_average_rank(self.relevant)

    def _shuffle(self) -> None:
        self.tiles.order = np.random.default_rng().permutation(len(START)).tolist()

    def _reverse(self) -> None:
        self.tiles.order = self.tiles.order[::-1]

    def _show(self) -> None:
        places = np.arange(1, len(START) + 1)
        ranks = places[self.relevant]
        hits = len(ranks)

        precision_terms = " + ".join(f"{found}/{rank}" for found, rank in enumerate(ranks, 1))
        self._ap.value = f"AP {self.ap:.3f}"
        self._ap_sum.value = f"({precision_terms}) / {hits}"

        rank_terms = " + ".join(map(str, ranks))
        least_rank_sum = hits * (hits + 1) // 2  # with all hits first
        self._nar.value = f"NAR {self.nar:.3f}"
        self._nar_sum.value = f"({rank_terms} − {least_rank_sum}) / ({len(START)} × {hits})"

        self.chart.draw(
            rule(y=self.ap, label="AP", colour="accent"),
            line(places, self.relevant.cumsum() / places, colour="muted", mode="lines"),
            points(ranks, precisions(ranks - 1), "At a relevant clip", "yes", size=11),
        )
