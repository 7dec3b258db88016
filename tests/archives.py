"""The `footage` in a folder that a test may change. The file `a0.mp4` is the first take of the person `a`."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import media

PEOPLE = dict(zip("abcdef", ["p01", "p03", "p05", "p07", "p09", "p10"], strict=True))


class Archive:
    def __init__(self, footage, folder):
        self.footage, self.folder, self.videos = footage, folder, folder / "videos"
        self._labels = pd.read_csv(footage.takes / "labels.csv")

    def source(self, take):
        files = self._labels["file"][self._labels["person"] == PEOPLE[take[0]]]
        return self.footage.takes / files.iloc[int(take[1])]

    def add(self, takes, subfolder=""):
        (self.videos / subfolder).mkdir(parents=True, exist_ok=True)
        for take in takes.split():
            shutil.copyfile(self.source(take), self.videos / subfolder / f"{take}.mp4")
        return self

    def photo(self, person, take=9):
        """From a take that is not in the folder."""
        path = self.folder / f"{person}{take}.jpg"
        if not path.exists():
            path.write_bytes(media.jpeg(list(media.frames(self.source(f"{person}{take}")))[-1].image()))
        return path

    def index(self, *subfolders, **options):
        """In the data folder, unless the options give a `path`."""
        folders = [self.videos / name for name in subfolders or [""]]
        return ps.index(folders, models=self.footage.models, progress=lambda *_: None, **options)

    def load(self, collection):
        return ps.load(collection.path, models=self.footage.models)


def take_of(file):
    return Path(file).stem[:2]


def seen(collection):
    """By person, hidden or not, the takes in which they are seen."""
    rows = collection.timeline(everyone=True).query("seen")
    return {person: set(map(take_of, files)) for person, files in rows.groupby("person")["file"]}


def title_of(collection, take):
    """Of whoever is seen in the take."""
    return next(person for person, takes in seen(collection).items() if take in takes)


def clips_in(collection, take):
    return collection.clips.index[collection.clips["file"].map(take_of) == take].tolist()


def face_in(collection, take):
    return next(clip for clip in clips_in(collection, take) if collection.clips["has_face"][clip])


def takes(text):
    return set(text.split())


def has_one_owner_each(collection):
    """Whether no track and no turn belongs to two people, by the gallery and by each one's own search."""
    pieces = [collection.pieces(person) for person in collection.gallery(everyone=True)["person"]]
    numbers, found = collection.people.gallery().observations.piece, []
    for title in collection.people.titles:
        scores = collection.search(name=title).presence.score
        found += {(about, piece) for about in numbers for piece in numbers[about][scores[about] >= 0.5]}
    listed = [
        (about, numbers[about][clip])
        for each in pieces
        for clip, about in zip(each["clip"], each["about"], strict=True)
    ]
    return len(set(listed)) == len(listed) and len(set(found)) == len(found)


def remnants(collection, vectors):
    """How many stretches of eight values of these vectors are anywhere in the index file."""
    stored = collection.path.read_bytes()
    stretches = [stretch for vector in vectors for stretch in vector.reshape(-1, 8)]
    return sum(stretch.tobytes() in stored for stretch in stretches if np.count_nonzero(stretch) > 1)
