"""From a judgement of each clip to stretches of time in each recording."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from personsearch.identity.observations import PARTS
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval.arrays import Floats, Ids, Mask

REACH = {"face": 1.0, "voice": 3.0}  # seconds: a track or a turn this near to the edge of its clip reaches the edge
SURE = 0.8  # the score under which a stretch gets a row of its own
INSTANT = 1e-6  # the length that a photo is given while ranges are merged
LEAST_OVERLAP = 0.25  # seconds that a mark must share with a clip to mean it; or half of the shorter of the two
SUGGESTED = 0.5  # the score from which a clip counts as suggested
CONFIRMED = 1  # the score of a clip that the user has confirmed
FILE_BITS = 32  # a lane is one person in one file, packed in one integer for sorting: the file has these low bits

Hits = Mapping[str, tuple[Ids, Ids, Floats]]
"""For the face and the voice: clips, a number for the person in each, and its score, which is 1 if confirmed."""
NO_HITS = np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)


def spans(contents: Contents, name: str, clips: Ids) -> tuple[Floats, Floats]:
    """When, within each of `clips`, its face is seen or its voice is heard."""
    whole = contents.clips[clips]
    part = (contents.tracks if name == "face" else contents.turns)[clips]
    starts_late = part["start"] - whole["start"] > REACH[name]
    ends_early = whole["end"] - part["end"] > REACH[name]
    start = np.where(starts_late, part["start"], whole["start"])
    end = np.where(ends_early, part["end"], whole["end"])
    return start, np.maximum(start, end)


def within(
    contents: Contents, name: str, clips: Ids, stretch: tuple[float, float], score: Floats, rank: Floats, relevant: bool
) -> Ids:
    """Those of a file's `clips` whose face, or voice, a mark on the seconds of `stretch` means.

    Of several at once it is the best by `score`, and then by `rank`. A no also means every other that is suggested.
    """
    mark_start, mark_end = stretch
    clips = clips[~np.isnan(score[clips])]
    clips = clips[np.lexsort([rank[clips], score[clips]])]  # the best comes last

    start, end = spans(contents, name, clips)
    overlap = np.minimum(end, mark_end) - np.maximum(start, mark_start)
    shorter = np.minimum(end - start, mark_end - mark_start)
    is_marked = overlap >= np.minimum(LEAST_OVERLAP, shorter / 2)
    clips = clips[is_marked]
    start = start[is_marked].clip(min=mark_start)
    end = end[is_marked].clip(max=mark_end)

    is_meant = ~_has_better_rival(start, end, contents.clips[PARTS[name]][clips])
    if not relevant:
        is_meant |= score[clips] >= SUGGESTED
    return np.asarray(clips[is_meant])


def _has_better_rival(start: Floats, end: Floats, part: Ids) -> Mask:
    """For spans from worst to best, whether a better one covers the middle of each. `part` is its track or turn."""
    # Each matrix is (spans, possible rivals).
    middle = (start + end)[:, None] / 2
    covers_middle = (start <= middle) & (middle <= end)
    covers_all = (start <= start[:, None]) & (end[:, None] <= end)
    is_other_part = part[:, None] != part
    # One turn under two faces is no rival of itself, so a clip that carries more of it is needed too.
    is_rival = covers_middle & (is_other_part | covers_all)
    return np.asarray(np.triu(is_rival, 1).any(axis=1))


def parts(contents: Contents, hits: Hits, name: str) -> pd.DataFrame:
    """Each person's tracks (`name` is "face") or turns ("voice"): `person`, `file`, `start`, `end` and a `clip`."""
    clips, person, _ = hits.get(name, NO_HITS)
    records, file = (contents.tracks if name == "face" else contents.turns)[clips], contents.file[clips]
    duration = contents.files["duration"].to_numpy()[file]
    columns = {
        "person": person,
        "file": contents.files["file"].array.take(file),
        "start": records["start"].clip(0, duration),
        "end": records["end"].clip(0, duration),
        "clip": clips,
    }
    rows = pd.DataFrame(columns).astype({"file": str}).assign(number=contents.clips[PARTS[name]][clips])
    return rows.drop_duplicates(["person", "file", "number"]).drop(columns="number")


def seconds_heard(contents: Contents, hits: Hits) -> "pd.Series[float]":
    """By person and file, their speech itself, without the pauses that `ranges` bridges."""
    turns = parts(contents, hits, "voice")
    turns["seconds"] = contents.turns["spoken"][turns["clip"].to_numpy()].astype(float)
    return turns.groupby(["person", "file"])["seconds"].sum()


def ranges(contents: Contents, hits: Hits) -> pd.DataFrame:
    """A row for each stretch in which one person stays seen or not, heard or not, and confirmed, sure or in doubt.

    Its score is that of its weakest part, so that a sure face lends nothing to a doubtful voice or to the next shot.
    """
    listed = _list_hits(contents, hits)
    intervals = _cut_into_intervals(listed)
    face_score = intervals.highest(listed.score * listed.is_face)
    voice_score = intervals.highest(listed.score * ~listed.is_face)
    seen = face_score > 0
    heard = voice_score > 0
    confirmed = (face_score == CONFIRMED) | (voice_score == CONFIRMED)
    weakest = np.minimum(np.where(seen, face_score, 1), np.where(heard, voice_score, 1))

    # An interval plays the clip of its best face, or else of its best voice.
    worst_to_best = np.lexsort([listed.score, listed.is_face])
    best_place = intervals.highest(np.argsort(worst_to_best), np.intp)

    # No hit covers the interval after a lane's last edge, so a run of like intervals never leaves its lane.
    runs = np.flatnonzero(_changes(seen, heard, confirmed, weakest >= SURE))  # the first interval of each
    is_covered = (seen | heard)[runs]
    first = runs[is_covered]
    start = intervals.start[first]
    end = intervals.start[np.roll(runs, -1)[is_covered]]
    is_photo = end - start < 2 * INSTANT
    person, file = np.divmod(intervals.lane[first], 1 << FILE_BITS)

    file_names = contents.files["file"]
    columns = {
        "file": file_names.array.take(file),
        "start": start,
        "end": np.where(is_photo, start, end),
        "person": person,
        "seen": seen[first],
        "heard": heard[first],
        "score": np.minimum.reduceat(weakest, runs)[is_covered],
        "status": pd.array(["suggested", "confirmed"], str).take(confirmed[first].astype(np.intp)),
        "clip": listed.clip[worst_to_best[best_place[first]]],
    }
    alphabetical_place = file_names.factorize(sort=True)[0]
    order = np.lexsort([start, alphabetical_place[file]])
    return pd.DataFrame(columns).astype({"file": str}).take(order).reset_index(drop=True)


class _HitList(NamedTuple):
    """The hits of the face and then those of the voice. Each array is (hits,)."""

    clip: Ids
    lane: Ids
    score: Floats
    is_face: Mask
    start: Floats
    end: Floats


def _list_hits(contents: Contents, hits: Hits) -> _HitList:
    face_clip, face_person, face_score = hits.get("face", NO_HITS)
    voice_clip, voice_person, voice_score = hits.get("voice", NO_HITS)
    clip = np.concatenate([face_clip, voice_clip])
    person = np.concatenate([face_person, voice_person])
    start, end = np.hstack([spans(contents, "face", face_clip), spans(contents, "voice", voice_clip)])
    return _HitList(
        clip=clip,
        lane=(person << FILE_BITS) + contents.file[clip],
        score=np.concatenate([face_score, voice_score]),
        is_face=np.arange(len(clip)) < len(face_clip),
        start=start,
        end=np.maximum(end, start + INSTANT),
    )


class _Intervals(NamedTuple):
    """The lanes, cut wherever a hit starts or ends. An interval lasts until the next one starts."""

    lane: Ids  # (intervals,)
    start: Floats  # (intervals,)
    hit: Ids  # (pairs,): with `interval`, each pair of a hit and an interval that it covers
    interval: Ids  # (pairs,)

    def highest(self, by_hit: NDArray[Any], dtype: DTypeLike = float) -> NDArray[Any]:
        """By interval, the highest value among the hits that cover it, or 0."""
        by_interval = np.zeros(len(self.start), dtype)
        np.maximum.at(by_interval, self.interval, by_hit[self.hit])
        return by_interval


def _cut_into_intervals(hits: _HitList) -> _Intervals:
    # The edges are all the starts and then all the ends. An interval begins at each distinct edge.
    lane = np.tile(hits.lane, 2)
    time = np.append(hits.start, hits.end)
    order = np.lexsort([time, lane])
    is_distinct = _changes(lane[order], time[order])
    distinct_edges = order[is_distinct]
    interval_at_edge = np.empty(len(order), np.intp)
    interval_at_edge[order] = np.cumsum(is_distinct) - 1

    # Each hit covers the intervals between its own two edges.
    first_interval, end_interval = np.split(interval_at_edge, 2)
    interval_count = end_interval - first_interval
    hit = np.repeat(np.arange(len(interval_count)), interval_count)
    first_pair = np.cumsum(interval_count) - interval_count
    place_in_hit = np.arange(len(hit)) - first_pair[hit]
    return _Intervals(lane[distinct_edges], time[distinct_edges], hit, first_interval[hit] + place_in_hit)


def _changes(*columns: NDArray[Any]) -> Mask:
    """Which rows differ from the one before in any column. The first does."""
    changed = np.ones(len(columns[0]), bool)
    changed[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return changed
