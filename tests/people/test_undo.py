"""Every change is one step, which can be undone and done again whatever has happened to the files."""

import sqlite3

import numpy as np
import pytest
from archives import seen, takes, title_of
from indexes import remux, start

import personsearch as ps
from personsearch.people import log


@pytest.fixture
def vectors(tmp_path):
    person = np.repeat(np.arange(8), np.arange(16, 8, -1))
    random = np.random.default_rng(0)
    collection = ps.Collection.from_vectors(random.normal(size=(8, 64))[person] + 0.35 * random.normal(size=(100, 64)))
    collection.save(tmp_path / "vectors.psx")
    return collection


def test_two_people_from_outside_files_stay_themselves_through_a_merge_and_its_undo(archive):
    collection = archive.add("a0 a1 b0 b1").index()
    for name, person in [("Ada", "a"), ("Bob", "b")]:
        collection.search(archive.photo(person)).save(name)
        collection.gallery()
    apart = {"Ada": takes("a0 a1"), "Bob": takes("b0 b1")}
    assert seen(collection) == apart
    for name, into in [("Ada", "Bob"), ("Bob", "Ada")]:
        collection.merge(name, into)
        assert seen(collection) == {into: takes("a0 a1 b0 b1")}
        collection.undo()
        assert seen(collection) == seen(archive.load(collection)) == apart


def test_a_merge_is_undone_and_redone_after_its_files_were_tagged(archive):
    collection = archive.add("a0 a1 b0 b1").index()
    collection.rename(title_of(collection, "a0"), "Ada")
    collection.rename(title_of(collection, "b0"), "Bob")
    collection.merge("Bob", into="Ada")
    for file in archive.videos.iterdir():
        remux(file, file, "tagged")
    collection = archive.index()
    assert collection.undo() == "Merge Bob into Ada"
    assert seen(collection) == {"Ada": takes("a0 a1"), "Bob": takes("b0 b1")}
    assert collection.redo() == "Merge Bob into Ada" and seen(collection) == {"Ada": takes("a0 a1 b0 b1")}


def test_what_a_search_saves_is_a_step_like_any_other(vectors):
    vectors.rename("Person 1", "Ada")
    search = vectors.search(99)
    search.mark([98])
    search.save("Bob")
    search.mark(irrelevant=[50, 51])
    search.hold({97: True})
    search.mark()  # which changes nothing
    other = ps.load(vectors.path)
    assert [other.undo(), other.undo()] == ["Mark 1 clip for Bob", "Mark 2 clips for Bob"]
    assert search.refresh() and search.marks == {98: True}
    assert other.undo() == "Save a search as Bob" and vectors.names == ["Ada"] and search.gone
    assert other.redo() and not search.gone and vectors.search(name="Bob").marks == {98: True}
    vectors.hide("Ada")
    assert vectors.redo() is None


def test_a_refused_undo_keeps_its_step(vectors):
    vectors.rename("Person 1", "Ada")
    shown = vectors.people.last_step
    vectors.hide("Ada")
    with pytest.raises(ps.InputError, match="changed elsewhere"):
        vectors.people.undo(shown)
    with pytest.raises(ps.InputError, match="reading only"):
        ps.load(vectors.path, read_only=True).undo()
    assert [vectors.undo(), vectors.undo()] == ["Hide Ada", "Name Person 1 as Ada"]


def test_forgetting_takes_one_persons_steps_and_leaves_the_others(vectors):
    before = vectors.gallery(everyone=True)
    vectors.rename("Person 1", "Zebedee Two")
    vectors.rename("Person 2", "Quill")
    vectors.rename("Person 3", "Zeb")
    vectors.rename("Zeb", "Zebedee")
    vectors.merge("Quill", into="Zebedee")
    vectors.answer(ps.people.Question("Zebedee Two", "Zebedee"), same=False)
    vectors.hide("Person 4")
    vectors.forget("Zebedee")
    assert list(iter(vectors.undo, None)) == [
        "Hide Person 4",
        "Tell someone from Zebedee Two",
        "Name Person 1 as Zebedee Two",
    ]
    assert vectors.gallery(everyone=True).equals(before)
    stored = vectors.path.read_bytes().replace(b"Zebedee Two", b"")
    assert b"Zeb" not in stored and b"Quill" not in stored


def test_what_no_step_can_bring_back_leaves_the_index(own, monkeypatch):
    monkeypatch.setattr(log, "MOST_STEPS", 2)
    search = own.search([0, *own.examples(own.source(9))])
    search.save("Ada")
    search.mark(irrelevant=search.queries[1:])
    assert own.undo() and len(own.search(name="Ada").queries) == 2 and own.redo()
    for clip in (1, 2):
        search.mark([clip])
    with sqlite3.connect(own.path) as connection:
        assert connection.execute("SELECT count(*) FROM descriptions").fetchone() == (1,)


def test_the_command_undoes_and_redoes(vectors):
    vectors.rename("Person 1", "Ada")
    assert start("people", vectors.path, "--undo").communicate()[1] == "Undone: Name Person 1 as Ada\n"
    assert not vectors.names and "Ada" in start("people", vectors.path, "--redo").communicate()[0]
