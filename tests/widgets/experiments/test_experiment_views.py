"""The evaluation and tuning views, driven from Python. They must show what the plain functions compute."""

import json
import math
from urllib.parse import urlencode

import numpy as np
import pytest
import pytrec_eval
from sklearn.svm import SVC
from views import click, request, settled, vectors

import personsearch as ps
from personsearch import evaluation
from personsearch.retrieval import DEFAULT_LEARNER
from personsearch_widgets import EvaluationView, OcclusionView, QueryPicker, SearchView, TuningView, VerificationView
from personsearch_widgets.clips.clip_map import ClipMap
from personsearch_widgets.common.background import Cancelled
from personsearch_widgets.common.plot import Plot
from personsearch_widgets.common.table import Table


def figures(widget):
    if isinstance(widget, Plot | Table):
        yield widget
    for child in getattr(widget, "children", ()):
        yield from figures(child)


def final(collection, protocol, settings, modality="both"):
    rows = ps.evaluate(
        collection, protocol, settings=settings, modality=modality, learner=settings.learner or DEFAULT_LEARNER
    )
    return rows.iloc[-1]


@pytest.fixture(scope="module")
def small():
    return vectors([4] * 5, session=[0, 1] * 10)


@pytest.mark.parametrize(("protocol", "voice"), [("paper", False), ("strict", True)])
def test_every_section_names_its_protocol_and_has_no_gaps(protocol, voice):
    view = EvaluationView(vectors([3, 3, 2, 1], voice=voice), ps.Settings(page=2, rounds=2), protocol)
    for name in view.tabs.options:
        view.tabs.value = name
        shown = list(figures(settled(view).body))
        assert shown or name in ("Export", "By group")  # these labels have no groups
        for figure in shown:
            assert f"{protocol} protocol" in figure.note and "custom features · all 8 queries" in figure.note
            assert figure.figure.data if isinstance(figure, Plot) else figure.frame.notna().all(axis=None)
    assert "1 of the 9 clips cannot be queries" in view.remarks.value


def test_table_one_follows_the_conditions(small):
    view = EvaluationView(small, ps.Settings(page=5, rounds=2))
    conditions = view.conditions
    conditions.protocol.value, conditions.attention.value, conditions.mistakes.value = "strict", 0.5, 0.1
    conditions.cross_session.value = True
    table = settled(view).sections["Table I"].table
    rows = ps.evaluate(small, "strict", 2, 5, user=evaluation.User(0.5, 0.1), cross_session=True).query("round == 2")
    assert sorted(table.frame["AP"]) == pytest.approx(sorted(rows["ap"]))
    assert "cross-session, 50% of clips marked, 10% mistakes" in table.note


def test_the_exported_files_give_the_shown_ap(small):
    view = EvaluationView(small, ps.Settings(page=3, rounds=1), "strict")
    view.tabs.value = "Export"
    export = settled(view).sections["Export"]
    qrels = pytrec_eval.parse_qrel(export.files["qrels.txt"].splitlines())
    scores = pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(
        pytrec_eval.parse_run(export.files["run.txt"].splitlines())
    )
    assert export.note.value.endswith(f"AP {np.mean([query['map'] for query in scores.values()]):.4f}")


@pytest.mark.parametrize("view", [EvaluationView, TuningView])
@pytest.mark.parametrize(
    ("collection", "cause"),
    [
        (lambda: vectors([3, 3], person=None), "no labels"),
        (lambda: vectors([5]), "second person"),
        (lambda: vectors([1, 1, 1]), "two clips"),
    ],
)
def test_a_collection_that_cannot_be_scored_says_why(view, collection, cause):
    assert cause in view(collection()).error


def test_a_split_without_sessions_says_why_and_recovers():
    view = settled(EvaluationView(vectors([2, 2])))
    assert "shows all 4 clips at once" in view.remarks.value
    view.conditions.cross_session.value = True
    view.work.wait()
    assert "session column" in view.error
    view.conditions.cross_session.value = False
    settled(view)


def test_only_the_last_move_is_shown_and_it_ends_on_all_queries():
    collection = vectors([5] * 6)
    view = settled(TuningView(collection, ps.Settings(page=5, rounds=2)))
    before = view.scores.ap.value
    for penalty in (0.01, 1000, 0.1):
        view.controls["C"].value = penalty
    view.controls["p"].value = math.inf
    expected = final(collection, "strict", ps.Settings(C=0.1, p=math.inf, page=5, rounds=2))
    assert before != settled(view).scores.ap.value == f"AP {expected['ap']:.3f}"
    assert view.scores.nar.value == f"NAR {expected['nar']:.3f}"
    assert "all 30 queries" in view.scores.charts["ap"].note


def test_settings_between_the_steps_survive_the_controls(small):
    settings = ps.Settings(learner="gaussian", fusion="min", C=7, sigma=0.123, shrinkage=0.33, page=7, block=(3, 3))
    view = TuningView(small)
    view.settings = settings
    assert view.settings == eval(view.python.value.partition(" = ")[2]) == settings
    assert view.controls["C"].disabled and not view.controls["shrinkage"].disabled


def test_a_pin_is_compared_with_the_present_and_can_be_restored(small):
    view = TuningView(small, ps.Settings(page=3, rounds=2))
    view.pin()
    view.controls["modality"].value = "voice"
    (pin,) = settled(view).scores.table.frame.to_dict("records")
    both, voice = (final(small, "strict", view.settings, modality)["ap"] for modality in ("both", "voice"))
    assert (pin["Differs from now in"], pin["AP"]) == ("modality both", pytest.approx(both))
    assert pin["AP against now, paired"].startswith(f"{both - voice:+.3f}")
    view.restore(1)
    assert settled(view).controls.modality == "both"


def test_the_kernel_sweep_fits_any_scale_and_its_cells_set_the_controls():
    sweeps = []
    for scale in (1, 1000):
        view = TuningView(vectors([3] * 4, scale), ps.Settings(page=3, rounds=1))
        view.sweeps["kernel"].button.click()
        sweeps.append(settled(view).sweeps["kernel"].sweep.table)
    assert np.allclose(sweeps[0]["ap"], sweeps[1]["ap"], atol=0.02)
    request(view.sweeps["kernel"].chart, "pick", trace=0, point=[1, 2])
    assert settled(view).scores.ap.value == f"AP {sweeps[1]['ap'][8]:.3f}"
    assert (view.settings.sigma, view.settings.C) == tuple(sweeps[1].loc[8, ["sigma", "C"]])


def test_more_eigenfaces_than_clips_uses_all_and_rebuilds_the_face(cast):
    view = settled(TuningView(cast, ps.Settings(learner="none", dimensions=400, rounds=0)))
    assert f"only {cast.clips['has_face'].sum() - 1} eigenfaces" in view.remarks.value
    assert view.eigenfaces.variance.note.endswith("100%")


def test_modern_features_have_no_eigenface_controls(real):
    view = settled(TuningView(real("javanese", "modern"), ps.Settings(rounds=1)))
    assert view.groups["Paper features"].layout.display == view.eigenfaces.box.layout.display == "none"
    assert sorted(view.maps.maps) == ["face", "voice"]


def test_the_map_rings_the_support_vectors_of_the_real_svm(small):
    space, marked = small.space(), np.arange(16)
    clip_map = ClipMap(space, "face")
    clip_map.show_search(0, marked[1:4], marked[4:], ps.Settings(learner="svm", C=5, sigma=30))
    model = SVC(C=5, gamma=1 / 60, class_weight="balanced").fit(space.face[marked], marked < 4)
    (rings,) = (trace for trace in clip_map.figure.data if trace.name.startswith("support"))
    assert 0 < len(model.support_) < len(marked)
    assert np.array_equal(rings.x, clip_map.places[np.sort(model.support_), 0])


def test_the_page_size_follows_the_protocol_until_the_user_chooses_one(small):
    view = EvaluationView(small)
    view.conditions.protocol.value = "strict"
    assert "strict protocol, 10 × 3" in settled(view).sections["Table I"].table.note
    view.sizes["page"].value = 5
    view.conditions.protocol.value = "paper"
    assert "paper protocol, 5 × 3" in settled(view).sections["Table I"].table.note


def test_a_perfect_collection_says_so_and_a_sweep_of_ties_chooses_its_middle():
    collection = ps.Collection.from_vectors(np.eye(4).repeat(3, axis=0), person=np.arange(4).repeat(3))
    assert "Perfect" in settled(TuningView(collection)).scores.gain_note.value
    assert evaluation.tune(collection, {"C": [0.01, 1, 100]}).best.C == 1


def test_tuning_names_its_features_and_takes_only_a_query_as_its_example():
    view = settled(TuningView(vectors([2, 2, 8], person=["a", "a", "b", "b", *[None] * 8]), ps.Settings(page=2)))
    assert view.conditions.features.value == "custom" and view.conditions.features.layout.display is None
    another = view.example.children[1].children[2]
    for _ in range(8):
        another.click()
        assert settled(view).example.value < 4


@pytest.fixture(scope="module")
def three(small):
    clothing = np.random.default_rng(1).normal(size=(20, 4)) + 2 * np.arange(20)[:, None] // 4
    return small.with_features("mine", face=small.vectors("face"), voice=small.vectors("voice"), clothing=clothing)


def test_every_section_follows_the_modalities_of_the_features(three):
    collection = three.with_features("gait", gait=three.vectors("clothing")).with_features("mine")
    view = EvaluationView(collection, ps.Settings(page=2, rounds=1, weights={"clothing": 2}), "strict")
    for features, modalities in ("mine", ["voice", "face", "clothing", "both"]), ("gait", ["gait", "both"]):
        view.conditions.features.value = features
        for name in view.tabs.options:
            view.tabs.value = name
            assert all(f"{features} features" in figure.note for figure in figures(settled(view).body))
        table = view.sections["Table I"]
        assert list(table.table.frame["Modality"].unique()) == modalities and "nan" not in table.latex
        assert len(table.charts.box.children) == len(modalities) == len(view.case["modality"].options)


def test_weights_kernels_and_one_modalitys_settings_are_scored(three):
    view = TuningView(three, start := ps.Settings(page=3, rounds=1))
    moves = {"weights__clothing": 4, "C": 1, "scope": "face", "kernel": "linear", "dimensions": 2, "learner": "svm"}
    for name, value in moves.items():
        view.controls[name].value = value
    own = {"kernel": {"face": "linear"}, "dimensions": {"face": 2}, "learner": {"face": "svm"}}
    assert view.settings == start.replace(weights={"clothing": 4}, C=1, **own)
    assert settled(view).scores.ap.value == f"AP {final(three, 'strict', view.settings)['ap']:.3f}"
    assert view.controls["sigma"].disabled and sorted(view.maps.maps) == ["clothing", "face", "voice"]
    view.controls["scope"].value = "voice"
    assert view.controls["kernel"].value == "rbf" and view.controls["weights__voice"].value == 1
    view.controls["fusion"].value = "early"
    assert settled(view).scores.ap.value == f"AP {final(three, 'strict', view.settings)['ap']:.3f}"
    view.conditions.features.value = "custom"
    assert settled(view).settings.weights is None and list(view.controls.weights) == ["weights__face", "weights__voice"]
    view.controls["weights__face"].value = 2
    view.controls["fusion"].value = "adaptive"
    assert settled(view).settings.weights is None and view.controls["weights__face"].disabled


def test_using_a_sweep_changes_only_what_was_swept(three):
    view = TuningView(three, start := ps.Settings(page=3, rounds=1))
    sweeps = [view.sweeps[name] for name in ("weights", "dimensions")]
    for sweep in sweeps:
        sweep.button.click()
        settled(view)
    view.controls["C"].value = 100
    for sweep in sweeps:
        click(sweep.box, "Use the chosen setting")
    assert [list(sweep.sweep.choice) for sweep in sweeps] == [["weights__voice", "weights__clothing"], ["dimensions"]]
    assert settled(view).settings == start.replace(C=100, **sweeps[0].sweep.choice, **sweeps[1].sweep.choice)


def test_a_sweep_that_is_cut_short_says_so_and_goes_on_as_it_began():
    view = settled(TuningView(collection := vectors([10] * 5), start := ps.Settings(page=3, rounds=0)))
    sweep = view.sweeps["weights"]
    sweep.ask(view.conditions.experiment(start), "both", "both")

    def stop_after_the_first_result(*_):
        if sweep.conclusion.value:
            raise Cancelled

    with pytest.raises(Cancelled):
        sweep.run(stop_after_the_first_result)
    view.controls["p"].value = 1
    assert "cut short" in sweep.warning.value and "24 of 50 queries" in sweep.warning.value
    assert sweep.unfinished.layout.display is None
    click(sweep.box, "Go on with the sweep")
    settled(view)
    whole = evaluation.tune(collection, {"weights__voice": list(sweep.sweep.table["weights__voice"])}, settings=start)
    assert sweep.sweep.table.equals(whole.table) and sweep.unfinished.layout.display == "none"


@pytest.mark.parametrize("state", ["{", "[1]", '{"protocol":"x","trials":[]}', '{"trials":[["gone","both",{}]]}'])
def test_an_address_that_does_not_fit_is_said_so(small, monkeypatch, state):
    monkeypatch.setenv("HTTP_PERSONSEARCH_VISIT", json.dumps({"index": "any"}))
    monkeypatch.setenv("QUERY_STRING", urlencode({"state": state}))
    view = settled(TuningView(small, ps.Settings(rounds=0), linked=True))
    said = "link was cut short" if state == "{" else "address could not be used"
    assert said in view.remarks.value and view.settings == ps.Settings(rounds=0)


def test_the_python_on_the_page_runs_or_says_why_not(small):
    view = TuningView(small, ps.Settings(learner=SVC(C=3), rounds=1, page=3))
    exec(view.python.value, names := {"ps": ps})
    assert names["settings"].learner.C == 3
    view.settings = ps.Settings(fusion=lambda face, voice: face, rounds=0)
    assert settled(view).python.value.startswith("# The fusion is a lambda")


def test_a_worst_query_opens_under_its_protocol_and_there_may_be_none(small):
    view = EvaluationView(small, ps.Settings(page=3, rounds=1), "strict")
    view.tabs.value = "Worst queries"
    worst = settled(view).sections["Worst queries"]
    worst.open(worst.table.frame.index[0])
    assert worst.opened.children[1].curves.protocol.value == "strict" and not worst.none.value
    view = EvaluationView(ps.Collection.from_vectors(np.eye(4).repeat(3, axis=0), person=np.arange(4).repeat(3)))
    view.tabs.value = "Worst queries"
    worst = settled(view).sections["Worst queries"]
    assert "none is worst" in worst.none.value and worst.table.layout.display == "none"


def test_the_search_page_and_the_inspections_work_on_own_features_of_a_subset(cast):
    part = cast.subset(cast.clips.sort_values("person").index[:20][::-1])
    mine = part.with_features("mine", voice=lambda clip: clip.mfcc.std(axis=0), gait=np.eye(20))
    for view in SearchView(mine), QueryPicker(mine, print), OcclusionView(mine), VerificationView(mine):
        assert not view.error and view.children[1:]
    assert SearchView(mine).search.features == "mine"
