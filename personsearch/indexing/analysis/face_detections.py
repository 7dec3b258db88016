"""One look at one frame: its faces, each with its template and portrait."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch import media
from personsearch.face import components, whole
from personsearch.face.detection import Face, Points, contains
from personsearch.face.neural import FaceDetector, FaceEncoder, align_crop, find_pupils, in_picture, quality
from personsearch.face.template import align
from personsearch.face.tracks import pair_up
from personsearch.indexing.records import Box, Vector, unit

Image = NDArray[np.uint8]

DETECTORS = {"components": components.detect, "whole": whole.detect}

# The longer side of a picture, in pixels.
VIDEO_SIDE = 640  # in which faces are looked for
PHOTO_SIDE = 1280  # likewise, for a photo and the neural detector
CLOSER_SIDE = 1920  # from which a small face's portrait is cut
TURNED_SIDE = 320  # in which the other ways up are tried
SMALLEST_SIDE = 96  # in which known faces are followed
SIDE_STEP = 32  # the neural detector's pictures grow in such steps

MOST_SHRINKING = 3.2  # of a picture for the neural detector. A larger one, such as 4K, is also searched more closely
FOLLOWED_WIDTH = 36  # pixels to which the narrowest known face is shrunk, for following it
SMALL_FACE = 56  # pixels of width, under which the portrait is cut from a larger picture
PORTRAIT_SCALE = 1.7  # a portrait's side, over the longer side of the face's box
POSTER = 192  # pixels: the side of a portrait as it is stored

CLEAR = 0.9  # the detector's confidence in an upright face
TURNING_GAIN = 0.03  # the confidence that turning the picture must add
FULL_SEARCH_EVERY = 4.0  # seconds, for faces that walk into a shot
# A shot in which the cascades have no face is searched again after a rest, which is longer for a larger picture.
SHORTEST_REST = 1.0  # seconds
PIXELS_A_SECOND = 160_000


@dataclass
class Detection:
    """One face at one look."""

    time: float
    face: Face
    size: tuple[int, int]  # the width and height of the picture in whose pixels `face` is
    upright_box: Box  # as fractions of that picture
    quarters: int  # the anticlockwise turns that set the picture upright
    quality: float
    aligned_on: Face | None  # whose pupils the template is aligned on
    template: Image | None
    portrait: Image
    landmarks: Points | None  # in the portrait
    vector: Vector | None = None  # of those that were worth encoding
    strength: float = np.nan  # the length of the encoder's raw vector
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
"""The detections at one place, look after look. Cuts and changes of person divide it into tracks later."""


class FaceFinder:
    """The detectors and the encoder of one recipe. The neural detector leads where there is one."""

    def __init__(self, detector: str, neural: tuple[FaceDetector, FaceEncoder | None] | None, still: bool) -> None:
        self._cascade = DETECTORS.get(detector)
        self._detector = neural[0] if neural else None
        self._encoder = neural[1] if neural else None
        self._side = PHOTO_SIDE if still and neural else VIDEO_SIDE
        self._last_full_search = self._last_try_of_turns = -np.inf  # times in the file
        self.quarters = 0  # the turns that set the picture upright, where a file does not say

    def find(self, frame: media.Frame, chains: list[Chain], after_cut: bool) -> list[tuple[Detection, Chain | None]]:
        """The frame's faces, each with the chain that it continues."""
        last_look = max((chain[-1].time for chain in chains), default=0.0)
        known = [chain[-1].face for chain in chains if chain[-1].time == last_look]

        image, grey = self._pictures(frame)
        if self._detector is None:
            faces = self._by_cascades(grey, frame.time, known, after_cut)
        else:
            full_search_is_due = after_cut or frame.time - self._last_full_search >= FULL_SEARCH_EVERY
            faces = self._detect(image, known) if known and not full_search_is_due else []
            if not faces or len(faces) < len(known):
                faces = self._detect(image)
                self._last_full_search = frame.time
                if self._turn_upright(frame, faces):
                    image, grey = self._pictures(frame)
                    faces = self._detect(image)

        image_at_side = cache(frame.turned(self.quarters).image)
        detections = [self._describe(face, frame.time, image, grey, image_at_side) for face in faces]
        continued = pair_up([chain[-1].upright_box for chain in chains], [each.upright_box for each in detections])
        return [
            (detection, chains[continued[index]] if index in continued else None)
            for index, detection in enumerate(detections)
        ]

    def encode(self, detection: Detection) -> Vector | None:
        """The face's vector, if the recipe has an encoder. It costs more than all else that is done with a face."""
        if self._detector and self._encoder and detection.landmarks is not None and detection.vector is None:
            raw = self._encoder.embed(self.crop(detection))
            detection.vector = unit(raw)
            detection.strength = float(np.linalg.norm(raw))
        return detection.vector

    def crop(self, detection: Detection) -> Image:
        """What an encoder is given of a face that the neural detector has found."""
        assert self._detector and detection.landmarks is not None
        return align_crop(detection.portrait, self._detector.refine(detection.portrait, detection.landmarks))

    def _describe(
        self, face: Face, time: float, image: Image, grey: Image, image_at_side: Callable[[int], Image]
    ) -> Detection:
        """Cut out the template and the portrait of a face that was found in `image`, and judge its quality."""
        height, width = image.shape[:2]
        aligned_on = self._pupils(grey, face)
        template = None if aligned_on is None else align(grey, aligned_on.pupils)

        side = max(image.shape)
        may_be_shrunk = side >= self._side
        closer_side = CLOSER_SIDE if side == self._side else round(MOST_SHRINKING * side)
        closer = image_at_side(closer_side) if face.box[2] < SMALL_FACE and may_be_shrunk else image
        zoom = closer.shape[1] / width
        portrait, corner = _portrait(closer, np.multiply(face.box, zoom))

        if face.landmarks is None:
            landmarks = None
            face_quality = face.confidence
        else:
            landmarks = face.landmarks * zoom - corner
            covered = in_picture(closer, face.landmarks * zoom)
            face_quality = quality(align_crop(portrait, landmarks), face.confidence, covered)

        return Detection(
            time=time,
            face=face,
            size=(width, height),
            upright_box=tuple(np.divide(face.box, [width, height, width, height]).tolist()),
            quarters=self.quarters,
            quality=face_quality,
            aligned_on=aligned_on,
            template=template,
            portrait=portrait,
            landmarks=landmarks,
        )

    def _pictures(self, frame: media.Frame) -> tuple[Image, Image]:
        """The frame set upright, in colour and in grey."""
        side = max(self._side, round(max(frame.picture.size) / MOST_SHRINKING)) if self._detector else self._side
        image = frame.turned(self.quarters).image(side)
        return image, np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)

    def _turn_upright(self, frame: media.Frame, faces: list[Face]) -> bool:
        """Where no face is clear, try the other three rotations now and then. Returns whether one was better."""
        best = max((face.confidence for face in faces if _is_upright(face)), default=0.0)
        if not self._detector or best >= CLEAR or frame.time - self._last_try_of_turns < FULL_SEARCH_EVERY:
            return False
        self._last_try_of_turns = frame.time
        quarters_before = self.quarters
        small = frame.image(TURNED_SIDE)
        for quarters in sorted({0, 1, 2, 3} - {quarters_before}):
            is_as_played = quarters == 0
            least = 0 if is_as_played else CLEAR  # only a clear face turns a picture away from how it is played
            for face in self._detector.detect(np.rot90(small, quarters)):
                if _is_upright(face) and face.confidence > max(best + TURNING_GAIN, least):
                    best = face.confidence
                    self.quarters = quarters
        return self.quarters != quarters_before

    def _by_cascades(self, grey: Image, time: float, known: list[Face], after_cut: bool) -> list[Face]:
        """Follow the known faces, and search the whole picture only now and then, since that costs far more."""
        assert self._cascade is not None
        followed = self._cascade(grey, known) if known else []
        has_lost = not followed or len(followed) < len(known)
        is_new_shot = after_cut and has_lost  # with every face still in its place, it was probably only movement
        pause = max(SHORTEST_REST, grey.size / PIXELS_A_SECOND) if has_lost else FULL_SEARCH_EVERY
        if not is_new_shot and time - self._last_full_search < pause:
            return followed
        self._last_full_search = time
        return _distinct(sorted([*followed, *self._cascade(grey, ())], key=lambda face: -face.confidence))

    def _detect(self, image: Image, near: Sequence[Face] = ()) -> list[Face]:
        """With the neural detector. Faces already known to be large are followed in a smaller, cheaper picture."""
        assert self._detector is not None
        narrowest = min((face.box[2] for face in near), default=1.0)
        side = max(image.shape) * min(1.0, FOLLOWED_WIDTH / narrowest)
        rounded_side = int(np.ceil(side / SIDE_STEP)) * SIDE_STEP
        faces = self._detector.detect(image, max(SMALLEST_SIDE, rounded_side))
        if rounded_side <= self._side:
            return faces
        # The detector knows no very large faces, so the close search keeps only those that the usual one may miss.
        small = [face for face in faces if face.box[2] < SMALL_FACE * rounded_side / self._side]
        return _distinct(small + self._detector.detect(image, self._side))

    def _pupils(self, grey: Image, face: Face) -> Face | None:
        """The detection that the paper's template is aligned on."""
        if self._detector and self._cascade:
            by_cascade = self._cascade(grey, [face])
            return by_cascade[0] if by_cascade else None
        if face.landmarks is None:  # the cascades found it
            return face
        return replace(face, pupils=find_pupils(grey, face.landmarks))


def _distinct(faces: list[Face]) -> list[Face]:
    """Without those whose middle lies on an earlier one."""
    kept: list[Face] = []
    for face in faces:
        middle = np.add(face.box[:2], np.divide(face.box[2:], 2))
        if not any(contains(earlier.box, middle) for earlier in kept):
            kept.append(face)
    return kept


def _is_upright(face: Face) -> bool:
    across, down = face.pupils[1] - face.pupils[0]
    return bool(across > abs(down))


def _portrait(image: Image, box: NDArray[np.floating]) -> tuple[Image, NDArray[np.intp]]:
    """A square around the face, kept inside the picture where it fits, and its corner."""
    height, width = image.shape[:2]
    face_side = max(box[2:])
    largest_side = max(min(height, width), face_side)
    side = int(min(PORTRAIT_SCALE * face_side, largest_side))
    centre = box[:2] + box[2:] / 2
    furthest_corner = np.maximum([width - side, height - side], 0)
    corner = np.clip(centre - side / 2, 0, furthest_corner).astype(int)
    left, top = corner
    square = image[top : top + side, left : left + side]
    below, beside = side - square.shape[0], side - square.shape[1]  # what the picture lacks
    return np.asarray(cv2.copyMakeBorder(square, 0, below, 0, beside, cv2.BORDER_REPLICATE), np.uint8), corner
