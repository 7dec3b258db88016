"""What a correction did besides what was asked. Every yes and no reaches lookalikes, and the user must hear of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from personsearch.people.gallery import Gallery
from personsearch.people.ownership import among

CLEAR_MATCH = 0.9  # a score
MOST_TOLD = 3  # people who lost something, and who gained


@dataclass(frozen=True, repr=False)
class Change:
    """`what` was done, and the other tracks and turns that `moved` with it.

    Each row of `moved` has a `clip`, what it is `about`, its `file` and `seconds`, whose it was `before` with what
    `score`, and whose it is `after`. Nobody's is missing.
    """

    what: str
    moved: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["before", "after", "score"]))

    def __repr__(self) -> str:
        return f"{self.what.removesuffix('.')}. {self.besides}".strip()

    @property
    def took_clear_matches(self) -> bool:
        return bool((self.moved["score"] >= CLEAR_MATCH).any())

    @property
    def besides(self) -> str:
        """What else moved, in words. Empty if nothing did."""
        clauses = []
        for side, verb in [("before", "lost"), ("after", "gained")]:
            people = self.moved[side].value_counts().index.tolist()
            clauses += [
                f"{person} {verb} {amount(self.moved[self.moved[side] == person])}" for person in people[:MOST_TOLD]
            ]
            if rest := people[MOST_TOLD:]:
                clauses.append(f"others {verb} {amount(self.moved[self.moved[side].isin(rest)])}")
        return f"Besides, {'; '.join(clauses)}." if clauses else ""


def moved(before: Gallery, after: Gallery, asked: pd.DataFrame, renamed: Mapping[str, str]) -> pd.DataFrame:
    """The rows of `Change.moved`. The `asked` pieces were meant to move, and `renamed` has people's new titles."""
    was, now = (
        gallery.pieces.assign(title=np.array(titles, object)[gallery.pieces["person"]])
        for gallery, titles in [(before, [renamed.get(title, title) for title in before.titles]), (after, after.titles)]
    )
    both = was.merge(now, "outer", ["about", "piece"], suffixes=("", "_after"))
    both = both[both["title"] != both["title_after"]]
    both = both[~among(both, asked)].reset_index(drop=True)
    pieces = pd.DataFrame({"clip": both["clip"].fillna(both["clip_after"]).astype(int), "about": both["about"]})
    return measured(before, pieces).assign(before=both["title"], score=both["score"], after=both["title_after"])


def measured(gallery: Gallery, pieces: pd.DataFrame) -> pd.DataFrame:
    """With the `file` of each track or turn, and the `seconds` for which it is seen or heard."""
    contents, clips = gallery.contents, pieces["clip"].to_numpy()
    tracks, turns = contents.tracks[clips], contents.turns[clips]
    seconds = np.where(pieces["about"] == "face", tracks["end"] - tracks["start"], turns["spoken"])
    return pieces.assign(file=contents.files["file"].to_numpy()[contents.file[clips]], seconds=np.nan_to_num(seconds))


def amount(pieces: pd.DataFrame) -> str:
    """Of `measured` pieces, as in "3 face tracks (12 s) and 1 turn (4 s) in 2 files"."""
    parts = []
    for about, noun in [("face", "face track"), ("voice", "turn")]:
        if len(seconds := pieces["seconds"][pieces["about"] == about]):
            parts.append(counted(len(seconds), noun) + (f" ({max(seconds.sum(), 1):,.0f} s)" if seconds.any() else ""))
    return f"{' and '.join(parts)} in {counted(pieces['file'].nunique(), 'file')}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
