"""Correcting the gallery: what each call does, that all views agree on it, that it lasts, and that it can be undone."""

import io
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import personsearch as ps
from personsearch.people import Question
from personsearch.results.together import overlaps


def crowd():
    """Twelve clear people, of 9 to 20 clips."""
    random, person = np.random.default_rng(0), np.repeat(np.arange(12), np.arange(20, 8, -1))
    face, voice = random.normal(size=(2, 12, 64))[:, person] + 0.35 * random.normal(size=(2, len(person), 64))
    return ps.Collection.from_vectors(face, voice)


def members(collection):
    return {row.person: set(row.clips) for row in collection.gallery().itertuples()}


def test_no_correction_moves_a_label_to_someone_else():
    collection = crowd()
    before = members(collection)
    collection.hide("Person 1")
    collection.rename("Person 2", "Ada")
    collection.merge("Person 3", into="Person 9")
    collection.search(min(before["Person 4"])).save("Grace")
    collection.merge("Ada", into="Person 5")
    untouched = {f"Person {number}": before[f"Person {number}"] for number in (6, 7, 8, 10, 11, 12)}
    assert members(collection) == untouched | {
        "Ada": before["Person 2"] | before["Person 5"],
        "Grace": before["Person 4"],
        "Person 9": before["Person 3"] | before["Person 9"],
    }
    assert collection.names == ["Ada", "Grace"]
    for gone in ("Person 2", "Person 3", "Person 4"):
        with pytest.raises(ps.InputError, match="Nobody is called"):
            collection.hide(gone)
    for taken in ("Person 6", "Person 1", " Grace "):
        with pytest.raises(ps.InputError, match="already called"):
            collection.rename("Ada", taken)


def test_a_wrong_merge_is_mended_by_moving_the_stranger_out():
    collection = crowd()
    before = members(collection)
    collection.merge("Person 2", into="Person 1")
    collection.take_out("Person 1", before["Person 2"], to="Ada")
    after = members(collection)
    assert (after["Person 1"], after["Ada"]) == (before["Person 1"], before["Person 2"])
    assert not [each for each in collection.questions(None) if {each.person, each.other} == {"Ada", "Person 1"}]
    collection.merge("Ada", into="Person 1")  # which withdraws what they said of each other
    assert members(collection)["Ada"] == before["Person 1"] | before["Person 2"]


def test_what_cannot_be_done_says_why_and_changes_nothing():
    collection = crowd()
    own, other = (members(collection)[f"Person {number}"] for number in (1, 2))
    for cause, call in {
        "all there is": lambda: collection.take_out("Person 1", own),
        "has no face or voice of Person 1": lambda: collection.take_out("Person 1", other),
        "at least one": lambda: collection.take_out("Person 1", []),
        "about": lambda: collection.take_out("Person 1", min(own), about="hat"),
        "two people": lambda: collection.merge("Person 1", "Person  1"),
        "A name is text": lambda: collection.rename("Person 1", " "),
        "True or False": lambda: collection.answer("Person 1", True),
        "within": lambda: collection.together("Person 1", "Person 2", within=-1),
    }.items():
        with pytest.raises(ps.InputError, match=cause):
            call()
    assert not collection.people.titles and collection.undo() is None


ACTIONS = st.sampled_from(["rename", "merge", "hide", "take out", "move", "yes", "no"])


@settings(max_examples=10)
@given(st.lists(st.tuples(ACTIONS, st.integers(0, 3), st.integers(1, 3)), min_size=1, max_size=4))
def test_undo_and_redo_walk_through_every_state(steps):
    collection, states = crowd(), []
    for number, (action, first, step) in enumerate(steps):
        states.append((collection.gallery(everyone=True), collection.names))
        person, other = collection.gallery()["person"][[first, first + step]]
        if action in ("yes", "no"):
            collection.answer(Question(person, other), action == "yes")
        elif action in ("take out", "move"):
            collection.take_out(person, collection.pieces(person)["clip"][0], to=other if action == "move" else None)
        else:
            getattr(collection, action)(person, {"rename": f"Name {number}", "merge": other, "hide": True}[action])
    for gallery, names in reversed(states):
        assert collection.undo()
        assert collection.gallery(everyone=True).equals(gallery) and collection.names == names
    assert collection.undo() is None and not collection.people.titles
    for gallery, names in states[1:]:
        assert collection.redo()
        assert collection.gallery(everyone=True).equals(gallery) and collection.names == names


def test_the_gallery_is_kept_until_anyone_changes_a_name_or_a_mark(tmp_path):
    (collection := crowd()).save(tmp_path / "crowd.psx")
    collection.rename("Person 1", "Ada")
    kept, stranger = collection.people.gallery(), min(members(collection)["Person 2"])
    collection.gallery()["clips"][0].clear()
    assert collection.people.gallery() is kept and members(collection)["Ada"]
    ps.load(collection.path).search(name="Ada").mark(relevant=[stranger])
    assert stranger in members(collection)["Ada"]


def test_the_timeline_a_named_search_and_the_export_agree_after_a_restart(programme):
    programme.rename("Person 1", "Ada")
    programme.rename("Person 2", "Grace")
    programme.merge("Person 3", into="Ada")
    voice = programme.pieces("Ada").query("about == 'voice'").iloc[0]
    programme.take_out("Ada", voice["clip"], "voice", to="Person 4")
    programme.hide("Grace")
    again = ps.load(programme.path)
    timeline = again.timeline()
    assert timeline.equals(programme.timeline()) and not {"Grace", "Person 3"} & set(timeline["person"])
    middle = (voice["start"] + voice["end"]) / 2
    assert set(timeline.query("heard and start < @middle < end")["person"]) == {"Person 4"}, middle
    ada = timeline[timeline["person"] == "Ada"].drop(columns="person").reset_index(drop=True)
    assert ada.equals(again.search(name="Ada").appearances())
    exported = pd.read_csv(io.StringIO(again.export("csv")))
    assert set(exported["name"]) == {"Ada"}
    np.testing.assert_allclose(exported[["start", "end"]], ada[["start", "end"]], atol=1e-3)


def test_corrections_and_their_labels_outlive_the_coming_of_more_files(footage, tmp_path):
    footage.index_of_takes().save(tmp_path / "growing.psx")
    whole = ps.load(tmp_path / "growing.psx")
    database, truth = whole.contents.database, whole.clips.groupby("file")["person"].first()
    late = set(whole.contents.files["hash"].to_numpy()[whole.contents.file[whole.clips["person"] > "p06"]])
    rows = [row for row in database.rows("SELECT * FROM paths") if row[3] in late]
    with database.transaction() as connection:
        connection.executemany("DELETE FROM paths WHERE hash = ?", [(content,) for content in late])

    def who(collection):
        seen = collection.timeline(everyone=True).query("seen")
        return seen["file"].map(truth).groupby(seen["person"]).agg(frozenset)

    early = whole.reload()
    early.hide("Person 1")
    early.merge("Person 2", into="Person 3")
    before = who(early)
    with database.transaction() as connection:
        connection.executemany("INSERT INTO paths VALUES (?, ?, ?, ?)", rows)
    after = who(grown := early.reload())
    assert len(grown) > len(early) and "Person 1" not in set(grown.gallery()["person"])
    assert after[["Person 1", "Person 3"]].equals(before[["Person 1", "Person 3"]]) and "Person 2" not in after
    grown.rename("Person 3", "Ada")
    assert who(grown).to_dict() == after.rename({"Person 3": "Ada"}).to_dict()


def test_two_people_are_together_where_the_timeline_has_both(programme):
    timeline, ticks = programme.timeline(), np.arange(0.013, 176, 0.1)

    def covered(rows):
        return ((rows["start"].to_numpy()[:, None] < ticks) & (ticks < rows["end"].to_numpy()[:, None])).any(axis=0)

    seconds = 0
    for other in programme.gallery()["person"][1:]:
        both = covered(timeline[timeline["person"] == "Person 1"]) & covered(timeline[timeline["person"] == other])
        assert (covered(programme.together("Person 1", other)) == both).all()
        faces = [covered(programme.pieces(person).query("about == 'face'")) for person in ("Person 1", other)]
        assert (covered(programme.together("Person 1", other, seen=True)) == faces[0] & faces[1]).all()
        seconds += (faces[0] & faces[1]).sum() / 10
    assert seconds > 2


def test_together_allows_a_pause_and_counts_a_photo():
    def table(*rows):
        return (
            pd.DataFrame(rows, columns=["file", "start", "end"]).astype({"start": float, "end": float}).assign(clip=0)
        )

    one, other = table(("a", 0, 10), ("b", 0, 0), ("c", 0, 0)), table(("a", 10, 11), ("a", 12, 30), ("b", 0, 0))
    assert overlaps(one, other, 0).equals(table(("b", 0, 0)))
    assert overlaps(one, other, 3).equals(table(("a", 7, 13), ("b", 0, 0)))


def settle(collection, question, same):
    """Answer, and check that the face or the voice that was asked about went where the answer said."""
    collection.answer(question, same)
    if not question.other:
        own = collection.pieces(question.person).query("about == @question.about")
        spans = zip(own["start"], own["end"], strict=True)
        assert (question.clip in set(own["clip"]) or collection.extent(question.clip, question.about) in spans) == same
    assert question not in ps.load(collection.path).questions(None)


@pytest.mark.parametrize("same", [False, True])
@pytest.mark.parametrize("about", ["a clip", "two people"])
def test_an_answer_settles_its_question(doubtful, about, same):
    question = next(each for each in doubtful.questions(None) if bool(each.other) == (about == "two people"))
    people = len(doubtful.gallery())
    settle(doubtful, question, same)
    assert about == "a clip" or len(doubtful.gallery()) == people - same


@pytest.mark.filterwarnings("ignore:.* seems to be", "ignore:.*Besides")
def test_no_question_comes_back_after_later_answers(programme):
    """Two people are saved twice, so there is something to ask however well the rest was told apart."""
    for number in (1, 2):
        clip = programme.gallery().set_index("person").at[f"Person {number}", "clip"]
        programme.rename(f"Person {number}", f"Name {number}")
        programme.search(clip).save(f"Double {number}")
    asked = set()
    for same in (False, True) * 4:
        for question in programme.questions(1):
            assert question not in asked
            settle(programme, question, same)
            asked.add(question)
    assert len(asked) >= 2 and not asked & set(ps.load(programme.path).questions(None))


@pytest.mark.filterwarnings("ignore:.*Besides")
def test_true_answers_mend_errors(doubtful):
    truth = doubtful.clips["person"]

    def errors():
        """The clips that are not in the largest part of their person."""
        parts = doubtful.gallery()["clips"].map(lambda clips: truth[clips].value_counts().head(1))
        return len(truth) - pd.concat(parts.tolist()).groupby(level=0).max().sum()

    def who(person):
        return truth[list(members(doubtful)[person])].mode()[0]

    before = errors()
    for _ in range(10):
        for question in doubtful.questions(1):
            other = who(question.other) if question.other else truth[question.clip]
            doubtful.answer(question, bool(other == who(question.person)))
    assert errors() < before


def test_a_simulated_users_answers_mend_any_errors_in_real_recordings(real, tmp_path):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "questions.py"))
    real("adverse", "modern").save(tmp_path / "adverse.psx")
    collection = ps.load(tmp_path / "adverse.psx")
    errors = benchmark["simulate"](
        collection, collection.clips[["file", "person"]].drop_duplicates(), ["seen", "heard"]
    )
    assert errors["after"] < errors["before"] or errors["after"] == 0


def test_labels_start_in_the_gallerys_order_and_hiding_one_person_hides_nothing_of_another(footage, tmp_path):
    source = footage.index_of_programme() if footage.is_synthetic else footage.indexed("adverse", "modern")
    source.save(tmp_path / "adverse.psx")
    collection = ps.load(tmp_path / "adverse.psx")
    people = collection.gallery(everyone=True)["person"].tolist()
    assert people == [f"Person {number}" for number in range(1, len(people) + 1)]
    before = collection.timeline()
    for person in people[-4:]:
        collection.hide(person)
        assert collection.timeline().equals(before[before["person"] != person].reset_index(drop=True))
        collection.undo()
