"""Folders as people keep them, indexed again and again."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from indexes import QUICK, clip_of, contents, copy_clips, index, marked_files

import personsearch as ps
from personsearch import media


def test_a_second_run_analyses_nothing_and_writes_nothing_among_the_videos(archive):
    videos, path = archive
    before = contents(ps.load(path))
    again, steps = index(videos, path)
    assert steps == 0 and contents(again) == before and not again.notes
    assert sorted(file.name for file in videos.iterdir()) == ["0.mp4", "1.mp4", "2.mp4", "3.mp4"]


def test_a_renamed_file_keeps_its_analysis_and_its_mark(archive):
    videos, path = archive
    (videos / "later").mkdir()
    (videos / "1.mp4").rename(videos / "later" / "=ünï 'x'.MP4")
    again, steps = index(videos, path)
    assert steps == 0 and len(again) == 4
    assert marked_files(again.search(name="Ada")) == {"later/=ünï 'x'.MP4": True, "2.mp4": False}


def test_new_and_changed_files_end_as_in_a_first_run_whatever_the_number_of_workers(archive, cast, tmp_path):
    videos, path = archive
    shutil.copy(cast.source(7), videos / "2.mp4")
    shutil.copy(cast.source(8), videos / "new.mp4")
    again, _ = index(videos, path, jobs=2)
    assert contents(again) == contents(index(videos, tmp_path / "fresh.psx", jobs=1)[0])
    assert marked_files(again.search(name="Ada")) == {"1.mp4": True}  # the other was a mark on other content


def test_an_unplugged_drive_deletes_nothing_unless_pruned(archive, cast, tmp_path):
    videos, path = archive
    before = contents(ps.load(path))
    videos.rename(tmp_path / "unplugged")
    assert contents(index(videos, path)[0]) == before
    videos.mkdir()  # an empty mount point
    kept, _ = index(videos, path)
    assert contents(kept) == before and "were kept: 4" in kept.notes[0]
    with pytest.raises(ps.InputError, match="drive plugged in"):
        kept.preview(0)
    shutil.copy(tmp_path / "unplugged" / "3.mp4", tmp_path / "3.mp4")
    assert index(tmp_path / "3.mp4", path, prune=True)[0].clips["file"].tolist() == ["3.mp4"]


def test_a_deleted_file_leaves_the_index_and_its_mark_returns_with_it(archive, tmp_path):
    videos, path = archive
    poster = (before := ps.load(path)).poster(clip_of(before, "1.mp4"))
    (videos / "1.mp4").rename(tmp_path / "1.mp4")
    assert len(index(videos, path)[0]) == 3 and poster[-600:-300] not in path.read_bytes()
    (tmp_path / "1.mp4").rename(videos / "1.mp4")
    assert marked_files(index(videos, path)[0].search(name="Ada")) == {"1.mp4": True, "2.mp4": False}


def test_marks_outlive_another_way_of_splitting(archive):
    again, steps = index(*archive, split="auto")
    assert steps and marked_files(again.search(name="Ada")) == {"1.mp4": True, "2.mp4": False}


def test_adding_a_folder_leaves_the_others_cut_as_they_are(archive, cast, tmp_path):
    before = ps.load(archive[1]).contents.files["id"].tolist()
    both, _ = index(copy_clips(cast, [9], tmp_path / "more"), archive[1], split="auto")
    assert set(before) < set(both.contents.files["id"]) and len(both.recordings) == 5
    search = both.search(name="Ada")
    for folder in ("more", "more/", tmp_path / "more"):
        assert set(search.page(folder=folder)["file"]) == {"more/9.mp4"}
    assert search.appearances(file=both.source(search.query))["file"].tolist() == ["videos/0.mp4"]
    with pytest.raises(ps.InputError, match="no file or folder mor"):
        search.appearances(folder="mor")


def test_clutter_is_passed_over_and_each_bad_file_is_named_with_its_cause(archive):
    videos, path = archive
    (videos / "._0.mp4").write_bytes(b"\0\5\x16\7 Finder's notes")
    (videos / "notes.txt").write_text("a document")
    (videos / "loop").symlink_to(videos)
    (videos / "up").symlink_to("..")
    (videos.parent / "private.mp4").write_text("not in the folder")
    shutil.copy(videos / "0.mp4", videos / "0 copy.mp4")
    (videos / "empty.mp4").touch()
    (videos / "text.mov").write_text("not a video")
    (videos / "list.mp4").write_text("ffconcat version 1.0\nfile 0.mp4\n")
    (videos / "dangling.mp4").symlink_to("nowhere")
    os.mkfifo(videos / "pipe.mp4")
    collection, _ = index(videos, path)
    assert sorted(collection.clips["file"]) == ["0.mp4", "1.mp4", "2.mp4", "3.mp4"]
    assert [note.split(" (")[0][:40] for note in collection.notes] == [
        "Skipped dangling.mp4: No such file or di",
        "Skipped empty.mp4: the file is empty",
        "Skipped list.mp4: a playlist: the files ",
        "Skipped pipe.mp4: not an ordinary file",
        "Skipped text.mov: not a video, sound or ",
        "Files that are copies of others, and lis",
    ]


def test_a_name_that_is_not_utf8_is_indexed_and_plays(archive):
    videos, path = archive
    (videos / "3.mp4").rename(videos / os.fsdecode(b"caf\xe9.mp4"))
    collection, _ = index(videos, path)
    assert collection.preview(clip_of(collection, "caf\ufffd.mp4"))[4:8] == b"ftyp"


def test_a_clip_with_one_modality_is_found_by_it(archive):
    videos, path = archive
    media.write_video(videos / "mute.mp4", (frame.image() for frame in media.frames(videos / "3.mp4", 10)), 10)
    (videos / "sound.wav").write_bytes(media.wav(media.sound(videos / "3.mp4")))
    collection, _ = index(videos, path)
    senses = collection.clips.set_index("file")[["has_face", "has_voice"]]
    assert senses.loc[["mute.mp4", "sound.wav"]].to_numpy().tolist() == [[True, False], [False, True]]
    for modality, twin in [("face", "mute.mp4"), ("voice", "sound.wav")]:
        assert collection.search(clip_of(collection, "3.mp4"), modality).page(1)["file"].item() == twin


def test_labels_change_no_ranking_and_unmatched_rows_are_reported(archive, tmp_path):
    videos, path = archive
    (tmp_path / "labels.csv").write_text("file,person,session\n0.mp4,007,a\n1.mp4,007,b\ngone.mp4,x,a\n")
    before = ps.load(path).search(0).ranking()["score"]
    collection, steps = index(videos, path, labels=tmp_path / "labels.csv")
    assert steps == 0 and collection.search(0).ranking()["score"].equals(before) and "gone.mp4" in collection.notes[0]
    assert ps.load(path).clips.set_index("file")["person"].dropna().to_dict() == {"0.mp4": "007", "1.mp4": "007"}


def test_an_index_without_a_place_is_in_the_data_folder_and_follows_its_videos(archive, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    collection = ps.index(archive[0], **QUICK)
    assert collection.path.parent == tmp_path / "home" / "data" and str(collection.path) in capsys.readouterr().err
    assert collection.path.stat().st_mode & 0o077 == 0
    collection.search(0).save("Ada")
    moved, steps = index(archive[0].rename(tmp_path / "renamed"), None)
    assert steps == 0 and moved.names == ["Ada"] and list(moved.path.parent.iterdir()) == [moved.path]


def other_database(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE accounts (name)")


def with_sql(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(statement)

    return change


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("my thesis"), "not a personsearch index"),
        (other_database, "not a personsearch index"),
        (with_sql("PRAGMA user_version = 99"), "newer personsearch"),
        (with_sql("CREATE TRIGGER t AFTER INSERT ON people BEGIN DELETE FROM marks; END"), "holds SQL"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_untouched(archive, cast, spoil, cause):
    videos, path = archive
    spoil(path)
    before = path.read_bytes()
    for use in (ps.load, cast.save, lambda path: index(videos, path)):
        with pytest.raises(ps.InputError, match=cause):
            use(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"folders": "nowhere"}, "no folder"),
        ({}, "no videos"),
        ({"features": "new"}, "features"),
        ({"split": "always"}, "split"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_arguments_are_named_and_make_no_file(tmp_path, arguments, cause):
    with pytest.raises(ps.InputError, match=cause):
        ps.index(**{"folders": tmp_path, "path": tmp_path / "new.psx"} | arguments)
    assert not list(tmp_path.iterdir())
