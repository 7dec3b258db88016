"""Kernels that are forked from one warm process share nothing but code, and the scripts of a page come at once."""

import subprocess
import sys

import browsing
import nbformat
import psutil
import pytest
from browsing import clips, drawn, eventually, press, results, visit
from playwright.sync_api import expect

from personsearch_notebooks.lab import copy_notebooks


def test_each_page_sees_its_own_link_and_the_index_as_it_is_now(own):
    with (
        browsing.demo(own.path, "--share", "--host", "127.0.0.1") as server,
        browsing.chromium() as browser,
        visit(browser, server.address) as page,
    ):
        first = clips(results(drawn(page)))
        results(page).first.press("y")
        page.keyboard.press("Enter")
        expect(page.get_by_text("After round 1")).to_be_visible()
        page.locator(".ps-curves .scatterlayer").first.wait_for()
        scripts = page.evaluate(
            "performance.getEntriesByType('resource').filter(each => /\\.js/.test(each.name)).length"
        )
        assert scripts < 20

        last_shown = first[-1]  # someone else than the page opens on
        own.search(last_shown).save("Ada")
        page.goto(server.page("search.ipynb?name=Ada"))
        expect(drawn(page).get_by_text("Looking for Ada")).to_be_visible()
        page.goto(server.address)
        assert clips(results(drawn(page))) == first and "round=" not in page.url
        press(page, "Voice")
        page.locator(".ps-curves .scatterlayer").first.wait_for()
        sizes = page.evaluate("performance.getEntriesByType('resource').map(each => each.transferSize)")
        assert sum(sizes) < 500_000  # the large scripts were kept


@pytest.mark.skipif(sys.platform != "linux", reason="kernels are forked only on Linux")
def test_forks_draw_their_own_numbers_and_the_fork_server_is_replaced_or_ends_with_the_server(cast, tmp_path):
    copy_notebooks(tmp_path)
    code = "import numpy, random; print(numpy.random.random(), random.random())"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "dice.ipynb")
    with browsing.demo(cast.path, "--notebooks", tmp_path) as server, browsing.chromium() as browser:

        def throw():
            with visit(browser, server.page("dice.ipynb"), ignore=["/api/"]) as page:
                return drawn(page).locator("pre.site-output").inner_text().split()

        assert not server.kernels() and len({*throw(), *throw()}) == 4
        (forks,) = psutil.Process(server.process.pid).children()
        forks.kill()
        eventually(lambda: forks.status() == "zombie")
        assert len(throw()) == 2

        page = browser.new_page()
        page.goto(server.page("dice.ipynb"))
        left = psutil.Process(server.process.pid).children(recursive=True)
        assert len(left) >= 2
        server.process.kill()
        eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in left))


def test_a_kernel_that_has_just_started_is_not_idle(tmp_path):
    code = """
import asyncio, sys
from personsearch_notebooks.server import voila_app as app
async def main():
    server = app.application(app.Path(sys.argv[1]), None, app.Visit(scratch=sys.argv[1]), "", "/")
    kernels = server.settings["kernel_manager"]
    kernel, _, name = kernels.pre_start_kernel(None, {})
    kernels._kernels[name] = kernel
    await kernels.cull_kernel_if_idle(name)
    print(name in kernels)
asyncio.run(main())"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True).stdout == "True\n"
