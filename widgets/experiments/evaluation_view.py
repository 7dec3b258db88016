"""The paper's whole evaluation on a labelled collection, and what the paper left out."""

from collections.abc import Callable
from typing import Any

import ipywidgets

import personsearch as ps
from personsearch.progress import Progress
from personsearch.retrieval import Settings

from ..common.background import Background
from ..common.bookmark import Bookmark
from ..common.panel import Lazily, Panel, Text, card, column, row, set_visible
from .captions import remarks, samples
from .controls import PROTOCOL_NOTES, USUAL, Conditions, SettingsControls, starting_point
from .evaluation_cases import ByGroup, CaseControls, Effort, Export, Pair, PrecisionRecall, Worst
from .evaluation_paper import Findings, Fusion, Learners, PageSize, Section, TableOne

FIRST_QUERIES = 8  # a section has up to twenty cases to play for each


class EvaluationView(Panel):
    """The evaluation of a labelled collection, from these `settings`, `protocol` and `features`.

    Only the section on show is computed: from a few queries at once, then from all in the background. With
    `linked`, a dashboard's address follows the controls and restores them.

    >>> from personsearch_widgets import EvaluationView
    >>> EvaluationView(collection, protocol="strict").tabs.value
    'Table I'
    """

    def __init__(
        self,
        collection: ps.Collection,
        settings: Settings | None = None,
        protocol: str = "paper",
        features: str | None = None,
        linked: bool = False,
    ) -> None:
        super().__init__()
        self._bookmark, self._problem = Bookmark(linked), ""
        self.work = Background(self)
        with self.reporting():
            features, settings = starting_point(collection, settings, protocol, features)
            self.conditions = Conditions(collection, protocol, features)
            self._build(settings)
            self._problem = self._bookmark.restore(self._read_bookmark)
            self.refresh()

    def _build(self, settings: Settings) -> None:
        conditions = self.conditions
        refresh = self.guard(self.refresh)
        experiment = conditions.experiment(settings)
        self._usual = USUAL[conditions.protocol.value]
        self.sizes = SettingsControls(experiment, ["page", "rounds"], sliders=False)
        self.sizes.on_change(refresh)
        self.case = case = CaseControls(experiment, refresh, settings.modality)
        self.rival = CaseControls(conditions.experiment(settings.replace(learner="gaussian")), refresh)
        makers: dict[str, Callable[[], Section]] = {
            "Table I": TableOne,
            "Learners": Learners,
            "Page size": PageSize,
            "Fusion rules": Fusion,
            "Effort": lambda: Effort(case),
            "Precision–recall": lambda: PrecisionRecall(case),
            "Findings": Findings,
            "Compare two": lambda: Pair(case, self.rival),
            "By group": lambda: ByGroup(case, conditions.collection, refresh),
            "Worst queries": lambda: Worst(case, self),
            "Export": lambda: Export(case),
        }
        self.sections = Lazily(makers)
        self.tabs = ipywidgets.ToggleButtons(options=list(makers))
        self.watch([conditions.protocol], self._change_protocol)
        self.watch([conditions.features], self._change_features)
        other_conditions = [conditions.attention, conditions.mistakes, conditions.cross_session]
        self.watch([*other_conditions, *conditions.finer, self.tabs], self.refresh)

        self.explanation = Text(kind="note")
        self.remarks = Text(kind="warning")
        self.body = column()
        controls = row(conditions.protocol, *self.sizes.controls.values(), conditions.features, *other_conditions)
        finer, more = row(*conditions.finer), ipywidgets.ToggleButton(description="More on the user…")
        self.watch([more], lambda: set_visible(finer, more.value))
        self.watch([more], self._write_bookmark)
        self._more = more
        set_visible(finer, False)
        controls.children += (more,)
        self.children = [card(controls, finer, self.explanation), self.remarks, self.tabs, self.work, self.body]
        self.children += (*self._bookmark.on_page,)

    def _write_bookmark(self) -> None:
        cases = {"sizes": self.sizes, "case": self.case, "rival": self.rival}
        if not any(controls.settings.own_code() for controls in cases.values()):
            state: dict[str, Any] = {name: controls.settings.changes() for name, controls in cases.items()}
            state["modalities"] = [self.case.modality, self.rival.modality]
            state["conditions"] = [control.value for control in self.conditions.controls]
            self._bookmark.write(state | {"tab": self.tabs.value, "more": self._more.value})

    def _read_bookmark(self, state: dict[str, Any]) -> None:
        for control, value in zip(self.conditions.controls, state["conditions"], strict=True):
            control.value = value
        self.sizes.set(Settings().replace(**state["sizes"]))
        self.case.set(Settings().replace(**state["case"]), state["modalities"][0])
        self.rival.set(Settings().replace(**state["rival"]), state["modalities"][1])
        self.tabs.value = state["tab"]
        self._more.value = state["more"]

    def _change_protocol(self) -> None:
        """Each protocol has its usual page size and rounds, unless the user has chosen others."""
        settings = self.sizes.settings
        earlier = self._usual
        self._usual = usual = USUAL[self.conditions.protocol.value]
        if (settings.page, settings.rounds) == (earlier.page, earlier.rounds):
            settings = settings.replace(page=usual.page, rounds=usual.rounds)
        self.sizes.set(settings)

    def _change_features(self) -> None:
        for controls in self.sizes, self.case, self.rival:
            controls.follow(self.conditions.experiment(controls.settings))

    def refresh(self) -> None:
        """Draw the chosen section anew, under the chosen conditions."""
        section = self.sections[self.tabs.value]
        settings = self.sizes.settings
        self.body.children = [section.box]
        self.explanation.value = PROTOCOL_NOTES[self.conditions.protocol.value]
        self.body.add_class("ps-stale")
        self._write_bookmark()

        def job(progress: Progress) -> None:
            experiment = self.conditions.experiment(settings)
            self.remarks.value = f"{self._problem}\n{remarks(experiment)}".strip()
            for queries in samples(experiment, FIRST_QUERIES):
                section.draw(experiment, queries, progress)
                self.body.remove_class("ps-stale")

        self.work.run(job)
