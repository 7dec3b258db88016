"""A network's layers, each replaced by those that ONNX Runtime runs faster.

`onnxruntime.quantization` gains far less on these encoders, and changes their vectors more. See
benchmarks/libraries.py.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import get_attribute_value, make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
WIDE = 128  # channels from which an 8-bit product gains more than the changes of layout around it cost


def rewrite(path: Path, rounding: bool) -> bytes:
    """The same function, for pictures of any size. With `rounding`, the wide products are made in 8 bits."""
    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes = [each for node in graph.node for each in _faster(node, weights, rounding)]
    inputs = [value for value in graph.input if value.name not in weights]  # weights among them cannot be folded
    if len(sides := inputs[0].type.tensor_type.shape.dim[2:]) == 2:
        sides[0].dim_param, sides[1].dim_param = "height", "width"
    for value in graph.output:
        value.type.tensor_type.ClearField("shape")
    replaced = {name for node in graph.node for name in node.input} - {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name not in replaced]
    del graph.node[:], graph.input[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.input.extend(inputs)
    graph.initializer.extend(kept)
    if all(opset.domain != RUNTIME for opset in model.opset_import):
        model.opset_import.append(make_opsetid(RUNTIME, 1))
    model.ir_version = max(model.ir_version, 4)  # before that, weights had to be inputs
    return bytes(model.SerializeToString())


class _Steps(list[onnx.NodeProto]):
    """The nodes that take the place of one."""

    def __init__(self, replaced: onnx.NodeProto) -> None:
        self._result = replaced.output[0]

    def then(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.then("Constant", value=from_array(each)) for each in inputs]
        self.append(make_node(operator, names, [f"{self._result}/{len(self)}"], **attributes))
        return str(self[-1].output[0])

    def times(self, picture: str, factors: NDArray[Any]) -> str:
        """Channel by channel. As a depthwise convolution, this stays in the runtime's blocked memory layout."""
        return self.then("Conv", picture, factors.reshape(-1, 1, 1, 1), group=len(factors))

    def ended(self) -> list[onnx.NodeProto]:
        self[-1].output[0] = self._result
        return self


def _faster(node: onnx.NodeProto, weights: dict[str, onnx.TensorProto], rounding: bool) -> list[onnx.NodeProto]:
    """Nodes that do what `node` does."""
    given = {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
    unpadded = "auto_pad" not in given and not any(given.get("pads", []))
    if node.op_type == "AveragePool" and unpadded:
        given.pop("count_include_pad", None)  # there is no padding to count, and counting it takes a slow path
        return [make_node("AveragePool", node.input, node.output, **given)]
    if len(node.input) < 2 or node.input[1] not in weights:
        return [node]
    w = to_array(weights[node.input[1]])
    if node.op_type == "PRelu" and w.shape[-2:] == (1, 1) and w.size > 1:
        return _prelu(node, w.ravel())
    dense = node.op_type == "Gemm" and given.get("transB") and not given.get("transA")
    pointwise = node.op_type == "Conv" and unpadded and set(w.shape[2:]) == {1}
    if rounding and (dense or pointwise) and w.dtype == np.float32 and min(w.shape[:2]) >= WIDE:
        plain = all(np.all(np.equal(given.get(name, 1), 1)) for name in ("group", "strides", "alpha", "beta"))
        if plain and all(bias in weights and weights[bias].dims == [len(w)] for bias in node.input[2:]):
            return _rounded(node, w)
    return [node]


def _prelu(node: onnx.NodeProto, a: NDArray[np.float32]) -> list[onnx.NodeProto]:
    """A PRelu makes the runtime leave its blocked memory layout, so it becomes a * x + (1 - a) * relu(x).

    With y = |1 - a| * x, which the runtime folds into the layer before, that is
    a / |1 - a| * y + sign(1 - a) * relu(y), and the signs are seldom needed.
    """
    steps, scale = _Steps(node), np.maximum(np.abs(1 - a), 1e-6)
    y = steps.then("Mul", node.input[0], scale.reshape(-1, 1, 1))
    bent = steps.then("Relu", y) if (a <= 1).all() else steps.times(steps.then("Relu", y), np.sign(1 - a))
    steps.then("Add", steps.times(y, a / scale), bent)
    return steps.ended()


def _rounded(node: onnx.NodeProto, w: NDArray[np.float32]) -> list[onnx.NodeProto]:
    """A dense layer or a pointwise convolution as a product of bytes. The input is scaled afresh on each call."""
    steps, matrix, last = _Steps(node), w.reshape(len(w), -1).T, w.ndim - 1
    # Older x86 processors add two neighbouring products in 16 bits, so two weights of one sign share the range.
    step = np.maximum(np.abs(matrix).max(axis=0), np.abs(matrix[1:] + matrix[:-1]).max(axis=0)).clip(1e-20) / 127
    rows = steps.then("Transpose", node.input[0], perm=[0, *range(2, w.ndim), 1])
    whole = np.round(matrix / step).astype(np.int8)
    product = steps.then("DynamicQuantizeMatMul", rows, whole, step, "", *node.input[2:], domain=RUNTIME)
    result = steps.then("Transpose", product, perm=[0, last, *range(1, last)])
    if w.ndim == 4:  # back into the blocked layout, with a layer that those after it can be folded into
        steps.times(result, np.ones(len(w), np.float32))
    return steps.ended()
