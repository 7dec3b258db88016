"""Tables of results as LaTeX."""

import json
import math
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from personsearch.figures.retrieval import case_columns, require
from personsearch.figures.style import LEARNER_NAMES

_MEASURES = {"ap": "AP", "nar": "NAR", "paper_ap": "AP (VALID)", "paper_nar": "NAR (VALID)"}
_BY_GROUP = {"ap": "AP", "nar": "NAR", "recall": "Recall", "gap": "Gap to the others"}
# LaTeX's special signs: some are written as a word, such as \textless, and the others after a backslash.
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"\\text{word}{{}}" for sign, word in _WORDS.items()}
_ESCAPES |= {"[": "{[}", "*": "{*}"}  # at the start of a row, the line break before would take them
_BRACKETS = r"Brackets hold 95\% intervals over people."


class _Parts(NamedTuple):
    names: pd.DataFrame  # the columns on the left
    numbers: pd.DataFrame
    caption: str


def latex(table: pd.DataFrame) -> str:
    r"""A LaTeX `table` that needs no package, with its intervals. Comments at its end say how to repeat it.

    It takes the last round of `evaluate`, or a table of `evaluation.table_one`, `compare` or `by_group`.

    >>> from personsearch import figures
    >>> print(figures.latex(ps.evaluate(collection, queries=[0])).splitlines()[0])
    \begin{table}
    """
    columns = getattr(table, "columns", ())
    names, numbers, caption = (_tests if "p_corrected" in columns else _groups if "gap" in columns else _scores)(table)
    cells = pd.concat([names.rename(columns=str.capitalize), numbers], axis=1)
    provenance = table.attrs.get("provenance", {})
    alignment = "l" * names.shape[1] + "r" * numbers.shape[1]
    lines = [
        r"\begin{table}",
        r"\centering",
        r"\caption{" + caption + "}",
        r"\begin{tabular}{" + alignment + "}",
        r"\hline",
        _row(cells.columns),
        r"\hline",
        *(_row(row) for row in cells.to_numpy()),
        r"\hline",
        r"\end{tabular}",
        *(f"% {name}: {json.dumps(value)}" for name, value in provenance.items()),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _scores(table: pd.DataFrame) -> _Parts:
    require(table, "table_one", "modality", "ap", "nar", "protocol")
    table = table[table["round"] == table["round"].max()] if "round" in table else table
    names = table[["modality", *case_columns(table, "modality")]].replace({"learner": LEARNER_NAMES})
    caption = f"AP and NAR at the last round, {' and '.join(table['protocol'].unique())} protocol. {_BRACKETS}"
    if "paper_ap" in table:
        caption += " VALID: as published by Goldmann et al."
    return _Parts(names, _measures(table, _MEASURES), caption)


def _tests(table: pd.DataFrame) -> _Parts:
    measure = _BY_GROUP[table["measure"].iloc[0]]
    with_interval = table.rename(columns={"low": "difference_low", "high": "difference_high"})
    numbers = _measures(with_interval, {"difference": f"Difference in {measure}"})
    for column, heading in {"p": "p", "p_corrected": "p (Holm)"}.items():
        numbers[heading] = table[column].map(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}")
    caption = f"The first less the second, with permutation tests that are paired by person. {_BRACKETS}"
    return _Parts(table[["first", "second"]], numbers, caption)


def _groups(table: pd.DataFrame) -> _Parts:
    numbers = _measures(table, _BY_GROUP).assign(People=table["people"])
    return _Parts(table[["group"]], numbers, f"The last round, by the group of the query. {_BRACKETS}")


def _measures(table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    """Those of these columns that `table` has, as text, each with its interval if it has one."""

    def cell(value: float, low: float, high: float) -> str:
        if math.isnan(value):
            return "--"
        return f"{value:z.3f}" if math.isnan(low) else f"{value:z.3f} ({low:z.3f} to {high:z.3f})"

    cells = {}
    for column, heading in headings.items():
        if column in table:
            with_ends = table.reindex(columns=[column, f"{column}_low", f"{column}_high"])
            cells[heading] = [cell(*row) for row in with_ends.itertuples(index=False)]
    return pd.DataFrame(cells, index=table.index)


def _row(cells: Iterable[object]) -> str:
    on_one_line = [" ".join(str(cell).split()) for cell in cells]
    escaped = [text.translate(str.maketrans(_ESCAPES)) for text in on_one_line]
    return " & ".join(escaped) + r" \\"
