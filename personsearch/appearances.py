"""From a judgement of each clip to time ranges in each recording."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch.identity.judging import Presence

COLUMNS = {
    "file": str,
    "start": float,
    "end": float,
    "seen": bool,
    "heard": bool,
    "score": float,
    "status": str,
    "clip": int,
}


def table(
    clips: pd.DataFrame, presence: Presence, confirmed: Sequence[int], threshold: float, allowed: NDArray[np.bool_]
) -> pd.DataFrame:
    """Ranges that do not overlap, each as long as seen, heard and the status stay the same."""
    seen, heard = (np.nan_to_num(score, nan=-1) for score in (presence.seen, presence.heard))
    hits = np.flatnonzero((np.maximum(seen, heard) >= threshold) & allowed)
    found = clips.take(hits).assign(
        seen=seen[hits] >= threshold,
        heard=heard[hits] >= threshold,
        score=np.maximum(seen, heard)[hits],
        confirmed=np.isin(hits, confirmed),
        clip=hits,
    )
    by_file = groupby(found.sort_values(["file", "start"]).to_dict("records"), lambda hit: hit["file"])
    rows = [(file, *row) for file, group in by_file for row in _ranges(list(group))]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _ranges(hits: list[dict[Any, Any]]) -> list[list[Any]]:
    """Merge one file's hits. The two clips of a two-shot share their time, and so their range."""
    edges = sorted({hit[edge] for hit in hits for edge in ("start", "end")})
    instants = all(hit["start"] == hit["end"] for hit in hits)  # a photo, or the user's own vectors
    rows: list[list[Any]] = []
    waiting, current = hits[::-1], list[dict[Any, Any]]()
    for start, end in zip(edges, edges, strict=True) if instants else pairwise(edges):
        while waiting and waiting[-1]["start"] <= start:
            current.append(waiting.pop())
        if not (current := [hit for hit in current if hit["end"] >= end]):
            continue
        best = max(current, key=lambda hit: (hit["seen"], hit["score"]))
        seen, heard, confirmed = (any(hit[key] for hit in current) for key in ("seen", "heard", "confirmed"))
        status, score = "confirmed" if confirmed else "suggested", max(hit["score"] for hit in current)
        if rows and rows[-1][1] == start and (*rows[-1][2:4], rows[-1][5]) == (seen, heard, status):
            rows[-1][1], rows[-1][4] = end, max(rows[-1][4], score)
        else:
            rows.append([start, end, seen, heard, score, status, best["clip"]])
    return rows
