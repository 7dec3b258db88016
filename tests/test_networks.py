"""A streamlined network computes what the published one does."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from personsearch.networks import Network, streamlined


def saved(path, nodes, shape, **weights):
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, size)]
        for name, size in [("x", shape), ("y", None)]
    ]
    tensors = [numpy_helper.from_array(np.float32(values), name) for name, values in weights.items()]
    graph = helper.make_graph(nodes, "network", *ends, tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


def assert_same(path, shape):
    x = np.random.default_rng(0).normal(size=shape)
    expected = Network(path)(x)
    np.testing.assert_allclose(Network(streamlined(path))(x), expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("slopes", [[0.25, 0, -0.8, 0.999], [1, 0.5, 1.0001, 3]])
def test_a_prelu_of_any_slopes(tmp_path, slopes):
    nodes = [helper.make_node("Conv", ["x", "w"], ["z"]), helper.make_node("PRelu", ["z", "a"], ["y"])]
    w, a = np.random.default_rng(1).normal(size=(16, 3, 3, 3)), np.tile(slopes, 4).reshape(-1, 1, 1)
    path = saved(tmp_path / "prelu.onnx", nodes, [1, 3, 8, 8], w=w, a=a)
    assert "PRelu" not in {node.op_type for node in onnx.load(streamlined(path)).graph.node}
    assert_same(path, (1, 3, 8, 8))


@pytest.mark.parametrize("pads", [[0, 0], [1, 1]])
def test_an_average_with_and_without_padding(tmp_path, pads):
    pool = helper.make_node("AveragePool", ["x"], ["y"], kernel_shape=[4], strides=[4], pads=pads, count_include_pad=1)
    assert_same(saved(tmp_path / "pool.onnx", [pool], [1, 2, "frames"]), (1, 2, 12))


@pytest.mark.parametrize(
    ("name", "shape"),
    [("face_encoder", (1, 3, 112, 112)), ("other/face_encoder", (1, 3, 112, 112)), ("voice_encoder", (1, 230, 80))],
)
def test_the_encoders(shared, name, shape):
    assert_same(shared / "models" / f"{name}.onnx", shape)
