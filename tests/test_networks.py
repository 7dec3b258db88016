"""A streamlined network computes what the published one does, and a rounded encoder nearly so."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from personsearch import media, voice
from personsearch.face.neural import FaceDetector, FaceEncoder, align_crop
from personsearch.home import cache_folder
from personsearch.networks import Network, rewriting, streamlined
from personsearch.networks.rewriting import rewrite
from personsearch.voice.encoder import VoiceEncoder, excerpt, filter_banks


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


def is_rounded(path):
    return "DynamicQuantizeMatMul" in {node.op_type for node in onnx.load(path).graph.node}


@pytest.mark.parametrize(
    ("operator", "options", "shape", "kernel", "bias", "rounded"),
    [
        ("Conv", {}, (2, 128, 5, 7), (1, 1), (160,), True),
        ("Conv", {"pads": [0, 0], "strides": [1]}, (1, 128, 9), (1,), None, True),
        ("Gemm", {"transB": 1}, (3, 128), (), (160,), True),
        ("Conv", {"strides": [2, 2]}, (1, 128, 6, 6), (1, 1), None, False),
        ("Conv", {"pads": [1, 1, 1, 1]}, (1, 128, 6, 6), (1, 1), None, False),
        ("Conv", {"group": 2}, (1, 256, 6, 6), (1, 1), None, False),
        ("Conv", {}, (1, 128, 6, 6), (3, 3), None, False),
        ("Gemm", {"transB": 1, "alpha": 2.0}, (3, 128), (), (160,), False),
        ("Gemm", {"transB": 1}, (3, 128), (), (3, 1), False),
        ("Gemm", {}, (3, 160), (), (128,), False),
    ],
)
def test_only_plain_products_are_rounded(tmp_path, operator, options, shape, kernel, bias, rounded):
    random = np.random.default_rng(2)
    weights = {"w": random.normal(size=(160, 128, *kernel))} | ({"b": random.normal(0, 9, bias)} if bias else {})
    node = helper.make_node(operator, ["x", *weights], ["y"], **options)
    path, x = saved(tmp_path / "product.onnx", [node], shape, **weights), random.normal(size=shape)
    expected, faster = Network(path)(x), streamlined(path, x)
    assert is_rounded(faster) == rounded
    assert np.linalg.norm(Network(faster)(x) - expected) < 0.02 * np.linalg.norm(expected)


def test_two_neighbouring_products_fit_in_16_bits(tmp_path):
    node = helper.make_node("Gemm", ["x", "w"], ["y"], transB=1)
    path = saved(tmp_path / "dense.onnx", [node], (1, 256), w=np.random.default_rng(3).uniform(-1, 1, (128, 256)))
    nodes = onnx.load_from_string(rewrite(path, rounding=True)).graph.node
    constants = [numpy_helper.to_array(node.attribute[0].t) for node in nodes if node.op_type == "Constant"]
    [whole] = [each.astype(int) for each in constants if each.dtype == np.int8]
    assert 2**14 < 255 * np.abs(whole[1:] + whole[:-1]).max() < 2**15


def test_an_encoder_that_rounding_would_spoil_is_left_in_floats(tmp_path):
    random = np.random.default_rng(4)
    x, w = random.normal(size=(1, 128)), random.normal(size=(128, 128))
    x[0, 0], w[:, 0] = 1000, 0  # one huge channel leaves the others no levels
    path = saved(tmp_path / "outlier.onnx", [helper.make_node("Gemm", ["x", "w"], ["y"], transB=1)], x.shape, w=w)
    np.testing.assert_allclose(Network(streamlined(path, x))(x), x @ w.T, atol=1e-3)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    return cache_folder()


def test_the_cache_mends_a_damaged_form_and_drops_those_of_another_runtime(tmp_path, cache, monkeypatch):
    path = saved(tmp_path / "a.onnx", [helper.make_node("Gemm", ["x", "w"], ["y"])], (1, 64), w=np.eye(64))
    whole = (kept := streamlined(path)).read_bytes()
    for damaged in whole[:100], whole[:-500] + b"\x7f" + whole[-499:]:
        kept.write_bytes(damaged)
        assert streamlined(path).read_bytes() == whole
    monkeypatch.setattr(onnxruntime, "__version__", "0.1")
    assert [streamlined(path)] == list(cache.glob("network-*")) != [kept]


def test_the_published_models_run_as_they_are_if_rewriting_fails(footage, tmp_path, monkeypatch):
    def described():
        image = next(media.frames(footage.stranger)).image()
        face = max(FaceDetector(footage.models / "face_detector.onnx").detect(image), key=lambda face: face.box[2])
        vector = FaceEncoder(footage.models / "face_encoder.onnx").embed(align_crop(image, face.landmarks))
        return vector / np.linalg.norm(vector)

    usual = described()
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(rewriting, "rewrite", lambda *_, **__: 1 / 0)
    assert described() @ usual > 0.97 and not list(cache_folder().glob("network-*"))


def assert_rounded_alike(found, expected):
    found, expected = np.array(found), np.array(expected)
    lengths = np.linalg.norm(found, axis=1), np.linalg.norm(expected, axis=1)
    cosines = np.vecdot(found, expected) / lengths[0] / lengths[1]
    assert cosines.min() > 0.99
    assert np.abs(found - expected).max() > 1e-4 * np.abs(expected).max()  # so it was rounded at all
    np.testing.assert_allclose(*lengths, rtol=0.03)


@pytest.mark.parametrize("name", ["face_encoder", "other/face_encoder"])
def test_rounding_keeps_real_faces(shared, name):
    path, detector = shared / "models" / f"{name}.onnx", FaceDetector(shared / "models" / "face_detector.onnx")
    images = [next(media.frames(file)).image(640) for file in sorted((shared / "data/photos/files").iterdir())[:12]]
    crops = [align_crop(image, detector.detect(image)[0].landmarks) for image in images]
    encoder, published = FaceEncoder(path), Network(path)
    assert_rounded_alike([*map(encoder.embed, crops)], [published(crop.transpose(2, 0, 1)[None])[0] for crop in crops])


def test_rounding_keeps_real_voices(shared):
    path, found, expected = shared / "models" / "voice_encoder.onnx", [], []
    encoder, published = VoiceEncoder(path), Network(path)
    for file in sorted((shared / "data/interviews/files").iterdir())[::20]:
        sound = media.sound(file, 0, 4)
        speech = voice.speech_frames(sound)
        banks = filter_banks(excerpt(sound, speech))
        found.append(encoder.embed(sound, speech))
        expected.append(published((banks - banks.mean(axis=0))[None])[0])
    assert_rounded_alike(found, expected)
