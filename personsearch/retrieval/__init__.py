"""Ranking clips from queries and marks: arrays in, arrays out. Labels and file names never come here."""

from personsearch.retrieval.distances import minkowski
from personsearch.retrieval.fusion import RULES, fuse, three_sigma, z_score
from personsearch.retrieval.learners import Gaussian, Learner, QueryByExample, Reweight, Rocchio
from personsearch.retrieval.loop import Ranker, rank
from personsearch.retrieval.paper import PaperFeatures
from personsearch.retrieval.ranking import Ranking
from personsearch.retrieval.settings import (
    FUSIONS,
    LEARNERS,
    MODALITIES,
    NORMALISATIONS,
    SELECTIONS,
    Settings,
    name_of,
    resolve,
)
from personsearch.retrieval.space import Example, Space, Vectors
from personsearch.retrieval.svm import SVM

__all__ = [
    "FUSIONS",
    "LEARNERS",
    "MODALITIES",
    "NORMALISATIONS",
    "RULES",
    "SELECTIONS",
    "SVM",
    "Example",
    "Gaussian",
    "Learner",
    "PaperFeatures",
    "QueryByExample",
    "Ranker",
    "Ranking",
    "Reweight",
    "Rocchio",
    "Settings",
    "Space",
    "Vectors",
    "fuse",
    "minkowski",
    "name_of",
    "rank",
    "resolve",
    "three_sigma",
    "z_score",
]
