"""Made-up words in a person's voice: a glottal source and noise, through moving formants."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from personsearch.datasets.studio.people import Voice

Sound = NDArray[np.float32]

RATE = 16000  # samples a second
STEP = 160  # samples for which the vocal tract holds still
WINDOW = 2 * STEP
FFT_SIZE = 4 * STEP  # leaves room for the formants to ring

# The first three formants in Hz, then the strength of the voicing, of the hiss, and the hiss's centre in Hz.
VOWELS = np.array(
    [
        (730, 1150, 2500, 1.0, 0, 4000),  # a
        (500, 1800, 2500, 0.9, 0, 4000),  # e
        (310, 2200, 2950, 0.75, 0, 4000),  # i
        (520, 900, 2450, 0.9, 0, 4000),  # o
        (340, 950, 2300, 0.75, 0, 4000),  # u
    ]
)
CONSONANTS = np.array(
    [
        (250, 1000, 2200, 0.3, 0, 4000),  # m
        (250, 1600, 2600, 0.3, 0, 4000),  # n
        (340, 1150, 2800, 0.42, 0, 4000),  # l
        (300, 700, 2200, 0.35, 0, 4000),  # w
        (200, 900, 2100, 0.05, 0, 4000),  # b
        (200, 1700, 2600, 0.05, 0.02, 3500),  # d
        (320, 1500, 2600, 0, 0.14, 5500),  # s
        (300, 1850, 2600, 0, 0.14, 3000),  # sh
        (300, 1700, 2600, 0, 0.05, 4200),  # t
        (300, 1900, 2300, 0, 0.05, 1900),  # k
    ]
)
PAUSE = np.array((500, 1500, 2500, 0, 0, 4000))
HIGHER_FORMANTS = (3500, 4400)  # Hz: the fourth and fifth, which are the same for every sound
BANDWIDTHS = (80, 100, 150, 220, 280)  # Hz, of the five formants


@dataclass(frozen=True)
class Utterance:
    samples: Sound
    jaw: NDArray[np.float64]  # how open the mouth is, from 0 to 1, every STEP samples


def speak(voice: Voice, seconds: float, rng: np.random.Generator) -> Utterance:
    """So many `seconds` of made-up words in this `voice`, and how the jaw moves with them."""
    steps = round(seconds * RATE / STEP)
    score = _score(voice, steps, rng)
    formants = np.column_stack([score[:, :3], np.tile(HIGHER_FORMANTS, (steps, 1))]) * voice.formants
    voicing, hiss, hiss_centre, accent = score[:, 3:].T
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE).astype(np.float32)

    noise = _spectra(rng.standard_normal(steps * STEP))
    source = _spectra(_pulses(voice, accent, rng)) + voice.breath * noise * np.minimum(hertz / 1500, 1.5)
    voiced = source * _tract(hertz, formants) / (1 + 1j * hertz / voice.brightness) / (1 + 1j * hertz / 400)
    unvoiced = noise * np.exp(-(((hertz - hiss_centre[:, None] * voice.formants[2]) / 1100) ** 2))
    spectra = sum(
        part * (strength / np.linalg.norm(part, axis=1))[:, None]
        for part, strength in ((voiced, voicing), (unvoiced, hiss))
    )
    samples = _overlap_add(np.fft.irfft(spectra))
    jaw = np.clip((score[:, 0] - 220) / 450, 0, 1) * np.minimum(1.3 * voicing, 1)
    return Utterance((0.08 * samples / samples.std()).astype(np.float32), jaw)


def _score(voice: Voice, steps: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """A row of VOWELS or CONSONANTS for each step, and the pitch accent, with glides between them."""
    rows = [np.append(PAUSE, 0)] * int(rng.integers(8, 16))
    vowels: list[int] = []
    while len(rows) < steps - 30:
        for place in range(rng.integers(1, 4)):  # the syllables of a word, of which the first is stressed
            vowels = vowels or list(rng.permutation(len(VOWELS)))  # in turn, so that short clips sound alike
            length = RATE / STEP / voice.pace * rng.uniform(0.75, 1.2) * (0.85 if place else 1.15)
            accent = rng.normal(-0.4 if place else 0.7, 0.35)
            vowel = VOWELS[vowels.pop()] * (1, 1, 1, rng.uniform(0.55, 0.85) if place else 1, 1, 1)
            if len(rows) + length < steps - 6:
                rows += [np.append(rng.choice(CONSONANTS), accent)] * round(0.36 * length)
                rows += [np.append(vowel, accent)] * round(0.64 * length)
        rows += [np.append(PAUSE, 0)] * int(rng.choice([1, 2, 5, 14]))
    held = np.array((rows + [np.append(PAUSE, 0)] * steps)[:steps])
    glides = (7, 9, 9, 4, 3, 3, 17)  # steps: the tongue and the pitch move more slowly than the voicing
    return np.column_stack([_smooth(column, width) for column, width in zip(held.T, glides, strict=True)])


def _smooth(values: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    """A moving average under a Hann window of `width` steps."""
    kernel = np.hanning(width + 2)[1:-1]
    return np.convolve(np.pad(values, (width // 2, (width - 1) // 2), "edge"), kernel / kernel.sum(), "valid")


def _pulses(voice: Voice, accent: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """Every harmonic of the pitch below the Nyquist frequency, equally strong."""
    time = np.arange(len(accent)) * STEP / RATE
    falling = 0.5 - (time % 3.2) / 3.2  # pitch sinks through a phrase
    semitones = voice.melody * (accent + _smooth(falling, 15)) + voice.tremor * np.sin(2 * np.pi * 6 * time)
    semitones += rng.normal(0, 0.5) + rng.normal(0, 0.12, len(time))
    pitch = np.interp(np.arange(len(time) * STEP) / RATE, time, voice.pitch * 2 ** (semitones / 12))
    half_phase = np.pi * (np.cumsum(pitch / RATE) % 1) + 1e-9
    harmonics = np.floor(0.48 * RATE / pitch)
    return np.asarray((np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase) - 1) / np.sqrt(2 * harmonics))


def _tract(hertz: NDArray[np.float32], formants: NDArray[np.float64]) -> NDArray[np.complex64]:
    """The response of a chain of two-pole resonators at each step."""
    delay = np.exp(-2j * np.pi * hertz / RATE).astype(np.complex64)
    poles = np.ones((len(formants), len(hertz)), np.complex64)
    for centres, bandwidth in zip(formants.T.astype(np.float32), BANDWIDTHS, strict=True):
        radius = float(np.exp(-np.pi * bandwidth / RATE))
        poles *= 1 + radius**2 * delay**2 - 2 * radius * np.cos(2 * np.pi * centres / RATE)[:, None] * delay
    return np.asarray(1 / poles, np.complex64)


def _spectra(samples: NDArray[np.float64]) -> NDArray[np.complex64]:
    """(steps, frequencies): the short-time Fourier transform, under a Hann window."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, STEP // 2), WINDOW)[::STEP]
    return np.fft.rfft((frames * np.hanning(WINDOW + 1)[:-1]).astype(np.float32), FFT_SIZE).astype(np.complex64)


def _overlap_add(frames: NDArray[np.float64]) -> NDArray[np.float64]:
    """One signal from `frames` that start STEP samples apart, which undoes the framing of `_spectra`."""
    total = np.zeros((len(frames) + FFT_SIZE // STEP, STEP))
    for part in range(FFT_SIZE // STEP):
        total[part : part + len(frames)] += frames[:, part * STEP : (part + 1) * STEP]
    return total.ravel()[STEP // 2 :][: len(frames) * STEP]
