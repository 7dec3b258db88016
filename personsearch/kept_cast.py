"""The people of a large index, kept in it, so that they are there when it opens and new files only add to them.

What is kept is each clip's group and how sure that is. It holds no face or voice.
"""

import zlib
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.identity import Calibration, Cast, Parameters
from personsearch.identity.grouping import NEW, find_cast
from personsearch.identity.observations import Observations
from personsearch.indexing.store import casts
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval import Space

METHOD = 1  # raised when the grouping changes, so that what an earlier one found is found again
GROWTH = 2  # times the clips that were grouped from scratch, at which that is done again


def kept_cast(contents: Contents, models: str, space: Space, seen: Observations, parameters: Parameters) -> Cast:
    """The people of `space`, whose vectors `models` made if they are modern. They are stored where that can be done."""
    names = list(seen.profiles)
    source = (
        models
        if seen.neural
        else [zlib.crc32(np.ascontiguousarray(space.modalities[name].values).data) for name in names]
    )
    version = [METHOD, source, asdict(parameters)]
    layout = np.dtype([("key", "<i8"), *((name, [("person", "<i4"), ("certainty", "<f8")]) for name in names)])
    facts, rows = casts.read(contents.database, seen.neural)
    start, founded = None, len(seen)
    if (
        facts.get("version") == version
        and list(facts["calibrations"]) == names
        and len(seen) < GROWTH * facts["founded"]
    ):
        stored, founded = np.frombuffer(rows, layout), facts["founded"]
        place = pd.Index(stored["key"]).get_indexer(pd.Index(contents.keys))
        person = {name: np.where(place < 0, NEW, stored[name]["person"][place]).astype(np.intp) for name in names}
        certainty = {name: np.where(place < 0, 1, stored[name]["certainty"][place]) for name in names}
        calibrations = {name: Calibration(**facts["calibrations"][name]) for name in names}
        start = Cast.of(seen, calibrations, person, certainty, facts["luck"])
        if len(stored) == len(place) and place.min() >= 0:
            return start
    cast, stored = find_cast(seen, parameters, start), np.empty(len(seen), layout)
    stored["key"] = contents.keys
    for name in names:
        stored[name]["person"], stored[name]["certainty"] = cast.person[name], cast.certainty[name]
    facts = {"version": version, "founded": founded, "luck": cast.luck}
    facts["calibrations"] = {name: asdict(each) for name, each in cast.calibrations.items()}
    with suppress(InputError), contents.database.transaction():  # an index that is only read is grouped each time
        if not contents.changed():
            casts.write(contents.database, seen.neural, facts, stored.tobytes())
    return cast
