"""Component-based face detection, which also says what is occluded (Goldmann et al., section II-B-1)."""

from collections.abc import Sequence

from personsearch.face import graph
from personsearch.face.cascades import brighten, gather, hits
from personsearch.face.detection import Face, Grey, box_around, contains

CASCADES = {"left eye": "righteye_2splits", "right eye": "lefteye_2splits", "mouth": "smile"}
OFFSETS = {"left eye": (0.03, -0.2), "right eye": (-0.03, -0.2), "mouth": (0, 0.05)}


def detect(grey: Grey, near: Sequence[Face] = ()) -> list[Face]:
    """The faces in a grey picture, surest first."""
    bright = brighten(grey)
    candidates = {}
    for name, cascade in CASCADES.items():
        windows = hits(cascade, bright, (20, max(grey.shape)), 1.15)
        windows[:, :2] -= windows[:, 2:] * OFFSETS[name]
        candidates[name] = gather(windows)
    faces: list[Face] = []
    for group in graph.groups(candidates):
        if group.score > 4 and not any(contains(face.box, node) for face in faces for node in group.nodes):
            faces.append(Face(box_around(group.nodes[:2]), group.nodes[:2], min(1, group.score / 12), group.missing))
    return faces
