"""The result of one round: every clip's score, and what to show next."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from personsearch.checks import check_choice
from personsearch.retrieval.adaptive import Explain, Interpretation, Reason
from personsearch.retrieval.arrays import Floats, Ids, Mask, best_first
from personsearch.retrieval.fusion import to_unit_range
from personsearch.retrieval.marks import Marks
from personsearch.retrieval.selection import Candidates, Selection, select
from personsearch.retrieval.settings import SELECTIONS
from personsearch.retrieval.vectors import Vectors


@dataclass(frozen=True, eq=False)
class Ranking:
    """What `rank` returns. All arrays are by clip id. `raw` and `z` hold only the modalities that could be compared.

    >>> from personsearch.retrieval import rank
    >>> ranking = rank(collection.space(), [7])
    >>> int(ranking.order[0]), list(ranking.z), ranking.modality_score("voice").shape
    (7, ['face', 'voice'], (240,))
    """

    score: Floats  # finite; clips with nothing to compare have the lowest
    raw: dict[str, Floats]  # the learner's own scores, NaN for a clip that lacks the modality
    z: dict[str, Floats]  # the same in standard deviations from the collection's mean
    unclipped: Floats  # the fused score with no ceiling, NaN for a clip with nothing to compare
    marks: Marks  # those that it was made from
    meaning: Interpretation | None = None  # what the adaptive rule made of them, if that is the rule
    explain: Explain | None = None  # that rule's reason for each clip
    weights: Mapping[str, float] = field(default_factory=dict)  # each modality's share, if the fusion has such
    modalities: Mapping[str, Vectors] = field(default_factory=dict)  # as the learners saw them

    @property
    def positives(self) -> Ids:
        """The queries, and then the clips marked relevant."""
        return self.marks.positives

    @property
    def negatives(self) -> Ids:
        return self.marks.irrelevant

    @property
    def comparable(self) -> bool:
        """False if no example has a modality that was asked for, so that the order means nothing."""
        return bool(self.raw)

    @cached_property
    def order(self) -> Ids:
        """Every clip's id, best first."""
        return best_first(self.score)

    @cached_property
    def face_score(self) -> Floats:
        return self.modality_score("face")

    @cached_property
    def voice_score(self) -> Floats:
        return self.modality_score("voice")

    def modality_score(self, modality: str) -> Floats:
        """One modality's 3-sigma score from 0 to 1, for its bar. NaN where it could not be compared."""
        return to_unit_range(self.z[modality]) if modality in self.z else np.full(len(self.score), np.nan)

    def why(self, ids: Iterable[int]) -> list[Reason]:
        """For each clip the modalities that speak for it, as "face and voice" or "", or "via" and another clip."""
        return [self._reason(int(clip)) for clip in ids]

    def _reason(self, clip: int) -> Reason:
        reason = self.explain(clip) if self.explain else None
        return reason or self._stronger_modality(clip)

    def _stronger_modality(self, clip: int) -> Reason:
        """The modalities in which the clip is above average, unless one is less than half as far above."""
        above = {name: z[clip] for name, z in self.z.items() if z[clip] > 0}
        return Reason(" and ".join(name for name, z in above.items() if z >= max(above.values()) / 2))

    def select(
        self, size: int, allowed: Mask | None = None, selection: str | Selection = "positive", seed: Sequence[int] = ()
    ) -> Ids:
        """The next page: `size` of the `allowed` clips, by a name in SELECTIONS or by a function.

        `seed` and the marks decide what is drawn by chance.
        """
        if not callable(selection):
            check_choice("selection", selection, SELECTIONS)
        ids = np.arange(len(self.score)) if allowed is None else np.flatnonzero(allowed)
        if selection == "positive":  # the usual case needs nothing else to be worked out
            return ids[best_first(self.score[ids], size)]
        random = np.random.default_rng([*seed, len(ids), *self.positives.tolist(), *self.negatives.tolist()])
        candidates = Candidates(ids, self.score[ids], self._margin[ids], self.marks, self._side_by_side, random)
        return select(selection, candidates, size)

    @cached_property
    def _margin(self) -> Floats:
        """By clip, the distance from the level between the worst positive and the best negative, as of an SVM.

        The adaptive rule knows its own. Until there is a boundary, the best clips count as the nearest to it.
        """
        if self.meaning:
            return self.meaning.margin(self.score)
        known = ~np.isnan(self.unclipped)
        positives, negatives = self.positives[known[self.positives]], self.negatives[known[self.negatives]]
        if len(positives) == 0 or len(negatives) == 0:
            return np.asarray(self.score.max() - self.score)
        boundary = (self.unclipped[positives].min() + self.unclipped[negatives].max()) / 2
        return np.where(known, np.abs(self.unclipped - boundary), np.inf)

    def _side_by_side(self, ids: Ids) -> Floats:
        """Each modality about its mean, with its weight as its variance. One that a clip lacks is 0."""
        parts = [np.zeros((len(ids), 0))]
        for name, vectors in self.modalities.items():
            if len(vectors.sample):
                scale = np.sqrt(self.weights.get(name, 1 / len(self.modalities)) / vectors.spread)
                parts.append(np.nan_to_num(vectors.values[ids] - vectors.mean) * scale)
        return np.hstack(parts)
