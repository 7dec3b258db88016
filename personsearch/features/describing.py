"""A user's matrices and functions become a feature set. What a function has described is not described again."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError
from personsearch.features.descriptors import BUILT_IN, Descriptors
from personsearch.features.excerpts import Descriptor, Excerpt
from personsearch.indexing.records import Vector
from personsearch.indexing.store import own_vectors
from personsearch.indexing.store.own_vectors import FeatureSet, Rows
from personsearch.progress import Progress, track
from personsearch.retrieval import Space

PROBES = 3  # clips on which a function must repeat its earlier result for the rest to be trusted
REMEMBERED = 16  # results of functions


def of_vectors(matrices: Mapping[str, ArrayLike | None], labels: Mapping[str, ArrayLike | None]) -> Descriptors:
    """Of a collection that has nothing but the user's matrices, by modality, and their `labels`."""
    try:
        space = Space.of(matrices)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"Vectors must be a matrix of numbers: {error}.") from error
    if not len(space):
        raise InputError("There are no vectors, so there are no clips.")
    present = {name: vectors.present for name, vectors in space.modalities.items()}
    contents = own_vectors.contents_for(len(space), present, labels)
    rows = {name: matrix_rows(name, each.values, contents.keys, copy=None) for name, each in space.modalities.items()}
    return Descriptors(contents).having(own_vectors.CUSTOM, {own_vectors.CUSTOM: rows}, space)


def with_own(
    descriptors: Descriptors,
    name: str,
    modalities: Mapping[str, ArrayLike | Descriptor],
    excerpt: Callable[[int], Excerpt],
    progress: Progress | None,
) -> Descriptors:
    """With the feature set `name` as the default. It has a matrix or a function for each of its `modalities`."""
    if not isinstance(name, str) or not name.strip() or name in (*BUILT_IN, "both"):
        raise InputError(f"Your features need a name of their own, such as 'mine', not {name!r}.")
    Space.of(dict.fromkeys(modalities, ((0,),)))  # a modality's name is refused before the long work
    keys = descriptors.contents.keys
    functions = {modality: given for modality, given in modalities.items() if callable(given)}
    made = {one: matrix_rows(one, given, keys) for one, given in modalities.items() if one not in functions}
    if functions:
        earlier = [rows for features in descriptors.sets for rows in descriptors.own(features).values()]
        made |= describe(functions, keys, excerpt, earlier, descriptors.described, progress)
    made = {modality: made[modality] for modality in modalities}  # in the order given
    space = Space.of({modality: rows.values for modality, rows in made.items()})
    return descriptors.having(name, {name: made}, space)


def matrix_rows(name: str, matrix: Any, keys: NDArray[np.int64], copy: bool | None = True) -> Rows:
    try:
        with np.errstate(over="ignore"):  # what float32 cannot hold becomes infinity, whose row is named later
            values = np.array(matrix, np.float32, copy=copy)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} vectors must be a matrix of numbers: {error}.") from error
    if values.ndim != 2 or len(values) != len(keys):
        raise InputError(f"The {name} vectors need a row for each of {len(keys):,} clips, not shape {values.shape}.")
    return Rows(keys, values)


def describe(
    functions: Mapping[str, Descriptor],
    keys: NDArray[np.int64],
    excerpt: Callable[[int], Excerpt],
    stored: Sequence[Rows],
    memory: list[Rows],
    progress: Progress | None,
) -> FeatureSet:
    """Each function's rows for the clips of `keys`. They join `memory` even if the run is cut short."""
    excerpt = lru_cache(PROBES)(excerpt)  # all functions share one decoding

    def run(name: str, clip: int) -> Vector | None:
        return excerpt(clip).described(functions[name], name, f"clip {clip}")

    codes = {name: fingerprint(function) for name, function in functions.items()}
    done = {name: _earlier([*memory[::-1], *stored], codes[name], keys, name, run) for name in functions}
    widths = {name: len(row) for name in functions for row in done[name].values() if row is not None}
    wanted = [clip for clip in range(len(keys)) if any(clip not in rows for rows in done.values())]
    made = {}
    try:
        for clip in track(wanted, "Describing the clips", len(wanted), progress) if wanted else ():
            for name in (name for name in functions if clip not in done[name]):
                if (row := run(name, clip)) is not None and widths.setdefault(name, len(row)) != len(row):
                    raise InputError(
                        f"Your {name} function returned {len(row)} values for clip {clip}, and {widths[name]} before. "
                        "Every clip needs the same number."
                    )
                done[name][clip] = row
    finally:
        for name, rows in done.items():
            clips, missing = sorted(rows), np.full(widths.get(name, 1), np.nan, np.float32)
            values = np.array([missing if rows[clip] is None else rows[clip] for clip in clips], np.float32)
            made[name] = Rows(keys[clips], values.reshape(-1, len(missing)), codes[name])
        memory[:] = [*memory, *made.values()][-REMEMBERED:]
    if empty := [name for name in functions if name not in widths]:
        raise InputError(f"Your {empty[0]} function gave None or NaN for every clip. Does it return its vector?")
    return {name: replace(rows, function=functions[name]) for name, rows in made.items()}


def _earlier(
    results: Sequence[Rows], code: str, keys: NDArray[np.int64], name: str, run: Callable[[str, int], Vector | None]
) -> dict[int, Vector | None]:
    """By clip, what the same code gave before. It may read variables that have changed since, so it is tried again."""
    run = lru_cache(None)(run)
    for rows in (rows for rows in results if rows.code == code):
        values, known = rows.at(keys)
        present = ~np.isnan(values[:, 0])
        having = np.flatnonzero(present)
        probes = having[np.linspace(0, len(having) - 1, PROBES).astype(int)].tolist() if len(having) else []
        probes += np.flatnonzero(known & ~present)[:1].tolist()
        before = {clip: values[clip] if present[clip] else None for clip in np.flatnonzero(known).tolist()}
        if len(having) and all(_same(run(name, clip), before[clip]) for clip in probes):
            return before
    return {}


def _same(now: Vector | None, before: Vector | None) -> bool:
    if now is None or before is None or now.shape != before.shape:
        return now is before
    return bool(np.abs(now - before).max() <= 1e-5 * np.abs(before).max())


def fingerprint(function: Any) -> str:
    """A hash of a function's instructions, from which they cannot be had back."""

    def spelt(part: object) -> str:
        if isinstance(part, CodeType):
            return repr([part.co_code, part.co_names, *map(spelt, part.co_consts)])
        return repr(sorted(map(repr, part)) if isinstance(part, frozenset) else part)

    function = getattr(function, "func", function)  # of a partial
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", type(function).__name__)
    return hashlib.sha256(spelt(code).encode()).hexdigest()[:32]
