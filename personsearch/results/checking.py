"""A guided check: the user answers for a sample of clips, and learns how right and how complete a search is."""

import json
from dataclasses import asdict, dataclass
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from personsearch.checks import check_count, check_number
from personsearch.errors import InputError
from personsearch.indexing.store.schema import new_id
from personsearch.people import Round
from personsearch.people.record import Record
from personsearch.results.estimating import Interval, errors, precision_and_recall, sampling_order
from personsearch.retrieval.arrays import Ids, Mask, best_first

if TYPE_CHECKING:
    from personsearch.search import Search

TURNS = (True, False, False, True, False)  # two of five questions are about found clips, since misses are harder to see
STEEPNESS = {True: 0.6, False: 1.2}  # of the sampling, among the found clips and among the others


@dataclass(frozen=True)
class Estimate:
    """Of the clips that were `found` when the check began. `wrong` and `missed` count what the `answers` showed."""

    precision: Interval
    recall: Interval
    found: int
    answers: int
    wrong: int
    missed: int

    def __str__(self) -> str:
        return f"Precision {self.precision} and recall {self.recall}, after {self.answers} answers"


@dataclass(frozen=True)
class Checked:
    """What an index keeps of a saved person's check. `about` is as in `Search.mark`."""

    estimate: Estimate
    about: str
    date: str


def kept_checks(record: Record, person: str) -> list[Checked]:
    """Of the person with this id, the earliest first."""
    checks = []
    for fields in map(json.loads, record.checks(person)):
        estimate = fields.pop("estimate")
        intervals = {name: Interval(*estimate[name]) for name in ("precision", "recall")}
        checks.append(Checked(Estimate(**estimate | intervals), **fields))
    return checks


@dataclass(frozen=True)
class _Answer:
    clip: int
    relevant: bool | None
    round: Round | None  # that it made in the search


class Check:
    """Made by `Search.check`. Play `clip`, `answer` whether it is the person, and read the `estimate`.

    It measures the results as they stood when it began. Every answer is also a mark, so they get better meanwhile.
    The index keeps the estimate of a search that has a name, for the report.

    >>> check = collection.search(0).check()
    >>> person = collection.clips["person"]
    >>> for _ in range(10):
    ...     check.answer(person[check.clip] == person[0])
    >>> print(check.estimate)
    Precision ... and recall ..., after 10 answers
    """

    def __init__(self, search: "Search", threshold: float = 0.5, seed: int = 0) -> None:
        self.search, self._seed = search, check_count("seed", seed, least=0)
        self.threshold = check_number("threshold", threshold, least=0, most=1)
        self.about = search.modality if search.modality in ("face", "voice") else "clip"  # as in `Search.mark`
        probability = search.presence.either
        if np.isnan(probability).all():
            raise InputError("This search finds nobody by face or voice, so there is nothing to check.")

        # Clips that are marked need no question, and those without a face or a voice could get no answer.
        self._confirmed = len(search.confirmed)
        is_open = ~np.isnan(probability) & ~search.left_out
        is_open[[*search.confirmed, *search.marks]] = False
        self._was_found = is_found = self._found_now()
        order = best_first(search.result.score)
        self._by_depth: dict[bool, Ids] = {
            True: order[(is_open & is_found)[order]][::-1],
            False: order[(is_open & ~is_found)[order]],
        }
        random = np.random.default_rng(self._seed)
        self._queues = {
            side: clips[sampling_order(len(clips), STEEPNESS[side], random)] for side, clips in self._by_depth.items()
        }
        self._id = new_id()
        self._answers: list[_Answer] = []
        self._estimates: dict[tuple[tuple[int, bool], ...], Estimate] = {}

    def __repr__(self) -> str:
        return f"<Check: {self.estimate}>"

    @property
    def clip(self) -> int | None:
        """The id of the clip to ask about. None when there is none left."""
        asked = set(self.asked)
        turn = TURNS[len(asked) % len(TURNS)]
        for side in (turn, not turn):
            for clip in self._queues[side][: len(asked) + 1].tolist():
                if clip not in asked:
                    return int(clip)
        return None

    @property
    def asked(self) -> list[int]:
        """The clips that have had an answer, or were passed over."""
        return [answer.clip for answer in self._current]

    @property
    def is_outdated(self) -> bool:
        """Whether the search now finds other clips than those that this check measures."""
        return bool((self._found_now() != self._was_found).any())

    def _found_now(self) -> Mask:
        probability = self.search.presence.either
        return np.asarray((probability >= self.threshold) & (probability > 0))

    def answer(self, relevant: bool | None) -> None:
        """Whether `clip` is `relevant`: True, False, or None if you cannot tell. Yes and no are a round of marks."""
        clip = self.clip
        if clip is None:
            raise InputError("Every clip has been checked.")
        if relevant not in (True, False, None):
            raise InputError(f"Answer True, False, or None if you cannot tell, not {relevant!r}.")
        answers = self._current
        if relevant is None:
            self._answers = [*answers, _Answer(clip, None, None)]
            return
        self.search.mark(relevant=[clip] if relevant else [], irrelevant=[] if relevant else [clip], about=self.about)
        self._answers = [*answers, _Answer(clip, bool(relevant), self.search.rounds[-1])]
        self.keep()

    def undo(self) -> None:
        """Take back the last answer, and its mark."""
        if not self._current:
            raise InputError("There is no answer to take back.")
        *earlier, last = self._current
        if last.round is not None:
            if self.search.waiting or self.search.rounds[-1].time != last.round.time:
                raise InputError("You have marked other clips since. Undo those first.")
            self.search.undo()
        self._answers = earlier
        self.keep()

    def keep(self) -> None:
        """Store the estimate with the search's person, if it has one and measured all of the index."""
        collection, name = self.search.collection, self.search.name
        is_of_all = not collection.contents.origin and not self.search.left_out.any()
        if name and is_of_all and not collection.read_only:
            checked = Checked(self.estimate, self.about, date.today().isoformat())
            result = json.dumps(asdict(checked)) if self.estimate.answers else None
            record = collection.people.saved.record
            record.keep_check(record.find(name).id, self._id, result)

    @property
    def estimate(self) -> Estimate:
        """The precision and the recall by clips, each with its 95% interval."""
        return self._after(len(self._current))

    def history(self) -> pd.DataFrame:
        """A row for the start and for each yes or no: `answers`, and `precision` and `recall` with their intervals."""
        counts = [0, *(count for count, answer in enumerate(self._current, 1) if answer.relevant is not None)]
        rows = [(each.answers, *each.precision, *each.recall) for each in map(self._after, counts)]
        columns = [name + end for name in ("precision", "recall") for end in ("", "_low", "_high")]
        return pd.DataFrame(rows, columns=["answers", *columns])

    @property
    def _current(self) -> list[_Answer]:
        """The answers, less those whose rounds the search has taken back since."""
        times = {step.time for step in self.search.rounds}
        return [answer for answer in self._answers if answer.round is None or answer.round.time in times]

    def _after(self, count: int) -> Estimate:
        said = tuple((each.clip, each.relevant) for each in self._current[:count] if each.relevant is not None)
        if said not in self._estimates:
            self._estimates[said] = self._estimate(dict(said))
        return self._estimates[said]

    def _estimate(self, said: dict[int, bool]) -> Estimate:
        random = np.random.default_rng(self._seed)
        draws, seen = {}, {}
        for side, clips in self._by_depth.items():
            is_answered = np.isin(clips, list(said))
            is_error = np.isin(clips, [clip for clip, relevant in said.items() if relevant != side])
            draws[side], seen[side] = errors(is_answered, is_error, random), int(is_error.sum())
        found = self._confirmed + len(self._by_depth[True])
        precision, recall = precision_and_recall(found, wrong=draws[True], missed=draws[False])
        return Estimate(precision, recall, found, len(said), wrong=seen[True], missed=seen[False])
