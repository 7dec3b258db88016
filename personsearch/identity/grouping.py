"""Finding the people of a collection: link the most alike, merge on all evidence, and judge each piece again."""

import numpy as np

from personsearch import sizes
from personsearch.identity.assigning import reassigned
from personsearch.identity.cast import NEW, NOBODY, PERSON, Cast
from personsearch.identity.crowds import divided_crowds
from personsearch.identity.groups import Groups, Pieces
from personsearch.identity.linkage import link
from personsearch.identity.merging import merged
from personsearch.identity.observations import Observations
from personsearch.identity.pairing import is_checked, pairing, with_loose_voices_apart
from personsearch.identity.parameters import Parameters
from personsearch.progress import track
from personsearch.retrieval.arrays import Floats

PASSES = 3
SURE = 0.95  # the certainty from which a piece of a large collection stays with its person, and is not judged again
AGREEMENT = 20.0  # nats that the clips of a person must be able to expect together, with features of unknown worth


def find_cast(observations: Observations, parameters: Parameters, start: Cast | None = None) -> Cast:
    """The people of `start` stand, and only the clips that it has as NEW are linked."""
    groups, passes = _linked(observations, parameters, start), 1 if start else PASSES
    settled = _settled(_certainty_in(start, groups)) if start else None
    is_crowd = np.zeros(0, bool)
    for number in track(range(1, passes + 1), "Finding the people", passes):
        groups = merged(groups)
        if not observations.neural:
            groups = _without_the_unconvincing(groups)
        elif number == passes:
            groups, is_crowd = divided_crowds(groups)
        groups = reassigned(groups, None if is_crowd.any() else settled)
        if len(observations) > sizes.JUDGED_AGAIN:
            settled = _settled(groups.certainty)
    groups = with_loose_voices_apart(groups)

    people = np.zeros(groups.count, PERSON)
    people["pairing"], people["is_checked"] = pairing(groups), is_checked(groups)
    if is_crowd.any():
        people["is_crowd"][np.setdiff1d(groups.member["face"][is_crowd], NOBODY)] = True
    person = {name: pieces.by_clip(groups.likeliest[name], NOBODY) for name, pieces in groups.pieces.items()}
    certainty = {name: pieces.by_clip(groups.certainty[name], 0) for name, pieces in groups.pieces.items()}
    return Cast.of(observations, person, certainty, people)


def _certainty_in(start: Cast, groups: Groups) -> dict[str, Floats]:
    """By piece of the `groups`. It is 0 for one that is new or nobody's."""
    by_clip = {name: start.certainty[name] * (start.person[name] >= 0) for name in groups.pieces}
    return {name: by_clip[name][pieces.clip] for name, pieces in groups.pieces.items()}


def _settled(certainty: dict[str, Floats]) -> dict[str, Floats]:
    """The same, with NaN for the pieces that are still in doubt."""
    return {name: np.where(values >= SURE, values, np.nan) for name, values in certainty.items()}


def _linked(observations: Observations, parameters: Parameters, start: Cast | None) -> Groups:
    pieces = {name: Pieces.of(observations, name) for name in observations.profiles}
    member, count = {}, len(start) if start else 0
    for name, own in pieces.items():
        before = start.known(name)[own.clip] if start else np.full(len(own), NEW)
        linked = link(own, before == NEW, observations.calibrations[name], parameters)
        member[name] = np.select([before != NEW, linked != NOBODY], [before, count + linked], NOBODY)
        count += int(linked.max(initial=NOBODY)) + 1
    return Groups(observations, parameters, pieces, member)


def _without_the_unconvincing(groups: Groups) -> Groups:
    """An encoder vouches for a single face. With other features, a person takes several clips that agree."""
    calibrations = groups.observations.calibrations
    expected = sum(calibrations[name].distinctness(each) * each.weight for name, each in groups.profiles.items())
    return groups.moved(np.where(expected > AGREEMENT, np.arange(groups.count), NOBODY))
