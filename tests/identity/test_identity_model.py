"""The model of who is seen and heard, on synthetic vectors with known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch.identity import NOBODY, Evidence, Identities, calibration, focus, model, neighbours
from personsearch.identity.calibration import ENCODERS
from personsearch.identity.observations import observe
from personsearch.identity.profiles import Profiles
from personsearch.indexing.records import CLIP, TRACK, TURN
from personsearch.retrieval import Example, Settings, Space, rank
from personsearch.retrieval.arrays import unit

CENTRES = dict(zip(["face", "voice"], unit(np.random.default_rng(0).normal(size=(2, 400, 128))), strict=True))
SHARES = {"face": (0.08, 0.6), "voice": (0.34, 0.38)}  # of a cosine: what all people have in common, and one person
SOLOS = [(person, person) for person in range(8)] * 4
BOTH = ("face", "voice")


def vectors(name, people, seed=1):
    (common, own), people = SHARES[name], np.array(people)
    noise = unit(np.random.default_rng([seed, len(name)]).normal(size=(len(people), 128)))
    rows = common**0.5 * CENTRES[name][399] + own**0.5 * CENTRES[name][people] + (1 - common - own) ** 0.5 * noise
    return np.where(people[:, None] == NOBODY, np.nan, unit(rows)).astype(np.float32)


def example(person, has=BOTH):
    return Example(**{name: vectors(name, [person], seed=2)[0] for name in has}, voice_quality=0.9)


def footage(shots, edited=True, turn=None, lips=np.nan, quality=1, face=None):
    """The space and people of 4 s shots, each of who is seen and who is heard. Shots with one `turn` are at once."""
    (seen, heard), count = np.array(shots).T, len(shots)
    turn = np.arange(count) if turn is None else np.array(turn)
    clips, tracks, turns = (np.zeros(count, kind) for kind in (CLIP, TRACK, TURN))
    for records in (clips, tracks, turns):
        records["start"], records["end"] = 4 * turn, 4 * turn + 4
    clips["track"] = np.where(seen == NOBODY, -1, np.arange(count) * edited)
    clips["turn"], clips["lips"] = np.where(heard == NOBODY, -1, turn * edited), lips
    tracks["box"], tracks["quality"], turns["quality"], turns["seconds"] = 0.3, quality, 1, 4
    voice = vectors("voice", heard)[np.searchsorted(turn, turn)]
    space = Space(vectors("face", seen) if face is None else face, voice, "modern")
    identities = Identities(observe(space, np.arange(count) * (not edited), clips, tracks, turns, ""))
    space.adaptive = identities.fusion
    return space, identities


def answers(made, examples=(), modalities=BOTH, **marks):
    """The clips in which the person is seen, and those in which they are heard."""
    score = made[1].presence(Evidence(examples, marks), modalities).score
    return [np.flatnonzero(score[name] >= 0.5).tolist() if name in score else [] for name in BOTH]


def truth(shots, person):
    return [np.flatnonzero(column == person).tolist() for column in np.array(shots).T]


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.sampled_from(BOTH))
def test_more_likeness_is_never_less_evidence_and_nothing_reliable_is_none(cosine, more, reliability, name):
    higher = cosine + more * (1 - cosine)
    others = Profiles.of(np.array([[each, (1 - each**2) ** 0.5] for each in (cosine, higher)]), np.ones(2))
    one = Profiles.of(np.array([[1.0, 0], [1, 0]]), np.array([reliability, 0]))
    (low, high), nothing = ENCODERS[name].evidence(one, others)
    assert high >= low - 1e-9 and not nothing.any()


@pytest.mark.parametrize("has", [BOTH, ("face",), ("voice",)])
def test_seen_and_heard_are_separate_answers_from_any_example(has):
    shots = [*SOLOS, (0, 1), (2, 0), (NOBODY, 0), (0, NOBODY)]
    for person in range(3):
        assert answers(footage(shots), [example(person, has)]) == truth(shots, person)


def test_a_cutaway_does_not_give_a_face_the_narrators_voice():
    shots = [*SOLOS, (20, 21), *[(NOBODY, 21)] * 4]
    made = footage(shots)
    assert answers(made, [example(20, ["face"])]) == [[32], []]
    assert answers(made, [example(21, ["voice"])]) == answers(made, [example(21)]) == truth(shots, 21)


def test_lips_tell_who_speaks_in_a_fixed_shot_of_three():
    shots = [(seen, heard) for heard in [0, 1, 2] * 3 for seen in range(3)]
    made = footage(shots, turn=np.arange(27) // 3, lips=[3 if seen == heard else 1 for seen, heard in shots])
    for person in range(3):
        assert answers(made, [example(person, ["face"])]) == truth(shots, person)


def test_a_still_picture_does_not_speak():
    assert answers(footage([(0, 1)], edited=False, lips=-np.inf), [example(0, ["face"])]) == [[0], []]


@pytest.mark.parametrize("edited", [True, False])
@pytest.mark.parametrize(
    "shots",
    [SOLOS, [(0, 0)] * 40 + SOLOS[:4], SOLOS[:2], [(0, 0)] * 9, [(0, 0)]],
    ids=["many", "host", "two", "one", "file"],
)
def test_an_absent_person_is_nowhere_and_a_present_one_is_found(shots, edited):
    made = footage(shots, edited)
    for has in [BOTH, ("face",), ("voice",)]:
        assert answers(made, [example(30, has)]) == [[], []]
        assert answers(made, [example(0, has)]) == truth(shots, 0)


@pytest.mark.parametrize("quality", [0.1, 0.3])
def test_unrecognisable_faces_form_no_person_however_alike(quality):
    shots = [*SOLOS, *[(9, NOBODY)] * 12]
    cast = footage(shots, quality=[1] * 32 + [quality] * 12)[1].cast()
    assert len(cast.size) == 8 and (cast.known("face")[32:] == NOBODY).all()


@pytest.mark.parametrize("about", ["clip", "face"])
def test_one_no_removes_a_lookalikes_other_clips_and_their_voice(about):
    shots = [*SOLOS, *[(9, 9)] * 6]
    face = vectors("face", np.array(shots)[:, 0])
    face[32:] = unit(face[32:] + 1.1 * CENTRES["face"][0])
    made, photo = footage(shots, edited=False, face=face), [example(0, ["face"])]
    assert 37 in answers(made, photo)[0]
    seen, heard = answers(made, photo, **{about: {32: False}})
    assert seen == [0, 8, 16, 24] and set(heard) <= set(seen)


def test_a_no_to_one_of_the_persons_own_clips_leaves_the_others():
    assert answers(footage(SOLOS), [example(0)], clip={8: False}) == [[0, 16, 24]] * 2


def test_a_yes_binds_a_face_that_the_example_does_not_match():
    shots = [*SOLOS, *[(20, NOBODY)] * 3]
    assert answers(footage(shots), [example(0)], face={32: True})[0] == [0, 8, 16, 24, 32, 33, 34]


@pytest.mark.parametrize("edited", [True, False])
def test_a_yes_on_a_voice_adds_no_strangers_face(edited):
    shots = [*SOLOS, *[(20, 21)] * 3]
    seen, heard = answers(footage(shots, edited), [example(0, ["face"])], voice={32: True})
    assert seen == [0, 8, 16, 24] and {32, 33, 34} <= set(heard)


def test_a_plain_mark_on_a_cutaway_means_what_matches():
    shots = [*SOLOS, (0, 1), (2, 0)]
    assert answers(footage(shots), [example(0)], clip={32: True, 33: True}) == truth(shots, 0)


def test_a_no_to_the_other_face_of_a_two_shot_leaves_the_persons_voice():
    made = footage([*SOLOS, (0, 0), (1, 0)], turn=[*range(33), 32])
    assert answers(made, [example(0, ["face"])], clip={33: False}) == [[0, 8, 16, 24, 32]] * 2


def test_one_modality_answers_only_its_own_question():
    assert answers(footage(SOLOS), [example(0)], ["face"]) == [[0, 8, 16, 24], []]
    assert answers(footage(SOLOS), [example(0)], ["voice"]) == [[], [0, 8, 16, 24]]


@pytest.mark.parametrize("whole", [10_000, 100], ids=["the whole cast", "a pool"])
def test_a_face_reaches_voices_by_way_of_a_clip_that_has_both(whole, monkeypatch):
    monkeypatch.setattr(model, "WHOLE", whole)
    monkeypatch.setattr(focus, "POOL", 90)
    shots = [(0, NOBODY), (0, 0), (NOBODY, 0), (NOBODY, 0), *[(person, person) for person in range(1, 100)] * 3]
    space, _ = footage(shots, edited=False)
    ranking = rank(space, [example(0, ["face"])], settings=Settings(fusion="adaptive"))
    assert set(ranking.order[:4]) == set(range(4))
    assert ranking.why([0, 1, 3]) == [("face", None), ("face", None), ("via", 1)]


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.integers(NOBODY, 2), st.integers(NOBODY, 2)), min_size=1, max_size=7), st.booleans())
def test_any_small_collection_confirms_its_query_and_claims_nothing_that_is_not_there(shots, edited):
    seen, heard = answers(footage(shots, edited), clip={0: True})
    assert (0 in seen + heard) == (shots[0] != (NOBODY, NOBODY))
    assert all(shots[clip][0] != NOBODY for clip in seen) and all(shots[clip][1] != NOBODY for clip in heard)


@pytest.mark.parametrize("cell", [2000, 200], ids=["at once", "by neighbourhoods"])
def test_well_separated_own_vectors_are_all_grouped_rightly(cell, monkeypatch):
    monkeypatch.setattr(neighbours, "FEW", cell)
    monkeypatch.setattr(neighbours, "CELL", 50)
    person = np.arange(1200) % 150
    collection = ps.Collection.from_vectors(vectors("face", person))
    assert sorted(map(sorted, collection.gallery()["clips"])) == [list(range(one, 1200, 150)) for one in range(150)]
    assert sorted(collection.search(3).appearances()["clip"]) == list(range(3, 1200, 150))


@pytest.mark.parametrize("count", [2, 3, 300])
def test_vectors_that_tell_nothing_suggest_nothing_and_say_why(count):
    found = ps.Collection.from_vectors(*np.random.default_rng(0).normal(size=(2, count, 20))).search(0).appearances()
    assert found["status"].tolist() == ["confirmed"] and "cannot tell" in found.attrs["note"]


@pytest.mark.parametrize("share", [1 / 3, 2 / 3])
def test_one_person_may_be_most_of_a_collection_of_own_vectors(share):
    person = np.where(np.arange(900) < 900 * share, 0, 1 + np.arange(900) % 50)
    groups = ps.Collection.from_vectors(vectors("face", person)).gallery()["clips"]
    assert sorted(map(sorted, groups)) == sorted(np.flatnonzero(person == one).tolist() for one in range(51))


def test_turns_over_the_back_of_a_head_do_not_count_against_the_speakers_face():
    shots = [*SOLOS, *[(20, 20)] * 2, *[(21, 20)] * 5]
    quality = [1] * 34 + [0.02] * 5
    assert answers(footage(shots, quality=quality), [example(20, ["face"])])[1] == list(range(32, 39))
    assert 32 not in answers(footage(shots), [example(20, ["face"])])[1]  # a clear face is a rival


@pytest.fixture
def small_cells(monkeypatch):
    monkeypatch.setattr(neighbours, "FEW", 150)
    monkeypatch.setattr(neighbours, "CELL", 20)


def test_a_lead_who_fills_many_cells_is_one_person(small_cells):
    shots = [(0, 0)] * 1500 + [(person, person) for person in range(1, 41)] * 6
    cast = footage(shots)[1].cast()
    for name in BOTH:
        assert len(set(zip(cast.known(name), np.array(shots)[:, 0], strict=True))) == len(cast.size) == 41


@pytest.mark.parametrize("copies", [1, 400], ids=["distinct", "all the same"])
def test_cells_hold_every_row_once_and_stay_small(small_cells, copies):
    rows = vectors("face", np.arange(400 // copies)).repeat(copies, axis=0)
    divided = neighbours.cells(rows, np.random.default_rng(0))
    assert sorted(np.concatenate(divided)) == list(range(400)) and max(map(len, divided)) <= 60


def test_most_find_their_like_without_being_compared_with_all(small_cells):
    one, other = (Profiles.of(vectors("voice", np.arange(390), seed), np.ones(390, "f4")) for seed in (1, 2))
    rows, columns = neighbours.nearest(one, other, np.random.default_rng(0))
    assert np.bincount(rows).max() <= neighbours.CANDIDATES and (rows == columns).sum() > 0.6 * 390


@pytest.mark.parametrize("modern", [True, False])
def test_a_search_of_a_large_collection_finds_more_of_a_lead_than_it_groups(modern, monkeypatch):
    monkeypatch.setattr(model, "WHOLE", 100)
    monkeypatch.setattr(focus, "POOL", 90)
    monkeypatch.setattr(calibration, "COPIED", 100)
    person = np.where(np.arange(1000) % 5, 1 + np.arange(1000) % 199, 0)
    if modern:
        found = answers(footage(np.column_stack([person, person])), [example(0)], face={5: False})[0]
    else:
        search = ps.Collection.from_vectors(vectors("face", person) + 3).search(0, fusion="adaptive")
        search.mark(irrelevant=[5])
        found = sorted(search.appearances()["clip"])
        assert (person[search.page(150).index] == 0).all() and search.presence.no["face"].tolist() == [5]
    own = set(np.flatnonzero(person == 0)) - {5}
    assert set(found) <= own and len(found) > 0.95 * len(own)  # the no takes its closest lookalikes along


def test_hundreds_of_noes_each_take_out_their_own_person(monkeypatch):
    shots = [(person, person) for person in range(150)] * 3
    made, marks = footage(shots), dict.fromkeys(range(1, 150), False)
    exact = made[1].presence(Evidence([example(0)], {"clip": marks}))
    monkeypatch.setattr(calibration, "BLOCK", 1)
    quick = made[1].presence(Evidence([example(0)], {"clip": marks}))
    for name in BOTH:
        np.testing.assert_allclose(quick.kept[name], exact.kept[name], atol=0.01)
        assert np.flatnonzero(quick.score[name] >= 0.5).tolist() == [0, 150, 300]
