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


class Network:
    """A function of one array. Files are analysed side by side, so each network gets one thread."""

    def __init__(self, model: Path | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: NDArray[Any]) -> NDArray[np.float32]:
        return self.outputs(batch)[0]

    def outputs(self, batch: NDArray[Any], names: list[str] | None = None) -> list[NDArray[np.float32]]:
        return list(self._session.run(names, {self._input: np.ascontiguousarray(batch, np.float32)}))


def streamlined(path: Path) -> Path | bytes:
    """The model after `_streamline`. That takes a second or two, so the cache keeps it while this code is unchanged."""
    key = hashlib.sha256(Path(__file__).read_bytes() + path.read_bytes()).hexdigest()[:20]
    with suppress(OSError):  # with a home that cannot be written to, each process sees to itself
        kept = cache_folder() / f"network-{key}.onnx"
        if not kept.exists():
            partial = kept.with_suffix(f".{os.getpid()}")
            partial.write_bytes(_streamline(path))
            partial.replace(kept)
        return kept
    return _streamline(path)


def _streamline(path: Path) -> bytes:
    """The same function, for pictures of any size, in a form that ONNX Runtime can fuse.

    Weights that are listed as inputs cannot be folded, and a PRelu makes the runtime leave its blocked memory layout.
    So each becomes a * x + (1 - a) * relu(x), with the products as depthwise convolutions.
    """
    import onnx
    from onnx.helper import make_node
    from onnx.numpy_helper import from_array, to_array

    model = onnx.load(path)
    graph, nodes = model.graph, []
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        slope = weights.get(node.input[1]) if node.op_type == "PRelu" else None
        if slope is None or list(slope.dims[-2:]) != [1, 1] or np.prod(slope.dims) == 1:
            nodes.append(node)
            continue
        slopes, source, name = to_array(slope).reshape(-1, 1, 1, 1), node.input[0], node.output[0]
        graph.initializer.extend([from_array(slopes, f"{name}/a"), from_array(1 - slopes, f"{name}/1-a")])
        nodes += [
            make_node("Relu", [source], [f"{name}/relu"]),
            make_node("Conv", [source, f"{name}/a"], [f"{name}/linear"], group=len(slopes)),
            make_node("Conv", [f"{name}/relu", f"{name}/1-a"], [f"{name}/rest"], group=len(slopes)),
            make_node("Add", [f"{name}/linear", f"{name}/rest"], [name]),
        ]
    inputs = [value for value in graph.input if value.name not in weights]
    for side, name in zip(inputs[0].type.tensor_type.shape.dim[2:], ["height", "width"], strict=True):
        side.dim_param = name
    for value in graph.output:
        value.type.tensor_type.ClearField("shape")
    del graph.node[:], graph.input[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)  # before that, weights had to be inputs
    return bytes(model.SerializeToString())
