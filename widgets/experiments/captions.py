"""How results of experiments are drawn and captioned, wherever they appear."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from personsearch.evaluation import Comparison, Experiment
from personsearch.evaluation.tuning import FIRST_SAMPLE

from ..common.chart import Axis, Line
from ..common.chart_marks import Colour

ROUND = Axis("Round", integer=True)
AP = Axis("AP", range=(0, 1))
LEARNER_COLOURS: dict[str, Colour] = {"none": "muted", "gaussian": 5, "svm": "accent", "rocchio": 6, "reweight": 7}


def samples(experiment: Experiment, first: int = FIRST_SAMPLE) -> Iterator[list[int]]:
    """Ever more of the queries, and at last all: something to look at soon, and no search simulated twice."""
    queries, size = experiment.chosen(None), first
    while size * 2 < len(queries):
        yield queries[:size]
        size *= 3
    yield queries


def caption(experiment: Experiment, count: int) -> str:
    """The conditions, and whether the figure rests on `count` queries or on all."""
    total = len(experiment.queries)
    queries = f"all {total} queries" if count == total else f"first {count} of {total} queries"
    return f"{experiment.label} · {experiment.features or experiment.collection.features} features · {queries}"


def curve(rows: pd.DataFrame, label: str, colour: Colour, measure: str = "ap", x: str = "round", **style: Any) -> Line:
    """A measure of summarised rows, with its interval as a band if it has one."""
    band = (rows[f"{measure}_low"], rows[f"{measure}_high"]) if f"{measure}_low" in rows else None
    return Line(rows[x], rows[measure], label, colour, band=band, **style)


def control(rows: pd.DataFrame, measure: str = "ap", x: str = "round") -> Sequence[Line]:
    """The curve of no learning, which only rows of the strict protocol have."""
    if f"control_{measure}" not in rows:
        return []
    return [curve(rows, "No learning", "muted", f"control_{measure}", x, dash="dashed", markers=False)]


def span(low: float, high: float) -> str:
    return f"{low:.3f} to {high:.3f}"


def verdict(comparison: Comparison) -> str:
    """What a paired difference in AP allows one to say."""
    if not comparison.clear:
        return "no clear difference"
    return "better" if comparison.difference > 0 else "worse"


def remarks(experiment: Experiment) -> str:
    """Where the collection is too small for the settings, and what is done about it."""
    settings, clips, notes = experiment.settings, len(experiment.collection), []
    if experiment.skipped:
        notes.append(
            f"{experiment.skipped} of the {clips} clips cannot be queries: no label, or no other clip to find."
        )
    if settings.page >= clips:
        notes.append(f"A page of {settings.page} shows all {clips} clips at once, which leaves nothing to find.")
    space = experiment.space(settings)
    if space.kind == "paper" and "face" in experiment.modalities():
        kept = space.modalities["face"].values.shape[1]
        if kept < settings.dimensions:
            notes.append(f"These faces give only {kept} eigenfaces, not {settings.dimensions}, so all {kept} are used.")
    return "\n".join(notes)
