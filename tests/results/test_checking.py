"""The guided check: intervals that hold the truth, and answers that are marks."""

import numpy as np
import pytest

import personsearch as ps
from personsearch.results.estimating import errors, precision_and_recall, sampling_order


def answered(search, truth, answers=40, seed=0):
    check = search.check(seed=seed)
    while len(check.asked) < answers and check.clip is not None:
        check.answer(bool(truth[check.clip]))
    return check


@pytest.mark.parametrize("separation", [1.5, 3, 5])
@pytest.mark.parametrize(("theirs", "others"), [(12, 300), (200, 3000)])
def test_the_intervals_hold_the_truth_of_synthetic_rankings(separation, theirs, others):
    covered = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        truth = np.arange(theirs + others) < theirs
        truth = truth[np.argsort(-random.normal(separation * truth))]
        sides = {"wrong": (~truth[:theirs][::-1], 16, 0.6), "missed": (truth[theirs:], 24, 1.2)}
        draws = {}
        for name, (is_error, answers, steepness) in sides.items():
            is_answered = np.isin(np.arange(len(is_error)), sampling_order(len(is_error), steepness, random)[:answers])
            draws[name] = errors(is_answered, is_error, random)
        covered.append([low <= truth[:theirs].mean() <= high for _, low, high in precision_and_recall(theirs, **draws)])
    assert np.mean(covered) >= 0.9


def test_the_intervals_hold_the_truth_of_real_recordings(real):
    adverse, covered = real("adverse", "modern"), []
    person = adverse.clips["person"]
    for query in range(0, 240, 10):
        search, truth = adverse.search(query), (person == person[query]).to_numpy(bool)
        found = search.presence.either >= 0.5
        estimate, right = answered(search, truth, seed=query).estimate, np.sum(found & truth)
        pairs = (estimate.precision, right / found.sum()), (estimate.recall, right / truth.sum())
        covered.append([interval.low <= true <= interval.high for interval, true in pairs])
    assert np.mean(covered, axis=0).min() >= 0.9


def test_the_intervals_narrow_and_end_exact(doubtful):
    search, truth = doubtful.search(0), (doubtful.clips["person"] == 0).to_numpy(bool)
    found = search.presence.either >= 0.5
    check = answered(search, truth, answers=len(doubtful))
    history = check.history()
    width = history["recall_high"] - history["recall_low"]
    assert width[0] > width[40] > width.iloc[-1] == 0
    assert check.estimate.recall.estimate == pytest.approx(np.sum(found & truth) / truth.sum())
    assert check.estimate.precision.estimate == pytest.approx(np.sum(found & truth) / found.sum())
    with pytest.raises(ps.InputError, match="Every clip"):
        check.answer(True)


def test_answers_are_saved_as_marks_and_can_be_taken_back(own):
    search = own.search(0)
    search.save("Ada")
    check = search.check()
    first = check.clip
    check.answer(True)
    passed_over = check.clip
    check.answer(None)
    third = check.clip
    check.answer(False)
    assert ps.load(own.path).search(name="Ada").marks == {first: True, third: False} and check.estimate.answers == 2

    search.undo()
    assert (check.clip, check.estimate.answers) == (third, 1)
    check.undo()
    assert check.clip == passed_over
    check.undo()
    assert check.clip == first and not ps.load(own.path).search(name="Ada").marks
    with pytest.raises(ps.InputError, match="True, False, or None"):
        check.answer("no")


def test_a_check_of_the_voice_asks_and_marks_only_the_voice(cast):
    search = cast.search(0, "voice")
    check = search.check()
    clip = check.clip
    check.answer(False)
    assert search.verdicts[clip].words == {"voice": False}
