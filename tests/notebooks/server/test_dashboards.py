"""`personsearch demo` and `personsearch lab`, as real servers in a real browser."""

import csv
import io
import re
import shutil
import signal
import socket
import subprocess
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import browsing
import psutil
import pytest
from browsing import clips, drawn, errors, eventually, press, results, visit
from playwright.sync_api import expect

import personsearch as ps
from personsearch_notebooks.catalogue import NOTEBOOKS, contents, pages
from personsearch_notebooks.lab import copy_notebooks
from personsearch_notebooks.server.serve import demo
from personsearch_widgets.common.upload import UPLOAD_LIMIT

PLAYS = "video => video.currentTime > 0 && video.webkitAudioDecodedByteCount > 0"


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as browser:
        yield browser


def wait_until_it_plays(page):
    page.wait_for_function(f"() => [...document.querySelectorAll('video')].some({PLAYS})")


def fetch(address, data=None):
    try:
        with build_opener(ProxyHandler({})).open(address, data) as response:
            return response.status, response.read().decode(errors="replace")
    except HTTPError as error:
        return error.code, error.read().decode()


def assert_stops_cleanly(server, stop):
    children = psutil.Process(server.process.pid).children(recursive=True)
    assert children
    server.process.send_signal(stop)
    assert server.process.wait(60) == 0
    eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))


def test_a_search_of_real_clips_by_mouse_and_by_keyboard(browser, real):
    collection = real("javanese", "paper")
    person = collection.clips["person"]
    with browsing.demo(collection.path) as server:
        with visit(browser, server.address) as page:
            assert len(clips(results(drawn(page)))) == 45 and "token" not in page.url
            press(page, "Someone else")
            press(page, "All clips")
            page.locator('[data-clip="17"]:has-text("clip 17") .ps-pick').click()
            expect(results(page).first).to_be_focused()
            first = clips(results(page))
            assert first == collection.search(17).page(45).index.tolist()

            page.keyboard.press("Space")
            wait_until_it_plays(page)
            curve = page.locator(".ps-curves .scatterlayer").first
            curve_before = curve.inner_html()
            for clip in first[:20]:
                page.keyboard.press("y" if person[clip] == person[17] else "n")
            page.keyboard.press("r")
            page.keyboard.press("Enter")
            expect(page.get_by_text("After round 1")).to_be_visible()
            found = [clip for clip in first[:20] if person[clip] == person[17]]
            expected = collection.search(17)
            expected.mark(found, [clip for clip in first if clip not in found])
            assert clips(results(page)) == expected.page(45).index.tolist()
            expect(page.get_by_role("button", name=f"Found: {len(found)}")).to_be_visible()
            eventually(lambda: curve.inner_html() != curve_before)

            press(page, "Voice")
            page.wait_for_url(re.compile("modality=voice"))
            results(page).first.get_by_role("button", name="Relevant (Y)", exact=True).click()
            page.wait_for_url(re.compile("pending="))
            second = clips(results(page))
            page.reload()
            assert clips(results(drawn(page))) == second
            expect(results(page).first).to_have_attribute("data-mark", "relevant")
            press(page, "Undo")
            expect(results(page).first).to_have_attribute("data-mark", "unmarked")
            assert not errors(page)
        eventually(lambda: not server.kernels())


def test_own_folder_from_indexing_to_export_with_names_that_look_like_markup(browser, cast, tmp_path):
    markup, folder = "<img src=x onerror=alert(1)> $x^2$", tmp_path / "<i>videos"
    folder.mkdir()
    for clip in range(6):
        shutil.copy(cast.source(clip), folder / f"{markup} {clip}.mp4")
    (folder / "<b>broken.mp4").write_text("not a video")
    with (tmp_path / "huge.mp4").open("wb") as huge:
        huge.truncate(UPLOAD_LIMIT + 10**6)

    with browsing.demo(folder, env={"PERSONSEARCH_HOME": str(tmp_path / "home")}) as server:  # noqa: SIM117
        with visit(browser, server.address, dark=True, ignore=["ERR_CONNECTION_REFUSED"]) as page:
            expect(page.get_by_role("heading", name="Indexing <i>videos")).to_be_visible()
            expect(drawn(page).get_by_text("More notes from the indexing")).to_be_visible()
            assert "people.ipynb" in page.url
            page.get_by_role("navigation").get_by_role("link", name="Search").click()
            results(page).first.wait_for()
            expect(page.get_by_text("Paper features", exact=False).last).to_be_visible()  # no models can be had here
            page.get_by_text("More notes from the indexing").click()
            expect(page.get_by_text("Skipped <b>broken.mp4")).to_be_visible()

            press(page, "Someone else")
            press(page, "Your own file")
            page.locator("input[type=file]").set_input_files([tmp_path / "huge.mp4", folder / f"{markup} 3.mp4"])
            expect(page.get_by_text("huge.mp4 is 201 MB, over the limit of 200 MB")).to_be_visible()
            press(page, "Search with these")
            expect(results(page).first).to_be_focused()
            page.keyboard.press("y")  # the paper's features are sure of nobody among six clips

            press(page, "Appearances")
            expect(page.locator(".ps-main .annotation-text").first).to_have_text(f"{markup} 3.mp4")
            page.locator(".ps-main").get_by_role("application").press("ArrowRight")
            page.keyboard.press("Enter")
            wait_until_it_plays(page)

            press(page, "Name and export")
            page.get_by_label("Name", exact=True).fill(f"={markup}")
            page.keyboard.press("Enter")
            expect(page.get_by_text(f"Looking for ={markup}")).to_be_visible()
            with page.expect_download() as download:
                press(page, "CSV")
            rows = list(csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig"))))
            assert f"{markup} 3.mp4" in [row["file"] for row in rows] and not rows[0]["name"].startswith("=")
            assert not page.locator("img[src=x], mjx-container").count() and not errors(page)
            assert_stops_cleanly(server, signal.SIGINT)
    assert [ps.load(index).names for index in (tmp_path / "home").rglob("*.psx")] == [[f"={markup}"]]


RUN_CODE = """async (code) => {
    const kernel = JSON.parse(document.getElementById("jupyter-config-data").textContent).kernelId;
    const socket = new WebSocket(`ws://${location.host}/api/kernels/${kernel}/channels?session_id=test`);
    await new Promise((resolve) => (socket.onopen = resolve));
    const send = (msg_type, content) => socket.send(JSON.stringify({
        channel: "shell", header: {msg_id: msg_type, msg_type, session: "test", version: "5.3"},
        parent_header: {}, metadata: {}, content}));
    send("execute_request", {code, silent: false});
    send("comm_info_request", {});  // a kernel works in order, so this answer comes after the code has had its turn
    await new Promise((resolve) => (socket.onmessage = ({data}) => `${data}`.includes("comm_info_reply") && resolve()));
    socket.close();
}"""


def test_a_class_server_gives_each_visitor_a_search_and_nothing_else(browser, cast, tmp_path):
    index, witness = tmp_path / "class.psx", tmp_path / "ran"
    cast.save(index)
    before = index.read_bytes()
    with browsing.demo(index, "--share", "--host", "127.0.0.1") as server:
        for path in ("", "search.ipynb", "home.ipynb", "status", "search.ipynb?token=wrong", "ticket/00"):
            assert "needs its token" in fetch(f"{server.origin}/{path}")[1]
        for path in ("voila/files/serve.py", "voila/tree", "api/contents", "api/kernels", "serve.py", "missing.ipynb"):
            assert fetch(server.page(path))[0] == 404
        assert fetch(server.page("static/../serve.py"))[0] in (403, 404)
        assert fetch(server.page(f"search.ipynb?collection={cast.path}"))[0] == 404
        assert fetch(server.page("home.ipynb"), f"source={tmp_path}".encode())[0] == 403
        home = fetch(server.page("home.ipynb"))[1]
        assert "You are a visitor" in home and str(tmp_path) not in home and not server.kernels()

        gone = ["ERR_CONNECTION_REFUSED", "WebSocket"]
        with visit(browser, server.address, ignore=gone) as one, visit(browser, server.origin, ignore=gone) as other:
            other.get_by_label("This server needs its token").fill(server.token)
            other.keyboard.press("Enter")
            first = clips(results(drawn(other)))
            results(drawn(one)).first.press("n")
            one.keyboard.press("Enter")
            expect(one.get_by_text("After round 1")).to_be_visible()
            press(other, "Name and export")
            expect(other.get_by_text("the index is read only")).to_be_visible()
            press(other, "Results")
            assert clips(results(other)) == first != clips(results(one))

            one.evaluate(RUN_CODE, f"open({str(witness)!r}, 'w').close()")
            assert not witness.exists() and len(server.kernels()) == 2
            assert_stops_cleanly(server, signal.SIGTERM)
    assert index.read_bytes() == before


def test_every_page_opens_from_the_home_page(browser, cast):
    with browsing.demo() as server, visit(browser, server.page("home.ipynb")) as page:
        for entry in pages()[1:]:  # the search has tests of its own
            page.locator(f'.site-cards a[href="/{entry.file}"]').press("Enter")
            expect(drawn(page).locator(".ps-panel").first).to_be_visible()
            expect(page.locator('.ps-plot [aria-busy="true"]:visible')).to_have_count(0)
            assert entry.question.endswith("?")
            if "$$" in (NOTEBOOKS / entry.file).read_text(encoding="utf-8"):
                expect(page.locator("mjx-container").first).to_be_visible()
                assert not page.locator("mjx-merror").count()
            page.get_by_role("link", name="personsearch", exact=True).click()


def test_a_page_keeps_its_kernel_until_it_is_really_left(browser, cast):
    with browsing.demo() as server, visit(browser, server.page("search.ipynb")) as page:
        before = clips(results(drawn(page)))
        page.route("**/nowhere", lambda route: route.fulfill(status=204))  # the browser sets out, and stays
        with page.expect_response("**/nowhere"):
            page.evaluate("location.href = '/nowhere'")
        press(page, "Voice")
        eventually(lambda: clips(results(page)) != before)
        page.goto("about:blank")
        eventually(lambda: not server.kernels(), 10)


def test_a_page_is_drawn_however_late_its_timers_and_its_kernel_are(browser, cast):
    # As on a busy machine, or in a tab in the background. ipywidgets looks for a model for two seconds, and changes
    # its way of asking for them after four.
    late = "{ const set = setTimeout; setTimeout = (run, ms, ...rest) => set(run, ms === 100 ? 3000 : ms, ...rest) }"
    with browsing.demo(cast.path) as server, browsing.behind_proxy(server) as proxy:
        with visit(browser, proxy.page("home.ipynb")) as page:
            page.add_init_script(late)
            page.goto(proxy.page("search.ipynb"))
            assert len(clips(results(drawn(page)))) == 45
        with visit(browser, proxy.page("home.ipynb")) as page:
            page.goto(proxy.page("search.ipynb"))
            proxy.lag = 4.2
            assert len(clips(results(drawn(page)))) == 45
            proxy.lag = 0


def test_own_notebooks_open_whatever_their_names(browser, cast, tmp_path):
    copy_notebooks(tmp_path / "course")
    shutil.copy(NOTEBOOKS / "occlusions.ipynb", tmp_path / "course" / "Übung 1.ipynb")
    shutil.copy(NOTEBOOKS / "occlusions.ipynb", tmp_path / "outside.ipynb")
    with browsing.demo(cast.path, "--notebooks", tmp_path / "course") as server:
        assert fetch(server.page("..%2Foutside.ipynb"))[0] == 404
        with visit(browser, server.page("home.ipynb")) as page:
            page.locator("summary", has_text="Experiments").click()
            page.get_by_role("link", name="Übung 1", exact=True).click()
            expect(drawn(page).locator(".ps-patch")).to_be_visible()


def test_the_search_works_in_jupyterlab_and_keeps_its_keys(browser, cast, tmp_path):
    private = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")}
    start = f"from personsearch_notebooks.lab import lab; lab({str(tmp_path / 'course')!r}, browser=False)"
    with (
        browsing.running("-c", start, env=private, stderr=subprocess.STDOUT) as server,
        visit(browser, server.page("lab/tree/search.ipynb"), height=1200) as page,
    ):
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        first = clips(results(page))
        results(page).first.locator(".ps-poster").click()
        wait_until_it_plays(page)
        for key in ("y", "ArrowDown", "n", "r", "Enter"):  # JupyterLab has meanings of its own for most of these
            page.keyboard.press(key)
        expect(page.get_by_text("from 1 ✓ and 44 ✕")).to_be_visible()
        assert not set(first) & set(clips(results(page)))
        expect(page.locator(".ps-curves .ps-plot").first.locator(".scatterlayer .point")).to_have_count(6)


def test_lab_copies_what_is_missing_and_leaves_a_students_work(tmp_path):
    assert len(copy_notebooks(tmp_path)) == len(pages()) + 1
    (tmp_path / "search.ipynb").write_text("my work")
    (tmp_path / "home.ipynb").unlink()
    assert copy_notebooks(tmp_path) == [tmp_path / "home.ipynb"]
    assert (tmp_path / "search.ipynb").read_text() == "my work"
    assert all(f"({entry.file})" in contents() for entry in pages())


def test_the_server_refuses_bad_arguments_before_it_starts(cast, tmp_path):
    (tmp_path / "text.psx").write_text("not an index")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for cause, arguments in {
            "--share": {"source": tmp_path / "nothing", "host": "0.0.0.0"},
            "no folder or index": {"source": tmp_path / "nothing"},
            "not a personsearch index": {"source": tmp_path / "text.psx"},
            "must be JSON": {"settings": tmp_path / "text.psx"},
            "Choose another port": {"source": cast.path},
        }.items():
            with pytest.raises(ps.InputError, match=cause):
                demo(port=taken.getsockname()[1], browser=False, **arguments)
