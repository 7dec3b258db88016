"""What a search knows about its person in one modality."""

from dataclasses import dataclass

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.marks import Marks
from personsearch.retrieval.vectors import Vectors


@dataclass(frozen=True, eq=False)
class Feedback:
    """Queries and marks that have this modality. Clips are held by id, so that a cached kernel can serve them."""

    vectors: Vectors
    outside: Floats  # queries that are no clip of the collection
    query_ids: Ids
    relevant_ids: Ids
    irrelevant_ids: Ids

    @classmethod
    def of(cls, vectors: Vectors, outside: Floats, marks: Marks, silent: Ids) -> "Feedback":
        """Without the clips that lack the modality, and those whose marks are `silent` on it."""
        groups = [marks.queries, marks.relevant, marks.irrelevant]
        if not vectors.complete:
            groups = [ids[vectors.present[ids]] for ids in groups]
        if len(silent):
            groups = [ids[~np.isin(ids, silent)] for ids in groups]
        return cls(vectors, outside, *groups)

    @classmethod
    def from_points(cls, vectors: Floats, positives: Floats, negatives: Floats | None = None) -> "Feedback":
        """For plain arrays: the examples are appended to `vectors`, and the first positive is the query."""
        given = [part for part in (vectors, positives, negatives) if part is not None and len(part)]
        joined = Vectors(np.concatenate([np.atleast_2d(part) for part in given]))
        first_negative = len(vectors) + len(np.atleast_2d(positives))
        collection, query, relevant, irrelevant = np.split(
            np.arange(len(joined)), [len(vectors), len(vectors) + 1, first_negative]
        )
        joined.sample = collection[joined.present[collection]]  # the examples do not count as part of it
        return cls(joined, joined.values[:0], query, relevant, irrelevant)

    @property
    def positive_count(self) -> int:
        return len(self.outside) + len(self.query_ids) + len(self.relevant_ids)

    @property
    def queries(self) -> Floats:
        return np.concatenate([self.outside, self.vectors.values.take(self.query_ids, axis=0)])

    @property
    def positives(self) -> Floats:
        """The queries, then the clips marked relevant."""
        return np.concatenate([self.queries, self.vectors.values.take(self.relevant_ids, axis=0)])

    @property
    def negatives(self) -> Floats:
        return self.vectors.values[self.irrelevant_ids]
