"""Fusion: what each rule makes of the normalised scores."""

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.figures.parts import axis, bars, categories, contour, points
from personsearch.retrieval import RULES, z_score
from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.fusion import combine, to_unit_range

from ..clips.grid import ClipGrid
from ..common.panel import Panel, row
from ..common.plot import Plot
from .exercise import Outcome
from .material import Material, toggles

PAGE = 8
PLOTTED = 300  # clips
UNIT = (0.0, 1.0)
GRID = np.linspace(*UNIT, 51)  # the scores at which a rule is evaluated for its contours
DIAGONAL = np.arange(0.105, 1, 0.1)  # the thin contours cross the diagonal at these scores


class RuleLab(Panel):
    """Each clip at its two normalised scores, under a rule's contours. `ap` is the mean AP by modality and rule."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = Material(collection)
        self.picker = self.material.picker()
        self.rule = toggles("Rule", list(RULES))
        self.ap: dict[str, float] = {}
        self.noise = ipywidgets.FloatSlider(
            0, min=0, max=1, step=0.1, description="Spoil the voice", readout_format=".0%"
        )
        self.plane = Plot("", axis("Face score", UNIT), axis("Voice score", UNIT), height=360)
        self.bars = Plot("Each modality and rule", height=360)
        self.grid = ClipGrid(collection, label="The best clips under this rule")
        self.watch([self.picker, self.rule], self._show)
        self.watch([self.noise], self._measure)
        with self.reporting():
            self._measure()
            charts = row(self.plane, self.bars) if self.material.labelled else row(self.plane)
            self.children = [self.picker, row(self.rule, self.noise), charts, self.grid]

    def _z_scores(self, query: int) -> list[Floats]:
        """Spoiling replaces that share of the voice scores' variance by noise."""
        face, voice = (z_score(scores) for scores in self.material.scores(query))
        noise = np.random.default_rng(query).standard_normal(len(voice))
        return [face, np.sqrt(1 - self.noise.value) * voice + np.sqrt(self.noise.value) * noise]

    def _measure(self) -> None:
        self._show()
        if not self.material.labelled:
            return
        aps = []  # (queries, face and voice and each rule)
        for query in self.material.sample:
            z_scores = self._z_scores(query)
            fused = [_fused(z_scores, rule) for rule in RULES]
            aps.append([self.material.ap(query, scores) for scores in (*z_scores, *fused)])
        self.ap = dict(zip(["face", "voice", *RULES], np.mean(aps, axis=0).tolist(), strict=True))
        values = list(self.ap.values())
        places_by_colour = {"face": [0], "voice": [1], "both": list(range(2, len(values)))}
        self.bars.draw(
            *[
                bars(places, np.take(values, places), colour=colour, width=0.7, texttemplate="%{y:.3~r}")
                for colour, places in places_by_colour.items()
            ],
            x=categories(self.ap),
            y=axis("AP", UNIT),
            note=f"Query by example, mean of {len(aps)} queries, each left out of its own ranking",
        )

    def _show(self) -> None:
        material = self.material
        query = self.picker.value
        rule = self.rule.value
        z_scores = self._z_scores(query)
        face, voice = map(to_unit_range, z_scores)
        fused = _fused(z_scores, rule)
        order = np.argsort(-fused)[: np.isfinite(fused).sum()]  # NaN sorts last
        page = order[:PAGE]

        field = RULES[rule](*np.meshgrid(GRID, GRID))
        levels = RULES[rule](DIAGONAL, DIAGONAL).tolist()
        parts = [contour(field, UNIT, level, colour="muted", line_width=0.6) for level in levels]
        if len(page):
            label = f"The best {len(page)} lie beyond"
            parts.append(contour(field, UNIT, fused[page[-1]], label, "both", line_width=2.5))

        plotted = order[:PLOTTED]
        is_person = material.others(query)[plotted]
        hits = plotted[is_person]
        rest = plotted[~is_person]
        parts.append(points(face[rest], voice[rest], "Other clips", "muted", size=4.8, opacity=0.7))
        if material.labelled:
            parts.append(points(face[hits], voice[hits], "The person", "yes", symbol="diamond", size=10))
        self.plane.draw(*parts, title=f"The {rule} rule", note="Clips on one line get the same fused score")

        rows = material.collection.clips.loc[page].assign(face_score=face[page], voice_score=voice[page])
        self.grid.show_page(rows, material.answers(query))

    def sum_loses(self) -> Outcome:
        """Whether the sum has fallen under the face alone."""
        self.material.need_labels()
        if self.error:
            return False, self.error
        return self.ap["sum"] < self.ap["face"], f"The sum has AP {self.ap['sum']:.3f}, the face {self.ap['face']:.3f}."


def _fused(z_scores: list[Floats], rule: str) -> Floats:
    score, _ = combine(z_scores, "3-sigma", rule)
    return score
