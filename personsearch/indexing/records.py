"""What analysis finds in a file. Boxes are (x, y, width, height) as fractions of the picture."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError

Vector = NDArray[np.float32]
Box = tuple[float, float, float, float]

# One row of a file's `clips`, `tracks` and `turns` arrays. Changing these changes the index's format.
CLIP = np.dtype(
    [
        ("start", "<f8"),
        ("end", "<f8"),
        ("track", "<i4"),
        ("turn", "<i4"),
        ("motion", "<f4"),  # how much the face's jaw moves during the turn; NaN where that was not measured
        ("synchrony", "<f4"),  # the log-likelihood ratio that it moves with the sound; NaN likewise
    ]
)
TRACK = np.dtype(
    [
        ("start", "<f8"),
        ("end", "<f8"),
        ("moment", "<f8"),
        ("box", "<f4", 4),
        ("quality", "<f4"),
        ("strength", "<f4"),
        ("confidence", "<f4"),
    ]
)
TURN = np.dtype(
    [
        ("start", "<f8"),
        ("end", "<f8"),
        ("quality", "<f4"),
        ("seconds", "<f4"),  # of the speech that its vector describes
        ("spoken", "<f4"),
        ("confidence", "<f4"),
        ("narrowband", "<f4"),
    ]
)

TICKS = 6  # looks a second at the picture
GRID = 4  # rows and columns of cells whose brightness is noted at each tick: far too few to show a face
CELLS = GRID * GRID

LATER = 1e-3  # what a face counts for, as a file's main one, if it is only in a later picture of a photo
MFCC_WIDTH = 13  # coefficients in each stored frame of speech

BIC = "bic"  # in place of a segmenter's hash
VECTORS = "vectors"  # stands for the file and its hash, in a collection made from the user's own vectors


@dataclass(frozen=True)
class Recipe:
    """How a file is analysed."""

    split: str = "auto"
    detector: str = ""  # the paper's face detector, if it runs
    models: str = ""  # the hashes of the detector and the two encoders, if they run
    segmenter: str = ""  # with them, what finds the speech: its hash, or BIC

    def __post_init__(self) -> None:
        if self.split not in ("auto", "never"):
            raise InputError(f"split must be 'auto' or 'never', not {self.split!r}.")
        if self.detector not in ("", "components", "whole"):
            raise InputError(f"detector must be 'components' or 'whole', not {self.detector!r}.")

    def covers(self, other: "Recipe") -> bool:
        """Whether this analysis holds all that `other` would find."""
        # What a neural segmenter has found is not found again with BIC.
        has_speech = other.segmenter in ("", self.segmenter) or (other.segmenter == BIC and self.segmenter != "")
        return (
            self.split == other.split
            and other.detector in ("", self.detector)
            and other.models in ("", self.models)
            and has_speech
        )


@dataclass
class Track:
    """One face, followed through one shot."""

    start: float
    end: float
    moment: float  # when the poster was taken. In a photo, the number of its picture
    box: Box
    first_box: Box
    last_box: Box
    quality: float
    templates: NDArray[np.uint8]  # of the best frames, before contrast stretching
    vector: Vector | None  # summed over frames, so that joining tracks is an addition
    poster: bytes
    strength: float = np.nan  # the length of the encoder's raw vectors
    confidence: float = np.nan  # the detector's, that it is a face
    jaw: list[tuple[float, float]] = field(default_factory=list)  # each frame's time, and how far the jaw dropped


@dataclass
class Turn:
    """One voice, until it pauses or another takes over. Turns may overlap."""

    start: float
    end: float
    quality: float
    mfcc: NDArray[np.float16]  # of the frames that hold speech
    vector: Vector | None  # its length is the seconds of speech, for the same reason
    spoken: float = 0.0  # seconds, without the pauses
    confidence: float = 1.0  # the probability that it is speech, and no bark or cry
    narrowband: float = 0.0  # 1 if it lacks the treble, as on a telephone

    @property
    def seconds(self) -> float:
        """Of speech with no other voice over it."""
        return self.end - self.start if self.vector is None else float(np.linalg.norm(self.vector))

    def joined(self, later: "Turn") -> "Turn":
        lengths = [len(self.mfcc), len(later.mfcc)]
        return Turn(
            start=self.start,
            end=max(self.end, later.end),
            quality=float(np.average([self.quality, later.quality], weights=lengths)),
            mfcc=np.concatenate([self.mfcc, later.mfcc]),
            vector=added(self.vector, later.vector),
            spoken=self.spoken + later.spoken,
            confidence=max(self.confidence, later.confidence),
            narrowband=float(np.average([self.narrowband, later.narrowband], weights=lengths)),
        )


@dataclass
class Findings:
    """All that was found between two times."""

    start: float
    end: float
    cuts: list[float] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    stills: list[tuple[float, bytes]] = field(default_factory=list)  # posters for clips without a face
    loudness: Vector = field(default_factory=lambda: np.zeros(0, np.float32))  # by frame of sound, from `start`
    brightness: Vector = field(default_factory=lambda: np.zeros((0, CELLS), np.float32))  # by tick, likewise


def added(first: Vector | None, second: Vector | None) -> Vector | None:
    return None if first is None or second is None else first + second


def unit(vector: Vector) -> Vector:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12), np.float32)
