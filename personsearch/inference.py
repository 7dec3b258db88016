"""From what was said of a person to a ranking."""

import numpy as np

from personsearch.identity import Presence
from personsearch.identity.ranking import ranked
from personsearch.people.evidence import Reading
from personsearch.people.marks import Said
from personsearch.retrieval import Ranker, Ranking, resolve


def rank(reading: Reading, said: Said, modality: str) -> tuple[Ranking, Presence | None]:
    """With the presence that adaptive fusion took, if that is the rule. A search and its replay both go through it."""
    examples, space = reading.examples(said), reading.space
    settings = resolve(reading.settings, space)
    if settings.learner == "none" and examples:
        said = Said(tuple(said.examples), person=said.person)
    verdicts, queries = said.verdicts, set(said.example_clips)
    yes, no = (np.array(sorted(set(said.marked(mark)) - queries), np.intp) for mark in (True, False))
    # Each modality learns only from the marks that were about it. Adaptive fusion can tell which those are.
    judged = reading.presence(said, modality) if settings.fusion == "adaptive" else None
    partial = [clip for clip, (whole, face, voice) in verdicts.items() if whole is None and face != voice]
    unjudged = dict.fromkeys(space.modalities, np.array(sorted(set(partial) - queries), np.intp))
    for name in ("face", "voice"):
        words = {clip: verdict.words.get(name, verdict.clip) for clip, verdict in verdicts.items()}
        words = dict(judged.evidence.marks.get(name, {})) if judged else words
        unjudged[name] = np.array([clip for clip in verdicts if words.get(clip) != verdicts[clip].relevant], np.intp)
    adaptive = (lambda _, __, z, *marks: ranked(judged, z)) if judged else None
    return Ranker(space, examples, modality, reading.settings, unjudged, adaptive).rank(yes, no), judged
