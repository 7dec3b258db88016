"""Where a clip is, in terms that outlive a new analysis: the file's hash, the time and the face's box."""

from typing import NamedTuple

import numpy as np

from personsearch.face.tracks import overlap
from personsearch.indexing.contents import Contents
from personsearch.indexing.records import VECTORS


class Place(NamedTuple):
    hash: str
    start: float
    end: float
    moment: float | None = None  # of the poster, which is the face that the user judged
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None


def place_of(contents: Contents, clip: int) -> Place:
    content, row = contents.files["hash"].iat[contents.file[clip]], contents.clips[clip]
    place = Place(str(content), float(row["start"]), float(row["end"]))
    if content == VECTORS or row["track"] < 0:
        return place
    track = contents.tracks[clip]
    return Place(*place[:3], float(track["moment"]), *track["box"].tolist())


def clip_at(contents: Contents, place: Place) -> int | None:
    """The clip that is now at `place`, or None if there is no telling."""
    files = contents.files
    row = int(files["hash"].searchsorted(place.hash))
    if row == len(files) or files["hash"].iat[row] != place.hash:
        return None
    if place.hash == VECTORS:
        return int(place.start)
    first, count = files[["first", "clips"]].to_numpy()[row]
    clips, tracks = contents.clips[first : first + count], contents.tracks[first : first + count]
    shared = np.minimum(clips["end"], place.end) - np.maximum(clips["start"], place.start)
    spanned = np.maximum(clips["end"], place.end) - np.minimum(clips["start"], place.start)
    fit = (shared + 1e-3) / (spanned + 1e-3)  # a photo has no length
    best, found = 0.0, None
    for index in np.flatnonzero(fit > 0):
        track = tracks[index]
        if place.moment is None or clips["track"][index] < 0:
            score = (
                fit[index] * (1.0 if place.moment is None and clips["track"][index] < 0 else 0.1) * (fit[index] > 0.5)
            )
        else:
            same_face = overlap(track["box"], np.array(place[4:], float))
            was_shown = track["start"] - 0.5 <= place.moment <= track["end"] + 0.5
            score = (1 + fit[index]) * same_face * (same_face > 0.1 and (was_shown or fit[index] > 0.9))
        if score > best:
            best, found = score, int(first + index)
    return found
