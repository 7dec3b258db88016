"""The People page and a class study, on real servers in a real browser."""

import io
import subprocess

import browsing
import pandas as pd
import pytest
from browsing import clips, drawn, errors, press, results, visit
from playwright.sync_api import expect

import personsearch as ps


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as browser:
        yield browser


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return pd.read_csv(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))


def test_people_are_named_without_a_pause_corrected_and_exported(browser, real, tmp_path):
    real("programme", "modern").save(path := tmp_path / "programme.psx")
    names = ["<img src=x> $x$", "Grace Hopper", "Mary"]
    with browsing.demo(path) as server, visit(browser, server.page("people.ipynb")) as page:
        drawn(page).get_by_label("Name of Person 1", exact=True).click()
        for name in names:  # the cards are redrawn while the next name is being typed
            page.keyboard.type(f"{name}\n", delay=30)
        expect(page.get_by_text("3 named")).to_be_visible()
        assert ps.load(path).names == names
        page.get_by_label("Hear Mary").click()
        page.wait_for_function("() => document.querySelector('video')?.webkitAudioDecodedByteCount > 0")

        page.get_by_label("Name of Person 4").fill("Grace  Hopper")
        page.keyboard.press("Enter")
        press(page, "Cancel")
        expect(page.get_by_label("Name of Person 4")).to_have_attribute("placeholder", "Person 4")
        for person in ("Person 4", "Mary"):
            page.get_by_label(f"Tick {person}").check()
        press(page, "Merge")
        expect(page.get_by_text("Last change: Merge Person 4 into Mary")).to_be_visible()

        press(page, "Same person?")
        page.get_by_role("button", name="✕ Different").dblclick()
        expect(page.get_by_text("into Mary")).to_be_hidden()
        press(page, "Undo")
        expect(page.get_by_text("into Mary")).to_be_visible()

        press(page, "Export")
        exported, gallery = downloaded(page, "CSV").query("seen"), ps.load(path).gallery().set_index("person")
        seconds = (exported["end"] - exported["start"]).groupby(exported["name"]).sum()
        assert seconds.to_dict() == pytest.approx(gallery["seen"][names].to_dict(), abs=0.05)
        assert not page.locator("img[src=x], mjx-container").count() and not errors(page)


def test_a_class_study_from_the_hosts_page_to_the_csv(browser, cast):
    options = "demo", "--share", "--host", "127.0.0.1", "--port", 0
    with browsing.running("-m", "personsearch", *options, env={"BROWSER": "echo"}, stderr=subprocess.STDOUT) as server:
        private = next(line for line in server.process.stdout if "/host/" in line).split()[-1]
        ticket = next(line for line in server.process.stdout if "/ticket/" in line).strip()
        for admitted in (True, False):  # the browser that the server opens is the host's, and its ticket works once
            context = browser.new_context()
            context.request.get(ticket, max_redirects=0)
            assert ("host.ipynb" in context.request.get(f"{server.origin}/home.ipynb").text()) == admitted
            context.close()
        with visit(browser, private) as host, visit(browser, server.page("home.ipynb"), 390, 800) as visitor:
            assert not visitor.locator('a[href*="host"]').count()
            for refused in (server.page("host.ipynb"), server.page("voila/render/host.ipynb"), f"{private}0"):
                assert visitor.request.get(refused).status == 403
            visitor.goto(f"{server.origin}/search.ipynb")
            expect(drawn(visitor).get_by_text("Reveal the answers")).to_be_visible()
            drawn(host).get_by_role("button", name="Start the study").dblclick()
            expect(visitor.get_by_text("Round 1 of 3")).to_be_visible()  # they came early, and are led to it
            expect(host.get_by_text("Study 1: 1 joined")).to_be_visible()

            visitor.goto(f"{server.origin}/search.ipynb")  # which would give the answers away
            expect(drawn(visitor).get_by_text("Your marks on this page are collected")).to_be_visible()
            assert not visitor.get_by_text("simulated user").count()
            shown = clips(results(visitor))
            results(visitor).first.press("y")
            visitor.keyboard.press("Enter")
            expect(visitor.get_by_text("Round 2 of 3")).to_be_visible()
            visitor.reload()
            expect(drawn(visitor).get_by_text("Round 2 of 3")).to_be_visible()

            expect(host.locator(".ps-plot").first.locator(".scatterlayer .point")).to_have_count(2 + 4)
            rows = downloaded(host, "Every round as CSV").query("user != 'simulated'")
            assert rows["user"].tolist() == ["visitor 1"] * 2 and rows["shown"].iloc[1] == " ".join(map(str, shown))
            host.get_by_label("Hide the answers and the simulated user").uncheck()
            expect(visitor.get_by_text("Reveal the answers")).to_be_visible()
            assert not errors(host) and not errors(visitor)
