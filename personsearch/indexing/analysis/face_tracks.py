"""The picture of a stretch of a file, as shots and face tracks."""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from personsearch import media
from personsearch.face import lips, shots, tracks
from personsearch.face.template import best_frames
from personsearch.indexing.analysis.face_detections import Chain, Detection, FaceFinder
from personsearch.indexing.analysis.track_purity import one_person_each, resemblance
from personsearch.indexing.records import CELLS, GRID, TICKS, Findings, Track, Vector, unit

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
    brightness: Vector  # (ticks, CELLS)
    end: float  # of what could be decoded


def track_faces(source: media.Source, piece: Findings, duration: float, finder: FaceFinder, read_lips: bool) -> Footage:
    """Find the cuts and follow every face between `piece.start` and `piece.end`."""
    chains: list[Chain] = []
    live: list[Chain] = []  # those that the next look may continue
    times, thumbnails, stills, looks = [], [], [], list[float]()
    brightness: list[Vector] = []
    mouths: list[lips.Mouth] = []  # of the faces of the latest look
    rate, looked = lips.RATE if read_lips else TICKS, 0
    # A few ticks beyond each edge show whether there is a cut right at it.
    for frame in media.frames(source, rate, max(0.0, piece.start - MARGIN), piece.end + MARGIN, rate // TICKS):
        if mouths and frame.time < piece.end:
            grey = frame.turned(finder.quarters).picture.grey()
            for mouth in mouths:
                mouth.follow(grey, frame.time - frame.age)
        if round(frame.time * rate) % (rate // TICKS):
            continue
        times.append(frame.time)
        thumbnails.append(thumbnail := frame.thumbnail())
        inside = piece.start <= frame.time and (frame.time < piece.end or not duration)
        if inside:
            brightness.append(_by_cell(thumbnail))
        if not inside or round(frame.time * TICKS) % FACE_EVERY or np.ptp(thumbnail) < 4:
            continue
        live = [chain for chain in live if frame.time - chain[-1].time <= tracks.LONGEST_GAP]
        detections = finder.find(frame, live, not looks or shots.may_cut(thumbnails[max(0, looked - 1) :]))
        for detection, chain in detections:
            if chain is not None:
                chain.append(detection)
        if new := [[detection] for detection, chain in detections if chain is None]:
            # A new face may be a lost one that has moved. If that came back too, one person would seem to be two.
            live = [chain for chain in live if chain[-1].time == frame.time] + new
            chains += new
        looked = len(thumbnails) - 1
        if read_lips:
            mouths = [_mouth(detection, frame) for detection, _ in detections]
        if not detections:
            stills.append((frame.time, media.jpeg(frame.image(192), 70)))
        looks.append(frame.time)
    changes = shots.find_cuts(times, thumbnails, duration)
    cuts = [time for time, size in changes.items() if size >= shots.SURE_CHANGE or _faces_change(chains, time, finder)]
    runs = [
        run
        for chain in chains
        for _, shot in groupby(chain, lambda detection: bisect(cuts, detection.time))
        for run in one_person_each(list(shot), finder)
        if not _is_stray(run, cuts, looks)
    ]
    found = [_track(run, cuts) for run in runs]
    own_cuts = [time for time in cuts if piece.start <= time < piece.end]
    end = times[-1] + 1 / TICKS if times else 0.0
    return Footage(own_cuts, found, stills, np.array(brightness, np.float32).reshape(-1, CELLS), end)


def _by_cell(thumbnail: NDArray[np.uint8]) -> Vector:
    height, width = thumbnail.shape
    cells = thumbnail.reshape(GRID, height // GRID, GRID, width // GRID)
    return np.asarray(cells.mean(axis=(1, 3), dtype=np.float32).ravel())


def _mouth(detection: Detection, frame: media.Frame) -> lips.Mouth:
    """Start to follow the face's mouth. What is measured goes to the detection."""
    grey = frame.turned(detection.quarters).picture.grey()
    mouth = lips.Mouth(detection.face, detection.size, grey, frame.time - frame.age)
    detection.jaw = mouth.jaw
    return mouth


def _faces_change(chains: list[Chain], time: float, finder: FaceFinder) -> bool:
    """Whether a face comes, goes or turns into another at `time`. If none does, a small change was only movement."""
    pairs: list[tuple[Detection, Detection]] = []
    for chain in chains:
        before = [detection for detection in chain if time - NEAR <= detection.time < time]
        after = [detection for detection in chain if time <= detection.time < time + NEAR]
        if bool(before) != bool(after):
            return True
        pairs += zip(before[-1:], after[:1], strict=True)
    for one, other in pairs:
        vector, other_vector = finder.encode(one), finder.encode(other)
        likeness = resemblance(one, other, 1) if vector is None or other_vector is None else vector @ other_vector
        if likeness < SAME_TAKE:
            return True
    return False


def _is_stray(run: Chain, cuts: list[float], looks: list[float]) -> bool:
    """A face found once in a long shot is taken for a false one."""
    shot = bisect(cuts, run[0].time)
    return len(run) == 1 and run[0].face.confidence < 0.85 and sum(bisect(cuts, time) == shot for time in looks) > 10


def _track(run: Chain, cuts: list[float]) -> Track:
    best = max(run, key=lambda detection: (not detection.face.occluded, detection.quality, detection.face.confidence))
    aligned = [(detection.aligned_on, detection.template) for detection in run if detection.aligned_on is not None]
    chosen = best_frames([face for face, _ in aligned], MOST_TEMPLATES) if aligned else []
    encoded = [(each.quality * each.strength**2, each.vector) for each in run if each.vector is not None]
    shot, half_step = bisect(cuts, run[0].time), FACE_EVERY / TICKS / 2
    shot_start, shot_end = [0.0, *cuts, np.inf][shot : shot + 2]
    last_frame = shot_end - 1 / TICKS / 2  # the cut lies between two ticks, and a step across it is no jaw's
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
        confidence=float(np.quantile([detection.face.confidence for detection in run], 0.75)),
        jaw=[step for detection in run for step in detection.jaw if step[0] <= last_frame],
    )
