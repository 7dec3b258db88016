"""What the tuning controls do, shown on one clip: its face from eigenfaces, and its search on a map."""

import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.face import template
from personsearch.figures.parts import axis, line, points
from personsearch.retrieval import Settings, resolve
from personsearch.retrieval.by_modality import pick
from personsearch.retrieval.eigenfaces import Eigenfaces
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
        self.eigenfaces = Pictures(title="Eigenfaces", height=86)
        self.face = Pictures(height=124)
        self.variance = Plot("Explained variance", axis("Eigenfaces", type="log"), axis("Share", (0, 1)), height=180)
        self.box = column(self.eigenfaces, row(self.face, self.variance))

    def draw(self, clip: int, settings: Settings) -> None:
        model = self.collection.paper.eigenfaces(settings)
        set_visible(self.box, model is not None and len(model.components) > 0)
        if model is None or not len(model.components):
            return
        used = min(settings.face_dimensions, len(model.components))
        self._show_eigenfaces(model, used)
        self._show_variance(model, used)
        self._show_rebuilt(model, used, clip, settings)

    def _show_eigenfaces(self, model: Eigenfaces, used: int) -> None:
        numbers = [*range(1, min(used, SHOWN_EIGENFACES)), used]  # counted from 1
        eigenfaces = model.components[np.array(numbers) - 1]
        images = [vector.reshape(template.SHAPE) for vector in (model.mean, *eigenfaces)]
        self.eigenfaces.note = f"The mean face, the first eigenfaces and the last of the {used} in use"
        self.eigenfaces.show(images, ["mean", *map(str, numbers)])

    def _show_variance(self, model: Eigenfaces, used: int) -> None:
        share = np.cumsum(model.variance) / model.variance.sum()
        self.variance.draw(
            line(np.arange(1, len(share) + 1), share, mode="lines"),
            points([used], [share[used - 1]], size=11, tips=["In use"]),
            note=f"{used} of {len(share)} eigenfaces hold {share[used - 1]:.0%}",
        )

    def _show_rebuilt(self, model: Eigenfaces, used: int, clip: int, settings: Settings) -> None:
        """The face of `clip`, or else of the first clip that has one."""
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
        search = self._simulate(clip, trial)
        if self._drawn_for != (trial.features, clip):
            self._make_maps(clip, trial.features)
        relevant, irrelevant = evaluation.simulated_marks(search, search.marks)
        answers, _ = evaluation.simulated_marks(search, range(len(self.collection)))
        for name, clip_map in self.maps.items():
            settings = resolve(_for_modality(trial.settings, name), search.space)
            set_visible(clip_map, trial.modality in (name, "both"))
            clip_map.title = f"{learner_name(settings.learner)}, {name}, after {len(search.marks)} marks"
            clip_map.show_search(clip, relevant, irrelevant, settings, space=search.space, answers=answers)

    def _simulate(self, clip: int, trial: Trial) -> ps.Search:
        search = self.collection.search(clip, "both", features=trial.features, settings=trial.settings)
        if trial.modality != "both" and trial.modality in search.result.raw:
            search.configure(modality=trial.modality)
        for _ in range(trial.settings.rounds):
            page = search.page(trial.settings.page).index
            if len(page):
                search.mark(*evaluation.simulated_marks(search, page))
        return search

    def _make_maps(self, clip: int, features: str) -> None:
        self._drawn_for = features, clip
        space = self.collection.space(features)
        present = [name for name, vectors in space.modalities.items() if len(vectors.sample)]
        self.maps = {name: ClipMap(space, name, around=clip, height=300) for name in present}
        self.box.children = list(self.maps.values())


def _for_modality(settings: Settings, modality: str) -> Settings:
    """The settings as one modality sees them: with its own values, and with nothing to weigh."""
    values = {name: pick(getattr(settings, name), modality, getattr(Settings, name)) for name in BY_MODALITY}
    values["weights"] = None
    return settings.replace(**values)
