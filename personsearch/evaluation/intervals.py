"""Means over queries, with 95% intervals from resampling people: one person's queries are not independent."""

from functools import lru_cache

import numpy as np
import pandas as pd

from personsearch.evaluation.provenance import stamped
from personsearch.retrieval.arrays import Floats, Mask

RESAMPLES = 1000
TAIL = 0.025  # the share of the resamples beyond each end of a 95% interval


def interval(values: "pd.Series[float]", people: "pd.Series[str]") -> Floats:
    """The percentile bootstrap's low and high end for the mean of `values`."""
    return ends(resampled_means(values, people, np.ones(len(values), bool)))


def resampled_means(values: "pd.Series[float]", people: "pd.Series[str]", counted: Mask) -> Floats:
    """For each resample of all the `people`, the mean of the `counted` values. NaN if it has drawn none of them."""
    person = pd.factorize(people)[0]
    sums = np.bincount(person, values * counted)  # (people,)
    counts = np.bincount(person, counted)  # (people,)
    drawn = _times_drawn(len(counts))  # (resamples, people)
    with np.errstate(invalid="ignore"):
        return np.asarray((drawn @ sums) / (drawn @ counts))


def ends(resamples: Floats) -> Floats:
    ordered = np.sort(resamples[~np.isnan(resamples)])
    beyond = int(TAIL * len(ordered))
    return ordered[[beyond, -1 - beyond]]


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
    plain = pd.DataFrame(dict(runs))  # without its provenance, which pandas would copy at every step
    for round_number, group in plain.groupby("round"):
        row: dict[str, object] = {"round": round_number}
        for measure in ("ap", "nar"):
            low, high = interval(group[measure], group["person"])
            row |= {measure: group[measure].mean(), f"{measure}_low": low, f"{measure}_high": high}
        for column in ("viewed", "found", "recall"):
            row[column] = group[column].mean()
        row["queries"] = len(group)
        rows.append(row)
    return stamped(pd.DataFrame(rows), runs)


def last_round(rows: pd.DataFrame) -> pd.DataFrame:
    """Those `rows` of a table whose column `round` is the highest.

    >>> ps.evaluation.last_round(ps.evaluate(collection, rounds=1, learner="svm", queries=[0]))["round"].tolist()
    [1, 1, 1]
    """
    return rows[rows["round"].eq(rows["round"].max())]
