"""One person's examples and marks, weighed against the cast and against every track and turn."""

from functools import cached_property, reduce

import numpy as np

from personsearch.identity.cast import IN_CROWD, NOBODY, OTHER, Cast
from personsearch.identity.cohorts import owed_to_room
from personsearch.identity.evidence import Evidence
from personsearch.identity.matching import Matcher
from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.identity.priors import STRICTNESS, logit, sigmoid
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats, Ids

UNCONFIRMED = 0.999  # the most that anything but the user's word can reach
OUT_OF_REACH = -5.0  # log odds too low to be worth a closer look
TOLERATED = 2 / 3  # the share of a group that can be rejected before the rest of it is doubted


class Judgement:
    """`score` has, for the face and for the voice, the probability by clip that it is the person's.

    The steps towards it are kept too. Each dict has an entry for the face, the voice or both.

    given:        the examples, and what was confirmed; only for the modalities that have any
    direct:       by clip, the evidence of those for its own track or turn
    not_rejected: by clip, the probability that it is not someone who was marked no
    chance:       by person of the cast, the probability that they are the one, or a part of them
    """

    def __init__(self, observations: Observations, cast: Cast, evidence: Evidence, parameters: Parameters) -> None:
        self.observations, self.cast, self.evidence, self.parameters = observations, cast, evidence, parameters
        self._log_strangers = float(np.log(parameters.strangers))
        names = list(cast.profiles)
        self.yes = {name: observations.distinct(name, evidence.clips(name, True)) for name in names}
        self.no = {name: observations.distinct(name, evidence.clips(name, False)) for name in names}
        self._examples = {name: observations.of_examples(name, evidence.examples) for name in names}
        given = {name: examples[examples.present] + self._confirmed(name) for name, examples in self._examples.items()}
        self.given = {name: profiles for name, profiles in given.items() if len(profiles)}
        self.direct = {name: self._evidence_for(name, observations.profiles[name]) for name in self.given}
        self._for_people = {name: self._evidence_for_people(name) for name in self.given}
        self.not_rejected = {name: self._not_rejected(name) for name in names}
        self.chance = self._chances()
        self.score = {name: self._score(name) for name in names}

    @cached_property
    def either(self) -> Floats:
        """By clip, the probability that the person is in it. NaN if it has neither a face nor a voice."""
        return reduce(np.fmax, self.score.values(), np.full(len(self.observations), np.nan))

    @cached_property
    def likeness(self) -> dict[str, Floats]:
        """By clip, the evidence of all that is now known of the person: what is given, and who was found."""
        likeness, found = {}, np.flatnonzero(self.chance > 0.5)
        for name, people in self.cast.profiles.items():
            known = people[found] + self.given[name] if name in self.given else people[found]
            pairs = self.observations.profiles[name].all_pairs(known.pooled())
            likeness[name] = self.observations.calibrations[name].evidence(pairs)[:, 0]
        return likeness

    @property
    def matches_crowd(self) -> bool:
        """Whether the person may be among people whom the encoders cannot tell apart."""
        return bool(self.chance[self.cast.people["is_crowd"]].sum() >= 0.5)

    def _confirmed(self, name: str) -> Profiles:
        """The confirmed faces or voices, pooled by person, so that a thousand marks cost no more than one."""
        people, group = np.unique(self.cast.known(name)[self.yes[name]], return_inverse=True)
        return self.observations.profiles[name][self.yes[name]].pooled(group, len(people))

    def _evidence_for(self, name: str, profiles: Profiles) -> Floats:
        """That of all that is given, or of the nearest part of it less what luck gives the nearest of so many."""
        given, calibration = self.given[name], self.observations.calibrations[name]
        if len(given) == 1:
            return calibration.strongest(profiles, given)
        handicap = np.append(np.full(len(given), np.log(len(given))), 0).astype(np.float32)
        return calibration.strongest(profiles, given + given.pooled(), handicap)

    def _evidence_for_people(self, name: str) -> Floats:
        """That of each person as a whole, or of their most alike face or voice, less what luck gives the best of many.

        A portrait may be like the one frontal shot of someone who is otherwise seen in the dark.
        """
        people, person = self.cast.profiles[name], self.cast.known(name)
        best_member = np.full(len(self.cast) + 1, -np.inf, np.float32)
        np.maximum.at(best_member, person, self.direct[name].astype(np.float32))
        by_member = best_member[:-1] - np.log(people.weight.clip(1)) - STRICTNESS
        evidence = np.maximum(self._evidence_for(name, people), by_member)
        return np.asarray(evidence - self._owed_to_room(name, self.given[name]))

    def _owed_to_room(self, name: str, given: Profiles) -> Floats:
        return owed_to_room(self.cast, self.observations.calibrations, name, given.pooled())

    def _not_rejected(self, name: str) -> Floats:
        """A no takes out whatever is more like it than like the examples."""
        profiles, no, piece = self.observations.profiles[name], self.no[name], self.observations.piece[name]
        counterexamples = self.observations.of_examples(name, self.evidence.counterexamples)
        rejected = profiles[no] + counterexamples[counterexamples.present]
        if not len(rejected):
            return np.ones(len(piece))
        ours = self.direct.get(name, np.zeros(len(piece)))
        # A no to what matches the examples beyond doubt says little of anything else.
        handicap = self._evidence_for(name, rejected).clip(0) / 2 if name in self.given else 0.0
        theirs = self.observations.calibrations[name].strongest(profiles, rejected, handicap)
        could_be_found = (ours >= 0) | (self.cast.person[name] != NOBODY)
        not_rejected = np.where(could_be_found, sigmoid(np.logaddexp(ours, self._log_strangers) - theirs), 1)
        return np.where(np.isin(piece, piece[no]), 0, not_rejected)

    def _standing(self, name: str) -> Floats:
        """By person: 1 until most of their faces or voices have gone with a no, and 0 when all have."""
        grouped = self.cast.known(name) != NOBODY
        person, count = self.cast.known(name)[grouped], len(self.cast)
        rejected = np.bincount(person, 1 - self.not_rejected[name][grouped], count)
        share_rejected = rejected / np.bincount(person, minlength=count).clip(1)
        return np.asarray(np.interp(share_rejected, [TOLERATED, 1], [1, 0]) ** 2)

    def _chances(self) -> Floats:
        cast, evidence = self.cast, dict(self._for_people)
        if not evidence or not len(cast):
            return np.zeros(len(cast))
        if len(evidence) == 2 and not self.evidence.pairs_face_and_voice:
            # A voice that was confirmed apart from the face may be all that is wrong with the person's group.
            evidence["voice"] = np.where(cast.has("face"), evidence["voice"].clip(0), evidence["voice"])
        standing = np.min([self._standing(name) for name in self.given], axis=0)
        matcher = Matcher(cast, self.observations.calibrations, self.parameters)
        chance = matcher.is_the_one(evidence, standing)
        best = int(chance.argmax())
        chance += (1 - chance) * chance[best] * standing * matcher.is_part_of(best, self.given)
        count = len(self.evidence.examples)
        if count > 1 or any(map(len, self.yes.values())):  # they may show the person young and old, in two groups
            for row in range(count):
                chance = np.maximum(chance, matcher.is_the_one(self._evidence_of_example(row), standing / count))
        for name in self.yes:
            # A yes makes its whole group the person, unless the group's other modality is clearly a stranger's.
            other = evidence.get(OTHER[name], np.zeros(len(cast)))
            chance = np.maximum(chance, self._holds_a_yes(name, chance) * sigmoid(other + self._log_strangers))
        return np.asarray(chance)

    def _holds_a_yes(self, name: str, chance: Floats) -> Floats:
        """By person, the probability that a confirmed face or voice is truly theirs, given their `chance` without it.

        A blurred face may have been put into a stranger's group. Then a yes to it is no yes to the stranger.
        """
        group, certainty = self.cast.known(name)[self.yes[name]], self.cast.certainty[name][self.yes[name]]
        all_misplaced = np.ones(len(self.cast))
        np.multiply.at(all_misplaced, group[group != NOBODY], 1 - certainty[group != NOBODY])
        prior = chance.clip(1 / self.parameters.strangers)  # someone may look quite different in another group
        placed_rightly = prior * (1 - all_misplaced)
        return np.asarray(placed_rightly / (placed_rightly + (1 - prior) * all_misplaced + 1e-12))

    def _evidence_of_example(self, row: int) -> dict[str, Floats]:
        """By person, for each modality that this one example has."""
        return {
            name: self.observations.calibrations[name].strongest(self.cast.profiles[name], examples[[row]])
            - self._owed_to_room(name, examples[[row]])
            for name, examples in self._examples.items()
            if examples.present[row]
        }

    def _score(self, name: str) -> Floats:
        cast, piece, other = self.cast, self.observations.piece[name], OTHER[name]
        chance = self.chance
        if other in self.given:  # the group may have been found by its other half, to which this one may not belong
            own_match = self._for_people.get(name, np.zeros(len(cast))).clip(0)
            chance = chance * sigmoid(logit(cast.people["pairing"]) + own_match)
        if name not in self.given:  # with nothing of its own to go by, it stands or falls as a whole
            chance = chance * self._standing(name)
        score = cast.certainty[name] * np.append(chance, 0)[cast.person[name]]
        on_its_own = score
        if name in self.given:
            on_its_own = score + (1 - cast.certainty[name]) * sigmoid(self.direct[name] - self._log_strangers)
        if len(self.yes[name]):
            on_its_own = np.maximum(on_its_own, self._reach_of_yes(name))
        score = np.where(cast.in_crowd(name), IN_CROWD * score, on_its_own)  # where all look alike, a likeness is none

        score *= self.not_rejected[name]
        if other in self.given and (name == "voice" or name not in self.given):
            # A voice goes with the face that it was taken for. A rejected clip itself has said what it means.
            has_spoken = np.isin(piece, piece[self.no[other]]) & (name in self.given)
            follows = (cast.person[name] == cast.person[other]) & ~has_spoken
            score *= np.where(follows, self.not_rejected[other], 1)

        score[np.isin(piece, piece[self.yes[name]])] = UNCONFIRMED
        score = score.clip(max=UNCONFIRMED)
        score[self.evidence.clips("clip", False)] = 0
        score[self.evidence.clips(name, False)] = 0
        score[self.evidence.clips(name, True)] = 1
        return np.asarray(np.where(piece >= 0, score, np.nan))

    def _reach_of_yes(self, name: str) -> Floats:
        """By clip: a yes reaches its lookalikes in other groups, if they are more like it than like their own."""
        cast, person = self.cast, self.cast.person[name]
        log_odds = self.direct[name] - self._log_strangers - STRICTNESS
        in_other_group = (cast.known(name) != NOBODY) & ~np.isin(person, cast.known(name)[self.yes[name]])
        rows: Ids = np.flatnonzero(in_other_group & (log_odds > OUT_OF_REACH))
        with_own = self.observations.profiles[name].against_rest(rows, cast.profiles[name], person[rows], True)
        log_odds[rows] -= self.observations.calibrations[name].evidence(with_own).clip(0)
        return sigmoid(log_odds)
