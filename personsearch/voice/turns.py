"""Speaker turns by the Bayesian information criterion (Goldmann et al., speaker segmentation).

A window slides over the speech, with the pauses taken out. Where two Gaussians explain its halves better than one
explains the whole, the speaker may have changed. Each such peak is then tried again on the whole turns beside it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.voice.cepstrum import BLOCK, HOP, Floats
from personsearch.voice.speech import Mask

Values = NDArray[np.float64]
Positions = NDArray[np.intp]

WINDOW = 3.0  # seconds of speech, both halves together
PENALTY = 0.85  # the weight of the second Gaussian's price
SHORTEST = 1.0  # seconds of speech in a turn
LONGEST_PAUSE = 5.0  # seconds without speech that end a turn, whoever speaks next

_STRIDE = 3  # frames between two places at which the window is tried
_RIDGE = 5.0  # dB squared, added to each variance: a covariance from one second of frames is close to singular
_PAUSE_DISCOUNT = 0.25  # the share of the penalty that a pause takes off, since people mostly take over in one
_FULL_PAUSE = 0.3  # seconds of pause that earn the whole discount
_SECOND_LOOK = 1.3  # the second test's penalty is this many times the first's
_REACH = round(8 / HOP)  # frames that the second test sees on each side
_PENALTY_GROWTH = 0.25  # its penalty grows with this power of the number of frames


@dataclass(frozen=True)
class Turns:
    """The BIC curve and what was made of it. All times are seconds from the first frame."""

    times: Values
    bic: Values  # above 0 where two Gaussians win
    candidates: Values  # the curve's peaks
    changes: Values  # those that passed the second test, each in the middle of its pause
    spans: list[tuple[float, float]]  # the turns, from their first speech to their last


class _Places(NamedTuple):
    """Where a change of speaker is tried."""

    cuts: Positions  # how many frames of speech lie before each place
    times: Values  # seconds, in the middle of the pause if there is one
    penalties: Values


def find_turns(
    mfcc: Floats, speech: Mask, window: float = WINDOW, penalty: float = PENALTY, shortest: float = SHORTEST
) -> Turns:
    """Cut a recording where the speaker changes. A larger `penalty` gives fewer turns."""
    if len(mfcc) != len(speech):
        raise InputError(f"There are {len(mfcc)} frames of MFCCs, but the speech mask has {len(speech)}.")
    for name, value, least in (("window", window, 0.2), ("penalty", penalty, 0), ("shortest", shortest, 0.1)):
        if not least <= value < math.inf:
            raise InputError(f"{name} must be a number of at least {least}, not {value}.")
    frames = np.flatnonzero(speech)
    voice = _without_loudness(mfcc[frames])  # (frames of speech, coefficients)
    spacing = round(shortest / HOP)
    half_window = round(window / HOP / 2)

    cuts, times, penalties = _places_to_try(frames, spacing, penalty)
    bic = _curve(voice, cuts, half_window, penalties)
    peaks = _peaks(bic, cuts, spacing)
    changes = peaks[_confirm(voice, cuts[peaks], penalties[peaks])]
    return Turns(times, bic, times[peaks], times[changes], _spans(frames, cuts[changes]))


def same_speaker(mfcc_a: Floats, mfcc_b: Floats) -> bool:
    """Whether the speech frames `mfcc_b` carry on from `mfcc_a` in the same voice. With none to compare, they do."""
    if not len(mfcc_a) or not len(mfcc_b):
        return True
    return _second_look(_without_loudness(mfcc_a), _without_loudness(mfcc_b), PENALTY) <= 0


def delta_bic(left: Values, right: Values, penalty: float | Values) -> Values:
    """(N log|S| - N1 log|S1| - N2 log|S2|) / 2, less `penalty` times the price of a second full Gaussian.

    `left` and `right` are `moments`, or stacks of them.
    """
    both = left + right
    gain = _cost(both) - _cost(left) - _cost(right)
    dimensions = left.shape[-1] - 1
    parameters = dimensions + dimensions * (dimensions + 1) / 2  # a mean and a symmetric covariance
    frame_count = both[..., 0, 0]
    return np.asarray(gain - penalty * parameters / 2 * np.log(frame_count))


def moments(frames: Values) -> Values:
    """The count, sums and sums of products of some frames, in one matrix. Those of two stretches simply add.

    The count is at [0, 0], the sums are at [0, 1:], and the sums of products at [1:, 1:].
    """
    rows = _with_ones(frames)
    return rows.T @ rows


def rttm(name: str, spans: Sequence[tuple[float, float]], speakers: Sequence[str] | None = None) -> str:
    """Turns in NIST's RTTM format. Without `speakers`, each turn gets a label of its own."""
    labels = [f"turn{number + 1}" for number in range(len(spans))] if speakers is None else speakers
    if len(labels) != len(spans):
        raise InputError(f"There are {len(spans)} turns, but {len(labels)} speakers' names.")
    return "".join(
        f"SPEAKER {_field(name)} 1 {start:.3f} {end - start:.3f} <NA> <NA> {_field(label)} <NA> <NA>\n"
        for (start, end), label in zip(spans, labels, strict=True)
    )


def _field(text: str) -> str:
    """White space separates RTTM's fields, so none may be left in one."""
    return "_".join(text.split()) or "<NA>"


def _without_loudness(mfcc: Floats) -> Values:
    return mfcc[:, 1:].astype(np.float64)


def _with_ones(frames: Values) -> Values:
    return np.column_stack([np.ones(len(frames)), frames])


def _cost(sums: Values) -> Values:
    """N log|S| / 2: the part of a fitted Gaussian's negative log-likelihood that differs between the two models."""
    count = sums[..., :1, :1]
    mean = sums[..., :1, 1:] / count
    covariance = sums[..., 1:, 1:] / count - mean.mT * mean + _RIDGE * np.eye(mean.shape[-1])
    _, log_determinant = np.linalg.slogdet(covariance)
    return np.asarray(count[..., 0, 0] * log_determinant / 2)


def _places_to_try(frames: Positions, spacing: int, penalty: float) -> _Places:
    """Every `_STRIDE` frames of speech and every pause as long, but not within `spacing` frames of either end."""
    cuts = np.arange(spacing, len(frames) - spacing + 1)
    pauses = (frames[cuts] - frames[cuts - 1] - 1) * HOP  # seconds
    tried = (cuts % _STRIDE == 0) | (pauses >= _STRIDE * HOP)
    cuts, pauses = cuts[tried], pauses[tried]

    times = (frames[cuts - 1] + frames[cuts]) * HOP / 2
    discounts = _PAUSE_DISCOUNT * np.minimum(pauses / _FULL_PAUSE, 1)
    return _Places(cuts, times, penalty * (1 - discounts))


def _curve(voice: Values, cuts: Positions, half_window: int, penalties: Values) -> Values:
    """The criterion for a change before each frame in `cuts`. Running sums make its cost independent of the window."""
    bic = np.empty(len(cuts))
    for first in range(0, len(cuts), BLOCK):
        block = slice(first, first + BLOCK)
        first_frame = max(0, cuts[first] - half_window)
        end_frame = cuts[block][-1] + half_window
        rows = _with_ones(voice[first_frame:end_frame])
        running = _running_moments(rows)

        middles = cuts[block] - first_frame
        starts = np.maximum(middles - half_window, 0)
        ends = np.minimum(middles + half_window, len(rows))
        left = running[middles] - running[starts]
        right = running[ends] - running[middles]
        bic[block] = delta_bic(left, right, penalties[block])
    return bic


def _running_moments(rows: Values) -> Values:
    """Entry i is the `moments` of the first i `rows`, which have their column of ones already."""
    products = rows[:, :, None] * rows[:, None, :]  # (frames, 1 + coefficients, 1 + coefficients)
    from_zero = np.pad(products, ((1, 0), (0, 0), (0, 0)))
    return np.cumsum(from_zero, axis=0)


def _peaks(bic: Values, cuts: Positions, spacing: int) -> Positions:
    """Indices of the positive peaks. The highest go first, and each keeps others `spacing` frames away."""
    too_near_from = np.searchsorted(cuts, cuts - spacing, "right")
    too_near_until = np.searchsorted(cuts, cuts + spacing)
    free = bic > 0
    highest_first = np.argsort(-bic, kind="stable")[: free.sum()]
    chosen = np.zeros(len(bic), bool)
    for index in highest_first:
        if free[index]:
            chosen[index] = True
            free[too_near_from[index] : too_near_until[index]] = False
    return np.flatnonzero(chosen)


def _second_look(before: Values, after: Values, penalty: float) -> float:
    """The criterion on two whole turns.

    Frames are not independent, as it assumes, so with enough of them any two sentences differ. The penalty therefore
    grows with their number.
    """
    left, right = moments(before[-_REACH:]), moments(after[:_REACH])
    frame_count = left[0, 0] + right[0, 0]
    growth = max(1.0, frame_count * HOP / WINDOW) ** _PENALTY_GROWTH
    return float(delta_bic(left, right, penalty * _SECOND_LOOK * growth))


def _confirm(voice: Values, cuts: Positions, penalties: Values) -> Positions:
    """Indices of the cuts that stand. The weakest go first, which gives their neighbours longer turns to judge by."""
    edges = [0, *cuts.tolist(), len(voice)]  # so edge i is cut i - 1

    @cache
    def strength(previous: int, edge: int, following: int) -> float:
        before = voice[edges[previous] : edges[edge]]
        after = voice[edges[edge] : edges[following]]
        return _second_look(before, after, penalties[edge - 1])

    standing = list(range(len(edges)))
    while True:
        with_neighbours = zip(standing, standing[1:], standing[2:], strict=False)
        inner = [strength(previous, edge, following) for previous, edge, following in with_neighbours]
        strengths = np.array([np.inf, *inner, np.inf])  # the two ends always stand
        is_local_minimum = (strengths < np.roll(strengths, 1)) & (strengths <= np.roll(strengths, -1))
        falls = is_local_minimum & (strengths <= 0)
        if not falls.any():
            return np.array(standing[1:-1], np.intp) - 1
        standing = [edge for edge, fallen in zip(standing, falls, strict=True) if not fallen]


def _spans(frames: Positions, cuts: Positions) -> list[tuple[float, float]]:
    """The start and end of each turn in seconds, with the `frames` of speech divided at `cuts` and at long pauses."""
    after_long_pause = np.flatnonzero(np.diff(frames) * HOP > LONGEST_PAUSE) + 1
    turns = np.split(frames, np.union1d(cuts, after_long_pause))
    return [(_seconds(turn[0]), _seconds(turn[-1] + 1)) for turn in turns if len(turn)]


def _seconds(frame: np.intp) -> float:
    return round(int(frame) * HOP, 3)
