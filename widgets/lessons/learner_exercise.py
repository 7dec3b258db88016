"""The closing exercise: a student's own learner against the SVM, under the strict protocol."""

import inspect
from collections.abc import Callable

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import evaluation, figures
from personsearch.errors import InputError
from personsearch.progress import Progress
from personsearch.retrieval import Settings
from personsearch.retrieval.arrays import Floats

from ..common.background import Background
from ..common.panel import row
from ..common.plot import Plot
from .exercise import Exercise, hidden_code, listing
from .material import SAMPLE, Material

QUESTION = (
    "Write your own learner and compare it with the SVM. It gets all the clips' vectors, the relevant ones (the query "
    "among them) and the others, which may be none. It returns a score for each clip, higher for better. "
    "To pass, beat no learning by more than chance would. Then see how near the SVM you can get."
)


def nearest_neighbours(vectors: Floats, positives: Floats, negatives: Floats) -> Floats:
    """Near the relevant clips, and not near a clip that was turned down."""
    to_positives = np.linalg.norm(vectors[:, None] - positives, axis=2)
    scores = -(to_positives.min(axis=1) + to_positives.mean(axis=1))
    if len(negatives):
        scores += np.linalg.norm(vectors[:, None] - negatives, axis=2).min(axis=1)
    return np.asarray(scores)


class LearnerExercise(Exercise):
    """Simulates searches with `learner(vectors, positives, negatives)`, with the SVM, and with no learning."""

    def __init__(self, collection: ps.Collection, learner: Callable[[Floats, Floats, Floats], Floats]) -> None:
        super().__init__()
        self.work = Background(self)
        self.chart = Plot()
        mine = self.button("Test my learner", lambda: self.test(learner, "Your learner"))
        worked = self.button("Test the solution", lambda: self.test(nearest_neighbours, "The solution"))
        controls = [*hidden_code(learner), row(mine, worked), self.work, self.chart]
        with self.reporting():
            settings, features = Settings(page=10, rounds=3, fusion="sum"), Material(collection).features
            self.experiment = evaluation.Experiment(collection, "strict", features=features, settings=settings)
            self._lay_out(QUESTION, controls, listing(inspect.getsource(nearest_neighbours)))
            self.test(learner, "Your learner")

    def test(self, learner: Callable[[Floats, Floats, Floats], Floats], name: str) -> None:
        def excused(vectors: Floats, positives: Floats, negatives: Floats) -> Floats:
            try:
                return learner(vectors, positives, negatives)
            except Exception as error:  # a student's mistake, and no fault of the page
                sizes = f"{len(positives)} positives and {len(negatives)} negatives"
                raise InputError(f"With {sizes}, your learner raised {type(error).__name__}: {error}") from error

        self.work.run(lambda progress: self._simulate(excused, name, progress))

    def _simulate(self, learner: Callable[[Floats, Floats, Floats], Floats], name: str, progress: Progress) -> None:
        experiment = self.experiment
        queries = experiment.queries[: 2 * SAMPLE]
        cases = [experiment.case("both", learner=choice) for choice in (learner, "svm", "none")]
        own, svm, control = experiment.frames(cases, queries, progress)
        named = {"No learning": control, "SVM": svm, name: own}
        table = pd.concat(evaluation.summarise(runs).assign(system=label) for label, runs in named.items())
        note = f"Face and voice, {experiment.label}, {len(queries)} queries"
        figure = figures.rounds(table[["system", "round", "ap"]]).update_yaxes(range=None, rangemode="normal")
        self.chart.show(figure, "Your learner against the SVM", note)
        gain, rivalry = evaluation.compare(own, control), evaluation.compare(own, svm)
        standing = "too close to call" if not rivalry.clear else "better" if rivalry.difference > 0 else "worse"
        self._say(gain.low > 0, f"{name}, in AP\nagainst no learning: {gain}\nagainst the SVM: {rivalry}, {standing}")
