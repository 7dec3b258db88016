"""Timelines that play: everybody in one recording, and two people together."""

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import figures, tables
from personsearch.figures.recordings import clock
from personsearch.figures.style import escape

from ..clips.player import Player
from ..common.download import Download
from ..common.panel import Panel, Text, row, set_visible
from ..common.plot import Plot

MOST_LISTED, MOST_DRAWN = 2000, 60
MEETINGS = {"At the same moment": (False, 0.0), "Both on screen": (True, 0.0), "Within 5 seconds": (False, 5.0)}


def offer(control: ipywidgets.Dropdown, options: list[str], usual: int = 0) -> None:
    """New options, on which the choice stays if it is among them."""
    chosen = control.value
    if list(control.options) != options:
        control.options = options
        control.value = chosen if chosen in options else options[min(usual, len(options) - 1)] if options else None


class Lanes(Panel):
    """Rows of a timeline. A stretch that is picked plays beside it."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__(_dom_classes=["ps-lanes"])
        self.collection, self.plot, self.screen = collection, Plot(), Player(collection)
        self.screen.add_class("ps-lanes-screen")
        self.plot.on_pick(self.guard(self._play))
        self.children = [row(self.plot, self.screen)]

    def show(self, rows: pd.DataFrame, order: list[str]) -> None:
        """`order` is that of the people's lanes."""
        place = rows["person"].map({person: place for place, person in enumerate(order)})
        self.rows = rows.assign(place=place).sort_values(["file", "place", "start"], ignore_index=True)
        set_visible(self, not rows.empty)
        self.screen.showing = {}
        self._draw()

    def _draw(self, playing: int | None = None) -> None:
        figure = figures.timeline(self.rows, self.collection.recordings["duration"], playing)
        if self.rows["file"].nunique() == 1:  # its name is above the figure
            for label in figure.layout.annotations:
                label.text = label.text.removeprefix(escape(f"{self.rows['file'].iloc[0]} · "))
        self.plot.show(figure)

    def _play(self, place: int) -> None:
        [hit] = self.rows.iloc[[place]].to_dict("records")
        self.screen.play(hit["clip"], hit["start"], hit["end"], outlined=hit["seen"])
        self._draw(place)


class Recordings(Panel):
    """One recording at a time, with a lane for everybody in it."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection, self.lanes, self._said = collection, Lanes(collection), Text(kind="note")
        self.whose = ipywidgets.Dropdown(description="With")
        self.file = ipywidgets.Dropdown(description="Recording")
        steps = self.button("Previous", lambda: self._turn(-1)), self.button("Next", lambda: self._turn(1))
        self.children = [row(self.whose, self.file, *steps), self._said, self.lanes]
        self._files: list[str] = []
        self._first = 0  # of the files that the list holds
        self.watch([self.whose], self._list)
        self.watch([self.file], self._draw)

    def show(self) -> None:
        self._rows, everyone = self.collection.timeline(), self.collection.gallery(everyone=True)
        self._people = everyone["person"][~everyone["hidden"] & (everyone["count"] > 0)].tolist()
        offer(self.whose, [" Anyone", *self._people[:MOST_LISTED]])  # no name starts with a space
        self._list()

    def _list(self) -> None:
        files = self._rows["file"][self._rows["person"] == self.whose.value].unique()
        self._files = list(files if self.whose.index else self.collection.recordings.index)
        self._first *= self._first < len(self._files)
        offer(self.file, self._files[self._first : self._first + MOST_LISTED])
        self._draw()

    def _turn(self, step: int) -> None:
        place = (self._first + self.file.index + step) % len(self._files)
        self._first = place - place % MOST_LISTED
        offer(self.file, self._files[self._first : self._first + MOST_LISTED])
        self.file.value = self._files[place]

    def _draw(self) -> None:
        rows = self._rows[self._rows["file"] == self.file.value]
        self.lanes.show(rows, self._people)
        self._said.value = (
            "Nobody was recognised in this recording."
            if rows.empty
            else "Choose a stretch to play it. A suggestion is a lead, not proof."
        )


class Together(Panel):
    """Where two people are both there."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection, self.lanes, self.summary = collection, Lanes(collection), Text(kind="heading")
        self.one, self.other = ipywidgets.Dropdown(description="Find"), ipywidgets.Dropdown(description="with")
        self.how = ipywidgets.Dropdown(options=list(MEETINGS), description="When")
        self.found, self._listing = pd.DataFrame(), False
        self._save = Download("CSV", "together.csv", lambda: tables.to_csv(self.found.drop(columns="clip").round(3)))
        self.children = [row(self.one, self.other, self.how, self._save), self.summary, self.lanes]
        self.watch([self.one, self.other, self.how], self._draw)

    def show(self, pair: tuple[str, str] | None = None) -> None:
        everyone, self._listing = self.collection.gallery(everyone=True), True
        people = everyone["person"][~everyone["hidden"] & (everyone["count"] > 0)].tolist()
        for usual, control in enumerate((self.one, self.other)):
            offer(control, list(dict.fromkeys([*people[:MOST_LISTED], *(pair or ())])), usual)
            control.value = pair[usual] if pair else control.value
        self._listing = False
        self._draw()

    def _draw(self) -> None:
        if self._listing:
            return
        pair = [self.one.value, self.other.value]
        for part in (self._save, self.lanes):
            set_visible(part, pair[0] != pair[1])
        if pair[0] == pair[1]:
            self.summary.value = "Choose two different people."
            return
        self.found = found = self.collection.together(pair[0], pair[1], *MEETINGS[self.how.value])
        seconds = (found["end"] - found["start"]).groupby(found["file"]).sum()
        rows = self.collection.timeline(everyone=True)
        shared = found.loc[found["file"].isin(seconds.nlargest(MOST_DRAWN).index), ["file", "start", "end"]]
        rows = rows[rows["person"].isin(pair)].merge(shared, on="file", suffixes=("", "_both"))
        rows = rows.assign(
            start=rows["start"].clip(lower=rows["start_both"]), end=rows["end"].clip(upper=rows["end_both"])
        )
        self.lanes.show(rows[(rows["start"] < rows["end"]) | (rows["start_both"] == rows["end_both"])], pair)
        files = f"{len(seconds):,} recording{'s' * (len(seconds) > 1)}"
        self.summary.value = (
            f"{pair[0]} and {pair[1]} were not found together."
            if found.empty
            else f"Together for {clock(max(1, round(seconds.sum())))} in {files}"
            if seconds.sum()
            else f"Together in {files}"
        ) + f". The longest {MOST_DRAWN} are drawn." * (len(seconds) > MOST_DRAWN)
