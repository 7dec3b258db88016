"""The sections of the evaluation that look closely at one way of searching, or at two."""

import json
from collections.abc import Callable

import ipywidgets
import pandas as pd

import personsearch as ps
from personsearch import evaluation, figures, tables
from personsearch.errors import InputError
from personsearch.evaluation import Experiment
from personsearch.evaluation.reports import SECONDS_PER_CLIP
from personsearch.figures.parts import axis, points, rule
from personsearch.progress import Progress
from personsearch.retrieval import Settings
from personsearch.retrieval.settings import SVMS

from ..common.download import Download
from ..common.panel import Panel, Text, card, column, row, set_visible
from ..common.plot import Plot
from ..common.table import Table
from .captions import caption, span, verdict
from .controls import AUTO, SettingsControls, learner_name, spell
from .evaluation_paper import Section

MOST_GROUPS = 30


class CaseControls(SettingsControls):
    """A modality, a learner with its kernel, a fusion rule with its weights, and a selection."""

    def __init__(self, experiment: Experiment, changed: Callable[[], object], modality: str | None = None) -> None:
        super().__init__(experiment, ["modality", "learner", "kernel", "fusion", "selection", "weights"], sliders=False)
        if modality in experiment.modalities():
            self.set(self.settings, modality)
        *others, weights = self.controls.values()
        self.box = column(row(*others), weights)
        self.on_change(self._offer_kernel)
        self.on_change(changed)
        self._offer_kernel()

    def _offer_kernel(self) -> None:
        self["kernel"].disabled = self["learner"].value not in (AUTO, *SVMS)

    def case(self, experiment: Experiment) -> tuple[str, Settings]:
        return experiment.case(self.modality, self.apply(experiment.settings))

    def name(self, experiment: Experiment) -> str:
        modality, settings = self.case(experiment)
        name = learner_name(settings.learner)
        if settings.kernel != "rbf" and settings.learner in SVMS:
            name += f" ({spell(settings.kernel)})"
        name += f", {modality}"
        if modality == "both":
            name += f", {spell(settings.fusion)}"
            if settings.weights:
                name += f" {spell(settings.weights)}"
        return name if settings.selection == "positive" else f"{name}, {spell(settings.selection)} clips"

    def caption(self, experiment: Experiment, queries: list[int]) -> str:
        return f"{self.name(experiment)} · {caption(experiment, len(queries))}"


class Effort(Section):
    def __init__(self, controls: CaseControls) -> None:
        self.controls = controls
        self.time, self.recall = Plot(), Plot()
        self.table = Table(title="Effort by round", digits=2)
        super().__init__(
            f"At {SECONDS_PER_CLIP} seconds to play and judge a clip, as the paper reckons: "
            "how long does a search take, and how much of the person has it found by then?",
            controls.box,
            row(self.time, self.recall),
            self.table,
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        if experiment.settings.rounds < 1:
            raise InputError("With no round the user sees no clip, so there is no effort to count.")
        case = self.controls.case(experiment)
        note = self.controls.caption(experiment, queries)
        rows = evaluation.effort(experiment, *case, queries, progress)
        rounds = experiment.summaries([case], queries, progress)
        self.time.show(figures.effort(rows), note=note)
        self.recall.show(figures.recall(rounds, len(experiment.collection)), "Recall against clips viewed", note)
        headings = {
            "round": "Round",
            "viewed": "Different clips viewed",
            "recall": "Recall",
            "minutes": "Minutes",
            "saving": "Times quicker than by hand",
        }
        self.table.note = note
        self.table.show(rows[list(headings)].rename(columns=headings))


class PrecisionRecall(Section):
    def __init__(self, controls: CaseControls) -> None:
        self.controls = controls
        self.chart = Plot(height=340)
        super().__init__(
            "Going down the ranking, recall is the share of the person's clips passed so far, and precision the share "
            "of the passed clips that show the person. Precision is interpolated, then averaged over the queries.",
            controls.box,
            self.chart,
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        rows = evaluation.precision_recall(experiment, *self.controls.case(experiment), queries, progress)
        self.chart.show(figures.precision_recall(rows), note=self.controls.caption(experiment, queries))


class Pair(Section):
    def __init__(self, first: CaseControls, second: CaseControls) -> None:
        self.sides = first, second
        self.result = Text(kind="stat")
        self.rounds = Plot()
        self.people = Plot(
            "A minus B, person by person", axis("People, by difference", ticks=[]), axis("Difference in AP")
        )
        super().__init__(
            "Both sides get the same queries, and the interval is that of their differences. "
            "So a small gain can be clear even where the two bands overlap.",
            row(*(card(Text(name, "heading"), side.box) for name, side in zip("AB", self.sides, strict=True))),
            self.result,
            row(self.rounds, self.people),
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        runs = experiment.frames([side.case(experiment) for side in self.sides], queries, progress)
        comparison = evaluation.compare(runs[0], runs[1])
        note = caption(experiment, len(queries))
        conclusion = f"A is {verdict(comparison)}" if comparison.clear else verdict(comparison).capitalize()
        self.result.value = f"{conclusion}: AP {comparison}"
        summaries = [
            evaluation.summarise(side_runs).assign(system=f"{name}: {side.name(experiment)}")
            for name, side, side_runs in zip("AB", self.sides, runs, strict=True)
        ]
        self.rounds.show(figures.rounds(pd.concat(summaries)), note=note)

        first, second = (evaluation.last_round(side_runs).groupby("person")["ap"].mean() for side_runs in runs)
        gains = (first - second).sort_values()
        mean = rule(y=comparison.difference, label="Mean over the queries", colour="accent")
        self.people.draw(rule(y=0, dash="solid"), mean, points(range(len(gains)), gains, tips=gains.index), note=note)


class ByGroup(Section):
    def __init__(self, controls: CaseControls, collection: ps.Collection, changed: Callable[[], object]) -> None:
        self.controls = controls
        labels = collection.labels.drop(columns="person")
        columns = [name for name in labels if 1 < labels[name].nunique() <= MOST_GROUPS]
        self.column = ipywidgets.Dropdown(options=columns, description="Group by")
        self.column.observe(lambda _: changed(), "value")
        self.table = Table(title="AP by the group of the query")
        lacking = Text(f"These labels have no column besides the person with 2 to {MOST_GROUPS} groups.")
        super().__init__(
            "Is one group served worse than the others? Any further column of the label file can say who or what "
            "belongs to which. The gap is a group's AP less that of all other queries.",
            *([controls.box, self.column, self.table] if columns else [lacking]),
        )

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        if self.column.value is None:
            return
        groups = experiment.collection.labels[self.column.value]
        if groups[queries].nunique() < 2 and len(queries) < len(experiment.queries):  # the next sample may have more
            return
        rows = evaluation.by_group(experiment.runs(*self.controls.case(experiment), queries, progress), groups)
        shown = {
            "Group": rows["group"],
            "AP": rows["ap"],
            "95% interval": list(map(span, rows["ap_low"], rows["ap_high"])),
            "Gap": rows["gap"],
            "Its 95% interval": list(map(span, rows["gap_low"], rows["gap_high"])),
            "Queries": rows["queries"],
            "People": rows["people"],
        }
        self.table.note = self.controls.caption(experiment, queries)
        self.table.show(pd.DataFrame(shown))


class Worst(Section):
    def __init__(self, controls: CaseControls, panel: Panel) -> None:
        self.controls = controls
        self.table = Table(title="The worst queries")
        self.opened = column()
        self.none = Text()
        self.back = panel.button("Back to the worst queries", self.close)
        self._experiment: Experiment | None = None
        self.table.on_pick(panel.guard(self.open), "Open in search")
        explanation = "The queries with the lowest AP at the last round. Open one to see and hear what went wrong."
        super().__init__(explanation, controls.box, self.none, self.table, self.opened)

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        if experiment is not self._experiment:  # what is open was found under other conditions
            self.close()
        self._experiment = experiment
        rows = evaluation.worst_queries(experiment, *self.controls.case(experiment), queries=queries, progress=progress)
        headings = {
            "person": "Person",
            "file": "File",
            "has_face": "Face",
            "has_voice": "Voice",
            "first_ap": "AP of QBE",
            "ap": "AP",
            "nar": "NAR",
        }
        self.table.note = self.controls.caption(experiment, queries)
        self.table.show(rows[list(headings)].dropna(axis="columns").rename(columns=headings).rename_axis("Clip"))
        if rows.empty:
            hint = " Try the strict protocol, or a smaller page." if experiment.protocol == "paper" else ""
            self.none.value = f"Every query ends with an AP of 1, so none is worst: {self.table.note}.{hint}"
        else:
            self.none.value = ""
        set_visible(self.table, not rows.empty and not self.opened.children)

    def open(self, clip: int) -> None:
        """Show the search view for this query, with the settings and the protocol that were evaluated."""
        from ..search.search_view import SearchView

        experiment = self._experiment
        assert experiment is not None
        settings = self.controls.apply(experiment.settings)
        search = experiment.collection.search(
            clip, self.controls.modality, features=experiment.features, settings=settings
        )
        if experiment.truth.cross_session:
            search.left_out = experiment.truth.session == experiment.truth.session[clip]
        view = SearchView(search, protocol="paper" if experiment.protocol == "paper" else "strict")
        heading = f"Searching from clip {clip}" + (
            ", without its own session" if experiment.truth.cross_session else ""
        )
        self.opened.children = [row(self.back, Text(heading, "heading")), view]
        set_visible(self.table, False)

    def close(self) -> None:
        self.opened.children = []
        set_visible(self.table, True)


class Export(Section):
    def __init__(self, controls: CaseControls) -> None:
        self.controls = controls
        self.note = Text(kind="note")
        self.files: dict[str, str] = {}
        labels = {
            "run.txt": "TREC run",
            "qrels.txt": "TREC qrels",
            "queries.csv": "Every query and round (CSV)",
            "provenance.json": "How to repeat it (JSON)",
        }
        self.buttons = row(*(self._button(label, name) for name, label in labels.items()))
        set_visible(self.buttons, False)
        super().__init__(
            "The rankings after the last round, and the clips that are relevant to each query, by clip id. "
            "trec_eval qrels.txt run.txt gives the same AP under the name “map”.",
            controls.box,
            self.buttons,
            self.note,
        )

    def _button(self, label: str, name: str) -> ipywidgets.Widget:
        return Download(label, name, lambda: self.files[name])

    def draw(self, experiment: Experiment, queries: list[int], progress: Progress) -> None:
        set_visible(self.buttons, False)
        self.note.value = ""
        if len(queries) < len(experiment.queries):  # a file of some queries would be taken for one of all
            return
        case = self.controls.case(experiment)
        runs: pd.DataFrame = experiment.runs(*case, progress=progress)
        self.files = {
            "run.txt": evaluation.trec_run(experiment, *case, progress=progress),
            "qrels.txt": evaluation.trec_qrels(experiment),
            "queries.csv": tables.to_csv(evaluation.with_provenance(runs)),
            "provenance.json": json.dumps(runs.attrs["provenance"], indent=2) + "\n",
        }
        ap = evaluation.last_round(runs)["ap"].mean()
        self.note.value = f"{self.controls.caption(experiment, queries)} · AP {ap:.4f}"
        set_visible(self.buttons, True)
