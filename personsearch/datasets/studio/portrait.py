"""A head and shoulders, painted once per person, with the relief that lets each room light it differently."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from personsearch.datasets.studio import features
from personsearch.datasets.studio.canvas import (
    ORIGIN,
    SCALE,
    Image,
    X,
    Y,
    blank,
    both_sides,
    curve,
    fill,
    lowered,
    oval,
    paint,
    shade,
    soften,
    spot,
    stroke,
    symmetric,
)
from personsearch.datasets.studio.hair import hair
from personsearch.datasets.studio.people import Looks

MOUTH_OPENINGS = (0.0, 0.35, 0.7, 1.0)
_MIDDLE, _EYE_LINE = (round(value) for value in ORIGIN * SCALE)
EYES = np.s_[_EYE_LINE - SCALE // 3 : _EYE_LINE + SCALE // 3, _MIDDLE - SCALE : _MIDDLE + SCALE]
MOUTH = np.s_[_EYE_LINE + 3 * SCALE // 4 : _EYE_LINE + 7 * SCALE // 4, _MIDDLE - SCALE : _MIDDLE + SCALE]


@dataclass(frozen=True)
class Portrait:
    picture: Image  # unlit, with the eyes open and a white garment
    mouths: list[Image]  # the MOUTH part of the picture, at each of MOUTH_OPENINGS
    blink: Image  # the EYES part
    normals: Image
    gloss: Image
    garment: Image  # mask
    depth: Image  # how far each point moves when the head turns
    exposure: float  # what a camera that meters on this face would choose


def portrait(looks: Looks) -> Portrait:
    """An unlit head and shoulders, with all that is needed to light it and make it speak, blink and turn."""
    rng = np.random.default_rng(0)  # for strands and freckles only
    picture = blank()
    style = hair(looks, rng)
    paint(picture, style.behind, np.multiply(looks.hair, 0.8), texture=style.strands)
    body, garment = _draw_body(picture, looks)
    face = _draw_head(picture, looks, rng)
    features.draw_beard(picture, looks, face, rng)
    features.draw_nose(picture, looks)
    features.draw_brows(picture, looks)
    shade(picture, lowered(soften(style.over, 0.05), 0.05), 0.45)
    paint(picture, style.over, looks.hair, texture=style.strands)

    blink = picture.copy()
    for image, shut in ((picture, False), (blink, True)):
        features.draw_eyes(image, looks, shut)
        features.draw_glasses(image, looks)
    mouths = []
    for opening in MOUTH_OPENINGS:
        speaking = picture.copy()
        features.draw_mouth(speaking, looks, opening)
        mouths.append(speaking[MOUTH].copy())

    # The shape of the surface, for lighting it.
    head = np.maximum(face, np.maximum(style.behind, style.over))
    skin = face * (1 - style.over)
    trunk = body * (1 - face) * (1 - style.over)
    relief = _relief(looks)
    slope = skin[..., None] * _slope(0.8 * _dome(face) + relief) + trunk[..., None] * _slope(0.6 * _dome(body))
    slope += np.clip(1 - skin - trunk, 0, 1)[..., None] * _slope(_dome(head))
    normals = np.dstack([-slope, np.ones_like(face)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    gloss = skin * (1 - np.minimum(2 * spot(0.5, 0, 0.25, 0.12), 1))  # none at the eyes
    if looks.hairstyle != "scarf":
        gloss = gloss + 0.8 * style.over * style.strands**3
    depth = np.clip((2.6 - Y) / 1.2, 0, 1) * 0.45 + 0.55 * spot(0, 0.45, 1.0, 1.5) + 0.6 * soften(relief, 0.08)
    exposure = float(0.74 / np.mean(looks.skin)) ** 0.22
    return Portrait(picture, mouths, blink[EYES].copy(), normals, gloss, garment * (1 - style.over), depth, exposure)


def _draw_body(picture: Image, looks: Looks) -> tuple[Image, Image]:
    """Returns the masks of the whole body and of the garment."""
    neck, shoulder = looks.neck, 1.35 + 2 * looks.neck
    half = curve((neck, 0.8), (neck, 1.6), (neck + 0.17, 2.08), (1.4, 2.36), (shoulder - 0.35, 2.68), (shoulder, 3.5))
    body = fill(np.vstack([half, half[::-1] * (-1, 1)]))
    paint(picture, body, looks.skin)
    shade(picture, body * (0.3 + fill(oval(0, looks.chin - 0.42, 0.85, 0.66), soft=0.09)), 0.5, (0.52, 0.42, 0.4))
    depth = {"crew": 2.55, "vee": 2.95, "collar": 2.75}[looks.garment]
    bend = (0.75 * neck, 2.42) if looks.garment == "crew" else (0.62 * neck, depth - 0.42)
    neckline = curve((neck + 0.12, 1.98), bend, (0, depth))
    bare = fill(np.vstack([[(neck + 0.12, 0)], neckline, neckline[::-1] * (-1, 1), [(-neck - 0.12, 0)]]))
    garment = body * (1 - bare) * (Y > 1.95)
    shade(picture, stroke(*both_sides([neckline]), width=0.06, soft=0.03), 0.4)
    paint(picture, garment, (0.9, 0.9, 0.9))
    seams = both_sides([curve((shoulder - 0.62, 2.6), (shoulder - 0.72, 3.0), (shoulder - 0.68, 3.5))])
    shade(picture, garment * stroke(*seams, width=0.03, soft=0.03), 0.35, (0.4, 0.4, 0.45))
    if looks.garment == "collar":
        collar = fill(
            *both_sides([np.vstack([[(neck, 1.84)], [(neck + 0.36, 2.2), (0.62, 2.92), (0.04, 2.72), bend]])])
        )
        shade(picture, lowered(soften(collar, 0.03), 0.04) * garment, 0.6, (0.4, 0.4, 0.45))
        paint(picture, collar, (1, 1, 1))
        return np.maximum(body, collar), np.maximum(garment, collar)
    shade(picture, garment * stroke(*both_sides([neckline]), width=0.2), 0.3, (0.4, 0.4, 0.45))
    return body, garment


def _draw_head(picture: Image, looks: Looks, rng: np.random.Generator) -> Image:
    """Ears and bare skin. Returns the mask of the face."""
    side, chin = looks.cheek, looks.chin
    paint(picture, fill(*both_sides([oval(side + 0.02, 0.24, 0.15, 0.31)])), looks.skin)
    shade(picture, fill(*both_sides([oval(side + 0.03, 0.23, 0.07, 0.19)]), soft=0.025), 0.55)
    if looks.make_up:
        paint(picture, stroke(*both_sides([oval(side + 0.04, 0.66, 0.08, 0.13)]), width=0.025), (0.95, 0.76, 0.3))
    outline = [(0.66 * side, -1.42), (0.97 * side, -0.75), (side, 0.1), (0.5 * (side + looks.jaw) + 0.06, 0.68)]
    face = fill(symmetric((0, -1.64), *outline, (looks.jaw, chin - 0.58), (0.48 * looks.jaw, chin - 0.13), (0, chin)))
    paint(picture, face, looks.skin)
    shade(picture, face * spot(0.64, 0.56, 0.28, 0.22), 0.8 if looks.make_up else 0.45, (1, 0.8, 0.8))
    shade(picture, spot(0.46, -0.05, 0.3, 0.17) + 0.6 * spot(0.24, -0.05, 0.09, 0.18), 0.42)
    smile = curve(
        (looks.nose_width + 0.06, looks.nose_tip),
        (looks.mouth_width + 0.05, looks.mouth - 0.22),
        (looks.mouth_width + 0.11, looks.mouth - 0.02),
    )
    shade(picture, stroke(*both_sides([smile]), width=0.03, soft=0.035), 0.22)
    if looks.freckles:
        dots = rng.normal((0.48, 0.38), (0.2, 0.07), (44, 2)) * np.column_stack([np.resize((1, -1), 44), np.ones(44)])
        shade(picture, face * fill(*[oval(x, y, 0.005, 0.005) for x, y in dots], soft=0.012), 0.4)
    return face


def _relief(looks: Looks) -> Image:
    """The heights of nose, brow, cheeks and chin over a smooth head."""
    tip, width = looks.nose_tip, looks.nose_width
    bridge = np.exp(-np.minimum((X / (0.55 * width)) ** 2, 30)) * np.interp(
        Y, (-0.25, tip - 0.12, tip + 0.12), (0, 0.12, 0)
    )
    nose = bridge + 0.06 * spot(0, tip - 0.1, 0.9 * width, 0.13)
    cheeks = 0.055 * spot(0.6, 0.5, 0.32, 0.28) - 0.07 * spot(0.46, -0.02, 0.32, 0.22)
    return np.asarray(nose + cheeks + 0.04 * spot(0, looks.chin - 0.25, 0.32, 0.18), np.float32)


def _dome(mask: Image) -> Image:
    """Heights that rise roundly from the edge of `mask`, as if it were inflated."""
    small = cv2.resize(mask, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    # OpenCV's own distance transform rounds differently from run to run, and a seed must give the same bytes.
    inset = np.minimum(distance_transform_edt(small > 0.5).astype(np.float32) * 4 / SCALE, 1)
    heights = cv2.GaussianBlur(np.sqrt(inset * (2 - inset)), (0, 0), 2.0)
    return np.asarray(cv2.GaussianBlur(cv2.resize(heights, mask.shape[::-1]), (0, 0), 2.0), np.float32)


def _slope(heights: Image) -> Image:
    """(height, width, 2): how steeply `heights` rise along x and along y."""
    return np.dstack([np.gradient(heights, 1 / SCALE, axis=axis) for axis in (1, 0)])
