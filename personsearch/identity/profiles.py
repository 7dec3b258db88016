"""Groups of clips as one face and one voice, how well two groups match, and the tree that joins the best matches."""

import math
from dataclasses import dataclass

import numpy as np

from personsearch.identity.cohort import Cohort
from personsearch.retrieval.arrays import Floats, Ids, unit

UNRELATED = 0.15  # the tree joins nothing that matches less
STEP = 0.85  # one pass joins the pairs that match at least this share as well as the best
EXCESS = 0.25  # the worth of a cosine's excess over what one person should give: it cannot outvote a mismatch


@dataclass(frozen=True, eq=False)
class Profiles:
    """One modality of some groups of clips. Everything is a sum over a group's clips, so groups join by addition."""

    cohort: Cohort
    total: Floats  # of reliability * direction
    sums: Floats  # columns: reliability squared, to the fourth, clips with this modality, their links, all clips

    @classmethod
    def of_clips(cls, cohort: Cohort, directions: Floats, reliability: Floats, link: Floats) -> "Profiles":
        present = reliability > 0
        sums = np.column_stack([reliability**2, reliability**4, present, present * link, np.ones(len(link))])
        return cls(cohort, directions * reliability[:, None], sums.astype(np.float32))

    def __getitem__(self, rows: Ids) -> "Profiles":
        return Profiles(self.cohort, self.total[rows], self.sums[rows])

    def mixed(self, shares: Floats) -> "Profiles":
        """New groups: each row of `shares` says how much of each of these groups it holds."""
        return Profiles(self.cohort, shares @ self.total, shares @ self.sums)

    @property
    def reliability(self) -> Floats:
        """That of a single clip is its own. More clips average their noise away, up to a limit."""
        mass, fourth, carriers, links, clips = self.sums.T
        reliability = mass / np.sqrt(mass + self.cohort.likeness * np.maximum(mass**2 - fourth, 0) + 1e-12)
        # A voice that a group of faces has only from one doubtful clip may be a cutaway's, and the other way round.
        hearsay = (links < np.minimum(carriers, 1) - 1e-3) & (carriers < clips - 0.5)
        return np.where(hearsay, 0, reliability)


Evidence = tuple[Floats, Floats]


def evidence(cohort: Cohort, cosine: Floats, reliability: Floats) -> Evidence:
    """d z and d squared: z is the cosine in strangers' deviations, and d is the z to expect of one person."""
    expected = reliability * (cohort.likeness / cohort.deviation)
    z = cosine * (1 / cohort.deviation)
    return expected * (z - (1 - EXCESS) * np.maximum(z - expected, 0)), expected * expected


def pair_evidence(first: Profiles, second: Profiles) -> Evidence:
    return evidence(
        first.cohort, unit(first.total) @ unit(second.total).T, np.outer(first.reliability, second.reliability)
    )


def match(modalities: list[Evidence], clips: int) -> Floats:
    """About 0 for strangers and towards 1 for one person; 0.5 where the two are equally likely.

    The log-likelihood ratio is the sum of d z - d^2 / 2, and it has to beat prior odds of one in `clips`.
    """
    found, expected = (sum(parts) for parts in zip(*modalities, strict=True))
    return np.asarray(found / (expected + 2 * math.log(clips + 1)))


def kinship(groups: list[Profiles], clips: int) -> Floats:
    """For each pair of clips, the match at which their groups become one when the best matches are joined first.

    A group pools its faces and its voices, so clips with both carry a match from face to voice and back, and no
    count of neighbours is needed.
    """
    count = len(groups[0].total)
    levels = np.full((count, count), UNRELATED, np.float32)
    np.fill_diagonal(levels, 1)
    members, ceiling = [np.array([clip]) for clip in range(count)], np.inf
    while len(members) > 1:
        matches = match([pair_evidence(profiles, profiles) for profiles in groups], clips)
        np.fill_diagonal(matches, -np.inf)
        own, partner = np.arange(len(members)), matches.argmax(axis=1)
        best = matches[own, partner]
        ceiling = min(ceiling, float(best.max()))
        joining = np.flatnonzero((partner[partner] == own) & (own < partner) & (best > max(UNRELATED, STEP * ceiling)))
        if len(joining) == 0:
            break
        for one, other in zip(joining, partner[joining], strict=True):
            levels[members[one][:, None], members[other]] = levels[members[other][:, None], members[one]] = min(
                best[one], 1
            )
            members[one] = np.concatenate([members[one], members[other]])
        kept = np.setdiff1d(own, partner[joining])
        members = [members[group] for group in kept]
        groups = [_joined(profiles, joining, partner[joining])[kept] for profiles in groups]
    return levels


def _joined(profiles: Profiles, ones: Ids, others: Ids) -> Profiles:
    total, sums = profiles.total.copy(), profiles.sums.copy()
    total[ones] += total[others]
    sums[ones] += sums[others]
    return Profiles(profiles.cohort, total, sums)
