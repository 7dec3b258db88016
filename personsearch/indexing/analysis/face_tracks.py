"""The picture of a stretch of a file, as shots and face tracks."""

import math
from bisect import bisect
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from personsearch import media
from personsearch.face import lips, shots, tracks
from personsearch.face.template import best_frames, stretch
from personsearch.indexing.analysis.face_detections import Chain, Detection, FaceFinder
from personsearch.indexing.records import Findings, Track, unit

TICKS = 6  # looks a second for a cut
FACE_EVERY = 3  # ticks, so two looks a second for faces
MOST_TEMPLATES = 24  # per track
MARGIN = 2.5 / TICKS
NEAR = 1.1  # seconds: two looks
SAME_TAKE = 0.55  # correlation of a face with itself a moment later, by any descriptor
FAMILIAR, UNLIKE = 0.6, 0.3  # correlations of two templates: one says what the other does; they may be two people's
ANOTHER = 0.4  # the cosine under which two vectors of one run may be


@dataclass
class Footage:
    cuts: list[float]
    tracks: list[Track]
    mouths: list[list[lips.Step]]  # by track
    stills: list[tuple[float, bytes]]
    end: float  # of what could be decoded


def track_faces(source: media.Source, piece: Findings, duration: float, finder: FaceFinder, read_lips: bool) -> Footage:
    """Find the cuts and follow every face between `piece.start` and `piece.end`."""
    chains: list[Chain] = []
    times, thumbnails, stills, looks = [], [], [], list[float]()
    shown: list[Detection] = []
    rate, looked = lips.RATE if read_lips else TICKS, 0
    # A few ticks beyond each edge show whether there is a cut right at it.
    for frame in media.frames(source, rate, max(0.0, piece.start - MARGIN), piece.end + MARGIN, rate // TICKS):
        if read_lips and frame.time < piece.end:
            _keep_mouths(shown, frame)
        if round(frame.time * rate) % (rate // TICKS):
            continue
        times.append(frame.time)
        thumbnails.append(thumbnail := frame.thumbnail())
        inside = piece.start <= frame.time and (frame.time < piece.end or not duration)
        if not inside or round(frame.time * TICKS) % FACE_EVERY or np.ptp(thumbnail) < 4:
            continue
        live = [chain for chain in chains if frame.time - chain[-1].time <= tracks.LONGEST_GAP]
        detections = finder.find(frame, live, not looks or shots.may_cut(thumbnails[max(0, looked - 1) :]))
        for detection, chain in detections:
            if chain is None:
                chains.append([detection])
            else:
                chain.append(detection)
        shown, looked = [detection for detection, _ in detections], len(thumbnails) - 1
        if read_lips:
            _keep_mouths(shown, frame)
        if not detections:
            stills.append((frame.time, media.jpeg(frame.image(192), 70)))
        looks.append(frame.time)
    changes = shots.find_cuts(times, thumbnails, duration)
    cuts = [time for time, size in changes.items() if size >= shots.SURE_CHANGE or _faces_change(chains, time, finder)]
    runs = [
        run
        for chain in chains
        for _, shot in groupby(chain, lambda detection: bisect(cuts, detection.time))
        for run in _one_person_each(list(shot), finder)
        if not _is_stray(run, cuts, looks)
    ]
    found, mouths = [_track(run, cuts) for run in runs], [_mouths(run, cuts) for run in runs]
    own_cuts = [time for time in cuts if piece.start <= time < piece.end]
    return Footage(own_cuts, found, mouths, stills, times[-1] + 1 / TICKS if times else 0.0)


def _keep_mouths(shown: list[Detection], frame: media.Frame) -> None:
    if shown:
        grey = frame.turned(shown[0].quarters).picture.grey()
        for detection in shown:
            detection.mouths.append((frame.time - frame.age, lips.mouth_patch(grey, detection.upright_box)))


def _mouths(run: Chain, cuts: list[float]) -> list[lips.Step]:
    shot, steps = bisect(cuts, run[0].time), (step for detection in run for step in pairwise(detection.mouths))
    return [(time, before, after) for (_, before), (time, after) in steps if bisect(cuts, time) == shot]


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
        if (
            _resemblance(one, other, 1) if vector is None or other_vector is None else vector @ other_vector
        ) < SAME_TAKE:
            return True
    return False


def _resemblance(one: Detection, other: Detection, unknown: float) -> float:
    """The correlation of their templates, or `unknown` where the paper's detector gave none."""
    if one.template is None or other.template is None:
        return unknown
    first, second = stretch(np.array([one.template, other.template])).reshape(2, -1)
    return float(unit(first - first.mean()) @ unit(second - second.mean()))


def _one_person_each(run: Chain, finder: FaceFinder) -> list[Chain]:
    """Encode the faces that add something: the best of every few if it looks new, and all where those disagree."""
    count = max(2, math.ceil(math.sqrt(len(run) / 2) - 0.25))  # in a short shot, a second look adds the most
    spans = np.array_split(np.arange(len(run)), min(count, len(run)))
    best = [max(span, key=lambda at: (run[at].vector is not None, run[at].quality)) for span in spans]
    chosen = [max(best, key=lambda at: run[at].quality)]
    ends = [0, len(run) - 1]  # or a dissolve near one of them would go unseen
    for candidates, new in [(best, FAMILIAR), (ends, UNLIKE)]:
        for at in candidates:
            if max(_resemblance(run[at], run[other], 0) for other in chosen) < new:
                chosen.append(at)
    vectors = {at: finder.encode(run[at]) for at in sorted(chosen)}
    for (first, one), (last, other) in pairwise(vectors.items()):
        if one is not None and other is not None and one @ other < ANOTHER:
            for detection in run[max(0, first - 1) : last + 2]:
                finder.encode(detection)
    return _divided(run)


def _divided(run: Chain) -> list[Chain]:
    encoded = [(index, detection.vector) for index, detection in enumerate(run) if detection.vector is not None]
    split = tracks.identity_change(np.array([vector for _, vector in encoded])) if encoded else None
    return [run] if split is None else _divided(run[: encoded[split][0]]) + _divided(run[encoded[split][0] :])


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
    )
