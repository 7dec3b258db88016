"""The people in a file from outside the collection, each as a query."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.features.descriptors import Descriptors
from personsearch.features.excerpts import Excerpt
from personsearch.features.queries import Query
from personsearch.identity import NOBODY, Identities
from personsearch.identity.encoders import encoders_of
from personsearch.identity.observations import PARTS, Observations, observe
from personsearch.identity.speaking import speaking_odds
from personsearch.indexing.models import Models, ModelsUnavailable, models_for
from personsearch.indexing.records import Findings, Recipe, Vector, unit
from personsearch.indexing.store.arrays import arrays_of
from personsearch.retrieval import Space
from personsearch.retrieval.arrays import Ids

OWN_VOICE = 0.65  # the probability from which an example keeps a voice: a wrong one does more harm than none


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
        models, detector = None, detector or "components"
    found = examples_in(path, start, end, detector, models)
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
    path: Path, start: float | None, end: float | None, detector: str, models: Models | None
) -> list[Query]:
    """One query for each face in the file, the main face first, each with the voice that is its own."""
    from personsearch import media
    from personsearch.indexing.analysis.cutting import cut
    from personsearch.indexing.analysis.joining import join
    from personsearch.indexing.analysis.pieces import Task, analyse, divide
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
    pieces = [analyse(task).findings for task in track(tasks, "Analysing the example", len(tasks))]
    found, clips = cut(join([piece for piece in pieces if piece], recipe.split), recipe.split)
    if not found.tracks and not found.turns:
        raise InputError(f"No face and no voice was found in {path.name}.")
    return _people_in(path, found, clips, recipe.models)


def _people_in(path: Path, found: Findings, clips: NDArray[np.void], models: str) -> list[Query]:
    """The file is a small collection, and its people are found as any collection's are."""
    arrays = arrays_of(found, bool(models))

    def by_clip(name: str, of: str) -> NDArray[Any]:
        rows = arrays[name] if len(arrays[name]) else arrays[name].reshape(0, 1)
        return np.asarray(np.concatenate([rows, np.full((1, *rows.shape[1:]), np.nan, rows.dtype)])[clips[of]])

    tracks, turns, templates, mfcc = (
        by_clip(*each) for each in [("tracks", "track"), ("turns", "turn"), ("template", "track"), ("mfcc", "turn")]
    )
    space = Space(by_clip("face", "track"), by_clip("voice", "turn"), "modern") if models else Space(mfcc, kind="paper")
    observations = observe(
        space, np.zeros(len(clips), np.intp), clips, tracks.ravel(), turns.ravel(), encoders_of(models)
    )
    face, voice = _owners(Identities(observations if models else observations.part(slice(None), [])), clips)
    seconds = clips["end"] - clips["start"] + 0.1
    clear = observations.profiles["face"].weight if models and found.tracks else 1
    lead, weight = (face, seconds * tracks.ravel()["box"][:, 3] * clear) if found.tracks else (voice, seconds)
    people = np.bincount(lead[lead >= 0], weight[lead >= 0])
    queries = []
    for person in np.argsort(-people, kind="stable")[: np.count_nonzero(people) if found.tracks else 1]:
        shown, heard = (_one_each(clips[of], who == person) for of, who in [("track", face), ("turn", voice)])
        (face_vector, face_quality), (voice_vector, voice_quality) = (
            _pooled(observations, name, ids if models else ids[:0]) for name, ids in [("face", shown), ("voice", heard)]
        )
        template = templates[shown][~np.isnan(templates[shown]).any(axis=(1, 2))] if len(shown) else []
        speech = [len(found.turns[turn].mfcc) for turn in clips["turn"][heard]]
        main = shown[weight[shown].argmax()] if len(shown) else heard[0]
        query = Query(
            models,
            face_vector,
            voice_vector,
            template=np.mean(template, axis=0, dtype=np.float32) if len(template) else None,
            mfcc=np.average(mfcc[heard], axis=0, weights=speech).astype(np.float32) if len(heard) else None,
            face_quality=face_quality,
            voice_quality=voice_quality,
            narrowband=float(np.average(turns.ravel()["narrowband"][heard], weights=speech)) if len(heard) else 0.0,
            poster=found.tracks[clips["track"][main]].poster if len(shown) else b"",
            excerpt=_excerpt(path, found, clips[main], clips[shown], clips[voice == person]),
        )
        queries.append(query)
    return queries


def _excerpt(path: Path, found: Findings, main: np.void, shown: NDArray[np.void], heard: NDArray[np.void]) -> Excerpt:
    """One person's part of the file: the frames of their `main` clip, and all their faces and speech."""
    faces = [np.zeros((0, 40, 30), np.uint8), *(found.tracks[track].templates for track in shown["track"])]
    mfcc: list[NDArray[Any]] = [
        np.zeros((0, 13), np.float32),
        *(found.turns[turn].mfcc for turn in np.unique(heard["turn"])),
    ]
    box = found.tracks[main["track"]].box if len(shown) else None
    spans = sorted(set(heard[["start", "end"]].tolist()))
    return Excerpt(path, (main["start"], main["end"]), spans, np.concatenate(faces), box, np.concatenate(mfcc))


def _owners(identities: Identities, clips: NDArray[np.void]) -> tuple[Ids, Ids]:
    """By clip, a number for the person of its face and of its voice. A face that fits nobody is one of its own."""
    cast, (track, turn) = identities.cast(), (clips[of].astype(np.intp) for of in PARTS.values())
    face, voice = (cast.known(name) if name in cast.profiles else np.full(len(clips), NOBODY) for name in PARTS)
    if (track < 0).all():
        return face, voice if (voice >= 0).any() else np.minimum(turn, 0)
    if "voice" in cast.profiles:
        voice = np.where(np.append(cast.people["pairing"], 1)[voice] >= OWN_VOICE, voice, NOBODY)
    stray = (face == NOBODY) & (track >= 0)
    face, free = np.where(stray, 2 * len(clips) + track, face), ~np.isin(voice, face[face >= 0])
    odds = speaking_odds(identities.observations.staging, identities.parameters)
    rival_odds = identities.parameters.seen_in_scene + np.bincount(turn + 1, odds)[turn + 1] - odds
    for clip in np.flatnonzero(stray & free & (turn >= 0) & (odds >= OWN_VOICE * (odds + rival_odds))):
        voice[turn == turn[clip]] = face[clip]
    return face, voice


def _one_each(parts: NDArray[np.integer], wanted: NDArray[np.bool_]) -> Ids:
    """Of the wanted clips, one for each track or turn."""
    return np.flatnonzero(wanted)[np.unique(parts[wanted], return_index=True)[1]]


def _pooled(observations: Observations, name: str, clips: Ids) -> tuple[Vector | None, float]:
    """One vector and its reliability, which grows as the noise of the parts cancels."""
    if not len(clips):
        return None, 1.0
    pool = observations.profiles[name][clips].pooled()
    return unit(pool.mean[0]), min(1.0, float(pool.reliability[0] / np.linalg.norm(pool.mean)))
