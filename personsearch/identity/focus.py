"""The clips of a large collection that can matter to one search, so that it need not group everyone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from personsearch.identity.evidence import Evidence
from personsearch.identity.observations import Observations
from personsearch.retrieval.arrays import Ids, best_first

NEAREST = 200  # clips that are grouped: of the confirmed, and for each modality
BRIDGES = 10  # the very nearest clips, which stand in for a modality that the examples lack
ALIKE = 3.0  # standard deviations above the strangers


class Focus(NamedTuple):
    grouped: Ids  # the confirmed and the nearest
    judged: Ids  # those, and all that are marked or more like the person than not


def focus(observations: Observations, modalities: Sequence[str], evidence: Evidence) -> Focus:
    """The nearest are found by what is given, and then by the other modality of the very nearest."""
    marks = [(clip, mark) for said in evidence.marks.values() for clip, mark in said.items()]
    yes = np.array([clip for clip, mark in marks if mark], np.intp)
    given = {
        name: (observations.of_examples(name, evidence.examples) + observations.profiles[name][yes]).pooled()
        for name in modalities
    }
    grouped, alike = [yes[:NEAREST]], [np.array([clip for clip, _ in marks], np.intp)]
    for name in sorted(given, key=lambda name: -given[name].weight[0]):
        profiles, calibration = observations.profiles[name], observations.calibrations[name]
        centre = given[name] if given[name].present[0] else profiles[grouped[-1][:BRIDGES]].pooled()
        cosines = np.fmax(profiles.mean @ centre.mean[0], -1)  # of what is missing
        grouped.append(best_first(cosines, NEAREST))
        least = calibration.strangers + max(calibration.gap / 2, ALIKE * calibration.deviation)
        alike.append(np.flatnonzero(cosines > least))
    return Focus(np.unique(np.concatenate(grouped)), np.unique(np.concatenate(grouped + alike)))
