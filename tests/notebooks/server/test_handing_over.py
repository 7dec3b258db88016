"""From a folder of examples to a report, a cut and annotations: on the People page, and from the command line."""

import io
import shutil
import zipfile

import browsing
import pandas as pd
import pympi
import pytest
from browsing import drawn, errors, expect, press, visit
from indexes import start

import personsearch as ps
from personsearch import media

LINE = "1\n00:00:00,200 --> 00:00:03,000\n{}\n".format


@pytest.fixture
def job(archive, tmp_path):
    """An index with subtitles, and a folder of known people."""
    videos = archive.add("a0 a1 b0 c0").videos
    (videos / "a0.srt").write_text(LINE("=Good <img src=x> morning"))
    (videos / "b0.srt").write_text(LINE("Good night"))
    (known := tmp_path / "known" / "Zoë").mkdir(parents=True)
    shutil.copy(archive.photo("a"), known / "1.jpg")
    shutil.copy(archive.photo("b"), known.parent / "Bo.jpg")
    (known.parent / "Broken.jpg").write_text("no picture")
    return archive.index(path=tmp_path / "job.psx").path, known.parent


def saved(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(path)


def test_the_whole_job_on_the_page(job, tmp_path):
    index, known = job
    with (
        browsing.chromium() as browser,
        browsing.demo(index) as server,
        visit(browser, server.page("people.ipynb")) as page,
    ):
        press(drawn(page), "Known people")
        choose(page, "Enrol a folder…", known)
        expect(page.get_by_role("table", name="Who was found")).to_contain_text("a0.mp4 and a1.mp4")
        expect(page.get_by_text("Broken.jpg was left out")).to_be_visible()
        saved(page, "Save the named people").save_as(tmp_path / "named.people")
        press(page, "Undo")
        expect(page.get_by_role("button", name="Save the named people")).to_be_hidden()
        choose(page, "Add people from a file…", tmp_path / "named.people")
        expect(page.get_by_text("Last change: Add Bo and Zoë from a file")).to_be_visible()

        press(page, "Totals")
        totals = pd.read_csv(saved(page, "Totals as CSV").path())
        pd.testing.assert_frame_equal(totals, ps.load(index).totals().round(3))

        press(page, "Who said what")
        expect(page.get_by_text("2 lines")).to_be_visible()
        page.get_by_label("Said by").select_option("Zoë")
        page.get_by_label("Find").fill("GOOD")
        page.keyboard.press("Enter")
        expect(page.get_by_text("1 line", exact=True)).to_be_visible()
        press(page, "Play =Good <img src=x> morning")
        page.wait_for_function("() => document.querySelector('video')?.currentTime > 0")

        press(page, "Export")
        page.get_by_label("Person", exact=True).select_option("Zoë")
        cut = saved(page, "Cut")
        assert cut.suggested_filename == "Zoë.mp4" and media.probe(cut.path()).duration > 5
        with zipfile.ZipFile(saved(page, "Report").path()) as report:
            assert report.testzip() is None and "Zoë" in report.read("report/index.html").decode()
        expect(page.get_by_text("This report holds")).to_be_visible()
        elan = saved(page, "ELAN")
        assert elan.suggested_filename == "a0.eaf" and list(pympi.Eaf(elan.path()).get_tier_names()) == ["Zoë"]
        assert not errors(page)


def test_the_whole_job_from_the_command_line(job, tmp_path):
    index, known = job

    def run(command, *arguments):
        out, said = (process := start(command, index, *arguments, cwd=tmp_path)).communicate()
        assert process.returncode == 0, said
        return out, said

    def table(*arguments):
        return pd.read_csv(io.StringIO(run(*arguments, "--format", "csv")[0]))

    assert "Warning: Broken.jpg was left out" in run("enrol", known)[1]
    run("save-people", "zoe.people", "--name", "Zoë")
    run("people", "--undo")
    assert table("add-people", "zoe.people")["file"].tolist() == ["a0.mp4", "a1.mp4"]
    assert len(table("totals")) == 4 and table("companions").empty
    assert table("lines", "good", "--person", "Zoë")["text"].tolist() == ["'=Good <img src=x> morning"]
    assert len(table("cut", "Zoë", "zoe.mp4", "--captions")) == 2
    assert run("report", "report", "--unnamed")[1].count("faces and voices") == 1
    assert " Zoë " in run("export", "--format", "rttm")[0]
