"""From a frame to eigenfaces: one frame step by step under noise, light and a cover, and the eigenfaces themselves."""

import cv2
import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.face import components, graph, template
from personsearch.face.detection import Points as Positions
from personsearch.face.patches import cover
from personsearch.figures.parts import axis, bars, line, points, rule
from personsearch.retrieval import Settings, minkowski, rank
from personsearch.retrieval.eigenfaces import Eigenfaces, Vectors

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row, set_visible
from ..common.pictures import Pictures
from ..common.plot import Plot
from ..inspect.face_frame import Image, face_frame, face_picker, grey, verdict_at
from .exercise import Outcome
from .material import PAPER, Material, toggles

PAGE = 8
BLOCKS = [("2 × 2", (2, 2)), ("4 × 3", (4, 3)), ("10 × 10", (10, 10)), ("whole", template.SHAPE)]
SEEN = (53, 230, 138)  # RGB of a component that the detector sees
INFERRED = (255, 122, 217)  # and of one whose place it infers
COUNTS = (1, 2, 3, 5, 10, 20, 40, 80, 160)  # the numbers of eigenfaces at which AP is measured
SHOWN_EIGENFACES = 8
PATCH_WIDTH = 1.3  # at full occlusion, in widths of the component that it covers
PATCH_HEIGHT = 0.7  # as a share of its width


def disturb(image: Image, pupils: Positions, light: float, noise: float) -> Image:
    """Light from the right (above 0) or the left, and always the same noise, of `noise` grey levels."""
    eye_distance = np.linalg.norm(pupils[1] - pupils[0])
    across = (np.arange(image.shape[1]) - pupils[:, 0].mean()) / eye_distance  # (width,): 0 between the eyes
    twice_shadow = 1 - np.tanh(np.sign(light) * across)  # from 0 on the lit side to 2 on the other
    gain = 1 - abs(light) * twice_shadow / 2
    grain = np.random.default_rng(0).normal(0, noise, image.shape[:2])  # (height, width)
    return np.asarray(np.clip(image * gain[:, None] + grain[..., None], 0, 255), np.uint8)


def as_picture(face: Vectors) -> Image:
    """A stretched face, or a sum of eigenfaces, on the fixed scale from 0 to 1."""
    return np.asarray(255 * np.clip(face, 0, 1).reshape(template.SHAPE), np.uint8)


def fitted(collection: ps.Collection, settings: Settings) -> Eigenfaces:
    model = collection.paper.eigenfaces(settings)
    if model is None or not len(model.components):
        raise ps.InputError("Eigenfaces need at least two clips with different faces.")
    return model


class FacePipeline(Panel):
    """One frame on its way to a vector. `rank` is its own clip's among the nearest, or None if no face is found."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection = collection
        self.rank: int | None = None
        self.noise = ipywidgets.IntSlider(0, max=60, step=2, description="Noise (grey levels)")
        self.light = ipywidgets.FloatSlider(0, min=-1, max=1, step=0.1, description="Side light", readout_format=".1f")
        self.hidden = ipywidgets.FloatSlider(0, max=1, step=0.1, description="Occlusion", readout_format=".0%")
        self.part = toggles("of the", list(graph.NODES), "mouth")
        self.block = toggles("Blocks", BLOCKS, (4, 3))
        self.steps = Pictures(height=200)
        self.summary = Text(kind="stat")
        self.weights = Plot("5. The face vector", axis("Eigenface", dtick=1), axis("Weight"), height=200)
        self.grid = ClipGrid(collection, label="The nearest clips")
        with self.reporting():
            self.picker = face_picker(collection)
            self.watch([self.picker], self._open)
            self.watch([self.noise, self.light, self.hidden, self.part, self.block], self._show)
            controls = row(self.noise, self.light, self.block), row(self.hidden, self.part)
            self.children = [self.picker, *controls, self.steps, self.weights, self.summary, self.grid]
            self._open()

    def _open(self) -> None:
        self._image, pupils = face_frame(self.collection, self.picker.value)
        picture = grey(self._image)
        undisturbed = verdict_at(components.inspect(picture), pupils) or components.examine(picture, pupils)
        self._nodes = undisturbed.group.nodes  # the pupils, and then the mouth
        self._show()

    def _frame(self) -> Image:
        image = self._image
        pupils = self._nodes[:2]
        if self.hidden.value:
            eye_distance = np.linalg.norm(pupils[1] - pupils[0])
            width = PATCH_WIDTH * graph.WIDTHS[self.part.value] * self.hidden.value * eye_distance
            centre = self._nodes[list(graph.NODES).index(self.part.value)]
            image = cover(image, centre, [width, PATCH_HEIGHT * width])
        return disturb(image, pupils, self.light.value, self.noise.value)

    def _show(self) -> None:
        settings = Settings(block=self.block.value)
        image = self._frame()
        model = fitted(self.collection, settings)
        verdict = verdict_at(components.inspect(grey(image)), self._nodes[:2])
        for figure in self.weights, self.grid:
            set_visible(figure, verdict is not None)
        if verdict is None:
            self.rank = None
            self.summary.value = "No face is found, so this frame gives no vector."
            self.steps.show([image], ["1. No two components fit the graph"])
            return
        aligned = template.align(grey(image), verdict.face.pupils)
        stretched = template.stretch(aligned, settings.block).ravel()
        kept = min(settings.face_dimensions, len(model.components))
        found = f"{verdict.face.occluded[0]} inferred" if verdict.face.occluded else "all three seen"
        self.steps.show(
            [_marked(image, verdict), aligned, as_picture(stretched), as_picture(model.reconstruct(stretched, kept))],
            [
                f"1. Components: {found}",
                "2. Aligned on the pupils",
                "3. Stretched by block",
                f"4. From {kept} eigenfaces",
            ],
        )
        self._show_vector(aligned, settings)

    def _vector(self, aligned: Image, settings: Settings) -> Vectors:
        return np.asarray(self.collection.paper.example(aligned.astype(np.float32), None, settings).face)

    def _show_vector(self, aligned: Image, settings: Settings) -> None:
        clear = self._vector(template.align(grey(self._image), self._nodes[:2]), settings)
        vector = self._vector(aligned, settings)
        numbers = np.arange(len(vector)) + 1
        self.weights.draw(
            bars(numbers, vector, "Now", "face"),
            points(numbers, clear, "Undisturbed", "text", size=5),
            note=f"Scaled to length 1. It has moved by {np.linalg.norm(vector - clear):.2f}.",
        )

        stored = self.collection.paper.space(settings).modalities["face"].values
        clear_distances = minkowski(stored, clear)
        self._lost_anyway = bool(np.any(clear_distances < clear_distances[self.picker.value]))
        distances = minkowski(stored, vector)
        order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]  # NaN sorts last
        self.rank = int(np.sum(distances < distances[self.picker.value])) + 1
        self.summary.value = f"The frame's own clip is number {self.rank} of {len(order)} by distance"
        self.grid.show(order[:PAGE], [f"clip {clip}: {distances[clip]:.2f}" for clip in order[:PAGE]])

    def fooled(self) -> Outcome:
        """Whether a face is still found, but is nearer to another clip than to its own."""
        if self.error:
            return False, self.error
        if self.rank is None:
            return False, "Now no face is found at all. Go back a little."
        if self.rank == 1:
            return False, "Its own clip is still the nearest. Disturb it more, or change the blocks."
        if self._lost_anyway:
            return False, "Even undisturbed, this frame is nearer to another clip. Choose another."
        return True, f"Its own clip has fallen to number {self.rank}, though the detector still finds the face."


def _marked(image: Image, verdict: components.Verdict) -> Image:
    marked = image.copy()
    nodes = np.rint(verdict.group.nodes).astype(np.int32)
    cv2.polylines(marked, [nodes], True, (255, 255, 255), 1, cv2.LINE_AA)
    for name, node in zip(graph.NODES, nodes.tolist(), strict=True):
        colour, thickness = (SEEN, cv2.FILLED) if name in verdict.group.members else (INFERRED, 2)
        cv2.circle(marked, node, 4, colour, thickness, cv2.LINE_AA)
    return marked


class EigenfaceLab(Panel):
    """A face rebuilt from more and more eigenfaces, and pushed along one of them."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection = collection
        with self.reporting():
            self.picker = face_picker(collection)
            self.model = fitted(collection, Settings())
            self._build()
            self._show()

    @property
    def shares(self) -> Vectors:
        """Of the collection's variance, how much the first 1, 2, 3... eigenfaces hold."""
        return np.asarray(np.cumsum(self.model.variance) / self.model.variance.sum(), np.float32)

    def _build(self) -> None:
        most = len(self.model.components)
        shown = min(most, SHOWN_EIGENFACES)
        self.count = ipywidgets.IntSlider(min(5, most), min=1, max=min(most, COUNTS[-1]), description="Eigenfaces kept")
        self.which = ipywidgets.IntSlider(1, min=1, max=shown, description="Push along")
        self.push = ipywidgets.FloatSlider(0, min=-4, max=4, step=0.25, description="by (deviations)")
        self.basis = Pictures(title="The mean face and the first eigenfaces", height=112)
        self.sum = Pictures(height=200)
        self.basis.on_pick(self.guard(self._choose_eigenface))
        self.curve = Plot("What they hold", axis("Eigenfaces kept", type="log"), axis("", (0, 1)), height=200)
        self._curves = [line(np.arange(most) + 1, self.shares, "Share of the variance", "face", mode="lines")]
        material = Material(self.collection)
        if material.labelled:
            counts = [count for count in COUNTS if count <= most]
            self._curves.append(line(counts, [_face_ap(material, count) for count in counts], "AP by example", "yes"))
        self.watch([self.picker, self.count, self.which, self.push], self._show)
        self.children = [self.picker, row(self.count, self.which, self.push), self.basis, row(self.sum, self.curve)]

    def _choose_eigenface(self, place: int) -> None:
        self.which.value = max(place, 1)  # place 0 is the mean face

    def _show(self) -> None:
        model = self.model
        count = self.count.value
        which = self.which.value - 1
        first = model.components[: self.which.max].reshape(-1, *template.SHAPE)
        self.basis.show([as_picture(model.mean), *first], ["mean", *map(str, range(1, len(first) + 1))], which + 1)
        face = template.stretch(self.collection.paper.templates[self.picker.value]).ravel()
        if np.isnan(face).any():
            raise ps.InputError(f"The face of clip {self.picker.value} has no template. Choose another.")
        rebuilt = model.reconstruct(face, count)
        deviation = np.sqrt(model.variance[which])
        pushed = rebuilt + self.push.value * deviation * model.components[which]
        captions = ["The clip's face", f"From {count}: error {np.linalg.norm(face - rebuilt):.1f}", "Pushed"]
        self.sum.show(map(as_picture, [face, rebuilt, pushed]), captions)
        held = np.floor(1000 * self.shares[count - 1]) / 1000  # never rounded up to a half that it has not reached
        self.curve.draw(*self._curves, rule(x=count), note=f"{held:.1%} of the variance")


def _face_ap(material: Material, dimensions: int) -> float:
    space = material.collection.paper.space(Settings(dimensions=dimensions))
    aps = [material.ap(query, rank(space, [query], modality="face", settings=PAPER).score) for query in material.sample]
    return float(np.mean(aps))
