"""The papers' features: stored templates and MFCC means become vectors, for any settings and without decoding."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from personsearch.retrieval import eigenfaces
from personsearch.retrieval.arrays import Floats, Ids, Mask, unit
from personsearch.retrieval.descriptors import stretch
from personsearch.retrieval.eigenfaces import Eigenfaces
from personsearch.retrieval.settings import Settings
from personsearch.retrieval.space import Example, Space
from personsearch.retrieval.vectors import BLOCK

FITTED_FACES = 2000  # more would slow the first search and hardly change the eigenfaces
LEAST_VARIANCE = 0.01  # whitening must not blow up a direction in which a few clips happen to agree
DEFAULTS = Settings()

Fit = Callable[[eigenfaces.Vectors], eigenfaces.Eigenfaces]
Frames = Callable[[], Sequence[NDArray[np.uint8]]]


@dataclass(frozen=True)
class _Projection:
    model: eigenfaces.Eigenfaces
    coordinates: Floats  # of every clip on every eigenface, so that fewer dimensions are a slice


class PaperFeatures:
    """Eigenface and MFCC vectors of a collection. A clip that lacks a modality holds NaN there.

    Each modality is scaled to a total variance of about 1, so that one sigma suits both. `templates` is
    (clips, 40, 30) in grey levels, and `mfcc` is (clips, 13).
    `fit` may have the eigenfaces of the default block size ready. `frames` gives the templates of single frames, for
    each of some face tracks.

    >>> collection.paper.space(ps.Settings(dimensions=10)).face.shape
    (240, 10)
    """

    def __init__(self, templates: Floats, mfcc: Floats, fit: Fit = eigenfaces.fit, frames: Frames = list) -> None:
        self.templates, self.mfcc, self._fit = templates, mfcc, fit
        self._frames = cache(frames)
        self._whole = self  # whose eigenfaces and scales are used
        self._projection = lru_cache(maxsize=4)(self._project)
        self._space = lru_cache(maxsize=4)(self._make_space)

    def subset(self, ids: Ids) -> "PaperFeatures":
        """Those of some clips, whose vectors stay as they are."""

        def projection(block: tuple[int, int]) -> _Projection | None:
            whole = self._projection(block)
            return None if whole is None else _Projection(whole.model, whole.coordinates[ids])

        part = PaperFeatures(self.templates[ids], self.mfcc[ids])
        part._whole, part._projection = self._whole, lru_cache(maxsize=4)(projection)
        return part

    def space(self, settings: Settings = DEFAULTS) -> Space:
        """The clips' vectors under the settings' `block`, `dimensions`, `loudness` and `whiten`."""
        return self._space(settings.block, settings.face_dimensions, settings.loudness, settings.whiten)

    def eigenfaces(self, settings: Settings = DEFAULTS) -> eigenfaces.Eigenfaces | None:
        """All eigenfaces for the settings' block size; None if no clip has a face."""
        projection = self._projection(settings.block)
        return projection.model if projection else None

    def example(self, face: Floats | None, mfcc: Floats | None, settings: Settings = DEFAULTS) -> Example:
        """A query from outside, from its mean template and its mean MFCC."""
        face_vector = voice_vector = None
        if face is not None and (model := self.eigenfaces(settings)):
            coordinates = model.project(_stretched(face[None], settings.block))
            face_vector = _face_vectors(coordinates, settings.face_dimensions)[0]
        if mfcc is not None:
            voice_vector = self._voice_vectors(mfcc[None], settings.loudness, settings.whiten)[0]
        return Example(face_vector, voice_vector)

    def _project(self, block: tuple[int, int]) -> _Projection | None:
        faces = np.flatnonzero(self._has_face)
        if len(faces) == 0:
            return None
        fit = self._fit if block == DEFAULTS.block else eigenfaces.fit
        fitted = faces[:: math.ceil(len(faces) / FITTED_FACES)]
        model = fit(_stretched(self.templates[fitted], block))
        coordinates = np.full((len(self.templates), len(model.components)), np.nan, np.float32)
        for start in range(0, len(faces), BLOCK):
            clips = faces[start : start + BLOCK]
            coordinates[clips] = model.project(_stretched(self.templates[clips], block))
        return _Projection(model, coordinates)

    @property
    def _has_face(self) -> Mask:
        return np.asarray(~np.isnan(self.templates[:, 0, 0]))

    def _make_space(self, block: tuple[int, int], dimensions: int, loudness: bool, whiten: bool) -> Space:
        face = np.full((len(self.templates), 1), np.nan, np.float32)
        if projection := self._projection(block):
            face = _face_vectors(projection.coordinates, dimensions)
            face[~self._has_face] = np.nan
        space = Space(face, self._voice_vectors(self.mfcc, loudness, whiten), kind="paper")
        if projection:
            space.jitter["face"] = partial(self._jitter, projection.model, block, dimensions)
        return space

    def _jitter(self, model: Eigenfaces, block: tuple[int, int], dimensions: int) -> Floats:
        """(frames, dimensions): how each frame's face vector differs from the mean of its track."""
        tracks = [templates for templates in self._whole._frames() if len(templates) > 1]
        vectors = [_face_vectors(model.project(_stretched(each, block), dimensions), dimensions) for each in tracks]
        return np.concatenate([track - track.mean(axis=0) for track in vectors]) if tracks else np.empty((0, 0))

    def _voice_vectors(self, mfcc: Floats, loudness: bool, whiten: bool) -> Floats:
        """Standardised, since the first few coefficients would otherwise drown the rest."""
        coefficients = slice(0 if loudness else 1, None)  # the first is the loudness
        has_voice = ~np.isnan(self._whole.mfcc[:, 0])
        collection = self._whole.mfcc[has_voice, coefficients]  # (clips, coefficients)
        if len(collection) == 0:
            return np.full_like(mfcc[:, coefficients], np.nan)
        mean, deviation = collection.mean(axis=0), collection.std(axis=0)
        deviation[deviation == 0] = 1
        vectors = (mfcc[:, coefficients] - mean) / deviation
        if whiten:  # and back onto the same axes, so that each dimension is still about one coefficient
            variances, axes = np.linalg.eigh(np.cov((collection / deviation).T, bias=True))
            vectors = vectors @ (axes / np.sqrt(np.maximum(variances, LEAST_VARIANCE))) @ axes.T
        return np.asarray(vectors / np.sqrt(vectors.shape[1]), dtype=np.float32)


def _stretched(templates: Floats | NDArray[np.uint8], block: tuple[int, int]) -> Floats:
    return stretch(templates, block).reshape(len(templates), -1)


def _face_vectors(coordinates: Floats, dimensions: int) -> Floats:
    """Of length 1: blur and poor light pull a face towards the mean, and change its direction far less."""
    if coordinates.shape[1] == 0:  # a single face has no eigenface
        return np.zeros((len(coordinates), 1), np.float32)
    return unit(coordinates[:, :dimensions])
