"""Where a person appears: one line for each recording, with a lane for seen and a lane for heard."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import traitlets

import personsearch as ps

from ..clips.player import clock
from ..common.assets import script, style
from ..common.panel import Interactive

MOST_RECORDINGS = 200


class Timeline(Interactive):
    """Shows the rows of `search.appearances()`. `on_pick(clip, start, end)` is called with the one that is chosen."""

    _esm, _css = script("search/timeline.js"), style("search/timeline.css")
    recordings: "traitlets.List[dict[str, Any]]" = traitlets.List().tag(sync=True)

    def __init__(self, collection: ps.Collection, on_pick: Callable[[int, float, float], object]) -> None:
        super().__init__()
        self.collection, self._handler = collection, on_pick

    def show(self, appearances: pd.DataFrame) -> None:
        """Draw the recordings with the best hits first, and no more than `MOST_RECORDINGS` of them."""
        files = appearances.groupby("file")["score"].max().nlargest(MOST_RECORDINGS).index
        durations = self.collection.recordings.loc[files, "duration"]
        hits = appearances[appearances["file"].isin(files)].sort_values("start").groupby("file")
        self.recordings = [
            {
                "file": file,
                "duration": float(duration),
                "length": clock(duration),
                "hits": [_hit(hit) for hit in hits.get_group(file).to_dict("records")],
            }
            for file, duration in durations.items()
        ]

    def _on_pick(self, clip: int, start: float, end: float) -> None:
        self._handler(clip, start, end)


def _hit(hit: dict[Any, Any]) -> dict[str, Any]:
    how = " and ".join(sense for sense in ("seen", "heard") if hit[sense])
    text = f"{clock(hit['start'])}–{clock(hit['end'])}, {how}, {hit['status']}, score {hit['score']:.2f}"
    return {name: hit[name] for name in ("clip", "start", "end", "seen", "heard", "status")} | {"text": text}
