"""The offline course, opened from its files in a Chromium that has no network."""

import browsing
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import personsearch as ps
from personsearch import cli
from personsearch_notebooks.book.cells import prose
from personsearch_notebooks.book.write import write


def test_lessons_and_slides_open_with_the_network_off(cast, tmp_path):
    said = CliRunner().invoke(cli.app, ["course", str(tmp_path), "--lesson", "2", "--lesson", "7"])
    assert said.stdout.strip() == str(tmp_path / "index.html"), said.exception
    with browsing.chromium() as browser, browsing.visit(browser, "about:blank") as page:
        page.context.set_offline(True)
        page.goto((tmp_path / "index.html").as_uri())
        page.get_by_role("link", name="From sound to a voice vector").click()
        expect(page.get_by_text("librosa.stft(")).to_be_visible()
        expect(page.locator("math[display=block] mfrac").first).to_be_visible()
        expect(page.locator("audio")).to_have_count(2)
        page.wait_for_function("[...document.querySelectorAll('audio, video')].every(media => media.duration > 1)")
        expect(page.get_by_text("How many numbers describe one second?")).to_be_visible()
        expect(page.get_by_text("50 frames × 13")).to_be_hidden()
        page.locator("summary").first.click()
        expect(page.get_by_text("50 frames × 13")).to_be_visible()

        page.get_by_role("link", name="Next: Evaluation").first.click()
        expect(page.get_by_role("application", name="Scored by the strict protocol")).to_be_visible()
        expect(page.locator('[aria-busy="true"]')).to_have_count(0)
        assert page.locator('script[src*="plotly"]').count() == 1 and "$" not in page.inner_text("main")

        page.get_by_role("link", name="Slides").first.click()
        expect(page.get_by_role("button", name="Next slide")).to_be_visible()
        expect(page.locator("section:visible h1")).to_contain_text("Evaluation")
        page.keyboard.press("ArrowRight")
        expect(page.locator("section:visible")).to_have_count(1)
        expect(page.get_by_role("application", name="Precision down the ranking")).to_be_visible()


def test_mathematics_escapes_markdown_and_only_written_lessons_are_linked():
    html = prose("$a_i < b_i$ and $c_i$: [one](01-a.ipynb), [two](search.ipynb)", {"01-a.ipynb"})
    assert html.count("<msub>") == 3 and "<em>" not in html and '<a href="01-a.html">one</a>, two' in html


def test_bad_arguments_are_refused_and_nothing_is_lost(tmp_path):
    (tmp_path / "index.html").write_text("my own site")
    for cause, arguments in [
        ("no lesson 99", (tmp_path / "new", [99])),
        ("would be lost", (tmp_path,)),
        ("cannot be written", (tmp_path / "index.html",)),
    ]:
        with pytest.raises(ps.InputError, match=cause):
            write(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my own site"]
