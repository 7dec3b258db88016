"""Which excerpts a report plays, so that each figure has one while the report stays small."""

import pandas as pd

from personsearch.results.intervals import without

MINUTES = 20.0  # of excerpts in all, by default: about 30 MB
SHORTEST, LONGEST = 2.0, 8.0  # seconds of an excerpt. A briefer one still costs about as much as the shortest


def choose(stretches: pd.DataFrame, hidden: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Some of the `stretches`, cut to excerpts that last about `seconds` in all, with the index that they had.

    A stretch has a `person`, an `other` if it is a meeting of two, and whether it is `seen` and `heard`. No excerpt
    covers a time at which someone `hidden` is there.
    """
    free = without(stretches, hidden)
    free = free.assign(seconds=free["end"] - free["start"]).sort_values("seconds", ascending=False, kind="stable")

    # The longest stretch behind each total comes first, then that behind each recording's share, and then the rest.
    seen, heard, meetings = free[free["seen"]], free[free["heard"]], free[free["other"] != ""]
    behind_figures = [
        *(each.drop_duplicates("person") for each in (seen, heard)),
        meetings.drop_duplicates(["person", "other"]),
        *(each.drop_duplicates(["person", "file"]) for each in (seen, heard)),
    ]
    needed = pd.concat(behind_figures).index.unique()
    ranked = free.loc[needed.append(free.index).unique()]

    length = min(max(seconds / max(len(needed), 1), SHORTEST), LONGEST)
    middle_part = ((ranked["seconds"] - length) / 2).clip(lower=0)
    excerpts = ranked.assign(start=ranked["start"] + middle_part, end=ranked["end"] - middle_part)
    return excerpts[ranked["seconds"].clip(SHORTEST, length).cumsum() <= seconds]
