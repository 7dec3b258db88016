"""Principal components of face templates (Turk and Pentland's eigenfaces, as both papers use them)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError

Vectors = NDArray[np.float32]
CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Eigenfaces:
    """A mean face and the directions in which faces differ from it, the widest first."""

    mean: Vectors
    components: Vectors
    """One unit-length eigenface per row."""
    variance: Vectors
    """The variance of the faces along each eigenface."""

    def project(self, vectors: ArrayLike, dimensions: int | None = None) -> Vectors:
        """The weights of the first `dimensions` eigenfaces (all by default) in each of `vectors`."""
        return (np.asarray(vectors, np.float32) - self.mean) @ self.components[:dimensions].T

    def reconstruct(self, vectors: ArrayLike, dimensions: int | None = None) -> Vectors:
        """What is left of `vectors` when only the mean and `dimensions` eigenfaces may describe them."""
        return self.mean + self.project(vectors, dimensions) @ self.components[:dimensions]


def fit(vectors: ArrayLike) -> Eigenfaces:
    """Every eigenface of the rows of `vectors` along which they vary, so that choosing fewer is a slice."""
    faces = np.asarray(vectors, np.float32)
    if faces.ndim != 2 or not len(faces) or not np.isfinite(faces).all():
        raise InputError("Eigenfaces need at least one face, as rows of finite numbers.")
    count, pixels = faces.shape
    mean = faces.mean(axis=0, dtype=np.float64)
    if count < pixels:  # the faces' inner products have the scatter matrix's eigenvalues, and are fewer
        centred = faces - mean
        values, weights = np.linalg.eigh(centred @ centred.T)
        directions = weights.T @ centred
    else:
        chunks = (faces[start : start + CHUNK] - mean for start in range(0, count, CHUNK))
        values, columns = np.linalg.eigh(sum((chunk.T @ chunk for chunk in chunks), np.zeros((pixels, pixels))))
        directions = columns.T
    kept = np.flatnonzero(values > 1e-10 * values[-1])[::-1]
    components = directions[kept] / np.linalg.norm(directions[kept], axis=1, keepdims=True)
    # An eigenvector's sign is arbitrary: make its largest entry positive, so that every machine agrees.
    components *= np.sign(np.take_along_axis(components, np.abs(components).argmax(axis=1)[:, None], axis=1))
    variance = values[kept] / max(count - 1, 1)
    return Eigenfaces(mean.astype(np.float32), components.astype(np.float32), variance.astype(np.float32))
