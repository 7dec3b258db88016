"""Who said what: type a word, and play the lines of the subtitles that hold it."""

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import tables
from personsearch.people.effects import counted
from personsearch.progress import Progress

from ..clips.player import Player
from ..common.background import Background
from ..common.download import Download
from ..common.panel import Panel, Text, row, set_visible
from ..common.table import Table
from .lanes import ANYONE, MOST_LISTED, offer, people_on_show

MOST_ROWS = 200
ROOM = 0.3  # seconds that are played before and after a line
NO_SUBTITLES = (
    "No recording has subtitles. Put an SRT, WebVTT or ASS file beside one, under the same name, and read them again. "
    "A speech recogniser such as Whisper makes such files."
)


class Words(Panel):
    def __init__(self, collection: ps.Collection) -> None:
        super().__init__(_dom_classes=["ps-lanes"])
        self.collection = collection
        self._subtitles: pd.DataFrame | None = None
        self.found = pd.DataFrame()
        self.work = Background(self)
        self.words = ipywidgets.Text(description="Find", placeholder="A word or a phrase", continuous_update=False)
        self.whose = ipywidgets.Dropdown(description="Said by")
        self.summary, self.problems = Text(kind="note"), Text(kind="warning")
        self.table, self.screen = Table(), Player(collection)
        self.screen.add_class("ps-lanes-screen")
        save = Download("CSV", "lines.csv", lambda: tables.to_csv(self.found))
        self._controls = row(self.words, self.whose, save)
        self._hits = row(self.table, self.screen)
        again = self.button("Read the subtitles again", self._read)
        self.children = [self._controls, self.work, self.summary, self._hits, self.problems, again]
        self.watch([self.words, self.whose], self._list)
        self.table.on_pick(self.guard(self._play), "Play")
        self._read()

    def show(self) -> None:
        offer(self.whose, [ANYONE, *people_on_show(self.collection)[:MOST_LISTED]])
        self._list()

    def _read(self) -> None:
        def job(progress: Progress) -> None:
            messages: list[str] = []
            self._subtitles = self.collection.subtitles(progress, messages.append)
            self.problems.value = "\n".join(messages)
            self._list()

        self.work.run(job)

    def _list(self) -> None:
        has_lines = self._subtitles is not None and not self._subtitles.empty
        set_visible(self._controls, has_lines)
        if not has_lines:
            self.summary.value = "" if self._subtitles is None else NO_SUBTITLES
            set_visible(self._hits, False)
            return
        person = None if self.whose.value == ANYONE else self.whose.value
        self.found = found = self.collection.lines(self.words.value, person, self._subtitles)
        first = found[:MOST_ROWS]
        where = first["file"].astype(object) + " · " + first["start"].map(tables.clock).astype(object)
        self.table.show(pd.DataFrame({"Line": first["text"], "Said by": first["person"], "Where": where}))
        more = f". The first {MOST_ROWS} are listed." if len(found) > MOST_ROWS else ""
        self.summary.value = counted(len(found), "line") + more
        set_visible(self._hits, not found.empty)

    def _play(self, place: int) -> None:
        [line] = self.found.loc[[place]].to_dict("records")
        self.screen.play_file(line["file"], max(0, line["start"] - ROOM), line["end"] + ROOM)
