"""Sewing the pieces of a long file back together, so that no track or turn ends only because a piece did."""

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


def join(pieces: Sequence[Findings], split: str) -> Findings:
    whole = Findings(pieces[0].start, pieces[-1].end)
    whole.loudness = np.zeros(1 + round((whole.end - whole.start) / voice.HOP), np.float32)
    whole.brightness = np.concatenate([piece.brightness for piece in pieces])
    for piece in pieces:
        whole.cuts += piece.cuts
        whole.stills += piece.stills
        part = whole.loudness[round((piece.start - whole.start) / voice.HOP) :][: len(piece.loudness)]
        part[:] = piece.loudness[: len(part)]
        _add_tracks(whole, piece)
        for turn in piece.turns:
            if whole.turns and (
                split == "never" or (turn is piece.turns[0] and _same_turn(whole.turns[-1], turn, whole.cuts))
            ):
                whole.turns[-1] = whole.turns[-1].joined(turn)
            else:
                whole.turns.append(turn)
    return whole


def _add_tracks(whole: Findings, piece: Findings) -> None:
    ending = [
        index
        for index, track in enumerate(whole.tracks)
        if track.end > piece.start - LONGEST_GAP and not _cut_between(track.end, piece.start, whole.cuts)
    ]
    starting = [track for track in piece.tracks if track.start < piece.start + LONGEST_GAP]
    pairs = pair_up([whole.tracks[index].last_box for index in ending], [track.first_box for track in starting])
    for number, track in enumerate(starting):
        index = ending[pairs[number]] if number in pairs else None
        if index is None or not _same_track(whole.tracks[index], track, whole.cuts):
            whole.tracks.append(track)
        else:
            whole.tracks[index] = _joined_track(whole.tracks[index], track)
    whole.tracks += [track for track in piece.tracks if track.start >= piece.start + LONGEST_GAP]


def _same_track(first: Track, second: Track, cuts: list[float]) -> bool:
    if first.vector is not None and second.vector is not None and unit(first.vector) @ unit(second.vector) < STRANGERS:
        return False
    return not _cut_between(first.end, second.start, cuts)


def _cut_between(end: float, start: float, cuts: list[float]) -> bool:
    return any(min(end, start) <= cut <= max(end, start) for cut in cuts)


def _same_turn(first: Turn, second: Turn, cuts: list[float]) -> bool:
    if first.vector is not None:
        return carries_on(first, second, signs=_cut_between(first.end - 0.3, second.start + 0.3, cuts))
    if second.start - first.end > LONGEST_PAUSE:
        return False
    return voice.same_speaker(first.mfcc[-EVIDENCE:].astype(np.float32), second.mfcc[:EVIDENCE].astype(np.float32))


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
