"""The clips as points on a plane, over the scores that a learner gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from personsearch.errors import InputError
from personsearch.figures.parts import Part, axis, contour, heatmap, points
from personsearch.retrieval import SVM, Settings, Space, Vectors, rank, resolve
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.settings import make_learner

from ..common.plot import Plot

MOST_CLIPS = 300  # more would crowd the map, and t-SNE would take seconds
EXTENT = (-1.1, 1.1)
BARE = axis(range=EXTENT, ticks=[], showline=False)
BACKDROP: dict[str, Any] = {"zsmooth": "best", "hoverinfo": "skip", "colorbar_orientation": "h", "colorbar_y": 0}
BACKDROP |= {"colorbar_yanchor": "top", "colorbar_ypad": 4}
SIDE = 56  # places along each side at which the score is sampled
GRID = np.stack(np.meshgrid(*[np.linspace(*EXTENT, SIDE)] * 2), axis=-1).reshape(-1, 2)


def lay_out(vectors: Floats) -> Floats:
    """Places from -1 to 1 that keep similar rows together (t-SNE)."""
    count = len(vectors)
    if count < 4 or vectors.shape[1] <= 2 or not np.ptp(vectors, axis=0).any():
        places = np.pad(vectors, ((0, 0), (0, 1)))[:, :2]
    else:
        places = TSNE(perplexity=min(20, (count - 1) / 3), max_iter=350, random_state=0).fit_transform(vectors)
    spans = np.ptp(places, axis=0)
    return np.asarray((2 * (places - places.min(axis=0)) - spans) / np.where(spans > 0, spans, 1))


class ClipMap(Plot):
    """The clips of one modality, "face" or "voice". Of a large collection it shows those nearest to `around`.

    The places are fixed once, so that only the scores move. `on_pick` gives a clip's id.
    """

    def __init__(self, space: Space, modality: str, around: int = 0, title: str = "", height: int = 340) -> None:
        super().__init__(title, BARE, BARE, height + 40)  # for the colour bar
        if modality not in space.modalities or not space.modalities[modality].present.any():
            raise InputError(f"No clip has a {modality}, so there is no map of it.")
        self.space, self.modality = space, modality
        vectors = space.modalities[modality]
        order = rank(space, [around], modality=modality).order
        self.ids: Ids = np.sort(order[vectors.present[order]][:MOST_CLIPS])
        key = f"{modality} map of {hash(self.ids.tobytes())}"
        self.places = space.derived(key, lambda: lay_out(vectors.values[self.ids]))
        closeness = (np.square(GRID[:, None] - self.places).sum(axis=2) + 2e-3) ** -3.0
        self._blend = closeness / closeness.sum(axis=1, keepdims=True)  # from the clips' scores to the grid's

    def show_search(
        self,
        query: int,
        relevant: Sequence[int] = (),
        irrelevant: Sequence[int] = (),
        settings: Settings | None = None,
        *,
        space: Space | None = None,
        flat: bool = False,
        answers: Sequence[int] = (),
    ) -> None:
        """Draw what the settings' learner makes of these marks, in `space` if the vectors have changed since.

        The shading blends the clips' real scores. With `flat`, the learner sees only the map's two coordinates: that
        is not the real search, but its shape is exact. `answers` are unmarked clips to point out as the person's.
        """
        space = space or self.space
        settings = resolve((settings or Settings()).replace(fusion="sum"), space)  # one modality's own scores
        groups = [np.array([query]), *(np.setdiff1d(marks, [query]).astype(int) for marks in (relevant, irrelevant))]
        groups = [ids[space.modalities[self.modality].present[ids]] for ids in groups]
        on_map = [np.flatnonzero(np.isin(self.ids, ids)) for ids in groups]
        if flat:
            space, groups = self._flattened(space), on_map
        scores = rank(space, groups[0].tolist(), groups[1], groups[2], self.modality, settings).raw.get(self.modality)
        if scores is None:
            self.draw(*self._clips(on_map, answers), note=f"No example has a {self.modality} to learn from.")
            return
        own, field = np.split(scores, [len(self.ids)]) if flat else (scores[self.ids], self._blend @ scores[self.ids])
        if type(learner := make_learner(settings)) is SVM and len(groups[2]):
            support = _support(learner, space.modalities[self.modality], np.concatenate(groups[:2]), groups[2])
            x, y = self.places[support if flat else np.isin(self.ids, support)].T
            label = f"support vectors ({len(support)})"
            rings = points(x, y, label, "text", size=14, symbol="circle-open", opacity=0.55, hoverinfo="skip")
            marks = [*_decision_field(field.reshape(SIDE, SIDE)), rings]
        else:
            marks = _rank_field(field.reshape(SIDE, SIDE), own)
        source = "The learner sees only these two coordinates." if flat else "The shading blends their real scores."
        self.draw(*marks, *self._clips(on_map, answers, own), note=f"{len(self.ids)} clips, placed by t-SNE. {source}")

    def _flattened(self, space: Space) -> Space:
        """The places and then the grid, with the spread of the real vectors, so that a sigma means the same."""
        scale = np.sqrt(space.modalities[self.modality].spread / (self.places.var(axis=0).sum() or 1))
        points = np.concatenate([self.places, GRID]) * scale
        flattened = Space(points, points)
        flattened.modalities[self.modality].sample = np.arange(len(self.ids))
        return flattened

    def _clips(self, marked: list[Ids], answers: Sequence[int], scores: Floats | None = None) -> list[Part]:
        query, relevant, irrelevant = marked
        rest = np.setdiff1d(np.arange(len(self.ids)), np.concatenate(marked))
        missed = np.isin(self.ids[rest], answers)
        kinds: list[tuple[Ids, str, str, float, str]] = [
            (rest[~missed], "unmarked", "muted", 4.5, "circle"),
            (irrelevant, "not relevant", "no", 7.5, "x"),
            (rest[missed], "the person, unmarked", "accent", 8, "diamond"),
            (relevant, "relevant", "yes", 8.5, "circle"),
            (query, "query", "text", 13, "star"),
        ]
        tips = np.array(
            [f"Clip {clip}" + ("" if scores is None else f": score {scores[i]:.3g}") for i, clip in enumerate(self.ids)]
        )
        x, y = self.places.T
        return [
            points(x[rows], y[rows], name, colour, size, symbol, ids=self.ids[rows], tips=tips[rows])
            for rows, name, colour, size, symbol in kinds
            if len(rows)
        ]


def _support(svm: SVM, vectors: Vectors, positives: Ids, negatives: Ids) -> Ids:
    places = svm.support(vectors.values[vectors.sample], vectors.values[positives], vectors.values[negatives])
    return np.concatenate([positives, negatives])[places]


def _decision_field(field: Floats) -> list[Part]:
    return [
        heatmap(field, EXTENT, EXTENT, "score", "diverging", range=(-1.5, 1.5), opacity=0.35, **BACKDROP),
        contour(field, EXTENT, 0, "boundary"),
    ]


def _rank_field(field: Floats, scores: Floats) -> list[Part]:
    """Distances and log-likelihoods have no fixed scale, so the shading is the share of the clips that score lower."""
    beaten = np.searchsorted(np.sort(scores), field) / len(scores)
    return [
        heatmap(100 * beaten, EXTENT, EXTENT, "percentile", "yes", range=(50, 100), opacity=0.5, **BACKDROP),
        contour(field, EXTENT, float(np.quantile(scores, 0.9)), "best tenth", line_dash="dash"),
    ]
