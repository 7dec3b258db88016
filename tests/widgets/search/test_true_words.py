"""What a page says is so, and a small step stays small."""

import numpy as np
import pytest
from views import vectors

import personsearch as ps
from personsearch import media
from personsearch_widgets import FeedbackView, SearchControls, Tray
from personsearch_widgets.clips.player import Screen
from personsearch_widgets.search.link import Links


def test_clips_are_called_new_only_if_they_are():
    view = FeedbackView(vectors([5, 5]).search(0, page=4))

    def after(clips):
        view.grid.marks = dict.fromkeys(clips, False)
        view.refine()
        return view._guide.value

    assert "These clips are new" in after(view.grid.ids)
    assert "new" not in after(view.grid.ids[:1])
    assert "Every clip here is marked" in after(view.search.page(99).index) and not view.grid.ids


@pytest.mark.parametrize("reopened", [False, True])
def test_the_trays_cross_makes_no_round_and_can_be_undone(own, reopened):
    search = own.search(0)
    search.mark(relevant=[3, 5])
    search.save("Ada")
    search = own.search(name="Ada") if reopened else search
    search.hold({7: False})
    rounds = len(search.rounds)
    Tray(search).grid._on_pick(3)
    assert (len(search.rounds), search.waiting) == (rounds, {7: False}) and 3 not in search.result.positives
    assert search.marks == own.search(name="Ada").marks == {5: True, 7: False}
    search.undo()
    assert search.marks == own.search(name="Ada").marks == {3: True, 5: True, 7: False}


def test_a_link_that_is_cut_anywhere_says_so(cast):
    search = cast.search(0)
    search.mark(relevant=[3], irrelevant=[5, 8])
    link = Links(cast).write(search)
    for length in range(len("link=1"), len(link), 3):
        try:
            said = Links(cast).read(link[:length])[1]["note"]
        except ps.InputError as error:
            said = str(error)
        assert "cut short" in said
    earlier = link.removeprefix("link=1&").removesuffix("&end=1")  # as the last release wrote it
    assert not Links(cast).read(earlier)[1]["note"]


def test_a_long_stretch_plays_to_its_end_and_its_caption_tells_which_part(tmp_path):
    (tmp_path / "a.wav").write_bytes(media.wav(np.zeros(49 * media.SAMPLE_RATE, "f4")))
    screen = Screen()
    screen.show_stretch(lambda start, end: media.preview(tmp_path / "a.wav", start, end), "a", 0, 49)
    assert screen.showing["caption"] + screen.showing["goes_on"] == "a · 0:00–0:30, and then on to 0:49"
    screen._on_ended()
    assert screen.showing["caption"] == "a · 0:30–0:49" and "goes_on" not in screen.showing


def test_ones_own_videos_have_the_methods_under_more(cast):
    for collection, in_view in [(cast, True), (vectors([3, 3], person=None), False)]:
        controls = SearchControls(collection.search(0))
        assert (controls.learner in controls._bar.children) == in_view
