"""Time from a move of a tuning control to the first estimate on the page, in Chromium.

    python benchmarks/first_estimate.py [INDEX] [--people 106] [--moves 4]

With no index it uses the synthetic cast, 106 people with 10 clips each. Each move goes to a value that has not been
tried, and comes while the last one is still being refined, so cancelling is part of the time.
"""

import argparse
import statistics

from pages import browsing

import personsearch as ps

SLIDERS = {"Eigenfaces": "Left", "Block": "Right", "C": "Left", "Sigma": "Right", "Minkowski p": "Right"}

# Resolves with the milliseconds from the next key to the frame that shows new curves. Curves that arrive before the
# page has the new settings belong to the old ones, and so do any that arrive while it is still marked as stale.
STOPWATCH = """() => {
  const settings = () => document.querySelector(".ps-python").textContent;
  const before = settings();
  window.timing = new Promise((resolve) => {
    let pressed, stale = false;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true, capture: true });
    const observer = new MutationObserver(() => {
      if (settings() === before) return;
      if (document.querySelector(".ps-stale")) stale = true;
      else if (stale) {
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - pressed));
      }
    });
    observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] });
  });
}"""


def move(page, label, direction):
    page.locator(".widget-hslider", has=page.get_by_text(label, exact=True)).locator(".noUi-handle").focus()
    page.evaluate(STOPWATCH)
    page.keyboard.press(f"Arrow{direction}")
    milliseconds = page.evaluate("window.timing")
    page.wait_for_timeout(300)
    return milliseconds / 1000


def measure(page, moves):
    print(f"\n{page.locator('.ps-plot .ps-figure-note').first.inner_text().partition(' · ')[0]}")
    print(f"{'control':<14}{'median s':>10}{'longest s':>11}")
    for label, direction in SLIDERS.items():
        seconds = [move(page, label, direction) for _ in range(moves)]
        print(f"{label:<14}{statistics.median(seconds):>10.2f}{max(seconds):>11.2f}", flush=True)
        for _ in range(moves):
            move(page, label, "Left" if direction == "Right" else "Right")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", nargs="?", help="a labelled index with paper features only")
    parser.add_argument("--people", type=int, default=106)
    parser.add_argument("--moves", type=int, default=4, choices=range(1, 5), help="for each control")
    options = parser.parse_args()
    collection = ps.load(options.index) if options.index else ps.datasets.synthetic(people=options.people)
    print(f"{collection.title}: {len(collection)} clips. The target is 1 s.")
    with (
        browsing.demo(collection.path) as server,
        browsing.chromium() as browser,
        browsing.visit(browser, server.page("tuning.ipynb")) as page,
    ):
        browsing.drawn(page).get_by_text("placed by t-SNE").first.wait_for()
        measure(page, options.moves)
        page.get_by_role("button", name="paper", exact=True).click()
        for label in ["Page size"] * 5 + ["Rounds"] * 2:  # to the paper's 45 x 5
            move(page, label, "Right")
        measure(page, options.moves)


if __name__ == "__main__":
    main()
