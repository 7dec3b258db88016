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


def change(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> float:
    """The share of the picture that changed noticeably. Black bars are not picture."""
    lighter = np.maximum(before, after)
    changed = np.count_nonzero(lighter - np.minimum(before, after) > NOTICEABLE)
    return float(changed / max(int(np.count_nonzero(lighter > NOTICEABLE)), lighter.size / 4))


def may_cut(thumbnails: Sequence[NDArray[np.uint8]]) -> bool:
    """Whether any step after the first stands out from the others, as a cut does."""
    steps = [change(before, after) for before, after in pairwise(thumbnails)]
    return max(steps[1:], default=0) > min(SURE_CHANGE, max(LEAST_CHANGE, CONTRAST * min(steps, default=0)))


def find_cuts(times: Sequence[float], thumbnails: Sequence[NDArray[np.uint8]], end: float) -> dict[float, float]:
    """The time and size of each change that lasts and that stands out, as a flash and steady motion do not."""
    last = len(thumbnails) - 1
    if last < 1:
        return {}
    lasting = np.array(
        [
            min(
                change(thumbnails[before], thumbnails[after])
                for before, after in [(k, k + 1), (max(0, k - 1), k + 1), (k, min(last, k + 2))]
            )
            for k in range(last)
        ]
    )
    around = np.delete(sliding_window_view(np.pad(lasting, 4), 9), 4, axis=1)
    motion = np.sort(around, axis=1)[:, -2]  # the largest may be the next cut
    stands_out = lasting > np.maximum(LEAST_CHANGE, np.minimum(CONTRAST * motion, motion + LEAD))
    cuts: dict[float, float] = {}
    for k in sorted(np.flatnonzero(stands_out).tolist(), key=lambda k: -lasting[k]):
        time = (times[k] + times[k + 1]) / 2
        has_room = all(abs(time - other) >= SHORTEST_SHOT for other in [0.0, end, *cuts])
        fades = min(np.ptp(thumbnails[k]), np.ptp(thumbnails[k + 1])) < BLANK  # as a camera's first frames do
        if has_room or (lasting[k] >= SURE_CHANGE and not fades):
            cuts[time] = float(lasting[k])
    return dict(sorted(cuts.items()))
