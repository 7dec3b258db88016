"""A DataFrame on the page. Every cell is sent and shown as text."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import anywidget
import numpy as np
import pandas as pd
import traitlets

from .assets import script, style


def cell_text(value: Any, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "✓ yes" if value else "✗ no"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    return f"{value:z.{digits}f}" if isinstance(value, float | np.floating) else str(value)


class Table(anywidget.AnyWidget):
    """A `frame`'s columns, after its index if that has a name, with `digits` decimals. A long table scrolls.

    >>> from personsearch_widgets import Table
    >>> table = Table(collection.clips.head(), title="Five clips", digits=1)
    """

    _esm, _css = script("common/table.js"), style("common/figure.css")
    title = traitlets.Unicode().tag(sync=True)
    note = traitlets.Unicode().tag(sync=True)
    action = traitlets.Unicode().tag(sync=True)
    content = traitlets.Dict().tag(sync=True)

    def __init__(self, frame: pd.DataFrame | None = None, title: str = "", note: str = "", digits: int = 3) -> None:
        super().__init__(title=title, note=note)
        self.digits = digits
        self.show(pd.DataFrame() if frame is None else frame)

    def show(self, frame: pd.DataFrame, strong: Iterable[Hashable] = ()) -> None:
        """Replace the rows. Those whose index is in `strong` stand out."""
        self.frame = frame
        shown = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        self.content = {
            "columns": [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in shown.columns],
            "numeric": [kind.kind in "iuf" for kind in shown.dtypes],
            "rows": [[cell_text(value, self.digits) for value in row] for row in shown.itertuples(index=False)],
            "strong": np.flatnonzero(frame.index.isin(list(strong))).tolist(),
        }

    def on_pick(self, handler: Callable[[Any], object], action: str = "Open") -> None:
        """End each row with a button, and call `handler` with the index of the row whose button is pressed."""

        def receive(_widget: object, message: dict[str, int], _buffers: object) -> None:
            if message["row"] < len(self.frame):
                handler(self.frame.index.tolist()[message["row"]])

        self.action = action
        self.on_msg(receive)
