"""The SVM's kernels (Goldmann et al., eq. 4), between a few points and against a whole collection."""

from dataclasses import dataclass

import numpy as np

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.space import Vectors

KERNELS = ("rbf", "linear", "polynomial")
ROWS = 4096  # at a time: fewer make the products slower


@dataclass(frozen=True)
class Kernel:
    """rbf is exp(-|x - z|^2 / (2 sigma)), linear is x.z / sigma, and polynomial is (1 + x.z / sigma)^degree.

    x and z are measured from the collection's mean, about which float32 products also lose the fewest digits.
    """

    name: str
    sigma: float
    degree: int = 3

    def between(self, points: Floats, vectors: Vectors) -> Floats:
        """For all pairs of `points`."""
        centred = points.astype(np.float64) - vectors.mean
        products = centred @ (centred.T / self.sigma)
        if self.name == "rbf":
            halves = products.diagonal() / 2
            products -= halves
            products -= halves[:, None]
        return self._finish(products.astype(np.float32))

    def sums(self, points: Floats, weights: Floats, vectors: Vectors) -> Floats:
        """For every clip, the weighted sum of its kernel with each of `points`, by one matrix product to a block."""
        centred, weights = points - vectors.mean, weights.astype(np.float32)
        scaled = centred / np.float32(self.sigma)
        by_point = -scaled @ vectors.mean
        if self.name == "rbf":
            by_point -= np.vecdot(centred, centred) / (2 * self.sigma)
        radius = vectors.squared_radius if self.name == "rbf" else None

        def of_block(rows: slice) -> Floats:
            products = scaled @ vectors.values[rows].T
            products += by_point[:, None]
            if radius is not None:
                products -= radius[rows] / np.float32(2 * self.sigma)
            return weights @ self._finish(products)

        return vectors.by_slice(of_block, ROWS)

    def matrix(self, vectors: Vectors) -> Floats:
        """For all pairs of clips, kept until another kernel is asked for. For small collections only."""
        kept = vectors.kept_kernel
        if kept is None or kept[0] != self:
            kept = vectors.kept_kernel = self, self.between(vectors.values, vectors)
        return kept[1]

    def _finish(self, products: Floats) -> Floats:
        if self.name == "rbf":
            return np.asarray(np.exp(products, out=products))
        with np.errstate(over="ignore"):  # the SVM says what to change
            return products if self.name == "linear" else np.asarray((1 + products) ** self.degree)
