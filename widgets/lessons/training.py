"""The smallest encoder that can be trained: one matrix, learnt from some people and tried on the others."""

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.figures.parts import axis, line, points
from personsearch.retrieval.arrays import Floats, Ids, unit

from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from .exercise import Outcome
from .material import Material, toggles
from .pairs import Pairs

LEAST_PEOPLE = 4
MOST_PEOPLE = 32  # on each side, so that the page follows a slider
MOST_CLIPS = 12  # of one person


def train(vectors: Floats, person: Ids) -> Floats:
    """The matrix that shrinks each direction by how much one person's own clips differ along it."""
    size = vectors.shape[1]
    residues = np.array(
        [vector - vectors[person == who].mean(axis=0) for vector, who in zip(vectors, person, strict=True)]
    )
    scatter = residues.reshape(-1, size).T @ residues.reshape(-1, size)
    if not scatter.any():
        return np.eye(size)
    # Few clips cannot fix a covariance, so it starts from as many imagined ones as it has dimensions, spread evenly.
    variances, axes = np.linalg.eigh(scatter + np.trace(scatter) / len(vectors) * np.eye(size))
    return np.asarray(axes / np.sqrt(variances))


class TrainingLab(Panel):
    """Half of the people train the encoder, and the others test it. `ap[n]` is the AP after training on n people."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = material = Material(collection)
        self.modality = toggles("Encode the", material.modalities, material.modalities[-1])
        self.people = ipywidgets.IntSlider(0, description="Training people")
        self.pairs = Plot("Pairs of clips, of people not used in training", height=240)
        self.curve = Plot("Query by example among them", axis("Training people", dtick=1), axis("AP"), 240)
        self.summary = Text(kind="stat")
        self.watch([self.modality], self._train)
        self.watch([self.people], self._show)
        with self.reporting():
            self._train()
            self.children = [row(self.modality, self.people), self.summary, row(self.pairs, self.curve)]

    def _train(self) -> None:
        material, vectors = self.material, self.material.space.modalities[self.modality.value]
        material.need_labels()
        groups = material.by_person(vectors.present, 2 * MOST_PEOPLE, MOST_CLIPS)
        if len(groups) < LEAST_PEOPLE:
            raise ps.InputError(f"This needs {LEAST_PEOPLE} people who each have a {self.modality.value} in two clips.")
        training, tested = groups[::2], np.concatenate(groups[1::2])
        values = vectors.values[tested] - vectors.values[np.concatenate(training)].mean(axis=0)
        self._steps = []
        for count in range(len(training) + 1):
            seen = np.concatenate([np.zeros(0, np.intp), *training[:count]])
            encoder = train(vectors.values[seen], material.person[seen])
            self._steps.append(Pairs(unit(values @ encoder), material.person[tested]))
        self.ap = [step.ap for step in self._steps]
        self.curve.note = f"{len(tested)} clips of {len(groups) // 2} people"
        self.people.max = len(training)
        self._show()

    def _show(self) -> None:
        count, colour = self.people.value, self.modality.value
        self._steps[count].draw(self.pairs)
        self.curve.draw(
            line(range(len(self.ap)), self.ap, colour=colour, mode="lines"),
            points([count], [self.ap[count]], colour=colour, size=12),
        )
        trained = f", from {self.ap[0]:.2f} without training" if count else " without training"
        self.summary.value = f"AP {self.ap[count]:.2f}{trained}"

    def most_of_the_gain(self) -> Outcome:
        """Whether the slider is at the fewest people who give half of the best gain."""
        if self.error:
            return False, self.error
        gains = np.array(self.ap) - self.ap[0]
        fewest = int(np.argmax(gains >= gains.max() / 2))
        if self.people.value == fewest:
            return True, f"AP {self.ap[fewest]:.2f}, on the way from {self.ap[0]:.2f} to {max(self.ap):.2f}."
        return False, "Fewer people would do." if self.people.value > fewest else "That is less than half of the gain."
