"""Find every clip of a person in a video collection, by face and voice."""

from personsearch import datasets
from personsearch.collection import Collection, load
from personsearch.datasets.folder import index
from personsearch.errors import InputError
from personsearch.evaluation import evaluate
from personsearch.retrieval import SVM, Gaussian, Settings
from personsearch.search import Search

__all__ = ["SVM", "Collection", "Gaussian", "InputError", "Search", "Settings", "datasets", "evaluate", "index", "load"]
