"""When two people are there at once."""

import pandas as pd


def overlaps(one: pd.DataFrame, other: pd.DataFrame, within: float) -> pd.DataFrame:
    """From two people's appearances: `file`, `start`, `end` and a `clip`, where they are at most `within` s apart."""
    pairs = one.merge(other, on="file")
    starts, ends = pairs[["start_x", "start_y"]], pairs[["end_x", "end_y"]]
    first, last = starts.max(axis="columns"), ends.min(axis="columns")
    photo = starts.min(axis="columns") == ends.max(axis="columns")
    found = pd.DataFrame(
        {
            "file": pairs["file"],
            "start": (first - within).clip(lower=starts.min(axis="columns")),
            "end": (last + within).clip(upper=ends.max(axis="columns")),
            "clip": pairs["clip_x"],
        }
    )
    found = found[(first - last < within - 1e-3) | photo].sort_values(["file", "start"], ignore_index=True)
    reached = found.groupby("file")["end"].cummax().groupby(found["file"]).shift()
    joined = found.groupby((~(found["start"] <= reached + 1e-3)).cumsum())
    return joined.agg({"file": "first", "start": "min", "end": "max", "clip": "first"}).reset_index(drop=True)
