"""Any number of modalities, their weights and their own settings, early fusion, and fewer dimensions."""

import copy
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import personsearch as ps
from personsearch.errors import InputError
from personsearch.retrieval import RULES, BackgroundSVM, Example, Settings, Space, fuse, rank, reduce

RANDOM = np.random.default_rng(0)
ROWS = {
    name: (RANDOM.normal(size=(10, size)).repeat(6, 0) + RANDOM.normal(size=(60, size))).astype("f4")
    for name, size in [("face", 16), ("voice", 8), ("clothing", 4)]
}
SPACE = Space(**ROWS)
WEIGHED = [*RULES, "weighted", "early"]


def ranked(space=SPACE, query=0, modality="both", **settings):
    return rank(space, [query], [1, 2], [10, 20, 30], modality, Settings(**settings))


def test_a_modality_is_the_same_under_any_name():
    renamed = ranked(Space(ROWS["clothing"]), modality="face")
    assert list(ranked(modality="clothing").score) == list(renamed.score)
    assert list(ranked(modality="clothing").modality_score("clothing")) == list(renamed.face_score)
    assert "clothing" in " ".join(reason for reason, _ in ranked().why(range(60)))


@pytest.mark.parametrize(
    ("rule", "plain", "weighted"),
    [("sum", 1.5, 0.9375), ("product", 0.08, 0.2**2.25 * 0.4**0.375), ("min", 0.2, 0.2), ("max", 0.8, 0.3)],
)
def test_the_rules_on_three_scores_by_hand(rule, plain, weighted):
    scores = np.array([[0.2], [0.5], [0.8]])
    assert fuse(*scores, rule) == pytest.approx(plain)
    assert fuse(*scores, rule, weights=[6, 1, 1]) == pytest.approx(weighted)


def test_the_weighted_mean_of_the_others_stands_in_for_a_missing_score():
    assert fuse(*np.array([[0.2], [np.nan], [0.8]]), weights=[2, 3, 1]) == pytest.approx(3 * 0.4)


@pytest.mark.parametrize("fusion", WEIGHED)
def test_a_weight_of_zero_leaves_a_modality_out_and_only_ratios_count(fusion):
    three = ranked(fusion=fusion, weights={"face": 3, "clothing": 0})
    two = ranked(Space(ROWS["face"], ROWS["voice"]), fusion=fusion, weights={"face": 6, "voice": 2})
    assert three.score == pytest.approx(two.score) and three.weights == {"face": 0.75, "voice": 0.25}


@pytest.mark.parametrize("fusion", WEIGHED)
def test_the_heavier_a_modality_the_more_the_order_is_its_own(fusion):
    own = ranked(modality="voice").score
    scores = (ranked(fusion=fusion, weights={"voice": weight}).score for weight in (0.1, 1, 10))
    assert np.diff([np.corrcoef(own, score)[0, 1] for score in scores]).min() > 0


@given(st.integers(0, 999), st.integers(1, 30), st.sampled_from([*WEIGHED, np.add, lambda a, b, c: a + b * c]))
def test_any_gaps_in_three_modalities_give_a_whole_finite_ranking(seed, count, fusion):
    random = np.random.default_rng(seed)
    rows = random.integers(0, 3, (3, count, 2)).astype(float)
    rows[random.random((3, count)) < random.random((3, 1))] = np.nan
    marks, example = random.integers(0, 4, count), Example(*rows[:2, 0], clothing=rows[2, 0])
    space = Space(*rows[:2], clothing=rows[2])
    score = rank(space, [example], *(np.flatnonzero(marks == n) for n in (1, 2)), "both", Settings(fusion=fusion)).score
    assert score.shape == (count,) and np.isfinite(score).all()


def test_an_own_rule_takes_every_modality_or_two_at_a_time():
    for own, name in [(np.maximum, "max"), (lambda a, b: a + b, "sum"), (lambda a, b, c: a + b + c, "sum")]:
        assert ranked(fusion=own).score == pytest.approx(ranked(fusion=name).score, abs=1e-6)
    with_default = ranked(fusion=lambda a, b, share=1: a + share * b)
    assert with_default.score == pytest.approx(ranked(fusion="sum").score)
    with pytest.raises(InputError, match="take 3 arrays"):
        ranked(fusion=lambda a: a)


@pytest.mark.parametrize("query", [0, Example.of({name: rows[0] for name, rows in ROWS.items()})])
def test_early_fusion_is_one_learner_on_the_standardised_vectors_side_by_side(query):
    joined = np.hstack([rows / np.sqrt(3 * rows.var(axis=0).sum()) for rows in ROWS.values()])
    early = ranked(Space(**ROWS | {"voice": 1000 * ROWS["voice"]}), 0, learner="svm", fusion="early")
    assert early.score == pytest.approx(ranked(Space(joined), learner="svm").score, abs=1e-3)
    assert ranked(query=query, learner="svm", fusion="early").score == pytest.approx(early.score, abs=1e-3)


def test_early_fusion_does_not_favour_clips_that_lack_a_modality():
    voice = ROWS["voice"].copy()
    voice[1::2] = np.nan
    space = Space(ROWS["face"], voice)
    z = np.mean(
        [rank(space, [query], settings=Settings(fusion="early")).unclipped for query in range(0, 60, 2)], axis=0
    )
    assert z[1::2].mean() <= z[::2].mean()


def test_each_modality_takes_its_own_learner_and_parameters():
    mixed = ranked(learner={"voice": "gaussian", "both": "svm"}, C={"face": 0.01}, sigma={"clothing": 0.5})
    for name, own in [("face", {"C": 0.01}), ("voice", {"learner": "gaussian"}), ("clothing", {"sigma": 0.5})]:
        assert list(mixed.raw[name]) == list(ranked(**{"learner": "svm"} | own).raw[name])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [({"weights": {"hair": 1}}, "hair"), ({"C": {"hair": 1}}, "hair"), ({"weights": {"both": 0}}, "above 0")],
)
def test_settings_that_do_not_fit_the_modalities_are_refused(wrong, cause):
    with pytest.raises(InputError, match=cause):
        ranked(**wrong)


def test_settings_by_modality_survive_a_file_a_copy_and_a_line_of_python():
    settings = Settings({"voice": "gaussian"}, "early", C={"face": 1}, sigma={"face": None}, kernel="poly")
    settings = settings.replace(weights__face=3, weights__clothing=np.float32(0))
    again = Settings.from_json(settings.to_json()), copy.deepcopy(settings), eval(settings.as_python(), {"ps": ps})
    assert {settings, *again} == {settings} and settings.weights == {"face": 3, "clothing": 0}
    with pytest.raises(InputError, match="in place"):
        settings.weights["face"] = 1


def test_a_settings_file_of_the_first_release_loads():
    text = """{"learner": "svm", "fusion": null, "normalisation": "3-sigma", "selection": "positive", "distance": null,
    "p": "inf", "C": 3.0, "sigma": null, "shrinkage": 0.1, "dimensions": 40, "block": [4, 3], "loudness": false,
    "whiten": false, "page": 45, "rounds": 5}"""
    assert Settings.from_json(text) == Settings("svm", p=np.inf, C=3)


@pytest.mark.parametrize(
    "own",
    [
        {"learner": make_pipeline(StandardScaler(), LogisticRegression(fit_intercept=False))},
        {"learner": {"face": ps.SVM(C=0.1), "voice": ps.Gaussian(diagonal=False), "both": BackgroundSVM(near=0.5)}},
        {"fusion": np.maximum},
    ],
)
def test_as_python_brings_its_imports(own):
    *imports, line = Settings(**own).as_python().splitlines()
    exec("\n".join(imports), names := {"ps": ps})
    assert list(ranked(**eval(line, names).changes()).score) == list(ranked(**own).score)


@pytest.mark.parametrize("fusion", [lambda a, b: a, partial(np.add)])
def test_as_python_says_what_it_cannot_write(fusion):
    with pytest.raises(InputError, match="The fusion"):
        Settings(fusion=fusion).as_python()


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e300, 1e20, 9999])
@pytest.mark.parametrize("count", [60, 9000])
def test_a_wild_cell_is_refused_by_its_row(value, count):
    rows = np.random.default_rng(0).normal(size=(count, 8))
    rows[5], rows[43, 2] = np.nan, value
    with pytest.raises(InputError, match="Row 43 of the clothing"):
        Space(clothing=rows)


def test_fewer_dimensions_are_scikit_learns_for_clips_and_examples_alike():
    face = np.vstack([ROWS["face"], np.full(16, np.nan)])
    space = Space(face, clothing=face[:, :4])
    reduction, expected = reduce(space, 5), PCA(5).fit_transform(ROWS["face"])
    ours = reduction.space.face
    assert (
        cdist(ours[:60], ours[:60]) == pytest.approx(cdist(expected, expected), abs=1e-3) and np.isnan(ours[60]).all()
    )
    example = reduction.example(Example(face[7], clothing=face[7, :4]))
    assert rank(reduction.space, [example]).score == pytest.approx(rank(reduction.space, [7]).score, abs=1e-4)
    assert reduce(space, 5) is reduction and reduce(space, 16).space is space
