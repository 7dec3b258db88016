"""Means over queries, with 95% intervals from resampling people: one person's queries are not independent."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats

RESAMPLES = 1000
TAIL = RESAMPLES // 40  # resamples beyond each end of a 95% interval: 2.5% of them


def interval(values: "pd.Series[float]", people: "pd.Series[str]") -> Floats:
    """The percentile bootstrap's low and high end for the mean of `values`."""
    person = pd.factorize(people)[0]
    sums = np.bincount(person, values)  # (people,)
    counts = np.bincount(person)  # (people,)
    drawn = _times_drawn(len(counts))  # (resamples, people)
    means = np.sort((drawn @ sums) / (drawn @ counts))
    return means[[TAIL, -1 - TAIL]]


@lru_cache(maxsize=2)
def _times_drawn(people: int) -> Floats:
    """How often each person (column) is in each resample (row)."""
    return np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES).astype(np.float64)


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each round of `Experiment.runs`: the means over its queries, and the intervals of AP and NAR.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.summarise(experiment.runs(queries=range(6)))["queries"].tolist()
    [6, 6]
    """
    rows = []
    for round_number, group in runs.groupby("round"):
        row: dict[str, object] = {"round": round_number}
        for measure in ("ap", "nar"):
            low, high = interval(group[measure], group["person"])
            row |= {measure: group[measure].mean(), f"{measure}_low": low, f"{measure}_high": high}
        for column in ("viewed", "found", "recall"):
            row[column] = group[column].mean()
        row["queries"] = len(group)
        rows.append(row)
    return pd.DataFrame(rows)


def last_round(rows: pd.DataFrame) -> pd.DataFrame:
    """Those `rows` of a table whose column `round` is the highest.

    >>> ps.evaluation.last_round(ps.evaluate(collection, rounds=1, learner="svm", queries=[0]))["round"].tolist()
    [1, 1, 1]
    """
    return rows[rows["round"].eq(rows["round"].max())]


@dataclass(frozen=True)
class Comparison:
    """The mean of the first setting minus the second, query by query, with its interval."""

    difference: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    def __str__(self) -> str:
        return f"{self.difference:+z.3f} (95% interval {self.low:+z.3f} to {self.high:+z.3f})"


def compare(first: pd.DataFrame, second: pd.DataFrame, measure: str = "ap") -> Comparison:
    """A paired comparison of two results of `Experiment.runs`, each at its last round, on their shared queries.

    `measure` is ap, nar or recall. The result is the first less the second, with a 95% interval over people.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> face, voice = (experiment.runs(modality, queries=experiment.queries[:24]) for modality in ("face", "voice"))
    >>> ps.evaluation.compare(face, voice).difference > 0
    True
    """
    check_choice("measure", measure, ("ap", "nar", "recall"))
    pairs = last_round(first).merge(last_round(second), on=["query", "person"], suffixes=("_first", "_second"))
    if pairs.empty:
        raise InputError("The two results have no query in common, so they cannot be paired.")
    differences = pairs[f"{measure}_first"] - pairs[f"{measure}_second"]
    low, high = interval(differences, pairs["person"])
    return Comparison(float(differences.mean()), float(low), float(high))
