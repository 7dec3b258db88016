"""Speaker turns by the Bayesian information criterion (Goldmann et al., speaker segmentation)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from personsearch.voice.cepstrum import HOP, Floats

WINDOW, PENALTY = 2.4, 1.2


@dataclass(frozen=True)
class Turns:
    """The BIC curve, the changes of speaker picked from it, and the turns between them. All times are in seconds."""

    times: NDArray[np.float64]
    bic: NDArray[np.float64]
    changes: NDArray[np.float64]
    spans: list[tuple[float, float]]


def delta_bic(a: Floats, b: Floats, penalty: float = PENALTY) -> float:
    """How much better two Gaussians explain two runs of frames than one does, less the price of the second."""
    size = a.shape[1]
    both, first, second = (
        len(x) * np.linalg.slogdet(np.cov(x.T, bias=True) + 0.1 * np.eye(size))[1] for x in (np.vstack([a, b]), a, b)
    )
    return float(both - first - second - penalty * (size + size * (size + 1) / 2) * np.log(len(a) + len(b))) / 2


def find_turns(mfcc: Floats, speech: NDArray[np.bool_], window: float = WINDOW, penalty: float = PENALTY) -> Turns:
    """Slide a window over the speech, and cut where its halves are best told apart."""
    frames, half = np.flatnonzero(speech), round(window / HOP / 2)
    x, at = mfcc[frames, 1:], np.arange(half, len(frames) - half + 1, 5)
    bic = np.array([delta_bic(x[i - half : i], x[i : i + half], penalty) for i in at])
    cuts = [i for n, i in enumerate(at) if bic[n] > 0 and bic[n] == bic[max(0, n - 10) : n + 11].max()]
    spans = [(float(part[0] * HOP), float((part[-1] + 1) * HOP)) for part in np.split(frames, cuts) if len(part)]
    times = (frames[at - 1] + frames[at]) * HOP / 2
    return Turns(times, bic, times[np.isin(at, cuts)], spans)


def same_speaker(mfcc_a: Floats, mfcc_b: Floats) -> bool:
    """Whether two runs of speech frames are better explained as one voice."""
    return min(len(mfcc_a), len(mfcc_b)) < 20 or delta_bic(mfcc_a[-100:, 1:], mfcc_b[:100, 1:]) <= 0


def rttm(name: str, spans: Sequence[tuple[float, float]], speakers: Sequence[str] | None = None) -> str:
    """Turns in NIST's RTTM format. Without `speakers`, each turn gets a label of its own."""
    labels = [f"turn{number + 1}" for number in range(len(spans))] if speakers is None else speakers
    return "".join(
        f"SPEAKER {_field(name)} 1 {start:.3f} {end - start:.3f} <NA> <NA> {_field(label)} <NA> <NA>\n"
        for (start, end), label in zip(spans, labels, strict=True)
    )


def _field(text: str) -> str:
    """White space separates RTTM's fields, so none may be left in one."""
    return "_".join(text.split()) or "<NA>"
