"""People who are known beforehand: enrolled from a folder of examples, or carried from another index."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

import personsearch as ps
from personsearch.people.names import several
from personsearch.progress import Progress
from personsearch.tables import length

from ..common.background import Background
from ..common.download import LongDownload
from ..common.panel import Panel, Text, card, row, set_visible
from ..common.table import Table
from ..common.upload import FolderUpload, Upload


class KnownPeople(Panel):
    """`on_change()` is called when people have been added."""

    def __init__(self, collection: ps.Collection, on_change: Callable[[], object]) -> None:
        from personsearch.media.formats import EXTENSIONS, UNREAD_EXTENSIONS

        super().__init__()
        self.collection, self._on_change = collection, on_change
        self.work = Background(self)
        self.problems = Text(kind="warning")
        self.found = Table(title="Who was found")
        self.enrol = FolderUpload("Enrol a folder…", self._enrol, EXTENSIONS | UNREAD_EXTENSIONS)
        self.add = Upload("Add people from a file…", self._add, [".people"])
        self.save = LongDownload("Save the named people", self.work, self._save)
        from_examples = card(
            Text("From examples", "heading"),
            Text(
                "Choose a folder that has a file or a subfolder for each name, such as Ada.jpg or Ada/. "
                "Each photo, sound or video should have that person alone.",
                "note",
            ),
            row(self.enrol),
        )
        between_collections = card(
            Text("Between collections", "heading"),
            Text(
                "A file of people has their names, examples and corrections. It holds what their faces and voices are "
                "like, so keep it private.",
                "note",
            ),
            row(self.save, self.add),
        )
        set_visible(self.found, False)
        self.children = [row(from_examples, between_collections), self.work, self.problems, self.found]

    def show(self) -> None:
        set_visible(self.save, bool(self.collection.names))

    def _enrol(self, folder: Path) -> None:
        self._take_up(lambda progress, warn: self.collection.enrol(folder, progress, warn))

    def _add(self, file: Path) -> None:
        self._take_up(lambda _, warn: self.collection.add_people(file, warn))

    def _save(self, folder: Path, _progress: Progress) -> Path:
        return self.collection.save_people(folder / "named.people")

    def _take_up(self, add: Callable[[Progress, Callable[[str], None]], pd.DataFrame]) -> None:
        def job(progress: Progress) -> None:
            messages: list[str] = []
            self.problems.value = ""
            set_visible(self.found, False)
            rows = add(progress, messages.append)
            self.problems.value = "\n".join(messages)
            self.found.show(_by_person(rows))
            set_visible(self.found, True)
            self._on_change()

        self.work.run(job)


def _by_person(rows: pd.DataFrame) -> pd.DataFrame:
    """The first of a person's recordings are named, and the Totals tab has them all."""
    people = rows.groupby("person", sort=False)
    files = people["file"].agg(lambda own: several(own.dropna().tolist()))
    columns = {
        "Found": people["found"].first(),
        "Seen": people["seen"].sum().map(length),
        "Heard": people["heard"].sum().map(length),
        "Where": files + people["note"].first(),
    }
    return pd.DataFrame(columns).rename_axis("Person")
