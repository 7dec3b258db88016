"""The component detectors: a coarse scan of a picture, and a close look at a place where a face may be.

Lengths without a unit are in eye distances.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from personsearch.face import graph, template
from personsearch.face.cascades import Candidate, brighten, gather, hits, window_width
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
        size = grey.shape[::-1]  # width and height
        new_size = np.maximum(np.round(np.array([zoom, zoom * self.squash]) * size), 1).astype(int)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        resized = np.asarray(cv2.resize(grey, new_size.tolist(), interpolation=method), np.uint8)
        found = hits(self.cascade, resized, (widths[0] * zoom, widths[1] * zoom), step)  # (windows, 3)
        in_resized = found[:, :2] - found[:, 2:] * self.offset
        centres = (in_resized + 0.5) * size / new_size - 0.5  # a pixel's centre is half a pixel from its edge
        return np.column_stack([centres, found[:, 2] / zoom])


class Search(NamedTuple):
    """The sizes of window that a cascade tries. The first two are shares of the width that the graph expects."""

    narrowest: float
    widest: float
    step: float  # the factor from one size to the next


# OpenCV names an eye from its owner's side. These two cascades take in the brow, so their windows sit high.
# Its mouth cascade learnt smiles, and answers to a speaking mouth more often when that is flattened.
DETECTORS = {
    "left eye": Detector("righteye_2splits", offset=(0.02, -0.2), room=(0.65, 0.72)),
    "right eye": Detector("lefteye_2splits", offset=(-0.02, -0.2), room=(0.65, 0.72)),
    "mouth": Detector("smile", offset=(0, 0.03), room=(0.76, 0.54), squash=0.72),
}
EITHER_EYE = Detector("eye", offset=(0, -0.04), room=(0.52, 0.52))
"""Too slow and too eager for the scan, but it steadies the pupils in a close look."""

EYE_SCAN = Search(0.7, 1.3, step=2 ** (1 / 5))
MOUTH_SCAN = Search(0.7, 1.3, step=2 ** (1 / 3))  # the mouth cascade is the slowest, and the least choosy about size
MOUTH_SCAN_SIDE = 400  # pixels, at most. A small face's eyes suggest it, and the close look finds its mouth
MOST_CANDIDATES = 40  # of each component, from one scan

# A close look is taken at a close-up, in which the face is upright and has a fixed size.
EYE_DISTANCE = 44  # pixels
CLOSE_UP_SHAPE = (round(2.7 * EYE_DISTANCE), round(2.6 * EYE_DISTANCE))  # rows and columns
BETWEEN_PUPILS = np.array([1.3, 0.9])  # x and y in the close-up
CLOSE_UP_NODES = EYE_DISTANCE * (BETWEEN_PUPILS + np.array([[node.real, node.imag] for node in graph.NODES.values()]))
EYE_LOOK = Search(0.7, 1.35, step=1.1)
MOUTH_LOOK = Search(0.55, 1.35, step=1.12)
MOUTH_ZOOM = 1.4  # by which the close-up is enlarged for the mouth's cascade
REACH = 0.27  # how far from its node a component may be

# Votes of the cascades in a close look.
EYE_VOTES = 3  # from which an eye is there
PLACING_VOTES = 5  # from which the cascade has a say in where the mouth is
CONVINCING_VOTES = 30  # from which less is asked of the mouth's other signs

# Half the width and half the height of the patches that are measured.
EYE_PATCH = (0.22, 0.1)
CHEEK_PATCH = (0.18, 0.12)
MOUTH_PATCH = (0.2, 0.2)
BLANK_PATCH = (0.25, 0.13)
VALLEY_PATCH = (0.25, 0.45)

CHEEK_BELOW_EYE = 0.45
UPPER_LIP_ABOVE_MOUTH = 0.1
VALLEY_SIDE = 0.2  # how far above and below the line between the lips the skin is looked for
LEAST_DEPTH = 0.15  # how much darker that line is than the skin, as a share of the skin's brightness
LEAST_DEPTH_IF_CONVINCING = 0.07
LEAST_HORIZONTAL = 0.6  # the share of a mouth's edges that run across the face
BLANK_CONTRAST = 0.008  # from one pixel to the next, as a share of their brightness
DARKEST = 5  # grey levels added to a brightness, so that noise in a black picture does not count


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
        search = EYE_SCAN if name in graph.EYES else MOUTH_SCAN
        narrowest = search.narrowest * graph.WIDTHS[name] * eye_distances[0]
        widest = search.widest * graph.WIDTHS[name] * eye_distances[1]
        first_zoom = zoom if name in graph.EYES else min(zoom, MOUTH_SCAN_SIDE / max(grey.shape))
        windows = _by_octaves(detector, bright, (narrowest, widest), search.step, first_zoom)
        candidates[name] = gather(windows)[:MOST_CANDIDATES]
    return candidates


def _by_octaves(detector: Detector, grey: Grey, widths: tuple[float, float], step: float, zoom: float) -> Points:
    """The detector's windows, with the picture halved whenever they have doubled in size.

    OpenCV tries every other pixel for windows under twice the cascade's own size, but every pixel for larger ones.
    That is over half of a scan's time, and a scan needs only to come near.
    """
    own_width = window_width(detector.cascade)
    found = [np.zeros((0, 3))]
    while own_width / zoom <= min(widths[1], *grey.shape):
        narrowest = max(widths[0], own_width / zoom)
        widest = min(widths[1], (2 * own_width - 1) / zoom)
        if narrowest <= widest:
            found.append(detector.windows(grey, (narrowest, widest), step, zoom))
        zoom /= 2
    return np.vstack(found)


def look(grey: Grey, pupils: Points) -> dict[str, Sighting]:
    """Straighten and scale the face that `pupils` suggest, and search finely for each component at its node."""
    close_up = template.warp(grey, pupils, CLOSE_UP_NODES[:2], CLOSE_UP_SHAPE)
    to_picture = template.similarity(CLOSE_UP_NODES[:2], pupils)
    scale = float(np.linalg.norm(to_picture[:, 0]))

    sightings = {name: _eye(close_up, name, node) for name, node in zip(graph.EYES, CLOSE_UP_NODES[:2], strict=True)}
    if all(sighting.doubt for sighting in sightings.values()):
        unseen = Candidate(CLOSE_UP_NODES[2], graph.WIDTHS["mouth"] * EYE_DISTANCE, votes=0)
        sightings["mouth"] = Sighting(unseen, "without an eye, it is not looked for")
    else:
        sightings["mouth"] = _mouth(close_up, CLOSE_UP_NODES[2])

    def in_picture(found: Candidate) -> Candidate:
        return Candidate(to_picture @ np.append(found.centre, 1), found.width * scale, found.votes)

    return {name: Sighting(in_picture(each.candidate), each.doubt) for name, each in sightings.items()}


def roughness(grey: Grey, pupils: Points) -> dict[str, float]:
    """The edges on the cheek below each eye, as a share of the eye's own. Skin is smooth; leaves and print are not."""
    close_up = template.warp(grey, pupils, CLOSE_UP_NODES[:2], CLOSE_UP_SHAPE)
    shares = {}
    for name, eye in zip(graph.EYES, CLOSE_UP_NODES[:2], strict=True):
        cheek = eye + np.array([0, CHEEK_BELOW_EYE * EYE_DISTANCE])
        cheek_edges = np.hypot(*_edges(close_up, cheek, *CHEEK_PATCH))
        eye_edges = np.hypot(*_edges(close_up, eye, *EYE_PATCH))
        shares[name] = float(np.median(cheek_edges) / (eye_edges.mean() + 0.1))  # a blank eye has none to divide by
    return shares


def _eye(close_up: Grey, name: str, node: Points) -> Sighting:
    width = graph.WIDTHS[name] * EYE_DISTANCE
    windows = [_windows_around(close_up, node, width, detector, EYE_LOOK) for detector in (DETECTORS[name], EITHER_EYE)]
    found = _within_reach(np.vstack(windows), node, width)
    if _blank(close_up, found.centre):
        return Sighting(found, "its place is blank")
    if found.votes < EYE_VOTES:
        return Sighting(found, "the cascades do not find it")
    return Sighting(found, doubt="")


def _mouth(close_up: Grey, node: Points) -> Sighting:
    """The cascade misses round mouths and fires on chins and on the rims of covers, so the lips' line has a say."""
    width = graph.WIDTHS["mouth"] * EYE_DISTANCE
    windows = _windows_around(close_up, node, width, DETECTORS["mouth"], MOUTH_LOOK, MOUTH_ZOOM)
    found = _within_reach(windows, node, width)
    middle = np.array([found.centre[0], node[1]])  # as far across as the cascade says, and as far down as the graph
    depth, lips = _valley(close_up, middle)
    found = replace(found, centre=(found.centre + lips) / 2 if found.votes >= PLACING_VOTES else lips)
    is_convincing = found.votes >= CONVINCING_VOTES

    # The upper lip is blank when the line is the shadow under a cover.
    upper_lip = (node + lips) / 2 - [0, UPPER_LIP_ABOVE_MOUTH * EYE_DISTANCE]
    if _blank(close_up, node) or (not is_convincing and _blank(close_up, upper_lip)):
        return Sighting(found, "its place is blank")

    if depth < (LEAST_DEPTH_IF_CONVINCING if is_convincing else LEAST_DEPTH):
        return Sighting(found, "there is no dark line between lips")

    down, across = _edges(close_up, middle, *MOUTH_PATCH)
    horizontal_edges = np.abs(down.mean(axis=1)).mean()  # the change downwards that a whole row shares
    all_edges = np.hypot(down, across).mean()
    if not is_convincing and horizontal_edges < LEAST_HORIZONTAL * all_edges:
        return Sighting(found, "its edges do not run across the face")
    return Sighting(found, doubt="")


def _windows_around(
    close_up: Grey, node: Points, width: float, detector: Detector, search: Search, zoom: float = 1
) -> Points:
    """The windows of about `width` pixels that the detector accepts in a node's surroundings, at full contrast."""
    room = EYE_DISTANCE * np.array(detector.room)
    (left, top), (right, bottom) = np.round([node - room, node + room]).astype(int)
    part = brighten(close_up[top:bottom, left:right])
    in_part = detector.windows(part, (search.narrowest * width, search.widest * width), search.step, zoom)
    return np.asarray(in_part + np.array([left, top, 0], float))


def _within_reach(windows: Points, node: Points, width: float) -> Candidate:
    """The strongest candidate near the node, or else one without votes at the node."""
    for candidate in gather(windows):
        if np.linalg.norm(candidate.centre - node) <= REACH * EYE_DISTANCE:
            return candidate
    return Candidate(node, width, votes=0)


def _patch(close_up: Grey, centre: Points, half_width: float, half_height: float) -> NDArray[np.float32]:
    size = round(2 * half_width * EYE_DISTANCE), round(2 * half_height * EYE_DISTANCE)
    return np.asarray(cv2.getRectSubPix(close_up, size, centre.tolist(), patchType=cv2.CV_32F), np.float32)


def _edges(close_up: Grey, centre: Points, half_width: float, half_height: float) -> NDArray[np.float32]:
    """The change of brightness downwards and across, at each pixel around `centre`."""
    smooth = cv2.GaussianBlur(_patch(close_up, centre, half_width, half_height), (0, 0), sigmaX=1)
    return np.array(np.gradient(smooth))


def _blank(close_up: Grey, centre: Points) -> bool:
    """Whether most pixels here hardly differ from the next. A dark patch can pass for an eye from afar."""
    brightness = _patch(close_up, centre, *BLANK_PATCH).mean()
    edges = np.hypot(*_edges(close_up, centre, *BLANK_PATCH))
    return bool(np.median(edges) < BLANK_CONTRAST * (brightness + DARKEST))


def _valley(close_up: Grey, centre: Points) -> tuple[float, Points]:
    """Of the rows near `centre`, the darkest against both its sides: by what share, and where it is.

    A mere edge has no depth.
    """
    side = round(VALLEY_SIDE * EYE_DISTANCE)
    brightness = _patch(close_up, centre, *VALLEY_PATCH).mean(axis=1)  # by row
    around = sliding_window_view(brightness, 2 * side + 1)  # (rows, neighbours), with the row itself in the middle
    above = around[:, : side + 1].max(axis=1)
    below = around[:, side:].max(axis=1)
    skin = np.minimum(above, below)
    depths = (skin - around[:, side]) / (skin + DARKEST)
    rows_below_centre = depths.argmax() - (len(depths) - 1) / 2
    return float(depths.max()), centre + np.array([0, rows_below_centre])
