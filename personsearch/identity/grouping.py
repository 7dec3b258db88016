"""Tracks and turns, grouped into people over the whole collection."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from personsearch.identity.calibration import MEMBERS, SAMPLE, Calibration
from personsearch.identity.neighbours import cells, distinct_pairs, nearest
from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.identity.profiles import Profiles
from personsearch.identity.speakers import speaking_odds, ties
from personsearch.progress import track
from personsearch.retrieval.arrays import Floats, Ids

NOBODY, NEW = -1, -2  # in no group; and not yet grouped
OTHER = {"face": "voice", "voice": "face"}
PASSES, MERGES = 3, 6  # rounds of merging, after which the stragglers are assigned
SETTLED = 0.9  # the share of groups that a round of linking leaves, at which it is the last
RECOGNISABLE = 3.0  # nats that a track or turn must be able to expect from its like, to found a group


@dataclass(frozen=True)
class Cast:
    """The people of a collection. Every dict has an entry for the face, the voice or both."""

    calibrations: dict[str, Calibration]
    profiles: dict[str, Profiles]  # a row for each person
    person: dict[str, Ids]  # by clip: whose its face, or its voice, most likely is
    certainty: dict[str, Floats]  # by clip: the probability of that
    luck: float  # the evidence that some stranger among them reaches by chance

    @classmethod
    def of(
        cls,
        seen: Observations,
        calibrations: dict[str, Calibration],
        person: dict[str, Ids],
        certainty: dict[str, Floats],
        luck: float,
    ) -> "Cast":
        """With the profiles that follow from the rest."""
        cast, count = (
            cls(calibrations, {}, person, certainty, luck),
            1 + max(int(each.max()) for each in person.values()),
        )
        for name, profiles in seen.profiles.items():
            once = seen.distinct(name, np.ones(len(seen), bool))
            cast.profiles[name] = profiles.pooled(cast.known(name)[once], max(count, 0), once)
        return cast

    def spread(self, places: Ids, clips: int) -> "Cast":
        """Over so many `clips`, of which its own are at `places`. Whoever is in the others is in no group."""
        person, certainty = ({name: np.full(clips, none) for name in self.person} for none in (NOBODY, 0.0))
        for name in self.person:
            person[name][places], certainty[name][places] = self.person[name], self.certainty[name]
        return replace(self, person=person, certainty=certainty)

    @property
    def size(self) -> Floats:
        """By person, the tracks and turns that they have, counted by their reliability."""
        return np.asarray(sum(profiles.weight for profiles in self.profiles.values()) if self.profiles else [])

    @cached_property
    def confusion(self) -> dict[str, float]:
        """By modality, the evidence that the people here commonly have for the other who is most like them."""
        confusion = {}
        for name, people in self.profiles.items():
            several = np.flatnonzero((people.weight > 1) & (self.profiles.get("face", people).weight > 0))[:SAMPLE]
            evidence = self.calibrations[name].evidence(people[several], people[several])
            np.fill_diagonal(evidence, 0)
            confusion[name] = float(np.quantile(evidence.max(axis=1), 0.75)) if len(several) > 3 else 0
        return confusion

    def known(self, name: str) -> Ids:
        """By clip, whose the face or the voice is, if that is more likely than not."""
        return np.where(self.certainty[name] >= 0.5, self.person[name], NOBODY)


def find_cast(seen: Observations, parameters: Parameters, start: Cast | None = None) -> Cast:
    """Link faces and voices strictly, each on their own; then merge on all evidence, and judge each one again.

    The people of `start` stand, and only the clips that it has as NEW are linked.
    """
    grouping, passes = _Grouping(seen, parameters, start), 1 if start else PASSES
    for _ in track(range(passes), "Finding the people", passes):
        for _ in range(MERGES):
            if not grouping.merge():
                break
        person, certainty = grouping.assign()
    return Cast(grouping.calibrations, grouping.profiles, person, certainty, grouping.luck)


class _Grouping:
    """The tracks and turns (`units`), each in a `group` or in none. `row` is each clip's unit."""

    def __init__(self, seen: Observations, parameters: Parameters, start: Cast | None) -> None:
        self.seen, self.parameters, self.random = seen, parameters, np.random.default_rng(0)
        self.units, self.row, self.calibrations = dict[str, Profiles](), dict[str, Ids](), dict[str, Calibration]()
        group, count = {}, len(start.size) if start else 0
        for name, numbers in seen.unit.items():
            _, first, self.row[name] = np.unique(numbers, return_index=True, return_inverse=True)
            units = self.units[name] = seen.profiles[name][first]
            if start is None:
                known, some = seen.calibrations[name], units[:MEMBERS]
                self.calibrations[name] = known.moved(some, _link(some, known, parameters, self.random))
            else:
                self.calibrations[name] = start.calibrations[name]
            group[name] = np.full(len(units), NEW) if start is None else start.known(name)[first]
            new = np.flatnonzero(group[name] == NEW)
            linked = _link(units[new], self.calibrations[name], parameters, self.random)
            group[name][new] = np.where(linked < 0, NOBODY, linked + count)
            count += int(linked.max(initial=NOBODY)) + 1
        self._regroup(group)

    def _regroup(self, group: dict[str, Ids]) -> None:
        used = np.unique(np.concatenate([[NOBODY], *group.values()]))
        self.group, self.count = {name: np.searchsorted(used, of) - 1 for name, of in group.items()}, len(used) - 1
        self.profiles = {name: units.pooled(self.group[name], self.count) for name, units in self.units.items()}
        self.size = sum((profiles.weight for profiles in self.profiles.values()), np.zeros(self.count))
        self.has_face = self.profiles["face"].weight > 0 if "face" in group else np.zeros(self.count, bool)
        share = self.size / self.size.sum()
        self.luck = math.log(self.parameters.caution + math.exp(-share @ np.log(share)))  # walk-ons count for little

    def _of_clips(self, name: str) -> Ids:
        return self.group[name][self.row[name]] if name in self.group else np.full(len(self.seen), NOBODY)

    def merge(self) -> bool:
        """Join the groups that are each other's best match, with faces, voices and who speaks added up.

        Where likeness alone leaves no doubt, it is enough that one is the other's.
        """
        tied: Ids = np.empty((2, 0), np.intp)
        tie: Floats = np.empty(0)
        if len(self.units) > 1:
            tied, tie = ties(self.seen, self._of_clips("face"), self._of_clips("voice"), self.count, self.parameters)
        pairs = np.sort(
            np.hstack([tied, *(nearest(each, each, self.random) for each in self.profiles.values())]), axis=0
        )
        one, other, place = distinct_pairs(*pairs)
        likeness = np.zeros(len(one))
        for name, each in self.profiles.items():
            likeness += self.calibrations[name].weigh(each.cosines(one, each, other), each.bare[one], each.bare[other])
        prior = np.full(len(one), -self.luck)
        np.maximum.at(prior, place[: len(tie)], np.where(self.has_face[tied[1]], -np.inf, tie))
        score = np.where(one == other, 0, prior + likeness)
        order = np.argsort(-score, kind="stable")[: np.count_nonzero(score > 0)]
        group, first = np.unique(np.column_stack([one[order], other[order]]), return_index=True)
        pair, best = order[first // 2], np.arange(self.count)
        best[group] = one[pair] + other[pair] - group
        # Or a lead, who is the best match of many, would take in only one of them in each round.
        willing = (best[best[group]] == group) | (likeness[pair] > self.luck + self.parameters.strictness)
        place = np.argsort(np.argsort(-self.size, kind="stable"))
        moving = group[willing & (place[group] > place[best[group]])]
        moving = moving[~np.isin(best[moving], moving)]
        kept = np.append(np.arange(self.count), NOBODY)
        kept[moving] = best[moving]
        self._regroup({name: kept[group] for name, group in self.group.items()})
        return bool(len(moving))

    def assign(self) -> tuple[dict[str, Ids], dict[str, Floats]]:
        """Move each track and turn to its likeliest person. Returns that person, and the probability, by clip."""
        # No number of blurred faces adds up to a clear one, so an encoder's group counts as its typical member.
        typical = {name: of.typical if self.seen.neural else of for name, of in self.profiles.items()}
        distinct = sum(self.calibrations[name].distinctness(profiles) for name, profiles in typical.items())
        # An encoder vouches for a single face. With other features, a person takes several clips that agree.
        least = self.luck + (0 if self.seen.neural else 3 * self.parameters.strictness / self.size)
        kept = np.append(np.where(distinct > least, np.arange(self.count), NOBODY), NOBODY)
        self._regroup({name: kept[group] for name, group in self.group.items()})
        found = {name: self._likeliest(name) for name in self.units}
        group = {name: np.where(how_sure >= 0.5, who, NOBODY) for name, (who, how_sure) in found.items()}
        number = np.full(self.count + 1, NOBODY)
        self._regroup(group)
        for name, units in self.units.items():
            number[group[name]] = self.group[name]
            self.calibrations[name] = self.seen.calibrations[name].moved(units, self.group[name])
        person = {name: number[who][self.row[name]] for name, (who, _) in found.items()}
        return person, {name: how_sure[self.row[name]] * (person[name] >= 0) for name, (_, how_sure) in found.items()}

    def _likeliest(self, name: str) -> tuple[Ids, Floats]:
        """Each unit is judged against the others of a person, and by who else is in its clips."""
        units, group, partner = self.units[name], self.group[name], self._of_clips(OTHER[name])
        beside, member = (partner != NOBODY) & (self.seen.unit[name] >= 0), np.flatnonzero(group != NOBODY)
        candidates = (
            [self.row[name][beside], partner[beside]],
            nearest(units, self.profiles[name], self.random),
            [member, group[member]],
        )
        unit, person, place = distinct_pairs(*np.hstack(candidates))
        odds = np.bincount(place[: beside.sum()], speaking_odds(self.seen, self.parameters)[beside], len(unit))
        own = group[unit] == person
        cosine, judged, others = units.against_rest(unit, self.profiles[name], person, own)
        evidence = self.calibrations[name].weigh(cosine, judged, others).astype(float).clip(max=500)
        # Whoever appears most is the likeliest, but that alone must not give them every back of a head.
        prior = (self.size[person] - own).clip(1) ** (units.weight[unit] * self.seen.neural) / math.exp(
            self.luck
        ) + odds
        weight = np.exp(evidence) * prior * (own | (others.weight > 0) | (group[unit] == NOBODY))
        # Against them stands someone new, with weight 1. The unit that is all there is of a person is that someone.
        founder = own & (others.weight == 0) & ((name == "face") | ~self.has_face[person])
        probability = np.where(founder, 1, weight) / (1 + np.bincount(unit, weight * ~founder, len(units))[unit])
        who, how_sure, order = np.full(len(units), NOBODY), np.zeros(len(units)), np.argsort(probability, kind="stable")
        who[unit[order]], how_sure[unit[order]] = person[order], probability[order]
        return who, how_sure


def _link(units: Profiles, calibration: Calibration, parameters: Parameters, random: np.random.Generator) -> Ids:
    """Average linkage of one modality, so strict that no group holds two people. What is too poor founds no group.

    Many units are linked cell by cell, and then their groups in new cells, for as long as that joins a good share.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    least, founders = (
        math.log(parameters.caution) + parameters.strictness,
        calibration.distinctness(units) > RECOGNISABLE,
    )
    group, parts = np.where(founders, np.cumsum(founders) - 1, NOBODY), units[founders]
    while True:
        joined, count, divided = np.full(len(parts) + 1, NOBODY), 0, cells(parts.mean, random)
        for rows in track(divided, "Linking lookalikes", len(divided)):
            evidence = squareform(calibration.evidence(cell := parts[rows], cell), checks=False)
            top = evidence.max(initial=least)
            found = fcluster(linkage(top - evidence, "average"), top - least, "distance") if len(rows) > 1 else [1]
            joined[rows], count = np.add(found, count - 1), count + int(np.max(found))
        group = joined[group]
        if len(divided) <= 1 or count > SETTLED * len(parts):
            return group
        parts = units.pooled(group, count).typical  # to be as strict as before
