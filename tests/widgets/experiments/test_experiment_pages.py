"""Evaluation, tuning and their lesson in Chromium: the parts that only a browser can show to work."""

import re

import browsing
import pytest
from playwright.sync_api import expect
from views import vectors

import personsearch as ps
from personsearch.retrieval import DEFAULT_LEARNER


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    collection = vectors([4] * 6)
    collection.save(tmp_path_factory.mktemp("experiments") / "vectors.psx")
    return collection


@pytest.fixture(scope="module")
def open_page(collection):
    with browsing.demo(collection.path) as server, browsing.chromium() as browser:
        yield lambda name: browsing.visit(browser, server.page(f"{name}.ipynb"))


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()


def test_tuning_by_slider_and_heat_map_ends_in_a_settings_file(open_page, collection):
    with open_page("tuning") as page:
        browsing.drawn(page).locator(".widget-hslider", has_text="Page size").locator(".noUi-handle").press("ArrowLeft")
        ap = ps.evaluate(collection, "strict", 3, 5, modality="both", learner=DEFAULT_LEARNER)["ap"].iloc[-1]
        expect(page.locator(".ps-stat").first).to_have_text(f"AP {ap:.3f}")

        press(page, "Sweep C and sigma")
        heat_map, python = page.locator(".ps-plot", has_text="AP against C and sigma"), page.locator(".ps-python")
        expect(heat_map.locator(".heatmap-label")).to_have_count(36)
        heat_map.locator(".heatmap-label").nth(7).click(force=True)  # force: the plot, not the cell, takes the pointer
        expect(python).to_contain_text("C=0.1,")
        page.keyboard.press("ArrowRight")
        expect(heat_map.locator(".ps-spoken")).to_contain_text("C: 1, sigma")
        page.keyboard.press("Enter")
        expect(python).to_contain_text("C=1.0,")

        saved = ps.Settings.load(download(page, "Save settings"))
        assert (saved.C, saved.page) == (1, 5)
        expect(python).to_have_text(f"settings = {saved.as_python()}")

        press(page, "Pin")
        page.locator(".widget-hslider", has_text="Voice weight").locator(".noUi-handle").press("ArrowRight")
        expect(page).to_have_url(re.compile("weights"))
        page.reload()
        expect(python).to_have_text(f"settings = {saved.replace(weights={'voice': 0}).as_python()}", timeout=90_000)
        expect(page.locator(".ps-table", has_text="Pinned settings")).to_contain_text("weights auto")
        assert not browsing.errors(page)


def plot_hovers_zooms_saves_and_turns_dark(page, plot):
    ticks, area = plot.locator("g.xtick"), plot.locator(".nsewdrag")
    expect(ticks).to_have_text(["0", "1", "2", "3"])
    plot.locator(".scatterlayer .point").last.hover(force=True)
    expect(plot.locator(".hovertext")).to_contain_text("Round: 3")
    names = plot.get_by_role("button").evaluate_all("buttons => buttons.map(button => button.ariaLabel)")
    assert names == ["Zoom in", "Zoom out", "Reset the zoom", "Save as PNG", "Save as SVG"]
    plot.get_by_role("button", name="Zoom in").press("Enter")
    expect(ticks).to_have_text(["1", "2"])
    area.dblclick(force=True)
    expect(ticks).to_have_count(4)
    assert download(page, "Save as PNG").read_bytes().startswith(b"\x89PNG")
    assert "strict protocol" in download(page, "Save as SVG").read_text(encoding="utf-8")
    press(page, "Switch between light and dark")
    card = plot.evaluate("plot => getComputedStyle(plot).backgroundColor")
    expect(plot.locator(".main-svg").first).to_have_css("background-color", card)
    assert card != "rgb(255, 255, 255)"


def test_evaluation_exports_and_opens_its_worst_query(open_page):
    with open_page("evaluation") as page:
        expect(browsing.drawn(page).locator(".ps-table tbody tr")).to_have_count(9)
        press(page, "strict")
        expect(
            page.locator(".ps-figure-note", has_text="strict protocol, 10 × 3 · custom features · all 24 queries")
        ).to_have_count(4)

        assert "strict protocol" in download(page, "Table I as LaTeX").read_text(encoding="utf-8")
        plot_hovers_zooms_saves_and_turns_dark(page, page.locator(".ps-plot").first)
        press(page, "Export")
        assert len(download(page, "TREC run").read_text().splitlines()) == 24 * 23

        press(page, "Worst queries")
        expect(page.locator(".ps-table", has_text="The worst queries")).to_be_visible()
        clip, person = (page.locator(".ps-table tbody td").nth(column) for column in (0, 1))
        expect(person).to_have_text(re.compile(r"<b>\d"))  # a name stays text
        heading = f"Searching from clip {clip.inner_text()}"
        press(page, "Open in search")
        expect(page.get_by_text(heading)).to_be_visible()
        expect(page.get_by_role("button", name="Refine")).to_be_visible()
        assert not browsing.errors(page)


def test_a_ranking_is_reordered_by_keyboard_and_by_drag(open_page):
    with open_page("07-evaluation") as page:
        tiles, ap = browsing.drawn(page).locator(".ps-reorder li"), page.locator(".ps-stat").first
        expect(ap).to_have_text("AP 0.600")  # relevant at ranks 1, 4, 6 and 10
        tiles.nth(3).focus()
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("ArrowLeft")
        expect(ap).to_have_text("AP 0.725")  # 1, 2, 6, 10
        tiles.nth(9).drag_to(tiles.nth(2))
        expect(ap).to_have_text("AP 0.893")  # 1, 2, 3, 7
