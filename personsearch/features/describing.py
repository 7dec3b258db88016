"""A user's matrices and functions become a feature set."""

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
TOLERANCE = 1e-5  # of a vector's largest value: a smaller difference counts as the same result
HASH_DIGITS = 32  # hexadecimal, kept of a function's hash

ByClip = dict[int, Vector | None]  # a function's results. None where it found nothing to describe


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
    rows = {
        name: matrix_rows(name, vectors.values, contents.keys, copy=None) for name, vectors in space.modalities.items()
    }
    return Descriptors(contents).having(own_vectors.CUSTOM, {own_vectors.CUSTOM: rows}, space)


def with_own(
    descriptors: Descriptors,
    name: str,
    modalities: Mapping[str, ArrayLike | Descriptor],
    excerpt: Callable[[int], Excerpt],
    reuse: bool,
    progress: Progress | None,
) -> Descriptors:
    """With the feature set `name` as the default. It has a matrix or a function for each of its `modalities`.

    A function may read anything, so nothing can prove that it is unchanged. Earlier rows serve only with `reuse`.
    """
    if not isinstance(name, str) or not name.strip() or name in (*BUILT_IN, "both"):
        raise InputError(f"Your features need a name of their own, such as 'mine', not {name!r}.")
    # A space of one dummy clip has a modality's name refused before the long work.
    Space.of({modality: [[0]] for modality in modalities})
    keys = descriptors.contents.keys
    functions = {modality: given for modality, given in modalities.items() if callable(given)}
    made = {
        modality: matrix_rows(modality, given, keys)
        for modality, given in modalities.items()
        if modality not in functions
    }
    if functions:
        stored = (rows for features in descriptors.sets for rows in descriptors.own(features).values())
        earlier = [*reversed(descriptors.described), *stored] if reuse else []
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
    earlier: Sequence[Rows],
    memory: list[Rows],
    progress: Progress | None,
) -> FeatureSet:
    """Each function's rows for the clips of `keys`. They join `memory` even if the run is cut short.

    `earlier` has rows that may be taken over, the newest first.
    """
    excerpt = lru_cache(PROBES)(excerpt)  # all functions share one decoding

    def run(name: str, clip: int) -> Vector | None:
        return excerpt(clip).described(functions[name], name, f"clip {clip}")

    codes = {name: fingerprint(function) for name, function in functions.items()}
    done = {name: _earlier(earlier, codes[name], keys, name, run) for name in functions}
    widths = {name: len(row) for name in functions for row in done[name].values() if row is not None}

    def complete(clip: int) -> None:
        for name in functions:
            if clip in done[name]:
                continue
            row = run(name, clip)
            if row is not None and widths.setdefault(name, len(row)) != len(row):
                raise InputError(
                    f"Your {name} function returned {len(row)} values for clip {clip}, and {widths[name]} before. "
                    "Every clip needs the same number."
                )
            done[name][clip] = row

    wanted = [clip for clip in range(len(keys)) if any(clip not in rows for rows in done.values())]
    try:
        if wanted:
            for clip in track(wanted, "Describing the clips", len(wanted), progress):
                complete(clip)
    finally:
        made = {name: _as_rows(done[name], keys, widths.get(name, 1), codes[name]) for name in functions}
        memory[:] = [*memory, *made.values()][-REMEMBERED:]
    if empty := [name for name in functions if name not in widths]:
        raise InputError(f"Your {empty[0]} function gave None or NaN for every clip. Does it return its vector?")
    return {name: replace(rows, function=functions[name]) for name, rows in made.items()}


def _as_rows(results: ByClip, keys: NDArray[np.int64], width: int, code: str) -> Rows:
    clips = sorted(results)
    missing = np.full(width, np.nan, np.float32)
    values = np.array([missing if results[clip] is None else results[clip] for clip in clips], np.float32)
    return Rows(keys[clips], values.reshape(-1, width), code)


def _earlier(
    results: Sequence[Rows], code: str, keys: NDArray[np.int64], name: str, run: Callable[[str, int], Vector | None]
) -> ByClip:
    """By clip, what the same code gave before. It may read variables that have changed since, so it is tried again."""
    run = lru_cache(None)(run)
    for rows in results:
        if rows.code != code:
            continue
        values, is_described = rows.at(keys)
        has_vector = ~np.isnan(values[:, 0])
        with_vector = np.flatnonzero(has_vector)
        if not len(with_vector):
            continue
        before = {clip: values[clip] if has_vector[clip] else None for clip in np.flatnonzero(is_described).tolist()}

        # The probes are spread evenly over the clips that got a vector, and one is a clip that got none.
        evenly_spread = np.linspace(0, len(with_vector) - 1, PROBES).astype(int)
        without_vector = np.flatnonzero(is_described & ~has_vector)
        probes = with_vector[evenly_spread].tolist() + without_vector[:1].tolist()
        if all(_same(run(name, clip), before[clip]) for clip in probes):
            return before
    return {}


def _same(now: Vector | None, before: Vector | None) -> bool:
    if now is None or before is None or now.shape != before.shape:
        return now is before
    return bool(np.abs(now - before).max() <= TOLERANCE * np.abs(before).max())


def fingerprint(function: Any) -> str:
    """A hash of a function's instructions, from which they cannot be had back."""

    def spelt(part: object) -> str:
        if isinstance(part, CodeType):
            return repr([part.co_code, part.co_names, *map(spelt, part.co_consts)])
        if isinstance(part, frozenset):  # its order differs from one process to the next
            return repr(sorted(map(repr, part)))
        return repr(part)

    function = getattr(function, "func", function)  # of a partial
    code = getattr(function, "__code__", None)
    if code is None:  # an object that can be called, or a compiled function
        code = getattr(function.__call__, "__code__", type(function).__name__)
    return hashlib.sha256(spelt(code).encode()).hexdigest()[:HASH_DIGITS]
