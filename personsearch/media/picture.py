"""From a decoded frame to what a player would show: upright, square pixels, one field, ordinary colours."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from personsearch.media.hdr import HDR, tone_map

Pixels = NDArray[np.uint8]
THUMBNAIL = (64, 36)  # width, height

_PLAIN_LUMA = {"yuv420p", "yuv422p", "yuv444p", "yuv411p", "nv12"}  # the first plane is 8-bit grey
_VIDEO_BLACK, _VIDEO_WHITE = 16, 235  # the luma codes of video that does not use the full range
_SAMPLES_PER_SIDE = 4  # a thumbnail's pixel is the mean of this many by this many of the frame's


class Picture(ABC):
    """A decoded picture that has not been converted yet."""

    @property
    @abstractmethod
    def size(self) -> tuple[int, int]:
        """Width and height as shown."""

    @abstractmethod
    def resized(self, width: int, height: int) -> Pixels:
        """The upright RGB picture at this size."""

    def thumbnail(self) -> Pixels:
        """The picture in grey, at the size `THUMBNAIL` whatever its shape."""
        return np.asarray(cv2.cvtColor(self.resized(*THUMBNAIL), cv2.COLOR_RGB2GRAY))

    def grey(self) -> Pixels:
        """The upright picture in grey, at whatever size and contrast is cheapest."""
        return np.asarray(cv2.cvtColor(Frame(0, self).image(), cv2.COLOR_RGB2GRAY))


@dataclass(frozen=True)
class Frame:
    """What is on screen at `time`. Ticks that fall on the same frame of a slow video share their `picture`."""

    time: float
    picture: Picture
    age: float = 0.0  # the seconds since the picture's own time

    def image(self, max_side: int = 640) -> Pixels:
        """The upright RGB picture, shrunk to fit `max_side` and never enlarged."""
        width, height = self.picture.size
        scale = min(1.0, max_side / max(width, height))
        return self.picture.resized(max(1, round(width * scale)), max(1, round(height * scale)))

    def turned(self, quarters: int) -> "Frame":
        """The frame, turned that many times anticlockwise."""
        return Frame(self.time, TurnedPicture(self.picture, quarters), self.age) if quarters else self

    def thumbnail(self) -> Pixels:
        """A grey picture of 36 rows and 64 columns, cheap enough to look for cuts with."""
        return self.picture.thumbnail()


@dataclass(frozen=True, eq=False)
class TurnedPicture(Picture):
    picture: Picture
    quarters: int

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.picture.size
        return (height, width) if self.quarters % 2 else (width, height)

    def resized(self, width: int, height: int) -> Pixels:
        size = (height, width) if self.quarters % 2 else (width, height)
        return np.ascontiguousarray(np.rot90(self.picture.resized(*size), self.quarters))


class Display:
    """How the frames of one stream are meant to be shown."""

    def __init__(self, first: VideoFrame) -> None:
        self.scalers = defaultdict[tuple[int, int], VideoReformatter](VideoReformatter)  # each keeps a size's tables
        x_to_x, x_to_y, y_to_x, y_to_y = _display_matrix(first)
        self.transposed = abs(x_to_y) > abs(x_to_x)
        self.flips_rows = (x_to_y if self.transposed else y_to_y) < 0
        self.flips_columns = (y_to_x if self.transposed else x_to_x) < 0

    def upright(self, pixels: Pixels) -> Pixels:
        """Apply the quarter turns and mirroring that a phone records beside the picture."""
        if self.transposed:
            pixels = pixels.swapaxes(0, 1)
        if self.flips_rows:
            pixels = pixels[::-1]
        if self.flips_columns:
            pixels = pixels[:, ::-1]
        return np.ascontiguousarray(pixels)

    def stored(self, width: int, height: int) -> tuple[int, int]:
        """A size as shown in the order as stored, or the other way round."""
        return (height, width) if self.transposed else (width, height)


def _display_matrix(frame: VideoFrame) -> list[int]:
    """How each stored axis goes into each shown one: the top left 2 by 2 of a matrix of 3 by 3, row by row."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if not matrix:
        return [1, 0, 0, 1]
    entries: list[int] = np.frombuffer(bytes(matrix), np.int32).tolist()
    return entries[0:2] + entries[3:5]


@dataclass(frozen=True, eq=False)
class VideoPicture(Picture):
    """One frame of a video."""

    frame: VideoFrame
    display: Display
    pixel_aspect: float

    @property
    def size(self) -> tuple[int, int]:
        return self.display.stored(max(1, round(self.frame.width * self.pixel_aspect)), self.frame.height)

    @property
    def is_plain(self) -> bool:
        """Whether it is shown just as it is stored, in the layout that every player reads."""
        frame, display = self.frame, self.display
        is_turned = display.transposed or display.flips_rows or display.flips_columns
        is_ordinary = frame.format.name == "yuv420p" and frame.color_trc not in HDR and not frame.interlaced_frame
        return is_ordinary and not is_turned and self.size == (frame.width, frame.height)

    def resized(self, width: int, height: int) -> Pixels:
        frame = self.frame
        width, height = self.display.stored(width, height)
        hdr = frame.color_trc in HDR
        rows = frame.height if frame.interlaced_frame else height
        layout = "rgb48le" if hdr else "rgb24"
        scaler = self.display.scalers[width, rows]
        scaled = scaler.reformat(frame, width, rows, layout, interpolation="AREA", threads=1)
        pixels: NDArray[Any] = scaled.to_ndarray()
        if frame.interlaced_frame:  # the two fields are different moments, so keep one
            pixels = cv2.resize(pixels[::2], (width, height), interpolation=cv2.INTER_AREA)
        return self.display.upright(tone_map(pixels, frame.color_trc) if hdr else pixels)

    def _luma(self) -> Pixels | None:
        """The grey plane as it is stored, if it can be used without converting."""
        frame = self.frame
        plane = frame.planes[0]
        if frame.format.name not in _PLAIN_LUMA or frame.color_trc in HDR:
            return None
        # On Python 3.11 the stubs omit the buffer protocol.
        stored: Pixels = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload, unused-ignore]
        return stored.reshape(frame.height, plane.line_size)[:, : frame.width]

    def grey(self) -> Pixels:
        luma = self._luma()
        return super().grey() if luma is None else self.display.upright(luma)

    def thumbnail(self) -> Pixels:
        luma = self._luma()
        if luma is None:
            return super().thumbnail()
        width, height = self.display.stored(*THUMBNAIL)
        sampled_size = (_SAMPLES_PER_SIDE * width, _SAMPLES_PER_SIDE * height)
        samples = cv2.resize(luma, sampled_size, interpolation=cv2.INTER_NEAREST)  # reads few pixels
        grey = cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
        if self.frame.color_range != ColorRange.JPEG:
            grey = (grey - _VIDEO_BLACK) * (255 / (_VIDEO_WHITE - _VIDEO_BLACK))
        return self.display.upright(grey.clip(0, 255).round().astype(np.uint8))
