"""The user's own vectors in an index, and an index of nothing else, which has a single file that stands for all."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError
from personsearch.indexing.records import CLIP, VECTORS, Recipe
from personsearch.indexing.store.arrays import FileFacts, add_arrays, add_entry
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database

CUSTOM = "custom"  # the features of a collection made from vectors
CATALOGUE, DEFAULT = "own features", "default features"  # keys of `meta`


class Found(NamedTuple):
    """The rows of the clips that were asked for."""

    values: NDArray[np.float32]  # (clips, dimensions)
    is_described: NDArray[np.bool_]  # a described clip may still have NaN, if it had nothing to describe


@dataclass(frozen=True, eq=False)
class Rows:
    """One modality: a row of `values` for each of the clips' `keys`. NaN where a clip lacks it."""

    keys: NDArray[np.int64]
    values: NDArray[np.float32]
    code: str = ""  # the hash of the function that made them, if one did
    function: Callable[..., Any] | None = None  # never stored

    def at(self, keys: NDArray[np.int64]) -> Found:
        """A row for each of `keys`, and whether it was ever described."""
        if np.array_equal(keys, self.keys):
            return Found(self.values, np.ones(len(keys), bool))
        place = pd.Index(self.keys).get_indexer(pd.Index(keys))
        values = np.full((len(keys), max(self.values.shape[1], 1)), np.nan, np.float32)
        is_described = place >= 0
        if is_described.any():
            values[is_described] = self.values[place[is_described]]
        return Found(values, is_described)


FeatureSet = dict[str, Rows]


def catalogue(database: Database) -> dict[str, dict[str, list[str]]]:
    """By feature set and modality: the name of its array, and the hash of its function."""
    sets: dict[str, dict[str, list[str]]] = json.loads(database.meta(CATALOGUE) or "{}")
    if holds_vectors(database) and not sets:  # as the first release stored them
        names = [name for name in ("face", "voice") if database.rows("SELECT 1 FROM arrays WHERE name = ?", name)]
        return {CUSTOM: {name: [name, ""] for name in names}} if names else {}
    return sets


def read_set(contents: Contents, name: str) -> FeatureSet:
    with contents.database.transaction(write=False):
        entry = catalogue(contents.database).get(name)
        if entry is None:
            raise InputError(f"The features {name!r} have been erased since this collection was opened.")
        return {modality: Rows(*contents.stored(array, "<f4"), code) for modality, (array, code) in entry.items()}


def write_set(database: Database, contents: Contents, name: str, features: FeatureSet) -> None:
    """In place of any set of that name. Rows belong to one analysis of a file, so they go when that is replaced."""
    with database.transaction() as connection:
        sets = catalogue(database)
        replaced = sets.pop(name, {})
        connection.executemany("DELETE FROM arrays WHERE name = ?", [(array,) for array, _ in replaced.values()])
        stored_files = {file for (file,) in database.rows("SELECT id FROM files")}
        for modality, rows in features.items():
            array = json.dumps([name, modality])
            sets.setdefault(name, {})[modality] = [array, rows.code]
            values, is_described = rows.at(contents.keys)
            for file, first, count in contents.files[["id", "first", "clips"]].itertuples(index=False):
                if file in stored_files and is_described[first]:
                    add_arrays(connection, file, {array: values[first : first + count]})
        database.set_meta(**{CATALOGUE: json.dumps(sets)})


def contents_for(
    count: int, present: Mapping[str, NDArray[np.bool_]], labels: Mapping[str, ArrayLike | None]
) -> Contents:
    """All but the vectors, in memory. A clip's start and end are its id, which is how marks know it."""
    clips = np.zeros(count, CLIP)
    clips["start"] = clips["end"] = np.arange(count)
    clips["motion"] = clips["synchrony"] = np.nan
    for modality, part in [("face", "track"), ("voice", "turn")]:
        clips[part] = np.where(present.get(modality, False), np.arange(count), -1)
    database = Database()
    arrays: dict[str, NDArray[Any]] = {"clips": clips}
    for column, values in labels.items():
        if values is None:
            continue
        if np.shape(values) != (count,):
            raise InputError(f"{column} needs one value for each of the {count} clips, not shape {np.shape(values)}.")
        codes, names = pd.factorize(np.asarray(values, dtype=object))
        arrays[column] = codes.astype("<i4")
        plain_names = pd.Series(names).infer_objects().tolist()  # Python's own types, for JSON
        database.set_meta(**{column: json.dumps(plain_names, default=str)})
    database.set_meta(title="Your vectors")
    with database.transaction() as connection:
        file = add_entry(connection, VECTORS, Recipe(), FileFacts())
        add_arrays(connection, file, arrays)
    return Contents.read(database)


def holds_vectors(database: Database) -> bool:
    return bool(database.rows("SELECT 1 FROM (SELECT hash FROM files LIMIT 1) WHERE hash = ?", VECTORS))


def stored_labels(contents: Contents, column: str) -> NDArray[np.object_]:
    names = json.loads(contents.database.meta(column) or "[]")
    if not names:
        return np.full(len(contents.clips), None, dtype=object)
    _, codes = contents.stored(column, "<i4")
    labels = np.array([*names, None], dtype=object)  # the code -1 means no label
    return np.asarray(labels[codes.ravel()])
