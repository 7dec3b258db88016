"""Find every clip of a person in a video collection, by face and voice."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from personsearch.version import __version__ as __version__

# ONNX Runtime and the hub's client report to their makers unless told not to before they load, which is later.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["SVM", "Collection", "Gaussian", "InputError", "Search", "Settings", "datasets", "evaluate", "index", "load"]

if TYPE_CHECKING:
    from personsearch import datasets
    from personsearch.collection import Collection, load
    from personsearch.errors import InputError
    from personsearch.evaluation import evaluate
    from personsearch.indexing.folders import index
    from personsearch.retrieval import SVM, Gaussian, Settings
    from personsearch.search import Search
else:
    # Each name loads when it is first used, so that a worker which analyses files does not wait for pandas.
    _HOMES = {
        **dict.fromkeys(["Collection", "load"], "collection"),
        **dict.fromkeys(["SVM", "Gaussian", "Settings"], "retrieval"),
        **{"index": "indexing.folders", "InputError": "errors", "evaluate": "evaluation", "Search": "search"},
    }

    def __getattr__(name):
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
