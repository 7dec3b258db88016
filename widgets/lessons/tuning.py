"""What C and sigma do to one search, and why the best of many settings disappoints."""

from itertools import product

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch import evaluation
from personsearch.errors import InputError
from personsearch.figures.parts import axis, line, rule
from personsearch.progress import Progress
from personsearch.retrieval import Settings, rank
from personsearch.retrieval.arrays import Floats

from ..clips.clip_map import ClipMap
from ..clips.picker import ClipPicker
from ..common.background import Background
from ..common.panel import Panel, Text, column, row
from ..common.plot import Plot
from ..experiments.captions import caption
from ..experiments.controls import SettingsControls, sigma_steps
from ..experiments.tuning_view import TuningView
from .material import SAMPLE
from .protocols import course_experiment, harder_modality

MARKED = 30


class KernelLab(Panel):
    """An SVM trained on one page of marks. `marked_ap` scores the ranking of those clips, `unseen_ap` of the rest."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.work, self.marked_ap, self.unseen_ap = Background(self), 0.0, 0.0
        with self.reporting():
            self.experiment = experiment = course_experiment(collection, "strict", Settings(learner="svm"))
            self.space, self.modality = experiment.space(experiment.settings), harder_modality(experiment)
            present = self.space.modalities[self.modality].present
            queries = [query for query in experiment.chosen(None) if present[query]]
            self.picker = ClipPicker(collection, next(filter(self._teaches, queries[:SAMPLE]), None), queries, "Query")
            self.controls = SettingsControls(experiment, ["C", "sigma"])
            self.controls.on_change(lambda: self.work.run(self._compute))
            self.watch([self.picker], lambda: self.work.run(self._compute))
            self._figures, self._scores = row(), Text(kind="stat")
            self._maps: list[ClipMap] = []
            self._mapped = -1
            self.children = [self.picker, row(*self.controls.controls.values()), self._scores, self._figures, self.work]
            self.work.run(self._compute)

    def _first_page(self, query: int) -> tuple[list[int], list[int]]:
        order = rank(self.space, [query], modality=self.modality).order
        page, relevant = (
            order[order != query][: min(MARKED, len(order) // 2)],
            self.experiment.truth.task(query).relevant,
        )
        return page[relevant[page]].tolist(), page[~relevant[page]].tolist()

    def _teaches(self, query: int) -> bool:
        """Whether the first page holds some of the person's clips and leaves some to find."""
        return 3 <= len(self._first_page(query)[0]) < int(self.experiment.truth.task(query).relevant.sum()) - 3

    def _compute(self, _progress: Progress) -> None:
        query, settings = self.picker.value, self.controls.settings
        marks, relevant = self._first_page(query), self.experiment.truth.task(query).relevant
        order = rank(self.space, [query], *marks, self.modality, settings).order
        trained = np.isin(order, [query, *marks[0], *marks[1]])
        self.marked_ap = evaluation.average_precision(relevant[order[trained]])
        unseen = relevant[order[~trained]]
        self.unseen_ap = evaluation.average_precision(unseen) if unseen.any() else 0.0
        rest = f"{self.unseen_ap:.2f} on the unseen ones" if unseen.any() else "nothing is left to find"
        self._scores.value = f"AP {self.marked_ap:.2f} on the marked clips; {rest}"
        if self._mapped != query:
            titles = ("The shape, in two dimensions", f"The real search by {self.modality}")
            self._maps, self._mapped = (
                [ClipMap(self.space, self.modality, query, title, 300) for title in titles],
                query,
            )
            self._figures.children = self._maps
        for clip_map, flat in zip(self._maps, (True, False), strict=True):
            clip_map.show_search(query, *marks, settings, flat=flat, answers=np.flatnonzero(relevant).tolist())


def best_of_many(ap: Floats, choosers: int) -> tuple[Floats, Floats]:
    """The winner's AP on the people who chose it and on the others, for 1, 2, 3... settings tried.

    `ap` has a row for each setting and a column for each person. Both are means over random draws of the choosers
    and of the order of the settings, balanced so that every person chooses, and every setting leads, equally often.
    """
    random, (settings, people) = np.random.default_rng(0), ap.shape
    claimed, real = [], []
    for first in range(settings):
        order = [first, *random.permutation(np.delete(np.arange(settings), first))]
        drawn = ap[order][:, random.permutation(people)]
        for shift in range(people):
            own, others = (part.mean(axis=1) for part in np.split(np.roll(drawn, shift, axis=1), [choosers], axis=1))
            best = np.maximum.accumulate(own)
            claimed.append(best)
            real.append(others[np.searchsorted(best, best)])  # the first setting that reached each best
    return np.mean(claimed, axis=0), np.mean(real, axis=0)


class WinnersCurse(Panel):
    """Choose among SVM settings on a few people, and test the winner on the rest. `optimism` is the gap."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.work, self.optimism = Background(self), 0.0
        self._ap: Floats | None = None
        with self.reporting():
            self.experiment = course_experiment(collection, "strict", Settings(learner="svm", page=10, rounds=2))
            self.queries = self.experiment.queries[:SAMPLE]
            people = len(np.unique(self.experiment.truth.person[self.queries]))
            if people < 2:
                raise InputError("This needs at least two people with two clips each.")
            most = max(people // 2, 1)
            self.choosers = ipywidgets.IntSlider(min(2, most), min=1, max=most, description="People who choose")
            self.watch([self.choosers], lambda: self.work.run(self._compute))
            self.chart, self.summary = (
                Plot("AP of the winning setting", axis("Settings tried", dtick=1), axis("AP")),
                Text(),
            )
            self.children = [self.choosers, column(self.chart, self.summary), self.work]
            self.work.run(self._compute)

    def _compute(self, progress: Progress) -> None:
        experiment, modality = self.experiment, harder_modality(self.experiment)
        if self._ap is None:
            grid = product((0.1, 1, 10, 100), sigma_steps(experiment.space(experiment.settings), (-3, -1, 1, 3)))
            cases = [experiment.case(modality, C=penalty, sigma=sigma) for penalty, sigma in grid]
            frames = experiment.frames(cases, self.queries, progress)
            self._ap = np.array([evaluation.last_round(runs).groupby("person")["ap"].mean() for runs in frames])
        claimed, real = best_of_many(self._ap, self.choosers.value)
        tried, self.optimism = np.arange(1, len(claimed) + 1), float(claimed[-1] - real[-1])
        self.chart.draw(
            rule(y=float(self._ap.mean()), label="A setting taken blindly"),
            line(tried, claimed, "On the people who chose it", 1),
            line(tried, real, "On the others", "accent"),
            note=f"{modality} · {caption(experiment, len(self.queries))} · mean over random splits of the people",
        )
        self.summary.value = (
            f"The best of {len(tried)} settings promises AP {claimed[-1]:.3f} and gives {real[-1]:.3f} on new people: "
            f"{self.optimism:.3f} of it was luck."
        )


def clear_difference(view: TuningView) -> tuple[bool, str]:
    """Whether some pin differs clearly from the view's settings, for the same effort of the user."""
    if not view.children[1:]:
        return False, view.error
    effort = view.settings.page, view.settings.rounds
    pins = list(view.scores.comparisons.items())
    fair = [comparison for pin, comparison in pins if (pin.settings.page, pin.settings.rounds) == effort]
    if not fair:
        return False, "No pin has this page size and these rounds."
    best = max(fair, key=lambda comparison: (comparison.clear, abs(comparison.difference)))
    return best.clear, f"The pin differs by {best}, which {'leaves out' if best.clear else 'includes'} zero."
