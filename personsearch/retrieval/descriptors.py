"""The papers' two descriptors as the core receives them: face templates, and MFCCs by frame."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError

TEMPLATE_SHAPE = (40, 30)  # rows and columns of grey pixels, aligned on the pupils
BLOCK_SHAPE = (4, 3)  # of the contrast stretching
HOP = 0.02  # seconds from one frame of MFCCs to the next


def stretch(templates: ArrayLike, block: tuple[int, int] = BLOCK_SHAPE) -> NDArray[np.float32]:
    """Stretch every block of (rows, columns) pixels to the range 0 to 1, which removes uneven light.

    This is the local normalisation of Goldmann et al., section II-B-2. A flat block becomes 0.5. Where `block` does not
    divide the template, the last blocks are smaller.

    >>> from personsearch.face import template
    >>> template.stretch([[10, 20, 7, 7]], block=(1, 2)).tolist()
    [[0.0, 1.0, 0.5, 0.5]]
    """
    if min(block) < 1:
        raise InputError(f"A block needs at least one row and one column, not {block[0]} x {block[1]}.")
    pixels = np.asarray(templates, np.float32)  # (..., rows, columns)
    darkest = _extreme_of_block(pixels, block, np.minimum)
    contrast = _extreme_of_block(pixels, block, np.maximum) - darkest
    stretched = np.full_like(pixels, 0.5)
    np.divide(pixels - darkest, contrast, out=stretched, where=contrast != 0)
    return stretched


def _extreme_of_block(pixels: NDArray[np.float32], block: tuple[int, int], extreme: np.ufunc) -> NDArray[np.float32]:
    """For each pixel, the minimum or the maximum of its block."""
    extremes = pixels
    for axis, side in zip((-2, -1), block, strict=True):
        length = pixels.shape[axis]
        starts = np.arange(0, length, side)
        # The first line of every block, then the second, and so on. This is several times as quick as `reduceat`.
        lines = (extremes.take(starts + step, axis=axis, mode="clip") for step in range(min(side, length)))
        extremes = reduce(extreme, lines)
    for axis, side in zip((-1, -2), block[::-1], strict=True):
        length = pixels.shape[axis]
        pixels_per_block = np.diff(np.arange(0, length, side), append=length)
        extremes = extremes.repeat(pixels_per_block, axis)
    return extremes
