"""The clips of a large collection that can matter to one search, so that it need not group everyone."""

from collections.abc import Sequence

import numpy as np

from personsearch.identity.observations import Observations
from personsearch.identity.presence import Evidence
from personsearch.retrieval.arrays import Ids, best_first

POOL = 600  # clips that are grouped


def focus(seen: Observations, modalities: Sequence[str], evidence: Evidence) -> tuple[Ids, Ids]:
    """The clips to group, and with them those to judge: all that are marked, or more like the person than not.

    The former are the confirmed and the nearest: by what is given, and then by the other modality of the very nearest.
    """
    marked = [(clip, mark) for marks in evidence.marks.values() for clip, mark in marks.items()]
    yes = np.array([clip for clip, mark in marked if mark], np.intp)
    given = {
        name: (seen.of_examples(name, evidence.examples) + seen.profiles[name][yes]).pooled() for name in modalities
    }
    pool, alike = [yes[:POOL]], [np.array([clip for clip, _ in marked], np.intp)]
    for name in sorted(given, key=lambda name: -given[name].weight[0]):
        profiles, calibration = seen.profiles[name], seen.calibrations[name]
        centre = given[name] if given[name].weight[0] else profiles[pool[-1][:10]].pooled()
        cosines = np.fmax(profiles.mean @ centre.mean[0], -1)  # of what is missing
        pool.append(best_first(cosines, POOL // 3))
        halfway = calibration.strangers + max(calibration.gap / 2, 3 * calibration.deviation) * (
            1 - calibration.strangers
        )
        alike.append(np.flatnonzero(cosines > halfway))
    pool.append(np.arange(0, len(seen), 3 * len(seen) // POOL))  # strangers, for the calibration
    return np.unique(np.concatenate(pool)), np.unique(np.concatenate(pool + alike))
