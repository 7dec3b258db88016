"""Fusion: why scores need one scale before they are joined, and what each rule makes of them."""

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.errors import InputError
from personsearch.figures.parts import axis, bars, categories, contour, histogram, points
from personsearch.retrieval import NORMALISATIONS, RULES, fuse, rank, three_sigma, z_score
from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.fusion import combine, to_unit_range

from ..clips.grid import ClipGrid
from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from .exercise import Outcome
from .material import Material, toggles

PAGE = 8
PLOTTED = 300  # clips
UNIT = (0.0, 1.0)


class ScoreLab(Panel):
    """The face and voice scores of a query by example."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.material = Material(collection)
        self._scores: dict[int, tuple[Floats, Floats]] = {}
        self.picker = self.material.picker()

    def scores(self, query: int) -> tuple[Floats, Floats]:
        """Minus the distances, by clip. The query's own is NaN: it would only be an outlier in every plot."""
        if query not in self._scores:
            raw = rank(self.material.space, [query]).raw
            if len(raw) < 2:
                raise InputError("Fusion needs clips with both a face and a voice, and this collection has none.")
            own = np.arange(len(self.material.space)) == query
            self._scores[query] = np.where(own, np.nan, raw["face"]), np.where(own, np.nan, raw["voice"])
        return self._scores[query]


class NormalisationLab(ScoreLab):
    """Both distributions before and after, while the voice's unit of measurement changes."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__(collection)
        factors = [(f"× {factor:g}", factor) for factor in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20)]
        self.unit = ipywidgets.SelectionSlider(options=factors, value=5, description="Voice's unit")
        self.method = toggles("Normalisation", NORMALISATIONS)
        self.before = Plot("Before", axis("Score: minus the distance"), axis("Share of clips"), height=230)
        self.after = Plot("After", axis("Normalised score"), axis("Share of clips"), height=230)
        self.summary = Text(kind="stat")
        self.watch([self.picker, self.unit, self.method], self._show)
        with self.reporting():
            self._show()
            self.children = [self.picker, row(self.unit, self.method), row(self.before, self.after), self.summary]

    def _stages(self, query: int) -> list[list[Floats]]:
        face, voice = self.scores(query)
        raw, normalise = [face, voice * self.unit.value], three_sigma if self.method.value == "3-sigma" else z_score
        return [raw, [normalise(scores) for scores in raw]]

    def _show(self) -> None:
        material = self.material
        for chart, (face, voice) in zip((self.before, self.after), self._stages(self.picker.value), strict=True):
            known = np.concatenate([face, voice])
            edges = np.histogram_bin_edges(known[np.isfinite(known)], 36)
            chart.draw(histogram(face, edges, "face", "face"), histogram(voice, edges, "voice", "voice"))
        if material.labelled:
            aps = [
                [material.ap(query, fuse(face, voice)) for face, voice in self._stages(query)]
                for query in material.sample
            ]
            self.ap_before, self.ap_after = np.mean(aps, axis=0)
            self.summary.value = (
                f"AP of the sum over {len(aps)} queries: {self.ap_before:.2f} before, {self.ap_after:.2f} after"
            )


class RuleLab(ScoreLab):
    """Each clip at its two normalised scores, under a rule's contours. `ap` is the mean AP by modality and rule."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__(collection)
        self.rule, self.ap = toggles("Rule", list(RULES)), dict[str, float]()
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
            charts = row(self.plane, *[self.bars] * self.material.labelled)
            self.children = [self.picker, row(self.rule, self.noise), charts, self.grid]

    def _z_scores(self, query: int) -> list[Floats]:
        """Spoiling replaces that share of the voice scores' variance by noise."""
        face, voice = (z_score(scores) for scores in self.scores(query))
        noise = np.random.default_rng(query).standard_normal(len(voice))
        return [face, np.sqrt(1 - self.noise.value) * voice + np.sqrt(self.noise.value) * noise]

    def _measure(self) -> None:
        self._show()
        if not self.material.labelled:
            return
        aps = []
        for query in self.material.sample:
            z = self._z_scores(query)
            aps.append([self.material.ap(query, s) for s in (*z, *(combine(z, "3-sigma", rule)[0] for rule in RULES))])
        self.ap = dict(zip(["face", "voice", *RULES], np.mean(aps, axis=0).tolist(), strict=True))
        values = list(self.ap.values())
        groups = [([0], "face"), ([1], "voice"), (list(range(2, len(values))), "both")]
        self.bars.draw(
            *[
                bars(at, np.take(values, at), colour=colour, width=0.7, texttemplate="%{y:.3~r}")
                for at, colour in groups
            ],
            x=categories(self.ap),
            y=axis("AP", UNIT),
            note=f"Query by example, mean of {len(aps)} queries, each left out of its own ranking",
        )

    def _show(self) -> None:
        material, query, rule = self.material, self.picker.value, self.rule.value
        z = self._z_scores(query)
        (face, voice), fused = map(to_unit_range, z), combine(z, "3-sigma", rule)[0]
        order = np.argsort(-fused)[: np.isfinite(fused).sum()]  # NaN sorts last
        page, plotted, same = order[:PAGE], order[:PLOTTED], material.others(query)
        side = np.linspace(*UNIT, 51)
        field = RULES[rule](*np.meshgrid(side, side))
        levels = RULES[rule](*[np.arange(0.105, 1, 0.1)] * 2).tolist()  # evenly spaced along the diagonal
        own, rest = plotted[same[plotted]], plotted[~same[plotted]]
        beyond = f"The best {len(page)} lie beyond"
        self.plane.draw(
            *[contour(field, UNIT, level, colour="muted", line_width=0.6) for level in levels],
            *[contour(field, UNIT, level, beyond, "both", line_width=2.5) for level in fused[page[-1:]]],
            points(face[rest], voice[rest], "Other clips", "muted", size=4.8, opacity=0.7),
            *[points(face[own], voice[own], "The person", "yes", symbol="diamond", size=10)] * material.labelled,
            title=f"The {rule} rule",
            note="Clips on one line get the same fused score",
        )
        rows = material.collection.clips.loc[page].assign(face_score=face[page], voice_score=voice[page])
        self.grid.show_page(rows, material.answers(query))

    def sum_loses(self) -> Outcome:
        """Whether the sum has fallen under the face alone."""
        self.material.need_labels()
        if self.error:
            return False, self.error
        return self.ap["sum"] < self.ap["face"], f"The sum has AP {self.ap['sum']:.3f}, the face {self.ap['face']:.3f}."
