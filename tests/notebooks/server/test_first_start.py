"""The very first `personsearch demo`: a search on the first clips of the cast, while the rest follows."""

import shutil

import browsing
import psutil
from browsing import clips, drawn, errors, press, results, visit
from playwright.sync_api import expect

import personsearch as ps


def test_a_search_opens_on_the_first_clips_and_takes_in_the_rest_with_its_marks(cast, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path))
    path = ps.datasets.cast.Cast().path
    with browsing.chromium() as browser, browsing.demo() as server, visit(browser, server.address) as page:
        expect(page.get_by_role("heading", name="Making the synthetic cast")).to_be_visible()
        results(drawn(page)).first.wait_for()
        (builder,) = [
            each for each in psutil.Process(server.process.pid).children() if "prepare" in str(each.cmdline())
        ]
        builder.suspend()  # or a fast machine would be done before the page has been looked at
        expect(page.get_by_text("The rest of the cast is on its way")).to_be_visible()
        expect(page.get_by_text("Synthetic cast (unfinished)")).to_be_visible()
        assert "Making the synthetic cast" in page.request.get(server.page("evaluation.ipynb")).text()

        first = ps.load(path).clips["file"][clips(results(page))[0]]
        results(page).first.press("y")
        page.keyboard.press("n")
        page.keyboard.press("Enter")
        expect(page.get_by_text("After round 1")).to_be_visible()
        results(page).first.press("y")
        expect(page.get_by_role("button", name="Found: 2")).to_be_visible()

        for clip in range(len(cast)):  # saves the filming
            shutil.copy(cast.source(clip), tmp_path / "draft")
            (tmp_path / "draft").replace(path.with_name("videos") / cast.source(clip).name)
        builder.resume()
        page.get_by_text("The rest of the cast is on its way").wait_for(state="hidden")
        press(page, "Load the new clips")
        expect(page.get_by_text("Synthetic cast, 240 clips")).to_be_visible()
        found = clips(page.get_by_role("list", name="Marked clips").get_by_role("listitem"))
        assert len(found) == 2 and first in cast.clips["file"][found].tolist()
        expect(page.get_by_role("button", name="Rejected: 1")).to_be_visible()
        assert not errors(page)
    assert ps.datasets.synthetic().clips.equals(cast.clips)
