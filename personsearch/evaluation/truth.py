"""Who is in each clip, and what follows from that: the queries, and the clips that count for each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from personsearch.checks import check_choice
from personsearch.errors import InputError
from personsearch.retrieval.arrays import Ids, Mask

PROTOCOLS = ("paper", "strict", "held-out")


@dataclass(frozen=True, eq=False)
class Task:
    """One search to be scored. The masks are by clip id."""

    relevant: Mask  # the person's clips; one without a label is not among them
    counted: Mask  # the clips that are scored
    offered: Mask  # and those that may be shown


class Truth:
    """The labels of a collection under one protocol."""

    def __init__(self, clips: pd.DataFrame, protocol: str, cross_session: bool = False, seed: int = 0) -> None:
        check_choice("protocol", protocol, PROTOCOLS)
        self.protocol = protocol
        self.cross_session = cross_session
        self._seed = seed
        self.person, self.names = pd.factorize(clips["person"])  # -1 is no label
        self.session = pd.factorize(clips["session"])[0]
        if len(self.names) == 0:
            raise InputError(
                "This collection has no labels, so nothing says which results are right. "
                "Index it with a label file (columns file and person), or with labels from folder names."
            )
        if (self.person == 0).all():
            raise InputError(f"Every clip shows {self.names[0]}, so any ranking is perfect. Add a second person.")
        if cross_session and (self.session < 0).all():
            raise InputError("The cross-session split needs a session column in the labels.")
        self.queries = self._queries()
        self.skipped = len(self.person) - len(self.queries)

    def task(self, query: int) -> Task:
        """What a search from the clip `query` should find, and among which clips."""
        relevant = self.person == self.person[query]
        taking_part = self.session != self.session[query] if self.cross_session else np.ones(len(relevant), bool)
        if self.protocol != "paper":
            taking_part[query] = False
        if self.protocol != "held-out":
            return Task(relevant, counted=taking_part, offered=taking_part)

        # Half of the person's clips, and half of the others. Of an odd number, the larger half is scored.
        shuffled = np.random.default_rng([self._seed, query]).permutation(np.flatnonzero(taking_part))
        held_out = np.zeros(len(relevant), bool)
        held_out[shuffled[relevant[shuffled]][::2]] = held_out[shuffled[~relevant[shuffled]][::2]] = True
        return Task(relevant, counted=held_out, offered=taking_part & ~held_out)

    def _queries(self) -> Ids:
        """Every clip that has another of its person to find. People take turns, so any prefix is a fair sample."""
        clips = pd.DataFrame({"person": self.person, "session": self.session}).sample(frac=1, random_state=0)
        clips = clips[clips["person"] >= 0]
        clips_of_person = clips.groupby("person")["person"].transform("size")
        if self.cross_session:
            clips_in_session = clips.groupby(["person", "session"])["person"].transform("size")
            clips = clips[(clips_of_person > clips_in_session) & (clips["session"] >= 0)]
        else:
            clips = clips[clips_of_person > 1]
        if clips.empty:
            lack = "in two sessions" if self.cross_session else "in two clips"
            raise InputError(f"Nobody in this collection is {lack}, so no query has anything to find.")
        people = clips.groupby("person")["person"]
        # Each person's clips are spread evenly between 0 and 1, so a person with more clips comes up more often.
        turn = (people.cumcount() + 0.5) / people.transform("size")
        return turn.sort_values(kind="stable").index.to_numpy(np.intp)
