"""Component-based face detection, which also says what is occluded (Goldmann et al., section II-B-1).

1. Cascades scan the picture for left eyes, right eyes and mouths, each on its own (`parts.scan`).
2. The graph model keeps the groups of candidates whose geometry fits, and infers what they lack (`graph.groups`).
3. The best groups get a close look at each node (`parts.look`), and are matched to the graph again. Two components
   with enough evidence make a face. A third that is not there is occluded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from personsearch.face import graph, parts
from personsearch.face.cascades import Candidate
from personsearch.face.detection import Face, Grey, Points, box_around, contains, surroundings

SMALLEST_SIDE = 224
"""A smaller picture is enlarged for the scan, since no cascade sees an eye in a window under 20 pixels."""
MOST_ZOOM = 2
"""But by no more than this factor."""
SIDE_IN_EYE_DISTANCES = 1.5
"""The picture's longer side, as measured by the largest face that is looked for."""
NEAR_SIZES = (0.9, 1.1)
"""The eye distances that are looked for around a known face, as shares of its own."""
SAME_PLACE = 0.12
"""In eye distances. Pupils that are nearer than this to those of an earlier close look do not get another."""
SETTLED = 0.08
"""In eye distances. A close look that moves the pupils further than this is repeated from the new place."""
LEAST_SCORE = 3.5
"""Of a face, as `graph.Group.score` has it."""
ROUGHEST_CHEEK = 0.7
"""Of a face's smoother cheek, as `parts.roughness` has it."""
FULL_SCORE = 14.0
"""About the most that a sharp, frontal face scores. It stands for a confidence of 1."""
PATIENCE = 6
"""A search ends after this many close looks that show no complete face."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """The outcome of a close look at one group."""

    group: graph.Group
    sightings: Mapping[str, parts.Sighting]
    objection: str
    """Why this is no face. Empty if it is one."""

    @property
    def face(self) -> Face:
        pupils = self.group.nodes[:2]
        confidence = float(np.clip(self.group.score / FULL_SCORE, 0, 1))
        return Face(box_around(pupils), pupils, confidence, self.group.missing)


@dataclass(frozen=True, eq=False)
class Inspection:
    """Every step of one search."""

    candidates: Mapping[str, Sequence[Candidate]]
    accepted: list[Verdict]
    rejected: list[Verdict]


def detect(grey: Grey, near: Sequence[Face] = ()) -> list[Face]:
    """The faces in a grey picture, surest first. With `near`, only those around where these faces were."""
    if not near:
        return [verdict.face for verdict in inspect(grey).accepted]
    verdicts = []
    for face in near:
        in_place = examine(grey, face.pupils)
        verdicts.append(in_place)
        is_newly_occluded = in_place.group.missing not in ((), face.occluded)
        if in_place.objection or is_newly_occluded:  # it may only have moved
            verdicts += inspect(grey, face).accepted
    return [verdict.face for verdict in _distinct(verdicts)]


def inspect(grey: Grey, near: Face | None = None) -> Inspection:
    """Search the picture, or only the surroundings of `near`, and keep the working."""
    candidates = _scan_all(grey) if near is None else _scan_around(grey, near)
    verdicts: list[Verdict] = []
    complete: list[Face] = []  # with all three components
    visited: list[Points] = []  # the pupils before and after each close look
    for group in graph.groups(candidates):
        pupils = group.nodes[:2]
        if any(contains(face.box, node) for face in complete for node in group.nodes):
            continue
        if any(_shift(pupils, earlier) < SAME_PLACE for earlier in visited):
            continue
        verdict = examine(grey, pupils)
        verdicts.append(verdict)
        visited += [pupils, verdict.group.nodes[:2]]
        if not verdict.objection and not verdict.group.missing:
            complete.append(verdict.face)
        if len(verdicts) - len(complete) >= PATIENCE:
            break
    rejected = [verdict for verdict in verdicts if verdict.objection]
    return Inspection(candidates, _distinct(verdicts), rejected)


def _scan_all(grey: Grey) -> dict[str, list[Candidate]]:
    side = max(grey.shape)
    zoom = min(max(SMALLEST_SIDE / side, 1), MOST_ZOOM)
    return parts.scan(grey, eye_distances=(0, side / SIDE_IN_EYE_DISTANCES), zoom=zoom)


def _scan_around(grey: Grey, face: Face) -> dict[str, list[Candidate]]:
    part, origin = surroundings(face, grey)
    if not part.size:
        return {name: [] for name in graph.NODES}
    smallest, largest = (share * face.eye_distance for share in NEAR_SIZES)
    in_part = parts.scan(part, eye_distances=(smallest, largest))
    return {name: [replace(each, centre=each.centre + origin) for each in in_part[name]] for name in in_part}


def examine(grey: Grey, pupils: Points, looks: int = 3) -> Verdict:
    """Judge the face that `pupils` suggest. When a look moves them much, the next starts from the new place."""
    sightings = parts.look(grey, pupils)
    seen = {name: sighting.candidate for name, sighting in sightings.items() if not sighting.doubt}
    if len(seen) < 2:
        expected = graph.match({name: sighting.candidate for name, sighting in sightings.items()})
        return Verdict(replace(expected, members=seen), sightings, "fewer than two components are there")

    group = graph.match(seen)
    if len(seen) == 3 and not group.fits:
        sightings["mouth"] = replace(sightings["mouth"], doubt="it does not fit the eyes")
        group = graph.match({name: seen[name] for name in graph.EYES})
    if not group.fits:
        return Verdict(group, sightings, "the components do not fit the graph")

    found_pupils = group.nodes[:2]
    if looks > 1 and _shift(pupils, found_pupils) > SETTLED:
        return examine(grey, found_pupils, looks - 1)
    if group.score < LEAST_SCORE:
        return Verdict(group, sightings, "the evidence is too weak")
    roughness = parts.roughness(grey, found_pupils)
    if min(roughness[eye] for eye in graph.EYES if eye in seen) > ROUGHEST_CHEEK:
        return Verdict(group, sightings, "there is no smooth cheek below an eye")
    return Verdict(group, sightings, objection="")


def _shift(pupils: Points, moved: Points) -> float:
    """How far the pupils have moved, in eye distances."""
    return float(np.linalg.norm(moved - pupils, axis=1).max() / np.linalg.norm(pupils[1] - pupils[0]))


def _distinct(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The accepted verdicts, best first, without those that lie on a better one's face."""
    kept: list[Verdict] = []
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.group.score):
        if not verdict.objection and not any(_overlap(verdict, other) or _overlap(other, verdict) for other in kept):
            kept.append(verdict)
    return kept


def _overlap(one: Verdict, other: Verdict) -> bool:
    return any(contains(one.face.box, node) for node in other.group.nodes)
