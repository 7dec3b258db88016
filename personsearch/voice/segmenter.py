"""Who speaks when, from pyannote's segmentation network, which hears ten seconds at a time."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from personsearch.networks import Network
from personsearch.voice.cepstrum import HOP, RATE, STEP, Floats
from personsearch.voice.phrases import Frames
from personsearch.voice.speech import Mask

WINDOW = 10.0  # seconds that the network hears at once
CONTEXT = 1.0  # seconds at each end of a window that serve as context only
FIRST_OUTPUT = 495  # samples into a window at which the network's first output lies
OUTPUT_STEP = 270  # samples from one output to the next
# The network's seven classes: nobody, each of three speakers, and each pair of them.
SPEAKERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], bool)
NOBODY = 0  # the class in which no one speaks
SURELY_NOT, SURELY_SPEECH = 0.15, 0.9  # probabilities of speech between which the network is in doubt
LONG_DOUBT = round(1.5 / HOP)  # frames of that, which get a second hearing


class Segmentation(NamedTuple):
    speakers: list[Frames]  # the frames of each. A speaker is known within a window, and while they keep talking.
    confidence: Floats  # by frame, the probability that anyone speaks


class _Heard(NamedTuple):
    """The network's answer for the frames that one window decides."""

    first_frame: int
    talking: Mask  # (frames, 3 speakers)
    confidence: Floats  # (frames,)


class Segmenter:
    def __init__(self, model: Path) -> None:
        self._network = Network(model)

    def __call__(self, samples: Floats) -> Segmentation:
        """Beside a loud voice the network is unsure of a soft one, so it hears each long doubt again on its own."""
        speakers, confidence = self._segmented(samples)
        for doubt in _long_doubts(confidence):
            again = self._segmented(samples[doubt.start * STEP : doubt.stop * STEP - 1])
            if again.confidence.mean() > SURELY_SPEECH:  # the second hearing replaces the first
                speakers = [frames[(frames < doubt.start) | (frames >= doubt.stop)] for frames in speakers]
                speakers += [doubt.start + frames for frames in again.speakers]
                confidence[doubt.start : doubt.start + len(again.confidence)] = again.confidence
        return Segmentation([frames for frames in speakers if len(frames)], confidence)

    def _segmented(self, samples: Floats) -> Segmentation:
        """Join the windows. A speaker carries on across a seam only if they alone talk on both sides of it."""
        speakers: list[Frames] = []
        confidences = []
        for first_frame, talking, confidence in self._windows(samples):
            before_seam = [number for number, frames in enumerate(speakers) if frames[-1] == first_frame - 1]
            one_on_each_side = len(before_seam) == 1 and talking[0].sum() == 1
            for talks in talking.T:
                frames = first_frame + np.flatnonzero(talks)
                if one_on_each_side and talks[0]:
                    earlier = before_seam[0]
                    speakers[earlier] = np.append(speakers[earlier], frames)
                elif len(frames):
                    speakers.append(frames)
            confidences.append(confidence)
        return Segmentation(speakers, np.concatenate(confidences))

    def _windows(self, samples: Floats) -> Iterator[_Heard]:
        """Spread overlapping windows evenly over the sound. Each decides the frames up to the middle of an overlap."""
        seconds = len(samples) / RATE
        frame_count = 1 + len(samples) // STEP
        window_count = max(1, int(np.ceil((seconds - 2 * CONTEXT) / (WINDOW - 2 * CONTEXT))))
        starts = np.linspace(0, max(0.0, seconds - WINDOW), window_count)  # seconds
        overlap_middles = (starts[:-1] + starts[1:] + WINDOW) / 2
        seams = np.round(overlap_middles / HOP).astype(int)  # frames
        edges = [0, *seams.tolist(), frame_count]

        for start, (first_frame, end_frame) in zip(starts, pairwise(edges), strict=True):
            logits = self._logits(samples[round(start * RATE) :][: round(WINDOW * RATE)])
            samples_into_window = (np.arange(first_frame, end_frame) * HOP - start) * RATE
            nearest_output = ((samples_into_window - FIRST_OUTPUT) / OUTPUT_STEP).round().astype(int)
            logits = logits[nearest_output.clip(0, len(logits) - 1)]  # (frames, classes)
            confidence = 1 - scipy.special.softmax(logits, axis=1)[:, NOBODY]
            yield _Heard(first_frame, SPEAKERS[logits.argmax(axis=1)], confidence)

    def _logits(self, window: Floats) -> Floats:
        """The network's output for one window, as (outputs, classes)."""
        window = np.resize(window, max(len(window), RATE))  # repeated up to a second: the network normalises over time
        peak = max(np.abs(window).max(), 1e-20)
        return np.asarray(self._network(window[None, None] / peak)[0])


def _long_doubts(confidence: Floats) -> list[slice]:
    """The long runs of frames in which the network is in doubt, except one that covers half the sound or more."""
    numbered_runs, _ = scipy.ndimage.label((confidence > SURELY_NOT) & (confidence < SURELY_SPEECH))
    doubts = [run for (run,) in scipy.ndimage.find_objects(numbered_runs)]
    return [doubt for doubt in doubts if LONG_DOUBT <= doubt.stop - doubt.start < len(confidence) / 2]
