"""The opinion scatter of Albiol et al., and the DET curves that they leave out."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from personsearch.figures.parts import Figure, Part, axis, figure, line, points, rule
from personsearch.figures.retrieval import DOTTED, require

if TYPE_CHECKING:
    from personsearch.verification import Boundary

MOST_POINTS = 1000  # beyond so many, a scatter shows only a share of the clips
DET_RATES = (0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)  # the error rates that have a tick
DRAWN_RATES = (DET_RATES[0] / 4, 0.99)  # off the axes, but short of 0 and 1, whose normal deviates are infinite


def det(trials: pd.DataFrame) -> Figure:
    """DET curves of face, voice and both, on normal-deviate axes, from `evaluation.verification.trials`.

    >>> from personsearch import figures
    >>> from personsearch.evaluation import verification
    >>> figure = figures.det(verification.trials(collection, splits=1))
    """
    from personsearch.evaluation.verification import det_curve  # loads the mixtures' libraries

    require(trials, "trials", "genuine", "face", "voice", "both")
    probit = np.vectorize(NormalDist().inv_cdf)
    ticks = {float(probit(rate)): f"{100 * rate:g}%" for rate in DET_RATES}
    extent = (min(ticks) - 0.02, max(ticks) + 0.02)
    parts = [line(extent, extent, colour="muted", line_width=1, hoverinfo="skip", **DOTTED)]
    for name, dash in ("face", "solid"), ("voice", "dash"), ("both", "dashdot"):
        rates = np.array(det_curve(trials[name], trials["genuine"]))  # (2, thresholds)
        x, y = probit(np.clip(rates, *DRAWN_RATES))
        # Keep points evenly along the curve, not one for each trial.
        _, kept = np.unique(np.round(x - y, 1), return_index=True)
        tips = [f"{accepts:.1%} false accepts, {rejects:.1%} false rejects" for accepts, rejects in rates.T[kept]]
        style = {"mode": "lines", "line_dash": dash, "hovertemplate": "%{hovertext}<extra></extra>"}
        parts.append(line(x[kept], y[kept], name.capitalize(), name, tips=tips, **style))
    x_axis = axis("False accepts", extent, ticks)
    y_axis = axis("False rejects", extent, ticks)
    note = "Lower left is better. A curve meets the diagonal at its equal error rate."
    return figure(*parts, title="DET curves", note=note, x=x_axis, y=y_axis)


def opinions(
    table: pd.DataFrame,
    truth: ArrayLike | None = None,
    enrolled: Sequence[int] = (),
    boundaries: "Mapping[str, Boundary] | None" = None,
) -> Figure:
    """Each clip of a `collection.verify` table at its two opinions, with its id as `customdata`.

    `truth` says for each row whether it is the person; without it the verdicts colour the points. `enrolled` are
    clip ids to set apart, and `boundaries` those of a `PostClassifier`.

    >>> from personsearch import figures
    >>> own = collection.clips["person"] == collection.clips["person"][0]
    >>> figure = figures.opinions(collection.verify(own[own].index[:5]), truth=own)
    """
    require(table, "verify", "face_score", "voice_score", "score", "accepted")
    x = opinion_axis("Voice: log-likelihood ratio", table["voice_score"])
    y = opinion_axis("Face: negated reconstruction error", table["face_score"])
    table = table.assign(person=table["accepted"] if truth is None else np.asarray(truth, bool))
    shown = _thinned(table.dropna(how="all", subset=["face_score", "voice_score"]))
    note = "Above the boundary is accepted." if boundaries else ""
    if shown.isna().any(axis=None):
        note += " A clip with one opinion lies on the other's edge."
    shown = shown.fillna({"voice_score": x["range"][0], "face_score": y["range"][0]}).sort_values("voice_score")

    no_label, yes_label = ("Rejected", "Accepted") if truth is None else ("Someone else", "The person")
    is_enrolled = shown.index.isin(enrolled)
    is_person = shown["person"].to_numpy(bool)
    parts = [
        _clip_points(shown[~is_enrolled & ~is_person], no_label, "muted", size=6, symbol="circle", opacity=0.65),
        _clip_points(shown[~is_enrolled & is_person], yes_label, "yes", size=10, symbol="diamond", opacity=0.9),
        _clip_points(shown[is_enrolled], "Enrolment", "accent", size=8, symbol="square-open", opacity=0.9),
    ]
    for name, boundary in (boundaries or {}).items():
        if name == "both":
            parts.append(boundary_line(boundary, x, y, "Both"))
        elif boundary.weights[0]:
            threshold = -boundary.bias / boundary.weights[0]
            if name == "face":
                parts.append(rule(y=threshold, label="Face alone", colour=name))
            else:
                parts.append(rule(x=threshold, label="Voice alone", colour=name))
    return figure(*parts, title="Opinions and the boundary" if boundaries else "Opinions", note=note, x=x, y=y)


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """Of a large collection, the highest scores and an even share of the rest."""
    ranked = table.sort_values("score", ascending=False)
    place = np.arange(len(ranked))
    step = len(ranked) // MOST_POINTS + 1
    kept: pd.DataFrame = ranked[(place < MOST_POINTS) | (place % step == 0)]
    return kept


def _clip_points(rows: pd.DataFrame, label: str, colour: str, **style: Any) -> Part:
    tips = [f"Clip {clip}: {'accepted' if yes else 'rejected'}" for clip, yes in rows["accepted"].items()]
    return points(rows["voice_score"], rows["face_score"], label, colour, ids=rows.index, tips=tips, **style)


def opinion_axis(label: str, values: ArrayLike) -> Part:
    """An axis whose range is fixed by the opinions, so that a boundary cannot stretch it."""
    known = np.asarray(values, float)[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    margin = 0.06 * (high - low) or 0.5
    return axis(label, (float(low - margin), float(high + margin)), ticks=None if len(known) else [])


def boundary_line(boundary: "Boundary", x: Part, y: Part, label: str) -> Part:
    """Where the score is 0, right across the axes."""
    face_weight, voice_weight = boundary.weights
    voice = np.array(x["range"])
    face = np.array(y["range"])
    # A flat line runs from the left edge to the right, and a steep one from the bottom to the top.
    if face_weight * np.ptp(face) >= voice_weight * np.ptp(voice):
        face = -(boundary.bias + voice_weight * voice) / face_weight
    else:
        voice = -(boundary.bias + face_weight * face) / voice_weight
    return line(voice, face, label, "both", mode="lines", line_width=2.5, hoverinfo="skip")
