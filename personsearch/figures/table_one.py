"""Table I as LaTeX."""

from collections.abc import Iterable

import pandas as pd

from personsearch.figures.retrieval import case_columns, require
from personsearch.figures.style import LEARNER_NAMES

_MEASURES = {"ap": "AP", "nar": "NAR", "paper_ap": "AP (VALID)", "paper_nar": "NAR (VALID)"}
# LaTeX's special signs: some are written as a word, such as \textless, and the others after a backslash.
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"\\text{word}{{}}" for sign, word in _WORDS.items()}
_ESCAPES |= {"[": "{[}", "*": "{*}"}  # at the start of a row, the line break before would take them


def latex(table: pd.DataFrame) -> str:
    r"""The last round of `evaluate`, or `evaluation.table_one`, as a LaTeX `table` that needs no package.

    >>> from personsearch import figures
    >>> print(figures.latex(ps.evaluate(collection, queries=[0])).splitlines()[0])
    \begin{table}
    """
    require(table, "table_one", "modality", "ap", "nar", "protocol")
    table = table[table["round"] == table["round"].max()] if "round" in table else table
    names = table[["modality", *case_columns(table, "modality")]].replace({"learner": LEARNER_NAMES})
    numbers = table.filter(list(_MEASURES)).rename(columns=_MEASURES).map(lambda value: f"{value:.3f}")
    cells = pd.concat([names.rename(columns=str.capitalize), numbers.replace("nan", "--")], axis=1)
    caption = f"AP and NAR at the last round, {' and '.join(table['protocol'].unique())} protocol."
    if "paper_ap" in table:
        caption += " VALID: as published by Goldmann et al."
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
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[object]) -> str:
    on_one_line = [" ".join(str(cell).split()) for cell in cells]
    escaped = [text.translate(str.maketrans(_ESCAPES)) for text in on_one_line]
    return " & ".join(escaped) + r" \\"
