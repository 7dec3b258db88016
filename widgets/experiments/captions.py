"""How results of experiments are sampled and captioned, wherever they appear."""

import math
from collections.abc import Iterator

from personsearch.evaluation import Comparison, Experiment
from personsearch.evaluation.experiment import SAMPLE


def samples(experiment: Experiment, first: int = SAMPLE) -> Iterator[list[int]]:
    """Ever more of the queries, and at last all: something to look at soon, and no search simulated twice."""
    queries = experiment.chosen(None)
    size = first
    while size * 2 < len(queries):
        yield queries[:size]
        size *= 3
    yield queries


def caption(experiment: Experiment, count: int) -> str:
    """The conditions, and whether the figure rests on `count` queries or on all."""
    total = len(experiment.queries)
    queries = f"all {total} queries" if count == total else f"first {count} of {total} queries"
    return f"{experiment.label} · {experiment.features} features · {queries}"


def span(low: float, high: float) -> str:
    return "too few people" if math.isnan(low) else f"{low:z.3f} to {high:z.3f}"


def verdict(comparison: Comparison) -> str:
    """What a paired difference in AP allows one to say."""
    if not comparison.clear:
        return "no clear difference"
    return "better" if comparison.difference > 0 else "worse"


def remarks(experiment: Experiment) -> str:
    """Where the collection is too small for the settings, and what is done about it."""
    settings = experiment.settings
    clips = len(experiment.collection)
    notes = []
    if experiment.skipped:
        notes.append(
            f"{experiment.skipped} of the {clips} clips cannot be queries: no label, or no other clip to find."
        )
    if settings.page >= clips:
        notes.append(f"A page of {settings.page} shows all {clips} clips at once, which leaves nothing to find.")
    space = experiment.space(settings)
    if space.kind == "paper" and "face" in experiment.modalities():
        kept = space.modalities["face"].values.shape[1]
        asked = settings.face_dimensions
        if kept < asked:
            notes.append(f"These faces give only {kept} eigenfaces, not {asked}, so all {kept} are used.")
    return "\n".join(notes)
