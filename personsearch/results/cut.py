"""One person's appearances as one video."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from personsearch.errors import InputError
from personsearch.features.catalogue import Catalogue
from personsearch.paths import writing
from personsearch.progress import Progress, Warn, track, warn_of
from personsearch.results.export import PHOTO_SECONDS
from personsearch.results.intervals import joined
from personsearch.tables import clock, printable

MARGIN = 0.5  # seconds of room before and after each appearance
GAP = 3.0  # seconds between two appearances that are kept rather than cut out


def scenes(appearances: pd.DataFrame, durations: "pd.Series[float]", margin: float, gap: float) -> pd.DataFrame:
    """The `file`, `start` and `end` of what is shown: each appearance with its `margin`, and near ones as one."""
    rows = joined(appearances.filter(["file", "start", "end", "clip"]), gap=max(gap, 2 * margin))
    duration = durations[rows["file"]].to_numpy()
    end = (rows["end"] + margin).clip(upper=duration).mask(duration == 0, PHOTO_SECONDS)
    return rows.assign(start=(rows["start"] - margin).clip(lower=0), end=end)


def write(
    catalogue: Catalogue,
    scenes: pd.DataFrame,
    path: Path,
    captions: bool,
    overwrite: bool,
    progress: Progress | None,
    warn: Warn,
) -> pd.DataFrame:
    """Returns the scenes that it shows: a recording that cannot be read is left out."""
    from personsearch import media

    if path.suffix.lower() != ".mp4":
        raise InputError(f"A cut is an MP4 file, so its name must end in .mp4. {path.name} does not.")
    if str(path) in set(catalogue.recordings["path"]):
        raise InputError(f"{path} is one of the collection's recordings, which a cut never replaces.")
    problems: list[str] = []
    with writing(path, overwrite) as draft:
        stretches, read = [], []
        for file, rows in track(by_file := scenes.groupby("file"), "Opening recordings", by_file.ngroups, progress):
            try:
                info = media.probe(source := catalogue.recording(str(file)))
            except InputError as error:
                problems.append(str(error))
                continue
            read.append(file)
            caption = partial(_caption, catalogue.shared_names[str(file)], info.is_still) if captions else None
            times = rows[["start", "end"]].to_numpy() + catalogue.picture(rows["clip"].iloc[0])
            stretches += [media.Stretch(source, info, start, end, caption) for start, end in times]
        if not stretches:
            raise InputError(f"None of the recordings can be read, so there is no cut. {problems[0]}")

        shape = media.Shape.suiting(stretches)
        total = sum(len(stretch.ticks(shape.rate)) for stretch in stretches)
        with media.montage(draft, shape) as montage:
            frames = (frame for stretch in stretches for frame in _as_far_as_read(montage.add(stretch), problems))
            for _ in track(frames, "Writing the cut's frames", total, progress):
                pass
    warn_of(problems, "Some recordings are missing from the cut.", warn)
    return scenes[scenes["file"].isin(read)].drop(columns="clip").reset_index(drop=True)


def _as_far_as_read(frames: Iterator[None], problems: list[str]) -> Iterator[None]:
    try:
        yield from frames
    except InputError as error:
        problems.append(str(error))


def _caption(file: str, is_photo: bool, seconds: float) -> str:
    return printable(file if is_photo else f"{file}  {clock(seconds)}")
