"""Figures of everyone in a collection: how long each is seen and heard, and who appears with whom."""

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.figures.parts import Figure, axis, bars, figure, line, points
from personsearch.figures.retrieval import require
from personsearch.figures.style import escape, rgba
from personsearch.tables import length

MOST_BARS = 30
MOST_NODES = 24
LONGEST_LABEL = 28  # characters
MOST_SECONDS = 600  # on an axis; beyond them it counts minutes
WIDEST_LINE = 10  # pixels
_SIDES = {-1: "left", 0: "center", 1: "right"}  # a name stands outside the circle


def totals(table: pd.DataFrame, by: str = "person") -> Figure:
    """The time seen and heard from `collection.totals()`, added up `by` person or by file. The longest 30 are drawn.

    >>> from personsearch import figures
    >>> figure = figures.totals(collection.totals())
    """
    check_choice("value of by", by, ("person", "file"))
    require(table, "totals", by, "seen", "heard")
    sums = table.groupby(by, sort=False)[["seen", "heard"]].sum()
    drawn = sums.loc[sums.max(axis="columns").nlargest(MOST_BARS).index]
    unit, seconds = ("Minutes", 60) if (drawn > MOST_SECONDS).any(axis=None) else ("Seconds", 1)
    parts = [
        bars(
            drawn[sense] / seconds,
            np.arange(len(drawn)),
            sense,
            colour,
            orientation="h",
            text=[length(value) for value in drawn[sense]],
            tips=drawn.index,
            ids=drawn.index,
            hovertemplate=f"%{{hovertext}}: {sense} for %{{text}}<extra></extra>",
        )
        for sense, colour in [("seen", "face"), ("heard", "voice")]
    ]
    y = axis("", (len(drawn) - 0.5, -0.5), dict(enumerate(map(_short, drawn.index))), showgrid=False)
    x = axis(unit, (0, 1.12 * drawn.to_numpy().max(initial=1) / seconds))  # with room for the last label
    note = f"The longest {len(drawn)} of {len(sums):,}" if len(drawn) < len(sums) else ""
    return figure(*parts, title="Time seen and heard", note=note, x=x, y=y, height=190 + 34 * len(drawn))


def companions(table: pd.DataFrame) -> Figure:
    """The graph of `collection.companions()`: the 24 people of the closest pairs, on a circle.

    The wider a line, the longer the two are together. Its `customdata` is the pair's position in the table.

    >>> from personsearch import figures
    >>> figure = figures.companions(collection.companions())
    """
    require(table, "companions", "person", "other", "seconds", "recordings")
    table = table.reset_index(drop=True)
    people = pd.Index(pd.unique(table[["person", "other"]].to_numpy().ravel())[:MOST_NODES])
    angle = 2 * np.pi * np.arange(len(people)) / max(len(people), 1)
    x, y = np.sin(angle), np.cos(angle)

    pairs = table[table["person"].isin(people) & table["other"].isin(people)]
    ends = np.stack([people.get_indexer(pd.Index(pairs[side])) for side in ("person", "other")], axis=1)  # (pairs, 2)
    closeness = pairs["seconds"] if pairs["seconds"].any() else pairs["recordings"]  # photos take no time
    widths = 1 + (WIDEST_LINE - 1) * closeness / closeness.max()
    edges = [
        line(x[both], y[both], mode="lines", line_width=width, opacity=0.5, hoverinfo="skip")
        for both, width in zip(ends, widths, strict=True)
    ]
    tips = [f"{row.person} and {row.other}: {length(row.seconds)}" for row in pairs.itertuples()]  # type: ignore[arg-type]
    middles = points(x[ends].mean(axis=1), y[ends].mean(axis=1), size=7, ids=pairs.index, tips=tips, opacity=0.7)
    nodes = points(x, y, size=14, hoverinfo="skip") | {
        "mode": "markers+text",
        "text": [escape(_short(name)) for name in people],
        "textposition": [
            f"{'top' if up > 0 else 'bottom'} {_SIDES[round(across)]}" for across, up in zip(x, y, strict=True)
        ],
        "textfont_color": rgba("text"),
    }
    across, up = (axis("", (-reach, reach), [], visible=False) for reach in (1.8, 1.3))
    return figure(*edges, middles, nodes, title="Who appears with whom", x=across, y=up, height=480)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"
