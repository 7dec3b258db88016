"""What each frame says about being speech: its level over the background, and whether it has a pitch that moves."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from personsearch.voice.cepstrum import FRAME, RATE, Floats, split_frames

_BLOCK = 400  # frames (8 s) over which the background is taken to be steady
_FFT = 2 * FRAME  # padded, to follow a harmonic that moves by less than a bin
_HERTZ = RATE / _FFT
_BINS = slice(0, 257)  # up to 3.2 kHz, which a telephone keeps too
_LOWEST = 8  # bins; below 100 Hz there is more rumble than voice
_PERIODS = slice(22, 210)  # in steps of 1 / 12,800 s: a pitch of 580 down to 60 Hz
_PITCH_STEP, _MOST_STEPS = 1.0075, 14  # a pitch is followed in steps of 0.75%, up to 11% in 40 ms


@dataclass(frozen=True)
class Cues:
    """One value for each frame in every field."""

    level: Floats  # dB of what rises above the background, on the recording's own scale
    contrast: Floats  # how far the spectrum as a whole stands above the background: about 0.6 for none
    comb: Floats  # how evenly spaced the spectrum's peaks are, as a pitch's harmonics are; 0 to 1
    match: Floats  # how well the peaks just before fit those just after, once stretched by the best amount; up to 1
    glide: Floats  # that amount, in steps of 0.75%


def cues(samples: Floats) -> Cues:
    """Measure every frame of `samples`, mono at `RATE`. The result does not depend on the gain."""
    peak = float(np.abs(samples).max(initial=0))
    frames = split_frames(samples / np.float32(peak) if peak else samples)
    blocks = [_measure(block) for block in np.array_split(frames, -(-len(frames) // _BLOCK) or 1) if len(block)]
    return Cues(*np.concatenate([np.zeros((5, 0), np.float32), *blocks], axis=1))


def background(power: Floats) -> Floats:
    """The steady part of each column: a low percentile over time, raised to the mean that noise would then have."""
    total = power.sum(axis=1)
    sounding = power[total >= 1e-9 * total.max()]  # digital silence says nothing about the room
    rank = len(sounding) // 5
    return np.asarray(1.8 * np.partition(uniform_filter1d(sounding, 5, axis=0), rank, axis=0)[rank].clip(min=0))


def _measure(frames: Floats) -> Floats:
    spectrum = rfft(frames * np.hanning(FRAME).astype(np.float32), _FFT)[:, _BINS]
    power = np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)
    noise = background(power) + 1e-8 * power.max() + 1e-12
    level = 10 * np.log10(np.maximum(power - 2 * noise, 0)[:, _LOWEST:].sum(axis=1) + 1e-12)
    contrast = uniform_filter1d(np.log1p(power / noise)[:, _LOWEST:].mean(axis=1), 3)
    peaks = _peaks(power, noise)
    return np.array([level, contrast, _comb(peaks), *_follow(peaks)], np.float32)


def _peaks(power: Floats, noise: Floats) -> Floats:
    """The spectrum's fine ripple, without the background or the outline that the vowel gives it."""
    floor = 2 * np.maximum(noise, uniform_filter1d(noise, 21)) + 1e-3 * power[:, _LOWEST:].max(axis=1, keepdims=True)
    heights = np.log1p(np.maximum(power - noise, 0) / floor)
    peaks = heights - uniform_filter1d(heights, 25, axis=1)
    peaks[:, : _LOWEST - 2] = 0
    return np.asarray(peaks, np.float32)


def _comb(peaks: Floats) -> Floats:
    """The cepstral peak, averaged over three frames at nearly one period: noise has one too, but never for long."""
    kilohertz = np.arange(peaks.shape[1]) * _HERTZ / 1000
    weights = ((1 + kilohertz**2) ** -0.5).astype(np.float32)  # low harmonics are clearest
    weighted = peaks * weights
    weighted /= np.sqrt((weighted**2).sum(axis=1, keepdims=True) + 0.03 * weights @ weights)
    cepstrum = irfft(weighted, 1024)[:, _PERIODS] * np.float32(512 / np.sqrt(128))
    nearly = np.pad(maximum_filter1d(cepstrum, 7, mode="constant"), ((1, 1), (0, 0)))
    return np.asarray((nearly[:-2] + cepstrum + nearly[2:]).max(axis=1) / 3)


def _follow(peaks: Floats) -> tuple[Floats, Floats]:
    """Compare the frames on either side of each, which share no sample. On a logarithmic axis a change of pitch moves
    all harmonics by the same distance."""
    bins = 125 / _HERTZ * _PITCH_STEP ** np.arange(400, dtype=np.float32)  # 125 Hz to 2.5 kHz
    below = bins.astype(int)
    part = bins % 1
    stretched = (peaks[:, below] * (1 - part) + peaks[:, below + 1] * part) * np.sqrt(bins)
    stretched = np.pad(stretched / (np.linalg.norm(stretched, axis=1, keepdims=True) + 1e-12), ((1, 1), (0, 0)))
    before = stretched[:-2, _MOST_STEPS:-_MOST_STEPS]
    after = np.lib.stride_tricks.sliding_window_view(stretched[2:], before.shape[1], axis=1)
    fits = np.einsum("tsf,tf->ts", after, before)
    return fits.max(axis=1), np.abs(fits.argmax(axis=1) - _MOST_STEPS).astype(np.float32)
