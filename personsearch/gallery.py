"""Everyone in a collection: the named people as their marks define them, and the others as they were grouped."""

from collections.abc import Mapping
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

from personsearch.appearances import ranges
from personsearch.identity import NOBODY, Identities, Presence
from personsearch.indexing.contents import Contents
from personsearch.retrieval.arrays import Floats, Ids


class Gallery:
    """People are numbered: first the `named`, then the cast's. `hits` are by modality, as `ranges` takes them."""

    def __init__(self, contents: Contents, identities: Identities, named: Mapping[str, Presence]) -> None:
        self._contents, self._seen, self._names = contents, identities.seen, list(named)
        self.hits: dict[str, tuple[Ids, Ids, Floats]] = {}
        cast = identities.cast()
        for name in cast.profiles:
            free, parts = cast.known(name), []
            for number, presence in enumerate(named.values()):
                clips = np.flatnonzero(presence.score[name] >= 0.5)
                parts.append((clips, np.full(len(clips), number), presence.score[name][clips]))
                free[clips] = NOBODY
            clips = np.flatnonzero(free != NOBODY)
            parts.append((clips, free[clips] + len(named), cast.certainty[name][clips].clip(max=0.999)))
            self.hits[name] = tuple(map(np.concatenate, zip(*parts, strict=True)))  # type: ignore[assignment]

    @cached_property
    def _ranges(self) -> pd.DataFrame:
        return ranges(self._contents, self.hits)

    @cached_property
    def _clips(self) -> pd.DataFrame:
        """Each clip's person: its face's, or failing that its voice's. A person's most typical good face is first."""
        tables = [pd.DataFrame({"clip": [], "person": [], "merit": []}, dtype=int)]
        for name, (clips, person, score) in self.hits.items():
            profiles = self._seen.profiles[name][clips]
            centres = profiles.pooled(person, int(person.max(initial=0)) + 1).mean
            merit = score * profiles.weight * np.vecdot(profiles.mean, centres[person]) + 2 * (name == "face")
            tables.append(pd.DataFrame({"clip": clips, "person": person, "merit": merit}))
        return pd.concat(tables).sort_values("merit", ascending=False, kind="stable").drop_duplicates("clip")

    @cached_property
    def people(self) -> pd.DataFrame:
        """By number, the longest seen first: `person`, `named`, `seen` and `heard` in seconds, and their `clips`."""
        rows, clips = self._ranges, self._clips
        people = rows[["seen", "heard"]].mul(rows["end"] - rows["start"], axis="index").groupby(rows["person"]).sum()
        members = clips.groupby("person").indices
        people["clips"] = [clips["clip"].to_numpy()[members.get(number, [])].tolist() for number in people.index]
        people["count"], people["named"] = people["clips"].map(len), people.index < len(self._names)
        people = people.sort_values(["seen", "count", "heard"], ascending=False, kind="stable")
        labels = (label for number in count(1) if (label := f"Person {number}") not in self._names)
        people["person"] = [
            self._names[number] if number < len(self._names) else next(labels) for number in people.index
        ]
        return people

    def table(self) -> pd.DataFrame:
        people = self.people[self.people["count"] > 0].reset_index(drop=True)
        people["clip"] = np.array([clips[0] for clips in people["clips"]], int)
        return people[["clip", "count", "clips", "person", "named", "seen", "heard"]]

    def timeline(self) -> pd.DataFrame:
        return self._ranges.assign(person=self._ranges["person"].map(self.people["person"]).astype(str))
