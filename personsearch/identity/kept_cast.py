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
    names = list(observations.profiles)
    version = [METHOD, _source(models, encoders, space, observations), names]
    layout = np.dtype([("key", "<i8"), *((name, BY_CLIP) for name in names)])

    earlier = None
    grouped_from_scratch = len(observations)  # clips
    facts, data = casts.read(contents.database, observations.neural)  # the people, and then a row for each clip
    if facts.get("version") == version and len(observations) < GROWTH * facts["founded"]:
        grouped_from_scratch = facts["founded"]
        people = np.frombuffer(data, PERSON, facts["people"])
        stored = np.frombuffer(data, layout, offset=people.nbytes)
        place = pd.Index(stored["key"]).get_indexer(pd.Index(contents.keys))
        earlier = _restored(stored, place, people, observations)
        has_same_clips = len(stored) == len(place) and place.min() >= 0
        if has_same_clips:
            return earlier

    cast = find_cast(observations, parameters, earlier)
    rows = np.empty(len(observations), layout)
    rows["key"] = contents.keys
    for name in names:
        rows[name]["person"] = cast.person[name]
        rows[name]["certainty"] = cast.certainty[name]
    facts = {"version": version, "founded": grouped_from_scratch, "people": len(cast)}
    with suppress(InputError), contents.database.transaction():  # an index that is only read is grouped each time
        if not contents.changed():
            casts.write(contents.database, observations.neural, facts, cast.people.tobytes() + rows.tobytes())
    return cast


def _source(models: str, encoders: dict[str, Encoder], space: Space, observations: Observations) -> list[str]:
    """What tells these vectors from others: the models and their calibration, or else a checksum of each modality."""
    if observations.neural:
        return [models, repr(encoders)]
    used = observations.metric.space if observations.metric else space
    matrices = (np.ascontiguousarray(used.modalities[name].values) for name in observations.profiles)
    return [str(zlib.crc32(matrix.data)) for matrix in matrices]


def _restored(stored: Records, place: Ids, people: Records, observations: Observations) -> Cast:
    """`place` has each clip's row of `stored`, or -1 for a clip that is new."""
    is_new = place < 0
    person, certainty = {}, {}
    for name in observations.profiles:
        person[name] = np.where(is_new, NEW, stored[name]["person"][place]).astype(np.intp)
        certainty[name] = np.where(is_new, 1, stored[name]["certainty"][place])
    return Cast.of(observations, person, certainty, people)
