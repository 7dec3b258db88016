"""Which vectors are worth comparing, so that no work grows with the square of a large collection."""

import numpy as np

from personsearch.identity.profiles import Profiles
from personsearch.progress import track
from personsearch.retrieval.arrays import Floats, Ids

CELL = 2000  # vectors that are all compared with each other
CANDIDATES = 4


def cells(vectors: Floats) -> list[Ids]:
    """The rows, divided into neighbourhoods of at most CELL."""
    if len(vectors) <= CELL:
        return [np.arange(len(vectors))] if len(vectors) else []
    seeds = vectors[np.random.default_rng(0).choice(len(vectors), 2 * len(vectors) // CELL, replace=False)]
    home = (vectors @ seeds.T).argmax(axis=1)
    found = np.split(np.argsort(home, kind="stable"), np.cumsum(np.bincount(home))[:-1])
    return [part for rows in found if len(rows) for part in np.array_split(rows, -(-len(rows) // CELL))]


def nearest(units: Profiles, among: Profiles) -> Ids:
    """Pairs, as two rows: each of `units` with its few nearest `among` the others."""
    rows, columns = np.flatnonzero(units.weight), np.flatnonzero(among.weight)
    count, others, pairs = min(CANDIDATES, len(columns)), among.mean[columns].T, [np.empty((2, 0), np.intp)]
    blocks = np.array_split(rows, 1 + len(rows) * len(columns) // 2**22) if count else []
    for block in track(blocks, "Comparing people", len(blocks)) if len(blocks) > 50 else blocks:
        cosines = units.mean[block] @ others
        for _ in range(count):
            best = cosines.argmax(axis=1)
            cosines[np.arange(len(block)), best] = -np.inf
            pairs.append(np.array([block, columns[best]]))
    return np.hstack(pairs)
