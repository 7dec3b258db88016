"""Phrases: stretches of one speaker that are long enough to recognise, and short enough to hide no second voice."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from personsearch.voice.cepstrum import BANDS, HOP

Frames = NDArray[np.intp]

SHORTEST = round(0.6 / HOP)  # frames of speech in a phrase
LONGEST = round(4.5 / HOP)
BREATH = round(0.24 / HOP)  # frames of a pause at which a phrase may end
SILENCE = round(1.0 / HOP)  # frames of a pause at which it must
LULL = 30.0  # dB under the loudest sound within a second


def pauses(loudness: NDArray[np.floating]) -> NDArray[np.bool_]:
    """The frames of each lull that lasts a `BREATH`, which the segmenter bridges. `loudness` is the first MFCC."""
    decibels = loudness / np.sqrt(BANDS)  # the mean level of the mel bands
    loudest_nearby = scipy.ndimage.maximum_filter1d(decibels, 2 * SILENCE + 1)
    quiet = decibels < loudest_nearby - LULL
    return np.asarray(scipy.ndimage.binary_opening(quiet, np.ones(BREATH, bool)))


def phrases(frames: Frames, cuts: Sequence[int] = ()) -> list[Frames]:
    """Divide one speaker's frames where another could take over: at pauses, and at the frames in `cuts`."""
    after_silence = np.flatnonzero(np.diff(frames) > SILENCE) + 1
    runs = np.split(frames, after_silence)
    return [phrase for run in runs if len(run) for phrase in _divided(run, cuts)]


def _divided(frames: Frames, cuts: Sequence[int]) -> list[Frames]:
    """Split at the longest break, and so on in each part, until no part has a breath in it or is too long."""
    if len(frames) < 2 * SHORTEST:
        return [frames]
    crosses_cut = np.diff(np.searchsorted(cuts, frames)) > 0
    breaks = np.diff(frames) + np.where(crosses_cut, BREATH, 0)  # from each frame to the next; a cut counts as a breath
    breaks = breaks[SHORTEST - 1 : len(frames) - SHORTEST]  # those that leave a whole phrase on both sides
    if breaks.max() < BREATH and len(frames) <= LONGEST:
        return [frames]
    off_centre = np.abs(np.linspace(-0.5, 0.5, len(breaks)))  # under one frame, so it only decides between equals
    split = SHORTEST + int(np.argmax(breaks - off_centre))
    return _divided(frames[:split], cuts) + _divided(frames[split:], cuts)
