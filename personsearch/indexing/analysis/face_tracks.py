"""The picture of a stretch of a file, as shots and face tracks.

At every *tick* a thumbnail is taken, to find the cuts with. At every third tick there is a *look* for faces, and the
detections at one place form a *chain*. The chains are then divided at the cuts, and wherever the person changes, into
*runs*. Each run becomes a track.
"""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from personsearch import media
from personsearch.face import lips, shots, tracks
from personsearch.face.template import SHAPE, best_frames
from personsearch.indexing.analysis.face_detections import Chain, Detection, FaceFinder
from personsearch.indexing.analysis.track_purity import one_person_each, resemblance
from personsearch.indexing.records import CELLS, GRID, TICKS, Findings, Track, Vector, unit

FACE_EVERY = 3  # ticks, so two looks a second for faces
MOST_TEMPLATES = 24  # per track
MARGIN = 2.5 / TICKS  # seconds read beyond each edge of a chunk, to show whether there is a cut right at it
NEAR = 1.1  # seconds: two looks
SAME_TAKE = 0.55  # correlation of a face with itself a moment later, by any descriptor
BLANK_RANGE = 4  # grey levels: a thumbnail that spans fewer is not searched for faces
STILL_SIDE = 192  # pixels, of the poster of a look that finds no face
STILL_QUALITY = 70  # of that poster's JPEG
SURE_CONFIDENCE = 0.85  # the detector's, from which a face counts even if it is found only once
LONG_SHOT = 10  # looks
TRACK_QUANTILE = 0.75  # of its detections' quality, strength and confidence, that stands for a track


@dataclass
class Footage:
    cuts: list[float]
    tracks: list[Track]
    stills: list[tuple[float, bytes]]
    brightness: Vector  # (ticks, CELLS)
    end: float  # of what could be decoded


class _Follower:
    """Links the faces of one look after another into chains."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self.chains: list[Chain] = []
        self.looks: list[float] = []  # their times
        self._live: list[Chain] = []  # those that the next look may continue

    def look(self, frame: media.Frame, after_cut: bool) -> list[Detection]:
        self.looks.append(frame.time)
        self._live = [chain for chain in self._live if frame.time - chain[-1].time <= tracks.LONGEST_GAP]
        found = self._finder.find(frame, self._live, after_cut)
        new_chains = []
        for detection, chain in found:
            if chain is None:
                new_chains.append([detection])
            else:
                chain.append(detection)
        if new_chains:
            # A new face may be a lost one that has moved. If that came back too, one person would seem to be two.
            continued = [chain for chain in self._live if chain[-1].time == frame.time]
            self._live = continued + new_chains
            self.chains += new_chains
        return [detection for detection, _ in found]


def track_faces(source: media.Source, chunk: Findings, duration: float, finder: FaceFinder, read_lips: bool) -> Footage:
    """Find the cuts and follow every face between `chunk.start` and `chunk.end`."""
    follower = _Follower(finder)
    times: list[float] = []  # by tick
    thumbnails: list[NDArray[np.uint8]] = []  # by tick
    brightness: list[Vector] = []  # by tick, without the margins
    stills: list[tuple[float, bytes]] = []
    mouths: list[lips.Mouth] = []  # of the faces of the latest look
    tick_of_last_look = 0
    rate = lips.RATE if read_lips else TICKS  # frames a second
    frames_per_tick = rate // TICKS

    for frame in media.frames(source, rate, max(0.0, chunk.start - MARGIN), chunk.end + MARGIN, frames_per_tick):
        if mouths and frame.time < chunk.end:
            grey = frame.turned(finder.quarters).picture.grey()
            for mouth in mouths:
                mouth.follow(grey, frame.time - frame.age)

        is_tick = round(frame.time * rate) % frames_per_tick == 0
        if not is_tick:
            continue
        thumbnail = frame.thumbnail()
        times.append(frame.time)
        thumbnails.append(thumbnail)

        in_chunk = chunk.start <= frame.time and (frame.time < chunk.end or not duration)  # a photo has no duration
        if not in_chunk:
            continue
        brightness.append(_by_cell(thumbnail))

        is_look = round(frame.time * TICKS) % FACE_EVERY == 0
        if not is_look or np.ptp(thumbnail) < BLANK_RANGE:
            continue
        after_cut = not follower.looks or shots.may_cut(thumbnails[max(0, tick_of_last_look - 1) :])
        detections = follower.look(frame, after_cut)
        tick_of_last_look = len(thumbnails) - 1
        if read_lips:
            mouths = [_mouth(detection, frame) for detection in detections]
        if not detections:
            stills.append((frame.time, media.jpeg(frame.image(STILL_SIDE), STILL_QUALITY)))

    cuts = [
        time
        for time, size in shots.find_cuts(times, thumbnails, duration).items()
        if size >= shots.SURE_CHANGE or _faces_change(follower.chains, time, finder)
    ]
    runs = _runs(follower.chains, cuts, finder)
    return Footage(
        cuts=[time for time in cuts if chunk.start <= time < chunk.end],
        tracks=[_track(run, cuts) for run in runs if not _is_stray(run, cuts, follower.looks)],
        stills=stills,
        brightness=np.array(brightness, np.float32).reshape(-1, CELLS),
        end=times[-1] + 1 / TICKS if times else 0.0,
    )


def _runs(chains: list[Chain], cuts: list[float], finder: FaceFinder) -> list[Chain]:
    """The chains, divided at the cuts and wherever the person changes."""
    runs = []
    for chain in chains:
        for _, in_one_shot in groupby(chain, lambda detection: bisect(cuts, detection.time)):
            runs += one_person_each(list(in_one_shot), finder)
    return runs


def _by_cell(thumbnail: NDArray[np.uint8]) -> Vector:
    """The mean brightness of each cell of the grid."""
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
        if before:
            pairs.append((before[-1], after[0]))
    return any(_differ(one, other, finder) for one, other in pairs)


def _differ(one: Detection, other: Detection, finder: FaceFinder) -> bool:
    """By their vectors, or by their templates where the recipe has no encoder."""
    vector, other_vector = finder.encode(one), finder.encode(other)
    if vector is None or other_vector is None:
        return resemblance(one, other, unknown=1) < SAME_TAKE
    return bool(vector @ other_vector < SAME_TAKE)


def _is_stray(run: Chain, cuts: list[float], looks: list[float]) -> bool:
    """A doubtful face found once in a long shot is taken for a false one."""
    if len(run) > 1 or run[0].face.confidence >= SURE_CONFIDENCE:
        return False
    shot = bisect(cuts, run[0].time)
    looks_in_shot = sum(bisect(cuts, time) == shot for time in looks)
    return looks_in_shot > LONG_SHOT


def _track(run: Chain, cuts: list[float]) -> Track:
    best = max(run, key=lambda detection: (not detection.face.occluded, detection.quality, detection.face.confidence))
    shot = bisect(cuts, run[0].time)
    shot_start, shot_end = [0.0, *cuts, np.inf][shot : shot + 2]
    half_step = FACE_EVERY / TICKS / 2  # seconds: half the way to the next look
    last_frame = shot_end - 1 / TICKS / 2  # the cut lies between two ticks, and a step across it is no jaw's
    jaw = [step for detection in run for step in detection.jaw]
    x, y, width, height = np.median([detection.box for detection in run], axis=0).tolist()
    vector = _summed_vector(run)
    strengths = [detection.strength for detection in run]  # NaN for those that were not encoded
    return Track(
        start=max(shot_start, run[0].time - half_step),
        end=min(shot_end, run[-1].time + half_step),
        moment=best.time,
        box=(x, y, width, height),
        first_box=run[0].box,
        last_box=run[-1].box,
        quality=float(np.quantile([detection.quality for detection in run], TRACK_QUANTILE)),
        templates=_best_templates(run),
        vector=vector,
        poster=best.poster(),
        strength=np.nan if vector is None else float(np.nanquantile(strengths, TRACK_QUANTILE)),
        confidence=float(np.quantile([detection.face.confidence for detection in run], TRACK_QUANTILE)),
        jaw=[(time, drop) for time, drop in jaw if time <= last_frame],
    )


def _best_templates(run: Chain) -> NDArray[np.uint8]:
    """(templates, 40, 30), best first."""
    faces = [detection.aligned_on for detection in run if detection.aligned_on is not None]
    templates = [detection.template for detection in run if detection.aligned_on is not None]
    chosen = best_frames(faces, MOST_TEMPLATES)
    return np.array([templates[index] for index in chosen], np.uint8).reshape(-1, *SHAPE)


def _summed_vector(run: Chain) -> Vector | None:
    """The weighted mean direction of the encoded faces, with the number of looks as its length."""
    weighted = [
        detection.quality * detection.strength**2 * detection.vector
        for detection in run
        if detection.vector is not None
    ]
    return unit(np.sum(weighted, axis=0)) * len(run) if weighted else None
