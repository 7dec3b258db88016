"""Things that hide part of a face, each as a layer over a portrait."""

from itertools import pairwise

import numpy as np

from personsearch.datasets.studio.canvas import (
    Image,
    blank,
    both_sides,
    curve,
    fill,
    oval,
    paint,
    shade,
    soften,
    stroke,
    symmetric,
)
from personsearch.datasets.studio.people import Looks

PROPS = ("mask", "hand", "microphone")
GREY_SHADOW = (0.45, 0.48, 0.55)


def prop(name: str, looks: Looks) -> Image:
    """A mask or a microphone hides the mouth, and a hand one eye."""
    layer = blank()
    {"mask": _mask, "hand": _hand, "microphone": _microphone}[name](layer, looks)
    return layer


def _solid(layer: Image, mask: Image, colour: tuple[float, float, float]) -> None:
    """A shape that darkens towards its edge, so that it looks rounded."""
    paint(layer, mask, colour)
    shade(layer, mask * (1 - soften(mask, 0.09)), 0.9, GREY_SHADOW)


def _mask(layer: Image, looks: Looks) -> None:
    """A pleated surgical mask over the nose and mouth, with straps to the ears."""
    side, chin = looks.cheek, looks.chin
    straps = [curve((0.8, 0.52), (side, 0.08)), curve((0.7, 1.3), (side, 0.55))]
    paint(layer, stroke(*both_sides(straps), width=0.03), (0.95, 0.95, 0.95))
    cloth = symmetric(
        (0, 0.36), (0.4, 0.45), (0.86, 0.53), (looks.jaw + 0.03, 1.2), (0.42, chin - 0.06), (0, chin + 0.03)
    )
    _solid(layer, fill(cloth), (0.62, 0.82, 0.92))
    pleats = [curve((-0.7, y), (0, y + 0.06), (0.7, y)) for y in (0.75, 1.0, 1.25)]
    shade(layer, stroke(*pleats, soft=0.02), 0.25, GREY_SHADOW)


def _microphone(layer: Image, looks: Looks) -> None:
    """A hand microphone with a foam head, in front of the mouth."""
    y = looks.mouth + 0.2
    _solid(layer, stroke(curve((0.05, y), (0.4, 3.5)), width=0.36), (0.2, 0.2, 0.23))
    foam = curve(
        (-0.5, y - 0.35), (0, y - 0.52), (0.5, y - 0.4), (0.6, y + 0.45), (0.1, y + 0.7), (-0.42, y + 0.52), closed=True
    )
    _solid(layer, fill(foam), (0.2, 0.42, 0.7))
    paint(layer, fill(oval(-0.15, y - 0.15, 0.16, 0.2), soft=0.1), (1, 1, 1), 0.2)


def _hand(layer: Image, looks: Looks) -> None:
    """Raised to rub the eye on the right of the picture."""
    tips = (0.24, -0.34), (0.42, -0.56), (0.67, -0.56), (0.93, -0.36)
    fingers = [curve(tip, (0.58 + 0.2 * number, 0.45 - 0.05 * number)) for number, tip in enumerate(tips)]
    palm = fill(curve((0.48, 0.35), (1.25, 0.15), (1.48, 0.9), (1.35, 1.4), (0.8, 1.25), closed=True))
    hand = np.maximum(palm, stroke(*fingers, width=0.26))
    hand = np.maximum(hand, stroke(curve((1.12, 1.2), (1.7, 3.5)), width=0.66))
    paint(layer, hand, looks.skin)
    shade(layer, hand * (1 - soften(hand, 0.06)), 1.1)
    gaps = [(first + second)[:30] / 2 for first, second in pairwise(fingers)]
    shade(layer, stroke(*gaps, soft=0.014), 0.7)
