"""ONNX networks, loaded so that they run fast on one core."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from personsearch.home import cache_folder

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto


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
    """The same function, for pictures of any size, in a form that ONNX Runtime runs faster."""
    import onnx

    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes = [each for node in graph.node for each in _faster(node, weights)]
    inputs = [value for value in graph.input if value.name not in weights]  # weights among them cannot be folded
    if len(sides := inputs[0].type.tensor_type.shape.dim[2:]) == 2:
        sides[0].dim_param, sides[1].dim_param = "height", "width"
    for value in graph.output:
        value.type.tensor_type.ClearField("shape")
    del graph.node[:], graph.input[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)  # before that, weights had to be inputs
    return bytes(model.SerializeToString())


def _faster(node: "NodeProto", weights: dict[str, "TensorProto"]) -> list["NodeProto"]:
    """Nodes that do what `node` does."""
    from onnx.numpy_helper import to_array

    attributes = {attribute.name: attribute for attribute in node.attribute}
    if node.op_type == "AveragePool" and "count_include_pad" in attributes:
        if "auto_pad" not in attributes and not ("pads" in attributes and any(attributes["pads"].ints)):
            attributes["count_include_pad"].i = 0  # there is no padding to count, and counting it takes a slow path
    elif node.op_type == "PRelu" and node.input[1] in weights:
        slopes = to_array(weights[node.input[1]])
        if slopes.shape[-2:] == (1, 1) and slopes.size > 1:
            return _prelu(node.input[0], node.output[0], slopes.ravel())
    return [node]


def _prelu(x: str, result: str, a: NDArray[np.float32]) -> list["NodeProto"]:
    """A PRelu makes the runtime leave its blocked memory layout, and a depthwise convolution does not.

    So it becomes a * x + (1 - a) * relu(x). With y = |1 - a| * x, which the runtime folds into the layer before,
    that is a / |1 - a| * y + sign(1 - a) * relu(y), and the signs are seldom needed.
    """
    from onnx.helper import make_node
    from onnx.numpy_helper import from_array

    nodes: list[NodeProto] = []

    def step(operator: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(make_node(operator, inputs, [f"{result}/{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def times(source: str, factors: NDArray[Any]) -> str:
        return step("Conv", source, step("Constant", value=from_array(factors.reshape(-1, 1, 1, 1))), group=len(a))

    scale = np.maximum(np.abs(1 - a), 1e-6)
    y = step("Mul", x, step("Constant", value=from_array(scale.reshape(-1, 1, 1))))
    bent = step("Relu", y) if (a <= 1).all() else times(step("Relu", y), np.sign(1 - a))
    straight = times(y, a / scale)
    return [*nodes, make_node("Add", [straight, bent], [result])]
