"""A file's sound as one channel, usually at 16 kHz, taken from wherever in the file the speech is."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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
_NEARLY_AS_LIVELY = 0.7  # the share of the greatest liveliness that is enough, where that asks for less
_FAR_LOUDER = 10  # times the leading track's power, at which another track takes over

# For `liveliness`
_BLOCK = 512  # samples in a spectrum
_LEAST_BLOCKS = 4
_SPEECH_BINS = slice(4, 100)  # 125 Hz to 3.1 kHz
_BANDS, _BINS_PER_BAND = 12, 8
_LEAST_POWER = 1e-5  # of the greatest in any band
_QUIET_PERCENTILE = 10
_LOUDEST_PERCENT = 5  # of the blocks count as loud, at most


class _Decoded(NamedTuple):
    time: float | None  # seconds, if the frame has a time stamp
    frame: AudioFrame


class _Resampled(NamedTuple):
    time: float  # seconds
    samples: Samples  # (samples, channels)


def sound(path: str | Path, start: float = 0.0, end: float | None = None, rate: int = SAMPLE_RATE) -> Samples:
    """The sound from `start` to `end`, or to where it stops; empty if there is none. Gaps are filled with silence.

    The track that a player would choose leads, unless it is steady (a tone, hiss, silence) and another is not. Other
    tracks come in where they are far louder, as a second microphone is and a second language is not.
    """
    if is_photo(path):
        return np.zeros(0, np.float32)
    start = max(start, 0)
    end = math.inf if end is None else end
    with Reader(path) as reader:
        indices = [track.index for track in reader.tracks]
        tracks = [_mix_channels(_channels(reader, index, start, end, rate)) for index in indices]
    return _mix_tracks(tracks) if tracks else np.zeros(0, np.float32)


def _mix_tracks(tracks: list[Samples]) -> Samples:
    """The first lively track, and the others where they are far louder."""
    length = max(len(track) for track in tracks)
    if len(tracks) == 1 or length == 0:
        return tracks[0]
    padded = np.array([np.pad(track, (0, length - len(track))) for track in tracks])  # (tracks, samples)
    mixed, *others = _lively(padded)
    for other in others:
        mixed = np.where(_level(other) > _FAR_LOUDER * _level(mixed), other, mixed)
    return np.asarray(mixed)


def _level(samples: Samples) -> Samples:
    """The mean power in the second around each sample."""
    from scipy.ndimage import uniform_filter1d

    return np.asarray(uniform_filter1d(np.square(samples, dtype=np.float64), SAMPLE_RATE) + 1e-12, np.float32)


def _lively(channels: Samples) -> Samples:
    """Those that carry any action, or failing that the least steady."""
    swings = np.array([liveliness(channel) for channel in channels])
    enough = min(_CLEARLY_LIVELY, _NEARLY_AS_LIVELY * swings.max())
    return np.asarray(channels[swings >= enough])


def liveliness(samples: Samples) -> float:
    """How far the level swings in a typical band of the speech range, in dB: much for speech, little for a tone."""
    block_count = len(samples) // _BLOCK
    if block_count < _LEAST_BLOCKS:
        return 0.0
    blocks = samples[: block_count * _BLOCK].reshape(block_count, _BLOCK)
    spectra = np.fft.rfft(blocks * np.hanning(_BLOCK).astype(np.float32))
    power = np.abs(spectra[:, _SPEECH_BINS]) ** 2
    bands = power.reshape(block_count, _BANDS, _BINS_PER_BAND).sum(axis=2)
    levels = 10 * np.log10(bands + _LEAST_POWER * bands.max() + 1e-30)  # (blocks, bands), in dB

    # The loudest half second counts, however long the rest: an interviewer may ask a single question.
    half_second_percent = 100 * (SAMPLE_RATE / 2) / len(samples)
    loud_percentile = 100 - min(_LOUDEST_PERCENT, half_second_percent)
    quiet, loud = np.percentile(levels, [_QUIET_PERCENTILE, loud_percentile], axis=0)
    return float(np.median(loud - quiet))


def _mix_channels(channels: Samples) -> Samples:
    """The mean of the channels that carry the action, with any that is wired the wrong way round turned over."""
    if len(channels) > 1:
        channels = _lively(channels)
    if len(channels) == 1:
        return np.ascontiguousarray(channels[0])
    products = channels @ channels.T  # (channels, channels)
    loudest = products.diagonal().argmax()
    signs = np.where(products[loudest] < 0, -1, 1).astype(np.float32)
    return np.asarray(signs @ channels / len(channels), np.float32)


def _channels(reader: Reader, track: int, start: float, end: float, rate: int) -> Samples:
    """One track as (channels, samples), each stretch placed by its time stamp."""
    placed = []
    for time, stretch in _resampled(_decode(reader, track, start, end), rate):
        first = round((time - start) * rate)  # negative if the stretch begins before `start`
        too_early = max(0, -first)
        until_end = len(stretch) if end == math.inf else max(0, round((end - start) * rate) - first)
        block = stretch[too_early:until_end]
        if len(block):
            placed.append((max(first, 0), block))
    if not placed:
        return np.zeros((1, 0), np.float32)

    _, first_block = placed[0]
    length = max(first + len(block) for first, block in placed)
    channels = np.zeros((first_block.shape[1], length), np.float32)
    for first, block in placed:
        channels[:, first : first + len(block)] = block.T
    return np.nan_to_num(channels, copy=False, posinf=0, neginf=0)  # floating-point files can hold anything


def _decode(reader: Reader, track: int, start: float, end: float) -> Iterator[_Decoded]:
    for packet in reader.packets([track], start - _WARM_UP):
        time = reader.time_of(packet)
        if time is not None and time > end + _DRIFT:
            return
        seconds_early = 0.0 if time is None else start - _WARM_UP - time
        if seconds_early > 0 and packet.duration and seconds_early > packet.duration * packet.time_base:
            continue
        try:
            decoded = packet.decode()
        except av.FFmpegError:  # a damaged packet becomes a gap
            continue
        for frame in decoded:
            frame_time = None if frame.pts is None else frame.time - reader.origin
            yield _Decoded(frame_time, frame)


def _resampled(frames: Iterator[_Decoded], rate: int) -> Iterator[_Resampled]:
    """Unbroken stretches at this sample `rate`. A gap or a change of format starts a new one."""
    stretch: _Stretch | None = None
    for time, frame in frames:
        if stretch is None:
            stretch = _Stretch(time or 0.0, frame, frame.layout, rate)
        elif not stretch.continues_with(time, frame):
            yield stretch.finish()
            stretch = _Stretch(stretch.end if time is None else time, frame, stretch.layout, rate)
        stretch.add(frame)
    if stretch is not None:
        yield stretch.finish()


def _format(frame: AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


class _Stretch:
    """Frames of one format that follow each other without a gap."""

    def __init__(self, start: float, first: AudioFrame, layout: av.AudioLayout, rate: int) -> None:
        self.start = self.end = start
        self.format = _format(first)
        self.layout = layout
        self._resampler = av.AudioResampler("flt", layout, rate, frame_size=rate)
        self._blocks: list[AudioFrame] = []

    def continues_with(self, time: float | None, frame: AudioFrame) -> bool:
        after_gap = time is not None and abs(time - self.end) > _DRIFT
        return _format(frame) == self.format and not after_gap

    def add(self, frame: AudioFrame) -> None:
        self.end += frame.samples / frame.sample_rate
        frame.pts = None
        self._blocks += self._resampler.resample(frame)

    def finish(self) -> _Resampled:
        flushed = self._resampler.resample(None)
        blocks = [block.to_ndarray().ravel() for block in self._blocks + flushed]
        interleaved = np.concatenate([np.zeros(0, np.float32), *blocks], dtype=np.float32)
        return _Resampled(self.start, interleaved.reshape(-1, self.layout.nb_channels))
