"""People who are known beforehand: from a folder of examples, and from another index."""

import shutil
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest
from archives import face_in, seen, takes, title_of
from PIL import Image

import personsearch as ps
from personsearch import media

MARKUP = '<b>"Bo" & =1+1'


def named(archive, folder, **takes_by_name):
    collection = archive.index(folder)
    for name, take in takes_by_name.items():
        collection.rename(title_of(collection, take), name)
    return collection


def test_enrolling_says_who_was_found_where_and_goes_on_past_bad_files(archive, tmp_path):
    collection = archive.add("a0 a1 b0 b1 c0 d0").index()
    known = tmp_path / "known"
    (known / MARKUP / "old").mkdir(parents=True)
    (known / "Empty").mkdir()
    shutil.copy(archive.photo("a"), known / "Zoe\u0308.JPG")  # as macOS spells it
    shutil.copy(archive.source("b5"), known / MARKUP / "old" / "any.mp4")
    shutil.copy(archive.photo("e"), known / "Absent.jpg")
    both = np.hstack([np.asarray(Image.open(archive.photo(person)).resize((480, 270))) for person in "cd"])
    (known / "Pair.jpg").write_bytes(media.jpeg(both, 95))
    (known / "Broken.png").write_text("no picture")

    messages = []
    rows = collection.enrol(known, warn=messages.append)
    found = rows[rows["found"]].groupby("person")["file"].agg(set).to_dict()
    assert found == {"Zoë": {"a0.mp4", "a1.mp4"}, MARKUP: {"b0.mp4", "b1.mp4"}}
    assert set(rows["person"][~rows["found"]]) == {"Absent", "Pair", "Broken"}
    assert sorted(message.split()[0] for message in messages) == ["Broken.png", "Empty", "Pair.jpg"]
    assert any("Pair.jpg" in message and "2 faces" in message for message in messages)
    assert collection.names == [MARKUP, "Absent", "Zoë"]

    collection.enrol(known, warn=messages.append)  # which adds nothing, and so is no step
    assert collection.undo().startswith("Enrol") and collection.names == []


def test_enrolling_names_someone_who_was_corrected_and_warns_of_a_second_name(archive, tmp_path):
    collection = named(archive.add("a0 a1 a2 b0 b1"), "", Bo="b0")
    collection.hide(label := title_of(collection, "a0"))
    collection.hide(label, False)
    (known := tmp_path / "known").mkdir()
    for name, person in {"Ada": "a", "Bob": "b"}.items():
        shutil.copy(archive.photo(person), known / f"{name}.jpg")
    with pytest.warns(UserWarning, match="Bob seems to be Bo"):
        collection.enrol(known)
    assert seen(collection) == {"Ada": takes("a0 a1 a2"), "Bo": takes("b0 b1")}


@pytest.mark.parametrize("folder", ["missing", "empty"])
def test_a_folder_without_examples_is_refused(own, tmp_path, folder):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ps.InputError, match=folder):
        own.enrol(tmp_path / folder)


def test_names_are_carried_to_other_recordings_and_outlast_indexing(archive, tmp_path):
    archive.add("a0 a1 b0 b1 c0 c1", "one").add("a2 a3 b2 d0 d1", "two")
    first = named(archive, "one", Ada="a0", Bo="b0", Cy="c0")
    file = first.save_people(tmp_path / "family.people")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(tmp_path).encode() not in file.read_bytes() and b"a0.mp4" not in file.read_bytes()

    second = archive.index("two")
    rows = second.add_people(file)
    assert rows.groupby("person")["found"].all().to_dict() == {"Ada": True, "Bo": True, "Cy": False}
    second.search(name="Ada").mark(relevant=[face_in(second, "a2")])
    second = archive.add("c2", "two").index("two", prune=True)
    assert {"Ada": takes("a2 a3"), "Bo": takes("b2"), "Cy": takes("c2")}.items() <= seen(second).items()

    step = second.people.last_step
    second.add_people(file)
    assert second.people.last_step == step


@pytest.mark.parametrize("theirs", ["a0 a1 b0 b1", "a2 a3 b2 b3"])
def test_a_correction_is_carried_to_the_same_recordings_and_to_others(archive, tmp_path, theirs):
    first = archive.add("a0 a1 b0 b1", "one").index("one", path=tmp_path / "one.psx")
    first.rename(title_of(first, "a0"), "Ada")
    first.merge(title_of(first, "b0"), into="Ada")
    second = archive.add(theirs, "two").index("two", path=tmp_path / "two.psx")
    second.add_people(first.save_people(tmp_path / "merged.people"))
    assert seen(second) == {"Ada": takes(theirs)}

    second.undo()
    first.take_out("Ada", [face_in(first, "b0"), face_in(first, "b1")])
    assert seen(first)["Ada"] == takes("a0 a1")
    second.add_people(first.save_people(tmp_path / "parted.people"))
    assert seen(second)["Ada"] == {take for take in takes(theirs) if take[0] == "a"}
    rejected = second.search(name="Ada").presence.evidence
    assert rejected.counterexamples or len(rejected.clips("face", False))


def test_the_voice_over_a_face_is_not_carried_as_that_persons(programme, tmp_path):
    timeline = programme.timeline()
    silent = timeline[timeline["seen"] & ~timeline["heard"]]
    row = next(row for row in silent.itertuples() if programme.clips["has_voice"][row.clip])
    programme.search(row.clip).save("Ada")
    before = programme.totals().query("person == 'Ada'")
    file = programme.save_people(tmp_path / "ada.people")
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("SELECT count(face), count(voice) FROM descriptions").fetchone() == (1, 0)
    programme.forget("Ada")
    assert programme.add_people(file)[["seen", "heard"]].values == pytest.approx(before[["seen", "heard"]].values)


def test_a_namesake_is_one_person_only_if_they_are_alike(archive, tmp_path):
    archive.add("a0 a1 b0 b1", "one").add("a2 a3 b2 c0 c1", "two")
    file = named(archive, "one", Ada="a0", Bo="b0").save_people(tmp_path / "family.people")
    second = named(archive, "two", Ada="a2", Bo="c0")
    with pytest.warns(UserWarning, match="Another Bo"):
        second.add_people(file)
    assert seen(second) == {"Ada": takes("a2 a3"), "Bo": takes("c0 c1"), "Bo (2)": takes("b2")}


def test_a_file_of_people_is_refused_where_it_cannot_serve_and_replaces_nothing_unasked(ten_people, own, tmp_path):
    ten_people.rename("Person 1", "Ada")
    own.rename("Person 1", "Bo")
    file = ten_people.save_people(tmp_path / "ada.people")
    assert ten_people.save_people(file) == file
    (notes := tmp_path / "notes.txt").write_text("mine")
    for refused, cause in [
        (lambda: own.add_people(file), "neural models, and this index has the paper's"),
        (lambda: own.save_people(file), "holds Ada"),
        (lambda: own.save_people(notes, overwrite=True), "not a file of saved people"),
        (lambda: own.save_people(ten_people.path, overwrite=True), "not a file of saved people"),
        (lambda: own.add_people(notes), "notes.txt is not a file of saved people"),
        (lambda: ps.load(file), "not an index"),
    ]:
        with pytest.raises(ps.InputError, match=cause):
            refused()
    assert own.names == ["Bo"] and notes.read_text() == "mine"

    ten_people.contents.database.set_meta(models="other")
    with pytest.raises(ps.InputError, match="this index has other ones"):
        ps.load(ten_people.path).add_people(file)
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ps.InputError, match="newer personsearch"):
        own.add_people(file)


def test_erasing_says_that_such_files_are_the_users_to_delete(own, capsys):
    own.rename("Person 1", "Ada")
    own.erase("Ada")
    assert "Files of saved people" in capsys.readouterr().err
