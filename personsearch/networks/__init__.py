"""ONNX networks, loaded so that they run fast on one core."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from personsearch.home import cache_folder
from personsearch.paths import remembered_hash

FAITHFUL = 0.98  # the least cosine between an encoder's vector and that of its rounded form
MOST_KEPT = 30  # forms in the cache, the newest first
KEY_DIGITS = 12  # hexadecimal


class Network:
    """A function of one array. Files are analysed side by side, so each network gets one thread."""

    def __init__(self, model: Path | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self.input_shape: list[int | str | None] = self._session.get_inputs()[0].shape  # a free size is no number

    def __call__(self, batch: NDArray[Any]) -> NDArray[np.float32]:
        return self.outputs(batch)[0]

    def outputs(self, batch: NDArray[Any], names: list[str] | None = None) -> list[NDArray[np.float32]]:
        return list(self._session.run(names, {self._input: np.ascontiguousarray(batch, np.float32)}))


def fast(path: Path, sample: NDArray[Any] | None = None) -> Network:
    """The network in its `streamlined` form, or as it was published if that form fails in any way."""
    with suppress(Exception):  # onnx, the runtime and NumPy have no narrower base class
        network = Network(streamlined(path, sample))
        if sample is None or np.isfinite(network(sample)).all():
            return network
    return Network(path)


def streamlined(path: Path, sample: NDArray[Any] | None = None) -> Path | bytes:
    """The model in a form that runs faster. That takes a second, so the cache keeps it.

    An encoder comes with a `sample` input. Its largest layers are rounded to 8 bits, if that keeps the sample's vector.
    """
    # A file's name has the edition of this code and of the runtime, the model that it is made from, and its checksum.
    edition = _key(onnxruntime.__version__, *map(remembered_hash, sorted(Path(__file__).parent.glob("*.py"))))
    stem = f"network-{edition}-{_key(remembered_hash(path), sample is None)}"
    with suppress(OSError):  # with a home that cannot be written to, each process sees to itself
        for kept in cache_folder().glob(f"{stem}-*.onnx"):
            if kept.name == _name(stem, kept.read_bytes()):
                return kept
            kept.unlink(missing_ok=True)
        model = _streamline(path, sample)
        kept = cache_folder() / _name(stem, model)
        partial = kept.with_name(f".{os.getpid()}-{kept.name}")
        partial.write_bytes(model)
        partial.replace(kept)
        _drop_old(edition)
        return kept
    return _streamline(path, sample)


def _key(*parts: object) -> str:
    return hashlib.sha256(str(parts).encode()).hexdigest()[:KEY_DIGITS]


def _name(stem: str, model: bytes) -> str:
    return f"{stem}-{zlib.crc32(model):08x}.onnx"


def _drop_old(edition: str) -> None:
    newest_first = sorted(cache_folder().glob("network-*"), key=lambda file: -file.stat().st_mtime)
    wanted = [file for file in newest_first if file.name.startswith(f"network-{edition}-")][:MOST_KEPT]
    for file in set(newest_first) - set(wanted):
        file.unlink(missing_ok=True)


def _streamline(path: Path, sample: NDArray[Any] | None) -> bytes:
    from personsearch.networks.rewriting import rewrite

    # The published model is no yardstick: older runtimes get its padless averages wrong, which the rewriting avoids.
    exact = rewrite(path, rounding=False)
    if sample is None:
        return exact
    rounded = rewrite(path, rounding=True)
    exact_vector, rounded_vector = (Network(model)(sample).ravel() for model in (exact, rounded))
    lengths = np.linalg.norm(exact_vector) * np.linalg.norm(rounded_vector)
    return rounded if exact_vector @ rounded_vector >= FAITHFUL * lengths else exact
