"""Who speaks when within ten seconds of sound, from pyannote's segmentation network."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from personsearch.networks import Network
from personsearch.voice.cepstrum import HOP, RATE, Floats
from personsearch.voice.speech import Mask

WINDOW, CONTEXT = 10.0, 1.0  # seconds: what the network hears at once, and how much of each end serves as context only
FIRST_OUTPUT, OUTPUT_STEP = 495, 270  # samples
# The network's seven classes: nobody, each of three speakers, and each pair of them.
SPEAKERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)


class Segmenter:
    def __init__(self, model: Path) -> None:
        self._network = Network(model)

    def __call__(self, samples: Floats) -> Iterator[tuple[int, Mask]]:
        """Each window's first frame, and who talks in its frames. The three speakers are the window's own."""
        seconds, frames = len(samples) / RATE, 1 + int(len(samples) / RATE / HOP)
        count = max(1, int(np.ceil((seconds - 2 * CONTEXT) / (WINDOW - 2 * CONTEXT))))
        starts = np.linspace(0, max(0.0, seconds - WINDOW), count)
        seams = np.round((starts[:-1] + starts[1:] + WINDOW) / 2 / HOP).astype(int)
        for start, (first, last) in zip(starts, pairwise([0, *seams.tolist(), frames]), strict=True):
            window = samples[round(start * RATE) :][: round(WINDOW * RATE)]
            window = np.resize(window, max(len(window), RATE))  # the network normalises over time
            classes = self._network(window[None, None] / max(np.abs(window).max(), 1e-20))[0].argmax(axis=1)
            at = ((np.arange(first, last) * HOP - start) * RATE - FIRST_OUTPUT) / OUTPUT_STEP
            yield first, SPEAKERS[classes[at.round().astype(int).clip(0, len(classes) - 1)]] > 0
