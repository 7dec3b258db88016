"""Which frames are speech, and how clean it is.

Speech has a pitch, which noise lacks. Its pitch glides and its loudness dips between syllables, where music and
machines hold their notes. Its loudest moments are vowels, with one clear pitch, where a band's are drums and chords.
No single frame shows all that, so each is judged with the seconds around it.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from personsearch.voice.cepstrum import HOP, Floats, mel_spectrogram
from personsearch.voice.cues import Cues, background, cues

Mask = NDArray[np.bool_]

_CONTEXT = 1.5  # seconds on either side
_TUNE = 2.5  # likewise, for telling music, which has its moments of gliding too
_CONSONANT = 0.3  # seconds that a sound without pitch may lie from a vowel
_DEPTH = 30.0  # dB under the loudest sound nearby at which a frame counts as a pause
_ABOVE_NOISE = 0.68  # `Cues.contrast` that steady noise does not reach
_VOICED = 0.48  # `comb` + `match` / 2 that bursts of noise seldom reach
_GLIDING = 0.2  # the least share of pitched frames that glide: about 0.85 in speech and 0.05 in a melody
_DIPS = 2.5  # dB, the least standard deviation of the level
_LOUD = 10.0  # dB under the loudest sound nearby
_CLEAR = 0.23  # the least mean `comb` of loud frames: about 0.35 in speech and 0.17 in music for several instruments
_BUSY = 0.5  # the share of sounding frames under which less is asked, since speech half lost in noise is unclear too


def speech_frames(samples: Floats) -> Mask:
    """For each 20 ms frame of `samples`, whether someone speaks in it. Silence, noise and music are not speech.

    >>> from personsearch import voice
    >>> hum = np.sin(2 * np.pi * 220 * np.arange(voice.RATE) / voice.RATE).astype(np.float32)
    >>> int(voice.speech_frames(hum).sum())
    0
    """
    cue = cues(samples)
    if not len(cue.level):
        return np.zeros(0, bool)
    floor = _around(cue.level, _CONTEXT, -np.inf).max(axis=1) - _DEPTH
    sounding = (cue.level > floor) & (cue.contrast > _ABOVE_NOISE)
    voiced = sounding & (cue.comb + cue.match / 2 > _VOICED)
    followed = sounding & (cue.match > 0.45)
    gliding = _count(followed & (cue.glide >= 2), _TUNE)
    held = _count(followed & (cue.glide == 0), _TUNE)
    dips = np.nanstd(_around(np.maximum(cue.level, floor), _CONTEXT, np.nan), axis=1)
    talk = (_count(voiced, _CONTEXT) >= 2) & (gliding > _GLIDING * (gliding + held)) & (dips > _DIPS)
    vowels = _loudest_are_vowels(cue, sounding, sounding & (cue.level > floor + _DEPTH - _LOUD))
    return np.asarray(sounding & talk & vowels & widen(voiced, _CONSONANT))


def speech_quality(samples: Floats, speech: Mask) -> float:
    """From 0 to 1: the share of the spectrum in which the `speech` frames of `samples` stand clear of the background.

    >>> from personsearch import voice
    >>> hiss = np.random.default_rng(0).normal(size=voice.RATE).astype(np.float32)
    >>> voice.speech_quality(hiss, np.ones(51, bool)) < 0.1
    True
    """
    if not speech.any():
        return 0.0
    power = np.asarray(10 ** (mel_spectrogram(samples) / 10), np.float32)
    ratio = 10 * np.log10(power[speech].mean(axis=0) / background(power))
    return float(np.clip(ratio / 30, 0, 1).mean())


def widen(mask: Mask, seconds: float) -> Mask:
    """True for the frames that lie within `seconds` of a true one."""
    return _count(mask, seconds) > 0


def _loudest_are_vowels(cue: Cues, sounding: Mask, loud: Mask) -> Mask:
    """Whether the loud frames around each have one clear pitch that is not held."""
    if len(loud) * HOP < _CONTEXT:  # a single word would fail by chance
        return np.ones_like(loud)
    clarity = _around(cue.comb * (loud & (cue.glide > 0)), _TUNE, 0).sum(axis=1)
    busy = _count(sounding, _TUNE) / _count(np.ones_like(sounding), _TUNE)
    return np.asarray(clarity > _CLEAR * np.minimum(1, busy / _BUSY) * _count(loud, _TUNE))


def _around(values: NDArray[Any], seconds: float, beyond: float) -> NDArray[Any]:
    """A row for each frame, with the values up to `seconds` on either side of it."""
    reach = round(seconds / HOP)
    return sliding_window_view(np.pad(values, reach, constant_values=beyond), 2 * reach + 1)


def _count(mask: Mask, seconds: float) -> NDArray[np.int64]:
    return np.asarray(_around(mask, seconds, False).sum(axis=1))
