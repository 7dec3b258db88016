"""Enrolment, and both experts' opinions of a collection's clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.progress import Progress, track
from personsearch.retrieval.eigenfaces import Eigenfaces, Vectors
from personsearch.verification import faces, voices

Templates = NDArray[np.uint8]
Frames = TypeVar("Frames", Templates, voices.Frames)
Opinions = NDArray[np.float64]
"""Face, then voice, along the last axis."""

CLIPS_AT_ONCE = 256
MOST_BACKGROUND_CLIPS = 1000


@dataclass(frozen=True, eq=False)
class Person:
    """Somebody's two models. One is None when there was too little to make it from."""

    face: Eigenfaces | None
    voice: voices.Mixture | None


class Experts:
    """A collection's frames, and what "anybody" looks and sounds like according to its `background` clips.

    With `compensate=False` the opinions are the paper's as they stand, without the two corrections for the recording
    conditions that `faces.confidence` and `voices.features` describe. `templates` holds each clip's (frames, 40, 30)
    grey levels, and `mfccs` its (frames, 13) MFCCs of speech.

    >>> from personsearch.verification import Experts
    >>> experts = Experts(collection.templates()[:20], collection.mfccs()[:20])
    >>> experts.opinions([experts.enrol([0])], clips=[0, 1, 2]).shape
    (1, 3, 2)
    """

    def __init__(
        self,
        templates: Sequence[Templates],
        mfccs: Sequence[voices.Frames],
        background: Sequence[int] | None = None,
        compensate: bool = True,
    ) -> None:
        if len(templates) != len(mfccs):
            raise InputError(f"There are templates for {len(templates)} clips, but MFCCs for {len(mfccs)}.")
        self.templates, self.mfccs, self.compensate = templates, mfccs, compensate
        self._background = range(len(templates)) if background is None else background

    def __len__(self) -> int:
        return len(self.templates)

    @cached_property
    def mean_face(self) -> Vectors:
        means = [faces.vectors(frames).mean(axis=0) for frames in self._sample(self.templates)]
        return np.asarray(np.mean(means, axis=0), np.float32)

    @cached_property
    def background_voice(self) -> voices.Mixture:
        return voices.background_model(np.vstack([self._speech(mfcc) for mfcc in self._sample(self.mfccs)]))

    def enrol(self, clips: Sequence[int], dimensions: int = faces.DIMENSIONS) -> Person:
        """The models of the person in `clips`."""
        return self.model([self.templates[clip] for clip in clips], [self.mfccs[clip] for clip in clips], dimensions)

    def model(self, templates: Sequence[Templates], mfccs: Sequence[voices.Frames], dimensions: int) -> Person:
        """The models of the person in these frames, which are listed by clip."""
        face = voice = None
        if sum(map(len, templates)) >= faces.FEWEST_FRAMES:
            face = faces.self_eigenfaces(np.vstack([faces.vectors(frames) for frames in templates]), dimensions)
        if sum(map(len, mfccs)) >= voices.FEWEST_FRAMES:
            voice = voices.adapt(self.background_voice, np.vstack([self._speech(mfcc) for mfcc in mfccs]))
        return Person(face, voice)

    def opinions(self, people: Sequence[Person], clips: Sequence[int], progress: Progress | None = None) -> Opinions:
        """(people, clips, 2): how much each clip looks and sounds like each person."""
        batches = [clips[start : start + CLIPS_AT_ONCE] for start in range(0, len(clips), CLIPS_AT_ONCE)]
        opinions = [
            self.judge(people, [self.templates[clip] for clip in batch], [self.mfccs[clip] for clip in batch])
            for batch in track(batches, "Verifying", len(batches), progress)
        ]
        return np.concatenate([np.empty((len(people), 0, 2)), *opinions], axis=1)

    def judge(
        self, people: Sequence[Person], templates: Sequence[Templates], mfccs: Sequence[voices.Frames]
    ) -> Opinions:
        """The same for frames listed by clip: equation 1's median, and equation 2's mean log-likelihood ratio."""
        opinions = np.full((len(people), len(templates), 2), np.nan)
        pictures, picture_counts = faces.vectors(np.concatenate(templates)), list(map(len, templates))
        speech = [self._speech(mfcc) for mfcc in mfccs]
        sound, sound_counts = np.vstack(speech), list(map(len, speech))
        of_anybody = cache(lambda: self.background_voice.log_likelihood(sound))
        for row, person in zip(opinions, people, strict=True):
            if person.face is not None:
                confidence = faces.confidence(pictures, person.face, self.mean_face if self.compensate else None)
                row[:, 0] = _by_clip(np.median, confidence, picture_counts)
            if person.voice is not None:
                log_likelihood_ratio = person.voice.log_likelihood(sound) - of_anybody()
                row[:, 1] = _by_clip(np.mean, log_likelihood_ratio, sound_counts)
        return opinions

    def _speech(self, mfcc: voices.Frames) -> voices.Frames:
        return voices.features(mfcc, keep_mean=not self.compensate)

    def _sample(self, frames: Sequence[Frames]) -> list[Frames]:
        present = [frames[clip] for clip in self._background if len(frames[clip])]
        return present[:: len(present) // MOST_BACKGROUND_CLIPS + 1]


def _by_clip(summary: Callable[[Vectors], np.floating], values: Vectors, lengths: list[int]) -> list[float]:
    """The `summary` of each clip's frames, where `values` has all clips' end to end. NaN for a clip with none."""
    return [float(summary(part)) if len(part) else np.nan for part in np.split(values, np.cumsum(lengths)[:-1])]
