"""What a chart is made of: axes and marks, as plain data.

A mark with a `label` enters the legend. A colour is "face", "voice", "both", "yes", "no", "accent", "muted", "text", or
a number, which cycles through eight. NaN leaves a gap. `ids` make a mark's items pickable, `tips` name them on hover.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError

from .chart_contours import contour

Colour = str | int
Dash = Literal["solid", "dashed", "dotted", "dash-dot"]
Shape = Literal["circle", "square", "triangle", "diamond", "cross", "plus", "star"]
Extent = tuple[float, float]
State = dict[str, Any]

MOST_CELLS = 1200  # along one side of a heat map: about a screen's width
MISSING = 255  # the byte of a cell without a value


def numbers(values: ArrayLike) -> list[float | None]:
    """Values as JSON takes them: short, and null where not finite."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in np.asarray(values, float).ravel()]


@dataclass(frozen=True)
class Axis:
    """`ticks` lists positions, or maps them to their text. `categories` name the positions 0, 1, 2..."""

    label: str = ""
    range: Extent | None = None
    log: bool = False
    ticks: Mapping[float, str] | Sequence[float] | None = None
    categories: Sequence[str] | None = None
    integer: bool = False

    def state(self) -> State:
        ticks, extent = self.ticks, self.range
        if self.categories is not None:
            ticks = dict(enumerate(map(str, self.categories)))
            extent = extent or (-0.5, len(self.categories) - 0.5)
        elif ticks is not None and not isinstance(ticks, Mapping):
            ticks = {at: f"{at:g}" for at in ticks}
        return {
            "label": self.label,
            "range": extent and numbers(extent),
            "log": self.log,
            "integer": self.integer,
            "categorical": self.categories is not None,
            "ticks": None if ticks is None else [[float(at), text] for at, text in ticks.items()],
        }


@dataclass(frozen=True, eq=False)
class Mark:
    def state(self) -> State:
        """Every field as it is. Each mark replaces those that JSON cannot carry."""
        return {"kind": type(self).__name__.lower(), **vars(self)}


@dataclass(frozen=True, eq=False)
class Series(Mark):
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: Colour = "accent"
    _: KW_ONLY
    ids: Any = None
    tips: Any = None

    def state(self) -> State:
        x, y = numbers(self.x), numbers(self.y)
        if len(x) != len(y):
            raise InputError(f"A series needs as many x as y values, not {len(x)} and {len(y)}.")
        tips = None if self.tips is None else [str(tip) for tip in self.tips]
        return super().state() | {"x": x, "y": y, "tips": tips, "ids": self.ids is not None}


@dataclass(frozen=True, eq=False, kw_only=True)
class Line(Series):
    """`band` is (low, high). Labelled lines get a dash or a marker of their own unless told otherwise."""

    band: tuple[ArrayLike, ArrayLike] | None = None
    dash: Dash | None = None
    shape: Shape | None = None
    markers: bool | None = None  # by default only on short lines
    step: bool = False
    width: float = 2

    def state(self) -> State:
        return super().state() | {"band": None if self.band is None else [numbers(edge) for edge in self.band]}


@dataclass(frozen=True, eq=False, kw_only=True)
class Points(Series):
    """`size` is a radius in pixels."""

    shape: Shape | None = None
    hollow: bool = False
    size: float = 4
    opacity: float = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class Bars(Series):
    """Bars of height `y` at `x`. Several stand side by side, or overlap if they have a `width`.

    `horizontal` puts `x` on the vertical axis. `interval` is (low, high). With `written`, each bar shows its value.
    """

    width: float | None = None
    interval: tuple[ArrayLike, ArrayLike] | None = None
    horizontal: bool = False
    written: bool = False

    def state(self) -> State:
        interval = None if self.interval is None else [numbers(edge) for edge in self.interval]
        return super().state() | {"interval": interval}


def histogram(values: ArrayLike, edges: ArrayLike, label: str = "", colour: Colour = "accent") -> Bars:
    """The share of the finite `values` in each of the evenly spaced bins, so that unequal groups compare."""
    finite, bins = np.asarray(values, float), np.asarray(edges, float)
    finite = finite[np.isfinite(finite)]
    shares = np.histogram(finite, bins)[0] / max(len(finite), 1)
    return Bars((bins[:-1] + bins[1:]) / 2, shares, label, colour, width=float(bins[1] - bins[0]))


@dataclass(frozen=True, eq=False)
class Heatmap(Mark):
    """A matrix, row 0 at the bottom, between the edges `x` and `y`; without them cell centres are 0, 1, 2...

    `colour` is "heat" (dark to bright), "diverging" ("no" to "yes" about the middle of `range`), or a colour that fades
    in. With `written`, cells show their values and can be picked, as (row, column).
    """

    values: ArrayLike
    x: Extent | None = None
    y: Extent | None = None
    label: str = ""
    colour: Colour = "heat"
    _: KW_ONLY
    range: Extent | None = None
    written: bool = False
    smooth: bool = False
    opacity: float = 1

    def state(self) -> State:
        values = np.asarray(self.values, float)
        x, y = self.x or (-0.5, values.shape[1] - 0.5), self.y or (-0.5, len(values) - 0.5)
        for side, length in enumerate(values.shape):
            if length > MOST_CELLS:
                starts = np.linspace(0, length, MOST_CELLS, endpoint=False).astype(int)
                values = np.fmax.reduceat(values, starts, axis=side)  # the maximum, so that short events still show
        known = np.isfinite(values)
        low, high = self.range or ((values[known].min(), values[known].max()) if known.any() else (0, 1))
        levels = np.clip((values - low) / (high - low or 1), 0, 1) * (MISSING - 1)
        return super().state() | {
            "values": numbers(values) if self.written else None,
            "cells": np.where(known, np.rint(levels), MISSING).astype(np.uint8).tobytes(),
            "rows": len(values),
            "columns": values.shape[1],
            "range": numbers([low, high]),
            "x": numbers(x),
            "y": numbers(y),
        }


@dataclass(frozen=True, eq=False)
class Contours(Mark):
    """Level lines of a matrix sampled on `linspace(*x)` by `linspace(*y)`, row 0 at the bottom."""

    values: ArrayLike
    x: Extent
    y: Extent
    levels: Sequence[float]
    label: str = ""
    colour: Colour = "text"
    _: KW_ONLY
    dash: Dash = "solid"
    width: float = 1.25

    def state(self) -> State:
        values = np.asarray(self.values, float)
        paths = [
            {
                "x": numbers(np.interp(path[:, 1], (0, values.shape[1] - 1), self.x)),
                "y": numbers(np.interp(path[:, 0], (0, len(values) - 1), self.y)),
            }
            for level in self.levels
            for path in contour(values, level)
        ]
        return super().state() | {"values": None, "levels": None, "paths": paths, "x": [], "y": []}


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the chart at `x` or at `y`, with `text` written along it."""

    x: float | None = None
    y: float | None = None
    label: str = ""
    colour: Colour = "muted"
    _: KW_ONLY
    dash: Dash = "dashed"
    text: str = ""

    def state(self) -> State:
        return super().state() | {
            side: [] if at is None else numbers(at) for side, at in (("x", self.x), ("y", self.y))
        }


@dataclass(frozen=True, eq=False)
class Span(Mark):
    """A shaded stretch of the x axis, of full height or over `y`, with `text` inside. An `id` makes it pickable."""

    start: float
    end: float
    label: str = ""
    colour: Colour = "muted"
    _: KW_ONLY
    y: Extent | None = None
    text: str = ""
    id: Any = None
    opacity: float = 0.2

    def state(self) -> State:
        edges = {"x": numbers([self.start, self.end]), "y": numbers(self.y or [])}
        return super().state() | edges | {"start": None, "end": None, "id": self.id is not None}
