"""Where a clip is, in terms that outlive a new analysis and a new file: the recording, the time and the face's box."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from personsearch.face.tracks import overlap
from personsearch.indexing.records import VECTORS, Box
from personsearch.indexing.store import recordings
from personsearch.indexing.store.contents import Contents

Sought = Literal["example", "face", "voice"]

INSTANT = 1e-3  # seconds that a photo is taken to last
SAME_BOX = 0.1  # the overlap from which two boxes are one face, which may move about
LOOK = 0.5  # seconds between two looks for faces, by which another analysis may start or end a track elsewhere
BRIEF = 0.1  # seconds: a track that shares less than this with a place only touches it
BY_TIME_ALONE = 0.1  # what a clip counts for that has the right time, where another may have the face too


@dataclass(frozen=True)
class Place:
    recording: str
    start: float
    end: float
    moment: float | None = None  # of the poster, which is the face that the user judged
    box: Box | None = None

    @classmethod
    def from_row(cls, recording: str, start: float, end: float, moment: float | None, *box: Any) -> Self:
        return cls(recording, start, end, moment, None if moment is None else box)

    def as_row(self) -> tuple[object, ...]:
        return self.recording, self.start, self.end, self.moment, *(self.box or [None] * 4)


def place_of(contents: Contents, clip: int) -> Place:
    return place_in(recordings.register(contents.database, contents.hash_of(clip)), contents, clip)


def place_in(version: recordings.Version, contents: Contents, clip: int) -> Place:
    """`version` is what the clip's file holds."""
    row = contents.clips[clip]
    place = Place(version.recording, float(row["start"]) + version.shift, float(row["end"]) + version.shift)
    if version.hash == VECTORS or row["track"] < 0:
        return place
    track = contents.tracks[clip]
    return replace(place, moment=float(track["moment"]) + version.shift, box=tuple(track["box"].tolist()))


def clips_at(contents: Contents, place: Place, sought: Sought) -> list[int]:
    """The clips that are now at `place`, the best first.

    An `example` needs its face to be there. A mark on a `face` also reaches a file's only clip, which stands for all
    its shots. One on a `voice` goes by the time alone if the face is not there.
    """
    found: list[int] = []
    for version in recordings.versions_of(contents.database, place.recording):
        if not len(ids := np.array(contents.clips_of(version.hash), np.intp)):
            continue
        if version.hash == VECTORS:  # where a clip's time is its id
            return [int(place.start)]
        duration = float(contents.files["duration"].iat[contents.file[ids[0]]])
        if within := _within_file(place, version.shift, duration):
            found += ids[_best_clips(contents.clips[ids], contents.tracks[ids], within, sought)].tolist()
    return found


def _within_file(place: Place, shift: float, duration: float) -> Place | None:
    """The place in the seconds of a file that may have been trimmed. None if next to nothing is left of it."""
    start, end = max(place.start - shift, 0), min(place.end - shift, duration)
    if end - start < min(recordings.PADDING, (place.end - place.start) / 2):
        return None
    moment = None if place.moment is None else min(max(place.moment - shift, 0), duration)
    return replace(place, start=start, end=end, moment=moment)


def _best_clips(clips: NDArray[np.void], tracks: NDArray[np.void], place: Place, sought: Sought) -> list[int]:
    """Rows of one file's `clips`: the best at the place, and then the others that its track has been divided into."""
    lengths, length = clips["end"] - clips["start"] + INSTANT, place.end - place.start + INSTANT
    shared = np.minimum(clips["end"], place.end) - np.maximum(clips["start"], place.start) + INSTANT
    fit = shared / (lengths + length - shared)
    has_face = clips["track"] >= 0
    score = fit * (shared > np.minimum(lengths, length) / 2) * np.where(has_face | bool(place.box), BY_TIME_ALONE, 1)

    for row in np.flatnonzero((fit > 0) & has_face) if place.box else ():
        same_box, was_shown = overlap(tracks["box"][row], np.array(place.box)), _was_shown(tracks[row], place)
        if same_box > SAME_BOX and (was_shown or fit[row] > 0.5):
            score[row] = (1 + fit[row]) * same_box
        elif sought == "example" or (sought == "face" and (was_shown or len(clips) > 1)):
            score[row] = 0  # it shows someone else

    best = int(score.argmax())
    if score[best] <= 0:
        return []
    is_whole_place = fit[best] > 1 - INSTANT
    is_part = (clips["track"] == clips["track"][best]) & (shared > lengths / 2) & ~is_whole_place
    return list(dict.fromkeys([best, *np.flatnonzero(is_part).tolist()]))


def _was_shown(track: np.void, place: Place) -> bool:
    """Whether the track was on screen at the place's moment."""
    together = min(track["end"], place.end) - max(track["start"], place.start)
    slack = LOOK if together > BRIEF else INSTANT  # but not across a cut, where another face may take its place
    return bool(track["start"] - slack <= place.moment <= track["end"] + slack)
