"""One person's appearances, and what limits them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.identity import Presence
from personsearch.identity.encoders import Encoder
from personsearch.identity.priors import STRICTNESS
from personsearch.identity.stretches import Hits, parts, ranges, seconds_heard
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval.arrays import Mask


def caveat(presence: Presence, features: str, encoders: Iterable[Encoder]) -> str:
    """Why there may be few suggestions, or nothing if the evidence is good."""
    judgement = presence.judgement
    calibrations = judgement.observations.calibrations
    distinctness = sum(calibrations[name].distinctness(given.pooled())[0] for name, given in judgement.given.items())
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
    needed_to_be_sure = np.log(judgement.parameters.strangers) + STRICTNESS
    if distinctness >= needed_to_be_sure:
        return ""
    if features != "modern":
        return "These vectors, or so few of them, cannot tell one person from another with any certainty."
    return "The example is too unclear or too short to be sure of anyone. Add a clear photo, or more speech."


def of(contents: Contents, presence: Presence, threshold: float, allowed: Mask) -> pd.DataFrame:
    """One person's `ranges`, in those of the `allowed` clips that reach the `threshold`."""
    hits = _hits(presence, threshold, allowed)
    found = ranges(contents, hits).drop(columns="person")
    found.attrs["seconds_heard"] = float(seconds_heard(contents, hits).sum())
    return found


def turns_of(contents: Contents, presence: Presence, threshold: float, allowed: Mask) -> pd.DataFrame:
    """The `file`, `start` and `end` of the person's turns in those clips."""
    return parts(contents, _hits(presence, threshold, allowed), "voice")[["file", "start", "end"]]


def _hits(presence: Presence, threshold: float, allowed: Mask) -> Hits:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold must be between 0 and 1, not {threshold}.")
    hits = {}
    for name, score in presence.score.items():
        clips = np.flatnonzero(allowed & (score >= threshold) & (score > 0))
        person = np.zeros_like(clips)  # there is only one
        hits[name] = clips, person, score[clips]
    return hits
