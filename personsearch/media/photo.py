"""Photos, read with Pillow because it knows their EXIF orientation."""

import io
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pi_heif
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
from personsearch.media.picture import Picture, Pixels

pi_heif.register_heif_opener()
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_VIDEO_START = re.compile(rb"\0\0\0.ftyp", re.DOTALL)
_ENOUGH = 4096  # pixels a side; a JPEG of twice that is decoded at half its size, or less


@dataclass(frozen=True, eq=False)
class Photo(Picture):
    """An upright RGB photo."""

    image: Image.Image

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def resized(self, width: int, height: int) -> Pixels:
        return np.array(self.image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3))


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
    with opened:
        try:
            image = ImageOps.exif_transpose(opened)
        except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # Pillow's readers raise them all
            raise MediaError(path, f"a damaged photo ({error})") from error
    if image.mode.startswith("I;16"):  # convert() would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return Photo(image.convert("RGB"))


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
