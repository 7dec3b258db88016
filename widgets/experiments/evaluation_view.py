"""The paper's whole evaluation on a labelled collection, and what the paper left out."""

from collections.abc import Callable

import ipywidgets

import personsearch as ps
from personsearch.progress import Progress
from personsearch.retrieval import Settings

from ..common.background import Background
from ..common.panel import Lazily, Panel, Text, card, column, row, set_visible
from .captions import remarks, samples
from .controls import PROTOCOL_NOTES, USUAL, Conditions, SettingsControls, starting_point
from .evaluation_cases import ByGroup, CaseControls, Effort, Export, Pair, PrecisionRecall, Worst
from .evaluation_paper import Findings, Fusion, Learners, PageSize, Section, TableOne

FIRST_QUERIES = 8  # a section has up to twenty cases to play for each


class EvaluationView(Panel):
    """The evaluation of a labelled collection, from these `settings`, `protocol` and `features`.

    Only the section on show is computed: from a few queries at once, then from all in the background.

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
    ) -> None:
        super().__init__()
        self.work = Background(self)
        with self.reporting():
            features, settings = starting_point(collection, settings, protocol, features)
            self.conditions = Conditions(collection, protocol, features)
            self._build(settings)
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
            "Result set size": PageSize,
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
        set_visible(finer, False)
        controls.children += (more,)
        self.children = [card(controls, finer, self.explanation), self.remarks, self.tabs, self.work, self.body]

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

        def job(progress: Progress) -> None:
            experiment = self.conditions.experiment(settings)
            self.remarks.value = remarks(experiment)
            for queries in samples(experiment, FIRST_QUERIES):
                section.draw(experiment, queries, progress)
                self.body.remove_class("ps-stale")

        self.work.run(job)
