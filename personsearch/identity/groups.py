"""Tracks and turns, each in a group or in none, and what the model needs to know of each group."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from personsearch.identity.cast import NOBODY
from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.identity.profiles import Profiles
from personsearch.identity.speaking import Picture
from personsearch.retrieval.arrays import Floats, Ids, Mask

RECOGNISABLE = 4.0  # nats that a track or a turn must be able to expect from its like, to found a group


@dataclass(frozen=True)
class Pieces:
    """The tracks, or the turns, of a collection: each once, however many clips share it."""

    profiles: Profiles
    clip: Ids  # by piece, its first clip
    of_clip: Ids  # by clip, its piece or -1
    scene: Ids
    can_found: Mask  # whether it can be a person with no help from others
    in_one_frame: Ids  # (2, pairs) of tracks, each pair both ways round

    @classmethod
    def of(cls, observations: Observations, name: str) -> "Pieces":
        clip = observations.first_clips(name)
        numbers = observations.piece[name]
        of_clip = np.where(numbers < 0, -1, np.searchsorted(numbers[clip], numbers))
        profiles, staging = observations.profiles[name].having(clip), observations.staging[clip]
        can_found = observations.calibrations[name].distinctness(profiles) > RECOGNISABLE
        if name == "face":
            in_one_frame = of_clip[observations.in_one_frame()]
        else:
            can_found &= staging["is_speech"] >= 0.5
            in_one_frame = np.empty((2, 0), np.intp)
        return cls(profiles, clip, of_clip, staging["scene"], can_found, in_one_frame)

    def __len__(self) -> int:
        return len(self.clip)

    def by_clip(self, values: NDArray[Any], missing: float) -> NDArray[Any]:
        """The pieces' `values`, laid out by clip."""
        return np.asarray(np.append(values, missing)[self.of_clip])


class Groups:
    """One way of grouping the `pieces`. Each dict is by modality, and each array in it has a row for each piece.

    likeliest: the group that it most likely belongs to, numbered from 0 without gaps, or NOBODY
    certainty: the probability of that; 1 if none is given
    member:    the same group if that is likelier than not, or else NOBODY
    """

    def __init__(
        self,
        observations: Observations,
        parameters: Parameters,
        pieces: dict[str, Pieces],
        likeliest: dict[str, Ids],
        certainty: dict[str, Floats] | None = None,
    ) -> None:
        self.observations, self.parameters, self.pieces = observations, parameters, pieces
        certainty = certainty or {name: np.ones(len(each)) for name, each in pieces.items()}
        used = np.setdiff1d(np.concatenate([likeliest[name][certainty[name] >= 0.5] for name in pieces]), NOBODY)
        self.count = len(used)
        self.likeliest = {
            name: np.where(np.isin(group, used), np.searchsorted(used, group), NOBODY)
            for name, group in likeliest.items()
        }
        self.certainty = {name: certainty[name] * (self.likeliest[name] != NOBODY) for name in pieces}
        self.member = {name: np.where(self.certainty[name] >= 0.5, self.likeliest[name], NOBODY) for name in pieces}
        self._scenes = int(observations.staging["scene"].max(initial=0)) + 1

    def having(self, likeliest: dict[str, Ids], certainty: dict[str, Floats] | None = None) -> "Groups":
        return Groups(self.observations, self.parameters, self.pieces, likeliest, certainty)

    def moved(self, target: Ids) -> "Groups":
        """With the members of each group in its `target`, which may be NOBODY."""
        return self.having({name: np.append(target, NOBODY)[group] for name, group in self.member.items()})

    def of_clips(self, name: str) -> Ids:
        """By clip, the group of its face or of its voice."""
        if name not in self.pieces:
            return np.full(len(self.observations), NOBODY)
        return self.pieces[name].by_clip(self.member[name], NOBODY)

    @cached_property
    def profiles(self) -> dict[str, Profiles]:
        return {name: pieces.profiles.pooled(self.member[name], self.count) for name, pieces in self.pieces.items()}

    @cached_property
    def size(self) -> Floats:
        """By group, its tracks and turns, counted by their reliability."""
        return sum((profiles.weight for profiles in self.profiles.values()), np.zeros(self.count))

    @cached_property
    def rank(self) -> Ids:
        """By group, its place from the largest."""
        return np.argsort(np.argsort(-self.size, kind="stable"))

    def has(self, name: str) -> Mask:
        return self.profiles[name].present if name in self.pieces else np.zeros(self.count, bool)

    @cached_property
    def weight_by_scene(self) -> dict[str, csr_array]:
        """By modality, (groups, scenes): the weight of each group's tracks, or turns, in each scene."""
        return {
            name: table(self.member[name], pieces.scene, pieces.profiles.weight, (self.count, self._scenes))
            for name, pieces in self.pieces.items()
        }

    @cached_property
    def in_scene(self) -> dict[str, csr_array]:
        """By modality, (groups, scenes): 1 where the group is seen, or heard. A long track may span several."""
        scene, shape = self.observations.staging["scene"], (self.count, self._scenes)
        return {name: table(self.of_clips(name), scene, np.ones(len(scene)), shape).sign() for name in self.pieces}

    @cached_property
    def is_present(self) -> csr_array:
        """(groups, scenes): 1 where the group is seen or heard."""
        return sum(self.in_scene.values(), csr_array((self.count, self._scenes))).sign()

    @cached_property
    def in_one_frame(self) -> csr_array:
        """(groups, groups): how often a frame shows a face of each."""
        one, other = self.member["face"][self.pieces["face"].in_one_frame]
        return table(one, other, np.ones(len(one)), (self.count, self.count))

    @cached_property
    def picture(self) -> Picture:
        turns = self.pieces["voice"]
        return Picture.of(self.observations, self.of_clips("face"), turns.of_clip, len(turns), self.parameters)


def table(rows: Ids, columns: Ids, values: Floats, shape: tuple[int, int]) -> csr_array:
    """The sum of the `values` at each place. Those whose row or column is -1 are left out."""
    inside = (rows >= 0) & (columns >= 0)
    return coo_array((values[inside], (rows[inside], columns[inside])), shape).tocsr()


def looked_up(matrix: csr_array, rows: Ids, columns: Ids) -> Floats:
    """The value at each row and column."""
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0)


def products(matrix: csr_array, rows: Ids, other: csr_array, other_rows: Ids) -> Floats:
    """The dot product of each of `rows` with its row of `other`. Each costs as much as the emptier of the two."""
    result = np.zeros(len(rows))
    emptier = np.diff(matrix.indptr)[rows] <= np.diff(other.indptr)[other_rows]
    for chosen, (few, few_rows), (many, many_rows) in [
        (emptier, (matrix, rows), (other, other_rows)),
        (~emptier, (other, other_rows), (matrix, rows)),
    ]:
        entries = few[few_rows[chosen]].tocoo()
        terms = entries.data * looked_up(many, many_rows[chosen][entries.row], entries.col)
        result[chosen] = np.bincount(entries.row, terms, np.count_nonzero(chosen))
    return result
