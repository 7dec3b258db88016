"""What a user's own descriptor is handed: one clip's faces, frames and sound, but never its label or file name."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError
from personsearch.indexing.records import Box, Vector

FRAME_RATE = 2.0  # frames a second
MOST_FRAMES = 16  # a longer clip gets a lower rate
FALLBACK_RATE = 25  # frames a second, at which one is looked for if the clip is too short to give any

Span = tuple[float, float]
CropsDetector = Callable[[], Path | None]  # gives the neural detector's file, if it is at hand
Descriptor = Callable[["Excerpt"], ArrayLike | None]


class FacePlace(NamedTuple):
    """Where a face track is: its seconds, and its usual box."""

    start: float
    end: float
    box: Box

    @classmethod
    def of(cls, start: float, end: float, moment: float, box: Box) -> "FacePlace":
        """A photo's face has no seconds, and is at the picture that its `moment` names."""
        return cls(moment, moment, box) if moment > end else cls(start, end, box)


class Excerpt:
    """A clip, or an example from outside. An array has no rows where there is nothing of its kind.

    faces: the grey templates of the best frames, aligned on the pupils: (faces, 40, 30).
    box: the face's x, y, width and height, as fractions of a frame. None without a face.
    mfcc: of the frames of speech, which are 20 ms apart: (frames, 13).
    crops, frames, sound: decoded from the recording when they are first used. `rate` is the sound's, in Hz.

    >>> clip = collection.excerpt(0)
    >>> clip.faces.shape[1:], clip.frames.shape[3], clip.sound.ndim, clip.rate
    ((40, 30), 3, 1, 16000)
    """

    rate = 16_000

    def __init__(
        self,
        path: Path,
        seen: Span,
        heard: Sequence[Span],
        faces: NDArray[np.uint8],
        tracks: Sequence[FacePlace],
        mfcc: NDArray[np.float32],
        detector: CropsDetector,
    ) -> None:
        """The main one of the face `tracks` comes first."""
        self._path = path
        self._seen = seen
        self._heard = heard
        self.faces = faces
        self._tracks, self._detector = tracks, detector
        self.box = tracks[0].box if tracks else None
        self.mfcc = mfcc
        self._described: dict[object, Vector | None] = {}

    @cached_property
    def crops(self) -> NDArray[np.uint8]:
        """The face in RGB, aligned as the built-in encoder gets it, the best first: (faces, 112, 112, 3).

        >>> collection.excerpt(0).crops.shape[1:]
        (112, 112, 3)
        """
        from personsearch.features.crops import cut_crops

        return cut_crops(self._file(), self._tracks, self._detector() if self._tracks else None)

    @cached_property
    def frames(self) -> NDArray[np.uint8]:
        """RGB, two a second or 16 in all, at most 640 pixels a side: (frames, height, width, 3)."""
        from personsearch import media

        is_in_later_picture = self._tracks and self._tracks[0].start > self._seen[1]
        start, end = self._tracks[0][:2] if is_in_later_picture else self._seen
        rate = MOST_FRAMES / max(end - start, MOST_FRAMES / FRAME_RATE)
        images = [frame.image() for frame in media.frames(self._file(), rate, start, end)]
        if not images:
            images = [frame.image() for frame in islice(media.frames(self._file(), FALLBACK_RATE, start), 1)]
        alike = [image for image in images if image.shape == images[0].shape]  # a stream may change its size
        return np.stack(alike) if alike else np.zeros((0, 1, 1, 3), np.uint8)

    @cached_property
    def sound(self) -> NDArray[np.float32]:
        """Mono samples from -1 to 1."""
        from personsearch import media

        parts = [media.sound(self._file(), start, end) for start, end in self._heard]
        return np.concatenate([np.zeros(0, np.float32), *parts])

    def _file(self) -> Path:
        if not self._path.is_file():
            raise InputError(f"{self._path.name} is no longer where it was. Is its drive plugged in?")
        return self._path

    def described(self, function: Descriptor, name: str, what: str, by: object = None) -> Vector | None:
        """The vector of the modality `name` for this excerpt, called `what` in errors. It is kept under `by`."""
        if by is None or by not in self._described:
            self._described[by] = _vector(function, self, f"Your {name} function", what)
        return self._described[by]


def _vector(function: Descriptor, excerpt: Excerpt, whose: str, what: str) -> Vector | None:
    try:
        returned = function(excerpt)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{whose} failed on {what} with {error!r}.{_hint(excerpt)}") from error
    try:
        vector = np.array(np.nan if returned is None else returned, np.float32, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"{whose} must return numbers or None, but not so for {what}: {error}.") from error
    if vector.ndim > 1:
        raise InputError(f"{whose} must return one vector, not shape {vector.shape} as for {what}. Average or ravel.")
    if np.isinf(vector).any():
        raise InputError(f"{whose} returned infinity for {what}. Return None if there is nothing to describe.")
    return vector if len(vector) and not np.isnan(vector).any() else None


def _hint(excerpt: Excerpt) -> str:
    """What the excerpt lacks, on which a function may have failed."""
    lacks = []
    if not len(excerpt.faces) or not len(vars(excerpt).get("crops", excerpt.faces)):
        lacks.append("face")
    if not len(excerpt.mfcc):
        lacks.append("speech")
    return f" It has no {' and no '.join(lacks)}: return None for such clips." if lacks else ""
