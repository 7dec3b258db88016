"""OpenCV's Haar and AdaBoost cascades, with their overlapping hits gathered into candidates."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

import cv2
import numpy as np

from personsearch.face.detection import Grey, Points

LIKE_SIZE = 1.8  # the ratio of two windows' widths under which they may show the same thing
LEAST_RANGE = 32  # grey levels: stretched from fewer, a blank picture's noise would become texture


@dataclass(frozen=True, eq=False)
class Candidate:
    """A place where a cascade fired."""

    centre: Points
    width: float
    votes: int
    """How many windows agreed. Something real is found at many neighbouring positions and sizes."""


@lru_cache(maxsize=32)
def _cascade(name: str, thread: int) -> cv2.CascadeClassifier:
    """One classifier per thread, because it keeps the picture that it is working on."""
    return cv2.CascadeClassifier(str(files("cv2") / "data" / f"haarcascade_{name}.xml"))


def window_width(name: str) -> int:
    """In pixels. The cascade sees nothing narrower."""
    return int(_cascade(name, threading.get_ident()).getOriginalWindowSize()[0])


def hits(name: str, grey: Grey, widths: tuple[float, float], step: float) -> Points:
    """The centre's x and y and the width of every window that the cascade accepts, sizes growing by `step`."""
    cascade = _cascade(name, threading.get_ident())
    smallest, largest = round(widths[0]), round(widths[1])
    found = cascade.detectMultiScale(grey, step, minNeighbors=0, minSize=(smallest, 1), maxSize=(largest, largest))
    x, y, width, height = np.reshape(found, (-1, 4)).T
    windows = np.column_stack([x + (width - 1) / 2, y + (height - 1) / 2, width])
    return windows[np.lexsort(windows.T)]  # OpenCV's order depends on its threads


def gather(windows: Points, reach: float = 0.2) -> list[Candidate]:
    """Join windows of like size whose centres are within `reach` widths of each other. Most votes come first."""
    centres = windows[:, :2] @ [1, 1j]  # as x + iy
    widths = windows[:, 2]
    distance = np.abs(centres[:, None] - centres)  # (windows, windows), as are the next three
    smaller = np.minimum.outer(widths, widths)
    larger = np.maximum.outer(widths, widths)
    agree = (distance <= reach * larger) & (larger < LIKE_SIZE * smaller)

    is_free = np.ones(len(windows), bool)  # not yet part of a candidate
    support = agree.sum(axis=1)  # how many free windows agree with each
    candidates = []
    while is_free.any():
        seed = np.argmax(support * is_free)
        members = agree[seed] & is_free
        mean = windows[members].mean(axis=0)
        candidates.append(Candidate(centre=mean[:2], width=float(mean[2]), votes=int(members.sum())))
        is_free &= ~members
        support -= agree[members].sum(axis=0)
    return candidates


def brighten(grey: Grey) -> Grey:
    """Use the whole range of greys. OpenCV skips windows whose deviation is under 10 levels, as in a dim room."""
    darkest, brightest, _, _ = cv2.minMaxLoc(grey)
    gain = 255 / max(brightest - darkest, LEAST_RANGE)
    return np.asarray(cv2.convertScaleAbs(grey, alpha=gain, beta=-darkest * gain), np.uint8)
