"""One owner at most for each track and turn, where the marks of several saved people reach it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from personsearch.identity import Presence
from personsearch.identity.observations import PARTS
from personsearch.identity.priors import logit
from personsearch.retrieval.arrays import Ids, Mask

CLAIMED = 0.5  # the score from which a person has a track or a turn
SURE = 0.95  # the score above which only likeness tells two claims apart
UNSAVED = "~"  # sorts after every id, as a yes that is not in the index yet is the latest
COLUMNS = {"about": str, "clip": int, "piece": int, "score": float, "likeness": float, "confirmed_by": str}
NO_CLAIM = pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)


@dataclass(frozen=True)
class Claim:
    """Where one person would be if nobody else were saved.

    `piece` has the number of each clip's track and turn, and `latest_yes` the id of the last mark that confirmed it.
    """

    presence: Presence
    piece: Mapping[str, Ids]
    latest_yes: Mapping[int, str]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each face and each voice of a clip that is claimed. `confirmed_by` is empty for a suggestion."""
        tables = [self._rows(about) for about in PARTS if about in self.piece and about in self.presence.score]
        return pd.concat([NO_CLAIM, *tables], ignore_index=True)

    def _rows(self, about: str) -> pd.DataFrame:
        score, piece = self.presence.score[about], self.piece[about]
        clips = np.flatnonzero((score >= CLAIMED) & (piece >= 0))
        confirmed_by = [self.latest_yes.get(clip, UNSAVED) if score[clip] == 1 else "" for clip in clips.tolist()]
        columns = {"about": about, "clip": clips, "piece": piece[clips], "score": score[clips]}
        return pd.DataFrame(columns).assign(
            likeness=self.presence.direct(about, clips).astype(float), confirmed_by=pd.array(confirmed_by, str)
        )

    @cached_property
    def core(self) -> pd.DataFrame:
        """What stands for the person: all that was confirmed, or else the face and the voice most like the examples."""
        confirmed = self.table[self.table["score"] == 1]
        return confirmed if len(confirmed) else self.table.sort_values("likeness").drop_duplicates("about", keep="last")

    def rejects_any(self, pieces: pd.DataFrame) -> bool:
        """Whether the user said of one of these tracks and turns that it is not this person's."""
        return any(
            np.isin(pieces["piece"][pieces["about"] == about], self.piece[about][clips]).any()
            for about, clips in self.presence.no.items()
            if about in self.piece
        )

    def lies_in(self, pieces: pd.DataFrame) -> bool:
        """Whether most of the core is among `pieces`. Faces decide, since a clip's voice may be another's."""
        faces = self.core[self.core["about"] == "face"]
        is_among = among(faces if len(faces) else self.core, pieces)
        return bool(2 * is_among.sum() > len(is_among))

    def was_told_apart(self, other: "Claim") -> bool:
        return self.rejects_any(other.core) or other.rejects_any(self.core)

    def is_double_of(self, other: "Claim") -> bool:
        """Whether the two seem to be one person who was saved twice."""
        return (self.lies_in(other.table) or other.lies_in(self.table)) and not self.was_told_apart(other)


class Ownership:
    """People are numbered by their place in `claims`.

    What the user confirmed goes to whoever it was last confirmed for. Of two who may be one person, the first keeps
    all the rest until the user says whether they are. Anything else goes to whoever it is more like.
    """

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.claims = claims
        tables = [claim.table.assign(person=number) for number, claim in enumerate(claims)]
        self._all = pd.concat([NO_CLAIM.assign(person=0), *tables], ignore_index=True)
        is_contested = self._all.groupby(["about", "piece"])["person"].transform("nunique") > 1
        self._contested = self._all[is_contested]

    @cached_property
    def doubles(self) -> list[tuple[int, int]]:
        """The pairs who seem to be one person, each with the first of the two first."""
        rivals = self._contested.groupby(["about", "piece"])["person"].agg(frozenset)
        pairs = {pair for people in set(rivals) for pair in combinations(sorted(people), 2)}
        return [(one, other) for one, other in sorted(pairs) if self.claims[one].is_double_of(self.claims[other])]

    @cached_property
    def owned(self) -> pd.DataFrame:
        """The rows of the claims' tables that stand, each with its `person`."""
        if self._contested.empty:
            return self._all
        contested = self._contested
        has_first = np.zeros(len(contested), bool)  # whether the first of its person's double claims it too
        for first, second in self.doubles:
            has_first |= (contested["person"] == second).to_numpy() & among(contested, self.claims[first].table)
        strength = logit(contested["score"].clip(upper=SURE).to_numpy()) + contested["likeness"]
        ranked = contested.assign(strength=strength.mask(has_first, -np.inf))
        ranked = ranked.sort_values(["confirmed_by", "strength", "person"], ascending=[False, False, True])
        winner = ranked.groupby(["about", "piece"])["person"].transform("first")
        return self._all.drop(ranked.index[ranked["person"] != winner])

    def owned_by(self, person: int) -> pd.DataFrame:
        return self.owned[self.owned["person"] == person]

    def presence(self, person: int) -> Presence:
        """That of the person's claim, less every track and turn that someone else owns."""
        others, claim = self.owned[self.owned["person"] != person], self.claims[person]
        taken = {
            about: np.isin(piece, others["piece"][others["about"] == about]) for about, piece in claim.piece.items()
        }
        return replace(claim.presence, of_others={about: np.flatnonzero(clips) for about, clips in taken.items()})


def among(pieces: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Which of `pieces` are a track or a turn of `others`. Both say what each row is `about`, and its `piece`."""
    is_among = np.zeros(len(pieces), bool)
    for about in PARTS:
        is_among |= (pieces["about"] == about).to_numpy() & np.isin(
            pieces["piece"], others["piece"][others["about"] == about]
        )
    return is_among
