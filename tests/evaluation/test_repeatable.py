"""Experiments that can be trusted and repeated: protocols, users, tests of significance, provenance and the study."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexes import copy_clips, index
from scipy import stats

import personsearch as ps
from personsearch import evaluation, figures
from personsearch.evaluation import Experiment, User
from personsearch.evaluation.comparing import holm, sign_flip_test
from personsearch_notebooks.catalogue import NOTEBOOKS

SMALL = ps.Settings(page=3, rounds=2)


def people(count=12, clips=8, noise=1.0, **labels):
    random, person = np.random.default_rng(0), np.repeat(np.arange(count), clips)
    face, voice = random.normal(size=(2, count, 6))[:, person] + noise * random.normal(size=(2, len(person), 6))
    return ps.Collection.from_vectors(face, voice, person, **labels)


@given(st.integers(0, 95), st.integers(0, 9), st.booleans())
def test_held_out_clips_are_half_of_each_kind_and_never_on_offer(query, seed, cross_session):
    collection = people(session=np.arange(96) % 4)
    task = Experiment(collection, "held-out", cross_session=cross_session, seed=seed).truth.task(query)
    assert not (task.counted & task.offered).any() and not task.counted[query] and not task.offered[query]
    for kind in (task.relevant, ~task.relevant):
        assert np.sum(kind & task.counted) - np.sum(kind & task.offered) in (0, 1)
    assert np.sum(task.counted | task.offered) == (72 if cross_session else 95)


def test_under_held_out_memorising_gains_nothing_and_exploring_costs_nothing():
    def memorise(vectors, positives, negatives):
        is_marked = (vectors[:, None] == positives).all(axis=2).any(axis=1)
        return 100 * is_marked - np.linalg.norm(vectors - positives[0], axis=1)

    def by_round(protocol, **settings):
        runs = Experiment(people(), protocol, settings=SMALL.replace(**settings)).runs("face")
        return runs.groupby("round")["ap"].mean().to_numpy()

    assert np.ptp(by_round("held-out", learner=memorise)) < 1e-9 < np.ptp(by_round("paper", learner=memorise))
    exploring = {"learner": "none", "selection": "random"}
    assert np.ptp(by_round("held-out", **exploring)) < 1e-9 and np.diff(by_round("strict", **exploring)).max() < 0


def test_a_user_errs_at_separate_rates_and_most_on_lookalikes():
    relevant, lookalikes = np.arange(40_000) < 20_000, np.arange(39_000, 40_000)
    wrong = User(false_no=0.2, false_yes=0.02, lookalikes=0.5).opinions(0, relevant, lookalikes) != relevant
    assert [wrong[:20_000].mean(), wrong[20_000:39_000].mean(), wrong[39_000:].mean()] == pytest.approx(
        [0.2, 0.02, 0.5], rel=0.15
    )
    assert (User(mistakes=0.1).opinions(3, relevant) == User(false_yes=0.1, false_no=0.1).opinions(3, relevant)).all()


def test_mistakes_on_lookalikes_cost_more_than_as_many_anywhere():
    def ap(user):
        return evaluation.last_round(Experiment(people(30), "held-out", settings=SMALL, user=user).runs())["ap"].mean()

    assert ap(User(lookalikes=0.6)) < ap(User(false_yes=6 / 232)) - 0.02


@given(st.lists(st.integers(-20, 20), min_size=2, max_size=9))
def test_the_paired_test_and_its_correction_are_those_of_the_books(values):
    differences = np.array(values) / 7
    theirs = stats.permutation_test((differences,), np.sum, permutation_type="samples", n_resamples=np.inf).pvalue
    assert sign_flip_test(differences) == pytest.approx(theirs, abs=1e-9) or abs(differences.sum()) < 1e-9
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_several_systems_are_compared_in_pairs_and_the_tables_keep_their_intervals():
    experiment = Experiment(people(20), "strict", settings=SMALL)
    runs = {name: experiment.runs(name) for name in ("face", "voice", "both")}
    tests = evaluation.compare(runs)
    assert len(tests) == 3 and (tests["p_corrected"] >= tests["p"]).all()
    against_both = evaluation.compare(runs, "both").set_index("first")
    assert against_both.at["face", "difference"] == evaluation.compare(runs["face"], runs["both"]).difference < 0
    assert against_both["p_corrected"].max() < 0.01 < tests["p_corrected"].max()
    assert evaluation.compare(runs["face"], runs["face"]).p == 1

    table = evaluation.table_one(experiment)
    assert "{ap:.3f} ({ap_low:.3f} to {ap_high:.3f})".format(**table.iloc[0]) in figures.latex(table)
    assert "{difference:.3f} ({low:.3f} to {high:.3f})".format(**tests.iloc[2]) in figures.latex(tests)
    with pytest.raises(ps.InputError, match="several by name"):
        evaluation.compare(runs["face"])


def test_a_group_that_is_served_worse_shows_a_gap():
    is_noisy = np.repeat(np.arange(24) % 2, 8)
    runs = Experiment(people(24, noise=np.where(is_noisy, 1.5, 0.3)[:, None]), "strict", settings=SMALL).runs()
    table = evaluation.by_group(runs, pd.Series(np.where(is_noisy, "noisy", "clear")))
    clear, noisy = table.to_dict("records")
    assert (clear["group"], noisy["people"]) == ("clear", 12) and noisy["gap_low"] < noisy["gap"] < noisy[
        "gap_high"
    ] < 0
    assert noisy["gap"] == pytest.approx(noisy["ap"] - clear["ap"])
    by_chance = evaluation.by_group(runs, pd.Series(np.arange(192) // 96)).iloc[0]
    assert by_chance["gap_low"] < 0 < by_chance["gap_high"]
    assert evaluation.by_group(runs, pd.Series(np.arange(192) < 8))["gap_low"].isna().all()  # one person is no sample


def test_further_columns_of_a_label_file_are_kept(cast, tmp_path):
    folder = copy_clips(cast, range(3), tmp_path / "videos")
    first, second, third = "0.mp4", "1.mp4", "2.mp4"
    rows = f"File,Person,Age group,,note\n{first},a,Young,x,=1\n{second},a,young,,\n{third},b,,,\n"
    (tmp_path / "labels.csv").write_text(rows)
    collection, _ = index(folder, tmp_path / "index.psx", labels=tmp_path / "labels.csv")
    labels = ps.load(collection.path).labels.set_axis(collection.clips["file"]).fillna("")
    assert list(labels) == ["person", "session", "Age group", "note"]
    assert labels.loc[[first, second, third], "Age group"].tolist() == ["Young", "Young", ""]
    assert collection.subset([1]).labels.iloc[0].equals(collection.labels.iloc[1].rename(0))


def test_every_table_says_how_to_repeat_it():
    collection, user = people(), User(false_no=0.1, seed=4)
    experiment, queries = Experiment(collection, "strict", settings=SMALL.replace(C=3), user=user), [0, 9, 17, 30]
    reports = ["table_one", "by_page_size", "by_fusion", "effort", "precision_recall", "findings", "worst_queries"]
    tables = [getattr(evaluation, name)(experiment, queries=queries) for name in reports]
    runs = experiment.runs(queries=queries)
    tables += [runs, evaluation.summarise(runs), evaluation.sweep(experiment, {"p": [1, 2]}, queries=queries).table]
    tables += [evaluation.compare({"a": runs, "b": runs}), evaluation.by_group(runs, pd.Series(np.arange(96) % 2))]
    for table in tables:
        record = json.loads(json.dumps(table.attrs["provenance"]))
        assert (record["version"], record["seed"], record["protocol"]) == (ps.__version__, 4, "strict")
        assert record["settings"][0]["C"] == 3 and record["queries"] == queries and User(**record["user"]) == user

    record = figures.rounds(evaluation.summarise(runs)).layout.meta
    settings = ps.Settings.from_json(json.dumps(record["settings"][0]))
    again = Experiment(people(), record["protocol"], settings=settings, user=User(**record["user"]))
    assert again.runs(settings.modality, queries=record["queries"]).equals(runs)
    assert again.provenance()["index"] == record["index"] != Experiment(people(noise=1.01)).provenance()["index"]


def test_the_provenance_names_the_models(ten_people):
    assert [len(digest) for digest in Experiment(ten_people).provenance()["models"]] == [64] * 3


def test_tuned_settings_bring_their_features_and_never_cut_other_vectors(cast, tmp_path):
    wide = cast.with_features("wide", face=np.tile(cast.vectors("face"), 3), voice=cast.vectors("voice"))
    conditions = {"features": "paper", "settings": SMALL, "queries": range(12)}
    evaluation.tune(wide, {"dimensions": [5]}, modality="face", **conditions).best.save(tmp_path / "tuned.json")

    search = wide.search(0, settings=tmp_path / "tuned.json")
    assert (search.features, search.modality, search.space.face.shape[1]) == ("paper", "face", 5)
    search.configure(features="wide")
    assert search.space.face.shape[1] == 120
    with pytest.warns(UserWarning, match="tuned for the features 'paper'"):
        assert wide.search(0, features="wide", settings=tmp_path / "tuned.json").space.face.shape[1] == 120
    table = ps.evaluate(wide, settings=tmp_path / "tuned.json", queries=[0])
    assert table.attrs["provenance"]["features"] == "paper"
    assert set(table["modality"] + " " + table["learner"]) == {"face manifold-svm"}


def test_a_second_run_of_the_study_writes_the_same_bytes(tmp_path):
    cells = json.loads((NOTEBOOKS / "studies" / "selection.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    written = []
    for run in ("1", "2"):
        (tmp_path / run).mkdir()
        subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path / run, env=os.environ | {"PYTHONHASHSEED": run}, check=True
        )
        written.append({path.name: path.read_bytes() for path in (tmp_path / run / "selection-study").iterdir()})
    assert written[0] == written[1] and {"rounds.csv", "figure.html", "results.tex"} <= written[0].keys()
    assert set(pd.read_csv(tmp_path / "1/selection-study/rounds.csv")["selection"]) == {
        "positive",
        "informative",
        "random",
    }
