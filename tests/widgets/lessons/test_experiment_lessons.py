"""The widgets of the lessons on evaluation and tuning: what the prose claims must hold."""

import numpy as np
import pytest
from course import Lesson, passes
from views import settled, vectors

import personsearch as ps
from personsearch_widgets import TuningView
from personsearch_widgets.lessons.tuning import KernelLab, clear_difference


def test_the_solution_of_the_ranking_task_solves_it():
    lesson = Lesson(7, vectors([2, 2], person=None))
    lab = lesson("lab")
    assert (lab.ap, lab.nar) == pytest.approx(((1 + 2 / 4 + 3 / 6 + 4 / 10) / 4, (21 - 10) / 48))
    hits, others = np.flatnonzero(lab.relevant).tolist(), np.flatnonzero(~lab.relevant).tolist()
    task = lesson("split_the_measures")
    for order in [*hits, *others], [*others, *hits], [*hits[:2], *others, *hits[2:]]:
        lab.tiles.order = order
        assert task.right is None and not passes(task)
    lab.tiles.order = [*hits[:3], *others, hits[3]]
    assert passes(task)


def test_the_parrot_gains_under_the_paper_protocol_alone():
    lab = Lesson(7, vectors([6] * 6))("protocols")
    lab.controls["page"].value = 5
    paper, strict = ({line.name: line.y[-1] for line in chart.figure.data} for chart in settled(lab).charts.children)
    assert paper["Parrot"] > paper["No learning"] + 0.1
    assert strict["Parrot"] == pytest.approx(strict["No learning"])


def test_people_are_worth_less_than_their_queries(cast):
    over_people, over_queries = settled(Lesson(7, cast)("uncertainty")).charts.children[0].figure.layout.shapes[:2]
    assert over_people.y0 < over_queries.y0 < over_queries.y1 < over_people.y1


def test_the_narrowest_kernel_memorises_the_marks(cast):
    lab = KernelLab(cast)
    usual = settled(lab).unseen_ap
    lab.controls["sigma"].index = 0
    assert settled(lab).marked_ap == 1
    assert lab.unseen_ap < usual


@pytest.mark.parametrize("choosers", [1, 6])
def test_the_best_of_equally_good_settings_is_all_luck(choosers):
    ap = np.random.default_rng(choosers).normal(size=(16, 12))
    ap -= ap.mean(axis=1, keepdims=True)
    claimed, real = Lesson(8)["best_of_many"](ap, choosers)
    assert [claimed[0], real[0]] == pytest.approx([0, 0], abs=0.05)
    assert (np.diff(claimed) > 0).all() and real[-1] < 0


def test_a_setting_that_is_better_for_everyone_keeps_its_promise():
    claimed, real = Lesson(8)["best_of_many"](np.arange(4.0)[:, None] + np.zeros(6), 2)
    assert claimed[-1] == real[-1] == 3


def test_the_tuning_task_needs_a_fair_and_clear_difference():
    view = TuningView(vectors([4] * 12), ps.Settings(page=3, rounds=2))
    view.pin()
    assert not clear_difference(settled(view))[0]
    view.controls["modality"].value = "voice"
    assert clear_difference(settled(view))[0]
    view.controls["rounds"].value = 0
    assert not clear_difference(settled(view))[0]


@pytest.mark.parametrize(("number", "key"), [(7, "protocols"), (7, "uncertainty"), (8, "kernel"), (8, "winners")])
def test_lessons_run_on_six_clips_and_ask_for_labels(number, key):
    settled(Lesson(number, vectors([2, 2, 2], voice=False))(key))
    unlabelled = Lesson(number, vectors([2, 2], person=None))(key)
    unlabelled.work.wait()
    assert "no labels" in unlabelled.error
