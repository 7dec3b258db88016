"""The figures of Goldmann et al., and of the other reports on searching. Each names the protocol of its table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.figures.parts import Figure, Part, axis, band, bars, categories, figure, heatmap, line, points
from personsearch.figures.style import LEARNER_NAMES, PALETTE, Colour, escape, rgba

ZERO_TO_ONE = (0, 1.02)  # the range of an axis, with room for a line at 1
ROUND = axis("Round", dtick=1)
AP = axis("AP", ZERO_TO_ONE)
DOTTED = {"line_dash": "dot", "mode": "lines"}
_LEARNER_COLOURS: dict[str, Colour] = {"none": "muted", "gaussian": 5, "svm": "accent", "rocchio": 6, "reweight": 7}
_SPARE_COLOURS = 5  # the first so many of the cycle belong to none of those learners


class _Series(NamedTuple):
    """The rows of one case, and how to draw them."""

    rows: pd.DataFrame
    label: str
    colour: Colour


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
    present = [
        name for name in ("system", "features", "protocol", "learner", "fusion", "selection", "page") if name in table
    ]
    columns = [name for name in present if name not in apart and table[name].nunique() > 1]
    if "fusion" in columns:  # each learner has its usual rule, which says nothing more
        others = [name for name in [*columns, *apart] if name != "fusion" and name in table]
        cases = table.drop_duplicates([*others, "fusion"])
        differ_only_by_rule = cases.duplicated(others or ["protocol"]).any()
        if not differ_only_by_rule:
            columns.remove("fusion")
    if columns:
        return columns
    names_of_the_only_case = [name for name in ("system", "learner") if name in table]
    return names_of_the_only_case[:1]


def _series(table: pd.DataFrame, *apart: str) -> Iterator[_Series]:
    columns = case_columns(table, *apart)
    groups = table.groupby(columns, sort=False, dropna=False) if columns else [((), table)]
    for place, (key, rows) in enumerate(groups):
        case = dict(zip(columns, map(str, key), strict=True))
        label = ", ".join(LEARNER_NAMES.get(text, text) if name == "learner" else text for name, text in case.items())
        colour: Colour = place
        if columns == ["learner"]:
            colour = _LEARNER_COLOURS.get(case["learner"], place % _SPARE_COLOURS)
        yield _Series(rows, label, colour)


def require(table: pd.DataFrame, source: str, *columns: str) -> None:
    """Refuse a table that lacks one of these columns, and name the function `source` that makes the right one."""
    if missing := [name for name in columns if name not in getattr(table, "columns", ())]:
        raise InputError(f"This needs a table with the column {missing[0]!r}, such as {source} returns.")


def _conditions(table: pd.DataFrame) -> dict[str, Any]:
    """The protocol as a figure's note, and the provenance for a saved figure to keep."""
    note = f"{' and '.join(table['protocol'].unique())} protocol" if "protocol" in table else ""
    return {"note": note, "meta": table.attrs.get("provenance")}


def _measure_name(name: str) -> str:
    return name.upper() if name in ("ap", "nar") else name.capitalize()


def _measure_axis(name: str) -> Part:
    return axis(_measure_name(name), ZERO_TO_ONE if name in ("ap", "recall") else None, rangemode="tozero")


def _by_modality(table: pd.DataFrame, measure: str, x: str, x_axis: Part, title: str) -> Figure:
    """A panel for each modality, side by side, with a curve for each case."""
    modalities = list(table["modality"].unique()) if "modality" in table else []
    parts = _panel_curves(table, modalities, measure, x)
    if len(modalities) == 1:
        title += f": {modalities[0]}"
    result = figure(*parts, title=title, x=x_axis, y=_measure_axis(measure), **_conditions(table))
    if len(modalities) > 1:
        shared = result.layout.xaxis.to_plotly_json()
        for place, modality in enumerate(modalities):
            panel_title = {"text": f"{x_axis['title']['text']}<br><b>{escape(modality)}</b>"}
            domain = (place + 0.04) / len(modalities), (place + 0.96) / len(modalities)  # with a gap on each side
            result.layout[f"xaxis{place + 1}"] = shared | {"domain": domain, "anchor": "y", "title": panel_title}
    return result


def _panel_curves(table: pd.DataFrame, modalities: list[str], measure: str, x: str) -> list[Part]:
    """Each case's curves, on the x axis of each modality's panel. A name enters the legend only once."""
    no_learning_is_a_case = "learner" in table and table["learner"].eq("none").any()
    cases_share_a_control = case_columns(table, "modality", x) in ([], ["learner"], ["selection"])
    parts = []
    in_legend = {""}  # parts with no name never enter it
    for series in _series(table, "modality", x):
        control_label = "No learning" if cases_share_a_control else f"{series.label}: no learning"
        rows_by_panel = [series.rows[series.rows["modality"] == name] for name in modalities] or [series.rows]
        for panel, rows in enumerate(rows_by_panel, start=1):
            curves = curve(rows, series.label, series.colour, measure, x)
            if not no_learning_is_a_case:
                curves += control(rows, measure, x, control_label)
            for part in curves:
                enters_legend = len(rows) > 0 and part["name"] not in in_legend
                if enters_legend:
                    in_legend.add(part["name"])
                parts.append(part | {"xaxis": f"x{panel}", "showlegend": enters_legend})
    return parts


def rounds(table: pd.DataFrame, measure: str = "ap") -> Figure:
    """Fig. 4 from a table of `evaluate`: `measure` ("ap", "nar" or "recall") by round, with 95% intervals as bands.

    Each modality has a panel, and each learner, fusion rule or system a curve.

    >>> from personsearch import figures
    >>> [curve.name for curve in figures.rounds(ps.evaluate(collection, queries=[0, 1])).data if curve.showlegend]
    ['No learning (QBE)', 'Gaussian', 'SVM']
    """
    require(table, "evaluate", "round", measure)
    return _by_modality(table, measure, "round", ROUND, f"{_measure_name(measure)} by round")


def page_size(table: pd.DataFrame, measure: str = "ap") -> Figure:
    """Fig. 5 from a table of `evaluation.by_page_size`: `measure` against the clips on a page, as in `rounds`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.page_size(evaluation.by_page_size(evaluation.Experiment(collection), queries=[0]))
    """
    require(table, "by_page_size", "page", measure)
    x = axis("Clips on a page", ticks=table["page"].unique())
    return _by_modality(table, measure, "page", x, f"{_measure_name(measure)} by page size")


def _grouped_bars(table: pd.DataFrame, category: str, title: str) -> Figure:
    require(table, "evaluate", category, "ap", "ap_low", "ap_high")
    table = table[table["round"] == table["round"].max()] if "round" in table else table
    names = pd.Index(table[category].unique())
    parts = []
    for rows, label, colour in _series(table, category):
        errors = {"array": rows["ap_high"] - rows["ap"], "arrayminus": rows["ap"] - rows["ap_low"]}
        whisker = errors | {"color": rgba("text"), "thickness": 1.5, "width": 0}
        places = names.get_indexer(pd.Index(rows[category]))
        parts.append(bars(places, rows["ap"], label, colour, error_y=whisker))
    return figure(*parts, title=title, x=categories(names), y=AP, **_conditions(table))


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
    curves = []
    for number, (_, rows) in enumerate(table.groupby("round")):
        if number == 0:
            curves.append(line(rows["recall"], rows["precision"], "QBE", "muted"))
        else:
            curves.append(line(rows["recall"], rows["precision"], f"Round {number}", colour=number - 1))
    x = axis("Recall", (0, 1))
    y = axis("Precision", ZERO_TO_ONE)
    return figure(*curves, title="Precision against recall", x=x, y=y, **_conditions(table))


def effort(table: pd.DataFrame) -> Figure:
    """Bars of the minutes spent up to each round, and on browsing by hand, from a table of `evaluation.effort`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.effort(evaluation.effort(evaluation.Experiment(collection), queries=[0]))
    """
    require(table, "effort", "round", "minutes", "minutes_by_hand")
    names = ["Browsing by hand", *(f"Up to round {number}" for number in table["round"][::-1])]
    minutes = [table["minutes_by_hand"].max(), *table["minutes"][::-1]]
    drawn = bars(minutes, range(len(names)), orientation="h", texttemplate="%{x:.3~r}")
    return figure(drawn, title="Minutes of watching", x=axis("Minutes"), y=categories(names), **_conditions(table))


def recall(table: pd.DataFrame, clips: int | None = None) -> Figure:
    """Recall against clips viewed, from `evaluate`. Given the collection's `clips`, also that of browsing by hand.

    >>> from personsearch import figures
    >>> figure = figures.recall(ps.evaluate(collection, modality="both", queries=[0]), len(collection))
    """
    require(table, "evaluate", "viewed", "recall")
    result = _by_modality(table, "recall", "viewed", axis("Clips viewed"), "Recall")
    if clips:
        most_viewed = table["viewed"].max()
        other_clips = max(clips - 1, 1)  # all but the query
        by_hand = line([0, most_viewed], [0, most_viewed / other_clips], "By hand", colour=1, **DOTTED)
        panels = sorted({trace.xaxis for trace in result.data})
        for place, panel in enumerate(panels):
            result.add_trace(by_hand | {"xaxis": panel, "showlegend": place == 0})
    return result


def worst_queries(table: pd.DataFrame) -> Figure:
    """Bars of each query's AP before and after feedback, from a table of `evaluation.worst_queries`.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.worst_queries(evaluation.worst_queries(evaluation.Experiment(collection), queries=[0, 1]))
    """
    require(table, "worst_queries", "first_ap", "ap", "person")
    places = range(len(table))
    before = bars(places, table["first_ap"], "QBE", "muted", tips=table["person"])
    after = bars(places, table["ap"], "Last round", "accent", tips=table["person"])
    x = categories(table.index, "Clip")
    return figure(before, after, title="The worst queries", x=x, y=AP, **_conditions(table))


def history(table: pd.DataFrame, measure: str = "ap") -> Figure:
    """One search from `evaluation.history`: "ap" or "nar" by round, no learning dotted; or clips "found" by viewed.

    >>> from personsearch import evaluation, figures
    >>> figure = figures.history(evaluation.history(collection.search(0)), "nar")
    """
    require(table, "history", "round", "modality", "learning", measure)
    x = "viewed" if measure == "found" else "round"
    parts = []
    for place, (name, rows) in enumerate(table.groupby("modality", sort=False)):
        label = str(name)
        colour = label if name in PALETTE else place
        if not rows["learning"].all():
            parts += curve(rows[~rows["learning"]], "", colour, measure, x, legendgroup=label, **DOTTED)
        parts += curve(rows[rows["learning"]], label, colour, measure, x, mode="lines+markers")
    x_axis = axis("Clips viewed" if x == "viewed" else "Round", (0, max(3, table[x].max())), dtick=1)
    y_axis = axis("Found", (0, max(5, table["found"].max() + 1)), dtick=1) if x == "viewed" else _measure_axis(measure)
    return figure(*parts, x=x_axis, y=y_axis)


def check(table: pd.DataFrame) -> Figure:
    """Precision and recall with their intervals, answer by answer, from the `history` of a guided check.

    >>> from personsearch import figures
    >>> figure = figures.check(collection.search(0).check().history())
    """
    require(table, "history", "answers", "precision", "recall")
    parts = curve(table, "Precision", "accent", "precision", "answers", mode="lines")
    parts += curve(table, "Recall", "voice", "recall", "answers", mode="lines", line_dash="dash")
    x = axis("Answers", (0, max(10, table["answers"].max())))
    return figure(*parts, x=x, y=axis("", ZERO_TO_ONE, tickformat=".0%"))


def setting_name(key: str) -> str:
    """A key of a grid in words: "weights__face" is "face weight"."""
    setting, _, part = key.partition("__")
    if not part:
        return key
    if setting == "learner":
        return part
    return f"{part} {setting.replace('weights', 'weight')}"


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
    # The last setting runs along x. The first, if there are two, runs along y.
    x, x_axis = _setting_axis(table, names[-1])
    if len(names) == 1:
        y_axis = axis("AP")
        parts = [
            line(x, table["ap_choose"], "People who choose", ids=table.index),
            line(x, table["ap_report"], "The others", colour=1, ids=table.index),
        ]
        star_x, star_y = x, table["ap_choose"]
    else:
        y, y_axis = _setting_axis(table, names[0])
        table_rows = np.zeros((y.max() + 1, x.max() + 1), int)  # the row of the table for each cell of the map
        table_rows[y, x] = table.index
        style: Part = {
            "customdata": table_rows,
            "texttemplate": "%{z:.3f}",
            "xgap": 2,
            "ygap": 2,
            "textfont_color": rgba("text"),
            "showscale": False,
            "colorscale": [(0, rgba("accent", 0.06)), (1, rgba("accent", 0.6))],
        }
        ap = table["ap_choose"].to_numpy()[table_rows]
        parts = [heatmap(ap, x_axis["range"], y_axis["range"], "Choosers' AP", "accent", **style)]
        star_x, star_y = x - 0.38, y + 0.3  # in its cell's corner
    best = table.index[table["chosen"]]
    star = points(star_x[best], star_y[best], "Chosen", "text", size=11, symbol="star", hoverinfo="skip")
    title = f"AP against {' and '.join(setting_name(name) for name in reversed(names))}"
    return figure(*parts, star, title=title, x=x_axis, y=y_axis, **_conditions(table))


def _setting_axis(table: pd.DataFrame, name: str) -> tuple[NDArray[Any], Part]:
    """An axis with the values of a swept setting in equal steps, and before it each row's place on that axis."""
    texts = table[name].map(lambda value: f"{value:g}" if isinstance(value, float) else str(value))
    places, distinct = pd.factorize(texts)
    return places, categories(distinct, setting_name(name))
