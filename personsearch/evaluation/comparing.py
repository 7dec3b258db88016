"""Whether one system beats another, and whether one group of people is served worse. People are the unit of both."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import overload

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.evaluation.intervals import ends, interval, last_round, resampled_means
from personsearch.evaluation.provenance import stamped
from personsearch.retrieval.arrays import Floats

MEASURES = ("ap", "nar", "recall")
FLIPS = 9999  # of signs, at random, where there are too many people to try all


@dataclass(frozen=True)
class Comparison:
    """The mean of the first setting minus the second, query by query, with its interval and the test's `p`."""

    difference: float
    low: float
    high: float
    p: float

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    def __str__(self) -> str:
        return f"{self.difference:+z.3f} (95% interval {self.low:+z.3f} to {self.high:+z.3f}, {spell_p(self.p)})"


def spell_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


@overload
def compare(first: pd.DataFrame, second: pd.DataFrame, measure: str = "ap") -> Comparison: ...
@overload
def compare(first: Mapping[str, pd.DataFrame], second: str | None = None, measure: str = "ap") -> pd.DataFrame: ...
def compare(
    first: pd.DataFrame | Mapping[str, pd.DataFrame], second: pd.DataFrame | str | None = None, measure: str = "ap"
) -> Comparison | pd.DataFrame:
    """A paired comparison of two results of `Experiment.runs`, each at its last round, on their shared queries.

    `measure` is ap, nar or recall. The result is the `first` less the `second`, with a 95% interval over people. Its
    `p` is that of a two-sided permutation test, which swaps the two results of whole people.

    `first` may also hold several results by name. Then all pairs are compared, or each with the one that `second`
    names. That gives a table, whose `p_corrected` allows for the number of comparisons by Holm's method.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> runs = {name: experiment.runs(name, queries=experiment.queries[:24]) for name in ("face", "voice", "both")}
    >>> ps.evaluation.compare(runs["face"], runs["voice"]).difference > 0
    True
    >>> list(ps.evaluation.compare(runs, "voice").columns)
    ['first', 'second', 'difference', 'low', 'high', 'p', 'p_corrected', 'measure']
    """
    check_choice("measure", measure, MEASURES)
    if isinstance(first, pd.DataFrame) and isinstance(second, pd.DataFrame):
        return _paired(first, second, measure)
    if not isinstance(first, Mapping) or len(first) < 2 or isinstance(second, pd.DataFrame):
        raise InputError('Give two results of Experiment.runs, or several by name, as in {"a": runs, "b": others}.')

    pairs = list(combinations(first, 2))
    if second is not None:
        check_choice("baseline", second, first)
        pairs = [(name, second) for name in first if name != second]
    rows = [
        {"first": one, "second": other} | asdict(_paired(first[one], first[other], measure)) for one, other in pairs
    ]
    table = pd.DataFrame(rows)
    return stamped(table.assign(p_corrected=holm(table["p"].to_numpy()), measure=measure), *first.values())


def _paired(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Comparison:
    pairs = last_round(first).merge(last_round(second), on=["query", "person"], suffixes=("_first", "_second"))
    differences = (pairs[f"{measure}_first"] - pairs[f"{measure}_second"]).dropna()
    if differences.empty:
        raise InputError("The two results have no query in common, so they cannot be paired.")
    people = pairs["person"][differences.index]
    low, high = interval(differences, people)
    by_person = differences.groupby(people).sum().to_numpy(float)
    return Comparison(float(differences.mean()), float(low), float(high), sign_flip_test(by_person))


def sign_flip_test(differences: Floats) -> float:
    """The probability of a sum so far from 0, if each of these `differences` could as well have had the other sign."""
    count = len(differences)
    if 2**count <= FLIPS + 1:
        is_flipped = (np.arange(2**count)[:, None] >> np.arange(count)) & 1  # every combination
    else:
        is_flipped = np.random.default_rng(0).integers(2, size=(FLIPS + 1, count), dtype=np.int8)
        is_flipped[0] = 0  # what was observed is one of them
    sums = np.abs(differences.sum() - 2 * (is_flipped @ differences))
    return float(np.mean((sums >= sums[0]) | np.isclose(sums, sums[0])))


def holm(p: Floats) -> Floats:
    """Holm's correction: the smallest of n values counts n times, the next n - 1 times, and so on."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)


def by_group(runs: pd.DataFrame, groups: "pd.Series[str]", measure: str = "ap") -> pd.DataFrame:
    """The `measure` of `runs` at the last round, for each group of queries, the best group first.

    `groups` has a value by clip id, such as a column of `collection.labels`. `gap` is a group's mean less that of all
    other queries. Both have 95% intervals over people, which are left out if one side has only one person.

    >>> experiment = ps.evaluation.Experiment(collection, "strict", settings=ps.Settings(rounds=0))
    >>> list(ps.evaluation.by_group(experiment.runs("voice"), collection.labels["session"]).columns)
    ['group', 'ap', 'ap_low', 'ap_high', 'gap', 'gap_low', 'gap_high', 'queries', 'people']
    """
    check_choice("measure", measure, MEASURES)
    rows = last_round(runs)
    rows = rows.assign(group=rows["query"].map(pd.Series(groups))).dropna(subset=["group", measure])
    if rows["group"].nunique() < 2:
        raise InputError("The queries must fall into at least two groups. Give a group by clip id.")

    lines = []
    for group, own in rows.groupby("group"):
        is_own = (rows["group"] == group).to_numpy()
        others = rows[~is_own]
        # One draw of people serves both sides, since a person may have queries on both.
        own_means, other_means = (resampled_means(rows[measure], rows["person"], side) for side in (is_own, ~is_own))
        people = own["person"].nunique()
        low, high = ends(own_means) if people > 1 else (np.nan, np.nan)
        gap_low, gap_high = (
            ends(own_means - other_means) if min(people, others["person"].nunique()) > 1 else (np.nan,) * 2
        )
        line = {"group": group, measure: own[measure].mean(), f"{measure}_low": low, f"{measure}_high": high}
        line |= {"gap": own[measure].mean() - others[measure].mean(), "gap_low": gap_low, "gap_high": gap_high}
        lines.append(line | {"queries": len(own), "people": people})
    table = pd.DataFrame(lines).sort_values(measure, ascending=measure == "nar", ignore_index=True)
    return stamped(table, runs)
