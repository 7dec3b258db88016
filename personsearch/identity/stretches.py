"""From a judgement of each clip to stretches of time in each recording."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch.identity.observations import PARTS
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval.arrays import Floats, Ids, Mask

REACH = {"face": 1.0, "voice": 3.0}  # seconds: a track or a turn this near to the edge of its clip reaches the edge
SURE = 0.8  # the score under which a stretch gets a row of its own
INSTANT = 1e-6  # the length that a photo is given while ranges are merged

Hits = Mapping[str, tuple[Ids, Ids, Floats]]
"""For the face and the voice: clips, a number for the person in each, and its score, which is 1 if confirmed."""
NO_HITS = np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)


def spans(contents: Contents, name: str, clips: Ids) -> tuple[Floats, Floats]:
    """When, within each of `clips`, its face is seen or its voice is heard."""
    whole, part = contents.clips[clips], getattr(contents, f"{PARTS[name]}s")[clips]
    start = np.where(part["start"] - whole["start"] > REACH[name], part["start"], whole["start"])
    end = np.where(whole["end"] - part["end"] > REACH[name], part["end"], whole["end"])
    return start, np.maximum(start, end)


def within(
    contents: Contents, name: str, clips: Ids, stretch: tuple[float, float], score: Floats, rank: Floats, relevant: bool
) -> Ids:
    """Those of a file's `clips` whose face, or voice, a mark on the seconds of `stretch` means.

    Of several at once it is the best by `score`, and then by `rank`. A no also means every other that is suggested.
    """
    (start, end), clips = stretch, clips[~np.isnan(score[clips])]
    clips = clips[np.lexsort([rank[clips], score[clips]])]
    first, last = spans(contents, name, clips)
    shared = np.minimum(last, end) - np.maximum(first, start)
    inside = shared >= np.minimum(0.25, np.minimum(last - first, end - start) / 2)
    clips, first, last = clips[inside], first[inside].clip(start), last[inside].clip(max=end)
    middle = (first + last)[:, None] / 2
    beside, part = (first <= middle) & (middle <= last), contents.clips[PARTS[name]][clips]
    # One turn under two faces is no rival of itself, so a clip that carries more of it is needed too.
    beside &= (part[:, None] != part) | ((first <= first[:, None]) & (last[:, None] <= last))
    beside_better = np.triu(beside, 1).any(axis=1)
    return np.asarray(clips[~beside_better | (score[clips] >= (np.inf if relevant else 0.5))])


def seconds_heard(contents: Contents, hits: Hits) -> "pd.Series[float]":
    """By person, their speech itself, without the pauses that `ranges` bridges."""
    clips, person, _ = hits.get("voice", NO_HITS)
    turns = pd.DataFrame({"person": person, "file": contents.file[clips], "turn": contents.clips["turn"][clips]})
    turns["seconds"] = contents.turns["spoken"][clips].astype(float)
    return turns.drop_duplicates(["person", "file", "turn"]).groupby("person")["seconds"].sum()


def ranges(contents: Contents, hits: Hits) -> pd.DataFrame:
    """A row for each stretch in which one person stays seen or not, heard or not, and confirmed, sure or in doubt.

    Its score is that of its weakest part, so that a sure face lends nothing to a doubtful voice or to the next shot.
    """
    parts = {name: hits.get(name, NO_HITS) for name in PARTS}
    start, end = np.hstack([spans(contents, name, clips) for name, (clips, _, _) in parts.items()])
    clip, person, score = (np.concatenate(column) for column in zip(*parts.values(), strict=True))
    is_face = np.arange(len(clip)) < len(parts["face"][0])
    # Every start and end is an edge, and each hit covers the pieces between its own two.
    lane, time = np.tile((person << 32) + contents.file[clip], 2), np.append(start, np.maximum(end, start + INSTANT))
    order = np.lexsort([time, lane])
    distinct, place = _changes(lane[order], time[order]), np.empty(len(order), np.intp)
    lane, time, place[order] = lane[order[distinct]], time[order[distinct]], np.cumsum(distinct) - 1
    first, count = place[: len(clip)], place[len(clip) :] - place[: len(clip)]
    hit = np.repeat(np.arange(len(clip)), count)
    piece = first[hit] + np.arange(len(hit)) - (np.cumsum(count) - count)[hit]
    by_face, by_voice, shown = np.zeros(len(time)), np.zeros(len(time)), np.zeros(len(time), np.intp)
    np.maximum.at(by_face, piece, (score * is_face)[hit])
    np.maximum.at(by_voice, piece, (score * ~is_face)[hit])
    seen, heard, confirmed = by_face > 0, by_voice > 0, (by_face == 1) | (by_voice == 1)
    weakest = np.minimum(np.where(seen, by_face, 1), np.where(heard, by_voice, 1))
    worth = np.lexsort([score, is_face])  # a piece plays the clip of its best face, or else of its best voice
    np.maximum.at(shown, piece, np.argsort(worth)[hit])
    # No hit covers the piece after a lane's last edge, so a run of like pieces never leaves its lane.
    runs = np.flatnonzero(_changes(seen, heard, confirmed, weakest >= SURE))
    covered = (seen | heard)[runs]
    at, until, score = runs[covered], np.roll(runs, -1)[covered], np.minimum.reduceat(weakest, runs)[covered]
    names, file = contents.files["file"], lane[at] & (2**32 - 1)
    columns = {
        "file": names.array.take(file),
        "start": time[at],
        "end": np.where(time[until] - time[at] < 2 * INSTANT, time[at], time[until]),
        "person": lane[at] >> 32,
        "seen": seen[at],
        "heard": heard[at],
        "score": score,
        "status": pd.array(["suggested", "confirmed"], str).take(confirmed[at].astype(np.intp)),
        "clip": clip[worth[shown[at]]],
    }
    order = np.lexsort([time[at], names.factorize(sort=True)[0][file]])
    return pd.DataFrame(columns).astype({"file": str}).take(order).reset_index(drop=True)


def _changes(*columns: NDArray[Any]) -> Mask:
    """Which rows differ from the one before in any column. The first does."""
    changed = np.ones(len(columns[0]), bool)
    changed[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return changed
