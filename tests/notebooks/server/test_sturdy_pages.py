"""Pages on a slow machine, over a connection that breaks, and under hasty hands."""

import re

import browsing
import nbformat
import pytest
from browsing import clips, drawn, errors, expect, press, results, visit

import personsearch as ps
from personsearch_notebooks.lab import copy_notebooks

NETWORK = ("net::ERR", "WebSocket")


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def index(cast, tmp_path_factory):
    cast.save(path := tmp_path_factory.mktemp("sturdy") / "cast.psx")
    return path


@pytest.fixture(scope="module")
def server(index):
    with browsing.demo(index) as server, browsing.behind_proxy(server) as proxy:
        yield proxy


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def test_widgets_that_take_long_to_start_still_work(browser, server):
    """As on a slow machine, more than 2 s pass between the making of a widget and the running of its script."""
    stall = """const make = URL.createObjectURL;
        const pause = "await new Promise((done) => setTimeout(done, 2500));";
        URL.createObjectURL = (blob) =>
          make(blob.type === "text/javascript" ? new Blob([pause, blob], { type: blob.type }) : blob);"""
    with visit(browser, server.page("home.ipynb")) as page:
        page.add_init_script(stall)
        page.goto(server.page("search.ipynb"))
        results(drawn(page)).first.press("y")
        expect(button(page, "Found: 1")).to_be_visible()
        expect(page.locator(".ps-curves .scatterlayer").first).to_be_attached()


def test_charts_are_drawn_though_their_library_failed_to_arrive_at_first(browser, server):
    with visit(browser, server.page("home.ipynb"), ignore=NETWORK) as page:
        page.route("**/plotly.min.js", lambda route: route.abort())
        with page.expect_event("requestfailed", lambda request: "plotly.min.js" in request.url):
            page.goto(server.page("search.ipynb"))
        page.locator(".ps-curves .ps-graph").first.wait_for()
        page.unroute("**/plotly.min.js")
        expect(page.locator(".ps-curves .scatterlayer").first).to_be_attached()


@pytest.mark.parametrize("reloads", [False, True])
def test_a_lost_connection_shows_takes_no_marks_and_loses_none(browser, server, reloads):
    with visit(browser, server.page("search.ipynb"), 390, 700, ignore=NETWORK) as page:
        results(drawn(page)).nth(30).press("y")
        page.wait_for_url("**pending=*")
        try:
            server.is_down = True
            keys(page, "y", "n")
            server.hang_up()
            expect(page.get_by_text("Your marks are kept")).to_be_in_viewport()
            keys(page, "n")
        finally:
            server.is_down = False
            server.hang_up()
        if reloads:
            page.reload()
        expect(page.locator(".site-notice")).to_be_hidden()
        expect(page.locator(".ps-tray")).to_contain_text("Found: 2Rejected: 1")
        press(page, "Refine")
        expect(page.get_by_text("ranked again from 2 ✓ and 1 ✕")).to_be_visible()


def test_one_gesture_is_one_action_and_back_returns_to_the_marks(browser, server):
    with visit(browser, server.page("search.ipynb"), 1280, 800) as page:
        first = clips(results(drawn(page)))
        keys(page, "Tab", "Enter")  # the skip link
        expect(results(page).first).to_be_focused()
        for number in (1, 2, 3):
            keys(page, "y", "Enter")
            expect(page.get_by_text(f"After round {number}")).to_be_visible()
            expect(page.get_by_role("list", name="Results")).to_have_attribute("aria-busy", "false")
        server.lag = 0.5
        keys(page, "z", "y")  # the second is for a page that is on its way out
        expect(page.get_by_text("After round 2")).to_be_visible()
        server.lag = 0
        button(page, "Undo").first.dblclick()
        expect(page.get_by_text("After round 1")).to_be_visible()
        assert button(page, "Found: 1").is_visible()

        press(page, "Someone else")
        button(page, "Choose").nth(3).dblclick()
        expect(button(page, "Found: 0")).to_be_visible()
        results(page).first.press("n")
        expect(button(page, "Rejected: 1")).to_be_visible()
        page.go_back()
        expect(page.get_by_text("After round 1")).to_be_visible()
        assert clips(page.get_by_role("list", name="Marked clips").get_by_role("listitem")) == first[:1]
        page.go_forward()
        expect(button(page, "Rejected: 1")).to_be_visible()

        press(page, "Appearances")
        page.wait_for_url("**tab=Appearances*")
        page.reload()
        expect(button(drawn(page), "Appearances")).to_have_attribute("aria-pressed", "true")
        page.go_back()  # a new kernel knows this search by its link alone
        expect(page.get_by_text("After round 1")).to_be_visible()
        page.goto(page.url[:-30])
        expect(page.get_by_text("This link was cut short")).to_be_visible()


def test_a_click_that_ends_the_typing_of_a_name_does_both_and_a_merge_asks_for_the_name(browser, server, index):
    with visit(browser, server.page("people.ipynb"), 1280, 800) as page:
        drawn(page).get_by_label("Name of Person 1", exact=True).fill("Ada")
        page.get_by_label("Review Person 1", exact=True).click(delay=700)
        expect(page.locator(".ps-pieces")).to_be_visible()
        press(page, "Totals")
        page.wait_for_url("**Totals*")
        page.reload()
        expect(button(drawn(page), "Totals")).to_have_attribute("aria-pressed", "true")

        press(page, "Everyone")
        for person in ("Ada", "Person 2"):
            page.get_by_label(f"Tick {person}", exact=True).check()
        page.get_by_label("Name of Person 2", exact=True).fill("Bo")
        press(page, "Merge")
        press(page, "Keep Bo")
        expect(page.get_by_text("Last change: Merge Ada into Bo")).to_be_visible()
        button(page, "Undo").dblclick()
        expect(page.get_by_text("Last change: Name Person 2 as Bo")).to_be_visible()
        press(page, "Totals")
        expect(page.get_by_text("Time seen and heard")).to_be_visible()
        assert ps.load(index).names == ["Ada", "Bo"] and not errors(page)


def test_a_reload_keeps_the_controls_of_the_evaluation(browser, server):
    with visit(browser, server.page("evaluation.ipynb")) as page:
        press(drawn(page), "strict")
        press(page, "Effort")
        page.get_by_label("Learner").select_option("Gaussian")
        page.wait_for_url(lambda url: "Effort" in url and url.count("gaussian") == 2)
        page.reload()
        expect(drawn(page).get_by_text("strict protocol, 10 × 3").first).to_be_visible()
        expect(page.get_by_label("Learner")).to_have_value("Gaussian")


def test_a_laptop_has_one_row_of_each_bar_and_a_phone_saves_a_whole_chart(browser, server):
    with visit(browser, server.page("search.ipynb"), 1280, 800) as page:
        bar = drawn(page).get_by_role("navigation", name="Pages").locator("> a, summary")
        assert bar.all_inner_texts() == ["Search", "People", "Experiments", "Course"]
        assert page.locator(".site-header").bounding_box()["height"] < 60
        press(page, "Refine")  # with no mark, which is an error
        error, toolbar = (page.locator(f".ps-feedback {part}") for part in (".ps-error:not(:empty)", ".ps-toolbar"))
        assert error.bounding_box()["y"] + error.bounding_box()["height"] <= toolbar.bounding_box()["y"]
        assert toolbar.bounding_box()["height"] < 60
    with visit(browser, server.page("search.ipynb"), 390, 800, touch=True) as page:
        press(drawn(page), "Progress")
        chart = page.locator(".ps-plot", has_text="Average rank")
        with page.expect_download() as download:
            chart.get_by_role("button", name="Save as SVG").tap()
        assert all(words in download.value.path().read_text() for words in ("paper protocol", ">voice<"))


def test_a_slow_notebook_shows_its_first_table_while_it_runs(browser, index, tmp_path):
    copy_notebooks(tmp_path)
    table = "import pandas; pandas.DataFrame({'name': ['<b>Ada</b>']})"
    wait = f"import os, time\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.1)"
    cells = [nbformat.v4.new_code_cell(code) for code in (table, wait)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "slow.ipynb")
    with browsing.demo(index, "--notebooks", tmp_path) as server, visit(browser, server.page("home.ipynb")) as page:
        page.goto(server.page("slow.ipynb"), wait_until="commit")
        expect(page.get_by_role("cell", name="<b>Ada</b>")).to_be_visible()
        (tmp_path / "go").touch()
        expect(drawn(page).locator(".site-loading")).to_be_hidden()


@pytest.mark.parametrize("strips", [False, True])
def test_the_pages_work_under_a_proxys_path(browser, index, strips):
    prefix, outside = b"/user/ada/proxy/8866", []

    def route(chunk):
        if (request := re.match(rb"(GET|POST|DELETE) (/\S*)", chunk)) and not request[2].startswith(prefix):
            outside.append(request[2])
        return chunk.replace(prefix, b"", 1) if request and strips else chunk

    with browsing.demo(index, "--prefix", prefix.decode()) as server, browsing.behind_proxy(server, route) as proxy:
        with visit(browser, f"{proxy.origin}{prefix.decode()}/people.ipynb") as page:
            page.get_by_label("This server needs its token").fill(server.token)
            press(page, "Enter")
            expect(drawn(page).get_by_text("the longest seen first")).to_be_visible()
            page.get_by_role("navigation").get_by_role("link", name="Search").click()
            results(drawn(page)).first.press("y")
            expect(button(page, "Found: 1")).to_be_visible()
            expect(page.locator(".ps-curves .scatterlayer").first).to_be_attached()
            page.goto(proxy.address.replace("/?", "/06-fusion.ipynb?"))
            expect(drawn(page).locator("mjx-container").first).to_be_visible()
            assert {cookie["path"] for cookie in page.context.cookies()} == {f"{prefix.decode()}/"}
        assert not outside
