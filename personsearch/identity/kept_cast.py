"""The people of a large index, kept in it, so that they are there when it opens and new files only add to them.

What is kept is each clip's group and how sure that is. It holds no face or voice.
"""

import zlib
from contextlib import suppress

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.identity import Cast, Parameters
from personsearch.identity.cast import NEW, PERSON
from personsearch.identity.encoders import Encoder, Records
from personsearch.identity.model import find_cast
from personsearch.identity.observations import Observations
from personsearch.indexing.store import casts
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval import Space
from personsearch.retrieval.arrays import Ids

METHOD = 2  # raised when the grouping changes, so that what an earlier one found is found again
GROWTH = 2  # times the clips that were grouped from scratch, at which that is done again
BY_CLIP = [("person", "<i4"), ("certainty", "<f8")]


def kept_cast(
    contents: Contents,
    models: str,
    encoders: dict[str, Encoder],
    space: Space,
    observations: Observations,
    parameters: Parameters,
) -> Cast:
    """The people of `space`, whose vectors `models` made if they are modern. They are stored where that can be done."""
    names, neural = list(observations.profiles), observations.neural
    if neural:
        source = [models, repr(encoders)]
    else:
        source = [str(zlib.crc32(np.ascontiguousarray(space.modalities[name].values).data)) for name in names]
    version = [METHOD, source, names]
    layout = np.dtype([("key", "<i8"), *((name, BY_CLIP) for name in names)])

    facts, rows = casts.read(contents.database, neural)
    start, founded = None, len(observations)
    if facts.get("version") == version and len(observations) < GROWTH * facts["founded"]:
        people, founded = np.frombuffer(rows, PERSON, facts["people"]), facts["founded"]
        stored = np.frombuffer(rows, layout, offset=people.nbytes)
        place = pd.Index(stored["key"]).get_indexer(pd.Index(contents.keys))
        start = _restored(stored, place, people, observations)
        if len(stored) == len(place) and place.min() >= 0:
            return start

    cast, stored = find_cast(observations, parameters, start), np.empty(len(observations), layout)
    stored["key"] = contents.keys
    for name in names:
        stored[name]["person"], stored[name]["certainty"] = cast.person[name], cast.certainty[name]
    facts = {"version": version, "founded": founded, "people": len(cast)}
    with suppress(InputError), contents.database.transaction():  # an index that is only read is grouped each time
        if not contents.changed():
            casts.write(contents.database, neural, facts, cast.people.tobytes() + stored.tobytes())
    return cast


def _restored(stored: Records, place: Ids, people: Records, observations: Observations) -> Cast:
    """`place` has each clip's row of `stored`, or -1 for a clip that is new."""
    person, certainty = {}, {}
    for name in observations.profiles:
        person[name] = np.where(place < 0, NEW, stored[name]["person"][place]).astype(np.intp)
        certainty[name] = np.where(place < 0, 1, stored[name]["certainty"][place])
    return Cast.of(observations, person, certainty, people)
