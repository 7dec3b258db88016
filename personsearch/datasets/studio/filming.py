"""Lights a portrait in a room and moves it, frame by frame, to its speech."""

import colorsys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch.datasets.studio.canvas import ORIGIN, SCALE, Image
from personsearch.datasets.studio.portrait import EYES, MOUTH, MOUTH_OPENINGS, Portrait
from personsearch.datasets.studio.rooms import Room, backdrop
from personsearch.datasets.studio.speech import RATE, STEP, Utterance

Picture = NDArray[np.uint8]

FRAME_RATE = 10
SIZE = (320, 240)  # width and height in pixels
BLINK_EVERY = 30  # frames


@dataclass(frozen=True)
class Role:
    """Someone in a shot."""

    portrait: Portrait
    utterance: Utterance | None  # None listens
    outfit: int  # the same number gives the same clothes
    across: float = 0.5  # of the picture's width
    prop: Image | None = None


def film(
    roles: Sequence[Role], room: Room, seconds: float, rng: np.random.Generator, size: tuple[int, int] = SIZE
) -> Iterator[Picture]:
    """The frames of one shot."""
    count = round(seconds * FRAME_RATE)
    wall = backdrop(room, size, rng)
    grain = rng.normal(0, room.grain, (*wall.shape[:2], 1)).repeat(3, axis=2).astype(np.int16)
    performances = [_perform(role, room, count, size, rng) for role in roles]
    for _ in range(count):
        frame: cv2.typing.MatLike = wall
        for performance in performances:
            layer = next(performance)
            clear = cv2.cvtColor(255 - cv2.extractChannel(layer, 3), cv2.COLOR_GRAY2RGB)
            frame = cv2.add(cv2.multiply(frame, clear, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
        if room.blur:
            frame = cv2.GaussianBlur(frame, (5, 5), room.blur)
        yield np.asarray(cv2.add(frame, grain, dtype=cv2.CV_8U), np.uint8)


def _perform(
    role: Role, room: Room, count: int, size: tuple[int, int], rng: np.random.Generator
) -> Iterator[cv2.typing.MatLike]:
    """One person's premultiplied RGBA layer in each frame."""
    picture, mouths, eyes = _light(role, room, rng)
    across, down = _placement(role.across, size, rng)
    depth = cv2.remap(role.portrait.depth, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) * SCALE
    time = np.arange(count) / FRAME_RATE
    turn = _head_movement(time, pose=0.18, sway=0.05, rng=rng)
    nod = _head_movement(time, pose=0.1, sway=0.03, rng=rng)
    jaw = np.zeros(count) if role.utterance is None else role.utterance.jaw[:: RATE // STEP // FRAME_RATE]
    blink = rng.integers(2, BLINK_EVERY)
    for index in range(count):
        picture[MOUTH] = mouths[round(jaw[index] * (len(MOUTH_OPENINGS) - 1))]
        picture[EYES] = eyes[int(index % BLINK_EVERY == blink)]
        x, y = cv2.scaleAdd(depth, turn[index], across), cv2.scaleAdd(depth, nod[index], down)
        yield cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _head_movement(
    time: NDArray[np.float64], pose: float, sway: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The head's angle at each `time`: at rest within ±`pose`, with a slow swing of `sway` around that."""
    rest = rng.uniform(-pose, pose)
    speed = rng.uniform(1.5, 3)  # radians a second
    phase = rng.uniform(0, 7)
    return np.asarray(rest + sway * np.sin(speed * time + phase))


def _placement(across: float, size: tuple[int, int], rng: np.random.Generator) -> tuple[Image, Image]:
    """For each pixel of the frame, where it lies on the canvas."""
    width, height = size
    eye_distance = height * rng.uniform(0.195, 0.22)  # in pixels of the frame
    zoom = SCALE / eye_distance
    roll = rng.uniform(-0.07, 0.07)
    x = (np.arange(width) - width * across - rng.uniform(-18, 18))[None, :] * zoom
    y = (np.arange(height) - height * rng.uniform(0.44, 0.48))[:, None] * zoom
    left, top = ORIGIN * SCALE
    return (left + x + roll * y).astype(np.float32), (top + y - roll * x).astype(np.float32)


def _light(role: Role, room: Room, rng: np.random.Generator) -> tuple[Picture, list[Picture], list[Picture]]:
    """The lit portrait, its mouths, and its open and shut eyes."""
    portrait = role.portrait
    towards = np.array(room.light) + rng.normal(0, (0.2, 0.15, 0.05))
    towards /= np.linalg.norm(towards)
    halfway = towards + np.array([0, 0, 1])  # Blinn's highlight
    facing, mirroring = (
        np.maximum(cv2.transform(portrait.normals, direction[None]), 0.05)
        for direction in (towards, halfway / np.linalg.norm(halfway))
    )
    shine = cv2.pow(mirroring, 24) * portrait.gloss * portrait.picture[..., 3]
    hue, saturation, value = np.random.default_rng(role.outfit).uniform((0, 0.2, 0.4), (1, 0.55, 0.8))
    dye = np.array(colorsys.hsv_to_rgb(hue, saturation, value))
    exposure = portrait.exposure * rng.uniform(0.96, 1.04)
    gain = _colour(facing, exposure * np.array(room.lamp), exposure * np.array(room.ambient), 1)
    gain *= _colour(portrait.garment, dye - 1, np.ones(3), 1)
    highlight = _colour(shine, 0.3 * np.array(room.lamp), np.zeros(3), 0)

    def lit(colour: Image, area: tuple[slice, slice]) -> Picture:
        # A highlight fills what is left to white, so it models dark skin and does not burn out pale skin.
        image = colour * gain[area]
        image += highlight[area] * (1 - image)
        if role.prop is not None:
            image = image * (1 - role.prop[area][..., 3:]) + role.prop[area]
        return np.asarray(cv2.convertScaleAbs(image, alpha=255), np.uint8)

    whole = lit(portrait.picture, np.s_[:, :])
    return whole, [lit(mouth, MOUTH) for mouth in portrait.mouths], [whole[EYES].copy(), lit(portrait.blink, EYES)]


def _colour(amount: cv2.typing.MatLike, slope: NDArray[np.float64], base: NDArray[np.float64], alpha: float) -> Image:
    """The RGBA image `base + amount * slope`."""
    planes = [amount * float(a) + float(b) for a, b in zip((*slope, 0), (*base, alpha), strict=True)]
    return np.asarray(cv2.merge(planes), np.float32)
