"""Phrases: stretches of one speaker that are long enough to recognise, and short enough to hide no second voice."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening, maximum_filter1d

from personsearch.voice.cepstrum import BANDS, HOP

Frames = NDArray[np.intp]

SHORTEST, LONGEST = round(0.6 / HOP), round(4.5 / HOP)  # frames of speech
BREATH, SILENCE = round(0.24 / HOP), round(1.0 / HOP)  # pauses at which a phrase may end, and must
LULL = 30.0  # dB under the loudest sound within a second


def pauses(loudness: NDArray[np.floating]) -> NDArray[np.bool_]:
    """The frames of each lull that lasts a `BREATH`, which the segmenter bridges. `loudness` is the first MFCC."""
    decibels = loudness / np.sqrt(BANDS)
    quiet = decibels < maximum_filter1d(decibels, 2 * SILENCE + 1) - LULL
    return np.asarray(binary_opening(quiet, np.ones(BREATH, bool)))


def phrases(frames: Frames, cuts: Sequence[int] = ()) -> list[Frames]:
    """Divide one speaker's frames where another could take over: at pauses, and at the frames in `cuts`."""
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > SILENCE) + 1)
    return [phrase for run in runs if len(run) for phrase in _divided(run, cuts)]


def _divided(frames: Frames, cuts: Sequence[int]) -> list[Frames]:
    if len(frames) < 2 * SHORTEST:
        return [frames]
    at_cut = np.diff(np.searchsorted(cuts, frames)) > 0
    breaks = (np.diff(frames) + BREATH * at_cut)[SHORTEST - 1 : len(frames) - SHORTEST]
    if breaks.max() < BREATH and len(frames) <= LONGEST:
        return [frames]
    at = SHORTEST + int(np.argmax(breaks - np.abs(np.linspace(-0.5, 0.5, len(breaks)))))  # of equals, the middle one
    return _divided(frames[:at], cuts) + _divided(frames[at:], cuts)
