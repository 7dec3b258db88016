"""An open container: its streams, its clock, and its packets from any time on."""

from __future__ import annotations  # Packet is generic only in PyAV's type stubs

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.packet import Packet
from av.stream import Discard, Disposition, Stream
from av.video.stream import VideoStream

from personsearch.media.clock import Clock
from personsearch.media.formats import DEMUXERS, MAX_PIXELS, MediaError, check_file, check_size

_SEEK_MARGINS = (0, 2, 10, 60)  # seconds; containers without an index land late, or between key frames
_SETTLING = 3.0  # seconds; a program stream stamps only some frames, so times are guesses for a while after a seek
_TAIL = 10  # seconds before the stated end, from which the last packet is looked for
_SMALL = 2 * 1024**2  # bytes; such a file is read once, as opening it again takes longer than reading it
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails


class Reader:
    """A video or sound file. Going back may reopen it, so hold a stream's index rather than the stream."""

    def __init__(self, path: str | Path) -> None:
        self.path = check_file(path)
        self.container = _open(self.path)
        self._unread = True
        self._all_packets: list[Packet[Any]] | None = None  # of a small file
        starts = [
            float(stream.start_time * stream.time_base)
            for stream in self.streams
            if stream.start_time is not None and stream.time_base
        ]
        self.origin = min(starts, default=0.0)  # broadcast and camcorder clocks do not start at zero
        self.clock = None  # where the file's own cannot be trusted
        if self.container.format.name in ("mpegts", "mpeg") and self.streams:
            status = self.path.stat()
            self.clock = _clock(self.path, self.streams[0].index, status.st_size, status.st_mtime_ns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    @property
    def video(self) -> VideoStream | None:
        """The main picture stream. Cover art is none."""
        decodable = [stream for stream in self.container.streams.video if stream.codec_context]
        footage = [stream for stream in decodable if not stream.disposition & _NOT_FOOTAGE]
        return min(footage, key=_not_default, default=None)

    @property
    def tracks(self) -> list[AudioStream]:
        """The sound tracks, a player's choice first."""
        decodable = [stream for stream in self.container.streams.audio if stream.codec_context]
        return sorted(decodable, key=_not_default)

    @property
    def streams(self) -> list[Stream]:
        """The main picture stream and all sound tracks."""
        return [self.video, *self.tracks] if self.video else [*self.tracks]

    @property
    def stated_duration(self) -> float:
        return (self.container.duration or 0) / av.time_base

    @cached_property
    def duration(self) -> float:
        """The end of the last packet. The stated one may be missing, a guess, or that of the file before it was cut."""
        stated = self.clock.key_frame_times[-1] - self.origin if self.clock else self.stated_duration
        end = 0.0
        for packet in self.packets([stream.index for stream in self.streams], stated - _TAIL):
            time = self.time_of(packet)
            if time is not None:
                end = max(end, time + float((packet.duration or 0) * packet.time_base))
        return round(end, 6)

    def time_of(self, packet: Packet[Any]) -> float | None:
        """When a packet is shown or heard, if it says."""
        stamp = packet.dts if packet.pts is None else packet.pts
        unit = packet.time_base
        return None if stamp is None else stamp * unit.numerator / unit.denominator - self.origin

    def packets(self, indices: list[int], start: float) -> Iterator[Packet[Any]]:
        """The packets of some streams, from a key frame no later than `start` to the end of what can be read."""
        if self.container.format.name == "mpeg":
            start -= _SETTLING
        if self.clock:
            return self._packets_by_clock(self.clock, indices, start)
        if start <= 0 and self.path.stat().st_size <= _SMALL:
            return self._packets_from_memory(indices)
        return self._packets_by_seeking(indices, start)

    def packets_of_track(self, index: int) -> Iterator[Packet[Any]]:
        """All the packets of any one stream, such as subtitles."""
        self._rewind()
        return _demux(self.container, [index])

    def _packets_by_clock(self, clock: Clock, indices: list[int], start: float) -> Iterator[Packet[Any]]:
        self._rewind()
        place = clock.place_before(self.origin + start)
        if place:
            self.container.seek(place, unsupported_byte_offset=True)
        return clock.steadied(_demux(self.container, indices), place)

    def _packets_from_memory(self, indices: list[int]) -> Iterator[Packet[Any]]:
        if self._all_packets is None:
            self._rewind()
            self._all_packets = list(_demux(self.container, [stream.index for stream in self.streams]))
        return (packet for packet in self._all_packets if packet.stream_index in indices)

    def _packets_by_seeking(self, indices: list[int], start: float) -> Iterator[Packet[Any]]:
        """Seek further and further back, until a key frame comes in time. Failing that, read from the beginning."""
        for margin in _SEEK_MARGINS:
            if start - margin <= 0:
                break
            self._rewind()
            try:
                self.container.seek(round((self.origin + start - margin) * av.time_base))
            except av.FFmpegError:
                continue
            packets = _demux(self.container, indices)
            for packet in packets:
                time = self.time_of(packet)
                if time is not None and time > start:
                    break
                if time is not None and packet.is_keyframe:
                    return chain([packet], packets)
        self._rewind()
        return _demux(self.container, indices)

    def _rewind(self) -> None:
        if not self._unread:  # a seek to zero skips the first packets of some containers
            self.container.close()
            self.container = _open(self.path)
            self._all_packets = None
        self._unread = False


def _demux(container: InputContainer, indices: list[int]) -> Iterator[Packet[Any]]:
    for stream in container.streams:
        if stream.index not in indices:
            stream.discard = Discard.all  # so that its bytes are not even read
    try:
        for packet in container.demux([container.streams[index] for index in indices]):
            if packet.size:
                yield packet
    except av.FFmpegError as error:
        if isinstance(error, OSError):  # a failing drive must not pass for a short file
            raise MediaError(container.name, f"reading failed ({error.strerror})") from error


@lru_cache(maxsize=8)  # it takes a pass over the file, which each minute of it must not repeat
def _clock(path: Path, leading: int, size: int, modified: int) -> Clock | None:
    """A steady clock, if the stamps jump. `size` and `modified` only keep the cache from serving a changed file."""
    with _open(path) as container:
        clock = Clock.from_packets(_demux(container, [leading]))
    return clock if clock.jumps else None


def _not_default(stream: Stream) -> bool:
    return not stream.disposition & Disposition.default


def _open(path: Path) -> InputContainer:
    container = _open_with(path, max_pixels=str(MAX_PIXELS))
    sizes = _sizes(container)
    if (0, 0) in sizes:  # a decoder that refuses a size forgets it, so ask the header, with no decoder allowed
        with _open_with(path, codec_whitelist="none") as header:
            sizes += _sizes(header)
    for width, height in sizes:
        check_size(path, width, height)
    return container


def _open_with(path: Path, **options: str) -> InputContainer:
    options |= {"format_whitelist": DEMUXERS, "protocol_whitelist": "file"}
    try:
        return av.open(str(path), options=options, metadata_errors="replace")
    except PermissionError as error:
        raise MediaError(path, f"cannot be opened ({error.strerror})") from error
    except av.FFmpegError as error:
        raise MediaError(path, _why_unreadable(path)) from error


def _sizes(container: InputContainer) -> list[tuple[int, int]]:
    return [(stream.width, stream.height) for stream in container.streams.video if stream.codec_context]


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512)
    if any(sign in head for sign in (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD")):
        return "a playlist: the files that it points to are not followed"
    if head[4:8] == b"ftyp":
        return "an MP4 or MOV file that is damaged, or was cut off before its table of contents"
    return "not a video, sound or photo in a known format"
