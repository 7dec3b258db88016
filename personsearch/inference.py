"""What follows from a record of marks: where the person is, and the ranking."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from personsearch.clips import Clips
from personsearch.identity import Evidence, Presence
from personsearch.identity.ranking import ranked
from personsearch.mark_record import MarkRecord, recall
from personsearch.marks import Verdict
from personsearch.retrieval import Example, Ranker, Ranking, Settings, resolve


@dataclass(frozen=True)
class Inference:
    """For one feature set under one choice of settings. A search and the replay of its rounds both go through it."""

    clips: Clips
    features: str
    settings: Settings

    @classmethod
    def for_saved(
        cls, clips: Clips, name: str, record: MarkRecord, features: str | None, settings: Settings
    ) -> tuple[Self, MarkRecord]:
        """For the person of that name, with `record` joined by what the index has of them."""
        inference = cls(clips, clips.descriptors.choose(features), settings)
        record = recall(record, clips, clips.people.find(name))
        if (
            features is None
            and inference.features == "modern"
            and not (inference.examples(record) or record.marked(True))
        ):
            warnings.warn(
                f"{name} was saved before these models were in use, so this search uses the paper's features. "
                "Mark a clip of them, and the next search uses the modern ones.",
                stacklevel=4,
            )
            return replace(inference, features="paper"), record
        return inference, record

    def examples(self, record: MarkRecord) -> list[int | Example]:
        descriptors = self.clips.descriptors
        return [
            query if isinstance(query, int) else descriptors.example(query, self.features, self.settings)
            for query in record.queries
            if isinstance(query, int)
            or record.person is None
            or self.features != "modern"
            or query.models == descriptors.models
        ]

    def presence(self, record: MarkRecord, modality: str) -> Presence:
        examples, space = self.examples(record), self.clips.space(self.features, self.settings)
        marks = {
            about: {clip: mark for clip, verdict in record.verdicts.items() if (mark := verdict[at]) is not None}
            for at, about in enumerate(Verdict._fields)
        }
        marks["clip"] |= {query: True for query in examples if isinstance(query, int)}
        evidence = Evidence([example for example in examples if isinstance(example, Example)], marks)
        modalities = list(space.modalities) if modality == "both" else [modality]
        return self.clips.descriptors.identities(space).presence(evidence, modalities)

    def ranking(self, record: MarkRecord, modality: str) -> tuple[Ranking, Presence | None]:
        """With the presence that adaptive fusion took, if that is the rule."""
        examples, space = self.examples(record), self.clips.space(self.features, self.settings)
        settings = resolve(self.settings, space)
        if settings.learner == "none" and examples:
            record = MarkRecord(tuple(record.queries), person=record.person)
        verdicts, queries = record.verdicts, set(record.query_clips)
        yes, no = (np.array(sorted(set(record.marked(mark)) - queries), np.intp) for mark in (True, False))
        # Each modality learns only from the marks that were about it. Adaptive fusion can tell which those are.
        judged = self.presence(record, modality) if settings.fusion == "adaptive" else None
        partial = [clip for clip, (whole, face, voice) in verdicts.items() if whole is None and face != voice]
        unjudged = dict.fromkeys(space.modalities, np.array(sorted(set(partial) - queries), np.intp))
        for name in ("face", "voice"):
            said = {
                clip: verdict.clip if getattr(verdict, name) is None else getattr(verdict, name)
                for clip, verdict in verdicts.items()
            }
            said = dict(judged.evidence.marks.get(name, {})) if judged else said
            unjudged[name] = np.array([clip for clip in verdicts if said.get(clip) != verdicts[clip].relevant], np.intp)
        adaptive = (lambda _, __, z, *marks: ranked(judged, z)) if judged else None
        return Ranker(space, examples, modality, self.settings, unjudged, adaptive).rank(yes, no), judged
