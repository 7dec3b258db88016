"""One turn of the feedback loop (Goldmann et al., section II): queries and marks in, a ranking out.

Each modality has its own learner. Their scores are normalised, and then fused. Searches, simulated users and
benchmarks all come through `Ranker.rank`. With `neighbours`, two steps join the paper's: the learners work in a space
that the collection has taught, and their scores spread to each clip's neighbours before they are fused.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.retrieval.adaptive import AdaptiveRule
from personsearch.retrieval.arrays import NO_IDS, Floats, Ids
from personsearch.retrieval.by_modality import EVERY, pick
from personsearch.retrieval.diffusion import diffuse
from personsearch.retrieval.early import Joined
from personsearch.retrieval.feedback import Feedback
from personsearch.retrieval.fusion import combine, fuse, z_score
from personsearch.retrieval.learners import Learner, QueryByExample
from personsearch.retrieval.marks import Details, Marks
from personsearch.retrieval.metric import teach
from personsearch.retrieval.ranking import Ranking
from personsearch.retrieval.settings import MODALITIES, Settings, make_learner, resolve
from personsearch.retrieval.space import Example, Space
from personsearch.retrieval.svm import Solver, solve_with_svc
from personsearch.retrieval.vectors import Vectors
from personsearch.retrieval.weights import estimated_weights


@dataclass(frozen=True)
class _Round:
    marks: Marks
    ranking: Ranking


class Ranker:
    """Ranks one `space` for fixed `queries` (clip ids or examples), `modality` and `settings`, as the marks come in.

    The fusion rule `adaptive` has to be given, as `Collection.ranker` does. Without it, modern features are fused by
    `weighted`, as others are. `solver` stands in for the SVMs' own.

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
        adaptive: AdaptiveRule | None = None,
        solver: Solver = solve_with_svc,
    ) -> None:
        check_choice("modality", modality, dict.fromkeys([*space.modalities, *MODALITIES]))
        self.space, self.settings = space, resolve(settings, space)
        if self.settings.fusion == "adaptive" and adaptive is None:
            if settings.fusion is not None:
                raise InputError("Adaptive fusion needs a collection's people. Search with `collection.search`.")
            self.settings = self.settings.replace(fusion="weighted")
        self._adaptive = adaptive if self.settings.fusion == "adaptive" else None

        names = _searched(space, modality, self.settings)
        self._neighbours = self.settings.neighbours_in_use
        self._metric = teach(space, names, self._neighbours) if self._neighbours and names else None
        self._learning_space = self._metric.space if self._metric else space
        self.weights = self._weights(names)
        self.modalities = {name: self._learning_space.modalities[name] for name in names}
        self._fuses_early = self.settings.fusion == "early" and len(self.modalities) > 1
        learning = [EVERY] if self._fuses_early else self.modalities
        self.learners = {name: make_learner(self.settings, name, solver) for name in learning}
        self._by_example = QueryByExample(settings.p, settings.distance)
        self.ask(queries)

    def _weights(self, names: list[str]) -> dict[str, float]:
        if len(names) > 1 and self.settings.weights is not None:
            return {name: pick(self.settings.weights, name, 1.0) for name in names}
        if len(names) > 1 and self.settings.fusion == "weighted":
            return estimated_weights(self._learning_space)
        return dict.fromkeys(names, 1.0)

    def ask(self, queries: Sequence[int | Example]) -> None:
        """Start again from other queries."""
        self.examples = [query for query in queries if isinstance(query, Example)]
        self.query_ids = clip_ids([query for query in queries if not isinstance(query, Example)], self.space)
        comparable = [_checked(example, self.space, self.modalities) for example in self.examples]
        self._examples = list(map(self._metric.example, comparable)) if self._metric else comparable
        self._outside = {name: _stacked(self._examples, name, vectors) for name, vectors in self.modalities.items()}
        self._last: _Round | None = None

    def rank(self, relevant: Ids = NO_IDS, irrelevant: Ids = NO_IDS, details: Details | None = None) -> Ranking:
        """The ranking for these marks: ids in rising order, with no query among them.

        `details` has the words on those clips whose face or voice was judged by itself, which may be queries too.
        """
        marks = self._heeded(Marks(self.query_ids, relevant, irrelevant, details or {}))
        if self._last is None or self._last.marks != marks:
            self._last = _Round(marks, self._rank(marks))
        return self._last.ranking

    def _heeded(self, marks: Marks) -> Marks:
        """Without the marks that can change nothing, so that a round which has only those costs nothing."""
        if self.settings.learner == "none" and (self.examples or len(self.query_ids)):
            return Marks(marks.queries)
        learns_from_negatives = any(learner.uses_negatives for learner in self.learners.values())
        if learns_from_negatives or self._adaptive or self.settings.selection != "positive":
            return marks
        return Marks(marks.queries, marks.relevant, NO_IDS, marks.details)

    def _rank(self, marks: Marks) -> Ranking:
        # Each modality learns only from the marks that were about it. The adaptive rule can tell which those are.
        meaning = self._adaptive(list(self.modalities), self.examples, marks.words) if self._adaptive else None
        raw = {}
        for name, vectors in self.modalities.items():
            feedback = Feedback.of(vectors, self._outside[name], marks, marks.silent_on(name, meaning))
            if feedback.positive_count and len(vectors.sample):
                raw[name] = self._score(self.learners.get(name, self._by_example), feedback)
        z_scores = {name: z_score(scores) for name, scores in raw.items()}

        if not raw:
            nothing = np.full(len(self.space), np.nan)
            return Ranking(
                np.zeros(len(self.space)), raw, z_scores, nothing, marks, meaning, modalities=self.modalities
            )
        if meaning:
            score, explain = meaning.fuse(z_scores)
            return Ranking(
                _unknown_last(score.copy()), raw, z_scores, score, marks, meaning, explain, {}, self.modalities
            )
        total_weight = sum(self.weights[name] for name in z_scores)
        shares = {name: self.weights[name] / total_weight for name in z_scores}
        score, unclipped = self._fuse(z_scores, shares, marks)
        return Ranking(
            _unknown_last(score), raw, z_scores, unclipped, marks, weights=shares, modalities=self.modalities
        )

    def _score(self, learner: Learner, feedback: Feedback) -> Floats:
        """Until there is something to learn from, every learner is query by example."""
        has_marks = len(feedback.relevant_ids) or (learner.uses_negatives and len(feedback.irrelevant_ids))
        return (learner if has_marks else self._by_example).score(feedback)

    def _fuse(self, z_scores: dict[str, Floats], shares: dict[str, float], marks: Marks) -> tuple[Floats, Floats]:
        """The final score, and the same without clipping."""
        rule, normalisation = self.settings.fusion or "sum", self.settings.normalisation
        if self._fuses_early and (joint_score := self._joint_score(shares, marks)) is not None:
            z_scores, shares = {EVERY: joint_score}, {EVERY: 1.0}
        z_scores = self._diffused(z_scores, shares, marks)
        scores, weights = list(z_scores.values()), list(shares.values())
        if rule in ("weighted", "early"):  # clipping comes last, or a weak modality would order the best clips
            weighted_mean = fuse(*scores, weights=weights) / len(scores)
            return combine([weighted_mean], normalisation, "sum")
        if callable(rule) and 1 < len(z_scores) < len(self.modalities):  # it expects an array for every modality
            scores = [z_scores.get(name, np.full(len(self.space), np.nan)) for name in self.modalities]
        return combine(scores, normalisation, rule, None if self.settings.weights is None else weights)

    def _diffused(self, z_scores: dict[str, Floats], shares: dict[str, float], marks: Marks) -> dict[str, Floats]:
        """A clip's other modalities stand in for one that it lacks. A clip with no score at all gets none."""
        if not (self._metric and self.settings.diffusion):
            return z_scores
        fused = fuse(*z_scores.values(), weights=list(shares.values())) / len(z_scores)
        is_unknown = np.isnan(fused)
        fused[is_unknown] = 0  # the collection's mean
        scores = np.column_stack([np.where(np.isnan(z), fused, z) for z in z_scores.values()])
        # The best match keeps its score too. It stands in the graph for a query from outside.
        held = np.unique(np.concatenate([marks.positives, marks.irrelevant, [fused.argmax()]]))
        scores = diffuse(scores, fused, held, self._learning_space, self._neighbours, self.settings.diffusion)
        scores[is_unknown] = np.nan
        return dict(zip(z_scores, scores.T, strict=True))

    def _joint_score(self, shares: dict[str, float], marks: Marks) -> Floats | None:
        """Of one learner on all modalities side by side. None if each mark judged one modality only."""
        space = self._learning_space
        joined = space.derived("joined", lambda: Joined(space, shares), version=shares)
        silent = np.concatenate([marks.silent_on(name) for name in shares])
        feedback = Feedback.of(joined.vectors, joined.examples(self._examples), marks, silent)
        return z_score(self._score(self.learners[EVERY], feedback)) if feedback.positive_count else None


def rank(
    space: Space,
    queries: Sequence[int | Example],
    relevant: Iterable[int] = (),
    irrelevant: Iterable[int] = (),
    modality: str = "both",
    settings: Settings | None = None,
    adaptive: AdaptiveRule | None = None,
) -> Ranking:
    """Rank every clip. With no marks this is query by example, whatever the learner; a query is always a positive.

    The result depends on which clips are marked, never on the order in which they were. `queries` are clip ids or
    examples from outside, `relevant` and `irrelevant` are clip ids, and `modality` is one of the space's, or "both".
    `settings` and `adaptive` are as for a `Ranker`.

    >>> from personsearch.retrieval import Space, rank
    >>> rank(Space(height=[[1.6], [1.9], [1.7]]), [0]).order.tolist()
    [0, 2, 1]
    """
    ranker = Ranker(space, queries, modality, settings or Settings(), adaptive)
    yes = np.setdiff1d(clip_ids(relevant, space), ranker.query_ids)
    no = np.setdiff1d(clip_ids(irrelevant, space), ranker.query_ids)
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


def _searched(space: Space, modality: str, settings: Settings) -> list[str]:
    """The modalities that take part in a search."""
    if modality != EVERY or len(space.modalities) == 1:
        return [name for name in space.modalities if modality in (name, EVERY)]
    names = [name for name in space.modalities if pick(settings.weights or {}, name, 1.0)]
    if not names:
        raise InputError("At least one of the weights must be above 0.")
    return names


def _checked(example: Example, space: Space, names: Iterable[str]) -> Example:
    """With only those of its vectors that the clips of `space` can be compared with."""
    vectors = {}
    for name in names:
        theirs = space.modalities[name]
        if name in example.vectors and len(theirs.sample):
            width = theirs.values.shape[1]
            if example.vectors[name].shape != (width,):
                raise InputError(f"The query's {name} vector must have {width} values, as the clips' have.")
            vectors[name] = example.vectors[name]
    return Example.of(vectors)


def _stacked(examples: list[Example], name: str, vectors: Vectors) -> Floats:
    """(examples, dimensions): those that have the modality."""
    rows = [example.vectors[name] for example in examples if name in example.vectors]
    return np.stack(rows) if rows else vectors.values[:0]


def _unknown_last(score: Floats) -> Floats:
    """With the lowest score of all for the clips that have none."""
    if math.isnan(score.sum()):
        lowest = np.nanmin(score)
        score[np.isnan(score)] = 0 if lowest > 0 else lowest - 1
    return score
