"""Tables of stretches, each with a `file`, a `start` and an `end` in seconds: which meet, and what they add up to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from personsearch.retrieval.arrays import Floats, Ids

TOLERANCE = 1e-3  # seconds: times that differ by less count as the same


def meeting(one: pd.DataFrame, other: pd.DataFrame, within: float = 0.0) -> pd.DataFrame:
    """A row for each pair that overlaps, or is less than `within` seconds apart. Two instants in one photo meet too.

    It has the columns of both, and those of `other` that `one` has too end in "_other". `shared` is the seconds of
    overlap, which are negative where there is a gap.
    """
    file = pd.concat([one["file"], other["file"]]).factorize()[0]
    longest = max(one["end"].to_numpy().max(initial=0), other["end"].to_numpy().max(initial=0))
    offset = file * (longest + 2 * within + 1)  # which lays all the files along one line, well apart
    one_start, one_end = one[["start", "end"]].to_numpy(float).T + offset[: len(one)]
    other_start, other_end = other[["start", "end"]].to_numpy(float).T + offset[len(one) :]

    # Of two stretches that meet, one starts during the other.
    ones, later_others = _starting_during(one_start, one_end + within, other_start)
    others, later_ones = _starting_during(np.nextafter(other_start, np.inf), other_end + within, one_start)
    left = one.iloc[np.append(ones, later_ones)].reset_index(drop=True)
    right = other.iloc[np.append(later_others, others)].reset_index(drop=True)
    pairs = left.merge(right.drop(columns="file"), left_index=True, right_index=True, suffixes=("", "_other"))

    starts, ends = pairs[["start", "start_other"]], pairs[["end", "end_other"]]
    pairs["shared"] = ends.min(axis="columns") - starts.max(axis="columns")
    is_photo = starts.min(axis="columns") == ends.max(axis="columns")
    return pairs[(pairs["shared"] > TOLERANCE - within) | is_photo].reset_index(drop=True)


def _starting_during(start: Floats, end: Floats, times: Floats) -> tuple[Ids, Ids]:
    """Each pair of a stretch and one of the `times` that lies in it, as their positions."""
    order = np.argsort(times, kind="stable")
    first = np.searchsorted(times[order], start, "left")
    counts = (np.searchsorted(times[order], end, "right") - first).clip(0)
    stretch = np.repeat(np.arange(len(start)), counts)
    place_in_stretch = np.arange(len(stretch)) - (np.cumsum(counts) - counts)[stretch]
    return stretch, order[first[stretch] + place_in_stretch]


def joined(stretches: pd.DataFrame, by: Sequence[str] = (), gap: float = 0.0) -> pd.DataFrame:
    """Stretches that are at most `gap` seconds apart become one, if they have the same file and the same `by`.

    Any other column keeps its first value.
    """
    keys = [*by, "file"]
    stretches = stretches.sort_values([*keys, "start"], ignore_index=True)
    lane = stretches.groupby(keys).ngroup()
    previous_end = stretches["end"].groupby(lane).cummax().groupby(lane).shift()  # NaN for a lane's first
    continues = stretches["start"] <= previous_end + gap + TOLERANCE
    runs = stretches.groupby((~continues).cumsum())
    return runs.agg(dict.fromkeys(stretches.columns, "first") | {"end": "max"}).reset_index(drop=True)


def without(stretches: pd.DataFrame, taken: pd.DataFrame) -> pd.DataFrame:
    """The longest part of each stretch that nothing in `taken` covers. One that is all covered goes."""
    numbered = stretches[["file", "start", "end"]].assign(row=np.arange(len(stretches)))
    covers = meeting(numbered, joined(taken[["file", "start", "end"]])).sort_values(["row", "start_other"])

    # The free parts lie before each cover, and after a stretch's last.
    free_since = covers.groupby("row")["end_other"].shift().fillna(covers["start"])
    before = covers.assign(start=free_since, end=covers["start_other"])
    after = covers.assign(start=covers["end_other"]).drop_duplicates("row", keep="last")
    free = pd.concat([before, after])
    free = free.assign(seconds=free["end"] - free["start"]).query("seconds > @TOLERANCE")
    longest = free.sort_values("seconds", kind="stable").drop_duplicates("row", keep="last")

    kept = pd.concat([numbered[~numbered["row"].isin(covers["row"])], longest]).sort_values("row")
    return stretches.iloc[kept["row"].to_numpy()].assign(start=kept["start"].to_numpy(), end=kept["end"].to_numpy())
