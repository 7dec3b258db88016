"""Principal components of any features, as the eigenfaces are of the paper's."""

from dataclasses import dataclass

import numpy as np

from personsearch.face import eigenfaces
from personsearch.retrieval.checks import check_count
from personsearch.retrieval.space import Example, Space, Vectors

FITTED = 2000  # more rows would hardly change the components


@dataclass(frozen=True, eq=False)
class Reduction:
    """A `space` of fewer dimensions, and the way into it for queries from outside."""

    space: Space
    models: dict[str, eigenfaces.Eigenfaces]
    dimensions: int

    def example(self, example: Example) -> Example:
        """`example`, which is in the terms of the original space, in those of the reduced one."""
        vectors = dict(example.vectors)
        for name in self.models.keys() & vectors.keys():
            vectors[name] = self.models[name].project(vectors[name], self.dimensions)
        return Example.of(vectors)


def reduce(space: Space, dimensions: int) -> Reduction:
    """`space` with each modality projected on its first `dimensions` principal components.

    A modality that is no wider stays as it is. The components are fitted once, and the last result is kept, so asking
    again costs nothing.

    >>> from personsearch.retrieval import reduce
    >>> {name: part.values.shape for name, part in reduce(collection.space(), 20).space.modalities.items()}
    {'face': (240, 20), 'voice': (240, 12)}
    """
    dimensions = check_count("dimensions", dimensions)
    return space.derived("reduction", lambda: _reduce(space, dimensions), version=dimensions)


def _reduce(space: Space, dimensions: int) -> Reduction:
    models, values = {}, {}
    for name, vectors in space.modalities.items():
        values[name] = vectors.values
        if vectors.values.shape[1] > dimensions and len(vectors.sample):
            model = _components(space, name, vectors)
            if len(model.components):  # identical rows have none
                models[name] = model
                values[name] = np.concatenate([model.project(values[name][at], dimensions) for at in vectors.blocks()])
    return Reduction(Space.of(values, space.kind) if models else space, models, dimensions)


def _components(space: Space, name: str, vectors: Vectors) -> eigenfaces.Eigenfaces:
    return space.derived(f"components of {name}", lambda: eigenfaces.fit(vectors.values[vectors.shuffled[:FITTED]]))
