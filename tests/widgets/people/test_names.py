"""Naming, renaming, merging and forgetting, from the search view."""

import json

import pytest
from views import click, descendants, refine, request

import personsearch as ps
from personsearch_widgets import SearchView
from personsearch_widgets.search.search_view import APPEARANCES, NAMING, RESULTS


def test_the_search_on_show_takes_in_whoever_is_merged_into_it_and_keeps_its_modality(own):
    for clip, name in [(0, "A"), (5, "B")]:
        own.search(clip).save(name)
    view = SearchView(own.search(name="A", modality="voice"))
    view.tab.value = NAMING
    next(found for found in descendants(view) if getattr(found, "description", "") == "Person").value = "B"
    click(view, "Merge…")
    click(view, "Yes, go on")
    assert (view.search.name, view.search.queries, view.search.modality) == ("A", [0, 5], "voice")


def test_name_rename_merge_and_forget(own):
    own.search(5).save("Grace")
    view = SearchView(own)
    view.feedback.grid.marks = {9: False}
    view.tab.value = NAMING
    keeping = view._parts[NAMING]
    keeping.naming.name.value = "Grace"
    click(keeping, "Save")
    assert "already a person called Grace" in keeping.naming.asking.question.value
    keeping.naming.name.value = "Ada"
    click(keeping, "Save")
    assert own.search(name="Ada").marks == {9: False}

    keeping.people.person.value, keeping.people.new_name.value = "Ada", "Ada L."
    click(keeping, "Rename")
    assert view.search.name == keeping.people.person.value == "Ada L."
    click(keeping, "Merge…")
    assert own.names == ["Ada L.", "Grace"]  # not before it is confirmed
    click(keeping, "Yes, go on")
    assert (own.names, view.search.name, view.tab.value) == (["Grace"], "Grace", RESULTS)

    view.tab.value = NAMING
    click(view, "Forget…")
    click(view, "Yes, go on")
    view.tab.value = RESULTS
    refine(view, {view.feedback.grid.ids[0]: True})  # the search goes on, without a name
    assert own.names == [] and view.search.name is None


def test_exports_follow_the_threshold(cast):
    view = SearchView(cast)
    view.tab.value = APPEARANCES
    view._parts[APPEARANCES].threshold.value = 0.1
    view.tab.value = NAMING
    button = next(found for found in descendants(view) if getattr(found, "label", "") == "JSON")
    [(content, [data])] = request(button, "download")
    assert content["filename"] == "appearances.json" and len(json.loads(data)) == len(view.search.appearances(0.1))


def keeping_of(view):
    view.tab.value = NAMING
    return view._parts[NAMING]


def test_a_doubled_space_merges_nobody_unasked_and_the_merge_can_be_undone_and_redone(own):
    own.search(5).save("Ada Byron")
    view = SearchView(own.search(0))
    refine(view, {1: True, 9: False})
    keeping_of(view).naming.name.value = "Ada  Byron"
    click(view, "Save")
    assert own.search(name="Ada Byron").queries == [5] and view.search.name is None
    click(view, "Yes, merge them")
    assert (view.search.name, view.search.queries, view.search.marks) == ("Ada Byron", [5, 0], {1: True, 9: False})
    click(keeping_of(view), "Undo this")
    assert (view.search.name, view.search.queries, view.search.marks) == ("Ada Byron", [5], {})
    click(keeping_of(view), "Redo")
    assert (view.search.queries, view.search.marks) == ([5, 0], {1: True, 9: False})


def test_undoing_a_save_leaves_the_search_with_its_marks(own):
    view = SearchView(own.search(0))
    refine(view, {1: True})
    keeping_of(view).naming.name.value = "Ada"
    click(view, "Save")
    click(view, "Undo this")
    view.tab.value = RESULTS
    refine(view, {9: False})
    assert (own.names, view.search.name, view.search.marks) == ([], None, {1: True, 9: False})


@pytest.mark.parametrize("answer", ["Yes, add to Ada", "No, save as Eve"])
def test_saving_someone_who_has_a_name_is_asked_about(ten_people, answer):
    ten_people.rename("Person 1", "Ada")
    hers = ten_people.pieces("Ada")["clip"][0]
    view = SearchView(ten_people.search(hers))
    keeping_of(view).naming.name.value = "Eve"
    click(view, "Save")
    assert "looks like Ada" in keeping_of(view).naming.asking.question.value and ten_people.names == ["Ada"]
    click(view, answer)
    assert view.search.name == answer[-3:] and not view.error and hers in view.search.confirmed
    assert not [each for each in ten_people.questions(None) if {each.person, each.other} == {"Ada", "Eve"}]
    assert ten_people.undo() and ten_people.undo() == "Name Person 1 as Ada"


def test_a_search_that_opens_on_a_named_person_has_their_name_and_corrections(ten_people):
    ten_people.rename("Person 1", "Ada")
    stranger = ten_people.pieces("Ada").query("about == 'voice'")["clip"].iloc[0]
    ten_people.take_out("Ada", stranger, "voice", lookalikes=False)
    search = SearchView(ten_people).search
    assert search.name == "Ada" and search.verdicts[stranger].voice is False


def test_rename_and_forget_start_on_the_person_on_screen_or_on_nobody(own):
    for clip, name in [(0, "Ada"), (5, "Zoe")]:
        own.search(clip).save(name)
    unnamed = keeping_of(SearchView(own.search(7)))
    click(unnamed, "Forget…")
    assert unnamed.people.error == "Choose a person first."
    view = SearchView(own.search(name="Zoe"))
    click(keeping_of(view), "Forget…")
    click(view, "Yes, go on")
    assert own.names == ["Ada"]


def test_a_person_forgotten_in_one_tab_takes_no_marks_in_another(own):
    own.search(0).save("Ada")
    view, other = SearchView(own.search(name="Ada")), ps.load(own.path)
    other.forget("Ada")
    other.search(5).save("Ada")  # someone else, who must not inherit them
    view.feedback.grid.marks = {3: True}
    assert "forgotten" in view.feedback.error
    assert not view.search.marks and not other.search(name="Ada").marks
