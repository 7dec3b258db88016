"""The component detectors: a coarse scan of a picture, and a close look at a place where a face may be.

Lengths without a unit are in eye distances.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from personsearch.face import graph, template
from personsearch.face.cascades import Candidate, brighten, gather, hits
from personsearch.face.detection import Grey, Points


@dataclass(frozen=True)
class Detector:
    """A cascade, and how its window lies over the component."""

    cascade: str
    offset: tuple[float, float]
    """From the component to the window's centre, in window widths."""
    room: tuple[float, float]
    """Half the width and height of what a close look searches: the less, the faster."""
    squash: float = 1
    """The picture's height is multiplied by this first."""

    def windows(self, grey: Grey, widths: tuple[float, float], step: float, zoom: float = 1) -> Points:
        """The component's x, y and width according to each window that the cascade accepts."""
        size = np.maximum(np.round(np.array([zoom, zoom * self.squash]) * grey.shape[::-1]), 1).astype(int)
        resized = np.asarray(cv2.resize(grey, size.tolist()), np.uint8)
        found = hits(self.cascade, resized, (widths[0] * zoom, widths[1] * zoom), step)
        centres = (found[:, :2] - found[:, 2:] * self.offset + 0.5) * grey.shape[::-1] / size - 0.5
        return np.column_stack([centres, found[:, 2] / zoom])


# OpenCV names an eye from its owner's side. These two cascades take in the brow, so their windows sit high.
# Its mouth cascade learnt smiles, and answers to a speaking mouth more often when that is flattened.
DETECTORS = {
    "left eye": Detector("righteye_2splits", offset=(0.02, -0.2), room=(0.65, 0.72)),
    "right eye": Detector("lefteye_2splits", offset=(-0.02, -0.2), room=(0.65, 0.72)),
    "mouth": Detector("smile", offset=(0, 0.03), room=(0.76, 0.54), squash=0.72),
}
EITHER_EYE = Detector("eye", offset=(0, -0.04), room=(0.52, 0.52))
"""Too slow and too eager for the scan, but it steadies the pupils in a close look."""

MOST_CANDIDATES = 40
EYE_DISTANCE = 44
"""In a close-up, in pixels."""
CLOSE_UP_NODES = EYE_DISTANCE * np.array([[1.3 + node.real, 0.9 + node.imag] for node in graph.NODES.values()])
CLOSE_UP_SHAPE = (round(2.7 * EYE_DISTANCE), round(2.6 * EYE_DISTANCE))
REACH = 0.27
"""How far from its node a component may be."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """What a close look found at one node of the graph."""

    candidate: Candidate
    """Without votes, it stands about where the graph expected it."""
    doubt: str
    """Why this is not taken for the component. Empty if it is."""


def scan(grey: Grey, eye_distances: tuple[float, float], zoom: float = 1) -> dict[str, list[Candidate]]:
    """The strongest candidates for each component. Each cascade runs alone, knowing nothing of the others."""
    bright = brighten(grey)
    candidates = {}
    for name, detector in DETECTORS.items():
        widths = 0.7 * graph.WIDTHS[name] * eye_distances[0], 1.3 * graph.WIDTHS[name] * eye_distances[1]
        step = 1.15 if name in graph.EYES else 1.3  # the mouth cascade is the slowest, and the least choosy about size
        candidates[name] = gather(detector.windows(bright, widths, step, zoom))[:MOST_CANDIDATES]
    return candidates


def look(grey: Grey, pupils: Points) -> dict[str, Sighting]:
    """Straighten and scale the face that `pupils` suggest, and search finely for each component at its node."""
    close_up = template.warp(grey, pupils, CLOSE_UP_NODES[:2], CLOSE_UP_SHAPE)
    back = template.similarity(CLOSE_UP_NODES[:2], pupils)
    scale = float(np.linalg.norm(back[:, 0]))
    sightings = {}
    for name, node in zip(graph.NODES, CLOSE_UP_NODES, strict=True):
        found, doubt = _eye(close_up, name, node) if name in graph.EYES else _mouth(close_up, node)
        sightings[name] = Sighting(
            Candidate(back @ np.append(found.centre, 1), found.width * scale, found.votes), doubt
        )
    return sightings


def roughness(grey: Grey, pupils: Points) -> dict[str, float]:
    """The edges on the cheek below each eye, as a share of the eye's own. Skin is smooth; leaves and print are not."""
    close_up = template.warp(grey, pupils, CLOSE_UP_NODES[:2], CLOSE_UP_SHAPE)
    shares = {}
    for name, eye in zip(graph.EYES, CLOSE_UP_NODES[:2], strict=True):
        cheek = _edges(close_up, eye + np.array([0, 0.45 * EYE_DISTANCE]), 0.18, 0.12)
        shares[name] = float(np.median(np.hypot(*cheek)) / (np.hypot(*_edges(close_up, eye, 0.22, 0.1)).mean() + 0.1))
    return shares


def _eye(close_up: Grey, name: str, node: Points) -> tuple[Candidate, str]:
    width = graph.WIDTHS[name] * EYE_DISTANCE
    windows = []
    for eye in DETECTORS[name], EITHER_EYE:
        part, corner = _around(close_up, node, *eye.room)
        windows.append(eye.windows(part, (0.7 * width, 1.35 * width), step=1.1) + corner)
    found = _within_reach(np.vstack(windows), node, width)
    if _blank(close_up, found.centre):
        return found, "its place is blank"
    return found, "the cascades do not find it" if found.votes < 3 else ""


def _mouth(close_up: Grey, node: Points) -> tuple[Candidate, str]:
    """The cascade misses round mouths and fires on chins and on the rims of covers, so the lips' line has a say."""
    width = graph.WIDTHS["mouth"] * EYE_DISTANCE
    part, corner = _around(close_up, node, *DETECTORS["mouth"].room)
    windows = DETECTORS["mouth"].windows(part, (0.55 * width, 1.35 * width), step=1.12, zoom=1.4)
    found = _within_reach(windows + corner, node, width)
    middle = np.array([found.centre[0], node[1]])
    depth, lips = _valley(close_up, middle)
    found = replace(found, centre=(found.centre + lips) / 2 if found.votes >= 5 else lips)
    convincing = found.votes >= 30
    upper_lip = (node + lips) / 2 - [0, 0.1 * EYE_DISTANCE]  # blank when the line is the shadow under a cover
    if _blank(close_up, node) or (not convincing and _blank(close_up, upper_lip)):
        return found, "its place is blank"
    if depth < (0.07 if convincing else 0.15):
        return found, "there is no dark line between lips"
    down, across = _edges(close_up, middle, 0.2, 0.2)
    if not convincing and np.abs(down.mean(axis=1)).mean() < 0.6 * np.hypot(down, across).mean():
        return found, "its edges do not run across the face"
    return found, ""


def _around(close_up: Grey, node: Points, half_width: float, half_height: float) -> tuple[Grey, Points]:
    """The surroundings of a node at full contrast, and what to add to the windows found in them."""
    half = EYE_DISTANCE * np.array([half_width, half_height])
    (left, top), (right, bottom) = np.round([node - half, node + half]).astype(int)
    return brighten(close_up[top:bottom, left:right]), np.array([left, top, 0], float)


def _within_reach(windows: Points, node: Points, width: float) -> Candidate:
    near = (each for each in gather(windows) if np.linalg.norm(each.centre - node) <= REACH * EYE_DISTANCE)
    return next(near, Candidate(node, width, 0))


def _patch(close_up: Grey, centre: Points, half_width: float, half_height: float) -> NDArray[np.float32]:
    size = round(2 * half_width * EYE_DISTANCE), round(2 * half_height * EYE_DISTANCE)
    return np.asarray(cv2.getRectSubPix(close_up, size, centre.tolist(), patchType=cv2.CV_32F), np.float32)


def _edges(close_up: Grey, centre: Points, half_width: float, half_height: float) -> NDArray[np.float32]:
    """The change of brightness downwards and across, at each pixel around `centre`."""
    return np.array(np.gradient(cv2.GaussianBlur(_patch(close_up, centre, half_width, half_height), (0, 0), 1)))


def _blank(close_up: Grey, centre: Points) -> bool:
    """Whether most pixels here differ from the next by under 0.8%. A dark patch can pass for an eye from afar."""
    brightness = _patch(close_up, centre, 0.25, 0.13).mean()
    return bool(np.median(np.hypot(*_edges(close_up, centre, 0.25, 0.13))) < 0.008 * (brightness + 5))


def _valley(close_up: Grey, centre: Points) -> tuple[float, Points]:
    """The row near `centre` that is darkest against both its sides, and by what share. A mere edge has no depth."""
    side = round(0.2 * EYE_DISTANCE)
    rows = sliding_window_view(_patch(close_up, centre, 0.25, 0.45).mean(axis=1), 2 * side + 1)
    skin = np.minimum(rows[:, : side + 1].max(axis=1), rows[:, side:].max(axis=1))
    depths = (skin - rows[:, side]) / (skin + 5)
    return float(depths.max()), centre + np.array([0, depths.argmax() - (len(depths) - 1) / 2])
