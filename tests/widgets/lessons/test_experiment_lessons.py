"""The widgets of the lessons on evaluation and tuning: what the prose claims must hold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from views import settled, vectors

import personsearch as ps
from personsearch_widgets import TuningView
from personsearch_widgets.lessons import experiment_exercises as exercises
from personsearch_widgets.lessons.protocols import ProtocolLab, Uncertainty
from personsearch_widgets.lessons.ranking import RankingLab
from personsearch_widgets.lessons.tuning import KernelLab, WinnersCurse, best_of_many, clear_difference


def test_the_solution_of_the_ranking_task_solves_it():
    lab = RankingLab(vectors([2, 2], person=None))
    assert (lab.ap, lab.nar) == pytest.approx(((1 + 2 / 4 + 3 / 6 + 4 / 10) / 4, (21 - 10) / 48))
    hits, others = np.flatnonzero(lab.relevant).tolist(), np.flatnonzero(~lab.relevant).tolist()
    task = exercises.split_the_measures(lab)
    task.check()
    assert task.right is False
    lab.tiles.order = [*hits[:3], *others, hits[3]]
    task.check()
    assert task.right


def test_the_parrot_gains_under_the_paper_protocol_alone():
    lab = ProtocolLab(vectors([6] * 6))
    lab.controls["page"].value = 5
    ap = settled(lab).ap
    assert ap["paper", "Parrot"] > ap["paper", "No learning"] + 0.1
    assert ap["strict", "Parrot"] == pytest.approx(ap["strict", "No learning"])


def test_the_narrowest_kernel_memorises_the_marks(cast):
    lab = KernelLab(cast)
    lab.controls["sigma"].index = 0
    assert settled(lab).marked_ap == 1
    assert lab.unseen_ap < 0.9


@given(st.integers(1, 6))
def test_the_best_of_equally_good_settings_is_all_luck(choosers):
    ap = np.random.default_rng(choosers).normal(size=(16, 12))
    ap -= ap.mean(axis=1, keepdims=True)
    claimed, real = best_of_many(ap, choosers)
    assert claimed[0] == pytest.approx(0) and real[0] == pytest.approx(0)
    assert (np.diff(claimed) > 0).all() and real[-1] < 0


def test_a_setting_that_is_better_for_everyone_keeps_its_promise():
    claimed, real = best_of_many(np.arange(4.0)[:, None] + np.zeros(6), 2)
    assert claimed[-1] == real[-1] == 3


def test_the_tuning_task_needs_a_fair_and_clear_difference():
    view = TuningView(vectors([4] * 12), ps.Settings(page=3, rounds=2))
    view.pin()
    assert not clear_difference(settled(view))[0]
    view.controls["modality"].value = "voice"
    assert clear_difference(settled(view))[0]
    view.controls["rounds"].value = 0
    assert not clear_difference(settled(view))[0]


@pytest.mark.parametrize("lesson", [ProtocolLab, Uncertainty, KernelLab, WinnersCurse])
def test_lessons_run_on_four_clips_and_ask_for_labels(lesson):
    settled(lesson(vectors([2, 2], voice=False)))
    assert "no labels" in lesson(vectors([2, 2], person=None)).error
