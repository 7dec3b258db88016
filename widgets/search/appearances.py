"""The answer to "where is this person?": merged time ranges, on timelines that play."""

from collections.abc import Callable

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import figures
from personsearch.figures.recordings import clock

from ..clips.player import Player
from ..common.panel import Panel, Text, column, row, set_visible
from ..common.plot import Plot

MOST_RECORDINGS = 200


class AppearancesView(Panel):
    """A `search`'s appearances on a timeline that plays. Judging one is a round, and calls `on_round()`.

    >>> from personsearch_widgets import AppearancesView
    >>> AppearancesView(collection.search(0)).summary.value
    'Seen for ...'
    """

    sheet = "search/appearances.css"

    def __init__(self, search: ps.Search, on_round: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.search, self._on_round = search, on_round
        self.threshold = ipywidgets.FloatSlider(0.5, min=0.05, max=0.95, step=0.05, description="Least score")
        self.threshold.continuous_update = False
        self.summary, self._advice = Text(kind="heading"), Text(kind="note")
        self.player = Player(search.collection)
        self.timeline = Plot()
        self.timeline.on_pick(self.guard(self._play))
        self._judging = row(
            self.button("✓ It is this person", lambda: self._judge(True)),
            self.button("✕ It is someone else", lambda: self._judge(False)),
        )
        self._stage = column(self.player, self._judging)
        self._stage.add_class("ps-sticky")
        set_visible(self._stage, False)
        self._found = row(self.timeline, self._stage)
        self.children = [row(self.summary, self.threshold), self._advice, self._found]
        self.watch([self.threshold], lambda: self.show(self._folder, self._file))
        self.show()

    def show(self, folder: str | None = None, file: str | None = None) -> None:
        """Draw the appearances, in one folder or file if that is given."""
        self._folder, self._file = folder, file
        found = self.search.appearances(self.threshold.value, folder=folder, file=file)
        best = found.groupby("file")["score"].max().nlargest(MOST_RECORDINGS).index
        self.drawn = found.set_index("file").loc[best].reset_index()
        self.timeline.show(figures.timeline(self.drawn, self.search.collection.recordings["duration"]))
        self.timeline.layout.flex = "1 1 100%" if len(best) < 4 else None
        set_visible(self._found, not found.empty)
        if found.empty:
            self.summary.value = f"This person was not found in {file or folder or 'this collection'}"
            self._advice.value = (
                "No clip is close enough. Lower the least score to see doubtful ones, or add an example. "
                + found.attrs["note"]
            )
            return
        self.summary.value = _summary(found)
        cut = (
            f" Only the best {MOST_RECORDINGS} recordings are drawn."
            if found["file"].nunique() > MOST_RECORDINGS
            else ""
        )
        self._advice.value = (
            f"Choose a stretch to play it. A suggestion is a lead, not proof, until you confirm it.{cut} "
            + found.attrs["note"]
        )

    def _play(self, place: int) -> None:
        self._playing = self.drawn.to_dict("records")[place]
        clip, start, end = (self._playing[name] for name in ("clip", "start", "end"))
        self.player.play(clip, start, end)
        set_visible(self._stage, True)
        set_visible(self._judging, clip not in self.search.queries)

    def _judge(self, relevant: bool) -> None:
        file, start, end, seen, heard = (self._playing[name] for name in ("file", "start", "end", "seen", "heard"))
        self.search.mark_stretch(file, start, end, relevant, "both" if seen and heard else "face" if seen else "voice")
        self.show(self._folder, self._file)
        self._on_round()


def _summary(found: pd.DataFrame) -> str:
    seconds = found["end"] - found["start"]
    files = found["file"].nunique()
    seen, heard = (clock(seconds[found[sense]].sum()) for sense in ("seen", "heard"))
    return f"Seen for {seen} and heard for {heard}, in {files:,} recording{'s' * (files > 1)}"
