"""What the long-term spectrum of a phrase tells: whether a person made it, and whether it came over a telephone."""

import numpy as np
import scipy

from personsearch.voice.cepstrum import FRAME, RATE, Floats, split_frames
from personsearch.voice.speech import Mask

HERTZ = np.fft.rfftfreq(FRAME, 1 / RATE)

# Bands, in Hz
FUNDAMENTAL = (80, 400)
PRESENCE = (2000, 3200)
TREBLE = (4300, 7000)

NO_TREBLE, FULL_TREBLE = -35.0, -25.0  # dB against the presence band: -43 is usual on a telephone, and -7 elsewhere

# A logistic regression of speech against barking, crying, crowing, sneezing and a chainsaw.
PER_LOGIT = 1.43  # of the segmenter's confidence
PER_DECIBEL = 0.27  # of the power in the fundamental band
INTERCEPT = -3.6
SUREST_QUANTILE = 0.75  # of the frames' confidences, which stands for the phrase's
HIGHEST_CONFIDENCE = 0.9999  # keeps the logit finite
LEAST_FUNDAMENTAL, ENOUGH_FUNDAMENTAL = -25.0, -8.0  # dB, as a share of all the power


def long_term_spectrum(samples: Floats, speech: Mask) -> Floats:
    """The mean power at each of `HERTZ`, over the frames that `speech` marks."""
    peak = max(np.abs(samples).max(), np.float32(1e-20))
    frames = split_frames(samples / peak)[speech]
    power = np.abs(scipy.fft.rfft(frames * np.hanning(FRAME).astype(np.float32))) ** 2  # (frames, bins)
    return np.asarray(np.mean(power, axis=0) + 1e-20)


def narrowband(spectrum: Floats) -> float:
    """1 for a sound that ends at about 4 kHz, 0 for one that has its treble, and in between for a dull one."""
    treble = _decibels(_band(spectrum, TREBLE).mean() / _band(spectrum, PRESENCE).mean())
    return float(np.interp(treble, [NO_TREBLE, FULL_TREBLE], [1, 0]))


def probability_of_speech(spectrum: Floats, confidence: Floats) -> float:
    """From the phrase's spectrum and the segmenter's `confidence` in each of its frames.

    The segmenter takes a bark or a cry for speech, but is never sure of it, and their pitch lies above a voice's.
    """
    at_its_surest = min(float(np.quantile(confidence, SUREST_QUANTILE)), HIGHEST_CONFIDENCE)
    fundamental = _decibels(_band(spectrum, FUNDAMENTAL).sum() / spectrum.sum())
    fundamental = float(np.clip(fundamental, LEAST_FUNDAMENTAL, ENOUGH_FUNDAMENTAL))
    log_odds = PER_LOGIT * scipy.special.logit(at_its_surest) + PER_DECIBEL * fundamental + INTERCEPT
    return float(scipy.special.expit(log_odds))


def _band(spectrum: Floats, band: tuple[int, int]) -> Floats:
    low, high = band
    return np.asarray(spectrum[(low < HERTZ) & (high > HERTZ)])


def _decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio))
