"""What a worker does: look at and listen to one chunk of one file."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from personsearch import media, voice
from personsearch.errors import InputError
from personsearch.face.neural import FaceDetector, FaceEncoder
from personsearch.indexing.analysis.face_detections import FaceFinder
from personsearch.indexing.analysis.face_tracks import Footage, track_faces
from personsearch.indexing.analysis.later_pictures import newcomers
from personsearch.indexing.analysis.speaker_turns import find_turns, loudness
from personsearch.indexing.models import Models
from personsearch.indexing.records import Findings, Recipe
from personsearch.voice.encoder import VoiceEncoder
from personsearch.voice.segmenter import Segmenter

CHUNK = 60.0  # seconds: memory stays flat, and one long file keeps every core busy
LONGEST_FILE = 48 * 3600.0  # seconds


class BadModels(InputError):
    """Not a fault of the file that was being analysed, so it ends the run."""


@dataclass(frozen=True)
class Task:
    """A file, or once it has been probed, the chunk of it from `start` to `end`."""

    path: Path
    recipe: Recipe
    models: Models | None
    info: media.MediaInfo | None = None
    start: float = 0.0
    end: float = 0.0


@dataclass
class Outcome:
    info: media.MediaInfo
    findings: Findings | None = None  # None for a long file, which comes back as `chunks` to do
    chunks: tuple[Task, ...] = ()
    decoded: float = 0.0  # the last time at which there was picture or sound


def analyse(task: Task) -> Outcome:
    """Analyse a chunk, or a file that is no longer than one. A longer file is only divided."""
    with media.opened(task.path) as source:
        info = task.info or media.probe(source)
        chunks = (task,) if task.info else divide(task, info)
        if len(chunks) > 1:
            return Outcome(info, chunks=chunks)
        return _analyse(chunks[0], source, info)


def _analyse(task: Task, source: media.Source, info: media.MediaInfo) -> Outcome:
    findings = Findings(task.start, task.end)
    decoded = 0.0
    read_lips = info.has_audio and info.has_video and task.recipe.split == "auto"
    if info.has_video:
        face_models = _face_models(task.models) if task.models else None

        def watch(source: media.Source) -> Footage:
            finder = FaceFinder(task.recipe.detector, face_models, info.is_still)
            return track_faces(source, findings, info.duration, finder, read_lips)

        footage = watch(source)
        if info.is_still:
            footage.tracks += newcomers(task.path, footage.tracks, lambda picture: watch(picture).tracks)
        findings.cuts = footage.cuts
        findings.tracks = footage.tracks
        findings.stills = footage.stills
        findings.brightness = footage.brightness
        decoded = footage.end
    if info.has_audio and len(samples := media.sound(task.path, task.start, task.end)):
        encoder, segmenter = _voice_models(task.models) if task.models else (None, None)
        findings.turns = find_turns(samples, task.start, findings.cuts, encoder, segmenter)
        frame_count = max(1, round((task.end - task.start) / voice.HOP))
        findings.loudness = loudness(samples, frame_count)
        decoded = max(decoded, task.start + len(samples) / voice.RATE)
    return Outcome(info, findings, decoded=decoded)


def divide(task: Task, info: media.MediaInfo) -> tuple[Task, ...]:
    """Chunks of `task`'s range, or of the whole file. They do not depend on the number of workers."""
    if info.duration > LONGEST_FILE:
        raise media.MediaError(
            task.path, f"it lasts {info.duration / 3600:.0f} hours; the limit is {LONGEST_FILE / 3600:.0f}"
        )
    end = min(task.end or info.duration, info.duration)
    count = max(1, round((end - task.start) / CHUNK))  # the last chunk takes what is left over
    starts = [task.start + CHUNK * number for number in range(count)]
    return tuple(replace(task, info=info, start=first, end=last) for first, last in pairwise([*starts, end]))


@lru_cache(maxsize=1)
def _face_models(models: Models) -> tuple[FaceDetector, FaceEncoder]:
    _check_unchanged(models)
    try:
        return FaceDetector(models.face_detector), FaceEncoder(models.face_encoder)
    except Exception as error:  # neither OpenCV nor onnxruntime has a narrower base class
        raise BadModels(f"The face models in {models.face_encoder.parent} cannot be loaded: {error}") from None


@lru_cache(maxsize=1)
def _voice_models(models: Models) -> tuple[VoiceEncoder, Segmenter | None]:
    _check_unchanged(models)
    try:
        return VoiceEncoder(models.voice_encoder), Segmenter(models.segmenter) if models.segmenter else None
    except Exception as error:
        raise BadModels(f"The voice models in {models.voice_encoder.parent} cannot be loaded: {error}") from None


def _check_unchanged(models: Models) -> None:
    if models.changed():
        raise BadModels(f"A model in {models.face_encoder.parent} was replaced while it was in use. Run this again.")


def load_models(models: Models) -> None:
    _face_models(models)
    _voice_models(models)
