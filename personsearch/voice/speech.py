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
_MUSIC_CONTEXT = 2.5  # likewise, for telling music, which has its moments of gliding too
_CONSONANT = 0.3  # seconds that a sound without pitch may lie from a vowel
_DEPTH = 30.0  # dB under the loudest sound nearby at which a frame counts as a pause
_ABOVE_NOISE = 0.68  # `Cues.contrast` that steady noise does not reach
_VOICED = 0.48  # `comb` + `match` / 2 that bursts of noise seldom reach
_LEAST_VOICED = 2  # frames with a pitch in the context
_SAME_HARMONICS = 0.45  # `Cues.match` above which a pitch counts as followed from one frame to the next
_LEAST_GLIDE = 2  # steps of `Cues.glide` that count as gliding; at 0 the pitch is held
_GLIDING = 0.2  # the least share of pitched frames that glide: about 0.85 in speech and 0.05 in a melody
_DIPS = 2.5  # dB, the least standard deviation of the level
_LOUD = 10.0  # dB under the loudest sound nearby
_CLEAR = 0.23  # the least mean `comb` of loud frames: about 0.35 in speech and 0.17 in music for several instruments
_BUSY = 0.5  # the share of sounding frames under which less is asked, since speech half lost in noise is unclear too
_CLEAN = 30  # dB above the background at which a mel band counts in full towards the quality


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
    loudest_nearby = _around(cue.level, _CONTEXT, beyond=-np.inf).max(axis=1)
    floor = loudest_nearby - _DEPTH
    sounding = (cue.level > floor) & (cue.contrast > _ABOVE_NOISE)
    voiced = sounding & (cue.comb + cue.match / 2 > _VOICED)
    loud = sounding & (cue.level > floor + _DEPTH - _LOUD)

    near_vowel = widen(voiced, _CONSONANT)
    has_pitch = _count(voiced, _CONTEXT) >= _LEAST_VOICED
    like_talk = has_pitch & _pitch_glides(cue, sounding) & _level_dips(cue, floor)
    return np.asarray(sounding & near_vowel & like_talk & _loudest_are_vowels(cue, sounding, loud))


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
    signal_to_noise = 10 * np.log10(power[speech].mean(axis=0) / background(power))  # (bands,), in dB
    return float(np.clip(signal_to_noise / _CLEAN, 0, 1).mean())


def widen(mask: Mask, seconds: float) -> Mask:
    """True for the frames that lie within `seconds` of a true one."""
    return _count(mask, seconds) > 0


def _pitch_glides(cue: Cues, sounding: Mask) -> Mask:
    """Whether the pitch around each frame glides often enough, rather than being held."""
    followed = sounding & (cue.match > _SAME_HARMONICS)
    gliding = _count(followed & (cue.glide >= _LEAST_GLIDE), _MUSIC_CONTEXT)
    held = _count(followed & (cue.glide == 0), _MUSIC_CONTEXT)
    return gliding > _GLIDING * (gliding + held)


def _level_dips(cue: Cues, floor: Floats) -> Mask:
    """Whether the level around each frame rises and falls, as it does with syllables."""
    levels = _around(np.maximum(cue.level, floor), _CONTEXT, beyond=np.nan)
    return np.asarray(np.nanstd(levels, axis=1) > _DIPS)


def _loudest_are_vowels(cue: Cues, sounding: Mask, loud: Mask) -> Mask:
    """Whether the loud frames around each have one clear pitch that is not held."""
    if len(loud) * HOP < _CONTEXT:  # a single word would fail by chance
        return np.ones_like(loud)
    loud_and_moving = loud & (cue.glide > 0)
    total_comb = _around(cue.comb * loud_and_moving, _MUSIC_CONTEXT, beyond=0).sum(axis=1)

    frames_around = _count(np.ones_like(sounding), _MUSIC_CONTEXT)  # fewer near the ends
    sounding_share = _count(sounding, _MUSIC_CONTEXT) / frames_around
    least_mean_comb = _CLEAR * np.minimum(1, sounding_share / _BUSY)
    return np.asarray(total_comb > least_mean_comb * _count(loud, _MUSIC_CONTEXT))


def _around(values: NDArray[Any], seconds: float, beyond: float) -> NDArray[Any]:
    """A row for each frame, with the values up to `seconds` on either side of it, and `beyond` past the ends."""
    reach = round(seconds / HOP)
    return sliding_window_view(np.pad(values, reach, constant_values=beyond), 2 * reach + 1)


def _count(mask: Mask, seconds: float) -> NDArray[np.int64]:
    """For each frame, how many within `seconds` of it are true."""
    return np.asarray(_around(mask, seconds, beyond=False).sum(axis=1))
