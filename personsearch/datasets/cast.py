"""The synthetic cast and its programme: drawn, voiced and filmed on first use, then kept in the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from personsearch.collection import Collection, load
from personsearch.datasets.folder import index
from personsearch.home import cache_folder
from personsearch.progress import Progress, tell
from personsearch.retrieval.checks import check_count

EDITION = 1
"""Raise this when the same seed would give other files, so that caches are made again."""


@dataclass(frozen=True)
class Programme:
    """A video, and who is in it: a row of start, end, person, seen, heard and shot per person and shot."""

    path: Path
    truth: pd.DataFrame


def synthetic(people: int = 24, clips: int = 10, seed: int = 0, progress: Progress | None = None) -> Collection:
    """A labelled collection of `clips` short videos of each of `people` synthetic people, with paper features."""
    people, clips, seed = check_count("people", people), check_count("clips", clips), check_count("seed", seed, 0)
    folder = cache_folder() / f"synthetic-{EDITION}" / f"cast-{people}x{clips}-seed-{seed}"
    videos, labels, path = folder / "videos", folder / "labels.csv", folder / "synthetic-cast.psx"

    def build() -> None:
        from personsearch.datasets.studio.production import film_cast

        film_cast(videos, people, clips, seed, progress).to_csv(labels, index=False)
        index(videos, path, labels=labels, features="paper", split="never", title="Synthetic cast", progress=progress)

    _build_once(path, build, progress)
    return load(path)


def synthetic_programme(seed: int = 0, progress: Progress | None = None) -> Programme:
    """A talk show with the first four people of the synthetic cast: solo shots, two-shots and cutaways."""
    seed = check_count("seed", seed, 0)
    folder = cache_folder() / f"synthetic-{EDITION}" / f"programme-seed-{seed}"
    video, truth = folder / "synthetic-programme.mp4", folder / "truth.csv"

    def build() -> None:
        from personsearch.datasets.studio.programme import film_programme

        film_programme(video, seed, progress).to_csv(truth, index=False)

    _build_once(video, build, progress)
    return Programme(video, pd.read_csv(truth))


def _build_once(product: Path, build: Callable[[], None], progress: Progress | None) -> None:
    """Run `build` unless it has run to its end before. A second process waits for the first."""
    finished = product.with_name("finished")
    if finished.exists() and product.exists():
        return
    from filelock import FileLock, Timeout

    product.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(product.with_name("lock"))  # the system releases it if its holder is killed
    try:
        lock.acquire(blocking=False)
    except Timeout:
        waiting = "Waiting for another process that is making the synthetic cast"
        progress(waiting, 0, 1) if progress else tell(waiting)
        lock.acquire()
    try:
        if not (finished.exists() and product.exists()):
            finished.unlink(missing_ok=True)
            build()
            finished.touch()
    finally:
        lock.release()
