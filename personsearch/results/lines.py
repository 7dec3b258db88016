"""Who said what: the lines of subtitles, each given to the person who is heard then, or to nobody."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.features.catalogue import Catalogue
from personsearch.identity.stretches import parts
from personsearch.paths import composed
from personsearch.people.gallery import Gallery
from personsearch.progress import Progress, Warn, in_threads, warn_of
from personsearch.results.intervals import joined, meeting
from personsearch.text import folded

MAJORITY = 0.6  # of the speech during a line. Two who share a line about equally leave it to nobody
LEAST_SHARE = 0.2  # of the line's own time, as a line stays up for a while after it is spoken
# What may follow a recording's name: a language such as en, pt-br or english, or a word such as forced.
LANGUAGE_TAG = re.compile(r"(?P<name>.+)\.[a-z]{2,}(?:[-_][a-z0-9]+)*")
COLUMNS = {"file": str, "start": float, "end": float, "text": str}


def read(catalogue: Catalogue, progress: Progress | None, warn: Warn) -> pd.DataFrame:
    """The COLUMNS of every recording's subtitles: from the first file beside it that has lines, or else its own."""
    from personsearch import media

    recordings = catalogue.recordings.query("duration > 0")
    paths = {str(file): Path(path) for file, path in recordings["path"].items()}
    beside = _files_beside(paths.values())

    def lines_of(file: str) -> tuple[list[media.Line], list[str]]:
        problems: list[str] = []
        for source in [*beside[paths[file]], None]:
            try:
                lines = media.read_subtitles(source) if source else media.subtitles_inside(catalogue.recording(file))
                if lines:
                    return lines, problems
            except InputError as error:
                problems.append(str(error))
        return [], problems

    rows, problems = [], []
    for file, (lines, own) in zip(paths, in_threads(lines_of, list(paths), "Reading subtitles", progress), strict=True):
        rows += [(file, *line) for line in lines]
        problems += own
    warn_of(problems, "Some subtitles could not be read.", warn)
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _files_beside(recordings: Iterable[Path]) -> dict[Path, list[Path]]:
    """For talk.mp4: talk.srt, talk.mp4.srt and talk.en.srt, in that order, and likewise for the other formats."""
    from personsearch import media

    found: dict[Path, list[Path]] = {}
    by_folder: dict[Path, dict[str, list[Path]]] = {}
    for recording in recordings:
        if recording.parent not in by_folder:
            by_folder[recording.parent] = _by_recording(recording.parent)
        by_name = by_folder[recording.parent]
        candidates = {*by_name.get(_key(recording.stem), ()), *by_name.get(_key(recording.name), ())}
        found[recording] = sorted(
            candidates,
            key=lambda path: (
                _key(path.stem) not in (_key(recording.stem), _key(recording.name)),
                media.SUBTITLE_EXTENSIONS.index(path.suffix.lower()),
                path.name,
            ),
        )
    return found


def _by_recording(folder: Path) -> dict[str, list[Path]]:
    """A folder's subtitles, by the name of their recording: talk.en.srt is talk.en.mp4's if there is one."""
    from personsearch import media

    files = []
    with suppress(OSError):  # reading the recording will say that it is out of reach
        files = [path for path in folder.iterdir() if not path.name.startswith(".")]
    playable = media.EXTENSIONS - media.PHOTO_EXTENSIONS
    names = {_key(name) for path in files if path.suffix.lower() in playable for name in (path.stem, path.name)}
    by_name = defaultdict(list)
    for path in (path for path in files if path.suffix.lower() in media.SUBTITLE_EXTENSIONS):
        name = _key(path.stem)
        while name not in names and (tagged := LANGUAGE_TAG.fullmatch(name)):
            name = tagged["name"]
        by_name[name].append(path)
    return by_name


def _key(name: str) -> str:
    return composed(name).casefold()


def with_speakers(lines: pd.DataFrame, gallery: Gallery) -> pd.DataFrame:
    """With the `person` who has most of the speech during each line. It is missing for nobody, and for the hidden."""
    contents = gallery.contents
    numbered = lines[["file", "start", "end"]].assign(line=np.arange(len(lines)))
    spoken = joined(parts(contents, gallery.hits, "voice"), by=["person"])

    # Speech that is nobody's counts against everybody.
    with_voice = np.flatnonzero(contents.clips["turn"] >= 0)
    anyone = with_voice, np.zeros_like(with_voice), np.ones(len(with_voice))
    speech = meeting(numbered, joined(parts(contents, {"voice": anyone}, "voice"))).groupby("line")["shared"].sum()

    heard = meeting(numbered, spoken).groupby(["line", "person"], as_index=False)[["shared"]].sum()
    all_speech = np.maximum(speech[heard["line"]].to_numpy(), heard.groupby("line")["shared"].transform("sum"))
    seconds = (lines["end"] - lines["start"]).to_numpy()[heard["line"].to_numpy(np.intp)]
    is_theirs = (heard["shared"] >= MAJORITY * all_speech) & (heard["shared"] >= LEAST_SHARE * seconds)
    speakers = gallery.titled(heard[is_theirs]).set_index("line")["person"]
    person = speakers.reindex(numbered["line"]).array
    return lines.assign(person=person)[["file", "start", "end", "person", "text"]]


def containing(lines: pd.DataFrame, words: str) -> pd.DataFrame:
    """The lines that hold these words, whatever their capitals and accents."""
    sought = " ".join(folded(words).split())
    return lines[np.array([sought in folded(text) for text in lines["text"]], bool)]
