"""Today's face models: YuNet finds faces and five landmarks, and an SFace-style network turns each into a vector."""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch.face import template
from personsearch.face.detection import Face, Points, contains
from personsearch.networks import fast

Image = NDArray[np.uint8]

CROP = 112  # pixels: the side of the encoder's input
# Where the encoder expects the eyes, the nose and the corners of the mouth, as in OpenCV's FaceRecognizerSF.
LANDMARKS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
NOSE = 2  # among the landmarks
CROP_GRID = np.dstack(np.meshgrid(*[np.linspace(0, CROP, 16)] * 2)).reshape(-1, 2)  # 16 x 16 points across the crop

# YuNet has an output for each head and stride, such as "bbox_16".
HEADS = ("cls", "obj", "bbox", "kps")  # two scores, the box and the landmarks
STRIDES = (8, 16, 32)  # pixels from one cell to the next
SAME_FACE = 0.3  # the intersection over union above which the less sure of two boxes is dropped

FILLING = 0.8  # the height of a face that fills the picture, as a share of the picture's longer side
CLOSE_UP_SIDE = 96  # pixels to which such a picture is shrunk
CLOSE_UP_MARGIN = 32  # pixels of black around it
UPRIGHT_SIDE = 128  # pixels, of the picture in which the landmarks are found again
UPRIGHT_SCALE = 0.75  # the size of the face in that picture, against its size in a crop

# The strip in which the pupils are looked for, in pixels.
STRIP_SHAPE = (32, 72)
STRIP_EYES = np.array([[20.0, 16.0], [52.0, 16.0]])
STRIP_BLUR = 1.5
PUPIL_REACHES = (5, 3)  # how far from each eye, in the first pass and in the second
DARKNESS_POWER = 4  # so that the darkest pixels decide


class _Ramp(NamedTuple):
    """Turns a measure of a crop into a quality, which rises from `LEAST_QUALITY` at `useless` to 1 at `fine`."""

    useless: float
    fine: float

    def quality(self, measure: float | np.floating) -> float:
        return float(np.interp(measure, [self.useless, self.fine], [LEAST_QUALITY, 1]))


LEAST_QUALITY = 0.05
CONFIDENCE = _Ramp(useless=0.5, fine=0.9)
COVERAGE = _Ramp(useless=0.6, fine=0.8)
SHARPNESS = _Ramp(useless=0.2, fine=0.35)
BALANCE = _Ramp(useless=-0.3, fine=0.5)
OBLIQUENESS = _Ramp(useless=0.09, fine=0.21)
BLURS = (1, 2, 5)  # pixels: the standard deviations that part fine detail from shapes, and shapes from lighting
JUDGED_PART = np.s_[24:, 16:96]  # the rows and columns of a crop that its quality is read from
# And within that part:
INNER_PART = np.s_[12:80, 10:70]
EYES_PART = np.s_[14:42, 10:70]
MOUTH_PART = np.s_[54:82, 16:64]


class _Found(NamedTuple):
    """One face in the network's input, as OpenCV's FaceDetectorYN gives it."""

    box: Points  # x, y, width and height
    landmarks: Points  # (5, 2)
    confidence: float


class FaceDetector:
    def __init__(self, model: Path, confidence: float = 0.7) -> None:
        self._network = fast(model)
        height, width = self._network.input_shape[2:]
        # The published model takes one size alone, and the streamlined one any.
        self._only_size = (height, width) if isinstance(height, int) and isinstance(width, int) else None
        self._least_confidence = confidence
        self._run(np.zeros((1, 1, 3), np.uint8), margin=0)  # a file that is another model is refused here

    def detect(self, image: Image, max_side: int = 640) -> list[Face]:
        """Every face, in the pixels of `image`. The network's cost grows with the square of `max_side`."""
        faces = self._detect(image, max_side, margin=0)
        if not faces or max(face.box[3] for face in faces) > FILLING * max(image.shape[:2]):
            # The network knows faces with room around them, so one that fills the picture is shrunk and framed.
            return self._detect(image, CLOSE_UP_SIDE, margin=CLOSE_UP_MARGIN) or faces
        return faces

    def refine(self, image: Image, landmarks: Points) -> Points:
        """The landmarks as found again on an upright close-up. Those of a tilted or turned face are rough at first."""
        wanted = UPRIGHT_SCALE * (LANDMARKS - CROP / 2) + UPRIGHT_SIDE / 2
        matrix = _best_fit(landmarks, wanted)
        upright = np.asarray(cv2.warpAffine(image, matrix, (UPRIGHT_SIDE, UPRIGHT_SIDE)), np.uint8)
        for face in self._detect(upright, UPRIGHT_SIDE, margin=0):
            if face.landmarks is not None and contains(face.box, wanted[NOSE]):
                return _moved(face.landmarks, np.asarray(cv2.invertAffineTransform(matrix), float))
        return landmarks

    def _detect(self, image: Image, max_side: int, margin: int) -> list[Face]:
        max_side = min([max_side, *(side - 2 * margin for side in self._only_size or ())])
        scale = min(1.0, max_side / max(image.shape[:2]))
        size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        faces = []
        for found in self._run(np.asarray(small, np.uint8), margin):
            x, y = (found.box[:2] - margin) / scale
            width, height = found.box[2:] / scale
            landmarks = (found.landmarks - margin) / scale
            faces.append(Face((x, y, width, height), landmarks[:2], found.confidence, landmarks=landmarks))
        return faces

    def _run(self, image: Image, margin: int) -> list[_Found]:
        """Each cell of the network proposes one face. Keep the sure ones, and of those that overlap, the surest."""
        batch = _framed(image, margin, self._only_size)
        outputs = self._network.outputs(batch, [f"{head}_{stride}" for head in HEADS for stride in STRIDES])
        by_head = [outputs[first : first + len(STRIDES)] for first in range(0, len(outputs), len(STRIDES))]
        # (cells, 1), (cells, 1), (cells, 4) and (cells, 10). Lengths are in strides, from the cell's corner.
        class_score, object_score, raw_boxes, raw_landmarks = (np.hstack(head)[0] for head in by_head)

        confidence = np.sqrt(class_score * object_score)[:, 0]
        sure = np.flatnonzero(confidence >= self._least_confidence)
        cells = _cells(*batch.shape[2:])[sure]
        position, stride = cells[:, :2], cells[:, 2:]

        centres = (position + raw_boxes[sure, :2]) * stride
        sides = np.exp(raw_boxes[sure, 2:]) * stride
        boxes = np.column_stack([centres - sides / 2, sides])  # (faces, 4), in pixels
        landmarks = (np.tile(position, len(LANDMARKS)) + raw_landmarks[sure]) * stride  # (faces, 10), in pixels
        confidences = confidence[sure].tolist()

        kept = cv2.dnn.NMSBoxes(boxes.astype(int).tolist(), confidences, score_threshold=0, nms_threshold=SAME_FACE)
        return [_Found(boxes[index], landmarks[index].reshape(-1, 2), confidences[index]) for index in kept]


def _framed(image: Image, margin: int, size: tuple[int, int] | None) -> NDArray[np.float32]:
    """The detector's input, (1, 3, height, width): in BGR, with black around it, and a whole number of cells."""
    rows, columns = image.shape[:2]
    height, width = size or (math.ceil((side + 2 * margin) / STRIDES[-1]) * STRIDES[-1] for side in (rows, columns))
    batch = np.zeros((1, 3, height, width), np.float32)
    batch[0, ::-1, margin : margin + rows, margin : margin + columns] = cv2.split(image)
    return batch


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Points:
    """(cells, 3): the column, the row and the stride of each cell in which the network looks for a face."""
    grids = []
    for stride in STRIDES:
        rows, columns = np.indices((height // stride, width // stride))
        grids.append(np.column_stack([columns.ravel(), rows.ravel(), np.full(rows.size, stride)]))
    return np.vstack(grids).astype(float)


class FaceEncoder:
    def __init__(self, model: Path) -> None:
        # A picture of random blobs, on which the faster form of the network is checked.
        blobs = cv2.resize(np.random.default_rng(0).uniform(0, 255, (8, 8, 3)), (CROP, CROP))
        self._network = fast(model, sample=blobs.transpose(2, 0, 1)[None])

    def embed(self, crop: Image) -> NDArray[np.float32]:
        """The raw vector of an aligned crop."""
        return np.asarray(self._network(crop.transpose(2, 0, 1)[None])[0])


def align_crop(image: Image, landmarks: Points) -> Image:
    """The 112 x 112 crop under the rotation, scale and shift that best put `landmarks` on the first of LANDMARKS."""
    return np.asarray(cv2.warpAffine(image, _best_fit(landmarks, LANDMARKS[: len(landmarks)]), (CROP, CROP)), np.uint8)


def in_picture(image: Image, landmarks: Points) -> float:
    """The share of the aligned crop that the picture covers."""
    points = _moved(CROP_GRID, _best_fit(LANDMARKS, landmarks))
    height, width = image.shape[:2]
    is_inside = ((points >= 0) & (points <= (width, height))).all(axis=1)
    return float(is_inside.mean())


def find_pupils(grey: Image, landmarks: Points) -> Points:
    """YuNet's eye points are too rough to align eigenfaces on, so they move to the darkest spots nearby."""
    pupils = _moved(LANDMARKS[:2], _best_fit(LANDMARKS, landmarks))  # five points are steadier than two
    for reach in PUPIL_REACHES:
        strip = template.warp(grey, pupils, STRIP_EYES, STRIP_SHAPE).astype(np.float32)
        blurred = np.asarray(cv2.GaussianBlur(strip, (0, 0), STRIP_BLUR), np.float32)
        darkest = np.array([_darkest_spot(blurred, x, y, reach) for x, y in STRIP_EYES.astype(int)])
        pupils = _moved(darkest, template.similarity(STRIP_EYES, pupils))
    return pupils


def _darkest_spot(strip: NDArray[np.float32], x: int, y: int, reach: int) -> tuple[float, float]:
    """The mean position of the pixels within `reach` of (x, y), weighted by their darkness."""
    window = strip[y - reach : y + reach + 1, x - reach : x + reach + 1]
    weights = (window.max() - window) ** DARKNESS_POWER + 1e-6
    offsets = np.arange(-reach, reach + 1)
    across = offsets @ weights.sum(axis=0) / weights.sum()
    down = offsets @ weights.sum(axis=1) / weights.sum()
    return x + across, y + down


def _best_fit(source: Points, target: Points) -> Points:
    """The 2 x 3 matrix of the rotation, scale and shift that best put `source` on `target`."""
    found, wanted = source @ [1, 1j], target @ [1, 1j]  # as complex numbers, this is a straight-line fit
    centre = found.sum() / len(found)
    turn = np.vdot(found - centre, wanted) / np.vdot(found - centre, found - centre)  # scale and rotation in one
    shift = wanted.sum() / len(wanted) - turn * centre
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _moved(points: Points, matrix: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


def quality(crop: Image, confidence: float, covered: float = 1.0) -> float:
    """How far to trust an aligned crop, from 0 to 1. It reads the picture alone, so it suits any encoder.

    The worst of five signs decides: a doubtful detection, a crop that is not `covered` by the picture, blur, a
    featureless half (a mask, a hand), and edges that run only along rows and columns (blocks).
    """
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)[JUDGED_PART]
    sharp, soft, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in BLURS)
    detail = sharp - soft
    shapes = soft - coarse
    sharpness = detail[INNER_PART].std() / (shapes[INNER_PART].std() + 1e-6)

    eye_contrast = shapes[EYES_PART].std()
    mouth_contrast = shapes[MOUTH_PART].std()
    balance = min(eye_contrast, mouth_contrast) / (max(eye_contrast, mouth_contrast) + 1e-6)

    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0)[INNER_PART]
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1)[INNER_PART]
    obliqueness = np.abs(across * down).sum() / ((across**2 + down**2).sum() + 1e-6)

    return min(
        CONFIDENCE.quality(confidence),
        COVERAGE.quality(covered),
        SHARPNESS.quality(sharpness),
        BALANCE.quality(balance),
        OBLIQUENESS.quality(obliqueness),
    )
