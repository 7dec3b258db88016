"""From what was said of one person to where they are, and to a ranking."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from personsearch.features.queries import Query
from personsearch.identity import Evidence, Presence
from personsearch.identity.identifier import Identifier
from personsearch.people.marks import Said, Verdict
from personsearch.retrieval import Example, Ranking, Settings, Space


@dataclass(frozen=True)
class Reading:
    """A collection under one feature set and one choice of settings."""

    identifier: Identifier
    features: str
    settings: Settings

    @property
    def space(self) -> Space:
        return self.identifier.descriptors.space(self.features, self.settings)

    def comparable(self, queries: Iterable[Query]) -> list[Example]:
        """Stored descriptions as vectors. Those that other models made are left out."""
        usable = (
            query
            for query in queries
            if self.features != "modern" or query.models == self.identifier.descriptors.models
        )
        return [self._vectors(query) for query in usable]

    def examples(self, said: Said) -> list[int | Example]:
        """As retrieval takes them."""
        examples: list[int | Example] = []
        for example in said.examples:
            if isinstance(example, int):
                examples.append(example)
            else:  # one that was just given, and cannot be compared, is an error
                examples += self.comparable([example]) if said.person else [self._vectors(example)]
        return [*examples, *self.comparable(said.confirmed)]

    def needs_paper_features(self, said: Said) -> bool:
        """Whether all that is known of a saved person was described before the present models were in use."""
        return self.features == "modern" and bool(said.examples) and not (self.examples(said) or said.marked(True))

    def presence(self, said: Said, modality: str = "both") -> Presence:
        """Where the person would be if nobody else were saved."""
        examples, space = self.examples(said), self.space
        marks: dict[str, dict[int, bool]] = {about: {} for about in Verdict._fields}
        for clip, verdict in said.verdicts.items():
            for about, relevant in verdict.words.items():
                marks[about][clip] = relevant
        marks["clip"] |= dict.fromkeys(said.example_clips, True)
        outside = [example for example in examples if isinstance(example, Example)]
        evidence = Evidence(outside, marks, self.comparable(said.rejected))
        modalities = list(space.modalities) if modality == "both" else [modality]
        return self.identifier.identities(space).presence(evidence, modalities)

    def ranking(self, said: Said, modality: str) -> Ranking:
        counterexamples = self.comparable(said.rejected)
        ranker = self.identifier.ranker(self.space, self.examples(said), modality, self.settings, counterexamples)
        relevant, irrelevant = (
            np.setdiff1d(np.array(said.marked(word), np.intp), ranker.query_ids) for word in (True, False)
        )
        details = {clip: verdict.words for clip, verdict in said.verdicts.items() if verdict.words.keys() != {"clip"}}
        return ranker.rank(relevant, irrelevant, details)

    def _vectors(self, query: Query) -> Example:
        return self.identifier.descriptors.example(query, self.features, self.settings)
