"""Aligned colour faces for a user's own encoder. The index keeps none, so they are cut from the recording again."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from personsearch import media
from personsearch.face.neural import CROP, FaceDetector, align_crop
from personsearch.face.tracks import overlap
from personsearch.features.excerpts import FRAME_RATE, MOST_FRAMES, FacePlace
from personsearch.indexing.analysis.face_detections import VIDEO_SIDE, Detection, FaceFinder
from personsearch.indexing.records import TICKS
from personsearch.paths import remembered_hash

SAME_PLACE = 0.2  # the intersection over union with a track's usual box, from which a face is that track's


def cut_crops(path: Path, tracks: Sequence[FacePlace], detector: Path | None) -> NDArray[np.uint8]:
    """(faces, 112, 112, 3), the best first: the faces of these `tracks`, as indexing hands them to its encoder."""
    found = [each for track in tracks for each in _of_track(path, track, detector)]
    best = sorted(found, key=lambda quality_and_crop: -quality_and_crop[0])[:MOST_FRAMES]
    return np.array([crop for _, crop in best], np.uint8).reshape(-1, CROP, CROP, 3)


def _of_track(path: Path, track: FacePlace, detector: Path | None) -> list[tuple[float, NDArray[np.uint8]]]:
    """Each face with its quality."""
    is_photo = track.start == track.end
    neural = (_loaded(detector, remembered_hash(detector)), None) if detector else None
    finder = FaceFinder("" if detector else "components", neural, is_photo)
    # The frames are some of those that indexing looked at, so that a face which it found is found again.
    looks = (track.end - track.start) * FRAME_RATE
    rate = FRAME_RATE / (1 + int(looks // MOST_FRAMES))
    crops = []
    for frame in media.frames(path, rate, track.start, track.end + 1 / TICKS / 2):
        detections = [detection for detection, _ in finder.find(frame, chains=[], after_cut=True)]
        nearest = max(detections, key=lambda detection: overlap(detection.box, track.box), default=None)
        if nearest and overlap(nearest.box, track.box) >= SAME_PLACE:
            crops.append((nearest.quality, finder.crop(nearest) if detector else _on_pupils(frame, nearest)))
    return crops


def _on_pupils(frame: media.Frame, detection: Detection) -> NDArray[np.uint8]:
    """The paper's detector finds no other landmarks."""
    return align_crop(frame.image(VIDEO_SIDE), detection.face.pupils)


@lru_cache(maxsize=1)
def _loaded(detector: Path, content: str) -> FaceDetector:
    """The hash of its `content` is there for the cache, since the file may be replaced."""
    return FaceDetector(detector)
