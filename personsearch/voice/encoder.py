"""A voice as one vector, from the CAM++ speaker network."""

from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.networks import fast
from personsearch.voice.cepstrum import HOP, RATE, STEP, Floats
from personsearch.voice.phrases import Frames
from personsearch.voice.speech import Mask, widen

_BANDS = 80
_MARGIN = 0.16  # seconds kept around speech: the network does worse both on clipped words and on long pauses
_LONGEST = 8.0  # seconds; a longer turn is sampled, so that its cost is bounded
_EXCERPTS = 4  # the stretches that are taken from such a turn
_SHORTEST = RATE  # samples; less is repeated, since the network pools over time


class VoiceEncoder:
    """An ONNX speaker network that takes Kaldi filter banks, run on one thread."""

    def __init__(self, model_path: str | Path) -> None:
        self._network = fast(Path(model_path), _murmur())

    def embed(self, samples: Floats, speech: Mask) -> Floats:
        """The raw vector of the voice in `samples`, whose frames of speech `speech` marks."""
        banks = filter_banks(excerpt(samples, speech))
        centred = banks - banks.mean(axis=0)  # (frames, bands)
        return np.asarray(self._network(centred[None])[0])


def excerpt(samples: Floats, speech: Mask) -> Floats:
    """What the network hears: the speech without its pauses, and of a long turn a few stretches spread over it."""
    if not speech.any() or not samples.any():
        raise InputError("There is no speech to describe.")
    frames = np.flatnonzero(widen(speech, _MARGIN))
    most_frames = round(_LONGEST / HOP)
    if len(frames) > most_frames:
        parts = np.array_split(frames, _EXCERPTS)
        frames = np.concatenate([_middle(part, most_frames // _EXCERPTS) for part in parts])
    around_centre = np.arange(-STEP // 2, STEP // 2)
    positions = (frames[:, None] * STEP + around_centre).ravel()  # of the frames' samples
    kept = samples[positions[(positions >= 0) & (positions < len(samples))]]
    return np.resize(kept, max(len(kept), _SHORTEST))


def filter_banks(samples: Floats) -> Floats:
    """Kaldi's 80 log mel energies every 10 ms, as the network was trained on."""
    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq = RATE
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = _BANDS
    banks = kaldi.OnlineFbank(options)
    # Kaldi's floor under the logarithm is fixed, so a very quiet recording would sink into it.
    peak = max(np.abs(samples).max(), 1e-20)
    banks.accept_waveform(RATE, (samples / peak).tolist())
    banks.input_finished()
    return np.array([banks.get_frame(number) for number in range(banks.num_frames_ready)], np.float32)


def _middle(frames: Frames, length: int) -> Frames:
    start = (len(frames) - length) // 2
    return frames[start : start + length]


def _murmur() -> NDArray[np.float64]:
    """A sample input for `fast`: a second of random filter banks, in patches of 5 frames by 4 bands."""
    patches = np.random.default_rng(0).normal(0, 2, (1, 20, _BANDS // 4))
    return patches.repeat(5, axis=1).repeat(4, axis=2)  # (1, frames, bands)
