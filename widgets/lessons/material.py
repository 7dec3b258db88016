"""What the lessons on retrieval need of a collection: its vectors, a query worth looking at, and the answers."""

import math
from functools import cached_property
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import evaluation
from personsearch.errors import InputError
from personsearch.retrieval import Settings, minkowski, rank
from personsearch.retrieval.arrays import Floats, Ids, Mask

from ..clips.picker import ClipPicker

SAMPLE = 48  # queries that an average in a lesson rests on, so that it follows a slider
MIDDLING_AP = 0.45  # of the query on which a lesson starts
PAPER = Settings(learner="svm", fusion="sum")
NO_LABELS = "This needs labels that give someone two clips. Index with a label file, or choose the synthetic cast."


class Material:
    """A collection with the paper's features, if it has them: they are what the course explains."""

    def __init__(self, collection: ps.Collection) -> None:
        self.collection = collection
        self.features = "paper" if "paper" in collection.feature_sets else collection.features
        self.space = collection.space(self.features)
        present = {name: vectors.present for name, vectors in self.space.modalities.items() if vectors.present.any()}
        if not present:
            raise InputError("No clip of this collection has a face or a voice.")
        self.modalities = list(present)
        self.harder = self.modalities[-1]  # the voice, if any: faces are often found at once, which shows nothing
        self.person = pd.factorize(collection.clips["person"])[0]  # -1 for no label
        modality_count = np.sum(list(present.values()), axis=0)  # (clips,)
        complete = modality_count == modality_count.max()
        clips_of_same_person = np.bincount(self.person + 1)[self.person + 1]  # (clips,)
        scorable = complete & (self.person >= 0) & (clips_of_same_person > 1)
        self.labelled = bool(scorable.any())
        self.queries: Ids = np.flatnonzero(scorable if self.labelled else complete)

    @cached_property
    def sample(self) -> list[int]:
        """Some queries, spread over the collection."""
        stride = math.ceil(len(self.queries) / SAMPLE)
        return [int(clip) for clip in self.queries[::stride]]

    def need_labels(self) -> None:
        if not self.labelled:
            raise InputError(NO_LABELS)

    def others(self, query: int) -> Mask:
        """The other clips of the query's person; none without labels."""
        same: Mask = (self.person == self.person[query]) & (self.person >= 0)
        same[query] = False
        return same

    def by_person(self, among: Mask, people: int, clips: int) -> list[Ids]:
        """Up to `clips` of the clips `among`, for each of the first `people` who have two or more there."""
        ids = np.flatnonzero(among & (self.person >= 0))
        with_two_clips = np.flatnonzero(np.bincount(self.person[ids]) > 1)
        return [ids[self.person[ids] == person][:clips] for person in with_two_clips[:people]]

    def answers(self, query: int) -> dict[int, bool] | None:
        """What a grid needs to show which clips are right."""
        return dict(enumerate(self.others(query).tolist())) if self.labelled else None

    def ap(self, query: int, scores: Floats) -> float:
        """Of the ranking by `scores`, without the query."""
        self.need_labels()
        order = np.argsort(-np.nan_to_num(scores, nan=-np.inf), kind="stable")
        order = order[order != query]
        return evaluation.average_precision(self.others(query)[order])

    def search(self, query: int, modality: str = "both", **settings: Any) -> ps.Search:
        """With the paper's SVM and sum rule, unless `settings` say otherwise."""
        return self.collection.search(query, modality, features=self.features, settings=PAPER.replace(**settings))

    def experiment(self, protocol: str, **settings: Any) -> evaluation.Experiment:
        """Likewise, an experiment."""
        return evaluation.Experiment(
            self.collection, protocol, features=self.features, settings=PAPER.replace(**settings)
        )

    def vectors(self, modality: str) -> Floats:
        """A row for each clip, NaN where it lacks the modality."""
        if modality not in self.modalities:
            raise InputError(f"This needs clips with a {modality}, and this collection has none.")
        return self.space.modalities[modality].values

    def scores(self, query: int) -> tuple[Floats, Floats]:
        """Minus the face's and the voice's distances. The query's own are NaN: they would be outliers in every plot."""
        face, voice = (-minkowski(rows, rows[query]) for rows in map(self.vectors, ("face", "voice")))
        face[query] = voice[query] = np.nan
        if min(np.isfinite(face).sum(), np.isfinite(voice).sum()) < 2:
            raise InputError("Fusion needs a query with a face and a voice, and two more clips with each.")
        return face, voice

    def picker(self, modality: str = "both") -> ClipPicker:
        """Starts on a query that is neither hopeless nor solved at once, since those show nothing."""

        def distance_from_middling(query: int) -> float:
            ranking = rank(self.space, [query], modality=modality, settings=PAPER)
            return abs(self.ap(query, ranking.score) - MIDDLING_AP)

        first = min(self.sample, key=distance_from_middling) if self.labelled else self.sample[0]
        return ClipPicker(self.collection, first, self.queries.tolist(), "Query")


def toggles(description: str, options: Any, value: Any = None) -> ipywidgets.ToggleButtons:
    """A row of buttons of which one is down: the first, unless `value` says otherwise."""
    if value:
        return ipywidgets.ToggleButtons(options=options, description=description, value=value)
    return ipywidgets.ToggleButtons(options=options, description=description)


def simulate(search: ps.Search, page: int, rounds: int) -> list[pd.DataFrame]:
    """Let the simulated user mark `rounds` pages, and return them."""
    pages: list[pd.DataFrame] = []
    for _ in range(rounds):
        shown = search.page(page)
        if not len(shown):
            break
        pages.append(shown)
        search.mark(*evaluation.simulated_marks(search, shown.index))
    return pages
