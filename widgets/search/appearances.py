"""The answer to "where is this person?": merged time ranges, on timelines that play."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import figures
from personsearch.errors import InputError
from personsearch.people import Round
from personsearch.tables import clock, length

from ..clips.player import Player
from ..common.panel import Panel, Text, column, row, set_visible
from ..common.plot import Plot

MOST_RECORDINGS = 200  # that are drawn
FEW_RECORDINGS = 4  # with fewer, the timeline takes the whole width
STRETCH = ("file", "start", "end")  # the columns that tell one stretch from another
# The least score of an appearance: where its slider starts, and how far it goes.
USUAL_THRESHOLD = 0.5
LOWEST_THRESHOLD = 0.05
HIGHEST_THRESHOLD = 0.95
QUESTIONS = {
    "face": "Is this the person’s face?",
    "voice": "Is this the person’s voice, whoever is on screen?",
    "both": "Are this face and this voice the person’s?",
}


class AppearancesView(Panel):
    """A `search`'s appearances from the score `threshold` up, on a timeline that plays.

    Judging the stretch that was played is a round, and calls `on_round()`.

    >>> from personsearch_widgets import AppearancesView
    >>> AppearancesView(collection.search(0)).summary.value
    'Seen for ...'
    """

    sheet = "search/appearances.css"

    def __init__(
        self, search: ps.Search, on_round: Callable[[], object] = lambda: None, threshold: float = USUAL_THRESHOLD
    ) -> None:
        super().__init__(_dom_classes=["ps-appearances"])
        self.search, self._on_round = search, on_round
        self.threshold = ipywidgets.FloatSlider(
            threshold, min=LOWEST_THRESHOLD, max=HIGHEST_THRESHOLD, step=0.05, description="Least score"
        )
        self.threshold.continuous_update = False
        self.summary, self._advice = Text(kind="heading"), Text(kind="note")
        self.player = Player(search.collection)
        self.timeline = Plot()
        self.timeline.on_pick(self.guard(self._play))
        self._question, self._said = Text(kind="heading"), Text()
        self.yes = self.button("✓ It is this person", lambda: self._judge(True))
        self.no = self.button("✕ It is someone else", lambda: self._judge(False))
        self.undo = self.button("Undo", self._undo, tooltip="Take back this answer")
        self._playing: dict[Any, Any] = {}
        self._answer: Round | None = None  # to the stretch that is playing
        self._stage = column(self.player, self._question, row(self.yes, self.no, self.undo), self._said)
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
        best_files = found.groupby("file")["score"].max().nlargest(MOST_RECORDINGS).index
        self.drawn = _playable(found.set_index("file").loc[best_files].reset_index())
        self._draw()
        self.timeline.layout.flex = "1 1 100%" if len(best_files) < FEW_RECORDINGS else None
        set_visible(self.timeline, not found.empty)
        if found.empty:
            self.summary.value = f"This person was not found in {file or folder or 'this collection'}"
            self._advice.value = (
                "No clip is close enough. Lower the least score to see doubtful ones, or add an example. "
                + found.attrs["note"]
            )
            return
        self.summary.value = _summary(found)
        advice = "Choose a stretch to play it. A suggestion is a lead, not proof, until you confirm it."
        if found["file"].nunique() > MOST_RECORDINGS:
            advice += f" Only the best {MOST_RECORDINGS} recordings are drawn."
        self._advice.value = f"{advice} {found.attrs['note']}"

    def _place_playing(self) -> int | None:
        """The row of `drawn` that is playing, if it is still among them."""
        for place, stretch in enumerate(self.drawn.to_dict("records")):
            if all(stretch[key] == self._playing.get(key) for key in STRETCH):
                return place
        return None

    def _draw(self) -> None:
        durations = self.search.collection.recordings["duration"]
        self.timeline.show(figures.timeline(self.drawn, durations, self._place_playing()))
        if not self._answered:
            self._said.value = ""

    @property
    def _answered(self) -> bool:
        """Whether the last round is the answer to the stretch that is playing."""
        rounds = self.search.rounds
        return bool(rounds) and rounds[-1] is self._answer

    def _play(self, place: int) -> None:
        stretch = self.drawn.to_dict("records")[place]
        self.player.play(self._face_in(stretch), stretch["start"], stretch["end"], outlined=stretch["seen"])
        self._playing = stretch
        self._answer = None
        if stretch["seen"] and stretch["heard"]:
            self._about = "both"
        else:
            self._about = "face" if stretch["seen"] else "voice"
        self._question.value = QUESTIONS[self._about]
        set_visible(self._stage, True)
        self._draw()

    def _face_in(self, stretch: dict[Any, Any]) -> int:
        """The clip to outline: the likeliest face in the middle of the stretch, which may be a part of its row."""
        clips = self.search.collection.clips
        middle = (stretch["start"] + stretch["end"]) / 2
        spans_middle = (clips["file"] == stretch["file"]) & (clips["start"] <= middle) & (middle <= clips["end"])
        candidates = clips.index[spans_middle]
        if not stretch["seen"] or stretch["clip"] in candidates or candidates.empty:
            return int(stretch["clip"])
        face_scores = np.nan_to_num(self.search.presence.score["face"][candidates])
        return int(candidates[face_scores.argmax()])

    def _judge(self, relevant: bool) -> None:
        file, start, end = (self._playing[key] for key in STRETCH)
        try:
            if self._answered and not self.search.waiting:  # a second answer replaces the first, on the same face
                self.search.undo()
            self.search.mark_stretch(file, start, end, relevant, self._about)
            self._answer = self.search.rounds[-1]
            self._said.value = f"{clock(start)}–{clock(end)} is {'confirmed' if relevant else 'rejected'}."
        finally:
            self._after_round()

    def _undo(self) -> None:
        if not self._answered:
            raise InputError("This stretch has no answer to take back. Undo under Results takes back earlier ones.")
        if self.search.waiting:
            raise InputError("You have marked results since. Undo under Results takes those back first.")
        self.search.undo()
        self._after_round()

    def _after_round(self) -> None:
        self.show(self._folder, self._file)
        self._on_round()


def _playable(found: pd.DataFrame) -> pd.DataFrame:
    """Long stretches in equal parts that play whole, so that all of them can be seen before it is judged."""
    from personsearch.media.encode import LONGEST_PREVIEW

    seconds = found["end"] - found["start"]
    part_count = np.ceil(seconds / LONGEST_PREVIEW).clip(lower=1).astype(int)
    parts = found.assign(length=seconds / part_count).loc[found.index.repeat(part_count)]
    place_in_stretch = parts.groupby(level=0).cumcount()
    start = parts["start"] + parts["length"] * place_in_stretch
    parts = parts.assign(start=start, end=start + parts["length"])
    return parts.drop(columns="length").reset_index(drop=True)


def _summary(found: pd.DataFrame) -> str:
    seconds = found["end"] - found["start"]
    files = found["file"].nunique()
    seen = length(seconds[found["seen"]].sum())
    heard = length(found.attrs["seconds_heard"])
    recordings = "recordings" if files > 1 else "recording"
    return f"Seen for {seen} and heard for {heard}, in {files:,} {recordings}"
