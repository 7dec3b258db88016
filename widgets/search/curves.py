"""How a search is going, round by round."""

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import evaluation

from ..common.chart import Axis, Chart, Line
from ..common.chart_marks import Shape
from ..common.panel import Panel, Text, row, set_visible

CAVEATS = {
    "paper": "Under the paper protocol, clips that you marked count too, which flatters feedback.",
    "strict": "Under the strict protocol, clips that you saw stay in place. Dotted lines: no learning.",
}
SHAPES: dict[str, Shape] = {"face": "circle", "voice": "triangle", "both": "square"}


class LiveCurves(Panel):
    """AP and NAR for face, voice and both; without labels, clips found against clips viewed. `show()` redraws."""

    sheet = "search/curves.css"

    def __init__(self, search: ps.Search, protocol: str = "paper") -> None:
        super().__init__(_dom_classes=["ps-card", "ps-curves"])
        self.search = search
        self.protocol = ipywidgets.ToggleButtons(options=list(CAVEATS), value=protocol, tooltips=list(CAVEATS.values()))
        self.precision = Chart(y=Axis("AP", range=(0, 1), ticks=[0, 0.5, 1]), height=140)
        self.rank = Chart(y=Axis("NAR"), height=120)
        self.found = Chart("Clips found against clips viewed", height=170)
        self._caveat = Text(kind="note")
        self.watch([self.protocol], self.show)
        self.children = [
            row(Text("Progress", "heading"), self.protocol),
            self.precision,
            self.rank,
            self.found,
            self._caveat,
        ]
        self.show()

    def show(self) -> None:
        history = evaluation.history(self.search, self.protocol.value)
        labelled = "ap" in history
        for widget in (self.protocol, self.precision, self.rank, self._caveat):
            set_visible(widget, labelled)
        set_visible(self.found, not labelled)
        if labelled:
            self._draw_measures(history, self.protocol.value)
        else:
            self.found.draw(
                Line(history["viewed"], history["found"], markers=True),
                x=Axis("viewed", range=(0, max(self.search.settings.page, history["viewed"].max())), integer=True),
                y=Axis("found", range=(0, max(5, history["found"].max() + 1)), integer=True),
            )

    def _draw_measures(self, history: pd.DataFrame, protocol: str) -> None:
        rounds = Axis("round", range=(0, max(3, history["round"].max())), integer=True)
        now = history[history["learning"] & (history["modality"] == self.search.modality)].iloc[-1]
        self.precision.draw(
            *_lines(history, "ap"), title=f"Average precision {now['ap']:.2f} · {protocol} protocol", x=rounds
        )
        self.rank.draw(
            *_lines(history, "nar", legend=False),
            title=f"Average rank {now['nar']:.3f}, 0 is best · {protocol}",
            x=rounds,
            y=Axis("NAR", range=(0, max(0.05, 1.1 * history["nar"].max()))),
        )
        self._caveat.value = CAVEATS[protocol]


def _lines(history: pd.DataFrame, measure: str, legend: bool = True) -> list[Line]:
    lines = []
    for modality, shape in SHAPES.items():
        rows = history[history["modality"] == modality]
        learnt, control = rows[rows["learning"]], rows[~rows["learning"]]
        if len(control):
            lines.append(Line(control["round"], control[measure], "", modality, dash="dotted", markers=False))
        if len(learnt):
            label = modality if legend else ""
            lines.append(
                Line(learnt["round"], learnt[measure], label, modality, dash="solid", shape=shape, markers=True)
            )
    return lines
