"""Indexes that released versions wrote open whole.

`fixtures/format-1.psx` holds a synthetic cast of three people with two clips each, with labels, two names, marks and
an example from outside. A fixture is never written again: a new format gets a new one.
"""

import shutil
from pathlib import Path

import pytest

import personsearch as ps
from personsearch.indexing.database import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def first_format(tmp_path):
    return ps.load(shutil.copy(FIXTURES / "format-1.psx", tmp_path))


def test_the_current_format_has_its_fixture():
    assert (FIXTURES / f"format-{FORMAT_VERSION}.psx").is_file()


def test_clips_labels_and_descriptors_are_all_there(first_format):
    clips = first_format.clips
    assert sorted(clips["file"]) == [f"synthetic-000{number}.mp4" for number in range(1, 7)]
    assert clips["person"].value_counts().tolist() == [2, 2, 2] and clips["session"].nunique() == 2
    assert clips[["has_face", "has_voice"]].all(axis=None) and clips["end"].tolist() == pytest.approx([2.8] * 6, 0.05)
    assert all(first_format.poster(clip).startswith(b"\xff\xd8") for clip in clips.index)
    assert all(len(templates) >= 3 for templates in first_format.templates())
    assert all(len(frames) >= 30 for frames in first_format.mfccs())
    for clip, person in clips["person"].items():
        assert first_format.search(clip, "face").page(1)["person"].item() == person


def test_names_marks_and_examples_are_all_there(first_format):
    person = first_format.clips["person"]
    assert first_format.names == ["First", "Zweite ✓"]
    first = first_format.search(name="First")
    assert first.queries == [0] and len(first.marks) == 3
    assert all(mark == (person[clip] == person[0]) for clip, mark in first.marks.items())
    second = first_format.search(name="Zweite ✓", modality="face")
    assert second.queries[0].has_face and second.marks == {0: False}
    assert second.page(2)["person"].tolist() == [person[person != person[0]].iloc[0]] * 2
    first.mark(unmarked=list(first.marks))
    assert not first_format.reload().search(name="First").marks
