"""The people in a file from outside the collection, each as a query."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.features.descriptors import Descriptors
from personsearch.features.excerpts import CropsDetector, Excerpt, FacePlace
from personsearch.features.queries import Query
from personsearch.identity import NOBODY, Identities
from personsearch.identity.encoders import encoders_of
from personsearch.identity.observations import Observations, observe
from personsearch.identity.speaking import speaking_odds
from personsearch.indexing.models import Models, ModelsUnavailable, detector_for, models_for
from personsearch.indexing.records import LATER, MFCC_WIDTH, Findings, Recipe, Vector, unit
from personsearch.indexing.store.arrays import arrays_of
from personsearch.retrieval import Space
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE

OWN_VOICE = 0.65  # the probability from which an example keeps a voice: a wrong one does more harm than none
EXTRA_SECONDS = 0.1  # added to each clip's length when people are ranked, since a photo has none


def examples_for(
    descriptors: Descriptors,
    path: Path,
    start: float | None,
    end: float | None,
    features: str,
    models_folder: Path | None,
) -> list[Query]:
    """The file's people, described as the collection's clips are."""
    detector = descriptors.contents.database.meta("detector")
    try:
        models = _models_of(descriptors, models_folder) if "modern" in descriptors.sets else None
    except ModelsUnavailable:
        if features == "modern":
            raise
        models = None
        detector = detector or "components"
    crops_detector = partial(detector_for, descriptors.contents.database, models_folder)  # the same as for its clips
    found = examples_in(path, start, end, detector, models, crops_detector)
    for name, rows in descriptors.own(features).items():
        for query in found:  # now, since an uploaded file will soon be gone
            if rows.function and query.excerpt:
                query.excerpt.described(rows.function, name, "the example", by=rows)
    return found


def _models_of(descriptors: Descriptors, folder: Path | None) -> Models:
    """The very models that described the collection: in `folder`, or where they were then."""
    database = descriptors.contents.database
    models = models_for(database, folder, download=not database.read_only)
    if models.hashes != descriptors.models:
        raise ModelsUnavailable(
            f"those in {models.face_encoder.parent} are other models than this collection was indexed with, and "
            "vectors of different models cannot be compared. Use the same ones, or index again"
        )
    return models


def examples_in(
    path: Path,
    start: float | None,
    end: float | None,
    detector: str,
    models: Models | None,
    crops_detector: CropsDetector = lambda: None,
) -> list[Query]:
    """One query for each face in the file, the main face first, each with the voice that is its own."""
    from personsearch import media
    from personsearch.indexing.analysis.chunks import Task, analyse, divide
    from personsearch.indexing.analysis.cutting import cut
    from personsearch.indexing.analysis.joining import join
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
    recipe = Recipe("auto", detector, models.hashes if models else "")
    tasks = divide(Task(path, recipe, models, start=start or 0.0, end=end or 0.0), info)
    chunks = [analyse(task).findings for task in track(tasks, "Analysing the example", len(tasks))]
    joined = join([chunk for chunk in chunks if chunk], recipe.split)
    found, clips = cut(joined, recipe.split)
    if not found.tracks and not found.turns:
        raise InputError(f"No face and no voice was found in {path.name}.")
    return _people_in(path, found, clips, recipe.models, crops_detector)


@dataclass(frozen=True)
class _AnalysedFile:
    """The file as a small collection. Each array has a row for each clip, which is NaN where the clip has none."""

    path: Path
    found: Findings
    models: str  # their hashes, or nothing if only the paper's features were made
    clips: NDArray[np.void]
    tracks: NDArray[np.void]
    turns: NDArray[np.void]
    templates: Floats  # (clips, 40, 30)
    mfcc: Floats  # (clips, 13)
    observations: Observations


def _people_in(
    path: Path, found: Findings, clips: NDArray[np.void], models: str, detector: CropsDetector
) -> list[Query]:
    """The file's people are found as any collection's are. Of a file without a face, only the main speaker counts."""
    file = _as_collection(path, found, clips, models)
    observations = file.observations
    if not models:  # the paper's features take no part in grouping
        observations = observations.part(slice(None), [])
    face, voice = _owners(Identities(observations), clips)

    prominence = _prominence(file)
    owner = face if found.tracks else voice
    total_prominence = np.bincount(owner[owner >= 0], prominence[owner >= 0])  # by person
    wanted = np.count_nonzero(total_prominence) if found.tracks else 1
    people = np.argsort(-total_prominence, kind="stable")[:wanted]
    return [_query(file, face == person, voice == person, prominence, detector) for person in people]


def _as_collection(path: Path, found: Findings, clips: NDArray[np.void], models: str) -> _AnalysedFile:
    arrays = arrays_of(found, bool(models))
    tracks = _by_clip(arrays["tracks"], clips["track"]).ravel()
    turns = _by_clip(arrays["turns"], clips["turn"]).ravel()
    templates = _by_clip(arrays["template"], clips["track"])
    mfcc = _by_clip(arrays["mfcc"], clips["turn"])
    if models:
        space = Space(_by_clip(arrays["face"], clips["track"]), _by_clip(arrays["voice"], clips["turn"]), "modern")
    else:
        space = Space(mfcc, kind="paper")
    file_of_clip = np.zeros(len(clips), np.intp)
    observations = observe(space, file_of_clip, clips, tracks, turns, encoders_of(models))
    return _AnalysedFile(path, found, models, clips, tracks, turns, templates, mfcc, observations)


def _by_clip(rows: NDArray[Any], row_of_clip: Ids) -> NDArray[Any]:
    """The rows of tracks or turns, laid out by clip. A clip that has none, and so has -1, gets NaN."""
    if not len(rows):
        rows = rows.reshape(0, 1)
    missing = np.full((1, *rows.shape[1:]), np.nan, rows.dtype)
    return np.asarray(np.concatenate([rows, missing])[row_of_clip])


def _prominence(file: _AnalysedFile) -> Floats:
    """By clip: how long, large and clear its face is. In a file without a face, how long the clip is."""
    seconds: Floats = file.clips["end"] - file.clips["start"] + EXTRA_SECONDS
    if not file.found.tracks:
        return seconds
    _, _, _, height = file.tracks["box"].T
    clarity = file.observations.profiles["face"].weight if file.models else 1
    is_later = file.tracks["moment"] > file.tracks["end"]
    return np.asarray(seconds * height * clarity * np.where(is_later, LATER, 1))


def _query(
    file: _AnalysedFile,
    is_seen: NDArray[np.bool_],
    is_heard: NDArray[np.bool_],
    prominence: Floats,
    detector: CropsDetector,
) -> Query:
    """One person as a query, from the clips in which they are seen and those in which they are heard."""
    clips = file.clips
    shown = _one_each(clips["track"], is_seen)
    heard = _one_each(clips["turn"], is_heard)
    face_vector, face_quality = _pooled(file, "face", shown)
    voice_vector, voice_quality = _pooled(file, "voice", heard)

    template = None
    poster = b""
    if len(shown):
        main = shown[prominence[shown].argmax()]
        poster = file.found.tracks[clips["track"][main]].poster
        templates = file.templates[shown]
        templates = templates[~np.isnan(templates).any(axis=(1, 2))]
        if len(templates):
            template = np.asarray(templates.mean(axis=0, dtype=np.float32))
    else:
        main = heard[0]

    mfcc = None
    narrowband = 0.0
    if len(heard):
        speech_frames = [len(file.found.turns[turn].mfcc) for turn in clips["turn"][heard]]
        mfcc = np.average(file.mfcc[heard], axis=0, weights=speech_frames).astype(np.float32)
        narrowband = float(np.average(file.turns["narrowband"][heard], weights=speech_frames))

    return Query(
        file.models,
        face_vector,
        voice_vector,
        template=template,
        mfcc=mfcc,
        face_quality=face_quality,
        voice_quality=voice_quality,
        narrowband=narrowband,
        poster=poster,
        excerpt=_excerpt(file.path, file.found, clips[main], clips[shown], clips[is_heard], detector),
    )


def _excerpt(
    path: Path,
    found: Findings,
    main: np.void,
    shown: NDArray[np.void],
    heard: NDArray[np.void],
    detector: CropsDetector,
) -> Excerpt:
    """One person's part of the file: the frames of their `main` clip, and all their faces and speech."""
    faces = [np.zeros((0, *TEMPLATE_SHAPE), np.uint8)]
    faces += [found.tracks[track].templates for track in shown["track"]]
    mfcc: list[NDArray[Any]] = [np.zeros((0, MFCC_WIDTH), np.float32)]
    mfcc += [found.turns[turn].mfcc for turn in np.unique(heard["turn"])]
    main_first = dict.fromkeys([main["track"], *shown["track"]]) if len(shown) else {}
    tracks = [
        FacePlace.of(each.start, each.end, each.moment, each.box) for each in map(found.tracks.__getitem__, main_first)
    ]
    spans = sorted(set(heard[["start", "end"]].tolist()))
    return Excerpt(
        path, (main["start"], main["end"]), spans, np.concatenate(faces), tracks, np.concatenate(mfcc), detector
    )


def _owners(identities: Identities, clips: NDArray[np.void]) -> tuple[Ids, Ids]:
    """By clip, a number for the person of its face and of its voice. A face that fits nobody is one of its own."""
    if len(clips) == 1 and clips["turn"][0] < 0:  # a portrait, for which SciPy need not be loaded
        return np.array([0]), np.array([NOBODY])
    cast = identities.cast()
    track = clips["track"].astype(np.intp)
    turn = clips["turn"].astype(np.intp)
    face = cast.known("face") if "face" in cast.profiles else np.full(len(clips), NOBODY)
    voice = cast.known("voice") if "voice" in cast.profiles else np.full(len(clips), NOBODY)
    if (track < 0).all():
        if not (voice >= 0).any():  # no speaker stands out, so all the speech counts as one person's
            voice = np.where(turn >= 0, 0, NOBODY)
        return face, voice

    if "voice" in cast.profiles:
        pairing = np.append(cast.people["pairing"], 1)[voice]  # the last entry is that of NOBODY
        voice = np.where(pairing >= OWN_VOICE, voice, NOBODY)

    is_stray = (face == NOBODY) & (track >= 0)
    first_unused_number = 2 * len(clips)  # a clip has at most two people: one seen and one heard
    face = np.where(is_stray, first_unused_number + track, face)

    # A stray face takes a turn that belongs to no other face, if the picture shows it speaking.
    is_free_turn = (turn >= 0) & ~np.isin(voice, face[face >= 0])
    for clip in np.flatnonzero(is_stray & is_free_turn & _is_speaking(identities, turn)):
        voice[turn == turn[clip]] = face[clip]
    return face, voice


def _is_speaking(identities: Identities, turn: Ids) -> NDArray[np.bool_]:
    """By clip, whether its face speaks its turn, against the other faces on screen and a speaker who is not shown."""
    odds = speaking_odds(identities.observations.staging, identities.parameters)
    odds_of_all_faces = np.bincount(turn + 1, odds)[turn + 1]  # + 1, since a clip without a turn has -1
    rival_odds = identities.parameters.seen_in_scene + odds_of_all_faces - odds
    return np.asarray(odds >= OWN_VOICE * (odds + rival_odds))


def _one_each(parts: NDArray[np.integer], wanted: NDArray[np.bool_]) -> Ids:
    """Of the wanted clips, one for each track or turn."""
    _, first_of_each = np.unique(parts[wanted], return_index=True)
    return np.flatnonzero(wanted)[first_of_each]


def _pooled(file: _AnalysedFile, name: str, clips: Ids) -> tuple[Vector | None, float]:
    """One vector and its reliability, which grows as the noise of the parts cancels."""
    if not file.models or not len(clips):
        return None, 1.0
    pool = file.observations.profiles[name][clips].pooled()
    return unit(pool.mean[0]), min(1.0, float(pool.reliability[0] / np.linalg.norm(pool.mean)))
