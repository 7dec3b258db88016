"""From the command `personsearch demo`, with an empty home, to a search that can be used in Chromium.

    python benchmarks/first_demo.py [--repeats 3]

The browser is open already, and goes to the address as soon as it is printed. The search counts as usable when its
results are on screen; a round is then made at once, while the rest of the cast is still being filmed. Each start has a
new home and browser profile, and an empty cache for Numba, as after a fresh `pip install`.
"""

import argparse
import statistics
import tempfile
import time

from pages import browsing, finish_round, seen_at, settle, start_round, watch

RESULTS = '[aria-label="Results"] img'


def first_start(browser):
    with tempfile.TemporaryDirectory() as home, browsing.visit(browser, "about:blank", ignore=[""]) as page:
        watch(page, RESULTS)
        settle()
        started = time.time()
        with browsing.demo(env={"PERSONSEARCH_HOME": home, "NUMBA_CACHE_DIR": f"{home}/numba"}) as server:
            times = {"The address is printed": time.time() - started}
            page.goto(server.address, wait_until="commit")
            times["Results are on screen (target 12)"] = seen_at(page, RESULTS) - started
            start_round(page, rest=False)
            times["A round then takes"] = finish_round(page, full=False) / 1000
            browsing.eventually(lambda: page.request.get(f"{server.origin}/status").json()["ready"], 300)
            times["The whole cast is there"] = time.time() - started
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with browsing.chromium() as browser:
        runs = [first_start(browser) for _ in range(repeats)]
    print(f"{'Seconds':36}{'median':>8}{'worst':>8}")
    for name in runs[0]:
        seconds = [run[name] for run in runs]
        print(f"{name:36}{statistics.median(seconds):8.1f}{max(seconds):8.1f}")


if __name__ == "__main__":
    main()
