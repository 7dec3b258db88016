"""Adaptive fusion on synthetic vectors with known answers, and the accuracy targets on real recordings."""

import numpy as np
import pytest

import personsearch as ps
from personsearch.evaluation import Experiment, average_precision, last_round
from personsearch.retrieval import Example, Settings, Space, adaptive, rank

ADAPTIVE = Settings(fusion="adaptive")


def cast_of(counts, noise=0.7):
    """Face and voice vectors and the person of each; the first person has the first ids."""
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(len(counts)), counts)
    face, voice = (
        random.normal(size=(len(counts), 64))[person] + noise * random.normal(size=(len(person), 64)) for _ in "fv"
    )
    return face, voice, person


def mean_ap(space, person, fusion):
    queries = [query for query in range(0, len(person), 1 + len(person) // 80) if (person == person[query]).sum() > 1]
    orders = (rank(space, [query], settings=Settings(fusion=fusion)).order for query in queries)
    return np.mean([average_precision(person[o[o != q]] == person[q]) for q, o in zip(queries, orders, strict=True)])


@pytest.mark.parametrize("people", [20, 400], ids=["one tree", "a pool for each search"])
@pytest.mark.parametrize("outside", [False, True])
def test_a_face_reaches_voices_by_way_of_the_clip_that_has_both(people, outside):
    face, voice, _ = cast_of([6] * people)
    voice[[0, 1]] = face[[3, 4, 5]] = np.nan
    space, query = Space(face, voice), Example(face=face[0] + 0.3) if outside else 0
    ranking = rank(space, [query], settings=ADAPTIVE)
    assert set(ranking.order[:6]) == set(range(6))
    assert ranking.why([1, 2, 4]) == [("face", None), ("face", None), ("via", 2)]
    assert 4 not in rank(space, [query]).order[:100]


def test_the_work_of_a_large_collection_is_bounded_by_the_pool(monkeypatch):
    sizes, kinship = [], adaptive.kinship
    monkeypatch.setattr(
        adaptive, "kinship", lambda groups, clips: sizes.append(len(groups[0].total)) or kinship(groups, clips)
    )
    face, voice, _ = cast_of([5] * 4000)
    assert set(rank(Space(face, voice), [0], [1], [9], settings=ADAPTIVE).order[:5]) == set(range(5))
    assert max(sizes) <= adaptive.POOL + 3


def test_a_cutaway_does_not_join_two_people():
    face, voice, _ = cast_of([6] * 20)
    voice[5] = voice[6] + 0.3  # the first person on screen, the second speaking
    for query, own, other in [(0, range(5), range(6, 12)), (7, range(6, 12), range(5))]:
        score = rank(Space(face, voice), [query], settings=ADAPTIVE).score
        assert score[own].min() > 0.5 > 0.3 > score[other].max()


@pytest.mark.parametrize(("doubtful", "joined"), [(1, False), (3, True)])
def test_one_doubtful_clip_is_no_bridge_but_several_that_agree_are(doubtful, joined):
    face, voice, _ = cast_of([9] * 15)
    voice[:3] = face[3 + doubtful : 9] = np.nan
    score = rank(Space(face, voice, link=np.full(135, 0.6)), [0], settings=ADAPTIVE).score
    assert score[3] > 0.4 and (score[6:9].min() > 0.4 if joined else score[6:9].max() < 0.2)


def test_marking_the_bridge_as_wrong_closes_it():
    face, voice, _ = cast_of([6] * 20)
    voice[[0, 1]] = face[[3, 4, 5]] = np.nan
    assert not {3, 4, 5} & set(rank(Space(face, voice), [0], [1], [2], settings=ADAPTIVE).order[:10])


def test_a_spoiled_face_gives_way_to_the_voice():
    face, voice, person = cast_of([5] * 20)
    quality = np.where(np.arange(100) % 5 < 2, 0.2, 1)
    face[quality < 1] = np.random.default_rng(1).normal(size=(40, 64)) * 0.3 + 1  # all alike, whoever it is
    space = Space(face, voice, face_quality=quality)
    assert mean_ap(space, person, "adaptive") > 0.99 > 0.95 > mean_ap(space, person, "sum")


@pytest.mark.parametrize("noise", [0.7, 1.6])
@pytest.mark.parametrize("counts", [list(range(2, 11)) * 2, [150] + [4] * 10, [40, 2, 2], [30, 30]])
def test_no_count_of_clips_puts_it_under_the_sum(counts, noise):
    face, voice, person = cast_of(counts, noise)
    space = Space(face, voice)
    assert mean_ap(space, person, "adaptive") >= mean_ap(space, person, "sum")


def final_ap(collection, **options):
    table = last_round(ps.evaluate(collection, "strict", page=10, learner="svm", **options))
    return table.set_index("modality")


def test_adverse_recordings_meet_their_targets(real):
    row = final_ap(real("adverse", "modern"), rounds=3, modality="both").loc["both"]
    assert row["fusion"] == "adaptive"
    assert row["control_ap"] >= 0.82 and row["ap"] >= 0.88 and row["ap"] > row["control_ap"]


@pytest.mark.parametrize("name", ["rooms", "javanese"])
def test_clean_recordings_lose_nothing_to_the_weaker_modality(real, name):
    ap = final_ap(real(name, "modern"), rounds=0)["ap"]
    assert ap["both"] >= max(0.997, ap.max() - 0.002)


@pytest.mark.parametrize("counts", [[2, 3, 4, 5, 6, 7, 8, 9, 10] * 2, [10, 2, 2, 2]])
@pytest.mark.parametrize("name", ["rooms", "adverse"])
def test_uneven_counts_of_real_clips_do_not_put_it_under_the_sum(real, name, counts):
    collection = real(name, "modern")
    person, (face, voice) = collection.clips["person"].factorize()[0], collection.space().modalities.values()
    ids = np.concatenate([np.flatnonzero(person == number)[:count] for number, count in enumerate(counts)])
    space = Space(face.values[ids], voice.values[ids], "modern", face.quality[ids], voice.quality[ids])
    assert mean_ap(space, person[ids], "adaptive") >= mean_ap(space, person[ids], "sum")


@pytest.mark.parametrize(("name", "plain"), [("rooms", [0.72, 0.24, 0.56]), ("javanese", [0.90, 0.47, 0.87])])
def test_the_papers_system_meets_its_targets(real, name, plain):
    """`plain` is the AP of query by example in an untuned implementation: face, voice and both."""
    collection = real(name, "paper")
    assert collection.clips["has_face"].mean() >= 0.98
    assert (ps.evaluate(collection, rounds=0, learner="none")["ap"] >= np.array(plain) - 0.03).all()
    assert last_round(Experiment(collection).runs())["ap"].mean() >= 0.99
    if name == "rooms":
        row = final_ap(collection, rounds=3, modality="both").loc["both"]
        assert row["ap"] >= max(0.65, row["control_ap"] + 0.10)
