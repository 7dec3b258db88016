"""How well vectors of length 1 tell people apart: the cosines of all pairs of clips, and the rankings they give."""

import numpy as np

from personsearch import evaluation
from personsearch.figures.parts import axis, histogram
from personsearch.retrieval.arrays import Floats, Ids

from ..common.plot import Plot

EDGES = np.linspace(-1, 1, 41)


class Pairs:
    """A row of NaN is a clip without a vector, and person -1 one without a label."""

    def __init__(self, vectors: Floats, person: Ids) -> None:
        self.cosines = np.clip(vectors @ vectors.T, -1, 1)
        np.fill_diagonal(self.cosines, np.nan)
        known = np.outer(person >= 0, person >= 0) & ~np.eye(len(person), dtype=bool)
        self.same, self.different = known & (person[:, None] == person), known & (person[:, None] != person)

    def ranking(self, query: int) -> Ids:
        """The other clips, nearest first. Those without a vector come last."""
        order = np.argsort(-self.cosines[query], kind="stable")
        return np.asarray(order[order != query])

    @property
    def ap(self) -> float:
        """The mean over the clips that have a vector and something to find; NaN if there is none."""
        queries = np.flatnonzero(self.same.any(axis=1) & np.isfinite(self.cosines).any(axis=1)).tolist()
        aps = [evaluation.average_precision(self.same[query, self.ranking(query)]) for query in queries]
        return float(np.mean(aps)) if aps else np.nan

    def draw(self, chart: Plot) -> None:
        kinds = [(self.different, "Two people", "no"), (self.same, "One person", "yes")]
        drawn = [histogram(self.cosines[kind], EDGES, label, colour) for kind, label, colour in kinds if kind.any()]
        chart.draw(
            *(drawn or [histogram(self.cosines, EDGES, "All pairs", "muted")]),
            x=axis("Cosine", (-1, 1)),
            y=axis("Share of pairs"),
        )
