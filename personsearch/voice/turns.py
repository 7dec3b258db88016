"""Speaker turns by the Bayesian information criterion (Goldmann et al., speaker segmentation).

A window slides over the speech, with the pauses taken out. Where two Gaussians explain its halves better than one
explains the whole, the speaker may have changed. Each such peak is then tried again on the whole turns beside it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.voice.cepstrum import BLOCK, HOP, Floats
from personsearch.voice.speech import Mask

Values = NDArray[np.float64]
Positions = NDArray[np.intp]

WINDOW = 3.0  # seconds of speech, both halves together
PENALTY = 0.85
SHORTEST = 1.0  # seconds of speech in a turn
LONGEST_PAUSE = 5.0  # seconds without speech that end a turn, whoever speaks next

_STRIDE = 3  # frames between two places at which the window is tried
_RIDGE = 5.0  # dB squared, added to each variance: a covariance from one second of frames is close to singular
_PAUSE, _PAUSE_DISCOUNT = 0.3, 0.25  # people mostly take over in a pause, so one of this length lowers the penalty
_SECOND_LOOK, _REACH = 1.3, round(8 / HOP)  # the second test is this much stricter, and sees this far on each side


@dataclass(frozen=True)
class Turns:
    """The BIC curve and what was made of it. All times are seconds from the first frame."""

    times: Values
    bic: Values  # above 0 where two Gaussians win
    candidates: Values  # the curve's peaks
    changes: Values  # those that passed the second test, each in the middle of its pause
    spans: list[tuple[float, float]]  # the turns, from their first speech to their last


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
    voice = _without_loudness(mfcc[frames])
    spacing = round(shortest / HOP)

    at = np.arange(spacing, len(frames) - spacing + 1)
    pause = (frames[at] - frames[at - 1] - 1) * HOP
    tried = (at % _STRIDE == 0) | (pause >= _STRIDE * HOP)
    at, weights = at[tried], penalty * (1 - _PAUSE_DISCOUNT * np.minimum(pause[tried] / _PAUSE, 1))
    times = (frames[at - 1] + frames[at]) * HOP / 2

    bic = _curve(voice, at, round(window / HOP / 2), weights)
    peaks = _peaks(bic, at, spacing)
    kept = peaks[_confirm(voice, at[peaks], weights[peaks])]
    silences = np.flatnonzero(np.diff(frames) * HOP > LONGEST_PAUSE) + 1
    turns = [turn for turn in np.split(frames, np.union1d(at[kept], silences)) if len(turn)]
    spans = [(round(int(turn[0]) * HOP, 3), round(int(turn[-1] + 1) * HOP, 3)) for turn in turns]
    return Turns(times, bic, times[peaks], times[kept], spans)


def same_speaker(mfcc_a: Floats, mfcc_b: Floats) -> bool:
    """Whether the speech frames `mfcc_b` carry on from `mfcc_a` in the same voice. With none to compare, they do."""
    if not len(mfcc_a) or not len(mfcc_b):
        return True
    return _second_look(_without_loudness(mfcc_a), _without_loudness(mfcc_b), PENALTY) <= 0


def delta_bic(left: Values, right: Values, penalty: float | Values) -> Values:
    """(N log|S| - N1 log|S1| - N2 log|S2|) / 2, less `penalty` times the price of a second full Gaussian.

    `left` and `right` are `moments`, or stacks of them.
    """
    both, size = left + right, left.shape[-1] - 1
    gain = _cost(both) - _cost(left) - _cost(right)
    parameters = size + size * (size + 1) / 2
    return np.asarray(gain - penalty * parameters / 2 * np.log(both[..., 0, 0]))


def moments(frames: Values) -> Values:
    """The count, sums and sums of products of some frames, in one matrix. Those of two stretches simply add."""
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
    return np.asarray(count[..., 0, 0] * np.linalg.slogdet(covariance)[1] / 2)


def _curve(voice: Values, at: Positions, half: int, weights: Values) -> Values:
    """The criterion for a change before each frame in `at`. Running sums make its cost independent of the window."""
    bic = np.empty(len(at))
    for first in range(0, len(at), BLOCK):
        block = slice(first, first + BLOCK)
        offset = max(0, at[first] - half)
        rows, middle = _with_ones(voice[offset : at[block][-1] + half]), at[block] - offset
        running = np.cumsum(np.pad(rows[:, :, None] * rows[:, None, :], ((1, 0), (0, 0), (0, 0))), axis=0)
        left = running[middle] - running[np.maximum(middle - half, 0)]
        right = running[np.minimum(middle + half, len(rows))] - running[middle]
        bic[block] = delta_bic(left, right, weights[block])
    return bic


def _peaks(bic: Values, at: Positions, spacing: int) -> Positions:
    """Indices of the positive peaks. The highest go first, and each keeps others `spacing` frames away."""
    first, last = np.searchsorted(at, at - spacing, "right"), np.searchsorted(at, at + spacing)
    free, chosen = bic > 0, np.zeros(len(bic), bool)
    for index in np.argsort(-bic, kind="stable")[: free.sum()]:
        if free[index]:
            chosen[index] = True
            free[first[index] : last[index]] = False
    return np.flatnonzero(chosen)


def _second_look(before: Values, after: Values, penalty: float) -> float:
    """The criterion on two whole turns.

    Frames are not independent, as it assumes, so with enough of them any two sentences differ. The penalty therefore
    grows with their number.
    """
    left, right = moments(before[-_REACH:]), moments(after[:_REACH])
    growth = max(1.0, (left[0, 0] + right[0, 0]) * HOP / WINDOW) ** 0.25
    return float(delta_bic(left, right, penalty * _SECOND_LOOK * growth))


def _confirm(voice: Values, cuts: Positions, weights: Values) -> Positions:
    """Indices of the cuts that stand. The weakest go first, which gives their neighbours longer turns to judge by."""
    edges = [0, *cuts.tolist(), len(voice)]

    @cache
    def strength(start: int, cut: int, end: int) -> float:
        return _second_look(voice[edges[start] : edges[cut]], voice[edges[cut] : edges[end]], weights[cut - 1])

    standing = list(range(len(edges)))
    while True:
        inner = [strength(start, cut, end) for (start, cut), (_, end) in pairwise(pairwise(standing))]
        scores = np.array([np.inf, *inner, np.inf])
        weakest = (scores <= 0) & (scores < np.roll(scores, 1)) & (scores <= np.roll(scores, -1))
        if not weakest.any():
            return np.array(standing[1:-1], np.intp) - 1
        standing = [edge for edge, weak in zip(standing, weakest, strict=True) if not weak]
