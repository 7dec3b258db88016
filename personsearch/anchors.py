"""Where a clip is, in terms that outlive a new analysis: the file's hash, the time and the face's box."""

from typing import NamedTuple

import numpy as np

from personsearch.face.tracks import overlap
from personsearch.indexing.records import VECTORS
from personsearch.indexing.store.contents import Contents


class Anchor(NamedTuple):
    hash: str
    start: float
    end: float
    moment: float | None = None  # of the poster, which is the face that the user judged
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None


def anchor_of(contents: Contents, clip: int) -> Anchor:
    content, row = contents.files["hash"].iat[contents.file[clip]], contents.clips[clip]
    anchor = Anchor(str(content), float(row["start"]), float(row["end"]))
    if content == VECTORS or row["track"] < 0:
        return anchor
    track = contents.tracks[clip]
    return Anchor(*anchor[:3], float(track["moment"]), *track["box"].tolist())


def clips_at(contents: Contents, anchor: Anchor, by_time: bool | None = None) -> list[int]:
    """The clips that are now at `anchor`, the best first.

    An example needs its face to be there. A mark says whether it goes `by_time` alone, as one on a voice does; if not,
    it still reaches a file's only clip, which stands for all its shots.
    """
    ids = contents.clips_of(anchor.hash)
    if not len(ids) or anchor.hash == VECTORS:
        return [int(anchor.start)] if len(ids) else []
    clips, tracks = contents.clips[ids], contents.tracks[ids]
    shared = np.minimum(clips["end"], anchor.end) - np.maximum(clips["start"], anchor.start) + 1e-3  # a photo has none
    lengths, length = clips["end"] - clips["start"] + 1e-3, anchor.end - anchor.start + 1e-3
    fit, faceless = shared / (lengths + length - shared), clips["track"] < 0
    score = fit * (shared > np.minimum(lengths, length) / 2) * np.where(faceless & (anchor.moment is None), 1, 0.1)
    if anchor.moment is not None:
        for index in np.flatnonzero((fit > 0) & ~faceless):
            track = tracks[index]
            same_face = overlap(track["box"], np.array(anchor[4:], float))
            together = min(track["end"], anchor.end) - max(track["start"], anchor.start)
            slack = 0.5 if together > 0.1 else 1e-3  # but not across a cut, where another face may take its place
            was_shown = track["start"] - slack <= anchor.moment <= track["end"] + slack
            if same_face > 0.1 and (was_shown or fit[index] > 0.5):
                score[index] = (1 + fit[index]) * same_face
            elif by_time is None or (not by_time and (was_shown or len(ids) > 1)):
                score[index] = 0
    if score[best := score.argmax()] <= 0:
        return []
    rest = (clips["track"] == clips["track"][best]) & (shared > lengths / 2) & (fit[best] < 0.999)
    return list(dict.fromkeys([ids[best], *np.array(ids)[rest].tolist()]))
