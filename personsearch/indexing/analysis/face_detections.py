"""One look at one frame: its faces, each with its template and portrait."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch import media
from personsearch.face import components, whole
from personsearch.face.detection import Face, Points
from personsearch.face.neural import FaceDetector, FaceEncoder, align_crop, find_pupils, in_picture, quality
from personsearch.face.template import align
from personsearch.face.tracks import pair_up
from personsearch.indexing.records import Box, Vector, unit

Image = NDArray[np.uint8]

DETECTORS = {"components": components.detect, "whole": whole.detect}
VIDEO_SIDE, PHOTO_SIDE, CLOSER_SIDE = 640, 1280, 1920
POSTER, TURNED_SIDE = 192, 320
CLEAR = 0.9  # the detector's confidence in an upright face
FULL_SEARCH_EVERY = 4.0  # seconds, for faces that walk into a shot


@dataclass
class Detection:
    time: float
    face: Face
    size: tuple[int, int]  # the width and height of the picture in whose pixels `face` is
    upright_box: Box
    quarters: int
    quality: float
    aligned_on: Face | None
    template: Image | None
    portrait: Image
    landmarks: Points | None  # in the portrait
    vector: Vector | None = None  # of those that were worth encoding
    strength: float = np.nan
    jaw: list[tuple[float, float]] = field(default_factory=list)  # as in a track, from this look until the next

    @property
    def box(self) -> Box:
        """In the picture as it is played."""
        x, y, width, height = self.upright_box
        for _ in range(self.quarters):
            x, y, width, height = 1 - y - height, x, height, width
        return x, y, width, height

    def poster(self) -> bytes:
        method = cv2.INTER_AREA if len(self.portrait) > 2 * POSTER else cv2.INTER_LINEAR
        return media.jpeg(np.asarray(cv2.resize(self.portrait, (POSTER, POSTER), interpolation=method), np.uint8))


Chain = list[Detection]


class FaceFinder:
    """The detectors and the encoder of one recipe. The neural detector leads where there is one."""

    def __init__(self, detector: str, neural: tuple[FaceDetector, FaceEncoder] | None, still: bool) -> None:
        self._cascade, self._neural = DETECTORS.get(detector), neural
        self._side = PHOTO_SIDE if still and neural else VIDEO_SIDE
        self._searched = self._tried_turns = -np.inf
        self.quarters = 0  # the turns that set the picture upright, where a file does not say

    def find(self, frame: media.Frame, chains: list[Chain], after_cut: bool) -> list[tuple[Detection, Chain | None]]:
        """The frame's faces, each with the chain that it continues."""
        latest = max((chain[-1].time for chain in chains), default=0.0)
        near = [chain[-1].face for chain in chains if chain[-1].time == latest]
        due = after_cut or frame.time - self._searched >= FULL_SEARCH_EVERY
        image, grey = self._pictures(frame)
        faces = [] if due or not near else self._detect(image, grey, near)
        if not faces or len(faces) < len(near):
            faces, self._searched = self._detect(image, grey, []), frame.time
            if self._turn_upright(frame, faces):
                image, grey = self._pictures(frame)
                faces = self._detect(image, grey, [])
        boxes = [np.divide(face.box, np.tile(image.shape[1::-1], 2)) for face in faces]
        pairs = pair_up([chain[-1].upright_box for chain in chains], boxes)
        found, larger = [], cache(frame.turned(self.quarters).image)
        for index, (face, box) in enumerate(zip(faces, boxes, strict=True)):
            chain = chains[pairs[index]] if index in pairs else None
            aligned_on = self._pupils(grey, face)
            template = None if aligned_on is None else align(grey, aligned_on.pupils)
            small = face.box[2] < 56 and max(image.shape) == self._side
            closer = larger(CLOSER_SIDE) if small else image
            zoom = closer.shape[1] / image.shape[1]
            portrait, corner = _portrait(closer, np.multiply(face.box, zoom))
            worth, landmarks = face.confidence, None
            if face.landmarks is not None:
                landmarks = face.landmarks * zoom - corner
                worth = quality(align_crop(portrait, landmarks), worth, in_picture(closer, face.landmarks * zoom))
            place = (image.shape[1], image.shape[0]), tuple(box.tolist()), self.quarters
            detection = Detection(frame.time, face, *place, worth, aligned_on, template, portrait, landmarks)
            found.append((detection, chain))
        return found

    def encode(self, detection: Detection) -> Vector | None:
        """The face's vector, if the recipe has an encoder. It costs more than all else that is done with a face."""
        if self._neural and detection.landmarks is not None and detection.vector is None:
            detector, encoder = self._neural
            raw = encoder.embed(
                align_crop(detection.portrait, detector.refine(detection.portrait, detection.landmarks))
            )
            detection.vector, detection.strength = unit(raw), float(np.linalg.norm(raw))
        return detection.vector

    def _pictures(self, frame: media.Frame) -> tuple[Image, Image]:
        image = frame.turned(self.quarters).image(self._side)
        return image, np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)

    def _turn_upright(self, frame: media.Frame, faces: list[Face]) -> bool:
        """Where no face is clear, try the picture's other sides now and then. Whether one was better."""
        best = max((face.confidence * _is_upright(face) for face in faces), default=0.0)
        if not self._neural or best >= CLEAR or frame.time - self._tried_turns < FULL_SEARCH_EVERY:
            return False
        self._tried_turns, before, small = frame.time, self.quarters, frame.image(TURNED_SIDE)
        for quarters in sorted({0, 1, 2, 3} - {before}):
            for face in self._neural[0].detect(np.rot90(small, quarters)):
                if _is_upright(face) and face.confidence > max(best + 0.03, CLEAR if quarters else 0):
                    best, self.quarters = face.confidence, quarters
        return self.quarters != before

    def _detect(self, image: Image, grey: Image, near: Sequence[Face]) -> list[Face]:
        if self._neural:
            # Faces already known to be large are followed in a smaller, cheaper picture.
            smallest = min((face.box[2] for face in near), default=1.0)
            side = max(image.shape) * min(1.0, 36 / smallest)
            return self._neural[0].detect(image, max(96, int(np.ceil(side / 32)) * 32))
        assert self._cascade is not None
        return self._cascade(grey, near)

    def _pupils(self, grey: Image, face: Face) -> Face | None:
        """The detection that the paper's template is aligned on."""
        if self._neural and self._cascade:
            return next(iter(self._cascade(grey, [face])), None)
        return face if face.landmarks is None else replace(face, pupils=find_pupils(grey, face.landmarks))


def _is_upright(face: Face) -> bool:
    across, down = face.pupils[1] - face.pupils[0]
    return bool(across > abs(down))


def _portrait(image: Image, box: NDArray[np.floating]) -> tuple[Image, NDArray[np.intp]]:
    """A square around the face, kept inside the picture where it fits, and its corner."""
    height, width = image.shape[:2]
    side = int(min(1.7 * max(box[2:]), max(min(height, width), max(box[2:]))))
    corner = np.clip(box[:2] + box[2:] / 2 - side / 2, 0, np.maximum([width - side, height - side], 0))
    left, top = corner = corner.astype(int)
    square = image[top : top + side, left : left + side]
    below, beside = side - square.shape[0], side - square.shape[1]
    return np.asarray(cv2.copyMakeBorder(square, 0, below, 0, beside, cv2.BORDER_REPLICATE), np.uint8), corner
