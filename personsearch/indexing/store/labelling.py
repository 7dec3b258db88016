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
        if content not in by_file:
            continue
        rows = slice(first, first + count)
        longest = np.zeros(count)  # by clip, the overlap with its best label so far
        for start, end, label_person, label_session in by_file[content]:
            overlap = _overlap(contents.clips[rows], start, end)
            is_better = overlap > longest
            person[rows][is_better] = label_person
            session[rows][is_better] = label_session
            longest[is_better] = overlap[is_better]
    return person, session


def _overlap(clips: NDArray[np.void], start: float | None, end: float | None) -> NDArray[np.float64]:
    """The seconds that each clip shares with a label. None is the file's own start or end."""
    overlap = np.minimum(clips["end"], np.inf if end is None else end) - np.maximum(clips["start"], start or 0)
    is_photo = clips["start"] == clips["end"]
    overlap[is_photo & (overlap == 0)] = 1  # a photo has no length
    return np.asarray(overlap)
