"""The component-based face detector at work, under a patch that the user moves."""

from functools import partial

import ipywidgets
import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.face import components, graph, parts, template, whole
from personsearch.face.detection import Grey, contains
from personsearch.face.patches import FILLS, cover

from ..common.panel import Panel, Text, card, column, row
from ..common.pictures import Pictures
from ..common.table import Table
from .face_frame import face_frame, face_picker, grey, verdict_at
from .patch_stage import PatchStage

PATCH_SHAPE = np.array([1.0, 0.7])  # width and height, for a width of 1
PARKING_MARGIN = 8  # pixels between the picture's corner and a patch that covers nothing
PRESETS = {"nothing": 1.0, "left eye": 0.9, "right eye": 0.9, "mouth": 1.35}  # the patch's width, in eye distances


class OcclusionView(Panel):
    """The face detector on a frame of `clip`, by default a clear one, under a patch that the user moves.

    `verdict` is the detector's on the face as it is now covered, or None if it finds no face there.

    >>> from personsearch_widgets import OcclusionView
    >>> view = OcclusionView(collection)
    >>> view.cover("mouth")
    """

    def __init__(self, collection: ps.Collection, clip: int | None = None) -> None:
        super().__init__()
        self.collection = collection
        self.verdict: components.Verdict | None = None
        with self.reporting():
            self.picker = face_picker(collection, clip)
            self._build()
            self._open()

    def _build(self) -> None:
        self.stage = PatchStage()
        self.headline = Text(kind="stat")
        self.reason = Text()
        self.headline.add_class("ps-finding")
        self.size = ipywidgets.FloatSlider(1, min=0.3, max=2.5, step=0.05, description="Width (eye distances)")
        self.fill = ipywidgets.Dropdown(options=FILLS, description="Fill")
        self.candidates = ipywidgets.Checkbox(True, description="Candidates")
        self.rejected = ipywidgets.Checkbox(False, description="Rejected groups")
        self.table = Table(note="Votes are the cascade windows that agree in the close look. Left is as you see it.")
        self.steps = Pictures(height=120)
        self.baseline = Text(kind="note")  # what the whole-face detector finds
        presets = [self.button(f"Cover {name}", partial(self.cover, name)) for name in PRESETS]
        self.watch([self.picker], self._open)
        self.watch([self.stage, self.size, self.fill, self.candidates, self.rejected], self._show)
        self.children = [
            row(self.picker, *presets),
            row(self.size, self.fill, self.candidates, self.rejected),
            row(self.stage, column(card(self.headline, self.reason, self.baseline), self.table, self.steps)),
            Text("Paper features: this is the component-based detector, whichever one built the index.", "note"),
        ]

    def cover(self, component: str) -> None:
        """Put the patch over "left eye", "right eye" or "mouth", or beside the face for "nothing"."""
        if component not in PRESETS:
            raise ps.InputError(f"The patch covers one of {', '.join(PRESETS)}, not {component!r}.")
        beside = PATCH_SHAPE * self._eye_distance / 2 + PARKING_MARGIN
        centre = dict(zip(graph.NODES, self._nodes, strict=True)).get(component, beside)
        self.size.value = PRESETS[component]
        self.stage.value = centre.tolist()

    def _open(self) -> None:
        self._image, pupils = face_frame(self.collection, self.picker.value)
        picture = grey(self._image)
        uncovered = verdict_at(components.inspect(picture), pupils) or components.examine(picture, pupils)
        self._nodes = uncovered.group.nodes  # the pupils, and then the mouth
        self._eye_distance = float(np.linalg.norm(self._nodes[1] - self._nodes[0]))
        self.cover("nothing")
        self._show()

    def _show(self) -> None:
        patch = PATCH_SHAPE * self.size.value * self._eye_distance
        image = cover(self._image, self.stage.value, patch, self.fill.value)
        picture = grey(image)
        pupils = self._nodes[:2]
        inspection = components.inspect(picture)
        self.verdict = verdict_at(inspection, pupils)
        self.stage.show(image, patch.tolist(), inspection, self.candidates.value, self.rejected.value)
        # Where no face is found, a close look at its true place says why not.
        close_look = self.verdict or components.examine(picture, pupils)
        self.headline.value, self.reason.value = _in_words(close_look, found=self.verdict is not None)
        self.table.show(_evidence(inspection, close_look))
        self._show_steps(picture, close_look)
        found = any(contains(face.box, pupils.mean(axis=0)) for face in whole.detect(picture))
        self.baseline.value = f"The whole-face cascade {'finds the face' if found else 'finds no face'} here."

    def _show_steps(self, picture: Grey, close_look: components.Verdict) -> None:
        pupils = close_look.group.nodes[:2]
        steps = {"Close look": template.warp(picture, pupils, parts.CLOSE_UP_NODES[:2], parts.CLOSE_UP_SHAPE)}
        if self.verdict:
            aligned = template.align(picture, pupils)
            steps |= {"Template": aligned, "Stretched": (255 * template.stretch(aligned)).astype(np.uint8)}
        self.steps.show(steps.values(), steps)


def _in_words(verdict: components.Verdict, found: bool) -> tuple[str, str]:
    if not found:
        return "No face", f"{(verdict.objection or 'the scan found too little to start from').capitalize()}."
    fit = f"The graph's strain is {verdict.group.strain:.1f}, where {graph.MOST_STRAIN:.0f} is the most allowed."
    if not verdict.group.missing:
        return "A face, with nothing occluded", f"All three components are seen. {fit}"
    return f"A face, with the {verdict.group.missing[0]} occluded", f"Its place is inferred from the other two. {fit}"


def _evidence(inspection: components.Inspection, verdict: components.Verdict) -> pd.DataFrame:
    rows = []
    for name, sighting in verdict.sightings.items():
        finding = sighting.doubt.capitalize() or "Seen"
        rows.append((name.capitalize(), len(inspection.candidates[name]), sighting.candidate.votes, finding))
    return pd.DataFrame(rows, columns=["Component", "Candidates", "Votes", "Finding"])
