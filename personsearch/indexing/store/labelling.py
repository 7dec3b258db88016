"""Stored labels onto clips. They serve scoring and enrolment, and nothing in retrieval can reach them."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.own_vectors import holds_vectors, stored_labels


def clip_labels(contents: Contents) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """Each clip's person and session: those of the label that overlaps it most, or None."""
    if contents.origin:
        person, session = clip_labels(contents.whole)
        return person[contents.ids], session[contents.ids]
    if holds_vectors(contents.database):
        return stored_labels(contents, "person"), stored_labels(contents, "session")
    person, session = np.full((2, len(contents.clips)), None, dtype=object)
    by_file = defaultdict(list)
    for content, *label in contents.database.rows("SELECT * FROM labels ORDER BY rowid"):
        by_file[content].append(label)
    for content, first, count in contents.files[["hash", "first", "clips"]].itertuples(index=False):
        rows = slice(first, first + count)
        most = np.zeros(count) if content in by_file else None
        for start, end, who, when in by_file.get(content, ()):
            assert most is not None
            clips = contents.clips[rows]
            shared = np.minimum(clips["end"], np.inf if end is None else end) - np.maximum(clips["start"], start or 0)
            shared[(shared == 0) & (clips["start"] == clips["end"])] = 1  # a photo has no length
            better = shared > most
            person[rows][better], session[rows][better], most[better] = who, when, shared[better]
    return person, session
