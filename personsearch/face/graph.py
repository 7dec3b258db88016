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
MOST_STRAIN = 10.0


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
        return float(sum(np.log1p(member.votes) for member in self.members.values()) - self.strain / 4)


def match(members: Mapping[str, Candidate]) -> Group:
    """Lay the model over the first two of `members`, or upright over a single one, and measure the misfit."""
    places = {name: complex(*members[name].centre) for name in NODES if name in members}
    first, *others = places
    if others:
        turn = (places[others[0]] - places[first]) / (NODES[others[0]] - NODES[first]) or 1e-9  # scale and roll in one
    else:
        turn = members[first].width / WIDTHS[first]
    expected = {name: places[first] + turn * (node - NODES[first]) for name, node in NODES.items()}
    departures = [np.angle(turn) / ROLL_SPREAD]
    for name, place in places.items():
        departures.append(np.log(members[name].width / (WIDTHS[name] * abs(turn))) / SIZE_SPREAD)
        departures.append(abs((place - expected[name]) / turn) / SHAPE_SPREAD)
    nodes = np.array(list((expected | places).values()))
    return Group(members, np.column_stack([nodes.real, nodes.imag]), float(np.square(departures).sum()))


def groups(candidates: Mapping[str, Sequence[Candidate]]) -> list[Group]:
    """Every pair and triple of candidates that fits the model, and every eye by itself, best first."""
    eyes = [match({name: eye}) for name in EYES for eye in candidates[name]]
    pairs = [
        match({first: one, second: other})
        for first, second in combinations(NODES, 2)
        for one, other in product(candidates[first], candidates[second])
        if abs(one.centre - other.centre).max() < 3 * one.width  # spares matching what is far apart
    ]
    fitting = [pair for pair in pairs if pair.fits]
    triples = [
        match({**pair.members, "mouth": mouth})
        for pair in fitting
        if pair.missing == ("mouth",)
        for mouth in candidates["mouth"]
    ]
    return sorted(eyes + fitting + [triple for triple in triples if triple.fits], key=lambda group: -group.score)
