"""What the collection's own teaching adds to the background SVM, and what it costs on a large collection.

    PERSONSEARCH_SHARED=... python benchmarks/teaching.py [--keep FOLDER]

Figures are strict AP with the paper's features, before any mark and after three rounds. A thinned collection keeps two
clips of each person, or five of every fourth person and one of the others. It gets three clips a round in place of ten,
and its figure is the mean of 20 draws. The large collection is synthetic: people in rooms that count for more.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps

NAMES = ("interviews", "rooms", "adverse", "javanese", "testimony", "photos")
SYSTEMS = {"background-svm": ps.Settings("background-svm"), "default": ps.Settings()}
DRAWS = 20


def quietly(*_):
    pass


def indexed(name, folder):
    data = Path(os.environ["PERSONSEARCH_SHARED"], "data", name)
    files = data / "files" if (data / "files").exists() else data
    return ps.index(files, folder / f"{name}.psx", data / "labels.csv", features="paper", split="never")


def thinned(collection, how, seed):
    clips = collection.clips.sample(frac=1, random_state=seed)
    is_fourth = pd.factorize(clips["person"])[0] % 4 == 0
    most = 2 if how == "two each" else np.where(is_fourth, 5, 1)
    return collection.subset(clips.index[clips.groupby("person").cumcount() < most].sort_values())


def strict_ap(collection, page, queries=None):
    table = ps.evaluate(
        collection, "strict", 3, page, modality="both", systems=SYSTEMS, queries=queries, progress=quietly
    )
    return table[table["round"].isin([0, 3])].set_index(["system", "round"])["ap"]


def large(clips=100_000):
    random = np.random.default_rng(0)
    person, room = random.permutation(clips) // 10, random.integers(500, size=clips)

    def vectors(size):
        rooms = 3 * random.normal(size=(500, size // 6)) @ np.linalg.qr(random.normal(size=(size, size // 6)))[0].T
        return random.normal(size=(clips // 10, size))[person] + rooms[room] + 0.8 * random.normal(size=(clips, size))

    for sizes in (40, 12), (128, 192):
        face, voice = map(vectors, sizes)
        for name, settings in SYSTEMS.items():
            collection = ps.Collection.from_vectors(face, voice, person)
            started = time.perf_counter()
            search = collection.search(0, settings=settings)
            page = search.page().index
            seconds = [time.perf_counter() - started]
            for _ in range(5):
                started = time.perf_counter()
                search.mark(*ps.evaluation.simulated_marks(search, page))
                page = search.page().index
                seconds.append(time.perf_counter() - started)
            print(f"{sizes} {name:15} first page {seconds[0]:.2f} s, a round {np.median(seconds[1:]):.2f} s")
        print(strict_ap(collection, 10, range(20)).round(3).to_dict())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the indexes between runs.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = parser.parse_args().keep or Path(temporary)
        collections = {name: indexed(name, folder) for name in NAMES} | {"synthetic cast": ps.datasets.synthetic()}
        rows = {(name, "whole"): strict_ap(collection, 10) for name, collection in collections.items()}
        for how in ("two each", "most have one"):
            for name in ("interviews", "rooms", "adverse", "javanese", "synthetic cast"):
                draws = [strict_ap(thinned(collections[name], how, seed), 3) for seed in range(DRAWS)]
                rows[name, how] = sum(draws) / DRAWS
        print(pd.DataFrame(rows).T.round(3).to_string())
    large()


if __name__ == "__main__":
    main()
