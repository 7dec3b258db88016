"""The short cuts for many marks and many clips give what the plain way gives."""

import numpy as np
import pytest
from sklearn.svm import SVC

from personsearch import sizes
from personsearch.retrieval import SVM, BackgroundSVM, QueryByExample, minkowski
from personsearch.retrieval.vectors import Vectors


@pytest.mark.parametrize("positives", [3, 900])
@pytest.mark.parametrize("apart", [0.3, 3])
def test_an_svm_of_very_many_marks_is_scikit_learns(positives, apart):
    random = np.random.default_rng(positives)
    clips, marked = random.normal(size=(500, 8)).astype("f4"), random.normal(size=(positives + 2000, 8)).astype("f4")
    marked[:positives, 0] += apart
    plain = SVC(C=SVM().C, gamma=SVM().gamma(Vectors(clips)), class_weight="balanced")
    plain.fit(marked, np.arange(len(marked)) < positives)
    scores = SVM()(clips, marked[:positives], marked[positives:])
    np.testing.assert_allclose(scores, plain.decision_function(clips), atol=0.02)


@pytest.mark.parametrize("offset", [0, 100])
def test_the_nearest_of_many_clips_have_their_exact_distances(offset):
    clips = (offset + np.random.default_rng(0).normal(size=(sizes.MEASURED_EXACTLY + 1, 16))).astype("f4")
    clips[1:50], clips[50] = clips[0] + np.float32(1e-4) * clips[1:50], np.nan
    scores, exact = QueryByExample()(clips, clips[:1]), -minkowski(clips, clips[0])
    np.testing.assert_array_equal(scores[:51], exact[:51])
    np.testing.assert_allclose(scores, exact, atol=1e-3)


@pytest.mark.parametrize("learner", [SVM(), SVM(kernel="linear"), SVM(kernel="polynomial"), BackgroundSVM()])
def test_a_kernel_that_is_kept_scores_as_one_that_is_not(learner, monkeypatch):
    clips = np.random.default_rng(0).normal(size=(300, 8)).astype("f4")
    kept = learner(clips, clips[:5], clips[5:12])
    monkeypatch.setattr(sizes, "KERNEL_KEPT", 0)
    np.testing.assert_allclose(kept, learner(clips, clips[:5], clips[5:12]), atol=2e-3)
