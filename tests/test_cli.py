"""The command line: results on standard output, and errors as one plain message."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from indexes import start

import personsearch as ps
from personsearch import cli


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["personsearch", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        said = capsys.readouterr()
        assert ended.value.code == status, said.err
        assert not (status and said.out)
        return said.err if status else said.out

    return run


@pytest.fixture
def small(tmp_path):
    """An index of three people, as labelled vectors."""

    random, person = np.random.default_rng(0), np.repeat(np.arange(3), 6)
    face, voice = (random.normal(size=(3, 4))[person] + random.normal(size=(18, 4)) for _ in range(2))
    ps.Collection.from_vectors(face, voice, person, np.tile([0, 1], 9)).save(tmp_path / "small.psx")
    return tmp_path / "small.psx"


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_search_prints_the_ranking_that_python_gives(run, cast, tmp_path):
    ps.Settings(p=1).save(tmp_path / "settings.json")
    printed = table(
        run("search", cast.path, 3, "--top", 7, "--settings", tmp_path / "settings.json", "--format", "csv")
    )
    assert printed["clip"].tolist() == cast.search(3, p=1).ranking().index[:7].tolist()
    assert json.loads(run("search", cast.path, cast.source(3), "--format", "json"))[0]["clip"] == 3
    assert len(run("search", cast.path, cast.clips["file"][3], "--top", 2).splitlines()) == 3


def test_search_prints_the_appearances_that_python_gives(run, cast):
    printed = table(run("search", cast.path, 0, "--appearances", "--format", "csv"))
    assert printed["file"].tolist() == cast.search(0).appearances()["file"].tolist() != []


def test_evaluate_prints_the_table_that_python_gives(run, small):
    printed = table(run("evaluate", small, "--protocol", "strict", "--rounds", 2, "--page", 3, "--format", "csv"))
    expected = ps.evaluate(ps.load(small), protocol="strict", rounds=2, page=3)
    assert printed["ap"].tolist() == pytest.approx(expected["ap"].tolist())


@pytest.mark.parametrize("report", cli.experiments.Report)
def test_every_report_prints(run, small, report):
    printed = run("evaluate", small, "--report", report, "--rounds", 2, "--page", 4)
    assert len(printed.splitlines()) > 2 and "nan" not in printed.lower().split()


def test_a_person_is_saved_renamed_exported_and_forgotten(run, own):
    run("search", own.path, 0, "--save", "Ada")
    assert run("people", own.path, "--rename", "Ada", "=Eve", "--format", "csv") == "name\n'=Eve\n"
    for everyone in ([], ["=Eve"]):
        found = json.loads(run("export", own.path, *everyone, "--format", "json"))
        assert [row["file"] for row in found if row["status"] == "confirmed"] == [own.clips["file"][0]]
    assert json.loads(run("people", own.path, "--forget", "=Eve", "--format", "json")) == []


def test_verify_decides_on_every_clip_that_it_did_not_enrol_from(run, cast):
    person = cast.clips["person"][0]
    verdicts = table(run("verify", cast.path, person, "--format", "csv"))
    accepted = verdicts.groupby(verdicts["person"] == person)["accepted"].mean()
    assert len(verdicts) == len(cast) - 5 and accepted[True] > 0.5 > accepted[False]


def test_turns_print_as_rttm(run, footage):
    lines = [line.split() for line in run("turns", footage.index_of_programme().path).splitlines()]
    assert len(lines) > 2 / 3 * pd.read_csv(footage.programme / "truth.csv")["heard"].sum()
    assert {(len(line), line[0], line[1]) for line in lines} == {(10, "SPEAKER", "programme")}


def test_errors_name_their_cause(run, cast, tmp_path):
    for arguments, cause in [
        (["search", tmp_path / "none.psx", 0], "no index"),
        (["search", cast.path, 9999], "no clip 9999"),
        (["search", cast.path, "nobody"], "no file"),
        (["search", cast.path, 0, "--learner", "oracle"], "oracle"),
        (["evaluate", cast.path, "--protocol", "lax"], "lax"),
        (["evaluate", cast.path, "--page", 0], "page"),
        (["evaluate", cast.path, "--report", "table-one", "--learner", "svm"], "takes no"),
        (["verify", cast.path, "nobody"], "Nobody is labelled"),
        (["export", cast.path], "Nobody has been named"),
        (["index", tmp_path / "nowhere"], "no folder"),
        (["fetch", "valid"], "crema-d"),
    ]:
        assert cause in run(*arguments, status=1)


def test_paths_that_cannot_be_and_empty_names_get_one_plain_message(own, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "file").touch()
    for path, cause in [(tmp_path / "loop", "loop"), ("x" * 5000, "too long"), ("~nobody-at-all/x", "does not exist")]:
        for use in (ps.load, ps.index, own.save, own.search, ps.Settings.load, lambda to: ps.index(own.source(0), to)):
            with pytest.raises(ps.InputError, match=f"{cause}|symbolic links"):
                use(path)
    for arguments in (["people", "--forget", ""], ["export", " "], ["search", ""], ["search", 0, "--save", ""]):
        process = start(arguments[0], own.path, *arguments[1:])
        assert process.communicate()[1].startswith("Error: A") and process.returncode == 1
    assert start("search", "--no-such-option").wait() == 2


def test_a_full_standard_output_is_one_plain_message(own):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "personsearch", "search", own.path, "0"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "Error: The result cannot be written: No space left on device.\n")


def test_the_version_is_printed(run):
    assert run("--version") == f"personsearch {ps.__version__}\n"


def test_an_export_says_how_to_repeat_it_and_the_seed_decides_it(run, small):
    options = ["--protocol", "held-out", "--page", 2, "--selection", "random", "--false-yes", 0.2, "--format", "csv"]
    first, again, other = (table(run("evaluate", small, *options, "--seed", seed)) for seed in (5, 5, 6))
    assert first.equals(again) and not first["ap"].equals(other["ap"])
    row = first.iloc[0]
    assert (row["version"], row["seed"], row["protocol"], len(row["index"])) == (ps.__version__, 5, "held-out", 64)
    assert json.loads(row["user"])["false_yes"] == 0.2 and json.loads(row["settings"])[0]["selection"] == "random"


def test_a_settings_file_is_evaluated_with_its_own_learner_and_modality(run, small, tmp_path):
    ps.Settings(C=3, rounds=1, features="custom", modality="voice").save(tmp_path / "tuned.json")
    (tmp_path / "earlier.json").write_text('{"C": 3, "rounds": 1}')
    tuned, earlier = (
        table(run("evaluate", small, "--settings", tmp_path / name, "--format", "csv"))
        for name in ("tuned.json", "earlier.json")
    )
    assert set(tuned["learner"]) == set(earlier["learner"]) == {"manifold-svm"}
    assert set(tuned["modality"]) == {"voice"} and set(earlier["modality"]) == {"face", "voice", "both"}


def test_accuracy_is_reported_by_a_column_of_the_labels(run, small):
    groups = table(run("evaluate", small, "--report", "groups", "--by", "session", "--format", "csv"))
    assert sorted(groups["group"]) == [0, 1] and groups["gap"].sum() == pytest.approx(0)
    assert "session" in run("evaluate", small, "--report", "groups", "--by", "age", status=1)
    assert "is for --report groups" in run("evaluate", small, "--by", "session", status=1)
