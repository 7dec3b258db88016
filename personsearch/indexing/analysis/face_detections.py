"""One look at one frame: its faces, each with its template, vector and portrait."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch import media
from personsearch.face import components, whole
from personsearch.face.detection import Face
from personsearch.face.neural import FaceDetector, FaceEncoder, align_crop, find_pupils, in_picture, quality
from personsearch.face.template import align
from personsearch.face.tracks import pair_up
from personsearch.indexing.records import Box, Vector, unit

Image = NDArray[np.uint8]

DETECTORS = {"components": components.detect, "whole": whole.detect}
VIDEO_SIDE, PHOTO_SIDE, CLOSER_SIDE = 640, 1280, 1920
POSTER, TURNED_SIDE = 192, 320
CLEAR = 0.9  # the detector's confidence in an upright face
UNCHANGED = 0.6  # the cosine of a face with itself a second or two later
FULL_SEARCH_EVERY = 4.0  # seconds, for faces that walk into a shot


@dataclass
class Detection:
    time: float
    face: Face
    upright_box: Box
    quarters: int
    quality: float
    aligned_on: Face | None
    template: Image | None
    portrait: Image
    crop: Image | None = None  # for the encoder, until it has been encoded
    vector: Vector | None = None
    strength: float = np.nan
    jaw: list[tuple[float, float]] = field(default_factory=list)  # until the next look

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

    def find(self, frame: media.Frame, chains: list[Chain], new_scene: bool) -> list[tuple[Detection, Chain | None]]:
        """The frame's faces, each with the chain that it continues."""
        latest = max((chain[-1].time for chain in chains), default=0.0)
        near = [chain[-1].face for chain in chains if chain[-1].time == latest]
        due = new_scene or frame.time - self._searched >= FULL_SEARCH_EVERY
        image, grey = self._pictures(frame)
        faces = [] if due or not near else self._detect(image, grey, near)
        if not faces or len(faces) < len(near):
            faces, self._searched = self._detect(image, grey, []), frame.time
            if self._turn_upright(frame, faces, new_scene):
                image, grey = self._pictures(frame)
                faces = self._detect(image, grey, [])
        boxes = [np.divide(face.box, np.tile(image.shape[1::-1], 2)) for face in faces]
        pairs = pair_up([chain[-1].upright_box for chain in chains], boxes)
        found = []
        for index, (face, box) in enumerate(zip(faces, boxes, strict=True)):
            chain = chains[pairs[index]] if index in pairs else None
            aligned_on = self._pupils(grey, face)
            template = None if aligned_on is None else align(grey, aligned_on.pupils)
            small = face.box[2] < 56 and max(image.shape) == self._side
            closer = frame.turned(self.quarters).image(CLOSER_SIDE) if small else image
            zoom = closer.shape[1] / image.shape[1]
            portrait = _portrait(closer, np.multiply(face.box, zoom))
            detection = Detection(
                frame.time, face, tuple(box.tolist()), self.quarters, face.confidence, aligned_on, template, portrait
            )
            if self._neural and face.landmarks is not None:
                landmarks = face.landmarks * zoom
                detection.crop = align_crop(closer, landmarks)
                detection.quality = quality(detection.crop, face.confidence, in_picture(closer, landmarks))
                if new_scene or _wants_vector(chain or [], frame.time):
                    detection.crop = align_crop(closer, self._neural[0].refine(closer, landmarks))
                    self.encode([*(chain or []), detection])
            found.append((detection, chain))
        return found

    def encode(self, chain: Chain) -> None:
        """Encode the chain's last face; and if it has changed much, those passed over, to see where it did."""
        earlier = next((detection for detection in reversed(chain) if detection.vector is not None), None)
        skipped = [detection for detection in chain if earlier is None or detection.time > earlier.time]
        for detection in reversed(skipped):
            if self._neural and detection.crop is not None:
                raw = self._neural[1].embed(detection.crop)
                detection.vector, detection.strength, detection.crop = unit(raw), float(np.linalg.norm(raw)), None
                if earlier is None or earlier.vector is None or detection.vector @ earlier.vector >= UNCHANGED:
                    break

    def _pictures(self, frame: media.Frame) -> tuple[Image, Image]:
        image = frame.turned(self.quarters).image(self._side)
        return image, np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)

    def _turn_upright(self, frame: media.Frame, faces: list[Face], new_scene: bool) -> bool:
        """Where no face is clear, try the picture's other sides now and then. Whether one was better."""
        best = max((face.confidence * _is_upright(face) for face in faces), default=0.0)
        if not self._neural or best >= CLEAR or not (new_scene or frame.time - self._tried_turns >= FULL_SEARCH_EVERY):
            return False
        self._tried_turns, before = frame.time, self.quarters
        for quarters in sorted({0, 1, 2, 3} - {before}):
            for face in self._neural[0].detect(frame.turned(quarters).image(TURNED_SIDE)):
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


def _wants_vector(chain: Chain, time: float) -> bool:
    """Neighbouring frames say the same, so a face is encoded once a second at first, and then less often."""
    encoded = [detection.time for detection in chain if detection.vector is not None]
    return not encoded or time - encoded[-1] >= (0.99 if len(encoded) < 3 else 1.99)


def _portrait(image: Image, box: NDArray[np.floating]) -> Image:
    """A square around the face, kept inside the picture where it fits."""
    height, width = image.shape[:2]
    side = int(min(1.7 * max(box[2:]), max(min(height, width), max(box[2:]))))
    corner = np.clip(box[:2] + box[2:] / 2 - side / 2, 0, np.maximum([width - side, height - side], 0))
    left, top = corner.astype(int)
    square = image[top : top + side, left : left + side]
    below, beside = side - square.shape[0], side - square.shape[1]
    return np.asarray(cv2.copyMakeBorder(square, 0, below, 0, beside, cv2.BORDER_REPLICATE), np.uint8)
