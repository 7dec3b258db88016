"""Find every clip of a person in a video collection, by face and voice."""

import os

from personsearch import datasets
from personsearch.collection import Collection, load
from personsearch.datasets.folder import index
from personsearch.errors import InputError
from personsearch.evaluation import evaluate
from personsearch.retrieval import SVM, Gaussian, Settings
from personsearch.search import Search

# ONNX Runtime reports to its makers unless this is set before it loads, which is not until a model is needed.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["SVM", "Collection", "Gaussian", "InputError", "Search", "Settings", "datasets", "evaluate", "index", "load"]
