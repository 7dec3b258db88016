"""Names and marks, kept in the index."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexes import copy_clips, index

import personsearch as ps
from personsearch import media


def named(collection, name, query, relevant=(), irrelevant=()):
    search = collection.search(query)
    search.mark(relevant, irrelevant)
    search.save(name)
    return search


def recalled(collection, name):
    return ps.load(collection.path).search(name=name)


def test_a_name_brings_back_the_same_ranking_with_every_later_mark(own):
    search = named(own, "Ada", 0, [3], [5])
    search.mark(relevant=[5], irrelevant=[8])
    assert recalled(own, "Ada").marks == {3: True, 5: True, 8: False}
    assert recalled(own, "Ada").ranking().equals(search.ranking())


clips = st.sets(st.integers(1, 6), max_size=3)


@given(st.lists(st.tuples(clips, clips, clips) | st.sampled_from(["undo", "save"]), max_size=8))
def test_the_index_always_holds_what_the_search_holds(steps):
    collection = ps.Collection.from_vectors(face=np.random.default_rng(0).normal(size=(8, 3)))
    search = collection.search(0, learner="rocchio")
    for step in [*steps, "save"]:
        if step == "undo":
            search.undo()
        elif step == "save":
            search.save("Ada")
        else:
            search.mark(step[0], step[1] - step[0], step[2] - step[0] - step[1])
        if search.name:
            assert collection.search(name="Ada", learner="rocchio").marks == search.marks


def test_two_users_keep_each_others_marks(own):
    named(own, "Ada", 0)
    one, other = recalled(own, "Ada"), recalled(own, "Ada")
    one.mark(relevant=[1])
    other.mark(irrelevant=[2])
    one.mark(relevant=[3])
    one.undo()
    other.mark(irrelevant=[1])
    one.save("Ada")
    assert recalled(own, "Ada").marks == {1: False, 2: False}


def test_undo_after_adding_to_a_person_leaves_what_they_had(own):
    named(own, "Ada", 0, [5], [6])
    named(own, "Ada", 1, [5, 6, 7]).undo()
    assert recalled(own, "Ada").marks == {5: True, 6: False}


def test_rename_and_merge(own):
    named(own, "Ada", 0, [1], [2])
    named(own, "A. Lovelace", 9, [2], [4])
    with pytest.raises(ps.InputError, match="Merge the two"):
        own.rename("Ada", "A. Lovelace")
    own.merge("A. Lovelace", "Ada")
    own.rename("Ada", "Ada'); DROP TABLE people; --")
    (name,) = ps.load(own.path).names
    assert recalled(own, name).queries == [0, 9] and recalled(own, name).marks == {1: True, 2: True, 4: False}


def test_a_name_is_the_same_however_its_accents_and_spaces_were_typed(own):
    named(own, " Zoe\u0308  B ", 0)
    assert own.search(name="Zoë B").name == "Zoë B"
    for bad in ("", "  ", "x" * 201):
        with pytest.raises(ps.InputError, match="A name is text"):
            named(own, bad, 0)


def test_forgetting_leaves_no_trace_in_the_file(own, tmp_path):

    (tmp_path / "photo.jpg").write_bytes(media.jpeg(list(media.frames(own.source(4)))[2].image()))
    search = named(own, "Zebedee Quill", tmp_path / "photo.jpg", [1], [2])
    traces = [b"Zebedee", search.queries[0].template.tobytes()[:200]]
    assert all(trace in own.path.read_bytes() for trace in traces)
    own.forget("Zebedee Quill")
    assert not any(trace in file.read_bytes() for trace in traces for file in tmp_path.glob("own.psx*"))
    with pytest.raises(ps.InputError, match="forgotten"):
        search.mark(relevant=[3])
    with pytest.raises(ps.InputError, match="Nobody is called"):
        own.search(name="Zebedee Quill")


def test_a_name_finds_the_person_in_files_added_later_even_without_its_query_file(footage, tmp_path):
    people = footage.index_of_takes()
    hers = people.clips.index[people.clips["person"] == "p01"]
    others = people.clips[people.clips["person"] != "p01"].groupby("person").head(1).index
    videos, path = copy_clips(people, [hers[0], *others], tmp_path / "videos"), tmp_path / "videos.psx"
    options = {"features": "modern", "models": footage.models}
    collection, _ = index(videos, path, **options)
    collection.search(int(collection.clips.index[collection.clips["file"] == f"{hers[0]}.mp4"][0])).save("Ada")
    (videos / f"{hers[0]}.mp4").unlink()
    copy_clips(people, hers[1:3], videos)
    search = index(videos, path, **options)[0].search(name="Ada")
    found = search.appearances().sort_values("score", ascending=False, kind="stable")
    assert set(search.ranking()["file"][:2]) == {f"{clip}.mp4" for clip in hers[1:3]} <= set(found["file"])
    # With one clip of each, nothing shows that her two lookalikes from the same sitting are other people.
    search.mark(irrelevant=search.ranking().index[2:4])
    assert set(search.appearances()["file"]) == {f"{clip}.mp4" for clip in hers[1:3]}


def test_a_read_only_collection_takes_marks_and_stores_nothing(own):
    named(own, "Ada", 0, [1])
    before, visited = own.path.read_bytes(), ps.load(own.path, read_only=True)
    search = visited.search(name="Ada")
    search.mark(irrelevant=[2])
    assert search.marks == {1: True, 2: False}
    with pytest.raises(ps.InputError, match="reading only"):
        visited.forget("Ada")
    assert own.path.read_bytes() == before
