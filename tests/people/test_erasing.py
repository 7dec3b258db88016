"""Erasing takes all of one person and nothing of another. New indexes copy only what their recordings hold."""

import shutil
import subprocess

import numpy as np
import pytest
from archives import clips_in, face_in, remnants, seen, take_of, takes, title_of
from indexes import remux, start, trim
from PIL import Image

import personsearch as ps


def vectors_of(collection, person):
    pieces = collection.pieces(person)
    return [collection.vectors(about)[clip] for clip, about in zip(pieces["clip"], pieces["about"], strict=True)]


def with_faces_or_voices(collection):
    clips = collection.clips
    return set(map(take_of, clips["file"][clips["has_face"] | clips["has_voice"]]))


@pytest.fixture
def parent(archive):
    """Ada is in both subfolders, but her example is in neither. Bob is only in `two`, and Dee nowhere."""
    collection = archive.add("a0").add("a1 a2 c0", "one").add("a3 b0 b1", "two").index()
    collection.search(face_in(collection, "a0")).save("Ada")
    collection.rename(title_of(collection, "b0"), "Bobby")
    collection.search(archive.photo("d")).save("Deedee")
    return collection


def test_a_subfolders_index_gets_only_who_is_in_it_and_nothing_from_elsewhere(archive, parent):
    elsewhere = [parent.vectors("face")[face_in(parent, "a0")], *vectors_of(parent, "Bobby")]
    part = archive.index("one")
    assert part.names == ["Ada"] and seen(part)["Ada"] == takes("a1 a2") and "1 of 3" in part.notes[0]
    assert not remnants(part, elsewhere) and not any(name in part.path.read_bytes() for name in (b"Bobby", b"Deedee"))
    assert part.undo() is None


@pytest.mark.parametrize("where", ["parent", "part"])
def test_erasing_reaches_every_index_that_the_product_made_and_no_later_one_inherits_the_person(
    archive, parent, where, capsys
):
    indexes = {"parent": parent, "part": archive.index("one"), "other part": archive.index("two")}
    indexes["other part"].rename("Ada", "Mother")
    hers = vectors_of(parent, "Ada")
    indexes[where].erase("Ada")
    said = capsys.readouterr().err
    for collection in [*map(archive.load, indexes.values()), archive.index("one", "two")]:
        assert not remnants(collection, hers) and not {"Ada", "Mother"} & set(collection.names)
        assert {take[0] for take in with_faces_or_voices(collection)} <= {"b", "c"}
    assert all(str(collection.path) in said for collection in indexes.values()) and "4 face tracks" in said
    assert seen(archive.load(parent))["Bobby"] == takes("b0 b1")


def test_forgetting_reaches_the_copies_and_spares_a_namesake(archive, parent):
    part, unrelated = archive.index("two"), archive.add("e0", "../unrelated").index("../unrelated")
    unrelated.rename("Person 1", "Bobby")
    parent.forget("Bobby")
    assert part.names == ["Ada"] and b"Bobby" not in part.path.read_bytes() and unrelated.names == ["Bobby"]


@pytest.mark.parametrize("how", ["save", "copy"])
def test_what_is_erased_from_a_users_own_copy_stays_in_the_original(archive, parent, how, capsys):
    path = archive.folder / "to hand over.psx"
    parent.save(path) if how == "save" else shutil.copy(parent.path, path)
    assert "Ada" not in ps.load(path).erase("Ada").names
    assert f"stays in {parent.path}" in capsys.readouterr().err
    assert seen(archive.load(parent))["Ada"] == takes("a0 a1 a2 a3")


def test_erasing_from_a_placed_index_reaches_the_one_that_the_product_made_of_the_same_folder(archive):
    made, placed = archive.add("a0 a1 b0").index(), archive.index(path=archive.folder / "placed.psx")
    placed.rename(title_of(placed, "a0"), "Ada")
    placed.erase("Ada")
    assert with_faces_or_voices(archive.load(made)) == {"b0"}


def test_two_folders_together_keep_both_namesakes_and_whoever_was_hidden(archive):
    archive.add("a0 a1 b0", "one").add("c0 c1 d0", "two")
    for folder in ("one", "two"):
        collection = archive.index(folder)
        collection.rename("Person 1", "Sam")
        collection.hide("Person 2")
    both = archive.index("one", "two")
    assert {name: seen(both)[name] for name in both.names} == {"Sam": takes("c0 c1"), "Sam (2)": takes("a0 a1")}
    assert set(both.timeline()["person"]) == {"Sam", "Sam (2)"} and any("Sam (2)" in note for note in both.notes)
    assert len(archive.index().gallery(everyone=True)) == 4  # from three indexes, each person once
    both.forget("Sam (2)")
    assert (archive.index("one").names, archive.index("two").names) == ([], ["Sam"])


def test_erasing_spares_whoever_speaks_at_the_same_time_also_in_a_new_analysis(real, shared, tmp_path):
    meetings = real("meetings", "modern")
    turns = meetings.people.gallery().pieces.assign(file=lambda rows: meetings.contents.file[rows["clip"]])
    turns[["start", "end"]] = [meetings.extent(clip, "voice") for clip in turns["clip"]]
    pairs = turns.merge(turns, on="file").query("person_x != person_y and start_x <= start_y and end_y <= end_x")
    file = meetings.source(int(pairs["clip_x"].iloc[0]))
    options = {"path": tmp_path / "one.psx", "models": shared / "models"}
    collection = ps.index(copy := shutil.copyfile(file, tmp_path / file.name), **options)
    extents = [collection.extent(clip, "voice") for clip in collection.clips.index]
    outer, inner = (extents.index(tuple(pairs[[f"start_{side}", f"end_{side}"]].iloc[0])) for side in "xy")
    collection.search(outer).save("Ada")
    collection.search(inner).save("Bob", apart_from="Ada")

    def spoken(collection):
        return collection.pieces("Bob")[["start", "end", "score"]].query("score == 1").to_numpy().tolist()

    before, hers = spoken(collection), vectors_of(collection, "Ada")
    assert spoken(collection.erase("Ada")) == before and before
    remux(copy, copy, "tagged")
    again = ps.index(copy, **options)
    assert spoken(again) == before and not remnants(again, hers)


def test_another_persons_example_loses_only_the_erased_voice(archive):
    collection = archive.add("a0 a1 b0 b1").index()
    clip = next(
        clip for clip in clips_in(collection, "b0") if collection.clips.loc[clip, ["has_face", "has_voice"]].all()
    )
    collection.search(clip).save("Bob")
    collection.rename(title_of(collection, "a0"), "Ada")
    collection.search(name="Ada").mark([clip], about="voice")
    voice, face = (collection.vectors(about)[clip] for about in ("voice", "face"))
    collection.erase("Ada")
    for take in ("b0", "b1"):
        (archive.videos / f"{take}.mp4").unlink()
    after = archive.add("b2").index()
    assert seen(after) == {"Bob": {"b2"}} and remnants(after, [face]) and not remnants(after, [voice])


def test_what_others_kept_of_a_rejected_face_goes_with_its_person(archive):
    collection = archive.add("a0 a1 a2 b0").index()
    collection.rename(title_of(collection, "b0"), "Bob")
    collection.search(name="Bob").mark(irrelevant=[face_in(collection, "a0")])
    face = collection.vectors("face")[face_in(collection, "a0")]
    (archive.videos / "a0.mp4").unlink()
    collection = archive.index()
    collection.rename(title_of(collection, "a1"), "Ada")
    assert remnants(collection, [face]) and not remnants(collection.erase("Ada"), [face])


def test_a_photo_that_gets_an_erased_ones_name_keeps_its_face_and_a_saved_again_one_does_not(archive):
    archive.add("c0")
    for name in ("one", "two"):
        shutil.copy(archive.photo("a", 8 if name == "one" else 9), archive.videos / f"{name}.jpg")
    collection = archive.index()
    collection.search(face_in(collection, "on")).save("Ada")
    collection.erase("Ada")
    shutil.copy(archive.photo("b"), archive.videos / "one.jpg")
    Image.open(archive.videos / "two.jpg").save(archive.videos / "three.jpg", quality=70)
    (archive.videos / "two.jpg").unlink()
    assert with_faces_or_voices(archive.index()) == {"c0", "on"}


def test_no_part_of_a_vector_stays_in_the_file(ten_people):
    collection = ten_people
    for number in range(6):
        collection.rename("Person 1", f"Name {number}")
        theirs = vectors_of(collection, f"Name {number}")
        assert remnants(collection, theirs) >= 8 * len(theirs)
        collection = collection.erase(f"Name {number}")
        assert not remnants(collection, theirs)


@pytest.mark.parametrize("change", ["tagged and moved", "trimmed", "trimmed and back later", "all tagged and moved"])
def test_an_erased_person_does_not_return_in_a_changed_file(archive, change):
    collection = archive.add("a0 b0 c0").index()
    collection.rename(title_of(collection, "a0"), "Ada")
    collection.erase("Ada")
    file, folder = archive.videos / "a0.mp4", ""
    if change == "tagged and moved":
        (archive.videos / "new").mkdir()
        remux(file, archive.videos / "new" / "xx.mkv", "tagged")
    elif change == "all tagged and moved":
        folder = "../elsewhere"
        (archive.folder / "elsewhere").mkdir()
        for each in archive.videos.iterdir():
            remux(each, archive.folder / "elsewhere" / each.name, "tagged")
    elif change == "trimmed":
        trim(file, file, 0.9)
    else:
        trim(file, archive.folder / "xx.mp4", 0.4, 2.9)
        archive.index()
        shutil.move(archive.folder / "xx.mp4", archive.videos)
    after = archive.index(folder)
    assert len(after.recordings) == 3 and with_faces_or_voices(after) == {"b0", "c0"}


def test_another_take_of_an_erased_person_is_a_new_recording(archive):
    collection = archive.add("a0 b0").index()
    collection.rename(title_of(collection, "a0"), "Ada")
    collection.erase("Ada")
    shutil.copyfile(archive.source("a1"), archive.videos / "a0.mp4")
    assert with_faces_or_voices(archive.index()) == {"a0", "b0"}


@pytest.mark.parametrize(("answer", "is_erased"), [("", False), ("\n", False), ("no\n", False), ("y\n", True)])
def test_the_command_says_what_it_will_remove_and_asks(own, answer, is_erased):
    own.search(0).save("Ada")
    command = start("people", own.path, "--erase", "Ada", stdin=subprocess.PIPE)
    said = command.communicate(answer)[1]
    assert "Ada, with 1 example" in said and "face track" in said and "[y/N]" in said
    assert (command.returncode == 0) == is_erased == (not own.names) == (not ps.load(own.path).poster(0))
    assert np.isnan(ps.load(own.path).vectors("face")[0]).all() == is_erased


@pytest.mark.parametrize("is_named_there", [True, False])
def test_erasing_a_twin_takes_nothing_else_of_whom_another_index_takes_them_for(archive, is_named_there):
    whole = archive.add("a0 a1 b0", "one").add("a2 a3 b1", "two").index()
    if is_named_there:
        whole.rename(title_of(whole, "a0"), "Ada")
    part = archive.index("one")
    part.take_out(title_of(part, "a0"), clips_in(part, "a1"), to="Twin", lookalikes=False)
    part.erase("Twin")
    whole = archive.load(whole)
    assert with_faces_or_voices(whole) == takes("a0 a2 a3 b0 b1") and whole.names == ["Ada"] * is_named_there


def test_a_label_that_another_process_saved_for_someone_else_is_not_erased(archive):
    first = archive.add("a0 a1 b0").index()
    assert title_of(first, "a0") == "Person 1"
    archive.add("b1 b2 b3").index().hide("Person 1")
    for call in (first.erase, first.forget, lambda label: first.search(name=label)):
        with pytest.raises(ps.InputError, match="not saved yet"):
            call("Person 1")


def test_a_collection_that_was_open_during_an_erasure_cannot_save_the_person_again(archive):
    first = archive.add("a0 a1 b0").index()
    first.rename(label := title_of(first, "a0"), "Ada")
    archive.load(first).erase("Ada")
    for change in (lambda: first.rename(label, "Ada"), lambda: first.search(face_in(first, "a1")).save("Ada")):
        with pytest.raises(ps.InputError, match="has left the index"):
            change()


def test_erasing_reaches_an_index_that_has_the_files_as_they_were_before_tagging(archive):
    whole = archive.add("a0 a1", "one").add("a2 b0", "two").index()
    archive.index("one")
    for file in (archive.videos / "one").iterdir():
        remux(file, file, "tagged")
    part = archive.index("one")
    part.rename("Person 1", "Ada")
    part.erase("Ada")
    assert with_faces_or_voices(archive.load(whole)) == with_faces_or_voices(archive.index()) == {"b0"}


def test_an_erased_file_that_is_moved_to_another_indexs_folder_stays_erased(archive):
    one, _ = archive.add("a0 a1 b0", "one").index("one"), archive.add("c0", "two").index("two")
    one.rename(title_of(one, "a0"), "Ada")
    one.erase("Ada")
    shutil.move(archive.videos / "one" / "a0.mp4", archive.videos / "two")
    two = archive.index("two")
    assert with_faces_or_voices(two) == {"c0"}
    assert len(two.contents.database.rows("SELECT DISTINCT recording FROM erasures")) == 1


@pytest.mark.parametrize("removal", ["undo", "remove_name"])
def test_someone_who_is_only_in_the_steps_can_be_forgotten(archive, removal):
    collection = archive.add("a0").index()
    search = collection.search(archive.photo("d"))
    search.save("Deedee")
    collection.undo() if removal == "undo" else collection.remove_name("Deedee")
    collection.forget("Deedee")
    assert b"Deedee" not in collection.path.read_bytes() and not remnants(collection, [search.queries[0].face])
