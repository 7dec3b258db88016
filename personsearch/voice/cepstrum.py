"""MFCCs and the spectrograms behind them, by librosa (Goldmann et al., speaker description).

Sound is mono at `RATE`. Every result has a row for each frame, and row i is centred on time i * hop.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.retrieval.descriptors import HOP as HOP

Floats = NDArray[np.float32]

RATE = 16_000
WINDOW = 0.04  # seconds, as in the paper
FRAME = round(WINDOW * RATE)  # samples in a frame
STEP = round(HOP * RATE)  # samples from one frame to the next
BANDS = 40
COEFFICIENTS = 13
BLOCK = 1024  # frames worked on at once, so that the spectra of a long recording are never all in memory
_RANGE = 80.0  # dB kept below the loudest band
_LOADING = threading.Lock()


@dataclass(frozen=True)
class MfccSteps:
    """Every stage on the way to the MFCCs, one row to a frame: `windowed` samples, `power`, `mel` in dB and `mfcc`."""

    windowed: Floats
    power: Floats
    mel: Floats
    mfcc: Floats


def mfcc(
    samples: Floats, coefficients: int = COEFFICIENTS, window: float = WINDOW, hop: float = HOP, bands: int = BANDS
) -> Floats:
    """The MFCCs of `samples`, as (frames, coefficients). Coefficient 0 is the loudness; the rest do not depend on it.

    `window` is the length of a Hamming frame and `hop` the step between frames, both in seconds. `bands` is the
    number of mel filters. The defaults are those of every index.

    >>> from personsearch import voice
    >>> second = np.random.default_rng(0).normal(size=voice.RATE).astype(np.float32)
    >>> voice.mfcc(second).shape, voice.mfcc(second, coefficients=20, window=0.025, hop=0.01).shape
    ((51, 13), (101, 20))
    """
    if not 1 <= coefficients <= bands:
        raise InputError(f"coefficients must be from 1 to the number of bands, {bands}, not {coefficients}.")
    return _cepstrum(mel_spectrogram(samples, window, hop, bands), coefficients)


def mel_spectrogram(samples: Floats, window: float = WINDOW, hop: float = HOP, bands: int = BANDS) -> Floats:
    """The level of each mel band in dB, as (frames, bands). The arguments are those of `mfcc`.

    >>> from personsearch.voice.cepstrum import mel_spectrogram
    >>> mel_spectrogram(np.ones(1600, np.float32), bands=24).shape
    (6, 24)
    """
    if not (1 <= window * RATE < np.inf and 1 <= hop * RATE < np.inf and bands >= 1):
        raise InputError(f"window and hop must be seconds above 0, and bands a count, not {window}, {hop} and {bands}.")
    if not len(samples):
        return np.zeros((0, bands), np.float32)
    frame, step = round(window * RATE), round(hop * RATE)
    padded = np.pad(_sound(samples), (frame // 2, frame - frame // 2))
    block_samples = (BLOCK - 1) * step + frame
    mel_power = []
    for start in range(0, len(padded) - frame + 1, BLOCK * step):
        power = _power(padded[start : start + block_samples], frame, step)  # (frames, bins)
        mel_power.append(power @ _mel_filters(frame, bands).T)
    return decibels(np.concatenate(mel_power))


def mfcc_steps(samples: Floats) -> MfccSteps:
    """The default MFCCs of `samples` with all that leads to them, for plotting. `power` is in steps of 25 Hz.

    >>> from personsearch import voice
    >>> steps = voice.mfcc_steps(np.ones(1600, np.float32))
    >>> steps.windowed.shape, steps.power.shape, steps.mel.shape, steps.mfcc.shape
    ((6, 640), (6, 321), (6, 40), (6, 13))
    """
    hamming = _librosa().filters.get_window("hamming", FRAME).astype(np.float32)
    windowed = split_frames(samples) * hamming
    power = _power(np.pad(_sound(samples), FRAME // 2), FRAME, STEP)[: len(windowed)]
    mel = mel_spectrogram(samples)
    return MfccSteps(windowed, power, mel, _cepstrum(mel, COEFFICIENTS))


def split_frames(samples: Floats) -> Floats:
    """Overlapping 40 ms frames, as a view of the padded sound. No sound gives no frames."""
    if not len(samples):
        return np.zeros((0, FRAME), np.float32)
    padded = np.pad(np.asarray(samples, np.float32), FRAME // 2)
    return sliding_window_view(padded, FRAME)[::STEP]


def decibels(power: Floats) -> Floats:
    """Power in dB, with a floor that follows the recording's level."""
    return np.asarray(_librosa().power_to_db(power, amin=1e-20, top_db=_RANGE), np.float32)


def mel_edges(bands: int = BANDS) -> NDArray[np.float64]:
    """The corners of `bands` triangular mel filters, in Hz."""
    return np.asarray(_librosa().mel_frequencies(bands + 2, fmax=RATE / 2))


def cosine_basis(coefficients: int = COEFFICIENTS, bands: int = BANDS) -> Floats:
    """The (coefficients, bands) matrix that takes mel levels to MFCCs. Its transpose gives the spectrum's outline."""
    return _cepstrum(np.eye(bands, dtype=np.float32), coefficients).T


def _sound(samples: Floats) -> Floats:
    sound = np.asarray(samples, np.float32)
    if sound.ndim != 1:
        raise InputError(f"Sound must be one channel of samples, not an array of shape {sound.shape}.")
    return sound if np.isfinite(sound).all() else np.nan_to_num(sound, posinf=0, neginf=0)


def _power(padded: Floats, frame: int, step: int) -> Floats:
    spectra = _librosa().stft(padded, n_fft=frame, hop_length=step, window="hamming", center=False).T
    return np.asarray(spectra.real**2 + spectra.imag**2, np.float32)


def _cepstrum(mel: Floats, coefficients: int) -> Floats:
    return np.ascontiguousarray(_librosa().feature.mfcc(S=mel.T, n_mfcc=coefficients).T, np.float32)


@cache
def _mel_filters(frame: int, bands: int) -> Floats:
    return np.asarray(_librosa().filters.mel(sr=RATE, n_fft=frame, n_mels=bands))


@cache
def _librosa() -> Any:
    """Loaded on first use, which takes a second.

    While it is imported, librosa has Numba compile functions that MFCCs never call: for 20 s after an installation,
    and a second more in every process. Here each is compiled when it is first called.
    """
    import librosa
    import numba

    with _LOADING:
        eager = {name: getattr(numba, name) for name in ("vectorize", "guvectorize")}
        vars(numba).update({name: partial(_deferred, decorator) for name, decorator in eager.items()})
        try:
            _ = librosa.feature.mfcc  # librosa imports its modules when they are first named
        finally:
            vars(numba).update(eager)
    return librosa


def _deferred(decorator: Callable[..., Any], *signatures: Any, **options: Any) -> Callable[..., Any]:
    """Stands in for one of Numba's decorators, and applies it only when the function is first called."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = cache(lambda: decorator(*signatures, **options)(function))
        return lambda *arguments, **named: compiled()(*arguments, **named)

    return decorate
