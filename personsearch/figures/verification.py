"""The opinion scatter of Albiol et al., and the DET curves that they leave out."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from personsearch.figures.parts import Figure, Part, axis, figure, line, points, rule
from personsearch.figures.retrieval import DOTTED, require

if TYPE_CHECKING:
    from personsearch.verification import Boundary

MOST_POINTS = 1000
DET_RATES = (0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)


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
        rates = np.array(det_curve(trials[name], trials["genuine"]))
        x, y = probit(np.clip(rates, DET_RATES[0] / 4, 0.99))
        kept = np.unique(np.round(x - y, 1), return_index=True)[1]  # evenly along the curve, not one for each trial
        tips = [f"{accepts:.1%} false accepts, {rejects:.1%} false rejects" for accepts, rejects in rates.T[kept]]
        style = {"mode": "lines", "line_dash": dash, "hovertemplate": "%{hovertext}<extra></extra>"}
        parts.append(line(x[kept], y[kept], name.capitalize(), name, tips=tips, **style))
    x_axis, y_axis = axis("False accepts", extent, ticks), axis("False rejects", extent, ticks)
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
    ranked = table.dropna(how="all", subset=["face_score", "voice_score"]).sort_values("score", ascending=False)
    place = np.arange(len(ranked))  # of a large collection, the highest scores and an even share of the rest
    shown = ranked[(place < MOST_POINTS) | (place % (len(place) // MOST_POINTS + 1) == 0)]
    note = " A clip with one opinion lies on the other's edge." * bool(shown.isna().any(axis=None))
    shown = shown.fillna({"voice_score": x["range"][0], "face_score": y["range"][0]}).sort_values("voice_score")
    names = ("Rejected", "Accepted") if truth is None else ("Someone else", "The person")
    looks = (
        (names[0], "muted", 6, "circle"),
        (names[1], "yes", 10, "diamond"),
        ("Enrolment", "accent", 8, "square-open"),
    )
    parts = []
    for kind, look in enumerate(looks):
        rows = shown[np.where(shown.index.isin(enrolled), 2, shown["person"]) == kind]
        tips = [f"Clip {clip}: {'accepted' if yes else 'rejected'}" for clip, yes in rows["accepted"].items()]
        style = {"ids": rows.index, "tips": tips, "opacity": 0.9 if kind else 0.65}
        parts.append(points(rows["voice_score"], rows["face_score"], *look, **style))
    for name, boundary in (boundaries or {}).items():
        if name == "both":
            parts.append(boundary_line(boundary, x, y, "Both"))
        elif boundary.weights[0]:
            at = -boundary.bias / boundary.weights[0]
            parts.append(rule(None, at, "Face alone", name) if name == "face" else rule(at, None, "Voice alone", name))
    note = "Above the boundary is accepted." * bool(boundaries) + note
    return figure(*parts, title="Opinions and the boundary" if boundaries else "Opinions", note=note, x=x, y=y)


def opinion_axis(label: str, values: ArrayLike) -> Part:
    """An axis whose range is fixed by the opinions, so that a boundary cannot stretch it."""
    known = np.asarray(values, float)[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    air = 0.06 * (high - low) or 0.5
    return axis(label, (float(low - air), float(high + air)), None if len(known) else [])


def boundary_line(boundary: "Boundary", x: Part, y: Part, label: str) -> Part:
    """Where the score is 0, right across the axes."""
    face, voice = boundary.weights
    across, up = np.array(x["range"]), np.array(y["range"])
    if face * np.ptp(up) >= voice * np.ptp(across):
        up = -(boundary.bias + voice * across) / face
    else:
        across = -(boundary.bias + face * up) / voice
    return line(across, up, label, "both", mode="lines", line_width=2.5, hoverinfo="skip")
