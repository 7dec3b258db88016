"""Cuts between shots, from how much each small grey picture differs from those before it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SHORTEST_SHOT = 0.8  # seconds, unless a sure change ends it
LEAST_CHANGE = 0.08  # of the picture: one person for another, before the same backdrop
SURE_CHANGE = 0.4  # more than a sudden movement explains
NOTICEABLE = 20  # grey levels
CONTRAST = 2.5  # a cut against the motion around it
LEAD = 0.25  # or so much more of the picture than that motion changes, since no share is 2.5 times a half
BLANK = 20  # grey levels between the darkest and the lightest part of a picture that shows nothing
LEAST_PICTURE = 0.25  # the share of a thumbnail that counts as picture, however much of it is black
NEIGHBOURS = 4  # steps on each side of a step, which show the motion around it


def change(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> float:
    """The share of the picture that changed noticeably. Black bars are not picture."""
    lighter = np.maximum(before, after)
    changed = np.count_nonzero(lighter - np.minimum(before, after) > NOTICEABLE)
    lit = int(np.count_nonzero(lighter > NOTICEABLE))
    return float(changed / max(lit, LEAST_PICTURE * lighter.size))


def may_cut(thumbnails: Sequence[NDArray[np.uint8]]) -> bool:
    """Whether any step after the first stands out from the others, as a cut does."""
    steps = [change(before, after) for before, after in pairwise(thumbnails)]
    motion = min(steps, default=0)
    threshold = min(SURE_CHANGE, max(LEAST_CHANGE, CONTRAST * motion))
    return max(steps[1:], default=0) > threshold


def find_cuts(times: Sequence[float], thumbnails: Sequence[NDArray[np.uint8]], end: float) -> dict[float, float]:
    """The time and size of each change that lasts and that stands out, as a flash and steady motion do not."""
    if len(thumbnails) < 2:
        return {}
    sizes = np.array([_lasting_change(thumbnails, step) for step in range(len(thumbnails) - 1)])
    motion = _motion_around(sizes)
    stands_out = sizes > np.maximum(LEAST_CHANGE, np.minimum(CONTRAST * motion, motion + LEAD))
    largest_first = sorted(np.flatnonzero(stands_out).tolist(), key=lambda step: -sizes[step])

    cuts: dict[float, float] = {}
    for step in largest_first:
        time = (times[step] + times[step + 1]) / 2
        has_room = all(abs(time - other) >= SHORTEST_SHOT for other in [0.0, end, *cuts])
        fades = min(np.ptp(thumbnails[step]), np.ptp(thumbnails[step + 1])) < BLANK  # as a camera's first frames do
        if has_room or (sizes[step] >= SURE_CHANGE and not fades):
            cuts[time] = float(sizes[step])
    return dict(sorted(cuts.items()))


def _lasting_change(thumbnails: Sequence[NDArray[np.uint8]], step: int) -> float:
    """The change from thumbnail `step` to the next, as far as it also shows from one earlier and to one later."""
    before, after = thumbnails[step], thumbnails[step + 1]
    earlier = thumbnails[max(0, step - 1)]
    later = thumbnails[min(len(thumbnails) - 1, step + 2)]
    return min(change(before, after), change(earlier, after), change(before, later))


def _motion_around(sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each step, the second largest change among its neighbours. The largest may be the next cut."""
    windows = sliding_window_view(np.pad(sizes, NEIGHBOURS), 2 * NEIGHBOURS + 1)
    neighbours = np.delete(windows, NEIGHBOURS, axis=1)  # (steps, 2 * NEIGHBOURS), without the step itself
    return np.sort(neighbours, axis=1)[:, -2]
