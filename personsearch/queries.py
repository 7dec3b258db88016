"""Examples from outside the collection: a photo, a sound file, or a stretch of a video."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from personsearch.errors import InputError
from personsearch.indexing.models import Models
from personsearch.indexing.records import Findings, Recipe, Track, Turn, Vector, unit
from personsearch.indexing.store import mean_mfcc, mean_template


@dataclass(frozen=True, eq=False)
class Query:
    """One face, one voice or both, described as the collection's clips are."""

    models: str = field(default="", repr=False)  # the hashes of the models that made `face` and `voice`
    face: Vector | None = field(default=None, repr=False)
    voice: Vector | None = field(default=None, repr=False)
    template: Vector | None = field(default=None, repr=False)
    mfcc: Vector | None = field(default=None, repr=False)
    face_quality: float = 1.0
    voice_quality: float = 1.0
    poster: bytes = field(default=b"", repr=False)

    @property
    def has_face(self) -> bool:
        return self.face is not None or self.template is not None

    @property
    def has_voice(self) -> bool:
        return self.voice is not None or self.mfcc is not None


def examples_in(
    path: Path, start: float | None, end: float | None, detector: str, models: Models | None
) -> list[Query]:
    """One query for each face in the file, the main face first, each with the file's voice."""
    from personsearch import media
    from personsearch.indexing.analysis import Task, analyse, divide
    from personsearch.indexing.cutting import prominence
    from personsearch.indexing.joining import join
    from personsearch.progress import track

    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    info = media.probe(path)
    if info.is_still:
        start = end = None
    if not (0 <= (start or 0) < (math.inf if end is None else end)):
        raise InputError(f"The range must start at 0 or later and end after its start, not run from {start} to {end}.")
    if start and start >= info.duration:
        raise InputError(f"{path.name} lasts {info.duration:.1f} s, so nothing starts at {start:g} s.")
    recipe = Recipe("never", detector, models.hashes if models else "")
    tasks = divide(Task(path, recipe, models, start=start or 0.0, end=end or 0.0), info)
    pieces = [analyse(task).findings for task in track(tasks, "Analysing the example", len(tasks))]
    found: Findings = join([piece for piece in pieces if piece], recipe.split)
    turn = next(iter(found.turns), None)
    if not found.tracks and not turn:
        raise InputError(f"No face and no voice was found in {path.name}.")
    tracks: list[Track | None] = [*sorted(found.tracks, key=prominence, reverse=True)]
    return [_query(face, turn, recipe.models) for face in tracks or [None]]


def _query(track: Track | None, turn: Turn | None, models: str) -> Query:
    template = mean_template(track) if track else None
    return Query(
        models=models,
        face=unit(track.vector) if track and track.vector is not None else None,
        voice=unit(turn.vector) if turn and turn.vector is not None else None,
        template=None if template is None or np.isnan(template).any() else template,
        mfcc=mean_mfcc(turn) if turn else None,
        face_quality=track.quality if track else 1.0,
        voice_quality=turn.quality if turn else 1.0,
        poster=track.poster if track else b"",
    )
