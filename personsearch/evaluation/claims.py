"""The conclusions of Goldmann et al., each tested on the collection at hand."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from personsearch.errors import InputError
from personsearch.evaluation.experiment import TABLE_ONE_LEARNERS, Experiment, Queries
from personsearch.evaluation.intervals import last_round
from personsearch.evaluation.provenance import stamped
from personsearch.evaluation.reports import PAGE_SIZES, by_fusion, by_page_size
from personsearch.progress import Progress
from personsearch.retrieval import RULES

NAMES = {"none": "QBE", "gaussian": "Gaussian", "svm": "SVM"}
PAPER_RULES = {"none": "sum", "gaussian": "product", "svm": "sum"}  # the fusion rule said to suit each learner best
CONVERGED = 0.01  # the most that AP may change in the last round
MATTERS_LITTLE = 0.15  # the most that AP may differ between sizes of the page


class Finding(NamedTuple):
    """One of the paper's conclusions, whether it holds here, and the figures that say so."""

    finding: str
    holds: bool
    evidence: str


def findings(experiment: Experiment, queries: Queries = None, progress: Progress | None = None) -> pd.DataFrame:
    """Columns finding, holds and evidence. All are about mean AP, as printed: to three decimals.

    `queries` are the clip ids to start from, if not all.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.findings(experiment, queries=[0])["finding"][0]
    'SVM > Gaussian > QBE (both)'
    """
    if experiment.settings.rounds < 1:
        raise InputError("The paper's findings are about feedback, so they need at least one round.")
    queries = experiment.chosen(queries)
    rounds = experiment.as_published().table(learner=TABLE_ONE_LEARNERS, queries=queries, progress=progress).round(3)
    final = last_round(rounds).pivot(index="modality", columns="learner", values="ap")
    rows = list(_order_of_learners(final))
    if len(final) > 2:  # a row for "both", and for two modalities or more
        rows += _both_beat_either(final)
        rows += _best_rules(by_fusion(experiment, list(RULES), queries, progress).round(3))
    rows.append(_convergence(rounds))
    rows.append(_page_size(by_page_size(experiment, PAGE_SIZES, queries, progress).round(3)))
    table = pd.DataFrame(rows, columns=["finding", "holds", "evidence"])
    return stamped(table.assign(protocol=experiment.protocol), rounds)


def _order_of_learners(final: pd.DataFrame) -> Iterator[Finding]:
    for modality, ap in final.iterrows():
        evidence = ", ".join(f"{NAMES[name]} {ap[name]:.3f}" for name in ("svm", "gaussian", "none"))
        yield Finding(f"SVM > Gaussian > QBE ({modality})", bool(ap["svm"] > ap["gaussian"] > ap["none"]), evidence)


def _both_beat_either(final: pd.DataFrame) -> Iterator[Finding]:
    for learner, name in NAMES.items():
        ap = final[learner]
        alone = ap.drop("both")
        evidence = ", ".join(f"{modality} {ap[modality]:.3f}" for modality in ("both", *alone.index))
        yield Finding(f"Both modalities beat either ({name})", bool(ap["both"] > alone.max()), evidence)


def _best_rules(fusions: pd.DataFrame) -> Iterator[Finding]:
    for learner, rule in PAPER_RULES.items():
        ap = fusions[fusions["learner"] == learner].set_index("fusion")["ap"]
        evidence = ", ".join(f"{name} {value:.3f}" for name, value in ap.items())
        yield Finding(f"No rule beats the {rule} ({NAMES[learner]})", bool(ap[rule] >= ap.max()), evidence)


def _convergence(rounds: pd.DataFrame) -> Finding:
    last = rounds["round"].max()
    ap = rounds.pivot(index=["modality", "learner"], columns="round", values="ap")
    holds, evidence = _largest((ap[last] - ap[last - 1]).abs(), CONVERGED)
    return Finding(f"Round {last - 1} is within {CONVERGED} of round {last}", holds, evidence)


def _page_size(sizes: pd.DataFrame) -> Finding:
    ap = sizes.groupby(["modality", "learner"])["ap"]
    holds, evidence = _largest(ap.max() - ap.min(), MATTERS_LITTLE)
    return Finding(
        f"Pages of {PAGE_SIZES[0]} to {PAGE_SIZES[-1]} clips differ by at most {MATTERS_LITTLE}", holds, evidence
    )


def _largest(gaps: "pd.Series[float]", limit: float) -> tuple[bool, str]:
    """Whether all the gaps in AP, by modality and learner, are within `limit`; and the largest of them in words."""
    gaps = gaps.round(3)
    modality, learner = gaps.index[int(gaps.argmax())]
    within = f"{(gaps <= limit).sum()} of {len(gaps)} cases are within it"
    return bool(gaps.max() <= limit), f"at most {gaps.max():.3f} ({NAMES[learner]}, {modality}); {within}"
