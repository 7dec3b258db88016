"""Knowing a recording again in a file that was tagged, converted or trimmed.

A signature is how loud the sound is, and how bright a few parts of the picture are, from moment to moment. It describes
no face and no voice, so it can stay when those are erased.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from personsearch.indexing.records import CELLS, TICKS, Findings
from personsearch.indexing.store.recordings import PADDING
from personsearch.voice import HOP

Series = NDArray[np.floating[Any]]

# These lie between trimmed, newly encoded copies and other takes in the same room; see benchmarks/versions.py.
SAME_SOUND = 0.98  # a correlation
SAME_PICTURE = 1.2  # grey levels in any cell, where the picture alone decides
SAME_CAMERA = 5.0  # the same where the sound agrees, and only another view of the scene is to be ruled out
SHORTEST_SOUND = 1.5  # seconds: a shorter excerpt is like some part of any long speech
STEADY = 0.01  # of its level: a sound that varies less is silence or a tone


@dataclass(frozen=True)
class Signature:
    duration: float  # 0 for a photo
    loudness: Series  # (frames,): the logarithm of the power
    brightness: Series  # (ticks, CELLS)

    @classmethod
    def of(cls, found: Findings) -> Self:
        return cls.from_row(
            found.end, *(series.astype("<f2").tobytes() for series in (found.loudness, found.brightness))
        )

    @classmethod
    def from_row(cls, duration: float, loudness: bytes, brightness: bytes) -> Self:
        return cls(duration, np.frombuffer(loudness, "<f2"), np.frombuffer(brightness, "<f2").reshape(-1, CELLS))

    def as_row(self) -> tuple[float, bytes, bytes]:
        return self.duration, self.loudness.tobytes(), self.brightness.tobytes()

    @property
    def amplitude(self) -> Series:
        """By frame, without the silence that pads a sound which ends before its picture. Empty if it never changes."""
        logarithm = self.loudness[:-1].astype(float)  # the last frame lies beyond the end
        changes = np.flatnonzero(np.diff(logarithm))
        amplitude: Series = np.exp(logarithm[: changes.max(initial=0)] / 2)
        return amplitude if len(amplitude) and amplitude.std() > STEADY * amplitude.mean() else amplitude[:0]


class Originals:
    """Files that others may be copies of, by their hashes."""

    def __init__(self, signatures: Mapping[str, Signature]) -> None:
        self.signatures = signatures
        self._by_content = {signature.as_row(): content for content, signature in signatures.items()}

    def find(self, copy: Signature) -> dict[str, float]:
        """The originals within which all of `copy` lies, each with the second at which it starts there."""
        if not self.signatures:
            return {}
        if len(copy.amplitude) + len(copy.brightness) and (tagged := self._by_content.get(copy.as_row())):
            return {tagged: 0.0}
        hashes, durations, darkest, lightest = self._outlines
        may_hold = (copy.duration <= durations + PADDING) & ((durations > 0) == (copy.duration > 0))
        if len(copy.brightness):
            usual = copy.brightness.mean(axis=0, dtype=float)
            may_hold &= _outside(usual, darkest, lightest).max(axis=1) <= SAME_CAMERA
        offsets = {content: offset_within(self.signatures[content], copy) for content in hashes[may_hold].tolist()}
        return {content: offset for content, offset in offsets.items() if offset is not None}

    @cached_property
    def _outlines(self) -> tuple[NDArray[np.str_], Series, Series, Series]:
        """What rules out most originals at a glance: their durations, and the range of each cell's brightness."""
        any_picture = np.array([[0] * CELLS, [255] * CELLS])
        pictures = [each.brightness if len(each.brightness) else any_picture for each in self.signatures.values()]
        return (
            np.array(list(self.signatures)),
            np.array([each.duration for each in self.signatures.values()]),
            np.array([picture.min(axis=0) for picture in pictures], float),
            np.array([picture.max(axis=0) for picture in pictures], float),
        )


def offset_within(original: Signature, copy: Signature) -> float | None:
    """The second of `original` at which `copy` starts, if sound and picture agree as far as both have them."""
    have_pictures = len(original.brightness) and len(copy.brightness)
    is_whole = original.duration - copy.duration < PADDING
    sound, part = original.amplitude, copy.amplitude
    if len(sound) and len(part) and (have_pictures or is_whole or copy.duration >= SHORTEST_SOUND):
        offset, tolerance = _offset_by_sound(sound, part), SAME_CAMERA
    elif have_pictures:
        offset = _offset_by_picture(original.brightness.astype(float), copy.brightness.astype(float))
        tolerance = SAME_PICTURE
    else:
        return None
    if offset is None or (have_pictures and _difference(original, copy, offset) > tolerance):
        return None
    return offset


def _inner(series: Series, rate: float) -> tuple[Series, int]:
    """The series without its edges, which encoders pad and fade, and the number of steps cut from each."""
    margin = min(int(np.ceil(PADDING * rate)), len(series) // 4)
    return series[margin : len(series) - margin], margin


def _offset_by_sound(sound: Series, part: Series) -> float | None:
    """Where the normalised cross-correlation peaks. A cut may fall within a frame, so half frames are tried too."""
    from scipy.signal import correlate

    probe, margin = _inner(part, 1 / HOP)
    probe, best, offset = probe - probe.mean(), SAME_SOUND, None
    for fraction, series in [(0.0, sound), (0.5, (sound[:-1] + sound[1:]) / 2)]:
        if len(series) < len(probe):
            continue
        spread = _window_sums(series**2, len(probe)) - _window_sums(series, len(probe)) ** 2 / len(probe)
        least_spread = len(probe) * (STEADY * series.mean()) ** 2
        correlation = correlate(series, probe, "valid") / np.sqrt(spread.clip(least_spread)) / np.linalg.norm(probe)
        if correlation.max() >= best:
            best, offset = correlation.max(), float(correlation.argmax() + fraction - margin) * HOP
    return offset


def _offset_by_picture(brightness: Series, part: Series) -> float | None:
    """Where the sum of squared differences is least."""
    from scipy.signal import correlate

    probe, margin = _inner(part, TICKS)
    if len(brightness) < len(probe):
        return None
    squares = _window_sums((brightness**2).sum(axis=1), len(probe))
    products = correlate(brightness, probe, "valid")[:, 0]
    return float((squares - 2 * products).argmin() - margin) / TICKS


def _difference(original: Signature, copy: Signature, offset: float) -> float:
    """The mean over time, in grey levels, of the cell that differs most.

    A tick of the copy falls between ticks of the original, so any value between theirs is right.
    """
    probe, margin = _inner(copy.brightness.astype(float), TICKS)
    nearest = np.arange(len(probe)) + margin + round(offset * TICKS)
    around = original.brightness.take([nearest - 1, nearest, nearest + 1], axis=0, mode="clip")  # (3, ticks, CELLS)
    probe -= np.median(probe - around[1])  # a conversion may make all a little darker
    return float(_outside(probe, around.min(axis=0), around.max(axis=0)).mean(axis=0).max())


def _outside(values: Series, least: Series, most: Series) -> Series:
    return np.asarray(np.maximum(least - values, values - most).clip(0))


def _window_sums(series: Series, length: int) -> Series:
    totals = np.append(0, np.cumsum(series))
    return np.asarray(totals[length:] - totals[:-length])
