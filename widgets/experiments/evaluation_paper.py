"""The sections of the evaluation that follow the paper: its table, its figures and its findings."""

from collections.abc import Iterable

import ipywidgets
import pandas as pd

from personsearch import evaluation
from personsearch.evaluation import Experiment
from personsearch.evaluation.reports import FIGURE_FIVE_ROUND, PAGE_SIZES
from personsearch.progress import Progress
from personsearch.retrieval import LEARNERS

from ..common.chart import Axis, Bars, Chart
from ..common.panel import Text, column, row
from ..common.table import Table
from .captions import AP, LEARNER_COLOURS, ROUND, caption, curve, span
from .controls import learner_name


class Section:
    """One part of the evaluation: an explanation over its figures. `draw` runs in the background."""

    def __init__(self, explanation: str, *figures: ipywidgets.Widget) -> None:
        self.box = column(Text(explanation), *figures)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        raise NotImplementedError


def modality_charts(experiment: Experiment, title: str, x: Axis) -> dict[str, Chart]:
    return {modality: Chart(f"{title}: {modality}", x, AP, height=230) for modality in experiment.modalities()}


def draw_learners(charts: dict[str, Chart], rows: pd.DataFrame, x: str, note: str) -> None:
    for modality, chart in charts.items():
        learners = rows[rows["modality"] == modality].groupby("learner", sort=False)
        lines = [curve(own, learner_name(name), LEARNER_COLOURS[str(name)], x=x) for name, own in learners]
        chart.draw(*lines, note=note)


def learner_bars(rows: pd.DataFrame, category: str, categories: Iterable[str]) -> list[Bars]:
    places = {name: place for place, name in enumerate(categories)}
    return [
        Bars(
            own[category].map(places),
            own["ap"],
            learner_name(name),
            LEARNER_COLOURS[str(name)],
            interval=(own["ap_low"], own["ap_high"]),
        )
        for name, own in rows.groupby("learner", sort=False)
    ]


def score_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Summarised rows under the headings that a reader knows."""
    return pd.DataFrame(
        {
            "Modality": rows["modality"],
            "Learner": rows["learner"].map(learner_name),
            "Fusion": rows["fusion"].where((rows["modality"] == "both") | (rows["fusion"] == "adaptive"), ""),
            "AP": rows["ap"],
            "95% interval": list(map(span, rows["ap_low"], rows["ap_high"])),
            "NAR": rows["nar"],
        }
    )


def best_rows(rows: pd.DataFrame, within: str) -> list[int]:
    """The highest AP of each group, as printed, with all that tie."""
    ap = rows["ap"].round(3)
    return rows.index[ap == ap.groupby(rows[within]).transform("max")].tolist()


class TableOne(Section):
    def __init__(self, experiment: Experiment) -> None:
        self.charts = modality_charts(experiment, "AP by round (Fig. 4)", ROUND)
        self.table = Table(title="Table I, beside the paper's figures")
        super().__init__(
            "Each clip in turn is the query, and a simulated user marks the results. Round 0 is query by example "
            "(QBE).\nAP is 1 and NAR is 0 when the person's clips come first. Bands are 95% intervals over people.",
            row(*self.charts.values()),
            self.table,
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        note = caption(experiment, len(queries))
        table = evaluation.table_one(experiment, queries, progress)
        rounds = experiment.table(learner=table["learner"].unique().tolist(), queries=queries, progress=progress)
        draw_learners(self.charts, rounds, "round", note)
        theirs = {"Paper's AP": table["paper_ap"], "Paper's NAR": table["paper_nar"]}
        self.table.show(score_columns(table).assign(**theirs), strong=best_rows(table, "protocol"))
        self.table.note = f"{note}. The last two columns are as Goldmann et al. published them for VALID, at 45 × 5."


class Learners(Section):
    def __init__(self) -> None:
        self.chart, self.table = Chart("AP of every learner", y=AP), Table(title="Every learner at the last round")
        explanation = "The paper names two more learners without testing them: moving the query, and reweighting."
        super().__init__(explanation, self.chart, self.table)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.last_round(experiment.table(learner=LEARNERS, queries=queries, progress=progress))
        modalities, self.table.note = experiment.modalities(), caption(experiment, len(queries))
        self.chart.draw(
            *learner_bars(rows, "modality", modalities), x=Axis(categories=modalities), note=self.table.note
        )
        self.table.show(score_columns(rows), strong=best_rows(rows, "modality"))


class PageSize(Section):
    def __init__(self, experiment: Experiment) -> None:
        x = Axis("Clips in a result set", ticks=PAGE_SIZES)
        self.charts = modality_charts(experiment, "AP by size (Fig. 5)", x)
        explanation = (
            "A larger result set gives the learner more marks, and the user more work. Under strict it also fixes "
            "more of the ranking before anything is learnt, so AP can fall."
        )
        super().__init__(explanation, row(*self.charts.values()))

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.by_page_size(experiment, queries=queries, progress=progress)
        sizes = f"{experiment.settings.page} × {experiment.settings.rounds}"
        note = caption(experiment, len(queries)).replace(sizes, f"round {FIGURE_FIVE_ROUND}")
        draw_learners(self.charts, rows, "page", note)


class Fusion(Section):
    def __init__(self) -> None:
        self.chart, self.table = Chart("AP by fusion rule", y=AP), Table(title="The fusion rules at the last round")
        explanation = "A rule turns a clip's face score and voice score into one. The best for each learner is in bold."
        super().__init__(explanation, self.chart, self.table)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.by_fusion(experiment, queries=queries, progress=progress)
        rules, self.table.note = rows["fusion"].unique().tolist(), caption(experiment, len(queries))
        self.chart.draw(*learner_bars(rows, "fusion", rules), x=Axis(categories=rules), note=self.table.note)
        self.table.show(score_columns(rows).drop(columns="Modality"), strong=best_rows(rows, "learner"))


class Findings(Section):
    def __init__(self) -> None:
        self.table = Table(title="The paper's findings")
        super().__init__(
            "Each conclusion of Goldmann et al., tested on this collection by mean AP. Where two cases both reach "
            "1.000, neither beats the other: try the strict protocol or a smaller page.",
            self.table,
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows, whole = evaluation.findings(experiment, queries, progress), len(queries) == len(experiment.queries)
        self.table.title = (
            f"{rows['holds'].sum()} of the paper's {len(rows)} findings hold {'here' if whole else 'so far'}"
        )
        self.table.note = caption(experiment, len(queries))
        self.table.show(rows[["finding", "holds", "evidence"]].rename(columns=str.capitalize))
