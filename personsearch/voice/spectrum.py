"""What the long-term spectrum of a phrase tells: whether a person made it, and whether it came over a telephone."""

import numpy as np
from scipy.fft import rfft, rfftfreq
from scipy.special import expit, logit

from personsearch.voice.cepstrum import FRAME, RATE, Floats, split_frames
from personsearch.voice.speech import Mask

HERTZ = rfftfreq(FRAME, 1 / RATE)
FUNDAMENTAL, PRESENCE, TREBLE = (80, 400), (2000, 3200), (4300, 7000)  # bands, in Hz
NO_TREBLE, FULL_TREBLE = -35.0, -25.0  # dB against the presence band: -43 is usual on a telephone, and -7 elsewhere

# A logistic regression of speech against barking, crying, crowing, sneezing and a chainsaw.
PER_LOGIT, PER_DECIBEL, INTERCEPT = 1.43, 0.27, -3.6
LEAST_FUNDAMENTAL, ENOUGH_FUNDAMENTAL = -25.0, -8.0  # dB, as a share of all the power


def long_term_spectrum(samples: Floats, speech: Mask) -> Floats:
    """The mean power at each of `HERTZ`, over the frames that `speech` marks."""
    frames = split_frames(samples / max(np.abs(samples).max(), np.float32(1e-20)))[speech]
    return np.asarray(np.mean(np.abs(rfft(frames * np.hanning(FRAME).astype(np.float32))) ** 2, axis=0) + 1e-20)


def narrowband(spectrum: Floats) -> float:
    """1 for a sound that ends at about 4 kHz, 0 for one that has its treble, and in between for a dull one."""
    treble = _decibels(_band(spectrum, TREBLE).mean() / _band(spectrum, PRESENCE).mean())
    return float(np.interp(treble, [NO_TREBLE, FULL_TREBLE], [1, 0]))


def probability_of_speech(spectrum: Floats, confidence: Floats) -> float:
    """From the phrase's spectrum and the segmenter's `confidence` in each of its frames.

    The segmenter takes a bark or a cry for speech, but is never sure of it, and their pitch lies above a voice's.
    """
    at_its_surest = min(float(np.quantile(confidence, 0.75)), 0.9999)
    fundamental = _decibels(_band(spectrum, FUNDAMENTAL).sum() / spectrum.sum())
    fundamental = float(np.clip(fundamental, LEAST_FUNDAMENTAL, ENOUGH_FUNDAMENTAL))
    return float(expit(PER_LOGIT * logit(at_its_surest) + PER_DECIBEL * fundamental + INTERCEPT))


def _band(spectrum: Floats, band: tuple[int, int]) -> Floats:
    return np.asarray(spectrum[(band[0] < HERTZ) & (band[1] > HERTZ)])


def _decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio))
