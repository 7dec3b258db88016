"""Today's face models: YuNet finds faces and five landmarks, and an SFace-style network turns each into a vector."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch.face import template
from personsearch.face.detection import Face, Points, contains
from personsearch.networks import Network, streamlined

Image = NDArray[np.uint8]

CROP = 112
# Where the encoder expects the eyes, the nose and the corners of the mouth, as in OpenCV's FaceRecognizerSF.
LANDMARKS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
HEADS, STRIDES = ("cls", "obj", "bbox", "kps"), (8, 16, 32)  # which name YuNet's outputs
CROP_GRID = np.dstack(np.meshgrid(*[np.linspace(0, CROP, 16)] * 2)).reshape(-1, 2)
CLOSE_UP_SIDE, UPRIGHT_SIDE = 96, 128
EYES = np.array([[20.0, 16.0], [52.0, 16.0]])  # in the strip in which the pupils are looked for


class FaceDetector:
    def __init__(self, model: Path, confidence: float = 0.7) -> None:
        self._network, self._confidence = Network(streamlined(model)), confidence
        self._rows(np.zeros((1, 1, 3), np.uint8))  # a file that is another model is refused here

    def detect(self, image: Image, max_side: int = 640) -> list[Face]:
        """Every face, in the pixels of `image`. The network's cost grows with the square of `max_side`."""
        faces = self._detect(image, max_side, margin=0)
        if not faces or max(face.box[3] for face in faces) > 0.8 * max(image.shape[:2]):
            # The network knows faces with room around them, so one that fills the picture is shrunk and framed.
            return self._detect(image, CLOSE_UP_SIDE, margin=32) or faces
        return faces

    def refine(self, image: Image, landmarks: Points) -> Points:
        """The landmarks as found again on an upright close-up. Those of a tilted or turned face are rough at first."""
        wanted = 0.75 * (LANDMARKS - CROP / 2) + UPRIGHT_SIDE / 2
        matrix = _best_fit(landmarks, wanted)
        upright = np.asarray(cv2.warpAffine(image, matrix, (UPRIGHT_SIDE, UPRIGHT_SIDE)), np.uint8)
        for face in self._detect(upright, UPRIGHT_SIDE, margin=0):
            if face.landmarks is not None and contains(face.box, wanted[2]):
                return _moved(face.landmarks, np.asarray(cv2.invertAffineTransform(matrix), float))
        return landmarks

    def _detect(self, image: Image, max_side: int, margin: int) -> list[Face]:
        scale = min(1.0, max_side / max(image.shape[:2]))
        size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        faces = []
        for row in self._rows(np.asarray(small, np.uint8), margin):
            x, y = (row[:2] - margin) / scale
            landmarks = (row[4:14].reshape(5, 2) - margin) / scale
            box = x, y, row[2] / scale, row[3] / scale
            faces.append(Face(box=box, pupils=landmarks[:2], confidence=float(row[14]), landmarks=landmarks))
        return faces

    def _rows(self, image: Image, margin: int = 0) -> Points:
        """A row for each face, as OpenCV's FaceDetectorYN gives it: the box, five landmarks and the confidence."""
        height, width = (-(-(side + 2 * margin) // STRIDES[-1]) * STRIDES[-1] for side in image.shape[:2])
        batch = np.zeros((1, 3, height, width), np.float32)
        batch[0, ::-1, margin : margin + image.shape[0], margin : margin + image.shape[1]] = cv2.split(image)
        outputs = self._network.outputs(batch, [f"{head}_{stride}" for head in HEADS for stride in STRIDES])
        kind, presence, boxes, points = (np.hstack(outputs[at : at + 3])[0] for at in range(0, len(outputs), 3))
        confidence = np.sqrt(kind * presence)[:, 0]
        found = np.flatnonzero(confidence >= self._confidence)
        places = _places(height, width)[found]
        cell, stride = places[:, :2], places[:, 2:]
        sides = np.exp(boxes[found, 2:]) * stride
        corners = (cell + boxes[found, :2]) * stride - sides / 2
        rows = np.column_stack([corners, sides, (np.tile(cell, 5) + points[found]) * stride, confidence[found]])
        kept = cv2.dnn.NMSBoxes(rows[:, :4].astype(int).tolist(), rows[:, 14].tolist(), 0, 0.3)
        return np.asarray(rows[np.array(kept, int)])


@lru_cache(maxsize=32)
def _places(height: int, width: int) -> Points:
    """The column, the row and the stride of each cell in which the network looks for a face."""
    grids = [(*np.indices((height // stride, width // stride))[::-1], stride) for stride in STRIDES]
    return np.vstack([np.dstack(np.broadcast_arrays(*grid)).reshape(-1, 3) for grid in grids]).astype(float)


class FaceEncoder:
    def __init__(self, model: Path) -> None:
        blobs = cv2.resize(np.random.default_rng(0).uniform(0, 255, (8, 8, 3)), (CROP, CROP))
        self._network = Network(streamlined(model, blobs.transpose(2, 0, 1)[None]))

    def embed(self, crop: Image) -> NDArray[np.float32]:
        """The raw vector of an aligned crop."""
        return np.asarray(self._network(crop.transpose(2, 0, 1)[None])[0])


def align_crop(image: Image, landmarks: Points) -> Image:
    """The 112 x 112 crop under the rotation, scale and shift that best put `landmarks` on LANDMARKS."""
    return np.asarray(cv2.warpAffine(image, _best_fit(landmarks, LANDMARKS), (CROP, CROP)), np.uint8)


def in_picture(image: Image, landmarks: Points) -> float:
    """The share of the aligned crop that the picture covers."""
    points = _moved(CROP_GRID, _best_fit(LANDMARKS, landmarks))
    return float(((points >= 0) & (points <= image.shape[1::-1])).all(axis=1).mean())


def find_pupils(grey: Image, landmarks: Points) -> Points:
    """YuNet's eye points are too rough to align eigenfaces on, so they move to the darkest spots nearby."""
    pupils = _moved(LANDMARKS[:2], _best_fit(LANDMARKS, landmarks))  # five points are steadier than two
    for reach in (5, 3):
        close_up = cv2.GaussianBlur(template.warp(grey, pupils, EYES, (32, 72)).astype(np.float32), (0, 0), 1.5)
        steps, darkest = np.arange(-reach, reach + 1), []
        for x, y in EYES.astype(int):
            window = close_up[y - reach : y + reach + 1, x - reach : x + reach + 1]
            weights = (window.max() - window) ** 4 + 1e-6
            darkest.append(
                [x + steps @ weights.sum(axis=0) / weights.sum(), y + steps @ weights.sum(axis=1) / weights.sum()]
            )
        pupils = _moved(np.array(darkest), template.similarity(EYES, pupils))
    return pupils


def _best_fit(source: Points, target: Points) -> Points:
    """The 2 x 3 matrix of the rotation, scale and shift that best put `source` on `target`."""
    found, wanted = source @ [1, 1j], target @ [1, 1j]  # as complex numbers, this is a straight-line fit
    centre = found.sum() / len(found)
    turn = np.vdot(found - centre, wanted) / np.vdot(found - centre, found - centre)
    shift = wanted.sum() / len(wanted) - turn * centre
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _moved(points: Points, matrix: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


def quality(crop: Image, confidence: float, covered: float = 1.0) -> float:
    """How far to trust an aligned crop, from 0 to 1. It reads the picture alone, so it suits any encoder.

    The worst of five signs decides: a doubtful detection, a crop that is not `covered` by the picture, blur, a
    featureless half (a mask, a hand), and edges that run only along rows and columns (blocks).
    """
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)[24:, 16:96]
    sharp, soft, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 5))
    inner = np.s_[12:80, 10:70]
    shapes = soft - coarse
    eyes, mouth = shapes[14:42, 10:70].std(), shapes[54:82, 16:64].std()
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0)[inner], cv2.Sobel(grey, cv2.CV_32F, 0, 1)[inner]
    signs = [
        (confidence, 0.5, 0.9),
        (covered, 0.6, 0.8),
        ((sharp - soft)[inner].std() / (shapes[inner].std() + 1e-6), 0.2, 0.35),
        (min(eyes, mouth) / (max(eyes, mouth) + 1e-6), -0.3, 0.5),
        (np.abs(across * down).sum() / ((across**2 + down**2).sum() + 1e-6), 0.09, 0.21),
    ]
    return float(min(np.interp(value, [useless, fine], [0.05, 1]) for value, useless, fine in signs))
