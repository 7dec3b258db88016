"""Ten people for the tests of the modern features: real ones where they are at hand, and otherwise `stand_ins`.

A test that takes the `footage` fixture must hold for both. What measures accuracy takes `real` or `shared` instead.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import stand_ins
from stand_ins import Shot

import personsearch as ps

PEOPLE, TAKES = [f"p{number:02}" for number in range(1, 11)], 12


class Footage(NamedTuple):
    models: Path
    takes: Path  # a folder with twelve clips of each person, and labels.csv
    programme: Path  # a folder with programme.mp4, and truth.csv, which says who is seen and heard in each shot
    stranger: Path  # a photo of someone else
    indexed: Callable  # as the `real` fixture
    is_synthetic: bool = False

    def index_of_takes(self, features="modern"):
        return self.indexed(self.takes.name, features)

    def index_of_programme(self):
        return self.indexed(self.programme.name, "modern")


def real_footage(shared, indexed):
    data = shared / "data"
    stranger = min((data / "photos" / "queries").iterdir())
    return Footage(shared / "models", data / "javanese", data / "programme", stranger, indexed)


def synthetic_footage(folder, indexed):
    """It is written once, in the layout of the real one."""
    data = folder / "data"
    made = Footage(
        folder / "models", data / "takes", data / "programme", data / "stranger.jpg", indexed, is_synthetic=True
    )
    if not made.stranger.exists():
        stand_ins.write_models(made.models)
        write_takes(made.takes)
        write_programme(made.programme)
        stand_ins.write_photo(made.stranger, len(PEOPLE))
    return made


def write_takes(folder):
    """The first person talks for longer, so that a small correction leaves them first in the gallery."""
    rows = []
    for person, name in enumerate(PEOPLE):
        for take in range(TAKES):
            file = stand_ins.write_take(folder / f"{name}-{take:02}.mp4", person, take, 3.0 if person else 3.5)
            rows.append((file.name, name))
    pd.DataFrame(rows, columns=["file", "person"]).to_csv(folder / "labels.csv", index=False)


def write_programme(folder):
    """Everyone alone twice, then two-shots, voices over another's face, and voices over no face."""
    shots = [Shot((person,), person) for person in [1, 6, 7, 8, 4, 3, 0, 9, 2, 5, *range(10)]]
    shots += [Shot(pair, pair[number % 2]) for number, pair in enumerate([(0, 1), (2, 3), (4, 5), (6, 0), (8, 9)])]
    shots += [Shot((seen,), heard) for seen, heard in [(5, 0), (7, 1), (9, 2), (0, 3)]]
    shots += [Shot((), 4), Shot((), 0)]
    stand_ins.write_video(folder / "programme.mp4", shots, take=TAKES)
    ends = np.cumsum([shot.seconds for shot in shots])
    rows = [
        (end - shot.seconds, end, PEOPLE[person], int(person in shot.seen), int(person == shot.heard))
        for shot, end in zip(shots, ends, strict=True)
        for person in sorted({*shot.seen, shot.heard})
    ]
    pd.DataFrame(rows, columns=["start", "end", "person", "seen", "heard"]).to_csv(folder / "truth.csv", index=False)


def writable(collection, path, models):
    """A copy of the collection that a test may change."""
    collection.save(path)
    return ps.load(path, models=models)
