"""The People page, driven as the browser would."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from views import click, descendants, request

import personsearch as ps
from personsearch_widgets import PeopleView
from personsearch_widgets.people.people_view import DOUBTS, EXPORT, KNOWN, RECORDINGS, TABS, TOGETHER
from personsearch_widgets.people.review import NEW


def keys(view):
    return [card["key"] for card in view.cards.cards]


def name(view, key, typed):
    request(view.cards, "name", key=key, name=typed)
    assert not view.cards.error


def test_a_name_that_is_taken_however_it_is_typed_is_asked_about_and_the_merge_can_be_undone(programme):
    view = PeopleView(programme)
    name(view, "Person 1", "Zoë B")
    before = programme.timeline()
    for typed in ("Zoë  B", "zoe b."):
        name(view, "Person 2", typed)
        assert "already a person called Zoë B" in view.asking.question.value and programme.timeline().equals(before)
        click(view.asking, "Yes, merge them")
        assert "Person 2" not in keys(view) and not view.asking.question.value
        view = PeopleView(ps.load(programme.path))  # as after a reload
        view.undo.click()
        assert "Person 2" in keys(view) and programme.timeline().equals(before)
    name(view, "Person 2", "zoe b")
    click(view.asking, "No, keep both names")
    assert programme.names == ["zoe b", "Zoë B"]


def test_several_people_are_merged_or_hidden_in_one_step(programme):
    view = PeopleView(programme)
    name(view, "Person 3", "Ada")
    everyone = set(keys(view))
    request(view.cards, "act", label="Merge", keys=["Person 1", "Person 2", "Ada"])
    request(view.cards, "act", label="Hide", keys=["Person 4", "Person 5"])
    assert everyone - set(keys(view)) == {f"Person {number}" for number in (1, 2, 4, 5)}
    view.with_hidden.value = True
    request(view.cards, "act", label="Bring back", keys=["Person 4"])
    assert {"Person 4", "Person 5"} & set(programme.gallery()["person"]) == {"Person 4"}
    for _ in range(3):
        view.undo.click()
    assert set(keys(view)) == everyone and not view.error


def test_a_page_that_another_tab_has_overtaken_changes_nobody(programme):
    programme.rename("Person 1", "Ada")
    programme.rename("Person 2", "Grace")
    view, other = PeopleView(programme), ps.load(programme.path)
    other.rename("Ada", "Mary")
    other.rename("Grace", "Ada")
    request(view.cards, "act", label="Hide", keys=["Ada"])
    assert "changed elsewhere" in view.cards.error and "Mary" in keys(view)
    other.rename("Mary", "Marie")
    view.undo.click()
    assert "changed elsewhere" in view.error
    assert other.names == ["Ada", "Marie"] and not other.gallery(everyone=True)["hidden"].any()


def test_a_stranger_taken_out_can_become_someone_new(programme):
    stranger = programme.gallery().set_index("person").at["Person 2", "face"]
    programme.merge("Person 2", into="Person 1")
    view = PeopleView(programme)
    before = set(keys(view))
    request(view.cards, "open", key="Person 1")
    view.review.to.value = NEW
    request(view.review.cards, "act", label="Take out", keys=[f"face {stranger}"])
    assert not view.review.cards.error and stranger not in [card["face"] for card in view.review.cards.cards]
    view.review.back.click()
    faces = {key: programme.pieces(key).query("about == 'face'") for key in set(keys(view)) - before}
    extent = programme.extent(stranger, "face")
    (new,) = [key for key, own in faces.items() if extent in own[["start", "end"]].itertuples(index=False)]
    assert new != "Person 2" and not programme.names


def test_a_second_click_never_answers_the_next_question(doubtful):
    view = PeopleView(doubtful)
    view.tab.value = DOUBTS
    doubts = view.parts[DOUBTS]
    passed = doubts.question
    request(doubts.answers, "answer", number=doubts.answers.number, same=None)
    assert doubts.question != passed and view.undo.disabled
    number = doubts.answers.number
    for _ in range(2):
        request(doubts.answers, "answer", number=number, same=False)
    assert doubtful.undo() and doubtful.undo() is None


def test_every_stretch_has_a_lane_and_the_downloads_are_what_the_page_shows(programme):
    view = PeopleView(programme)
    name(view, "Person 1", "=Ada")
    view.tab.value = RECORDINGS
    lanes, timeline = view.parts[RECORDINGS].lanes, programme.timeline()
    assert {label.text for label in lanes.plot.figure.layout.annotations} == set(timeline["person"]) == set(keys(view))
    assert {int(place) for trace in lanes.plot.figure.data[1:] for place in trace.customdata} == {*range(len(timeline))}
    place = int(lanes.rows.query("heard and not seen").index[0])
    lanes._play(place)
    assert lanes.screen.showing["video"][4:8] == b"ftyp" and not lanes.screen.showing.get("box")

    view.tab.value = EXPORT
    buttons = {found.label: found for found in descendants(view) if hasattr(found, "make")}
    exported = pd.DataFrame(json.loads(buttons["JSON"].make())).query("seen")
    assert (exported["end"] - exported["start"]).sum() == pytest.approx(programme.gallery()["seen"][0], abs=0.05)
    assert set(pd.read_csv(io.StringIO(buttons["Timeline as CSV"].make()))["person"]) == {"'=Ada", *keys(view)[1:]}


def test_every_tab_opens_with_nobody_with_paper_features_and_read_only(programme, cast):
    noise = ps.Collection.from_vectors(face=np.random.default_rng(0).normal(size=(9, 4)))
    for collection in (noise, cast, ps.load(programme.path, read_only=True)):
        view = PeopleView(collection)
        for tab in view.tab.options:
            view.tab.value = tab
            assert not [found.error for found in descendants(view) if getattr(found, "error", "")]
    assert set(TABS) - set(view.tab.options) == {DOUBTS, KNOWN} and not view.cards.actions
    together = view.parts[TOGETHER]
    together.how.value = "Within 5 seconds"
    assert together.found.equals(programme.together("Person 1", "Person 2", within=5))


def test_a_name_with_no_match_has_a_card_and_any_name_can_be_removed_or_forgotten(programme, footage):
    programme.search(footage.stranger).save("Absent")
    view = PeopleView(programme)
    name(view, "Person 1", "Ada")
    card = view.cards.cards[-1]
    assert (card["key"], card["note"], card["poster"][:2]) == ("Absent", "Not found in these recordings", b"\xff\xd8")
    for tab in (*TABS, TABS[0]):
        view.tab.value = tab
        assert not view.error

    name(view, "Ada", "")
    request(view.cards, "act", label="Remove name", keys=["Absent"])
    assert not programme.names and "Person 1" in keys(view) and "Absent" not in keys(view)
    view.undo.click()
    view.undo.click()
    view.redo.click()
    assert programme.names == ["Absent"]
    request(view.cards, "act", label="Forget…", keys=["Absent"])
    assert programme.names == ["Absent"]
    click(view.asking, "Yes, go on")
    assert b"Absent" not in programme.path.read_bytes() and not view.error


def test_the_page_says_what_else_was_taken_out_and_can_spare_it(two_sittings):
    collection, second_sitting = two_sittings
    view = PeopleView(collection)
    request(view.cards, "open", key="Person 1")
    request(view.review.cards, "act", label="Take out", keys=[f"face {second_sitting[0]}"])
    assert "Person 1 lost 3 face tracks" in view.besides.value
    click(view, "Take out only what I ticked")
    assert set(second_sitting) - set(collection.pieces("Person 1")["clip"]) == {second_sitting[0]}
    assert not view.besides.value and collection.undo() and collection.undo() is None
