"""Long recordings as clips: shots, faces and turns."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexes import copy_clips, index

import personsearch as ps
from personsearch import media
from personsearch.evaluation.speaker_changes import count_changes
from personsearch.face import shots, tracks
from personsearch.indexing import run
from personsearch.indexing.analysis import chunks as analysis
from personsearch.indexing.analysis.cutting import cut
from personsearch.indexing.records import Findings, Track, Turn


def test_the_programme_is_cut_at_its_shots_and_keeps_every_face(footage):
    clips = footage.index_of_programme().clips
    truth = pd.read_csv(footage.programme / "truth.csv")
    for (start, end), faces in truth.groupby(["start", "end"])["seen"].sum().items():
        assert (clips["start"] - start).abs().min() < 0.3  # where a cut is missed, the new voice starts the clip
        during = clips[(clips["start"] <= (start + end) / 2) & ((start + end) / 2 < clips["end"])]
        assert during["has_face"].sum() == faces and during["has_voice"].all()


def test_a_two_shot_is_two_clips_that_each_show_their_own_face(footage):
    collection = footage.index_of_programme()
    pairs = [list(rows.index) for _, rows in collection.clips.groupby(["start", "end"]) if len(rows) == 2]
    assert len(pairs) >= 5
    for one, other in pairs:
        assert tracks.overlap(collection.box(one), collection.box(other)) == 0
        assert collection.poster(one) != collection.poster(other)


def test_one_person_talking_to_the_camera_stays_one_clip(footage, tmp_path):
    videos = copy_clips(footage.index_of_takes(), range(0, 120, 6), tmp_path / "videos")
    collection, _ = index(videos, tmp_path / "videos.psx", features="modern", split="auto", models=footage.models)
    assert (collection.recordings["clips"] > 1).mean() <= 0.1 and collection.clips["has_face"].all()


def test_the_voice_encoder_parts_speakers_in_a_noisy_room(shared, tmp_path):
    labels = pd.read_csv(shared / "data" / "rooms" / "labels.csv").query("session == 'evening'")
    parts = [media.sound(shared / "data" / "rooms" / file) for file in labels.drop_duplicates("person")["file"][:10]]
    (tmp_path / "talk.wav").write_bytes(media.wav(np.concatenate(parts)))
    clips = ps.index(tmp_path / "talk.wav", tmp_path / "talk.psx", models=shared / "models").clips
    changes = np.cumsum([len(part) for part in parts[:-1]]) / media.SAMPLE_RATE
    assert count_changes(clips["start"][1:], changes).f >= 0.7  # BIC alone finds none of them


def analyse_in_short_chunks(task):
    with mock.patch.object(analysis, "CHUNK", 5.0):
        return analysis.analyse(task)


def test_the_seams_between_a_files_chunks_do_not_show(shared, tmp_path, monkeypatch):
    programme, part = shared / "data" / "programme" / "programme.mp4", tmp_path / "part.mp4"
    images = (frame.image() for frame in media.frames(programme, 12, 0, 23))
    media.write_video(part, images, 12, media.sound(programme, 0, 23))
    whole = ps.index(part, tmp_path / "whole.psx", models=shared / "models")
    monkeypatch.setattr(run, "analyse", analyse_in_short_chunks)
    sewn = ps.index(part, tmp_path / "sewn.psx", models=shared / "models")
    apart = np.abs(whole.clips[["start"]].to_numpy() - sewn.clips["start"].to_numpy())
    assert len(whole) >= 8 and apart.min(axis=1).max() < 0.3
    assert np.nanmin(np.vecdot(sewn.space().face[apart.argmin(axis=1)], whole.space().face)) > 0.8
    # The segmenter hears a short chunk differently, so a turn may end elsewhere, but never because a chunk does.
    added = sewn.clips["start"][apart.min(axis=0) >= 0.3]
    assert len(added) <= 1 and (np.abs(added - 5 * np.round(added / 5)) > 0.3).all()


def test_a_track_goes_on_over_a_seam_though_another_face_takes_its_place_soon_after(synthetic, tmp_path, monkeypatch):
    whole = synthetic.index_of_programme()
    monkeypatch.setattr(run, "analyse", analyse_in_short_chunks)
    sewn = ps.index(synthetic.programme, tmp_path / "sewn.psx", models=synthetic.models)
    assert len(np.unique(sewn.contents.clips["track"])) == len(np.unique(whole.contents.clips["track"]))


def test_labels_with_times_go_to_the_clip_that_they_overlap_most(footage, tmp_path):
    footage.index_of_programme().save(tmp_path / "copy.psx")
    (tmp_path / "labels.csv").write_text("file,person,start,end\nprogramme.mp4,a,0,3.5\nprogramme.mp4,b,3.5,5.5\n")
    folder = footage.programme
    labelled = ps.index(folder, tmp_path / "copy.psx", tmp_path / "labels.csv", models=footage.models)
    assert labelled.clips["person"].dropna().tolist() == ["a", "b"]


def test_a_lasting_change_is_a_cut_and_a_flash_or_a_pan_is_not():
    scene, other = np.random.default_rng(0).integers(0, 256, (2, 36, 64), np.uint8)
    times = np.arange(30) / 6
    assert list(shots.find_cuts(times, [scene] * 15 + [other] * 15, 5)) == pytest.approx([14.5 / 6])
    assert not shots.find_cuts(times, [scene] * 15 + [other] + [scene] * 14, 5)
    assert not shots.find_cuts(times, [np.roll(scene, step, axis=1) for step in range(30)], 5)


def spans(most):
    """Time ranges in order, within 20 s."""
    edges = st.sets(st.integers(0, 40), max_size=2 * most).map(sorted)
    return edges.map(lambda edges: [(a / 2, b / 2) for a, b in zip(edges[::2], edges[1::2], strict=False)])


@given(st.lists(spans(2), max_size=3), spans(4))
def test_every_track_and_turn_is_covered_by_clips_that_stay_in_the_file(faces, speech):
    box, templates = (0.1, 0.1, 0.2, 0.2), np.zeros((0, 40, 30), np.uint8)
    seen = [Track(a, b, a, box, box, box, 1, templates, None, b"") for face in faces for a, b in face]
    heard = [Turn(a, b, 1, np.zeros((9, 13)), None) for a, b in speech]
    found, clips = cut(Findings(0, 20, [], seen, heard), "auto")
    assert len(clips) and ((clips["start"] >= 0) & (clips["start"] < clips["end"]) & (clips["end"] <= 20)).all()
    for column, parts in [("track", found.tracks), ("turn", found.turns)]:
        for number, part in enumerate(parts):
            own = clips[clips[column] == number]
            assert np.sum(np.minimum(own["end"], part.end) - np.maximum(own["start"], part.start)) > 0
