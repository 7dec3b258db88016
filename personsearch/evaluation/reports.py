"""The tables and figures of Goldmann et al., and a few that they left out, as data frames.

Each takes an `Experiment`. `queries` are the clip ids to start from, if not all, and `progress` is called with the
stage, the searches done and the searches in all. `modality` and `settings` choose the case, where there is just one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from personsearch.checks import check_count
from personsearch.evaluation.experiment import TABLE_ONE_LEARNERS, Experiment, Queries
from personsearch.evaluation.intervals import last_round
from personsearch.evaluation.measures import precisions
from personsearch.evaluation.provenance import stamped
from personsearch.progress import Progress
from personsearch.retrieval import FUSIONS, Settings

PAGE_SIZES = (5, 15, 25, 35, 45)  # clips on a page
FIGURE_FIVE_ROUND = 3  # the round that Fig. 5 reports
PERFECT_AP = 1 - 1e-12  # 1, but for rounding
SECONDS_PER_CLIP = 4  # the paper's estimate of the time to play and judge one
PAPER_TABLE_ONE = pd.DataFrame(
    [
        ("voice", "none", 0.196, 0.280),
        ("voice", "gaussian", 0.425, 0.226),
        ("voice", "svm", 0.803, 0.089),
        ("face", "none", 0.317, 0.126),
        ("face", "gaussian", 0.633, 0.062),
        ("face", "svm", 0.802, 0.036),
        ("both", "none", 0.324, 0.168),
        ("both", "gaussian", 0.753, 0.087),
        ("both", "svm", 0.991, 0.001),
    ],
    columns=["modality", "learner", "paper_ap", "paper_nar"],
)
"""As published: the VALID database, 45 × 5. Not reproduced here."""


def table_one(experiment: Experiment, queries: Queries = None, progress: Progress | None = None) -> pd.DataFrame:
    """The last round of each case of Table I, beside what the paper reports on its own data.

    `queries` are the clip ids to start from, if not all. The columns paper_ap and paper_nar are the published ones,
    which are NaN for a modality of your own.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.table_one(experiment, queries=[0, 1]).columns[:4].tolist()
    ['modality', 'learner', 'fusion', 'ap']
    """
    ours = last_round(experiment.as_published().table(learner=TABLE_ONE_LEARNERS, queries=queries, progress=progress))
    table = ours.merge(PAPER_TABLE_ONE, "left", on=["modality", "learner"])
    # Voice comes first, as in the paper.
    table = table.sort_values("modality", key=lambda names: names != "voice", kind="stable", ignore_index=True)
    ours_first = ["modality", "learner", "fusion", "ap", "ap_low", "ap_high", "nar", "nar_low", "nar_high"]
    return stamped(table[[*ours_first, "paper_ap", "paper_nar", "protocol"]], ours)


def by_page_size(
    experiment: Experiment,
    sizes: Sequence[int] = PAGE_SIZES,
    queries: Queries = None,
    progress: Progress | None = None,
    modalities: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Fig. 5: each modality and learner after three rounds, for each size of the page (column `page`).

    `sizes` are in clips. The other columns are those of `ps.evaluate`.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.by_page_size(experiment, [5, 15], queries=[0, 1], modalities=["face"])["page"].tolist()
    [5, 15, 5, 15, 5, 15]
    """
    cases = [
        experiment.as_published().case(modality, learner=learner, page=size, rounds=FIGURE_FIVE_ROUND)
        for modality in modalities or experiment.modalities()
        for learner in TABLE_ONE_LEARNERS
        for size in sizes
    ]
    return last_round(experiment.summaries(cases, queries, progress)).reset_index(drop=True)


def by_fusion(
    experiment: Experiment,
    rules: Sequence[str] | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The last round of each of the paper's learners under each of the fusion `rules`, by default all that apply.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.by_fusion(experiment, ["sum", "early"], queries=[0, 1])["fusion"].tolist()
    ['sum', 'early', 'sum', 'early', 'sum', 'early']
    """
    if rules is None:
        rules = [rule for rule in FUSIONS if rule != "adaptive" or experiment.settings.weights is None]
    table = experiment.as_published().table("both", TABLE_ONE_LEARNERS, list(rules), queries, progress)
    return last_round(table).reset_index(drop=True)


def effort(
    experiment: Experiment,
    modality: str = "both",
    settings: Settings | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The minutes spent by each round, against watching the whole collection, at the paper's 4 s a clip.

    `saving` counts every tile of every page, as the paper does; `viewed` counts a clip once.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.effort(experiment, queries=[0, 1])[["minutes_by_hand", "saving"]].to_numpy().tolist()
    [[16.0, 24.0]]
    """
    modality, settings = experiment.case(modality, settings)
    table = experiment.summaries([(modality, settings)], queries, progress).query("round > 0")
    clips = len(experiment.collection)
    tiles = table["round"] * min(settings.page, clips)
    if experiment.user.patience:  # that user leaves most tiles unread
        tiles = table["viewed"]
    elif experiment.protocol != "paper":  # no marked clip is shown again
        tiles = tiles.clip(upper=clips if experiment.protocol == "strict" else clips // 2)
    table = table.assign(
        minutes=tiles * SECONDS_PER_CLIP / 60, minutes_by_hand=clips * SECONDS_PER_CLIP / 60, saving=clips / tiles
    )
    columns = ["round", "viewed", "recall", "ap", "minutes", "minutes_by_hand", "saving", "protocol"]
    return table[columns].reset_index(drop=True)


def precision_recall(
    experiment: Experiment,
    modality: str = "both",
    settings: Settings | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Mean interpolated precision at recall 0, 0.1, ... 1, for each round: round, recall, precision.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> len(ps.evaluation.precision_recall(experiment, "voice", queries=[0, 1]))
    22
    """
    cases, queries = [experiment.case(modality, settings)], experiment.chosen(queries)
    (runs,) = experiment.searches(cases, queries, progress)
    tenths = np.arange(11)
    curves = []
    for run in runs.values():
        precision = precisions(run.ranks)  # (rounds, relevant clips)
        # The interpolated precision is the highest at this recall or at any greater one.
        interpolated = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        relevant_count = run.ranks.shape[1]
        hits_needed = np.ceil(tenths * relevant_count / 10).astype(int)
        curves.append(interpolated[:, np.maximum(hits_needed - 1, 0)])
    mean = np.mean(curves, axis=0)  # (rounds, levels of recall)
    rounds, recall = np.meshgrid(np.arange(len(mean)), tenths / 10, indexing="ij")
    columns = {"round": rounds.ravel(), "recall": recall.ravel(), "precision": mean.ravel()}
    return stamped(pd.DataFrame(columns).assign(protocol=experiment.protocol), experiment.provenance(cases, queries))


def worst_queries(
    experiment: Experiment,
    modality: str = "both",
    settings: Settings | None = None,
    count: int = 10,
    queries: Queries = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Up to `count` queries with the lowest AP at the last round, by clip id, with their AP before any feedback.

    A query that ends perfect is left out, so the table can be empty, as it often is under the `paper` protocol.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> worst = ps.evaluation.worst_queries(experiment, "voice", count=3, queries=range(12))
    >>> len(worst), worst["ap"].is_monotonic_increasing
    (3, True)
    """
    runs = experiment.runs(modality, settings, queries, progress).set_index("query")
    table = last_round(runs)[["person", "ap", "nar"]].assign(first_ap=runs.loc[runs["round"] == 0, "ap"])
    imperfect = table[table["ap"] < PERFECT_AP]
    worst = imperfect.sort_values(["ap", "first_ap", "query"]).head(check_count("count", count))
    about_clips = experiment.collection.clips[["file", "has_face", "has_voice"]]
    return stamped(worst.join(about_clips).assign(protocol=experiment.protocol), runs)
