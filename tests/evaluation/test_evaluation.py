"""Measures against worked cases and trec_eval, and experiments against searches done through the public interface."""

import io

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import personsearch as ps
from personsearch import evaluation as ev
from personsearch.errors import InputError
from personsearch.evaluation import libsvm
from personsearch.retrieval import DEFAULT_LEARNER, Settings
from personsearch.retrieval.svm import solve_with_svc

SMALL = Settings(page=6, rounds=3)


def collection_of(counts=(5,) * 8, noise=1.5, gaps=True, names=None):
    random = np.random.default_rng(1)
    person = random.permutation(np.repeat(np.arange(len(counts)), counts))
    face, voice = (
        random.normal(size=(len(counts), size))[person] + noise * random.normal(size=(len(person), size))
        for size in (12, 6)
    )
    if gaps:
        face[1::9] = voice[2::7] = np.nan
    return ps.Collection.from_vectors(face=face, voice=voice, person=names or [f"p{k}" for k in person])


@pytest.fixture(scope="module")
def collection():
    return collection_of()


@pytest.mark.parametrize(
    ("ranking", "ap", "nar"),
    [
        ([1, 1, 0, 0, 0], 1, 0),
        ([0, 0, 0, 1, 1], (1 / 4 + 2 / 5) / 2, (4 + 5 - 3) / (5 * 2)),
        ([1, 0, 1, 0, 0, 1], (1 + 2 / 3 + 3 / 6) / 3, (1 + 3 + 6 - 6) / (6 * 3)),
    ],
)
def test_measures_by_hand(ranking, ap, nar):
    assert ev.average_precision(ranking) == pytest.approx(ap)
    assert ev.normalized_average_rank(ranking) == pytest.approx(nar)


@given(st.lists(st.booleans(), min_size=1, max_size=40).filter(any))
def test_nar_of_a_ranking_and_its_reverse_add_up(ranking):
    total = ev.normalized_average_rank(ranking) + ev.normalized_average_rank(ranking[::-1])
    assert total == pytest.approx(1 - np.mean(ranking))


@pytest.mark.parametrize("ranking", [[], [0, 0], [0.3, 1], [[1, 0]]])
def test_what_is_no_ranking_is_refused(ranking):
    with pytest.raises(InputError):
        ev.average_precision(ranking)


@pytest.mark.parametrize("protocol", ev.PROTOCOLS)
def test_ap_and_precision_are_trec_evals(collection, protocol):
    experiment = ev.Experiment(collection, protocol, settings=Settings(page=3, rounds=2))
    referee = pytrec_eval.RelevanceEvaluator(
        pytrec_eval.parse_qrel(io.StringIO(ev.trec_qrels(experiment))), {"map", "iprec_at_recall"}
    )
    verdicts = referee.evaluate(pytrec_eval.parse_run(io.StringIO(ev.trec_run(experiment))))
    ours = ev.last_round(experiment.runs()).set_index("query")["ap"]
    assert {int(query): verdict["map"] for query, verdict in verdicts.items()} == pytest.approx(ours.to_dict())
    curve = ev.last_round(ev.precision_recall(experiment)).set_index("recall")["precision"]
    for recall in (0.0, 1.0):
        assert curve[recall] == pytest.approx(np.mean([v[f"iprec_at_recall_{recall:.2f}"] for v in verdicts.values()]))


@pytest.mark.parametrize("protocol", ["paper", "strict"])  # a user's search holds no clips out
@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"learner": "svm", "fusion": "early"},
        {"learner": "gaussian"},
        {"learner": "rocchio", "fusion": "min"},
        {"fusion": "adaptive"},
        {"learner": "none"},
    ],
)
def test_an_experiment_is_the_search_that_a_user_would_do(collection, protocol, choice):
    settings = SMALL.replace(**choice)
    runs = ev.Experiment(collection, protocol, settings=settings).runs(queries=[0, 1, 2])
    person = collection.clips["person"]
    for query, rows in runs.groupby("query"):
        search, shown, expected = collection.search(query, settings=settings), [], []
        for _ in range(settings.rounds + 1):
            order = list(search.ranking().index)
            scored = shown + [c for c in order if c not in [query, *shown]] if protocol == "strict" else order
            expected.append(ev.average_precision((person[scored] == person[query]).to_numpy(bool)))
            page = list(search.page(6).index) if protocol == "strict" else [c for c in order[:6] if c != query]
            relevant, irrelevant = ev.simulated_marks(search, page)
            search.mark(relevant=relevant, irrelevant=irrelevant)
            shown += page
        assert list(rows["ap"]) == pytest.approx(expected, abs=1e-12)
        live = ev.history(search, protocol).query("modality == 'both' and learning")
        assert list(live["ap"])[: len(expected)] == pytest.approx(expected[: len(live)], abs=1e-12)


def test_marking_only_the_hits_does_not_flatter_the_strict_curve(collection):
    search = collection.search(0)
    search.mark(relevant=ev.simulated_marks(search, search.page(39).index)[0])
    assert ev.history(search, "strict").query("modality == 'both'")["ap"].nunique() == 1


@pytest.mark.parametrize("labelled", [True, False])
def test_history_counts_the_clips_that_were_shown_and_says_when(collection, labelled):
    search = (collection if labelled else ps.Collection.from_vectors(collection.space().face)).search(0)
    page = tuple(search.page(10).index)
    search.mark(irrelevant=page[:1])
    vars(search.rounds[0]).update(shown=page, time=1e9)
    assert ev.history(search, "strict").query("round == 1")[["viewed", "time"]].eq([10, 1e9]).all(axis=None)


def test_history_without_labels_counts_marks():
    search = ps.Collection.from_vectors(face=np.eye(6)).search(0)
    search.mark(relevant=[1, 2], irrelevant=[3])
    assert ev.history(search)[["viewed", "found"]].to_numpy().tolist() == [[0, 0], [3, 2]]


def test_the_default_table_has_the_papers_cases(collection):
    table = ps.evaluate(collection, rounds=2, page=6)
    assert len(table) == 3 * 3 * 3 and not table.isna().any().any()
    assert dict(table.groupby("learner")["fusion"].first()) == {"none": "sum", "gaussian": "product", "svm": "sum"}
    assert (table["ap_low"] <= table["ap"]).all() and (table["ap"] <= table["ap_high"]).all()


def test_shuffled_labels_give_chance_under_strict_and_flatter_under_paper():
    names = list(np.random.default_rng(2).permutation(np.repeat(list("abcdefghijklmnopqrst"), 8)))
    shuffled = collection_of((8,) * 20, gaps=False, names=names)
    strict, paper = (ps.evaluate(shuffled, name, 2, 20, modality="both", learner="svm") for name in ("strict", "paper"))
    random = np.random.default_rng(3)
    chance = np.mean([ev.average_precision(random.permutation(159) < 7) for _ in range(1000)])
    assert strict["ap"].to_numpy() == pytest.approx(chance, abs=0.015)
    assert strict["nar"].to_numpy() == pytest.approx((1 - 7 / 159) / 2, abs=0.03)
    assert strict["control_ap"].nunique() == 1
    assert paper["ap"].iloc[-1] > paper["ap"].iloc[0] + 0.1


def test_imperfect_users_do_worse_and_repeatably(collection):
    def final(**user):
        return ps.evaluate(collection, settings=SMALL, modality="both", learner="svm", user=ev.User(**user))["ap"]

    assert final(attention=0).nunique() == 1
    assert final(mistakes=0.3).iloc[-1] < final().iloc[-1] > final(attention=0.3).iloc[-1]
    assert final(mistakes=0.3).equals(final(mistakes=0.3))


def test_cross_session_neither_shows_nor_scores_the_querys_session(cast):
    experiment = ev.Experiment(cast, "strict", settings=SMALL, cross_session=True)
    ranked = [int(line.split()[2]) for line in ev.trec_run(experiment, queries=[0]).splitlines()]
    session = cast.clips["session"]
    assert sorted(ranked) == list(session.index[session != session[0]])


def test_intervals_resample_people_so_copies_of_queries_do_not_narrow_them(collection):
    runs = ev.Experiment(collection, settings=SMALL).runs()
    columns = ["ap_low", "ap_high"]
    copies = runs.loc[runs.index.repeat(5)]
    assert ev.summarise(copies)[columns].to_numpy() == pytest.approx(ev.summarise(runs)[columns].to_numpy())


def test_a_paired_comparison_tells_a_gain_from_none(collection):
    experiment = ev.Experiment(collection, settings=SMALL)
    svm, none = experiment.runs(), experiment.runs(learner="none")
    assert ev.compare(svm, none).low > 0 > ev.compare(none, svm).high
    assert not ev.compare(svm, svm).clear


def test_reports_agree_with_the_table_and_hold_no_nan(collection):
    experiment = ev.Experiment(collection, settings=SMALL)
    queries = experiment.queries[:8]
    reports = {
        report: report(experiment, queries=queries)
        for report in (ev.table_one, ev.by_page_size, ev.by_fusion, ev.effort, ev.worst_queries, ev.findings)
    }
    assert not any(report.isna().any().any() for report in reports.values())
    ap = reports[ev.table_one].set_index(["modality", "learner"])["ap"].round(3)
    holds = reports[ev.findings].set_index("finding")["holds"]
    assert holds["SVM > Gaussian > QBE (face)"] == (ap["face", "svm"] > ap["face", "gaussian"] > ap["face", "none"])
    final = ev.last_round(experiment.runs(queries=queries))["ap"]
    assert list(reports[ev.worst_queries]["ap"]) == sorted(final[final < 1]) and final.max() == 1
    assert list(reports[ev.effort]["saving"]) == pytest.approx([40 / 6, 40 / 12, 40 / 18])


def test_no_finding_about_a_gain_holds_where_everything_is_perfect():
    found = ev.findings(ev.Experiment(collection_of((3,) * 4, noise=0.01, gaps=False), settings=SMALL))
    assert not found[found["finding"].str.contains("SVM >|Both")]["holds"].any()


def test_refinement_starts_with_every_person_and_ends_at_the_full_result(collection):
    experiment = ev.Experiment(collection, "strict", settings=SMALL)
    assert collection.clips["person"][experiment.queries[:8]].nunique() == 8
    first, *_, last = ev.refine(experiment)
    assert first["queries"][0] < last["queries"][0] == 40
    whole = ps.evaluate(collection, "strict", settings=SMALL, modality="both", learner=DEFAULT_LEARNER)
    assert list(last["ap"]) == list(whole["ap"])


def test_cancelled_work_is_taken_up_where_it_stopped(collection):
    experiment, totals = ev.Experiment(collection, settings=SMALL), []

    def cancel(stage, done, total):
        if done == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        experiment.runs(progress=cancel)
    experiment.runs(progress=lambda stage, done, total: totals.append(total))
    assert set(totals) == {30}


def test_a_sweep_chooses_on_some_people_and_reports_on_the_rest(collection):
    result = ev.tune(collection, {"C": [1, 10], "sigma": [0.01, 30]}, settings=SMALL.replace(learner="svm", sigma=0.01))
    best = result.table.loc[result.table["ap_choose"].idxmax()]
    assert best["chosen"] and (result.best.C, result.best.sigma) == (best["C"], 30)
    assert result.report["queries"] == 20 and result.report["ap"] == pytest.approx(best["ap_report"])
    assert best["ap"] == pytest.approx((best["ap_choose"] + best["ap_report"]) / 2)
    assert result.gain.difference > 0


@pytest.mark.parametrize("protocol", ev.PROTOCOLS)
def test_a_lone_clip_is_skipped_and_a_page_may_exceed_the_collection(protocol):
    table = ps.evaluate(collection_of((1, 3, 4)), protocol, page=500)
    assert set(table["skipped"]) == {1} and set(table["queries"]) == {7} and not table.isna().any().any()
    assert ev.last_round(table)["recall"].eq(1).all()


@pytest.mark.parametrize(
    ("person", "options", "cause"),
    [
        (None, {}, "no labels"),
        (list("aaaa"), {}, "second person"),
        (list("abcd"), {}, "two clips"),
        (list("aabb"), {"cross_session": True}, "session column"),
        (list("aabb"), {"modality": "voice"}, "has a voice"),
        (list("aabb"), {"protocol": "loose"}, "protocol"),
        (list("aabc"), {"queries": [3]}, "Clip 3"),
    ],
)
def test_what_cannot_be_evaluated_says_why(person, options, cause):
    with pytest.raises(InputError, match=cause):
        ps.evaluate(ps.Collection.from_vectors(face=np.eye(4), person=person), **options)


@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 30))
def test_the_batch_solver_is_svcs(seed, positives, negatives):
    random = np.random.default_rng(seed)
    points = random.normal(size=(positives + negatives, 4))
    problem = points @ points.T, (np.arange(len(points)) < positives) * 1.0, random.uniform(0.1, 10, len(points))
    np.testing.assert_equal(libsvm.batch_solver()(*problem), solve_with_svc(*problem))


def test_an_untested_scikit_learn_gets_svc_and_so_does_every_search(collection, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "1.99.dev0")
    assert libsvm.batch_solver.__wrapped__() is solve_with_svc
    monkeypatch.setattr("sklearn.svm.SVC", None)
    with pytest.raises(TypeError, match="not callable"):
        collection.search(0).mark(irrelevant=[3])


def test_a_user_who_stops_early_sees_one_wrong_clip_a_round(collection):
    experiment = ev.Experiment(collection, "strict", settings=SMALL, user=ev.User(patience=1))
    runs = experiment.runs()
    assert ((runs["viewed"] - runs["found"]) == runs["round"]).all()
    assert "stops after 1 wrong clip" in experiment.label


def test_systems_are_named_and_get_the_same_marks(collection):
    quick = {"protocol": "strict", "modality": "both", "queries": range(8)}
    systems = {"narrow": Settings(sigma=0.1), "gaussian": Settings("gaussian")}
    table = ps.evaluate(collection, rounds=2, page=6, systems=systems, **quick)
    for name, settings in systems.items():
        runs = ev.Experiment(collection, "strict", settings=settings).runs(queries=range(8), rounds=2, page=6)
        assert list(table[table["system"] == name]["ap"]) == list(ev.summarise(runs)["ap"])
    for wrong in ({"systems": {"a": Settings(page=5), "b": Settings(page=9)}}, {"systems": systems, "learner": "svm"}):
        with pytest.raises(InputError, match="system"):
            ps.evaluate(collection, **quick, **wrong)


def test_choices_with_one_name_are_told_apart(collection):
    def names(**choices):
        return list(ps.evaluate(collection, rounds=0, modality="both", queries=[0], **choices)["system"])

    assert names(learner=[ps.SVM(C=1), ps.SVM(C=100)]) == ["svm, C=1.0", "svm, C=100.0"]
    assert len(set(names(learner="svm", fusion=[lambda a, b: a, lambda a, b: b]))) == 2


@pytest.mark.parametrize(
    ("grid", "start", "modality", "reason"),
    [
        ({"C": [1, 10]}, {"learner": LogisticRegression()}, "both", "learner__C"),
        ({"C": [1, 10]}, {"learner": {"both": RandomForestClassifier()}}, "both", "RandomForestClassifier"),
        ({"C__voice": [1, 10]}, {"learner": {"voice": "gaussian"}}, "both", "learner gaussian"),
        ({"C__voice": [1, 10]}, {}, "face", "voice"),
        ({"C": [1, 10]}, {"rounds": 0}, "both", "no feedback"),
        ({"C": [1, 10], "shrinkage": [0.1, 1]}, {}, "both", "shrinkage has no effect"),
        ({"sigma": [1, 10]}, {"kernel": "linear"}, "both", "rbf or polynomial"),
        ({"degree": [2, 3]}, {}, "both", "polynomial"),
        ({"block": [(2, 2), (4, 3)]}, {}, "both", "same face and voice vectors"),
        ({"weights__face": [1, 3]}, {}, "voice", "nothing to fuse"),
        ({"normalisation": ["3-sigma", "z-score"]}, {}, "both", "same order"),
        ({"learner__depth": [1, 2]}, {"learner": LogisticRegression()}, "both", "parameter of LogisticRegression"),
    ],
)
def test_a_sweep_that_could_not_matter_is_refused(collection, grid, start, modality, reason):
    with pytest.raises(InputError, match=reason):
        ev.tune(collection, grid, modality=modality, settings=SMALL.replace(**start))


def test_a_setting_that_matters_in_part_of_the_grid_is_swept(collection):
    grid = {"learner": ["gaussian", "svm"], "C": [0.01, 10]}
    assert len(ev.tune(collection, grid, settings=SMALL, queries=range(6)).table) == 4


@pytest.mark.parametrize("name", ["learner__fit_intercept", "fit_intercept"])
def test_a_sweep_takes_an_estimators_parameters(collection, name):
    own = LogisticRegression()
    result = ev.tune(collection, {name: [False]}, settings=Settings(own, page=6, rounds=1), queries=range(6))
    assert own.fit_intercept and not result.best.learner.fit_intercept and name in result.table


def test_tuned_weights_leave_out_a_modality_of_noise(collection):
    noise = np.random.default_rng(0).normal(size=(40, 6))
    noisy = ps.Collection.from_vectors(collection_of(noise=0.5).space().face, noise, collection.clips["person"])
    grid = {"weights": [{"voice": 0}, {"voice": 1}, {"face": 0}]}
    result = ev.tune(noisy, grid, settings=Settings("svm", "sum", rounds=0))
    assert result.choice == {"weights": result.best.weights} == {"weights": {"voice": 0}} and result.gain.low > 0
    assert set(noisy.clips["person"][result.held_out].value_counts()) == {5}


def test_an_experiment_and_a_sweep_show_their_figures_and_keep_names_as_text(collection):
    def odd(vectors, positives, negatives):
        return vectors @ positives.mean(axis=0)

    odd.__name__ = "<script>"
    experiment = ev.Experiment(collection, "strict", settings=SMALL.replace(learner=odd))
    html, runs = experiment._repr_html_(), experiment.runs("voice", queries=experiment.queries[:24])
    assert f"{ev.last_round(runs)['ap'].mean():.3f}" in html and "strict" in html and "<script>" not in html
    result = ev.sweep(experiment, {"learner": ["svm", odd]}, queries=range(6))
    assert f"{result.report['ap']:.3f}" in result._repr_html_() and "<script>" not in result._repr_html_()
