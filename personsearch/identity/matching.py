"""Which people of the cast a search's examples are of."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from personsearch.identity.calibration import Calibration
from personsearch.identity.cast import Cast
from personsearch.identity.cohorts import owed_to_room
from personsearch.identity.parameters import Parameters
from personsearch.identity.priors import STRICTNESS, added_up, odds_anywhere, one_sitting, sigmoid
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats


@dataclass(frozen=True)
class Matcher:
    """Every result has a probability for each person of the `cast`."""

    cast: Cast
    calibrations: Mapping[str, Calibration]
    parameters: Parameters

    def is_the_one(self, evidence: Mapping[str, Floats], weight: Floats) -> Floats:
        """That the `evidence` is of them, against all the others and against "not here". `weight` scales each prior."""
        cast = self.cast
        is_comparable = np.any([np.zeros(len(cast), bool), *map(cast.has, evidence)], axis=0)
        log_prior = np.log(odds_anywhere(cast.size, self.parameters) * weight + 1e-30)
        log_odds = np.where(is_comparable, log_prior + added_up(evidence, cast.has("face")), -np.inf)
        # The odds of 1 stand for all who are unlikely, so those who happen to be here must not add to them.
        is_rival = log_odds > 0
        log_total = np.logaddexp.reduce(np.append(log_odds[is_rival], 0))
        return np.asarray(np.exp(log_odds - np.where(is_rival, log_total, np.logaddexp(log_total, log_odds))))

    def is_part_of(self, best: int, given: Mapping[str, Profiles]) -> Floats:
        """That they are the same as `best`, now that what is `given` counts as that person's too."""
        cast, sitting, evidence = self.cast, one_sitting(self.cast.profiles), {}
        has_face, is_checked = cast.has("face"), cast.people["is_checked"]
        # A voice with an unchecked face was parted from its turns elsewhere. Then their likeness is no room's.
        were_parted = (has_face != has_face[best]) & ~(is_checked & is_checked[best])
        same_room = (sitting * sitting[best] * ~were_parted)[:, None]
        for name, people in cast.profiles.items():
            can_vouch = is_checked[best] or name in given  # an unchecked half must not spread
            known = people[[best] if can_vouch else []]
            known = known + given[name].pooled() if name in given else known
            known = replace(known, weight=known.reliability).pooled()  # as equals: the group may be all one sitting
            evidence[name] = self.calibrations[name].evidence(people.all_pairs(known), same_room)[:, 0]
            if name in given:
                evidence[name] -= owed_to_room(cast, self.calibrations, name, given[name].pooled())

        two_faces = has_face & has_face[best]
        log_prior = np.log(odds_anywhere(cast.size[[best]], self.parameters)) - STRICTNESS * two_faces
        log_odds = log_prior + added_up(evidence, has_face)
        log_odds[cast.in_one_frame_with(best)] += np.log(self.parameters.mirrors)
        log_odds[cast.people["is_crowd"]] = log_odds[best] = -np.inf
        return sigmoid(log_odds)
