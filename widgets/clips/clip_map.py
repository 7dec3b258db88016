"""The clips as points on a plane, over the scores that a learner gives them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
HIDDEN_AXIS = axis(range=EXTENT, ticks=[], showline=False)
BACKDROP: dict[str, Any] = {
    "zsmooth": "best",
    "hoverinfo": "skip",
    "colorbar_orientation": "h",
    "colorbar_y": 0,
    "colorbar_yanchor": "top",
    "colorbar_ypad": 4,
}
COLOUR_BAR_HEIGHT = 40  # pixels

SIDE = 56  # places along each side at which the score is sampled
TICKS = np.linspace(*EXTENT, SIDE)
GRID = np.stack(np.meshgrid(TICKS, TICKS), axis=-1).reshape(-1, 2)  # (SIDE * SIDE, 2)

TSNE_LEAST_CLIPS = 4  # fewer are placed by their first two dimensions
TSNE_PERPLEXITY = 20  # or less, on a map of few clips
TSNE_ITERATIONS = 350

# A clip's weight in the shading of a place is (squared distance + BLEND_OFFSET) ** -BLEND_POWER.
BLEND_OFFSET = 2e-3  # keeps the weight finite on the clip itself
BLEND_POWER = 3.0


class _Marked(NamedTuple):
    """The clips that a learner learns from, either as ids or as rows of the map."""

    query: Ids
    relevant: Ids
    irrelevant: Ids


class _Dots(NamedTuple):
    """The rows of the map that are drawn alike."""

    rows: Ids
    name: str
    colour: str
    size: float
    symbol: str


def lay_out(vectors: Floats) -> Floats:
    """Places from -1 to 1 that keep similar rows together (t-SNE)."""
    count = len(vectors)
    if count < TSNE_LEAST_CLIPS or vectors.shape[1] <= 2 or not np.ptp(vectors, axis=0).any():
        places = np.pad(vectors, ((0, 0), (0, 1)))[:, :2]
    else:
        perplexity = min(TSNE_PERPLEXITY, (count - 1) / 3)
        places = TSNE(perplexity=perplexity, max_iter=TSNE_ITERATIONS, random_state=0).fit_transform(vectors)
    spans = np.ptp(places, axis=0)
    return np.asarray((2 * (places - places.min(axis=0)) - spans) / np.where(spans > 0, spans, 1))


class ClipMap(Plot):
    """The clips of one modality, "face" or "voice". Of a large collection it shows those nearest to `around`.

    The places are fixed once, so that only the scores move. `on_pick` gives a clip's id.
    """

    def __init__(self, space: Space, modality: str, around: int = 0, title: str = "", height: int = 340) -> None:
        super().__init__(title, HIDDEN_AXIS, HIDDEN_AXIS, height + COLOUR_BAR_HEIGHT)
        if modality not in space.modalities or not space.modalities[modality].present.any():
            raise InputError(f"No clip has a {modality}, so there is no map of it.")
        self.space, self.modality = space, modality
        vectors = space.modalities[modality]
        order = rank(space, [around], modality=modality, settings=Settings("none")).order
        self.ids: Ids = np.sort(order[vectors.present[order]][:MOST_CLIPS])
        key = f"{modality} map of {hash(self.ids.tobytes())}"
        self.places = space.derived(key, lambda: lay_out(vectors.values[self.ids]))  # (clips, 2)
        squared_distance = np.square(GRID[:, None] - self.places).sum(axis=2)  # (places of the grid, clips)
        closeness = (squared_distance + BLEND_OFFSET) ** -BLEND_POWER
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
        marked = self._usable_marks(space, query, relevant, irrelevant)
        on_map = _Marked(*(np.flatnonzero(np.isin(self.ids, ids)) for ids in marked))
        if flat:  # there, a clip's id is its row on the map
            space = self._flattened(space)
            settings = settings.replace(neighbours=0)  # the places of the grid are no clips to learn from
            marked = on_map

        ranking = rank(space, marked.query.tolist(), marked.relevant, marked.irrelevant, self.modality, settings)
        scores = ranking.raw.get(self.modality)
        if scores is None:
            self.draw(*self._clips(on_map, answers), note=f"No example has a {self.modality} to learn from.")
            return
        if flat:
            clip_scores, grid_scores = np.split(scores, [len(self.ids)])
        else:
            clip_scores = scores[self.ids]
            grid_scores = self._blend @ clip_scores
        field = grid_scores.reshape(SIDE, SIDE)

        learner = make_learner(settings)
        if type(learner) is SVM and len(marked.irrelevant):
            support = _support(learner, space.modalities[self.modality], marked)
            x, y = self.places[support if flat else np.isin(self.ids, support)].T
            label = f"support vectors ({len(support)})"
            rings = points(x, y, label, "text", size=14, symbol="circle-open", opacity=0.55, hoverinfo="skip")
            backdrop = [*_decision_field(field), rings]
        else:
            backdrop = _rank_field(field, clip_scores)
        source = "The learner sees only these two coordinates." if flat else "The shading blends their real scores."
        note = f"{len(self.ids)} clips, placed by t-SNE. {source}"
        self.draw(*backdrop, *self._clips(on_map, answers, clip_scores), note=note)

    def _usable_marks(self, space: Space, query: int, relevant: Sequence[int], irrelevant: Sequence[int]) -> _Marked:
        """Those on clips that have this modality. A mark on the query is left out."""
        present = space.modalities[self.modality].present
        groups = (
            np.array([query]),
            np.setdiff1d(relevant, [query]).astype(int),
            np.setdiff1d(irrelevant, [query]).astype(int),
        )
        return _Marked(*(ids[present[ids]] for ids in groups))

    def _flattened(self, space: Space) -> Space:
        """The places and then the grid, with the spread of the real vectors, so that a sigma means the same."""
        spread_on_map = self.places.var(axis=0).sum() or 1
        scale = np.sqrt(space.modalities[self.modality].spread / spread_on_map)
        coordinates = np.concatenate([self.places, GRID]) * scale
        flattened = Space(coordinates, coordinates)
        flattened.modalities[self.modality].sample = np.arange(len(self.ids))
        return flattened

    def _clips(self, on_map: _Marked, answers: Sequence[int], scores: Floats | None = None) -> list[Part]:
        unmarked = np.setdiff1d(np.arange(len(self.ids)), np.concatenate(on_map))
        missed = np.isin(self.ids[unmarked], answers)
        kinds = [
            _Dots(unmarked[~missed], "unmarked", "muted", 4.5, "circle"),
            _Dots(on_map.irrelevant, "not relevant", "no", 7.5, "x"),
            _Dots(unmarked[missed], "the person, unmarked", "accent", 8, "diamond"),
            _Dots(on_map.relevant, "relevant", "yes", 8.5, "circle"),
            _Dots(on_map.query, "query", "text", 13, "star"),
        ]
        if scores is None:
            tips = np.array([f"Clip {clip}" for clip in self.ids])
        else:
            tips = np.array([f"Clip {clip}: score {score:.3g}" for clip, score in zip(self.ids, scores, strict=True)])
        x, y = self.places.T
        return [
            points(x[rows], y[rows], name, colour, size, symbol, ids=self.ids[rows], tips=tips[rows])
            for rows, name, colour, size, symbol in kinds
            if len(rows)
        ]


def _support(svm: SVM, vectors: Vectors, marked: _Marked) -> Ids:
    """The marked clips that are support vectors."""
    positives = np.concatenate([marked.query, marked.relevant])
    negatives = marked.irrelevant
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
