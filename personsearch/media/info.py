"""What a file holds, found without decoding it all."""

import mmap
import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import av

from personsearch.media.formats import MediaError
from personsearch.media.photo import Photo
from personsearch.media.reader import Reader
from personsearch.media.source import Source, opened
from personsearch.media.video import shown

NO_PICTURE_RATE = 25  # as in the cut list, which counts even a sound file in frames
_TIMECODE = re.compile(r"([0-9]{1,2}:[0-9]{2}:[0-9]{2}[:;.])([0-9]{2,3})")
_TIMECODE_ENTRY = re.compile(rb"stsd.{12}tmcd.{24}(.)", re.DOTALL)
_GUESSED_LENGTH = {"aac", "ac3", "amr", "eac3", "mp3", "mpeg", "mpegts", "mpegvideo"}


@dataclass(frozen=True)
class MediaInfo:
    """A file's length in seconds and its picture's size as shown. A photo is a still video of length 0."""

    duration: float
    has_video: bool
    has_audio: bool
    is_still: bool
    width: int
    height: int
    frame_rate: Fraction | None = None
    timecode: str | None = None
    cut_short: bool = False  # the header promises more than there is


def probe(path: Source) -> MediaInfo:
    """Describe a file, or raise `MediaError` with the reason why nothing in it can be used."""
    with opened(path) as reader:
        if isinstance(reader, Photo):
            return MediaInfo(0.0, True, False, True, *reader.size)
        if not reader.streams:
            raise MediaError(reader.path, "it holds no picture or sound in a known encoding")
        frame_rate = reader.video.guessed_rate if reader.video else None
        timecode = _timecode(reader, frame_rate)
        size = next((picture.size for _, _, picture in shown(reader, 0.0, 1.0)), None)
        has_audio = any(_decodes(reader, index) for index in [track.index for track in reader.tracks])
        if size is None and not has_audio:
            raise MediaError(reader.path, "damaged: none of its picture or sound can be decoded")
        width, height = size or (0, 0)
        duration = _duration(reader)
        cut_short = duration < 0.98 * _promised(reader) - 0.5
        rate = frame_rate if size else None
        return MediaInfo(duration, size is not None, has_audio, False, width, height, rate, timecode, cut_short)


def _timecode(reader: Reader, frame_rate: Fraction | None) -> str | None:
    """Where the recorder's clock stood, counted in the picture's frames, or for sound alone in NO_PICTURE_RATE's."""
    tags, streams = reader.container.metadata, reader.container.streams
    if not reader.video and tags.get("time_reference", "").isdecimal():  # a broadcast WAV counts samples from midnight
        seconds, frames = divmod(
            int(tags["time_reference"]) * NO_PICTURE_RATE // reader.tracks[0].rate, NO_PICTURE_RATE
        )
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:02}"
    for each in (tags, *(stream.metadata for stream in streams)):
        if found := _TIMECODE.fullmatch(each.get("timecode") or each.get("TIMECODE", "")):
            own = _timecode_rate(reader) if "mov" in reader.container.format.name else None
            return f"{found[1]}{int(found[2]) * round(frame_rate) // own:02}" if own and frame_rate else found[0]
    return None


def _timecode_rate(reader: Reader) -> int | None:
    """The frames a second that a QuickTime timecode track counts, often half of a fast picture's. PyAV does not say."""
    with reader.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        box = 0
        while data[box + 4 : box + 8] not in (b"moov", b""):
            size = int.from_bytes(data[box : box + 4])
            box += max(8, int.from_bytes(data[box + 8 : box + 16]) if size == 1 else size or len(data))
        entry = _TIMECODE_ENTRY.search(data[box : box + int.from_bytes(data[box : box + 4])])
    return entry[1][0] if entry else None


def _decodes(reader: Reader, track: int) -> bool:
    for packet in islice(reader.packets([track], 0.0), 500):
        try:
            if packet.decode():
                return True
        except av.FFmpegError:
            continue
    return False


def _duration(reader: Reader) -> float:
    """The end of the last packet. The stated length may be missing, a guess, or that of the file before it was cut."""
    stated = reader.clock.times[-1] - reader.origin if reader.clock else (reader.container.duration or 0) / av.time_base
    end = 0.0
    for packet in reader.packets([stream.index for stream in reader.streams], stated - 10):
        if (time := reader.time_of(packet)) is not None:
            end = max(end, time + float((packet.duration or 0) * packet.time_base))
    return round(end, 6)


def _promised(reader: Reader) -> float:
    """The length in the header, or 0 for formats whose length FFmpeg may only have guessed."""
    kind = reader.container.format.name
    if kind in _GUESSED_LENGTH:
        return 0.0
    if kind == "avi" and reader.video and reader.video.time_base:  # its duration is scaled down to the file's size
        return float(reader.video.frames * reader.video.time_base)
    lengths = [float(s.duration * s.time_base) for s in reader.streams if s.duration and s.time_base]
    return max(lengths, default=(reader.container.duration or 0) / av.time_base - max(reader.origin, 0))
