"""Two ways in which an evaluation misleads: by scoring the training data, and by trusting too few people."""

import ipywidgets
import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import evaluation, figures
from personsearch.evaluation import PROTOCOLS, Experiment
from personsearch.evaluation.intervals import interval
from personsearch.figures.parts import categories, points, rule, shade
from personsearch.figures.retrieval import AP
from personsearch.progress import Progress
from personsearch.retrieval import Settings, minkowski
from personsearch.retrieval.arrays import Floats

from ..common.background import Background
from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from ..experiments.captions import caption
from ..experiments.controls import SettingsControls
from .material import SAMPLE, Material

MOST_PEOPLE = 40


def parrot(vectors: Floats, positives: Floats, negatives: Floats) -> Floats:
    """A learner that learns nothing: query by example, with the marked clips moved to the two ends."""
    distances = minkowski(vectors, positives[0])
    marks = {row.tobytes(): sign for rows, sign in ((negatives, -1), (positives, 1)) for row in rows}
    signs = np.array([marks.get(row.tobytes(), 0) for row in vectors])
    return np.asarray(signs * (distances.max() + 1) - distances)


def course_experiment(collection: ps.Collection, protocol: str, settings: Settings) -> Experiment:
    """An experiment on the features that the other lessons use."""
    return Experiment(collection, protocol, features=Material(collection).features, settings=settings)


def harder_modality(experiment: Experiment) -> str:
    """The voice if there is one: faces are often found at once, which leaves nothing to compare."""
    return experiment.modalities()[-2]


class ProtocolLab(Panel):
    """The parrot, the SVM and no learning, under both protocols. `ap[protocol, name]` is the last round's."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.work, self.ap = Background(self), dict[tuple[str, str], float]()
        with self.reporting():
            start = Settings(page=25, rounds=3)
            self.experiments = {protocol: course_experiment(collection, protocol, start) for protocol in PROTOCOLS}
            self.controls = SettingsControls(self.experiments["paper"], ["page", "rounds"])
            self.controls.on_change(lambda: self.work.run(self._compute))
            self.charts = {protocol: Plot() for protocol in PROTOCOLS}
            self.summary = Text()
            self.children = [row(*self.controls.controls.values()), row(*self.charts.values()), self.summary, self.work]
            self.work.run(self._compute)

    def _compute(self, progress: Progress) -> None:
        for protocol, experiment in self.experiments.items():
            experiment.settings = self.controls.settings
            modality, queries, tables = harder_modality(experiment), experiment.queries[:SAMPLE], []
            for name, learner in ("SVM", "svm"), ("Parrot", parrot), ("No learning", "none"):
                rows = evaluation.summarise(experiment.runs(modality, None, queries, progress, learner=learner))
                tables.append(rows[["round", "ap"]].assign(learner=name if learner is parrot else str(learner)))
                self.ap[protocol, name] = rows["ap"].iloc[-1]
            note = f"{modality} · {caption(experiment, len(queries))}"
            self.charts[protocol].show(figures.rounds(pd.concat(tables)), f"Scored by the {protocol} protocol", note)
        gain = {key: ap - self.ap[key[0], "No learning"] for key, ap in self.ap.items()}
        self.summary.value = "\n".join(
            f"Over no learning, the {name} gains {gain['paper', key]:+z.3f} under paper "
            f"and {gain['strict', key]:+z.3f} under strict."
            for key, name in (("Parrot", "parrot"), ("SVM", "SVM"))
        )


class Uncertainty(Panel):
    """The AP of query by example on some of the people, with an interval over queries and one over people."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.work, self._seed = Background(self), 0
        with self.reporting():
            self.experiment = course_experiment(collection, "strict", Settings(learner="none", rounds=0))
            self._names = self.experiment.collection.clips["person"].iloc[self.experiment.queries].unique()
            most = min(len(self._names), MOST_PEOPLE)
            self.people = ipywidgets.IntSlider(min(8, most), min=1, max=most, description="People tested")
            self.watch([self.people], lambda: self.work.run(self._compute))
            self.chart, self.summary = Plot("Each dot is a query", y=AP, height=260), Text()
            self.children = [
                row(self.people, self.button("Other people", self._redraw)),
                self.chart,
                self.summary,
                self.work,
            ]
            self.work.run(self._compute)

    def _redraw(self) -> None:
        self._seed += 1
        self.work.run(self._compute)

    def _compute(self, progress: Progress) -> None:
        experiment, count = self.experiment, self.people.value
        names = np.random.default_rng(self._seed).permutation(np.asarray(self._names))[:count]
        person = experiment.collection.clips["person"].iloc[experiment.queries]
        modality = harder_modality(experiment)
        runs = experiment.runs(modality, None, person.index[person.isin(names)], progress)
        over_people, over_queries = (interval(runs["ap"], runs[unit]) for unit in ("person", "query"))
        column = pd.Index(names).get_indexer(pd.Index(runs["person"]))
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(runs))
        self.chart.draw(
            shade((-0.5, count - 0.5), tuple(over_people), "95% interval over people", "accent", 0.15),
            shade((-0.5, count - 0.5), tuple(over_queries), "over queries", 1, 0.35),
            rule(y=runs["ap"].mean(), label="Mean", colour="text"),
            points(column + jitter, runs["ap"], size=6, tips=[f"Clip {query}" for query in runs["query"]]),
            x=categories(names, "Person"),
            note=f"query by example, {modality} · {experiment.protocol} protocol · {len(runs)} queries",
        )
        self.summary.value = (
            f"Mean AP {runs['ap'].mean():.3f}. Resampling queries gives an interval {np.ptp(over_queries):.3f} wide; "
            + (
                f"resampling people gives {np.ptp(over_people):.3f}."
                if count > 1
                else "one person cannot be resampled."
            )
        )
