"""From a judgement of each clip to time ranges in each recording."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.identity import Presence
from personsearch.identity.encoders import Encoder
from personsearch.identity.observations import PARTS
from personsearch.identity.priors import STRICTNESS
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval.arrays import Floats, Ids, Mask
from personsearch.tables import printable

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


def left_out(contents: Contents) -> list[str]:
    """The files that the index knows by now and these clips do not cover: newer, not yet analysed, or skipped."""
    paths = contents.database.rows("SELECT path, hash FROM paths")
    covered = set(contents.files["hash"])
    return sorted(printable(Path(os.fsdecode(path)).name) for path, content in paths if content not in covered)


def caveat(presence: Presence, features: str, encoders: Iterable[Encoder]) -> str:
    """Why there may be few suggestions, or nothing if the evidence is good."""
    judgement = presence.judgement
    calibrations = judgement.observations.calibrations
    expected = sum(calibrations[name].distinctness(given.pooled())[0] for name, given in judgement.given.items())
    if not judgement.given:
        return "No example has a face or a voice that the collection's can be compared with."
    if presence.is_mostly_anothers:
        return "Most of what matches belongs to another saved person. Merge the two, or tell them apart."
    if features == "paper":
        return "The paper's features can rank clips, but can seldom be sure of a person. The modern ones can."
    if judgement.matches_crowd:
        return "The face encoder takes many people here for one, as it does drawn faces. Check each suggestion."
    if features == "modern" and not all(encoder.is_fitted for encoder in encoders):
        return "These encoders have no calibration, so the scores are rough. `personsearch calibrate` makes one."
    if expected >= np.log(judgement.parameters.strangers) + STRICTNESS:
        return ""
    if features != "modern":
        return "These vectors, or so few of them, cannot tell one person from another with any certainty."
    return "The example is too unclear or too short to be sure of anyone. Add a clear photo, or more speech."


def of(contents: Contents, presence: Presence, threshold: float, allowed: Mask) -> pd.DataFrame:
    """One person's `ranges`, in those of the `allowed` clips that reach the `threshold`."""
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold must be between 0 and 1, not {threshold}.")
    hits = {}
    for name, score in presence.score.items():
        clips = np.flatnonzero(allowed & (score >= threshold) & (score > 0))
        hits[name] = clips, np.zeros_like(clips), score[clips]
    found = ranges(contents, hits).drop(columns="person")
    found.attrs["seconds_heard"] = float(seconds_heard(contents, hits).sum())
    return found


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
