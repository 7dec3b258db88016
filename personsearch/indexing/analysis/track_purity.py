"""Making sure that a track holds one person, while encoding no more of its faces than that takes."""

from itertools import pairwise

import numpy as np

from personsearch.face.template import stretch
from personsearch.face.tracks import changes_of_person
from personsearch.indexing.analysis.face_detections import Chain, Detection, FaceFinder
from personsearch.indexing.records import unit

LONGEST_UNENCODED = 2.0  # seconds between two encoded faces, however alike they look
FAMILIAR = 0.5  # the correlation of two templates from which the second adds nothing to the first
STEADY = 0.55  # the cosine of two encoded faces from which those between them need no look
# The least of a face that can tell who it is: no profile, blur or hand.
CLEAR_QUALITY = 0.7
CLEAR_CONFIDENCE = 0.87


def one_person_each(run: Chain, finder: FaceFinder) -> list[Chain]:
    """Divide the looks at one place in one shot wherever the person changes. Each part has an encoded face."""
    best = max(run, key=lambda detection: detection.quality * detection.face.confidence)
    if finder.encode(best) is None:
        return [run]  # the recipe has no encoder

    clear = [index for index, detection in enumerate(run) if _is_clear(detection)]
    _encode_what_looks_new([run[index] for index in clear] or run, finder)
    # Between two faces that differ, the person may change at any look.
    for first, last in pairwise(_encoded(run, clear)):
        if _cosine(run[first], run[last]) < STEADY:
            for detection in run[first:last]:
                finder.encode(detection)

    compared = _encoded(run, clear)
    if not compared:
        return [run]
    changes = changes_of_person(np.array([run[index].vector for index in compared]))
    edges = [_edge(run, compared[change - 1], compared[change], finder) for change in changes]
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
        is_at_end = detection is looks[0] or detection is looks[-1]
        is_due = detection.time - latest.time >= LONGEST_UNENCODED
        is_encoded = detection.vector is not None
        if is_at_end or is_due or is_encoded or resemblance(detection, latest, unknown=0) < FAMILIAR:
            finder.encode(detection)
            latest = detection


def _encoded(run: Chain, indices: list[int]) -> list[int]:
    return [index for index in indices if run[index].vector is not None]


def _cosine(one: Detection, other: Detection) -> float:
    assert one.vector is not None and other.vector is not None
    return float(one.vector @ other.vector)


def _edge(run: Chain, before: int, after: int, finder: FaceFinder) -> int:
    """Where the second person starts, between the clear faces of two: each look goes with the one it is more like."""
    between = run[before + 1 : after]
    for detection in between:
        finder.encode(detection)
    towards_first = [_cosine(detection, run[before]) - _cosine(detection, run[after]) for detection in between]
    kept_by_first = int(np.argmax(np.cumsum([0, *towards_first])))
    return before + 1 + kept_by_first
