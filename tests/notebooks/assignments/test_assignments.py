"""nbgrader itself marks the assignments: full marks for the model answers, none for blank or plausibly wrong ones."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
import warnings

import pandas as pd
import pytest
from typer.testing import CliRunner

from personsearch import cli
from personsearch_notebooks import assignments
from personsearch_notebooks.assignments import NAMES
from personsearch_notebooks.lab import copy_assignments, copy_notebooks

WRONG = {  # each passes the test that a student sees. nbgrader marks the first.
    "power_spectra": [
        "return abs(np.fft.rfft([samples[i:i + length] * np.hamming(length) for i in range(0, len(samples) - length, hop)]))**2",  # noqa: E501
        "return abs(np.fft.rfft(np.lib.stride_tricks.sliding_window_view(samples, length)[::hop])) ** 2",
    ],
    "voice_vector": ["return mfcc[:, 1:].mean(axis=0)", "return (mfcc * speech[:, None])[:, 1:].mean(axis=0)"],
    "stretch": [
        "return (template - template.min()) / np.ptp(template)",
        "b = template.reshape(-1, rows, template.shape[1] // columns, columns)\n"
        "return ((b - b.min((1, 3), keepdims=True)) / np.ptp(b, (1, 3), keepdims=True)).reshape(template.shape)",
    ],
    "eigenfaces": [
        "return faces.mean(axis=0), np.linalg.svd(faces)[2][:count]",
        "return faces.mean(axis=0), np.linalg.eigh(np.cov(faces.T))[1][::-1][:count]",
    ],
    "minkowski": [
        "return (abs(vectors - point) ** p).sum(axis=1) ** (1 / p)",
        "return ((vectors - point) ** p).sum(axis=1) ** (1 / p)",
    ],
    "move_query": [
        "return -np.linalg.norm(vectors - 1.25 * positives.mean(0) + 0.25 * negatives.mean(0), axis=1)",
        "return -abs(vectors - 1.25 * positives.mean() + 0.25 * negatives.sum()).sum(axis=1)",
    ],
    "three_sigma": [
        "return np.clip((scores - scores.mean()) / (6 * scores.std()) + 0.5, 0, 1)",
        "return (scores - np.nanmean(scores)) / (6 * np.nanstd(scores) or 1) + 0.5",
    ],
    "sum_rule": ["return np.nansum([face, voice], axis=0)", "return face + voice"],
    "average_precision": [
        "return relevant[: relevant.sum()].mean()",
        "p = np.cumsum(relevant) / np.arange(1, len(relevant) + 1)\n"
        "return np.maximum.accumulate(p[::-1])[::-1][relevant].mean()",
    ],
    "normalised_average_rank": [
        "r = np.flatnonzero(relevant) + 1\nreturn (r.sum() - len(r) * (len(r) - 1) / 2) / (len(relevant) * len(r))",
        "return 0.25",
    ],
    "strict_ranking": [
        "return [clip for clip in np.argsort(-scores) if clip != query]",
        "return [*shown, *(clip for clip in np.argsort(-scores)[1:] if clip not in shown)]",
    ],
    "balanced_accuracy": [
        "return ((scores > threshold) == genuine).mean()",
        "return ((scores >= threshold)[genuine].mean() + (scores < threshold)[~genuine].mean()) / 2",
    ],
}


def cells(text):
    return {cell["id"]: "".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"}


def answered(stub, body):
    return f"{stub.splitlines()[0]}\n{textwrap.indent(body, '    ')}"


def test_nbgrader_gives_full_marks_to_the_model_answers_alone(tmp_path):
    course = tmp_path / "course"
    assert CliRunner().invoke(cli.app, ["assignments", str(course)]).exit_code == 0
    private = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")}
    private["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # for alembic

    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(command, cwd=course, env=os.environ | private, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    nbgrader("generate_assignment", "*")
    for name in NAMES:
        released, model = (course / "release" / name / f"{name}.ipynb").read_text("utf-8"), assignments.source(name)
        assert {key: text.strip() for key, text in cells(released).items()} == cells(assignments.blank(name))
        assert not re.search("SOLUTION|HIDDEN|    return ", released)
        for student in "model", "blank", "wrong":
            notebook = json.loads(released)
            for cell in notebook["cells"]:
                if (key := cell["id"]) in WRONG and student != "blank":
                    own = cells(model)[key]
                    cell["source"] = own if student == "model" else answered(own, WRONG[key][0])
            (folder := course / "submitted" / student / name).mkdir(parents=True)
            (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    nbgrader("autograde", "*")
    nbgrader("export")
    marks = pd.read_csv(course / "grades.csv").pivot(index="student_id", columns="assignment", values="score")
    assert marks[list(NAMES)].T.to_dict("list") == {"model": [10] * 3, "blank": [0] * 3, "wrong": [0] * 3}


@pytest.mark.parametrize("name", NAMES)
def test_it_takes_the_hidden_tests_to_catch_the_wrong_answers(name):
    full, seen, names = cells(assignments.source(name)), cells(assignments.blank(name)), {}
    exec(full["setup"], names)
    tasks = [key for key in full if f"{key}-test" in full]
    assert len(tasks) == 4
    for key, body in [(task, wrong) for task in tasks for wrong in WRONG[task]]:
        exec(answered(full[key], body), names)
        exec(seen[f"{key}-test"], names)
        with pytest.raises((AssertionError, ValueError)), warnings.catch_warnings(action="ignore"):
            exec(full[f"{key}-test"], names)


def test_a_lecturers_changes_are_kept(tmp_path):
    path = assignments.start_course(tmp_path) / "source" / "describe" / "describe.ipynb"
    path.write_text("mine")
    assignments.start_course(tmp_path)
    assert path.read_text() == "mine"


def test_lab_copies_the_assignments_without_their_solutions(tmp_path):
    copy_notebooks(tmp_path)
    copied = copy_assignments(tmp_path)
    assert [path.read_text("utf-8") for path in copied] == [assignments.blank(name) for name in NAMES]
    assert not [path for path in tmp_path.rglob("*.ipynb") if re.search("BEGIN (SOL|HID)", path.read_text("utf-8"))]
