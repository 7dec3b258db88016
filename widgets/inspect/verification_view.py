"""Enrol a person, and see how every other clip is accepted or rejected (Albiol et al.)."""

from collections.abc import Sequence

import ipywidgets
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import personsearch as ps
from personsearch import tables
from personsearch.evaluation import verification
from personsearch.progress import Progress
from personsearch.verification import Verdicts, decide, faces

from ..clips.grid import ClipGrid
from ..common.background import Background
from ..common.download import Download
from ..common.panel import Panel, Text, card, column, row, set_visible
from .enrolment import Enrolment
from .verification_figures import ErrorRates, Mask, OpinionScatter, Rescues, SelfEigenfaces

ACCEPTED_SHOWN = 22
FEATURES = "Paper features: face templates and MFCCs. Verification never uses the neural encoders' vectors."


class VerificationView(Panel):
    """Accepts or rejects every clip as the person `enrol`: a saved or labelled name, or clip ids. See `verdicts`.

    >>> from personsearch_widgets import VerificationView
    >>> VerificationView(collection, enrol=[0, 1, 2]).verdicts.enrolled
    [0, 1, 2]
    """

    def __init__(self, collection: ps.Collection, enrol: Sequence[int] | str | None = None) -> None:
        super().__init__()
        self.everybody = Panel()  # with a banner of its own, so that its job leaves the person's error on show
        self.collection = collection
        self.work = Background(self.everybody)
        with self.reporting():
            self.enrolment = Enrolment(collection, enrol)
            self.enrolment.check()
            self._build()
            self._measure()
            self._show()

    def _build(self) -> None:
        collection = self.collection
        self.dimensions = ipywidgets.IntSlider(faces.DIMENSIONS, max=40, description="Self-eigenfaces")
        self.dimensions.continuous_update = False
        self.headline = Text(kind="stat")
        self.detail = Text()
        self.notes = Text(kind="warning")
        self.faces = SelfEigenfaces()
        self.scatter = OpinionScatter(collection)
        self.rescues = Rescues(collection)
        self.accepted = ClipGrid(collection, size=96, label="Accepted clips", empty="No other clip is accepted.")
        save = Download("Save verdicts", "verdicts.csv", self._csv)
        summary = card(row(self.headline, save), self.detail, self.accepted)
        self.body = column(self.notes, summary, self.faces, self.scatter, self.rescues)
        self.rates = ErrorRates()
        self.unmeasured = Text(kind="note")
        self.watch([self.enrolment, self.dimensions], self._show)
        self.everybody.watch([self.dimensions], self._measure)
        controls = card(
            row(self.enrolment.person, self.enrolment.count, self.dimensions),
            self.enrolment.banner,
            Text(FEATURES, "note"),
        )
        heading = Text("Everybody in the collection", "heading")
        self.everybody.children = [heading, self.work, self.unmeasured, self.rates]
        self.children = [controls, self.body, self.everybody]
        set_visible(self.rates, False)

    def _show(self) -> None:
        enrolment = self.enrolment
        try:
            self.verdicts = verdicts = decide(enrolment.experts, enrolment.value, self.dimensions.value)
        except ps.InputError:
            set_visible(self.body, False)  # or the last person's figures would pass for this one's
            raise
        set_visible(self.body, True)
        truth = enrolment.truth
        others = np.setdiff1d(np.arange(len(self.collection)), verdicts.enrolled)
        accepted = others[verdicts.accepted()[others]]
        accepted = accepted[np.argsort(-verdicts.scores["both"][accepted])]
        self.headline.value = f"{len(accepted):,} of the other {len(others):,} clips accepted"
        self.detail.value = "" if truth is None else _errors(verdicts, truth, others)
        self.notes.value = " ".join(verdicts.notes)
        shown = accepted[:ACCEPTED_SHOWN]
        captions = [f"clip {clip}" if truth is None or truth[clip] else f"clip {clip} ✗" for clip in shown]
        self.accepted.show(shown, captions)
        self.faces.show(enrolment.experts, verdicts.enrolled, verdicts.person.face)
        self.scatter.show(verdicts, truth)
        self.rescues.show(verdicts, truth)

    def _measure(self) -> None:
        dimensions = self.dimensions.value
        self.rates.add_class("ps-stale")

        def job(progress: Progress) -> None:
            splits = []
            try:
                for split in verification.trials_by_split(self.collection, dimensions, progress=progress):
                    splits.append(split)
                    self.rates.show(pd.concat(splits, ignore_index=True))
                    self.rates.remove_class("ps-stale")
                    set_visible(self.rates, True)
            except ps.InputError as reason:  # a collection without labels is no fault
                self.unmeasured.value = str(reason)

        self.work.run(job)

    def _csv(self) -> str:
        table = self.verdicts.table()
        table = table.assign(enrolled=table.index.isin(self.verdicts.enrolled))
        return tables.to_csv(table.join(self.collection.clips))


def _errors(verdicts: Verdicts, truth: Mask, others: NDArray[np.intp]) -> str:
    genuine = truth[others]
    sentences = []
    for name, modality in ("Face alone", "face"), ("Voice alone", "voice"), ("Both", "both"):
        if modality in verdicts.classifier.boundaries:
            accepted = verdicts.accepted(modality)[others]
            found = accepted[genuine].sum()
            false_accepts = accepted[~genuine].sum()
            sentences.append(f"{name}: {found} of {genuine.sum()} found, {false_accepts} false.")
    return " ".join(sentences)
