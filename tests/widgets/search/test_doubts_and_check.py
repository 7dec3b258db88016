"""The search page offers what is worth a mark, and says when one can stop."""

import browsing
from browsing import drawn, errors, press, visit
from playwright.sync_api import expect
from views import click, request, settled, vectors

import personsearch as ps
import personsearch_widgets as widgets
from personsearch_widgets.search.feedback import BEST


def test_a_search_that_is_sure_shows_its_doubts_first_and_its_best_on_request(ten_people):
    search = ten_people.search(0, page=5)
    view = widgets.SearchView(search)
    best = search.page().index.tolist()
    assert view.feedback.grid.ids == search.page(selection="informative").index.tolist() != best
    view.feedback.offer.value = BEST
    assert view.feedback.grid.ids == best
    assert widgets.FeedbackView(search).grid.ids == best  # as in a lesson or a class study


def test_a_search_that_is_sure_of_nothing_shows_its_best(cast):
    view = widgets.SearchView(cast.search(0))
    assert view.feedback.grid.ids == cast.search(0).page().index.tolist()
    assert view.feedback.offer.layout.display == "none"


def test_the_demo_opens_on_a_search_that_marks_improve(cast):
    view = widgets.SearchView(cast)
    click(view, "Let the simulated user mark this page")
    view.feedback.refine()
    before, after = ps.evaluation.history(view.search).query("modality == 'both'")["ap"]
    assert after > before + 0.1


def test_a_second_click_does_not_answer_the_next_clip(cast):
    view = widgets.CheckView(cast.search(0))
    for _ in range(2):
        request(view.answers, "answer", number=1, same=False)
    assert len(view.search.marks) == 1 and "1 answer so far" in view.summary.value


def test_a_worst_query_opens_without_its_own_session():
    collection = vectors([8] * 6, session=[clip % 2 for clip in range(48)])
    view = widgets.EvaluationView(collection, ps.Settings(page=4, rounds=1), "strict")
    view.conditions.cross_session.value = True
    view.tabs.value = "Worst queries"
    worst = settled(view).sections["Worst queries"]
    worst.open(3)
    search_view = worst.opened.children[1]
    assert {clip % 2 for clip in search_view.feedback.grid.ids} == {0}
    evaluated = ps.evaluation.Experiment(collection, "strict", cross_session=True).runs(queries=[3])
    live = ps.evaluation.history(search_view.search, "strict").query("modality == 'both' and learning")
    assert live["ap"].iloc[0] == evaluated["ap"][0]


def test_tuning_loads_what_it_saved_for_other_features(cast, tmp_path):
    both = cast.with_features("mine", face=cast.vectors("face"), gait=cast.vectors("voice")).with_features("paper")
    saved = widgets.TuningView(both, ps.Settings(C={"gait": 3}, dimensions=5, rounds=1), features="mine")
    saved.controls["modality"].value = "gait"
    settled(saved).settings.save(tmp_path / "settings.json")
    loaded = widgets.TuningView(both, ps.Settings(rounds=0))
    loaded._load(tmp_path / "settings.json")
    assert settled(loaded).trial == saved.trial
    assert settled(widgets.TuningView(both, ps.Settings.load(tmp_path / "settings.json"))).trial == saved.trial


def test_the_check_plays_a_clip_and_its_intervals_follow_the_answers(own):
    with (
        browsing.chromium() as browser,
        browsing.demo(own.path) as server,
        visit(browser, server.page("search.ipynb")) as page,
    ):
        drawn(page)
        press(page, "Check")
        expect(page.locator(".ps-check video")).to_be_visible()
        for count in (1, 2):
            press(page, "✕ Different")
            expect(page.get_by_text(f"{count} answer")).to_be_visible()
        expect(page.get_by_text("clips that were found: ")).to_contain_text("% to ")
        page.locator(".ps-check").get_by_role("button", name="Undo").click()
        expect(page.get_by_text("1 answer so far")).to_be_visible()
        assert not errors(page)
