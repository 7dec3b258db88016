"""What the host's page and the visitors' tell each other. Each has its own kernel, so it goes through files."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import personsearch as ps

SIMULATED = "simulated"
HEADER = "Personsearch-Study"
"""The server writes this request header itself, and Voilà hands it to the kernel as an environment variable."""


@dataclass(frozen=True)
class Study:
    """One query and its settings. `index` and `revision` say which collection's clip ids are meant."""

    number: int
    index: str | None
    revision: str
    query: int
    modality: str
    features: str
    settings: str  # as JSON
    folder: str | None
    file: str | None
    rounds: int
    hidden: bool  # the answers, the simulated user and a visitor's own scores
    running: bool = True

    def search(self, collection: ps.Collection) -> ps.Search:
        if collection.catalogue.edition != self.revision:
            raise ps.InputError("The collection has changed since this study began. The host must start a new one.")
        settings = ps.Settings.from_json(self.settings)
        return collection.search(self.query, self.modality, features=self.features, settings=settings)


@dataclass(frozen=True)
class Board:
    """A page's place in the studies of one server. `visitor` is a random code that stands for its browser."""

    folder: str
    visitor: str = field(default_factory=lambda: os.urandom(8).hex())
    host: bool = True
    shared: bool = False

    @classmethod
    def current(cls) -> "Board":
        """The server's. In JupyterLab, one for this kernel, on which a study can be tried out."""
        header = os.environ.get("HTTP_PERSONSEARCH_STUDY")
        return cls(**json.loads(header)) if header else cls(_own_folder().name)

    def studies(self) -> list[Study]:
        return [Study(**fields) for fields in self._read(Path(self.folder) / "studies.json")]

    @property
    def study(self) -> Study | None:
        """The latest, which may have ended."""
        studies = self.studies()
        return studies[-1] if studies else None

    def post(self, study: Study) -> None:
        """Start a study, or change the latest."""
        if not self.host:
            raise ps.InputError("Only the host can change a study.")
        earlier = self.studies()[: study.number - 1]
        self._write("studies.json", [asdict(each) for each in [*earlier, study]])

    def report(self, study: Study, rounds: list[dict[str, Any]]) -> None:
        self._write(f"{study.number}-{self.visitor}.json", rounds)

    def own_rounds(self, study: Study) -> list[dict[str, Any]]:
        return self._read(Path(self.folder) / f"{study.number}-{self.visitor}.json")

    def keep_waiting(self, study: Study, marks: dict[int, bool]) -> None:
        """The marks that are not in a round yet. They are for a reload, and the host never sees them."""
        self._write(self._waiting_file(study), [{"clip": clip, "mark": mark} for clip, mark in marks.items()])

    def waiting(self, study: Study) -> dict[int, bool]:
        return {each["clip"]: each["mark"] for each in self._read(Path(self.folder, self._waiting_file(study)))}

    def _waiting_file(self, study: Study) -> str:
        return f"waiting-{study.number}-{self.visitor}.json"

    def reports(self, study: Study) -> dict[str, list[dict[str, Any]]]:
        """The simulated user's rounds and each visitor's. Visitors are numbered as they joined."""
        paths = Path(self.folder).glob(f"{study.number}-*.json")
        # The simulated user's rounds have no time, and so come first.
        simulated, *visitors = sorted(map(self._read, paths), key=lambda rounds: rounds[0].get("time", 0))
        return {SIMULATED: simulated} | {f"visitor {number}": rounds for number, rounds in enumerate(visitors, 1)}

    @staticmethod
    def _read(path: Path) -> list[dict[str, Any]]:
        return list(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else []

    def _write(self, name: str, content: object) -> None:
        handle, part = tempfile.mkstemp(".part", dir=self.folder)  # a reader never sees half a file
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            json.dump(content, file)
        Path(part).replace(Path(self.folder) / name)


@cache
def _own_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="personsearch-study-")
