"""A table with bars as plain HTML, for the last line of a cell. It needs no script and no live kernel."""

from collections.abc import Collection
from html import escape

import pandas as pd


def bar_table(title: str, table: pd.DataFrame, bars: Collection[str], note: str) -> str:
    """`table`, with the columns in `bars` drawn on a scale of 0 to 1. Every word is shown as text."""

    def cell(column: object, value: object) -> str:
        if column in bars:
            fill = f"linear-gradient(to right, #4c78a866 {value:.1%}, transparent 0)"
            return f'<td style="min-width: 9em; text-align: left; background: {fill}">{value:.3f}</td>'
        return f'<td style="text-align: left">{"✓" * bool(value) if column == "chosen" else escape(str(value))}</td>'

    head = "".join(f'<th style="text-align: left">{escape(str(column))}</th>' for column in table.columns)
    rows = "".join(f"<tr>{''.join(cell(*item) for item in row.items())}</tr>" for row in table.to_dict("records"))
    return f'<div><b>{escape(title)}</b><table style="margin: 8px 0"><tr>{head}</tr>{rows}</table>{escape(note)}</div>'
