"""Figures show the numbers of their tables, keep cases apart, and take users' text as text."""

import html

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import personsearch as ps
from personsearch import evaluation, figures
from personsearch.figures import parts

MARKUP = "<b>$x$ & %{y}_#~^\\"


@pytest.fixture(scope="module")
def experiment():
    random, person = np.random.default_rng(0), np.arange(4).repeat(4)
    face, voice = random.normal(size=(2, 4, 5))[:, person] + random.normal(size=(2, 16, 5))
    collection = ps.Collection.from_vectors(face, voice, person=person)
    return evaluation.Experiment(collection, "strict", settings=ps.Settings(page=3, rounds=2))


def named(figure):
    """The traces that have a name, as (name as shown, trace)."""
    return [(html.unescape(trace.name), trace) for trace in figure.data if trace.name]


def test_rounds_has_a_panel_for_each_modality_and_a_curve_for_each_learner(experiment):
    table = experiment.table()
    figure = figures.rounds(table, "nar")
    assert [y for _, trace in named(figure) for y in trace.y] == [
        y for learner in table["learner"].unique() for y in table.loc[table["learner"] == learner, "nar"]
    ]
    assert [trace.xaxis for name, trace in named(figure) if name == "SVM"] == ["x", "x2", "x3"]
    assert "voice" in figure.layout.xaxis2.title.text and figure.layout.title.subtitle.text == "strict protocol"
    assert len({(name, trace.marker.symbol) for name, trace in named(figure)}) == 3
    assert sum(trace.showlegend for trace in figure.data) == 3


def test_systems_and_other_modalities_are_kept_apart_and_strict_shows_its_control(experiment):
    table = experiment.table("face", "svm").assign(modality=MARKUP)
    table = pd.concat([table.assign(system=MARKUP), table.assign(system="low", ap=0.25)])
    curves = dict(named(figure := figures.rounds(table)))
    assert set(curves["low"].y) == {0.25} and list(curves["low: no learning"].y) == list(table["control_ap"][3:])
    assert MARKUP in curves and not any(sign in figure.layout.title.text for sign in ("<", "$", "%{"))
    assert [name for name, _ in named(figures.learners(table))] == [MARKUP, "low"]
    history = evaluation.history(experiment.collection.search(0)).replace({"modality": {"face": "clothing"}})
    assert "clothing" in dict(named(figures.history(history)))


def test_fusion_rules_are_curves_of_their_own_only_where_they_were_compared(experiment):
    assert len(named(figures.rounds(experiment.table("both", ["none", "svm"], ["sum", "max"])))) == 4
    table = evaluation.by_fusion(experiment, ["sum", "max"])
    svm, rows = dict(named(figures.fusion_rules(table)))["SVM"], table.query("learner == 'svm'")
    assert svm.y + svm.error_y.array == pytest.approx(rows["ap_high"].to_numpy())


def test_the_other_reports_are_drawn_as_they_stand(experiment):
    sizes, effort = evaluation.by_page_size(experiment, [2, 4], modalities=["face"]), evaluation.effort(experiment)
    assert list(dict(named(figures.page_size(sizes)))["SVM"].y) == list(sizes.query("learner == 'svm'")["ap"])
    assert list(figures.effort(effort).data[0].x) == [effort["minutes_by_hand"][0], *effort["minutes"][::-1]]
    curves, worst = evaluation.precision_recall(experiment), evaluation.worst_queries(experiment)
    assert [y for trace in figures.precision_recall(curves).data for y in trace.y] == list(curves["precision"])
    assert list(figures.worst_queries(worst).data[1].y) == list(worst["ap"])
    by_hand = dict(named(figures.recall(experiment.table("both", "svm"), clips=16)))["By hand"]
    assert by_hand.y[1] == pytest.approx(by_hand.x[1] / 15)
    with pytest.raises(ps.InputError, match="such as effort returns"):
        figures.effort(sizes)


def test_a_sweeps_cells_lead_back_to_their_rows(experiment):
    sweep = evaluation.sweep(experiment, {"sigma": [None, 8], "C": [0.1, 1, 10]})
    figure = figures.sweep(sweep)
    row = sweep.table.loc[figure.data[0].customdata[1][2]]
    assert (row["sigma"], row["C"], row["ap_choose"]) == (8, 10, pytest.approx(figure.data[0].z[1][2]))
    assert figure.layout.yaxis.ticktext == ("default", "8")
    one = sweep.table.query("sigma == 8").drop(columns="sigma")
    assert list(figures.sweep(one).data[1].y) == list(one["ap_report"])


def test_a_det_curve_crosses_the_diagonal_at_the_equal_error_rate():
    genuine = np.arange(4000) % 2 == 0
    scores = np.random.default_rng(0).normal(2.0 * genuine)
    face = figures.det(pd.DataFrame({"genuine": genuine, "face": scores, "voice": scores, "both": scores})).data[1]
    assert ndtr(np.interp(0, face.x - face.y, face.x)) == pytest.approx(ndtr(-1), abs=0.02)


def test_a_clip_with_one_opinion_lies_on_the_edge_and_one_with_none_is_left_out():
    scores = {"face_score": [0, 1, 2, np.nan], "voice_score": [0, 1, np.nan, np.nan], "score": [-1, 1, 2, np.nan]}
    figure = figures.opinions(pd.DataFrame(scores).assign(accepted=[False, True, True, False]))
    assert [list(trace.customdata) for trace in figure.data[:2]] == [[0], [2, 1]]
    assert figure.data[1].x[0] == figure.layout.xaxis.range[0]


def test_a_timeline_has_a_row_for_each_person_in_each_file():
    rows = [(MARKUP, 0, 5, "Ada", True, True), (MARKUP, 5, 9, None, True, False), ("b", 2, 3, "Ada", False, True)]
    table = pd.DataFrame(rows, [7, 7, 3], ["file", "start", "end", "person", "seen", "heard"])
    lanes = dict(named(figure := figures.timeline(table)))
    assert [html.unescape(name.text) for name in figure.layout.annotations] == [
        f"{MARKUP} · Ada",
        f"{MARKUP} · unknown",
        "b · Ada",
    ]
    assert list(lanes["heard"].customdata) == [0, 2] and list(lanes["seen"].base + lanes["seen"].x) == [5, 9]
    assert "<b>$" not in str(figure.to_dict()) and not named(figures.timeline(table[:0]))


def test_latex_has_every_case_and_no_command_from_a_name(experiment):
    table = evaluation.table_one(experiment)
    rows = [row for row in figures.latex(table.assign(system=["a", MARKUP, "c"] * 3)).splitlines() if " & " in row]
    assert len(rows) == 10 and {row.count(" & ") for row in rows} == {6}
    last = table.iloc[-1]
    ap, nar = (f"{last[name]:.3f} ({last[f'{name}_low']:.3f} to {last[f'{name}_high']:.3f})" for name in ("ap", "nar"))
    assert f"SVM & {ap} & {nar} & 0.991 & 0.001" in rows[-1]
    assert r"\$x\$ \& \%\{y\}\_\#\textasciitilde{}\textasciicircum{}\textbackslash{}" in rows[2]


def test_an_hour_of_spectrogram_is_small_and_keeps_a_click():
    values = np.zeros((8, 180_000), np.float32)
    values[5, 90_001] = 1
    cells = parts.heatmap(values, (0, 3600), (0, 1), "", "heat")
    ((row, column),) = np.argwhere(cells["z"])
    assert cells["z"].size < 10_000 and row == 5 and cells["x0"] + column * cells["dx"] == pytest.approx(1800, abs=3)


def test_a_histogram_gives_shares_of_the_known_values():
    bars = parts.histogram([0.5, 0.6, 1.5, 1.7, 1.8, np.nan], [0, 1, 2])
    assert (list(bars["x"]), list(bars["y"]), bars["width"]) == ([0.5, 1.5], [0.4, 0.6], 1)
