"""Whether a face's mouth moves with the sound. It needs no model: the jaw drops as the voice gets louder."""

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

Image = NDArray[np.uint8]
Floats = NDArray[np.floating]
Step = tuple[float, Image, Image]  # a time, the mouth one frame before it, and the mouth then

RATE = 12  # frames a second
PATCH = 48
NOSE, CHIN = np.s_[8:20, 16:32], np.s_[26:38, 16:32]
LAGS = np.linspace(-0.12, 0.08, 6)  # seconds: picture and sound are seldom quite in step
STILL = 0.005  # pixels of the patch: a photo shows far less, and the least lively speaker far more
LIVELY = 0.1  # pixels between frames, which no photo reaches
MARGIN = 0.2  # seconds around speech, in which the mouth opens and closes
SYLLABLE = 0.1  # seconds; slower changes are nods and phrasing, which any two faces share


def mouth_patch(grey: Image, box: tuple[float, float, float, float]) -> Image:
    """From the eyes to below the chin. `box` is the face's, in fractions of the picture."""
    x, y, width, height = (share * side for share, side in zip(box, grey.shape[::-1] * 2, strict=True))
    size = max(2, round(width)), max(2, round(0.85 * height))
    patch = cv2.getRectSubPix(grey, size, (x + width / 2, y + 0.725 * height))
    return np.asarray(cv2.resize(patch, (PATCH, PATCH), interpolation=cv2.INTER_AREA), np.uint8)


def follow_jaw(steps: Sequence[Step], speech: Sequence[tuple[float, float]], doubt: bool) -> list[tuple[float, float]]:
    """The time and the drop of each step that falls in `speech`.

    Where there is no `doubt` of who speaks, the only question is whether the face is a photo: one that moves gets none.
    """
    jaw = []
    for time, before, after in steps:
        if any(start - MARGIN <= time <= end + MARGIN for start, end in speech):
            jaw.append((time, jaw_drop(before, after)))
            if not doubt and abs(jaw[-1][1] - jaw[0][1]) > LIVELY:
                return []
    return jaw


def jaw_drop(before: Image, after: Image) -> float:
    """How far the chin moved down between two patches, less the nose, which moves only with the head."""
    down = _optical_flow().calc(before, after, np.empty(0))[..., 1]
    return float(down[CHIN].mean() - down[NOSE].mean())


def synchrony(times: Floats, drops: Floats, loudness: Floats, step: float) -> float:
    """The correlation of the jaw's opening with the loudness, at the best lag, times the root of the frames' number.

    About 1 for a face that is not the source of the sound, and about 3 for 4 s of one that is. NaN for too few frames,
    and minus infinity for a mouth that does not move. `loudness` has a value every `step` seconds from time 0.
    """
    if len(times) < RATE / 2:
        return math.nan
    heard = loudness[np.round((times + LAGS[:, None]) / step).astype(int).clip(0, len(loudness) - 1)]
    signals = np.vstack([np.cumsum(drops), heard])
    signals -= gaussian_filter1d(signals, SYLLABLE * RATE)
    if signals[0].std() < STILL:
        return -math.inf
    signals /= np.linalg.norm(signals, axis=1, keepdims=True) + 1e-9
    return float((signals[1:] @ signals[0]).max() * math.sqrt(len(times)))


@cache
def _optical_flow() -> cv2.DISOpticalFlow:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    return flow
