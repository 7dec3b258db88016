"""What the tuning controls do, shown on one clip: its face from eigenfaces, and its search on a map."""

import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.face import template
from personsearch.figures.parts import axis, line, points
from personsearch.retrieval import Settings, resolve
from personsearch.retrieval.by_modality import pick
from personsearch.retrieval.settings import BY_MODALITY

from ..clips.clip_map import ClipMap
from ..common.panel import column, row, set_visible
from ..common.pictures import Pictures
from ..common.plot import Plot
from .controls import learner_name, spell
from .tuning_scores import Trial

SHOWN_EIGENFACES = 8


class EigenfacePictures:
    """The eigenfaces in use, the variance that they explain, and what they keep of one face."""

    def __init__(self, collection: ps.Collection) -> None:
        self.collection = collection
        self.eigenfaces, self.face = Pictures(title="Eigenfaces", height=86), Pictures(height=124)
        self.variance = Plot("Explained variance", axis("Eigenfaces", type="log"), axis("Share", (0, 1)), height=180)
        self.box = column(self.eigenfaces, row(self.face, self.variance))

    def draw(self, clip: int, settings: Settings) -> None:
        model = self.collection.paper.eigenfaces(settings)
        set_visible(self.box, model is not None and len(model.components) > 0)
        if model is None or not len(model.components):
            return
        used = min(settings.face_dimensions, len(model.components))
        numbers = sorted({*range(1, min(used, SHOWN_EIGENFACES)), used})
        images = [vector.reshape(template.SHAPE) for vector in (model.mean, *model.components[np.array(numbers) - 1])]
        self.eigenfaces.note = f"The mean face, the first eigenfaces and the last of the {used} in use"
        self.eigenfaces.show(images, ["mean", *map(str, numbers)])

        share = np.cumsum(model.variance) / model.variance.sum()
        self.variance.draw(
            line(np.arange(1, len(share) + 1), share, mode="lines"),
            points([used], [share[used - 1]], size=11, tips=["In use"]),
            note=f"{used} of {len(share)} eigenfaces hold {share[used - 1]:.0%}",
        )

        templates = self.collection.paper.templates
        with_face = np.flatnonzero(~np.isnan(templates[:, 0, 0]))
        clip = clip if clip in with_face else int(with_face[0])
        stretched = template.stretch(templates[clip], settings.block)
        rebuilt = model.reconstruct(stretched.ravel(), used).reshape(template.SHAPE)
        self.face.title = f"The face of clip {clip}"
        self.face.show(
            [templates[clip], *((255 * image.clip(0, 1)).astype(np.uint8) for image in (stretched, rebuilt))],
            ["aligned", f"stretched in blocks of {spell(settings.block)}", f"rebuilt from {used} eigenfaces"],
        )


class SearchMaps:
    """One simulated search after its last round, on a map for each modality."""

    def __init__(self, collection: ps.Collection) -> None:
        self.collection = collection
        self.maps: dict[str, ClipMap] = {}
        self._drawn_for: tuple[str, int] | None = None
        self.box = row()

    def draw(self, clip: int, trial: Trial) -> None:
        search = self.collection.search(clip, "both", features=trial.features, settings=trial.settings)
        if trial.modality != "both" and trial.modality in search.result.raw:
            search.configure(modality=trial.modality)
        for _ in range(trial.settings.rounds):
            if len(page := search.page(trial.settings.page).index):
                search.mark(*evaluation.simulated_marks(search, page))
        if self._drawn_for != (trial.features, clip):
            self._drawn_for = trial.features, clip
            usual = self.collection.space(trial.features)
            present = [name for name, vectors in usual.modalities.items() if len(vectors.sample)]
            self.maps = {name: ClipMap(usual, name, around=clip, height=300) for name in present}
            self.box.children = list(self.maps.values())
        marks = evaluation.simulated_marks(search, search.marks)
        answers, _ = evaluation.simulated_marks(search, range(len(self.collection)))
        for name, clip_map in self.maps.items():
            own = {one: pick(getattr(trial.settings, one), name, getattr(Settings, one)) for one in BY_MODALITY}
            settings = resolve(trial.settings.replace(**own | {"weights": None}), search.space)
            set_visible(clip_map, trial.modality in (name, "both"))
            clip_map.title = f"{learner_name(settings.learner)}, {name}, after {len(search.marks)} marks"
            clip_map.show_search(clip, *marks, settings, space=search.space, answers=answers)
