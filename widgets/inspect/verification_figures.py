"""The three figures of Albiol et al., and the error rates that they leave out."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import personsearch as ps
from personsearch import figures
from personsearch.evaluation import verification
from personsearch.face import template
from personsearch.retrieval.eigenfaces import Eigenfaces
from personsearch.verification import Experts, Verdicts

from ..clips.grid import ClipGrid
from ..clips.player import Player
from ..common.panel import Panel, Text, card, row, set_visible
from ..common.pictures import Pictures
from ..common.plot import Plot
from ..common.table import Table

Mask = NDArray[np.bool_]
FACES_SHOWN = 6
CLIPS_SHOWN = 8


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
        evenly_spaced = np.unique(np.linspace(0, len(frames) - 1, FACES_SHOWN).astype(int))
        shown = [frames[place] for place in evenly_spaced]
        self.training.show([frame for _, frame in shown], [f"clip {clip}" for clip, _ in shown])
        self.training.note = f"{len(shown)} of the {len(frames)} enrolment frames"
        first = np.vstack([model.mean, model.components[: FACES_SHOWN - 1]]).reshape(-1, *template.SHAPE)
        self.model.show(first, ["mean", *map(str, range(1, len(first)))])
        self.model.note = f"Of the contrast-stretched frames. Self-eigenfaces in use: {len(model.components)}."


class OpinionScatter(Panel):
    """Figure 2: every clip's two opinions, and the boundary. Picking a point plays its clip."""

    def __init__(self, collection: ps.Collection) -> None:
        self.chart = Plot(height=340)
        self.player = Player(collection)
        self.chart.layout.flex = "2 1 480px"
        super().__init__([row(self.chart, self.player)])
        self.chart.on_pick(self.guard(self.player.play))

    def show(self, verdicts: Verdicts, truth: Mask | None) -> None:
        figure = figures.opinions(verdicts.table(), truth, verdicts.enrolled, verdicts.classifier.boundaries)
        self.chart.show(figure, note=f"{figure.layout.title.subtitle.text} Pick a point to play its clip.")


class Rescues(Panel):
    """Figure 3: the clips on which face and voice together decide otherwise than the face alone."""

    def __init__(self, collection: ps.Collection) -> None:
        self.titles = Text(kind="heading"), Text(kind="heading")
        self.grids = ClipGrid(collection, size=116, empty="None."), ClipGrid(collection, size=116, empty="None.")
        super().__init__([row(*map(card, self.titles, self.grids))])

    def show(self, verdicts: Verdicts, truth: Mask | None) -> None:
        accepted = verdicts.accepted()
        changed = accepted != verdicts.accepted("face")
        if truth is None:
            groups = {"Accepted": accepted, "Rejected": ~accepted}
        else:
            groups = {"Rescued": accepted == truth, "Spoiled": accepted != truth}
        for (name, in_group), title, grid in zip(groups.items(), self.titles, self.grids, strict=True):
            clips = np.flatnonzero(changed & in_group)
            title.value = grid.label = f"{name} by the voice: {len(clips)}"
            accepted_first = np.argsort(~accepted[clips], kind="stable")
            clips = clips[accepted_first][:CLIPS_SHOWN]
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
        self.chart = Plot(height=320)
        self.table = Table(title="Errors over all trials")
        super().__init__([row(self.chart, self.table)])

    def show(self, trials: pd.DataFrame) -> None:
        summary = verification.summary(trials)
        self.chart.show(figures.det(trials))
        names = ["Balanced accuracy", "False accepts", "False rejects", "Equal error rate"]
        self.table.show(summary.set_axis(names, axis=1).rename(str.capitalize).rename_axis("Decided by"))
        splits = trials["split"].nunique()
        ways = "way" if splits == 1 else "ways"
        self.table.note = (
            f"{trials['genuine'].sum():,} true and {(~trials['genuine']).sum():,} false claims, from "
            f"{splits} {ways} of dividing each person's sessions or clips into enrolment and test. "
            "The post-classifier learns from other people."
        )
