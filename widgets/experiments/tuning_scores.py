"""The scores of the present settings, beside those of the pinned ones."""

from dataclasses import dataclass, fields

import pandas as pd

from personsearch import evaluation
from personsearch.evaluation import Comparison
from personsearch.figures.parts import axis, line
from personsearch.figures.retrieval import ROUND, control, curve
from personsearch.progress import Progress
from personsearch.retrieval import Settings

from ..common.panel import Text, column, row, set_visible
from ..common.plot import Plot
from ..common.table import Table
from .captions import caption, span, verdict
from .controls import Conditions, learner_name, spell

PERFECT = 0.9995  # an AP that prints as 1.000


@dataclass(frozen=True)
class Trial:
    """Everything that the tuning controls choose."""

    features: str
    modality: str
    settings: Settings

    def values(self) -> dict[str, str]:
        settings = {
            field.name: spell(getattr(self.settings, field.name)) for field in fields(self.settings) if field.compare
        }
        return {"features": self.features, "modality": self.modality} | settings

    def apart_from(self, other: "Trial") -> str:
        """The choices in which this differs from `other`."""
        theirs = other.values()
        return ", ".join(f"{name} {value}" for name, value in self.values().items() if value != theirs[name])


class Scores:
    """AP and NAR as figures and by round. Pins are scored under the present protocol, on the same queries."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.pins: list[Trial] = []
        self.comparisons: dict[Trial, Comparison] = {}  # each pin's AP minus that of the present settings
        self.ap, self.nar, self.gain = (Text("–", "stat") for _ in range(3))
        self.ap_note, self.nar_note, self.gain_note = (Text(" ", "note") for _ in range(3))
        self.charts = {
            "ap": Plot("AP by round (higher is better)", ROUND, axis("AP"), height=200),
            "nar": Plot("NAR by round (lower is better)", ROUND, axis("NAR"), height=200),
        }
        self.table = Table(title="Pinned settings")
        set_visible(self.table, False)
        figures = (self.ap, self.ap_note), (self.nar, self.nar_note), (self.gain, self.gain_note)
        stats = row(*(column(*figure) for figure in figures)).add_class("ps-stats")
        self.box = column(stats, row(*self.charts.values()), self.table)

    def draw(self, trial: Trial, rows: pd.DataFrame, progress: Progress) -> None:
        """`rows` is one of the estimates that `evaluation.refine` yields for `trial`."""
        experiment = self.conditions.experiment(trial.settings, trial.features)
        last = rows.iloc[-1]
        note = caption(experiment, last["queries"])
        self._show_figures(rows)
        queries = experiment.chosen(None)[: last["queries"]]
        pinned = self._score_pins(trial, queries, note, progress)
        label = f"Now: {learner_name(last['learner'])}"
        if trial.modality == "both":
            label += f", {last['fusion']}"
        self._draw_charts(rows, label, pinned, note)

    def _show_figures(self, rows: pd.DataFrame) -> None:
        last = rows.iloc[-1]
        self.ap.value = f"AP {last['ap']:.3f}"
        self.nar.value = f"NAR {last['nar']:.3f}"
        self.ap_note.value = f"95% interval {span(last['ap_low'], last['ap_high'])}"
        self.nar_note.value = f"95% interval {span(last['nar_low'], last['nar_high'])}"
        baseline_ap = last.get("control_ap", rows["ap"].iloc[0])
        self.gain.value = f"{last['ap'] - baseline_ap:+z.3f}"
        self.gain_note.value = "AP over no learning" if "control_ap" in rows else "AP over query by example"
        if rows["ap"].min() > PERFECT:
            self.gain_note.value = "Perfect from the start: nothing to gain"

    def _draw_charts(self, rows: pd.DataFrame, label: str, pinned: list[pd.DataFrame], note: str) -> None:
        all_perfect = all(summary["ap"].min() > PERFECT for summary in (rows, *pinned))
        y_range = (0, 1) if all_perfect else None  # or the axis would close in on nothing
        for measure, chart in self.charts.items():
            pins = [
                line(summary["round"], summary[measure], f"Pin {number}", number, line_width=1.5)
                for number, summary in enumerate(pinned, 1)
            ]
            y = axis(measure.upper(), y_range)
            chart.draw(*curve(rows, label, "accent", measure), *control(rows, measure), *pins, y=y, note=note)

    def _runs(self, trial: Trial, queries: list[int], progress: Progress) -> pd.DataFrame:
        experiment = self.conditions.experiment(trial.settings, trial.features)
        return experiment.runs(trial.modality, queries=queries, progress=progress)

    def _score_pins(self, trial: Trial, queries: list[int], note: str, progress: Progress) -> list[pd.DataFrame]:
        """Fill the table of pins, and return each pin's scores by round."""
        pins = list(self.pins)
        self.comparisons = {}
        set_visible(self.table, bool(pins))
        if not pins:
            return []
        present_runs = self._runs(trial, queries, progress)
        pinned_runs = [self._runs(pin, queries, progress) for pin in pins]
        summaries = [evaluation.summarise(runs) for runs in pinned_runs]
        lines = []
        for pin, runs, summary in zip(pins, pinned_runs, summaries, strict=True):
            comparison = evaluation.compare(runs, present_runs)
            self.comparisons[pin] = comparison
            lines.append(
                {
                    "Differs from now in": pin.apart_from(trial) or "nothing",
                    "AP": summary["ap"].iloc[-1],
                    "NAR": summary["nar"].iloc[-1],
                    "AP against now, paired": f"{comparison}: {verdict(comparison)}",
                }
            )
        self.table.note = note
        self.table.show(pd.DataFrame(lines, index=pd.RangeIndex(1, len(pins) + 1, name="Pin")))
        return summaries
