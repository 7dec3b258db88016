"""Changes of speaker that were found, against the true ones. Times are seconds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

TOLERANCE = 0.5  # seconds by which a change that was found may miss the true one


@dataclass(frozen=True)
class ChangeCounts:
    """Counts add up over recordings, and the scores follow from them. With nothing to get wrong, a score is 1."""

    true: int
    found: int
    right: int

    def __add__(self, other: "ChangeCounts") -> "ChangeCounts":
        return ChangeCounts(self.true + other.true, self.found + other.found, self.right + other.right)

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        return self.right / self.true if self.true else 1.0

    @property
    def f(self) -> float:
        return 2 * self.right / (self.true + self.found) if self.true + self.found else 1.0


def speaker_changes(speech: pd.DataFrame) -> NDArray[np.float64]:
    """From rows of start, end and person: each start of someone other than the last to start."""
    speech = speech.sort_values("start")
    is_new_speaker = speech["person"] != speech["person"].shift()
    return speech["start"][is_new_speaker].to_numpy(float)[1:]  # the first speaker is no change


def count_changes(found: ArrayLike, true: ArrayLike, tolerance: float = TOLERANCE) -> ChangeCounts:
    """Pair each true change with at most one that was found within `tolerance` of it, as many as can be paired."""
    found, true = np.sort(found), np.sort(true)
    right = 0
    first_unused = 0  # a position in `found`
    for time in true:  # on a line, taking the earliest that fits leaves the most for the rest
        first_within_reach = int(np.searchsorted(found, time - tolerance))
        first_unused = max(first_unused, first_within_reach)
        if first_unused < len(found) and found[first_unused] <= time + tolerance:
            right += 1
            first_unused += 1
    return ChangeCounts(len(true), len(found), right)
