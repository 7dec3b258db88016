"""The whole system in three looks: the clips, the numbers that stand for one, and a search by hand."""

import numpy as np

import personsearch as ps
from personsearch.face.template import stretch
from personsearch.figures.parts import axis, bars

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row
from ..common.pictures import Pictures
from ..common.plot import Plot
from ..search.feedback import FeedbackView
from .exercise import Outcome
from .material import Material

MOST_TILES = 10
PAGE = 8
SHOWN_DIMENSIONS = 12
SEARCHED_FOR_STRANGERS = 5 * MOST_TILES  # clips
ENOUGH_FOUND = 0.75  # the share of the person's clips that passes the exercise
FOUND_PER_MISTAKE = 3  # the exercise forgives one wrong mark for this many right ones


class OnePerson(Panel):
    """The clips of one person, and for any of them the two vectors that the search compares."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.picker = material.picker()
        self._about = Text()
        self.grid = ClipGrid(collection, size=88, label="Clips to compare with the query")
        self.grid.on_pick(self._contrast, "Compare")
        self.templates = Pictures(title="Face templates", note="Aligned on the pupils, with the contrast evened out")
        self.charts = {
            name: Plot(f"{name.capitalize()} vector", axis("Dimension", dtick=1), axis(), height=170)
            for name in material.modalities
        }
        self.templates.layout.flex = "0 1 250px"
        if material.features == "paper" and "face" in material.modalities:
            figures = row(self.templates, *self.charts.values())
        else:
            figures = row(*self.charts.values())
        self.children = [self.picker, self._about, self.grid, figures]
        self.watch([self.picker], self._show)
        self._show()

    def _show(self) -> None:
        material = self.material
        query = self.picker.value
        clips = material.collection.clips
        same = material.others(query)
        same_person = clips[same].sort_values("session").index[: MOST_TILES - 1].tolist()
        candidates = material.queries[:SEARCHED_FOR_STRANGERS].tolist()
        strangers = [clip for clip in candidates if not same[clip] and clip != query]
        if same_person:
            shown = same_person + strangers[:1]
            sessions = clips["session"].astype(object).fillna("the same person")
            captions = [sessions[clip] if same[clip] else "someone else" for clip in shown]
        else:
            shown = strangers[:MOST_TILES]
            captions = [f"clip {clip}" for clip in shown]
        self.grid.show(shown, captions)

        about = f"{material.collection.title or 'This collection'} has {len(clips):,} clips"
        if material.labelled:
            about += f" of {clips['person'].nunique()} people. The query's person is in {same.sum()} more"
        self._about.value = f"{about}. Click a clip to play it, or press Compare."
        self._contrast(shown[0] if shown else query)

    def _contrast(self, other: int) -> None:
        material = self.material
        pair = [self.picker.value, other]
        names = ["Query", f"Clip {other}"]
        self.grid.selected = other
        if material.features == "paper":
            self.templates.show(stretch(material.collection.paper.templates[pair]), names)
        for modality, chart in self.charts.items():
            vectors = material.space.modalities[modality].values[pair]
            shown = vectors[:, :SHOWN_DIMENSIONS]
            x = np.arange(shown.shape[1]) + 1
            distance = np.linalg.norm(vectors[0] - vectors[1])
            apart = f"distance {distance:.2f}" if np.isfinite(distance) else f"one of them has no {modality}"
            chart.draw(
                bars(x, shown[0], names[0], modality),
                bars(x, shown[1], names[1], "muted"),
                note=f"{len(x)} of {vectors.shape[1]} numbers; {apart}",
            )


class FirstSearch(Panel):
    """A search with small pages and nothing to set, and a count of the work that it took."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = Material(collection)
        self.picker = self.material.picker()
        self.tally = Text(kind="stat")
        self._by_hand = Text(kind="note")
        self.watch([self.picker], self._start)
        self._start()

    def _start(self) -> None:
        self.search = self.material.search(self.picker.value, page=PAGE)
        self.feedback = FeedbackView(self.search, self._count)
        self.children = [self.picker, self.feedback, self.tally, self._by_hand]
        self._count()

    def _count(self) -> None:
        marks = self.search.marks
        same = self.material.others(self.picker.value)
        marked_relevant = [clip for clip, relevant in marks.items() if relevant]
        self.found = sum(same[clip] for clip in marked_relevant) if self.material.labelled else len(marked_relevant)
        self.mistaken = len(marked_relevant) - self.found
        self.wanted = int(same.sum())
        found = f"{self.found} of {self.wanted}" if self.wanted else f"{self.found}"
        self.tally.value = f"{found} found, {len(marks)} marked"
        if self.wanted:  # the last of k clips among n in random order lies at k (n + 1) / (k + 1) on average
            viewed = self.wanted * len(same) / (self.wanted + 1)
            self._by_hand.value = f"Browsing in random order, you would view about {viewed:.0f} clips to find them all."

    def nearly_all_found(self) -> Outcome:
        if not self.material.labelled:
            return self.found > 0, f"You have marked {self.found} as relevant. Without labels, you are the judge."
        if self.mistaken > self.found / FOUND_PER_MISTAKE:
            return False, f"{self.mistaken} of the clips that you marked relevant show someone else."
        enough = self.found >= ENOUGH_FOUND * self.wanted
        return enough, f"{self.tally.value}. Marks count once you have pressed Refine."
