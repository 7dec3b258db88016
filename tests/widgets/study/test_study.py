"""A class study, with the host's view and the visitors' on one board."""

import io
from dataclasses import replace

import pandas as pd
import pytest
from views import click, descendants, vectors

import personsearch as ps
from personsearch import evaluation
from personsearch_widgets import HostView, StudyView
from personsearch_widgets.study.board import Board


@pytest.fixture
def host(cast, tmp_path):
    view = HostView(cast, Board(str(tmp_path), shared=True))
    view.query.value, view.rounds.value, view.controls.modality.value, view.controls.page.value = 7, 2, "voice", 10
    return view


def visitor(host, code):
    return StudyView(host.collection, replace(host.board, visitor=code, host=False))


def mark(view, wrong=0):
    """A whole page, of which the first few wrongly."""
    truth = evaluation.answers(view.search)
    view.feedback.grid.marks = {
        clip: bool(truth[clip]) != (at < wrong) for at, clip in enumerate(view.feedback.grid.ids)
    }
    view.feedback.refine()


def test_a_faultless_visitor_equals_the_simulated_user_and_mistakes_are_counted(host, cast):
    careful, careless = visitor(host, "a1b2c3"), visitor(host, "d4e5f6")
    assert careful.feedback is None
    click(host, "Start the study")
    for view, wrong in [(careful, 0), (careless, 3)]:
        view.follow()
        assert view.feedback.grid.ids == cast.search(7, "voice", page=10).page().index.tolist()
        mark(view, wrong)
    mark(careful)
    assert "finished" in careful.state.value and careful.feedback not in descendants(careful)
    host.show()
    text = next(found for found in descendants(host) if getattr(found, "filename", "") == "study.csv").make()
    rows = pd.read_csv(io.StringIO(text)).set_index(["user", "round"])
    same = ["ap_paper", "nar_paper", "ap_strict", "nar_strict", "shown", "relevant", "irrelevant"]
    assert rows.loc["visitor 1", same].equals(rows.loc["simulated", same])
    assert rows.loc[("visitor 2", 1), ["wrong_yes", "wrong_no"]].sum() == 3
    assert "a1b2c3" not in text and "time" not in rows and host.state.value == "Study 1: 2 joined, 1 finished"
    traces = {trace.name: trace.y for trace in host.plots["ap"].figure.data}
    assert list(traces["The class"]) == pytest.approx(
        rows.drop("simulated")["ap_paper"].groupby("round").mean().tolist()
    )
    assert list(traces["Simulated user"]) == pytest.approx(rows.loc["simulated", "ap_paper"].tolist())


def test_the_answers_are_hidden_until_the_host_shows_them(host):
    host.start()
    view = visitor(host, "a")
    assert view.curves is None and not {view.feedback.simulate, view.feedback.reveal} & set(descendants(view))
    mark(view)
    assert not any(tile["place"] for tile in [*view.example.tiles, *view.feedback.grid.tiles])
    view.feedback.grid.marks = waiting = {view.feedback.grid.ids[0]: False}
    host.hidden.value = False
    view.follow()
    assert {view.feedback.simulate, view.curves} <= set(descendants(view)) and view.feedback.grid.marks == waiting
    mark(view)
    assert host.table().query("user != 'simulated'")["answers_hidden"].tolist() == [True, True, False]


def test_a_reload_carries_on_an_undo_withdraws_and_an_ended_study_takes_nothing(host):
    host.start()
    mark(first := visitor(host, "a"), wrong=2)
    again = visitor(host, "a")
    assert again.feedback.grid.ids == first.feedback.grid.ids and len(host.table()) == 3 + 2
    again.feedback.undo.click()
    assert len(host.table()) == 3 + 1
    click(host, "End the study")
    mark(again)
    assert len(host.table()) == 3 + 1 and again.state.value == "The study has ended."
    host.query.value = 9
    host.start()
    again.follow()
    assert again.search.query == 9 and host.table().groupby("study")["query"].first().to_dict() == {1: 7, 2: 9}


def test_a_second_tab_catches_up_and_writes_over_nothing_and_a_reload_keeps_waiting_marks(host):
    host.start()
    first, second = visitor(host, "a"), visitor(host, "a")
    mark(first)
    before = host.table()
    mark(second, wrong=3)
    assert host.table().equals(before) and "Round 2 of 2" in second.state.value
    assert second.feedback.grid.ids == first.feedback.grid.ids
    second.feedback.grid.marks = waiting = {second.feedback.grid.ids[1]: True}
    assert visitor(host, "a").feedback.grid.marks == waiting


def test_the_host_sees_the_query_and_true_counts_and_a_visitor_can_run_out_of_clips(tmp_path):
    host = HostView(vectors([4, 3]), Board(str(tmp_path), shared=True))
    host.rounds.value = 4
    for _ in range(2):
        click(host, "Start the study")
    assert len(host.board.studies()) == 1 and host.example.ids == [0] and "4 rounds" in host.about.value
    view = visitor(host, "a")
    for _ in range(2):  # the three right clips are passed over both times
        view.feedback.grid.marks = {next(clip for clip in view.feedback.grid.ids if clip > 3): False}
        view.feedback.refine()
    mark(view)
    host.show()
    assert "finished" in view.state.value and host.state.value.endswith("1 finished")
    rows = host.table().query("user != 'simulated'")
    assert rows["overlooked"].sum() == 3 and set(rows["rounds"]) == {4}
    assert ps.Settings.from_json(rows["settings"].iloc[0]).rounds == 4


def test_only_the_host_sets_a_study_and_it_needs_labels(host):
    host.start()
    board = replace(host.board, host=False)
    for call in (lambda: HostView(host.collection, board), lambda: board.post(board.study)):
        with pytest.raises(ps.InputError, match="host"):
            call()
    unlabelled = HostView(vectors([3, 3], person=None), host.board)
    assert "against labels" in unlabelled.children[1].value
