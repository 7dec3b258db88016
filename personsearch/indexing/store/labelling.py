"""Stored labels onto clips. They serve scoring and enrolment, and nothing in retrieval can reach them."""

import json
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.own_vectors import holds_vectors, stored_labels


def clip_labels(contents: Contents) -> dict[str, NDArray[np.object_]]:
    """Each clip's person, session and further columns: those of the label that overlaps it most, or None."""
    if contents.origin:
        return {column: values[contents.ids] for column, values in clip_labels(contents.whole).items()}
    if holds_vectors(contents.database):
        return {column: stored_labels(contents, column) for column in ("person", "session")}

    def empty_column() -> NDArray[np.object_]:
        return np.full(len(contents.clips), None, dtype=object)

    columns = defaultdict(empty_column, person=empty_column(), session=empty_column())
    by_file = defaultdict(list)
    for content, *label in contents.database.rows("SELECT * FROM labels ORDER BY rowid"):
        by_file[content].append(label)
    for content, first, count in contents.files[["hash", "first", "clips"]].itertuples(index=False):
        if content not in by_file:
            continue
        labels = by_file[content]
        overlaps = np.array([_overlap(contents.clips[first : first + count], start, end) for start, end, *_ in labels])
        for clip in np.flatnonzero(overlaps.max(axis=0) > 0):
            _, _, person, session, others = labels[overlaps[:, clip].argmax()]
            for column, value in {"person": person, "session": session, **json.loads(others or "{}")}.items():
                columns[column][first + clip] = value
    return dict(columns)


def _overlap(clips: NDArray[np.void], start: float | None, end: float | None) -> NDArray[np.float64]:
    """The seconds that each clip shares with a label. None is the file's own start or end."""
    overlap = np.minimum(clips["end"], np.inf if end is None else end) - np.maximum(clips["start"], start or 0)
    is_photo = clips["start"] == clips["end"]
    overlap[is_photo & (overlap == 0)] = 1  # a photo has no length
    return np.asarray(overlap)
