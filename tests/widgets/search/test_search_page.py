"""The search page in Chromium: one record of marks, also over a slow connection, and on a phone."""

import io
import re
from urllib.parse import urlsplit

import browsing
import pandas as pd
import pytest
from browsing import clips, drawn, errors, press, results, visit
from indexes import copy_clips, index
from PIL import Image
from playwright.sync_api import expect

import personsearch as ps
from personsearch import media
from personsearch_widgets.search.link import Links

SLOW = 0.5  # seconds


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def programme(real, shared, tmp_path_factory):
    """A writable copy of it, and its server behind a proxy."""
    path = tmp_path_factory.mktemp("page") / "programme.psx"
    real("programme", "modern").save(path)
    with browsing.demo(path, "--models", shared / "models") as server, browsing.behind_proxy(server) as proxy:
        yield ps.load(path), proxy


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def counts(page, found, rejected):
    expect(button(page, f"Found: {found}")).to_be_visible()
    expect(button(page, f"Rejected: {rejected}")).to_be_visible()


def linked_search(page, collection):
    return Links(collection).read(urlsplit(page.url).query)[0]


def example(page):
    return page.get_by_role("list", name="The example").get_by_role("listitem")


def choose(page, search, row):
    """Play this row of the appearances, by a click on its lane."""
    found, (x, y, width, height) = search.appearances(), page.locator(".ps-main .nsewdrag").bounding_box().values()
    duration = search.collection.recordings["duration"][found["file"][0]]
    across, down = ((row.start + row.end) / 2 / duration + 0.005) / 1.015, (0.7 + (-0.125 if row.seen else 0.125)) / 1.1
    page.mouse.click(x + across * width, y + down * height)


def test_fast_hands_stretches_and_links_all_keep_one_record(browser, programme):
    collection, proxy = programme
    expected, proxy.lag = collection.search(1, page=10), 0
    with visit(browser, proxy.page(f"search.ipynb?{Links(collection).write(expected)}")) as page:
        first = clips(results(drawn(page)))
        expect(page.locator(".ps-curves .scatterlayer").first).to_be_attached()
        proxy.lag = SLOW
        results(page).first.focus()
        for key in [*"yynyn", "Enter", "y", "Enter"]:  # the last two come before the next page does
            page.keyboard.press(key)
        expect(page.get_by_text("After round 1: ranked again from 3 ✓ and 2 ✕")).to_be_visible()
        expect(page.get_by_role("list", name="Results")).to_have_attribute("aria-busy", "false")
        counts(page, 3, 2)
        page.keyboard.press("z")
        counts(page, 0, 0)
        assert clips(results(page)) == first

        page.keyboard.press("n")
        counts(page, 0, 1)  # before any round
        press(page, "Undo")
        expect(button(page, "Undo")).to_be_disabled()
        expect(results(page).nth(1)).to_be_focused()
        page.keyboard.press("y")
        button(page, "Refine").dblclick()
        expect(page.get_by_text("After round 1: ranked again from 1 ✓ and 0 ✕")).to_be_visible()
        expected.mark([first[1]])

        press(page, "Appearances")
        expect(button(page, "Appearances")).to_have_attribute("aria-pressed", "true")
        expect(button(page, "Results")).to_have_attribute("aria-pressed", "false")
        expect(page.locator(".ps-main").get_by_role("application")).to_be_visible()
        for kind, about, question in [("heard and not seen", "voice", "person’s voice"), ("seen", None, "face")]:
            rows = expected.appearances().query(f"status == 'suggested' and {kind}")
            row = max(rows.itertuples(), key=lambda row: row.end - row.start)
            choose(page, expected, row)
            expect(page.locator(".ps-sticky .ps-heading")).to_contain_text(question)
            expect(page.locator(".ps-player .ps-outline")).to_have_count(int(row.seen))
            expect(page.locator(".ps-main .shapelayer path")).to_have_count(1)
            button(page, "✕ It is someone else").dblclick()
            expect(page.get_by_text(re.compile(r"\d is rejected"))).to_be_visible()
            expect(page.locator(".ps-main .shapelayer path")).to_have_count(0)
            expected.mark_stretch(row.file, row.start, row.end, False, about or ("both" if row.heard else "face"))
        press(page, "Results")
        waiting = clips(results(page))[-1]
        results(page).last.press("y")
        expected.hold({waiting: True})
        press(page, "More…")
        page.get_by_label("File", exact=True).select_option("programme.mp4")
        page.wait_for_url(re.compile("file=programme.*pending="))
        assert [step.changes for step in linked_search(page, collection).rounds] == [s.changes for s in expected.rounds]
        assert linked_search(page, collection).rounds[0].shown == tuple(first) and not errors(page)

        proxy.lag = 0
        page.reload()
        expect(button(drawn(page), "Filtered…")).to_be_visible()
        proxy.lag = SLOW
        counts(page, 2, len(expected.marks) - 2)
        press(page, "Name and export")
        with page.expect_download() as download:
            press(page, "CSV")
        assert pd.read_csv(download.value.path()).equals(pd.read_csv(io.StringIO(expected.export("csv"))))


def test_uploads_someone_else_and_a_forgotten_person_lose_and_leak_nothing(browser, programme, tmp_path):
    def upload(clip):
        start = collection.clips["start"][clip] + 0.5
        Image.fromarray(next(media.frames(collection.source(clip), start=start)).image()).save(tmp_path / "face.png")
        page.locator("input[type=file]").last.set_input_files(tmp_path / "face.png")
        press(page, "Search with these")
        expect(results(page).first).to_be_focused()
        expect(example(page)).to_have_attribute("aria-label", "Example 1, face")  # and no other

    collection, proxy = programme
    collection.search([0, 1]).save("Ada")
    proxy.lag = 0
    with visit(browser, proxy.page("search.ipynb?name=Ada")) as page:
        expect(example(drawn(page))).to_have_count(2)
        proxy.lag = SLOW
        example(page).last.get_by_role("button", name="Not this person").click()
        counts(page, 0, 1)
        marked = clips(results(page))[0]
        results(page).first.press("y")
        counts(page, 1, 1)
        saved = collection.search(name="Ada")
        assert (saved.queries, saved.marks) == ([0], {1: False, marked: True})

        saved.mark(unmarked=[marked])  # as from another tab
        page.evaluate("dispatchEvent(new Event('focus'))")
        counts(page, 0, 1)
        collection.forget("Ada")
        expect(page.get_by_text("This person has been forgotten")).to_be_visible()
        expect(page.locator(".ps-toggles")).to_have_count(0)
        press(page, "Search again without the name")
        counts(page, 0, 0)
        results(page).first.press("n")
        counts(page, 0, 1)

        for clip in (1, 2):  # the first upload must not join the second
            press(page, "Someone else")
            press(page, "Your own file")
            expect(page.get_by_text("Choose files…")).to_be_visible()
            upload(clip)
            counts(page, 0, 0)
        page.wait_for_url(re.compile("outside="))
        uploaded = page.url
        press(page, "Back")
        press(page, "Back")
        counts(page, 0, 1)
        assert clips(example(page)) == [0] and not errors(page)

        proxy.lag = 0
        page.goto(uploaded)
        expect(page.get_by_text("which a link does not keep")).to_be_visible()
        expect(page.get_by_text("Choose files…")).to_be_visible()
        expect(page.locator(".ps-tile")).to_have_count(0)


def test_a_phone_has_the_search_in_reach_and_hears_of_a_growing_index(browser, cast, tmp_path):
    def in_sight(locator):
        expect(locator).to_be_in_viewport(ratio=1)

    folder, path, labels = copy_clips(cast, range(12), tmp_path / "videos"), tmp_path / "videos.psx", tmp_path / "l.csv"
    labels.write_text("file,person\n" + "".join(f"{clip}.mp4,{clip % 2}\n" for clip in range(12)))
    index(folder, path, labels=labels, jobs=1)
    with (
        browsing.demo(path) as server,
        browsing.behind_proxy(server) as proxy,
        visit(browser, proxy.address, width=390, height=800, touch=True) as page,
    ):
        in_sight(example(drawn(page)))
        in_sight(results(page).first)
        proxy.lag = SLOW
        results(page).last.get_by_role("button", name="Relevant (Y)", exact=True).tap()
        for control in (example(page), button(page, "Undo"), button(page, "Refine"), button(page, "Progress")):
            in_sight(control)
        button(page, "Progress").tap()
        in_sight(page.locator(".ps-curves .ps-graph").first)
        in_sight(button(page, "Unmark"))
        expect(button(page, "Unmark")).to_have_css("opacity", "1")
        press(page, "strict")
        page.wait_for_url(re.compile("protocol=strict"))
        button(page, "Progress").tap()

        (copy_clips(cast, [12], folder) / "broken.mp4").write_text("not a video")
        index(folder, path, jobs=1)
        expect(page.get_by_text("cover only 12 of 14 files")).to_be_visible()  # with no click
        press(page, "Load the new clips")
        expect(page.get_by_text(re.compile("13 of 14 files.*skipped: broken.mp4"))).to_be_visible()
        expect(page.get_by_text("1 relevant, 0 not")).to_be_visible()
        assert "protocol=strict" in page.url and not errors(page)

        for menu in page.locator(".site-menu").all():
            menu.locator("summary").tap()
            in_sight(menu.locator("> div"))
        assert page.evaluate("document.documentElement.scrollWidth") == 390
