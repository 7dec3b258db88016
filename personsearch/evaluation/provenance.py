"""What is needed to repeat an experiment. Tables have it in `attrs["provenance"]`, and exports spell it out."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from personsearch.retrieval import Settings, name_of
from personsearch.version import __version__

if TYPE_CHECKING:
    from personsearch.collection import Collection

Provenance = dict[str, Any]
"""Plain values, as JSON holds them."""


def of_collection(collection: "Collection", features: str) -> Provenance:
    """`index` is a hash of the recordings, their clips and the labels, and of the vectors if they are the user's own.

    So it is the same wherever the same files were indexed, and whoever has been named in them since.
    """
    contents, labels = collection.contents, collection.clips[["person", "session"]]
    digest = hashlib.sha256(" ".join(contents.files["hash"].to_numpy()[contents.file]).encode())
    digest.update(np.stack([contents.clips["start"], contents.clips["end"]]).tobytes())
    digest.update(labels.to_json().encode())
    if collection.descriptors.own(features):
        for vectors in collection.space(features).modalities.values():
            digest.update(np.ascontiguousarray(vectors.values).data)
    models = collection.descriptors.models.split()  # the detector, the face encoder and the voice encoder
    return {"version": __version__, "index": digest.hexdigest(), "models": models, "features": features}


def spelt_out(settings: Settings) -> Provenance:
    """Every setting. The user's own code is named, which is all that a table can do."""
    return {field.name: _plain(getattr(settings, field.name)) for field in fields(settings) if field.compare}


def _plain(value: object) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, str | int | float | None):
        return "inf" if value == math.inf else value
    return name_of(value) if hasattr(value, "__name__") else repr(value)


def stamped(table: pd.DataFrame, *sources: pd.DataFrame | Provenance) -> pd.DataFrame:
    """`table`, with the provenance of the tables that it was made from. Their cases are joined."""
    records = [source.attrs.get("provenance") if isinstance(source, pd.DataFrame) else source for source in sources]
    known = [record for record in records if record]
    if known:
        table.attrs["provenance"] = {name: _joined(name, [record[name] for record in known]) for name in known[0]}
    return table


def _joined(name: str, values: list[Any]) -> Any:
    """What they agree on, or else a list of the different values."""
    if name == "settings":
        return _distinct(case for cases in values for case in cases)
    return values[0] if len(_distinct(values)) == 1 else _distinct(values)


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({json.dumps(value): value for value in values}.values())


def with_provenance(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with its provenance as further columns, so that a file of it loses nothing. Lists are JSON.

    >>> table = ps.evaluate(collection, "strict", 1, 10, modality="face", learner="svm", queries=[0], seed=7)
    >>> ps.evaluation.with_provenance(table)["seed"].tolist()
    [7, 7]
    """
    columns = {}
    for name, value in table.attrs.get("provenance", {}).items():
        column = "query_ids" if name == "queries" else name  # `queries` is their number
        if column not in table:
            columns[column] = json.dumps(value) if isinstance(value, list | dict) else value
    return table.assign(**columns)


def briefly(record: Provenance) -> Provenance:
    """Without the settings that have their default in this version."""
    defaults = spelt_out(Settings())
    cases = [
        {name: value for name, value in case.items() if defaults.get(name) != value} for case in record["settings"]
    ]
    return record | {"settings": cases}
