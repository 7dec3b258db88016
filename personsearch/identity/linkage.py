"""The first groups: tracks, or turns, that are so alike that nothing else need be asked."""

import math

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from personsearch.identity.calibration import Calibration
from personsearch.identity.cast import NOBODY
from personsearch.identity.groups import Pieces, table
from personsearch.identity.neighbours import cells
from personsearch.identity.parameters import Parameters
from personsearch.identity.priors import STRICTNESS
from personsearch.identity.profiles import Profiles
from personsearch.progress import track
from personsearch.retrieval.arrays import Floats, Ids, Mask

SETTLED = 0.9  # the share of groups that a round leaves, at which it is the last


def link(pieces: Pieces, chosen: Mask, calibration: Calibration, parameters: Parameters) -> Ids:
    """A group for each of the `chosen` pieces that can found one, by average linkage. The others get NOBODY.

    Every pair is judged as if it shared a room. Many pieces are linked cell by cell, and then their groups in new
    cells, for as long as that joins a good share.
    """
    random, founders = np.random.default_rng(0), chosen & pieces.can_found
    strict = calibration.in_one_room()
    group, parts = np.where(founders, np.cumsum(founders) - 1, NOBODY), pieces.profiles.having(np.flatnonzero(founders))
    while True:
        one, other = group[pieces.in_one_frame]
        in_one_frame = table(one, other, np.ones(len(one), np.float32), (len(parts), len(parts)))
        joined, count, neighbourhoods = np.full(len(parts) + 1, NOBODY), 0, cells(parts.mean, random)
        for rows in track(neighbourhoods, "Linking lookalikes", len(neighbourhoods)):
            cell = parts[rows]
            log_odds = strict.evidence(cell.all_pairs(cell)) - math.log(parameters.strangers)
            if in_one_frame.nnz:
                log_odds[in_one_frame[rows][:, rows].nonzero()] = np.log(parameters.mirrors)
            joined[rows] = count + clusters(log_odds, STRICTNESS)
            count = int(joined[rows].max()) + 1
        group = joined[group]
        if len(neighbourhoods) <= 1 or count > SETTLED * len(parts):
            return group
        pools = pieces.profiles.pooled(group, count)
        parts = Profiles.single(pools.mean, pools.reliability, pools.narrowband)  # to be as strict as before


def clusters(likeness: Floats, least: float) -> Ids:
    """Numbers from 0 for the rows of a square matrix, by average linkage down to a mean likeness of `least`.

    They are in the order of each cluster's first row, so that a later tie falls the same way whoever else is there.
    """
    if len(likeness) < 2:
        return np.zeros(len(likeness), np.intp)
    pairs = squareform(likeness, checks=False)
    if (top := pairs.max()) < least:
        return np.arange(len(likeness))
    cluster = fcluster(linkage(top - pairs, "average"), top - least, "distance") - 1
    first_row = np.unique(cluster, return_index=True)[1]
    return np.asarray(np.argsort(np.argsort(first_row))[cluster])
