"""Sewing the chunks of a long file back together, so that no track or turn ends only because a chunk did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from personsearch import voice
from personsearch.face.tracks import LONGEST_GAP, pair_up
from personsearch.indexing.analysis.face_tracks import MOST_TEMPLATES
from personsearch.indexing.analysis.speaker_turns import carries_on
from personsearch.indexing.records import Findings, Track, Turn, added, unit
from personsearch.voice.turns import LONGEST_PAUSE

EVIDENCE = 400  # frames of speech on each side of a seam that decide whether the speaker changed
STRANGERS = 0.45  # correlation under which two faces in one place, with no cut between them, are two people
CUT_REACH = 0.3  # seconds: a cut so far inside either of two turns still counts as between them


def join(chunks: Sequence[Findings], split: str) -> Findings:
    whole = Findings(chunks[0].start, chunks[-1].end)
    whole.loudness = np.zeros(1 + round((whole.end - whole.start) / voice.HOP), np.float32)
    whole.brightness = np.concatenate([chunk.brightness for chunk in chunks])
    for chunk in chunks:
        whole.cuts += chunk.cuts
        whole.stills += chunk.stills
        _add_loudness(whole, chunk)
        _add_tracks(whole, chunk)
        _add_turns(whole, chunk, split)
    return whole


def _add_loudness(whole: Findings, chunk: Findings) -> None:
    first_frame = round((chunk.start - whole.start) / voice.HOP)
    place = whole.loudness[first_frame : first_frame + len(chunk.loudness)]  # which may end before the chunk does
    place[:] = chunk.loudness[: len(place)]


def _add_tracks(whole: Findings, chunk: Findings) -> None:
    """A track that starts near the seam may continue one that ends near it, at the same place."""
    seam = chunk.start

    def reaches_seam(time: float) -> bool:
        return abs(time - seam) < LONGEST_GAP and not _cut_between(time, seam, whole.cuts)

    ending = [index for index, track in enumerate(whole.tracks) if reaches_seam(track.end)]
    starting = [track for track in chunk.tracks if reaches_seam(track.start)]
    later = [track for track in chunk.tracks if not reaches_seam(track.start)]
    continued = pair_up([whole.tracks[index].last_box for index in ending], [track.first_box for track in starting])
    for number, track in enumerate(starting):
        index = ending[continued[number]] if number in continued else None
        if index is not None and _same_track(whole.tracks[index], track, whole.cuts):
            whole.tracks[index] = _joined_track(whole.tracks[index], track)
        else:
            whole.tracks.append(track)
    whole.tracks += later


def _add_turns(whole: Findings, chunk: Findings, split: str) -> None:
    """A chunk's first turn may continue the one before the seam. A file that is never split has one turn in all."""
    for turn in chunk.turns:
        if not whole.turns:
            continues = False
        elif split == "never":
            continues = True
        else:
            continues = turn is chunk.turns[0] and _same_turn(whole.turns[-1], turn, whole.cuts)
        if continues:
            whole.turns[-1] = whole.turns[-1].joined(turn)
        else:
            whole.turns.append(turn)


def _same_track(first: Track, second: Track, cuts: list[float]) -> bool:
    if first.vector is not None and second.vector is not None and unit(first.vector) @ unit(second.vector) < STRANGERS:
        return False
    return not _cut_between(first.end, second.start, cuts)


def _cut_between(end: float, start: float, cuts: list[float]) -> bool:
    return any(min(end, start) <= cut <= max(end, start) for cut in cuts)


def _same_turn(first: Turn, second: Turn, cuts: list[float]) -> bool:
    if first.vector is not None:
        has_cut = _cut_between(first.end - CUT_REACH, second.start + CUT_REACH, cuts)
        return carries_on(first, second, signs=int(has_cut))
    if second.start - first.end > LONGEST_PAUSE:
        return False
    before_seam = first.mfcc[-EVIDENCE:].astype(np.float32)
    after_seam = second.mfcc[:EVIDENCE].astype(np.float32)
    return voice.same_speaker(before_seam, after_seam)


def _joined_track(first: Track, second: Track) -> Track:
    better, worse = sorted([first, second], key=lambda track: -track.quality)
    return replace(
        better,
        start=first.start,
        end=second.end,
        first_box=first.first_box,
        last_box=second.last_box,
        templates=np.concatenate([better.templates, worse.templates])[:MOST_TEMPLATES],
        jaw=first.jaw + second.jaw,
        vector=added(first.vector, second.vector),
    )
