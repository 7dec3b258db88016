"""Clips: time ranges with at most one face track and one voice turn each."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from personsearch import voice
from personsearch.face import synchrony
from personsearch.indexing.records import CLIP, Findings, Track

NONE = -1
SLACK = 1.0  # seconds: a clip this near to the edge of its shot reaches the edge
SLIVER = 0.4  # seconds: a turn that reaches less far into a shot or a track is not part of it
SHORTEST_REST = 3.0  # seconds: less of a turn than this, beyond a face, stays with that face's clip
AROUND_SPEECH = 0.2  # seconds in which the mouth opens and closes


@dataclass(order=True)
class Clip:
    start: float
    end: float
    track: int = NONE
    turn: int = NONE


def cut(found: Findings, split: str) -> tuple[Findings, NDArray[np.void]]:
    """The clips of a file, with the findings that they refer to. Every file has at least one."""
    if split == "never":
        found = replace(found, tracks=sorted(found.tracks, key=prominence, reverse=True)[:1])
        clips = [Clip(found.start, found.end, 0 if found.tracks else NONE, 0 if found.turns else NONE)]
    else:
        found = replace(found, tracks=sorted(found.tracks, key=lambda track: (track.start, track.box)))
        clips = _by_shot(found) or [Clip(found.start, found.end)]
    rows = np.array([(clip.start, clip.end, clip.track, clip.turn, np.nan, np.nan) for clip in sorted(clips)], CLIP)
    _read_lips(rows, found)
    return found, rows


def prominence(track: Track) -> float:
    """The main face is the one that is largest for longest."""
    return (track.end - track.start + 0.1) * track.box[3]


def _by_shot(found: Findings) -> list[Clip]:
    tracks: dict[int, dict[int, Track]] = defaultdict(dict)
    turns: dict[int, list[Clip]] = defaultdict(list)
    edges = [found.start, *found.cuts, found.end]
    for index, track in enumerate(found.tracks):
        tracks[bisect(found.cuts, (track.start + track.end) / 2)][index] = track
    for index, turn in enumerate(found.turns):
        shots = range(bisect(found.cuts, turn.start), bisect(found.cuts, turn.end) + 1)
        parts = [Clip(max(turn.start, edges[shot]), min(turn.end, edges[shot + 1]), turn=index) for shot in shots]
        longest = max(part.end - part.start for part in parts)
        for shot, part in zip(shots, parts, strict=True):
            if part.end - part.start >= min(SLIVER, longest):
                turns[shot].append(part)
    clips: list[Clip] = []
    for shot, (start, end) in enumerate(pairwise(edges)):
        speakers: list[Clip] = []
        for part in turns[shot]:  # one who speaks wholly within another's turn is heard in a clip without a face
            (clips if speakers and part.end <= speakers[-1].end else speakers).append(part)
        floor = _floor(speakers, start, end)
        faces = [clip for index, track in tracks[shot].items() for clip in _of_track(index, track, floor, start, end)]
        clips += faces + [clip for held in floor for clip in _faceless(held, faces)]
    return clips


def _floor(held: list[Clip], start: float, end: float) -> list[Clip]:
    """When each turn has the floor: its speech, and half of each short pause beside it."""
    for before, after in pairwise(held):
        if after.start - before.end < SHORTEST_REST:
            before.end = after.start = (before.end + after.start) / 2
    if held and held[0].start - start < SHORTEST_REST:
        held[0].start = start
    if held and end - held[-1].end < SHORTEST_REST:
        held[-1].end = end
    return held


def _of_track(index: int, track: Track, floor: list[Clip], shot_start: float, shot_end: float) -> list[Clip]:
    """The track, divided where the speaker changes."""
    start = shot_start if track.start - shot_start < SLACK else track.start
    end = shot_end if shot_end - track.end < SLACK else track.end
    during = [held for held in floor if min(end, held.end) - max(start, held.start) > min(SLIVER, (end - start) / 2)]
    edges = [start, *((before.end + after.start) / 2 for before, after in pairwise(during)), end]
    turns = [held.turn for held in during] or [NONE]
    return [Clip(first, last, index, turn) for (first, last), turn in zip(pairwise(edges), turns, strict=True)]


def _faceless(held: Clip, faces: list[Clip]) -> list[Clip]:
    """Clips for the parts of a turn that no face covers. A short part lengthens the face's clip instead."""
    sharing = sorted(clip for clip in faces if clip.turn == held.turn)
    if not sharing:
        return [held]
    clips, latest = [], None
    for clip in sharing:
        reached = latest.end if latest else held.start
        if clip.start - reached >= SHORTEST_REST:
            clips.append(Clip(reached, clip.start, turn=held.turn))
        else:
            clip.start = min(clip.start, reached)
        latest = clip if latest is None or clip.end > latest.end else latest
    assert latest is not None
    if held.end - latest.end >= SHORTEST_REST:
        return [*clips, Clip(latest.end, held.end, turn=held.turn)]
    latest.end = max(latest.end, held.end)
    return clips


def _read_lips(clips: NDArray[np.void], found: Findings) -> None:
    """Fill in the `motion` and the `synchrony` of the clips whose mouth was followed during their speech."""
    measured, correlations, frames = [], [], []
    for at in np.flatnonzero((clips["track"] != NONE) & (clips["turn"] != NONE)):
        clip = clips[at]
        turn, jaw = found.turns[clip["turn"]], found.tracks[clip["track"]].jaw
        start, end = max(clip["start"], turn.start - AROUND_SPEECH), min(clip["end"], turn.end + AROUND_SPEECH)
        steps = jaw[bisect(jaw, (start,)) : bisect(jaw, (end,))]
        if len(steps) >= synchrony.FEWEST_FRAMES:
            times, drops = np.array(steps).T
            clips["motion"][at] = synchrony.motion(drops)
            measured.append(at)
            correlations.append(synchrony.correlations(times - found.start, drops, found.loudness, voice.HOP))
            frames.append(len(steps))
    if measured:
        clips["synchrony"][measured] = synchrony.evidence_of_speaking(np.array(correlations), np.array(frames))
