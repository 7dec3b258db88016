"""Indexed, every awkward file gives the same people at the same times as its clean copy.

The source shows one person and then another. It is real footage under modern features where those are at hand, and
otherwise the synthetic cast under paper features. PERSONSEARCH_TEST_FORMATS picks another pair, such as `real-paper`.
"""

import io
import os

import awkward
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import personsearch as ps
from personsearch import media, voice

USUAL = "real-modern" if os.environ.get("PERSONSEARCH_SHARED") else "synthetic-paper"
SOURCE, FEATURES = os.environ.get("PERSONSEARCH_TEST_FORMATS", USUAL).split("-")
HALF = 2.0  # seconds of each person
STRANGERS = 4


def scrap(clip, path):
    """The loudest 0.4 s of the first person."""
    energy = np.convolve(clip.samples[: round(HALF * voice.RATE)] ** 2, np.ones(6400), "valid")
    path.write_bytes(media.wav(clip.samples[energy.argmax() :][:6400]))


def spoken(path):
    """`HALF` seconds of a clip, from just before its first words."""
    whole = awkward.Clip.read(path, 6)
    first = max(0, int(voice.speech_frames(whole.samples).argmax() * voice.HOP * whole.rate) - 1)
    first = min(first, len(whole.images) - round(HALF * whole.rate))
    samples = whole.samples[first * voice.RATE // whole.rate :][: round(HALF * voice.RATE)]
    return awkward.Clip(whole.images[first : first + round(HALF * whole.rate)], samples)


@pytest.fixture(scope="module")
def collection(request, tmp_path_factory):
    shared = request.getfixturevalue("shared") if (SOURCE, FEATURES) != ("synthetic", "paper") else None
    if SOURCE == "real":
        videos = shared / "data/javanese"
        labels = pd.read_csv(videos / "labels.csv")
    else:
        home = request.getfixturevalue("cast").path.parent
        videos, labels = home / "videos", pd.read_csv(home / "labels.csv").query("occlusion.isna()")
    first, second, *others = (
        spoken(videos / name) for name in labels.groupby("person")["file"].first()[: 2 + STRANGERS]
    )
    clip = awkward.Clip(first.images + second.images, np.concatenate([first.samples, second.samples]))
    folder = tmp_path_factory.mktemp("formats")
    for name, make in (awkward.VIDEOS | awkward.MUTE | awkward.SOUNDS | {"scrap.wav": scrap}).items():
        make(clip, folder / name)
    for name, make in awkward.PHOTOS.items():
        make(awkward.Clip(first.images[:1], first.samples), folder / name)
    for number, other in enumerate(others):
        awkward.write(other, folder / f"stranger-{number}.mp4")
    return ps.index(folder, folder.with_suffix(".psx"), features=FEATURES, models=shared and shared / "models")


def clips_of(collection, name):
    return collection.clips[collection.clips["file"] == name]


def recognised(collection, clip, modality):
    """Of the clean copy's two clips and the strangers', the one nearest to `clip`."""
    known = collection.clips.index[collection.clips["file"].str.match("clean|stranger")]
    vectors = collection.space().modalities[modality].values
    return known[np.nanargmin(np.linalg.norm(vectors[known] - vectors[clip], axis=1))]


def grey(poster):
    return np.array(Image.open(io.BytesIO(poster)).convert("L").resize((24, 24))).ravel()


@pytest.mark.parametrize("name", awkward.VIDEOS | awkward.MUTE)
def test_a_video_has_both_people_on_time_with_upright_posters_and_sound(collection, name, tmp_path):
    clips, sounding = clips_of(collection, name), name not in awkward.MUTE
    assert clips[["start", "end"]].to_numpy().ravel() == pytest.approx([0, HALF, HALF, 2 * HALF], abs=0.3)
    assert clips["has_face"].all() and (clips["has_voice"] == sounding).all()
    for clip, clean in zip(clips.index, clips_of(collection, "clean.mp4").index, strict=True):
        assert recognised(collection, clip, "face") == clean
        assert collection.box(clip) == pytest.approx(collection.box(clean), abs=0.06)
        assert np.corrcoef(grey(collection.poster(clip)), grey(collection.poster(clean)))[0, 1] > 0.7
        if sounding and (name, FEATURES) != ("telephone.mp4", "paper"):  # MFCCs mostly describe the missing 4 to 8 kHz
            assert recognised(collection, clip, "voice") == clean
    (preview := tmp_path / "preview.mp4").write_bytes(collection.preview(clips.index[1]))
    assert media.probe(preview).has_video and voice.speech_frames(media.sound(preview)).any() == sounding


@pytest.mark.parametrize("name", awkward.SOUNDS)
def test_a_sound_file_has_both_voices_on_time_and_no_face(collection, name):
    clips = clips_of(collection, name)
    assert clips[["start", "end"]].to_numpy().ravel() == pytest.approx([0, HALF, HALF, 2 * HALF], abs=0.5)
    assert [recognised(collection, clip, "voice") for clip in clips.index] == [*clips_of(collection, "clean.mp4").index]
    assert not clips["has_face"].any()


@pytest.mark.parametrize("name", awkward.PHOTOS)
def test_a_photo_has_the_first_person_upright(collection, name):
    (clip,), clean = clips_of(collection, name).index, clips_of(collection, "clean.mp4").index[0]
    assert recognised(collection, clip, "face") == clean
    assert np.corrcoef(grey(collection.poster(clip)), grey(collection.poster(clean)))[0, 1] > 0.7


def test_a_scrap_of_speech_is_a_voice(collection):
    (clip,) = clips_of(collection, "scrap.wav").index
    assert collection.clips.at[clip, "has_voice"]
    if FEATURES == "modern":  # the MFCCs of one syllable describe its vowel
        assert recognised(collection, clip, "voice") == clips_of(collection, "clean.mp4").index[0]
