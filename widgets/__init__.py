"""Jupyter widgets for personsearch. Each name is imported when first used, so that a page loads only what it shows."""

from importlib import import_module
from typing import Any

_MODULES = {
    "AppearancesView": "appearances",
    "Chart": "chart",
    "ClipGrid": "grid",
    "ClipPicker": "picker",
    "Download": "download",
    "EvaluationView": "evaluation_view",
    "FeedbackView": "feedback",
    "FileQuery": "file_query",
    "KeepingView": "keeping",
    "LiveCurves": "curves",
    "OcclusionView": "occlusion_view",
    "Panel": "base",
    "Pictures": "pictures",
    "Player": "player",
    "QueryPicker": "query_picker",
    "SearchControls": "controls",
    "SearchView": "search_view",
    "Table": "table",
    "Text": "base",
    "Tray": "tray",
    "TuningView": "tuning_view",
    "TurnsView": "turns_view",
    "VerificationView": "verification_view",
    "is_visitor": "visit",
    "open_collection": "opening",
    "row": "base",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
