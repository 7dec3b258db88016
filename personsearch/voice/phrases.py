"""Changes of speaker that BIC misses, as it does in noise and in meetings, from the neural voice encoder.

A long turn is cut at its pauses into phrases of about a second, and neighbours are merged, the most alike first. The
measure of "alike" comes from the turn itself, so no threshold belongs to one network's weights.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from personsearch.voice.cepstrum import HOP, STEP, Floats
from personsearch.voice.encoder import VoiceEncoder

Frames = NDArray[np.intp]

LONG_TURN = 250  # frames of speech; fewer give too few phrases to measure by
_SHORTEST, _LONGEST = 25, 60  # frames of speech in a phrase
_MARGIN = 10  # frames of sound on either side
_ONE_VOICE = 0.65  # of the likeness of the turn's most alike neighbours


def missed_changes(samples: Floats, turn: Frames, encoder: VoiceEncoder) -> list[float]:
    """The times at which another voice takes over within `turn`, which lists frames of speech."""
    if len(turn) < LONG_TURN:
        return []
    parts = phrases(turn)
    vectors = np.array([_embed(samples, part, encoder) for part in parts])
    return [(parts[at - 1][-1] + parts[at][0]) * HOP / 2 for at in new_voices(vectors, [len(part) for part in parts])]


def phrases(frames: Frames) -> list[Frames]:
    """Halve at the longest pause, or else in the middle, until every part is short."""
    if len(frames) <= _LONGEST:
        return [frames]
    pauses = np.diff(frames)[_SHORTEST - 1 : len(frames) - _SHORTEST]
    at = _SHORTEST + int(np.argmax(pauses - np.abs(np.linspace(-0.5, 0.5, len(pauses)))))
    return phrases(frames[:at]) + phrases(frames[at:])


def new_voices(vectors: Floats, lengths: list[int]) -> list[int]:
    """The phrases that start another voice. Two runs of phrases are as alike as their members are on average."""
    least = _ONE_VOICE * np.quantile(np.vecdot(vectors[:-1], vectors[1:]), 0.9)
    edges = list(range(len(vectors) + 1))
    while len(edges) > 2:
        means = np.array([np.average(vectors[a:b], axis=0, weights=lengths[a:b]) for a, b in pairwise(edges)])
        likeness = np.vecdot(means[:-1], means[1:])
        if likeness.max() < least:
            break
        del edges[1 + int(likeness.argmax())]
    return edges[1:-1]


def _embed(samples: Floats, phrase: Frames, encoder: VoiceEncoder) -> Floats:
    first = max(0, int(phrase[0]) - _MARGIN)
    spoken = np.isin(np.arange(first, phrase[-1] + _MARGIN), phrase)
    vector = encoder.embed(samples[first * STEP : (phrase[-1] + _MARGIN) * STEP], spoken)
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
