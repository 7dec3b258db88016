"""ONNX networks, loaded so that they run fast on one core."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from personsearch.home import cache_folder
from personsearch.paths import content_hash

FAITHFUL = 0.98  # the least cosine between an encoder's vector and that of its rounded form


class Network:
    """A function of one array. Files are analysed side by side, so each network gets one thread."""

    def __init__(self, model: Path | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: NDArray[Any]) -> NDArray[np.float32]:
        return self.outputs(batch)[0]

    def outputs(self, batch: NDArray[Any], names: list[str] | None = None) -> list[NDArray[np.float32]]:
        return list(self._session.run(names, {self._input: np.ascontiguousarray(batch, np.float32)}))


def streamlined(path: Path, sample: NDArray[Any] | None = None) -> Path | bytes:
    """The model in a form that runs faster. That takes a second, so the cache keeps it while this code is the same.

    An encoder comes with a `sample` input. Its largest layers are rounded to 8 bits, if that keeps the sample's vector.
    """
    this_code = sorted(Path(__file__).parent.glob("*.py"))
    sources = [content_hash(file) for file in (path, *this_code)]
    key = hashlib.sha256(f"{sources} {sample is None}".encode()).hexdigest()[:20]
    with suppress(OSError):  # with a home that cannot be written to, each process sees to itself
        kept = cache_folder() / f"network-{key}.onnx"
        if not kept.exists():
            partial = kept.with_suffix(f".{os.getpid()}")
            partial.write_bytes(_streamline(path, sample))
            partial.replace(kept)
        return kept
    return _streamline(path, sample)


def _streamline(path: Path, sample: NDArray[Any] | None) -> bytes:
    from personsearch.networks.rewriting import rewrite

    if sample is not None:
        rounded = rewrite(path, rounding=True)
        exact_vector = Network(path)(sample).ravel()
        rounded_vector = Network(rounded)(sample).ravel()
        if exact_vector @ rounded_vector >= FAITHFUL * np.linalg.norm(exact_vector) * np.linalg.norm(rounded_vector):
            return rounded
    return rewrite(path, rounding=False)
