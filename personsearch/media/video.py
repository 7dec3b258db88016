"""The picture on screen at each tick of a regular clock, decoding as little as that needs."""

from __future__ import annotations  # Packet is generic only in PyAV's type stubs

import math
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.packet import Packet
from av.video.codeccontext import VideoCodecContext
from PIL import Image

from personsearch.errors import InputError
from personsearch.media.formats import MAX_PIXELS, MediaError
from personsearch.media.photo import MOST_PICTURES, PICTURES_A_SECOND, Photo, later_frames, motion_video
from personsearch.media.picture import Display, Frame, VideoPicture
from personsearch.media.reader import Reader
from personsearch.media.source import Source, opened

_SLACK = 0.001  # seconds; many containers round their times to this
_HEAD_START = 0.1  # the picture often starts a frame or two after the sound, and should still serve the first tick
_HELD = 0.5  # seconds by which the sound must outlast the picture, as it does by a little in most files
_LOOK_AHEAD = 8  # packets; they are stored out of order, so a frame's successor may come a few later
_ASSUMED_RATE = 25  # frames a second, for a stream whose rate FFmpeg cannot guess


class Shown(NamedTuple):
    """A picture, and the seconds between which it is on screen."""

    since: float
    until: float
    picture: VideoPicture


def frames(
    path: Source, rate: float = 2.0, start: float = 0.0, end: float | None = None, exact_every: int = 1
) -> Iterator[Frame]:
    """The frame on screen at each time k / `rate` from `start` up to, but not at, `end`.

    The ticks belong to the file, so reading it in chunks gives what reading it whole gives. A sound file has no frame,
    a truncated video ends early, and a last picture stays up while the sound goes on. A photo gives one frame: its
    first picture, or with a whole number for `start`, that one of its `later_pictures`.

    With `exact_every`, only one tick in so many has its very frame. The others have the latest that was decoded anyway,
    as those on which others are built are.
    """
    if not 0 < rate < math.inf:
        raise InputError(f"rate must be a positive number of frames a second, not {rate}")
    tick = _first_tick(max(start, 0), rate)
    end = math.inf if end is None else end
    with opened(path) as reader:
        if isinstance(reader, Photo):
            if tick == 0 and end > 0:
                yield Frame(0.0, reader)
            elif isinstance(path, str | Path) and end > start:
                yield from islice(
                    (Frame(start, each) for number, each in later_pictures(Path(path)) if number == start), 1
                )
            return
        # Where no frame is built on another, none is decoded anyway, so every tick needs its own.
        all_key_frames = reader.video is not None and reader.video.codec_context.codec.intra_only
        exact_rate = rate if all_key_frames else rate / exact_every
        latest_exact_tick = tick // exact_every * exact_every
        for since, until, picture in _with_last_held(reader, shown(reader, latest_exact_tick / rate, exact_rate)):
            tick = max(tick, _first_tick(since - _HEAD_START, rate))
            while tick / rate < min(until - _SLACK, end):
                yield Frame(tick / rate, picture, age=max(0.0, tick / rate - since))
                tick += 1
            if tick / rate >= end:
                return


def later_pictures(path: Path) -> Iterator[tuple[int, Photo]]:
    """What a photo holds besides its first picture, numbered from 1: pages, frames, or those of a motion photo."""
    return enumerate(chain(later_frames(path), _motion(path)), 1)


def _motion(path: Path) -> Iterator[Photo]:
    if video := motion_video(path):
        with tempfile.TemporaryDirectory() as folder, suppress(MediaError):  # the photo is good without its video
            Path(folder, "motion.mp4").write_bytes(video)
            with Reader(Path(folder, "motion.mp4")) as reader:
                for frame in islice(frames(reader, PICTURES_A_SECOND), MOST_PICTURES):
                    yield Photo(Image.fromarray(frame.image(max(frame.picture.size))))


def _with_last_held(reader: Reader, pictures: Iterator[Shown]) -> Iterator[Shown]:
    """A screen recorder writes no frame while nothing moves, and a player leaves the last one up."""
    last = None
    for last in pictures:
        yield last
    if last and reader.tracks and reader.duration > last.until + _HELD and _is_final(reader, last):
        yield last._replace(until=reader.duration)


def _is_final(reader: Reader, picture: Shown) -> bool:
    """Whether no later picture is stored. If one is, it could not be decoded, and nobody knows who is in it."""
    assert reader.video is not None
    times = map(reader.time_of, reader.packets([reader.video.index], picture.since))
    return all(time is None or time < picture.until + _HELD for time in times)


def shown(reader: Reader, start: float, rate: float) -> Iterator[Shown]:
    """Pictures from `start` or earlier, each standing until the next. Those that miss every tick may be left out."""
    previous = None
    for current in _decode(reader, start, rate):
        if previous:
            yield Shown(previous.since, current.since, previous.picture)
        previous = current
    if previous:
        yield previous


def _first_tick(time: float, rate: float) -> int:
    """The first tick at or after `time`, give or take a rounding error."""
    return math.ceil(round(time * rate, 6))


def _decode(reader: Reader, start: float, rate: float) -> Iterator[Shown]:
    """The decoded pictures, each standing for its own duration."""
    if reader.video is None:
        return
    packets = reader.packets([reader.video.index], start)
    stream = reader.video  # only now, since finding the packets may have reopened the file
    decoder = stream.codec_context
    _prepare(decoder)

    stamp_unit = float(stream.time_base or 0)  # seconds
    usual_size = (stream.width, stream.height)
    usual_aspect = stream.sample_aspect_ratio
    usual_duration = 1 / float(stream.guessed_rate or _ASSUMED_RATE)
    all_key_frames = decoder.codec.intra_only

    display = None
    until = 0.0
    for packet, needed in _mark_needed(reader, packets, start, rate):
        if all_key_frames and not needed:
            continue
        decoder.skip_frame = "DEFAULT" if needed else "NONREF"  # still decodes what other frames are built on
        try:
            decoded = decoder.decode(packet)
        except av.FFmpegError:  # a damaged packet; the next key frame mends the picture
            continue
        for frame in decoded:
            display = display or Display(frame)
            since = until if frame.pts is None else frame.pts * stamp_unit - reader.origin
            duration = (frame.duration or 0) * stamp_unit or usual_duration
            until = since + duration
            # The container's word on the pixels' shape overrides the codec's, but only holds for the size it names.
            aspect = usual_aspect if (frame.width, frame.height) == usual_size else decoder.sample_aspect_ratio
            yield Shown(since, until, VideoPicture(frame, display, float(aspect or 1)))


def _prepare(decoder: VideoCodecContext) -> None:
    if decoder.is_open:  # it was probed
        decoder.flush_buffers()
        return
    decoder.thread_count = 1  # indexing runs a process on every core
    # H.264's B-frames add so little that smoothing their blocks, a tenth of the work, changes nothing visible.
    smoothing = {"skip_loop_filter": "bidir"} if decoder.name == "h264" else {}
    decoder.options = {"max_pixels": str(MAX_PIXELS), **smoothing}
    # dav1d reads `skip_frame` only as it opens, and would go on skipping the frames that are needed later.
    decoder.skip_frame = "DEFAULT"
    with suppress(av.FFmpegError):  # then no packet decodes, which is said in its place
        decoder.open()


def _mark_needed(
    reader: Reader, packets: Iterable[Packet[Any]], start: float, rate: float
) -> Iterator[tuple[Packet[Any] | None, bool]]:
    """Each packet, and whether its frame may be on screen at a tick; then None, which empties the decoder."""
    waiting: deque[tuple[Packet[Any], float | None]] = deque()
    nearby_times: deque[float] = deque(maxlen=2 * _LOOK_AHEAD)

    def needed(time: float | None) -> bool:
        if time is None:
            return True
        next_tick_time = _first_tick(max(time - _SLACK, start), rate) / rate
        replaced_by_then = any(time < other < next_tick_time + _SLACK / 2 for other in nearby_times)
        return not replaced_by_then

    for packet in packets:
        time = reader.time_of(packet)
        waiting.append((packet, time))
        if time is not None:
            nearby_times.append(time)
        if len(waiting) > _LOOK_AHEAD:
            packet, time = waiting.popleft()
            yield packet, needed(time)
    for packet, time in waiting:
        yield packet, needed(time)
    yield None, True
