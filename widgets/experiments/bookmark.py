"""A dashboard's controls in the browser's address, so that a reload loses nothing."""

import json
import os
from typing import Any
from urllib.parse import parse_qs

import anywidget
import traitlets

from ..common.assets import script


class Bookmark(anywidget.AnyWidget):
    _esm = script("experiments/bookmark.js")
    state = traitlets.Unicode().tag(sync=True)

    def write(self, state: Any) -> None:
        self.state = json.dumps(state, separators=(",", ":"))

    @staticmethod
    def read() -> Any:
        """What the address held when the page was opened, or None."""
        parameters = parse_qs(os.environ.get("QUERY_STRING", ""))
        return json.loads(parameters["state"][-1]) if "state" in parameters else None
