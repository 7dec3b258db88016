"""The closing exercise: a student's own learner against the SVM, under the strict protocol."""

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import evaluation, figures
from personsearch.errors import InputError
from personsearch.progress import Progress
from personsearch.retrieval.arrays import Floats

from ..common.background import Background
from ..common.panel import Text, row, set_visible
from ..common.plot import Plot
from .exercise import Exercise, Function, defined, hidden_code, listing
from .material import SAMPLE, Material

YOURS = "Your learner"


class LearnerExercise(Exercise):
    """Simulates searches with `learner(vectors, positives, negatives)`, with the SVM, and with no learning.

    It is passed by beating no learning clearly. `solution` is the source of a learner that does.
    """

    def __init__(self, collection: ps.Collection, learner: Function, solution: str) -> None:
        super().__init__()
        self.work = Background(self)
        self.chart = Plot()
        self.outcome = Text()
        worked = self.button("Test the solution", lambda: self._test(defined(solution), "The solution"))
        buttons = row(self.button("Test my learner", self.check), worked)
        with self.reporting():
            self.experiment = Material(collection).experiment("strict", page=10, rounds=3)
            self._lay_out("", [*hidden_code(learner), buttons, self.work, self.chart, self.outcome], listing(solution))
            self._follow(learner, lambda: self.work.run(self._clear))  # which also ends a test of the old one
            self.check()

    def check(self) -> None:
        self._test(self.function, YOURS)

    def _clear(self, _progress: Progress | None = None) -> None:
        """The verdict and the chart are of a function that may be gone."""
        self._withdraw()
        self.outcome.value = ""
        set_visible(self.chart, False)

    def _test(self, learner: Function, name: str) -> None:
        def with_plain_errors(vectors: Floats, positives: Floats, negatives: Floats) -> Floats:
            try:
                return np.asarray(learner(vectors, positives, negatives))
            except Exception as error:
                sizes = f"{len(positives)} positives and {len(negatives)} negatives"
                raise InputError(f"With {sizes}, your learner raised {type(error).__name__}: {error}") from error

        def job(progress: Progress) -> None:
            self._clear()
            try:
                # A page can be all right, so a learner must do without negatives. The simulation may have none such.
                vectors = np.random.default_rng(0).normal(size=(20, 4))
                scores = with_plain_errors(vectors, vectors[:3], vectors[:0])
                if scores.dtype == object or not np.isfinite(scores).all():
                    raise InputError("With 3 positives and 0 negatives, your learner's scores are not all numbers.")
                self._simulate(with_plain_errors, name, progress)
            except InputError as error:  # a student's mistake, and no fault of the page
                self._say(False, str(error))

        self._withdraw()
        self.work.run(job)

    def _simulate(self, learner: Function, name: str, progress: Progress) -> None:
        experiment = self.experiment
        queries = experiment.queries[: 2 * SAMPLE]
        cases = [experiment.case("both", learner=choice) for choice in (learner, "svm", "none")]
        tested, svm, control = experiment.frames(cases, queries, progress)
        named = {"No learning": control, "SVM": svm, name: tested}
        table = pd.concat(evaluation.summarise(runs).assign(system=label) for label, runs in named.items())
        note = f"Face and voice, {experiment.label}, {len(queries)} queries"
        figure = figures.rounds(table[["system", "round", "ap"]]).update_yaxes(range=None, rangemode="normal")
        self.chart.show(figure, f"{name} against the SVM", note)
        set_visible(self.chart, True)

        gain = evaluation.compare(tested, control)
        against_svm = evaluation.compare(tested, svm)
        direction = "better" if against_svm.difference > 0 else "worse"
        verdict = direction if against_svm.clear else "too close to call"
        text = f"{name}, in AP\nagainst no learning: {gain}\nagainst the SVM: {against_svm}, {verdict}"
        if name == YOURS:
            self._say(gain.low > 0, text)
        else:
            self.outcome.value = text
