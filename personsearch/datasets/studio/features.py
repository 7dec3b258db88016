"""Eyes, brows, nose, mouth, beard and glasses.

Haar cascades answer to the light and shade of a real face, so each feature has its shadows and highlights.
"""

import numpy as np

from personsearch.datasets.studio.canvas import (
    Image,
    band,
    both_sides,
    curve,
    fill,
    oval,
    paint,
    shade,
    soften,
    spot,
    stroke,
    symmetric,
)
from personsearch.datasets.studio.people import DARK, Looks

LASH = (0.1, 0.06, 0.06)


def draw_eyes(picture: Image, looks: Looks, shut: bool) -> None:
    """Both eyes with their lids and lashes, open or shut."""
    inner, outer, opening = (0.27, 0.035), (0.745, 0.015 - looks.eye_slant), looks.eye_opening
    upper = curve(inner, (0.36, -0.55 * opening), (0.5, -0.8 * opening), (0.65, -0.58 * opening), outer)
    lower = curve(inner, (0.38, 0.54 * opening), (0.52, 0.62 * opening), (0.66, 0.44 * opening), outer)
    lid = lower if shut else upper
    taper = np.sin(np.linspace(0.15, 2.6, len(lid)))[:, None]
    lashes = band(lid, lid + taper * ((0.03, -0.03) if looks.make_up else (0.008, -0.016)))
    shade(picture, stroke(*both_sides([upper[5:] + np.array([0.005, -0.06])]), soft=0.014), 0.55)
    if not shut:
        white = fill(*both_sides([band(upper, lower)]))
        shade(picture, stroke(*both_sides([lower]), soft=0.012), 0.7)
        paint(picture, white, (0.95, 0.93, 0.91))
        for radius, colour in ((0.112, np.multiply(looks.iris, 0.45)), (0.09, looks.iris), (0.05, (0.03, 0.02, 0.03))):
            paint(picture, white * fill(*both_sides([oval(0.5, -0.004, radius, radius)])), colour)
        shade(picture, white * stroke(*both_sides([upper]), width=0.05, soft=0.02), 0.7, (0.4, 0.36, 0.38))
        paint(picture, fill(oval(-0.535, -0.03, 0.012, 0.012), oval(0.465, -0.03, 0.012, 0.012)), (1, 1, 1), 0.95)
    paint(picture, fill(*both_sides([lashes])), LASH, 0.92)


def draw_brows(picture: Image, looks: Looks) -> None:
    """Two arches that thin towards the temples."""
    y, arch = looks.brow, looks.brow_arch
    line = curve((0.22, y + 0.015), (0.42, y - 0.65 * arch), (0.65, y - arch), (0.85, y + 0.04))
    weight = np.interp(np.linspace(0, 1, len(line)), (0, 0.1, 0.6, 1), (0.5, 1, 0.85, 0.1))[:, None]
    half = weight * (0, looks.brow_weight / 2)
    colour = DARK if looks.hairstyle == "scarf" else np.multiply(looks.hair, 0.45) + np.multiply(DARK, 0.25)
    paint(picture, fill(*both_sides([band(line - half, line + half)]), soft=0.012), colour, 0.92)


def draw_nose(picture: Image, looks: Looks) -> None:
    """The shadows under the tip, round the wings and in the nostrils."""
    y, width = looks.nose_tip, looks.nose_width
    wing = curve((0.82 * width, y - 0.15), (width, y - 0.05), (0.85 * width, y + 0.025))
    base = curve((-0.6 * width, y + 0.015), (0, y + 0.065), (0.6 * width, y + 0.015))
    shade(picture, spot(0, y + 0.06, width, 0.05), 0.4)
    shade(picture, stroke(*both_sides([wing]), base, soft=0.014), 0.6)
    shade(picture, spot(0.5 * width, y + 0.012, 0.05, 0.024), 1.0, (0.36, 0.22, 0.2))


def draw_mouth(picture: Image, looks: Looks, opening: float) -> None:
    """A smile, from barely parted at an `opening` of 0 to a wide "ah" at 1."""
    y, width, lips = looks.mouth, looks.mouth_width * (1 - 0.1 * opening), looks.lips
    left, right = (-width, y - 0.095), (width, y - 0.095)

    def edge(drop: float, dip: float = 0.0) -> np.ndarray:
        """A curve between the corners of the mouth that sags by `drop`, and by `dip` more in the middle."""
        half = [(0.66 * width, y - 0.035 + 0.72 * drop), (0.24 * width, y + drop)]
        return curve(left, *[(-x, y) for x, y in half], (0, y + drop + dip), *half[::-1], right)

    top, gap = -0.012 - 0.015 * opening, 0.08 + 0.14 * opening
    rose = (0.88, 0.5, 0.56) if looks.make_up else (0.88, 0.64, 0.66)
    shade(picture, spot(0, y + gap + lips + 0.06, 0.6 * width, 0.05), 0.35)
    shade(picture, spot(width + 0.01, y - 0.105, 0.05, 0.055), 0.5)
    shade(picture, fill(band(edge(top - 0.55 * lips, 0.018), edge(gap + lips, 0.005)), soft=0.01), 1.0, rose)
    shade(picture, fill(band(edge(top - 0.55 * lips, 0.018), edge(top))), 0.25)
    paint(picture, spot(0, y + gap + 0.45 * lips, 0.3 * width, 0.022), (1, 0.88, 0.86), 0.3)
    inside = fill(band(edge(top), edge(gap, 0.005)))
    paint(picture, inside, (0.22, 0.06, 0.08))
    paint(picture, inside * spot(0, y + gap + 0.01, 0.5 * width, 0.06), (0.75, 0.33, 0.36), opening)
    teeth = inside * fill(band(edge(top), edge(top + 0.085))) * np.minimum(2.4 * spot(0, y, 0.62 * width, 1), 1)
    paint(picture, teeth, (0.97, 0.95, 0.91))
    shade(picture, stroke(edge(top), soft=0.008), 0.6)


def draw_beard(picture: Image, looks: Looks, face: Image, rng: np.random.Generator) -> None:
    """A moustache, stubble or a full beard, if the person has one. `face` is the mask of the face."""
    if not looks.beard:
        return
    y, width = looks.mouth, looks.mouth_width
    grain = 1 + soften(rng.normal(0, 0.3, face.shape).astype(np.float32), 0.012)
    lip = looks.nose_tip + 0.14
    moustache = symmetric(
        (0, lip + 0.015), (0.2, lip), (width, y - 0.18), (width + 0.06, y - 0.07), (0.25, y - 0.09), (0, y - 0.09)
    )
    if looks.beard != "moustache":
        cheeks = symmetric(
            (0, y + 0.36),
            (width - 0.08, y + 0.27),
            (width + 0.13, y - 0.1),
            (0.85, 0.66),
            (1.1, 0.0),
            (1.5, 1.5),
            (0, 2.6),
        )
        jaw = fill(cheeks, soft=0.045) * np.minimum(4 * soften(face, 0.03), 1)
        paint(picture, jaw, looks.hair, 0.88 if looks.beard == "full" else 0.3, grain)
    paint(picture, fill(moustache, soft=0.018), looks.hair, 0.3 if looks.beard == "stubble" else 0.85, grain)


def draw_glasses(picture: Image, looks: Looks) -> None:
    """Round or square glasses, if the person wears any."""
    if not looks.glasses:
        return
    if looks.glasses == "round":
        lens, colour, width = oval(0.52, 0.04, 0.39, 0.35), (0.55, 0.38, 0.14), 0.02
    else:
        corners = (0.17, -0.17), (0.55, -0.22), (0.9, -0.18), (0.91, 0.1), (0.8, 0.3), (0.3, 0.3), (0.16, 0.1)
        lens, colour, width = curve(*corners, closed=True), (0.15, 0.16, 0.24), 0.03
    arm, bridge = curve((0.91, -0.08), (looks.cheek, -0.12)), curve((-0.15, -0.05), (0, -0.1), (0.15, -0.05))
    paint(picture, fill(*both_sides([lens])), (0.9, 0.95, 1), 0.07)
    paint(picture, stroke(*both_sides([lens, arm]), bridge, width=width), colour, 0.9)
