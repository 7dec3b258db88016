"""What the two browser benchmarks share: the tests' server and browser, and a round timed inside the page."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browsing

__all__ = ["browsing", "finish_round", "start_round"]

# From the press on Refine to the first frame after the new tiles are in the page with their posters decoded.
ROUND = """() => {
    const list = document.querySelector('[aria-label="Results"]');
    const button = (text) => [...document.querySelectorAll(".ps-toolbar button")].find((b) => b.textContent === text);
    list.querySelector(".ps-yes").click();
    button("Mark the rest not relevant").click();
    window.round = new Promise((resolve) => setTimeout(() => {
        const started = performance.now();
        new MutationObserver(async (_, observer) => {
            observer.disconnect();
            await Promise.all([...list.querySelectorAll("img")].map((image) => image.decode()));
            requestAnimationFrame(() => setTimeout(() => resolve([performance.now() - started, list.children.length])));
        }).observe(list, {childList: true});
        button("Refine").click();
    }, 500));
}"""


def start_round(page):
    """Mark the first tile relevant and the others not, and half a second later refine."""
    page.evaluate(ROUND)


def finish_round(page):
    """Milliseconds until the next page was painted."""
    milliseconds, tiles = page.evaluate("window.round")
    assert tiles == 45, f"only {tiles} clips were left to show"
    return milliseconds
