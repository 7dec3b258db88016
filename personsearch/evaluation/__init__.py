"""Measures, simulated users and experiments. This is the only part of a search that reads labels."""

from personsearch.evaluation.calibrating import calibrate
from personsearch.evaluation.claims import findings
from personsearch.evaluation.comparing import Comparison, by_group, compare
from personsearch.evaluation.experiment import Experiment, evaluate
from personsearch.evaluation.intervals import last_round, summarise
from personsearch.evaluation.live import answers, history, simulated_marks
from personsearch.evaluation.measures import average_precision, normalized_average_rank
from personsearch.evaluation.provenance import with_provenance
from personsearch.evaluation.reports import (
    PAPER_TABLE_ONE,
    by_fusion,
    by_page_size,
    effort,
    precision_recall,
    table_one,
    worst_queries,
)
from personsearch.evaluation.simulation import User
from personsearch.evaluation.trec import trec_qrels, trec_run
from personsearch.evaluation.truth import PROTOCOLS
from personsearch.evaluation.tuning import Sweep, refine, sweep, tune

__all__ = [
    "PAPER_TABLE_ONE",
    "PROTOCOLS",
    "Comparison",
    "Experiment",
    "Sweep",
    "User",
    "answers",
    "average_precision",
    "by_fusion",
    "by_group",
    "by_page_size",
    "calibrate",
    "compare",
    "effort",
    "evaluate",
    "findings",
    "history",
    "last_round",
    "normalized_average_rank",
    "precision_recall",
    "refine",
    "simulated_marks",
    "summarise",
    "sweep",
    "table_one",
    "trec_qrels",
    "trec_run",
    "tune",
    "with_provenance",
    "worst_queries",
]
