"""Lines of subtitles, from a file of their own or from a recording's track."""

import html
import re
from pathlib import Path
from typing import NamedTuple

import av
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from personsearch.media.formats import MediaError, check_file
from personsearch.media.reader import Reader
from personsearch.text import read_text

SUBTITLE_EXTENSIONS = (".srt", ".vtt", ".ass", ".ssa")  # in the order of choice
LARGEST_SUBTITLES = 50_000_000  # bytes
_FIELDS_BEFORE_TEXT = 8  # in the ASS event into which FFmpeg decodes every kind of text

# Anything else in brackets or braces is part of what was said.
_MARKUP = re.compile(
    r"""
    </?(?:i|b|u|s|c|v|font|lang|ruby|rt)(?:[.\s][^<>]*)?>  # a style or a speaker
    | <[\d:]+\.\d+>                                         # the time of a word
    | \{\\[^{}]*\}                                          # an ASS override, which SRT files borrow
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Line(NamedTuple):
    start: float
    end: float
    text: str


def read_subtitles(path: Path) -> list[Line]:
    """Of an SRT, WebVTT or ASS file. What it is follows from its content."""
    import pysubs2

    if check_file(path).stat().st_size > LARGEST_SUBTITLES:
        raise MediaError(path, f"too large for subtitles (the limit is {LARGEST_SUBTITLES // 10**6} MB)")
    try:
        events = pysubs2.SSAFile.from_string(read_text(path), keep_html_tags=True)
    except OSError as error:
        raise MediaError(path, f"cannot be opened ({error.strerror})") from error
    except Exception as error:  # the library raises from several families on a damaged file
        raise MediaError(path, "not subtitles in SRT, WebVTT or ASS") from error

    lines = []
    for event in events.get_text_events():
        if events.format == "vtt":  # the library leaves a cue with the notes and the cue's name that follow it
            text = html.unescape(_MARKUP.sub("", event.text.partition(r"\N\N")[0]))
        else:
            text = _MARKUP.sub("", event.text) if events.format == "srt" else event.plaintext
        lines.append(Line(event.start / 1000, event.end / 1000, text))
    return _tidied(lines)


def subtitles_inside(path: Path) -> list[Line]:
    """Of the recording's track of text that a player would choose. A track for the foreign lines alone comes last."""
    with Reader(path) as reader:
        tracks = [track for track in reader.container.streams.subtitles if track.codec_context]
        if not tracks:
            return []
        if not (text_tracks := [track for track in tracks if track.codec_context.codec.text_sub]):
            raise MediaError(path, "its subtitles are pictures, which cannot be read as text")
        track = min(
            text_tracks,
            key=lambda each: (bool(each.disposition & Disposition.forced), not each.disposition & Disposition.default),
        )
        lines = []
        for packet in reader.packets_of_track(track.index):
            if (start := reader.time_of(packet)) is None:
                continue
            try:
                events = [event for event in packet.decode() if isinstance(event, AssSubtitle)]
            except av.FFmpegError:  # a damaged packet is one line less
                continue
            for event in events:
                text = event.ass.decode(errors="replace").split(",", _FIELDS_BEFORE_TEXT)[-1]
                end = start + float((packet.duration or 0) * packet.time_base)
                lines.append(Line(start, end, _MARKUP.sub("", text)))
    return _tidied(lines)


def _tidied(lines: list[Line]) -> list[Line]:
    """Each on one line, in the order of time, without those that are empty, repeated or never shown."""
    flat = (Line(max(start, 0), end, " ".join(re.sub(r"\\[Nnh]", " ", text).split())) for start, end, text in lines)
    return sorted(dict.fromkeys(line for line in flat if line.text and line.start < line.end), key=lambda line: line[0])
