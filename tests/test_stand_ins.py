"""The modern features from end to end, on synthetic stand-ins for the models and the recordings.

These run with and without the real recordings. They show that the steps fit together, and nothing about accuracy.
"""

import shutil

import numpy as np
import pandas as pd
import pytest
import stand_ins
from archives import Archive, remnants, seen, takes, title_of
from footage import PEOPLE
from stand_ins import Shot

import personsearch as ps
from personsearch import media
from personsearch.face.neural import FaceDetector, FaceEncoder, align_crop
from personsearch.networks import Network


@pytest.fixture
def index(synthetic, tmp_path):
    """`index()` is the index of the test's own folder."""
    return lambda **options: ps.index(
        tmp_path, tmp_path / "index.psx", jobs=1, **{"models": synthetic.models} | options
    )


@pytest.fixture
def examples(tmp_path_factory):
    """A folder for queries, apart from the recordings."""
    return tmp_path_factory.mktemp("examples")


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path_factory.mktemp("home")))


def claims(rows, moments):
    """For each moment, whether the rows say "seen" and "heard"."""
    during = [rows[(rows["start"] < moment) & (moment < rows["end"])] for moment in moments]
    return [(each["seen"].any(), each["heard"].any()) for each in during]


def test_the_detector_gives_each_face_in_the_pixels_of_the_picture_at_any_size(synthetic, examples):
    image = next(media.frames(stand_ins.write_photo(examples / "two.jpg", 0, 1))).image()
    detector = FaceDetector(synthetic.models / "face_detector.onnx")
    for max_side in (256, 128):
        faces = sorted(detector.detect(image, max_side), key=lambda face: face.box)
        expected = [(left, 32, stand_ins.FACE_WIDTH, stand_ins.FACE_HEIGHT) for left in (32, 160)]
        np.testing.assert_allclose([face.box for face in faces], expected, atol=7)
    assert not detector.detect(image[..., ::-1].copy())  # in which the faces are blue


def test_a_rounded_face_encoder_gives_nearly_the_vectors_of_its_file(synthetic, examples):
    image = next(media.frames(stand_ins.write_photo(examples / "one.jpg", 0))).image()
    (face,) = FaceDetector(synthetic.models / "face_detector.onnx").detect(image)
    crop, path = align_crop(image, face.landmarks), synthetic.models / "face_encoder.onnx"
    exact = Network(path)(crop.transpose(2, 0, 1)[None])[0]
    assert 1e-4 < np.linalg.norm(FaceEncoder(path).embed(crop) - exact) / np.linalg.norm(exact) < 0.05


@pytest.mark.parametrize("kind", ["photo", "speech", "video"])
def test_an_outside_example_finds_where_its_person_is_seen_and_heard(synthetic, examples, kind):
    collection, truth = synthetic.index_of_programme(), pd.read_csv(synthetic.programme / "truth.csv")
    truth["middle"] = (truth["start"] + truth["end"]) / 2
    moments = truth["middle"].unique()
    write = {
        "photo": lambda person: stand_ins.write_photo(examples / f"{person}.jpg", person),
        "speech": lambda person: stand_ins.write_speech(examples / f"{person}.wav", person),
        "video": lambda person: stand_ins.write_take(examples / f"{person}.mp4", person, 99),
    }[kind]
    for person in (0, 1, 5):
        own = truth[truth["person"] == PEOPLE[person]].set_index("middle").reindex(moments)
        expected = list(zip(own["seen"] == 1, own["heard"] == 1, strict=True))
        assert claims(collection.search(write(person)).appearances(), moments) == expected
    assert collection.search(write(len(PEOPLE))).appearances().empty


def test_the_gallery_of_a_programme_is_its_people(synthetic):
    gallery, truth = synthetic.index_of_programme().gallery(), pd.read_csv(synthetic.programme / "truth.csv")
    seconds_seen = ((truth["end"] - truth["start"]) * truth["seen"]).groupby(truth["person"]).sum()
    assert sorted(gallery["seen"]) == pytest.approx(sorted(seconds_seen), abs=0.5)


@pytest.mark.parametrize("speaker", [0, 1])
def test_the_lips_alone_tell_which_of_two_faces_has_the_voice(index, tmp_path, examples, speaker):
    video = stand_ins.write_video(tmp_path / "two.mp4", [Shot((0, 1), speaker, 6.0)])
    collection = index()
    for person in (0, 1):
        found = collection.search(stand_ins.write_photo(examples / f"{person}.jpg", person)).appearances()
        assert claims(found, [3]) == [(True, person == speaker)]
    assert sorted(example.has_voice for example in collection.examples(video)) == [False, True]


def test_a_face_that_turns_into_another_in_one_place_is_two_people(index, tmp_path):
    stand_ins.write_video(tmp_path / "swap.mp4", [Shot((0,), None), Shot((1,), None)], cuts=False)
    timeline = index().timeline()
    assert timeline["person"].nunique() == 2 and not timeline["heard"].any()
    np.testing.assert_allclose(timeline[["start", "end"]], [(0, 3), (3, 6)], atol=0.5)


def test_voices_are_followed_across_the_segmenters_windows_and_silence_is_nobodys(index, tmp_path):
    shots = [Shot((), 0, 12.0), Shot((), 1, 5.0), Shot((), None, 4.0), Shot((), 0, 4.0)]
    sound = np.concatenate([stand_ins.shot_sound(shot, take) for take, shot in enumerate(shots)])
    (tmp_path / "radio.wav").write_bytes(media.wav(sound))
    turns = index().turns
    np.testing.assert_allclose(turns[["start", "end"]], [(0, 12), (12, 17), (21, 25)], atol=0.5)
    first, second, third = turns["speaker"]
    assert first == third != second


@pytest.mark.usefixtures("own_home")
def test_words_under_another_voice_are_their_speakers_and_outlast_the_others_erasure(index, tmp_path):
    ada, bob = stand_ins.voice(0, 0, 7), stand_ins.voice(1, 0, 3.5)
    interjection, answer = np.split(bob, [media.SAMPLE_RATE])
    under = np.s_[3 * media.SAMPLE_RATE : 4 * media.SAMPLE_RATE]
    ada[under] = stand_ins.cued(ada[under] + interjection, "both")
    (tmp_path / "meeting.wav").write_bytes(media.wav(np.append(ada, stand_ins.cued(answer, "second speaker"))))
    collection = index()
    np.testing.assert_allclose(collection.turns[["start", "end"]], [(0, 7), (3, 4), (7, 9.5)], atol=0.3)
    first, interjecting, answering = collection.turns["speaker"]
    assert first != interjecting == answering

    collection.rename("Person 1", "Ada")
    np.testing.assert_allclose(collection.erase("Ada").turns[["start", "end"]], [(3, 4), (7, 9.5)], atol=0.3)


def test_a_line_that_cuts_off_the_treble_is_noticed(index, tmp_path):
    sound = stand_ins.shot_sound(Shot((), 0, 4.0), 0)
    spectrum = np.fft.rfft(sound) * (np.fft.rfftfreq(len(sound), 1 / media.SAMPLE_RATE) < 3600)
    (tmp_path / "call.wav").write_bytes(media.wav(np.fft.irfft(spectrum)))
    (tmp_path / "room.wav").write_bytes(media.wav(sound))
    assert sorted(index().contents.turns["narrowband"] > 0.5) == [False, True]


@pytest.mark.usefixtures("own_home")
def test_a_name_is_inherited_by_a_subfolders_index_and_erased_from_both(synthetic, tmp_path):
    archive = Archive(synthetic, tmp_path)
    whole = archive.add("a0 a1 b0", "one").add("a2 b1", "two").index()
    whole.search(archive.photo("a")).save("Ada")
    part = archive.index("one")
    assert seen(whole)["Ada"] == takes("a0 a1 a2") and seen(part)["Ada"] == takes("a0 a1")
    pieces = whole.pieces("Ada")
    hers = [whole.vectors(about)[clip] for clip, about in zip(pieces["clip"], pieces["about"], strict=True)]
    assert remnants(whole, hers) and remnants(part, hers)
    part.erase("Ada")
    whole, part = archive.load(whole), archive.load(part)
    assert not remnants(whole, hers) and not remnants(part, hers)
    assert seen(whole) == {title_of(whole, "b0"): takes("b0 b1")}


@pytest.mark.usefixtures("own_home")
def test_unknown_encoders_are_calibrated_from_a_labelled_index(index, synthetic, tmp_path):
    labels = pd.read_csv(synthetic.takes / "labels.csv").groupby("person").head(4)
    for file in labels["file"]:
        shutil.copy(synthetic.takes / file, tmp_path)
    labels.to_csv(tmp_path / "labels.csv", index=False)
    before = index(labels=tmp_path / "labels.csv")
    assert "personsearch calibrate" in before.search(0).appearances().attrs["note"]
    ps.evaluation.calibrate(before)
    after = ps.load(before.path)
    found, person = after.search(0).appearances(), after.clips["person"][0]
    assert not found.attrs["note"] and set(found["file"]) == set(labels["file"][labels["person"] == person])
