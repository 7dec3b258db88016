"""Tables as text, for spreadsheets and programs."""

import re

import pandas as pd

from personsearch.errors import InputError

FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# Python quotes a cell for a line break only if that kind also ends the rows. The last sign is never part of a text.
END_OF_ROW = "\r\n\uffff"


def to_csv(frame: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula is led by an apostrophe."""
    safe = _flat(frame).astype(object).map(_as_text)
    return safe.to_csv(index=False, lineterminator=END_OF_ROW).replace(END_OF_ROW, "\n")


def render(frame: pd.DataFrame, format: str) -> str:
    """A table as `table` (for reading), `csv` or `json` (a list of rows)."""
    if format == "csv":
        return to_csv(frame)
    if format == "json":
        return _flat(frame).to_json(orient="records", indent=1, force_ascii=False) + "\n"
    if format == "table":
        shown = _flat(frame).dropna(axis="columns", how="all").astype(object).map(_for_terminal)
        return (shown.to_string(index=False) if len(frame) else "(no rows)") + "\n"
    raise InputError(f"There is no format {format!r}. Choose table, csv or json.")


def as_saved(csv: str) -> bytes:
    """A CSV file's bytes. Excel takes them for UTF-8 only after a byte order mark."""
    return csv.encode("utf-8-sig", errors="replace")


def clock(seconds: float) -> str:
    """1:05, or 2:01:05."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours > 0 else f"{minutes}:{second:02}"


def length(seconds: float) -> str:
    """A total, to the nearest second. One that is not nothing never reads as nothing."""
    return clock(max(1, int(seconds + 0.5)) if seconds else 0)


def printable(text: str) -> str:
    """Text without the control characters by which a file's name could drive a terminal."""
    return CONTROL.sub(" ", text)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name becomes a column, and any other is dropped."""
    return frame.reset_index(drop=frame.index.names == [None])


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_START) else value


def _for_terminal(value: object) -> str:
    if value is None or value is pd.NA or value != value:  # only NaN and NaT differ from themselves
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))
