"""Real people with no download: a few seconds from the camera, as a query or as a labelled clip of a new collection."""

import csv
import gc
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

import traitlets

import personsearch as ps
from personsearch.features.queries import Query
from personsearch.home import data_folder
from personsearch.progress import Progress

from ..clips.grid import ClipGrid
from ..common import visit
from ..common.assets import script, style
from ..common.background import Background
from ..common.panel import Interactive, Panel, Text, row, set_visible
from .material import toggles

PAGE = 8
LONGEST = 20  # seconds, which still fit one message to the kernel


class Camera(Interactive):
    """Is on only from a click until `on_recording(video, suffix, person)`. A query has no person."""

    _esm, _css = script("lessons/recorder.js"), style("lessons/recorder.css")
    seconds = traitlets.Int().tag(sync=True)

    def __init__(self, seconds: int, on_recording: Callable[[bytes, str, str | None], object]) -> None:
        super().__init__(seconds=seconds)
        self._handler = on_recording

    def _on_recording(self, video: memoryview, person: str | None, mp4: bool) -> None:
        self._handler(bytes(video), ".mp4" if mp4 else ".webm", person)


class Recorder(Panel):
    """Records `seconds` at a time. Named clips become the collection `volunteers`, which is None while there are none.

    A query searches them, or else the `collection` given. All is kept in `folder`, in the user's data folder.

    >>> from personsearch_widgets import Recorder
    >>> Recorder(collection).folder.name
    'recordings'
    """

    def __init__(self, collection: ps.Collection | None = None, seconds: int = 4) -> None:
        super().__init__()
        if not (isinstance(seconds, int) and 1 <= seconds <= LONGEST):
            raise ps.InputError(f"A recording takes a whole number of seconds from 1 to {LONGEST}, not {seconds!r}.")
        self.collection = collection
        self._models = visit.current().models
        self.volunteers: ps.Collection | None = None
        self.search: ps.Search | None = None
        if visit.is_visitor():
            self.children = [Text("Only the host can record, since the clips would be kept on their computer.")]
            return
        self.folder = data_folder() / "recordings"
        self.work = Background(self)
        self.camera = Camera(seconds, self.guard(self._receive))
        others = [] if collection is None else [(collection.title or "The collection", "collection")]
        self.among = toggles("A query searches", [("The volunteers", "volunteers"), *others])
        set_visible(self.among, bool(others))
        self.clips, self.results = Panel(), Panel()
        self.status = Text(kind="note")
        where = Text(
            f"The camera is on only while it records. Clips and their index go to {self.folder}, on the computer that "
            "runs this page, and stay until you erase them. A query is not kept."
        )
        erase = row(self.button("Erase all recordings", self.erase), self.status)
        self.children = [where, self.camera, self.among, self.work, self.results, self.clips, erase]
        self.work.run(self._index)

    def erase(self) -> None:
        """Delete the clips, their labels and their index."""
        self.work.run(lambda _: None)
        self.work.wait()  # so that no job writes them again
        self.volunteers = self.search = None
        _replace(self.clips)
        _replace(self.results)
        gc.collect()  # which closes the index: Windows cannot delete an open file
        if self.folder.exists():
            shutil.rmtree(self.folder)
        self.status.value = "All recordings are erased."

    def _receive(self, video: bytes, suffix: str, person: str | None) -> None:
        if not video:
            raise ps.InputError("The camera gave an empty recording. Try again.")
        if person is None:
            return self.work.run(lambda progress: self._ask(video, suffix, progress))
        path = self._write(self.folder / "clips", video, suffix)
        with (self.folder / "labels.csv").open("a", encoding="utf-8", newline="") as labels:
            writer = csv.writer(labels)
            if labels.tell() == 0:
                writer.writerow(("file", "person"))
            writer.writerow((path.name, person))
        _replace(self.results)  # a new clip changes the others' ids
        self.work.run(self._index)

    def _write(self, folder: Path, video: bytes, suffix: str) -> Path:
        from personsearch import media

        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{secrets.token_hex(6)}{suffix}"
        path.write_bytes(video)
        try:
            media.probe(path)
        except ps.InputError:
            path.unlink()
            raise
        return path

    def _index(self, progress: Progress) -> None:
        labels = self.folder / "labels.csv"
        if not labels.exists():
            return
        self.volunteers = volunteers = ps.index(
            self.folder / "clips",
            self.folder / "volunteers.psx",
            labels,
            features="modern" if self.volunteers is None else self.volunteers.features,  # one try at the models
            split="never",
            models=self._models,
            jobs=1,
            progress=progress,
            title="Volunteers",
        )
        clips = volunteers.clips.sort_values("person")
        captions = [
            f"{person}{'' if face else ', no face found'}{'' if voice else ', no voice found'}"
            for person, face, voice in clips[["person", "has_face", "has_voice"]].to_numpy()
        ]
        grid = ClipGrid(volunteers, clips.index, captions, label="The volunteers")
        grid.on_pick(self.guard(lambda clip: self._search(volunteers, clip)), "Search")
        _replace(self.clips, Text("The volunteers", "heading"), grid)
        features = "neural encoders" if volunteers.features == "modern" else "paper's features, for want of the models"
        noun = "clip" if len(clips) == 1 else "clips"
        self.status.value = f"{len(clips)} {noun}, described by the {features}."

    def _ask(self, video: bytes, suffix: str, progress: Progress) -> None:
        self._index(progress)  # which this query may have interrupted
        searched = self.volunteers if self.among.value == "volunteers" else self.collection
        if searched is None:
            raise ps.InputError("There is nobody to search for yet. Record a few named clips first.")
        path = self._write(self.folder, video, suffix)
        try:
            self._search(searched, searched.examples(path)[0])
        finally:
            path.unlink()

    def _search(self, searched: ps.Collection, query: int | Query) -> None:
        self.search = searched.search(query)
        page = self.search.page(PAGE)
        grid = ClipGrid(searched, label="Results", empty="There is no other clip yet.")
        grid.show_page(page)
        names = searched.clips["person"][page.index].astype(object).fillna("")
        grid.tiles = [tile | {"caption": name or tile["caption"]} for tile, name in zip(grid.tiles, names, strict=True)]
        _replace(self.results, Text("Most alike first", "heading"), grid)


def _replace(panel: Panel, *children: Text | ClipGrid) -> None:
    """The old children are closed, or the kernel and the browser would keep their faces."""
    old = panel.children[1:]  # a panel's first child is its banner, which stays
    panel.children = children
    for child in old:
        child.close()
