"""The three figures of Albiol et al., and the error rates that they leave out."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

import personsearch as ps
from personsearch.evaluation import verification
from personsearch.face import template
from personsearch.face.eigenfaces import Eigenfaces
from personsearch.verification import MODALITIES, Boundary, Experts, Verdicts
from personsearch.verification.experts import Opinions

from ..clips.grid import ClipGrid
from ..clips.player import Player
from ..common.chart import Axis, Chart, Line, Mark, Points, Rule
from ..common.panel import Panel, Text, card, row, set_visible
from ..common.pictures import Pictures
from ..common.table import Table

Mask = NDArray[np.bool_]
FACES_SHOWN, CLIPS_SHOWN, MOST_POINTS = 6, 8, 1000
VOICE_AXIS, FACE_AXIS = "Voice: log-likelihood ratio", "Face: negated reconstruction error"
DET_RATES = (0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)


class SelfEigenfaces(Panel):
    """Figure 1: some training faces, their mean and the first self-eigenfaces."""

    def __init__(self) -> None:
        self.training = Pictures(title="Training faces", height=96)
        self.model = Pictures(title="Mean and self-eigenfaces", height=96)
        super().__init__([row(self.training, self.model)])

    def show(self, experts: Experts, enrolled: list[int], model: Eigenfaces | None) -> None:
        set_visible(self, model is not None)
        if model is None:
            return
        frames = [(clip, frame) for clip in enrolled for frame in experts.templates[clip]]
        shown = [frames[place] for place in np.unique(np.linspace(0, len(frames) - 1, FACES_SHOWN).astype(int))]
        self.training.show([frame for _, frame in shown], [f"clip {clip}" for clip, _ in shown])
        self.training.note = f"{len(shown)} of the {len(frames)} enrolment frames"
        first = np.vstack([model.mean, model.components[: FACES_SHOWN - 1]]).reshape(-1, *template.SHAPE)
        self.model.show(first, ["mean", *map(str, range(1, len(first)))])
        self.model.note = f"Of the contrast-stretched frames. Self-eigenfaces in use: {len(model.components)}."


class OpinionScatter(Panel):
    """Figure 2: every clip's two opinions, and the boundary. Picking a point plays its clip."""

    def __init__(self, collection: ps.Collection) -> None:
        self.chart, self.player = Chart("Opinions and the boundary", height=340), Player(collection)
        self.chart.layout.flex = "2 1 480px"
        super().__init__([row(self.chart, self.player)])
        self.chart.on_pick(self.guard(self.player.play))

    def show(self, verdicts: Verdicts, truth: Mask | None) -> None:
        (x, y), lines = opinion_axes(verdicts.opinions), verdicts.classifier.boundaries
        enrolled = np.isin(np.arange(len(verdicts.opinions)), verdicts.enrolled)
        missing = np.isnan(verdicts.opinions)
        places = np.where(missing, [y.range[0], x.range[0]], verdicts.opinions)  # type: ignore[index]
        names = ("Rejected", "Accepted") if truth is None else ("Someone else", "The person")
        person, shown = verdicts.accepted() if truth is None else truth, _sample(verdicts) & ~missing.all(axis=1)
        kinds = [
            (names[0], ~person & ~enrolled, {"colour": "muted", "size": 3, "opacity": 0.65, "shape": "circle"}),
            (names[1], person & ~enrolled, {"colour": "yes", "size": 5.5, "shape": "diamond"}),
            ("Enrolment", enrolled, {"colour": "accent", "hollow": True, "shape": "square"}),
        ]
        marks: list[Mark] = []
        for label, kind, style in kinds:
            clips = np.flatnonzero(kind & shown)
            clips = clips[np.argsort(places[clips, 1])]  # the order in which the arrow keys visit them
            tips = [
                f"Clip {clip}: {'accepted' if yes else 'rejected'}"
                for clip, yes in zip(clips, verdicts.accepted()[clips], strict=True)
            ]
            marks.append(Points(places[clips, 1], places[clips, 0], label, ids=clips, tips=tips, **style))  # type: ignore[arg-type]
        if "face" in lines:
            marks.append(Rule(y=-lines["face"].bias / lines["face"].weights[0], label="Face alone", colour="face"))
        if "voice" in lines:
            at = -lines["voice"].bias / lines["voice"].weights[0]
            marks.append(Rule(x=at, label="Voice alone", colour="voice", dash="dotted"))
        if "both" in lines:
            marks.append(boundary_line(lines["both"], x, y, "Both"))
        note = "Above the boundary is accepted. Pick a point to play its clip."
        note += " A clip with one opinion lies on the other's edge." * bool(missing[shown].any())
        self.chart.draw(*marks, x=x, y=y, note=note)


def opinion_axes(opinions: Opinions) -> tuple[Axis, Axis]:
    """The voice's axis and the face's, as in the paper. Their ranges are fixed, so that a line cannot stretch them."""
    axes = []
    for label, values in (VOICE_AXIS, opinions[:, 1]), (FACE_AXIS, opinions[:, 0]):
        known = values[np.isfinite(values)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        air = 0.06 * (high - low) or 0.5
        axes.append(Axis(label, (float(low - air), float(high + air)), ticks=None if len(known) else []))
    return axes[0], axes[1]


def boundary_line(boundary: Boundary, x: Axis, y: Axis, label: str) -> Line:
    """Where the score is 0, right across the chart."""
    face, voice = boundary.weights
    across, up = np.array(x.range), np.array(y.range)
    if face * np.ptp(up) >= voice * np.ptp(across):
        up = -(boundary.bias + voice * across) / face
    else:
        across = -(boundary.bias + face * up) / voice
    return Line(across, up, label, "both", dash="solid", markers=False, width=2.5)


def _sample(verdicts: Verdicts) -> Mask:
    """Of a large collection, the highest scores and an even share of the rest."""
    order = np.argsort(-np.nan_to_num(verdicts.scores["both"], nan=-np.inf))
    return np.isin(np.arange(len(order)), [*order[:MOST_POINTS], *order[:: len(order) // MOST_POINTS + 1]])


class Rescues(Panel):
    """Figure 3: the clips on which face and voice together decide otherwise than the face alone."""

    def __init__(self, collection: ps.Collection) -> None:
        self.titles = Text(kind="heading"), Text(kind="heading")
        self.grids = ClipGrid(collection, size=116, empty="None."), ClipGrid(collection, size=116, empty="None.")
        super().__init__([row(*map(card, self.titles, self.grids))])

    def show(self, verdicts: Verdicts, truth: Mask | None) -> None:
        accepted = verdicts.accepted()
        changed, first = accepted != verdicts.accepted("face"), accepted if truth is None else accepted == truth
        names = ("Accepted", "Rejected") if truth is None else ("Rescued", "Spoiled")
        for name, kind, title, grid in zip(names, (first, ~first), self.titles, self.grids, strict=True):
            clips = np.flatnonzero(changed & kind)
            title.value = grid.label = f"{name} by the voice: {len(clips)}"
            clips = clips[np.argsort(~accepted[clips], kind="stable")][:CLIPS_SHOWN]
            grid.show(clips, [_change(accepted[clip], None if truth is None else truth[clip]) for clip in clips])


def _change(accepted: bool, genuine: bool | None) -> str:
    if genuine is None:
        return f"face said {'no' if accepted else 'yes'}"
    if accepted == genuine:
        return f"was a false {'reject' if accepted else 'accept'}"
    return f"now a false {'accept' if accepted else 'reject'}"


class ErrorRates(Panel):
    """The DET curves and the measures of `evaluation.verification.trials`."""

    def __init__(self) -> None:
        ticks = {float(ndtri(rate)): f"{100 * rate:g}%" for rate in DET_RATES}
        x, y = (
            Axis(label, (min(ticks) - 0.02, max(ticks) + 0.02), ticks=ticks)
            for label in ("False accepts", "False rejects")
        )
        self.chart, self.table = Chart("DET curves", x, y, height=320), Table(title="Errors over all trials")
        super().__init__([row(self.chart, self.table)])

    def show(self, trials: pd.DataFrame) -> None:
        summary, curves = verification.summary(trials), []
        for name in MODALITIES:
            rates = np.array(verification.det_curve(trials[name], trials["genuine"]))
            # Thinned evenly along the curve as drawn, since a large collection has a point for every trial.
            x, y = ndtri(np.clip(rates, DET_RATES[0] / 4, 0.99))
            kept = np.unique(np.round(x - y, 1), return_index=True)[1]
            tips = [f"{accepts:.1%} false accepts, {rejects:.1%} false rejects" for accepts, rejects in rates.T[kept]]
            curves.append(Line(x[kept], y[kept], name.capitalize(), name, markers=False, tips=tips))
        equal = ndtri([DET_RATES[0], DET_RATES[-1]])
        self.chart.draw(
            Line(equal, equal, colour="muted", dash="dotted", markers=False, width=1),
            *curves,
            note="Lower left is better. A curve meets the diagonal at its equal error rate.",
        )
        names = ["Balanced accuracy", "False accepts", "False rejects", "Equal error rate"]
        self.table.show(summary.set_axis(names, axis=1).rename(str.capitalize).rename_axis("Decided by"))
        splits = trials["split"].nunique()
        self.table.note = (
            f"{trials['genuine'].sum():,} true and {(~trials['genuine']).sum():,} false claims, from "
            f"{splits} way{'s' * (splits != 1)} of dividing each person's sessions or clips into enrolment and test. "
            "The post-classifier learns from other people."
        )
