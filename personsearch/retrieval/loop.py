"""One turn of the feedback loop: queries and marks in, a ranking out. Searches and experiments both run this."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.checks import check_choice
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.fusion import combine, z_score
from personsearch.retrieval.learners import QueryByExample
from personsearch.retrieval.ranking import Ranking
from personsearch.retrieval.settings import MODALITIES, Settings, make_learner, resolve
from personsearch.retrieval.space import AdaptiveFusion, Example, Space, Vectors

NO_IDS: Ids = np.empty(0, np.intp)


class Ranker:
    """Ranks one space for fixed queries and settings, as the marks come in.

    `unjudged` lists, by modality, the clips whose mark says nothing of it. `adaptive` stands in for the space's own.
    """

    def __init__(
        self,
        space: Space,
        queries: Sequence[int | Example],
        modality: str,
        settings: Settings,
        unjudged: Mapping[str, Ids] | None = None,
        adaptive: AdaptiveFusion | None = None,
    ) -> None:
        check_choice("modality", modality, MODALITIES)
        self.space, self.settings = space, resolve(settings, space)
        self.unjudged, self.adaptive = unjudged or {}, adaptive or space.adaptive
        self.learner = make_learner(self.settings)
        self.by_example = QueryByExample(settings.p, settings.distance)
        self.examples = [query for query in queries if isinstance(query, Example)]
        self.query_ids = clip_ids([query for query in queries if not isinstance(query, Example)], space)
        self.modalities = {name: vectors for name, vectors in space.modalities.items() if modality in (name, "both")}
        self.outside = {name: _outside(self.examples, name, vectors) for name, vectors in self.modalities.items()}
        self._heeds_negatives = (
            self.learner.uses_negatives or self.settings.fusion == "adaptive" or settings.selection == "informative"
        )
        self._last: tuple[tuple[bytes, bytes], Ranking] | None = None

    def rank(self, relevant: Ids = NO_IDS, irrelevant: Ids = NO_IDS) -> Ranking:
        """The ranking for these marks: ids in rising order, with no query among them."""
        if self.settings.learner == "none" and (self.examples or len(self.query_ids)):
            relevant = irrelevant = NO_IDS
        if not self._heeds_negatives:
            irrelevant = NO_IDS
        marks = relevant.tobytes(), irrelevant.tobytes()
        if self._last is None or self._last[0] != marks:
            self._last = marks, self._rank(relevant, irrelevant)
        return self._last[1]

    def _rank(self, relevant: Ids, irrelevant: Ids) -> Ranking:
        settings, raw = self.settings, {}
        for name, vectors in self.modalities.items():
            groups = [self.query_ids, relevant, irrelevant]
            if not vectors.complete:
                groups = [ids[vectors.present[ids]] for ids in groups]
            if name in self.unjudged:
                groups = [ids[~np.isin(ids, self.unjudged[name])] for ids in groups]
            feedback = Feedback(vectors, self.outside[name], *groups)
            if feedback.positive_count and len(vectors.sample):
                learns = len(feedback.relevant_ids) or (self.learner.uses_negatives and len(feedback.irrelevant_ids))
                raw[name] = (self.learner if learns else self.by_example).score(feedback)
        positives = np.concatenate([self.query_ids, relevant])
        z = {name: z_score(scores) for name, scores in raw.items()}
        if not raw:
            return Ranking(np.zeros(len(self.space)), raw, z, np.full(len(self.space), np.nan), positives, irrelevant)
        if settings.fusion == "adaptive":
            if self.adaptive is None:
                raise InputError("Adaptive fusion needs a collection's people. Search with `collection.search`.")
            score, why = self.adaptive(list(self.modalities), self.examples, z, positives, irrelevant)
            return Ranking(_unknown_last(score.copy()), raw, z, score, positives, irrelevant, why)
        score, unclipped = combine(list(z.values()), settings.normalisation, settings.fusion or "sum")
        return Ranking(_unknown_last(score), raw, z, unclipped, positives, irrelevant)


def rank(
    space: Space,
    queries: Sequence[int | Example],
    relevant: Iterable[int] = (),
    irrelevant: Iterable[int] = (),
    modality: str = "both",
    settings: Settings | None = None,
) -> Ranking:
    """Rank every clip. With no marks this is query by example, whatever the learner; a query is always a positive.

    The result depends on which clips are marked, never on the order in which they were.
    """
    ranker = Ranker(space, queries, modality, settings or Settings())
    yes, no = (np.setdiff1d(clip_ids(marks, space), ranker.query_ids) for marks in (relevant, irrelevant))
    if len(both := np.intersect1d(yes, no)):
        raise InputError(f"Clip {both[0]} cannot be both relevant and not relevant.")
    return ranker.rank(yes, no)


def clip_ids(clips: Iterable[int], space: Space) -> Ids:
    """The distinct ids in rising order."""
    ids = sorted(set(clips))
    for clip in ids:
        if not isinstance(clip, int | np.integer) or not 0 <= clip < len(space):
            raise InputError(f"There is no clip {clip}: ids are whole numbers from 0 to {len(space) - 1}.")
    return np.array(ids, dtype=np.intp)


def _outside(examples: list[Example], name: str, vectors: Vectors) -> Floats:
    rows = [vector for example in examples if (vector := example.vector(name)) is not None]
    if not rows or not len(vectors.sample):
        return vectors.values[:0]
    if any(row.shape != vectors.values.shape[1:] for row in rows):
        raise InputError(f"The query's {name} vector must have {vectors.values.shape[1]} values, as the clips' have.")
    return np.stack(rows)


def _unknown_last(score: Floats) -> Floats:
    if math.isnan(score.sum()):
        lowest = np.nanmin(score)
        score[np.isnan(score)] = 0 if lowest > 0 else lowest - 1
    return score
