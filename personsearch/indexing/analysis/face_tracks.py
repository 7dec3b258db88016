"""The picture of a stretch of a file, as shots and face tracks."""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from personsearch import media
from personsearch.face import lips, shots, tracks
from personsearch.face.template import best_frames, stretch
from personsearch.indexing.analysis.face_detections import Detection, FaceFinder
from personsearch.indexing.records import Findings, Track, unit

TICKS = 6  # looks a second for a cut
FACE_EVERY = 3  # ticks, so two looks a second for faces
MOST_TEMPLATES = 24  # per track
MARGIN = 2.5 / TICKS
NEAR = 1.1  # seconds: two looks
SAME_TAKE = 0.55  # correlation of a face with itself a moment later, by any descriptor


@dataclass
class Footage:
    cuts: list[float]
    tracks: list[Track]
    stills: list[tuple[float, bytes]]
    end: float  # of what could be decoded


def track_faces(path: Path, piece: Findings, duration: float, finder: FaceFinder, read_lips: bool) -> Footage:
    """Find the cuts and follow every face between `piece.start` and `piece.end`."""
    chains: list[list[Detection]] = []
    times, thumbnails, stills, looks = [], [], [], []
    last_look = last_frame = None
    shown: list[Detection] = []
    rate = lips.RATE if read_lips else TICKS
    # A few ticks beyond each edge show whether there is a cut right at it.
    for frame in media.frames(path, rate, max(0.0, piece.start - MARGIN), piece.end + MARGIN):
        if read_lips and last_frame and frame.time < piece.end:
            _read_lips(shown, last_frame, frame)
        last_frame = frame
        if round(frame.time * rate) % (rate // TICKS):
            continue
        times.append(frame.time)
        thumbnails.append(thumbnail := frame.thumbnail())
        inside = piece.start <= frame.time and (frame.time < piece.end or not duration)
        if not inside or round(frame.time * TICKS) % FACE_EVERY or np.ptp(thumbnail) < 4:
            continue
        new_scene = last_look is None or shots.change(last_look, thumbnail) > shots.LEAST_CHANGE
        last_look = thumbnail
        live = [chain for chain in chains if frame.time - chain[-1].time <= tracks.LONGEST_GAP]
        detections = finder.find(frame, live, new_scene)
        for detection, chain in detections:
            if chain is None:
                chains.append([detection])
            else:
                chain.append(detection)
        shown = [detection for detection, _ in detections]
        if not detections:
            stills.append((frame.time, media.jpeg(frame.image(192), 70)))
        looks.append(frame.time)
    for chain in chains:
        finder.encode(chain)  # or a dissolve near its end would go unseen
    changes = shots.find_cuts(times, thumbnails, duration)
    cuts = [time for time, size in changes.items() if size >= shots.SURE_CHANGE or _faces_change(chains, time)]
    found = [
        _track(run, cuts)
        for chain in chains
        for _, shot in groupby(chain, lambda detection: bisect(cuts, detection.time))
        for run in _one_person_each(list(shot))
        if not _is_stray(run, cuts, looks)
    ]
    own_cuts = [time for time in cuts if piece.start <= time < piece.end]
    return Footage(own_cuts, found, stills, times[-1] + 1 / TICKS if times else 0.0)


def _read_lips(shown: list[Detection], before: media.Frame, now: media.Frame) -> None:
    pictures = [frame.turned(shown[0].quarters).picture.grey() for frame in (before, now)] if shown else []
    for detection in shown:
        detection.jaw.append(
            (now.time, lips.jaw_drop(*(lips.mouth_patch(grey, detection.upright_box) for grey in pictures)))
        )


def _faces_change(chains: list[list[Detection]], time: float) -> bool:
    """Whether a face comes, goes or turns into another at `time`. If none does, a small change was only movement."""
    for chain in chains:
        before = [detection for detection in chain if time - NEAR <= detection.time < time]
        after = [detection for detection in chain if time <= detection.time < time + NEAR]
        if (before or after) and not (before and after and _similarity(before[-1], after[0], chain) >= SAME_TAKE):
            return True
    return False


def _similarity(before: Detection, after: Detection, chain: list[Detection]) -> float:
    earlier = [
        detection.vector for detection in chain if detection.time <= before.time and detection.vector is not None
    ]
    if earlier and after.vector is not None:
        return float(earlier[-1] @ after.vector)
    if before.template is None or after.template is None:
        return 1.0
    one, other = stretch(np.array([before.template, after.template])).reshape(2, -1)
    return float(unit(one - one.mean()) @ unit(other - other.mean()))


def _one_person_each(run: list[Detection]) -> list[list[Detection]]:
    encoded = [(index, detection.vector) for index, detection in enumerate(run) if detection.vector is not None]
    split = tracks.identity_change(np.array([vector for _, vector in encoded])) if encoded else None
    if split is None:
        return [run]
    return _one_person_each(run[: encoded[split][0]]) + _one_person_each(run[encoded[split][0] :])


def _is_stray(run: list[Detection], cuts: list[float], looks: list[float]) -> bool:
    """A face found once in a long shot, or a scrap that was never encoded, is taken for a false one."""
    if run[0].face.landmarks is not None and all(detection.vector is None for detection in run):
        return True
    shot = bisect(cuts, run[0].time)
    return len(run) == 1 and run[0].face.confidence < 0.85 and sum(bisect(cuts, time) == shot for time in looks) > 10


def _track(run: list[Detection], cuts: list[float]) -> Track:
    best = max(run, key=lambda detection: (not detection.face.occluded, detection.quality, detection.face.confidence))
    aligned = [(detection.aligned_on, detection.template) for detection in run if detection.aligned_on is not None]
    chosen = best_frames([face for face, _ in aligned], MOST_TEMPLATES) if aligned else []
    encoded = [(each.quality * each.strength**2, each.vector) for each in run if each.vector is not None]
    shot, half_step = bisect(cuts, run[0].time), FACE_EVERY / TICKS / 2
    shot_start, shot_end = [0.0, *cuts, np.inf][shot : shot + 2]
    x, y, width, height = np.median([detection.box for detection in run], axis=0).tolist()
    return Track(
        start=max(shot_start, run[0].time - half_step),
        end=min(shot_end, run[-1].time + half_step),
        moment=best.time,
        box=(x, y, width, height),
        first_box=run[0].box,
        last_box=run[-1].box,
        quality=float(np.quantile([detection.quality for detection in run], 0.75)),
        templates=np.array([aligned[index][1] for index in chosen], np.uint8).reshape(-1, 40, 30),
        vector=unit(np.sum([weight * vector for weight, vector in encoded], axis=0)) * len(run) if encoded else None,
        poster=best.poster(),
        strength=float(np.nanquantile([detection.strength for detection in run], 0.75)) if encoded else np.nan,
        jaw=[(time, drop) for detection in run for time, drop in detection.jaw if time < shot_end],
    )
