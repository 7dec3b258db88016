"""Everyone in a collection: the saved people as their marks define them, and the others as they were grouped."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from personsearch.appearances import ranges, seconds_heard
from personsearch.errors import InputError
from personsearch.identity import Identities, Presence
from personsearch.identity.judgement import UNCONFIRMED
from personsearch.indexing.store.contents import Contents
from personsearch.retrieval.arrays import Floats, Ids, best_first

SURE = 0.95


class Saved(NamedTuple):
    name: str
    hidden: bool
    presence: Presence


class Gallery:
    """People are numbered: first the `saved`, then the cast's. `hits` are by modality, as `ranges` takes them.

    `reserved` are the labels that were ever saved. A saved person who goes by one of them has no name yet. Start
    without either, and add them with `having`.
    """

    def __init__(
        self, contents: Contents, identities: Identities, saved: Sequence[Saved] = (), reserved: Collection[str] = ()
    ) -> None:
        self.contents, self.identities, self.saved, self._reserved = contents, identities, saved, reserved
        self.observations, self.cast, self._bare = identities.observations, identities.cast(), self
        claimed = {name: np.zeros(len(self.observations), bool) for name in self.cast.profiles}
        parts: dict[str, list[tuple[Ids, Ids, Floats]]] = {name: [] for name in claimed}
        for number, person in enumerate(saved):
            for name in claimed.keys() & person.presence.score.keys():
                clips = np.flatnonzero(person.presence.score[name] >= 0.5)
                parts[name].append((clips, np.full(len(clips), number), person.presence.score[name][clips]))
                claimed[name][clips] = True
        # What is left of a group that a saved person has taken over is nobody in particular.
        lead = np.zeros(len(self.cast.size) + 1)
        for name, taken in claimed.items():
            np.add.at(lead, self.cast.known(name), np.where(taken, -1, 1))
        free = np.append(lead[:-1] >= 0, False)
        for name, taken in claimed.items():
            clips = np.flatnonzero(free[group := self.cast.known(name)] & ~taken)
            parts[name].append((clips, group[clips] + len(saved), self.cast.score(name)[clips].clip(max=UNCONFIRMED)))
        self.hits: dict[str, tuple[Ids, Ids, Floats]] = {
            name: tuple(map(np.concatenate, zip(*found, strict=True)))  # type: ignore[misc]
            for name, found in parts.items()
        }

    @cached_property
    def labels(self) -> list[str]:
        """By number. A group's label follows from the analysis alone, so that no correction moves it to another."""
        labels, places = [person.name for person in self.saved], self._bare._places
        taken = {*labels, *self._reserved}
        return labels + [_first_free(place, len(places), taken) for place in places.tolist()]

    @cached_property
    def _places(self) -> Ids:
        """Each group's place from 1. Those of which nothing is sure come last."""
        return np.argsort([*dict.fromkeys([*self._totals.index, *range(len(self.cast.size))])]) + 1

    def having(self, saved: Sequence[Saved], reserved: Collection[str]) -> "Gallery":
        """The same collection, with these people saved."""
        gallery = Gallery(self.contents, self.identities, saved, reserved)
        gallery._bare = self._bare
        return gallery

    def new_label(self) -> str:
        return _first_free(1, 1, {*self.labels, *self._reserved})

    def number(self, person: str) -> int:
        """Of someone who is saved, or was found."""
        if person in self.labels[: len(self.saved)] or person in self.people["person"].tolist():
            return self.labels.index(person)
        known = ", ".join(self.people["person"][:20])
        raise InputError(f"Nobody is called {person!r} in this collection." + f" It knows: {known}." * bool(known))

    @cached_property
    def _ranges(self) -> pd.DataFrame:
        return ranges(self.contents, self.hits)

    @cached_property
    def _by_clip(self) -> pd.DataFrame:
        """A row for each face and voice of each person in each clip. The most typical good ones are first."""
        whole = dict.fromkeys(["clip", "person", "unit"], int) | {"about": str, "score": float, "merit": float}
        tables = [pd.DataFrame(columns=[*whole, "alone"]).astype(whole | {"alone": bool})]
        for name, (clips, person, score) in sorted(self.hits.items()):
            profiles = self.observations.profiles[name][:]
            centres = profiles.pooled(person, int(person.max(initial=0)) + 1, clips)
            alone = np.ones(len(clips), bool)  # the clip has nobody else's face or voice
            for other in self.hits.keys() - {name}:
                its_clips, its_person, its_score = self.hits[other]
                own = pd.Index((person << 32) + clips).isin(((its_person << 32) + its_clips)[its_score >= SURE])
                alone = own | (self.observations.unit[other][clips] < 0)
            merit = score * profiles.weight[clips] * profiles.cosines(clips, centres, person) * (1 + alone / 4)
            columns = {"clip": clips, "person": person, "unit": self.observations.unit[name][clips], "about": name}
            table = pd.DataFrame(columns | {"score": score, "merit": merit, "alone": alone})
            tables.append(table.take(best_first(merit)))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def pieces(self) -> pd.DataFrame:
        """A row for each track and turn of each person, faces first, and then the most typical."""
        same = ["person", "about", "unit"]
        return self._by_clip.assign(score=self._by_clip.groupby(same)["score"].transform("max")).drop_duplicates(same)

    @cached_property
    def _totals(self) -> pd.DataFrame:
        rows = self._ranges
        people = (rows["seen"] * (rows["end"] - rows["start"])).groupby(rows["person"]).sum().to_frame("seen")
        people["heard"] = seconds_heard(self.contents, self.hits).reindex(people.index, fill_value=0.0)
        # A clip is its face's, or failing that its voice's. Someone only ever heard over others' faces shares theirs.
        own = self._by_clip.drop_duplicates("clip")
        shared = self._by_clip[~self._by_clip["person"].isin(own["person"])].drop_duplicates(["clip", "person"])
        held = pd.concat([own, shared])
        ids, rows_of = held["clip"].to_numpy(), held.groupby("person").indices
        people["clips"] = pd.Series([ids[rows_of[number]].tolist() for number in people.index], people.index, object)
        people["count"] = np.array([len(clips) for clips in people["clips"]], int)
        people["listed"] = people.index.isin(own["person"]) | (people.index < len(self.saved))
        order = ["seen", "listed", "count", "heard"]
        return people.rename_axis(None).sort_values(order, ascending=False, kind="stable")

    @cached_property
    def people(self) -> pd.DataFrame:
        """By number, the longest seen first, with the columns of `Roster.gallery`. Its default shows the `listed`."""
        people = self._totals.copy()
        people["clip"] = np.array([clips[0] for clips in people["clips"]], int)
        people["person"] = pd.array([self.labels[number] for number in people.index], str)
        people["named"] = (people.index < len(self.saved)) & ~people["person"].isin(list(self._reserved))
        people["hidden"] = people.index.isin([number for number, person in enumerate(self.saved) if person.hidden])
        for name in ("face", "voice"):
            best = self.pieces[self.pieces["about"] == name].drop_duplicates("person").set_index("person")["clip"]
            people[name] = best.astype("Int64").reindex(people.index)
        return people

    def table(self, everyone: bool = False) -> pd.DataFrame:
        people = self.people[everyone | (self.people["listed"] & ~self.people["hidden"])].reset_index(drop=True)
        people["clips"] = people["clips"].map(list)  # the caller's own, as the gallery is kept
        return people[["clip", "count", "clips", "person", "named", "seen", "heard", "face", "voice", "hidden"]]

    def timeline(self, everyone: bool = False) -> pd.DataFrame:
        rows = self._ranges[everyone | ~self._ranges["person"].isin(self.people.index[self.people["hidden"]])]
        return rows.assign(person=rows["person"].map(self.people["person"]).astype(str)).reset_index(drop=True)


def _first_free(number: int, step: int, taken: Collection[str]) -> str:
    return next(label for each in count(number, step) if (label := f"Person {each}") not in taken)
