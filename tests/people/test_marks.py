"""The one record of marks: against the index, under undo, on stretches, and through a new analysis."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from indexes import QUICK

import personsearch as ps
from personsearch import media
from personsearch.people.marks import ABOUT, Verdict

clip = st.integers(0, 5)
STEPS = st.lists(
    st.tuples(st.just("mark"), clip, st.booleans(), st.sampled_from(ABOUT))
    | st.tuples(st.just("unmark"), clip)
    | st.tuples(st.just("hold"), st.dictionaries(clip, st.booleans(), max_size=3))
    | st.sampled_from([("refine",), ("undo",), ("undo",), ("save", "Ada"), ("save", "Ada"), ("save", "Eve")]),
    max_size=10,
)


def state(search):
    return search.verdicts, set(search.queries), search.ranking()["score"].to_dict()


@pytest.mark.filterwarnings("ignore:.* seems to be")
@settings(max_examples=60)
@given(STEPS, st.sampled_from(["sum", "adaptive"]))
def test_the_index_equals_the_search_and_undo_restores_it_whatever_is_done(steps, fusion):
    collection = ps.Collection.from_vectors(*np.random.default_rng(0).normal(size=(2, 8, 3)))
    options = {"learner": "rocchio", "fusion": fusion}
    search = collection.search([0, 1], **options)
    act = {
        "mark": lambda clip, yes, about: search.mark([clip] * yes, [clip] * (not yes), about=about),
        "unmark": lambda clip: search.mark(unmarked=[clip]),
        "refine": search.mark,
    }
    for name, *arguments in steps:
        before, step = (state(search), search.waiting), act.get(name) or getattr(search, name)
        try:
            step(*arguments)
        except ps.InputError as error:
            assert "only example" in str(error) and (state(search), search.waiting) == before
            continue
        if name in ("mark", "unmark"):
            search.undo()
            assert (state(search), search.waiting) == before
            step(*arguments)
        if search.name:
            stored = collection.search(name=search.name, **options)
            assert state(stored)[: 2 if search.waiting else 3] == state(search)[: 2 if search.waiting else 3]


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["yes", "no", "unmark", "hold", "undo"]), clip), max_size=8))
def test_two_searches_of_one_person_agree_once_refreshed(steps):
    collection = ps.Collection.from_vectors(np.random.default_rng(0).normal(size=(8, 3)))
    collection.search([0, 7]).save("Ada")
    both = [collection.search(name="Ada", learner="rocchio") for _ in range(2)]
    for second, step, clip in steps:
        search = both[second]
        if step == "hold":
            search.hold({clip: True})
        elif step == "undo":
            search.undo()
        else:
            search.mark(*([clip] * (step == kind) for kind in ("yes", "no", "unmark")))
        both[clip % 2].refresh()
        assert state(both[clip % 2])[:2] == state(collection.search(name="Ada", learner="rocchio"))[:2]
        assert not both[clip % 2].refresh()


def test_a_waiting_mark_counts_everywhere_but_in_the_ranking(own):
    search = own.search(0)
    search.save("Ada")
    before, last = search.ranking(), search.ranking().iloc[-1]
    search.hold({last.name: True})
    assert search.ranking().equals(before) and last.name in search.page(500).index
    assert last["file"] in search.export("csv") and search.export("csv") == own.export("csv")
    search.undo()
    assert last["file"] not in search.export("csv") + own.export("csv")


def test_a_wrong_example_leaves_a_name_and_undo_brings_it_back(own):
    def stored():
        return [query if isinstance(query, int) else query.poster for query in own.search(name="Ada").queries]

    (early,), (late,) = own.examples(own.source(4)), own.examples(own.source(5))
    search = own.search([0, 9, early, late])
    search.mark(irrelevant=[early])
    search.save("Ada")
    search.mark(irrelevant=[late, 9])
    assert stored() == search.queries == [0]
    search.undo()
    search.undo()
    assert set(stored()) == {0, 9, early.poster, late.poster} and len(search.queries) == 4
    with pytest.raises(ps.InputError, match="not one of this search"):
        search.mark(irrelevant=own.examples(own.source(6)))


def test_a_no_to_the_voice_leaves_the_face_that_was_confirmed(cast):
    query, found = cast.clips.query("has_face and has_voice").index[:2]
    search = cast.search(query)
    search.mark([found])
    search.mark(irrelevant=[query, found], about="voice")
    assert search.queries == [query] and set(search.verdicts.values()) == {Verdict(None, True, False)}
    assert search.appearances(0.999999)[["seen", "heard"]].to_numpy().tolist() == [[True, False]] * 2


def test_a_mark_on_the_voice_teaches_no_other_modality():
    face, voice, clothing = np.random.default_rng(0).normal(size=(3, 20, 3))
    three = ps.Collection.from_vectors(face).with_features("three", face=face, voice=voice, clothing=clothing)
    search = three.search(0)
    before = search.ranking().sort_index()
    search.mark([1], [2], about="voice")
    moved = (search.ranking().sort_index() != before).any()
    assert moved[["face_score", "voice_score", "clothing_score"]].tolist() == [False, True, False]


def test_a_forgotten_person_takes_no_marks_until_named_again(own):
    search = own.search(0)
    search.mark([1])
    search.save("Ada")
    ps.load(own.path).forget("Ada")
    for step in (lambda: search.hold({2: True}), lambda: search.mark([2]), search.undo):
        with pytest.raises(ps.InputError, match="forgotten"):
            step()
    assert search.gone and search.marks == {1: True}
    search.save("Eve")
    assert not search.gone and own.search(name="Eve").marks == {1: True}


@pytest.mark.parametrize("fusion", ["weighted", "adaptive"])
def test_history_replays_the_rankings_that_the_search_had(cast, fusion):
    def precision():
        return ps.evaluation.average_precision(same[search.result.order])

    same = (cast.clips["person"] == cast.clips["person"][0]).to_numpy(bool)
    hers, others = np.flatnonzero(same), np.flatnonzero(~same)
    search = cast.search([0, others[0]], fusion=fusion)
    seen = [precision()]
    for marks in ([hers[1:3], others[1:4], (), "voice"], [(), others[:1]], [hers[3:4], (), hers[1:2], "face"]):
        search.mark(*marks)
        seen.append(precision())
    search.hold({others[5]: True})
    assert ps.evaluation.history(search).query("modality == 'both'")["ap"].tolist() == pytest.approx(seen)


def seconds(found, row, sense):
    """How much of the stretch `row` is among the appearances."""
    found = found[found[sense] & (found["file"] == row.file)]
    return (found["end"].clip(upper=row.end) - found["start"].clip(lower=row.start)).clip(0).sum()


def test_a_mark_on_a_stretch_judges_all_of_it_and_one_face_of_a_two_shot(footage):
    collection = footage.index_of_programme()
    clips, two_shots = collection.clips[collection.clips["has_face"]], 0
    for query in range(3):
        search = collection.search(query)
        for row in search.appearances().query("status == 'suggested'").itertuples():
            senses = {sense: about for sense, about in [("seen", "face"), ("heard", "voice")] if getattr(row, sense)}
            about = "both" if len(senses) == 2 else next(iter(senses.values()))
            search.mark_stretch(row.file, row.start, row.end, False, about)
            assert all(seconds(search.appearances(), row, sense) < 0.5 for sense in senses)
            search.undo()
            search.mark_stretch(row.file, row.start, row.end, True, about)
            confirmed = search.appearances().query("status == 'confirmed'")
            assert all(seconds(confirmed, row, sense) > row.end - row.start - 0.5 for sense in senses)
            middle = (row.start + row.end) / 2
            faces = clips.index[(clips["start"] < middle) & (middle < clips["end"])]
            assert (search.presence.score["face"][faces] == 1).sum() <= row.seen or query in faces
            two_shots += len(faces) > 1
            search.undo()
    assert two_shots


def test_a_yes_to_any_part_of_a_file_is_a_yes_once_the_file_is_one_clip(cast, tmp_path):
    people = cast.clips.query("has_face").drop_duplicates("person").index[:6]
    shots = [frame.image() for clip in people for frame in media.frames(cast.source(clip), 6, 0, 2)]
    media.write_video(tmp_path / "six.mp4", shots, 6)
    split = ps.index(tmp_path / "six.mp4", tmp_path / "six.psx", jobs=1, **QUICK | {"split": "auto"})
    clips = set(split.clips.index)
    for yes in clips:
        search = split.search(yes)
        search.mark([yes], clips - {yes})
        search.save(f"{yes}")
    whole = ps.index(tmp_path / "six.mp4", tmp_path / "six.psx", jobs=1, **QUICK)
    searches = [whole.search(name=f"{yes}") for yes in clips]
    assert len(clips) >= 5 and all(search.verdicts == {0: Verdict(True)} for search in searches)
    assert sum(search.query == 0 for search in searches) == 1  # no example becomes another's face
