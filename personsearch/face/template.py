"""From a detected face to its 40 x 30 template (Goldmann et al., section II-B-2)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError
from personsearch.face.detection import Face, Grey, Points
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE as SHAPE
from personsearch.retrieval.descriptors import stretch

__all__ = ["PUPILS", "SHAPE", "align", "best_frames", "similarity", "stretch", "warp"]

PUPILS = np.array([[7.5, 14.0], [21.5, 14.0]])
"""Where the pupils lie in a template: it holds the brows, the cheeks and the mouth, and next to no background."""
UNAVERAGED = 0.25
"""A face is shrunk by up to this much more than a whole factor before the next factor is used."""


def similarity(source: Points, target: Points) -> Points:
    """The 2 x 3 matrix that scales, turns and shifts two `source` points onto two `target` points."""
    source_first, source_second = source @ [1, 1j]  # as x + iy
    target_first, target_second = target @ [1, 1j]
    turn = (target_second - target_first) / (source_second - source_first)  # scale and rotation in one factor
    shift = target_first - turn * source_first
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def warp(grey: Grey, pupils: Points, target: Points, shape: tuple[int, int]) -> Grey:
    """A picture of `shape` in which `pupils` lie at `target`."""
    import cv2

    # warpAffine samples without averaging, so warp to a multiple of the size and then average blocks of pixels.
    shrinkage = np.linalg.norm(pupils[1] - pupils[0]) / np.linalg.norm(target[1] - target[0])
    factor = max(1, int(np.ceil(shrinkage - UNAVERAGED)))
    large_target = (target + 0.5) * factor - 0.5  # a pixel's centre is half a pixel from its edge
    matrix = similarity(pupils, large_target)
    large = cv2.warpAffine(grey, matrix, (shape[1] * factor, shape[0] * factor), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(large, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)


def align(grey: Grey, pupils: ArrayLike) -> Grey:
    """The 40 x 30 template of the face in `grey` whose `pupils` are at [[x, y], [x, y]], in pixels.

    >>> from personsearch.face import template
    >>> template.align(np.zeros((240, 320), np.uint8), [[140, 100], [180, 102]]).shape
    (40, 30)
    """
    points = np.asarray(pupils, float)
    if points.shape != (2, 2) or not np.isfinite(points).all() or np.array_equal(points[0], points[1]):
        raise InputError("Aligning a face needs two different pupil positions, as [[x, y], [x, y]].")
    return warp(grey, points, PUPILS, SHAPE)


def best_frames(faces: Sequence[Face], most: int) -> list[int]:
    """Which of one person's `faces` to keep, best first. Occluded ones count only when there are no others."""
    clear = [index for index, face in enumerate(faces) if not face.occluded]
    return sorted(clear or range(len(faces)), key=lambda index: -faces[index].confidence)[:most]
