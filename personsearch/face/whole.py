"""The baseline detector: a cascade for the whole face, and eye cascades inside what it finds."""

from collections.abc import Sequence

import numpy as np

from personsearch.face import template
from personsearch.face.cascades import Candidate, brighten, gather, hits
from personsearch.face.detection import Face, Grey, Points, box_around, contains, surroundings

FEWEST_VOTES = 4
USUAL_PUPILS = np.array([[-0.195, -0.113], [0.195, -0.113]])  # from the cascade window's centre, in its widths
CLOSE_UP = np.array([[32.0, 32.0], [72.0, 32.0]])


def detect(grey: Grey, near: Sequence[Face] = ()) -> list[Face]:
    """The faces in a grey picture, surest first. With `near`, only those around where these faces were."""
    candidates = [] if near else _scan(grey, (40, max(grey.shape)), np.zeros(2))
    for face in near:
        part, origin = surroundings(face, grey)
        candidates += _scan(part, (1.7 * face.eye_distance, 3.8 * face.eye_distance), origin)
    faces: list[Face] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.votes):
        if candidate.votes >= FEWEST_VOTES and not any(contains(face.box, candidate.centre) for face in faces):
            pupils = _pupils(grey, candidate.centre + USUAL_PUPILS * candidate.width)
            faces.append(Face(box_around(pupils), pupils, candidate.votes / (candidate.votes + 10)))
    return faces


def _scan(grey: Grey, widths: tuple[float, float], origin: Points) -> list[Candidate]:
    if not grey.size:
        return []
    return gather(hits("frontalface_alt2", brighten(grey), widths, step=1.15) + np.append(origin, 0))


def _pupils(grey: Grey, usual: Points) -> Points:
    """Where the eye cascade fires near the `usual` places. An eye that it misses stays there."""
    close_up = template.warp(grey, usual, CLOSE_UP, (64, 104))
    eyes = gather(hits("eye", brighten(close_up), (20, 38), step=1.1))
    found = [next((eye.centre for eye in eyes if np.linalg.norm(eye.centre - place) < 9), place) for place in CLOSE_UP]
    return np.asarray(np.column_stack([found, np.ones(2)]) @ template.similarity(CLOSE_UP, usual).T, np.float64)
