"""A table with bars as plain HTML, for the last line of a cell. It needs no script and no live kernel."""

from collections.abc import Collection
from html import escape

import pandas as pd


def bar_table(title: str, table: pd.DataFrame, bars: Collection[str], note: str) -> str:
    """`table`, with the columns in `bars` drawn on a scale of 0 to 1. Every word is shown as text."""

    head = "".join(f'<th style="text-align: left">{escape(str(column))}</th>' for column in table.columns)
    rows = ""
    for row in table.to_dict("records"):
        cells = [_bar_cell(value) if column in bars else _text_cell(column, value) for column, value in row.items()]
        rows += f"<tr>{''.join(cells)}</tr>"
    return f'<div><b>{escape(title)}</b><table style="margin: 8px 0"><tr>{head}</tr>{rows}</table>{escape(note)}</div>'


def _bar_cell(value: float) -> str:
    fill = f"linear-gradient(to right, #4c78a866 {value:.1%}, transparent 0)"
    return f'<td style="min-width: 9em; text-align: left; background: {fill}">{value:.3f}</td>'


def _text_cell(column: object, value: object) -> str:
    if column == "chosen":
        value = "✓" if value else ""
    return f'<td style="text-align: left">{escape(str(value))}</td>'
