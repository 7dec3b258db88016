"""Simulated searches over a labelled collection, and the table of their results."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.evaluation import provenance
from personsearch.evaluation.display import bar_table
from personsearch.evaluation.intervals import summarise
from personsearch.evaluation.libsvm import batch_solver
from personsearch.evaluation.measures import displacement, precisions
from personsearch.evaluation.provenance import stamped
from personsearch.evaluation.simulation import LOOKALIKES, Run, User, simulate
from personsearch.evaluation.truth import Task, Truth
from personsearch.progress import Progress, track
from personsearch.retrieval import MODALITIES, Ranker, Settings, Space, name_of, rank, resolve
from personsearch.retrieval.arrays import NO_IDS, Ids

if TYPE_CHECKING:
    from personsearch.collection import Collection

TABLE_ONE_LEARNERS = ("none", "gaussian", "svm")
KEPT_CASES = 128  # whose searches an experiment remembers
SAMPLE = 24  # queries that are enough for a first look
Queries = Iterable[int] | None
Case = tuple[str, Settings]  # a modality, and the settings to search it with
Systems = Mapping[str, Settings | str | os.PathLike[str]]


class Experiment:
    """A labelled collection, a protocol and a user. It remembers its searches, so that no report repeats one.

    `paper` scores the model's ranking of all clips, marked ones and the query included. `strict` leaves out the
    query and keeps every clip where it was shown. `held-out` shows only one half of the clips, and scores the model's
    ranking of the other. `cross_session` ignores all clips of the query's session. `seed` stands in for the user's.
    `features` and `settings` are as for a search, and `user` is a `User`. `queries` holds the clips that can be one,
    in an order in which any prefix is a fair sample.

    >>> experiment = ps.evaluation.Experiment(collection, "strict", settings=ps.Settings(page=10, rounds=2))
    >>> experiment.label, len(experiment.queries)
    ('strict protocol, 10 × 2', 240)
    """

    def __init__(
        self,
        collection: "Collection",
        protocol: str = "paper",
        *,
        features: str | None = None,
        settings: Settings | str | os.PathLike[str] | None = None,
        user: User | None = None,
        cross_session: bool = False,
        seed: int | None = None,
    ) -> None:
        self.collection = collection
        self.protocol = protocol
        self.features, self.settings = collection.descriptors.suited(features, Settings.of(settings))
        self.user = user or User()
        if seed is not None:
            self.user = replace(self.user, seed=seed)
        self.truth = Truth(collection.clips, protocol, cross_session, self.user.seed)
        self.queries = self.truth.queries
        self.skipped = self.truth.skipped
        # Gives the same dictionary of runs, empty at first, each time that it is asked for the same case.
        self._kept_runs = lru_cache(KEPT_CASES)(lambda case: dict[int, Run]())
        self._of_collection = cache(partial(provenance.of_collection, collection, self.features))

    @property
    def label(self) -> str:
        """The conditions in words, for the caption of a table or plot."""
        parts = [f"{self.protocol} protocol", f"{self.settings.page} × {self.settings.rounds}"]
        if self.truth.cross_session:
            parts.append("cross-session")
        if self.user.attention < 1:
            parts.append(f"{self.user.attention:.0%} of clips marked")
        if self.user.mistakes > 0:
            parts.append(f"{self.user.mistakes:.0%} mistakes")
        rates = {
            "false yes": self.user.false_yes,
            "false no": self.user.false_no,
            "on lookalikes": self.user.lookalikes,
        }
        parts += [f"{rate:.0%} {name}" for name, rate in rates.items() if rate is not None]
        if self.user.patience:
            clips = "clips" if self.user.patience > 1 else "clip"
            parts.append(f"stops after {self.user.patience} wrong {clips}")
        return ", ".join(parts)

    def __repr__(self) -> str:
        return f"<Experiment on {self.collection.title!r}: {self.label}, {len(self.queries):,} queries>"

    def _repr_html_(self) -> str:
        some = self.queries[:SAMPLE]
        table = self.summaries([self.case(modality) for modality in self.modalities()], some, lambda *_: None)
        title = f"{self.collection.title}: {self.label}, {len(self.truth.names):,} people"
        note = f"AP by round with {table['learner'][0]}, on {len(some)} of {len(self.queries):,} queries."
        rounds = table.pivot(index="round", columns="modality", values="ap")[self.modalities()]
        return bar_table(title, rounds.reset_index(), self.modalities(), note)

    def provenance(self, cases: Iterable[Case] = (), queries: Queries = None) -> provenance.Provenance:
        """What is needed to repeat these `cases` on these `queries`, as every table has it in its `attrs`.

        >>> list(ps.evaluation.Experiment(collection).provenance())
        ['version', 'index', 'models', 'features', 'protocol', 'cross_session', 'user', 'seed', 'queries', 'settings']
        """
        chosen = self.chosen(queries)
        return self._of_collection() | {
            "protocol": self.protocol,
            "cross_session": self.truth.cross_session,
            "user": asdict(self.user),
            "seed": self.user.seed,
            "queries": "all" if len(chosen) == len(self.queries) else chosen,
            "settings": [{"modality": modality} | provenance.spelt_out(settings) for modality, settings in cases],
        }

    def as_published(self) -> "Experiment":
        """The same, for the paper's own reports: its learners get the vectors as they are, whatever the settings."""
        published = copy.copy(self)  # shallow, so that it shares the simulated searches
        published.settings = self.settings.replace(neighbours=None, modality=None)
        return published

    def space(self, settings: Settings) -> Space:
        """The vectors of all clips, with the experiment's features under these `settings`."""
        return self.collection.space(self.features, settings)

    def case(self, modality: str = "both", settings: Settings | None = None, **changes: Any) -> Case:
        """A modality and settings with nothing left open."""
        _, settings = self.collection.descriptors.suited(self.features, settings or self.settings)
        settings = settings.replace(**changes)
        space = self.space(settings)
        check_choice("modality", modality, dict.fromkeys([*space.modalities, *MODALITIES]))
        if modality not in self.modalities(space):
            raise InputError(f"No clip of this collection has a {modality}.")
        return modality, resolve(settings, space)

    def modalities(self, space: Space | None = None) -> list[str]:
        """Those that some clip has, and "both"."""
        space = self.space(self.settings) if space is None else space
        present = [name for name, vectors in space.modalities.items() if len(vectors.sample)]
        return [*present, "both"]

    def chosen(self, queries: Queries) -> list[int]:
        """The `queries`, checked and each once; or all that there are, for None."""
        if queries is None:
            return [int(query) for query in self.queries]
        chosen = list(dict.fromkeys(map(int, queries)))
        if unusable := set(chosen).difference(self.queries.tolist()):
            raise InputError(f"Clip {min(unusable)} cannot be a query: it has no label, or no other clip to find.")
        if not chosen:
            raise InputError("Give at least one query.")
        return chosen

    def ranker(self, case: Case) -> Ranker:
        """As a search of the collection has it, with no query yet."""
        modality, settings = case
        return self.collection.identifier.ranker(self.space(settings), [], modality, settings, solver=batch_solver())

    def play(self, case: Case, queries: Iterable[int]) -> Iterator[tuple[Run, Ids]]:
        """A simulated search for each query in turn, with its last scored ranking."""
        ranker = self.ranker(case)
        for query in queries:
            ranker.ask([query])
            task = self.truth.task(query)
            yield simulate(ranker, query, task, self.protocol, self.user, self._lookalikes(query, task))

    def _lookalikes(self, query: int, task: Task) -> Ids:
        """The clips of others that are nearest to the query in the plain vectors, and so the same for every system."""
        if self.user.lookalikes is None:
            return NO_IDS
        order = rank(self.space(Settings()), [query], settings=Settings("none", "sum")).order
        return order[~task.relevant[order]][:LOOKALIKES]

    def searches(self, cases: list[Case], queries: Queries, progress: Progress | None) -> list[dict[int, Run]]:
        """For each case its runs by query. Only those that are new are played."""
        chosen = self.chosen(queries)
        runs_by_case = [self._remembered_runs(*case) for case in cases]
        # Cases that come to the same share one dictionary of runs, which is filled only once.
        distinct = {id(runs): (case, runs) for case, runs in zip(cases, runs_by_case, strict=True)}

        # The searches are listed first, so that progress has a total. Each is played only when `next` asks for it.
        pending = []
        for case, runs in distinct.values():
            new_queries = [query for query in chosen if query not in runs]
            searches = self.play(case, new_queries)
            pending += [(runs, query, searches) for query in new_queries]
        if pending:
            for runs, query, searches in track(pending, "Simulating searches", len(pending), progress):
                runs[query], _ = next(searches)
        return [{query: runs[query] for query in chosen} for runs in runs_by_case]

    def _remembered_runs(self, modality: str, settings: Settings) -> dict[int, Run]:
        """The runs of a case so far, by query. What the caller adds is remembered too."""
        if settings.own_code():
            return {}  # it may have changed since the last call
        if modality != "both" and settings.fusion != "adaptive":  # one modality leaves the rule nothing to do
            settings = settings.replace(fusion="sum", weights=None)
        return self._kept_runs((modality, settings))

    def frames(
        self, cases: list[Case], queries: Queries = None, progress: Progress | None = None
    ) -> list[pd.DataFrame]:
        """`runs` for several cases, under one progress bar."""
        chosen = self.chosen(queries)
        frames = [self._frame(runs) for runs in self.searches(cases, chosen, progress)]
        return [stamped(frame, self.provenance([case], chosen)) for frame, case in zip(frames, cases, strict=True)]

    def runs(
        self,
        modality: str = "both",
        settings: Settings | None = None,
        queries: Queries = None,
        progress: Progress | None = None,
        **changes: Any,
    ) -> pd.DataFrame:
        """A row for each query and round: query, person, round, ap, nar, viewed, found, recall.

        `settings` stands in for the experiment's, and `changes` override single ones. `queries` are clip ids.

        >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(rounds=1))
        >>> experiment.runs("face", queries=[3], learner="gaussian")[["query", "round"]].to_numpy().tolist()
        [[3, 0], [3, 1]]
        """
        return self.frames([self.case(modality, settings, **changes)], queries, progress)[0]

    def _frame(self, runs_by_query: dict[int, Run]) -> pd.DataFrame:
        runs = list(runs_by_query.values())
        rounds = len(runs[0].ranks)
        query = np.repeat(list(runs_by_query), rounds)
        found = np.concatenate([run.found for run in runs])
        return pd.DataFrame(
            {
                "query": query,
                "person": self.truth.names[self.truth.person[query]],
                "round": np.tile(np.arange(rounds), len(runs)),
                "ap": np.concatenate([precisions(run.ranks).mean(axis=1) for run in runs]),
                "nar": np.concatenate([displacement(run.ranks, run.length) for run in runs]),
                "viewed": np.concatenate([run.viewed for run in runs]),
                "found": found,
                "recall": found / np.repeat([run.findable or np.nan for run in runs], rounds),
            }
        )

    def summaries(
        self, cases: list[Case], queries: Queries = None, progress: Progress | None = None, systems: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A row for each case and round. Except under `paper`, the control_ columns are the case with no learning.

        `systems` names the cases, for a column `system`.
        """
        controls = []
        if self.protocol != "paper":
            controls = [(modality, without_learning(settings)) for modality, settings in cases]
        frames = self.frames(cases + controls, queries, progress)
        control_frames = frames[len(cases) :]

        tables = []
        for position, (modality, settings) in enumerate(cases):
            table = summarise(frames[position])
            if controls:
                means = control_frames[position].groupby("round")[["ap", "nar", "recall"]].mean()
                table = table.join(means.add_prefix("control_"), on="round")
            names = {"modality": modality, "learner": name_of(settings.learner), "fusion": name_of(settings.fusion)}
            if any(other.selection != "positive" for _, other in cases):
                names["selection"] = name_of(settings.selection)
            if systems:
                names = {"system": systems[position], **names}
            table = pd.DataFrame(names, index=table.index).join(table)
            tables.append(table.assign(skipped=self.skipped, page=settings.page, protocol=self.protocol))
        return stamped(pd.concat(tables, ignore_index=True), *frames[: len(cases)])

    def table(
        self,
        modality: Any = None,
        learner: Any = None,
        fusion: Any = None,
        queries: Queries = None,
        progress: Progress | None = None,
        systems: Systems | None = None,
        selection: Any = None,
    ) -> pd.DataFrame:
        """`ps.evaluate` under this experiment's conditions: a row for each case and round."""
        modalities = _several(modality, _several(self.settings.modality, self.modalities()))
        if systems is None:
            is_tuned = self.settings.features is not None  # then its learner is meant, even if it is the default one
            usual_learners = (
                [self.settings.learner] if is_tuned else _several(self.settings.learner, TABLE_ONE_LEARNERS)
            )
            choices = product(
                _several(learner, usual_learners),
                _several(fusion, [self.settings.fusion]),
                _several(selection, [self.settings.selection]),
            )
            compared = [self.settings.replace(learner=one, fusion=rule, selection=way) for one, rule, way in choices]
            names = _names_if_alike(compared)
        elif learner is not None or fusion is not None or selection is not None:
            raise InputError("Give either systems, or learners, fusion rules and selections: each system has its own.")
        elif not isinstance(systems, Mapping) or not systems:
            raise InputError('systems needs a name for each, such as {"soft": ps.Settings(C=0.01)}.')
        else:
            compared = [self._system(name, given) for name, given in systems.items()]
            names = [str(name) for name in systems]
        cases = [self.case(modality, settings) for modality in modalities for settings in compared]
        return self.summaries(cases, queries, progress, names * len(modalities))

    def _system(self, name: str, given: Settings | str | os.PathLike[str]) -> Settings:
        """Its own settings, but the experiment's effort: systems with other numbers of marks cannot be compared."""
        settings = Settings.of(given)
        effort = {"page": self.settings.page, "rounds": self.settings.rounds}
        for size, value in effort.items():
            if settings.changes().get(size, value) != value:
                raise InputError(
                    f"The system {name!r} has {size}={getattr(settings, size)}, but the experiment has {value}. "
                    f"All systems must get the same marks: give {size} to the experiment."
                )
        return settings.replace(**effort)


def tuned(settings: Settings, collection: "Collection", features: str | None) -> Settings:
    """Those of a file, which count as tuned even if the file does not say for which features."""
    return settings if settings.features else settings.replace(features=collection.descriptors.choose(features))


def without_learning(settings: Settings) -> Settings:
    """The control of resolved `settings`: the same first ranking, which no mark changes."""
    neighbours = settings.neighbours_in_use or settings.neighbours
    return settings.replace(learner="none", neighbours=neighbours, selection="positive")


def _names_if_alike(compared: list[Settings]) -> list[str]:
    """Names for a column `system`, if the columns `learner` and `fusion` could not tell the settings apart."""
    names = [_learner_and_rule(settings) for settings in compared]
    if len(set(names)) == len(names):
        return []

    # Add the settings in which they differ, where these are not the defaults.
    differing = [setting for setting in ("C", "sigma", "kernel", "degree", "shrinkage") if _differ(compared, setting)]
    for position, settings in enumerate(compared):
        changes = settings.changes()
        for setting in differing:
            if setting in changes:
                names[position] += f", {setting}={changes[setting]}"
    return _number_repeats(names)


def _learner_and_rule(settings: Settings) -> str:
    parts = settings.learner, settings.fusion, settings.changes().get("selection")
    return " ".join(name_of(part) for part in parts if part is not None)


def _differ(compared: list[Settings], setting: str) -> bool:
    return any(getattr(settings, setting) != getattr(compared[0], setting) for settings in compared)


def _number_repeats(names: list[str]) -> list[str]:
    """With "svm (1)" and "svm (2)" where "svm" comes twice."""
    numbered = []
    for position, name in enumerate(names):
        occurrence = names[:position].count(name) + 1
        numbered.append(f"{name} ({occurrence})" if names.count(name) > 1 else name)
    return numbered


def _several(choice: Any, default: Iterable[Any]) -> list[Any]:
    """A list, from one choice, from several, or from the `default` if there is none."""
    if choice is None:
        choices = list(default)
    elif isinstance(choice, list | tuple):
        choices = list(choice)
    else:
        choices = [choice]
    if not choices:
        raise InputError("A list of modalities, learners, fusion rules or selections cannot be empty.")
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
    selection: Any = None,
    systems: Systems | None = None,
    features: str | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    user: User | None = None,
    cross_session: bool = False,
    seed: int | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Take every clip as the query, let a simulated user give feedback, and average over the queries.

    By default these are the cases of Table I of Goldmann et al.: each modality with no learning, the Gaussian and
    the SVM, for 5 rounds of 45 clips. Settings from a file or a sweep are reported with their own learner instead.

    collection: one with labels. A clip with no label, or no other clip of its person, is no query: see `skipped`.
    protocol: "paper" scores marked clips too; "strict" keeps each clip where it was shown; "held-out" scores clips
        that are never shown. The last two have a control.
    rounds, page: the rounds of feedback, and the clips on each page. They override those of `settings`.
    modality, learner, fusion, selection: one choice or a list, in every combination.
    systems: whole `Settings` by name, in place of `learner` and `fusion`. The names go in a column `system`.
    features, settings: as for a search.
    user, cross_session: who marks (see `evaluation.User`), and whether the query's own session is ignored.
    seed: for all that is left to chance, in place of the user's.
    queries: the clip ids to start from, if not all.
    progress: called with the stage, the searches done and the searches in all.

    Returns a row for each case and round, where round 0 is query by example: `ap` and `nar` with the ends of their 95%
    intervals over people, and the mean clips `viewed` and `found` and the `recall` so far. `attrs["provenance"]` has
    what is needed to repeat it.

    >>> systems = {"soft": ps.Settings(C=0.01), "hard": ps.Settings(C=100)}
    >>> table = ps.evaluate(collection, "strict", 1, 10, modality="both", systems=systems, queries=range(20))
    >>> table[["system", "round"]].to_numpy().tolist()
    [['soft', 0], ['soft', 1], ['hard', 0], ['hard', 1]]
    """
    chosen = Settings.of(settings)
    if settings is None and isinstance(systems, Mapping) and systems:  # they may all bring the same page and rounds
        first = Settings.of(next(iter(systems.values())))
        chosen = chosen.replace(page=first.page, rounds=first.rounds, features=first.features)
    elif isinstance(settings, str | os.PathLike):
        chosen = tuned(chosen, collection, features)
    sizes = {name: value for name, value in {"rounds": rounds, "page": page}.items() if value is not None}
    experiment = Experiment(
        collection,
        protocol,
        features=features,
        settings=chosen.replace(**sizes),
        user=user,
        cross_session=cross_session,
        seed=seed,
    )
    return experiment.table(modality, learner, fusion, queries, progress, systems, selection)
