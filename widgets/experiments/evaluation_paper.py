"""The sections of the evaluation that follow the paper: its table, its figures and its findings."""

from collections.abc import Callable

import ipywidgets
import pandas as pd

from personsearch import evaluation, figures
from personsearch.evaluation import Experiment
from personsearch.evaluation.experiment import TABLE_ONE_LEARNERS
from personsearch.evaluation.reports import FIGURE_FIVE_ROUND
from personsearch.figures.parts import Figure
from personsearch.progress import Progress
from personsearch.retrieval import LEARNERS

from ..common.download import Download
from ..common.panel import Text, column, row, set_visible
from ..common.plot import Plot
from ..common.table import Table
from .captions import caption, span
from .controls import learner_name


class Section:
    """One part of the evaluation: an explanation over its figures. `draw` runs in the background."""

    def __init__(self, explanation: str, *figures: ipywidgets.Widget) -> None:
        self.box = column(Text(explanation), *figures)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        raise NotImplementedError


class ModalityCharts:
    """A card for each modality: unlike the panels of one figure, they wrap on a narrow page."""

    def __init__(self) -> None:
        self.box = row()
        self._charts: dict[str, Plot] = {}

    def show(self, rows: pd.DataFrame, figure: Callable[[pd.DataFrame], Figure], title: str, note: str) -> None:
        names = rows["modality"].unique()
        self._charts = {name: self._charts.get(name) or Plot(height=230) for name in names}
        self.box.children = list(self._charts.values())
        for name, chart in self._charts.items():
            chart.show(figure(rows[rows["modality"] == name]), f"{title}: {name}", note)


def score_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Summarised rows under the headings that a reader knows."""
    uses_fusion = (rows["modality"] == "both") | (rows["fusion"] == "adaptive")
    return pd.DataFrame(
        {
            "Modality": rows["modality"],
            "Learner": rows["learner"].map(learner_name),
            "Fusion": rows["fusion"].where(uses_fusion, ""),
            "AP": rows["ap"],
            "95% interval": list(map(span, rows["ap_low"], rows["ap_high"])),
            "NAR": rows["nar"],
        }
    )


def best_rows(rows: pd.DataFrame, within: str) -> list[int]:
    """The highest AP of each group, as printed, with all that tie."""
    ap = rows["ap"].round(3)
    best_in_group = ap.groupby(rows[within]).transform("max")
    return rows.index[ap == best_in_group].tolist()


class TableOne(Section):
    def __init__(self) -> None:
        self.charts = ModalityCharts()
        self.table = Table(title="Table I, beside the paper's figures")
        self.latex = ""
        self.save = Download("Table I as LaTeX", "table-one.tex", lambda: self.latex)
        set_visible(self.save, False)
        super().__init__(
            "Each clip in turn is the query, and a simulated user marks the results. Round 0 is query by example "
            "(QBE).\nAP is 1 and NAR is 0 when the person's clips come first. Bands are 95% intervals over people.",
            self.charts.box,
            self.table,
            self.save,
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        note = caption(experiment, len(queries))
        table = evaluation.table_one(experiment, queries, progress)
        rounds = experiment.as_published().table(learner=TABLE_ONE_LEARNERS, queries=queries, progress=progress)
        self.charts.show(rounds, figures.rounds, "AP by round (Fig. 4)", note)
        self.latex = f"% {note}\n{figures.latex(table)}" if len(queries) == len(experiment.queries) else ""
        set_visible(self.save, bool(self.latex))  # a table of some queries would be taken for one of all
        published = {"Paper's AP": table["paper_ap"], "Paper's NAR": table["paper_nar"]}
        self.table.show(score_columns(table).assign(**published), strong=best_rows(table, "protocol"))
        self.table.note = f"{note}. The last two columns are as Goldmann et al. published them for VALID, at 45 × 5."


class Learners(Section):
    def __init__(self) -> None:
        self.chart = Plot()
        self.table = Table(title="Every learner at the last round")
        explanation = "The paper names two more learners without testing them: moving the query, and reweighting."
        super().__init__(explanation, self.chart, self.table)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.last_round(experiment.table(learner=LEARNERS, queries=queries, progress=progress))
        self.table.note = caption(experiment, len(queries))
        self.chart.show(figures.learners(rows), note=self.table.note)
        self.table.show(score_columns(rows), strong=best_rows(rows, "modality"))


class PageSize(Section):
    def __init__(self) -> None:
        self.charts = ModalityCharts()
        explanation = (
            "A larger page gives the learner more marks, and the user more work. Under strict it also fixes "
            "more of the ranking before anything is learnt, so AP can fall."
        )
        super().__init__(explanation, self.charts.box)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.by_page_size(experiment, queries=queries, progress=progress)
        sizes = f"{experiment.settings.page} × {experiment.settings.rounds}"
        note = caption(experiment, len(queries)).replace(sizes, f"round {FIGURE_FIVE_ROUND}")
        self.charts.show(rows, figures.page_size, "AP by size (Fig. 5)", note)


class Fusion(Section):
    def __init__(self) -> None:
        self.chart = Plot()
        self.table = Table(title="The fusion rules at the last round")
        explanation = "A rule turns a clip's scores in each modality into one. The best for each learner is in bold."
        super().__init__(explanation, self.chart, self.table)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.by_fusion(experiment, queries=queries, progress=progress)
        self.table.note = caption(experiment, len(queries))
        self.chart.show(figures.fusion_rules(rows), note=self.table.note)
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
        rows = evaluation.findings(experiment, queries, progress)
        extent = "here" if len(queries) == len(experiment.queries) else "so far"
        self.table.title = f"{rows['holds'].sum()} of the paper's {len(rows)} findings hold {extent}"
        self.table.note = caption(experiment, len(queries))
        self.table.show(rows[["finding", "holds", "evidence"]].rename(columns=str.capitalize))
