"""Which frames are speech, and how clean it is."""

import numpy as np
from numpy.typing import NDArray

from personsearch.voice.cepstrum import Floats, mel_spectrogram


def _level(samples: Floats) -> Floats:
    return np.asarray(10 * np.log10((10 ** (mel_spectrogram(samples) / 10)).sum(axis=1)))


def speech_frames(samples: Floats) -> NDArray[np.bool_]:
    """For each frame, whether it stands out from the background."""
    level = _level(samples)
    if not len(level):
        return np.zeros(0, bool)
    quiet, loud = np.percentile(level, [10, 98])
    return np.asarray(level > max(quiet + 4, loud - 30))


def speech_quality(samples: Floats, speech: NDArray[np.bool_]) -> float:
    """From 0 for speech lost in noise to 1 for speech 30 dB above it."""
    if not speech.any():
        return 0.0
    level = _level(samples)
    return float(np.clip((level[speech].mean() - np.percentile(level, 10)) / 30, 0, 1))
