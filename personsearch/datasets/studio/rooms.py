"""Five recording environments: what each does to the picture and to the sound."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from personsearch.datasets.studio.people import Colour
from personsearch.datasets.studio.speech import RATE, Sound


@dataclass(frozen=True)
class Room:
    """A place to record in: its wall and light, its camera, and its sound."""

    name: str
    wall: tuple[int, int, int]
    light: tuple[float, float, float]  # towards the lamp: right, down, and towards the camera
    lamp: Colour
    ambient: Colour
    blur: float  # pixels
    grain: float  # grey levels
    echo: float  # seconds to fall by 60 dB
    noise: float  # dB below the voice
    band: tuple[float, float]  # Hz that the microphone passes


COLOURING = 2.0  # dB: the standard deviation of a recording's gain from one frequency to another
ROOMS = (
    Room("studio", (150, 182, 208), (-0.2, -0.35, 1), (0.5, 0.5, 0.49), (0.56, 0.56, 0.58),
         0, 0, 0.08, 42, (50, 7800)),
    Room("window", (206, 212, 196), (-0.9, -0.2, 0.8), (0.6, 0.63, 0.66), (0.52, 0.51, 0.51),
         0, 1, 0.2, 32, (90, 7000)),
    Room("evening", (92, 66, 78), (0.8, -0.1, 0.9), (0.6, 0.5, 0.36), (0.47, 0.44, 0.46),
         0.4, 2, 0.3, 34, (60, 5000)),
    Room("office", (214, 208, 198), (0.1, -0.75, 1), (0.52, 0.55, 0.54), (0.55, 0.56, 0.57),
         0, 1, 0.4, 27, (120, 7500)),
    Room("call", (128, 140, 176), (0.15, 0.35, 1), (0.42, 0.48, 0.58), (0.52, 0.51, 0.52),
         0.7, 2, 0.12, 30, (220, 4200)),
)  # fmt: skip


def backdrop(room: Room, size: tuple[int, int], rng: np.random.Generator) -> NDArray[np.uint8]:
    """The wall behind the speaker, out of focus. `size` is width and height."""
    width, height = size
    glow = 1.1 - 0.22 * np.linspace(0, 1, height)[:, None] + 0.12 * room.light[0] * np.linspace(-1, 1, width)
    wall = np.clip(glow[..., None] * np.array(room.wall) * rng.uniform(0.97, 1.03, 3), 0, 255).astype(np.uint8)
    shift = int(rng.integers(-20, 20))
    if room.name == "window":  # four panes and a plant
        for x, y in ((-20, -30), (44, -30), (-20, 76), (44, 76)):
            cv2.rectangle(wall, (x + shift, y), (x + shift + 56, y + 98), (232, 244, 252), -1)
        for angle in range(-60, 61, 20):
            green = (60, int(rng.integers(110, 160)), 84)
            cv2.ellipse(
                wall,
                (width - 30 + shift + angle // 2, height - 70 + abs(angle) // 2),
                (9, 52),
                angle,
                0,
                360,
                green,
                -1,
            )
    elif room.name == "evening":  # a string of lights
        for x in range(shift, width, 34):
            cv2.circle(wall, (x, round(34 + 22 * np.sin(x / 70 + shift))), 5, (255, 206, 130), -1)
    elif room.name == "office":  # two shelves of books
        for shelf in (70, 150):
            cv2.rectangle(wall, (0, shelf), (width, shelf + 5), (160, 128, 96), -1)
            for x in range(shift - 20, width, 11):
                if abs(x - width / 2) > 70:
                    spine = rng.integers(110, 200, 3).tolist()
                    cv2.rectangle(wall, (x, shelf - int(rng.integers(32, 48))), (x + 9, shelf), spine, -1)
    elif room.name == "call":  # a framed picture
        cv2.rectangle(wall, (width - 84 + shift, 30), (width - 20 + shift, 116), (226, 222, 214), -1)
        cv2.rectangle(wall, (width - 76 + shift, 38), (width - 28 + shift, 108), (214, 150, 110), -1)
    return np.asarray(cv2.GaussianBlur(wall, (0, 0), 3), np.uint8)


def record(samples: Sound, room: Room, rng: np.random.Generator) -> Sound:
    """`samples` as this room's microphone hears them."""
    # The room's impulse response: the direct sound, and then noise that dies away.
    time = np.arange(round(room.echo * RATE)) / RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / room.echo)
    response *= room.echo / np.linalg.norm(response)
    response[0] = 1

    # The microphone's gain at each frequency.
    size = 1 << (len(samples) + len(time)).bit_length()  # a power of two, with room for the echo
    hertz = np.fft.rfftfreq(size, 1 / RATE) + 1
    low, high = np.array(room.band) * rng.uniform(0.9, 1.1, 2)
    microphone = 1 / np.sqrt((1 + (low / hertz) ** 2) * (1 + (hertz / high) ** 4))
    # Where the speaker sits changes which frequencies the room favours.
    microphone *= 10 ** (np.interp(np.log2(hertz), np.linspace(7, 13, 9), rng.normal(0, COLOURING, 9)) / 20)

    # Filter the voice by both, add a low rumble, and set the level.
    heard = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size) * microphone)[: len(samples)]
    rumble = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) / np.sqrt(hertz + 100))[: len(samples)]
    heard += rumble * heard.std() / rumble.std() * 10 ** (-(room.noise + rng.uniform(-2, 2)) / 20)
    return np.asarray(heard * rng.uniform(0.55, 0.8) / np.abs(heard).max(), np.float32)
