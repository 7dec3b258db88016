"""Artificial occlusions, to try the detectors on."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Fill = Literal["black", "grey", "white", "skin", "pattern"]
FILLS: tuple[Fill, ...] = ("grey", "black", "white", "skin", "pattern")


def cover(
    image: NDArray[np.uint8], centre: ArrayLike, size: ArrayLike, fill: Fill = "grey", oval: bool = False, seed: int = 0
) -> NDArray[np.uint8]:
    """A copy of a grey or RGB picture with a patch of `size` (width, height) at `centre` (x, y).

    "skin" is the colour of what it hides, shaded like a hand. "pattern" is blotchy, like a scarf.
    """
    rows, columns = np.indices(image.shape[:2])
    across, down = np.moveaxis((np.dstack([columns, rows]) - np.asarray(centre)) / np.asarray(size) * 2, 2, 0)
    inside = across**2 + down**2 <= 1.25 if oval else np.maximum(abs(across), abs(down)) <= 1
    covered = image.copy()
    if not inside.any():
        return covered
    if fill in ("skin", "pattern"):
        rng = np.random.default_rng(seed)
        grain = rng.normal(size=inside.shape)
        if fill == "skin":
            shade = 1 + rng.uniform(-0.1, 0.1) * across + rng.uniform(-0.1, 0.1) * down + 0.02 * grain
        else:
            blotches = cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.02, 0.08) * float(np.asarray(size).min()))
            shade = rng.uniform(0.5, 1.5) * (1 + rng.uniform(0.05, 0.2) * blotches / blotches.std())
        covered[inside] = np.multiply.outer(shade[inside], np.percentile(image[inside], 70, axis=0)).clip(0, 255)
    else:
        covered[inside] = {"black": 0, "grey": 128, "white": 255}[fill]
    return covered
