"""What is known of each clip before anyone is identified."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from personsearch.identity.calibration import Calibration
from personsearch.identity.encoders import Encoder, Records, signs
from personsearch.identity.estimation import estimated, template_reliability
from personsearch.identity.neighbours import distinct_pairs
from personsearch.identity.profiles import Profiles
from personsearch.retrieval import Example, Metric, Space
from personsearch.retrieval.arrays import Floats, Ids, Mask, unit

PARTS = {"face": "track", "voice": "turn"}
SCENE = 120.0  # seconds of a recording, which are taken to be in one room and among a few people
INSTANT = 0.1  # seconds that a clip counts for at least
TOGETHER = 0.2  # seconds that two tracks must share to be in one frame
BACKGROUND = 0.1  # the attention that a face gets for being there, besides that for being recognisable

STAGING = np.dtype(
    [
        ("file", np.intp),
        ("scene", np.intp),
        ("is_whole_recording", bool),  # of one face at most, whose lips were not read
        ("track_start", float),
        ("track_end", float),
        ("seconds", np.float32),  # of the turn, within the clip
        ("visible", np.float32),  # the share of the turn during which the clip shows its face
        ("prominence", np.float32),  # the same, divided among the faces by their size and clarity
        ("motion", np.float32),
        ("synchrony", np.float32),
        ("is_speech", np.float32),  # the probability that the turn is
    ]
)


@dataclass(frozen=True)
class Observations:
    """Every array has a row for each clip, and every dict an entry for the face, the voice or both."""

    profiles: dict[str, Profiles]
    piece: dict[str, Ids]  # a number for the track or the turn, which several clips may share; -1 for none
    staging: Records  # where the clip is, and how its face and its voice go together
    calibrations: dict[str, Calibration]
    centres: dict[str, Floats]  # what was taken off vectors that no neural encoder made
    metric: Metric | None = None  # and what the collection taught of them before that

    def __len__(self) -> int:
        return len(self.staging)

    @property
    def neural(self) -> bool:
        return not self.centres

    def part(self, clips: Ids | slice, modalities: Iterable[str]) -> "Observations":
        profiles = {name: self.profiles[name][clips] for name in modalities}
        pieces = {name: self.piece[name][clips] for name in profiles}
        return replace(self, profiles=profiles, piece=pieces, staging=self.staging[clips])

    def of_examples(self, name: str, examples: Sequence[Example]) -> Profiles:
        """A row for each example. One that lacks the modality has weight 0."""
        vectors = np.zeros((len(examples), self.profiles[name].mean.shape[1]), np.float32)
        reliability = np.zeros(len(examples), np.float32)
        for row, example in enumerate(examples):
            comparable = self.metric.example(example) if self.metric else example
            if (vector := comparable.vector(name)) is not None:
                vectors[row], reliability[row] = vector - self.centres.get(name, 0), example.quality(name)
        narrowband = np.array([example.narrowband for example in examples], np.float32)
        return Profiles.single(unit(vectors), reliability, narrowband * (name == "voice"))

    def distinct(self, name: str, clips: Mask | Ids) -> Ids:
        """Those of `clips` that have the modality, one for each track or turn."""
        ids = np.arange(len(self))[clips]
        ids = ids[self.piece[name][ids] >= 0]
        return ids[np.unique(self.piece[name][ids], return_index=True)[1]]

    def first_clips(self, name: str) -> Ids:
        """A clip for each track, or each turn."""
        return self.distinct(name, np.arange(len(self)))

    def in_one_frame(self) -> Ids:
        """(2, pairs) of clips whose tracks are on screen together, with each pair both ways round."""
        clips = self.first_clips("face")
        clips = clips[np.lexsort([self.staging["track_start"][clips], self.staging["file"][clips]])]
        file, start, end = (self.staging[column][clips] for column in ("file", "track_start", "track_end"))
        found, earlier = [np.empty((2, 0), np.intp)], np.arange(len(clips))
        for step in range(1, len(clips)):  # each track against the next to start, then the one after that, and so on
            earlier = earlier[earlier + step < len(clips)]
            later = earlier + step
            earlier = earlier[(file[later] == file[earlier]) & (start[later] < end[earlier] - TOGETHER)]
            if not len(earlier):
                break
            found.append(clips[np.array([earlier, earlier + step])])
        pairs = np.hstack(found)
        return np.hstack([pairs, pairs[::-1]])


def observe(
    space: Space,
    file: Ids,
    clips: Records,
    tracks: Records,
    turns: Records,
    encoders: dict[str, Encoder],
    metric: Metric | None = None,
) -> Observations:
    """From a collection's records, each laid out by clip, with a file's clips together and in order.

    `encoders` are those that made the vectors, if `space` has modern ones. Others may come with a taught `metric`.
    """
    profiles, pieces, calibrations, centres = {}, {}, {}, {}
    for name in faces_and_voices(space):
        modality = (metric.space if metric else space).modalities[name]
        # Features of the user's own may be there where no track or turn is.
        part = clips[PARTS[name]]
        pieces[name] = _numbered(file, np.where(part < 0, -1 - np.arange(len(clips)), part), modality.present)
        if space.kind == "modern":
            vectors, calibrations[name] = modality.values, encoders[name].calibration
            reliability = encoders[name].reliability(signs(name, tracks if name == "face" else turns))
        else:
            numbers, first_clips = np.unique(pieces[name], return_index=True)
            rows = first_clips[numbers >= 0]
            centres[name], vectors, calibrations[name] = estimated(modality.values, rows, is_taught=bool(metric))
            reliability = np.ones(len(clips), np.float32)
            if metric and name == "face":
                reliability = template_reliability(tracks["quality"])
        narrowband = np.nan_to_num(turns["narrowband"]) * (name == "voice")
        profiles[name] = Profiles.single(vectors, reliability * modality.present, narrowband)
    face_reliability = profiles["face"].reliability if "face" in profiles else np.ones(len(clips))
    staging = _staging(file, clips, tracks, turns, face_reliability)
    return Observations(profiles, pieces, staging, calibrations, centres, metric)


def faces_and_voices(space: Space) -> list[str]:
    """Those of the two modalities that some clip has."""
    return [name for name, modality in space.modalities.items() if name in PARTS and len(modality.sample)]


def _numbered(file: Ids, within_file: Ids, present: Mask | bool = True) -> Ids:
    """A number from 0 for each distinct pair of a file and a number within it, or -1 where it is not `present`."""
    numbers, present = np.full(len(file), -1), np.broadcast_to(present, len(file))
    from_zero = within_file - within_file.min(initial=0)
    _, _, numbers[present] = distinct_pairs(file[present], from_zero[present])
    return numbers


def _staging(file: Ids, clips: Records, tracks: Records, turns: Records, face_reliability: Floats) -> Records:
    staging = np.zeros(len(clips), STAGING)
    first_clips = np.flatnonzero(np.diff(file, prepend=-1))
    staging["file"] = file = np.cumsum(np.diff(file, prepend=-1) != 0) - 1
    one_face_at_most = np.maximum.reduceat(clips["track"], first_clips) < 1
    any_lips = np.logical_or.reduceat(~np.isnan(clips["motion"]), first_clips)
    staging["is_whole_recording"] = (one_face_at_most & ~any_lips)[file]
    staging["track_start"], staging["track_end"] = tracks["start"], tracks["end"]
    staging["motion"], staging["synchrony"] = clips["motion"], clips["synchrony"]
    staging["is_speech"] = np.nan_to_num(turns["confidence"], nan=1)

    duration = np.maximum.reduceat(clips["end"], first_clips)[file].clip(INSTANT)
    scenes = np.round(duration / SCENE).clip(1)
    staging["scene"] = _numbered(file, (clips["start"] / duration * scenes).astype(np.intp))

    turn = _numbered(file, clips["turn"])
    seconds = (np.fmin(clips["end"], turns["end"]) - np.fmax(clips["start"], turns["start"])).clip(INSTANT)
    visible = (clips["track"] >= 0) * seconds / np.fmax(turns["end"] - turns["start"], seconds)
    attention = visible * np.nan_to_num(tracks["box"][:, 3], nan=1) * (BACKGROUND + face_reliability)
    any_face = np.bincount(turn, visible)[turn].clip(max=1)
    staging["seconds"], staging["visible"] = seconds, visible
    staging["prominence"] = any_face * attention / np.bincount(turn, attention)[turn].clip(1e-9)
    return staging
