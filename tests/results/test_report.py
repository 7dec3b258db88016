"""The report: what it holds, what it never holds, and that it works in a browser with no network."""

import json

import numpy as np
import pandas as pd
import pytest
from archives import title_of
from browsing import chromium, expect, visit

import personsearch as ps
from personsearch.results import intervals
from personsearch.results.report import evidence
from personsearch.tables import length

NAME = "</script><img src=x onerror=alert(1)> $x$ %{y}"


def data(page):
    text = (page.parent / "report-files" / "data.js").read_text()
    return json.loads(text.removeprefix("const DATA = ").rstrip(";\n"))


def everything(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*.*") if path.name != "plotly.min.js")


def test_a_report_opens_offline_agrees_with_the_totals_and_plays_its_evidence(programme, tmp_path):
    pair = programme.companions().iloc[0]
    programme.rename(pair["person"], NAME)
    programme.rename(pair["other"], "Ada")
    check = programme.search(name="Ada").check()
    for _ in range(3):
        check.answer(bool(check.search.presence.either[check.clip] > 0.5))
    with pytest.warns(UserWarning, match="faces and voices") as warned:
        index = ps.load(programme.path).report(tmp_path / "report")
    assert len(warned) == 1
    totals = programme.totals().set_index("person")

    with chromium() as browser, visit(browser, index.as_uri()) as page:
        page.context.set_offline(True)
        expect(page.locator(".people h3")).to_have_count(2)
        expect(page.get_by_text("faces and voices")).to_have_count(1)
        expect(page.locator("#checks")).to_contain_text(str(check.estimate.recall))
        expect(page.locator("#totals-chart .ytick", has_text="</script><img src=x")).to_have_count(1)
        expect(page.locator("#graph .js-line")).to_have_count(1)
        assert all(page.locator(chart).bounding_box()["height"] > 150 for chart in ("#totals-chart", "#graph"))
        expect(page.locator("details .legend")).to_contain_text("seen, confirmed")
        expect(page.locator("details .legend")).to_contain_text("seen, suggested")
        card = page.locator(".people li", has_text=NAME)
        figures = [
            card.get_by_role("button", name=f"{sense.title()} {length(totals[sense][NAME])}")
            for sense in ("seen", "heard")
        ]
        for figure in [*figures, page.locator("#pairs button"), page.locator("details button").first]:
            figure.click()
            page.wait_for_function("document.querySelector('video').currentTime > 0.1")
            page.get_by_role("button", name="Close").click()
            page.evaluate("document.querySelector('video').currentTime = 0")


def test_the_hidden_are_in_no_excerpt_and_leave_an_earlier_report(programme, tmp_path):
    pair = programme.companions().iloc[0]
    programme.rename(pair["person"], "Ada")
    programme.rename(pair["other"], "Secret")
    (tmp_path / "report").mkdir()
    (tmp_path / "report" / "notes.txt").write_text("mine")
    programme.report(tmp_path / "report", warn=print)
    portrait = programme.poster(programme.gallery().set_index("person")["face"]["Secret"])
    assert portrait in everything(tmp_path / "report")

    programme.hide("Secret")
    index = programme.report(tmp_path / "report", unnamed=True, evidence=1, warn=print)
    assert b"Secret" not in everything(index.parent) and portrait not in everything(index.parent)
    assert len(data(index)["people"]) > 2 and (index.parent / "notes.txt").read_text() == "mine"
    excerpts = pd.DataFrame(data(index)["excerpts"].values()).assign(file=programme.recordings.index[0])
    hidden = programme.timeline(everyone=True).query("person == 'Secret'")
    assert len(excerpts) > 10 and intervals.meeting(excerpts, hidden).empty


def test_a_report_holds_no_path_and_goes_on_without_a_recording(archive, tmp_path):
    archive.add("a0 a1", "private/near").add("a2", "far")
    collection = archive.index("private/near", "far")
    collection.rename(title_of(collection, "a0"), "Ada")
    (archive.videos / "far" / "a2.mp4").unlink()
    messages = []
    index = collection.report(tmp_path / "report", warn=messages.append)
    assert "a2.mp4 is no longer" in messages[0]
    assert [file["name"] for file in data(index)["files"]] == ["far/a2.mp4", "near/a0.mp4", "near/a1.mp4"]
    assert b"private" not in everything(index.parent) and str(tmp_path).encode() not in everything(index.parent)


def test_a_report_needs_somebody_and_replaces_no_other_page(own, tmp_path):
    with pytest.raises(ps.InputError, match="nobody to report on"):
        own.report(tmp_path / "report")
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ps.InputError, match="is not a report's"):
        own.report(tmp_path, unnamed=True)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_hundred_hours_get_twenty_minutes_in_which_everyone_is_seen_and_heard():
    random, count = np.random.default_rng(0), 60_000
    start = random.uniform(0, 3600, count)
    columns = {"person": random.zipf(1.5, count) % 40, "file": random.integers(100, size=count).astype(str)}
    stretches = pd.DataFrame(columns | {"start": start, "end": start + random.exponential(6, count), "other": ""})
    stretches["seen"] = random.random(count) < 0.7
    stretches["heard"] = ~stretches["seen"]
    chosen = evidence.choose(stretches, stretches[:0], 60 * evidence.MINUTES)
    assert 0.9 < (chosen["end"] - chosen["start"]).sum() / (60 * evidence.MINUTES) <= 1 + 1e-9
    assert chosen.groupby("person")[["seen", "heard"]].any().to_numpy().sum() == 80


def test_a_check_is_kept_once_its_search_has_a_name_and_goes_with_the_person(own):
    search = own.search(0)
    search.check().answer(False)
    search.save("Ada")
    assert len(own.people.saved.record.checks(person := own.people.saved_as("Ada").id)) == 1
    own.forget("Ada")
    assert not own.people.saved.record.checks(person)
