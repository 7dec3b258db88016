"""How a collection, a search and a page look as a cell's last line: plain HTML, which needs no kernel."""

import base64
import html
from collections.abc import Iterable

import numpy as np
import pandas as pd

from personsearch.clips import Clips

MOST_TILES = 12
TILE = "margin:0;width:96px;font-size:11px;line-height:1.3;text-align:left;overflow-wrap:anywhere"


class Page(pd.DataFrame):
    """A table of clips that shows their thumbnails above itself. What is derived from it is a plain table."""

    _metadata = ["_owner"]  # noqa: RUF012 (pandas' own way to declare an attribute)
    _owner: Clips

    def _repr_html_(self) -> str:
        return results(self._owner, self) + (pd.DataFrame(self)._repr_html_() or "")  # type: ignore[operator]

    def __reduce__(self) -> tuple[type[pd.DataFrame], tuple[pd.DataFrame]]:
        return pd.DataFrame, (pd.DataFrame(self),)  # an open index cannot be pickled


def page(clips: Clips, table: pd.DataFrame) -> Page:
    shown = Page(table)
    shown._owner = clips
    return shown


def collection(clips: Clips) -> str:
    ids = np.unique(np.linspace(0, len(clips) - 1, MOST_TILES).astype(int)).tolist()
    return heading(clips) + tiles(clips, ((clip, "") for clip in ids))


def results(clips: Clips, table: pd.DataFrame) -> str:
    scores = table["score"][:MOST_TILES]
    return tiles(clips, zip(scores.index, (f", score {score:.2f}" for score in scores), strict=True))


def heading(of: object) -> str:
    return f"<p><b>{html.escape(repr(of)[1:-1])}</b></p>"


def tiles(clips: Clips, captioned: Iterable[tuple[int, str]]) -> str:
    figures = []
    for clip, caption in captioned:
        poster = base64.b64encode(clips.poster(clip)).decode()
        image = f'<img src="data:image/jpeg;base64,{poster}" width="96" alt="" style="border-radius:4px"><br>'
        text = f"Clip {clip}{caption}<br>{html.escape(str(clips.clips.at[clip, 'file']))}"
        figures.append(f'<figure style="{TILE}">{image if poster else ""}{text}</figure>')
    return f'<div style="display:flex;flex-wrap:wrap;gap:8px;margin:8px 0">{"".join(figures)}</div>'
