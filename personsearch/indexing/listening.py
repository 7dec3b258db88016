"""The sound of a stretch of a file, as voice turns."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from personsearch import voice
from personsearch.indexing.records import Turn, unit
from personsearch.voice.encoder import VoiceEncoder
from personsearch.voice.phrases import missed_changes
from personsearch.voice.turns import LONGEST_PAUSE

LEAST_SPEECH = 8  # frames
SAME_EDIT = 0.8  # seconds within which a change of speaker and a cut are one event


def listen(
    samples: NDArray[np.float32], offset: float, cuts: list[float] | None, encoder: VoiceEncoder | None
) -> list[Turn]:
    """The turns in `samples`, which start at `offset`. With `cuts` None, all speech is one turn."""
    if len(samples) < LEAST_SPEECH * voice.HOP * voice.RATE:
        return []
    speech = voice.speech_frames(samples)
    if not speech.any():
        return []
    mfcc = voice.mfcc(samples)
    times = offset + voice.HOP * np.arange(len(speech))
    edges: list[float] = []
    if cuts is not None:
        changes = offset + np.asarray(voice.find_turns(mfcc, speech).changes)
        pauses = times[speech][1:][np.diff(times[speech]) > LONGEST_PAUSE]
        apart = [time for time in changes if all(abs(time - cut) > SAME_EDIT for cut in cuts)]
        edges = sorted([*cuts, *pauses, *apart])
        if encoder:
            by_turn = np.split(np.flatnonzero(speech), np.searchsorted(times[speech], edges))
            missed = [offset + time for turn in by_turn for time in missed_changes(samples, turn, encoder)]
            edges = sorted(edges + missed)
    turns, hop = [], round(voice.HOP * voice.RATE)
    for first, last in pairwise([0, *np.searchsorted(times, edges), len(times)]):
        spoken = first + np.flatnonzero(speech[first:last])
        if len(spoken) < LEAST_SPEECH:
            continue
        sound = samples[first * hop : last * hop - 1]
        heard = speech[first:last][: 1 + len(sound) // hop]
        seconds = np.float32(len(spoken) * voice.HOP)
        turns.append(
            Turn(
                start=float(times[spoken[0]]),
                end=float(times[spoken[-1]]),
                quality=voice.speech_quality(sound, heard),
                mfcc=mfcc[spoken].astype(np.float16),
                vector=unit(encoder.embed(sound, heard)) * seconds if encoder else None,
            )
        )
    return turns
