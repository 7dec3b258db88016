"""What the browser benchmarks share: the tests' server and browser, and times taken inside the page."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browsing

__all__ = ["GRID", "browsing", "finish_round", "processor_time", "seen_at", "settle", "start_round", "watch"]

GRID = '[aria-label="Results"] > :nth-child(45) img'
# The page keeps the time itself, since asking it from outside would cost the processor more than a little.
WATCH = """for (const selector of %r) {
    const timer = setInterval(() => {
        if (!document.querySelector(selector)?.getClientRects().length) return;
        (window.seen ??= {})[selector] = Date.now() / 1000;
        clearInterval(timer);
    }, 50);
}"""

# From the press on Refine to the first frame after the new tiles are in the page with their posters decoded.
ROUND = """([at, rest]) => {
    const list = document.querySelector('[aria-label="Results"]');
    const button = (text) => [...document.querySelectorAll(".ps-toolbar button")].find((b) => b.textContent === text);
    list.querySelector(".ps-yes").click();
    if (rest) button("Mark the rest not relevant").click();
    window.round = new Promise((resolve) => setTimeout(() => {
        const started = performance.now();
        new MutationObserver(async (_, observer) => {
            observer.disconnect();
            await Promise.all([...list.querySelectorAll("img")].map((image) => image.decode()));
            requestAnimationFrame(() => setTimeout(() => resolve([performance.now() - started, list.children.length])));
        }).observe(list, {childList: true});
        button("Refine").click();
    }, 1000 * at - Date.now()));
}"""


def watch(page, *selectors):
    """From now on, each document of `page` notes when these are first on screen."""
    page.add_init_script(WATCH % list(selectors))


def seen_at(page, selector):
    """Wait for a watched `selector`, and return the `time.time()` at which it came."""
    seen = page.wait_for_function("selector => window.seen?.[selector]", arg=selector, polling=250, timeout=300_000)
    return seen.json_value()


def processor_time(process):
    """In seconds, with that of its descendants which still run."""
    seconds = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            seconds += sum(each.cpu_times()[:2])
    return seconds


def settle(patience=60):
    """Whether servers and browsers fall idle within `patience` seconds. Even a new window works for a second."""
    for _ in range(round(2 * patience)):
        before = processor_time(psutil.Process())
        time.sleep(0.5)
        if processor_time(psutil.Process()) - before < 0.1:
            return True
    return False


def start_round(page, at=None, rest=True):
    """Mark the first tile relevant and the `rest` not, and refine at the time `at`, or else half a second later."""
    page.evaluate(ROUND, [at or time.time() + 0.5, rest])


def finish_round(page, full=True):
    """Milliseconds until the next page was painted, which has to be `full`."""
    milliseconds, tiles = page.evaluate("window.round")
    assert tiles == 45 or not full, f"only {tiles} clips were left to show"
    return milliseconds
