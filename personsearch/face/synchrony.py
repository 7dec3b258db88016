"""Whether a mouth moves, and whether it moves with the sound: the jaw drops as the voice gets louder."""

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.floating]

FEWEST_FRAMES = 6  # half a second
SYLLABLE = 1.7  # frames; slower changes are nods and phrasing, which any two faces share
PHONE = 1.0  # frames; only speech moves a mouth as quickly as this, and a smile does not
DELAYS = np.linspace(-0.5, 0.5, 51)  # seconds by which the sound may come after the picture
JITTER = 0.06  # seconds by which a mouth leads or trails its sound from one phrase to the next
IN_STEP = 0.5  # the share of files whose sound comes within `USUAL_DELAY` of their picture
USUAL_DELAY = 0.04  # seconds

# A speaker's correlation at the right delay.
SPEAKER_MEAN = 0.42
SPEAKER_DEVIATION = 0.14
CHANCE_VARIANCE = 1.3  # the variance of a chance correlation, times the number of frames
UNREADABLE = 0.2  # the share of speakers whose jaw shows nothing of it: turned away, covered or jerkily filmed


def quick_changes(signals: Floats, frames: float) -> Floats:
    """What is left of each row without its slow changes."""
    return np.asarray(signals - scipy.ndimage.gaussian_filter1d(signals, frames))


def motion(drops: Floats) -> float:
    """How far the jaw usually is from where it rests, in pixels of the mouth's patch. One jerk does not count."""
    opening = quick_changes(np.cumsum(drops), PHONE)
    return float(np.median(np.abs(opening)))


def correlations(times: Floats, drops: Floats, loudness: Floats, step: float) -> Floats:
    """Of the jaw's opening with the loudness, at each of `DELAYS`. `loudness` has a value every `step` s from 0."""
    frames = np.round((times + DELAYS[:, None]) / step).astype(int)  # (delays, times)
    heard = quick_changes(loudness[frames.clip(0, len(loudness) - 1)], SYLLABLE)
    opening = quick_changes(np.cumsum(drops), SYLLABLE)
    lengths = np.linalg.norm(heard, axis=1) * np.linalg.norm(opening)
    return np.asarray(heard @ opening / (lengths + 1e-9))


def evidence_of_speaking(correlation: Floats, frames: Floats) -> Floats:
    """For each mouth of one file, the log-likelihood ratio that it makes the sound, against moving by chance.

    `correlation` is (mouths, delays), and `frames` says over how many each row was taken. The file has one delay, which
    is not known. Each mouth is judged at the delays that the file's other mouths make likely, so that it cannot choose
    the one that flatters it.
    """
    evidence = _evidence_by_delay(correlation, frames)  # (mouths, delays)
    support = np.logaddexp(evidence, 0)  # a mouth is as likely to be a listener's, and then says nothing of the delay
    support_of_others = support.sum(axis=0) - support  # (mouths, delays)
    delay_by_others = scipy.special.softmax(_log_prior_of_delay() + support_of_others, axis=1)
    return np.asarray(scipy.special.logsumexp(evidence, b=delay_by_others, axis=1))


def _evidence_by_delay(correlation: Floats, frames: Floats) -> Floats:
    """(mouths, delays): each mouth's log-likelihood ratio, if the file's delay were known to be that one."""
    chance_variance = CHANCE_VARIANCE / frames[:, None]
    speaking = _log_gaussian(correlation, SPEAKER_MEAN, SPEAKER_DEVIATION**2 + chance_variance)
    by_chance = _log_gaussian(correlation, 0, chance_variance)
    # A speaker's jaw is either readable, or moves as if by chance, which is a ratio of 1.
    at_exact_delay = np.logaddexp(np.log(1 - UNREADABLE) + speaking - by_chance, np.log(UNREADABLE))
    log_jitter = _log_gaussian(DELAYS[:, None], DELAYS, JITTER**2)  # (the file's delay, the phrase's)
    jitter = scipy.special.softmax(log_jitter, axis=1)
    return np.asarray(scipy.special.logsumexp(at_exact_delay[:, None], b=jitter, axis=2))


def _log_prior_of_delay() -> Floats:
    """(delays,): a file is either about in step, or has any delay."""
    in_step = scipy.special.softmax(_log_gaussian(DELAYS, 0, USUAL_DELAY**2))
    return np.asarray(np.log(IN_STEP * in_step + (1 - IN_STEP) / len(DELAYS)))


def _log_gaussian(value: Floats, mean: Floats | float, variance: Floats | float) -> Floats:
    """The log density, but for a constant."""
    return np.asarray(-((value - mean) ** 2 / variance + np.log(variance)) / 2)
