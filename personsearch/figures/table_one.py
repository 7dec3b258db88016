"""Table I as LaTeX."""

import pandas as pd

from personsearch.figures.retrieval import case_columns, require
from personsearch.figures.style import LEARNER_NAMES

_MEASURES = {"ap": "AP", "nar": "NAR", "paper_ap": "AP (VALID)", "paper_nar": "NAR (VALID)"}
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
    head, *rows = (
        " & ".join(" ".join(str(cell).split()).translate(str.maketrans(_ESCAPES)) for cell in row) + r" \\"
        for row in [cells.columns, *cells.to_numpy()]
    )
    caption = f"AP and NAR at the last round, {' and '.join(table['protocol'].unique())} protocol."
    caption += " VALID: as published by Goldmann et al." * ("paper_ap" in table)
    start = rf"\begin{{tabular}}{{{'l' * names.shape[1]}{'r' * numbers.shape[1]}}}"
    body = [start, r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join([r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *body, r"\end{table}", ""])
