"""The people who are only in the later pictures of an animation, a scan of several pages or a motion photo.

Such a file stays a photo, with one face for each person in it. A face's `moment` is the number of its picture.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from personsearch import media
from personsearch.face.template import stretch
from personsearch.indexing.analysis.face_tracks import SURE_CONFIDENCE
from personsearch.indexing.analysis.track_purity import FAMILIAR
from personsearch.indexing.records import Track, unit

SAME_PERSON = 0.4  # a cosine: of two people, 99 pairs in 100 are under 0.32


def newcomers(path: Path, known: list[Track], faces_in: Callable[[media.Source], list[Track]]) -> list[Track]:
    """The first clear face of everyone who is not among the `known` of the first picture."""
    new: list[Track] = []
    for number, picture in media.later_pictures(path):
        earlier = [*known, *new]
        for track in faces_in(picture):
            is_clear = track.vector is None or track.confidence >= SURE_CONFIDENCE or not earlier
            if is_clear and not any(_are_one(track, other) for other in earlier):
                new.append(replace(track, moment=float(number)))
    return new


def _are_one(one: Track, other: Track) -> bool:
    """By their vectors, or by their templates where the recipe has no encoder."""
    if one.vector is not None and other.vector is not None:
        return bool(unit(one.vector) @ unit(other.vector) >= SAME_PERSON)
    first, second = stretch(np.array([one.templates[0], other.templates[0]])).reshape(2, -1)
    return bool(unit(first - first.mean()) @ unit(second - second.mean()) >= FAMILIAR)
