"""Indexes that released versions wrote open whole.

Each of `fixtures/format-*.psx` holds a synthetic cast of three people with two clips each, with labels, two names,
marks and an example from outside. A fixture is never written again: a new format gets a new one.
"""

import hashlib
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from indexes import marked_files, remux

import personsearch as ps
from personsearch.indexing.store.database import FORMAT_VERSION
from personsearch.indexing.store.rescue import rescue

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return ps.load(shutil.copy(FIXTURES / f"format-{request.param}.psx", tmp_path))


def test_clips_labels_and_descriptors_are_all_there(stored):
    clips = stored.clips
    assert sorted(clips["file"]) == [f"synthetic-000{number}.mp4" for number in range(1, 7)]
    assert clips["person"].value_counts().tolist() == [2, 2, 2] and clips["session"].nunique() == 2
    assert clips[["has_face", "has_voice"]].all(axis=None) and clips["end"].tolist() == pytest.approx([2.8] * 6, 0.05)
    assert all(stored.poster(clip).startswith(b"\xff\xd8") for clip in clips.index)
    assert all(len(templates) >= 3 for templates in stored.templates())
    assert all(len(frames) >= 30 for frames in stored.mfccs())
    for clip, person in clips["person"].items():
        assert stored.search(clip, "face").page(1)["person"].item() == person


def test_names_marks_and_examples_are_all_there(stored):
    person = stored.clips["person"]
    assert stored.names == ["First", "Zweite ✓"]
    first = stored.search(name="First")
    assert first.queries == [0] and len(first.marks) == 3
    assert all(mark == (person[clip] == person[0]) for clip, mark in first.marks.items())
    second = stored.search(name="Zweite ✓", modality="face")
    assert second.queries[0].has_face and second.marks == {0: False}
    assert second.page(2)["person"].tolist() == [person[person != person[0]].iloc[0]] * 2
    first.mark(unmarked=list(first.marks))
    assert not stored.reload().search(name="First").marks


def test_the_steps_of_format_2_are_undone_rightly_even_where_that_release_could_not(tmp_path):
    """There, Ada and Bob were saved from outside files and merged. Bob became Both, a search saved a new Bob, and one
    of Ada's files was tagged. Before all that, someone was erased."""
    old = ps.load(shutil.copy(FIXTURES / "format-2-history.psx", tmp_path))

    def said(name):
        search = old.search(name=name, modality="face")
        nearest = [old.clips["file"][old.search(query, "face").ranking().index[0]] for query in search.queries]
        return [file[0] for file in nearest], marked_files(search)

    assert old.names == ["Bob", "Both"] and said("Both") == (["a", "b"], {"a1.mp4": True, "b1.mp4": True})
    assert list(iter(old.undo, None)) == ["Save Bob", "Name Bob as Both", "Merge Ada into Bob"]
    assert (said("Ada"), said("Bob")) == ((["a"], {"a1.mp4": True}), (["b"], {"b1.mp4": True}))
    assert len(list(iter(old.redo, None))) == 3 and said("Bob") == (["c"], {})
    assert len(old.contents.database.rows("SELECT * FROM erasures JOIN recordings ON id = recording")) == 2


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_the_people_of_any_format_can_be_rescued(tmp_path, version):
    counts = rescue(FIXTURES / f"format-{version}.psx", tmp_path / "rescued.psx")
    assert (counts["people"], counts["examples"], counts["marks"]) == (2, 2, 4)
    assert ps.load(tmp_path / "rescued.psx").names == ["First", "Zweite ✓"]


def test_marks_of_format_2_follow_a_file_that_was_tagged_before_it_was_indexed_again(shared, tmp_path):
    old = ps.load(shutil.copyfile(shared / "data" / "format-2.psx", tmp_path / "old.psx"))
    (videos := tmp_path / "videos").mkdir()
    for file in (shared / "data" / "interviews" / "files").iterdir():
        for clip in old.contents.clips_of(hashlib.sha256(file.read_bytes()).hexdigest()):
            remux(shutil.copyfile(file, videos / file.name), videos / Path(old.clips["file"][clip]).name, "tagged")
    new = ps.index(videos, old.path, split="never", models=shared / "models", prune=True)
    before, after = (
        list(each.search(name="Ada").marks.values())
        for each in (ps.load(shared / "data" / "format-2.psx", read_only=True), new)
    )
    assert len(new) == 9 and after == before == [True, False]


def test_reading_only_leaves_an_old_index_as_it_is(tmp_path):
    path = Path(shutil.copy(FIXTURES / "format-1.psx", tmp_path))
    assert len(ps.load(path, read_only=True).search(name="First").marks) == 3
    assert path.read_bytes() == (FIXTURES / "format-1.psx").read_bytes()


@pytest.mark.parametrize("moment", ['migration.CONVERSIONS["turns"]', "migration.checksums.begin"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_a_kill_during_the_migration_spoils_nothing(tmp_path, version, moment):
    path = shutil.copy(FIXTURES / f"format-{version}.psx", tmp_path)
    dying = f"""
import os, sys, personsearch as ps
from personsearch.indexing.store import migration
{moment} = lambda *_: os._exit(9)
ps.load(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", dying, path], check=False).returncode == 9
    assert sqlite3.connect(path).execute("PRAGMA user_version").fetchone() == (version,)
    assert len(ps.load(path).search(name="First").marks) == 3


def test_a_released_modern_index_is_searched_at_once_and_gains_what_it_lacks(shared, tmp_path):
    path = shutil.copyfile(shared / "data" / "format-1.psx", tmp_path / "old.psx")
    counts = sqlite3.connect(path).execute("SELECT count(*), sum(relevant) FROM marks").fetchone()
    old = ps.load(path)

    def marks(collection):
        files = collection.contents.files["hash"].to_numpy()[collection.contents.file]
        searches = [collection.search(name=name) for name in collection.names]
        return {(search.name, files[clip], mark) for search in searches for clip, mark in search.marks.items()}

    assert len(old.names) == 2 and (len(marks(old)), sum(mark for *_, mark in marks(old))) == counts
    assert old.features == "modern" and set(old.names) <= set(old.timeline()["person"])
    assert np.isnan(old.contents.tracks["strength"]).all()
    before, videos = marks(old), tmp_path / "videos"
    videos.mkdir()
    for file in (shared / "data" / "javanese").glob("*.mp4"):
        if old.contents.clips_of(hashlib.sha256(file.read_bytes()).hexdigest()):
            shutil.copyfile(file, videos / file.name)
    new = ps.index(videos, path, models=shared / "models")
    assert not np.isnan(new.contents.tracks["strength"]).any() and marks(new) == before


def test_a_migration_does_not_hide_damage(shared, tmp_path):
    path = shutil.copyfile(shared / "data" / "format-2.psx", tmp_path / "old.psx")
    with sqlite3.connect(path) as connection:
        connection.execute("UPDATE marks SET relevant = 1 - relevant")
    before = path.read_bytes()
    with pytest.raises(ps.InputError, match="marks are not as they were written"):
        ps.load(path)
    assert path.read_bytes() == before


def test_the_second_releases_index_keeps_its_people_vectors_and_undo(shared, tmp_path):
    path = shutil.copyfile(shared / "data" / "format-2.psx", tmp_path / "old.psx")
    old = ps.load(path)
    gallery, own = old.gallery(everyone=True), old.feature_sets[-1]
    assert len(old.names) == 2 and len(gallery) == 3 and gallery["hidden"].sum() == 1
    assert (gallery[["seen", "heard"]] > 5).all(axis=None)
    vectors, videos = old.vectors("face", own), tmp_path / "videos"
    videos.mkdir()
    for file in (shared / "data" / "interviews" / "files").iterdir():
        if old.contents.clips_of(hashlib.sha256(file.read_bytes()).hexdigest()):
            shutil.copyfile(file, videos / file.name)
    new = ps.index(videos, path, split="never", models=shared / "models")
    assert len(new.recordings) == len(list(videos.iterdir())) == 9
    np.testing.assert_array_equal(new.vectors("face", own), vectors)
    assert new.undo()
    new.contents.database.check()
