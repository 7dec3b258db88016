"""Find every clip of a person in a video collection, by face and voice."""

import os

from personsearch import datasets
from personsearch.collection import Collection, load
from personsearch.datasets.folder import index
from personsearch.errors import InputError
from personsearch.evaluation import evaluate
from personsearch.retrieval import SVM, Gaussian, Settings
from personsearch.search import Search

# ONNX Runtime and the hub's client report to their makers unless told not to before they load, which is later.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["SVM", "Collection", "Gaussian", "InputError", "Search", "Settings", "datasets", "evaluate", "index", "load"]
