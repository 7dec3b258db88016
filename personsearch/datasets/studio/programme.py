"""Films a talk show, in which the face on screen is not always that of the voice."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from personsearch import media
from personsearch.datasets.studio.filming import FRAME_RATE, Picture, Role, film
from personsearch.datasets.studio.people import person
from personsearch.datasets.studio.portrait import portrait
from personsearch.datasets.studio.rooms import ROOMS, record
from personsearch.datasets.studio.speech import speak
from personsearch.progress import Progress, track

SIZE = (480, 270)
GUESTS = 4
SHOTS = (  # seconds, who is heard, who is seen
    (4.0, 0, (0,)),
    (4.5, 1, (1,)),
    (3.5, 2, (2,)),
    (4.0, 3, (3,)),
    (4.0, 0, (0, 1)),
    (3.5, 1, (0, 1)),
    (4.0, 2, (2,)),
    (3.0, 2, (3,)),
    (4.0, 3, (2, 3)),
    (4.0, 0, ()),
    (4.5, 1, (1,)),
    (3.0, 1, ()),
    (3.5, 3, (3,)),
    (4.0, 0, (0,)),
)
ROOM = ROOMS[0]  # one room and one microphone, so that only the voices tell the turns apart


def film_programme(path: Path, seed: int, progress: Progress | None = None) -> pd.DataFrame:
    """Write the video, and return who is seen and heard in each shot."""
    rng = np.random.default_rng([seed, 3])
    guests = [person(number, seed) for number in range(GUESTS)]
    portraits = [portrait(guest.looks) for guest in guests]
    utterances = [speak(guests[heard].voice, seconds, rng) for seconds, heard, _ in SHOTS]

    def frames() -> Iterator[Picture]:
        shots = track(zip(SHOTS, utterances, strict=True), "Drawing the synthetic programme", len(SHOTS), progress)
        for (seconds, heard, seen), utterance in shots:
            places = (0.27, 0.73) if len(seen) == 2 else (0.5,)
            roles = [
                Role(portraits[guest], utterance if guest == heard else None, outfit=seed + guest, across=place)
                for guest, place in zip(seen, places, strict=False)
            ]
            yield from film(roles, ROOM, seconds, rng, SIZE) if roles else _landscape(seconds, rng)

    sound = record(np.concatenate([utterance.samples for utterance in utterances]), ROOM, rng)
    media.write_video(path, frames(), FRAME_RATE, sound)
    return _truth([guest.name for guest in guests])


def _truth(names: list[str]) -> pd.DataFrame:
    """A row for each shot and each guest who is seen or heard in it."""
    rows = []
    start = 0.0
    for seconds, heard, seen in SHOTS:
        shot = _kind_of_shot(heard, seen)
        rows += [
            (start, start + seconds, names[who], who in seen, who == heard, shot) for who in sorted({heard, *seen})
        ]
        start += seconds
    return pd.DataFrame(rows, columns=["start", "end", "person", "seen", "heard", "shot"])


def _kind_of_shot(heard: int, seen: tuple[int, ...]) -> str:
    if not seen:
        return "cutaway"
    if len(seen) == 2:
        return "two-shot"
    return "solo" if heard in seen else "listener"


def _landscape(seconds: float, rng: np.random.Generator) -> Iterator[Picture]:
    """A slow pan over hills, with nobody in it."""
    width, height = SIZE
    count = round(seconds * FRAME_RATE)
    x, y = np.arange(width + count), np.arange(height)[:, None]
    scene = np.linspace((120, 160, 215), (255, 214, 170), height)[:, None].repeat(len(x), axis=1)
    cv2.circle(scene, (int(rng.integers(100, 400)), 110), 26, (255, 240, 200), -1)
    for level, colour in ((150, (128, 140, 176)), (190, (84, 122, 128)), (230, (52, 94, 84))):
        ridge = level + 18 * np.sin(x / 70 + rng.uniform(0, 7)) + 7 * np.sin(x / 27 + rng.uniform(0, 7))
        scene[y > ridge] = colour
    panorama = cv2.GaussianBlur(scene, (0, 0), 0.8).astype(np.uint8)
    return (np.ascontiguousarray(panorama[:, shift : shift + width]) for shift in range(count))
