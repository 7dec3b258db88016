"""The model of who is seen and heard, on synthetic vectors with known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch import sizes
from personsearch.identity import (
    NOBODY,
    Evidence,
    Identities,
    Parameters,
    calibration,
    focus,
    neighbours,
)
from personsearch.identity.encoders import CAM_PLUS_PLUS, SFACE
from personsearch.identity.observations import observe
from personsearch.identity.profiles import Profiles
from personsearch.identity.ranking import adaptive_rule
from personsearch.indexing.records import CLIP, TRACK, TURN
from personsearch.retrieval import Example, Settings, Space, rank
from personsearch.retrieval.arrays import unit

CENTRES = dict(zip(["face", "voice"], unit(np.random.default_rng(0).normal(size=(2, 400, 128))), strict=True))
SHARES = {"face": (0.08, 0.6), "voice": (0.34, 0.38)}  # of a cosine: what all people have in common, and one person
SOLOS = [(person, person) for person in range(8)] * 4
BOTH = ("face", "voice")
ENCODERS = {"face": SFACE, "voice": CAM_PLUS_PLUS}
SPEAKING, STILL = 0.2, 0.01  # the motion of a mouth


def vectors(name, people, seed=1):
    (common, own), people = SHARES[name], np.array(people)
    noise = unit(np.random.default_rng([seed, len(name)]).normal(size=(len(people), 128)))
    rows = common**0.5 * CENTRES[name][399] + own**0.5 * CENTRES[name][people] + (1 - common - own) ** 0.5 * noise
    return np.where(people[:, None] == NOBODY, np.nan, unit(rows)).astype(np.float32)


def example(person, has=BOTH):
    return Example(**{name: vectors(name, [person], seed=2)[0] for name in has}, voice_quality=0.9)


def footage(shots, edited=True, turn=None, quality=1, face=None, motion=np.nan, synchrony=np.nan, speech=1):
    """The space and people of 4 s shots, each of who is seen and who is heard. Shots with one `turn` are at once.

    Unless `edited`, each is a file of its own. A `quality` under 1 shortens the face's raw vector, as a profile does.
    """
    (seen, heard), count = np.array(shots).T, len(shots)
    turn = np.arange(count) if turn is None else np.array(turn)
    clips, tracks, turns = (np.zeros(count, kind) for kind in (CLIP, TRACK, TURN))
    for records in (clips, tracks, turns):
        records["start"], records["end"] = 4 * turn, 4 * turn + 4
    clips["track"] = np.where(seen == NOBODY, -1, np.arange(count) * edited)
    clips["turn"] = np.where(heard == NOBODY, -1, turn * edited)
    clips["motion"], clips["synchrony"] = motion, synchrony
    tracks["box"], tracks["quality"], tracks["strength"] = 0.3, 1, np.interp(quality, [0, 1], [2.5, 12])
    turns["quality"], turns["seconds"], turns["confidence"] = 1, 4, speech
    voice = vectors("voice", heard)[np.searchsorted(turn, turn)]
    space = Space(vectors("face", seen) if face is None else face, voice, "modern")
    identities = Identities(observe(space, np.arange(count) * (not edited), clips, tracks, turns, ENCODERS))
    return space, identities


def answers(made, examples=(), modalities=BOTH, **marks):
    """The clips in which the person is seen, and those in which they are heard."""
    score = made[1].presence(Evidence(examples, marks), modalities).score
    return [np.flatnonzero(score[name] >= 0.5).tolist() if name in score else [] for name in BOTH]


def truth(shots, person):
    return [np.flatnonzero(column == person).tolist() for column in np.array(shots).T]


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.sampled_from(BOTH))
def test_more_likeness_is_never_less_evidence_and_nothing_reliable_is_none(cosine, more, reliability, same_room, name):
    higher = cosine + more * (1 - cosine)
    others = Profiles.single(np.array([[each, (1 - each**2) ** 0.5] for each in (cosine, higher)]), np.ones(2))
    one = Profiles.single(np.array([[1.0, 0], [1, 0]]), np.array([reliability, 0]))
    (low, high), nothing = ENCODERS[name].calibration.evidence(one.all_pairs(others), same_room)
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
    in_step = [2 if seen == heard else -1 for seen, heard in shots]
    made = footage(shots, turn=np.arange(27) // 3, motion=SPEAKING, synchrony=in_step)
    for person in range(3):
        assert answers(made, [example(person, ["face"])]) == truth(shots, person)


def test_a_mouth_that_hardly_moves_does_not_speak_though_it_is_the_only_one():
    for motion, heard in [(0, []), (STILL, []), (SPEAKING, [0])]:
        assert answers(footage([(0, 1)], edited=False, motion=motion), [example(0, ["face"])]) == [[0], heard]


@pytest.mark.parametrize(("synchrony", "heard"), [(-0.5, [0]), (3, [0, 1, 2])], ids=["unchecked", "in step"])
def test_a_pairing_spreads_to_other_files_only_once_it_is_checked(synchrony, heard):
    shots = [(0, 1), (NOBODY, 1), (NOBODY, 1)]
    made = footage(shots, edited=False, motion=[SPEAKING, np.nan, np.nan], synchrony=[synchrony, np.nan, np.nan])
    assert answers(made, [example(0, ["face"])]) == [[0], heard]
    assert answers(made, [example(1, ["voice"])])[1] == [0, 1, 2]


@pytest.mark.parametrize("strangers", [0, 30, 200])
def test_a_voice_finds_its_turns_with_an_unchecked_face_and_without(strangers):
    shots = [(NOBODY, 1), (1, NOBODY), (NOBODY, 0), (0, 0), *[(one, one) for one in range(10, 10 + strangers)]]
    assert answers(footage(shots, edited=False, motion=SPEAKING), [example(0, ["voice"])]) == [[3], [2, 3]]


def test_a_second_file_checks_a_pairing():
    made = footage([(0, 1), (0, 1), (NOBODY, 1)], edited=False, motion=[SPEAKING, SPEAKING, np.nan])
    assert answers(made, [example(0, ["face"])]) == [[0, 1], [0, 1, 2]]


def test_a_sound_that_may_be_no_speech_is_no_person():
    assert len(footage([(NOBODY, 0)] * 3, edited=False, speech=0.3)[1].cast()) == 0
    assert len(footage([(NOBODY, 0)] * 3, edited=False)[1].cast()) == 1


@pytest.mark.parametrize("edited", [True, False])
def test_one_voice_never_merges_two_faces(edited):
    made = footage([(0, 5), (1, 5)] * 6, edited, motion=SPEAKING, synchrony=3)
    assert answers(made, [example(0, ["face"])])[0] == list(range(0, 12, 2))
    assert len(set(made[1].cast().known("face"))) == 2


def test_lookalikes_in_one_frame_are_two_people():
    shots = [(0, NOBODY), (1, NOBODY)] * 5
    face = unit(vectors("face", np.array(shots)[:, 0]) + 1.1 * CENTRES["face"][2])
    assert len(footage(shots, face=face)[1].cast()) == 1
    assert footage(shots, face=face, turn=np.arange(10) // 2)[1].cast().known("face").tolist() in (
        [0, 1] * 5,
        [1, 0] * 5,
    )


def changes_in_company(shots, strangers):
    company = [(person, person) for person in range(10, 10 + strangers)]
    alone, together = (footage(each, edited=False, motion=SPEAKING) for each in (shots, shots + company))
    asked = [[example(0, has)] for has in [BOTH, ("face",), ("voice",)]]
    return any(answers(alone, each) != answers(together, each) for each in asked)


OWN_SHOTS = [shot for one in range(4) for shot in [(one, one), (one, NOBODY), (NOBODY, one)]]


@given(st.lists(st.sampled_from(OWN_SHOTS), min_size=1, max_size=12), st.integers(1, 200))
def test_strangers_change_nobodys_appearances(shots, strangers):
    assert not changes_in_company(shots, strangers)


def test_strangers_seldom_tip_a_folder_whose_faces_and_voices_are_paired_at_random():
    """There two groups match equally well, and a stranger who sounds like a room-mate of one of them decides."""
    random = np.random.default_rng(0)
    folders = [random.integers(NOBODY, 4, (random.integers(1, 13), 2)).tolist() for _ in range(100)]
    assert sum(changes_in_company(shots, random.choice([1, 5, 30, 200])) for shots in folders) <= 10


def test_a_tie_between_two_voices_falls_the_same_way_in_any_company():
    assert not any(changes_in_company([(0, 0), (0, 2)], strangers) for strangers in (1, 2, 5))


def test_examples_that_are_unlike_each_other_each_find_their_own():
    assert answers(footage(SOLOS), [example(0), example(1)])[0] == sorted([*range(0, 32, 8), *range(1, 32, 8)])


def test_one_face_with_many_voices_is_divided_and_never_sure():
    shots = [(person, person) for person in range(6)] * 6
    person = np.array(shots)[:, 0]
    face = unit(CENTRES["face"][398] + 0.5 * CENTRES["face"][person] + 0.3 * vectors("face", person + 100))
    presence = footage(shots, edited=False, face=face, motion=SPEAKING, synchrony=3)[1].presence(
        Evidence([Example(face=face[0])])
    )
    assert np.flatnonzero(presence.score["face"] >= 0.5).tolist() == list(range(0, 36, 6))
    assert presence.judgement.matches_crowd and np.nanmax(presence.either) < 0.8


def test_a_caller_can_pass_other_priors():
    collection = ps.Collection.from_vectors(vectors("face", np.arange(120) % 30))
    cautious = collection.with_priors(strangers=1e30)
    assert [len(each.search(0).appearances()) for each in (collection, cautious, cautious.subset(range(90)))] == [
        4,
        1,
        1,
    ]
    for bad in [{"strangers": 0}, {"off_screen": 2}, {"luck": 3}]:
        with pytest.raises(ps.InputError, match=next(iter(bad))):
            collection.with_priors(**bad)
    assert collection.identifier.parameters == Parameters()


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
    monkeypatch.setattr(sizes, "GROUPED_AT_ONCE", whole)
    monkeypatch.setattr(focus, "NEAREST", 30)
    shots = [(0, NOBODY), (0, 0), (NOBODY, 0), (NOBODY, 0), *[(person, person) for person in range(1, 100)] * 3]
    space, identities = footage(shots, edited=False)
    ranking = rank(
        space, [example(0, ["face"])], settings=Settings(fusion="adaptive"), adaptive=adaptive_rule(identities)
    )
    assert set(ranking.order[:4]) == set(range(4))
    assert ranking.why([0, 1, 3]) == [("face", None), ("face", None), ("via", 1)]


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.integers(NOBODY, 2), st.integers(NOBODY, 2)), min_size=1, max_size=7), st.booleans())
def test_any_small_collection_confirms_its_query_and_claims_nothing_that_is_not_there(shots, edited):
    seen, heard = answers(footage(shots, edited), clip={0: True})
    assert (0 in seen + heard) == (shots[0] != (NOBODY, NOBODY))
    assert all(shots[clip][0] != NOBODY for clip in seen) and all(shots[clip][1] != NOBODY for clip in heard)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("clips", [[0, 1], [2, 3], [4], [0, 4], [2, 4]])
def test_a_part_of_a_collection_may_lack_every_face_or_every_voice(clips):
    shots = [(0, NOBODY), (0, NOBODY), (NOBODY, 0), (NOBODY, 0), (NOBODY, NOBODY)]
    part = Identities(footage(shots, edited=False)[1].observations.part(np.array(clips), BOTH))
    assert answers((None, part), [example(0)]) == truth([shots[clip] for clip in clips], 0)


def test_repeats_of_a_few_recordings_are_no_crowd():
    made = footage([(0, 0), (0, 1), (0, 0)], edited=False, motion=SPEAKING, synchrony=3)
    repeated = made[1].observations.part(np.arange(60) % 3, BOTH)
    repeated.staging["file"] = repeated.staging["scene"] = repeated.piece["face"][:] = repeated.piece["voice"][:] = (
        range(60)
    )
    assert not Identities(repeated).cast().people["is_crowd"].any()


@pytest.mark.parametrize("cell", [2000, 200], ids=["at once", "by neighbourhoods"])
def test_well_separated_own_vectors_are_all_grouped_rightly(cell, monkeypatch):
    monkeypatch.setattr(sizes, "COMPARED_IN_FULL", cell)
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
    monkeypatch.setattr(sizes, "COMPARED_IN_FULL", 150)
    monkeypatch.setattr(neighbours, "CELL", 20)


@pytest.mark.parametrize("judged_again", [10, 10_000])
def test_a_lead_who_fills_many_cells_is_one_person(small_cells, judged_again, monkeypatch):
    monkeypatch.setattr(sizes, "JUDGED_AGAIN", judged_again)
    shots = [(0, 0)] * 1500 + [(person, person) for person in range(1, 41)] * 6
    cast = footage(shots)[1].cast()
    for name in BOTH:
        assert len(set(zip(cast.known(name), np.array(shots)[:, 0], strict=True))) == len(cast.size) == 41


def test_merging_many_groups_gives_what_merging_few_gives(monkeypatch):
    shots = [(person, person) for person in range(60)] * 4
    few = footage(shots)[1].cast()
    monkeypatch.setattr(sizes, "COMPARED_IN_FULL", 20)
    monkeypatch.setattr(neighbours, "CELL", 30)
    many = footage(shots)[1].cast()
    for name in BOTH:
        assert len(set(zip(few.known(name), many.known(name), strict=True))) == len(few) == len(many) == 60


@pytest.mark.parametrize("copies", [1, 400], ids=["distinct", "all the same"])
def test_cells_hold_every_row_once_and_stay_small(small_cells, copies):
    rows = vectors("face", np.arange(400 // copies)).repeat(copies, axis=0)
    divided = neighbours.cells(rows, np.random.default_rng(0))
    assert sorted(np.concatenate(divided)) == list(range(400)) and max(map(len, divided)) <= 60


def test_most_find_their_like_without_being_compared_with_all(small_cells):
    one, other = (Profiles.single(vectors("voice", np.arange(390), seed), np.ones(390, "f4")) for seed in (1, 2))
    rows, columns = neighbours.nearest(one, other)
    assert np.bincount(rows).max() <= neighbours.CANDIDATES and (rows == columns).sum() > 0.6 * 390


@pytest.mark.parametrize("modern", [True, False])
def test_a_search_of_a_large_collection_finds_more_of_a_lead_than_it_groups(modern, monkeypatch):
    monkeypatch.setattr(sizes, "GROUPED_AT_ONCE", 100)
    monkeypatch.setattr(focus, "NEAREST", 30)
    monkeypatch.setattr(sizes, "CENTRED_IN_ADVANCE", 100)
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
        np.testing.assert_allclose(quick.judgement.not_rejected[name], exact.judgement.not_rejected[name], atol=0.01)
        assert np.flatnonzero(quick.score[name] >= 0.5).tolist() == [0, 150, 300]
