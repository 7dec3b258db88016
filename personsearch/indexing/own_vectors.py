"""A collection made from the user's own vectors, in the shape of an index with a single file."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError
from personsearch.indexing.contents import Contents
from personsearch.indexing.database import Database
from personsearch.indexing.records import CLIP, VECTORS, Recipe
from personsearch.indexing.store import add_arrays, add_entry


def contents_for(
    count: int, present: Mapping[str, NDArray[np.bool_]], labels: Mapping[str, ArrayLike | None]
) -> Contents:
    """All but the vectors, in memory. A clip's start and end are its id, which is how marks know it."""
    clips = np.zeros(count, CLIP)
    clips["start"] = clips["end"] = np.arange(count)
    clips["lips"] = np.nan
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
    codes = contents.whole(column, "<i4").ravel() if names else np.full(len(contents.clips), -1)
    return np.asarray(np.array([*names, None], dtype=object)[codes])
