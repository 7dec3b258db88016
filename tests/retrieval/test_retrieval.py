"""Distances, learners, normalisation and fusion, against SciPy, scikit-learn and cases worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from personsearch.errors import InputError
from personsearch.retrieval import (
    FUSIONS,
    KERNELS,
    LEARNERS,
    NORMALISATIONS,
    SVM,
    Example,
    Gaussian,
    PaperFeatures,
    Reweight,
    Rocchio,
    Settings,
    Space,
    fuse,
    minkowski,
    rank,
    three_sigma,
    z_score,
)

NAN = np.nan


def people(count=12, clips=6, noise=1.0, seed=0):
    """Face and voice vectors; person k has the ids from k * clips."""
    random = np.random.default_rng(seed)
    return [
        (random.normal(size=(count, size)).repeat(clips, 0) + noise * random.normal(size=(count * clips, size))).astype(
            "f4"
        )
        for size in (16, 8)
    ]


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, 200, np.inf])
def test_minkowski_is_scipys(p):
    face = people()[0] * 5
    assert minkowski(face, face[0], p) == pytest.approx(cdist(face, face[:1], "minkowski", p=p)[:, 0], rel=1e-5)


@pytest.mark.parametrize("count", [12, 600], ids=["cached kernel", "blocks"])
@pytest.mark.parametrize("outside", [False, True])
@pytest.mark.parametrize("kernel", KERNELS)
def test_svm_scores_are_scikit_learns_decision_function(count, outside, kernel):
    face = people(count)[0] + 50  # far from the origin, where careless float32 products lose their digits
    face[-1] = NAN
    query = Example(face[0]) if outside else 0
    svm = SVM(C=0.7, sigma=9, kernel=kernel, degree=2)
    scores = rank(Space(face), [query], [1, 2], range(6, 40), "face", Settings(svm)).raw["face"]
    ids, centred = np.r_[0:3, 6:40], face[:-1] - face[:-1].mean(axis=0, dtype=float)
    options = {
        "rbf": {"gamma": 1 / 18},
        "linear": {"kernel": "poly", "degree": 1, "gamma": 1 / centred.var(axis=0).sum()},
        "polynomial": {"kernel": "poly", "degree": 2, "gamma": 1 / 9, "coef0": 1},
    }
    model = SVC(C=0.7, class_weight="balanced", **options[kernel]).fit(centred[ids], ids < 3)
    assert scores[:-1] == pytest.approx(model.decision_function(centred), abs=5e-3)
    assert list(svm.support(face, face[:3], face[6:40])) == sorted(model.support_)


def test_default_sigma_follows_the_collections_scale():
    face = people()[0]
    small, large = (rank(Space(face * scale), [0], [1], [10, 20]).raw["face"] for scale in (0.001, 1000))
    assert small == pytest.approx(large, abs=1e-3)


@pytest.mark.parametrize("diagonal", [True, False])
def test_gaussian_is_the_log_likelihood_with_a_shrunk_covariance(diagonal):
    face = people()[0]
    own = np.cov(face[:4].T, bias=True)
    covariance = 0.7 * (np.diag(np.diag(own)) if diagonal else own) + 0.3 * np.diag(face.var(axis=0))
    expected = multivariate_normal(face[:4].mean(axis=0), covariance).logpdf(face)
    assert Gaussian(0.3, diagonal)(face, face[:4]) == pytest.approx(expected, rel=1e-4)


def test_gaussian_copes_with_one_positive_and_no_shrinkage():
    face = people(noise=0.2)[0]
    assert set(np.argsort(-Gaussian(shrinkage=0)(face, face[:1]))[:6]) == set(range(6))


def test_rocchio_moves_the_query_and_reweighting_stretches_the_space():
    points = np.array([[1.0, 0], [1, -1], [0, 2], [2, 0]])
    moved = Rocchio(repulsion=1)(points, np.array([[0, 0], [2, 0]]), np.array([[1, 1]]))
    assert moved[1] == 0
    agree_on_y = Reweight()(points, np.array([[0, 0], [3, 0], [-3, 0]]))
    assert agree_on_y[3] > agree_on_y[2]


@pytest.mark.parametrize("learner", LEARNERS)
def test_no_marks_is_query_by_example(learner):
    face, voice = people()
    order = rank(Space(face, voice), [3], modality="face", settings=Settings(learner, p=1, neighbours=0)).order
    assert list(order) == list(np.argsort(np.abs(face - face[3]).sum(axis=1)))


@pytest.mark.parametrize("learner", LEARNERS[1:])
@pytest.mark.parametrize("irrelevant", [[], [40, 50, 60]])
def test_learners_bring_unmarked_clips_forward(learner, irrelevant):
    def mean_rank(seed, settings):
        order = rank(
            Space(*people(clips=20, noise=1.6, seed=seed)), [0], range(1, 10), irrelevant, "both", settings
        ).order
        return np.argsort(order)[10:20].mean()

    assert sum(mean_rank(seed, Settings(learner)) - mean_rank(seed, Settings("none")) for seed in range(10)) < 0


def test_normalisation_by_hand():
    assert z_score(np.array([1, 3, NAN])) == pytest.approx([-1, 1, NAN], nan_ok=True)
    assert three_sigma(np.array([1, 3])) == pytest.approx([1 / 3, 2 / 3])
    assert three_sigma(np.r_[np.zeros(99), 1])[-1] == 1
    assert list(three_sigma(np.full(7, 0.1))) == [0.5] * 7


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("sum", [1.0, 1.2, 0.6]), ("product", [0.16, 0.36, 0.09]), ("min", [0.2, 0.6, 0.3]), ("max", [0.8, 0.6, 0.3])],
)
def test_the_other_modality_stands_in_for_a_missing_one(rule, expected):
    fused = fuse(np.array([0.2, NAN, 0.3, NAN]), np.array([0.8, 0.6, NAN, NAN]), rule)
    assert fused == pytest.approx([*expected, NAN], nan_ok=True)


def test_product_neither_rewards_two_negatives_nor_is_erased_by_a_zero():
    both_bad, both_good = fuse(np.array([-3.0, 1]), np.array([-3.0, 1]), "product")
    assert both_bad < both_good
    assert np.diff(fuse(np.zeros(2), np.array([0.2, 0.9]), "product")) > 0


@pytest.mark.parametrize("fusion", ["sum", "product", "min", "max"])
def test_clipped_hits_keep_their_order(fusion):
    values = np.r_[np.full(300, 100.0), 3, 2, 1, 0][:, None]
    ranking = rank(Space(values, values), [303], settings=Settings(fusion=fusion))
    assert list(ranking.face_score[300:]) == [1, 1, 1, 1]
    assert list(ranking.order[:4]) == [303, 302, 301, 300]


@given(
    seed=st.integers(0, 999),
    count=st.integers(1, 12),
    learner=st.sampled_from(LEARNERS),
    fusion=st.sampled_from([rule for rule in FUSIONS if rule != "adaptive"]),
    normalisation=st.sampled_from(NORMALISATIONS),
)
def test_any_small_collection_gets_a_whole_finite_ranking(seed, count, learner, fusion, normalisation):
    random = np.random.default_rng(seed)
    face, voice = random.integers(0, 3, (2, count + 1, 2)).astype(float)  # few values: duplicates and zero vectors
    face[random.random(count + 1) < 0.3] = voice[random.random(count + 1) < 0.3] = NAN
    face[count] = voice[count] = NAN
    marks = random.integers(0, 3, count)
    settings = Settings(learner, fusion, normalisation)
    ranking = rank(Space(face, voice), [0], np.flatnonzero(marks == 1), np.flatnonzero(marks == 2), "both", settings)
    assert np.isfinite(ranking.score).all() and (np.diff(ranking.score[ranking.order]) <= 0).all()
    assert sorted(ranking.order) == list(range(count + 1))
    assert ranking.order[-1] == count
    assert len(ranking.why(ranking.order)) == count + 1


def test_select_agrees_with_the_full_order_among_ties():
    space = Space(np.arange(60.0)[:, None] % 4)
    allowed = np.arange(60) % 3 > 0
    order = rank(space, [0]).order
    assert list(rank(space, [0]).select(17, allowed)) == list(order[allowed[order]][:17])
    assert len(rank(space, [0]).select(999, allowed)) == 40


def test_most_informative_clips_lie_on_the_svms_boundary():
    ranking = rank(Space(people()[0]), [0], [1, 2], range(6, 20), "face", Settings("svm", C=1000))
    assert set(ranking.select(5, selection="informative")) == set(np.argsort(np.abs(ranking.raw["face"]))[:5])


def test_a_relevant_clip_supplies_the_modality_that_the_query_lacks():
    face, voice = people(noise=0.1)
    voice[0] = face[2] = NAN
    space = Space(face, voice)
    assert rank(space, [0]).order[-1] == 2
    assert not rank(space, [0], modality="voice").comparable
    ranking = rank(space, [0], [1], [30])
    assert 2 in ranking.order[:6] and ranking.why([2]) == [("voice", None)]


def test_own_learner_distance_and_rule_never_see_a_missing_row():
    face, voice = people(noise=0.3)
    face[70] = NAN
    space = Space(face, voice)

    def nearest(vectors, positives, negatives):
        return cdist(vectors, negatives).min(axis=1) - cdist(vectors, positives).min(axis=1)

    for own in (
        {"learner": nearest},
        {"learner": LogisticRegression()},
        {"learner": "rocchio", "distance": lambda vectors, point: cdist(vectors, [point], "cosine")[:, 0]},
        {"fusion": lambda face, voice: 3 * face + voice},
    ):
        assert set(rank(space, [0], [1], range(6, 71, 4), settings=Settings(**own)).order[:6]) == set(range(6))
    assert rank(space, [0], settings=Settings(fusion=lambda face, voice: -face - voice)).order[-1] < 6


@pytest.mark.parametrize("returned", [None, [1.0], "high", np.full(72, NAN)])
def test_a_faulty_own_learner_is_named(returned):
    with pytest.raises(InputError, match="Your learner"):
        rank(Space(*people()), [0], [1], [9], settings=Settings(lambda *_: returned))


@pytest.mark.parametrize("arguments", [([72],), ([-1],), ([0], [1.5]), ([0], [3], [3]), ([Example(np.ones(3))],)])
def test_bad_queries_and_marks_are_refused(arguments):
    with pytest.raises(InputError):
        rank(Space(*people()), *arguments)


def test_vectors_are_not_copied_or_locked():
    face = people()[0]
    assert np.shares_memory(Space(face).face, face) and face.flags.writeable


def test_settings_survive_a_file_and_a_line_of_python(tmp_path):
    import personsearch as ps

    settings = Settings(SVM(C=np.float32(3)), "max", p=np.inf, block=[8, 6], dimensions=np.int64(7))
    settings.save(tmp_path / "settings.json")
    assert Settings.load(tmp_path / "settings.json") == settings == eval(settings.as_python(), {"ps": ps})
    assert (settings.learner, settings.C) == ("svm", 3)
    with pytest.raises(InputError, match="own learner"):
        Settings(len).to_json()


@pytest.mark.parametrize(
    "wrong",
    [
        {"p": 0.5}, {"C": 0}, {"sigma": NAN}, {"shrinkage": 2}, {"dimensions": 2.5}, {"block": (1, 1)}, {"page": 0},
        {"rounds": -1}, {"learner": "forest"}, {"learner": SVM}, {"fusion": "mean"}, {"gamma": 1},
        {"weights": [3, 1]}, {"weights": {"face": -1}}, {"weights": {"face": 2}, "fusion": "adaptive"}, {"C": {}},
        {"kernel": "sigmoid"}, {"degree": 0}, {"sigma": {"face": 0}}, {"p__face": 1},
    ],
)  # fmt: skip
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Settings().replace(**wrong)


@pytest.mark.parametrize("faces", [0, 1, 9])
def test_paper_features_place_an_outside_copy_on_its_clip(faces):
    random = np.random.default_rng(0)
    templates, mfcc = random.uniform(0, 255, (10, 40, 30)).astype("f4"), random.normal(size=(10, 13))
    templates[faces:] = mfcc[9] = NAN
    features, settings = PaperFeatures(templates, mfcc), Settings(dimensions=500)
    space, example = features.space(settings), features.example(templates[0], mfcc[0], settings)
    assert space.modalities["face"].present.sum() == faces and space.face.shape[1] == max(faces - 1, 1)
    assert rank(space, [example], settings=settings).score == pytest.approx(rank(space, [0]).score, abs=1e-4)
