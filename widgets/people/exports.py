"""What can be handed over: a report, a cut, tables and annotations."""

import shutil
from functools import partial
from pathlib import Path

import ipywidgets

import personsearch as ps
from personsearch import tables
from personsearch.progress import Progress

from ..common.background import Background
from ..common.download import Download, LongDownload
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..common.visit import is_visitor
from .lanes import MOST_LISTED, offer, people_on_show
from .names import downloads, file_stem

ANNOTATIONS = {"ELAN": ("eaf", ".eaf"), "Praat": ("textgrid", ".TextGrid"), "RTTM": ("rttm", ".rttm")}


class Exports(Panel):
    """A visitor gets the tables alone: a report and a cut keep the host busy, and an ELAN file holds a path."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection = collection
        self.work, self.messages = Background(self), Text(kind="warning")
        self.unnamed = ipywidgets.Checkbox(description="Show the unnamed people too", indent=False)
        self.person = ipywidgets.Dropdown(description="Person")
        self.captions = ipywidgets.Checkbox(description="Show the source and the time", indent=False)
        self.file = ipywidgets.Dropdown(description="Recording")
        self.watch([self.file], self._name_annotations)
        self._annotations = {
            suffix: Download(label, "", partial(self._annotate, format))
            for label, (format, suffix) in ANNOTATIONS.items()
            if format != "eaf" or not is_visitor()
        }
        report = card(
            Text("A report", "heading"),
            Text("The people, totals and timelines, with excerpts to play. Unpack it and open index.html.", "note"),
            row(self.unnamed, LongDownload("Report", self.work, self._report)),
        )
        cut = card(
            Text("A cut", "heading"),
            Text("One video of all of a person’s appearances.", "note"),
            row(self.person, self.captions, LongDownload("Cut", self.work, self._cut)),
        )
        self._named, self._nobody = Text(kind="heading"), Text("Nobody has a name yet.", "note")
        self._formats = column(
            Text("When each is seen and heard, for a spreadsheet, a program, a player or a video editor.", "note"),
            downloads("people", collection.export),
            Text("One recording’s annotations, with a tier for each person.", "note"),
            row(self.file, *self._annotations.values()),
        )
        timeline = Download("Timeline as CSV", "timeline.csv", self._timeline)
        self.children = [
            *([] if is_visitor() or not collection.has_media else [row(report, cut), self.work, self.messages]),
            card(self._named, self._nobody, self._formats),
            card(Text("Everyone, named or not", "heading"), row(timeline)),
            Text("Whoever is hidden is left out of all of these.", "note"),
        ]

    def show(self) -> None:
        people, totals = self.collection.gallery(everyone=True), self.collection.totals()
        named = people["person"][people["named"] & ~people["hidden"]]
        self._named.value = f"The named people: {len(named):,}"
        set_visible(self._nobody, named.empty)
        set_visible(self._formats, not named.empty)
        offer(self.person, people_on_show(self.collection)[:MOST_LISTED])
        with_named = totals["file"][totals["person"].isin(named) & (totals["seen"] + totals["heard"] > 0)]
        offer(self.file, sorted(set(with_named))[:MOST_LISTED])

    def _name_annotations(self) -> None:
        for suffix, download in self._annotations.items():
            download.filename = Path(self.file.value or "recording").stem + suffix

    def _annotate(self, format: str) -> str:
        return self.collection.export(format, file=self.file.value)

    def _timeline(self) -> str:
        return tables.to_csv(self.collection.timeline().drop(columns="clip").round(3))

    def _report(self, folder: Path, progress: Progress) -> Path:
        self.messages.value = ""
        self.collection.report(folder / "report", unnamed=self.unnamed.value, progress=progress, warn=self._warn)
        return Path(shutil.make_archive(str(folder / "report"), "zip", folder, "report"))

    def _cut(self, folder: Path, progress: Progress) -> Path:
        self.messages.value = ""
        person = self.person.value or ""
        path = folder / f"{file_stem(person)}.mp4"
        self.collection.cut(person, path, captions=self.captions.value, progress=progress, warn=self._warn)
        return path

    def _warn(self, message: str) -> None:
        self.messages.value = f"{self.messages.value}\n{message}".strip()
