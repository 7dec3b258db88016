"""Saving someone a second time makes no second person unseen, and no track or turn has two owners."""

import io
import warnings

import pandas as pd
import pytest
from archives import face_in, has_one_owner_each, seen, takes, title_of

from personsearch.people import Question


@pytest.fixture
def three(archive):
    return archive.add("a0 a1 a2 b0 b1 c0 c1").index()


@pytest.mark.parametrize("name", ["Ada", "Known"])
def test_someone_who_was_saved_by_an_answer_takes_the_name(archive, three, name):
    label = title_of(three, "a0")
    three.search(archive.photo("d")).save("Known")
    three.answer(Question(label, title_of(three, "b0")), same=False)
    before = seen(three)
    with warnings.catch_warnings(action="error"):
        three.search(archive.photo("a")).save(name)
    assert seen(three) == {name if person == label else person: own for person, own in before.items()}
    assert three.undo() and seen(three) == before


@pytest.mark.filterwarnings("ignore:.*Besides")
@pytest.mark.parametrize("same", [True, False])
@pytest.mark.parametrize("second", ["photo", "clip"])
def test_a_second_name_is_warned_of_asked_about_first_and_shares_no_second(archive, three, second, same):
    three.rename(title_of(three, "a0"), "Ada")
    search = three.search(archive.photo("a") if second == "photo" else three.pieces("Ada")["clip"][0])
    with pytest.warns(UserWarning, match="Eve seems to be Ada"):
        search.save("Eve")
    exported = pd.read_csv(io.StringIO(three.export("csv"))).query("seen")
    assert has_one_owner_each(three) and not exported.duplicated(["file", "start"]).any()
    assert three.together("Ada", "Eve", seen=True).empty and len(seen(three)["Ada"]) >= 2
    assert "another saved person" in search.appearances().attrs["note"]

    assert three.questions(1) == [Question("Ada", "Eve")]
    three.answer(Question("Ada", "Eve"), same)
    assert has_one_owner_each(three) and Question("Ada", "Eve") not in three.questions(None)
    assert three.names == (["Ada"] if same else ["Ada", "Eve"])
    assert set().union(*(seen(three).get(name, ()) for name in three.names)) == takes("a0 a1 a2")


def test_other_people_are_saved_without_a_warning(archive, three):
    with warnings.catch_warnings(action="error"):
        for person in "abcd":
            three.search(archive.photo(person)).save(person)
    assert seen(three) == {"a": takes("a0 a1 a2"), "b": takes("b0 b1"), "c": takes("c0 c1")}
    everyone = three.gallery(everyone=True).set_index("person")
    assert everyone.loc["d", "clips"] == [] and "d" not in set(three.gallery()["person"])


def test_what_was_confirmed_for_two_is_the_later_ones(three):
    for name, take in [("Ada", "a0"), ("Bob", "b0")]:
        three.rename(title_of(three, take), name)
    for name in ("Ada", "Bob", "Ada"):
        search = three.search(name=name)
        search.mark(unmarked=[face_in(three, "c0")])
        search.mark([face_in(three, "c0")], about="face")
        assert title_of(three, "c0") == name and has_one_owner_each(three)


def test_a_hidden_person_who_gets_a_name_stays_hidden_and_that_is_said(archive, three):
    three.hide(title_of(three, "a0"))
    with pytest.warns(UserWarning, match="Ada was hidden"):
        three.search(archive.photo("a")).save("Ada")
    assert "Ada" not in set(three.timeline()["person"]) and seen(three)["Ada"] == takes("a0 a1 a2")
