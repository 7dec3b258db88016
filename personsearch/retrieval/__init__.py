"""Ranking clips from queries and marks: arrays in, arrays out. Labels and file names never come here."""

from personsearch.retrieval.distances import minkowski
from personsearch.retrieval.fusion import RULES, fuse, three_sigma, z_score
from personsearch.retrieval.kernels import KERNELS
from personsearch.retrieval.learners import Gaussian, Learner, QueryByExample, Reweight, Rocchio
from personsearch.retrieval.loop import Ranker, rank
from personsearch.retrieval.metric import Metric, teach
from personsearch.retrieval.paper import PaperFeatures
from personsearch.retrieval.ranking import Ranking
from personsearch.retrieval.reduction import Reduction, reduce
from personsearch.retrieval.selection import Candidates
from personsearch.retrieval.settings import (
    DEFAULT_LEARNER,
    FUSIONS,
    LEARNERS,
    MODALITIES,
    NORMALISATIONS,
    SELECTIONS,
    Settings,
    name_of,
    resolve,
)
from personsearch.retrieval.space import Example, Space
from personsearch.retrieval.svm import SVM, BackgroundSVM
from personsearch.retrieval.vectors import Vectors
from personsearch.retrieval.weights import estimated_weights

__all__ = [
    "DEFAULT_LEARNER",
    "FUSIONS",
    "KERNELS",
    "LEARNERS",
    "MODALITIES",
    "NORMALISATIONS",
    "RULES",
    "SELECTIONS",
    "SVM",
    "BackgroundSVM",
    "Candidates",
    "Example",
    "Gaussian",
    "Learner",
    "Metric",
    "PaperFeatures",
    "QueryByExample",
    "Ranker",
    "Ranking",
    "Reduction",
    "Reweight",
    "Rocchio",
    "Settings",
    "Space",
    "Vectors",
    "estimated_weights",
    "fuse",
    "minkowski",
    "name_of",
    "rank",
    "reduce",
    "resolve",
    "teach",
    "three_sigma",
    "z_score",
]
