"""The collection teaches the distance, and scores spread to neighbours. No label takes part."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch import sizes
from personsearch.evaluation import Experiment, average_precision, table_one
from personsearch.retrieval import Example, Settings, Space, rank, teach
from personsearch.retrieval.diffusion import spread, spreading


def strict_ap(collection, page=10, **settings):
    """Before any mark, and after three rounds."""
    runs = Experiment(collection, "strict", settings=Settings(page=page, rounds=3, **settings)).runs()
    return runs.groupby("round")["ap"].mean()[[0, 3]].to_numpy()


def people_in_rooms(people=40, clips=8, seed=0):
    """Synthetic vectors in which the room counts for more than the person."""
    random, person = np.random.default_rng(seed), np.repeat(np.arange(people), clips)

    def vectors(size):
        rooms = 2 * random.normal(size=(len(person), 3)) @ np.linalg.qr(random.normal(size=(size, 3)))[0].T
        return random.normal(size=(people, size))[person] + 2 * rooms + 0.6 * random.normal(size=(len(person), size))

    return vectors(24), vectors(12), person


@pytest.mark.parametrize(("name", "least"), [("rooms", [0.96, 0.97]), ("javanese", [0.99, 0.99])])
def test_the_default_finds_nearly_everyone_in_real_recordings(real, name, least):
    assert (strict_ap(real(name, "paper")) >= least).all()


def test_own_vectors_gain_from_it_and_it_can_be_switched_off():
    collection = ps.Collection.from_vectors(*people_in_rooms())
    plain = strict_ap(collection, learner="background-svm")
    assert (strict_ap(collection) > plain + 0.2).all()
    assert strict_ap(collection, neighbours=0)[0] == pytest.approx(plain[0])
    assert strict_ap(collection, learner="svm", neighbours=6)[0] > plain[0] + 0.2


@pytest.mark.parametrize("clips", [[2], [5, 1, 1, 1]])
def test_it_does_not_lose_where_people_have_few_clips(cast, clips):
    gains = []
    for seed in range(4):
        shuffled = cast.clips.sample(frac=1, random_state=seed)
        most = np.resize(clips, len(cast))[pd.factorize(shuffled["person"])[0]]
        few = cast.subset(shuffled.index[shuffled.groupby("person").cumcount() < most])
        gains.append(strict_ap(few, 3) - strict_ap(few, 3, learner="background-svm"))
    assert np.mean(gains, axis=0).min() >= 0


def test_a_query_from_outside_gains_as_a_clip_does():
    face, voice, person = people_in_rooms()
    outside = np.arange(0, len(person), 8)
    inside = np.setdiff1d(np.arange(len(person)), outside)
    space = Space(face[inside], voice[inside])

    def mean_ap(settings, with_voice):
        examples = [Example(face[clip], voice[clip] if with_voice else None) for clip in outside]
        orders = [rank(space, [example], settings=settings).order for example in examples]
        return np.mean([average_precision(person[inside][order] == who) for who, order in enumerate(orders)])

    for with_voice in (True, False):
        assert mean_ap(Settings(), with_voice) > mean_ap(Settings("background-svm"), with_voice) + 0.2


@pytest.mark.parametrize("size", ["TAUGHT_BY_ALL", "DIFFUSED_OVER_ALL"])
def test_a_large_collections_short_cut_ranks_about_as_well(monkeypatch, size):
    def ap():
        collection = ps.Collection.from_vectors(*people_in_rooms(people=150))
        experiment = Experiment(collection, "strict", settings=Settings(page=10, rounds=1))
        return experiment.runs(queries=experiment.queries[:40])["ap"].mean()

    in_full = ap()
    monkeypatch.setattr(sizes, size, 600)
    assert ap() == pytest.approx(in_full, abs=0.05)


def test_a_search_by_one_modality_learns_nothing_from_the_other():
    face, voice, _ = people_in_rooms()
    with_voice, alone = (rank(space, [0], [1], [9], "face") for space in (Space(face, voice), Space(face)))
    np.testing.assert_allclose(with_voice.score, alone.score)


def test_the_taught_vectors_keep_their_spread_so_that_sigma_keeps_its_meaning():
    face, voice, _ = people_in_rooms()
    space = Space(1000 * face, voice / 1000)
    for name, taught in teach(space).space.modalities.items():
        assert taught.spread == pytest.approx(space.modalities[name].spread, rel=0.01)


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 5), st.sampled_from([0, 0.5, 1]), st.booleans())
def test_odd_collections_rank_with_the_query_first(seed, clips, dimensions, missing, constant_voice):
    random = np.random.default_rng(seed)
    face, voice = random.normal(size=(2, clips, dimensions))
    voice = np.ones_like(voice) if constant_voice else voice
    voice[random.random(clips) < missing] = np.nan
    ranking = rank(Space(face, voice), [0])
    assert np.isfinite(ranking.score).all() and ranking.score[0] == pytest.approx(ranking.score.max())


def test_a_score_travels_along_a_chain_and_marked_clips_keep_their_own():
    chain = np.eye(6, k=1) + np.eye(6, k=-1)
    chain[4, 5] = chain[5, 4] = 0
    scores = np.array([[1.0], [0], [0], [0], [-1], [0.25]])
    after = spread(scores, spreading(chain, alpha=0.9), held=np.array([0, 4]))[:, 0]
    assert after[[0, 2, 4, 5]] == pytest.approx([1, 0, -1, 0.25], abs=1e-5)
    assert after[1] == pytest.approx(0.9 * (after[0] + after[2]) / 2, abs=1e-5)


def test_table_one_is_the_papers_system_whatever_the_settings(cast):
    plain, taught = (Experiment(cast, settings=Settings(page=10, rounds=1, neighbours=count)) for count in (0, 6))
    assert table_one(taught, range(12))["ap"].tolist() == table_one(plain, range(12))["ap"].tolist()


def test_the_control_pages_through_the_same_first_ranking(cast):
    table = ps.evaluate(cast, "strict", 2, 5, modality="voice", systems={"default": Settings()}, queries=range(30))
    assert table["control_ap"].tolist() == pytest.approx([table["ap"][0]] * 3)


def test_the_people_of_the_cast_are_found_once_each(cast):
    groups = [cast.clips["person"][list(clips)] for clips in cast.gallery()["clips"]]
    assert sorted(group.mode()[0] for group in groups) == sorted(cast.clips["person"].unique())
    assert np.mean([(group == group.mode()[0]).mean() for group in groups]) > 0.98
