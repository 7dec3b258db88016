"""A network's layers, each replaced by those that ONNX Runtime runs faster.

`onnxruntime.quantization` gains far less on these encoders, and changes their vectors more. See
benchmarks/libraries.py.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import get_attribute_value, make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
WIDE = 128  # channels from which an 8-bit product gains more than the changes of layout around it cost
LARGEST_BYTE = 127  # with a sign


def rewrite(path: Path, rounding: bool) -> bytes:
    """The same function, for pictures of any size. With `rounding`, the wide products are made in 8 bits."""
    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes = [each for node in graph.node for each in _faster(node, weights, rounding)]
    inputs = [value for value in graph.input if value.name not in weights]  # weights among them cannot be folded
    _allow_any_size(inputs[0], graph)
    replaced = _used_by(graph.node) - _used_by(nodes)
    kept = [tensor for name, tensor in weights.items() if name not in replaced]

    del graph.node[:], graph.input[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.input.extend(inputs)
    graph.initializer.extend(kept)
    if all(opset.domain != RUNTIME for opset in model.opset_import):
        model.opset_import.append(make_opsetid(RUNTIME, 1))
    model.ir_version = max(model.ir_version, 4)  # before that, weights had to be inputs
    return bytes(model.SerializeToString())


def _allow_any_size(picture: onnx.ValueInfoProto, graph: onnx.GraphProto) -> None:
    sides = picture.type.tensor_type.shape.dim[2:]  # after the batch and the channels
    if len(sides) == 2:
        sides[0].dim_param = "height"
        sides[1].dim_param = "width"
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")


def _used_by(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    return {name for node in nodes for name in node.input}


class _Steps:
    """The nodes that take the place of one. Values are passed from node to node by their names."""

    def __init__(self, replaced: onnx.NodeProto) -> None:
        self._result = replaced.output[0]
        self._nodes: list[onnx.NodeProto] = []

    def then(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node, and return the name of its output. An array among the inputs becomes a constant."""
        names = [each if isinstance(each, str) else self.then("Constant", value=from_array(each)) for each in inputs]
        output = f"{self._result}/{len(self._nodes)}"
        self._nodes.append(make_node(operator, names, [output], **attributes))
        return output

    def times(self, picture: str, factors: NDArray[Any]) -> str:
        """Channel by channel. As a depthwise convolution, this stays in the runtime's blocked memory layout."""
        return self.then("Conv", picture, factors.reshape(-1, 1, 1, 1), group=len(factors))

    def ended(self) -> list[onnx.NodeProto]:
        """The nodes, of which the last gives its output the name that the replaced one's had."""
        self._nodes[-1].output[0] = self._result
        return self._nodes


def _faster(node: onnx.NodeProto, weights: dict[str, onnx.TensorProto], rounding: bool) -> list[onnx.NodeProto]:
    """Nodes that do what `node` does."""
    attributes = {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
    if node.op_type == "AveragePool" and _is_unpadded(attributes):
        attributes.pop("count_include_pad", None)  # there is no padding to count, and counting it takes a slow path
        return [make_node("AveragePool", node.input, node.output, **attributes)]
    if len(node.input) < 2 or node.input[1] not in weights:
        return [node]

    weight = to_array(weights[node.input[1]])
    if node.op_type == "PRelu" and weight.shape[-2:] == (1, 1) and weight.size > 1:  # a slope for each channel
        return _prelu(node, weight.ravel())
    if rounding and _is_matrix_product(node, attributes, weight):
        is_wide = min(weight.shape[:2]) >= WIDE
        has_plain_bias = all(bias in weights and weights[bias].dims == [len(weight)] for bias in node.input[2:])
        if is_wide and has_plain_bias and weight.dtype == np.float32:
            return _rounded(node, weight)
    return [node]


def _is_unpadded(attributes: dict[str, Any]) -> bool:
    return "auto_pad" not in attributes and not any(attributes.get("pads", []))


def _is_matrix_product(node: onnx.NodeProto, attributes: dict[str, Any], weight: NDArray[Any]) -> bool:
    """Whether the node is a dense layer or a pointwise convolution, without groups, strides or scaling."""
    is_dense = node.op_type == "Gemm" and attributes.get("transB") and not attributes.get("transA")
    is_pointwise = node.op_type == "Conv" and _is_unpadded(attributes) and set(weight.shape[2:]) == {1}
    if not (is_dense or is_pointwise):
        return False
    return all(np.all(np.equal(attributes.get(name, 1), 1)) for name in ("group", "strides", "alpha", "beta"))


def _prelu(node: onnx.NodeProto, slopes: NDArray[np.float32]) -> list[onnx.NodeProto]:
    """A PRelu of slope a makes the runtime leave its blocked memory layout, so it becomes a * x + (1 - a) * relu(x).

    With y = |1 - a| * x, which the runtime folds into the layer before, that is
    a / |1 - a| * y + sign(1 - a) * relu(y), and the signs are seldom needed.
    """
    steps = _Steps(node)
    scale = np.maximum(np.abs(1 - slopes), 1e-6)
    y = steps.then("Mul", node.input[0], scale.reshape(-1, 1, 1))
    bent = steps.then("Relu", y)
    if not (slopes <= 1).all():
        bent = steps.times(bent, np.sign(1 - slopes))
    straight = steps.times(y, slopes / scale)
    steps.then("Add", straight, bent)
    return steps.ended()


def _rounded(node: onnx.NodeProto, weight: NDArray[np.float32]) -> list[onnx.NodeProto]:
    """A dense layer or a pointwise convolution as a product of bytes. The input is scaled afresh on each call."""
    matrix = weight.reshape(len(weight), -1).T  # (inputs, outputs)
    largest = np.abs(matrix).max(axis=0)
    # Older x86 processors add two neighbouring products in 16 bits, so two weights of one sign share the range.
    largest_pair = np.abs(matrix[1:] + matrix[:-1]).max(axis=0)
    scale = np.maximum(largest, largest_pair).clip(1e-20) / LARGEST_BYTE  # (outputs,)
    as_bytes = np.round(matrix / scale).astype(np.int8)

    steps = _Steps(node)
    last_axis = weight.ndim - 1
    no_zero_point = ""
    bias = node.input[2:]  # one name, or none
    channels_last = steps.then("Transpose", node.input[0], perm=[0, *range(2, weight.ndim), 1])
    product = steps.then("DynamicQuantizeMatMul", channels_last, as_bytes, scale, no_zero_point, *bias, domain=RUNTIME)
    channels_first = steps.then("Transpose", product, perm=[0, last_axis, *range(1, last_axis)])
    if weight.ndim == 4:  # back into the blocked layout, with a layer that those after it can be folded into
        steps.times(channels_first, np.ones(len(weight), np.float32))
    return steps.ended()
