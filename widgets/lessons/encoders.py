"""The paper's features beside the neural encoders, on the same clips."""

import math

import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.features.queries import Query
from personsearch.figures.parts import Figure, axis, figure, histogram
from personsearch.identity.outside import examples_in
from personsearch.indexing.models import HOW_TO_SUPPLY, Models, ModelsUnavailable, find_models
from personsearch.progress import Progress, track
from personsearch.retrieval.arrays import Floats, Ids, unit

from ..clips.grid import ClipGrid
from ..clips.picker import ClipPicker
from ..common import visit
from ..common.background import Background
from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from .material import Material, toggles

PAGE = 8
CLIPS = 10  # of one person
PEOPLE_STORED = 40  # how many are compared if the index has their vectors
PEOPLE_ENCODED = 8  # and if they have to be encoded here
COSINE_EDGES = np.linspace(-1, 1, 41)  # of the histograms' bins
LONGEST = 6.0  # seconds of a clip that are encoded here
NAMES = {"paper": "The paper's features", "modern": "Neural encoders"}

LOOSE_TEMPLATES = (
    "This index has not run the paper's face detector, so its eigenfaces are aligned from the network's landmarks. "
    "For the paper's own method, index with --features both."
)


class Pairs:
    """The cosines between vectors of length 1. A row of NaN is a clip without one, and person -1 has no label."""

    def __init__(self, vectors: Floats, person: Ids) -> None:
        self.cosines = np.clip(vectors @ vectors.T, -1, 1)
        np.fill_diagonal(self.cosines, np.nan)
        # These masks, like the cosines, are (clips, clips).
        known = np.outer(person >= 0, person >= 0) & ~np.eye(len(person), dtype=bool)
        same_label = person[:, None] == person
        self.same = known & same_label
        self.different = known & ~same_label

    def ranking(self, query: int) -> Ids:
        """The other clips, nearest first. Those without a vector come last."""
        order = np.argsort(-self.cosines[query], kind="stable")
        return np.asarray(order[order != query])

    @property
    def ap(self) -> float:
        """The mean over the clips that have a vector and something to find; NaN if there is none."""
        queries = np.flatnonzero(self.same.any(axis=1) & np.isfinite(self.cosines).any(axis=1)).tolist()
        aps = [evaluation.average_precision(self.same[query, self.ranking(query)]) for query in queries]
        return float(np.mean(aps)) if aps else np.nan

    def figure(self, title: str = "") -> Figure:
        kinds = [(self.different, "Two people", "no"), (self.same, "One person", "yes")]
        drawn = [
            histogram(self.cosines[pairs], COSINE_EDGES, label, colour) for pairs, label, colour in kinds if pairs.any()
        ]
        if not drawn:  # there are no labels
            drawn = [histogram(self.cosines, COSINE_EDGES, "All pairs", "muted")]
        return figure(*drawn, title=title, x=axis("Cosine", (-1, 1)), y=axis("Share of pairs"))


class EncoderLab(Panel):
    """Uses the index's modern features, or else encodes a sample. Without the models, it says how to get them."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = Material(collection)
        self.work = Background(self)
        self.visit = visit.current()
        self.ap: dict[str, float] = {}
        with self.reporting():
            self.ids = self._sample(PEOPLE_STORED if "modern" in collection.feature_sets else PEOPLE_ENCODED)
            if "modern" in collection.feature_sets:
                self._lay_out(self._stored("modern"))
            else:
                self._offer()

    def _sample(self, people: int) -> Ids:
        material = self.material
        if material.features == "custom":
            raise ps.InputError("A collection made from vectors has no recordings to encode.")
        usable = np.ones(len(material.collection), bool)
        if "modern" not in material.collection.feature_sets:  # encoding would give a two-shot's main face to both clips
            usable = ~material.collection.clips.duplicated(["file", "start", "end"], keep=False).to_numpy()
        if material.labelled:
            groups = material.by_person(usable, people, CLIPS)
        else:
            ids = material.queries[usable[material.queries]]
            stride = math.ceil(len(ids) / (people * CLIPS))
            groups = [ids[::stride]] if len(ids) else []
        if not groups:
            raise ps.InputError("Too few clips show one face alone. Index with --features both to compare all clips.")
        return np.sort(np.concatenate(groups))

    def _stored(self, features: str) -> dict[str, Floats]:
        space = self.material.collection.space(features)
        return {name: vectors.values[self.ids] for name, vectors in space.modalities.items()}

    def _offer(self) -> None:
        try:
            find_models(self.visit.models, download=False)
        except ModelsUnavailable:
            missing = "This part needs three neural models, which are not on this computer."
            if self.visit.visitor:
                self.children = [Text(f"{missing} Whoever runs this server can add them.", "warning")]
                return
            label = "Download the models and compare"
            about = Text(f"{missing} {HOW_TO_SUPPLY}", "warning")
        else:
            label = "Encode and compare"
            about = Text(f"{len(self.ids)} clips will go through the networks.")
        self.start = self.button(label, lambda: self.work.run(self._encode), button_style="primary")
        self.children = [about, self.start, self.work]

    def _encode(self, progress: Progress) -> None:
        from personsearch.indexing.run import check_models  # loads the networks' libraries

        models = find_models(self.visit.models)
        check_models(models)
        clips = track(self.ids.tolist(), "Encoding", len(self.ids), progress)
        encoded = [self._describe(clip, models) for clip in clips]
        if not any(query.has_face or query.has_voice for query in encoded):
            raise ps.InputError("No clip could be encoded. Are the recordings still where they were indexed?")
        faces = _stacked([query.face for query in encoded])
        voices = _stacked([query.voice for query in encoded])
        self._lay_out({"face": faces, "voice": voices})

    def _describe(self, clip: int, models: Models) -> Query:
        collection = self.material.collection
        start, end = (float(collection.clips[edge][clip]) for edge in ("start", "end"))
        try:
            return examples_in(collection.source(clip), start, min(end, start + LONGEST), "", models)[0]
        except ps.InputError:  # the networks find nobody in it, or its file has gone
            return Query()

    def _lay_out(self, modern: dict[str, Floats]) -> None:
        material = self.material
        self._vectors = {"paper": self._stored("paper"), "modern": modern}
        usable = np.intersect1d(self.ids, material.queries)
        self.picker = ClipPicker(material.collection, ids=(usable if len(usable) else self.ids).tolist(), label="Query")
        self.modality = toggles("Compare", material.modalities, material.modalities[-1])
        self.charts = {features: Plot(name, height=200) for features, name in NAMES.items()}
        self.grids = {key: ClipGrid(material.collection, size=104, label=name) for key, name in NAMES.items()}
        self.summary = Text(kind="stat")
        self.watch([self.modality], self._measure)
        self.watch([self.picker], self._show)
        self._measure()
        pages: list[Text | ClipGrid] = []
        for features, name in NAMES.items():
            pages += [Text(f"{name}: nearest first", "heading"), self.grids[features]]
        caveat = Text("" if material.collection.catalogue.detector else LOOSE_TEMPLATES, "note")
        self.children = [self.modality, self.summary, row(*self.charts.values()), caveat, self.picker, *pages]

    def _measure(self) -> None:
        modality = self.modality.value
        person = self.material.person[self.ids]
        self._pairs = {key: Pairs(unit(vectors[modality]), person) for key, vectors in self._vectors.items()}
        for features, pairs in self._pairs.items():
            self.charts[features].note = f"{self._vectors[features][modality].shape[1]} numbers for a {modality}"
            self.charts[features].show(pairs.figure)
        if self.material.labelled:
            self.ap = {features: pairs.ap for features, pairs in self._pairs.items()}
            self.summary.value = (
                f"AP over {len(self.ids)} clips: from {self.ap['paper']:.2f} to {self.ap['modern']:.2f}"
            )
        self._show()

    def _show(self) -> None:
        query = self.picker.value
        place = int(np.searchsorted(self.ids, query))  # in the sample
        same = self.material.others(query)
        for features, pairs in self._pairs.items():
            nearest = [other for other in pairs.ranking(place)[:PAGE] if np.isfinite(pairs.cosines[place, other])]
            clips = self.ids[nearest]
            captions = [f"cosine {cosine:.2f}" for cosine in pairs.cosines[place, nearest]]
            if self.material.labelled:
                captions = [f"{'✓' if same[clip] else '✕'} {text}" for clip, text in zip(clips, captions, strict=True)]
            self.grids[features].show(clips, captions)


def _stacked(vectors: list[Floats | None]) -> Floats:
    """(clips, dimensions), with a row of NaN for a clip that has no vector."""
    size = max((len(vector) for vector in vectors if vector is not None), default=1)
    return np.array([np.full(size, np.nan) if vector is None else vector for vector in vectors])
