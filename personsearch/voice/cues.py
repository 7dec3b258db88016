"""What each frame says about being speech: its level over the background, and whether it has a pitch that moves."""

import math
from dataclasses import dataclass, fields

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from personsearch.voice.cepstrum import FRAME, RATE, Floats, split_frames

# The spectrum
_BLOCK = 400  # frames (8 s) over which the background is taken to be steady
_FFT = 2 * FRAME  # padded, to follow a harmonic that moves by less than a bin
_HERTZ_PER_BIN = RATE / _FFT
_BINS = slice(0, 257)  # up to 3.2 kHz, which a telephone keeps too
_LOWEST_BIN = 8  # below 100 Hz there is more rumble than voice
_TINY = 1e-12  # keeps logarithms and quotients finite

# The background
_DIGITAL_SILENCE = 1e-9  # of the loudest frame's power; a frame under it says nothing about the room
_BACKGROUND_FRAMES = 5  # over which the power is averaged first
_QUIETEST_PART = 5  # the background is read at the top of the quietest fifth of the frames
_PERCENTILE_TO_MEAN = 1.8  # the mean power of noise over its power at that percentile
_LEAST_NOISE = 1e-8  # of the block's greatest power
_NOISE_MARGIN = 2  # power counts where it is this many times the background's
_CONTRAST_FRAMES = 3  # over which the contrast is averaged

# The harmonics
_NOISE_BINS = 21  # over which the background is averaged, to give a floor under the peaks
_LEAST_PEAK = 1e-3  # of the power in the frame's strongest bin; it is added to that floor
_OUTLINE_BINS = 25  # over which the spectrum is averaged, to give its outline
_LOWEST_PEAK_BIN = _LOWEST_BIN - 2

# The comb
_FAINT_RIPPLE = 0.03  # a mean square that is added before normalising, so that a faint ripple stays faint
_CEPSTRUM_SIZE = 1024
_CEPSTRUM_GAIN = np.float32(512 / np.sqrt(128))  # brings the cepstral peak to the scale of `Cues.comb`
_PERIODS = slice(22, 210)  # in steps of 1 / 12,800 s: a pitch of 580 down to 60 Hz
_NEAR_PERIODS = 7  # so many neighbouring steps count as nearly one period

# The glide
_PITCH_STEP = 1.0075  # a pitch is followed in steps of 0.75%
_MOST_STEPS = 14  # up to 11% in 40 ms
_LOG_AXIS_START = 125  # Hz
_LOG_AXIS_STEPS = 400  # up to 2.5 kHz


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
    if not len(frames):
        return Cues(*np.zeros((len(fields(Cues)), 0), np.float32))
    blocks = np.array_split(frames, math.ceil(len(frames) / _BLOCK))
    return Cues(*np.concatenate([_measure(block) for block in blocks], axis=1))


def background(power: Floats) -> Floats:
    """The steady part of each column: a low percentile over time, raised to the mean that noise would then have."""
    frame_power = power.sum(axis=1)
    sounding = power[frame_power >= _DIGITAL_SILENCE * frame_power.max()]  # (frames, bins)
    smoothed = scipy.ndimage.uniform_filter1d(sounding, _BACKGROUND_FRAMES, axis=0)
    rank = len(sounding) // _QUIETEST_PART
    low_percentile = np.partition(smoothed, rank, axis=0)[rank]  # (bins,)
    return np.asarray(_PERCENTILE_TO_MEAN * low_percentile.clip(min=0))


def _measure(frames: Floats) -> Floats:
    """The cues of one block, as (cues, frames), in the order of the fields of `Cues`."""
    spectrum = scipy.fft.rfft(frames * np.hanning(FRAME).astype(np.float32), _FFT)[:, _BINS]
    power = np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)  # (frames, bins)
    noise = background(power) + _LEAST_NOISE * power.max() + _TINY  # (bins,)

    above_noise = np.maximum(power - _NOISE_MARGIN * noise, 0)
    level = 10 * np.log10(above_noise[:, _LOWEST_BIN:].sum(axis=1) + _TINY)

    bin_contrast = np.log1p(power / noise)
    contrast = scipy.ndimage.uniform_filter1d(bin_contrast[:, _LOWEST_BIN:].mean(axis=1), _CONTRAST_FRAMES)

    peaks = _peaks(power, noise)
    comb = _comb(peaks)
    match, glide = _match_and_glide(peaks)
    return np.array([level, contrast, comb, match, glide], np.float32)


def _peaks(power: Floats, noise: Floats) -> Floats:
    """The spectrum's fine ripple, without the background or the outline that the vowel gives it."""
    broad_noise = np.maximum(noise, scipy.ndimage.uniform_filter1d(noise, _NOISE_BINS))  # (bins,)
    strongest = power[:, _LOWEST_BIN:].max(axis=1, keepdims=True)  # (frames, 1)
    floor = _NOISE_MARGIN * broad_noise + _LEAST_PEAK * strongest
    heights = np.log1p(np.maximum(power - noise, 0) / floor)  # (frames, bins)
    outline = scipy.ndimage.uniform_filter1d(heights, _OUTLINE_BINS, axis=1)
    peaks = heights - outline
    peaks[:, :_LOWEST_PEAK_BIN] = 0
    return np.asarray(peaks, np.float32)


def _comb(peaks: Floats) -> Floats:
    """The cepstral peak, averaged over three frames at nearly one period: noise has one too, but never for long."""
    kilohertz = np.arange(peaks.shape[1]) * _HERTZ_PER_BIN / 1000
    weights = ((1 + kilohertz**2) ** -0.5).astype(np.float32)  # low harmonics are clearest
    weighted = peaks * weights
    energy = (weighted**2).sum(axis=1, keepdims=True)
    faint_energy = (_FAINT_RIPPLE * weights) @ weights
    weighted /= np.sqrt(energy + faint_energy)

    cepstrum = scipy.fft.irfft(weighted, _CEPSTRUM_SIZE)[:, _PERIODS] * _CEPSTRUM_GAIN  # (frames, periods)
    best_nearby = scipy.ndimage.maximum_filter1d(cepstrum, _NEAR_PERIODS, mode="constant")
    before, after = _neighbours(best_nearby)
    return np.asarray((before + cepstrum + after).max(axis=1) / 3)


def _match_and_glide(peaks: Floats) -> tuple[Floats, Floats]:
    """Compare the frames on either side of each, which share no sample.

    On a logarithmic axis a change of pitch moves all harmonics by the same distance, so one frame is slid along the
    other to find where they fit best.
    """
    before, after = _neighbours(_on_log_axis(peaks))
    middle = before[:, _MOST_STEPS:-_MOST_STEPS]  # (frames, frequencies)
    shifted = sliding_window_view(after, middle.shape[1], axis=1)  # (frames, shifts, frequencies)
    fits = np.einsum("tsf,tf->ts", shifted, middle)  # (frames, shifts)
    best_shift = fits.argmax(axis=1) - _MOST_STEPS
    return fits.max(axis=1), np.abs(best_shift).astype(np.float32)


def _on_log_axis(peaks: Floats) -> Floats:
    """Each frame's peaks, interpolated at frequencies one `_PITCH_STEP` apart and scaled to length 1."""
    steps = np.arange(_LOG_AXIS_STEPS, dtype=np.float32)
    bins = _LOG_AXIS_START / _HERTZ_PER_BIN * _PITCH_STEP**steps
    below = bins.astype(int)
    fraction = bins % 1
    interpolated = peaks[:, below] * (1 - fraction) + peaks[:, below + 1] * fraction
    weighted = interpolated * np.sqrt(bins)
    return np.asarray(weighted / (np.linalg.norm(weighted, axis=1, keepdims=True) + _TINY))


def _neighbours(rows: Floats) -> tuple[Floats, Floats]:
    """For each row, the one before it and the one after it. Beyond the ends there are zeros."""
    padded = np.pad(rows, ((1, 1), (0, 0)))
    return padded[:-2], padded[2:]
