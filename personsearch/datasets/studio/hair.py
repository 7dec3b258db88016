"""Hairstyles: what lies behind the head, what lies over it, and the strands in both."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from personsearch.datasets.studio.canvas import Image, Path, Y, band, curve, fill, oval, soften, stroke, symmetric
from personsearch.datasets.studio.people import Looks

Lock = tuple[Path, Path]
"""Two edges that run the way the hair is combed."""


@dataclass(frozen=True)
class Hair:
    behind: Image
    over: Image
    strands: Image  # brightness, around 1


def hair(looks: Looks, rng: np.random.Generator) -> Hair:
    """The masks and the texture of the person's hairstyle."""
    if looks.hairstyle in ("afro", "curls"):
        return _curly(looks, rng)
    if looks.hairstyle in ("crop", "bald"):
        return _shorn(looks, rng)
    if looks.hairstyle == "scarf":
        return _scarf(looks)
    stretch = (looks.cheek * looks.parting, 1)  # styles are drawn for a head of half width 1
    behind, over = ([(a * stretch, b * stretch) for a, b in locks] for locks in _combed(looks.hairstyle))
    strands = [a + (b - a) * share for a, b in behind + over for share in np.linspace(0.04, 0.96, 13)]
    light, dark = (
        stroke(*[strand[rng.integers(14) : rng.integers(24, 41)] for strand in strands[start::2]], soft=0.012)
        for start in (0, 1)
    )
    crown = fill(oval(0, -1.0, looks.cheek, 0.7))  # no gap may open where two locks part
    back = np.maximum(fill(*[band(*lock) for lock in behind]), crown)
    if looks.hairstyle in ("long", "waves", "bob"):
        back = np.maximum(back, fill(oval(0, 0.6, looks.cheek * 1.15, 1.0 if looks.hairstyle == "bob" else 2.2)))
    return Hair(back, fill(*[band(*lock) for lock in over]), 1 + 0.26 * light - 0.24 * dark)


def _mirrored(lock: Lock) -> list[Lock]:
    """A lock, and its twin on the other side of the head."""
    return [lock, (lock[0] * (-1, 1), lock[1] * (-1, 1))]


def _combed(style: str) -> tuple[list[Lock], list[Lock]]:
    """The locks behind and over the head."""
    temple = curve((0.6, -1.6), (1.05, -1.15), (1.11, -0.5), (0.99, 0.15))
    temples = _mirrored((temple, curve((0.55, -1.2), (0.8, -0.85), (0.9, -0.35), (0.94, 0.2))))
    if style == "parted":
        top = curve((0.5, -1.68), (0.05, -1.9), (-0.7, -1.72), (-1.13, -1.1), (-1.08, -0.4))
        sweep = curve((0.55, -1.15), (0.2, -0.98), (-0.25, -0.86), (-0.65, -0.8), (-0.92, -0.45))
        side = curve((0.48, -1.7), (0.9, -1.52), (1.13, -1.0), (1.08, -0.4))
        return [], [*temples, (top, sweep), (side, curve((0.53, -1.15), (0.7, -1.0), (0.84, -0.75), (0.92, -0.4)))]
    if style == "quiff":
        left = curve((-0.88, -0.8), (-1.0, -1.3), (-0.7, -1.8), (-0.1, -2.03), (0.65, -1.98))
        middle = curve((-0.1, -1.05), (-0.1, -1.35), (0.15, -1.65), (0.5, -1.85), (0.85, -1.8))
        right = curve((0.75, -0.98), (0.9, -1.1), (1.0, -1.25), (1.0, -1.45), (0.9, -1.62))
        return [], [*temples, (left, middle), (middle, right)]
    if style == "fringe":
        edges = [
            curve((0.15, -1.86), (0.1 + 0.75 * x, -1.62), (1.1 * x, -1.15), (1.1 * x - 0.1 * (1 - abs(x)), tip))
            for x, tip in zip(np.linspace(-1, 1, 7), (-0.35, -0.68, -0.7, -0.85, -0.74, -0.9, -0.35), strict=True)
        ]
        return [], [*temples, *pairwise(edges)]
    if style == "bun":
        outer = curve((0, -1.76), (0.65, -1.58), (1.07, -0.95), (1.02, 0.0))
        knot = (curve((0, -2.28), (0.38, -2.16), (0.5, -1.85), (0.3, -1.55)), curve((0, -2.28), (0, -1.55)))
        return _mirrored(knot), _mirrored((outer, curve((0, -1.12), (0.42, -0.98), (0.8, -0.55), (0.97, 0.05))))
    if style == "bob":
        outer = curve((0, -1.82), (0.85, -1.5), (1.27, -0.5), (1.34, 0.7), (1.1, 1.5))
        inner = curve((0, -1.8), (0.55, -1.3), (0.87, -0.45), (0.95, 0.6), (0.8, 1.55))
        fringe = (curve((0, -1.8), (0.62, -1.35), (0.9, -0.55)), curve((0, -1.8), (0, -1.3), (0, -0.66)))
        return [], [*_mirrored((outer, inner)), *_mirrored(fringe)]
    near = (
        curve((0.3, -1.8), (0.95, -1.42), (1.27, -0.4), (1.35, 0.8), (1.5, 1.9), (1.25, 2.9)),
        curve((0.3, -1.15), (0.68, -0.8), (0.96, -0.1), (1.0, 0.9), (0.85, 1.9), (1.1, 3.0)),
    )
    far = (
        curve((0.33, -1.8), (-0.7, -1.62), (-1.28, -0.5), (-1.36, 0.8), (-1.5, 1.9), (-1.25, 2.9)),
        curve((0.33, -1.15), (-0.35, -0.82), (-0.92, -0.25), (-1.0, 0.9), (-0.85, 1.9), (-1.1, 3.0)),
    )
    if style == "waves":
        for edge in (*near, *far):
            fall = np.clip(edge[:, 1] + 0.6, 0, 1)
            edge[:, 0] += np.sign(edge[:, 0]) * fall * (0.06 + 0.085 * np.sin(5.5 * edge[:, 1]))
            edge[:, 1] -= 0.2 * np.maximum(edge[:, 1] - 0.8, 0)
    return [], [near, far]


def _hairline(looks: Looks, height: float) -> Image:
    """Everything but the face."""
    side = looks.cheek
    face = symmetric(
        (0, height), (0.55 * side, height + 0.03), (0.82 * side, -0.7), (0.94 * side, 0), (2, 0.7), (1, 3), (0, 3)
    )
    return (1 - fill(face, soft=0.025)) * (Y < 0.2)


def _curly(looks: Looks, rng: np.random.Generator) -> Hair:
    """An afro or short curls: a bumpy mass, with coils in it and ringlets on the forehead."""
    y, width, height = (-0.62, looks.cheek + 0.55, 1.5) if looks.hairstyle == "afro" else (-0.95, looks.cheek, 0.85)
    rim = oval(0, y, width, height)
    mass = fill(
        rim, *[oval(x, y, radius, radius) for (x, y), radius in zip(rim, rng.uniform(0.1, 0.19, 40), strict=True)]
    )
    centres = rng.uniform((-2, -2.4), (2, 1.1), (520, 2))
    coils = [
        oval(x, y, 0.075, 0.075)[start : start + 20]
        for (x, y), start in zip(centres, rng.integers(10, 24, 520), strict=True)
    ]
    strands = 1 + 0.36 * stroke(*coils[::2], soft=0.012) - 0.3 * stroke(*coils[1::2], soft=0.014)
    forehead = curve((-0.9, -0.68), (-0.55, -1.03), (0, -1.08), (0.55, -1.03), (0.9, -0.68), steps=10)
    ringlets = fill(*[oval(x * looks.cheek, y, 0.13, 0.13) for x, y in forehead + rng.normal(0, 0.02, (10, 2))])
    return Hair(mass, np.maximum(mass * _hairline(looks, -1.05), ringlets), strands)


def _shorn(looks: Looks, rng: np.random.Generator) -> Hair:
    """A crop, or what a bald head has left at the sides."""
    side = looks.cheek
    skull = fill(symmetric((0, -1.74), (0.7 * side, -1.52), (1.04 * side, -0.85), (1.01 * side, 0.1), (0, 0.3)))
    grain = 1 + soften(rng.normal(0, 0.3, skull.shape).astype(np.float32), 0.012)
    if looks.hairstyle == "bald":
        over = skull * _hairline(looks, -1.7) * np.clip(2.2 * (Y + 0.95), 0, 0.8)
        return Hair(np.zeros_like(skull), over.astype(np.float32), grain)
    fade = np.clip(0.62 - 0.45 * Y, 0, 1)
    return Hair(np.zeros_like(skull), (skull * _hairline(looks, -1.08) * fade).astype(np.float32), grain)


def _scarf(looks: Looks) -> Hair:
    """A headscarf with folds, and an opening for the face."""
    side, chin = looks.cheek, looks.chin
    outer = symmetric(
        (0, -1.8), (0.85, -1.52), (side + 0.24, -0.4), (side + 0.17, 1.1), (1.1, 1.95), (1.4, 2.45), (0, 3.05)
    )
    opening = symmetric(
        (0, -1.02), (0.62, -0.78), (side - 0.06, 0), (looks.jaw + 0.04, 1.1), (0.35, chin - 0.08), (0, chin)
    )
    folds = [
        curve((-1.25, 0.7 + drop), (-0.6, 1.75 + drop * 0.7), (0.3, 1.95 + drop * 0.7), (1.25, 1.1 + drop * 1.1))
        for drop in (0.15, 0.6, 1.05)
    ]
    folds.append(curve((-1.15, -0.1), (-0.75, -1.0), (0, -1.3), (0.75, -1.0), (1.15, -0.1)))
    creases = stroke(*folds, width=0.04, soft=0.035)
    cloth = fill(outer)
    return Hair(cloth, cloth * (1 - fill(opening)), 1.35 - 0.6 * creases)
