"""Photos, read with Pillow because it knows their EXIF orientation."""

import io
import math
import mmap
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from personsearch.media.formats import (
    MAX_PHOTO_PIXELS,
    MAX_PIXELS,
    PHOTO_FORMATS,
    MediaError,
    check_file,
    check_size,
    too_large,
)
from personsearch.media.hdr import HDR, tone_map
from personsearch.media.picture import Picture, Pixels

pillow_heif.register_heif_opener()
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_VIDEO_START = re.compile(rb"\0\0\0.ftyp", re.DOTALL)
# Where AVIF and PNG name their transfer curve, which Pillow does not pass on. A later box may be that of a gain map.
_COLOUR_BOX = re.compile(rb"(?:colrnclx...|cICP.)(?P<transfer>.)|colr(?:prof|rICC)|IDAT|mdat", re.DOTALL)
_HEADER = 2**16  # bytes
_8_TO_16_BITS = 257
MOST_PICTURES = 600  # of one file, evenly spread, that are looked at
PICTURES_A_SECOND = 2  # of an animation
_ENOUGH = 4096  # pixels a side; a JPEG of twice that is decoded at half its size, or less


@dataclass(frozen=True, eq=False)
class Photo(Picture):
    """An upright RGB photo."""

    image: Image.Image
    transfer: int = 0  # its curve, as H.273 numbers them

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def resized(self, width: int, height: int) -> Pixels:
        pixels = np.array(self.image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3))
        return tone_map(pixels * np.uint16(_8_TO_16_BITS), self.transfer) if self.transfer in HDR else pixels


def is_photo(path: str | Path) -> bool:
    """Whether the file's first bytes are a photo's, whatever its name."""
    image = _open(check_file(path))
    if image is not None:
        image.close()
    return image is not None


def read_photo(path: str | Path) -> Photo | None:
    """The photo in a file, or None if it holds something else."""
    opened = _open(check_file(path))
    if opened is None:
        return None
    with opened, _decoding(path):
        return _upright(opened, path)


def later_frames(path: Path) -> Iterator[Photo]:
    """Every other page of a file that has several, or the frames of an animation at `PICTURES_A_SECOND`."""
    opened = _open(check_file(path))
    assert opened is not None
    # A damaged frame ends an animation, as it does in a browser.
    with opened, suppress(MediaError), _decoding(path):
        first, count = opened.tell(), getattr(opened, "n_frames", 1)
        seconds = latest = 0.0
        for index in range(0, count, math.ceil(count / MOST_PICTURES)) if count > 1 else ():
            opened.seek(index)
            check_size(path, *opened.size, MAX_PHOTO_PIXELS.get(opened.format or "", MAX_PIXELS))
            opened.load()  # which some formats need before they tell the duration
            duration = opened.info.get("duration", 0) / 1000
            seconds += duration
            is_due = not duration or seconds - latest >= 1 / PICTURES_A_SECOND or index == count - 1
            if is_due and index != first:
                latest = seconds
                yield _upright(opened, path)


def motion_video(path: Path) -> bytes:
    """The MP4 file that a phone has put after the picture, if any."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        may_have_one = data[:3] == _JPEG_START or data[4:8] == b"ftyp"
        found = _VIDEO_START.search(data, 1) if may_have_one else None
        return data[found.start() :] if found else b""


@contextmanager
def _decoding(path: str | Path) -> Iterator[None]:
    try:
        yield
    except MediaError:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # Pillow's readers raise them all
        raise MediaError(path, f"a damaged photo ({error})") from error


def _upright(opened: Image.Image, path: str | Path) -> Photo:
    image = ImageOps.exif_transpose(opened)
    if image.mode.startswith("I;16"):  # convert() would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return Photo(image.convert("RGB"), _transfer(opened, path))


def _transfer(image: Image.Image, path: str | Path) -> int:
    if image.format not in ("AVIF", "PNG"):
        return int(image.info.get("nclx_profile", {}).get("transfer_characteristics", 0))
    with Path(path).open("rb") as file:
        box = _COLOUR_BOX.search(file.read(_HEADER))
    return ord(box["transfer"]) if box and box["transfer"] else 0


def _open(path: Path) -> Image.Image | None:
    try:
        image = _open_jpeg(path)
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # our limit is lower
            image = image or Image.open(path, formats=PHOTO_FORMATS)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except OSError as error:
        raise MediaError(path, f"cannot be opened ({error.strerror or error})") from error
    check_size(path, *image.size, MAX_PHOTO_PIXELS.get(image.format or "", MAX_PIXELS))
    image.draft(None, (min(_ENOUGH, image.width), min(_ENOUGH, image.height)))
    return image


def _open_jpeg(path: Path) -> Image.Image | None:
    """With the end marker that some cameras leave out, and past Pillow's limit, which phones have outgrown."""
    with path.open("rb") as file, suppress(SyntaxError):
        if file.read(3) == _JPEG_START:
            picture = _VIDEO_START.split(file.read())[0]  # a motion photo carries its video after the picture
            return JpegImageFile(io.BytesIO(_JPEG_START + picture + _JPEG_END))
    return None
