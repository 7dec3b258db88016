"""Synthetic sounds for the voice tests and benchmarks: a talker, and things that are not one."""

import numpy as np

RATE = 16_000
VOWELS = np.array([(730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480), (570, 840, 2410)])


def clock(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def scaled(samples, peak=0.3):
    return (samples * peak / np.abs(samples).max()).astype(np.float32)


def talker(seconds, pitch=120, tract=1.0, seed=0, intonation=0.15):
    """Syllables of gliding pitch through vowel formants, over faint hiss."""
    rng, parts = np.random.default_rng(seed), []
    while sum(map(len, parts)) < seconds * RATE:
        t = clock(rng.uniform(0.12, 0.24))
        contour = pitch * np.linspace(*rng.uniform(1 - intonation, 1 + intonation, 2), len(t))
        numbers = np.arange(1, 7000 // pitch)[:, None]
        formants = tract * np.append(VOWELS[rng.integers(len(VOWELS))], [3500, 4500])
        gains = (1 / (1 + ((numbers * contour.mean() - formants) / 90) ** 2)).sum(axis=1) / numbers[:, 0]
        wave = gains @ np.sin((numbers * 2 * np.pi * np.cumsum(contour) / RATE).astype(np.float32))
        parts += [scaled(wave * np.hanning(len(t)) ** 0.5), 0 * clock(rng.uniform(0.02, 0.08))]
    samples = np.concatenate(parts)[: round(seconds * RATE)]
    return scaled(samples + 3e-4 * rng.standard_normal(len(samples)))


def noise(seconds, slope=0.0, seed=0):
    """White noise at slope 0, pink at 1, brown at 2."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(round(seconds * RATE)))
    return scaled(np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 20 * seconds) ** (slope / 2)))


def tune(seconds, note=0.3, voices=1, partials=6, decay=4.0, vibrato=0.0, seed=0):
    """Random notes of a major scale, `voices` at a time."""
    rng, t = np.random.default_rng(seed), clock(note)
    bent = t + vibrato * np.sin(2 * np.pi * 5.5 * t) / (2 * np.pi * 5.5)
    notes = []
    for _ in range(int(seconds / note) + 1):
        pitches = 196 * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 11, 12, 14, 16], voices, replace=False) / 12)
        wave = sum(np.sin(2 * np.pi * k * pitch * bent) / k for pitch in pitches for k in range(1, partials + 1))
        notes.append(wave * np.exp(-decay * t) * np.minimum(1, np.minimum(t, note - t) / 0.01))
    return scaled(np.concatenate(notes)[: round(seconds * RATE)])


def not_speech(seconds=4.0, seed=0):
    """Sounds that must not be taken for a voice, by name."""
    t, hiss = clock(seconds), noise(seconds, seed=seed)
    drums = hiss * np.exp(-25 * (t % 0.25))
    return {
        "digital silence": np.zeros(len(t), np.float32),
        "constant": np.full(len(t), 0.2, np.float32),
        "white noise": hiss,
        "pink noise": noise(seconds, 1, seed),
        "brown noise": noise(seconds, 2, seed),
        "noise that swells like syllables": scaled(noise(seconds, 1, seed) * np.sin(2 * np.pi * 2 * t) ** 2),
        "noise after silence": scaled(hiss * (t > seconds / 2)),
        "drums": scaled(drums),
        "tone": scaled(np.sin(2 * np.pi * 1000 * t)),
        "beeps": scaled(np.sin(2 * np.pi * 440 * t) * (t % 0.5 < 0.25)),
        "siren": scaled(np.sin(2 * np.pi * 900 * t + 300 * np.sin(2 * np.pi * t))),
        "mains hum": scaled(sum(np.sin(2 * np.pi * 100 * k * t) / k for k in range(1, 20)) + 0.1 * hiss),
        "melody": tune(seconds, seed=seed),
        "fast melody": tune(seconds, note=0.125, decay=12, seed=seed),
        "plucked melody": tune(seconds, decay=15, seed=seed),
        "flute": tune(seconds, partials=1, decay=0, seed=seed),
        "violin": tune(seconds, note=0.5, partials=10, decay=0, vibrato=0.01, seed=seed),
        "chords": tune(seconds, note=0.5, voices=3, seed=seed),
        "band": scaled(tune(seconds, voices=3, seed=seed) + drums),
        "strings under loud drums": scaled(
            tune(seconds, note=0.25, voices=5, decay=6, vibrato=0.01, seed=seed)
            + 3 * noise(seconds, 1, seed) * np.exp(-15 * (t % 0.25))
        ),
    }
