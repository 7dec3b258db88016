"""Films every clip of a cast."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from personsearch import media
from personsearch.datasets.studio.filming import FRAME_RATE, Role, film
from personsearch.datasets.studio.people import Person, person
from personsearch.datasets.studio.portrait import portrait
from personsearch.datasets.studio.props import PROPS, prop
from personsearch.datasets.studio.rooms import ROOMS, Room, record
from personsearch.datasets.studio.speech import speak
from personsearch.indexing.analysis.workers import local_workers
from personsearch.progress import Progress, track

SECONDS = 2.8  # of each clip
OCCLUDED_EVERY = 10  # clips


@dataclass(frozen=True)
class Take:
    """The plan of one clip."""

    path: Path
    room: Room
    prop: str  # "" for none
    outfit: int
    seed: int


def film_cast(
    folder: Path,
    people: int,
    clips: int,
    seed: int,
    progress: Progress | None = None,
    only: tuple[int, int] | None = None,
) -> pd.DataFrame:
    """Write the videos that `folder` lacks, and return the labels: file, person, session and occlusion.

    `only` is a number of people and of their clips, to film just those of the cast.
    """
    folder.mkdir(parents=True, exist_ok=True)
    # Shuffled, so that a file's name says nothing about who is in it.
    numbers = np.random.default_rng(seed).permutation(people * clips).reshape(people, clips) + 1
    numbers = numbers[: only[0], : only[1]] if only else numbers
    takes = {
        person(member, seed): plan_takes(member, seed, [folder / f"synthetic-{number:04d}.mp4" for number in row])
        for member, row in enumerate(numbers)
    }
    with local_workers(_film, None) as workers:  # the same processes go on to analyse the clips
        for _, error in track(workers.run(deque(takes.items())), "Drawing the synthetic cast", len(takes), progress):
            if error:
                raise error
    rows = [(take.path.name, who.name, take.room.name, take.prop) for who in takes for take in takes[who]]
    return pd.DataFrame(sorted(rows), columns=["file", "person", "session", "occlusion"])


def plan_takes(member: int, seed: int, paths: list[Path]) -> list[Take]:
    """One person's clips go round the rooms. They change clothes between rooms, as between days."""
    rng = np.random.default_rng([seed, member, 2])
    outfits = rng.integers(2**32, size=len(ROOMS))
    occluded = rng.integers(OCCLUDED_EVERY)  # which clip of each so many has a prop
    takes = []
    for number, path in enumerate(paths):
        room = number % len(ROOMS)
        hidden_by = PROPS[(member + number // OCCLUDED_EVERY) % len(PROPS)]
        hidden = number % OCCLUDED_EVERY == occluded
        takes.append(Take(path, ROOMS[room], hidden_by if hidden else "", int(outfits[room]), int(rng.integers(2**32))))
    return takes


def _film(job: tuple[Person, list[Take]]) -> None:
    """Write those videos of one person that are not there yet."""
    who, takes = job
    missing = [take for take in takes if not take.path.exists()]
    if not missing:
        return
    likeness = portrait(who.looks)
    for take in missing:
        rng = np.random.default_rng(take.seed)
        utterance = speak(who.voice, SECONDS, rng)
        role = Role(likeness, utterance, take.outfit, prop=prop(take.prop, who.looks) if take.prop else None)
        sound = record(utterance.samples, take.room, rng)
        # Written beside the folder and then moved in, so that an interruption leaves no half clip to be indexed.
        draft = take.path.parent.parent / take.path.name
        media.write_video(draft, film([role], take.room, SECONDS, rng), FRAME_RATE, sound)
        draft.replace(take.path)
