"""What every face detector returns.

Positions are (x, y) in pixels. Left and right are the picture's, not the person's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Points = NDArray[np.float64]
Box = tuple[float, float, float, float]

# The box of a face of ordinary proportions, in eye distances.
BOX_WIDTH, BOX_HEIGHT = 2.1, 3.1
ABOVE_EYES = 1.2
ROOM_TO_MOVE = 0.35  # on each side of a face's box, in widths of that box


@dataclass(frozen=True, eq=False)
class Face:
    """One face in one picture."""

    box: Box
    """x, y, width and height, from the hairline to the chin. It may reach past the picture's edge."""
    pupils: Points
    """(2, 2): the left pupil, then the right."""
    confidence: float
    """From 0 to 1. Only comparable between faces of one detector."""
    occluded: tuple[str, ...] = ()
    """The components that were inferred rather than seen: "left eye", "right eye" or "mouth"."""
    landmarks: Points | None = None
    """(5, 2), from the neural detector alone: the eyes, the nose and the corners of the mouth."""

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(self.pupils[1] - self.pupils[0]))


def box_around(pupils: Points) -> Box:
    """The box of a face of ordinary proportions with these pupils."""
    distance = float(np.linalg.norm(pupils[1] - pupils[0]))
    x, y = pupils.mean(axis=0).tolist()
    return x - BOX_WIDTH / 2 * distance, y - ABOVE_EYES * distance, BOX_WIDTH * distance, BOX_HEIGHT * distance


def contains(box: Box, point: Points) -> bool:
    x, y, width, height = box
    return bool(x <= point[0] <= x + width and y <= point[1] <= y + height)


def surroundings(face: Face, grey: Grey) -> tuple[Grey, Points]:
    """The part of the picture in which `face` can be a moment later, and where that part begins."""
    x, y, width, height = face.box
    margin = ROOM_TO_MOVE * width
    left, top = max(0, round(x - margin)), max(0, round(y - margin))
    right, bottom = max(0, round(x + width + margin)), max(0, round(y + height + margin))
    return grey[top:bottom, left:right], np.array([left, top], float)
