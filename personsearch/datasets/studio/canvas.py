"""Soft-edged shapes and paint. Lengths are in eye distances, from the point between the pupils, y downwards.

A mask is a float image in [0, 1]: multiply two to intersect them. A picture is premultiplied RGBA in [0, 1].
"""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Image = NDArray[np.float32]
Path = NDArray[np.float64]

SCALE = 72  # pixels per eye distance: half as many again as are filmed, which smooths the edges
ORIGIN = np.array([3.0, 2.7])
WIDTH, HEIGHT = 432, 432
X = (np.arange(WIDTH, dtype=np.float32) / SCALE - np.float32(ORIGIN[0]))[None, :]
Y = (np.arange(HEIGHT, dtype=np.float32) / SCALE - np.float32(ORIGIN[1]))[:, None]
_SUBPIXEL_BITS = 4


def blank() -> Image:
    """A transparent picture."""
    return np.zeros((HEIGHT, WIDTH, 4), np.float32)


def curve(*points: ArrayLike, closed: bool = False, steps: int = 40) -> Path:
    """A Catmull-Rom spline through `points`. An open one has `steps` points, so that two can be blended."""
    given = np.array(points, float)
    spans = len(given) if closed else len(given) - 1
    # Each span needs a point before it and one after. An open curve gets them by going straight on.
    if closed:
        padded = np.vstack([given[-1:], given, given[:2]])
    else:
        padded = np.vstack([2 * given[:1] - given[1:2], given, 2 * given[-1:] - given[-2:-1]])
    along = np.linspace(0, spans - 1e-9, 8 * spans if closed else steps)
    t = (along % 1)[:, None]  # from 0 at the point b to 1 at the point c
    a, b, c, d = (padded[along.astype(int) + offset] for offset in range(4))
    return np.asarray(b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))))


def symmetric(*right_half: tuple[float, float]) -> Path:
    """A closed outline from its right half, which starts and ends on the middle line."""
    return curve(*right_half, *[(-x, y) for x, y in right_half[-2:0:-1]], closed=True)


def oval(x: float, y: float, width: float, height: float) -> Path:
    """An ellipse, by its centre and its half axes."""
    angle = np.linspace(0, 2 * np.pi, 40)
    return np.column_stack([x + width * np.cos(angle), y + height * np.sin(angle)])


def pixels(path: ArrayLike) -> NDArray[np.int32]:
    """The points of `path` in the fractions of a pixel that OpenCV draws with."""
    return np.asarray(np.round((np.asarray(path) + ORIGIN) * SCALE * 2**_SUBPIXEL_BITS), np.int32)


def fill(*outlines: ArrayLike, soft: float = 0.0) -> Image:
    """The mask of the insides of `outlines`."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [pixels(outline)], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
    return soften(mask * np.float32(1 / 255), soft)


def stroke(*paths: ArrayLike, width: float = 0.014, soft: float = 0.0) -> Image:
    """The mask of lines along `paths`."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    lines = [pixels(path) for path in paths]
    cv2.polylines(mask, lines, False, (255,), max(1, round(width * SCALE)), cv2.LINE_AA, _SUBPIXEL_BITS)
    return soften(mask * np.float32(1 / 255), soft)


def band(first: Path, second: Path) -> Path:
    """The outline of the area between two curves that run the same way."""
    return np.vstack([first, second[::-1]])


def both_sides(paths: Iterable[Path]) -> list[Path]:
    """Each path, and its mirror image in the middle line."""
    return [path * (side, 1) for path in paths for side in (1, -1)]


def spot(x: float, y: float, width: float, height: float) -> Image:
    """A Gaussian bump, with its mirror image unless it lies on the middle line."""
    across = np.exp(-np.minimum(((np.abs(X) - x) / width) ** 2, 30))  # capped: denormal floats are slow
    return np.asarray(across * np.exp(-np.minimum(((Y - y) / height) ** 2, 30)), np.float32)


def soften(mask: Image, distance: float) -> Image:
    """`mask` blurred by a Gaussian whose standard deviation is `distance`."""
    if not distance:
        return mask
    area = _extent(mask, margin=round(3 * distance * SCALE) + 1)
    blurred = np.zeros_like(mask)
    blurred[area] = cv2.GaussianBlur(mask[area], (2 * round(2.5 * distance * SCALE) + 1,) * 2, distance * SCALE)
    return blurred


def lowered(mask: Image, distance: float) -> Image:
    """Where the shadow of `mask` falls."""
    return np.asarray(np.roll(mask, round(distance * SCALE), axis=0) * np.greater(Y, distance - ORIGIN[1]), np.float32)


def paint(picture: Image, mask: Image, colour: ArrayLike, opacity: float = 1.0, texture: Image | None = None) -> None:
    """Lay `colour` over `picture`, brightened and darkened by `texture`."""
    area = _extent(mask)
    ink = np.array([*np.asarray(colour), 1], np.float32)
    if texture is not None:
        ink = ink * np.dstack([texture[area]] * 3 + [np.ones_like(texture[area])])
    picture[area] += (opacity * mask[area])[..., None] * (ink - picture[area])


def shade(picture: Image, mask: Image, strength: float, colour: ArrayLike = (0.55, 0.36, 0.34)) -> None:
    """Darken what is already painted. The default is the warm shadow that skin has."""
    area = _extent(mask)
    loss = 1 - np.array([*np.asarray(colour), 1], np.float32)
    picture[area] *= 1 - (strength * mask[area])[..., None] * loss


def _extent(mask: Image, margin: int = 1) -> tuple[slice, slice]:
    """Most shapes are small, and working only where they lie makes a portrait several times cheaper."""
    x, y, width, height = cv2.boundingRect((mask > 0.004).view(np.uint8))
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)
