"""How a collection, a search and a page look as a cell's last line: plain HTML, which needs no kernel."""

import base64
import html
from collections.abc import Iterable

import numpy as np
import pandas as pd

from personsearch.features.catalogue import Catalogue

MOST_TILES = 12
SIDE = 96  # pixels
STRIP = "display:flex;flex-wrap:wrap;gap:8px;margin:8px 0"
FIGURE = (
    "margin:0;width:min-content;min-width:72px;font-size:11px;line-height:1.3;text-align:left;overflow-wrap:anywhere"
)


class Page(pd.DataFrame):
    """A table of clips that shows their thumbnails above itself. What is derived from it is a plain table."""

    _metadata = ["_owner"]  # noqa: RUF012 (pandas' own way to declare an attribute)
    _owner: Catalogue

    def _repr_html_(self) -> str:
        return results(self._owner, self) + (pd.DataFrame(self)._repr_html_() or "")  # type: ignore[operator]

    def __reduce__(self) -> tuple[type[pd.DataFrame], tuple[pd.DataFrame]]:
        return pd.DataFrame, (pd.DataFrame(self),)  # an open index cannot be pickled


def page(catalogue: Catalogue, table: pd.DataFrame) -> Page:
    shown = Page(table)
    shown._owner = catalogue
    return shown


def sample(catalogue: Catalogue) -> str:
    ids = np.unique(np.linspace(0, len(catalogue) - 1, MOST_TILES).astype(int)).tolist()
    return tiles(catalogue, ((clip, "") for clip in ids))


def results(catalogue: Catalogue, table: pd.DataFrame) -> str:
    scores = table["score"][:MOST_TILES]
    return tiles(catalogue, zip(scores.index, (f", score {score:.2f}" for score in scores), strict=True))


def heading(of: object) -> str:
    return f"<p><b>{html.escape(repr(of)[1:-1])}</b></p>"


def tiles(catalogue: Catalogue, captioned: Iterable[tuple[int, str]]) -> str:
    files = catalogue.clips["file"]
    return strip((catalogue.poster(clip), f"Clip {clip}{caption}\n{files[clip]}") for clip, caption in captioned)


def strip(pictures: Iterable[tuple[bytes, str]], height: int = SIDE) -> str:
    """JPEG or PNG files in a row that wraps, each over its caption. It needs no script and no style sheet."""
    figures = []
    for picture, caption in pictures:
        kind = "png" if picture[1:4] == b"PNG" else "jpeg"
        source = f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
        image = f'<img src="{source}" alt="" style="display:block;height:{height}px;max-width:none;border-radius:4px">'
        text = html.escape(caption).replace("\n", "<br>")
        figures.append(f'<figure style="{FIGURE}">{image if picture else ""}<figcaption>{text}</figcaption></figure>')
    return f'<div class="ps-strip" style="{STRIP}">{"".join(figures)}</div>'
