"""The SVM's kernels (Goldmann et al., eq. 4), between a few points and against a whole collection."""

from dataclasses import dataclass

import numpy as np

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.vectors import Vectors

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
        """(points, points): for all pairs of `points`."""
        centred = points.astype(np.float64) - vectors.mean
        argument = centred @ (centred.T / self.sigma)
        if self.name == "rbf":  # -|x - z|^2 / 2 = x.z - x.x / 2 - z.z / 2
            half_squares = argument.diagonal() / 2
            argument -= half_squares
            argument -= half_squares[:, None]
        return self._of_argument(argument.astype(np.float32))

    def sums(self, points: Floats, weights: Floats, vectors: Vectors) -> Floats:
        """For every clip x, the sum over `points` z of the weight of z times the kernel of x and z.

        The argument is expanded into x.z and terms of x or z alone, so that a block of clips takes one matrix product.
        """
        centred, weights = points - vectors.mean, weights.astype(np.float32)
        scaled = centred / np.float32(self.sigma)  # (points, dimensions)
        term_of_point = -scaled @ vectors.mean  # which centres the clips, without a copy of them
        if self.name == "rbf":
            term_of_point -= np.vecdot(centred, centred) / (2 * self.sigma)

        sums = np.empty(len(vectors))
        for rows in vectors.blocks(ROWS):
            argument = scaled @ vectors.values[rows].T  # (points, rows)
            argument += term_of_point[:, None]
            if self.name == "rbf":
                argument -= vectors.squared_radius[rows] / np.float32(2 * self.sigma)
            sums[rows] = weights @ self._of_argument(argument)
        return sums

    def matrix(self, vectors: Vectors) -> Floats:
        """(clips, clips), kept until another kernel is asked for. For small collections only."""
        kept = vectors.kept_kernel
        if self not in kept:
            kept = vectors.kept_kernel = {self: self.between(vectors.values, vectors)}
        return kept[self]

    def _of_argument(self, argument: Floats) -> Floats:
        """The kernel from x.z / sigma, or for rbf from -|x - z|^2 / (2 sigma). It may overwrite `argument`."""
        if self.name == "rbf":
            return np.asarray(np.exp(argument, out=argument))
        if self.name == "linear":
            return argument
        with np.errstate(over="ignore"):  # the SVM says what to change
            return np.asarray((1 + argument) ** self.degree)
