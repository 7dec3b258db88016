"""The saved people as one collection sees them: what was said of each, where each is, and everyone's gallery."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from personsearch.features.descriptors import Descriptors
from personsearch.features.queries import Query
from personsearch.identity import Identities, Presence
from personsearch.identity.identifier import Identifier
from personsearch.identity.priors import STRICTNESS
from personsearch.indexing.store.contents import Contents
from personsearch.people.evidence import Reading
from personsearch.people.gallery import Gallery
from personsearch.people.ownership import Claim, Ownership
from personsearch.people.placing import Placing
from personsearch.people.record import Mark, Person, Record
from personsearch.retrieval import Settings


@dataclass
class _Known:
    """What has been worked out under one feature set."""

    claims: dict[str, tuple[list[Mark], Claim]] = field(default_factory=dict)  # by person, with the marks behind each
    gallery: Gallery | None = None
    revision: str | None = None  # of the log, when the gallery was made


class Saved:
    """`features` is a feature set, or None for the collection's default."""

    def __init__(self, identifier: Identifier) -> None:
        self.identifier, self.contents, self.descriptors = identifier, identifier.contents, identifier.descriptors
        self.record = Record(self.contents.database)
        self.placing = Placing(self.record, identifier)
        self._known: dict[str, _Known] = {}

    @classmethod
    def of(cls, contents: Contents) -> "Saved":
        return cls(Identifier(Descriptors(contents)))

    def reading(self, features: str | None = None) -> Reading:
        return Reading(self.identifier, self.descriptors.choose(features), Settings())

    def identities(self, features: str | None = None) -> Identities:
        return self.identifier.identities(self.reading(features).space)

    def claim(self, person: Person, features: str | None = None) -> Claim:
        """It is worked out again only when the person's marks have changed."""
        reading = self.reading(features)
        claims = self._known.setdefault(reading.features, _Known()).claims
        with self.contents.database.transaction(write=False):
            marks = self.record.marks(person.id)
            if person.id in claims and claims[person.id][0] == marks:
                return claims[person.id][1]
            said, latest_yes = self.placing.said(person.id), self.placing.latest_yes(person.id)
        if reading.needs_paper_features(said):
            reading = self.reading("paper")
        claim = Claim(reading.presence(said), self.identities(features).observations.piece, latest_yes)
        claims[person.id] = marks, claim
        return claim

    def claim_of_search(self, presence: Presence, person: str | None, features: str) -> Claim:
        """A search has a modality and settings of its own, and marks that a read-only index does not take."""
        latest_yes = self.placing.latest_yes(person) if person else {}
        return Claim(presence, self.identities(features).observations.piece, latest_yes)

    def without_others(self, presence: Presence, person: str, features: str) -> Presence:
        """A saved person's presence, less the tracks and turns that other saved people own."""
        people = self.record.people()
        ids = [each.id for each in people]
        if person not in ids or len(ids) == 1:
            return presence
        own = self.claim_of_search(presence, person, features)
        claims = [own if each.id == person else self.claim(each, features) for each in people]
        return Ownership(claims).presence(ids.index(person))

    def presences(self) -> dict[str, Presence]:
        """By id, where each saved person is. It needs no gallery."""
        people = self.record.people()
        ownership = Ownership([self.claim(person) for person in people])
        return {person.id: ownership.presence(number) for number, person in enumerate(people)}

    def gallery(self, features: str | None = None) -> Gallery:
        known = self._known.setdefault(self.descriptors.choose(features), _Known())
        # Reading takes no lock for the long work, so it starts over if another process changes the people meanwhile.
        while known.gallery is None or known.revision != self.record.log.revision:
            revision, people, labels = self.record.log.revision, self.record.people(), self.record.labels()
            ownership = Ownership([self.claim(person, features) for person in people])
            unsaved = known.gallery.unsaved if known.gallery else Gallery(self.contents, self.identities(features))
            known.gallery = unsaved.having(people, ownership, labels) if people or labels else unsaved
            known.revision = revision
            known.claims = {person.id: known.claims[person.id] for person in people}
        return known.gallery

    def resembling(self, query: Query, pieces: pd.DataFrame, features: str | None = None) -> list[str]:
        """Which of a description's face and voice are surely those of whoever has these rows of a gallery's pieces."""
        identities, examples = self.identities(features), self.reading(features).comparable([query])
        observations, least = identities.observations, np.log(identities.parameters.strangers) + STRICTNESS
        alike = []
        for about, own in pieces.groupby("about") if examples else ():
            name = str(about)
            person = observations.profiles[name][own["clip"].to_numpy()].pooled()
            if observations.calibrations[name].strongest(observations.of_examples(name, examples), person)[0] > least:
                alike.append(name)
        return alike

    def hashes(self, clips: Iterable[int]) -> set[str]:
        """Of the files of these clips."""
        return set(self.contents.files["hash"].to_numpy()[self.contents.file[np.fromiter(clips, np.intp)]])
