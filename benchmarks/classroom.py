"""Opening time, round time and memory of a class server with many visitors, on loopback.

python benchmarks/classroom.py [--visitors 10] [--people 24]

The visitors' browser runs on the same cores as the server, so the times are longer than in a real class. Each
visitor has a window and a profile of their own, with none of the search's scripts in its cache the first time.
Memory is the proportional set size where the system has it, so that shared libraries count once.
"""

import argparse
import statistics
import time
from contextlib import ExitStack

import psutil
from pages import GRID, browsing, finish_round, processor_time, seen_at, settle, start_round, watch

import personsearch as ps

CURVES = ".ps-curves .scatterlayer"
GO = "([address, at]) => void setTimeout(() => (location.href = address), 1000 * at - Date.now())"


def megabytes(server):
    process = psutil.Process(server.process.pid)
    memories = [each.memory_full_info() for each in [process, *process.children(recursive=True)]]
    return sum(getattr(memory, "pss", memory.rss) for memory in memories) / 1e6


def open_at_once(server, pages):
    """Seconds until the last page has its results and its curves, and the server's processor time for each."""
    for page in pages:
        page.goto(server.page("home.ipynb"))
    settle()
    process, started = psutil.Process(server.process.pid), time.time() + 1
    before = processor_time(process)
    for page in pages:
        page.evaluate(GO, [server.address, started])
    grid, curves = (max(seen_at(page, selector) for page in pages) - started for selector in (GRID, CURVES))
    settle()
    return grid, curves, (processor_time(process) - before) / len(pages)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=10)
    parser.add_argument("--people", type=int, default=24, help="of the synthetic cast, ten clips each")
    arguments = parser.parse_args()
    collection = ps.datasets.synthetic(people=arguments.people)
    print(f"{arguments.visitors} visitors, synthetic cast of {len(collection):,} clips, {psutil.cpu_count()} cores")

    with ExitStack() as stack:
        server = stack.enter_context(browsing.demo(collection.path, "--share", "--host", "127.0.0.1"))
        browser = stack.enter_context(browsing.chromium())
        pages = [
            stack.enter_context(browsing.visit(browser, server.page("home.ipynb"))) for _ in range(arguments.visitors)
        ]
        for page in pages:
            watch(page, GRID, CURVES)
        settle()
        idle = megabytes(server)
        for visit in ("for the first time", "again"):
            grid, curves, work = open_at_once(server, pages)
            print(f"All open the search {visit}: {grid:.1f} s until the last has its results,", end=" ")
            print(f"{curves:.1f} s its curves; {work:.2f} s of the server's processor each", flush=True)

        in_turn, at_once = [], []
        for page in pages:
            start_round(page)
            in_turn.append(finish_round(page))
            settle()
        for _ in range(3):
            moment = time.time() + 0.3 * len(pages)
            for page in pages:
                start_round(page, moment)
            at_once += [finish_round(page) for page in pages]
            settle()
        full = megabytes(server)

    print(f"Memory: {full:,.0f} MB; {idle:.0f} MB with no visitor, and {(full - idle) / len(pages):.0f} MB for each")
    for name, times in [("one at a time", in_turn), ("all at once", at_once)]:
        print(f"Round, {name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    main()
