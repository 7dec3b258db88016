"""Each exercise against the right answer, and against the wrong ones that students give."""

import numpy as np
import pytest
from course import Lesson, cells, passes, tags
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from views import click, refine, settled, vectors

import personsearch as ps
from personsearch_widgets.lessons import exercise as module
from personsearch_widgets.lessons.exercise import Code, Number, defined
from personsearch_widgets.lessons.learner_exercise import LearnerExercise

NUMBERS = {  # the lesson, the right answers, the wrong ones
    "effort_saved": (1, ["1,060/75", "14", "14×", "14,1", "1 060 / (3 x 25)", "≈ 14 times"], ["56.5", "42.4", "3.5"]),
    "numbers_per_second": (2, ["650", "50*13"], ["325", "50", "260"]),
    "stretch_by_hand": (3, ["0.25", ".25", "25%", "30/120", "0,250"], ["0.4375", "70/160", "63.75", "25"]),
    "distance_by_hand": (4, ["7"], ["5", "1", "-1", "4", "25"]),
    "examples_needed": (5, ["41"], ["40", "39", "820", "1,600"]),
    "normalise_by_hand": (6, ["0,75", "3/4"], ["1.5", "0.5", "1", "0.25"]),
    "ap_by_hand": (7, ["0.45", "45 %", "(1/2 + 2/5) / 2"], ["0.4", "0.35", "0.9", "0.18", "0.44"]),
    "adapt_by_hand": (9, ["1.5", "1,500"], ["0.5", "2", "0.75", "1"]),
    "reject_everybody": (9, ["95.8%", "95,8", "96", "230/240", "0.958"], ["4.2%", "50%", "0.958%", "95", "100"]),
    "distance_from_cosine": (10, ["1", "1.0"], ["0.5", "0.71", "1.41", "−1"]),
    "iou_by_hand": (11, ["1/3", "0.33", "33%"], ["0.5", "0.25", "50"]),
    "false_alarm": (11, ["63%", "0.632", "63"], ["100%", "1", "0.1%", "37%"]),
}
CHOICES = {
    "use_of_labels": (1, "Nothing"),
    "turned_up": (2, "Only coefficient 0"),
    "other_sessions": (4, "More examples"),
    "only_crosses": (5, "The SVM"),
    "hidden_face": (6, "max"),
    "why_the_parrot_gains": (7, "It is scored"),
    "narrow_the_interval": (7, "As many"),
    "memorised_marks": (8, "Nothing"),
    "choosing_twice": (8, "It flatters"),
    "why_the_median": (9, "A few bad"),
    "meaning_of_a_match": (10, "A lead"),
    "the_listener": (11, "Ann is seen, but"),
}
norm = np.linalg.norm
FUNCTIONS = {  # the lesson, the function's name, another right answer, the wrong ones
    "write_voice_vector": (
        2,
        "voice_vector",
        lambda m, s: [*m[s].mean(axis=0)[1:], *m[s].std(axis=0, ddof=1)[1:]],
        [
            lambda m, s: np.r_[m[:, 1:].mean(axis=0), m[:, 1:].std(axis=0)],
            lambda m, s: np.r_[m[s, :-1].mean(axis=0), m[s, :-1].std(axis=0)],
            lambda m, s: np.r_[m[s, 1:].mean(axis=0), m[s, 1:].var(axis=0)],
            lambda m, s: m[s, 1:].mean(axis=0),
        ],
    ),
    "write_rebuild": (
        3,
        "rebuild",
        lambda face, mean, u: mean + sum(np.dot(row, face - mean) * row for row in u),
        [
            lambda face, mean, u: face,
            lambda face, mean, u: mean + u @ face @ u,
            lambda face, mean, u: u @ (face - mean) @ u,
            lambda face, mean, u: mean + abs(u @ (face - mean)) @ u,
        ],
    ),
    "write_cosine": (
        4,
        "cosine",
        lambda v, p: [1 - row @ p / norm(row) / norm(p) for row in v],
        [
            lambda v, p: 1 - np.sign(v @ p),
            lambda v, p: 1 - v @ p,
            lambda v, p: 1 - v @ p / norm(v) / norm(p),
            lambda v, p: v @ p / norm(v, axis=1) / norm(p),
            lambda v, p: 1 - v @ p / abs(v).sum(axis=1) / abs(p).sum(),
            lambda v, p: np.arccos(v @ p / norm(v, axis=1) / norm(p)) * 2 / np.pi,
        ],
    ),
    "write_weighted": (
        6,
        "weighted",
        lambda f, v: f + v / 2,
        [lambda f, v: f + 2 * v, lambda f, v: -2 * f - v, lambda f, v: f**2 * v, lambda f, v: 0.7 * f + 0.3 * v],
    ),
}


@pytest.mark.parametrize("key", NUMBERS)
def test_a_number_is_checked_as_it_is_entered(key):
    number, right, wrong = NUMBERS[key]
    exercise = Lesson(number)(key)
    assert exercise.right is None and exercise.solution.value
    for entry in [*right, *wrong, "1/0", "nan", "inf", "<b>", "9**9**9", "exit()", "(" * 500, "\0"]:
        exercise.entry.value = entry
        assert exercise.right is (entry in right) and not exercise.error, entry


@given(st.integers(-(10**8), 10**8), st.sampled_from(["{}", "{:,}", "{:,.2f}", "{:.1%}", "{:,}/1"]))
def test_any_usual_spelling_of_a_number_is_understood(value, spelling):
    exercise = Number("", value)
    exercise.entry.value = spelling.format(value)
    assert exercise.right


@pytest.mark.parametrize("key", CHOICES)
def test_one_choice_is_right_and_each_is_explained(key):
    number, answer = CHOICES[key]
    exercise = Lesson(number)(key)
    for option in exercise.choice.options:
        exercise.choice.value = option
        assert exercise.right == option.startswith(answer) and exercise.verdict.said["text"]
    assert exercise.solution.value.startswith(answer)


@pytest.mark.parametrize("key", FUNCTIONS)
def test_right_functions_pass_and_near_misses_do_not(key):
    number, name, right, wrong = FUNCTIONS[key]
    lesson = Lesson(number)
    start = lesson(key)
    assert start.right is False and "np" in lesson.names
    assert lesson(key, **{name: defined(start.solution.value)}).right and lesson(key, **{name: right}).right
    assert [lesson(key, **{name: function}).right for function in wrong] == [False] * len(wrong)
    assert "ZeroDivisionError" in lesson(key, **{name: lambda *_: 1 / 0}).verdict.said["text"]
    assert "`return`" in lesson(key, **{name: lambda *_: None}).verdict.said["text"]


def test_only_the_exact_number_of_eigenfaces_is_right(cast):
    lesson = Lesson(3, cast)
    lab, exercise, verdicts = lesson("lab"), lesson("half_the_variance"), []
    for count in range(1, 15):
        lab.count.value, exercise.entry.value = count, str(count)
        verdicts.append((exercise.right, float(lab.curve.note.partition("%")[0]) >= 50))
    right, reached = zip(*verdicts, strict=True)
    assert sum(right) == 1 and right.index(True) == reached.index(True)


def test_the_tour_needs_careful_marks_and_its_verdict_goes_with_its_search(cast):
    lesson = Lesson(1, cast)
    lab, task = lesson("search"), lesson("find_the_person")
    assert not passes(task)
    for _ in range(8):
        refine(lab, dict.fromkeys(lab.feedback.grid.ids, True))
    assert not passes(task) and "someone else" in task.verdict.said["text"]
    lab._start()
    for reset in lambda: lab.feedback.undo.click(), lambda: setattr(lab.picker, "value", lab.picker.value + 1):
        for _ in range(6):
            lab.feedback.simulate.click()
            lab.feedback.refine()
        assert passes(task) and lab.wanted == 9
        reset()
        assert task.right is None


def test_a_mistake_must_be_far_from_the_query(cast):
    lesson = Lesson(5, cast)
    lab, task = lesson("maps"), lesson("make_a_mistake")
    lab.round.value, query, chart = 0, lab.picker.value, lab.maps["svm"]
    same, faces = lab.material.others(query), lab.material.vectors("face")
    on_map, real = (
        [clip for clip in np.argsort(norm(rows - rows[query], axis=1))[1:] if not same[clip]]
        for rows in (chart.places, faces)
    )
    for clip, right in (real[0], False), (on_map[0], False), (np.flatnonzero(same)[0], False), (on_map[-1], True):
        lab.toggle(int(clip))
        assert task.right is None and passes(task) is right
        lab.toggle(int(clip))
        assert not passes(task)


@pytest.fixture
def shell(monkeypatch):
    """A notebook's kernel, in which cells can be edited and run again."""
    shell = InteractiveShell()
    monkeypatch.setattr(module, "get_ipython", lambda: shell)
    return shell


def test_an_edited_function_is_judged_again(shell):
    shell.run_cell("def double(x): return x")
    exercise = Code("", shell.user_ns["double"], lambda function: (function(2) == 4, ""))
    for body, right in ("2 * x", True), ("1 / 0", False):
        shell.run_cell(f"def double(x): return {body}")
        assert exercise.right is right


def test_the_learner_that_is_tested_is_the_one_last_run(shell, cast):
    lesson = Lesson(10, cast)
    shell.run_cell(f"import numpy as np\n{lesson.cells['starter']['source']}")
    exercise = settled(lesson("write_learner", my_learner=shell.user_ns["my_learner"]))
    assert exercise.right is False
    click(exercise, "Test the solution")
    assert settled(exercise).right is None and "The solution" in exercise.outcome.value
    signature = "def my_learner(vectors, positives, negatives): "
    for source, right, said in [
        (exercise.solution.value, True, "against the SVM"),
        (f"{signature}return 1/0", False, "ZeroDivisionError"),
        (f"{signature}return vectors @ negatives[99]", False, "IndexError"),
        (f"{signature}return (vectors @ positives[0]) - vectors @ negatives[0]", False, "0 negatives"),
        (f"{signature}pass", False, "learner"),
        (f"{signature}return np.linalg.norm(vectors - positives.mean(axis=0), axis=1)", False, "worse"),
    ]:
        shell.run_cell(source)
        assert settled(exercise).right is None and exercise.chart.layout.display == "none"
        click(exercise, "Test my learner")
        assert settled(exercise).right is right and said in exercise.verdict.said["text"]


@pytest.mark.parametrize(
    ("fused", "right"),
    [
        ("0.67 * face + 0.33 * voice", True),
        ("2 * face + voice", True),
        ("3 * face + voice", False),
        ("face + voice", False),
        ("face**2 * voice", False),
    ],
)
def test_any_weights_of_about_two_to_one_are_right(fused, right):
    lesson = Lesson(6)
    (key,) = (key for key, cell in lesson.cells.items() if "like_solution(weighted" in cell["source"])
    assert lesson(key, weighted=eval(f"lambda face, voice: {fused}")).right is right


def test_without_labels_no_learner_is_offered_a_test():
    exercise = LearnerExercise(vectors([2, 2], person=None), ps.SVM(), "")
    assert "labels" in exercise.error and len(exercise.children) == 1


@pytest.mark.parametrize("number", range(1, 12))
def test_each_question_stands_in_its_notebook_above_a_folded_answer(number):
    lesson = cells(number)
    questions, answers = ([at for at, cell in enumerate(lesson) if tag in tags(cell)] for tag in ("question", "answer"))
    assert questions and [at + 1 for at in questions] == answers
    assert all(lesson[at]["metadata"]["jupyter"]["source_hidden"] for at in answers)
    for at in answers:  # so that none escapes the tests above
        kind = lesson[at]["source"].splitlines()[1].partition("(")[0]
        assert lesson[at]["id"] in {"Number": NUMBERS, "Choice": CHOICES}.get(kind, [lesson[at]["id"]])
