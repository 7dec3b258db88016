"""One search from start to end, with a simulated user doing the marking."""

from dataclasses import dataclass

import numpy as np

from personsearch.checks import check_count, check_number
from personsearch.evaluation.truth import Task
from personsearch.retrieval import Ranker
from personsearch.retrieval.arrays import NO_IDS, Ids, Mask

LOOKALIKES = 10  # clips of other people, for each query


@dataclass(frozen=True)
class User:
    """A simulated user. By default the paper's, who marks every clip that is shown and is never wrong.

    `attention` is the share of each page that gets a mark. `mistakes` is the share of clips that the user
    misjudges, each time that they are shown. With `patience`, the user stops reading a page after so many new
    clips of other people: 1 marks down to the first wrong clip. `seed` decides all that an experiment leaves to chance.

    `false_yes` and `false_no` stand in for `mistakes`, on the clips of others and on the person's own. `lookalikes`
    stands in for `false_yes` on the ten clips of others that are most like the query.

    >>> hasty = ps.evaluation.User(patience=1)
    >>> table = ps.evaluate(collection, "strict", 1, 45, modality="voice", learner="svm", user=hasty, queries=range(9))
    >>> bool(table["viewed"].max() < 10)
    True
    """

    attention: float = 1.0
    mistakes: float = 0.0
    seed: int = 0
    patience: int | None = None
    false_yes: float | None = None
    false_no: float | None = None
    lookalikes: float | None = None

    def __post_init__(self) -> None:
        check_number("attention", self.attention, least=0, most=1)
        check_number("mistakes", self.mistakes, least=0, most=1)
        for name in ("false_yes", "false_no", "lookalikes"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least=0, most=1)
        check_count("seed", self.seed, least=0)
        if self.patience is not None:
            check_count("patience", self.patience)

    def reads(self, page: Ids, wrong: Mask) -> Ids:
        """The head of a page that this user looks at. `wrong` says which clips try their patience."""
        if self.patience is None:
            return page
        wrong_so_far = wrong[page].cumsum()
        last_read = int(np.searchsorted(wrong_so_far, self.patience))
        return page[: last_read + 1]

    def opinions(self, query: int, relevant: Mask, lookalikes: Ids = NO_IDS) -> Mask:
        """Which clips this user takes for the person. Every system meets the same mistakes."""
        false_yes = self.mistakes if self.false_yes is None else self.false_yes
        false_no = self.mistakes if self.false_no is None else self.false_no
        if not (false_yes or false_no or self.lookalikes):
            return relevant
        error_rate = np.where(relevant, float(false_no), float(false_yes))
        if self.lookalikes is not None:
            error_rate[lookalikes] = self.lookalikes
        misjudged = np.random.default_rng([self.seed, query]).random(len(relevant)) < error_rate
        return np.asarray(relevant ^ misjudged)

    def notices(self, query: int, round_number: int, page: Ids) -> Ids:
        """The clips of a page that get a mark."""
        if self.attention == 1:
            return page
        noticed = np.random.default_rng([self.seed, query, round_number]).random(len(page)) < self.attention
        return page[noticed]


@dataclass(frozen=True, eq=False)
class Run:
    """What is kept of a simulated search. Arrays have a row for each round; round 0 is query by example."""

    ranks: Ids  # of the relevant clips in the scored ranking, rising and from 0
    length: int  # of the scored ranking
    viewed: Ids  # distinct clips shown so far, the query apart
    found: Ids  # the relevant ones among them
    findable: int  # relevant clips that could be shown, the query apart


def simulate(
    ranker: Ranker, query: int, task: Task, protocol: str, user: User, lookalikes: Ids = NO_IDS
) -> tuple[Run, Ids]:
    """Play `ranker.settings.rounds` rounds. Also returns the last scored ranking."""
    settings, strict = ranker.settings, protocol == "strict"
    judged_relevant = user.opinions(query, task.relevant, lookalikes)  # (clips,)
    is_marked = np.zeros(len(judged_relevant), bool)
    is_viewed = np.zeros(len(judged_relevant), bool)
    is_marked[query] = is_viewed[query] = True  # known to be the person, and so never news
    shown = NO_IDS  # each clip once, in the order in which they came

    ranking = ranker.rank()
    scored = scored_order(ranking.order, task.counted, NO_IDS)
    ranks = [task.relevant[scored].nonzero()[0]]
    viewed = [0]
    for round_number in range(1, settings.rounds + 1):
        # The user reads a page.
        may_be_shown = task.offered if protocol == "paper" else task.offered & ~is_marked
        page = ranking.select(settings.page, may_be_shown, settings.selection, seed=[user.seed, round_number])
        page = user.reads(page, wrong=~(judged_relevant | is_viewed))
        shown = np.concatenate([shown, page[~is_viewed[page]]])
        is_viewed[page] = True

        # The ranker learns from all the marks so far.
        noticed = user.notices(query, round_number, page)
        newly_marked = noticed[~is_marked[noticed]]
        is_marked[newly_marked] = True
        previous_ranking = ranking
        if len(newly_marked):
            marked = is_marked.nonzero()[0]
            marked = marked[marked != query]
            said_yes = judged_relevant[marked]
            ranking = ranker.rank(relevant=marked[said_yes], irrelevant=marked[~said_yes])

        # The round is scored.
        if strict or ranking is not previous_ranking:
            scored = scored_order(ranking.order, task.counted, fixed=shown if strict else NO_IDS)
        ranks.append(task.relevant[scored].nonzero()[0])
        viewed.append(len(shown))

    found_among_first = np.concatenate([[0], task.relevant[shown].cumsum()])  # by the number of clips viewed
    findable = int(np.count_nonzero(task.relevant & task.offered) - task.offered[query])
    run = Run(
        ranks=np.array(ranks),
        length=len(scored),
        viewed=np.array(viewed),
        found=found_among_first[viewed],
        findable=findable,
    )
    return run, scored


def scored_order(order: Ids, counted: Mask, fixed: Ids) -> Ids:
    """The clips in `fixed` keep their places at the head; the other counted clips follow in the model's order."""
    if len(fixed) == 0:
        return order[counted[order]]
    free = counted.copy()
    free[fixed] = False
    return np.concatenate([fixed, order[free[order]]])
