"""Everyone in a collection: the saved people as their marks define them, and the others as they were grouped."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from personsearch.identity import Identities
from personsearch.identity.judgement import UNCONFIRMED
from personsearch.identity.stretches import Hits, ranges, seconds_heard
from personsearch.indexing.store.contents import Contents
from personsearch.people.names import free_label
from personsearch.people.ownership import SURE, Ownership
from personsearch.people.record import Person
from personsearch.retrieval.arrays import Ids, Mask, best_first

ALONE = 0.25  # how much better a clip stands for someone if it has nobody else's face or voice
COLUMNS = ["clip", "count", "clips", "person", "named", "seen", "heard", "face", "voice", "hidden"]


class Gallery:
    """People are numbered: first the `saved`, then the groups of the cast. Start with nobody saved; see `having`."""

    def __init__(self, contents: Contents, identities: Identities) -> None:
        self.contents, self.identities = contents, identities
        self.observations, self.cast = identities.observations, identities.cast()
        self.saved: Sequence[Person] = ()
        self.ownership = Ownership([])
        self.unsaved = self  # the same collection with nobody saved
        self._reserved: Collection[str] = ()

    def having(self, saved: Sequence[Person], ownership: Ownership, reserved: Collection[str]) -> "Gallery":
        """The same collection with these people saved. No group gets a `reserved` label."""
        gallery = Gallery(self.contents, self.identities)
        gallery.saved, gallery.ownership, gallery._reserved, gallery.unsaved = saved, ownership, reserved, self
        return gallery

    @cached_property
    def hits(self) -> Hits:
        """What the saved people own, and then what is left of the groups."""
        all_owned = self.ownership.owned
        owned = {name: all_owned[all_owned["about"] == name] for name in self.cast.profiles}
        is_owned = {name: np.isin(self.observations.piece[name], rows["piece"]) for name, rows in owned.items()}
        # What is left of a group that saved people have mostly taken over is nobody in particular.
        lead = np.zeros(len(self.cast) + 1)
        for name in owned:
            np.add.at(lead, self.cast.known(name), np.where(is_owned[name], -1, 1))
        is_free = np.append(lead[:-1] >= 0, False)

        hits = {}
        for name, rows in owned.items():
            group = self.cast.known(name)
            clips = np.flatnonzero(is_free[group] & ~is_owned[name])
            hits[name] = (
                np.concatenate([rows["clip"], clips]),
                np.concatenate([rows["person"], group[clips] + len(self.saved)]),
                np.concatenate([rows["score"], self.cast.score(name)[clips].clip(max=UNCONFIRMED)]),
            )
        return hits

    @cached_property
    def titles(self) -> list[str]:
        """By number. A group's label follows from the analysis alone, so that no correction moves it to another."""
        titles, places = [person.title for person in self.saved], self.unsaved._places
        taken = {*titles, *self._reserved}
        return titles + [free_label(taken, place, len(places)) for place in places.tolist()]

    @cached_property
    def _places(self) -> Ids:
        """Each group's place from 1. Those of which nothing is sure come last."""
        return np.argsort([*dict.fromkeys([*self._totals.index, *range(len(self.cast))])]) + 1

    def new_label(self) -> str:
        return free_label({*self.titles, *self._reserved})

    def number(self, title: str) -> int | None:
        """Of someone who is saved, or was found."""
        numbers = self.people.index[self.people["person"] == title]
        return int(numbers[0]) if len(numbers) else None

    def doubles_of(self, title: str) -> list[str]:
        pairs = [{self.titles[number] for number in pair} for pair in self.ownership.doubles]
        return [other for pair in pairs if title in pair for other in pair - {title}]

    def person(self, number: int) -> Person | None:
        """None for a group that is not saved."""
        return self.saved[number] if number < len(self.saved) else None

    @cached_property
    def _ranges(self) -> pd.DataFrame:
        return ranges(self.contents, self.hits)

    @cached_property
    def _by_clip(self) -> pd.DataFrame:
        """A row for each face and voice of each person in each clip. The most typical good ones are first."""
        whole = dict.fromkeys(["clip", "person", "piece"], int) | {"about": str, "score": float, "merit": float}
        tables = [pd.DataFrame(columns=[*whole, "alone"]).astype(whole | {"alone": bool})]
        for name, (clips, person, score) in sorted(self.hits.items()):
            profiles = self.observations.profiles[name][:]
            centres = profiles.pooled(person, int(person.max(initial=0)) + 1, clips)
            alone = self._is_alone(name)
            merit = score * profiles.weight[clips] * profiles.cosines(clips, centres, person) * (1 + ALONE * alone)
            columns = {"clip": clips, "person": person, "piece": self.observations.piece[name][clips], "about": name}
            table = pd.DataFrame(columns | {"score": score, "merit": merit, "alone": alone})
            tables.append(table.take(best_first(merit)))
        return pd.concat(tables, ignore_index=True)

    def _is_alone(self, name: str) -> Mask:
        """For each hit of this modality, whether its clip has nobody else's face or voice."""
        clips, person, _ = self.hits[name]
        for other in self.hits.keys() - {name}:
            other_clips, other_person, other_score = self.hits[other]
            surely_whose = np.full(len(self.observations), -1)  # by clip
            surely_whose[other_clips] = np.where(other_score >= SURE, other_person, -1)
            return np.asarray((surely_whose[clips] == person) | (self.observations.piece[other][clips] < 0))
        return np.ones(len(clips), bool)

    @cached_property
    def pieces(self) -> pd.DataFrame:
        """A row for each track and turn that anyone has, faces first, and then the most typical.

        It has the `person`, what it is `about`, the `piece` that is its number, and the best `clip` and `score` of it.
        """
        same = ["person", "about", "piece"]
        return self._by_clip.assign(score=self._by_clip.groupby(same)["score"].transform("max")).drop_duplicates(same)

    def pieces_of(self, number: int) -> pd.DataFrame:
        return self.pieces[self.pieces["person"] == number]

    def pieces_at(self, clips: Sequence[int], about: str | None = None) -> pd.DataFrame:
        """The tracks and turns of these clips, whoever has them."""
        pieces = self.observations.piece
        rows = [(name, clip, pieces[name][clip]) for clip in clips for name in pieces if about in (None, name)]
        return pd.DataFrame([row for row in rows if row[2] >= 0], columns=["about", "clip", "piece"]).astype(
            {"clip": int, "piece": int}
        )

    def groups(self, pieces: pd.DataFrame) -> Ids:
        """The group of the cast that each piece is in, or -1."""
        groups, clips = np.full(len(pieces), -1, np.intp), pieces["clip"].to_numpy(np.intp)
        for about in self.cast.person:
            rows = (pieces["about"] == about).to_numpy(bool)
            groups[rows] = self.cast.known(about)[clips[rows]]
        return groups

    @cached_property
    def seconds(self) -> pd.DataFrame:
        """By a person's number and a file, for how long they are `seen` and `heard`. Every total is a sum of these."""
        rows = self._ranges
        seen = (rows["seen"] * (rows["end"] - rows["start"])).groupby([rows["person"], rows["file"]]).sum()
        heard = seconds_heard(self.contents, self.hits).reindex(seen.index, fill_value=0.0)
        return pd.DataFrame({"seen": seen, "heard": heard}, dtype=float)

    @cached_property
    def _totals(self) -> pd.DataFrame:
        people = self.seconds.groupby("person").sum()
        people = people.reindex(people.index.union(pd.RangeIndex(len(self.saved))), fill_value=0.0)
        # A clip is its face's, or failing that its voice's. Someone only ever heard over others' faces shares theirs.
        own = self._by_clip.drop_duplicates("clip")
        shared = self._by_clip[~self._by_clip["person"].isin(own["person"])].drop_duplicates(["clip", "person"])
        held = pd.concat([own, shared])
        ids, rows_of = held["clip"].to_numpy(), held.groupby("person").indices
        clips: list[list[int]] = [ids[rows_of[number]].tolist() if number in rows_of else [] for number in people.index]
        people["clips"] = pd.Series(clips, people.index, object)
        people["count"] = np.array([len(each) for each in clips], int)
        is_saved = people.index < len(self.saved)
        people["listed"] = people.index.isin(own["person"]) | (is_saved & (people["count"] > 0))
        order = ["seen", "listed", "count", "heard"]
        return people.rename_axis(None).sort_values(order, ascending=False, kind="stable")

    @cached_property
    def people(self) -> pd.DataFrame:
        """By number, the longest seen first, with the COLUMNS. By default users are shown those who are `listed`."""
        people = self._totals.copy()
        people["clip"] = pd.array([clips[0] if clips else None for clips in people["clips"]], "Int64")
        people["person"] = pd.array([self.titles[number] for number in people.index], str)
        people["named"] = people.index.isin([number for number, person in enumerate(self.saved) if person.name])
        people["hidden"] = people.index.isin([number for number, person in enumerate(self.saved) if person.hidden])
        for name in ("face", "voice"):
            best = self.pieces[self.pieces["about"] == name].drop_duplicates("person").set_index("person")["clip"]
            people[name] = best.astype("Int64").reindex(people.index)
        return people

    def table(self, everyone: bool = False) -> pd.DataFrame:
        people = self.people[everyone | (self.people["listed"] & ~self.people["hidden"])].reset_index(drop=True)
        people["clips"] = people["clips"].map(list)  # the caller's own, as the gallery is kept
        return people[COLUMNS] if people["clip"].hasnans else people[COLUMNS].astype({"clip": int})

    def timeline(self, everyone: bool = False) -> pd.DataFrame:
        return self.titled(self._ranges, everyone)

    def titled(self, rows: pd.DataFrame, everyone: bool = False) -> pd.DataFrame:
        """With titles for the numbers in `person`, and without the rows of the hidden unless `everyone` is wanted."""
        rows = rows[everyone | ~rows["person"].isin(self.people.index[self.people["hidden"]])]
        return rows.assign(person=rows["person"].map(self.people["person"]).astype(str)).reset_index(drop=True)
