"""Names and marks outlast what happens to an archive; and what is erased is gone."""

import random
import shutil
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from indexes import QUICK, clip_of, copy_clips, index, marked_files, remux, start, trim

import personsearch as ps
from personsearch.indexing.store.rescue import rescue

MARKS = {"1.mp4": True, "2.mp4": False}


def test_marks_follow_a_recording_that_is_tagged_or_remuxed_and_the_rest_are_reported(archive, cast):
    videos, path = archive
    remux(videos / "0.mp4", videos / "0.mp4", "x")
    remux(videos / "2.mp4", videos / "two.mkv", "x")
    twin = cast.clips.index[cast.clips["person"] == cast.clips["person"][1]][-1]
    shutil.copy(cast.source(twin), videos / "1.mp4")  # another take of the same person, just as long
    collection, _ = index(videos, path)
    search = collection.search(name="Ada")
    assert marked_files(search) == {"two.mkv": False} and search.query == clip_of(collection, "0.mp4")
    assert collection.notes == ["Marks on files that are gone or have changed, kept for their return: 1."]


def test_saving_over_another_index_is_refused_unless_meant(archive, cast):
    with pytest.raises(ps.InputError, match="overwrite"):
        cast.save(archive[1])
    assert ps.load(archive[1]).names == ["Ada"]
    cast.save(archive[1], overwrite=True)
    assert len(ps.load(archive[1])) == len(cast)


def test_a_default_index_of_a_copy_or_of_more_folders_knows_the_names(archive, cast, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    first = ps.index(archive[0], **QUICK)
    search = first.search(clip_of(first, "0.mp4"))
    search.mark([clip_of(first, "1.mp4")], [clip_of(first, "2.mp4")])
    search.save("Ada")
    copy, steps = index(shutil.copytree(archive[0], tmp_path / "disk", copy_function=shutil.copyfile), None)
    assert steps == 0 and copy.path != first.path and marked_files(copy.search(name="Ada")) == MARKS
    other = copy_clips(cast, [9], tmp_path / "other")
    assert index(other, None)[0].names == []
    assert len(index([archive[0], other], None)[0].search(name="Ada").marks) == 2


@pytest.mark.parametrize("stray", ["note.txt", "stray.mp4"])
def test_a_stray_in_a_mount_point_deletes_nothing(archive, cast, tmp_path, stray):
    videos, path = archive
    videos.rename(tmp_path / "unplugged")
    videos.mkdir()
    shutil.copy(cast.source(9), videos / stray)
    for _ in range(2):
        assert marked_files(index(videos, path)[0].search(name="Ada")) == MARKS
    shutil.rmtree(videos)
    (tmp_path / "unplugged").rename(videos)
    (videos / "3.mp4").unlink()
    assert "3.mp4" not in index(videos, path)[0].recordings.index


def test_a_file_that_failed_waits_until_it_changes_or_is_asked_for(archive, cast):
    videos, path = archive
    (videos / "bad.mp4").write_text("not a video")
    runs = [index(videos, path, **options) for options in ({}, {}, {"retry": True})]
    assert [bool(steps) for _, steps in runs] == [True, False, True]
    assert all("Skipped bad.mp4: not a video" in collection.notes[0] for collection, _ in runs)
    shutil.copy(cast.source(9), videos / "bad.mp4")
    assert "bad.mp4" in index(videos, path)[0].recordings.index


def test_opening_an_index_leaves_this_processs_lock_on_it(archive):
    code = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    with ps.load(archive[1]).contents.database.transaction():
        ps.load(archive[1], read_only=True)
        other = subprocess.run([sys.executable, "-c", code, archive[1]], capture_output=True, text=True, check=False)
    assert "locked" in other.stderr


def traces(collection, clip):
    """Bytes that only this clip's face and voice have."""
    query = collection.identifier.as_query(clip)
    frames = collection.templates()[clip], collection.mfccs()[clip].astype("<f2")
    parts = [query.poster[-600:-500], query.mfcc.astype("<f4").tobytes(), *(each.tobytes()[:100] for each in frames)]
    return parts + [query.template.astype(kind).tobytes()[600:700] for kind in ("<f2", "<f4")]


@pytest.mark.parametrize("prune", [False, True])
def test_a_deleted_file_takes_its_labels_and_its_saved_example_with_it(archive, tmp_path, prune):
    videos, path = archive
    (tmp_path / "labels.csv").write_text("file,person\n0.mp4,Zebedee\n")
    before, _ = index(videos, path, labels=tmp_path / "labels.csv")
    parts = [*traces(before, clip_of(before, "0.mp4")), b"Zebedee"]
    assert sum(part in path.read_bytes() for part in parts) >= 6
    (videos / "0.mp4").rename(tmp_path / "0.mp4")
    (leftover := tmp_path / ".psx-99999999-killed.part").write_bytes(path.read_bytes())
    index(videos, path, prune=prune)
    assert not [part for part in parts if part in path.read_bytes()] and not leftover.exists()
    (tmp_path / "0.mp4").rename(videos / "0.mp4")
    assert marked_files(index(videos, path)[0].search(name="Ada")) == MARKS | {"0.mp4": True}


def test_an_erased_person_is_gone_and_indexing_does_not_bring_them_back(archive):
    videos, path = archive
    before = ps.load(path)
    (mine := before.with_features("mine", face=before.vectors("face"))).save()
    parts = [part for file in ("0.mp4", "1.mp4") for part in traces(before, clip_of(before, file))]
    assert start("people", path, "--erase", "Ada", "--yes").wait() == 0 and before.changed()
    mine.save()  # a notebook that was left open
    assert np.isnan(ps.load(path).vectors("face", features="mine")).all(axis=1).sum() == 2
    remux(videos / "1.mp4", videos / "1.mp4", "x")
    for split in ("never", "auto"):
        after, _ = index(videos, path, split=split)
        clips = after.clips[after.clips["has_face"] | after.clips["has_voice"]]
        assert not after.names and set(clips["file"]) == {"2.mp4", "3.mp4"}
        assert not [part for part in parts if part in path.read_bytes()]
    assert not after.contents.database.rows("SELECT * FROM marks")


def test_no_damage_changes_an_export_unseen_and_the_marks_are_mostly_rescued(archive, tmp_path):
    videos, path = archive
    whole, right, chance = path.read_bytes(), ps.load(path).export("csv", 0.01), random.Random(0)
    used = [at for at in range(100, len(whole)) if whole[at]]
    outcomes, last = [], None
    for number in range(60):
        at, damaged = chance.choice(used), tmp_path / f"{number}.psx"
        damaged.write_bytes(whole[:at] + chance.randbytes(16) + whole[at + 16 :])
        try:
            assert ps.load(damaged).export("csv", 0.01) == right
        except ps.InputError as error:
            assert "is damaged" in str(error) and "disk full" not in str(error)
            outcomes.append(rescue(damaged, tmp_path / f"rescued-{number}.psx")["marks"] == 2)
            last = number if outcomes[-1] else last
    assert len(outcomes) > 40 and sum(outcomes) > 0.8 * len(outcomes)
    assert marked_files(index(videos, tmp_path / f"rescued-{last}.psx")[0].search(name="Ada")) == MARKS


def test_names_of_files_and_people_match_however_their_accents_are_typed(archive):
    videos, path = archive
    typed, stored = (unicodedata.normalize(form, "café.mp4") for form in ("NFC", "NFD"))
    (videos / "0.mp4").rename(videos / stored)
    collection, _ = index(videos, path)
    collection.rename("Ada", typed[:4])
    for name in (typed, stored):
        assert len(collection.search(name=name[:-4]).appearances(file=name)) == 1
        assert collection.examples(name) and collection.examples(videos / name)
        assert typed in start("search", path, name[:-4], "--top", 1).communicate()[0]


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_work_keeps_the_marks_of_a_plain_model(archive, tmp_path, seed):
    """`files` has each recording's present file, and `marks` what was said of it, whether it is there or not."""
    (videos, path), chance = archive, random.Random(seed)
    files, marks, name = {number: f"{number}.mp4" for number in (1, 2, 3)}, {1: True, 2: False}, "Ada"
    collection, away = ps.load(path), {}
    steps = ["mark", "mark", "mark", "undone", "name", "tag", "move", "move", "delete", "restore", "save", "reopen"] * 2
    steps += ["trim", "trim"]
    for turn, step in enumerate(chance.sample(steps, len(steps))):
        one = chance.choice(list(files))
        search, clip = collection.search(name=name), clip_of(collection, files[one])
        if step in ("mark", "undone"):
            mark = chance.choice([True, False, None])
            search.mark(*([clip] * (mark is kind) for kind in (True, False, None)))
            search.undo() if step == "undone" else marks.update({one: mark})
        elif step == "name":
            collection.rename(name, name := f"Ada {turn}")
        elif step == "save":
            collection.save(path := tmp_path / f"{turn}.psx")
        elif step == "tag":
            remux(videos / files[one], videos / files[one], str(turn))
        elif step == "trim":
            trim(videos / files[one], videos / files[one], 0.31)
        elif step == "move":
            (videos / files[one]).rename(videos / f"moved-{turn}.mp4")
            files[one] = f"moved-{turn}.mp4"
        elif step == "delete" and len(files) > 1:
            away[one] = (videos / files.pop(one)).rename(tmp_path / f"away-{one}.mp4")
        elif step == "restore" and away:
            one, file = away.popitem()
            files[one] = file.rename(videos / file.name).name
        collection = ps.load(path) if step in ("reopen", "save") else index(videos, path)[0]
        expected = {file: marks[one] for one, file in files.items() if marks.get(one) is not None}
        assert marked_files(collection.search(name=name)) == expected, (turn, step)
