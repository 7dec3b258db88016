"""Voices: MFCCs, which frames are speech, and who speaks when. The neural encoder is in `voice.encoder`.

Sound is mono float32 at `RATE`. Everything by frame has one row every `HOP` seconds, row i centred on time i * HOP.
"""

from personsearch.voice.cepstrum import HOP, RATE, MfccSteps, mfcc, mfcc_steps
from personsearch.voice.speech import speech_frames, speech_quality
from personsearch.voice.turns import Turns, find_turns, rttm, same_speaker

__all__ = [
    "HOP",
    "RATE",
    "MfccSteps",
    "Turns",
    "find_turns",
    "mfcc",
    "mfcc_steps",
    "rttm",
    "same_speaker",
    "speech_frames",
    "speech_quality",
]
