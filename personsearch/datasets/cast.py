"""The synthetic cast and its programme: drawn, voiced and filmed on first use, then kept in the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from personsearch.checks import check_count
from personsearch.collection import Collection, load
from personsearch.home import cache_folder
from personsearch.indexing.folders import index
from personsearch.indexing.store.database import Database
from personsearch.progress import Progress, tell

EDITION = 1
"""Raise this when the same seed would give other files, so that caches are made again."""
TITLE = "Synthetic cast"
PEOPLE = 24
CLIPS = 10  # of each person
OPENING = 6, 5
"""The people, and the clips of each, that a first search can start on: one in every room."""


@dataclass(frozen=True)
class Programme:
    """A video, and who is in it: a row of start, end, person, seen, heard and shot per person and shot."""

    path: Path
    truth: pd.DataFrame


def synthetic(people: int = PEOPLE, clips: int = CLIPS, seed: int = 0, progress: Progress | None = None) -> Collection:
    """A labelled collection of `clips` short videos of each of `people` synthetic people, with paper features."""
    cast = Cast(check_count("people", people), check_count("clips", clips), check_count("seed", seed, 0))
    cast.make(progress)
    return load(cast.path)


@dataclass(frozen=True)
class Cast:
    """A synthetic cast's place in the cache, and its making."""

    people: int = PEOPLE
    clips: int = CLIPS
    seed: int = 0

    @property
    def path(self) -> Path:
        """Its index, which holds the whole cast only once it is `finished`."""
        name = f"cast-{self.people}x{self.clips}-seed-{self.seed}"
        return cache_folder() / f"synthetic-{EDITION}" / name / "synthetic-cast.psx"

    @property
    def finished(self) -> bool:
        return _finished(self.path)

    def make(self, progress: Progress | None = None, on_opening: Callable[[], object] | None = None) -> None:
        """Do what is still to do. With `on_opening`, a few clips come first, and it is called when they are indexed."""

        def build() -> None:
            opened = self.path.with_name("opened")  # an empty file, there once the opening is indexed
            if on_opening:
                if not (opened.exists() and self.path.exists()):
                    opened.unlink(missing_ok=True)
                    self._add(OPENING, progress)
                    opened.touch()
                on_opening()
            self._add(None, progress)
            Database(self.path).set_meta(title=TITLE)

        _build_once(self.path, build, progress)

    def _add(self, only: tuple[int, int] | None, progress: Progress | None) -> None:
        """Film and index the whole cast, or `only` so many people and clips of each."""
        from personsearch.datasets.studio.production import film_cast

        videos = self.path.with_name("videos")
        labels = self.path.with_name("labels.csv")
        film_cast(videos, self.people, self.clips, self.seed, progress, only).to_csv(labels, index=False)
        title = f"{TITLE} (unfinished)"
        index(videos, self.path, labels=labels, features="paper", split="never", title=title, progress=progress)


def synthetic_programme(seed: int = 0, progress: Progress | None = None) -> Programme:
    """A talk show with the first four people of the synthetic cast: solo shots, two-shots and cutaways."""
    seed = check_count("seed", seed, 0)
    folder = cache_folder() / f"synthetic-{EDITION}" / f"programme-seed-{seed}"
    video = folder / "synthetic-programme.mp4"
    truth = folder / "truth.csv"

    def build() -> None:
        from personsearch.datasets.studio.programme import film_programme

        film_programme(video, seed, progress).to_csv(truth, index=False)

    _build_once(video, build, progress)
    return Programme(video, pd.read_csv(truth))


def _finished(product: Path) -> bool:
    return product.with_name("finished").exists() and product.exists()


def _build_once(product: Path, build: Callable[[], None], progress: Progress | None) -> None:
    """Run `build` unless it has run to its end before. A second process waits for the first."""
    finished = product.with_name("finished")
    if _finished(product):
        return
    from filelock import FileLock, Timeout

    product.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(product.with_name("lock"))  # the system releases it if its holder is killed
    try:
        lock.acquire(blocking=False)
    except Timeout:
        waiting = "Waiting for another process that is making the synthetic cast"
        if progress:
            progress(waiting, 0, 1)
        else:
            tell(waiting)
        lock.acquire()
    try:
        if not _finished(product):
            finished.unlink(missing_ok=True)
            build()
            finished.touch()
    finally:
        lock.release()
