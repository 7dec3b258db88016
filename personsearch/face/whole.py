"""The baseline detector: a cascade for the whole face, and eye cascades inside what it finds."""

from collections.abc import Sequence

import numpy as np

from personsearch.face import template
from personsearch.face.cascades import Candidate, brighten, gather, hits
from personsearch.face.detection import Face, Grey, Points, box_around, contains, surroundings

FEWEST_VOTES = 4  # of a face
HALF_SURE_VOTES = 10  # which stand for a confidence of 0.5
SMALLEST_WIDTH = 40  # pixels, of the face cascade's window
NEAR_WIDTHS = (1.7, 3.8)  # of that window around a known face, in its eye distances
FACE_STEP, EYE_STEP = 1.15, 1.1  # the factors from one size of window to the next
USUAL_PUPILS = np.array([[-0.195, -0.113], [0.195, -0.113]])  # from the cascade window's centre, in its widths

# The close-up in which the eyes are looked for, in pixels.
CLOSE_UP_SHAPE = (64, 104)
CLOSE_UP_PUPILS = np.array([[32.0, 32.0], [72.0, 32.0]])
EYE_WIDTHS = (20, 38)
EYE_REACH = 9  # how far from its usual place an eye may be


def detect(grey: Grey, near: Sequence[Face] = ()) -> list[Face]:
    """The faces in a grey picture, surest first. With `near`, only those around where these faces were."""
    candidates = [] if near else _scan(grey, (SMALLEST_WIDTH, max(grey.shape)), np.zeros(2))
    for face in near:
        part, origin = surroundings(face, grey)
        narrowest, widest = (width * face.eye_distance for width in NEAR_WIDTHS)
        candidates += _scan(part, (narrowest, widest), origin)
    faces: list[Face] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.votes):
        if candidate.votes >= FEWEST_VOTES and not any(contains(face.box, candidate.centre) for face in faces):
            pupils = _pupils(grey, candidate.centre + USUAL_PUPILS * candidate.width)
            confidence = candidate.votes / (candidate.votes + HALF_SURE_VOTES)
            faces.append(Face(box_around(pupils), pupils, confidence))
    return faces


def _scan(grey: Grey, widths: tuple[float, float], origin: Points) -> list[Candidate]:
    if not grey.size:
        return []
    windows = hits("frontalface_alt2", brighten(grey), widths, FACE_STEP)
    return gather(windows + np.append(origin, 0))


def _pupils(grey: Grey, usual: Points) -> Points:
    """Where the eye cascade fires near the `usual` places. An eye that it misses stays there."""
    close_up = template.warp(grey, usual, CLOSE_UP_PUPILS, CLOSE_UP_SHAPE)
    eyes = gather(hits("eye", brighten(close_up), EYE_WIDTHS, EYE_STEP))
    found = []
    for place in CLOSE_UP_PUPILS:
        near = [eye.centre for eye in eyes if np.linalg.norm(eye.centre - place) < EYE_REACH]
        found.append(near[0] if near else place)
    to_picture = template.similarity(CLOSE_UP_PUPILS, usual)
    return np.asarray(np.column_stack([found, np.ones(2)]) @ to_picture.T, np.float64)
