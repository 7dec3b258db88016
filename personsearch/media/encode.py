"""Posters, sound and video in forms that every browser plays."""

import io
import wave
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from personsearch.errors import InputError
from personsearch.media.audio import SAMPLE_RATE, Samples, sound
from personsearch.media.info import probe
from personsearch.media.picture import Frame, Picture, Pixels
from personsearch.media.video import frames

LONGEST_PREVIEW = 30.0  # seconds
_LEAST_PREVIEW_RATE, _MOST_PREVIEW_RATE = 10, 25  # frames a second
CRF, _PREVIEW_CRF, _SMALL_CRF = 20, 26, 28  # x264's constant rate factor: higher is smaller and coarser
_AUDIBLE_PEAK = 0.3  # of full scale
_MOST_GAIN = 1000
_FULL_SCALE = 32767  # of 16-bit sound

# The waveform
_BAR_WIDTH, _BAR_SPACING = 2, 4  # pixels
_TALLEST_BAR = 0.4  # of the picture's height, on either side of the middle
_COLOURS = np.array([(24, 27, 34), (96, 104, 120), (240, 170, 80)], np.uint8)
_GROUND, _TO_COME, _PLAYED = range(3)  # rows of `_COLOURS`


def jpeg(image: Pixels, quality: int = 80) -> bytes:
    """An RGB or grey image as a JPEG file."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return file.getvalue()


def wav(samples: Samples) -> bytes:
    """Sound as a 16-bit WAV file."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)  # bytes
        writer.setframerate(SAMPLE_RATE)
        writer.writeframes((np.clip(samples, -1, 1) * _FULL_SCALE).round().astype(np.int16).tobytes())
    return file.getvalue()


def write_video(path: str | Path, images: Iterable[Pixels], rate: float, samples: Samples | None = None) -> None:
    """Write H.264 and AAC to an MP4 file. The same input gives the same bytes."""
    Path(path).write_bytes(_mp4(images, rate, samples, "veryfast", CRF))


def preview(
    path: str | Path, start: float = 0.0, end: float | None = None, side: int = 640, small: bool = False
) -> bytes:
    """An MP4 of part of any file, `LONGEST_PREVIEW` seconds and `side` pixels at most. Sound is shown as its waveform.

    It is made at once, or with `small` in fewer bytes. Of a photo, `start` is the picture, as in `frames`.
    """
    info = probe(path)
    if info.is_still:
        photo = (next(frames(path, start=start), None) or next(frames(path))).image(side)
        return _mp4([photo, photo], rate=1, samples=None, preset="veryfast", crf=CRF)
    start = max(start, 0.0)
    end = min(info.duration, start + LONGEST_PREVIEW, info.duration if end is None else end)
    if not end > start:
        raise InputError(f"There is nothing to play from {start:g} s: {Path(path).name} lasts {info.duration:.1f} s.")
    samples = _audible(sound(path, start, end))
    rate = min(max(float(info.frame_rate or 0), _LEAST_PREVIEW_RATE), _MOST_PREVIEW_RATE)
    count = max(1, round((end - start) * rate))
    images = map(lru_cache(1)(lambda picture: Frame(0, picture).image(side)), footage(path, start, end, rate, count))
    first = next(images, None)
    shown = waveform(samples, count) if first is None else chain([first], images)
    preset, crf = ("veryfast", _SMALL_CRF) if small else ("ultrafast", _PREVIEW_CRF)
    return _mp4(shown, rate, samples, preset, crf)


def _audible(samples: Samples) -> Samples:
    """Quiet recordings are turned up, since the user has to judge the voice."""
    peak = float(np.abs(samples).max(initial=0))
    if not 0 < peak < _AUDIBLE_PEAK:
        return samples
    gain = min(_AUDIBLE_PEAK / peak, _MOST_GAIN)
    return samples * np.float32(gain)


def footage(path: str | Path, start: float, end: float, rate: float, count: int) -> Iterator[Picture]:
    """`count` pictures, or none. One that starts late or stops early is held, so that the sound stays in step."""
    done = 0
    picture = None
    for frame in frames(path, rate, start, end):
        picture = frame.picture
        while done < count and start + done / rate <= frame.time + 1e-6:
            yield picture
            done += 1
    if picture is not None:
        yield from [picture] * (count - done)


def waveform(samples: Samples, count: int, width: int = 320, height: int = 180) -> Iterator[Pixels]:
    """Bars of loudness that light up as they are played."""
    parts = np.array_split(samples, width // _BAR_SPACING)
    peaks = np.array([np.abs(part).max(initial=0) for part in parts])
    half_heights = 1 + _TALLEST_BAR * height * peaks / max(peaks.max(), 1e-9)  # (bars,)

    columns = np.arange(width)
    from_middle = np.abs(np.arange(height) - height / 2)[:, None]
    is_bar_column = columns % _BAR_SPACING < _BAR_WIDTH
    in_bar = is_bar_column & (from_middle < np.repeat(half_heights, _BAR_SPACING))  # (height, width)
    for step in range(1, count + 1):
        bar_colour = np.where(columns < width * step / count, _PLAYED, _TO_COME)
        yield _COLOURS[np.where(in_bar, bar_colour, _GROUND)]


def _mp4(images: Iterable[Pixels], rate: float, samples: Samples | None, preset: str, crf: int) -> bytes:
    images = iter(images)
    first = next(images, None)
    if first is None:
        raise InputError("A video needs at least one image.")
    height, width = (max(2, side - side % 2) for side in first.shape[:2])  # H.264 in browsers needs even sizes
    file = io.BytesIO()
    converter = VideoReformatter()
    with av.open(file, "w", "mp4", options={"fflags": "+bitexact"}) as output:
        # Without cpu-independent, the bytes that x264 writes can depend on what its memory held before.
        options = {"preset": preset, "crf": str(crf), "threads": "1", "x264-params": "cpu-independent=1"}
        video = output.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        video.width, video.height = width, height
        video.pix_fmt = "yuv420p"
        if samples is not None and len(samples):
            _add_sound(output, samples)
        for number, image in enumerate(chain([first], images)):
            frame = av.VideoFrame.from_ndarray(fit(image, width, height), "rgb24")
            frame = converter.reformat(frame, format="yuv420p", threads=1)
            frame.pts = number
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return file.getvalue()


def _add_sound(output: OutputContainer, samples: Samples) -> None:
    audio = output.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=48_000)
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "fltp", "mono")
    frame.sample_rate = SAMPLE_RATE
    frame.pts = 0
    output.mux(audio.encode(frame) + audio.encode(None))


def fit(image: Pixels, width: int, height: int) -> Pixels:
    """The image at this size, between black bars if a recording changes its shape on the way."""
    rows, columns = image.shape[:2]
    if 0 <= rows - height <= 1 and 0 <= columns - width <= 1:  # only an odd row or column to drop
        return np.ascontiguousarray(image[:height, :width])
    scale = min(width / columns, height / rows)
    rows, columns = max(1, round(rows * scale)), max(1, round(columns * scale))
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    return canvas
