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


class OnePerson(Panel):
    """The clips of one person, and for any of them the two vectors that the search compares."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.picker, self._about = material.picker(), Text()
        self.grid = ClipGrid(collection, size=88, label="Clips to compare with the query")
        self.grid.on_pick(self._contrast, "Compare")
        self.templates = Pictures(title="Face templates", note="Aligned on the pupils, with the contrast evened out")
        self.charts = {
            name: Plot(f"{name.capitalize()} vector", axis("Dimension", dtick=1), axis(), height=170)
            for name in material.modalities
        }
        pictured = material.features == "paper" and "face" in material.modalities
        self.templates.layout.flex = "0 1 250px"
        figures = row(*[self.templates] * pictured, *self.charts.values())
        self.children = [self.picker, self._about, self.grid, figures]
        self.watch([self.picker], self._show)
        self._show()

    def _show(self) -> None:
        material, query = self.material, self.picker.value
        clips, same = material.collection.clips, material.others(query)
        same_person = clips[same].sort_values("session").index[: MOST_TILES - 1].tolist()
        strangers = [clip for clip in material.queries[: 5 * MOST_TILES].tolist() if not same[clip] and clip != query]
        shown = same_person + strangers[: 1 if same_person else MOST_TILES]
        sessions = clips["session"].astype(object).fillna("the same person")
        captions = [sessions[c] if same[c] else "someone else" if same_person else f"clip {c}" for c in shown]
        self.grid.show(shown, captions)
        about = f"{material.collection.title or 'This collection'} has {len(clips):,} clips"
        if material.labelled:
            about += f" of {clips['person'].nunique()} people. The query's person is in {same.sum()} more"
        self._about.value = f"{about}. Click a clip to play it, or press Compare."
        self._contrast(shown[0] if shown else query)

    def _contrast(self, other: int) -> None:
        material, pair = self.material, [self.picker.value, other]
        self.grid.selected, names = other, ["Query", f"Clip {other}"]
        if material.features == "paper":
            self.templates.show(stretch(material.collection.paper.templates[pair]), names)
        for modality, chart in self.charts.items():
            vectors = material.space.modalities[modality].values[pair]
            shown = vectors[:, :SHOWN_DIMENSIONS]
            x, distance = np.arange(shown.shape[1]) + 1, np.linalg.norm(vectors[0] - vectors[1])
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
        self.picker, self.tally, self._by_hand = self.material.picker(), Text(kind="stat"), Text(kind="note")
        self.watch([self.picker], self._start)
        self._start()

    def _start(self) -> None:
        self.search = self.material.search(self.picker.value, page=PAGE)
        self.feedback = FeedbackView(self.search, self._count)
        self.children = [self.picker, self.feedback, self.tally, self._by_hand]
        self._count()

    def _count(self) -> None:
        marks, same = self.search.marks, self.material.others(self.picker.value)
        self.found = sum(mark and (same[clip] or not self.material.labelled) for clip, mark in marks.items())
        self.mistaken = sum(marks.values()) - self.found
        self.wanted = int(same.sum())
        self.tally.value = f"{self.found}{f' of {self.wanted}' if self.wanted else ''} found, {len(marks)} marked"
        if self.wanted:  # the last of k clips among n in random order lies at k (n + 1) / (k + 1) on average
            viewed = self.wanted * len(same) / (self.wanted + 1)
            self._by_hand.value = f"Browsing in random order, you would view about {viewed:.0f} clips to find them all."

    def nearly_all_found(self) -> Outcome:
        if not self.material.labelled:
            return self.found > 0, f"You have marked {self.found} as relevant. Without labels, you are the judge."
        if self.mistaken > self.found / 3:
            return False, f"{self.mistaken} of the clips that you marked relevant show someone else."
        return self.found >= 0.75 * self.wanted, f"{self.tally.value}. Marks count once you have pressed Refine."
