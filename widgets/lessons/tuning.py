"""What C and sigma do to one search, and whether two settings clearly differ."""

import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.progress import Progress
from personsearch.retrieval import rank

from ..clips.clip_map import ClipMap
from ..clips.picker import ClipPicker
from ..common.background import Background
from ..common.panel import Panel, Text, row
from ..experiments.controls import SettingsControls
from ..experiments.tuning_view import TuningView
from .material import PAPER, SAMPLE, Material

MARKED = 30  # clips on the one page, or half of a smaller collection
FEW = 3  # a query to start on has at least this many hits on that page, and leaves more than this to find


class KernelLab(Panel):
    """An SVM trained on one page of marks. `marked_ap` scores the ranking of those clips, `unseen_ap` of the rest."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.work = Background(self)
        self.marked_ap = self.unseen_ap = 0.0
        with self.reporting():
            material = Material(collection)
            self.experiment = experiment = material.experiment("strict")
            self.space = material.space
            self.modality = material.harder
            present = self.space.modalities[self.modality].present
            queries = [query for query in experiment.chosen(None) if present[query]]
            first = next(filter(self._teaches, queries[:SAMPLE]), None)
            self.picker = ClipPicker(collection, first, queries, "Query")
            self.controls = SettingsControls(experiment, ["C", "sigma"])
            self.controls.on_change(lambda: self.work.run(self._compute))
            self.watch([self.picker], lambda: self.work.run(self._compute))
            self._figures = row()
            self._scores = Text(kind="stat")
            self._maps: list[ClipMap] = []
            self._mapped_query: int | None = None
            self.children = [self.picker, row(*self.controls.controls.values()), self._scores, self._figures, self.work]
            self.work.run(self._compute)

    def _first_page(self, query: int) -> tuple[list[int], list[int]]:
        """The clips on the page that show the query's person, and those that do not."""
        order = rank(self.space, [query], modality=self.modality, settings=PAPER).order
        page_size = min(MARKED, len(order) // 2)
        page = order[order != query][:page_size]
        relevant = self.experiment.truth.task(query).relevant
        return page[relevant[page]].tolist(), page[~relevant[page]].tolist()

    def _teaches(self, query: int) -> bool:
        """Whether the first page holds some of the person's clips and leaves some to find."""
        hits, _ = self._first_page(query)
        wanted = int(self.experiment.truth.task(query).relevant.sum())
        return len(hits) >= FEW and wanted - len(hits) > FEW

    def _compute(self, _progress: Progress) -> None:
        query = self.picker.value
        settings = self.controls.settings
        positives, negatives = self._first_page(query)
        relevant = self.experiment.truth.task(query).relevant
        order = rank(self.space, [query], positives, negatives, self.modality, settings).order
        trained = np.isin(order, [query, *positives, *negatives])
        self.marked_ap = evaluation.average_precision(relevant[order[trained]])
        unseen = relevant[order[~trained]]
        self.unseen_ap = evaluation.average_precision(unseen) if unseen.any() else 0.0
        rest = f"{self.unseen_ap:.2f} on the unseen ones" if unseen.any() else "nothing is left to find"
        self._scores.value = f"AP {self.marked_ap:.2f} on the marked clips; {rest}"

        if self._mapped_query != query:
            titles = ("The shape, in two dimensions", f"The real search by {self.modality}")
            self._maps = [ClipMap(self.space, self.modality, query, title, 300) for title in titles]
            self._mapped_query = query
            self._figures.children = self._maps
        answers = np.flatnonzero(relevant).tolist()
        for clip_map, flat in zip(self._maps, (True, False), strict=True):
            clip_map.show_search(query, positives, negatives, settings, flat=flat, answers=answers)


def clear_difference(view: TuningView) -> tuple[bool, str]:
    """Whether some pin differs clearly from the view's settings, for the same effort of the user."""
    if not view.children[1:]:  # only the banner: the view could not be built
        return False, view.error
    effort = view.settings.page, view.settings.rounds
    pins = list(view.scores.comparisons.items())
    fair = [comparison for pin, comparison in pins if (pin.settings.page, pin.settings.rounds) == effort]
    if not fair:
        return False, "No pin has this page size and these rounds."
    best = max(fair, key=lambda comparison: (comparison.clear, abs(comparison.difference)))
    return best.clear, f"The pin differs by {best}, which {'leaves out' if best.clear else 'includes'} zero."
