"""Naming, renaming, merging and forgetting, from the search view."""

import json

from views import click, descendants, refine, request

import personsearch as ps
from personsearch_widgets import SearchView
from personsearch_widgets.search.search_view import APPEARANCES, NAMING, RESULTS


def test_the_search_on_show_takes_in_whoever_is_merged_into_it_and_keeps_its_modality(own):
    for clip, name in enumerate("AB"):
        own.search(clip).save(name)
    view = SearchView(own.search(name="A", modality="voice"))
    view.tab.value = NAMING
    next(found for found in descendants(view) if getattr(found, "description", "") == "Person").value = "B"
    click(view, "Merge…")
    click(view, "Yes, go on")
    assert (view.search.name, view.search.queries, view.search.modality) == ("A", [0, 1], "voice")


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


def test_a_doubled_space_merges_nobody_unasked_and_an_undo_gives_both_their_marks_back(own):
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
    (label,) = set(own.people.saved()) - set(own.names)
    assert own.search(name=label).marks == {1: True, 9: False}


def test_rename_and_forget_start_on_the_person_on_screen_or_on_nobody(own):
    for clip, name in enumerate(["Ada", "Zoe"]):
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
    assert not view.search.marks and not other.people.journal.rows()["marks"]
