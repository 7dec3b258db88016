"""High dynamic range as an ordinary picture. Shown as it is, it looks grey and flat."""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray

HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG, by the numbers that video and photos share (H.273)
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_PAPER_WHITE = 203  # nits
_KNEE = 0.7  # of paper white; faces lie below it and stay as they are, and highlights are squeezed into the rest
_GAMMA = 2.2  # of an ordinary screen


@cache
def _light(transfer: int) -> NDArray[np.float32]:
    """The light of each 16-bit code, where paper white is 1 (ITU-R BT.2100 and BT.2408)."""
    code = np.linspace(0, 1, 2**16)
    nits = _pq_nits(code) if transfer == ColorTrc.SMPTE2084 else _hlg_nits(code)
    return np.asarray(nits / _PAPER_WHITE, np.float32)


def _pq_nits(code: NDArray[np.float64]) -> NDArray[np.float64]:
    """The perceptual quantiser's curve, from codes of 0 to 1. The constants are the standard's."""
    m1, m2 = 0.1593017578125, 78.84375
    c1, c2, c3 = 0.8359375, 18.8515625, 18.6875
    peak_nits = 10_000
    root = code ** (1 / m2)
    return np.asarray(peak_nits * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1))


def _hlg_nits(code: NDArray[np.float64]) -> NDArray[np.float64]:
    """The hybrid log-gamma curve on a screen of 1,000 nits, from codes of 0 to 1. The constants are the standard's."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    peak_nits, system_gamma = 1000, 1.2
    scene_light = np.where(code <= 0.5, code**2 / 3, (np.exp((code - c) / a) + b) / 12)
    return np.asarray(peak_nits * scene_light**system_gamma)


def tone_map(codes: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    """RGB for an ordinary screen, from 16-bit codes under one of the `HDR` transfer curves."""
    light = np.maximum(cv2.transform(_light(transfer)[codes], _BT2020_TO_BT709), 0)
    headroom = 1 - _KNEE
    highlights = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + headroom * np.tanh(highlights / headroom)
    return np.asarray(255 * light ** (1 / _GAMMA) + 0.5, np.uint8)
