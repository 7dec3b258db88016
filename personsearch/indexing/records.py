"""What analysis finds in a file. Boxes are (x, y, width, height) as fractions of the picture."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError

Vector = NDArray[np.float32]
Box = tuple[float, float, float, float]

# One row of a file's `clips`, `tracks` and `turns` arrays. Changing these changes the index's format.
CLIP = np.dtype([("start", "<f8"), ("end", "<f8"), ("track", "<i4"), ("turn", "<i4"), ("link", "<f4")])
TRACK = np.dtype([("start", "<f8"), ("end", "<f8"), ("moment", "<f8"), ("box", "<f4", 4), ("quality", "<f4")])
TURN = np.dtype([("start", "<f8"), ("end", "<f8"), ("quality", "<f4")])

VECTORS = "vectors"  # stands for the file and its hash, in a collection made from the user's own vectors


@dataclass(frozen=True)
class Recipe:
    """How a file is analysed."""

    split: str = "auto"
    detector: str = ""  # the paper's face detector, if it runs
    models: str = ""  # the hashes of the neural models, if they run

    def __post_init__(self) -> None:
        if self.split not in ("auto", "never"):
            raise InputError(f"split must be 'auto' or 'never', not {self.split!r}.")
        if self.detector not in ("", "components", "whole"):
            raise InputError(f"detector must be 'components' or 'whole', not {self.detector!r}.")

    def covers(self, other: "Recipe") -> bool:
        """Whether this analysis holds all that `other` would find."""
        return self.split == other.split and other.detector in ("", self.detector) and other.models in ("", self.models)


@dataclass
class Track:
    """One face, followed through one shot."""

    start: float
    end: float
    moment: float  # when the poster was taken
    box: Box
    first_box: Box
    last_box: Box
    quality: float
    templates: NDArray[np.uint8]  # of the best frames, before contrast stretching
    vector: Vector | None  # summed over frames, so that joining tracks is an addition
    poster: bytes


@dataclass
class Turn:
    """One voice, within one shot."""

    start: float
    end: float
    quality: float
    mfcc: NDArray[np.float16]  # of the frames that hold speech
    vector: Vector | None  # its length is the seconds of speech, for the same reason


@dataclass
class Findings:
    """All that was found between two times."""

    start: float
    end: float
    cuts: list[float] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    stills: list[tuple[float, bytes]] = field(default_factory=list)  # posters for clips without a face


def unit(vector: Vector) -> Vector:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12), np.float32)
