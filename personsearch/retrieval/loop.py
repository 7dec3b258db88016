"""One turn of the feedback loop: queries and marks in, a ranking out. Searches and experiments both run this."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.by_modality import EVERY, pick
from personsearch.retrieval.checks import check_choice
from personsearch.retrieval.early import Joined
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.fusion import combine, fuse, z_score
from personsearch.retrieval.learners import Learner, QueryByExample
from personsearch.retrieval.ranking import Ranking
from personsearch.retrieval.settings import MODALITIES, Settings, make_learner, resolve
from personsearch.retrieval.space import AdaptiveFusion, Example, Space, Vectors
from personsearch.retrieval.svm import Solver, solve_with_svc
from personsearch.retrieval.weights import estimated_weights

NO_IDS: Ids = np.empty(0, np.intp)


class Ranker:
    """Ranks one `space` for fixed `queries` (clip ids or examples), `modality` and `settings`, as the marks come in.

    `unjudged` lists, by modality, the clips whose mark says nothing of it. `adaptive` stands in for the space's own,
    and `solver` for the SVMs'.

    >>> from personsearch.retrieval import Ranker
    >>> ranker = Ranker(collection.space(), [0], "face", ps.Settings())
    >>> ranking = ranker.rank(relevant=np.array([5]), irrelevant=np.array([8, 9]))
    >>> bool(ranking.score[5] > ranking.score[8])
    True
    """

    def __init__(
        self,
        space: Space,
        queries: Sequence[int | Example],
        modality: str,
        settings: Settings,
        unjudged: Mapping[str, Ids] | None = None,
        adaptive: AdaptiveFusion | None = None,
        solver: Solver = solve_with_svc,
    ) -> None:
        check_choice("modality", modality, dict.fromkeys([*space.modalities, *MODALITIES]))
        self.space, self.settings = space, resolve(settings, space)
        self.unjudged, self.adaptive = unjudged or {}, adaptive or space.adaptive
        self._judge = space.judge if adaptive is None and self.settings.fusion == "adaptive" else None
        self.by_example = QueryByExample(settings.p, settings.distance)
        self.weights = _weights(space, modality, self.settings)
        self.modalities = {name: space.modalities[name] for name in self.weights}
        self._early = self.settings.fusion == "early" and len(self.modalities) > 1
        self.learners = {
            name: make_learner(self.settings, name, solver) for name in ([EVERY] if self._early else self.modalities)
        }
        self._heeds_negatives = (
            any(learner.uses_negatives for learner in self.learners.values())
            or self.settings.fusion == "adaptive"
            or settings.selection == "informative"
        )
        self.ask(queries)

    def ask(self, queries: Sequence[int | Example]) -> None:
        """Start again from other queries."""
        self.examples = [query for query in queries if isinstance(query, Example)]
        self.query_ids = clip_ids([query for query in queries if not isinstance(query, Example)], self.space)
        self.outside = {name: _outside(self.examples, name, vectors) for name, vectors in self.modalities.items()}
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
        raw, positives = {}, np.concatenate([self.query_ids, relevant])
        if self._judge:
            unjudged, self.adaptive = self._judge(list(self.modalities), self.examples, positives, irrelevant)
            self.unjudged = {name: np.setdiff1d(ids, self.query_ids) for name, ids in unjudged.items()}
        for name, vectors in self.modalities.items():
            feedback = self._feedback(vectors, self.outside[name], [name], relevant, irrelevant)
            if feedback.positive_count and len(vectors.sample):
                raw[name] = self._score(self.learners.get(name, self.by_example), feedback)
        z = {name: z_score(scores) for name, scores in raw.items()}
        if not raw:
            return Ranking(np.zeros(len(self.space)), raw, z, np.full(len(self.space), np.nan), positives, irrelevant)
        if self.settings.fusion == "adaptive":
            if self.adaptive is None:
                raise InputError("Adaptive fusion needs a collection's people. Search with `collection.search`.")
            score, why = self.adaptive(list(self.modalities), self.examples, z, positives, irrelevant)
            return Ranking(_unknown_last(score.copy()), raw, z, score, positives, irrelevant, why)
        total = sum(self.weights[name] for name in z)
        shares = {name: self.weights[name] / total for name in z}
        score, unclipped = self._fuse(z, shares, relevant, irrelevant)
        return Ranking(_unknown_last(score), raw, z, unclipped, positives, irrelevant, weights=shares)

    def _fuse(
        self, z: dict[str, Floats], shares: dict[str, float], relevant: Ids, irrelevant: Ids
    ) -> tuple[Floats, Floats]:
        rule, scores, weights = self.settings.fusion or "sum", list(z.values()), list(shares.values())
        if self._early:
            joined = self.space.derived("joined", lambda: Joined(self.space, shares), version=shares)
            feedback = self._feedback(joined.vectors, joined.examples(self.examples), z, relevant, irrelevant)
            if feedback.positive_count:  # if each mark judged one modality only, the modalities' own scores serve
                scores, weights = [z_score(self._score(self.learners[EVERY], feedback))], [1.0]
        if rule in ("weighted", "early"):  # clipping comes last, or a weak modality would order the best clips
            return combine([fuse(*scores, weights=weights) / len(scores)], self.settings.normalisation, "sum")
        if callable(rule) and 1 < len(z) < len(self.modalities):  # it expects an array for every modality
            scores = [z.get(name, np.full(len(self.space), np.nan)) for name in self.modalities]
        return combine(scores, self.settings.normalisation, rule, None if self.settings.weights is None else weights)

    def _feedback(
        self, vectors: Vectors, outside: Floats, modalities: Iterable[str], relevant: Ids, irrelevant: Ids
    ) -> Feedback:
        groups = [self.query_ids, relevant, irrelevant]
        if not vectors.complete:
            groups = [ids[vectors.present[ids]] for ids in groups]
        for name in modalities:
            if name in self.unjudged:
                groups = [ids[~np.isin(ids, self.unjudged[name])] for ids in groups]
        return Feedback(vectors, outside, *groups)

    def _score(self, learner: Learner, feedback: Feedback) -> Floats:
        learns = len(feedback.relevant_ids) or (learner.uses_negatives and len(feedback.irrelevant_ids))
        return (learner if learns else self.by_example).score(feedback)


def _weights(space: Space, modality: str, settings: Settings) -> dict[str, float]:
    """The modalities that take part in a search, each with its weight."""
    if modality != EVERY or len(space.modalities) == 1:
        return {name: 1.0 for name in space.modalities if modality in (name, EVERY)}
    if settings.weights is None:
        return estimated_weights(space) if settings.fusion == "weighted" else dict.fromkeys(space.modalities, 1.0)
    weights = {name: weight for name in space.modalities if (weight := pick(settings.weights, name, 1.0))}
    if not weights:
        raise InputError("At least one of the weights must be above 0.")
    return weights


def rank(
    space: Space,
    queries: Sequence[int | Example],
    relevant: Iterable[int] = (),
    irrelevant: Iterable[int] = (),
    modality: str = "both",
    settings: Settings | None = None,
) -> Ranking:
    """Rank every clip. With no marks this is query by example, whatever the learner; a query is always a positive.

    The result depends on which clips are marked, never on the order in which they were. `queries` are clip ids or
    examples from outside, `relevant` and `irrelevant` are clip ids, and `modality` is one of the space's, or "both".

    >>> from personsearch.retrieval import Space, rank
    >>> rank(Space(height=[[1.6], [1.9], [1.7]]), [0]).order.tolist()
    [0, 2, 1]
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
