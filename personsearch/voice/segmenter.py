"""Who speaks when, from pyannote's segmentation network, which hears ten seconds at a time."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects, label
from scipy.special import softmax

from personsearch.networks import Network
from personsearch.voice.cepstrum import HOP, RATE, STEP, Floats
from personsearch.voice.phrases import Frames
from personsearch.voice.speech import Mask

WINDOW, CONTEXT = 10.0, 1.0  # seconds: what the network hears at once, and how much of each end serves as context only
FIRST_OUTPUT, OUTPUT_STEP = 495, 270  # samples
# The network's seven classes: nobody, each of three speakers, and each pair of them.
SPEAKERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], bool)
UNSURE = 0.15, 0.9  # probabilities of speech between which the network is in doubt
LONG_DOUBT = round(1.5 / HOP)  # frames of that, which get a second hearing


class Segmentation(NamedTuple):
    speakers: list[Frames]  # the frames of each. A speaker is known within a window, and while they keep talking.
    confidence: Floats  # by frame, the probability that anyone speaks


class Segmenter:
    def __init__(self, model: Path) -> None:
        self._network = Network(model)

    def __call__(self, samples: Floats) -> Segmentation:
        """Beside a loud voice the network is unsure of a soft one, so it hears each long doubt again on its own."""
        speakers, confidence = self._segmented(samples)
        doubts, _ = label((confidence > UNSURE[0]) & (confidence < UNSURE[1]))
        for (doubt,) in find_objects(doubts):
            if not LONG_DOUBT <= doubt.stop - doubt.start < len(confidence) / 2:
                continue
            again = self._segmented(samples[doubt.start * STEP : doubt.stop * STEP - 1])
            if again.confidence.mean() > UNSURE[1]:
                speakers = [frames[(frames < doubt.start) | (frames >= doubt.stop)] for frames in speakers]
                speakers += [doubt.start + frames for frames in again.speakers]
                confidence[doubt.start : doubt.start + len(again.confidence)] = again.confidence
        return Segmentation([frames for frames in speakers if len(frames)], confidence)

    def _segmented(self, samples: Floats) -> Segmentation:
        speakers: list[Frames] = []
        confidences = []
        for first, talking, confidence in self._windows(samples):
            before_seam = [number for number, frames in enumerate(speakers) if frames[-1] == first - 1]
            carries_on = len(before_seam) == 1 and talking[0].sum() == 1
            for own in talking.T:
                frames = first + np.flatnonzero(own)
                if carries_on and own[0]:
                    speakers[before_seam[0]] = np.append(speakers[before_seam[0]], frames)
                elif len(frames):
                    speakers.append(frames)
            confidences.append(confidence)
        return Segmentation(speakers, np.concatenate(confidences))

    def _windows(self, samples: Floats) -> Iterator[tuple[int, Mask, Floats]]:
        """Each window's first frame, which of its three speakers talk in each frame, and the confidence in each."""
        seconds, frames = len(samples) / RATE, 1 + len(samples) // STEP
        count = max(1, int(np.ceil((seconds - 2 * CONTEXT) / (WINDOW - 2 * CONTEXT))))
        starts = np.linspace(0, max(0.0, seconds - WINDOW), count)
        seams = np.round((starts[:-1] + starts[1:] + WINDOW) / 2 / HOP).astype(int)
        for start, (first, last) in zip(starts, pairwise([0, *seams.tolist(), frames]), strict=True):
            window = samples[round(start * RATE) :][: round(WINDOW * RATE)]
            window = np.resize(window, max(len(window), RATE))  # the network normalises over time
            logits = self._network(window[None, None] / max(np.abs(window).max(), 1e-20))[0]  # (outputs, classes)
            output = ((np.arange(first, last) * HOP - start) * RATE - FIRST_OUTPUT) / OUTPUT_STEP
            logits = logits[output.round().astype(int).clip(0, len(logits) - 1)]  # (frames, classes)
            nobody = softmax(logits, axis=1)[:, 0]
            yield first, SPEAKERS[logits.argmax(axis=1)], 1 - nobody
