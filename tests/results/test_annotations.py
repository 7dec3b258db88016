"""ELAN, Praat and RTTM files, read back by those formats' own libraries."""

import pympi
import pytest
from praatio import textgrid
from pyannote.database.util import load_rttm

import personsearch as ps

NAMES = ['Zoë "Z" <b>&', "A B", "A_B", "default"]


@pytest.fixture
def named(programme):
    for number, name in enumerate(NAMES, 1):
        programme.rename(f"Person {number}", name)
    return programme


def saved(text, path):
    path.write_text(text, encoding="utf-8")
    return str(path)


def test_elan_and_praat_get_a_tier_for_each_person(named, tmp_path):
    file = named.recordings.index[0]
    elan = pympi.Eaf(saved(named.export("eaf", file=file), tmp_path / "a.eaf"))
    grid = textgrid.openTextgrid(saved(named.export("textgrid"), tmp_path / "a.TextGrid"), False)
    assert set(elan.get_tier_names()) == set(grid.tierNames) == set(NAMES)
    assert elan.get_linked_files()[0]["MEDIA_URL"] == named.source(0).as_uri()
    for name, rows in named.timeline().query("person in @NAMES").groupby("person"):
        for read, unit in [(elan.get_annotation_data_for_tier(name), 1000), (grid.getTier(name).entries, 1)]:
            times = [time / unit for start, end, _ in read for time in (start, end)]
            assert times == pytest.approx(rows[["start", "end"]].values.ravel(), abs=1e-3)
            assert ["heard" in text for _, _, text in read] == rows["heard"].tolist()
            assert [text.rpartition(", ")[2] for _, _, text in read] == rows["status"].tolist()


def test_rttm_has_each_persons_speech_under_a_name_of_their_own(named, tmp_path):
    (speakers,) = load_rttm(saved(named.export("rttm"), tmp_path / "a.rttm")).values()
    assert set(speakers.labels()) == {'Zoë_"Z"_<b>&', "A_B-1", "A_B-2", "default"}
    turns = named.pieces("default").query("about == 'voice'")
    assert speakers.label_duration("default") == pytest.approx((turns["end"] - turns["start"]).sum(), rel=0.15)


def test_annotations_are_of_one_recording(own):
    own.rename("Person 1", "Ada")
    with pytest.raises(ps.InputError, match="Say which file"):
        own.export("eaf")
    elsewhere = own.totals().query("person == 'Person 2'")["file"].iloc[0]
    assert 'name = "Ada"' in own.export("textgrid", file=elsewhere)
