"""Whether the person is seen and whether they are heard in each clip: decisions, where a ranking is only an order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.space import Example, Space


@dataclass(frozen=True)
class Presence:
    seen: Floats
    heard: Floats


def judge(
    space: Space, queries: Sequence[int | Example], relevant: Sequence[int], irrelevant: Sequence[int], modality: str
) -> Presence:
    raise NotImplementedError
