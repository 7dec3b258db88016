"""Simulated searches over a labelled collection, and the table of their results."""

import os
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.evaluation.intervals import summarise
from personsearch.evaluation.measures import displacement, precisions
from personsearch.evaluation.simulation import Run, User, simulate
from personsearch.evaluation.truth import Truth
from personsearch.progress import Progress, track
from personsearch.retrieval import MODALITIES, Ranker, Settings, Space, name_of, resolve
from personsearch.retrieval.arrays import Ids
from personsearch.retrieval.checks import check_choice
from personsearch.retrieval.fusion import RULES

if TYPE_CHECKING:
    from personsearch.collection import Collection

TABLE_ONE_LEARNERS = ("none", "gaussian", "svm")
KEPT_CASES = 128
Queries = Iterable[int] | None
Case = tuple[str, Settings]


class Experiment:
    """A labelled collection, a protocol and a user. It remembers its searches, so that no report repeats one.

    `paper` scores the model's ranking of all clips, marked ones and the query included. `strict` leaves out the
    query and keeps every clip where it was shown. `cross_session` ignores all clips of the query's session.
    """

    def __init__(
        self,
        collection: "Collection",
        protocol: str = "paper",
        *,
        features: str | None = None,
        settings: Settings | None = None,
        user: User | None = None,
        cross_session: bool = False,
    ) -> None:
        self.collection, self.protocol, self.features = collection, protocol, features
        self.settings, self.user = settings or Settings(), user or User()
        self.truth = Truth(collection.clips, protocol, cross_session)
        self.queries, self.skipped = self.truth.queries, self.truth.skipped
        self._kept = lru_cache(KEPT_CASES)(lambda case: dict[int, Run]())

    @property
    def label(self) -> str:
        """The conditions in words, for the caption of a table or plot."""
        parts = [f"{self.protocol} protocol", f"{self.settings.page} × {self.settings.rounds}"]
        parts += ["cross-session"] * self.truth.cross_session
        parts += [f"{self.user.attention:.0%} of clips marked"] * (self.user.attention < 1)
        parts += [f"{self.user.mistakes:.0%} mistakes"] * (self.user.mistakes > 0)
        return ", ".join(parts)

    def space(self, settings: Settings) -> Space:
        return self.collection.space(self.features, settings)

    def case(self, modality: str = "both", settings: Settings | None = None, **changes: Any) -> Case:
        """A modality and settings with nothing left open."""
        check_choice("modality", modality, MODALITIES)
        settings = (settings or self.settings).replace(**changes)
        space = self.space(settings)
        if modality != "both" and modality not in self.modalities(space):
            raise InputError(f"No clip of this collection has a {modality}.")
        return modality, resolve(settings, space)

    def modalities(self, space: Space | None = None) -> list[str]:
        """Those that some clip has, and "both"."""
        space = self.space(self.settings) if space is None else space
        return [*(name for name, vectors in space.modalities.items() if len(vectors.sample)), "both"]

    def chosen(self, queries: Queries) -> list[int]:
        if queries is None:
            return [int(query) for query in self.queries]
        chosen = list(dict.fromkeys(map(int, queries)))
        if unusable := set(chosen).difference(self.queries.tolist()):
            raise InputError(f"Clip {min(unusable)} cannot be a query: it has no label, or no other clip to find.")
        if not chosen:
            raise InputError("Give at least one query.")
        return chosen

    def play(self, case: Case, query: int) -> tuple[Run, Ids]:
        """One simulated search, and its last scored ranking."""
        ranker = Ranker(self.space(case[1]), [query], *case)
        return simulate(ranker, query, self.truth.task(query), self.protocol == "strict", self.user)

    def searches(self, cases: list[Case], queries: Queries, progress: Progress | None) -> list[dict[int, Run]]:
        """For each case its runs by query. Only those that are new are played."""
        chosen = self.chosen(queries)
        results = [self._memory(*case) for case in cases]
        wanted = {id(runs): (case, runs) for case, runs in zip(cases, results, strict=True)}.values()
        work = [(case, runs, query) for case, runs in wanted for query in chosen if query not in runs]
        for case, runs, query in track(work, "Simulating searches", len(work), progress) if work else ():
            runs[query] = self.play(case, query)[0]
        return [{query: runs[query] for query in chosen} for runs in results]

    def _memory(self, modality: str, settings: Settings) -> dict[int, Run]:
        if not all(isinstance(choice, str | None) for choice in (settings.learner, settings.fusion, settings.distance)):
            return {}  # the user's own code may have changed since the last call
        if modality != "both" and settings.fusion in RULES:  # one modality leaves a fixed rule nothing to do
            settings = settings.replace(fusion="sum")
        return self._kept((modality, settings))

    def frames(
        self, cases: list[Case], queries: Queries = None, progress: Progress | None = None
    ) -> list[pd.DataFrame]:
        """`runs` for several cases, under one progress bar."""
        return [self._frame(runs) for runs in self.searches(cases, queries, progress)]

    def runs(
        self,
        modality: str = "both",
        settings: Settings | None = None,
        queries: Queries = None,
        progress: Progress | None = None,
        **changes: Any,
    ) -> pd.DataFrame:
        """A row for each query and round: query, person, round, ap, nar, viewed, found, recall."""
        return self.frames([self.case(modality, settings, **changes)], queries, progress)[0]

    def _frame(self, runs: dict[int, Run]) -> pd.DataFrame:
        each = list(runs.values())
        rounds = len(each[0].ranks)
        query = np.repeat(list(runs), rounds)
        found = np.concatenate([run.found for run in each])
        return pd.DataFrame(
            {
                "query": query,
                "person": self.truth.names[self.truth.person[query]],
                "round": np.tile(np.arange(rounds), len(each)),
                "ap": np.concatenate([precisions(run.ranks).mean(axis=1) for run in each]),
                "nar": np.concatenate([displacement(run.ranks, run.length) for run in each]),
                "viewed": np.concatenate([run.viewed for run in each]),
                "found": found,
                "recall": found / np.repeat([run.findable for run in each], rounds),
            }
        )

    def summaries(self, cases: list[Case], queries: Queries = None, progress: Progress | None = None) -> pd.DataFrame:
        """A row for each case and round. Under `strict`, the control_ columns are the same case with no learning."""
        controls = [(modality, settings.replace(learner="none")) for modality, settings in cases]
        frames = self.frames(cases + controls if self.protocol == "strict" else cases, queries, progress)
        tables = []
        for position, (modality, settings) in enumerate(cases):
            table = summarise(frames[position])
            if self.protocol == "strict":
                means = frames[len(cases) + position].groupby("round")[["ap", "nar", "recall"]].mean()
                table = table.join(means.add_prefix("control_"), on="round")
            names = {"modality": modality, "learner": name_of(settings.learner), "fusion": name_of(settings.fusion)}
            table = pd.DataFrame(names, index=table.index).join(table)
            tables.append(table.assign(skipped=self.skipped, page=settings.page, protocol=self.protocol))
        return pd.concat(tables, ignore_index=True)

    def table(
        self,
        modality: Any = None,
        learner: Any = None,
        fusion: Any = None,
        queries: Queries = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """A row for each modality, learner, fusion rule and round. Each takes one choice or a list of them."""
        choices = product(
            _several(modality, self.modalities()),
            _several(learner, _several(self.settings.learner, TABLE_ONE_LEARNERS)),
            _several(fusion, [self.settings.fusion]),
        )
        cases = [self.case(one, learner=learner, fusion=fusion) for one, learner, fusion in choices]
        return self.summaries(cases, queries, progress)


def _several(choice: Any, default: Iterable[Any]) -> list[Any]:
    choices = list(default if choice is None else choice if isinstance(choice, list | tuple) else [choice])
    if not choices:
        raise InputError("A list of modalities, learners or fusion rules cannot be empty.")
    return choices


def evaluate(
    collection: "Collection",
    protocol: str = "paper",
    rounds: int | None = None,
    page: int | None = None,
    *,
    modality: Any = None,
    learner: Any = None,
    fusion: Any = None,
    features: str | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    user: User | None = None,
    cross_session: bool = False,
    queries: Queries = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Take every clip as the query, let a simulated user give feedback, and average over the queries.

    By default these are the cases of Table I of Goldmann et al.: each modality with no learning, the Gaussian and
    the SVM, for 5 rounds of 45 clips unless `settings` says otherwise. Round 0 is query by example. A clip with no
    label or no other clip of its person is no query, and is counted in `skipped`.
    """
    sizes = {name: value for name, value in {"rounds": rounds, "page": page}.items() if value is not None}
    settings = Settings.of(settings).replace(**sizes)
    experiment = Experiment(
        collection, protocol, features=features, settings=settings, user=user, cross_session=cross_session
    )
    return experiment.table(modality, learner, fusion, queries, progress)
