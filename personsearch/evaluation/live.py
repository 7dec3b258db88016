"""Scores of a search that a person is doing, for the curves beside it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.evaluation.measures import average_precision, normalized_average_rank
from personsearch.evaluation.simulation import scored_order
from personsearch.evaluation.truth import PROTOCOLS
from personsearch.retrieval import Ranking
from personsearch.retrieval.arrays import Ids, Mask

if TYPE_CHECKING:
    from personsearch.search import Search


def answers(search: "Search") -> Mask | None:
    """Which clips are labelled as the query's person; None if no query is a labelled clip.

    >>> int(ps.evaluation.answers(collection.search(0)).sum())
    10
    """
    person = search.collection.clips["person"]
    known = person.iloc[_query_ids(search)].dropna()
    return None if known.empty else person.eq(known.iloc[0]).fillna(False).to_numpy(bool)


def simulated_marks(search: "Search", ids: Iterable[int]) -> tuple[list[int], list[int]]:
    """The relevant and the irrelevant among `ids`, as the paper's user would mark them.

    >>> search = collection.search(0)
    >>> search.mark(*ps.evaluation.simulated_marks(search, search.page(10).index))
    >>> len(search.marks)
    10
    """
    relevant, clips = answers(search), [int(clip) for clip in ids]
    if relevant is None:
        raise InputError("The simulated user needs a query that is a labelled clip of the collection.")
    return [clip for clip in clips if relevant[clip]], [clip for clip in clips if not relevant[clip]]


def history(search: "Search", protocol: str = "paper") -> pd.DataFrame:
    """The search's marks replayed under its present settings and a `protocol`, with a row for each round and modality.

    The columns are round, modality, learning, ap, nar, viewed, found and time. `viewed` counts the clips shown so far,
    and `time` is when the round was marked, in seconds since the epoch; round 0 has none.

    Rows with `learning` False are the control of `strict`, which pages on through the first ranking. Where AP
    has no meaning (no label, or no other clip of the person), there are no columns ap and nar, there is one row
    a round, and `found` counts the clips marked relevant.

    >>> search = collection.search(0)
    >>> search.mark(*ps.evaluation.simulated_marks(search, search.page(10).index))
    >>> ps.evaluation.history(search).query("modality == 'both'")["viewed"].tolist()
    [0, 10]
    """
    check_choice("protocol", protocol, PROTOCOLS)
    relevant, states = answers(search), [search.marks_after(count) for count in range(len(search.rounds) + 1)]
    pages: list[Sequence[int]] = [step.shown for step in search.rounds]
    times = [np.nan, *(step.time for step in search.rounds)]
    others = np.ones(len(search.space), bool)
    others[_query_ids(search)] = False
    if relevant is None or not (relevant & others).any():
        viewed: set[int] = set()
        counts = []
        for number, (marks, page) in enumerate(zip(states, [(), *pages], strict=True)):
            viewed.update(page)
            counts.append((number, search.modality, True, len(viewed.union(marks)), sum(marks.values()), times[number]))
        return pd.DataFrame(counts, columns=["round", "modality", "learning", "viewed", "found", "time"])

    modalities = dict.fromkeys([*search.space.modalities, "both", search.modality])
    rankings = {modality: search.replay(modality) for modality in modalities}
    shown = _shown_by_round(search, states, pages, rankings[search.modality], others)
    strict = protocol == "strict"
    counted = others if strict else np.ones_like(others)
    rows = []
    for modality, by_round in rankings.items():
        if not by_round[-1].comparable and modality != search.modality:
            continue
        first = scored_order(by_round[0].order, counted, shown[0])
        for number, (ranking, seen) in enumerate(zip(by_round, shown, strict=True)):
            cases = [(True, scored_order(ranking.order, counted, seen if strict else shown[0]), seen)]
            cases += [(False, first, first[: len(seen)])] * strict
            for learning, order, clips in cases:
                scores = average_precision(relevant[order]), normalized_average_rank(relevant[order])
                rows.append(
                    (number, modality, learning, *scores, len(clips), int(relevant[clips].sum()), times[number])
                )
    return pd.DataFrame(rows, columns=["round", "modality", "learning", "ap", "nar", "viewed", "found", "time"])


def _query_ids(search: "Search") -> list[int]:
    return [query for query in search.queries if isinstance(query, int)]


def _shown_by_round(
    search: "Search", states: list[dict[int, bool]], pages: list[Sequence[int]], rankings: list[Ranking], others: Mask
) -> list[Ids]:
    """The clips seen by the end of each round, in the order in which they came.

    Where a round's page is not on record, someone who marks its eighth clip has seen the seven before it, marked or
    not. Counting only the marked ones would reward marking nothing but hits.
    """
    shown, unseen = [np.empty(0, np.intp)], others.copy()
    for marks, page, ranking in zip(states[1:], pages, rankings, strict=False):
        offered = ranking.select(len(unseen), unseen, search.settings.selection)
        places = np.flatnonzero(np.isin(offered, list(marks)))
        if len(page):
            new = np.array([clip for clip in dict.fromkeys([*page, *offered[places]]) if unseen[clip]], np.intp)
        else:
            new = offered[: places[-1] + 1] if len(places) and places[-1] < search.settings.page else offered[places]
        unseen[new] = False
        shown.append(np.concatenate([shown[-1], new]))
    return shown
