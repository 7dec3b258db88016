"""Every page of the dashboards in Chromium: from its request to usable content, and its main interactions.

    python benchmarks/every_page.py [INDEX] [--people 24] [--pages search tuning ...] [--lessons] [--patience 20]

With no index it uses the synthetic cast. An index is copied first. The server has had time to warm up, and one browser
goes from page to page, so the first page also loads the scripts. `first` is the seconds until the step's content is on
screen, and `at rest` until the page last changed, with the server idle.
"""

import argparse
import tempfile
import time
from pathlib import Path

from pages import browsing, seen_at, settle, watch

import personsearch as ps
from personsearch_notebooks.catalogue import pages

RESULTS, CHART, ERROR = '[aria-label="Results"]', '.ps-graph[aria-busy="false"]', ".ps-error:not(:empty)"
CHANGES = """new MutationObserver((changes) => {
    const inside = ({ target }) => (target.closest ? target : target.parentElement)?.closest(window.region);
    if (changes.some(({ target }) => target.parentElement?.closest("main"))) window.last = Date.now() / 1000;
    if (changes.some((change) => change.type !== "attributes" && inside(change))) window.first ??= window.last;
}).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
for (const name of ["click", "keydown"]) addEventListener(name, () => (window.acted = Date.now() / 1000), true);"""


def button(name):
    return lambda page: browsing.press(page, name)


def keys(selector, *pressed):
    def act(page):
        page.locator(selector).first.focus()
        for key in pressed:
            page.keyboard.press(key)

    return act


def slider(label):
    return keys(f'.widget-hslider:has(.widget-label:text-is("{label}")) .noUi-handle:not([disabled] *)', "ArrowLeft")


def tabs(region, *names):
    return [(name, button(name), region) for name in names]


# For each page, what makes it usable, and its steps: a name, an action, and the part of the page that answers.
PAGES = {
    "home": (".site-cards", []),
    "search": (
        f"{RESULTS} :is(img, .ps-faceless)",
        [
            ("Play", keys(f"{RESULTS} .ps-tile", "Space"), RESULTS),
            ("Mark", keys(f"{RESULTS} .ps-tile", "Escape", "y"), ".ps-tray"),
            ("Refine", button("Refine"), RESULTS),
            ("Voice", button("Voice"), RESULTS),
            *tabs(".ps-main", "Appearances", "Name and export", "Someone else", "All clips"),
        ],
    ),
    "people": (".ps-people", tabs(".ps-people", "Same person?", "Recordings", "Together", "Everyone")),
    "evaluation": (CHART, tabs(".ps-figure-scroller:has(td)", "Learners", "Fusion rules", "Effort", "Findings")),
    "tuning": (CHART, [("Page size", slider("Page size"), ".ps-graph"), ("Pin", button("Pin"), ".ps-graph")]),
    "verification": (
        ".ps-stat",
        [
            ("Enrolment clips", slider("Enrolment clips"), ".ps-stat"),
            ("Self-eigenfaces", slider("Self-eigenfaces"), ".ps-table"),
        ],
    ),
    "occlusions": (".ps-patch", tabs(".ps-finding", "Cover mouth")),
    "turns": (CHART, [("Penalty", slider("Penalty λ"), ".ps-graph")]),
    "study": (".ps-panel", []),
    "host": (".ps-panel", []),
    "record": (".ps-panel", []),
    "workbench": (".site-output table", []),
}


def report(page, name, started, first, patience):
    rested = settle(patience)
    first, last = first or page.evaluate("window.first"), page.evaluate("window.last")
    seconds = [f"{moment - started:.2f}" if moment else "" for moment in (first, last if rested else None)]
    said = " ".join(browsing.errors(page))[:60]
    print(f"{name:28}{seconds[0]:>8}{seconds[1] or f'> {patience:g}':>9}  {said}", flush=True)
    return not said


def measure(page, server, name, usable, steps, patience):
    watch(page, usable := f"{usable}, {ERROR}")
    page.goto("about:blank")
    settle()
    started = time.time()
    page.goto(server.page(f"{name}.ipynb"), wait_until="commit")
    if report(page, name, started, seen_at(page, usable), patience):
        for step, act, region in steps:
            page.evaluate("region => Object.assign(window, { region, first: null, acted: null }) && 0", region)
            act(page)
            report(page, f"  {step}", page.evaluate("window.acted"), None, patience)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", nargs="?")
    parser.add_argument("--people", type=int, default=24, help="of the synthetic cast, ten clips each")
    parser.add_argument("--pages", nargs="*", default=list(PAGES), choices=list(PAGES))
    parser.add_argument("--lessons", action="store_true", help="time the lessons too")
    parser.add_argument("--patience", type=float, default=20, help="seconds to wait for a page to come to rest")
    options = parser.parse_args()
    collection = ps.load(options.index) if options.index else ps.datasets.synthetic(people=options.people)
    ps.datasets.synthetic_programme()
    chosen = {name: PAGES[name] for name in options.pages}
    chosen |= {Path(page.file).stem: (".site-drawn", []) for page in pages() if page.lesson and options.lessons}
    print(f"{collection}\n{'Seconds':28}{'first':>8}{'at rest':>9}")
    with tempfile.TemporaryDirectory() as folder:
        collection.save(copy := Path(folder, "copy.psx"))
        with (
            browsing.demo(copy) as server,
            browsing.chromium() as browser,
            browsing.visit(browser, server.page("home.ipynb")) as page,
        ):
            page.add_init_script(CHANGES)
            for name, (usable, steps) in chosen.items():
                measure(page, server, name, usable, steps, options.patience)


if __name__ == "__main__":
    main()
