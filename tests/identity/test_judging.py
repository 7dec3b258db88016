"""Who is seen and heard, and the gallery: on synthetic vectors with known answers, and on real recordings."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch.identity.clustering import gallery
from personsearch.identity.judging import judge
from personsearch.identity.likeness import likenesses
from personsearch.retrieval import Example, Space
from personsearch.retrieval.arrays import unit

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
from appearances import f1

NOBODY = -1
FACES, VOICES = np.random.default_rng(0).normal(size=(2, 40, 128))
SOLOS = [(person, person) for person in range(8)] * 4


def clips(shots, seed=1):
    """Unit vectors for shots of who is seen and who is heard."""
    random, people = np.random.default_rng(seed), np.array(shots)
    face, voice = (
        np.where(who[:, None] == NOBODY, np.nan, unit(centres[who] + noise * random.normal(size=(len(who), 128))))
        for centres, who, noise in [(FACES, people[:, 0], 0.5), (VOICES, people[:, 1], 0.8)]
    )
    return face, voice


def example(person, has=("face", "voice")):
    face, voice = clips([(person, person)], seed=2)
    return Example(**{name: rows[0] for name, rows in [("face", face), ("voice", voice)] if name in has})


def answers(shots, queries, edited=True, relevant=(), irrelevant=(), modality="both", vectors=None, **quality):
    """The clips in which the person is seen, and those in which they are heard."""
    link, recording = (np.full(len(shots), 0.6), np.zeros(len(shots), int)) if edited else (None, np.arange(len(shots)))
    space = Space(*(vectors or clips(shots)), "modern", link=link, **quality)
    presence = judge(space, recording, queries, relevant, irrelevant, modality)
    return [np.flatnonzero(scores >= 0.5).tolist() for scores in (presence.seen, presence.heard)]


def truth(shots, person):
    return [np.flatnonzero(column == person).tolist() for column in np.array(shots).T]


@pytest.mark.parametrize("has", [("face", "voice"), ("face",), ("voice",)])
def test_seen_and_heard_are_separate_answers_from_any_example(has):
    shots = [*SOLOS, (0, 1), (2, 0), (NOBODY, 0), (0, NOBODY)]
    for person in range(3):
        assert answers(shots, [example(person, has)]) == truth(shots, person)


def test_one_cutaway_does_not_give_a_face_the_narrators_voice():
    shots = [*SOLOS, (20, 21), *[(NOBODY, 21)] * 3]
    assert answers(shots, [example(20, ["face"])]) == [[32], []]
    assert answers(shots, [example(21, ["voice"])]) == [[], [32, 33, 34, 35]]
    assert answers(shots, [example(21)]) == [[], [32, 33, 34, 35]]


@pytest.mark.parametrize("edited", [True, False])
@pytest.mark.parametrize("shots", [SOLOS, SOLOS[:2], [(0, 0)] * 9, [(0, 0)]], ids=["many", "two", "one person", "one"])
def test_an_absent_person_is_nowhere_and_a_present_one_is_found(shots, edited):
    for has in [("face", "voice"), ("face",), ("voice",)]:
        assert answers(shots, [example(30, has)], edited) == [[], []]
    assert answers(shots, [example(0)], edited) == truth(shots, 0)


def test_a_lookalike_whose_best_clip_passes_the_threshold_is_not_the_person():
    shots = [*SOLOS, *[(9, 9)] * 6]
    face, voice = clips(shots)
    face[32:] = unit(face[32:] + 0.48 * example(0).face)
    faces = likenesses(Space(face, voice, "modern"))["face"]
    assert (faces.of(np.arange(32, 38)) @ faces.unit(example(0).face)).max() > faces.threshold
    assert answers(shots, [example(0)], vectors=(face, voice)) == truth(shots, 0)


def test_spoiled_faces_are_not_one_person_for_looking_alike():
    face, voice = clips(SOLOS)
    face[:8] = unit(1 + 0.4 * np.random.default_rng(3).normal(size=(8, 128)))
    quality = np.where(np.arange(32) < 8, 0.2, 1)
    assert answers(SOLOS, [0], edited=False, vectors=(face, voice), face_quality=quality) == truth(SOLOS, 0)


def test_a_mark_on_a_cutaway_vouches_for_what_matches_and_a_rejection_stands():
    shots = [*SOLOS, (0, 1), (2, 0)]
    assert answers(shots, [example(0)], relevant=[32, 33]) == truth(shots, 0)
    seen, heard = answers(shots, [example(0)], irrelevant=[8])
    assert 8 not in seen + heard and 0 in seen


def test_one_modality_answers_only_its_own_question():
    assert answers(SOLOS, [example(0)], modality="face") == [[0, 8, 16, 24], []]
    assert answers(SOLOS, [example(0)], modality="voice") == [[], [0, 8, 16, 24]]


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.integers(NOBODY, 2), st.integers(NOBODY, 2)), min_size=1, max_size=7), st.booleans())
def test_any_small_collection_confirms_its_query_and_has_a_gallery(shots, edited):
    seen, heard = answers(shots, [0], edited)
    assert (0 in seen + heard) == (shots[0] != (NOBODY, NOBODY))
    assert all(shots[clip][0] != NOBODY for clip in seen) and all(shots[clip][1] != NOBODY for clip in heard)
    placed = sorted(clip for group in gallery(Space(*clips(shots), "modern")) for clip in group)
    assert placed == [clip for clip, shot in enumerate(shots) if shot != (NOBODY, NOBODY)]


def test_the_gallery_groups_by_face_and_places_a_faceless_clip_by_its_voice():
    shots = [*SOLOS, (0, 1), (NOBODY, 0), (NOBODY, 20)]
    groups = gallery(Space(*clips(shots), "modern"))
    assert sorted(groups[0]) == [0, 8, 16, 24, 32, 33] and groups[0][0] != 33
    assert sorted(map(len, groups)) == [1, *[4] * 7, 6]


@pytest.mark.parametrize("name", ["rooms", "javanese"])
def test_the_gallery_of_real_recordings_mixes_no_people_and_splits_few(real, name):
    collection = real(name, "modern")
    person, groups = collection.clips["person"], collection.gallery()
    assert all(person[clips].nunique() == 1 for clips in groups["clips"])
    assert len(groups) <= 1.25 * person.nunique()


def test_the_programme_meets_its_targets_and_shows_no_stranger(real, shared):
    collection, data = real("programme", "modern"), shared / "data"
    shots, queries = (pd.read_csv(data / "programme" / f"{name}.csv") for name in ("truth", "queries"))
    examples = {row.person: collection.examples(data / "javanese" / row.file)[0] for row in queries.itertuples()}
    for dropped in ({}, {"voice": None}):
        found = {name: collection.search(replace(query, **dropped)).appearances() for name, query in examples.items()}
        assert f1(shots, found, "seen") >= 0.95 and f1(shots, found, "heard") >= 0.8
    rooms = real("rooms", "modern")
    for clip in range(0, 240, 10):
        assert collection.search(rooms.descriptors.of_clip(clip, b"")).appearances().empty


def test_a_person_left_out_of_real_recordings_is_not_found(real):
    collection = real("javanese", "modern")
    space, person = collection.space(), collection.clips["person"].to_numpy()
    for clip in range(0, 120, 6):
        others = person != person[clip]
        vectors, query = (space.face[others], space.voice[others]), Example(space.face[clip], space.voice[clip])
        assert answers(range(108), [query], edited=False, vectors=vectors) == [[], []]


def test_own_vectors_have_appearances_too():
    found = ps.Collection.from_vectors(*clips(SOLOS)).search(3).appearances()
    assert sorted(found["clip"]) == [3, 11, 19, 27]
