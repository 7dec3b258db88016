"""Whether one person is seen, and whether they are heard, in each clip."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from personsearch.identity.cast import NOBODY, Cast
from personsearch.identity.evidence import Evidence
from personsearch.identity.judgement import Judgement
from personsearch.identity.observations import Observations
from personsearch.identity.parameters import Parameters
from personsearch.retrieval.arrays import Floats, Ids, Mask

BROUGHT_UP = 0.1  # the score of a voice from which it may be why its clip was shown


@dataclass(frozen=True)
class Presence:
    """The `judgement` of the `judged` clips, laid out over all of a collection's. The person is in no other.

    `of_others` has the clips whose face, and those whose voice, is known to be someone else's.
    """

    observations: Observations
    judged: Ids
    judgement: Judgement
    of_others: Mapping[str, Ids] = field(default_factory=dict)

    @cached_property
    def score(self) -> dict[str, Floats]:
        """For the face and for the voice, the probability by clip that it is the person's. NaN where there is none."""
        scores = {name: np.where(self.observations.piece[name] < 0, np.nan, 0) for name in self.judgement.score}
        for name, score in self.judgement.score.items():
            scores[name][self.judged] = score
            scores[name][self.of_others.get(name, [])] *= 0
        return scores

    @property
    def is_mostly_anothers(self) -> bool:
        """Whether most of what matches the person is known to be someone else's."""
        matching = sum(np.count_nonzero(score >= 0.5) for score in self.judgement.score.values())
        left = sum(np.count_nonzero(score >= 0.5) for score in self.score.values())
        return bool(2 * left < matching)

    def direct(self, name: str, clips: Ids) -> Floats:
        """For these judged clips, the evidence of the examples for their own face or voice. 0 if there is none."""
        direct = self.judgement.direct.get(name)
        return np.zeros(len(clips)) if direct is None else direct[np.searchsorted(self.judged, clips)]

    @cached_property
    def either(self) -> Floats:
        """By clip, the probability that the person is in it."""
        return reduce(np.fmax, self.score.values(), np.full(len(self.observations), np.nan))

    @cached_property
    def evidence(self) -> Evidence:
        """What was said, with each mark on a whole clip also as one on the face or the voice that it meant."""
        return self.judgement.evidence.renumbered(self.judged.take)

    @property
    def no(self) -> dict[str, Ids]:
        """A clip for each track, and for each turn, that was rejected."""
        return {name: self.judged[clips] for name, clips in self.judgement.no.items()}


def judge(observations: Observations, cast: Cast, evidence: Evidence, parameters: Parameters) -> Judgement:
    """The judgement, once it is settled what each mark on a whole clip means: its face, its voice or both."""
    yes, no = evidence.clips("clip", True), evidence.clips("clip", False)
    two_people = _may_be_two_people(observations, cast)
    for name in observations.profiles:
        evidence = evidence.having(name, yes[~two_people[yes]], True).having(name, no[~two_people[no]], False)
    yes, no = yes[two_people[yes]], no[two_people[no]]

    knows_the_person = evidence.examples or any(len(evidence.clips(name, True)) for name in observations.profiles)
    if len(yes) and not knows_the_person:
        shown = cast.known("face")[yes] == _most_common(cast, yes)
        evidence, yes = evidence.having("face", yes[shown], True), yes[~shown]
    if len(yes) or len(no):
        # A mark means the face, which is what a tile shows, unless it is the voice that brought the clip up.
        score = Judgement(observations, cast, evidence, parameters).score
        by_voice = (score["voice"][yes] > score["face"][yes]) & (score["voice"][yes] > BROUGHT_UP)
        evidence = evidence.having("voice", yes[by_voice], True).having("face", yes[~by_voice], True)
        # A no to the other face of a two-shot leaves the turn that the person's own face shares.
        turn, is_seen = observations.piece["voice"], score["face"] >= 0.5
        is_seen[no] = False
        evidence = evidence.having("face", no, False).having("voice", no[~np.isin(turn[no], turn[is_seen])], False)
    return Judgement(observations, cast, evidence, parameters)


def _may_be_two_people(observations: Observations, cast: Cast) -> Mask:
    """By clip, whether it has a face and a voice that need not be one person's."""
    if len(observations.profiles) < 2:
        return np.zeros(len(observations), bool)
    face, voice, staging = cast.known("face"), cast.known("voice"), observations.staging
    has_both = (observations.piece["face"] >= 0) & (observations.piece["voice"] >= 0)
    return np.asarray(has_both & ~staging["is_whole_recording"] & ((face != voice) | (face == NOBODY)))


def _most_common(cast: Cast, clips: Ids) -> int:
    """The person whom most of these clips have in common. Of equals, one who is seen."""
    seen, heard = (np.bincount(cast.known(name)[clips] + 1, minlength=len(cast) + 1)[1:] for name in ("face", "voice"))
    return int(np.lexsort([seen, seen + heard])[-1]) if (seen + heard).any() else NOBODY
