"""Making sure that a track holds one person, while encoding no more of its faces than that takes."""

from itertools import pairwise

import numpy as np

from personsearch.face.template import stretch
from personsearch.face.tracks import changes_of_person
from personsearch.indexing.analysis.face_detections import Chain, Detection, FaceFinder
from personsearch.indexing.records import unit

LONGEST_UNSEEN = 2.0  # seconds between two encoded faces, however alike they look
FAMILIAR = 0.5  # the correlation of two templates from which the second adds nothing to the first
STEADY = 0.55  # the cosine of two encoded faces from which those between them need no look
CLEAR_QUALITY, CLEAR_CONFIDENCE = 0.7, 0.87  # of a face that can tell who it is: no profile, blur or hand


def one_person_each(run: Chain, finder: FaceFinder) -> list[Chain]:
    """Divide the looks at one place in one shot wherever the person changes. Each part has an encoded face."""
    if finder.encode(max(run, key=lambda detection: detection.quality * detection.face.confidence)) is None:
        return [run]  # the recipe has no encoder
    clear = [at for at, detection in enumerate(run) if _is_clear(detection)]
    _encode_what_looks_new([run[at] for at in clear] or run, finder)
    for first, last in pairwise(_encoded(run, clear)):
        if _cosine(run[first], run[last]) < STEADY:
            for detection in run[first:last]:
                finder.encode(detection)
    witnesses = _encoded(run, clear)
    if not witnesses:
        return [run]
    changes = changes_of_person(np.array([run[at].vector for at in witnesses]))
    edges = [_edge(run, witnesses[change - 1], witnesses[change], finder) for change in changes]
    return [run[start:end] for start, end in pairwise([0, *edges, len(run)])]


def resemblance(one: Detection, other: Detection, unknown: float) -> float:
    """The correlation of their templates, or `unknown` where the paper's detector gave none."""
    if one.template is None or other.template is None:
        return unknown
    first, second = stretch(np.array([one.template, other.template])).reshape(2, -1)
    return float(unit(first - first.mean()) @ unit(second - second.mean()))


def _is_clear(detection: Detection) -> bool:
    return detection.quality >= CLEAR_QUALITY and detection.face.confidence >= CLEAR_CONFIDENCE


def _encode_what_looks_new(looks: Chain, finder: FaceFinder) -> None:
    """The first and the last too, or a dissolve near one of them would go unseen."""
    latest = looks[0]
    for detection in looks:
        is_due = detection.time - latest.time >= LONGEST_UNSEEN or detection is looks[0] or detection is looks[-1]
        if is_due or detection.vector is not None or resemblance(detection, latest, unknown=0) < FAMILIAR:
            finder.encode(detection)
            latest = detection


def _encoded(run: Chain, places: list[int]) -> list[int]:
    return [at for at in places if run[at].vector is not None]


def _cosine(one: Detection, other: Detection) -> float:
    assert one.vector is not None and other.vector is not None
    return float(one.vector @ other.vector)


def _edge(run: Chain, before: int, after: int, finder: FaceFinder) -> int:
    """Where the second person starts, between the clear faces of two: each look goes with the one it is more like."""
    between = run[before + 1 : after]
    for detection in between:
        finder.encode(detection)
    leaning = [_cosine(detection, run[before]) - _cosine(detection, run[after]) for detection in between]
    return before + 1 + int(np.argmax(np.cumsum([0, *leaning])))
