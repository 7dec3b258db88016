"""The sound of a stretch of a file, as turns of one speaker each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from personsearch import voice
from personsearch.indexing.records import Turn, Vector, unit
from personsearch.voice.encoder import VoiceEncoder
from personsearch.voice.phrases import BREATH, SHORTEST, Frames, pauses, phrases
from personsearch.voice.segmenter import Segmenter
from personsearch.voice.spectrum import long_term_spectrum, narrowband, probability_of_speech
from personsearch.voice.turns import LONGEST_PAUSE

LEAST_SPEECH = 8  # frames
NOISE = 0.03  # the probability of speech under which a phrase is dropped
SAME_EDIT = 0.8  # seconds within which a change of speaker and a cut are one event
PAUSE = 1.6  # seconds between two phrases of one turn, at most
SAME_VOICE, PER_SIGN = 0.54, 0.08  # cosines
FEW_WORDS = 0.7  # seconds
OPEN_MOUTH = (800, 3400)  # Hz
STEP = round(voice.HOP * voice.RATE)
Samples = NDArray[np.float32]


def find_turns(
    samples: Samples, offset: float, cuts: Sequence[float], encoder: VoiceEncoder | None, segmenter: Segmenter | None
) -> list[Turn]:
    """The turns in `samples`, which start at `offset`.

    A cut in the picture is a place at which to look for a change of speaker, and never is one by itself.
    """
    if len(samples) < LEAST_SPEECH * STEP or not samples.any():
        return []
    mfcc, plain = voice.mfcc(samples), voice.speech_frames(samples)
    edits = [round((cut - offset) / voice.HOP) for cut in cuts]
    found = []
    if segmenter:
        segmented, confidence = segmenter(samples)
        speakers = _by_segmenter(segmented, pauses(mfcc[:, 0]))
    else:
        speakers, confidence = _by_bic(mfcc, plain, edits), None
    for speaker, (spoken, alone) in enumerate(speakers):
        for frames in phrases(spoken, edits) if encoder else [spoken]:
            heard = frames[np.isin(frames, alone)]
            if len(heard) < len(frames) / 2:  # said under another voice, so it is known by the speaker's other words
                heard = alone
            if min(len(heard), len(frames)) < LEAST_SPEECH:
                continue
            first = max(0, int(heard[0]) - SHORTEST)  # with the background around it
            sound = samples[first * STEP : (heard[-1] + SHORTEST) * STEP - 1]
            mask = np.isin(first + np.arange(1 + len(sound) // STEP), heard)
            spectrum = long_term_spectrum(sound, mask)
            is_speech = 1.0 if confidence is None else probability_of_speech(spectrum, confidence[heard])
            if is_speech < NOISE:
                continue
            voiced = heard[plain[heard]]  # the segmenter's speech has the pauses between words in it
            phrase = Turn(
                start=offset + voice.HOP * int(frames[0]),
                end=offset + voice.HOP * int(frames[-1]),
                quality=voice.speech_quality(sound, mask),
                mfcc=mfcc[voiced if len(voiced) >= LEAST_SPEECH else heard].astype(np.float16),
                vector=unit(encoder.embed(sound, mask)) * voice.HOP * len(heard) if encoder else None,
                spoken=voice.HOP * len(frames),
                confidence=is_speech,
                narrowband=narrowband(spectrum),
            )
            found.append((phrase, speaker))
    found.sort(key=lambda each: each[0].start)
    turns = [phrase for phrase, _ in found[:1]]
    for (before, one), (after, other) in pairwise(found):
        cut = any(before.end - BREATH * voice.HOP <= time <= after.start + BREATH * voice.HOP for time in cuts)
        if encoder and carries_on(before, after, signs=cut + (one != other)):
            turns[-1] = turns[-1].joined(after)
        else:
            turns.append(after)
    return turns


def carries_on(before: Turn, after: Turn, signs: int) -> bool:
    """Whether two phrases are one turn. Each of the `signs` of a change asks for more likeness, as does its pause."""
    assert before.vector is not None and after.vector is not None
    pause = after.start - before.end
    if signs:
        least = SAME_VOICE + PER_SIGN * (signs + (pause > BREATH * voice.HOP))
    else:  # a word or two are too short to be very like anything
        least = SAME_VOICE * min(1.0, before.seconds / FEW_WORDS, after.seconds / FEW_WORDS)
    return pause <= PAUSE and float(unit(before.vector) @ unit(after.vector)) >= least


def loudness(samples: Samples, frames: int) -> Vector:
    """For that many frames, the log energy of the band in which an open mouth is louder than a closed one."""
    from scipy import signal

    band = signal.sosfilt(signal.butter(2, OPEN_MOUTH, "bandpass", fs=voice.RATE, output="sos"), samples)
    power = np.square(np.pad(band, (0, frames * STEP))[: frames * STEP]).reshape(frames, STEP).mean(axis=1)
    power = np.convolve(power, [0.3, 0.4, 0.3], "same")
    return np.asarray(np.log(power + 1e-3 * np.percentile(power, 95) + 1e-20), np.float32)


def _by_segmenter(speakers: list[Frames], is_pause: NDArray[np.bool_]) -> Iterator[tuple[Frames, Frames]]:
    """Each speaker's frames, and those in which nobody else talks."""
    talkers = np.bincount(np.concatenate([np.empty(0, np.intp), *speakers]))  # by frame
    for frames in speakers:
        spoken = frames[~is_pause[frames]]
        yield spoken, spoken[talkers[spoken] == 1]


def _by_bic(mfcc: Samples, speech: NDArray[np.bool_], edits: list[int]) -> Iterator[tuple[Frames, Frames]]:
    frames = np.flatnonzero(speech)
    changes = [round(time / voice.HOP) for time in voice.find_turns(mfcc, speech).changes]
    changes = [min((cut for cut in edits if abs(cut - at) * voice.HOP <= SAME_EDIT), default=at) for at in changes]
    silences = frames[1:][np.diff(frames) * voice.HOP > LONGEST_PAUSE].tolist()
    for turn in np.split(frames, np.searchsorted(frames, sorted([*changes, *silences]))):
        shots = [shot for shot in np.split(turn, np.searchsorted(turn, edits)) if len(shot)]
        missed = [after[0] for before, after in pairwise(shots) if not voice.same_speaker(mfcc[before], mfcc[after])]
        for part in np.split(turn, np.searchsorted(turn, missed)):
            yield part, part
