"""The synthetic cast and its programme: real files, the same for a seed, and hard enough to learn from."""

import numpy as np
import pandas as pd
import pytest

import personsearch as ps
from personsearch import media, voice
from personsearch.datasets.cast import Cast
from personsearch.datasets.studio.production import film_cast
from personsearch.datasets.studio.props import PROPS
from personsearch.evaluation.speaker_changes import count_changes, speaker_changes


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_seed_gives_the_same_bytes_and_a_broken_off_run_is_finished(tmp_path):
    first, again, other = (film_cast(tmp_path / name, 2, 1, seed) for name, seed in [("a", 1), ("b", 1), ("c", 2)])
    assert first.equals(again) and len(other) == 2 and contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not set(contents(tmp_path / "a").values()) & set(contents(tmp_path / "c").values())
    (tmp_path / "b" / first["file"][0]).unlink()
    film_cast(tmp_path / "b", 2, 1, 1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_cast_is_made_once():
    stages = []
    made = ps.datasets.synthetic(people=2, clips=2)
    assert ps.datasets.synthetic(people=2, clips=2, progress=lambda *step: stages.append(step)).clips.equals(made.clips)
    assert len(made) == 4 and not stages


@pytest.mark.parametrize("bad", [{"people": 0}, {"clips": 2.5}, {"seed": -1}, {"people": "3"}])
def test_bad_sizes_are_named(bad):
    with pytest.raises(ps.InputError, match=next(iter(bad))):
        ps.datasets.synthetic(**bad)


def test_everyone_is_in_every_room_with_a_face_and_a_voice(cast):
    counts = pd.crosstab(cast.clips["person"], cast.clips["session"])
    assert counts.shape == (24, 5) and (counts == 2).all(axis=None)
    assert cast.clips["has_face"].mean() > 0.97 and cast.clips["has_voice"].mean() > 0.99
    people = cast.clips.sort_values("file")["person"]
    assert (people == people.shift()).mean() < 0.15  # a file's name says nothing


def test_clips_are_videos_that_move_and_speak(cast):
    path = cast.source(0)
    info, images = media.probe(path), [frame.image().astype(int) for frame in media.frames(path)]
    assert (info.width, info.height, info.has_audio) == (320, 240, True)
    assert info.duration == pytest.approx(2.8, abs=0.1)
    assert np.abs(images[0] - images[2]).max() > 50 and voice.speech_frames(media.sound(path)).mean() > 0.3


def test_one_clip_of_each_person_is_occluded_and_harder_to_match(cast):
    labels = pd.read_csv(cast.path.with_name("labels.csv"), index_col="file").loc[cast.clips["file"]]
    hidden = labels["occlusion"].notna().to_numpy()
    assert set(labels["occlusion"].dropna()) == set(PROPS) and labels[hidden]["person"].is_unique and hidden.sum() == 24
    faces = pd.DataFrame(cast.space().modalities["face"].values)
    astray = np.linalg.norm(faces - faces.groupby(labels["person"].to_numpy()).transform("mean"), axis=1)
    assert np.nanmean(astray[hidden]) > 1.1 * np.nanmean(astray[~hidden])


def visibly_better(ap, than):
    """By 0.03, or where there is not that much room, next to perfect."""
    return ap > min(than + 0.03, 0.99)


def test_feedback_and_fusion_visibly_help(cast):
    table = ps.evaluate(cast, "strict", rounds=3, page=10, learner=["none", "svm"])
    ap = table[table["round"] == 3].set_index(["modality", "learner"])["ap"]
    assert min(ap["voice", "none"], ap["face", "none"]) > 0.2
    assert visibly_better(ap["both", "none"], max(ap["face", "none"], ap["voice", "none"]))
    assert all(visibly_better(ap[modality, "svm"], ap[modality, "none"]) for modality in ("face", "voice", "both"))


def test_the_programme_has_every_kind_of_shot_and_audible_turns():
    programme = ps.datasets.synthetic_programme()
    truth = programme.truth
    assert set(truth["shot"]) == {"solo", "two-shot", "listener", "cutaway"}
    assert (truth.groupby("start")["heard"].sum() == 1).all()
    assert media.probe(programme.path).duration == pytest.approx(truth["end"].max(), abs=0.1)
    samples = media.sound(programme.path)
    found = voice.find_turns(voice.mfcc(samples), voice.speech_frames(samples))
    assert count_changes(found.changes, speaker_changes(truth[truth["heard"]])).f >= 0.8


def test_a_cast_that_was_broken_off_after_its_opening_is_finished_and_never_passes_for_whole(tmp_path, monkeypatch):
    whole = ps.datasets.synthetic(people=2, clips=2)
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path))
    monkeypatch.setattr("personsearch.datasets.cast.OPENING", (2, 1))
    cast, stages = Cast(2, 2), []

    def interrupt():
        raise KeyboardInterrupt

    for _ in range(2):
        stages.clear()
        with pytest.raises(KeyboardInterrupt):
            cast.make(lambda *step: stages.append(step), interrupt)
    first = ps.load(cast.path)
    assert not stages  # the second start opened at once
    assert not cast.finished and "unfinished" in first.title and first.clips["person"].nunique() == len(first) == 2
    made = ps.datasets.synthetic(people=2, clips=2)
    assert cast.finished and made.title == whole.title == "Synthetic cast" and made.clips.equals(whole.clips)
    assert all(np.array_equal(made.vectors(name), whole.vectors(name)) for name in ("face", "voice"))
