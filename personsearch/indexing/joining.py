"""Sewing the pieces of a long file back together, so that no track or turn ends only because a piece did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from personsearch import voice
from personsearch.face.tracks import LONGEST_GAP, pair_up
from personsearch.indexing.records import Findings, Track, Turn, Vector, unit
from personsearch.indexing.watching import MOST_TEMPLATES
from personsearch.voice.turns import LONGEST_PAUSE

EVIDENCE = 400  # frames of speech on each side of a seam that decide whether the speaker changed
STRANGERS = 0.3  # correlation under which two faces in one place, with no cut between them, are two people


def join(pieces: Sequence[Findings], split: str) -> Findings:
    whole = Findings(pieces[0].start, pieces[-1].end)
    for piece in pieces:
        whole.cuts += piece.cuts
        whole.stills += piece.stills
        _add_tracks(whole, piece)
        turns = list(piece.turns)
        if whole.turns and turns and (split == "never" or _same_turn(whole.turns[-1], turns[0], whole.cuts)):
            whole.turns[-1] = _joined_turn(whole.turns[-1], turns.pop(0))
        whole.turns += turns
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
    if second.start - first.end > LONGEST_PAUSE or _cut_between(first.end, second.start, cuts):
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
        vector=_sum(first.vector, second.vector),
    )


def _joined_turn(first: Turn, second: Turn) -> Turn:
    quality = float(np.average([first.quality, second.quality], weights=[len(first.mfcc), len(second.mfcc)]))
    mfcc = np.concatenate([first.mfcc, second.mfcc])
    return Turn(first.start, second.end, quality, mfcc, _sum(first.vector, second.vector))


def _sum(first: Vector | None, second: Vector | None) -> Vector | None:
    return None if first is None or second is None else first + second
