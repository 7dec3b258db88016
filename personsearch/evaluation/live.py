"""Scores of a search that a person is doing, for the curves beside it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.evaluation.measures import average_precision, normalized_average_rank
from personsearch.evaluation.simulation import scored_order
from personsearch.retrieval import Ranking
from personsearch.retrieval.arrays import NO_IDS, Ids, Mask

if TYPE_CHECKING:
    from personsearch.search import Search

LIVE_PROTOCOLS = ("paper", "strict")  # nothing is held out from a person's own search


class _HistoryRow(NamedTuple):
    round: int
    modality: str
    learning: bool
    ap: float
    nar: float
    viewed: int
    found: int
    time: float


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
    relevant = answers(search)
    clips = [int(clip) for clip in ids]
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
    check_choice("protocol", protocol, LIVE_PROTOCOLS)
    relevant = answers(search)
    is_not_query = ~search.left_out
    is_not_query[_query_ids(search)] = False
    if relevant is None or not (relevant & is_not_query).any():
        return _counts_by_round(search)

    modalities = dict.fromkeys([*search.space.modalities, "both", search.modality])
    rankings = {modality: search.replay(modality) for modality in modalities}
    shown_by_round = _shown_by_round(search, rankings[search.modality], is_not_query)
    times = _times(search)
    strict = protocol == "strict"
    counted = is_not_query if strict else ~search.left_out

    rows = []
    for modality, by_round in rankings.items():
        if not by_round[-1].comparable and modality != search.modality:
            continue
        first_order = scored_order(by_round[0].order, counted, NO_IDS)
        for number, (ranking, shown) in enumerate(zip(by_round, shown_by_round, strict=True)):
            order = scored_order(ranking.order, counted, fixed=shown if strict else NO_IDS)
            rows.append(_scored_row(number, modality, relevant[order], relevant[shown], times[number], learning=True))
            if strict:  # the control views as many clips, from the top of the first ranking
                hits = relevant[first_order]
                rows.append(_scored_row(number, modality, hits, hits[: len(shown)], times[number], learning=False))
    return pd.DataFrame(rows, columns=list(_HistoryRow._fields))


def _scored_row(number: int, modality: str, ranked: Mask, viewed: Mask, time: float, *, learning: bool) -> _HistoryRow:
    """`ranked` says which places of the ranking hold the person, and `viewed` which of the clips shown so far do."""
    ap = average_precision(ranked)
    nar = normalized_average_rank(ranked)
    return _HistoryRow(number, modality, learning, ap, nar, viewed=len(viewed), found=int(viewed.sum()), time=time)


def _counts_by_round(search: "Search") -> pd.DataFrame:
    """The history of a search that cannot be scored."""
    pages = [(), *(step.shown for step in search.rounds)]  # round 0 shows nothing
    shown: set[int] = set()
    rows = []
    for number, (page, time) in enumerate(zip(pages, _times(search), strict=True)):
        marks = search.marks_after(number)
        shown.update(page)
        viewed = len(shown.union(marks))
        found = sum(marks.values())
        rows.append((number, search.modality, True, viewed, found, time))
    return pd.DataFrame(rows, columns=["round", "modality", "learning", "viewed", "found", "time"])


def _times(search: "Search") -> list[float]:
    """When each round was marked. Round 0 never was."""
    return [np.nan, *(step.time for step in search.rounds)]


def _query_ids(search: "Search") -> list[int]:
    return [query for query in search.queries if isinstance(query, int)]


def _shown_by_round(search: "Search", rankings: list[Ranking], is_not_query: Mask) -> list[Ids]:
    """The clips viewed by the end of each round, in the order in which they came.

    Where a round's page is not on record, someone who marks its eighth clip has viewed the seven before it, marked or
    not. Counting only the marked ones would reward marking nothing but hits.
    """
    shown = [NO_IDS]
    is_new = is_not_query.copy()
    for number, (step, ranking_before) in enumerate(zip(search.rounds, rankings, strict=False), start=1):
        offered = ranking_before.select(len(is_new), is_new)
        if search.settings.selection != "positive":  # it decides the page, and the other clips follow by their scores
            page = ranking_before.select(search.settings.page, is_new, search.settings.selection)
            offered = np.concatenate([page, offered[~np.isin(offered, page)]])
        marked_places = np.flatnonzero(np.isin(offered, list(search.marks_after(number))))
        marked = offered[marked_places]
        if len(step.shown):
            shown_or_marked = dict.fromkeys([*step.shown, *marked])
            new = np.array([clip for clip in shown_or_marked if is_new[clip]], np.intp)
        elif len(marked) and marked_places[-1] < search.settings.page:
            new = offered[: marked_places[-1] + 1]
        else:
            new = marked
        is_new[new] = False
        shown.append(np.concatenate([shown[-1], new]))
    return shown
