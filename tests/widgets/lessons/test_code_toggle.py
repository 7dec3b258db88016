"""A lesson as a dashboard, in Chromium."""

import browsing
from playwright.sync_api import expect


def test_the_code_lies_behind_a_toggle_and_the_worked_cells_are_not_run(cast):
    with (
        browsing.demo(cast.path) as server,
        browsing.chromium() as browser,
        browsing.visit(browser, server.page("06-fusion.ipynb")) as page,
    ):
        expect(browsing.drawn(page).get_by_role("application", name="After")).to_be_visible()
        expect(page.locator(".ps-source:visible, pre.site-output")).to_have_count(0)
        page.get_by_label("Answer").fill("3/4")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Right.")).to_be_visible()
        page.get_by_label("Show the code").check()
        expect(page.locator(".ps-source", has_text="def three_sigma")).to_be_visible()
        expect(page.locator(".ps-source", has_text="np.minimum(f, v)")).to_be_visible()
        assert not page.locator(".ps-source", has_text="SOLUTION").count() and not browsing.errors(page)
