"""Tables in, plotly figures out. Retitle one with `update_layout(title_text=...)`, and save it with `write_html`."""

from personsearch.figures.people import companions, totals
from personsearch.figures.recordings import bic, timeline
from personsearch.figures.retrieval import (
    check,
    effort,
    fusion_rules,
    history,
    learners,
    page_size,
    precision_recall,
    recall,
    rounds,
    sweep,
    worst_queries,
)
from personsearch.figures.tables import latex
from personsearch.figures.verification import det, opinions

__all__ = [
    "bic",
    "check",
    "companions",
    "det",
    "effort",
    "fusion_rules",
    "history",
    "latex",
    "learners",
    "opinions",
    "page_size",
    "precision_recall",
    "recall",
    "rounds",
    "sweep",
    "timeline",
    "totals",
    "worst_queries",
]
