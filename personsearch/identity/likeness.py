"""How alike two clips must be to count as one person, learnt from the strangers in the collection itself.

A ranking can measure everything against the collection's own centre (see `cohort`). A yes or no cannot: it must also
hold where the collection is one person, or lacks the person altogether.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from personsearch.identity.cohort import COPY
from personsearch.retrieval.arrays import Floats, Ids, Mask, unit
from personsearch.retrieval.space import Example, Space, Vectors

NOBODY = -1  # in place of a group's number
SAMPLE = 1000
CAUTION = 10  # a match must be nearer than the nearest of ten times as many strangers as the collection has
# What a collection of one or two people cannot tell: the cosine of two strangers, who share a language and a
# microphone. It counts as USUAL_PAIRS pairs of people beside the collection's own.
USUAL_MEAN, USUAL_DEVIATION, USUAL_PAIRS = {"face": 0.2, "voice": 0.4}, 0.12, 20
ROUGHLY_ONE_PERSON = 0.6  # only sets pairs aside while the strangers are measured; it decides no match
FINE = {"face": 1.0, "voice": 0.4}  # the quality from which a clip is trusted in full; most rooms have some noise
SPOILED_ALIKE = 1.2  # the cosine that two wholly spoiled clips may owe to that alone


@dataclass(frozen=True, eq=False)
class Likeness:
    """Cosine similarity in one modality, about the centre that all people share: the camera, the room, the language."""

    name: str
    vectors: Vectors
    centre: Floats
    strangers: tuple[float, float] = 0, USUAL_DEVIATION  # the mean and standard deviation of their cosines
    people: int = 10

    def unit(self, rows: Floats) -> Floats:
        return unit(rows - self.centre)

    def of(self, clips: Ids) -> Floats:
        return self.unit(self.vectors.values[clips])

    def matches(self, clips: Ids, least: float) -> Mask:
        """A row for each of these clips: the clips whose cosine with it is at least `least`, and itself."""
        units, values = self.of(clips), self.vectors.values
        found = np.hstack([units @ self.unit(values[rows]).T >= least for rows in self.vectors.blocks()])
        found[np.arange(len(clips)), clips] = True
        return found

    @cached_property
    def trust(self) -> Floats:
        """By clip, from 0 for a useless face or voice to 1 for a fine one."""
        return np.asarray(np.minimum(self.vectors.quality / FINE[self.name], 1))

    @cached_property
    def threshold(self) -> float:
        mean, deviation = self.strangers
        surprise = np.sqrt(2 * np.log(CAUTION * max(self.people, 10)))
        return float(mean + np.clip(surprise * deviation, 0.25 * (1 - mean), 0.65 * (1 - mean)))

    @cached_property
    def deviation(self) -> float:
        """That of the strangers, but where they vary widely a perfect match must still be a sure one."""
        return float(np.clip(self.strangers[1], 0.02, (1 - self.threshold) / 3.5))

    def margin(self, cosine: Floats) -> Floats:
        """By how many of the strangers' standard deviations a cosine passes the threshold."""
        return (cosine - self.threshold) / self.deviation

    def pool(self, units: Floats, weights: Floats) -> tuple[Floats, float]:
        """The mean direction, and how much nearer it is to strangers, for lack of noise, than one clip is."""
        mean = weights @ units / weights.sum()
        return unit(mean), self.strangers[0] * (1 / max(float(np.linalg.norm(mean)), 0.1) - 1)


@dataclass(frozen=True, eq=False)
class Description:
    """Faces, or voices, that are taken for the person's."""

    likeness: Likeness
    units: Floats
    trust: Floats

    @classmethod
    def of_examples(cls, likeness: Likeness, examples: Sequence[Example]) -> "Description":
        name, size = likeness.name, len(likeness.centre)
        having = [example for example in examples if example.vector(name) is not None]
        rows = np.array([example.vector(name) for example in having], np.float32).reshape(-1, size)
        trust = np.array([min(example.quality(name) / FINE[name], 1) for example in having], np.float32)
        return cls(likeness, likeness.unit(rows), trust)

    def __len__(self) -> int:
        return len(self.units)

    def plus(self, clips: Ids) -> "Description":
        likeness = self.likeness
        return Description(
            likeness, np.vstack([self.units, likeness.of(clips)]), np.append(self.trust, likeness.trust[clips])
        )

    def nearest(self, units: Floats) -> Floats:
        """For each unit vector, its highest cosine with one of these."""
        return np.asarray((units @ self.units.T).max(axis=1, initial=-1))

    def margins(self) -> Floats:
        """By clip: the better of the cosines with the nearest example and with their mean, less what luck gives."""
        likeness = self.likeness
        if not len(self):
            return np.full(len(likeness.vectors), np.nan)
        weights = self.trust**2 + 1e-3
        mean, pooling = likeness.pool(self.units, weights)
        chance = likeness.strangers[1] * np.sqrt(2 * np.log(len(self))) / 2  # of many examples, one is near by luck
        points, luck = np.vstack([self.units, mean]), np.append(np.full(len(self), chance), pooling)
        wear = SPOILED_ALIKE * (1 - np.append(self.trust, np.average(self.trust, weights=weights)))
        best = np.empty(len(likeness.vectors))
        for rows in likeness.vectors.blocks():
            cosines = likeness.unit(likeness.vectors.values[rows]) @ points.T
            best[rows] = (cosines - luck.astype(np.float32) - np.outer(1 - likeness.trust[rows], wear)).max(axis=1)
        return likeness.margin(best)


def likenesses(space: Space) -> dict[str, Likeness]:
    """For each modality that some clip has."""
    names = [name for name, vectors in space.modalities.items() if len(vectors.sample)]
    return space.derived("likenesses", lambda: {name: _calibrate(space, name) for name in names})


def _calibrate(space: Space, name: str) -> Likeness:
    vectors = space.modalities[name]
    ids = vectors.sample[vectors.quality[vectors.sample] >= np.median(vectors.quality[vectors.sample]) / 2]
    ids = ids[:: -(-len(ids) // SAMPLE)]
    people = _rough_people(space, name, ids)
    count = people.max() + 1
    # Each person counts once, and the centre of only a few would be mostly themselves.
    weights = 1 / np.bincount(people)[people]
    centre = np.average(vectors.values[ids], axis=0, weights=weights).astype(np.float32)
    left = 2 / (int(count) + 1) if space.kind == "modern" else 0
    shared = USUAL_MEAN[name] * left**2
    usual = shared / (shared + 1 - USUAL_MEAN[name])
    plain = Likeness(name, vectors, centre * (1 - left), (usual, USUAL_DEVIATION * (1 - usual)))
    if count == 1:
        return plain
    units = plain.of(ids)
    cosines, trust = (units @ units.T)[people[:, None] < people], np.array([count * (count - 1), USUAL_PAIRS])
    low, middle, high = np.quantile(cosines, [0.16, 0.5, 0.84])  # the groups are rough, so no moments
    mean, deviation = np.average([[middle, (high - low) / 2], plain.strangers], axis=0, weights=trust)
    return replace(plain, strangers=(float(mean), float(deviation)), people=int(count))


def _rough_people(space: Space, name: str, ids: Ids) -> Ids:
    """A number for each clip, the same for clips that may be one person's. Faces tell that better than voices."""
    people = np.zeros(len(ids), np.intp)
    for modality in dict.fromkeys([name, "face"]):
        if (vectors := space.modalities.get(modality)) is not None and (has := vectors.present[ids]).any():
            plain = Likeness(modality, vectors, vectors.mean * (space.kind != "modern"))
            least = max(ROUGHLY_ONE_PERSON, (1 + _side_by_side(space, plain)) / 2)
            people[has] = people.max() + 1 + group(plain.of(ids[has]), least)
    return np.unique(people, return_inverse=True)[1]


def _side_by_side(space: Space, faces: Likeness) -> float:
    """The usual cosine of two faces in one shot, who are surely two people; 0 if there is no such shot."""
    if faces.name != "face" or space.voice is None:
        return 0
    ids = np.flatnonzero((space.link[1:] < 0.5) & (space.link[:-1] < 0.5))[:SAMPLE]
    ids = ids[np.vecdot(unit(space.voice[ids]), unit(space.voice[ids + 1])) >= COPY]  # they share a turn
    cosines = np.vecdot(faces.of(ids), faces.of(ids + 1))
    return float(np.nanmedian(cosines)) if np.isfinite(cosines).any() else 0


def nearest_cosine(units: Floats) -> float:
    """The median cosine between a vector and its nearest neighbour."""
    return float(np.median(np.partition(units @ units.T, -2, axis=1)[:, -2]))


def group(units: Floats, least: float) -> Ids:
    """A group number for each unit vector. Groups join while their mean cosine is at least `least`."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(units) < 2:
        return np.zeros(len(units), np.intp)
    distances = (1 - units @ units.T)[np.triu_indices(len(units), 1)].clip(0)
    return np.asarray(fcluster(linkage(distances, "average"), 1 - least, "distance") - 1, np.intp)
