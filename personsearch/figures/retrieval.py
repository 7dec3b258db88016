"""The figures of Goldmann et al., and of the other reports on searching. Each names the protocol of its table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.figures.parts import Figure, Part, axis, band, bars, categories, figure, heatmap, line, points
from personsearch.figures.style import LEARNER_NAMES, PALETTE, Colour, escape, rgba

ROUND, AP = axis("Round", dtick=1), axis("AP", (0, 1.02))
DOTTED = {"line_dash": "dot", "mode": "lines"}
_LEARNER_COLOURS: dict[str, Colour] = {"none": "muted", "gaussian": 5, "svm": "accent", "rocchio": 6, "reweight": 7}


def curve(
    rows: pd.DataFrame, label: str, colour: Colour, measure: str = "ap", x: str = "round", **options: Any
) -> list[Part]:
    """The parts that draw a measure of summarised rows, with its interval as a band if it has one."""
    parts = [line(rows[x], rows[measure], label, colour, **options)]
    if f"{measure}_low" in rows:
        parts.insert(0, band(rows[x], rows[f"{measure}_low"], rows[f"{measure}_high"], colour, legendgroup=label))
    return parts


def control(rows: pd.DataFrame, measure: str = "ap", x: str = "round", label: str = "No learning") -> list[Part]:
    """The curve of no learning, which only rows of the strict protocol have."""
    name = f"control_{measure}"
    known = name in rows and rows[name].notna().all()
    return curve(rows, label, "muted", name, x, line_dash="dash", mode="lines") if known else []


def case_columns(table: pd.DataFrame, *apart: str) -> list[str]:
    """The columns that tell a table's cases apart, other than the columns `apart`."""
    present = [name for name in ("system", "features", "protocol", "learner", "fusion", "page") if name in table]
    columns = [name for name in present if name not in apart and table[name].nunique() > 1]
    if "fusion" in columns:  # each learner has its usual rule, which says nothing more
        others = [name for name in [*columns, *apart] if name != "fusion" and name in table]
        if not table.drop_duplicates([*others, "fusion"]).duplicated(others or ["protocol"]).any():
            columns.remove("fusion")
    return columns or [name for name in ("system", "learner") if name in table][:1]


def _series(table: pd.DataFrame, *apart: str) -> Iterator[tuple[pd.DataFrame, str, Colour]]:
    columns = case_columns(table, *apart)
    groups = table.groupby(columns, sort=False, dropna=False) if columns else [((), table)]
    for place, (key, rows) in enumerate(groups):
        case = dict(zip(columns, map(str, key), strict=True))
        label = ", ".join(LEARNER_NAMES.get(text, text) if name == "learner" else text for name, text in case.items())
        yield rows, label, _LEARNER_COLOURS.get(case["learner"], place % 5) if columns == ["learner"] else place


def require(table: pd.DataFrame, source: str, *columns: str) -> None:
    """Refuse a table that lacks one of these columns, and name the function `source` that makes the right one."""
    if missing := [name for name in columns if name not in getattr(table, "columns", ())]:
        raise InputError(f"This needs a table with the column {missing[0]!r}, such as {source} returns.")


def _protocol(table: pd.DataFrame) -> str:
    return f"{' and '.join(table['protocol'].unique())} protocol" if "protocol" in table else ""


def _measure(name: str) -> Part:
    label = name.upper() if name in ("ap", "nar") else name.capitalize()
    return axis(label, (0, 1.02) if name in ("ap", "recall") else None, rangemode="tozero")


def _by_modality(table: pd.DataFrame, measure: str, x: str, x_axis: Part, title: str) -> Figure:
    """A panel for each modality, side by side, with a curve for each case."""
    panels, parts, listed = list(table["modality"].unique()) if "modality" in table else [], [], {""}
    own_control = "learner" in table and table["learner"].eq("none").any()
    for rows, label, colour in _series(table, "modality", x):
        for number, own in enumerate([rows[rows["modality"] == name] for name in panels] or [rows], 1):
            name = "No learning" if case_columns(table, "modality", x) in ([], ["learner"]) else f"{label}: no learning"
            for part in curve(own, label, colour, measure, x) + ([] if own_control else control(own, measure, x, name)):
                parts.append(part | {"xaxis": f"x{number}", "showlegend": len(own) > 0 and part["name"] not in listed})
                listed.add(part["name"] if len(own) else "")
    title += f": {panels[0]}" if len(panels) == 1 else ""
    result = figure(*parts, title=title, note=_protocol(table), x=x_axis, y=_measure(measure))
    shared = result.layout.xaxis.to_plotly_json()
    for place, name in enumerate(panels if len(panels) > 1 else []):
        own_title = {"text": f"{x_axis['title']['text']}<br><b>{escape(name)}</b>"}
        domain = (place + 0.04) / len(panels), (place + 0.96) / len(panels)
        result.layout[f"xaxis{place + 1}"] = shared | {"domain": domain, "anchor": "y", "title": own_title}
    return result


def rounds(table: pd.DataFrame, measure: str = "ap") -> Figure:
    """Fig. 4 from a table of `evaluate`: `measure` ("ap", "nar" or "recall") by round, with 95% intervals as bands.

    Each modality has a panel, and each learner, fusion rule or system a curve.

    >>> from personsearch import figures
    >>> [curve.name for curve in figures.rounds(ps.evaluate(collection, queries=[0, 1])).data if curve.showlegend]
    ['No learning (QBE)', 'Gaussian', 'SVM']
    """
    require(table, "evaluate", "round", measure)
    return _by_modality(table, measure, "round", ROUND, f"{_measure(measure)['title']['text']} by round")


def page_size(table: pd.DataFrame, measure: str = "ap") -> Figure:
    """Fig. 5 from a table of `evaluation.by_page_size`: `measure` against the clips in a result set, as in `rounds`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.page_size(evaluation.by_page_size(evaluation.Experiment(collection), queries=[0]))
    """
    require(table, "by_page_size", "page", measure)
    x = axis("Clips in a result set", ticks=table["page"].unique())
    return _by_modality(table, measure, "page", x, f"{_measure(measure)['title']['text']} by result set size")


def _grouped_bars(table: pd.DataFrame, category: str, title: str) -> Figure:
    require(table, "evaluate", category, "ap", "ap_low", "ap_high")
    table = table[table["round"] == table["round"].max()] if "round" in table else table
    names, parts = pd.Index(table[category].unique()), []
    for rows, label, colour in _series(table, category):
        errors = {"array": rows["ap_high"] - rows["ap"], "arrayminus": rows["ap"] - rows["ap_low"]}
        whisker = errors | {"color": rgba("text"), "thickness": 1.5, "width": 0}
        parts.append(bars(names.get_indexer(pd.Index(rows[category])), rows["ap"], label, colour, error_y=whisker))
    return figure(*parts, title=title, note=_protocol(table), x=categories(names), y=AP)


def learners(table: pd.DataFrame) -> Figure:
    """Bars of the last round's AP by modality, with 95% intervals, from `evaluate` or `evaluation.table_one`.

    >>> from personsearch import figures
    >>> figure = figures.learners(ps.evaluate(collection, queries=[0]))
    """
    return _grouped_bars(table, "modality", "AP of every learner")


def fusion_rules(table: pd.DataFrame) -> Figure:
    """Bars of AP by fusion rule, with 95% intervals, from a table of `evaluation.by_fusion`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.fusion_rules(evaluation.by_fusion(evaluation.Experiment(collection), queries=[0]))
    """
    return _grouped_bars(table, "fusion", "AP by fusion rule")


def precision_recall(table: pd.DataFrame) -> Figure:
    """A curve of precision against recall for each round, from a table of `evaluation.precision_recall`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.precision_recall(evaluation.precision_recall(evaluation.Experiment(collection), queries=[0]))
    """
    require(table, "precision_recall", "round", "recall", "precision")
    curves = [
        line(own["recall"], own["precision"], f"Round {place}" if place else "QBE", place - 1 if place else "muted")
        for place, (_, own) in enumerate(table.groupby("round"))
    ]
    x, y = axis("Recall", (0, 1)), axis("Precision", (0, 1.02))
    return figure(*curves, title="Precision against recall", note=_protocol(table), x=x, y=y)


def effort(table: pd.DataFrame) -> Figure:
    """Bars of the minutes spent up to each round, and on browsing by hand, from a table of `evaluation.effort`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.effort(evaluation.effort(evaluation.Experiment(collection), queries=[0]))
    """
    require(table, "effort", "round", "minutes", "minutes_by_hand")
    names = ["Browsing by hand", *(f"Up to round {number}" for number in table["round"][::-1])]
    minutes = [table["minutes_by_hand"].max(), *table["minutes"][::-1]]
    drawn = bars(minutes, range(len(names)), orientation="h", texttemplate="%{x:.3~r}")
    return figure(drawn, title="Minutes of watching", note=_protocol(table), x=axis("Minutes"), y=categories(names))


def recall(table: pd.DataFrame, clips: int | None = None) -> Figure:
    """Recall against clips viewed, from `evaluate`. Given the collection's `clips`, also that of browsing by hand.

    >>> from personsearch import figures
    >>> figure = figures.recall(ps.evaluate(collection, modality="both", queries=[0]), len(collection))
    """
    require(table, "evaluate", "viewed", "recall")
    result, most = _by_modality(table, "recall", "viewed", axis("Clips viewed"), "Recall"), table["viewed"].max()
    for place, panel in enumerate(sorted({trace.xaxis for trace in result.data}) if clips else []):
        by_hand = line([0, most], [0, most / max((clips or 0) - 1, 1)], "By hand", 1, **DOTTED)
        result.add_trace(by_hand | {"xaxis": panel, "showlegend": not place})
    return result


def worst_queries(table: pd.DataFrame) -> Figure:
    """Bars of each query's AP before and after feedback, from a table of `evaluation.worst_queries`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.worst_queries(evaluation.worst_queries(evaluation.Experiment(collection), queries=[0, 1]))
    """
    require(table, "worst_queries", "first_ap", "ap", "person")
    kinds = ("first_ap", "QBE", "muted"), ("ap", "Last round", "accent")
    parts = [bars(range(len(table)), table[name], *look, tips=table["person"]) for name, *look in kinds]
    return figure(*parts, title="The worst queries", note=_protocol(table), x=categories(table.index, "Clip"), y=AP)


def history(table: pd.DataFrame, measure: str = "ap") -> Figure:
    """One search from `evaluation.history`: "ap" or "nar" by round, no learning dotted; or clips "found" by viewed.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.history(evaluation.history(collection.search(0)), "nar")
    """
    require(table, "history", "round", "modality", "learning", measure)
    x, parts = "viewed" if measure == "found" else "round", []
    for place, (name, rows) in enumerate(table.groupby("modality", sort=False)):
        label, colour = str(name), str(name) if name in PALETTE else place
        if not rows["learning"].all():
            parts += curve(rows[~rows["learning"]], "", colour, measure, x, legendgroup=label, **DOTTED)
        parts += curve(rows[rows["learning"]], label, colour, measure, x, mode="lines+markers")
    x_axis = axis("Clips viewed" if x == "viewed" else "Round", (0, max(3, table[x].max())), dtick=1)
    y_axis = axis("Found", (0, max(5, table["found"].max() + 1)), dtick=1) if x == "viewed" else _measure(measure)
    return figure(*parts, x=x_axis, y=y_axis)


def setting_name(key: str) -> str:
    """A key of a grid in words: "weights__face" is "face weight"."""
    setting, _, part = key.partition("__")
    return part if setting == "learner" and part else f"{part} {setting.replace('weights', 'weight')}" if part else key


def sweep(result: Any) -> Figure:
    """The AP in a `Sweep` or its table: curves against one setting, or a map of two, such as C by sigma.

    The chosen setting has a star. A point's or cell's `customdata` is its row in the table.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.sweep(evaluation.tune(collection, {"sigma": [1, 4], "C": [1, 10]}, queries=range(6)))
    """
    table = getattr(result, "table", result).reset_index(drop=True)
    require(table, "tune", "ap", "ap_choose", "ap_report", "chosen")
    names = list(table.columns[: table.columns.get_loc("ap")])
    if len(names) not in (1, 2):
        raise InputError(f"A figure shows a sweep of one or two settings, not of {len(names)}.")
    labels = list(map(setting_name, names))
    steps = [pd.factorize(table[name].map(lambda v: f"{v:g}" if isinstance(v, float) else str(v))) for name in names]
    x, x_axis, best = steps[-1][0], categories(steps[-1][1], labels[-1]), table.index[table["chosen"]]
    if len(names) == 1:
        y, y_axis, ids = table["ap_choose"], axis("AP"), table.index
        parts = [line(x, y, "People who choose", ids=ids), line(x, table["ap_report"], "The others", 1, ids=ids)]
    else:
        y, y_axis = steps[0][0], categories(steps[0][1], labels[0])
        rows = np.zeros((y.max() + 1, x.max() + 1), int)
        rows[y, x] = table.index
        cells: Part = {"customdata": rows, "texttemplate": "%{z:.3f}", "xgap": 2, "ygap": 2}
        cells |= {"textfont_color": rgba("text"), "showscale": False}
        cells["colorscale"] = [(0, rgba("accent", 0.06)), (1, rgba("accent", 0.6))]
        ap = table["ap_choose"].to_numpy()[rows]
        parts = [heatmap(ap, x_axis["range"], y_axis["range"], "Choosers' AP", "accent", **cells)]
        x, y = x - 0.38, y + 0.3  # the star goes in its cell's corner
    star = points(x[best], y[best], "Chosen", "text", 11, "star", hoverinfo="skip")
    title = f"AP against {' and '.join(labels[::-1])}"
    return figure(*parts, star, title=title, note=_protocol(table), x=x_axis, y=y_axis)
