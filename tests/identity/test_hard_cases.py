"""Real recordings that were arranged to mislead: dissolves, silent faces, noises, calls and late sound."""

import json
from pathlib import Path

import numpy as np
import pytest

import personsearch as ps
from personsearch import media


@pytest.fixture
def case(shared, tmp_path):
    """`case(kind)` is the index of that kind's recordings, and what is known of them."""

    def indexed(kind, *more):
        folder = shared / "data" / "reports" / kind
        collection = ps.index([folder / "files", *more], tmp_path / f"{kind}.psx", models=shared / "models")
        return collection, json.loads((folder / "truth.json").read_text())

    return indexed


def seconds_within(rows, start, end):
    return (rows["end"].clip(upper=end) - rows["start"].clip(lower=start)).clip(lower=0).sum()


@pytest.mark.parametrize(
    "kind", ["call_tiles", "dissolves", "narrator_over_listener", "noise_under_face", "news_panel", "out_of_step"]
)
def test_nothing_false_is_claimed_and_most_is_found(case, shared, kind):
    (collection, truth), covered = case(kind), []
    for person, example in truth["ask"].items():
        found = collection.search(shared / "data" / example).appearances()
        for file, facts in truth["files"].items():
            for claim in [claim for claim in ("seen", "heard") if facts[claim] is not None]:
                rows, spans = found[(found["file"] == file) & found[claim]], facts[claim].get(person, [])
                inside = [seconds_within(rows, start, end) for start, end in spans]
                assert seconds_within(rows, 0, np.inf) - sum(inside) <= (1 if spans else 0), (person, claim, file)
                covered += [seconds >= 0.6 * (end - start) for seconds, (start, end) in zip(inside, spans, strict=True)]
    assert np.mean(covered) >= 0.8


def test_barking_crying_and_machines_are_nobody(case):
    collection, _ = case("noises")
    assert collection.timeline().empty and collection.gallery().empty


def test_a_telephone_line_does_not_make_its_callers_one_person(case, shared):
    collection, _ = case("telephone", *sorted((shared / "data" / "interviews" / "queries").glob("*.flac")))
    is_call = collection.clips["file"].str.contains("call-").to_numpy()
    narrowband = collection.contents.turns["narrowband"]
    assert is_call.sum() >= 18 and (narrowband[is_call] > 0.5).all() and np.nanmean(narrowband[~is_call]) < 0.2

    calls = collection.timeline().query("file.str.contains('call-')")
    callers = calls["file"].str.split("-").str[-2].groupby(calls["person"]).nunique()
    assert len(callers) >= 9 and (callers == 1).all()


def test_a_total_of_seconds_heard_counts_speech_and_no_pause(shared, tmp_path):
    speech = media.sound(shared / "data" / "interviews" / "queries" / "i13.flac", 0, 3)
    pause = np.zeros(2 * media.SAMPLE_RATE, speech.dtype)
    black = np.zeros((64, 64, 3), np.uint8)
    media.write_video(tmp_path / "talk.mp4", [black] * 26, 2, np.concatenate([speech, pause, speech, pause, speech]))
    collection = ps.index(tmp_path / "talk.mp4", tmp_path / "talk.psx", models=shared / "models")
    found = collection.search(shared / "data" / "interviews" / "queries" / "i13.flac").appearances()
    assert (found["end"] - found["start"]).sum() > 12
    assert 6 < found.attrs["seconds_heard"] < 9.5
    assert collection.gallery()["heard"].tolist() == pytest.approx([found.attrs["seconds_heard"]])


def test_strangers_in_the_folder_change_nobodys_appearances(real, shared, tmp_path):
    studio = real("javanese", "modern")
    five = studio.clips.query("person in ['p01', 'p02', 'p03', 'p04', 'p05']").groupby("person").head(3)
    five = five.sort_values("person")
    files = [studio.source(clip) for clip in five.index]
    strangers = sorted((shared / "data" / "interviews" / "files").iterdir())[:12]

    def found(paths):
        collection = ps.index(paths, tmp_path / "sitting.psx", models=shared / "models")
        return [{Path(name).name for name in collection.search(file).appearances()["file"]} for file in files[::3]]

    own = [{file.name for file in files[first : first + 3]} for first in range(0, 15, 3)]
    assert found(files) == found(files + strangers) == own
