"""What is known of each clip before anyone is identified."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from personsearch.identity.calibration import ENCODERS, Calibration, estimated
from personsearch.identity.profiles import Profiles
from personsearch.retrieval import Example, Space
from personsearch.retrieval.arrays import Floats, Ids, Mask, unit

PARTS = {"face": "track", "voice": "turn"}
SFACE = (  # as published, and its makers' block-quantised release in floats
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    "a437775496c634500f9c9860f948cf9ea70777f85500fc7509d7faa69210645e",
)
SFACE_STRENGTH = 6.0, 9.5  # the length of its raw vector for the back of a head, and for a face that anyone would know
Records = NDArray[np.void]


@dataclass(frozen=True)
class Observations:
    """Every array has a row for each clip, and every dict an entry for the face, the voice or both."""

    profiles: dict[str, Profiles]
    unit: dict[str, Ids]  # a number for the track or the turn, which several clips may share; -1 for none
    prominence: Floats  # the face's share of the picture's attention during the turn, from 0 to 1
    lips: Floats  # the evidence from its mouth that it speaks
    faces: Ids  # how many tracks the recording has
    calibrations: dict[str, Calibration]
    centres: dict[str, Floats]  # what was taken off vectors that no neural encoder made

    def __len__(self) -> int:
        return len(self.lips)

    @property
    def neural(self) -> bool:
        return not self.centres

    def part(self, clips: Ids | slice, modalities: Iterable[str]) -> "Observations":
        profiles = {name: self.profiles[name][clips] for name in modalities}
        columns = (column[clips] for column in (self.prominence, self.lips, self.faces))
        units = {name: self.unit[name][clips] for name in profiles}
        return Observations(profiles, units, *columns, self.calibrations, self.centres)  # type: ignore[call-arg, arg-type]

    def of_examples(self, name: str, examples: Iterable[Example]) -> Profiles:
        having = [example for example in examples if example.vector(name) is not None]
        rows = np.array([example.vector(name) for example in having], np.float32)
        rows = rows.reshape(len(having), self.profiles[name].mean.shape[1]) - self.centres.get(name, 0)
        return Profiles.of(unit(rows), np.array([example.quality(name) for example in having], np.float32))

    def distinct(self, name: str, clips: Mask | Ids) -> Ids:
        """Those of `clips` that have the modality, one for each track or turn."""
        ids = np.arange(len(self))[clips]
        ids = ids[self.unit[name][ids] >= 0]
        return ids[np.unique(self.unit[name][ids], return_index=True)[1]]


def reliabilities(tracks: Records, turns: Records, models: str) -> dict[str, Floats]:
    """How much each face and voice can tell a neural encoder, from 0 to 1. What an older index lacks counts as fair."""
    strength = np.nan_to_num(tracks["strength"], nan=np.inf) if set(models.split()) & set(SFACE) else np.inf
    seconds = np.where(np.isnan(turns["seconds"]), turns["end"] - turns["start"], turns["seconds"])
    face = tracks["quality"] * np.interp(strength, SFACE_STRENGTH, [0.02, 1])
    voice = seconds / (seconds + 1) * np.interp(turns["quality"], [0, 0.25], [0.5, 1])
    return {name: np.sqrt(np.nan_to_num(of)).astype(np.float32) for name, of in [("face", face), ("voice", voice)]}


def observe(space: Space, file: Ids, clips: Records, tracks: Records, turns: Records, models: str) -> Observations:
    """From a collection's records, each laid out by clip. `models` are the hashes of those that made modern vectors."""
    neural = space.kind == "modern"
    reliability: Mapping[str, Floats] = reliabilities(tracks, turns, models) if neural else {}
    profiles, units, calibrations, centres = {}, {}, {}, {}
    for name, vectors in space.modalities.items():
        if name not in PARTS or not len(vectors.sample):
            continue
        weight = reliability.get(name, np.float32(1)) * vectors.present
        # Features of the user's own may be there where no track or turn is.
        number = np.where(clips[PARTS[name]] < 0, 2**31 + np.arange(len(clips)), clips[PARTS[name]])
        keys = np.append(-1, np.where(weight > 0, (file << 32) + number, -1))
        _, first, place = np.unique(keys, return_index=True, return_inverse=True)
        units[name], rows, calibrations[name] = place[1:] - 1, vectors.values, ENCODERS[name]
        if not neural:
            centres[name], rows, calibrations[name] = estimated(rows, first[1:] - 1)
        profiles[name] = Profiles.of(rows, weight)
    faces = np.maximum.reduceat(clips["track"], np.flatnonzero(np.diff(file, prepend=-1)))[file] + 1
    seconds = (np.fmin(clips["end"], turns["end"]) - np.fmax(clips["start"], turns["start"])).clip(0.1)
    size = np.nan_to_num(tracks["box"][:, 3], nan=1) * (0.1 + reliability.get("face", 1)) * (clips["track"] >= 0)
    turn = np.unique((file << 32) + clips["turn"], return_inverse=True)[1]
    covered = np.bincount(turn, seconds * (size > 0))[turn] / np.fmax(turns["end"] - turns["start"], 0.1)
    prominence = seconds * size / np.bincount(turn, seconds * size)[turn].clip(1e-9) * covered.clip(max=1)
    return Observations(profiles, units, prominence, _lips(clips["lips"], seconds), faces, calibrations, centres)


def _lips(synchrony: Floats, seconds: Floats) -> Floats:
    """A silent face's synchrony is about 1.1 with variance 0.8. A speaker's leads that by more the longer they speak,
    unless the picture is out of step or the head turned away, as it is one time in five."""
    lead = 0.8 * np.sqrt(seconds)
    evidence = np.log(0.2 + 0.8 * np.exp((lead * (synchrony - 1.1 - lead / 2) / 0.8).clip(max=5)))
    return np.asarray(np.where(synchrony == -np.inf, -5, np.nan_to_num(evidence)))
