"""Rankings and judgements in the formats of trec_eval. Queries and documents are named by clip id."""

import numpy as np

from personsearch.evaluation.experiment import Experiment, Queries
from personsearch.progress import Progress, track
from personsearch.retrieval import Settings


def trec_run(
    experiment: Experiment,
    modality: str = "both",
    settings: Settings | None = None,
    queries: Queries = None,
    progress: Progress | None = None,
) -> str:
    """The scored ranking of each query after the last round, as the text of a TREC run file.

    >>> experiment = ps.evaluation.Experiment(collection, settings=ps.Settings(page=10, rounds=1))
    >>> ps.evaluation.trec_run(experiment, queries=[7]).split()[:2]
    ['7', 'Q0']
    """
    case = experiment.case(modality, settings)
    chosen = experiment.chosen(queries)
    tag = f"personsearch-{experiment.protocol}"
    parts = []
    played = experiment.play(case, chosen)
    for query in track(chosen, "Simulating searches", len(chosen), progress):
        _, scored = next(played)
        order = scored.tolist()
        # trec_eval sorts by score, and under `strict` the order is no model's score: count down instead.
        lines = (f"{query} Q0 {clip} {rank} {len(order) + 1 - rank} {tag}\n" for rank, clip in enumerate(order, 1))
        parts.append("".join(lines))
    return "".join(parts)


def trec_qrels(experiment: Experiment, queries: Queries = None) -> str:
    """The relevant clips of each query; trec_eval takes all others as not relevant.

    >>> len(ps.evaluation.trec_qrels(ps.evaluation.Experiment(collection, "strict"), queries=[7]).splitlines())
    9
    """
    lines = []
    for query in experiment.chosen(queries):
        task = experiment.truth.task(query)
        lines += [f"{query} 0 {clip} 1\n" for clip in np.flatnonzero(task.relevant & task.counted)]
    return "".join(lines)
