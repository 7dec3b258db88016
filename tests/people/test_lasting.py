"""A correction does what was asked, says what else it did, and lasts."""

import os
import shutil

import pandas as pd
import pytest
import stand_ins
from archives import clips_in, face_in, remnants, seen, takes, title_of
from indexes import QUICK, copy_clips, remux, trim

import personsearch as ps


def test_taking_out_says_what_else_went_and_can_spare_it(two_sittings):
    collection, (stranger, *lookalikes) = two_sittings
    with pytest.warns(UserWarning, match="Person 1 lost 3 face tracks"):
        change = collection.take_out("Person 1", stranger)
    assert sorted(change.moved["clip"]) == lookalikes and not {*lookalikes} & {*collection.pieces("Person 1")["clip"]}
    collection.undo()
    assert not collection.take_out("Person 1", stranger, lookalikes=False).besides
    assert {stranger, *lookalikes} - {*collection.pieces("Person 1")["clip"]} == {stranger}


@pytest.mark.filterwarnings("ignore:.*Besides")
def test_no_tile_takes_anything_with_it_unsaid(ten_people):
    for person in ten_people.gallery()["person"][:3]:
        before = ten_people.pieces(person)
        for row in before[::5].itertuples():
            change = ten_people.take_out(person, row.clip, row.about)
            after = ten_people.pieces(person)
            lost = {*zip(before["clip"], before["about"], strict=True)} - {
                *zip(after["clip"], after["about"], strict=True)
            }
            told = change.moved[change.moved["before"] == person]
            assert lost == {(row.clip, row.about), *zip(told["clip"], told["about"], strict=True)}
            ten_people.undo()


@pytest.fixture(scope="module")
def years_apart(footage, tmp_path_factory):
    """One person's interviews. Some are more like each other than like the rest, as a stranger's would be."""
    folder = tmp_path_factory.mktemp("interviews")
    (folder / "videos").mkdir()
    if not footage.is_synthetic:
        source = footage.takes.with_name("interviews")
        for file in pd.read_csv(source / "labels.csv").query("person == 'i19'")["file"]:
            shutil.copyfile(source / "files" / file, folder / "videos" / file)
    else:
        for take, likeness in enumerate([1.0] * 9 + [0.75] * 4):
            stand_ins.write_video(folder / "videos" / f"{take}.mp4", [stand_ins.Shot((0,), 0, 3.0, likeness)], take)
    ps.index(folder / "videos", folder / "videos.psx", models=footage.models)
    return folder


@pytest.mark.parametrize("fate", ["deleted", "trimmed", "trimmed to next to nothing"])
def test_a_strangers_other_clips_stay_out_when_the_rejected_file_goes(years_apart, footage, tmp_path, fate):
    def index(**options):
        return ps.index(tmp_path / "videos", tmp_path / "videos.psx", models=footage.models, **options)

    def files_of_ada(collection):
        return set(collection.search(name="Ada").appearances().query("seen")["file"])

    shutil.copy(years_apart / "videos.psx", tmp_path)
    shutil.move(years_apart / "videos", tmp_path)
    collection = index()
    shutil.copytree(tmp_path / "videos", years_apart / "videos")
    collection.rename("Person 1", "Ada")
    everywhere, tile = files_of_ada(collection), collection.pieces("Ada").query("about == 'face'").iloc[0]
    with pytest.warns(UserWarning, match=r"Ada lost \d+ face tracks \(\d+ s\) and \d+ turns"):
        collection.take_out("Ada", tile["clip"], "face")
    hers, file = files_of_ada(collection), tmp_path / "videos" / tile["file"]
    face, poster = collection.vectors("face")[tile["clip"]], collection.poster(tile["clip"])
    assert len(everywhere - hers) > 2

    if fate == "deleted":
        file.unlink()
    else:
        trim(file, file, *((0.7, None) if fate == "trimmed" else (0.0, 0.1)))
    after = index()
    # A trimmed face is a little different, and so are its lookalikes.
    assert len((files_of_ada(after) ^ hers) - {tile["file"]}) <= (fate == "trimmed")
    assert poster[-600:-500] not in after.path.read_bytes()
    if fate == "deleted":
        assert remnants(after, [face]) and not remnants(index(prune=True), [face])


def test_a_merge_outlasts_the_file_that_it_was_made_by(archive):
    collection = archive.add("a0 a1 b0 b1 b2").index()
    collection.rename(title_of(collection, "a0"), "Ada")
    other = title_of(collection, "b0")
    card = collection.gallery().set_index("person").loc[other]
    collection.merge(other, into="Ada")
    for file in set(collection.clips["file"][[card["face"], card["voice"]]]):
        (archive.videos / file).unlink()
    assert seen(archive.index()) == {"Ada": {file.stem for file in archive.videos.iterdir()}}


@pytest.mark.filterwarnings("ignore:.*Besides")
def test_a_collection_that_was_open_while_files_were_tagged_makes_changes_that_last(archive):
    first = archive.add("a0 a1 a2 b0 b1").index()
    label, stranger = title_of(first, "a0"), clips_in(first, "a1")
    for file in archive.videos.iterdir():
        remux(file, file, "tagged")
    archive.index()
    first.rename(label, "Ada")
    first.take_out("Ada", stranger, lookalikes=False)
    assert seen(first)["Ada"] == seen(archive.load(first))["Ada"] == takes("a0 a2")


def test_a_change_to_a_file_that_has_left_the_index_is_refused(archive):
    first = archive.add("a0 a1 b0").index()
    label = title_of(first, "b0")
    (archive.videos / "b0.mp4").unlink()
    archive.index()
    with pytest.raises(ps.InputError, match=r"b0\.mp4 has left the index"):
        first.rename(label, "Bob")
    assert not first.people.titles


@pytest.mark.filterwarnings("ignore:.*Besides")
@pytest.mark.parametrize("other_change", ["none", "hide", "rename"])
def test_a_label_means_whom_this_collection_showed_though_another_has_more_files(archive, other_change):
    first = archive.add("a0 a1 b0").index()
    assert title_of(first, "a0") == "Person 1"
    second = archive.add("c0 c1 c2 c3 c4").index()
    assert title_of(second, "c0") == "Person 1"
    if other_change != "none":
        getattr(second, other_change)("Person 1", "Cy" if other_change == "rename" else True)
    first.rename("Person 1", "Ada")
    if other_change == "none":
        second.rename("Person 1", "Cy")
    now = seen(archive.load(first))
    assert now["Ada"] == takes("a0 a1") and now["Person 1" if other_change == "hide" else "Cy"] == takes(
        "c0 c1 c2 c3 c4"
    )


def faces_by_file(collection):
    return {file: collection.templates()[clip].tobytes() for clip, file in collection.clips["file"].items()}


@pytest.mark.parametrize("disturbance", ["renumbered", "moved"])
def test_files_that_change_their_names_during_indexing_are_stored_as_what_they_are(cast, tmp_path, disturbance):
    videos = copy_clips(cast, range(6), tmp_path / "videos")

    def disturb(stage, done, _):
        if stage.startswith("Analysing") and not done and (videos / "0.mp4").exists():
            for number in reversed(range(6)):
                new = f"{number + 1}.mp4" if disturbance == "renumbered" else f"moved-{number}.mp4"
                (videos / f"{number}.mp4").rename(videos / new)

    disturbed = ps.index(videos, tmp_path / "disturbed.psx", progress=disturb, **QUICK)
    assert len(disturbed) == 6 and not disturbed.notes
    assert faces_by_file(disturbed) == faces_by_file(ps.index(videos, tmp_path / "calm.psx", **QUICK))


def test_two_files_of_one_size_and_time_that_swap_names_are_told_apart(cast, tmp_path):
    videos = copy_clips(cast, [0, 9], tmp_path / "videos")
    size = max(file.stat().st_size for file in videos.iterdir()) + 8
    for file in videos.iterdir():
        padding = size - file.stat().st_size
        file.write_bytes(file.read_bytes() + padding.to_bytes(4) + b"free".ljust(padding - 4, b"\0"))
        os.utime(file, (0, 0))
    before = faces_by_file(ps.index(videos, tmp_path / "videos.psx", **QUICK))
    for old, new in [("0", "x"), ("9", "0"), ("x", "9")]:
        shutil.move(videos / f"{old}.mp4", videos / f"{new}.mp4")
    after = faces_by_file(ps.index(videos, tmp_path / "videos.psx", **QUICK))
    assert (after["0.mp4"], after["9.mp4"]) == (before["9.mp4"], before["0.mp4"])


def test_marks_follow_a_copy_that_was_indexed_before_its_original_went(archive):
    collection = archive.add("a0 b0").index()
    collection.search(face_in(collection, "a0")).save("Ada")
    shutil.copy(archive.videos / "a0.mp4", archive.folder)
    remux(archive.folder / "a0.mp4", archive.videos / "a0.mkv", "converted")
    archive.index()
    (archive.videos / "a0.mp4").unlink()
    collection = archive.index()
    assert collection.search(name="Ada").query in clips_in(collection, "a0")


def test_a_later_word_on_one_of_two_copies_of_a_recording_holds_for_both(archive):
    collection = archive.add("a0 a1 b0").index()
    search = collection.search(face_in(collection, "a0"))
    search.mark([face_in(collection, "a1")])
    search.save("Ada")
    remux(archive.videos / "a1.mp4", archive.videos / "a1.mkv", "converted")
    archive.index()
    collection = archive.add("a1").index()
    search = collection.search(name="Ada")
    assert list(search.marks.values()) == [True, True]
    search.mark(irrelevant=list(search.marks)[:1])
    assert list(collection.search(name="Ada").marks.values()) == [False, False]


def test_marks_follow_when_every_file_of_a_folder_is_converted(archive):
    collection = archive.add("a0 a1 b0").index()
    collection.rename(title_of(collection, "a0"), "Ada")
    before = collection.search(name="Ada").appearances()
    for file in list(archive.videos.iterdir()):
        remux(file, file.with_suffix(".mkv"), "converted")
    collection = archive.index()
    after = collection.search(name="Ada").appearances()
    assert list(collection.recordings.index) == ["a0.mkv", "a1.mkv", "b0.mkv"] and not collection.notes
    assert set(after.query("status == 'confirmed'")["file"].str[:2]) == set(
        before.query("status == 'confirmed'")["file"].str[:2]
    )


def test_removing_a_name_in_a_subset_without_the_person_keeps_their_corrections(archive):
    collection = archive.add("a0 b0 b1").index()
    collection.rename(title_of(collection, "b0"), "Bob")
    collection.hide("Bob")
    collection.subset(clips_in(collection, "a0")).remove_name("Bob")
    assert not collection.names and set(collection.timeline()["file"]) == {"a0.mp4"}


def test_a_collection_whose_index_has_moved_says_so(own):
    own.path.rename(own.path.with_name("moved.psx"))
    with pytest.raises(ps.InputError, match="moved or deleted"):
        own.rename("Person 1", "Ada")
