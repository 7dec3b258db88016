"""Measures against worked cases and trec_eval, and experiments against searches done through the public interface."""

import io

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch import evaluation as ev
from personsearch.errors import InputError
from personsearch.retrieval import Settings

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


@pytest.mark.parametrize("protocol", ev.PROTOCOLS)
@pytest.mark.parametrize(
    "choice",
    [{}, {"learner": "gaussian"}, {"learner": "rocchio", "fusion": "min"}, {"fusion": "adaptive"}, {"learner": "none"}],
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
    assert reports[ev.worst_queries]["ap"].mean() == pytest.approx(ap["both", "svm"], abs=1e-3)
    assert list(reports[ev.effort]["saving"]) == pytest.approx([40 / 6, 40 / 12, 40 / 18])


def test_no_finding_about_a_gain_holds_where_everything_is_perfect():
    found = ev.findings(ev.Experiment(collection_of((3,) * 4, noise=0.01, gaps=False), settings=SMALL))
    assert not found[found["finding"].str.contains("SVM >|Both")]["holds"].any()


def test_refinement_starts_with_every_person_and_ends_at_the_full_result(collection):
    experiment = ev.Experiment(collection, "strict", settings=SMALL)
    assert collection.clips["person"][experiment.queries[:8]].nunique() == 8
    first, *_, last = ev.refine(experiment)
    assert first["queries"][0] < last["queries"][0] == 40
    assert list(last["ap"]) == list(
        ps.evaluate(collection, "strict", settings=SMALL, modality="both", learner="svm")["ap"]
    )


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
    result = ev.tune(collection, {"C": [1, 10], "sigma": [0.01, 30]}, settings=SMALL.replace(sigma=0.01))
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
