"""The public interface of a search, from a clip, from the user's own vectors and from an outside file."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import personsearch as ps
from personsearch import media

COLUMNS = ["file", "start", "end", "person", "session", "has_face", "has_voice"]


@pytest.fixture
def vectors():
    random, person = np.random.default_rng(0), np.repeat(np.arange(6), 5)
    face, voice = (random.normal(size=(6, size))[person] + 0.2 * random.normal(size=(30, size)) for size in (8, 5))
    face[1], voice[2], face[3], voice[3] = np.nan, np.nan, np.nan, np.nan
    return ps.Collection.from_vectors(face=face, voice=voice, person=[f"{who:03}" for who in person])


def test_a_ranking_has_every_clip_and_a_page_only_the_unseen(cast):
    search = cast.search(7)
    ranking = search.ranking()
    assert ranking.columns.tolist() == ["score", "face_score", "voice_score", *COLUMNS] and ranking.index[0] == 7
    assert sorted(ranking.index) == cast.clips.index.tolist() and ranking["score"].is_monotonic_decreasing
    assert search.page(5).index.tolist() == search.page(5).index.tolist() == ranking.index[1:6].tolist()
    search.mark(relevant=ranking.index[1:2], irrelevant=ranking.index[2:6])
    assert set(search.page(10_000).index) == set(ranking.index[6:])
    search.undo()
    search.undo()
    assert search.ranking().equals(ranking)


def test_a_later_mark_overrides_an_earlier_one(cast):
    changed, direct = cast.search(0), cast.search(0)
    changed.mark(relevant=[1, 2], irrelevant=[3])
    changed.mark(irrelevant=[2])
    direct.mark(relevant=1, irrelevant=np.array([3, 2]), unmarked=None)
    assert changed.ranking().equals(direct.ranking())


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda search: search.mark([30]), "no clip 30"),
        (lambda search: search.mark([-1]), "no clip -1"),
        (lambda search: search.mark([1.5]), "no clip 1.5"),
        (lambda search: search.mark([4], [4]), "both"),
        (lambda search: search.mark([], [0]), "is the query"),
        (lambda search: search.configure(learner="oracle"), "oracle"),
        (lambda search: search.configure(modality="smell"), "smell"),
        (lambda search: search.page(0), "size"),
        (lambda search: search.collection.search(), "Give a query"),
        (lambda search: search.collection.search(0, start=1), "no query is a file"),
        (lambda search: search.collection.turns, "no recordings"),
        (lambda search: search.collection.search("photo.jpg"), "cannot analyse a file"),
    ],
)
def test_a_refused_step_changes_nothing(vectors, act, cause):
    search = vectors.search(0)
    before = search.ranking()
    with pytest.raises(ps.InputError, match=cause):
        act(search)
    assert search.ranking().equals(before) and not search.rounds


def test_a_missing_modality_is_stood_in_for_and_a_clip_with_none_is_last(vectors):
    order = vectors.search(0).ranking().index
    assert set(order[:4]) == {0, 1, 2, 4} and order[-1] == 3
    with pytest.warns(UserWarning, match="no face"):
        vectors.search(1, "face")


def test_own_vectors_are_saved_with_labels_names_and_marks(vectors, tmp_path):
    search = vectors.search(0)
    search.mark([4], [9])
    search.save("Ada")
    vectors.save(tmp_path / "vectors.psx")
    search.mark(irrelevant=[20])
    loaded = ps.load(tmp_path / "vectors.psx")
    assert loaded.clips.equals(vectors.clips) and loaded.clips["person"][5] == "001"
    assert loaded.search(name="Ada").ranking().equals(search.ranking())


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "face vectors, voice vectors or both"),
        ({"face": np.ones(4)}, "matrix"),
        ({"face": [["a"]]}, "numbers"),
        ({"face": np.ones((0, 3))}, "no vectors"),
        ({"face": np.ones((4, 2)), "voice": np.ones((3, 2))}, "one row per clip"),
        ({"face": np.ones((4, 2)), "person": ["a"]}, "person"),
    ],
)
def test_bad_vectors_are_refused(given, cause):
    with pytest.raises(ps.InputError, match=cause):
        ps.Collection.from_vectors(**given)


@pytest.mark.parametrize("features", ["paper", "modern"])
def test_a_file_asks_as_its_clip_does(footage, features):
    collection = footage.index_of_takes(features)
    by_file, by_id = (collection.search(query).ranking().index for query in (collection.source(5), 5))
    assert by_file[0] == 5 and set(by_file[:8]) == set(by_id[:8])


def picture_of(collection, clip):
    return list(media.frames(collection.source(clip)))[4].image()


def person_found(collection, query, **options):
    return collection.search(query, **options).page(5)["person"].mode()[0]


def test_a_photo_a_sound_or_both_find_the_person(footage, tmp_path):
    collection, photo, sound = footage.index_of_takes(), tmp_path / "photo.jpg", tmp_path / "voice.wav"
    Image.fromarray(picture_of(collection, 0)).save(photo)
    sound.write_bytes(media.wav(media.sound(collection.source(0))))
    for query in (photo, str(sound), [photo, sound]):
        assert person_found(collection, query) == collection.clips["person"][0]


def test_each_face_of_a_photo_can_be_picked(footage, tmp_path):
    collection = footage.index_of_takes()
    two = collection.clips.drop_duplicates("person")[:2]
    Image.fromarray(np.hstack([picture_of(collection, clip) for clip in two.index])).save(tmp_path / "two.png")
    assert {person_found(collection, tmp_path / "two.png", face=face) for face in (0, 1)} == set(two["person"])
    with pytest.raises(ps.InputError, match="it has 2"):
        collection.search(tmp_path / "two.png", face=2)


@pytest.mark.parametrize("side", [64, 400, 3000])
def test_a_face_that_fills_the_picture_is_found(real, tmp_path, side):
    collection = real("javanese", "modern")
    for clip, person in collection.clips["person"].drop_duplicates()[:3].items():
        picture = Image.fromarray(picture_of(collection, clip))
        x, y, width, height = np.multiply(collection.box(clip), picture.size * 2)
        picture.resize((side, round(side * height / width)), box=(x, y, x + width, y + height)).save(tmp_path / "f.jpg")
        assert person_found(collection, tmp_path / "f.jpg") == person


def test_a_range_of_a_long_recording_asks_for_whoever_is_in_it(footage):
    collection, programme = footage.index_of_takes(), footage.programme / "programme.mp4"
    assert person_found(collection, programme, start=0.2, end=2.8) == "p02"
    assert person_found(collection, programme, start=3.2, end=5.6) == "p07"
    for times, cause in [({"start": 500}, "nothing starts at 500"), ({"start": 5, "end": 2}, "end after its start")]:
        with pytest.raises(ps.InputError, match=cause):
            collection.search(programme, **times)


def test_confirming_a_voice_over_another_face_does_not_join_the_two(footage):
    collection, truth = footage.index_of_programme(), pd.read_csv(footage.programme / "truth.csv")
    tried = 0
    for query in collection.gallery()["clip"][:10]:
        search = collection.search(query)
        before, best = search.appearances(), set(search.ranking().index[:4])
        for clip in before.query("heard and not seen")["clip"]:
            row = collection.clips.loc[clip]
            shot = truth[(truth["start"] < row["start"] + 0.5) & (row["start"] + 0.5 < truth["end"])]
            if row["has_face"] and not (shot["seen"] & shot["heard"]).any():
                tried += 1
                search.mark([clip])
                after = search.appearances()
                assert (
                    after.query("seen")[["start", "end"]].values.tolist()
                    == before.query("seen")[["start", "end"]].values.tolist()
                )
                assert after.query("clip == @clip")[["seen", "heard", "status"]].values.tolist() == [
                    [False, True, "confirmed"]
                ]
                assert len(best & set(search.ranking().index[:6])) >= 3
                search.undo()
    assert tried >= 3


def test_an_example_with_nobody_in_it_is_refused(cast, tmp_path):
    Image.new("RGB", (200, 200), "teal").save(tmp_path / "wall.png")
    for file, cause in [("wall.png", "No face and no voice"), ("missing.png", "no file")]:
        with pytest.raises(ps.InputError, match=cause):
            cast.search(tmp_path / file)
