"""The tour and the lessons on voices, queries, feedback, fusion and encoders: what their prose claims must hold."""

import json
import re
import wave
from io import BytesIO

import numpy as np
import pytest
import sounds

import personsearch as ps
from personsearch import voice
from personsearch_notebooks.catalogue import NOTEBOOKS
from personsearch_widgets.common import visit
from personsearch_widgets.lessons import encoder_exercises, experiment_exercises, retrieval_exercises, voice_exercises
from personsearch_widgets.lessons.encoders import EncoderLab
from personsearch_widgets.lessons.fusion import NormalisationLab, RuleLab
from personsearch_widgets.lessons.learner_exercise import LearnerExercise, nearest_neighbours
from personsearch_widgets.lessons.learning import LearnerMaps, Replay
from personsearch_widgets.lessons.query import QueryLab, RoomEffect
from personsearch_widgets.lessons.tour import FirstSearch, OnePerson
from personsearch_widgets.lessons.training import TrainingLab
from personsearch_widgets.lessons.voice import OneFrame, VoiceLab, outline, whisper

LABS = [
    *(OnePerson, FirstSearch, OneFrame, VoiceLab, QueryLab, RoomEffect),
    *(LearnerMaps, Replay, NormalisationLab, RuleLab, TrainingLab, EncoderLab),
]


def defined(source):
    """The one function that `source` defines."""
    names = {}
    exec(source, {"np": np}, names)
    (function,) = names.values()
    return function


def starter(notebook):
    """The function that a lesson hands the student."""
    cells = json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_text(encoding="utf-8"))["cells"]
    (source,) = (text for cell in cells if (text := "".join(cell["source"])).startswith("def "))
    return defined(source)


def passes(task):
    task.check()
    return task.right


@pytest.mark.parametrize(
    ("make", "right", "wrong"),
    [
        (retrieval_exercises.effort_saved, "1060/75", "56.5"),
        (retrieval_exercises.distance_by_hand, "7", "5"),
        (retrieval_exercises.examples_needed, "41", "40"),
        (retrieval_exercises.normalise_by_hand, "0,75", "1.5"),
        (voice_exercises.numbers_per_second, "650", "325"),
        (experiment_exercises.ap_by_hand, "0.45", "0.4"),
        (encoder_exercises.distance_from_cosine, "1", "0.5"),
    ],
)
def test_a_number_is_checked_as_it_is_entered(make, right, wrong):
    exercise = make()
    assert exercise.right is None and exercise.solution.value
    for entry, verdict in [(wrong, False), (right, True), ("1/0", False), ("nan", False), ("<b>", False)]:
        exercise.entry.value = entry
        assert exercise.right is verdict and not exercise.error


@pytest.mark.parametrize(
    ("make", "answer"),
    [
        (retrieval_exercises.use_of_labels, "Nothing"),
        (retrieval_exercises.other_sessions, "More examples"),
        (retrieval_exercises.only_crosses, "The SVM"),
        (retrieval_exercises.hidden_face, "max"),
        (voice_exercises.turned_up, "Only coefficient 0"),
        (encoder_exercises.meaning_of_a_match, "A lead"),
        (experiment_exercises.why_the_parrot_gains, "It is scored"),
        (experiment_exercises.narrow_the_interval, "As many"),
        (experiment_exercises.memorised_marks, "Nothing"),
        (experiment_exercises.choosing_twice, "It flatters"),
    ],
)
def test_one_choice_is_right_and_each_is_explained(make, answer):
    exercise = make()
    for option in exercise.choice.options:
        exercise.choice.value = option
        assert exercise.right == option.startswith(answer) and exercise.verdict.said["text"]
    assert exercise.solution.value.startswith(answer)


@pytest.mark.parametrize(
    ("make", "notebook", "near_misses"),
    [
        (retrieval_exercises.write_cosine, "04-query-by-example", [lambda v, p: 1 - v @ p, lambda v, p: 0]),
        (retrieval_exercises.write_weighted, "06-fusion", [lambda f, v: f + 2 * v, lambda f, v: -2 * f - v]),
        (
            voice_exercises.write_voice_vector,
            "02-voice",
            [lambda m, s: m[:, 1:].mean(axis=0), lambda m, s: m[s, :-1].mean(axis=0)],
        ),
    ],
)
def test_the_solution_passes_and_the_starting_code_does_not(make, notebook, near_misses):
    assert make(defined(make(starter(notebook)).solution.value)).right
    assert [make(function).right for function in (starter(notebook), *near_misses)] == [False] * 3
    assert "ZeroDivisionError" in make(lambda *_: 1 / 0).verdict.said["text"]


def test_the_tours_search_finds_the_person(cast):
    lab = FirstSearch(cast)
    task = retrieval_exercises.find_the_person(lab)
    assert not passes(task)
    for _ in range(6):
        lab.feedback.simulate.click()
        lab.feedback.refine()
    assert passes(task) and lab.wanted == 9


def test_noise_changes_the_vector_until_the_clip_loses_itself(cast):
    lab = VoiceLab(cast)
    task, clean = voice_exercises.drown_the_voice(lab), lab.sound.value
    stored, heard = lab.bars.figure.data
    assert heard.y == pytest.approx(stored.y, abs=0.01) and not passes(task) and not lab.sound.autoplay
    lab.noise.value = 10
    assert passes(task) and lab.sound.autoplay and lab.sound.value != clean and not lab.error
    with wave.open(BytesIO(lab.sound.value)) as file:
        assert file.getnframes() / file.getframerate() == pytest.approx(2.8, abs=0.1)


def test_without_noise_no_clip_passes_the_noise_task(real):
    """The clips of a two-shot share one turn, and so tie."""
    collection = real("programme", "modern")
    lab, clips = VoiceLab(collection), collection.clips.query("has_voice")
    task = voice_exercises.drown_the_voice(lab)
    for lab.picker.value in clips.index[clips.duplicated(["start", "end"], keep=False)][:4]:
        assert not passes(task)
    assert task.right is False


def test_more_coefficients_rebuild_the_bands_better(cast):
    lab, errors = OneFrame(cast), []
    for value in (1, 4, 13):
        lab.kept.value = value
        levels, rebuilt = lab.bands.figure.data
        errors.append(np.linalg.norm(levels.y - rebuilt.y))
    lab.moment.value = lab.moment.max
    assert errors[0] > errors[1] > errors[2] and not lab.error


def test_the_whisper_has_the_mfccs_that_it_was_made_from():
    talk = sounds.talker(2)
    mfcc = voice.mfcc(talk)
    again = voice.mfcc(whisper(outline(mfcc, 13)))
    assert np.corrcoef(*((one - one.mean(axis=0))[:, 1:].ravel() for one in (mfcc, again)))[0, 1] > 0.8


def test_the_order_changes_the_ranking_and_some_query_misleads(cast):
    lab = QueryLab(cast)
    euclidean = lab.search.result.order.tolist()
    assert lab.ap == pytest.approx(0.45, abs=0.15)
    lab.order.value = np.inf
    assert lab.search.result.order.tolist() != euclidean
    lab.modality.value, task, people = "voice", retrieval_exercises.mislead(lab), cast.clips["person"]
    verdicts = set()
    for value in lab.material.sample[:16]:
        lab.picker.value = value
        assert passes(task) == (people[lab.grid.ids[0]] != people[lab.picker.value])
        verdicts.add(task.right)
    assert verdicts == {True, False}


def test_another_session_moves_a_person_away(cast):
    medians = [line.x[25] for line in RoomEffect(cast).chart.figure.data]
    assert len(medians) == 4 and medians == sorted(medians)


def test_the_maps_follow_rounds_and_clicks(cast):
    lab = LearnerMaps(cast)
    task, before = retrieval_exercises.make_a_mistake(lab), [chart.figure for chart in lab.maps.values()]
    lab.round.value = 3
    assert len(lab.marks) == 24 and not passes(task)
    assert all(chart.figure != old for chart, old in zip(lab.maps.values(), before, strict=True))
    people = cast.clips["person"]
    stranger = people.index[people != people[lab.picker.value]].difference(list(lab.marks))[0]
    for mark in (True, False, None):
        lab.toggle(stranger)
        assert lab.marks.get(stranger) is mark and passes(task) == bool(mark)


def test_a_replay_starts_from_the_same_page_as_no_learning(cast):
    lab = Replay(cast)
    first = lab.grid.ids
    lab.page.value = 5
    assert not set(first) & set(lab.grid.ids) and len(lab.found) == 41
    assert lab.found[:9].tolist() == lab.found_without[:9].tolist()


def test_the_unit_matters_only_before_normalising(cast):
    lab = NormalisationLab(cast)
    before, after = lab.ap_before, lab.ap_after
    lab.unit.value = 0.5
    assert lab.ap_after == pytest.approx(after) and lab.ap_before > before + 0.1


def test_the_sum_wins_until_the_voice_is_spoilt(cast):
    lab = RuleLab(cast)
    task = retrieval_exercises.spoil_the_sum(lab)
    assert not passes(task)
    for value in lab.rule.options:
        lab.rule.value = value
        assert lab.rule.value in lab.plane.title and not lab.error
    lab.noise.value = 1
    assert passes(task)


def test_training_on_some_people_helps_on_others(cast):
    lab = TrainingLab(cast)
    task, verdicts = encoder_exercises.half_of_the_gain(lab), []
    for value in range(len(lab.ap)):
        lab.people.value = value
        verdicts.append(passes(task))
    assert sum(verdicts) == 1 and not verdicts[0] and lab.ap[-1] > lab.ap[0] + 0.05


def test_without_models_the_lesson_says_how_to_get_them(cast, monkeypatch):
    assert "PERSONSEARCH_MODELS" in EncoderLab(cast).children[1].value
    monkeypatch.setattr(visit, "current", lambda: visit.Visit(visitor=True))
    (_, message) = EncoderLab(cast).children  # no button, since a visitor must not write on the host
    assert "Whoever runs this server" in message.value


def test_with_models_a_sample_is_encoded(shared, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_MODELS", str(shared / "models"))
    lab = EncoderLab(ps.datasets.synthetic(people=2, clips=2))
    lab.start.click()
    lab.work.wait()
    assert not lab.error and lab.ap["modern"] > 0.7 and len(lab.grids["modern"].ids) == 3


def test_the_clips_of_a_two_shot_are_not_encoded(own):
    first, second = EncoderLab(own).ids[:2]
    own.clips.loc[second, ["file", "start", "end"]] = own.clips.loc[first, ["file", "start", "end"]]
    assert not {first, second} & set(EncoderLab(own).ids)
    own.clips["person"] = None
    assert not {first, second} & set(EncoderLab(own).ids)


def test_the_networks_beat_the_papers_features_on_real_voices(real):
    lab = EncoderLab(real("rooms", "modern"))
    assert lab.ap["modern"] > lab.ap["paper"] + 0.3 and not lab.error


def test_the_starting_learner_ties_and_the_solution_passes(cast):
    exercise = LearnerExercise(cast, starter("10-modern-encoders"))
    exercise.work.wait()
    assert exercise.right is False and not exercise.error
    exercise.test(nearest_neighbours, "The solution")
    exercise.work.wait()
    assert exercise.right and [line.name for line in exercise.chart.figure.data] == [
        "No learning",
        "SVM",
        "The solution",
    ]
    exercise.test(lambda vectors, positives, negatives: vectors @ negatives[99], "Faulty")
    exercise.work.wait()
    assert "your learner raised IndexError" in exercise.error


ROWS = np.random.default_rng(0).normal(size=(12, 3))
SPARSE = {
    "no labels": {"face": ROWS, "voice": ROWS[::-1]},
    "faces only": {"face": ROWS, "person": list("aaabbbcccddd")},
    "one clip": {"face": ROWS[:1], "voice": ROWS[:1], "person": ["a"]},
}


@pytest.mark.parametrize("lab", LABS)
@pytest.mark.parametrize("kind", SPARSE)
def test_on_a_sparse_collection_a_lab_works_or_says_what_it_needs(lab, kind):
    view = lab(ps.Collection.from_vectors(**SPARSE[kind]))
    assert bool(view.error) != (len(view.children) > 1)
    assert not re.match(r"\w+Error", view.error)


@pytest.mark.parametrize(
    ("make", "lab"),
    [
        (retrieval_exercises.spoil_the_sum, RuleLab),
        (voice_exercises.drown_the_voice, VoiceLab),
        (encoder_exercises.half_of_the_gain, TrainingLab),
    ],
)
def test_a_task_whose_lab_cannot_run_says_why(make, lab):
    view = lab(ps.Collection.from_vectors(face=ROWS, person=list("aaaaaabbbbbb")))
    task = make(view)
    assert not passes(task) and task.verdict.said["text"] == view.error != ""


def test_without_labels_no_learner_is_offered_a_test():
    exercise = LearnerExercise(ps.Collection.from_vectors(face=ROWS), nearest_neighbours)
    assert "labels" in exercise.error and len(exercise.children) == 1


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("[0-9]*.ipynb")), ids=lambda path: path.stem)
def test_no_cell_gives_an_answer_away(path):
    assert not re.search("answer=|solution=", path.read_text(encoding="utf-8"))
