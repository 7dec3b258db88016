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


def axis(label: str = "", range: Extent | None = None, ticks: Any = None, **options: Any) -> Part:
    """`ticks` lists the positions of the ticks, or maps them to their text. `dtick=1` keeps them whole."""
    if options.get("type") == "log":
        ticks = np.outer(10.0 ** np.arange(6), [1, 2, 5]).ravel()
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
    mode = "lines+markers" if np.size(x) <= 16 else "lines"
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
    marker = {"color": rgba(colour), "size": size, "symbol": symbol, "line": {"width": 1.5 * ("open" in symbol)}}
    return _trace("scatter", x, y, label, mode="markers", marker=marker, cliponaxis=False, **options)


def bars(x: ArrayLike, y: ArrayLike, label: str = "", colour: Colour = "accent", **options: Any) -> Part:
    """Bars. Several series stand side by side, unless they have a `width`."""
    style = {"marker_color": rgba(colour), "marker_line_width": 0, "textposition": "outside", "cliponaxis": False}
    return _trace("bar", x, y, label, **style | options)


def histogram(values: ArrayLike, edges: ArrayLike, label: str = "", colour: Colour = "accent") -> Part:
    """The share of the finite `values` in each of the evenly spaced bins, so that unequal groups compare."""
    finite, bins = np.asarray(values, float)[np.isfinite(values)], np.asarray(edges, float)
    shares = np.histogram(finite, bins)[0] / max(len(finite), 1)
    return bars((bins[:-1] + bins[1:]) / 2, shares, label, colour, width=bins[1] - bins[0], opacity=0.55)


def heatmap(
    values: ArrayLike, x: Extent, y: Extent, label: str, colour: Colour, range: Extent | None = None, **options: Any
) -> Part:
    """A matrix between the edges `x` and `y`, row 0 at the bottom. `colour` fades in, or is "heat" or "diverging"."""
    z = np.asarray(values, np.float32)
    if z.shape[1] > MOST_COLUMNS:  # the maximum, so that short events still show
        z = np.fmax.reduceat(z, np.linspace(0, z.shape[1], MOST_COLUMNS, endpoint=False).astype(int), axis=1)
    if colour == "diverging":
        scale: Any = [(0, rgba("no", 0.9)), (0.5, rgba("no", 0)), (0.5, rgba("yes", 0)), (1, rgba("yes", 0.9))]
    else:
        scale = "Magma" if colour == "heat" else [(0, rgba(colour, 0.06)), (1, rgba(colour, 0.9))]
    dx, dy = (x[1] - x[0]) / z.shape[1], (y[1] - y[0]) / len(z)
    trace = {"type": "heatmap", "z": z, "x0": x[0] + dx / 2, "dx": dx, "y0": y[0] + dy / 2, "dy": dy}
    trace |= {"colorscale": scale, "name": escape(label), "showscale": bool(label), "hoverongaps": False}
    title = {"text": escape(label), "side": "right", "font": {"size": 11}}
    trace["colorbar"] = {"title": title, "thickness": 8, "outlinewidth": 0}
    return trace | ({"zmin": range[0], "zmax": range[1]} if range else {}) | options


def contour(
    values: ArrayLike, extent: Extent, level: float, label: str = "", colour: Colour = "text", **options: Any
) -> Part:
    """Where a square matrix, sampled from end to end of `extent` along both axes, equals `level`."""
    side = np.linspace(*extent, len(z := np.asarray(values, np.float32)))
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
    along, across, at = ("y", "x", x) if y is None else ("x", "y", y)
    shape: Part = {
        "type": "line",
        f"{along}ref": "paper",
        f"{along}0": 0,
        f"{along}1": 1,
        f"{across}0": at,
        f"{across}1": at,
    }
    shape["label"] = {"text": escape(text), "textposition": "end", "textangle": 0, "yanchor": "top", "xanchor": "left"}
    shape["label"]["font"] = {"color": rgba("text")}
    style = {"line": {"color": rgba(colour), "dash": dash, "width": 1.5}, "opacity": 1}
    return shape | style | {"name": escape(label), "showlegend": bool(label)}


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

    shapes = [part for part in parts if part["type"] in ("line", "rect")]
    traces = [dict(part) for part in parts if part["type"] not in ("line", "rect")]
    axes = {"x": dict(x or axis(visible=bool(parts))), "y": dict(y or axis(visible=bool(parts)))}
    for side, own in axes.items():
        values = np.concatenate([own["range"] or [], *(trace.get(side, []) for trace in traces)])
        if own.get("dtick") == 1 and np.ptp(values[np.isfinite(values)].tolist() or 0) > (12 if side == "x" else 6):
            del own["dtick"]  # plotly's own ticks are whole from here on, and fewer
    named = {side: own["title"]["text"] for side, own in axes.items() if own.get("tickvals") != []}
    readout = "".join(f"<br>{name}{': ' * bool(name)}%{{{side}}}" for side, name in named.items())
    for trace in traces:
        if trace.get("hoverinfo") != "skip":
            head = f"{trace['name']} %{{z:.3~r}}" if "z" in trace else "%{hovertext}"
            trace.setdefault("hovertemplate", f"<b>{head}</b>{readout}<extra></extra>")
    # Series differ by more than their colour.
    marked = list(dict.fromkeys(t["name"] for t in traces if t.get("mode") == "lines+markers"))
    for trace in (t for t in traces if t.get("mode") == "lines+markers"):
        trace.setdefault("marker_symbol", SYMBOLS[marked.index(trace["name"]) % len(SYMBOLS)])
    for trace, hatch in zip((t for t in traces if t["type"] == "bar" and t["name"]), cycle(("", "/", "\\", "x"))):
        pattern = {"shape": hatch, "fillmode": "overlay", "fgcolor": rgba("surface"), "size": 6, "solidity": 0.2}
        trace.setdefault("marker_pattern", pattern)
    layout |= {"barmode": "overlay" if any("width" in trace for trace in traces) else "group", "shapes": shapes}
    layout |= {"title": {"text": escape(title), "subtitle": {"text": escape(note)}}, "template": {"layout": TEMPLATE}}
    return go.Figure(traces, {"xaxis": axes["x"], "yaxis": axes["y"], "legend": {"traceorder": "normal"}} | layout)
