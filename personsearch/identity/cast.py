"""The people who were inferred from a collection, before the user has said anything."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from personsearch.identity.encoders import Records
from personsearch.identity.observations import Observations
from personsearch.identity.profiles import Profiles
from personsearch.retrieval.arrays import Floats, Ids, Mask

NOBODY, NEW = -1, -2  # in no group; and not yet grouped
OTHER = {"face": "voice", "voice": "face"}
IN_CROWD = 0.7  # how far a match counts among people whom the encoders cannot tell apart

PERSON = np.dtype(
    [
        ("pairing", "<f8"),  # the probability that their voice is that of their face
        ("is_checked", "?"),  # whether lips or a second file bear that out
        ("is_crowd", "?"),  # whether they are one of many whom the encoders cannot tell apart
    ]
)


@dataclass(frozen=True)
class Cast:
    """Every dict has an entry for the face, the voice or both."""

    person: dict[str, Ids]  # by clip: whose its face, or its voice, most likely is
    certainty: dict[str, Floats]  # by clip: the probability of that
    people: Records  # a PERSON for each
    profiles: dict[str, Profiles]  # by person
    in_one_frame: Ids  # (2, pairs) of people, each pair both ways round

    @classmethod
    def of(
        cls, observations: Observations, person: dict[str, Ids], certainty: dict[str, Floats], people: Records
    ) -> "Cast":
        """With what follows from these."""
        known = {name: np.where(certainty[name] >= 0.5, person[name], NOBODY) for name in person}
        profiles = {}
        for name, each in observations.profiles.items():
            once = observations.first_clips(name)
            profiles[name] = each.pooled(known[name][once], len(people), once)
        pairs = known["face"][observations.in_one_frame()] if "face" in known else np.empty((2, 0), np.intp)
        return cls(person, certainty, people, profiles, pairs[:, (pairs >= 0).all(axis=0)])

    def __len__(self) -> int:
        return len(self.people)

    def spread(self, places: Ids, clips: int) -> "Cast":
        """Over so many `clips`, of which its own are at `places`. Whoever is in the others is in no group."""
        person = {name: np.full(clips, NOBODY) for name in self.person}
        certainty: dict[str, Floats] = {name: np.zeros(clips) for name in self.person}
        for name in self.person:
            person[name][places], certainty[name][places] = self.person[name], self.certainty[name]
        return replace(self, person=person, certainty=certainty)

    @cached_property
    def size(self) -> Floats:
        """By person, the tracks and turns that they have, counted by their reliability."""
        return sum((profiles.weight for profiles in self.profiles.values()), np.zeros(len(self)))

    def known(self, name: str) -> Ids:
        """By clip, whose the face or the voice is, if that is more likely than not."""
        return np.where(self.certainty[name] >= 0.5, self.person[name], NOBODY)

    def has(self, name: str) -> Mask:
        """By person, whether they have a face, or a voice."""
        return self.profiles[name].present if name in self.profiles else np.zeros(len(self), bool)

    def in_crowd(self, name: str) -> Mask:
        """By clip, whether the face or the voice is likeliest that of someone in a crowd."""
        return np.asarray(np.append(self.people["is_crowd"], False)[self.person[name]])

    def score(self, name: str) -> Floats:
        """By clip, the probability that the face or the voice is its person's. A person with a face is that face."""
        pairing = np.append(self.people["pairing"], 0)[self.person[name]] if name == "voice" else 1
        return np.asarray(self.certainty[name] * pairing * np.where(self.in_crowd(name), IN_CROWD, 1))

    def in_one_frame_with(self, person: int) -> Ids:
        one, other = self.in_one_frame
        return np.unique(other[one == person])
