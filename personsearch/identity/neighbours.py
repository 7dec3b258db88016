"""Which vectors are worth comparing, so that no work grows with the square of a large collection.

Few are all compared with each other. Many are divided among random seeds, each going to its nearest; what one
division parts, the next is likely to bring together.
"""

import math
from dataclasses import dataclass

import numpy as np

from personsearch import sizes
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats, Ids, Mask, take_largest, unit

CELL = 200  # of many vectors, the mean number around one seed
CANDIDATES, PROBES = 4, 3  # the neighbours of each, and the cells in which they are looked for
PER_CELL = 2  # of those neighbours, at most
BLOCK = 2**20  # cosines at a time


def cells(vectors: Floats, random: np.random.Generator) -> list[Ids]:
    """The rows, divided into neighbourhoods."""
    if len(vectors) <= sizes.COMPARED_IN_FULL:
        return [np.arange(len(vectors))] if len(vectors) else []
    seeds = _seeds(vectors, random)
    found = members(closest(vectors, seeds, 1)[0][:, 0], len(seeds))
    return [part for rows in found if len(rows) for part in np.array_split(rows, -(-len(rows) // (3 * CELL)))]


def nearest(pieces: Profiles, among: Profiles, asked: Mask | bool = True) -> Ids:
    """Pairs, as two rows: each of the `asked` `pieces` with its few nearest `among` the others."""
    rows, columns = np.flatnonzero(pieces.present & asked), np.flatnonzero(among.present)
    own, others = _Rows(pieces.mean, rows), _Rows(among.mean, columns)
    if len(rows) * len(columns) <= sizes.COMPARED_IN_FULL**2 or min(len(rows), len(columns)) <= PROBES * CELL:
        best = closest(own, others[:], CANDIDATES)[0]
    else:
        best = _closest_by_cells(own, others, is_same=pieces is among and len(rows) == len(columns))
    return np.array([rows.repeat(best.shape[1]), columns[best.ravel()]])[:, best.ravel() >= 0]


@dataclass(frozen=True)
class _Rows:
    """Some rows of a matrix, which are copied only as they are taken."""

    matrix: Floats
    rows: Ids

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Ids | slice) -> Floats:
        return self.matrix[self.rows[places]]


def _closest_by_cells(own: _Rows, others: _Rows, is_same: bool) -> Ids:
    """(own, CANDIDATES): the nearest `others` within the few cells that each of `own` is nearest to, or -1."""
    # With cells of this size, finding the cells costs about as much as searching them.
    cell = max(CELL, math.isqrt(len(others) ** 2 // len(own) // PROBES))
    seeds = _seeds(others, np.random.default_rng(len(others)), cell)
    probes = closest(own, seeds, PROBES)[0]
    homes = probes[:, 0] if is_same else closest(others, seeds, 1)[0][:, 0]

    found = np.full((probes.size, PER_CELL), -1)
    cosines = np.full((probes.size, PER_CELL), -np.inf, np.float32)
    for inside, asking in zip(members(homes, len(seeds)), members(probes.ravel(), len(seeds)), strict=True):
        near, cosine = closest(own[asking // PROBES], others[inside], PER_CELL)
        found[asking, : len(inside)], cosines[asking, : len(inside)] = inside[near], cosine
    order = np.argsort(-cosines.reshape(len(own), -1), axis=1)[:, :CANDIDATES]
    return np.take_along_axis(found.reshape(len(own), -1), order, axis=1)


def closest(vectors: Floats | _Rows, others: Floats, count: int) -> tuple[Ids, Floats]:
    """For each of `vectors`, the `count` of `others` with the greatest product, and those products."""
    shape, step = (len(vectors), min(count, len(others))), 1 + BLOCK // (1 + len(others))
    best, products = np.empty(shape, np.intp), np.empty(shape, np.float32)
    for start in range(0, len(vectors), step):
        rows = slice(start, start + step)
        best[rows], products[rows] = take_largest(vectors[rows] @ others.T, shape[1])
    return best, products


def distinct_pairs(one: Ids, other: Ids) -> tuple[Ids, Ids, Ids]:
    """Each pair once, in order, and where each of those given is among them. Neither may be negative."""
    base = int(other.max(initial=0)) + 1  # a pair as one number sorts many times as fast as a row of two
    keys, place = np.unique(one.astype(np.int64) * base + other, return_inverse=True)
    return keys // base, keys % base, place


def _seeds(vectors: Floats | _Rows, random: np.random.Generator, cell: int = CELL) -> Floats:
    """About their centre and of one length, or those that are like everyone would draw everyone."""
    seeds = vectors[random.choice(len(vectors), max(PROBES, len(vectors) // cell), replace=False)]
    return unit(seeds - seeds.mean(axis=0))


def members(home: Ids, count: int) -> list[Ids]:
    """For each of `count` homes, the rows that have it."""
    return np.split(np.argsort(home, kind="stable"), np.cumsum(np.bincount(home, minlength=count))[:-1])
