"""How alike two clips must be to count as one person, learnt from the strangers in the collection itself.

A ranking can measure everything against the collection's own centre (see `cohort`). A yes or no cannot: it must also
hold where the collection is one person, or lacks the person altogether.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids
from personsearch.retrieval.space import Space, Vectors

SAMPLE = 1000
CAUTION = 10  # a match must be nearer than the nearest of ten times as many strangers as the collection has
# What a collection of one or two people cannot tell: strangers are roughly at right angles, under any encoder.
USUAL_MEAN, USUAL_DEVIATION, USUAL_WEIGHT = 0.15, 0.11, 20
ROUGHLY_ONE_PERSON = 0.6  # only sets pairs aside while the strangers are measured; it decides no match


@dataclass(frozen=True, eq=False)
class Likeness:
    """Cosine similarity in one modality, about the centre that all people share: the camera, the room, the language."""

    vectors: Vectors
    centre: Floats
    strangers: tuple[float, float] = USUAL_MEAN, USUAL_DEVIATION  # the mean and standard deviation of their cosines
    people: int = 10

    def unit(self, rows: Floats) -> Floats:
        centred = rows - self.centre
        return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-9), np.float32)

    def of(self, clips: Ids) -> Floats:
        return self.unit(self.vectors.values[clips])

    def to_nearest(self, units: Floats) -> Floats:
        """Each clip's cosine with the nearest of `units`; NaN where it lacks the modality."""
        return self.vectors.by_block(lambda rows: (self.unit(rows) @ units.T).max(axis=1))

    @cached_property
    def threshold(self) -> float:
        mean, deviation = self.strangers
        surprise = np.sqrt(2 * np.log(CAUTION * max(self.people, 10)))
        return float(mean + np.clip(surprise * deviation, 0.25 * (1 - mean), 0.8 * (1 - mean)))

    def margin(self, cosine: Floats) -> Floats:
        """By how many of the strangers' standard deviations a cosine passes the threshold."""
        return (cosine - self.threshold) / max(self.strangers[1], 0.02)


_known: WeakKeyDictionary[Space, dict[str, Likeness]] = WeakKeyDictionary()


def likenesses(space: Space) -> dict[str, Likeness]:
    """For each modality that some clip has."""
    if space not in _known:
        _known[space] = {
            name: _calibrate(space, name) for name, vectors in space.modalities.items() if len(vectors.sample)
        }
    return _known[space]


def _calibrate(space: Space, name: str) -> Likeness:
    vectors = space.modalities[name]
    ids = vectors.sample[vectors.quality[vectors.sample] >= np.median(vectors.quality[vectors.sample]) / 2]
    ids = ids[:: -(-len(ids) // SAMPLE)]
    people = _rough_people(space, name, ids)
    count = people.max() + 1
    # Each person counts once, and the centre of only a few would be mostly themselves.
    weights = 1 / np.bincount(people)[people]
    centre = np.average(vectors.values[ids], axis=0, weights=weights).astype(np.float32)
    plain = Likeness(vectors, centre * np.float32((count - 1) / (count + 1) if space.kind == "modern" else 1))
    if count == 1:
        return plain
    units = plain.of(ids)
    cosines, trust = (units @ units.T)[people[:, None] < people], [count * (count - 1), USUAL_WEIGHT]
    low, middle, high = np.quantile(cosines, [0.16, 0.5, 0.84])  # the groups are rough, so no moments
    mean, deviation = np.average([[middle, (high - low) / 2], plain.strangers], axis=0, weights=trust)
    return replace(plain, strangers=(float(mean), float(deviation)), people=int(count))


def _rough_people(space: Space, name: str, ids: Ids) -> Ids:
    """A number for each clip, the same for clips that may be one person's. Faces tell that better than voices."""
    people = np.zeros(len(ids), np.intp)
    for modality in dict.fromkeys([name, "face"]):
        if (vectors := space.modalities.get(modality)) is not None and (has := vectors.present[ids]).any():
            units = Likeness(vectors, vectors.mean * (space.kind != "modern")).of(ids[has])
            people[has] = people.max() + 1 + group(units, ROUGHLY_ONE_PERSON)
    return np.unique(people, return_inverse=True)[1]


def group(units: Floats, least: float) -> Ids:
    """A group number for each unit vector. Groups join while their mean cosine is at least `least`."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(units) < 2:
        return np.zeros(len(units), np.intp)
    distances = (1 - units @ units.T)[np.triu_indices(len(units), 1)].clip(0)
    return np.asarray(fcluster(linkage(distances, "average"), 1 - least, "distance") - 1, np.intp)
