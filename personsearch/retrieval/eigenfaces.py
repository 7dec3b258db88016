"""Principal components of face templates (Turk and Pentland's eigenfaces, as both papers use them)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError

Vectors = NDArray[np.float32]

NO_VARIANCE = 1e-10  # as a share of the first eigenface's: less is rounding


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
    """Every eigenface of the rows of `vectors` along which they vary, so that choosing fewer is a slice.

    >>> from personsearch.face import eigenfaces
    >>> faces = np.vstack(collection.templates()[:10]).reshape(-1, 40 * 30)
    >>> eigenfaces.fit(faces).project(faces[:3], dimensions=5).shape
    (3, 5)
    """
    from sklearn.decomposition import PCA

    faces = np.asarray(vectors, np.float32).astype(np.float64)
    if faces.ndim != 2 or not len(faces) or not np.isfinite(faces).all():
        raise InputError("Eigenfaces need at least one face, as rows of finite numbers.")
    if (faces == faces[0]).all():
        return Eigenfaces(faces[0].astype(np.float32), faces[:0].astype(np.float32), np.zeros(0, np.float32))
    # Both solvers are exact, and make each component's largest entry positive, so that every machine agrees.
    are_few = len(faces) < faces.shape[1] / 2
    pca = PCA(svd_solver="full" if are_few else "covariance_eigh").fit(faces)
    kept = pca.explained_variance_ > NO_VARIANCE * pca.explained_variance_[0]
    parts = pca.mean_, pca.components_[kept], pca.explained_variance_[kept]
    return Eigenfaces(*(np.asarray(part, np.float32) for part in parts))
