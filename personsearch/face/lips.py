"""Following a mouth from frame to frame. It needs no model: optical flow tells how far the jaw drops.

A beard or a small face can hide that, so the darkness between the lips counts too.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch.face.detection import Face

Image = NDArray[np.uint8]
Floats = NDArray[np.floating]

RATE = 12  # frames a second
PATCH = 48  # pixels: a square from below the eyes to below the chin
PATCH_SHARE = 0.72  # its side, as a share of the face's height
MOUTH_HEIGHT = 0.75  # where the mouth lies in a face's box, from the top

# The rows and columns of the patch in which each lies.
NOSE = np.s_[4:18, 14:34]
UPPER_LIP = np.s_[10:21, 16:32]
LOWER_LIP = np.s_[28:38, 16:32]
LIPS = np.s_[19:37, 14:34]

GAPE_IN_PIXELS = 10.0  # the drop that a change of 1 in `_gape` counts for, which gives the two about equal weight
DARKEST = 5.0  # grey levels, so that noise in a black picture does not count
ABOVE_MOUTH = 0.05  # how far the patch's centre lies above the mouth, as a share of its side


class Mouth:
    """The mouth of a `face` that was found in a picture of `size` (width, height), from `grey` at `time` onwards.

    `jaw` has, for each later frame, its time and how far the jaw dropped since the frame before.
    """

    def __init__(self, face: Face, size: tuple[int, int], grey: Image, time: float) -> None:
        side = PATCH_SHARE * face.box[3]
        # Both are fractions of the picture, which `grey` may show at another size.
        self._centre = (_mouth_position(face) - [0, ABOVE_MOUTH * side]) / size
        self._side = side / np.array(size)
        self._time = time
        self._patch = self._cut_out(grey)
        self.jaw: list[tuple[float, float]] = []

    def follow(self, grey: Image, time: float) -> None:
        """Measure the step to the frame at `time`, and move along with the head."""
        if time <= self._time:  # a slow video shows one frame at several ticks
            return
        flow = _optical_flow().calc(self._patch, self._cut_out(grey), np.empty(0))  # (PATCH, PATCH, across and down)
        drop = flow[LOWER_LIP][..., 1].mean() - flow[UPPER_LIP][..., 1].mean()
        head_movement = flow[NOSE].mean(axis=(0, 1)) / PATCH * self._side
        self._centre = (self._centre + head_movement).clip(0, 1)
        patch = self._cut_out(grey)
        opening = _gape(patch) - _gape(self._patch)
        self.jaw.append((time, float(drop) + GAPE_IN_PIXELS * opening))
        self._time = time
        self._patch = patch

    def _cut_out(self, grey: Image) -> Image:
        size = grey.shape[::-1]
        width, height = np.maximum(np.round(self._side * size), 2).astype(int).tolist()
        centre = np.minimum(self._centre * size, np.subtract(size, 1))
        patch = cv2.getRectSubPix(grey, (width, height), centre.tolist())
        return np.asarray(cv2.resize(patch, (PATCH, PATCH), interpolation=cv2.INTER_AREA), np.uint8)


def _mouth_position(face: Face) -> Floats:
    """Between the corners of the mouth, or at its usual place in the box if the detector gives no landmarks."""
    if face.landmarks is not None:
        return np.asarray(face.landmarks[3:].mean(axis=0))
    x, y, width, height = face.box
    return np.array([x + width / 2, y + MOUTH_HEIGHT * height])


def _gape(patch: Image) -> float:
    """How dark and uneven the place of the lips is, against the whole patch. An open mouth is both."""
    mean, deviation = cv2.meanStdDev(patch[LIPS])
    return float((deviation.item() - mean.item()) / (patch.mean() + DARKEST))


@cache
def _optical_flow() -> cv2.DISOpticalFlow:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    return flow
