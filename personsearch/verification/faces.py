"""The face expert: self-eigenfaces, a PCA of one person's own frames (Albiol et al., section 2)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from personsearch.retrieval import eigenfaces
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE, stretch
from personsearch.retrieval.eigenfaces import Eigenfaces, Vectors

DIMENSIONS = 20
FEWEST_FRAMES = 3
"""Fewer give no PCA to speak of."""
MOST_FRAMES = 300


def vectors(templates: ArrayLike) -> Vectors:
    """One contrast-stretched row for each template."""
    return stretch(templates).reshape(-1, math.prod(TEMPLATE_SHAPE))


def self_eigenfaces(frames: Vectors, dimensions: int = DIMENSIONS) -> Eigenfaces:
    """A person's mean face, and the `dimensions` ways in which their own frames vary most."""
    every = eigenfaces.fit(frames[:: math.ceil(len(frames) / MOST_FRAMES)])
    return Eigenfaces(every.mean, every.components[:dimensions], every.variance[:dimensions])


def confidence(frames: Vectors, person: Eigenfaces, anybody: Vectors | None = None) -> Vectors:
    """The negated reconstruction error of each frame: E_k in equation 1, where a clip's is their median.

    A blurred or ordinary face is easy for everyone's model. Given the mean face of `anybody`, the error is therefore
    taken as a share of the frame's distance from that: 0 is a perfect fit, and -1 no better than a stranger's.
    """
    error: Vectors = np.linalg.norm(frames - person.reconstruct(frames), axis=1)
    if anybody is not None:
        error /= np.linalg.norm(frames - anybody, axis=1) + 1e-6
    return -error
