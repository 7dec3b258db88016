"""A dashboard's controls in the browser's address, so that a reload loses nothing."""

import json
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

import anywidget
import traitlets

from . import visit
from .assets import script

CUT_SHORT = "This link was cut short, so the page could not take all of it. Was it copied whole?"


class Bookmark(anywidget.AnyWidget):
    """It does nothing unless it is `linked` and on a dashboard: JupyterLab's address is not a widget's to change."""

    _esm = script("common/bookmark.js")
    state = traitlets.Unicode().tag(sync=True)

    def __init__(self, linked: bool) -> None:
        super().__init__(_dom_classes=["ps-banner"])
        self._is_active = linked and bool(visit.current().index)

    @property
    def on_page(self) -> list["Bookmark"]:
        """To put among a panel's children."""
        return [self] if self._is_active else []

    def write(self, state: dict[str, Any]) -> None:
        if self._is_active:
            self.state = json.dumps(state, separators=(",", ":"))

    def restore(self, take_up: Callable[[dict[str, Any]], object]) -> str:
        """Hand over what the address held when the page was opened. Returns why that failed, if it did."""
        written = parse_qs(os.environ.get("QUERY_STRING", "")).get("state")
        try:
            if written and self._is_active:
                take_up(json.loads(written[-1]))
        except json.JSONDecodeError:
            return CUT_SHORT
        except (ValueError, LookupError, TypeError, traitlets.TraitError) as error:
            return f"The settings in the address could not be used: {error}"
        return ""
