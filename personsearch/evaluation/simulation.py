"""One search from start to end, with a simulated user doing the marking."""

from dataclasses import dataclass

import numpy as np

from personsearch.checks import check_count, check_number
from personsearch.evaluation.truth import Task
from personsearch.retrieval import Ranker
from personsearch.retrieval.arrays import Ids, Mask


@dataclass(frozen=True)
class User:
    """A simulated user. By default the paper's, who marks every clip that is shown and is never wrong.

    `attention` is the share of each result set that gets a mark. `mistakes` is the share of clips that the user
    misjudges, each time that they are shown. With `patience`, the user stops reading a result set after so many new
    clips of other people: 1 marks down to the first wrong clip. `seed` decides which clips are missed or misjudged.

    >>> hasty = ps.evaluation.User(patience=1)
    >>> table = ps.evaluate(collection, "strict", 1, 45, modality="voice", learner="svm", user=hasty, queries=range(9))
    >>> bool(table["viewed"].max() < 10)
    True
    """

    attention: float = 1.0
    mistakes: float = 0.0
    seed: int = 0
    patience: int | None = None

    def __post_init__(self) -> None:
        check_number("attention", self.attention, least=0, most=1)
        check_number("mistakes", self.mistakes, least=0, most=1)
        check_count("seed", self.seed, least=0)
        if self.patience is not None:
            check_count("patience", self.patience)

    def reads(self, page: Ids, wrong: Mask) -> Ids:
        """The head of a result set that this user looks at. `wrong` says which clips try their patience."""
        if self.patience is None:
            return page
        return page[: int(np.searchsorted(wrong[page].cumsum(), self.patience)) + 1]

    def opinions(self, query: int, relevant: Mask) -> Mask:
        """Which clips this user takes for the person."""
        if self.mistakes == 0:
            return relevant
        return relevant ^ (np.random.default_rng([self.seed, query]).random(len(relevant)) < self.mistakes)

    def notices(self, query: int, round_number: int, page: Ids) -> Ids:
        """The clips of a result set that get a mark."""
        if self.attention == 1:
            return page
        return page[np.random.default_rng([self.seed, query, round_number]).random(len(page)) < self.attention]


@dataclass(frozen=True, eq=False)
class Run:
    """What is kept of a simulated search. Arrays have a row for each round; round 0 is query by example."""

    ranks: Ids  # of the relevant clips in the scored ranking, rising and from 0
    length: int  # of the scored ranking
    viewed: Ids  # distinct clips shown so far, the query apart
    found: Ids  # the relevant ones among them
    findable: int


def simulate(ranker: Ranker, query: int, task: Task, strict: bool, user: User) -> tuple[Run, Ids]:
    """Play `ranker.settings.rounds` rounds. Also returns the last scored ranking."""
    settings = ranker.settings
    opinions = user.opinions(query, task.relevant)
    marked, seen = np.zeros((2, len(opinions)), bool)
    marked[query] = seen[query] = True  # known to be the person, and so never news
    shown = np.empty(0, np.intp)
    ranking = ranker.rank()
    scored = scored_order(ranking.order, task.counted, shown)
    ranks, viewed = [task.relevant[scored].nonzero()[0]], [0]
    for round_number in range(1, settings.rounds + 1):
        page = ranking.select(settings.page, task.counted & ~marked if strict else task.counted, settings.selection)
        page = user.reads(page, ~(opinions | seen))
        shown = np.concatenate([shown, page[~seen[page]]])
        seen[page] = True
        noticed = user.notices(query, round_number, page)
        noticed = noticed[~marked[noticed]]
        marked[noticed] = True
        before = ranking
        if len(noticed):
            marks = marked.nonzero()[0]
            marks = marks[marks != query]
            ranking = ranker.rank(marks[opinions[marks]], marks[~opinions[marks]])
        if strict or ranking is not before:
            scored = scored_order(ranking.order, task.counted, shown if strict else shown[:0])
        ranks.append(task.relevant[scored].nonzero()[0])
        viewed.append(len(shown))
    found = np.concatenate([[0], task.relevant[shown].cumsum()])[viewed]
    findable = int(np.count_nonzero(task.relevant & task.counted) - task.counted[query])
    return Run(np.array(ranks), len(scored), np.array(viewed), found, findable), scored


def scored_order(order: Ids, counted: Mask, fixed: Ids) -> Ids:
    """The clips in `fixed` keep their places at the head; the other counted clips follow in the model's order."""
    if len(fixed) == 0:
        return order[counted[order]]
    free = counted.copy()
    free[fixed] = False
    return np.concatenate([fixed, order[free[order]]])
