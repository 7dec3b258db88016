"""Synthetic stand-ins for the four neural models, and recordings of made-up people whom they can tell apart.

They test the plumbing, and say nothing of accuracy. Each network has the inputs and outputs of the real one and a few
layers with weights that are written here; nothing is trained. A face is an orange rectangle with a pattern of its own
and a mouth that opens with the sound. A voice is a hum in syllables, which is loud in bands of its own.

People are numbers below `PEOPLE`. A take is a person with a little of something else, as on another day.
"""

from typing import NamedTuple

import cv2
import numpy as np
import onnx
import sounds
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from personsearch import media
from personsearch.face.neural import HEADS, LANDMARKS, STRIDES

PEOPLE = 16
FRAME_RATE, WIDTH, HEIGHT = 12, 256, 144
FACE_WIDTH, FACE_HEIGHT = 64, 80
ORANGE = np.array([40, 0, -40])  # added to the grey of a face. Nothing else in a picture has a colour.
FACE_IN_CROP = np.array([16, 10]), np.array([80, 100])  # the corner and the size of a face in the aligned crop
VOICE_BANDS = 32
CUES = {"second speaker": (7700, 2), "both": (7900, 4)}  # a whistle above any voice, in Hz, and the segmenter's class


class Layers:
    """An ONNX graph in the making. `layers.Add(x, 1.0)` adds that operator, and gives the name of its result."""

    def __init__(self):
        self.nodes, self.weights = [], []

    def __getattr__(self, operator):
        def add(*inputs, name=None, **attributes):
            name = name or f"layer{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, [*map(self._named, inputs)], [name], **attributes))
            return name

        return add

    def _named(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.weights.append(numpy_helper.from_array(array, f"weight{len(self.weights)}"))
        return self.weights[-1].name

    def save(self, path, input_shape, outputs):
        given = [helper.make_tensor_value_info("input", TensorProto.FLOAT, input_shape)]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "synthetic stand-in", given, results, self.weights)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def write_face_detector(path):
    """Each cell on something orange reports how far the orange reaches, with landmarks at fixed places in that box."""
    net, stride, reach = Layers(), STRIDES[0], 256
    red_less_blue = net.Conv("input", np.reshape([-1.0, 0.0, 1.0], (1, 3, 1, 1)))  # the input is BGR
    orange = net.Cast(net.Greater(red_less_blue, 40.0), to=TensorProto.FLOAT)
    ones = net.Add(net.Mul(orange, 0.0), 1.0)
    off_border = net.Floor(net.Div(net.Conv(ones, np.ones((1, 1, 3, 3)), pads=[1] * 4), 8.5))
    orange = net.Mul(orange, off_border)  # so that a face ends where the picture does

    def pixels_to_edge(axis, direction):
        place = net.Mul(net.CumSum(ones, 2 + axis), -1.0 * direction)
        kernel, pads = [1, 1], [0, 0, 0, 0]
        kernel[axis], pads[axis + 2 * (direction > 0)] = reach, reach - 1
        off_face = net.Sub(place, net.Mul(orange, float(reach)))
        nearest = net.MaxPool(off_face, kernel_shape=kernel, pads=pads, strides=[stride] * 2)
        return net.Sub(net.MaxPool(place, kernel_shape=[1, 1], strides=[stride] * 2), nearest)

    def by_cell(grid, channels):
        return net.Reshape(net.Transpose(grid, perm=[0, 2, 3, 1]), [1, -1, channels])

    def in_box(shares):  # from the cell, in strides
        return net.Add(
            net.Mul(net.Tile(size, [1, 1, len(shares)]), np.ravel(shares)), net.Tile(corner, [1, 1, len(shares)])
        )

    before, after = (
        by_cell(net.Concat(pixels_to_edge(1, direction), pixels_to_edge(0, direction), axis=1), 2)
        for direction in (-1, 1)
    )
    corner = net.Div(net.Sub(1.0, before), float(stride))
    size = net.Div(net.Max(net.Sub(net.Add(before, after), 1.0), 1.0), float(stride))
    margin = net.ReduceMin(net.Min(before, after), axes=[2])
    farthest = net.ReduceMax(net.Max(before, after), axes=[2])
    sees_whole_face = net.And(net.Greater(margin, 5.0), net.Less(farthest, float(reach)))
    confidence = net.Mul(net.Cast(sees_whole_face, to=TensorProto.FLOAT), 0.95)
    heads = {
        "cls": confidence,
        "obj": confidence,
        "bbox": net.Concat(in_box([[0.5, 0.5]]), net.Log(size), axis=2),
        "kps": in_box((LANDMARKS - FACE_IN_CROP[0]) / FACE_IN_CROP[1]),
    }
    for head, channels in zip(HEADS, (1, 1, 4, 10), strict=True):
        net.Identity(heads[head], name=f"{head}_{stride}")
        for coarser in STRIDES[1:]:  # which find nothing
            cells = by_cell(net.MaxPool(ones, kernel_shape=[1, 1], strides=[coarser] * 2), 1)
            net.Mul(cells, np.zeros(channels), name=f"{head}_{coarser}")
    net.save(path, [1, 3, 640, 640], [f"{head}_{each}" for head in HEADS for each in STRIDES])


def spread(inputs, outputs, seed):
    """A (outputs, inputs) matrix that removes the mean of its input, and keeps the angles of what is left."""
    rotation, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(outputs, inputs)))
    return rotation @ (np.eye(inputs) - 1 / inputs)


def write_face_encoder(path, seed=0):
    """The 8 x 8 pattern above the mouth. Another `seed` gives another encoder, whose vectors do not compare."""
    net = Layers()
    grey = net.Conv(net.Slice("input", [14, 24], [78, 88], [2, 3]), np.full((1, 3, 1, 1), 1 / 3))
    cells = net.Flatten(net.AveragePool(grey, kernel_shape=[8, 8], strides=[8, 8]))
    wide = net.Gemm(cells, spread(64, 128, seed) / 16, transB=1)
    net.Gemm(wide, spread(128, 128, seed), transB=1, name="vector")  # wide enough to be rounded to 8 bits
    net.save(path, [1, 3, 112, 112], ["vector"])


def write_voice_encoder(path):
    """How much each band swells and fades, against its neighbours. The input has lost each band's mean."""
    net = Layers()
    swing = net.ReduceMean(net.Abs("input"), axes=[1], keepdims=0)
    closeness = np.exp(-((np.arange(80)[:, None] - np.arange(80)) ** 2) / 50)
    against_neighbours = np.eye(80) - closeness / closeness.sum(axis=1, keepdims=True)
    net.Gemm(swing, spread(80, 192, 0) @ against_neighbours, transB=1, name="vector")
    net.save(path, ["batch", "frames", 80], ["vector"])


def write_segmenter(path):
    """Whatever is loud is the first speaker, unless one of the `CUES` is whistled over it. It tells no voices apart."""
    net = Layers()
    power = net.AveragePool(net.Mul("input", "input"), kernel_shape=[991], strides=[270])
    held = net.MaxPool(power, kernel_shape=[7], pads=[3, 3])  # across the gaps between syllables
    threshold = net.Max(net.Mul(net.ReduceMin(power, axes=[2]), 4.0), 1e-3)  # which a steady hiss stays under
    loudness = net.Transpose(net.Log(net.Add(net.Div(held, threshold), 1e-6)), perm=[0, 2, 1])
    logits = net.Add(net.Mul(loudness, [0.0, 4, 0, 0, 0, 0, 0]), [0.0, 0, -30, -30, -30, -30, -30])
    for hertz, speakers in CUES.values():
        wave = np.exp(2j * np.pi * hertz * np.arange(991) / sounds.RATE) * np.hanning(991) * 4 / 991
        parts = net.Conv("input", np.array([wave.real, wave.imag])[:, None], strides=[270])
        amplitude = net.Transpose(net.ReduceL2(parts, axes=[1]), perm=[0, 2, 1])
        is_whistled = net.Cast(net.Greater(amplitude, 0.08), to=TensorProto.FLOAT)
        logits = net.Add(logits, net.Mul(is_whistled, 100 * np.eye(7)[speakers]))
    net.Identity(logits, name="logits")
    net.save(path, ["batch", 1, "samples"], ["logits"])


def write_models(folder):
    folder.mkdir(parents=True, exist_ok=True)
    write_face_detector(folder / "face_detector.onnx")
    write_face_encoder(folder / "face_encoder.onnx")
    write_voice_encoder(folder / "voice_encoder.onnx")
    write_segmenter(folder / "speech_segmenter.onnx")
    return folder


def code(person, length):
    """That many signs. Those of two people agree in exactly half."""
    return hadamard(length)[1 + person, np.random.default_rng(0).permutation(length)]


def face(person, take, likeness=1.0):
    """In grey, with its mouth shut. Under a `likeness` of 1 it is mixed with a face that is nobody's."""
    looks = likeness * code(person, 64) + np.sqrt(1 - likeness**2) * code(PEOPLE, 64)
    pattern = looks + 0.5 * np.random.default_rng([person, take]).normal(size=64)
    cells = np.pad(pattern.reshape(8, 8), [(0, 3), (1, 1)])
    smooth = cv2.resize(cells, (FACE_WIDTH, 70), interpolation=cv2.INTER_CUBIC)
    rows, columns = np.indices((FACE_HEIGHT, FACE_WIDTH))
    weave = np.sin(rows + columns) + np.sin(0.8 * (rows - columns))  # so that it counts as sharp
    return 135 + 28 * np.pad(smooth, [(3, 7), (0, 0)]) + 12 * weave


def voice(person, take, seconds):
    """Syllables of a gliding hum. Its harmonics are loud in half of `VOICE_BANDS` bands, which are even in mels."""
    random, syllables = np.random.default_rng([person, take, 1]), []
    gains = np.where(code(person, VOICE_BANDS) > 0, 1, 0.03) * np.exp(0.3 * random.normal(size=VOICE_BANDS))
    while sum(map(len, syllables)) < seconds * sounds.RATE:
        count = round(random.uniform(0.14, 0.3) * sounds.RATE)
        pitch = np.linspace(*random.uniform(85, 125, 2), count)
        harmonics = np.arange(1, 62)
        hertz = harmonics * pitch.mean()
        band = (VOICE_BANDS * np.log1p(hertz / 700) / np.log1p(8000 / 700)).astype(int)
        phases = (harmonics[:, None] * 2 * np.pi * np.cumsum(pitch) / sounds.RATE).astype(np.float32)
        hum = (gains[band] / harmonics**0.7) @ np.sin(phases)
        syllables.append(random.uniform(0.6, 1) * hum * np.hanning(count) ** 0.5)
        syllables.append(np.zeros(round(random.uniform(0.04, 0.1) * sounds.RATE)))
    return sounds.scaled(np.concatenate(syllables)[: round(seconds * sounds.RATE)])


class Shot(NamedTuple):
    seen: tuple[int, ...]  # from left to right, two at most
    heard: int | None
    seconds: float = 3.0
    likeness: float = 1.0  # of the faces to their people


def shot_sound(shot, take):
    """The speech has a short pause at each end."""
    hiss = 1e-3 * np.random.default_rng([take, 2]).normal(size=round(shot.seconds * sounds.RATE))
    if shot.heard is None:
        return hiss.astype(np.float32)
    pause = round(0.2 * sounds.RATE)
    speech = voice(shot.heard, take, shot.seconds)[: len(hiss) - 2 * pause]
    return (np.pad(speech, pause) + hiss).astype(np.float32)


def cued(sound, cue):
    """With the whistle that makes the stand-in segmenter report a "second speaker", or "both" at once."""
    whistle = np.sin(2 * np.pi * CUES[cue][0] * np.arange(len(sound)) / sounds.RATE)
    return (sound + 0.06 * whistle).astype(np.float32)


def shot_pictures(shot, take, sound, scene, start=0.0):
    """Faces that sway before a backdrop whose light changes slowly. Only the mouth of who is heard moves.

    `scene` seeds the backdrop and the swaying, which are taken up at `start` seconds.
    """
    random = np.random.default_rng(scene)
    walls, lamps = random.uniform(50, 200, (3, 4)), random.uniform(0, 2 * np.pi, (3, 4))
    faces, reach = [face(person, take, shot.likeness) for person in shot.seen], sounds.RATE // FRAME_RATE // 2
    for time in np.arange(round(shot.seconds * FRAME_RATE)) / FRAME_RATE:
        grey = cv2.resize(walls + 15 * np.sin(2 * (start + time) + lamps), (WIDTH, HEIGHT))
        picture = grey[..., None].repeat(3, axis=2)
        middle = round(time * sounds.RATE)
        loudness = sound[max(0, middle - reach) : middle + reach].std() / sound.std()
        for place, (person, skin) in enumerate(zip(shot.seen, faces, strict=True)):
            opening = 1 + 5 * loudness * (person == shot.heard)  # pixels
            lips = np.clip(opening - np.arange(14), 0, 1)[:, None]
            skin = skin.copy()
            skin[63:77, 18:46] += lips * (45 - skin[63:77, 18:46])
            sway = 2 * round(1.5 * np.sin(start + time + lamps[0, place]))
            left = 2 * round((WIDTH * (place + 0.5) / len(faces) - FACE_WIDTH / 2) / 2) + sway
            picture[32 : 32 + FACE_HEIGHT, left : left + FACE_WIDTH] = skin.clip(45, 210)[..., None] + ORANGE
        yield picture.astype(np.uint8)


def write_video(path, shots, take=0, cuts=True):
    """Each shot is a take of its own. Without `cuts`, nothing but the faces shows where two meet."""
    pictures, sound = [], []
    for own_take, shot in enumerate(shots, start=100 * take):
        sound.append(shot_sound(shot, own_take))
        scene = [own_take, 3, *shot.seen] if cuts else take
        pictures += shot_pictures(shot, own_take, sound[-1], scene, start=len(pictures) / FRAME_RATE)
    path.parent.mkdir(parents=True, exist_ok=True)
    media.write_video(path, pictures, FRAME_RATE, np.concatenate(sound))
    return path


def write_take(path, person, take, seconds=3.0):
    """One person who talks into the camera."""
    return write_video(path, [Shot((person,), person, seconds)], take)


def write_photo(path, *people, take=99):
    shot = Shot(people, None, 1.0)
    path.write_bytes(media.jpeg(next(shot_pictures(shot, take, shot_sound(shot, take), scene=take)), 90))
    return path


def write_speech(path, person, take=99):
    path.write_bytes(media.wav(shot_sound(Shot((), person, 4.0), take)))
    return path
