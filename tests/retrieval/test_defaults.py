"""With default settings, marks help however few they are, and all modalities together do not lose to one."""

import numpy as np
import pandas as pd
import pytest

import personsearch as ps
from personsearch.errors import InputError
from personsearch.evaluation import Experiment, average_precision
from personsearch.evaluation.libsvm import batch_solver
from personsearch.retrieval import Ranker, Settings, Space, estimated_weights, rank

NO_HARM = 0.005  # where the first ranking is all but perfect, marks have nothing to add


def strict_ap(collection, modality):
    return Experiment(collection, "strict", settings=Settings(rounds=0)).runs(modality)["ap"].mean()


def gain_on_unseen_clips(collection, modality, marks):
    """The mean gain in AP from marking the first clips; with `marks` None, down to the first wrong one."""
    person, gains = pd.factorize(collection.clips["person"])[0], []
    for query in range(0, len(person), 3):
        ranker, same = (
            Ranker(collection.space(), [query], modality, Settings(), solver=batch_solver()),
            person == person[query],
        )
        order = ranker.rank().order
        order = order[order != query]
        seen, unseen = np.split(order, [marks or same[order].argmin() + 1])
        if same[unseen].any():
            after = ranker.rank(np.sort(seen[same[seen]]), np.sort(seen[~same[seen]])).order
            gains.append(average_precision(same[after[np.isin(after, unseen)]]) - average_precision(same[unseen]))
    return np.mean(gains) if gains else 0  # the first ranking may be perfect


@pytest.mark.parametrize("modality", ["face", "voice", "both"])
def test_marks_help_however_few(cast, modality):
    assert min(gain_on_unseen_clips(cast, modality, marks) for marks in (None, 1, 2, 10, 45)) > -NO_HARM


def test_marks_help_where_there_is_much_to_learn(cast):
    assert min(gain_on_unseen_clips(cast, "voice", marks) for marks in (None, 2, 10)) > 0


@pytest.mark.parametrize("modality", ["face", "voice", "both"])
def test_marks_help_on_real_recordings(real, modality):
    assert min(gain_on_unseen_clips(real("rooms", "paper"), modality, marks) for marks in (None, 1, 10)) > -NO_HARM


def test_one_wrong_clip_does_not_sink_the_query(cast):
    for query in range(0, 240, 8):
        search = cast.search(query, "voice")
        search.mark(irrelevant=ps.evaluation.simulated_marks(search, search.page(45).index)[1][:1])
        assert query in search.ranking().index[:10]


@pytest.mark.parametrize("name", ["rooms", "javanese"])
def test_both_modalities_do_not_lose_to_one_on_real_recordings(real, name):
    collection = real(name, "paper")
    assert strict_ap(collection, "both") >= max(strict_ap(collection, one) for one in ("face", "voice")) - 0.005


@pytest.mark.parametrize("noise", [(1, 1), (1, 2), (2, 1), (1, 50), (50, 1)])
def test_both_modalities_do_not_lose_to_one_on_own_vectors(noise):
    random, person = np.random.default_rng(0), np.arange(160) // 8
    face, voice = (random.normal(size=(20, 20))[person] + level * random.normal(size=(160, 20)) for level in noise)
    collection = ps.Collection.from_vectors(face, voice, person)
    assert strict_ap(collection, "both") >= max(strict_ap(collection, one) for one in ("face", "voice")) - 0.01


def test_estimated_weights_ignore_scale_order_and_repeated_rows(cast):
    face, voice = cast.space().face, cast.space().voice
    usual, order = estimated_weights(cast.space()), np.random.default_rng(0).permutation(240).repeat(2)
    assert estimated_weights(Space(face[order], voice[order])) == pytest.approx(usual)
    assert estimated_weights(Space(face * 1e4, voice / 1e4)) == pytest.approx(usual, abs=0.03)


def test_modern_vectors_rank_on_their_own_unless_the_adaptive_rule_is_asked_for():
    faces, voices = np.random.default_rng(0).normal(size=(2, 30, 8))
    space = Space(faces, voices, kind="modern")

    by_default = rank(space, [3], [4], [5])

    assert by_default.order.tolist() == rank(space, [3], [4], [5], settings=Settings(fusion="weighted")).order.tolist()
    with pytest.raises(InputError, match="needs a collection's people"):
        rank(space, [3], settings=Settings(fusion="adaptive"))
