"""Naming, renaming, merging and forgetting, from the search view."""

import json

from views import click, descendants, refine, request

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
    assert "already a person called Grace" in keeping.naming.error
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
