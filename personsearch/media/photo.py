"""Photos, read with Pillow because it knows their EXIF orientation."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from personsearch.media.formats import PHOTO_FORMATS, MediaError, check_file, check_size, too_large
from personsearch.media.picture import Picture, Pixels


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
        except (OSError, SyntaxError, ValueError) as error:  # Pillow's readers raise all three
            raise MediaError(path, f"a damaged photo ({error})") from error
    if image.mode.startswith("I;16"):  # convert() would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return Photo(image.convert("RGB"))


def _open(path: Path) -> Image.Image | None:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # our limit is lower
            image = Image.open(path, formats=PHOTO_FORMATS)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except OSError as error:
        raise MediaError(path, f"cannot be opened ({error.strerror or error})") from error
    check_size(path, *image.size)
    return image
