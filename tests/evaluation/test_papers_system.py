"""The papers' own system on real recordings."""

import numpy as np
import pytest

import personsearch as ps
from personsearch.evaluation import Experiment, last_round


@pytest.mark.parametrize(("name", "plain"), [("rooms", [0.72, 0.24, 0.56]), ("javanese", [0.90, 0.47, 0.87])])
def test_the_papers_system_meets_its_targets(real, name, plain):
    """`plain` is the AP of query by example in an untuned implementation: face, voice and both."""
    collection = real(name, "paper")
    assert collection.clips["has_face"].mean() >= 0.98
    assert (ps.evaluate(collection, rounds=0, learner="none", fusion="sum")["ap"] >= np.array(plain) - 0.03).all()
    assert last_round(Experiment(collection).runs(learner="svm", fusion="sum"))["ap"].mean() >= 0.99
    if name == "rooms":
        row = last_round(ps.evaluate(collection, "strict", 3, 10, modality="both", learner="svm", fusion="sum")).iloc[0]
        assert row["ap"] >= max(0.65, row["control_ap"] + 0.10)
