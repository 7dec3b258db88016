"""The user's own vectors in an index, and an index of nothing else, which has a single file that stands for all."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError
from personsearch.indexing.records import CLIP, VECTORS, Recipe
from personsearch.indexing.store.arrays import add_arrays, add_entry
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database

CUSTOM = "custom"  # the features of a collection made from vectors
CATALOGUE, DEFAULT = "own features", "default features"  # keys of `meta`


@dataclass(frozen=True, eq=False)
class Rows:
    """One modality: a row of `values` for each of the clips' `keys`. NaN where a clip lacks it."""

    keys: NDArray[np.int64]
    values: NDArray[np.float32]
    code: str = ""  # the hash of the function that made them, if one did
    function: Callable[..., Any] | None = None  # never stored

    def at(self, keys: NDArray[np.int64]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """A row for each of `keys`, and whether it was ever described."""
        if np.array_equal(keys, self.keys):
            return self.values, np.ones(len(keys), bool)
        place = pd.Index(self.keys).get_indexer(pd.Index(keys))
        values = np.full((len(keys), max(self.values.shape[1], 1)), np.nan, np.float32)
        if (known := place >= 0).any():
            values[known] = self.values[place[known]]
        return values, known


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
        if (entry := catalogue(contents.database).get(name)) is None:
            raise InputError(f"The features {name!r} have been erased since this collection was opened.")
        return {modality: Rows(*contents.stored(array, "<f4"), code) for modality, (array, code) in entry.items()}


def write_set(database: Database, contents: Contents, name: str, features: FeatureSet) -> None:
    """In place of any set of that name. Rows belong to one analysis of a file, so they go when that is replaced."""
    with database.transaction() as connection:
        sets, present = catalogue(database), {file for (file,) in database.rows("SELECT id FROM files")}
        connection.executemany("DELETE FROM arrays WHERE name = ?", [one[:1] for one in sets.pop(name, {}).values()])
        for modality, rows in features.items():
            array, (values, known) = json.dumps([name, modality]), rows.at(contents.keys)
            sets.setdefault(name, {})[modality] = [array, rows.code]
            for file, first, count in contents.files[["id", "first", "clips"]].itertuples(index=False):
                if file in present and known[first]:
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
    database, arrays = Database(), dict[str, NDArray[Any]](clips=clips)
    for column, values in labels.items():
        if values is None:
            continue
        if np.shape(values) != (count,):
            raise InputError(f"{column} needs one value for each of the {count} clips, not shape {np.shape(values)}.")
        codes, names = pd.factorize(np.asarray(values, dtype=object))
        arrays[column] = codes.astype("<i4")
        database.set_meta(**{column: json.dumps(pd.Series(names).infer_objects().tolist(), default=str)})
    database.set_meta(title="Your vectors")
    with database.transaction() as connection:
        add_arrays(connection, add_entry(connection, VECTORS, Recipe(), (0, None, None, False, False, None)), arrays)
    return Contents.read(database)


def holds_vectors(database: Database) -> bool:
    return bool(database.rows("SELECT 1 FROM (SELECT hash FROM files LIMIT 1) WHERE hash = ?", VECTORS))


def stored_labels(contents: Contents, column: str) -> NDArray[np.object_]:
    names = json.loads(contents.database.meta(column) or "[]")
    codes = contents.stored(column, "<i4")[1].ravel() if names else np.full(len(contents.clips), -1)
    return np.asarray(np.array([*names, None], dtype=object)[codes])
