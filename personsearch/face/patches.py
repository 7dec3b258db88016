"""Artificial occlusions, to try the detectors on."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Fill = Literal["black", "grey", "white", "skin", "pattern"]
FILLS: tuple[Fill, ...] = ("grey", "black", "white", "skin", "pattern")

GREY_LEVELS = {"black": 0, "grey": 128, "white": 255}
OVAL = 1.25  # the square of an oval's size, against that of the rectangle
COLOUR_PERCENTILE = 70  # of the hidden pixels, which gives skin and patterns their colour
SKIN_SLOPE = 0.1  # the most that skin brightens from the patch's centre to its edge, as a share
SKIN_GRAIN = 0.02  # the standard deviation of its noise, likewise
# The ranges from which a pattern is drawn.
BLOTCH_SIZES = (0.02, 0.08)  # shares of the patch's shorter side
PATTERN_BRIGHTNESSES = (0.5, 1.5)
PATTERN_CONTRASTS = (0.05, 0.2)


def cover(
    image: NDArray[np.uint8], centre: ArrayLike, size: ArrayLike, fill: Fill = "grey", oval: bool = False, seed: int = 0
) -> NDArray[np.uint8]:
    """A copy of a grey or RGB picture with a patch of `size` (width, height) at `centre` (x, y).

    "skin" is the colour of what it hides, shaded like a hand. "pattern" is blotchy, like a scarf.
    """
    rows, columns = np.indices(image.shape[:2])
    offsets = (np.dstack([columns, rows]) - np.asarray(centre)) / np.asarray(size) * 2
    across, down = offsets[..., 0], offsets[..., 1]  # each from -1 to 1 within the rectangle
    inside = across**2 + down**2 <= OVAL if oval else np.maximum(abs(across), abs(down)) <= 1
    covered = image.copy()
    if not inside.any():
        return covered
    if fill not in ("skin", "pattern"):
        covered[inside] = GREY_LEVELS[fill]
        return covered

    rng = np.random.default_rng(seed)
    grain = rng.normal(size=inside.shape)
    if fill == "skin":
        slope_across = rng.uniform(-SKIN_SLOPE, SKIN_SLOPE)
        slope_down = rng.uniform(-SKIN_SLOPE, SKIN_SLOPE)
        shade = 1 + slope_across * across + slope_down * down + SKIN_GRAIN * grain
    else:
        blotch_size = rng.uniform(*BLOTCH_SIZES) * float(np.asarray(size).min())
        brightness = rng.uniform(*PATTERN_BRIGHTNESSES)
        contrast = rng.uniform(*PATTERN_CONTRASTS)
        blotches = cv2.GaussianBlur(grain, (0, 0), blotch_size)
        shade = brightness * (1 + contrast * blotches / blotches.std())
    colour = np.percentile(image[inside], COLOUR_PERCENTILE, axis=0)
    covered[inside] = np.multiply.outer(shade[inside], colour).clip(0, 255)
    return covered
