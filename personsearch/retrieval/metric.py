"""The collection teaches the distance, without labels. This goes beyond both papers.

Eigenfaces and mean MFCCs spend most of their variance on light and room. A clip's nearest neighbours are mostly the
same person, so the directions in which neighbours differ are the ones to ignore. This is linear discriminant analysis,
with the edges of the neighbour graph in place of classes. The frames of one face track are certainly one person, so
where their differences are known, those are evened out first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from personsearch import sizes
from personsearch.retrieval.arrays import Floats, Ids, take_largest, unit
from personsearch.retrieval.graph import NEIGHBOURS, affinities
from personsearch.retrieval.reduction import Reduction, reduce
from personsearch.retrieval.space import Example, Space
from personsearch.retrieval.weights import estimated_weights

# These five were fitted on `interviews`, `rooms` and `adverse`. benchmarks/teaching.py confirms them on others.
PASSES = 2  # each finds the neighbours under the distance of the one before
LEAST_SHRINKAGE = 0.02  # of a covariance, however many rows it rests on
ROWS_PER_DIMENSION = 1.5  # at which a covariance is trusted half way
LEAST_SIGNAL = 0.05  # between people, over the variance within one: no direction is dropped altogether
HEIGHT = 2.0  # in deviations of one dimension; see `on_sphere`

WIDEST = 256  # dimensions. Wider vectors are reduced to their principal components first, to keep the fit quick
NEIGHBOURHOOD = 12  # clips that are sampled together from a large collection
SEARCHED = 100_000  # clips among which those are sought


def whitening(covariance: Floats, rows: float) -> Floats:
    """The matrix after which the `covariance` is the identity. The fewer `rows` it rests on, the less is changed."""
    dimensions = len(covariance)
    doubt = ROWS_PER_DIMENSION * dimensions / (ROWS_PER_DIMENSION * dimensions + rows)
    shrinkage = max(doubt, LEAST_SHRINKAGE)
    variances, axes = np.linalg.eigh(covariance)
    shrunk = (1 - shrinkage) * variances + shrinkage * (variances.mean() or 1.0)
    return np.asarray(axes / np.sqrt(shrunk))


def discriminants(points: Floats, affinity: Floats) -> Floats:
    """The matrix that shrinks what differs between neighbours, and keeps what differs between other `points`.

    `points` is (clips, dimensions) about a mean of 0, and `affinity` is (clips, clips).
    """
    one, other = np.nonzero(np.triu(affinity))
    certainty = affinity[one, other] ** 2  # squared, since a stranger among the pairs teaches the opposite
    differences = points[one] - points[other]  # (pairs, dimensions)
    within = (differences.T * certainty) @ differences / (2 * certainty.sum() or 1.0)
    to_white = whitening(within, float(certainty.sum()))

    # One person now varies by 1 in every direction, so the variance beyond 1 is that between people.
    variances, axes = np.linalg.eigh(_covariance(points @ to_white))
    between = np.maximum(variances - 1, LEAST_SIGNAL)
    return np.asarray(to_white @ axes * np.sqrt(between / (between + 1)))


def on_sphere(points: Floats) -> Floats:
    """Rows of length 1, for `points` whose dimensions have a variance of about 1.

    Blur and noise change a vector's length more than its direction. But a direction says little in one or two
    dimensions, so the points are first lifted into one more.
    """
    lifted = np.empty((len(points), points.shape[1] + 1), np.float32)
    lifted[:, :-1], lifted[:, -1] = points, HEIGHT
    return unit(lifted)


@dataclass(frozen=True, eq=False)
class Projection:
    """From one modality's own vectors to those that were taught. A row of NaN stays one."""

    mean: Floats
    matrix: Floats
    radius: float = 1.0

    @classmethod
    def fitted(cls, rows: Floats, matrix: Floats) -> "Projection":
        """By `matrix`, scaled for these `rows`. They keep their total variance, so that `sigma` keeps its meaning."""
        mean = rows.mean(axis=0)
        deviation = ((rows - mean) @ matrix).std() or 1.0
        to_sphere = cls(mean.astype(np.float32), (matrix / deviation).astype(np.float32))
        spread_on_sphere = to_sphere(rows).var(axis=0).sum()
        radius = np.sqrt(rows.var(axis=0).sum() / spread_on_sphere) if spread_on_sphere else 1.0
        return cls(to_sphere.mean, to_sphere.matrix, float(radius))

    def __call__(self, rows: Floats) -> Floats:
        return on_sphere((rows - self.mean) @ self.matrix) * np.float32(self.radius)


@dataclass(frozen=True, eq=False)
class Metric:
    """The taught `space`, and the way into it for queries from outside."""

    space: Space
    reduction: Reduction
    projections: dict[str, Projection]

    def example(self, example: Example) -> Example:
        """`example`, which is in the terms of the original space, in those of the taught one."""
        vectors = self.reduction.example(example).vectors
        shared = [name for name in self.projections if name in vectors]
        return Example.of({name: self.projections[name](vectors[name][None])[0] for name in shared})


def teach(space: Space, modalities: Sequence[str] | None = None, neighbours: int = NEIGHBOURS) -> Metric:
    """The distance that the clips of `space` teach, from each one's `neighbours` nearest by all the `modalities`.

    The last result for each choice of modalities is kept.

    >>> from personsearch.retrieval import teach
    >>> teach(collection.space()).space.face.shape
    (240, 41)
    """
    names = list(space.modalities if modalities is None else modalities)
    return space.derived(f"metric of {names}", lambda: _teach(space, names, neighbours), version=neighbours)


def _teach(space: Space, names: list[str], neighbours: int) -> Metric:
    chosen = Space.of({name: space.modalities[name].values for name in names}, "paper")
    chosen.jitter = space.jitter
    reduction = reduce(chosen, WIDEST)
    modalities = reduction.space.modalities
    usable = {name: vectors.values for name, vectors in modalities.items() if len(vectors.sample)}
    jitter = {name: rows() for name, rows in reduction.space.jitter.items() if name in usable}
    projections = _fit(_sample(usable), jitter, neighbours) if usable else {}

    taught = {name: vectors.values for name, vectors in modalities.items()}
    for name, projection in projections.items():
        taught[name] = np.empty((len(space), projection.matrix.shape[1] + 1), np.float32)
        for rows in modalities[name].blocks():
            taught[name][rows] = projection(usable[name][rows])
    return Metric(Space.of(taught, "paper"), reduction, projections)


def _fit(sample: Mapping[str, Floats], jitter: Mapping[str, Floats], neighbours: int) -> dict[str, Projection]:
    """`sample` has a matrix for each modality, with rows of NaN for the clips that lack it."""
    present = {name: ~np.isnan(rows).any(axis=1) for name, rows in sample.items()}
    known = {name: rows[present[name]].astype(np.float64) for name, rows in sample.items()}
    centred = {name: rows - rows.mean(axis=0) for name, rows in known.items()}

    # Whitening finds the better neighbours where the room rules the vectors, and worse ones where it blows up noise.
    # So the first neighbours are sought in two views, one without it and one with it.
    to_white, views = {}, {}
    for name, rows in known.items():
        to_steady = _whitening_of(jitter[name]) if len(jitter.get(name, ())) else np.eye(rows.shape[1])
        to_white[name] = to_steady @ _whitening_of(centred[name] @ to_steady)
        both = [Projection.fitted(rows, matrix)(sample[name]) for matrix in (to_steady, to_white[name])]
        views[name] = np.hstack([unit(view) for view in both])
    weights = estimated_weights(Space.of(views, "paper"))

    projections = {}
    for _ in range(PASSES):
        affinity = affinities(views, weights, neighbours)
        for name, rows in known.items():
            among_present = affinity[np.ix_(present[name], present[name])]
            matrix = to_white[name] @ discriminants(centred[name] @ to_white[name], among_present)
            projections[name] = Projection.fitted(rows, matrix)
            views[name] = projections[name](sample[name])
    return projections


def _sample(matrices: Mapping[str, Floats]) -> dict[str, Floats]:
    """All the clips, or whole neighbourhoods of a large collection: a random sample would hold nobody twice."""
    count = len(next(iter(matrices.values())))
    if count <= sizes.TAUGHT_BY_ALL:
        return dict(matrices)
    chosen = [_neighbourhoods({name: rows[:SEARCHED] for name, rows in matrices.items()})]
    for rows in matrices.values():  # a modality that few clips have is in the sample too
        chosen.append(np.flatnonzero(~np.isnan(rows[:, 0]))[:NEIGHBOURHOOD])
    ids = np.unique(np.concatenate(chosen))
    return {name: rows[ids] for name, rows in matrices.items()}


def _neighbourhoods(matrices: Mapping[str, Floats]) -> Ids:
    """Evenly spread clips, each with those nearest to it after whitening."""
    count = len(next(iter(matrices.values())))
    seeds = np.linspace(0, count - 1, sizes.TAUGHT_BY_ALL // NEIGHBOURHOOD).astype(np.intp)
    alike = np.zeros((len(seeds), count), np.float32)
    for rows in matrices.values():
        present = np.flatnonzero(~np.isnan(rows[:, 0]))
        if len(present):
            some = rows[present[: sizes.TAUGHT_BY_ALL]]
            directions = unit((rows - some.mean(axis=0)) @ _whitening_of(some - some.mean(axis=0)))
            directions[np.isnan(directions[:, 0])] = 0
            # The cosines of white vectors have a variance of 1 / dimensions, so this adds their z-scores.
            alike += (directions[seeds] * rows.shape[1] ** 0.5) @ directions.T
    return take_largest(alike, NEIGHBOURHOOD)[0].ravel()


def _whitening_of(centred: Floats) -> Floats:
    return whitening(_covariance(centred), len(centred))


def _covariance(centred: Floats) -> Floats:
    return np.asarray(centred.T @ centred / len(centred))
