"""Early fusion: the modalities become one vector before any learning. Both papers set this aside for late fusion."""

from collections.abc import Mapping, Sequence

import numpy as np

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.space import Example, Space
from personsearch.retrieval.vectors import Vectors


class Joined:
    """The weighted modalities of a space side by side, each with its share of a total variance of 1."""

    def __init__(self, space: Space, weights: Mapping[str, float]) -> None:
        self._parts = {name: space.modalities[name] for name in weights}
        self._shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
        self.vectors = Vectors(self._join({name: part.values for name, part in self._parts.items()}))

    def examples(self, examples: Sequence[Example]) -> Floats:
        """A row for each of the queries from outside that has any of the modalities."""
        matrices = {}
        for name, part in self._parts.items():
            matrices[name] = np.full((len(examples), part.values.shape[1]), np.nan)
            for row, example in enumerate(examples):
                if name in example.vectors:
                    matrices[name][row] = example.vectors[name]
        joined = self._join(matrices)
        return joined[~np.isnan(joined[:, 0])]

    def _join(self, matrices: Mapping[str, Floats]) -> Floats:
        """(rows, all dimensions and one more for each modality). A row that lacks every modality is NaN."""
        columns: list[Floats] = []
        lacks = []
        for name, matrix in matrices.items():
            part, deviation = self._parts[name], np.float32(np.sqrt(self._shares[name]))
            scaled = (matrix - part.mean) * (deviation / np.float32(np.sqrt(part.spread)))
            is_missing = np.asarray(np.isnan(scaled).any(axis=1))
            scaled[is_missing] = 0
            # The mean is near to everyone. One more coordinate puts a missing vector as far off as a stranger's.
            columns += [scaled, is_missing[:, None].astype(np.float32) * deviation]
            lacks.append(is_missing)
        joined = np.concatenate(columns, axis=1, dtype=np.float32)
        joined[np.all(lacks, axis=0)] = np.nan
        return joined
