"""Stretches of any recordings, one after another in one MP4."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image, ImageDraw, ImageFont

from personsearch.media.audio import Samples, sound
from personsearch.media.encode import CRF, fit, footage, waveform
from personsearch.media.info import MediaInfo
from personsearch.media.picture import Picture, Pixels, VideoPicture
from personsearch.media.video import frames

SOUND_RATE = 48_000
LONGEST_SIDE = 1920  # pixels
FASTEST_RATE, SLOWEST_RATE, USUAL_RATE = 60, 10, 25  # frames a second
WITHOUT_VIDEO = (1280, 720)  # the size of a montage of photos and sound alone
_READ_AT_ONCE = 300  # seconds of sound
_FADE = 0.01  # seconds at each end of a stretch, without which a join clicks
_LEAST_HIGH_DEFINITION = 720  # pixels of the shorter side, from which players expect the colours of BT.709
_BT709, _UNSPECIFIED, _BT601 = 1, 2, 6  # as H.264 numbers them
_CAPTION_LINES = 28  # that would fill the shorter side of the picture
_WHITE = 235  # in the luma of video
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")  # of Linux, macOS and Windows


class Stretch(NamedTuple):
    """The seconds from `start` to `end` of the file at `path`. Of a photo, `start` is the picture, as in `frames`."""

    path: Path
    info: MediaInfo
    start: float
    end: float
    caption: Callable[[float], str] | None = None  # the text to show at each second of the file

    def ticks(self, rate: Fraction) -> range:
        """The numbers of its frames, counted at this `rate` from the start of the file."""
        return range(math.floor(self.start * rate), math.ceil(self.end * rate))


class Shape(NamedTuple):
    width: int
    height: int
    rate: Fraction

    @classmethod
    def suiting(cls, stretches: list[Stretch]) -> "Shape":
        """That of the video which fills most of the time, within what every player manages."""
        seconds: dict[tuple[int, int, Fraction], float] = {}
        for _, info, start, end, _ in stretches:
            if info.has_video and not info.is_still:
                shape = info.width, info.height, info.frame_rate or Fraction(USUAL_RATE)
                seconds[shape] = seconds.get(shape, 0) + end - start
        width, height, rate = max(seconds, key=seconds.__getitem__, default=(*WITHOUT_VIDEO, Fraction(USUAL_RATE)))
        scale = min(1, LONGEST_SIDE / max(width, height))
        width, height = (max(2, int(side * scale) // 2 * 2) for side in (width, height))  # H.264 needs even sizes
        return cls(width, height, rate if SLOWEST_RATE <= rate <= FASTEST_RATE else Fraction(USUAL_RATE))


class Montage:
    """Writes H.264 and AAC to `output`. `add` the stretches, and then `finish`."""

    def __init__(self, output: OutputContainer, shape: Shape) -> None:
        self._output, self._shape = output, shape
        self._frames = self._samples = 0  # written so far
        self._converter = VideoReformatter()
        self._colours = _BT709 if min(shape.width, shape.height) >= _LEAST_HIGH_DEFINITION else _BT601

        self._video = output.add_stream("libx264", shape.rate, {"preset": "veryfast", "crf": str(CRF)})
        self._video.width, self._video.height, self._video.pix_fmt = shape.width, shape.height, "yuv420p"
        self._video.codec_context.colorspace = self._colours
        self._video.codec_context.color_range = ColorRange.MPEG
        self._video.codec_context.thread_type = "FRAME"
        self._audio = output.add_stream("aac", SOUND_RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=128_000)

    def add(self, stretch: Stretch) -> Iterator[None]:
        """Yields after each frame. Its sound is written with it, so the two stay level wherever this stops."""
        rate, ticks = float(self._shape.rate), stretch.ticks(self._shape.rate)
        at_once = round(_READ_AT_ONCE * rate)
        for tick in ticks[::at_once]:
            count = min(at_once, ticks.stop - tick)
            start, end = tick / rate, (tick + count) / rate
            samples = sound(stretch.path, start, end, SOUND_RATE)
            samples = _faded(samples, at_start=tick == ticks.start, at_end=tick + count == ticks.stop)
            heard = 0  # samples
            for number, planes in enumerate(self._pictures(stretch, start, end, count, samples)):
                caption = stretch.caption and stretch.caption(start + number / rate)
                self._write_picture(_captioned(planes, caption) if caption else planes)
                due = round(self._frames / rate * SOUND_RATE) - self._samples
                self._write_sound(samples[heard : heard + due], due)
                heard += due
                yield

    def finish(self) -> None:
        self._output.mux(self._video.encode(None))
        self._output.mux(self._audio.encode(None))

    def _pictures(self, stretch: Stretch, start: float, end: float, count: int, samples: Samples) -> Iterator[Pixels]:
        """`count` pictures as planes of luma and colour. Where there is no picture, they are of the sound."""
        if stretch.info.is_still:
            pictures = iter([next(frames(stretch.path, start=stretch.start)).picture] * count)
        else:
            pictures = footage(stretch.path, start, end, float(self._shape.rate), count)
        latest = planes = None
        for picture in pictures:
            if planes is None or picture is not latest:
                latest, planes = picture, self._planes(picture)
            yield planes
        if planes is None:
            yield from map(self._from_rgb, waveform(samples, count))

    def _planes(self, picture: Picture) -> Pixels:
        width, height, _ = self._shape
        if isinstance(picture, VideoPicture) and picture.is_plain and picture.size == (width, height):
            frame = picture.frame
            if frame.color_range != ColorRange.JPEG and frame.colorspace in (self._colours, _UNSPECIFIED):
                return np.asarray(frame.to_ndarray(), np.uint8)  # most footage needs no converting
        scale = min(width / picture.size[0], height / picture.size[1])
        return self._from_rgb(picture.resized(*(max(1, round(side * scale)) for side in picture.size)))

    def _from_rgb(self, image: Pixels) -> Pixels:
        frame = VideoFrame.from_ndarray(fit(image, self._shape.width, self._shape.height), "rgb24")
        matrix = Colorspace.ITU709 if self._colours == _BT709 else Colorspace.ITU601
        frame = self._converter.reformat(
            frame, format="yuv420p", dst_colorspace=matrix, dst_color_range=ColorRange.MPEG
        )
        return np.asarray(frame.to_ndarray(), np.uint8)

    def _write_picture(self, planes: Pixels) -> None:
        frame = VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts = self._frames
        self._output.mux(self._video.encode(frame))
        self._frames += 1

    def _write_sound(self, samples: Samples, count: int) -> None:
        """`count` samples, with silence where there are too few."""
        frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, count - len(samples)))[None], "fltp", "mono")
        frame.sample_rate, frame.pts = SOUND_RATE, self._samples
        self._output.mux(self._audio.encode(frame))
        self._samples += count


@contextmanager
def montage(path: Path, shape: Shape) -> Iterator[Montage]:
    with av.open(str(path), "w", "mp4", options={"movflags": "+faststart"}) as output:
        written = Montage(output, shape)
        yield written
        written.finish()


def _faded(samples: Samples, at_start: bool, at_end: bool) -> Samples:
    ramp = np.linspace(0, 1, min(round(_FADE * SOUND_RATE), len(samples)), dtype=np.float32)
    if at_start:
        samples[: len(ramp)] *= ramp
    if at_end:
        samples[len(samples) - len(ramp) :] *= ramp[::-1]
    return samples


def _captioned(planes: Pixels, text: str) -> Pixels:
    """With white text on a darkened strip at the top left, where subtitles are not."""
    height, width = len(planes) * 2 // 3, planes.shape[1]  # the colour planes lie under the luma
    ink = _lettering(text, width, height)
    planes = planes.copy()
    strip = planes[: len(ink), : ink.shape[1]]
    strip[:] = strip // 3 * (1 - ink) + _WHITE * ink
    return planes


@lru_cache(maxsize=2)
def _lettering(text: str, width: int, height: int) -> Samples:
    """From 0 to 1, how much of each pixel the letters cover. Text that is too wide loses its beginning."""
    font = _font(max(10, min(width, height) // _CAPTION_LINES))
    margin = round(font.size / 2)
    while len(text) > 2 and font.getlength(text) > width - 2 * margin:
        text = f"…{text[2:]}"
    image = Image.new("L", (round(font.getlength(text)) + 2 * margin, 4 * margin))
    ImageDraw.Draw(image).text((margin, 2 * margin), text, fill=255, font=font, anchor="lm")
    return np.asarray(np.asarray(image)[:height, :width] / 255, np.float32)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own has Latin letters alone."""
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return cast(ImageFont.FreeTypeFont, ImageFont.load_default(size))
