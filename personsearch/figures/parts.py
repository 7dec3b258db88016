"""plotly's traces, shapes and axes in the shared style, as plain dictionaries, and the figure that holds them.

`label` enters the legend, `tips` name the points on hover, and `ids` become `customdata`, which makes them pickable.
Other keywords are plotly's own, such as `line_dash`. All text is escaped here.

>>> from personsearch.figures.parts import axis, figure, line
>>> figure(line([1, 2], [0.4, 0.9], "Mine", line_dash="dot"), x=axis("Round")).data[0].name
'Mine'
"""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from personsearch.figures.style import TEMPLATE, Colour, escape, rgba

if TYPE_CHECKING:
    import plotly.graph_objects

Figure: TypeAlias = "plotly.graph_objects.Figure"
Part = dict[str, Any]
Extent = tuple[float, float]

SYMBOLS = ("circle", "square", "triangle-up", "diamond", "x", "cross")
MOST_COLUMNS = 1200  # of a heat map: about a screen's width
MOST_MARKERS = 16  # a line with more points has none
HATCHES = ("", "/", "\\", "x")
LOG_TICKS = np.outer(10.0 ** np.arange(6), [1, 2, 5]).ravel()  # 1, 2, 5, 10, 20, 50...
MOST_UNIT_STEPS = {"x": 12, "y": 6}  # on an axis that spans more, plotly's own ticks are whole too, and fewer
_SHAPE_TYPES = ("line", "rect")  # parts of any other type are traces


def axis(label: str = "", range: Extent | None = None, ticks: Any = None, **options: Any) -> Part:
    """`ticks` lists the positions of the ticks, or maps them to their text. `dtick=1` keeps them whole."""
    if options.get("type") == "log":
        ticks = LOG_TICKS
    if ticks is not None:
        texts = ticks if isinstance(ticks, Mapping) else {at: f"{at:g}" for at in ticks}
        options |= {"tickmode": "array", "tickvals": list(texts), "ticktext": [*map(escape, texts.values())]}
    return {"title": {"text": escape(label)}, "range": range, **options}


def categories(names: Iterable[object], label: str = "", **options: Any) -> Part:
    """An axis on which `names` stand at 0, 1, 2..."""
    ticks = dict(enumerate(names))
    return axis(label, (-0.5, len(ticks) - 0.5), ticks, showgrid=False, **options)


def _trace(kind: str, x: Any, y: Any, label: str, ids: Any = None, tips: Any = None, **options: Any) -> Part:
    trace = {"type": kind, "x": np.ravel(x), "y": np.ravel(y), "name": escape(label), "showlegend": bool(label)}
    trace["hovertext"] = escape(label) if tips is None else [*map(escape, tips)]
    return trace | {"customdata": None if ids is None else np.asarray(ids), "legendgroup": label} | options


def line(x: ArrayLike, y: ArrayLike, label: str = "", colour: Colour = "accent", **options: Any) -> Part:
    """A line, with markers if it is short. NaN leaves a gap."""
    mode = "lines+markers" if np.size(x) <= MOST_MARKERS else "lines"
    style = {"mode": mode, "line_color": rgba(colour), "marker_size": 7, "cliponaxis": False}
    return _trace("scatter", x, y, label, **style | options)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: Colour, **options: Any) -> Part:
    """The area between two curves."""
    style = {"fill": "toself", "fillcolor": rgba(colour, 0.14), "mode": "none", "hoverinfo": "skip"}
    return _trace("scatter", np.append(x, np.flip(x)), np.append(low, np.flip(high)), "", **style | options)


def points(
    x: ArrayLike,
    y: ArrayLike,
    label: str = "",
    colour: Colour = "accent",
    size: float = 8,
    symbol: str = "circle",
    **options: Any,
) -> Part:
    """Markers `size` pixels wide."""
    outline_width = 1.5 if "open" in symbol else 0.0
    marker = {"color": rgba(colour), "size": size, "symbol": symbol, "line": {"width": outline_width}}
    return _trace("scatter", x, y, label, mode="markers", marker=marker, cliponaxis=False, **options)


def bars(x: ArrayLike, y: ArrayLike, label: str = "", colour: Colour = "accent", **options: Any) -> Part:
    """Bars. Several series stand side by side, unless they have a `width`."""
    style = {"marker_color": rgba(colour), "marker_line_width": 0, "textposition": "outside", "cliponaxis": False}
    return _trace("bar", x, y, label, **style | options)


def histogram(values: ArrayLike, edges: ArrayLike, label: str = "", colour: Colour = "accent") -> Part:
    """The share of the finite `values` in each of the evenly spaced bins, so that unequal groups compare."""
    finite = np.asarray(values, float)[np.isfinite(values)]
    edges = np.asarray(edges, float)
    counts, _ = np.histogram(finite, edges)
    shares = counts / max(len(finite), 1)
    centres = (edges[:-1] + edges[1:]) / 2
    return bars(centres, shares, label, colour, width=edges[1] - edges[0], opacity=0.55)


def heatmap(
    values: ArrayLike, x: Extent, y: Extent, label: str, colour: Colour, range: Extent | None = None, **options: Any
) -> Part:
    """A matrix between the edges `x` and `y`, row 0 at the bottom. `colour` fades in, or is "heat" or "diverging"."""
    z = np.asarray(values, np.float32)
    if z.shape[1] > MOST_COLUMNS:  # the maximum, so that short events still show
        first_columns = np.linspace(0, z.shape[1], MOST_COLUMNS, endpoint=False).astype(int)
        z = np.fmax.reduceat(z, first_columns, axis=1)
    cell_width = (x[1] - x[0]) / z.shape[1]
    cell_height = (y[1] - y[0]) / len(z)
    title = {"text": escape(label), "side": "right", "font": {"size": 11}}
    trace = {
        "type": "heatmap",
        "z": z,
        "x0": x[0] + cell_width / 2,  # plotly places a cell by its centre
        "dx": cell_width,
        "y0": y[0] + cell_height / 2,
        "dy": cell_height,
        "colorscale": _colour_scale(colour),
        "name": escape(label),
        "showscale": bool(label),
        "hoverongaps": False,
        "colorbar": {"title": title, "thickness": 8, "outlinewidth": 0},
    }
    if range:
        trace |= {"zmin": range[0], "zmax": range[1]}
    return trace | options


def _colour_scale(colour: Colour) -> str | list[tuple[float, str]]:
    if colour == "heat":
        return "Magma"
    if colour == "diverging":
        return [(0, rgba("no", 0.9)), (0.5, rgba("no", 0)), (0.5, rgba("yes", 0)), (1, rgba("yes", 0.9))]
    return [(0, rgba(colour, 0.06)), (1, rgba(colour, 0.9))]


def contour(
    values: ArrayLike, extent: Extent, level: float, label: str = "", colour: Colour = "text", **options: Any
) -> Part:
    """Where a square matrix, sampled from end to end of `extent` along both axes, equals `level`."""
    z = np.asarray(values, np.float32)
    side = np.linspace(*extent, len(z))
    style = {"z": z, "contours": {"coloring": "none", "start": level, "end": level}, "autocontour": False}
    style |= {"line_color": rgba(colour), "line_width": 1.25, "hoverinfo": "skip", "tips": ()}
    return _trace("contour", side, side, label, **style | options)


def rule(
    x: float | None = None,
    y: float | None = None,
    label: str = "",
    colour: Colour = "muted",
    text: str = "",
    dash: str = "dash",
) -> Part:
    """A line right across the figure at `x` or at `y`, with `text` beside it."""
    if y is None:
        ends = {"yref": "paper", "y0": 0, "y1": 1, "x0": x, "x1": x}
    else:
        ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    text_position = {"textposition": "end", "textangle": 0, "yanchor": "top", "xanchor": "left"}
    return {
        "type": "line",
        **ends,
        "label": {"text": escape(text), **text_position, "font": {"color": rgba("text")}},
        "line": {"color": rgba(colour), "dash": dash, "width": 1.5},
        "opacity": 1,
        "name": escape(label),
        "showlegend": bool(label),
    }


def shade(x: Extent, y: Extent | None, label: str, colour: Colour, opacity: float = 0.2) -> Part:
    """A shaded rectangle behind the traces, of full height without `y`."""
    low, high = y or (0, 1)
    shape = {"type": "rect", "x0": x[0], "x1": x[1], "y0": low, "y1": high, "yref": "y" if y else "paper"}
    style = {"fillcolor": rgba(colour, opacity), "line_width": 0, "layer": "below"}
    return shape | style | {"name": escape(label), "showlegend": bool(label)}


def figure(
    *parts: Part, title: str = "", note: str = "", x: Part | None = None, y: Part | None = None, **layout: Any
) -> Figure:
    """A figure of these traces and shapes, the first at the back, with `note` as its subtitle."""
    import plotly.graph_objects as go  # late, so that a page can paint before plotly loads

    shapes = [part for part in parts if part["type"] in _SHAPE_TYPES]
    # Traces and axes are copied, since the steps below change them.
    traces = [dict(part) for part in parts if part["type"] not in _SHAPE_TYPES]
    plain_axis = axis(visible=bool(parts))
    axes = {"x": dict(x or plain_axis), "y": dict(y or plain_axis)}
    _thin_ticks(axes, traces)
    _add_hover_text(axes, traces)
    _vary_symbols_and_hatches(traces)

    layout |= {
        "barmode": "overlay" if any("width" in trace for trace in traces) else "group",
        "shapes": shapes,
        "title": {"text": escape(title), "subtitle": {"text": escape(note)}},
        "template": {"layout": TEMPLATE},
    }
    return go.Figure(traces, {"xaxis": axes["x"], "yaxis": axes["y"], "legend": {"traceorder": "normal"}} | layout)


def _thin_ticks(axes: dict[str, Part], traces: list[Part]) -> None:
    """Give up a tick at every whole number where there would be too many."""
    for side, options in axes.items():
        values = np.concatenate([options["range"] or [], *(trace.get(side, []) for trace in traces)])
        if options.get("dtick") == 1:
            finite = values[np.isfinite(values)]
            if len(finite) and np.ptp(finite) > MOST_UNIT_STEPS[side]:
                del options["dtick"]


def _add_hover_text(axes: dict[str, Part], traces: list[Part]) -> None:
    """Unless a trace has its own: a heading, and then the point's value on each axis that has ticks."""
    readout = ""
    for side, options in axes.items():
        if options.get("tickvals") != []:
            title = options["title"]["text"]
            value = "%{" + side + "}"
            readout += f"<br>{title}: {value}" if title else f"<br>{value}"
    for trace in traces:
        if trace.get("hoverinfo") != "skip":
            heading = f"{trace['name']} %{{z:.3~r}}" if "z" in trace else "%{hovertext}"
            trace.setdefault("hovertemplate", f"<b>{heading}</b>{readout}<extra></extra>")


def _vary_symbols_and_hatches(traces: list[Part]) -> None:
    """Make series differ by more than their colour."""
    marked_lines = [trace for trace in traces if trace.get("mode") == "lines+markers"]
    names = dict.fromkeys(trace["name"] for trace in marked_lines)  # a series may have a line in each of several panels
    symbols = dict(zip(names, cycle(SYMBOLS)))
    for trace in marked_lines:
        trace.setdefault("marker_symbol", symbols[trace["name"]])

    named_bars = [trace for trace in traces if trace["type"] == "bar" and trace["name"]]
    for trace, hatch in zip(named_bars, cycle(HATCHES)):
        pattern = {"shape": hatch, "fillmode": "overlay", "fgcolor": rgba("surface"), "size": 6, "solidity": 0.2}
        trace.setdefault("marker_pattern", pattern)
