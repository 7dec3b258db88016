"""When two people are there at once."""

import pandas as pd

TOLERANCE = 1e-3  # seconds: times that differ by less count as the same


def overlaps(one: pd.DataFrame, other: pd.DataFrame, within: float) -> pd.DataFrame:
    """From two people's appearances: `file`, `start`, `end` and a `clip`, where they are at most `within` s apart."""
    pairs = one.merge(other, on="file")
    starts = pairs[["start_x", "start_y"]]
    ends = pairs[["end_x", "end_y"]]
    earlier_start, later_start = starts.min(axis="columns"), starts.max(axis="columns")
    earlier_end, later_end = ends.min(axis="columns"), ends.max(axis="columns")
    gap = later_start - earlier_end  # negative where they overlap
    is_photo = earlier_start == later_end
    is_together = (gap < within - TOLERANCE) | is_photo

    stretches = pd.DataFrame(
        {
            "file": pairs["file"],
            "start": (later_start - within).clip(lower=earlier_start),
            "end": (earlier_end + within).clip(upper=later_end),
            "clip": pairs["clip_x"],
        }
    )
    return _merged(stretches[is_together])


def _merged(stretches: pd.DataFrame) -> pd.DataFrame:
    """Stretches of one file that touch or overlap become one."""
    stretches = stretches.sort_values(["file", "start"], ignore_index=True)
    latest_end = stretches.groupby("file")["end"].cummax()
    previous_end = latest_end.groupby(stretches["file"]).shift()  # NaN for a file's first
    continues = stretches["start"] <= previous_end + TOLERANCE
    runs = stretches.groupby((~continues).cumsum())
    return runs.agg({"file": "first", "start": "min", "end": "max", "clip": "first"}).reset_index(drop=True)
