"""Adaptive fusion: weigh each modality by its quality in each clip, and let the collection fill the query's gaps.

A clip's score is the mean of three opinions, each about 0 for a stranger and towards 1 for the person:

- the learner's, with each modality weighted by its reliability in that clip;
- kinship: how soon the clip joins a positive in the tree of the collection, unless it joins a negative sooner;
- the match with the person's profile, which pools the positives and their kin in both modalities.

Where the person has few kin there is little to pool, so the fixed sum joins in as a fourth opinion.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from personsearch.identity.cohort import Cohort
from personsearch.identity.profiles import UNRELATED, Evidence, Profiles, evidence, kinship, match, pair_evidence
from personsearch.retrieval.arrays import Floats, Ids, best_first, unit
from personsearch.retrieval.fusion import fuse, to_unit_range
from personsearch.retrieval.space import Example, Reason, Space

WHOLE = 1500  # up to this many clips one tree serves every query
POOL = 500  # beyond, a tree is built over each search's best candidates, so that nothing grows quadratically
KIN = (0.35, 0.65)  # between these levels of kinship a clip goes from no part in the person's profile to a full one
FEW_KIN = 2  # with this many clips in the profile, the fixed sum counts as much as each other opinion


def cohort_of(space: Space, modality: str) -> Cohort:
    return space.derived(f"cohort of {modality}", lambda: Cohort(space.modalities[modality]))


def _membership(kin: Floats) -> Floats:
    return np.asarray(((kin - KIN[0]) / (KIN[1] - KIN[0])).clip(0, 1))


@dataclass(frozen=True, eq=False)
class Pool:
    """The clips that a match may pass through, followed by the queries from outside."""

    ids: Ids
    profiles: dict[str, Profiles]
    kinship: Floats


def _pool(space: Space, modalities: tuple[str, ...], ids: Ids, examples: Sequence[Example]) -> Pool:
    both = np.all([vectors.present[ids] for vectors in space.modalities.values()], axis=0)
    link = np.concatenate([np.where(both & (len(modalities) > 1), space.link[ids], 1), np.ones(len(examples))])
    profiles = {}
    for name in modalities:
        cohort = cohort_of(space, name)
        outside = [cohort.place(example.vector(name), example.quality(name)) for example in examples]
        directions = np.vstack([cohort.directions(ids), *(direction for direction, _ in outside)])
        reliability = np.append(cohort.reliability[ids], np.array([value for _, value in outside], np.float32))
        profiles[name] = Profiles.of_clips(cohort, directions, reliability, link)
    return Pool(ids, profiles, kinship(list(profiles.values()), len(space)))


class Adaptive:
    """One round. `z` holds the learner's z-scores for the modalities that the positives have."""

    def __init__(
        self,
        space: Space,
        modalities: Sequence[str],
        examples: Sequence[Example],
        z: dict[str, Floats],
        positives: Ids,
        negatives: Ids,
    ) -> None:
        self.space, self.z, self.negatives = space, z, negatives
        self.cohorts = {name: cohort_of(space, name) for name in modalities if len(space.modalities[name].sample)}
        self.pool = pool = self._find_pool(tuple(examples), positives)
        self.anchors = np.append(np.searchsorted(pool.ids, positives), np.arange(len(pool.ids), len(pool.kinship)))
        self.kin = pool.kinship[self.anchors].max(axis=0)
        if len(rivals := np.searchsorted(pool.ids, negatives[np.isin(negatives, pool.ids)])):
            self._cut_off(rivals)
        self.kin[self.anchors] = 1

    def _cut_off(self, rivals: Ids) -> None:
        """No clip is kin that joins a negative sooner than a positive, or joins a positive only by way of one."""
        pool, bridged = self.pool, self.kin[rivals].max() > KIN[0]
        self.kin[pool.kinship[rivals].max(axis=0) > self.kin] = UNRELATED
        self.kin[rivals] = UNRELATED
        if bridged:
            rows = np.flatnonzero(self.kin > KIN[0])
            without = kinship([profiles[rows] for profiles in pool.profiles.values()], len(self.space))
            self.kin[rows] = without[np.isin(rows, self.anchors)].max(axis=0)

    def _find_pool(self, examples: tuple[Example, ...], positives: Ids) -> Pool:
        ids = np.arange(len(self.space))
        if len(ids) > WHOLE:
            weighted = [np.nan_to_num(z * self.cohorts[name].reliability) for name, z in self.z.items()]
            lists = [*weighted, sum(weighted[1:], weighted[0])] if len(weighted) > 1 else weighted
            best = [best_first(scores, POOL // len(lists)) for scores in lists]
            ids = np.unique(np.concatenate([*best, positives, self.negatives[:POOL]]))
        remembered = self.space.derived("pools", lambda: lru_cache(maxsize=8)(partial(_remembered_pool, self.space)))
        return remembered(tuple(self.cohorts), ids.tobytes(), examples)

    def _profile(self, shares: Floats) -> dict[str, Profiles]:
        return {name: profiles.mixed(shares[None]) for name, profiles in self.pool.profiles.items()}

    @cached_property
    def _asked(self) -> dict[str, Profiles]:
        """The positives alone."""
        shares = np.zeros_like(self.kin)
        shares[self.anchors] = 1
        return self._profile(shares)

    def score(self) -> Floats:
        """By clip id; NaN for a clip that shares no modality with the person's profile."""
        shares = _membership(self.kin)
        person = self._profile(shares)
        parts = [
            evidence(cohort, cohort.cosines(unit(person[name].total[0])), person[name].reliability * cohort.reliability)
            for name, cohort in self.cohorts.items()
        ]
        profile = self._either_or_both(parts)
        kin = np.maximum(profile, UNRELATED)  # all that is known of a clip outside the tree
        kin[self.pool.ids] = self.kin[: len(self.pool.ids)]
        learnt = []
        for name, z in self.z.items():
            cohort = self.cohorts[name]
            reliability = self._asked[name].reliability * cohort.reliability
            learnt.append(evidence(cohort, np.nan_to_num(z * cohort.deviation), reliability))
        normalised, weight = [to_unit_range(z) for z in self.z.values()], FEW_KIN / shares.sum()
        fixed = fuse(normalised[0], normalised[-1]) - 1
        fixed = np.where(np.isnan(fixed), _membership(kin), fixed)  # where the sum has nothing to compare
        score = (self._either_or_both(learnt) + kin + profile + weight * fixed) / (3 + weight)
        known = np.any([expected > 0 for _, expected in parts + learnt], axis=0)
        return np.where(known, score, np.nan)

    def _either_or_both(self, parts: list[Evidence]) -> Floats:
        """Where face and voice may be two people's, the one that matches is not held back by the other."""
        together, link = match(parts, len(self.space)), self.space.link
        if len(parts) == 1 or link.min() == 1:
            return together
        alone = np.maximum(*(match([part], len(self.space)) for part in parts))
        return np.asarray(together + (1 - link) * np.maximum(alone - together, 0))

    def why(self, clip: int) -> Reason | None:
        """The clip by way of which this one was reached, if the positives do not match it well themselves."""
        clips, ids = len(self.space), np.array([clip])
        alone = {
            name: Profiles.of_clips(cohort, cohort.directions(ids), cohort.reliability[ids], np.ones(1))
            for name, cohort in self.cohorts.items()
        }
        direct = match([pair_evidence(alone[name], self._asked[name]) for name in alone], clips)[0, 0]
        kin, profiles, ids = self._kin
        if direct >= KIN[0] or len(ids) == 0:
            return None
        onward = match([pair_evidence(alone[name], profiles[name]) for name in alone], clips)[0]
        onward[ids == clip] = -np.inf
        strength = np.where(onward > max(direct, UNRELATED), onward * kin, 0)
        return ("via", int(ids[strength.argmax()])) if strength.max() > 0 else None

    @cached_property
    def _kin(self) -> tuple[Floats, dict[str, Profiles], Ids]:
        """The unmarked clips in the person's profile, with how well the positives match each of them."""
        rows = np.setdiff1d(np.flatnonzero(self.kin > KIN[0]), self.anchors)
        profiles = {name: profiles[rows] for name, profiles in self.pool.profiles.items()}
        direct = match([pair_evidence(self._asked[name], profiles[name]) for name in profiles], len(self.space))[0]
        return np.maximum(direct, 0.01), profiles, self.pool.ids[rows]


def fusion(
    space: Space, modalities: Sequence[str], examples: Sequence[Example], z: dict[str, Floats], yes: Ids, no: Ids
) -> tuple[Floats, Callable[[int], Reason | None]]:
    adaptive = Adaptive(space, modalities, examples, z, yes, no)
    return adaptive.score(), adaptive.why


def _remembered_pool(space: Space, modalities: tuple[str, ...], ids: bytes, examples: tuple[Example, ...]) -> Pool:
    return _pool(space, modalities, np.frombuffer(ids, np.intp), examples)
