"""A file's sound as one channel at 16 kHz, taken from wherever in the file the speech is."""

import math
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.audio.frame import AudioFrame
from numpy.typing import NDArray

from personsearch.media.photo import is_photo
from personsearch.media.reader import Reader

Samples = NDArray[np.float32]
SAMPLE_RATE = 16_000

_WARM_UP = 0.5  # seconds; a compressed frame leans on the ones before it
_DRIFT = 0.05  # seconds between a frame's time stamp and the count of samples that mean a gap, not rounding
_CLEARLY_LIVELY = 12.0  # dB; steady noise has about 5


def sound(path: str | Path, start: float = 0.0, end: float | None = None) -> Samples:
    """The sound from `start` to `end`, or to where it stops; empty if there is none. Gaps are filled with silence.

    The track that a player would choose leads, unless it is steady (a tone, hiss, silence) and another is not. Other
    tracks come in where they are far louder, as a second microphone is and a second language is not.
    """
    if is_photo(path):
        return np.zeros(0, np.float32)
    with Reader(path) as reader:
        indices = [track.index for track in reader.tracks]
        tracks = [_mix(_channels(reader, track, max(start, 0), math.inf if end is None else end)) for track in indices]
    if len(tracks) < 2 or not (length := max(map(len, tracks))):
        return next(iter(tracks), np.zeros(0, np.float32))
    mixed, *others = _lively(np.array([np.pad(track, (0, length - len(track))) for track in tracks]))
    for other in others:
        mixed = np.where(_level(other) > 10 * _level(mixed), other, mixed)
    return np.asarray(mixed)


def _level(samples: Samples) -> Samples:
    """The mean power in the second around each sample."""
    from scipy.ndimage import uniform_filter1d

    return np.asarray(uniform_filter1d(np.square(samples, dtype=np.float64), SAMPLE_RATE) + 1e-12, np.float32)


def _lively(channels: Samples) -> Samples:
    """Those that carry any action, or failing that the least steady."""
    lively = np.array([liveliness(channel) for channel in channels])
    return np.asarray(channels[lively >= min(_CLEARLY_LIVELY, 0.7 * lively.max())])


def liveliness(samples: Samples) -> float:
    """How far the level swings in a typical band of the speech range, in dB: much for speech, little for a tone."""
    size = 512
    if len(samples) < 4 * size:
        return 0.0
    blocks = samples[: len(samples) // size * size].reshape(-1, size) * np.hanning(size).astype(np.float32)
    bands = (np.abs(np.fft.rfft(blocks)[:, 4:100]) ** 2).reshape(len(blocks), 12, 8).sum(axis=2)
    # The loudest half second counts, however long the rest: an interviewer may ask a single question.
    share = 100 - min(5, 50 * SAMPLE_RATE / len(samples))
    quiet, loud = np.percentile(10 * np.log10(bands + 1e-5 * bands.max() + 1e-30), [10, share], axis=0)
    return float(np.median(loud - quiet))


def _mix(channels: Samples) -> Samples:
    """The mean of the channels that carry the action, with any that is wired the wrong way round turned over."""
    if len(channels) > 1:
        channels = _lively(channels)
    if len(channels) == 1:
        return np.ascontiguousarray(channels[0])
    products = channels @ channels.T
    signs = np.where(products[products.diagonal().argmax()] < 0, -1, 1).astype(np.float32)
    return np.asarray(signs @ channels / len(channels), np.float32)


def _channels(reader: Reader, track: int, start: float, end: float) -> Samples:
    """One track as (channels, samples), each stretch placed by its time stamp."""
    placed = []
    for time, block in _resampled(_decode(reader, track, start, end)):
        first = round((time - start) * SAMPLE_RATE)
        room = len(block) if end == math.inf else max(0, round((end - start) * SAMPLE_RATE) - first)
        if len(block := block[max(0, -first) : room]):
            placed.append((max(first, 0), block))
    if not placed:
        return np.zeros((1, 0), np.float32)
    channels = np.zeros((placed[0][1].shape[1], max(first + len(block) for first, block in placed)), np.float32)
    for first, block in placed:
        channels[:, first : first + len(block)] = block.T
    return np.nan_to_num(channels, copy=False, posinf=0, neginf=0)  # floating-point files can hold anything


def _decode(reader: Reader, track: int, start: float, end: float) -> Iterator[tuple[float | None, AudioFrame]]:
    for packet in reader.packets([track], start - _WARM_UP):
        time = reader.time_of(packet)
        if time is not None and time > end + _DRIFT:
            return
        early = 0.0 if time is None else start - _WARM_UP - time
        if early > 0 and packet.duration and early > packet.duration * packet.time_base:
            continue
        try:
            decoded = packet.decode()
        except av.FFmpegError:  # a damaged packet becomes a gap
            continue
        for frame in decoded:
            yield None if frame.pts is None else frame.time - reader.origin, frame


def _resampled(frames: Iterator[tuple[float | None, AudioFrame]]) -> Iterator[tuple[float, Samples]]:
    """Unbroken stretches as (samples, channels), with their times. A gap or a change of format starts a new one."""
    stretch: _Stretch | None = None
    for time, frame in frames:
        if stretch is None:
            stretch = _Stretch(time or 0.0, frame, frame.layout)
        elif _format(frame) != stretch.format or (time is not None and abs(time - stretch.end) > _DRIFT):
            yield stretch.start, stretch.finish()
            stretch = _Stretch(stretch.end if time is None else time, frame, stretch.layout)
        stretch.add(frame)
    if stretch is not None:
        yield stretch.start, stretch.finish()


def _format(frame: AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


class _Stretch:
    """Frames of one format that follow each other without a gap."""

    def __init__(self, start: float, first: AudioFrame, layout: av.AudioLayout) -> None:
        self.start = self.end = start
        self.format, self.layout = _format(first), layout
        self._resampler = av.AudioResampler("flt", layout, SAMPLE_RATE, frame_size=SAMPLE_RATE)
        self._blocks: list[AudioFrame] = []

    def add(self, frame: AudioFrame) -> None:
        self.end += frame.samples / frame.sample_rate
        frame.pts = None
        self._blocks += self._resampler.resample(frame)

    def finish(self) -> Samples:
        blocks = [block.to_ndarray().ravel() for block in self._blocks + self._resampler.resample(None)]
        return np.concatenate([np.zeros(0, np.float32), *blocks], dtype=np.float32).reshape(-1, self.layout.nb_channels)
