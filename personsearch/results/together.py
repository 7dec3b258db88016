"""When two people are there at once, and who appears with whom."""

import numpy as np
import pandas as pd

from personsearch.identity.stretches import parts
from personsearch.people.gallery import Gallery
from personsearch.results.intervals import joined, meeting


def presences(gallery: Gallery, on_screen: bool, everyone: bool) -> pd.DataFrame:
    """When each `person` is there, with a `clip`.

    An appearance may run a little past its face, to the end of its clip. So being on screen goes by the tracks.
    """
    if not on_screen:
        return gallery.timeline(everyone)[["person", "file", "start", "end", "clip"]]
    return gallery.titled(parts(gallery.contents, gallery.hits, "face"), everyone)


def overlaps(one: pd.DataFrame, other: pd.DataFrame, within: float) -> pd.DataFrame:
    """From two people's appearances: `file`, `start`, `end` and a `clip`, where they are at most `within` s apart."""
    return joined(_common(meeting(one, other, within), within)[["file", "start", "end", "clip"]])


def meetings(gallery: Gallery, on_screen: bool = False, within: float = 0.0, everyone: bool = False) -> pd.DataFrame:
    """The `overlaps` of every `person` with every `other` who comes later in the gallery."""
    rows = presences(gallery, on_screen, everyone)
    rows = rows.assign(place=pd.Index(gallery.people["person"]).get_indexer(rows["person"]))
    pairs = meeting(rows, rows, within).query("place < place_other").rename(columns={"person_other": "other"})
    return joined(_common(pairs, within)[["person", "other", "file", "start", "end", "clip"]], by=["person", "other"])


def companions(meetings: pd.DataFrame) -> pd.DataFrame:
    """By `person` and `other`: their `seconds` together and the number of `recordings`, the most first."""
    by_pair = meetings.assign(seconds=meetings["end"] - meetings["start"]).groupby(["person", "other"])
    totals = by_pair.agg(seconds=("seconds", "sum"), recordings=("file", "nunique")).reset_index()
    return totals.sort_values(["seconds", "recordings"], ascending=False, ignore_index=True)


def _common(pairs: pd.DataFrame, within: float) -> pd.DataFrame:
    """The time of each pair in which both are there, or one is and the other is at most `within` seconds away."""
    earlier_start, later_start = np.sort(pairs[["start", "start_other"]].to_numpy(float)).T
    earlier_end, later_end = np.sort(pairs[["end", "end_other"]].to_numpy(float)).T
    start = np.maximum(later_start - within, earlier_start)
    end = np.minimum(earlier_end + within, later_end)
    return pairs.assign(start=start, end=end)
