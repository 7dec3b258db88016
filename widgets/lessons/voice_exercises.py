"""The exercises of the lesson on voices."""

from collections.abc import Callable

import numpy as np

from personsearch.voice.cepstrum import COEFFICIENTS, HOP, Floats
from personsearch.voice.speech import Mask

from .exercise import Choice, Code, Number, Outcome, Task
from .voice import VoiceLab

Describe = Callable[[Floats, Mask], Floats]


def numbers_per_second() -> Number:
    count = COEFFICIENTS / HOP
    return Number(
        f"A frame starts every {1000 * HOP:.0f} ms and becomes {COEFFICIENTS} coefficients. "
        "How many numbers describe one second?",
        count,
        tolerance=0.5,
        hint="The frames overlap, so their length does not matter.",
        solution=f"{1 / HOP:.0f} frames × {COEFFICIENTS} = {count:.0f}.",
    )


def turned_up() -> Choice:
    answer = "Only coefficient 0"
    return Choice(
        "The same recording is played twice as loud. Which coefficients change?",
        {
            "All of them double": "The logarithm turns a factor into a constant that is added to every band.",
            answer: "Every band rises by the same number of dB. The other cosines sum to zero, so they ignore that.",
            "None": "One of the cosines is flat, and so adds up all the levels.",
        },
        answer,
    )


def drown_the_voice(lab: VoiceLab) -> Task:
    return Task(
        "Add noise until the clip no longer finds its own clean self first.",
        lab.lost_itself,
        "Noise fills the quiet bands first, and on a scale of dB those count as much as the loud ones. "
        "The vector then describes the noise too, long before a listener would mistake the speaker.",
    )


def write_voice_vector(describe: Describe) -> Code:
    return Code(
        "Make the function ignore the pauses and the loudness. mfcc has a row for each frame, and speech is True for "
        "the frames in which someone speaks.",
        describe,
        _is_voice_vector,
        "def voice_vector(mfcc, speech):\n    return mfcc[speech, 1:].mean(axis=0)",
    )


def _is_voice_vector(describe: Describe) -> Outcome:
    mfcc = np.random.default_rng(0).standard_normal((30, COEFFICIENTS), np.float32)
    speech = np.arange(len(mfcc)) % 3 > 0
    given = np.asarray(describe(mfcc.copy(), speech.copy()))
    if given.shape != (COEFFICIENTS - 1,):
        return False, f"Return coefficients 1 to {COEFFICIENTS - 1}, without 0. The shape was {given.shape}."
    if np.allclose(given, mfcc[:, 1:].mean(axis=0)):
        return False, "The pauses are still in the mean."
    if not np.allclose(given, mfcc[speech, 1:].mean(axis=0), atol=1e-5):
        return False, f"Take the mean of coefficients 1 to {COEFFICIENTS - 1} over the frames of speech."
    return True, "The index then standardises each coefficient over the collection."
