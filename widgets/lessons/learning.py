"""Relevance feedback, watched: the shapes that two learners make of the same marks, and a whole search replayed."""

import time

import ipywidgets
import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.figures.parts import axis, line, points
from personsearch.progress import Progress
from personsearch.retrieval import Settings, minkowski
from personsearch.retrieval.arrays import Ids

from ..clips.clip_map import ClipMap
from ..clips.grid import ClipGrid
from ..common.background import Background
from ..common.panel import Panel, Text, row, set_visible
from ..common.plot import Plot
from ..search.feedback import split
from .exercise import Outcome
from .material import Material, simulate, toggles

PAGE = 8
ROUNDS = 5
NEAR_SHARE = 0.1  # of the mapped clips: those nearest to the query in all dimensions never count as far
PAUSE = 1.6  # seconds on each page of a replay
LEARNERS = [("SVM", "svm"), ("Gaussian", "gaussian"), ("Query point movement", "rocchio"), ("Reweighting", "reweight")]


class LearnerMaps(Panel):
    """The Gaussian and the SVM on one map, from the same `marks`: the simulated user's so far, and any clicks."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.picker = material.picker(material.modalities[0])
        self.modality = toggles("Map of", material.modalities)
        self.round = ipywidgets.IntSlider(1, min=0, max=ROUNDS, description="Round")
        self.shrinkage = ipywidgets.SelectionSlider(
            options=[0.001, 0.01, 0.03, 0.1, 0.5, 1], value=0.01, description="Shrinkage"
        )
        self.real = ipywidgets.Checkbox(description="Learn in all dimensions, as the real search does", indent=False)
        self._figures = row()
        self.summary = Text()
        set_visible(self.round, material.labelled)
        controls = row(self.round, self.shrinkage, self.real)
        self.children = [self.picker, self.modality, controls, self._figures, self.summary]
        self.watch([self.picker, self.modality], self._start)
        self.watch([self.round, self.shrinkage, self.real], self._show)
        self._start()

    @property
    def marks(self) -> dict[int, bool]:
        rounds = self._rounds[: self.round.value]
        played = {clip: clip in step.relevant for step in rounds for clip in step.changes}
        return {clip: mark for clip, mark in (played | self._clicked).items() if mark is not None}

    def _start(self) -> None:
        material, query, modality = self.material, self.picker.value, self.modality.value
        search = material.search(query, modality)
        if material.labelled:
            simulate(search, PAGE, ROUNDS)
        self._rounds = search.rounds
        self._clicked: dict[int, bool | None] = {}
        self.maps = {
            learner: ClipMap(material.space, modality, query, title)
            for learner, title in (("gaussian", "Single Gaussian"), ("svm", "SVM"))
        }
        for clip_map in self.maps.values():
            clip_map.on_pick(self.guard(self.toggle))
        self._figures.children = list(self.maps.values())
        self._show()

    def toggle(self, clip: int) -> None:
        """From unmarked to relevant, to not relevant, and back."""
        if clip != self.picker.value:
            self._clicked[clip] = {None: True, True: False, False: None}[self.marks.get(clip)]
            self._show()

    def _show(self) -> None:
        query = self.picker.value
        relevant, irrelevant = split(self.marks)
        answers = np.flatnonzero(self.material.others(query)).tolist()
        for learner, clip_map in self.maps.items():
            settings = Settings(learner=learner, shrinkage=self.shrinkage.value)
            clip_map.show_search(query, relevant, irrelevant, settings, flat=not self.real.value, answers=answers)
        self.summary.value = (
            f"{len(relevant)} relevant and {len(irrelevant)} not relevant. "
            "Click a point to mark it relevant, again for not relevant, and once more to clear it."
        )

    def has_a_mistake(self) -> Outcome:
        """Whether a clip of someone else is marked relevant that is far from the query, on the map and in truth."""
        material = self.material
        query = self.picker.value
        material.need_labels()
        relevant, _ = split(self.marks)
        is_person = material.others(query)
        wrong = [clip for clip in relevant if not is_person[clip]]
        if not wrong:
            return False, "Every relevant mark is correct so far. Click a small grey point far from the star."
        far = np.intersect1d(wrong, self._far_from(query))
        if not len(far):
            return False, f"Clip {wrong[0]} is someone else, but near the query. Choose one on the far side of the map."
        return True, f"Clip {far[0]} is someone else. Compare what it did to the two shapes."

    def _far_from(self, query: int) -> Ids:
        """The clips in the farther half of the map that are not among the nearest in all dimensions."""
        chart = self.maps["svm"]
        place = np.searchsorted(chart.ids, query)
        vectors = self.material.vectors(self.modality.value)[chart.ids]
        map_distances = minkowski(chart.places, chart.places[place])
        real_distances = minkowski(vectors, vectors[place])
        far_on_map = map_distances >= np.median(map_distances)
        far_in_truth = real_distances > np.quantile(real_distances, NEAR_SHARE)
        return np.asarray(chart.ids[far_on_map & far_in_truth])


class Replay(Panel):
    """The pages that the simulated user saw, beside the clips found with and without learning."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.picker = material.picker()
        self.work = Background(self)
        self.learner = toggles("Learner", LEARNERS)
        self.modality = toggles("By", ["both", *material.modalities])
        self.page = ipywidgets.IntSlider(1, min=1, max=ROUNDS, description="Page")
        self.grid = ClipGrid(collection, label="The page that was shown")
        self.summary = Text(kind="stat")
        self.chart = Plot("Clips found", axis("Clips viewed", dtick=1), axis("Found", dtick=1), height=220)
        self.watch([self.picker, self.learner, self.modality], self._search)
        self.watch([self.page], self._show)
        play = self.button("Play the search", lambda: self.work.run(self._play), button_style="primary")
        with self.reporting():
            material.need_labels()
            self._search()
            controls = [row(self.learner, self.modality), row(play, self.page, self.work)]
            self.children = [self.picker, *controls, self.summary, self.grid, self.chart]

    def _simulate(self, learner: str) -> list[pd.DataFrame]:
        search = self.material.search(self.picker.value, self.modality.value, learner=learner)
        return simulate(search, PAGE, ROUNDS)

    def _count_found(self, pages: list[pd.DataFrame]) -> Ids:
        """How many of the person's clips are among the first 0, 1, 2... that were viewed."""
        is_person = self.material.others(self.picker.value)
        hits = [is_person[page.index] for page in pages]
        return np.cumsum(np.concatenate([[0], *hits]))

    def _search(self) -> None:
        self._pages = self._simulate(self.learner.value)
        self.found = self._count_found(self._pages)
        self.found_without = self._count_found(self._simulate("none"))
        self.page.max = len(self._pages)
        self._show()

    def _show(self) -> None:
        material = self.material
        query = self.picker.value
        pages = self._pages[: self.page.value]
        viewed = sum(map(len, pages))
        wanted = int(material.others(query).sum())
        self.grid.show_page(pages[-1], material.answers(query))
        self.summary.value = (
            f"After page {len(pages)}: {self.found[viewed]} of {wanted} found; "
            f"{self.found_without[viewed]} without learning"
        )
        steps = np.arange(len(self.found))
        self.chart.draw(
            line(steps, self.found_without, "No learning", "muted", line_shape="hv", line_dash="dash", mode="lines"),
            line(steps, self.found, self.learner.label, "accent", line_shape="hv", mode="lines"),
            points([viewed], [self.found[viewed]], colour="accent", size=12),
            y=axis("Found", (0, wanted + 0.5), dtick=1),
            note="One query. The dot is the end of the page above.",
        )

    def _play(self, progress: Progress) -> None:
        for number in range(1, len(self._pages) + 1):
            progress("Page", number, len(self._pages))
            self.page.value = number
            time.sleep(PAUSE)
