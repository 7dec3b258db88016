"""A row of captioned pictures, from arrays or encoded bytes."""

import io
from collections.abc import Callable, Iterable
from typing import Any

import anywidget
import numpy as np
import traitlets
from numpy.typing import NDArray
from PIL import Image

from .assets import script, style

Picture = NDArray[Any] | bytes
LOSSLESS_PIXELS = 128 * 128  # larger pictures go as JPEG
JPEG_QUALITY = 85


def encode(picture: Picture) -> bytes:
    """Bytes as they are, uint8 as it is, and any other array stretched from black to white."""
    if isinstance(picture, bytes):
        return picture
    if picture.dtype != np.uint8:
        values = np.nan_to_num(picture.astype(float))
        picture = np.rint(255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
    file = io.BytesIO()
    small = picture.shape[0] * picture.shape[1] <= LOSSLESS_PIXELS
    Image.fromarray(picture).save(file, "PNG" if small else "JPEG", quality=JPEG_QUALITY)
    return file.getvalue()


class Pictures(anywidget.AnyWidget):
    """`images`, as arrays or encoded bytes, `height` pixels high and over their `captions`. They wrap when narrow.

    >>> from personsearch_widgets import Pictures
    >>> strip = Pictures([collection.poster(0), np.eye(8)], ["A poster", "A matrix"], title="Two")
    """

    _esm, _css = script("common/pictures.js"), style("common/figure.css")
    title = traitlets.Unicode().tag(sync=True)
    note = traitlets.Unicode().tag(sync=True)
    height = traitlets.Int().tag(sync=True)
    pickable = traitlets.Bool().tag(sync=True)
    pictures: traitlets.List[dict[str, Any]] = traitlets.List().tag(sync=True)

    def __init__(
        self,
        images: Iterable[Picture] = (),
        captions: Iterable[str] = (),
        title: str = "",
        note: str = "",
        height: int = 120,
    ) -> None:
        super().__init__(title=title, note=note, height=height)
        self.show(images, captions)

    def show(self, images: Iterable[Picture], captions: Iterable[str] = (), chosen: int | None = None) -> None:
        """Replace the pictures. `chosen` is the position of one to outline."""
        texts = iter(captions)
        self.pictures = [
            {"data": encode(image), "caption": str(next(texts, "")), "chosen": bool(place == chosen)}
            for place, image in enumerate(images)
        ]

    def on_pick(self, handler: Callable[[int], object]) -> None:
        """Make the pictures buttons, and call `handler` with the position of the one pressed."""
        self.pickable = True
        self.on_msg(lambda _widget, message, _buffers: handler(message["place"]))
