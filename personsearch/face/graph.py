"""The graph model of a face: three components as nodes, and the edges that must hold between them.

Lengths are in eye distances. A group of candidates fits when one scale, rotation and shift of the model explains
their positions and their sizes; that same transform tells where a missing component must be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from personsearch.face.cascades import Candidate
from personsearch.face.detection import Points

NODES = {"left eye": -0.5 + 0j, "right eye": 0.5 + 0j, "mouth": 1.18j}
"""Where each component lies, as x + iy from the point between the pupils."""
EYES = ("left eye", "right eye")
WIDTHS = {"left eye": 0.66, "right eye": 0.66, "mouth": 1.1}
"""How wide a window each component's cascade answers to."""

# How far real faces stray from the model, as standard deviations.
SIZE_SPREAD = 0.2  # of the logarithm of a component's width
ROLL_SPREAD = np.radians(10)
SHAPE_SPREAD = 0.14  # of the mouth's position, once the eyes are fixed

MOST_STRAIN = 10.0  # of a group that fits
STRAIN_PER_POINT = 4  # how much strain lowers a group's score by 1
FURTHEST = 3  # widths of a candidate: one that is further from it, across or down, is not matched with it


@dataclass(frozen=True, eq=False)
class Group:
    """One to three candidates, taken as components of one face."""

    members: Mapping[str, Candidate]
    nodes: Points
    """(3, 2), in the order of `NODES`: a member's own position, or the inferred one."""
    strain: float
    """The sum of the squared departures from the model, in standard deviations. 0 is a perfect fit."""

    @property
    def fits(self) -> bool:
        return self.strain <= MOST_STRAIN

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(name for name in NODES if name not in self.members)

    @property
    def score(self) -> float:
        """The cascades' evidence, less the strain."""
        evidence = sum(np.log1p(member.votes) for member in self.members.values())
        return float(evidence - self.strain / STRAIN_PER_POINT)


def match(members: Mapping[str, Candidate]) -> Group:
    """Lay the model over the first two of `members`, or upright over a single one, and measure the misfit."""
    places = {name: complex(*members[name].centre) for name in NODES if name in members}
    first, *others = places
    # Points are complex numbers, so one factor takes the model to the picture: its length scales and its angle rolls.
    if others:
        second = others[0]
        factor = (places[second] - places[first]) / (NODES[second] - NODES[first])
        factor = factor or 1e-9  # two candidates may lie at one place
    else:
        factor = members[first].width / WIDTHS[first]
    expected = {name: places[first] + factor * (node - NODES[first]) for name, node in NODES.items()}

    departures = [np.angle(factor) / ROLL_SPREAD]  # in standard deviations
    for name, place in places.items():
        expected_width = WIDTHS[name] * abs(factor)
        misplacement = abs((place - expected[name]) / factor)  # in eye distances
        departures.append(np.log(members[name].width / expected_width) / SIZE_SPREAD)
        departures.append(misplacement / SHAPE_SPREAD)
    strain = float(np.square(departures).sum())

    nodes = np.array([places.get(name, expected[name]) for name in NODES])
    return Group(members, np.column_stack([nodes.real, nodes.imag]), strain)


def groups(candidates: Mapping[str, Sequence[Candidate]]) -> list[Group]:
    """Every pair and triple of candidates that fits the model, and every eye by itself, best first."""
    eyes = [match({name: eye}) for name in EYES for eye in candidates[name]]
    pairs = [
        match({first: one, second: other})
        for first, second in combinations(NODES, 2)
        for one, other in product(candidates[first], candidates[second])
        if abs(one.centre - other.centre).max() < FURTHEST * one.width
    ]
    pairs = [pair for pair in pairs if pair.fits]
    triples = [
        match({**pair.members, "mouth": mouth})
        for pair in pairs
        if pair.missing == ("mouth",)
        for mouth in candidates["mouth"]
    ]
    triples = [triple for triple in triples if triple.fits]
    return sorted(eyes + pairs + triples, key=lambda group: -group.score)
