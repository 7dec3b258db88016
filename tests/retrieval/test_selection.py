"""Which clips are shown next."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch.retrieval import SELECTIONS, Space, rank


@given(st.sampled_from(SELECTIONS), st.integers(0, 99), st.integers(1, 40), st.floats(0, 1))
def test_every_selection_fills_the_page_with_allowed_clips_and_repeats_itself(selection, seed, size, share):
    random = np.random.default_rng(seed)
    face, voice = random.normal(size=(2, 30, 4))
    face[5:8] = voice[7:9] = np.nan
    allowed = random.random(30) < share
    page, again = (rank(Space(face, voice), [0], [1], [2]).select(size, allowed, selection) for _ in range(2))
    assert len(set(page)) == len(page) == min(size, allowed.sum()) and allowed[page].all()
    assert page.tolist() == again.tolist()


def test_diverse_passes_over_copies_of_the_best_clip():
    face = np.array([[0, 0], *[[1, 0]] * 6, [0, 1.1], [-1.2, 0], *np.full((20, 2), 9)], float)
    search = ps.Collection.from_vectors(face).search(0, learner="none")
    assert search.page(3).index.tolist() == [1, 2, 3]
    assert search.page(2, selection="diverse").index.tolist() == [1, 8]


def test_random_is_blind_to_the_scores_and_moves_on_with_each_round(cast):
    search = cast.search(0, selection="random")
    first = search.page(60).index
    places = pd.Index(search.ranking().index).get_indexer(first)
    assert 90 < places.mean() < 150
    search.mark(irrelevant=first[:1])
    assert len(first.intersection(search.page(60).index)) < 30


def test_a_function_of_ones_own_selects_in_searches_and_experiments(cast):
    def farthest_from_the_positives(candidates, size):
        centre = candidates.vectors(candidates.marks.positives).mean(axis=0)
        distance = np.linalg.norm(candidates.vectors(candidates.ids) - centre, axis=1)
        return candidates.ids[np.argsort(-distance)[:size]]

    page = cast.search(0, selection=farthest_from_the_positives).page(5)
    assert cast.clips["person"][0] not in set(page["person"])
    ways = ["positive", farthest_from_the_positives]
    table = ps.evaluate(cast, "strict", 1, 5, modality="both", learner="svm", selection=ways, queries=range(9))
    found = table[table["round"] == 1].set_index("selection")["found"]
    assert found["farthest_from_the_positives"] < 1 < found["positive"]
    with pytest.raises(ps.InputError, match="own selection is code"):
        ps.Settings(selection=farthest_from_the_positives).to_json()


@pytest.mark.parametrize(
    ("returned", "message"), [([0], "not among"), ([1, 1], "only once"), ([1, 2, 3], "at most 2"), ([1.5], "clip ids")]
)
def test_a_wrong_selection_is_named(cast, returned, message):
    with pytest.raises(ps.InputError, match=message):
        cast.search(0, selection=lambda candidates, size: returned).page(2)


def errors_after_six_marks(collection, selection):
    labels, errors = collection.labels, 0
    for query, person in labels[labels["fault"].fillna("none") == "none"]["person"].drop_duplicates().items():
        search, is_theirs = collection.search(query), (labels["person"] == person).to_numpy(bool)
        if selection:
            page = search.page(6, selection=selection).index
            search.mark(page[is_theirs[page]], page[~is_theirs[page]])
        errors += np.sum((search.presence.either >= 0.5) != is_theirs)
    return errors


def test_marks_on_the_doubtful_clips_mend_most_errors(shared, tmp_path, real):
    real("adverse", "modern").save(tmp_path / "adverse.psx")
    folder = shared / "data" / "adverse"
    adverse = ps.index(folder, tmp_path / "adverse.psx", folder / "labels.csv", split="never", models=shared / "models")
    before, after = (errors_after_six_marks(adverse, selection) for selection in (None, "informative"))
    assert after <= min(5, 5 / 13 * before)
