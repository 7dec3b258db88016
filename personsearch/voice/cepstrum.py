"""Mel frequency cepstral coefficients, one step to a function (Goldmann et al., speaker description)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

RATE = 16_000
HOP = 0.02
FRAME = 640  # samples: the paper's 40 ms
STEP = round(HOP * RATE)
BANDS = 40
COEFFICIENTS = 13
BLOCK = 1024  # frames worked on at once, so that the spectra of a long recording are never all in memory
_RANGE = 80.0  # dB kept below the loudest band


@dataclass(frozen=True)
class MfccSteps:
    """Every stage on the way to the MFCCs, one row to a frame."""

    windowed: Floats
    power: Floats
    mel: Floats  # in dB
    mfcc: Floats


def split_frames(samples: Floats) -> Floats:
    """Overlapping 40 ms frames, as a view of the padded sound. No sound gives no frames."""
    if not len(samples):
        return np.zeros((0, FRAME), np.float32)
    return sliding_window_view(np.pad(np.asarray(samples, np.float32), FRAME // 2), FRAME)[::STEP]


def apply_window(frames: Floats) -> Floats:
    """Fade each frame's edges with a Hamming window, or their jumps would smear the spectrum."""
    return frames * np.hamming(FRAME + 1)[:-1].astype(np.float32)


def power_spectrum(windowed: Floats) -> Floats:
    """The power in each 25 Hz step from 0 to 8 kHz."""
    spectrum = np.fft.rfft(windowed)
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)


def mel_edges() -> NDArray[np.float64]:
    """The filters' corners in Hz, on Slaney's mel scale: evenly spaced up to 1 kHz (15 mel), then by equal ratios."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, BANDS + 2)
    return np.asarray(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15))))


@cache
def mel_filters() -> Floats:
    """Triangular filters of equal area, (bands, frequencies)."""
    edges, frequencies = mel_edges(), np.fft.rfftfreq(FRAME, 1 / RATE)
    triangles = [np.interp(frequencies, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.array(triangles) * (2 / (edges[2:] - edges[:-2]))[:, None], np.float32)


def decibels(power: Floats) -> Floats:
    """Power on the ear's logarithmic scale, with a floor that follows the recording's level."""
    level = 10 * np.log10(np.maximum(power, 1e-20))
    return np.asarray(np.maximum(level, level.max(initial=-np.inf) - _RANGE), np.float32)


def cosine_basis() -> Floats:
    """The slowest 13 waves of the orthonormal DCT-II, (coefficients, bands): a spectrum's outline without its pitch."""
    basis = np.sqrt(2 / BANDS) * np.cos(np.pi / BANDS * np.outer(np.arange(COEFFICIENTS), np.arange(BANDS) + 0.5))
    basis[0] /= np.sqrt(2)
    return np.asarray(basis, np.float32)


def mfcc_steps(samples: Floats) -> MfccSteps:
    """The MFCCs with all that leads to them, for plotting."""
    windowed = apply_window(split_frames(samples))
    power = power_spectrum(windowed)
    mel = decibels(power @ mel_filters().T)
    return MfccSteps(windowed, power, mel, mel @ cosine_basis().T)


def mel_spectrogram(samples: Floats) -> Floats:
    """The level of each mel band in each frame, in dB."""
    frames = split_frames(samples)
    power = np.empty((len(frames), BANDS), np.float32)
    for first in range(0, len(frames), BLOCK):
        power[first : first + BLOCK] = power_spectrum(apply_window(frames[first : first + BLOCK])) @ mel_filters().T
    return decibels(power)


def mfcc(samples: Floats) -> Floats:
    """13 coefficients for each frame. Coefficient 0 is the loudness; the others do not depend on it."""
    return mel_spectrogram(samples) @ cosine_basis().T
