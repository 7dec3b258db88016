"""Jupyter widgets for personsearch. Each name is imported when first used, so that a page loads only what it shows."""

from importlib import import_module
from typing import Any

_MODULES = {
    "AppearancesView": "search.appearances",
    "CheckView": "search.checking",
    "ClipGrid": "clips.grid",
    "ClipPicker": "clips.picker",
    "Download": "common.download",
    "EvaluationView": "experiments.evaluation_view",
    "FeedbackView": "search.feedback",
    "FileQuery": "search.file_query",
    "HostView": "study.host_view",
    "KeepingView": "people.names",
    "LiveCurves": "search.curves",
    "OcclusionView": "inspect.occlusion_view",
    "Panel": "common.panel",
    "PeopleView": "people.people_view",
    "Pictures": "common.pictures",
    "Player": "clips.player",
    "Plot": "common.plot",
    "QueryPicker": "search.query_picker",
    "QueryView": "search.query",
    "Recorder": "lessons.recorder",
    "SearchControls": "search.controls",
    "SearchView": "search.search_view",
    "StudyView": "study.study_view",
    "Table": "common.table",
    "Text": "common.panel",
    "Tray": "search.tray",
    "TuningView": "experiments.tuning_view",
    "TurnsView": "inspect.turns_view",
    "VerificationView": "inspect.verification_view",
    "is_visitor": "common.visit",
    "open_collection": "common.loading",
    "row": "common.panel",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
