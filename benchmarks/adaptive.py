"""Adaptive fusion against the fixed sum, on draws from real recordings with uneven numbers of clips per person.

    python benchmarks/adaptive.py INDEX...

Each index needs labels and modern features. The figures are strict AP with no feedback, as means over the draws.
"""

import sys

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.evaluation import average_precision
from personsearch.retrieval import Settings, Space, rank

DRAWS = 20
COUNTS = {
    "2 to 10 clips each": lambda random: random.integers(2, 11, 24),
    "2 clips each": lambda random: [2] * 24,
    "10, 2, 2 and 2 clips": lambda random: [10, 2, 2, 2],
    "3 and 3 clips": lambda random: [3, 3],
    "2 and 1 clips": lambda random: [2, 1],
}


def mean_ap(space, person, fusion):
    queries = [query for query, name in enumerate(person) if (person == name).sum() > 1]
    orders = {query: rank(space, [query], settings=Settings(fusion=fusion)).order for query in queries}
    return np.mean([average_precision(person[order[order != q]] == person[q]) for q, order in orders.items()])


def draws(collection, counts):
    random, person = np.random.default_rng(0), collection.clips["person"].to_numpy()
    face, voice = collection.space("modern").modalities.values()
    for _ in range(DRAWS):
        people = zip(random.permutation(np.unique(person)), counts(random), strict=False)
        ids = np.concatenate([random.permutation(np.flatnonzero(person == name))[:count] for name, count in people])
        vectors = face.values[ids], voice.values[ids]
        space = Space(*vectors, "modern", face.quality[ids], voice.quality[ids])
        fixed, adaptive = (mean_ap(space, person[ids], fusion) for fusion in ("sum", "adaptive"))
        yield {
            "sum": fixed,
            "adaptive": adaptive,
            "share of draws under the sum": adaptive < fixed - 1e-9,
            "adaptive without qualities": mean_ap(Space(*vectors), person[ids], "adaptive"),
        }


if __name__ == "__main__":
    for collection in map(ps.load, sys.argv[1:]):
        rows = {name: pd.DataFrame(draws(collection, counts)).mean() for name, counts in COUNTS.items()}
        print(collection.title, pd.DataFrame(rows).T.round(3).to_string(), sep="\n", flush=True)
