"""Memory and round time of a class server with many visitors, on loopback.

python benchmarks/classroom.py [--visitors 10] [--people 24]

The visitors' browser runs on the same cores as the server, so the times are longer than in a real class.
Memory is the proportional set size where the system has it, so that shared libraries count once.
"""

import argparse
import statistics
import time
from contextlib import ExitStack

import psutil
from pages import browsing, finish_round, start_round

import personsearch as ps


def megabytes(process):
    memory = process.memory_full_info()
    return getattr(memory, "pss", memory.rss) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=10)
    parser.add_argument("--people", type=int, default=24, help="of the synthetic cast, ten clips each")
    arguments = parser.parse_args()
    collection = ps.datasets.synthetic(people=arguments.people)

    with ExitStack() as stack:
        server = stack.enter_context(browsing.demo(collection.path, "--share", "--host", "127.0.0.1"))
        browser = stack.enter_context(browsing.chromium())
        pages = [
            stack.enter_context(browsing.visit(browser, server.page("home.ipynb"))) for _ in range(arguments.visitors)
        ]
        started = time.perf_counter()
        for page in pages:
            page.goto(server.address, wait_until="commit")
        for page in pages:
            browsing.results(page).first.wait_for(timeout=600_000)
        opening = time.perf_counter() - started
        time.sleep(2 * len(pages))  # everyone looks at the first page

        in_turn, at_once = [], []
        for page in pages:
            start_round(page)
            in_turn.append(finish_round(page))
        for _ in range(3):
            for page in pages:
                start_round(page)
            at_once += [finish_round(page) for page in pages]
        kernels, own = [megabytes(kernel) for kernel in server.kernels()], megabytes(psutil.Process(server.process.pid))

    print(f"{len(kernels)} visitors, synthetic cast of {len(collection):,} clips, {psutil.cpu_count()} cores")
    print(f"All open the search at once: {opening:.1f} s until the last has it")
    print(f"Memory: {own + sum(kernels):,.0f} MB; server {own:.0f} MB, each visitor {statistics.mean(kernels):.0f} MB")
    for name, times in [("one at a time", in_turn), ("all at once", at_once)]:
        print(f"Round, {name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    main()
