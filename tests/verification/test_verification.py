"""Verification: its parts against referees, its decisions on awkward collections, and its errors on real ones."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture

import personsearch as ps
from personsearch.evaluation import verification
from personsearch.verification import Experts, PostClassifier, decide, post_classifier, self_training, verify, voices

NO_FACE, NO_VOICE = np.zeros((0, 40, 30), np.uint8), np.zeros((0, 13), np.float32)
claims = st.lists(st.tuples(st.integers(-5, 5), st.booleans())).map(lambda some: np.array([(0, 1), (1, 0), *some]).T)


def made_up(people=6, clips=5, frames=6):
    """The templates and MFCCs of people who are easy to tell apart, and who is in each clip."""
    rng, person = np.random.default_rng(0), np.repeat(np.arange(people), clips)
    looks, sounds = (
        rng.uniform(60, 200, (people, 40, 30)),
        rng.normal(0, 8, (4, 13)) + rng.normal(0, 0.6, (people, 4, 13)),
    )
    templates = [rng.normal(looks[who], 12, (frames, 40, 30)).clip(0, 255).astype(np.uint8) for who in person]
    mfccs = [rng.normal(np.tile(sounds[who], (30, 1))).astype(np.float32) for who in person]
    return templates, mfccs, person


def as_collection(templates, mfccs, person):
    clips = pd.DataFrame({"person": person, "session": None})
    return SimpleNamespace(clips=clips, templates=lambda: templates, mfccs=lambda: mfccs)


@given(claims)
def test_the_measures_agree_with_scikit_learn(claim):
    scores, genuine = claim
    false_accepts, true_accepts, _ = metrics.roc_curve(genuine, scores, drop_intermediate=False)
    np.testing.assert_allclose(verification.det_curve(scores, genuine), [false_accepts, 1 - true_accepts])
    balanced = metrics.balanced_accuracy_score(genuine, scores > 0)
    assert verification.balanced_accuracy(scores > 0, genuine) == pytest.approx(balanced)
    rate = verification.equal_error_rate(scores, genuine)
    assert verification.equal_error_rate(-scores, genuine) == pytest.approx(1 - rate)


def test_equal_error_rates_by_hand():
    assert verification.equal_error_rate([4, 3, 2, 1], [1, 1, 0, 0]) == 0
    assert verification.equal_error_rate([1, 1, 1, 1], [1, 0, 0, 0]) == 0.5
    assert verification.equal_error_rate([8, 7, 6, 5, 4, 3, 2, np.nan], [1, 1, 1, 0, 0, 0, 0, 1]) == 0.25
    with pytest.raises(ps.InputError, match="both true and false"):
        verification.equal_error_rate([1, 2], [1, 1])


def test_the_mixtures_likelihood_is_scikit_learns():
    frames = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
    referee = GaussianMixture(3, covariance_type="diag", random_state=0).fit(frames)
    mixture = voices.Mixture(referee.weights_, referee.means_, referee.covariances_)
    np.testing.assert_allclose(mixture.log_likelihood(frames), referee.score_samples(frames), atol=1e-4)


def test_adaptation_moves_only_the_means_that_were_heard():
    background = voices.Mixture(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    np.testing.assert_allclose(voices.adapt(background, np.full((48, 1), 2.0), 16).means, [[1.5], [100]], rtol=1e-5)


def test_the_boundary_is_balanced_least_squares():
    genuine = np.arange(200) < 12
    opinions = np.random.default_rng(0).normal(size=(200, 2)) + np.outer(genuine, [3, 1])
    referee = LinearRegression().fit(opinions, 2 * genuine - 1, sample_weight=np.where(genuine, 188, 12))
    np.testing.assert_allclose(
        post_classifier.least_squares(opinions, genuine).score(opinions), referee.predict(opinions)
    )
    scores = PostClassifier.fit(opinions, genuine).score(np.array([[4, np.nan], [np.nan, -3], [np.nan, np.nan]]))
    np.testing.assert_array_equal(np.sign(scores), [1, -1, np.nan])


def test_self_training_finds_the_person_though_its_true_claims_are_too_good():
    rng = np.random.default_rng(0)
    unknown = np.vstack([rng.normal(5, 0.7, (10, 2)), rng.normal(size=(200, 2))])
    accepted = self_training.train(np.array([[20.0, 20.0]]), unknown).score(unknown) > 0
    assert accepted[:10].all() and accepted[10:].sum() <= 2


def test_one_bad_frame_does_not_change_a_clips_opinion_much():
    templates, mfccs, _ = made_up()
    spoiled = [*templates[:4], np.concatenate([templates[4], templates[20][:1]]), *templates[5:]]
    clean, dirty = (verify(frames, mfccs, [0, 1]).opinions[4, 0] for frames in (templates, spoiled))
    assert dirty == pytest.approx(clean, abs=0.01)


@pytest.mark.parametrize(("people", "enrolled"), [(2, 3), (3, 2), (8, 1), (8, 5)])
def test_clear_cases_are_decided_rightly(people, enrolled):
    templates, mfccs, person = made_up(people)
    assert verify(templates, mfccs, range(enrolled)).accepted().tolist() == (person == 0).tolist()


def test_a_clip_that_lacks_a_modality_is_judged_on_the_other():
    templates, mfccs, _ = made_up()
    templates[2] = templates[4] = templates[9] = NO_FACE
    mfccs[3] = mfccs[4] = mfccs[8] = NO_VOICE
    table = verify(templates, mfccs, [0, 1]).table()
    assert table["accepted"][[2, 3, 4, 8, 9]].tolist() == [True, True, False, False, False]
    assert table["score"].isna().tolist() == (table.index == 4).tolist()
    assert table.attrs["notes"] == ["Clips with nothing to compare, and so rejected: 1."]


@pytest.mark.parametrize("rests_on", ["face", "voice"])
def test_too_little_of_one_modality_leaves_the_other_to_decide(rests_on):
    templates, mfccs, person = made_up()
    if rests_on == "face":
        mfccs = [NO_VOICE] * len(person)
    else:
        templates[:2] = templates[0][:1], NO_FACE
    verdicts = verify(templates, mfccs, [0, 1])
    assert verdicts.notes[0].endswith(f"The verdicts rest on the {rests_on}.")
    assert verdicts.accepted().tolist() == (person == 0).tolist()


def test_what_cannot_be_enrolled_is_explained():
    templates, mfccs, _ = made_up()
    for enrol, message in [([], "at least one clip"), ([30], "from 0 to 29"), (range(28), "4 more clips")]:
        with pytest.raises(ps.InputError, match=message):
            verify(templates, mfccs, enrol)
    with pytest.raises(ps.InputError, match=r"these clips have 2\. .* these clips have 0\.0 s"):
        verify([templates[0][:2], *templates[1:]], [NO_VOICE, *mfccs[1:]], [0])
    with pytest.raises(ps.InputError, match="made from vectors"):
        ps.Collection.from_vectors(face=np.eye(9)).verify([0])


def test_enrolling_different_people_or_the_only_person_is_noticed():
    for (templates, mfccs, _), enrol in (made_up(), [0, 10, 20]), (made_up(people=1, clips=20), [0, 1, 2]):
        assert "no more like each other" in verify(templates, mfccs, enrol).notes[0]


def test_copies_of_one_clip_give_finite_scores():
    templates, mfccs, _ = made_up(1, 1)
    assert np.isfinite(verify(templates * 8, mfccs * 8, [0, 1]).scores["both"]).all()


def test_sessions_are_never_divided_and_people_with_one_are_divided_by_clip():
    clips = pd.DataFrame({"person": [*"aaaabbbc", None], "session": [*"yxyx", "x", "x", "x", "x", "x"]})
    assert verification.parts(clips)["part"].tolist() == [1, 0, 1, 0, 0, 1, 2]


def test_no_test_clip_shapes_another_trial_of_its_group():
    templates, mfccs, person = made_up()
    before = verification.trials(as_collection(templates, mfccs, person), splits=1)
    assert (before["clip"] % 5 >= 3).all()
    templates[4], mfccs[4] = templates[29], mfccs[29]
    after = verification.trials(as_collection(templates, mfccs, person), splits=1)
    same_group = before["claimed"].isin(before["claimed"][before["clip"] == 4])
    changed = ~np.isclose(before["both"], after["both"], atol=1e-5)
    assert set(before["clip"][same_group & changed]) == {4}
    assert changed[~same_group].all()  # it trains their post-classifier


def test_the_experiment_needs_four_labelled_people():
    templates, mfccs, person = made_up(3)
    for labels in person, [None] * len(person):
        with pytest.raises(ps.InputError, match="four people"):
            verification.trials(as_collection(templates, mfccs, labels))


def test_the_voice_rescues_the_face_in_rooms_not_enrolled_from(real):
    trials = verification.trials(real("rooms", "paper"))
    face, both = verification.summary(trials)["eer"][["face", "both"]]
    assert trials["split"].nunique() == 10 and trials["genuine"].sum() == 10 * 24 * 4
    assert face <= 0.084 and both <= 0.06 and (both < face or both == 0)


@pytest.mark.parametrize(
    ("name", "features", "enrolled", "least"),
    [("rooms", "paper", 6, 0.93), ("rooms", "modern", 6, 0.85), ("javanese", "paper", 1, 0.85)],
)
def test_decisions_without_labels_are_sensible(real, name, features, enrolled, least):
    collection = real(name, features)
    experts, clips = Experts(collection.templates(), collection.mfccs()), collection.clips
    accepted, genuine = [], []
    for person, own in list(clips.sort_values("session", kind="stable").groupby("person"))[:8]:
        others = clips.index.difference(own.index[:enrolled])
        accepted.extend(decide(experts, own.index[:enrolled]).accepted()[others])
        genuine.extend(clips["person"][others] == person)
    assert verification.balanced_accuracy(accepted, genuine) >= least
    assert np.mean(accepted, where=~np.array(genuine)) < 0.04


def test_a_collection_verifies_every_clip(cast):
    person = cast.clips["person"] == cast.clips["person"][0]
    table = cast.verify(enrol=cast.clips.index[person][:6])
    assert table.columns.tolist() == ["face_score", "voice_score", "score", "accepted"]
    assert table.index.equals(cast.clips.index)
    assert table["accepted"][person].sum() >= 9 and table["accepted"][~person].mean() < 0.05
