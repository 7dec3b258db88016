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
_TIMECODE = re.compile(r"(?P<up_to_seconds>[0-9]{1,2}:[0-9]{2}:[0-9]{2}[:;.])(?P<frames>[0-9]{2,3})")
_TIMECODE_ENTRY = re.compile(rb"stsd.{12}tmcd.{24}(?P<rate>.)", re.DOTALL)
_BOX_HEADER = 8  # bytes at the start of a QuickTime box: four of size, and four of type
_GUESSED_LENGTH = {"aac", "ac3", "amr", "eac3", "mp3", "mpeg", "mpegts", "mpegvideo"}
_WHOLE_SHARE, _WHOLE_SLACK = 0.98, 0.5  # a whole file has this share of the promised length, less so many seconds
_PACKETS_TRIED = 500  # before a track counts as one that cannot be decoded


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
            return _photo_info(reader)
        if not reader.streams:
            raise MediaError(reader.path, "it holds no picture or sound in a known encoding")
        frame_rate = reader.video.guessed_rate if reader.video else None
        timecode = _timecode(reader, frame_rate)
        size = _picture_size(reader)
        track_indices = [track.index for track in reader.tracks]
        has_audio = any(_decodes(reader, index) for index in track_indices)
        if size is None and not has_audio:
            raise MediaError(reader.path, "damaged: none of its picture or sound can be decoded")
        width, height = size or (0, 0)
        duration = reader.duration
        return MediaInfo(
            duration,
            has_video=size is not None,
            has_audio=has_audio,
            is_still=False,
            width=width,
            height=height,
            frame_rate=frame_rate if size else None,
            timecode=timecode,
            cut_short=duration < _WHOLE_SHARE * _promised(reader) - _WHOLE_SLACK,
        )


def _photo_info(photo: Photo) -> MediaInfo:
    width, height = photo.size
    return MediaInfo(0.0, has_video=True, has_audio=False, is_still=True, width=width, height=height)


def _picture_size(reader: Reader) -> tuple[int, int] | None:
    """The size of the first picture that can be decoded."""
    first = next(shown(reader, start=0.0, rate=1.0), None)
    return first.picture.size if first else None


def _timecode(reader: Reader, frame_rate: Fraction | None) -> str | None:
    """Where the recorder's clock stood, counted in the picture's frames, or for sound alone in NO_PICTURE_RATE's."""
    file_tags = reader.container.metadata
    samples_since_midnight = file_tags.get("time_reference", "")  # in a broadcast WAV
    if not reader.video and samples_since_midnight.isdecimal():
        return _sound_timecode(int(samples_since_midnight), reader.tracks[0].rate)

    stream_tags = [stream.metadata for stream in reader.container.streams]
    for tags in (file_tags, *stream_tags):
        timecode = _TIMECODE.fullmatch(tags.get("timecode") or tags.get("TIMECODE", ""))
        if not timecode:
            continue
        counted_rate = _timecode_rate(reader) if "mov" in reader.container.format.name else None
        if counted_rate and frame_rate:
            frames = int(timecode["frames"]) * round(frame_rate) // counted_rate
            return f"{timecode['up_to_seconds']}{frames:02}"
        return timecode.group()
    return None


def _sound_timecode(samples: int, sample_rate: int) -> str:
    seconds, frames = divmod(samples * NO_PICTURE_RATE // sample_rate, NO_PICTURE_RATE)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}:{frames:02}"


def _timecode_rate(reader: Reader) -> int | None:
    """The frames a second that a QuickTime timecode track counts, often half of a fast picture's. PyAV does not say."""
    with reader.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        entry = _TIMECODE_ENTRY.search(_movie_box(data))
    return ord(entry["rate"]) if entry else None


def _movie_box(data: mmap.mmap) -> bytes:
    """The box of type `moov`, a QuickTime file's table of contents. Empty if there is none."""
    start = 0
    while True:
        header = data[start : start + _BOX_HEADER]
        size, box_type = int.from_bytes(header[:4]), header[4:]
        if box_type in (b"moov", b""):
            return data[start : start + size]
        if size == 1:  # the true size follows the header, in eight bytes
            size = int.from_bytes(data[start + _BOX_HEADER : start + _BOX_HEADER + 8])
        elif size == 0:  # the box runs to the end of the file
            size = len(data)
        start += max(_BOX_HEADER, size)


def _decodes(reader: Reader, track: int) -> bool:
    for packet in islice(reader.packets([track], 0.0), _PACKETS_TRIED):
        try:
            if packet.decode():
                return True
        except av.FFmpegError:
            continue
    return False


def _promised(reader: Reader) -> float:
    """The length in the header, or 0 for formats whose length FFmpeg may only have guessed."""
    kind = reader.container.format.name
    if kind in _GUESSED_LENGTH:
        return 0.0
    if kind == "avi" and reader.video and reader.video.time_base:  # its duration is scaled down to the file's size
        return float(reader.video.frames * reader.video.time_base)
    lengths = [
        float(stream.duration * stream.time_base) for stream in reader.streams if stream.duration and stream.time_base
    ]
    return max(lengths, default=reader.stated_duration - max(reader.origin, 0))
