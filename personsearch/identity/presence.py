"""Whether one person is seen, and whether they are heard, in each clip: their examples and marks against the cast."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from personsearch.identity.grouping import OTHER, Cast
from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.identity.profiles import Profiles
from personsearch.retrieval import Example
from personsearch.retrieval.arrays import Floats, Ids

UNCONFIRMED = 0.999  # the most that anything but the user's word can reach


@dataclass(frozen=True)
class Evidence:
    """What the user has said. `marks` are by what they judge: `face`, `voice`, or `clip` for one that does not say."""

    examples: Sequence[Example] = ()
    marks: Mapping[str, Mapping[int, bool]] = field(default_factory=dict)

    def clips(self, about: str, relevant: bool) -> Ids:
        return np.array([clip for clip, mark in self.marks.get(about, {}).items() if mark == relevant], np.intp)

    def renumbered(self, number: Callable[[Ids], Ids]) -> "Evidence":
        """With other numbers for the clips."""
        marks = {
            about: dict(zip(number(np.fromiter(said, np.intp)).tolist(), said.values(), strict=True))
            for about, said in self.marks.items()
        }
        return Evidence(self.examples, marks)


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds, float) / 2))


class Presence:
    """`score` has, for the face and for the voice, the probability by clip that it is the person's."""

    def __init__(self, seen: Observations, cast: Cast, evidence: Evidence, parameters: Parameters) -> None:
        self.seen, self.cast, self.evidence, self.parameters = seen, cast, evidence, parameters
        self.calibrations, self.clips = cast.calibrations, np.arange(len(seen))
        self._near: Presence | None = None
        self.yes = {name: seen.distinct(name, evidence.clips(name, True)) for name in cast.profiles}
        self.no = {name: seen.distinct(name, evidence.clips(name, False)) for name in cast.profiles}
        given = {name: seen.of_examples(name, evidence.examples) + self._marked(name) for name in cast.profiles}
        self.given = {name: profiles for name, profiles in given.items() if len(profiles)}
        self.direct = {name: self._against(name, seen.profiles[name]) for name in self.given}
        self.kept = {name: self._not_rejected(name) for name in cast.profiles}
        self.chance = self._chances()
        self.score = {name: self._score(name) for name in cast.profiles}

    def widened(self, clips: Ids, whole: Observations) -> "Presence":
        """Where these were only the `clips` of `whole`: with `score`, `no` and `evidence` by the whole's clip ids."""
        wide = copy.copy(self)
        wide._near, wide.clips, wide.seen, wide.evidence = self, clips, whole, self.evidence.renumbered(clips.take)
        del wide.yes, wide.direct, wide.kept  # which go by place among `clips`, and are `near`'s alone
        wide.no = {name: clips[ids] for name, ids in self.no.items()}
        wide.score = {name: np.where(whole.unit[name] < 0, np.nan, 0) for name in self.score}
        for name, score in self.score.items():
            wide.score[name][clips] = score
        return wide

    @property
    def near(self) -> "Presence":
        """Of the `clips` that were judged, by their places in that list."""
        return self._near or self

    def _marked(self, name: str) -> Profiles:
        """The confirmed faces or voices, pooled by person, so that a thousand marks cost no more than one."""
        people, group = np.unique(self.cast.known(name)[self.yes[name]], return_inverse=True)
        return self.seen.profiles[name][self.yes[name]].pooled(group, len(people))

    def _against(self, name: str, profiles: Profiles) -> Floats:
        """The evidence of all that is given, or of the nearest part of it, less what luck gives the nearest."""
        given = self.given[name]
        options = given + given.pooled() if len(given) > 1 else given
        luck = np.log(len(given), dtype=np.float32) * (np.arange(len(options)) < len(options) - 1)
        best = self.calibrations[name].strongest(profiles, options, luck)
        # Where the people here are taken for each other, a stranger who is like them may be too.
        return np.asarray(best / (1 + self.cast.confusion[name] / self.cast.luck))

    def _not_rejected(self, name: str) -> Floats:
        """By clip, the chance that the face or voice is not that of someone who was marked no."""
        profiles, no, kept = self.seen.profiles[name], self.no[name], np.ones(len(self.seen))
        if len(no):
            ours = self.direct.get(name, np.zeros(len(self.seen)))
            # A no to what matches the examples beyond doubt says little of anything else.
            theirs = self.calibrations[name].strongest(profiles, profiles[no], ours[no].clip(0) / 2)
            at_stake = (ours >= 0) | (self.cast.person[name] >= 0)
            kept = np.where(at_stake, sigmoid(np.logaddexp(ours, self.cast.luck) - theirs), kept)
            kept[np.isin(self.seen.unit[name], self.seen.unit[name][no])] = 0
        return kept

    def _chances(self) -> Floats:
        """For each person of the cast, the probability that they are the one, or another part of them."""
        cast, count = self.cast, len(self.cast.size)
        evidence = {name: self._against(name, cast.profiles[name]) for name in self.given}
        comparable = np.any([np.zeros(count), *(cast.profiles[name].weight for name in self.given)], axis=0)
        if not comparable.any():
            return np.zeros(count)
        if len(evidence) == 2:  # a voice can be laid over any face, so it neither outweighs one nor undoes one
            least = -np.inf if self._paired() else 0
            bounded = evidence["voice"].clip(least, cast.luck + self.parameters.strictness)
            evidence["voice"] = np.where(cast.profiles["face"].weight > 0, bounded, evidence["voice"])
        standing = np.min([self._standing(name) for name in self.given], axis=0)
        log_odds = sum(evidence.values()) + np.log(cast.size) / 2 - cast.luck + np.log(standing + 1e-30)
        log_odds = np.where(comparable, log_odds, -np.inf)
        first = np.exp(log_odds - np.logaddexp.reduce(np.append(log_odds, 0)))
        best, again = int(first.argmax()), np.full(count, -cast.luck)
        for name, people in cast.profiles.items():  # the best and the examples each have one voice
            with_best = cast.calibrations[name].evidence(people, people[[best]])[:, 0]
            again += (with_best + evidence.get(name, 0)) / (1 + (name in evidence and people.weight[best] > 0))
        chance = first + (1 - first) * first[best] * sigmoid(again) * standing * (np.arange(count) != best)
        for name, clips in self.yes.items():  # a yes binds its person, unless their other modality is a stranger's
            sure = cast.known(name)[clips]
            sure = sure[sure >= 0]
            other = evidence[OTHER[name]][sure] if OTHER[name] in evidence else np.zeros(len(sure))
            chance[sure] = np.maximum(chance[sure], sigmoid(other + cast.luck))
        return np.asarray(chance)

    def _paired(self) -> bool:
        """Whether any example or mark gave a face and a voice together."""
        clips = np.intersect1d(self.evidence.clips("face", True), self.evidence.clips("voice", True))
        return bool(len(clips)) or any(OTHER.keys() <= example.vectors.keys() for example in self.evidence.examples)

    def _standing(self, name: str) -> Floats:
        """By person: 1 until most of their faces or voices have gone with a no, and 0 when all have."""
        who, count = self.cast.known(name) + 1, len(self.cast.size) + 1
        rejected = np.bincount(who, 1 - self.kept[name], count) / np.bincount(who, minlength=count).clip(1)
        return np.asarray((3 - 3 * rejected[1:]).clip(0, 1) ** 2)

    def _score(self, name: str) -> Floats:
        cast, unit, kept = self.cast, self.seen.unit[name], self.kept[name]
        certainty, other = cast.certainty[name], OTHER[name]
        score = certainty * np.append(self.chance, 0)[cast.person[name]]
        if name in self.given:
            # Whatever is in no group may each be one more stranger.
            strangers = math.exp(cast.luck) + self.seen.profiles[name].square @ (1 - certainty)
            alone = self.direct[name] - math.log(strangers)
            score += (1 - certainty) * sigmoid(alone)
            if len(self.yes[name]):  # a yes reaches its lookalikes, wherever the grouping put them
                reach = alone - self.parameters.strictness
                # What has a person of its own, who has no yes, must be more like the yes than like them.
                placed = (cast.known(name) >= 0) & ~np.isin(cast.person[name], cast.person[name][self.yes[name]])
                rows = np.flatnonzero(placed & (reach > -5))
                own = self.seen.profiles[name].against_rest(rows, cast.profiles[name], cast.person[name][rows])
                reach[rows] -= self.calibrations[name].weigh(*own).clip(0)
                score = np.maximum(score, sigmoid(reach))
        else:  # it is the person's only by way of the other modality, and stands or falls as a whole
            score *= np.append(self._standing(name), 0)[cast.person[name]]
        if other in self.given and (name == "voice" or name not in self.given):
            # A voice goes with the face that it was taken for; the rejected clip itself has said what it means.
            follows = (cast.person[name] == cast.person[other]) & ~np.isin(
                unit, unit[self.no[other]] if name in self.given else []
            )
            kept = kept * np.where(follows, self.kept[other], 1)
        score = np.where(np.isin(unit, unit[self.yes[name]]), 1, score * kept).clip(max=UNCONFIRMED)
        score[self.evidence.clips("clip", False)] = 0
        score[self.evidence.clips(name, False)] = 0
        score[self.evidence.clips(name, True)] = 1
        return np.asarray(np.where(unit >= 0, score, np.nan))

    @cached_property
    def either(self) -> Floats:
        """By clip, the probability that the person is in it. NaN if it has neither a face nor a voice."""
        return reduce(np.fmax, self.score.values(), np.full(len(self.seen), np.nan))

    @cached_property
    def likeness(self) -> dict[str, Floats]:
        """By clip, the evidence of all that is now known of the person: the examples, and what was found."""
        likeness, found = {}, np.flatnonzero(self.chance > 0.5)
        for name, people in self.cast.profiles.items():
            known = people[found].pooled()
            known = (known + self.given[name].pooled()).pooled() if name in self.given else known
            likeness[name] = self.calibrations[name].evidence(self.seen.profiles[name], known)[:, 0]
        return likeness
