"""How soon the search is on screen, against stock Voilà with one button, and how long a round takes to repaint.

python benchmarks/dashboard.py [--people 106] [--repeats 5]

Every load is by a new browser profile and starts a new kernel, on an idle machine. Stock Voilà's requests to a CDN fail
at once.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import nbformat
from pages import GRID, browsing, finish_round, seen_at, settle, start_round, watch

import personsearch as ps


def one_button_server(folder):
    cell = nbformat.v4.new_code_cell("import ipywidgets\nipywidgets.Button(description='Go')")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), folder / "button.ipynb")
    options = ["--no-browser", "--Voila.ip=127.0.0.1", "--port=8950"]
    return browsing.running("-m", "voila", folder / "button.ipynb", *options, stderr=subprocess.STDOUT)


def seconds_until(browser, address, selector, then=lambda page: None):
    with browsing.visit(browser, "about:blank", ignore=[""]) as page:
        watch(page, selector)
        settle()
        started = time.time()
        page.goto(address, wait_until="commit")
        seconds = seen_at(page, selector) - started
        then(page)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=106, help="of the synthetic cast, ten clips each")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    collection = ps.datasets.synthetic(people=arguments.people)
    button, grid, rounds = [], [], []

    def refine(page):
        settle()  # a person looks at the first page before marking it
        for _ in range(4):
            start_round(page)
            rounds.append(finish_round(page))

    with (
        tempfile.TemporaryDirectory() as folder,
        one_button_server(Path(folder)) as stock,
        browsing.demo(collection.path) as ours,
        browsing.chromium() as browser,
    ):
        for _ in range(arguments.repeats + 1):
            button.append(seconds_until(browser, stock.address, ".widget-button"))
            grid.append(seconds_until(browser, ours.page("search.ipynb"), GRID, refine))

    print(f"Synthetic cast, {len(collection):,} clips. Each server's first load is left out.")
    print(f"{'':42}{'median':>8}{'worst':>8}")
    for name, values, unit in [
        ("Stock Voilà, one button (s)", button[1:], 2),
        ("Search, 45 tiles on screen (s)", grid[1:], 2),
        ("Difference (s; target 2)", [b - a for a, b in zip(button[1:], grid[1:], strict=True)], 2),
        ("Refine to 45 new tiles (ms; target 300)", rounds, 0),
    ]:
        print(f"{name:42}{statistics.median(values):8.{unit}f}{max(values):8.{unit}f}")


if __name__ == "__main__":
    main()
