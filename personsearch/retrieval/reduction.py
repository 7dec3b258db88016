"""Principal components of any features, as the eigenfaces are of the paper's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from personsearch.checks import check_count
from personsearch.retrieval import eigenfaces
from personsearch.retrieval.by_modality import for_each, pick
from personsearch.retrieval.space import Example, Space
from personsearch.retrieval.vectors import Vectors

FITTED = 2000  # more rows would hardly change the components


@dataclass(frozen=True, eq=False)
class Reduction:
    """A `space` of fewer dimensions, and the way into it for queries from outside."""

    space: Space
    models: dict[str, eigenfaces.Eigenfaces]

    def example(self, example: Example) -> Example:
        """`example`, which is in the terms of the original space, in those of the reduced one."""
        if not self.models:
            return example
        vectors = dict(example.vectors)
        for name in self.models.keys() & vectors.keys():
            vectors[name] = self.models[name].project(vectors[name])
        return Example.of(vectors)


def reduce(space: Space, dimensions: int | Mapping[str, int | None] | None) -> Reduction:
    """`space` with each modality projected on its first `dimensions` principal components.

    `dimensions` may go by modality. One that has None, or is no wider, stays as it is. Reduced modern vectors are of
    the kind "custom", since what is known of their encoders no longer holds. The last result is kept.

    >>> from personsearch.retrieval import reduce
    >>> {name: part.values.shape for name, part in reduce(collection.space(), 20).space.modalities.items()}
    {'face': (240, 20), 'voice': (240, 12)}
    """
    if dimensions is None:
        return Reduction(space, {})
    counts = for_each("dimensions", dimensions, lambda one: None if one is None else check_count("dimensions", one))
    return space.derived("reduction", lambda: _reduce(space, counts), version=counts)


def _reduce(space: Space, dimensions: object) -> Reduction:
    models, values = {}, {name: vectors.values for name, vectors in space.modalities.items()}
    for name, vectors in space.modalities.items():
        count = pick(dimensions, name, None)
        if not count or vectors.values.shape[1] <= count or not len(vectors.sample):
            continue
        full_model = _components(space, name, vectors)
        if len(full_model.components):  # identical rows have none
            models[name] = replace(full_model, components=full_model.components[:count])
            values[name] = np.concatenate([models[name].project(vectors.values[rows]) for rows in vectors.blocks()])
    if not models:
        return Reduction(space, models)
    reduced = Space.of(values, "paper" if space.kind == "paper" else "custom")
    reduced.jitter = {name: jitter for name, jitter in space.jitter.items() if name not in models}
    return Reduction(reduced, models)


def _components(space: Space, name: str, vectors: Vectors) -> eigenfaces.Eigenfaces:
    return space.derived(f"components of {name}", lambda: eigenfaces.fit(vectors.values[vectors.shuffled[:FITTED]]))
