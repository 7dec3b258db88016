"""Who is seen and heard in real recordings, with the real models. Tests that take `footage` also run on stand-ins."""

import runpy
from pathlib import Path

import indexes
import numpy as np
import pandas as pd
import pytest
import stand_ins
from stand_ins import Shot

import personsearch as ps
from personsearch import media
from personsearch.identity.stretches import spans
from personsearch.results.turns import as_rttm

measures = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "real_footage.py"))


@pytest.fixture
def index(real):
    return lambda name: real(name, "modern")


def test_the_programme_meets_its_targets_and_shows_no_stranger(index):
    scores = measures["programme"](index).loc[["clip", "face alone"]]
    assert (scores["seen"] >= 0.95).all() and (scores["heard"] >= 0.9).all()
    for clip in range(0, 240, 10):
        assert index("programme").search(index("rooms").identifier.as_query(clip)).appearances().empty


def test_meetings_are_diarised(index):
    assert measures["meetings"](index)["error"] <= 0.33


def test_the_ranking_meets_its_targets_and_is_never_under_the_sum(index):
    table = measures["ranking"](index, draws=1)
    assert (table["adaptive"] >= table["sum"] - 0.01).all()
    assert (table["adaptive"].xs("all", level=1) >= [0.997, 0.997, 0.95]).all()


@pytest.mark.parametrize("name", ["rooms", "javanese"])
def test_the_gallery_is_the_people(index, name):
    person, groups = index(name).clips["person"], index(name).gallery()["clips"]
    assert all(person[clips].nunique() == 1 for clips in groups) and len(groups) == person.nunique()


def test_a_person_who_was_left_out_is_not_found(index):
    figures = measures["summary"](measures["trials"](index("javanese")))
    assert figures["absent but found"] == 0 and figures["precision"] == figures["recall"] == 1


def test_the_papers_features_claim_little(cast):
    figures = measures["summary"](measures["trials"](cast))
    assert figures["precision"] >= 0.9 and figures["found in two files"] == 0
    assert "seldom be sure" in cast.search(0).appearances().attrs["note"]
    assert len(cast.gallery()) <= 1.5 * cast.clips["person"].nunique()


def test_a_photo_finds_what_a_person_says_in_a_fixed_shot_of_three(shared, tmp_path):
    data = shared / "data"
    collection = ps.index(data / "panels" / "files" / "1.mp4", tmp_path / "panel.psx", models=shared / "models")
    moments = np.arange(0.5, 48)

    def covered(table):
        return ((table[["start"]].to_numpy() < moments) & (moments < table[["end"]].to_numpy())).any(axis=0)

    pairs = []
    for person, truth in pd.read_csv(data / "panels" / "heard.csv").query("file == '1.mp4'").groupby("person"):
        found = collection.search(data / "interviews" / "queries" / f"{person}.jpg").appearances()
        assert covered(found[found["seen"]]).all()
        pairs.append((covered(found[found["heard"]]), covered(truth)))
    heard, true = np.hstack(pairs)
    assert true[heard].mean() >= 0.9 and heard[true].mean() >= 0.7  # a guess has precision 0.33


def test_a_query_video_gives_the_voice_to_the_face_that_speaks(index, shared):
    collection, data = index("programme"), shared / "data"
    files = pd.read_csv(data / "programme" / "queries.csv").set_index("person")["file"]
    shots = pd.read_csv(data / "programme" / "truth.csv").query("shot == 'two-shot'")
    outcomes = []
    for (start, end), shot in shots.groupby(["start", "end"]):
        examples = collection.examples(data / "programme" / "programme.mp4", start + 0.1, end - 0.1)
        (speaker,) = collection.examples(data / "javanese" / files[shot["person"][shot["heard"] == 1].item()])
        silent, speaking = sorted(examples, key=lambda example: example.face @ speaker.face)
        outcomes.append((speaking.has_voice, silent.has_voice))
    right, wrong = np.mean(outcomes, axis=0)
    assert right >= 0.6 and wrong <= 0.15


def test_a_change_of_shot_does_not_end_a_turn(index, shared, tmp_path):
    first, second = (index("javanese").source(clip) for clip in (0, 1))
    sound = media.sound(shared / "data" / "interviews" / "queries" / "i13.flac", 0, 4)
    images = [next(media.frames(path, start=1.5)).image(320) for path in (first, second)]
    media.write_video(tmp_path / "cut.mp4", [images[0]] * 24 + [255 - images[1]] * 24, 12, sound)
    collection = ps.index(tmp_path / "cut.mp4", tmp_path / "cut.psx", models=shared / "models")
    assert collection.clips["start"].nunique() == 2 and len(collection.turns) == 1


def test_the_timeline_the_gallery_and_a_named_search_agree(footage, tmp_path):
    footage.index_of_programme().save(tmp_path / "copy.psx")
    collection = ps.load(tmp_path / "copy.psx")
    before = collection.gallery()
    search = collection.search(int(before["clip"][0]))
    search.save("Ada")
    gallery, timeline = collection.gallery(), collection.timeline()
    assert len(gallery) == len(before) and gallery["person"][0] == "Ada" and gallery["named"].sum() == 1
    assert timeline.query("person == 'Ada'").drop(columns="person").reset_index(drop=True).equals(search.appearances())
    seen = (timeline["end"] - timeline["start"])[timeline["seen"]].groupby(timeline["person"]).sum()
    assert seen[gallery["person"][:10]].tolist() == pytest.approx(gallery["seen"][:10].tolist())


def test_a_no_removes_the_whole_stretch_and_no_other(footage):
    collection = footage.index_of_programme()
    for clip in collection.gallery()["clip"][:10]:
        search = collection.search(clip)
        found = search.appearances()
        for row in found[found["status"] == "suggested"].itertuples():
            search.mark_stretch(row.file, row.start, row.end, relevant=False)
            left = search.appearances()
            assert not ((left["start"] < row.end - 0.3) & (left["end"] > row.start + 0.3)).any()
            assert not row.seen or left["seen"].sum() >= found["seen"].sum() - 2
            search.undo()


def test_one_no_takes_a_lookalike_out_of_the_appearances_and_the_top_of_the_ranking(index, tmp_path):
    javanese = index("javanese")
    clips = javanese.clips.query("person in ['p02', 'p03']").groupby("person").head(5)
    collection, _ = indexes.index(
        indexes.copy_clips(javanese, clips.index, tmp_path),
        tmp_path / "two.psx",
        features="modern",
        models=measures["SHARED"] / "models",
    )
    person = clips["person"][collection.clips["file"].str.removesuffix(".mp4").astype(int)].to_numpy()
    (query, *_), (wrong, *others) = np.flatnonzero(person == "p02"), np.flatnonzero(person == "p03")
    search = collection.search(query)
    search.mark(relevant=[wrong])
    assert set(others) <= set(search.appearances()["clip"])
    search.mark(irrelevant=[wrong])
    assert set(search.appearances()["clip"]) == set(search.ranking().index[:5]) == set(np.flatnonzero(person == "p02"))


def test_rttm_groups_turns_by_speaker_under_file_ids_that_differ(footage):
    turns = footage.index_of_programme().turns
    assert turns["speaker"].nunique() < len(turns) / 3
    files = ["a b.mp4", "a_b.mp4", "a b.wav", "a_b-1.mp4", "c.mp4"]
    lines = [line.split() for line in as_rttm(turns[:5].assign(file=files)).splitlines()]
    assert len({line[1] for line in lines}) == 5 and lines[-1][1] == "c" and {len(line) for line in lines} == {10}


def test_a_talking_head_keeps_its_voice_as_a_query_and_a_photo_under_a_voice_gets_none(cast, tmp_path):
    assert all(cast.examples(cast.source(clip))[0].has_voice for clip in range(6))
    image = next(media.frames(cast.source(0), start=1)).image()
    media.write_video(tmp_path / "slide.mp4", [image] * 70, 25, media.sound(cast.source(0)))
    (example,) = cast.examples(tmp_path / "slide.mp4")
    assert example.has_face and not example.has_voice


def doubtful_rows(search):
    """How many rows of appearances have a doubtful part. None may score above it."""
    contents, found, doubtful = search.collection.contents, search.appearances(threshold=0.05), 0
    for name, score in search.presence.score.items():
        claim = {"face": "seen", "voice": "heard"}[name]
        clips = np.flatnonzero((score >= 0.05) & (score < 0.7))
        for middle, own in zip(np.mean(spans(contents, name, clips), axis=0), score[clips], strict=True):
            start, end = spans(contents, name, np.flatnonzero(score > own))
            if not ((start <= middle) & (middle <= end)).any():
                rows = found[found[claim] & (found["start"] < middle) & (middle < found["end"])]
                assert (rows["score"] <= own + 1e-3).all()
                doubtful += len(rows)
    return doubtful


def test_a_row_of_appearances_lends_no_score_to_a_doubtful_part(footage, synthetic, tmp_path):
    """The doubt is made: between clear shots of a synthetic face come some that are less and less like it."""
    faint = [Shot((0,), None, 1.5, likeness) for likeness in np.linspace(0.2, 0.7, 8)]
    for number, shot in enumerate(faint):
        stand_ins.write_video(tmp_path / "videos" / f"{number}.mp4", [Shot((0,), None, 1.5), shot], take=number)
    fading = ps.index(tmp_path / "videos", tmp_path / "fading.psx", models=synthetic.models, jobs=1)
    assert doubtful_rows(fading.search(stand_ins.write_photo(tmp_path / "photo.jpg", 0)))

    programme = footage.index_of_programme()
    for clip in programme.gallery()["clip"][:10]:
        doubtful_rows(programme.search(clip))
