"""A cut shows what it says, with picture and sound in step, whatever it is made of."""

import shutil

import av
import numpy as np
import pandas as pd
import pytest
from archives import title_of

import personsearch as ps
from personsearch import media
from personsearch.results import cut


def test_near_appearances_are_one_scene_with_room_around_it():
    rows = pd.DataFrame([("a", 0.2, 2), ("a", 4, 5), ("a", 20, 29.8), ("p", 0, 0)], columns=["file", "start", "end"])
    scenes = cut.scenes(rows, pd.Series({"a": 30.0, "p": 0.0}), margin=0.5, gap=3)
    assert scenes.values.tolist() == [["a", 0, 5.5], ["a", 19.5, 30], ["p", 0, 3]]


def flashes(path, size, rate):
    """Four seconds of grey and silence, with a white flash and a beep in the third."""
    times, clock = np.arange(round(4 * rate)) / rate, np.arange(4 * media.SAMPLE_RATE) / media.SAMPLE_RATE
    images = (np.full((*size, 3), 250 if 2 <= time < 2.5 else 90, np.uint8) for time in times)
    media.write_video(path, images, rate, (0.5 * np.sin(3000 * clock) * ((clock >= 2) & (clock < 2.5))).astype("f4"))
    return media.Stretch(path, media.probe(path), 1.03, 3.31)


def test_picture_and_sound_stay_in_step_over_mixed_sizes_and_rates(tmp_path):
    kinds = [((90, 160), 30000 / 1001), ((160, 90), 12), ((64, 64), 50), ((90, 160), 30000 / 1001)]
    stretches = [flashes(tmp_path / f"{number}.mp4", *kind) for number, kind in enumerate(kinds)] * 5
    with media.montage(tmp_path / "cut.mp4", shape := media.Shape.suiting(stretches)) as montage:
        for stretch in stretches:
            list(montage.add(stretch))
    assert shape[:2] == (160, 90) and float(shape.rate) == pytest.approx(29.97, abs=0.01)
    white = np.array([frame.image()[45, 80, 0] > 200 for frame in media.frames(tmp_path / "cut.mp4", 100)])
    sound = media.sound(tmp_path / "cut.mp4")
    loud = np.abs(sound[: len(sound) // 160 * 160]).reshape(-1, 160).max(axis=1) > 0.2
    seen, heard = (np.flatnonzero(np.diff(each.astype(int)) == 1) / 100 for each in (white, loud))
    assert len(seen) == len(stretches) and seen == pytest.approx(heard, abs=0.05)


@pytest.fixture
def mixed(archive):
    videos = archive.add("a0 a1 a2 b0").videos
    shutil.copy(archive.photo("a"), videos / "a9.jpg")
    (videos / "a3.wav").write_bytes(media.wav(media.sound(archive.source("a3"))))
    collection = archive.index()
    collection.rename(title_of(collection, "a0"), "Ada")
    collection.search(name="Ada").mark(relevant=collection.clips.index[collection.clips["file"] == "a3.wav"])
    return collection


def test_a_cut_has_videos_sound_and_photos_and_goes_on_without_a_recording(mixed, archive, tmp_path):
    (archive.videos / "a1.mp4").unlink()
    shutil.copyfile(archive.source("c0"), archive.videos / "a2.mp4")
    steps = []
    with pytest.warns(UserWarning, match=r"(?s)a1.mp4 is no longer.*a2.mp4 has changed"):
        scenes = mixed.cut("Ada", tmp_path / "ada.mp4", progress=lambda *step: steps.append(step))
    assert scenes["file"].tolist() == ["a0.mp4", "a3.wav", "a9.jpg"]
    assert steps[-1][1] == steps[-1][2] > 50
    with av.open(tmp_path / "ada.mp4") as video:
        assert [stream.codec_context.name for stream in video.streams] == ["h264", "aac"]
        lengths = [float(stream.duration * stream.time_base) for stream in video.streams]
    assert lengths == pytest.approx([(scenes["end"] - scenes["start"]).sum()] * 2, abs=0.3)
    (person,) = mixed.examples(tmp_path / "ada.mp4")
    assert mixed.search(person).known_as("Someone") == "Ada"

    mixed.cut("Ada", tmp_path / "captioned.mp4", captions=True, warn=lambda _: None)
    plain, captioned = (next(media.frames(tmp_path / name, start=1)).image() for name in ("ada.mp4", "captioned.mp4"))
    difference = np.abs(plain.astype(int) - captioned).mean(axis=2)
    assert difference[:12, :60].mean() > 15 > 5 > difference[40:].mean()


def test_a_cut_replaces_nothing_unasked_and_leaves_nothing_when_it_is_stopped(mixed, archive, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "ada.mp4").write_text("mine")

    def stop(stage, done, total):
        if done > 10:
            raise KeyboardInterrupt

    with pytest.raises(ps.InputError, match="exists already"):
        mixed.cut("Ada", folder / "ada.mp4")
    with pytest.raises(ps.InputError, match="one of the collection's recordings"):
        mixed.cut("Ada", archive.videos / "b0.mp4", overwrite=True)
    with pytest.raises(KeyboardInterrupt):
        mixed.cut("Ada", folder / "ada.mp4", overwrite=True, progress=stop)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]
    mixed.cut(title_of(mixed, "b0"), folder / "ada.mp4", overwrite=True)
    assert media.probe(folder / "ada.mp4").has_video
