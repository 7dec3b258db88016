"""Posters, sound and video in forms that every browser plays."""

import io
import wave
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from personsearch.errors import InputError
from personsearch.media.audio import SAMPLE_RATE, Samples, sound
from personsearch.media.info import probe
from personsearch.media.picture import Pixels
from personsearch.media.video import frames

LONGEST_PREVIEW = 30.0  # seconds
_PREVIEW_RATE = 25


def jpeg(image: Pixels, quality: int = 80) -> bytes:
    """An RGB or grey image as a JPEG file."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return file.getvalue()


def wav(samples: Samples) -> bytes:
    """Sound as a 16-bit WAV file."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes((np.clip(samples, -1, 1) * 32767).round().astype(np.int16).tobytes())
    return file.getvalue()


def write_video(path: str | Path, images: Iterable[Pixels], rate: float, samples: Samples | None = None) -> None:
    """Write H.264 and AAC to an MP4 file. The same input gives the same bytes."""
    Path(path).write_bytes(_mp4(images, rate, samples, "veryfast", crf=20))


def preview(path: str | Path, start: float = 0.0, end: float | None = None) -> bytes:
    """A small MP4 of part of any file, `LONGEST_PREVIEW` seconds at most. Sound alone is shown as its waveform."""
    info = probe(path)
    if info.is_still:
        return _mp4([next(frames(path)).image()] * 2, 1, None, "ultrafast", crf=20)
    start = max(start, 0.0)
    end = min(info.duration, start + LONGEST_PREVIEW, info.duration if end is None else end)
    if not end > start:
        raise InputError(f"There is nothing to play from {start:g} s: {Path(path).name} lasts {info.duration:.1f} s.")
    samples = _audible(sound(path, start, end))
    rate = min(max(float(info.frame_rate or 0), 10), _PREVIEW_RATE)
    count = max(1, round((end - start) * rate))
    images = _footage(path, start, end, rate, count)
    first = next(images, None)
    images = _waveform(samples, count) if first is None else chain([first], images)
    return _mp4(images, rate, samples, "ultrafast", crf=26)


def _audible(samples: Samples) -> Samples:
    """Quiet recordings are turned up, since the user has to judge the voice."""
    peak = float(np.abs(samples).max(initial=0))
    return samples * np.float32(min(0.3 / peak, 1000)) if 0 < peak < 0.3 else samples


def _footage(path: str | Path, start: float, end: float, rate: float, count: int) -> Iterator[Pixels]:
    """`count` images, or none. A picture that starts late or stops early is held, so that the sound stays in step."""
    done, picture, image = 0, None, None
    for frame in frames(path, rate, start, end):
        if image is None or frame.picture is not picture:
            picture, image = frame.picture, frame.image()
        while done < count and start + done / rate <= frame.time + 1e-6:
            yield image
            done += 1
    if image is not None:
        yield from [image] * (count - done)


def _waveform(samples: Samples, count: int, width: int = 320, height: int = 180) -> Iterator[Pixels]:
    """Bars of loudness that light up as they are played."""
    peaks = np.array([np.abs(part).max(initial=0) for part in np.array_split(samples, width // 4)])
    reach = np.repeat(1 + 0.4 * height * peaks / max(peaks.max(), 1e-9), 4) * (np.arange(width) % 4 < 2)
    bars = np.abs(np.arange(height) - height / 2)[:, None] < reach
    colours = np.array([(24, 27, 34), (96, 104, 120), (240, 170, 80)], np.uint8)  # ground, to come, played
    for step in range(1, count + 1):
        yield colours[bars * (1 + (np.arange(width) < width * step / count))]


def _mp4(images: Iterable[Pixels], rate: float, samples: Samples | None, preset: str, crf: int) -> bytes:
    images = iter(images)
    first = next(images, None)
    if first is None:
        raise InputError("A video needs at least one image.")
    height, width = (max(2, side - side % 2) for side in first.shape[:2])  # H.264 in browsers needs even sizes
    file, converter = io.BytesIO(), VideoReformatter()
    with av.open(file, "w", "mp4", options={"fflags": "+bitexact"}) as output:
        # Without cpu-independent, the bytes that x264 writes can depend on what its memory held before.
        options = {"preset": preset, "crf": str(crf), "threads": "1", "x264-params": "cpu-independent=1"}
        video = output.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        video.width, video.height, video.pix_fmt = width, height, "yuv420p"
        if samples is not None and len(samples):
            audio = output.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=48_000)
            whole = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "fltp", "mono")
            whole.sample_rate, whole.pts = SAMPLE_RATE, 0
            output.mux(audio.encode(whole) + audio.encode(None))
        for number, image in enumerate(chain([first], images)):
            frame = av.VideoFrame.from_ndarray(_fit(image, width, height), "rgb24")
            frame = converter.reformat(frame, format="yuv420p", threads=1)
            frame.pts = number
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return file.getvalue()


def _fit(image: Pixels, width: int, height: int) -> Pixels:
    """The image at this size, between black bars if a recording changes its shape on the way."""
    rows, columns = image.shape[:2]
    if 0 <= rows - height <= 1 and 0 <= columns - width <= 1:
        return np.ascontiguousarray(image[:height, :width])
    scale = min(width / columns, height / rows)
    rows, columns = max(1, round(rows * scale)), max(1, round(columns * scale))
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    return canvas
