"""Timelines that play: everybody in one recording, and two people together."""

from functools import partial
from typing import NamedTuple

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import figures, tables
from personsearch.figures.style import escape

from ..clips.player import Player
from ..common.download import Download
from ..common.panel import Panel, Text, row, set_visible
from ..common.plot import Plot

MOST_LISTED = 2000  # entries of a list of people or files
ANYONE = " Anyone"  # no name starts with a space
MOST_DRAWN = 60  # recordings in which two people meet


class Meeting(NamedTuple):
    """What counts as being together."""

    on_screen: bool
    within: float  # seconds that may lie between the two


MEETINGS = {
    "At the same moment": Meeting(on_screen=False, within=0.0),
    "Both on screen": Meeting(on_screen=True, within=0.0),
    "Within 5 seconds": Meeting(on_screen=False, within=5.0),
}


def offer(control: ipywidgets.Dropdown, options: list[str], usual: int = 0) -> None:
    """New options, on which the choice stays if it is among them. Otherwise it goes to the place `usual`."""
    if list(control.options) == options:
        return
    chosen = control.value
    control.options = options
    if chosen in options:
        control.value = chosen
    elif options:
        control.value = options[min(usual, len(options) - 1)]
    else:
        control.value = None


class Lanes(Panel):
    """Rows of a timeline. A stretch that is picked plays beside it."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__(_dom_classes=["ps-lanes"])
        self.collection = collection
        self.plot = Plot()
        self.screen = Player(collection)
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
        self.collection = collection
        self.lanes = Lanes(collection)
        self._said = Text(kind="note")
        self.whose = ipywidgets.Dropdown(description="With")
        self.file = ipywidgets.Dropdown(description="Recording")
        steps = [self.button(label, partial(self._turn, step), True) for label, step in [("Previous", -1), ("Next", 1)]]
        self.children = [row(self.whose, self.file, *steps), self._said, self.lanes]
        self._files: list[str] = []
        self._first = 0  # of the files that the list holds
        self.watch([self.whose], self._list)
        self.watch([self.file], self._draw)

    def show(self) -> None:
        self._rows = self.collection.timeline()
        self._people = people_on_show(self.collection)
        offer(self.whose, [ANYONE, *self._people[:MOST_LISTED]])
        self._list()

    def _list(self) -> None:
        if self.whose.index:
            files_with_person = self._rows["file"][self._rows["person"] == self.whose.value]
            self._files = list(files_with_person.unique())
        else:  # anyone
            self._files = list(self.collection.recordings.index)
        if self._first >= len(self._files):
            self._first = 0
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
        self.collection = collection
        self.lanes = Lanes(collection)
        self.summary = Text(kind="heading")
        self.one, self.other = ipywidgets.Dropdown(description="Find"), ipywidgets.Dropdown(description="with")
        self.how = ipywidgets.Dropdown(options=list(MEETINGS), description="When")
        self.found = pd.DataFrame()
        self._listing = False  # True while the lists are being filled, so that the result is drawn once
        self._save = Download("CSV", "together.csv", lambda: tables.to_csv(self.found.drop(columns="clip").round(3)))
        self.children = [row(self.one, self.other, self.how, self._save), self.summary, self.lanes]
        self.watch([self.one, self.other, self.how], self._draw)

    def show(self, pair: tuple[str, str] | None = None) -> None:
        people = people_on_show(self.collection)[:MOST_LISTED]
        options = list(dict.fromkeys([*people, *(pair or ())]))
        self._listing = True
        for place, control in enumerate((self.one, self.other)):
            offer(control, options, usual=place)
            if pair:
                control.value = pair[place]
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
        meeting = MEETINGS[self.how.value]
        self.found = found = self.collection.together(pair[0], pair[1], meeting.on_screen, meeting.within)
        seconds_by_file = (found["end"] - found["start"]).groupby(found["file"]).sum()
        drawn_files = seconds_by_file.nlargest(MOST_DRAWN).index
        meetings = found.loc[found["file"].isin(drawn_files), ["file", "start", "end"]]

        timeline = self.collection.timeline(everyone=True)
        appearances = timeline[timeline["person"].isin(pair)]
        self.lanes.show(_cut_to_meetings(appearances, meetings), pair)
        self.summary.value = _summary(pair, seconds_by_file)


def people_on_show(collection: ps.Collection) -> list[str]:
    """Those who appear in the recordings and are not hidden."""
    everyone = collection.gallery(everyone=True)
    return everyone["person"][~everyone["hidden"] & (everyone["count"] > 0)].tolist()


def _cut_to_meetings(appearances: pd.DataFrame, meetings: pd.DataFrame) -> pd.DataFrame:
    """The parts of the appearances that lie within a meeting. A meeting of no length keeps its rows."""
    rows = appearances.merge(meetings, on="file", suffixes=("", "_both"))
    start = rows["start"].clip(lower=rows["start_both"])
    end = rows["end"].clip(upper=rows["end_both"])
    is_instant = rows["start_both"] == rows["end_both"]
    return rows.assign(start=start, end=end)[(start < end) | is_instant]


def _summary(pair: list[str], seconds_by_file: "pd.Series[float]") -> str:
    count = len(seconds_by_file)
    if not count:
        return f"{pair[0]} and {pair[1]} were not found together."
    files = "1 recording" if count == 1 else f"{count:,} recordings"
    seconds = seconds_by_file.sum()
    summary = f"Together for {tables.length(seconds)} in {files}" if seconds else f"Together in {files}"
    if count > MOST_DRAWN:
        summary += f". The longest {MOST_DRAWN} are drawn."
    return summary
