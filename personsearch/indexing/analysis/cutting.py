"""Clips: time ranges with at most one face track and one voice turn each."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from personsearch import voice
from personsearch.face import synchrony
from personsearch.indexing.records import CLIP, LATER, Findings, Track

NONE = -1  # in place of the number of a track or a turn
SLACK = 1.0  # seconds: a clip this near to the edge of its shot reaches the edge
SLIVER = 0.4  # seconds: a turn that reaches less far into a shot or a track is not part of it
SHORTEST_REST = 3.0  # seconds: less of a turn than this, beyond a face, stays with that face's clip
AROUND_SPEECH = 0.2  # seconds in which the mouth opens and closes
STILL_DURATION = 0.1  # seconds added to every track's length, so that the faces of a photo rank by their size


@dataclass(order=True)
class Clip:
    start: float
    end: float
    track: int = NONE
    turn: int = NONE


def cut(found: Findings, split: str) -> tuple[Findings, NDArray[np.void]]:
    """The clips of a file, with the findings that they refer to. Every file has at least one."""
    if split == "never":
        main_face = sorted(found.tracks, key=prominence, reverse=True)[:1]
        found = replace(found, tracks=main_face)
        clips = [Clip(found.start, found.end, track=0 if found.tracks else NONE, turn=0 if found.turns else NONE)]
    else:
        found = replace(found, tracks=sorted(found.tracks, key=lambda track: (track.start, track.box)))
        clips = _by_shot(found) or [Clip(found.start, found.end)]
    rows = np.array([(clip.start, clip.end, clip.track, clip.turn, np.nan, np.nan) for clip in sorted(clips)], CLIP)
    _read_lips(rows, found)
    return found, rows


def prominence(track: Track) -> float:
    """The main face is the one that is largest for longest. In a photo, those of its first picture come first."""
    height = track.box[3] * (LATER if track.moment > track.end else 1)
    return (track.end - track.start + STILL_DURATION) * height


def _by_shot(found: Findings) -> list[Clip]:
    """In each shot, a clip for each face during each turn, and clips for the speech that no face covers."""
    edges = [found.start, *found.cuts, found.end]
    tracks = _tracks_by_shot(found)
    speech = _speech_by_shot(found, edges)
    clips: list[Clip] = []
    for shot, (start, end) in enumerate(pairwise(edges)):
        floor, interjections = _without_interjections(speech[shot])
        _share_pauses(floor, start, end)
        face_clips: list[Clip] = []
        for number in tracks[shot]:
            face_clips += _divide_track(number, found.tracks[number], floor, start, end)
        clips += interjections + face_clips
        for spell in floor:
            clips += _faceless(spell, face_clips)
    return clips


def _tracks_by_shot(found: Findings) -> dict[int, list[int]]:
    """The numbers of the tracks whose middle lies in each shot."""
    tracks: dict[int, list[int]] = defaultdict(list)
    for number, track in enumerate(found.tracks):
        shot = bisect(found.cuts, (track.start + track.end) / 2)
        tracks[shot].append(number)
    return tracks


def _speech_by_shot(found: Findings, edges: list[float]) -> dict[int, list[Clip]]:
    """The parts of the turns that lie in each shot. A turn's longest part is kept even if it is a sliver."""
    speech: dict[int, list[Clip]] = defaultdict(list)
    for number, turn in enumerate(found.turns):
        shots = range(bisect(found.cuts, turn.start), bisect(found.cuts, turn.end) + 1)
        parts = [Clip(max(turn.start, edges[shot]), min(turn.end, edges[shot + 1]), turn=number) for shot in shots]
        longest = max(part.end - part.start for part in parts)
        for shot, part in zip(shots, parts, strict=True):
            if part.end - part.start >= min(SLIVER, longest):
                speech[shot].append(part)
    return speech


def _without_interjections(speech: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """The spells in which one speaker after another has the floor, and the interjections.

    An interjection is said wholly within another's turn. It becomes a clip without a face.
    """
    floor: list[Clip] = []
    interjections: list[Clip] = []
    for part in speech:
        if floor and part.end <= floor[-1].end:
            interjections.append(part)
        else:
            floor.append(part)
    return floor, interjections


def _share_pauses(floor: list[Clip], shot_start: float, shot_end: float) -> None:
    """Lengthen each spell by half of each short pause beside it, or by all of one at the edge of the shot."""
    for before, after in pairwise(floor):
        if after.start - before.end < SHORTEST_REST:
            before.end = after.start = (before.end + after.start) / 2
    if floor and floor[0].start - shot_start < SHORTEST_REST:
        floor[0].start = shot_start
    if floor and shot_end - floor[-1].end < SHORTEST_REST:
        floor[-1].end = shot_end


def _divide_track(number: int, track: Track, floor: list[Clip], shot_start: float, shot_end: float) -> list[Clip]:
    """The track, divided where the speaker changes."""
    start = shot_start if track.start - shot_start < SLACK else track.start
    end = shot_end if shot_end - track.end < SLACK else track.end
    least_overlap = min(SLIVER, (end - start) / 2)
    spells = [spell for spell in floor if min(end, spell.end) - max(start, spell.start) > least_overlap]
    if not spells:
        return [Clip(start, end, number)]
    changes = [(before.end + after.start) / 2 for before, after in pairwise(spells)]
    ranges = pairwise([start, *changes, end])
    return [Clip(first, last, number, spell.turn) for (first, last), spell in zip(ranges, spells, strict=True)]


def _faceless(spell: Clip, face_clips: list[Clip]) -> list[Clip]:
    """Clips for the parts of a spell that no face covers. A short part lengthens the face's clip instead."""
    covering = sorted(clip for clip in face_clips if clip.turn == spell.turn)
    if not covering:
        return [spell]
    faceless = []
    latest: Clip | None = None  # the face's clip that ends last, so far
    for clip in covering:
        covered_until = latest.end if latest else spell.start
        if clip.start - covered_until >= SHORTEST_REST:
            faceless.append(Clip(covered_until, clip.start, turn=spell.turn))
        else:
            clip.start = min(clip.start, covered_until)
        if latest is None or clip.end > latest.end:
            latest = clip
    assert latest is not None
    if spell.end - latest.end >= SHORTEST_REST:
        faceless.append(Clip(latest.end, spell.end, turn=spell.turn))
    else:
        latest.end = max(latest.end, spell.end)
    return faceless


def _read_lips(clips: NDArray[np.void], found: Findings) -> None:
    """Fill in the `motion` and the `synchrony` of the clips whose mouth was followed during their speech."""
    measured, correlations, frame_counts = [], [], []
    has_face_and_voice = (clips["track"] != NONE) & (clips["turn"] != NONE)
    for row in np.flatnonzero(has_face_and_voice):
        steps = _jaw_during_speech(clips[row], found)
        if len(steps) < synchrony.FEWEST_FRAMES:
            continue
        times, drops = np.array(steps).T
        clips["motion"][row] = synchrony.motion(drops)
        measured.append(row)
        correlations.append(synchrony.correlations(times - found.start, drops, found.loudness, voice.HOP))
        frame_counts.append(len(steps))
    if measured:
        clips["synchrony"][measured] = synchrony.evidence_of_speaking(np.array(correlations), np.array(frame_counts))


def _jaw_during_speech(clip: np.void, found: Findings) -> list[tuple[float, float]]:
    """The time and the drop of each step of the clip's jaw, while its turn is spoken."""
    turn = found.turns[int(clip["turn"])]
    start = max(clip["start"], turn.start - AROUND_SPEECH)
    end = min(clip["end"], turn.end + AROUND_SPEECH)
    jaw = found.tracks[int(clip["track"])].jaw
    return jaw[bisect(jaw, (start,)) : bisect(jaw, (end,))]
