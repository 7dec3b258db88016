"""The sound of a stretch of a file, as turns of one speaker each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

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
SAME_VOICE = 0.54  # the least cosine between two phrases of one turn
PER_SIGN = 0.08  # what each sign of a change of speaker adds to that
FEW_WORDS = 0.7  # seconds: of a shorter phrase, less likeness is asked
OPEN_MOUTH = (800, 3400)  # Hz
SMOOTHING = (0.3, 0.4, 0.3)  # the weights of a frame's power and its neighbours'
POWER_FLOOR = 1e-3  # as a share of the power of the loud frames
LOUD_PERCENTILE = 95
STEP = round(voice.HOP * voice.RATE)  # samples from one frame to the next
Samples = NDArray[np.float32]


class _Speech(NamedTuple):
    """The frames of one speaker."""

    spoken: Frames
    alone: Frames  # those in which nobody else talks


class _Phrase(NamedTuple):
    turn: Turn
    speaker: int  # its number within this stretch of sound


class _Sound(NamedTuple):
    """A stretch of sound, and what is known of each of its frames."""

    samples: Samples
    offset: float  # seconds from the start of the file
    mfcc: Samples  # (frames, coefficients)
    is_voiced: NDArray[np.bool_]  # (frames,): whether it is speech, as judged without a model
    confidence: NDArray[np.float32] | None  # (frames,): the segmenter's, that it is speech


def find_turns(
    samples: Samples, offset: float, cuts: Sequence[float], encoder: VoiceEncoder | None, segmenter: Segmenter | None
) -> list[Turn]:
    """The turns in `samples`, which start at `offset`.

    A cut in the picture is a place at which to look for a change of speaker, and never is one by itself.
    """
    if len(samples) < LEAST_SPEECH * STEP or not samples.any():
        return []
    mfcc = voice.mfcc(samples)
    is_voiced = voice.speech_frames(samples)
    edits = [round((cut - offset) / voice.HOP) for cut in cuts]  # the cuts, as frames
    if segmenter:
        segmented, confidence = segmenter(samples)
        speakers = _by_segmenter(segmented, pauses(mfcc[:, 0]))
    else:
        confidence = None
        speakers = _by_bic(mfcc, is_voiced, edits)
    sound = _Sound(samples, offset, mfcc, is_voiced, confidence)

    found = []
    for speaker, speech in enumerate(speakers):
        parts = phrases(speech.spoken, edits) if encoder else [speech.spoken]
        for frames in parts:
            if turn := _describe(sound, frames, speech.alone, encoder):
                found.append(_Phrase(turn, speaker))
    found.sort(key=lambda phrase: phrase.turn.start)
    return _joined(found, cuts) if encoder else [phrase.turn for phrase in found]


def _describe(sound: _Sound, frames: Frames, alone: Frames, encoder: VoiceEncoder | None) -> Turn | None:
    """The phrase in `frames`, as a turn of its own. None if it is too short, or is noise."""
    heard = frames[np.isin(frames, alone)]  # the frames that describe the voice
    if len(heard) < len(frames) / 2:  # said under another voice, so it is known by the speaker's other words
        heard = alone
    if min(len(heard), len(frames)) < LEAST_SPEECH:
        return None

    first_frame = max(0, int(heard[0]) - SHORTEST)  # with the background around it
    excerpt = sound.samples[first_frame * STEP : (heard[-1] + SHORTEST) * STEP - 1]
    excerpt_frames = first_frame + np.arange(1 + len(excerpt) // STEP)
    is_heard = np.isin(excerpt_frames, heard)

    spectrum = long_term_spectrum(excerpt, is_heard)
    probability = 1.0 if sound.confidence is None else probability_of_speech(spectrum, sound.confidence[heard])
    if probability < NOISE:
        return None

    voiced = heard[sound.is_voiced[heard]]  # the segmenter's speech has the pauses between words in it
    return Turn(
        start=sound.offset + voice.HOP * int(frames[0]),
        end=sound.offset + voice.HOP * int(frames[-1]),
        quality=voice.speech_quality(excerpt, is_heard),
        mfcc=sound.mfcc[voiced if len(voiced) >= LEAST_SPEECH else heard].astype(np.float16),
        vector=unit(encoder.embed(excerpt, is_heard)) * voice.HOP * len(heard) if encoder else None,
        spoken=voice.HOP * len(frames),
        confidence=probability,
        narrowband=narrowband(spectrum),
    )


def _joined(in_order: list[_Phrase], cuts: Sequence[float]) -> list[Turn]:
    """Join each phrase to the one before, if it carries on from it."""
    breath = BREATH * voice.HOP  # seconds
    turns = [phrase.turn for phrase in in_order[:1]]
    for before, after in pairwise(in_order):
        has_cut = any(before.turn.end - breath <= time <= after.turn.start + breath for time in cuts)
        has_other_speaker = before.speaker != after.speaker
        if carries_on(before.turn, after.turn, signs=sum([has_cut, has_other_speaker])):
            turns[-1] = turns[-1].joined(after.turn)
        else:
            turns.append(after.turn)
    return turns


def carries_on(before: Turn, after: Turn, signs: int) -> bool:
    """Whether two phrases are one turn. Each of the `signs` of a change asks for more likeness, as does its pause."""
    assert before.vector is not None and after.vector is not None
    pause = after.start - before.end
    if signs:
        if pause > BREATH * voice.HOP:
            signs += 1
        least_cosine = SAME_VOICE + PER_SIGN * signs
    else:  # a word or two are too short to be very like anything
        least_cosine = SAME_VOICE * min(1.0, before.seconds / FEW_WORDS, after.seconds / FEW_WORDS)
    return pause <= PAUSE and float(unit(before.vector) @ unit(after.vector)) >= least_cosine


def loudness(samples: Samples, frames: int) -> Vector:
    """For that many frames, the log energy of the band in which an open mouth is louder than a closed one."""
    from scipy import signal

    band_pass = signal.butter(2, OPEN_MOUTH, "bandpass", fs=voice.RATE, output="sos")
    band = signal.sosfilt(band_pass, samples)
    length = frames * STEP
    by_frame = np.pad(band, (0, length))[:length].reshape(frames, STEP)  # cut to length, or filled with silence
    power = np.convolve(np.square(by_frame).mean(axis=1), SMOOTHING, "same")
    floor = POWER_FLOOR * np.percentile(power, LOUD_PERCENTILE)
    return np.asarray(np.log(power + floor + 1e-20), np.float32)


def _by_segmenter(speakers: list[Frames], is_pause: NDArray[np.bool_]) -> Iterator[_Speech]:
    """The speech of each speaker that the segmenter found, without the pauses."""
    talkers = np.bincount(np.concatenate([np.empty(0, np.intp), *speakers]))  # how many, by frame
    for frames in speakers:
        spoken = frames[~is_pause[frames]]
        yield _Speech(spoken, alone=spoken[talkers[spoken] == 1])


def _by_bic(mfcc: Samples, is_speech: NDArray[np.bool_], edits: list[int]) -> Iterator[_Speech]:
    """The speech, divided at long pauses and where the Bayesian information criterion finds another speaker.

    Each part counts as a speaker of its own, and none overlap.
    """
    frames = np.flatnonzero(is_speech)
    changes = [_moved_to_edit(round(time / voice.HOP), edits) for time in voice.find_turns(mfcc, is_speech).changes]
    after_long_pauses = frames[1:][np.diff(frames) * voice.HOP > LONGEST_PAUSE].tolist()
    for turn in _split(frames, sorted([*changes, *after_long_pauses])):
        shots = [shot for shot in _split(turn, edits) if len(shot)]
        missed_changes = [
            after[0] for before, after in pairwise(shots) if not voice.same_speaker(mfcc[before], mfcc[after])
        ]
        for part in _split(turn, missed_changes):
            yield _Speech(spoken=part, alone=part)


def _moved_to_edit(change: int, edits: list[int]) -> int:
    """The first cut that is one event with this change of speaker, or else the change itself."""
    return min((edit for edit in edits if abs(edit - change) * voice.HOP <= SAME_EDIT), default=change)


def _split(frames: Frames, starts: list[int]) -> list[Frames]:
    """The frames, with a new part from each of `starts` on."""
    return np.split(frames, np.searchsorted(frames, starts))
