"""A voice as one vector, from the CAM++ speaker network."""

from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from personsearch.voice.cepstrum import RATE, STEP, Floats

_BANDS = 80


class VoiceEncoder:
    """An ONNX speaker network that takes Kaldi filter banks, run on one thread."""

    def __init__(self, model_path: str | Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(model_path), options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def embed(self, samples: Floats, speech: NDArray[np.bool_]) -> Floats:
        """The raw vector of the speech in `samples`; `speech` marks its frames."""
        frames = np.flatnonzero(speech)
        banks = filter_banks(samples[max(0, frames[0] - 10) * STEP : (frames[-1] + 10) * STEP][: 8 * RATE])
        return np.asarray(self._session.run(None, {self._input: (banks - banks.mean(axis=0))[None]})[0][0], np.float32)


def filter_banks(samples: Floats) -> Floats:
    """Kaldi's 80 log mel energies every 10 ms, as the network was trained on."""
    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither, options.mel_opts.num_bins = RATE, 0, _BANDS
    banks = kaldi.OnlineFbank(options)
    banks.accept_waveform(RATE, (samples / np.abs(samples).max()).tolist())
    banks.input_finished()
    return np.array([banks.get_frame(number) for number in range(banks.num_frames_ready)], np.float32)
