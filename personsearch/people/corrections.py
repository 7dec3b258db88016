"""What the user says about the gallery, written as marks on saved people: a yes binds, and a no separates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd

from personsearch.errors import InputError
from personsearch.people.gallery import Gallery
from personsearch.people.marks import Verdict, Word, changes_from
from personsearch.people.ownership import among
from personsearch.people.record import Person
from personsearch.people.saved import Saved

MOST_FENCED = 300  # tracks, and turns: the rest go with their lookalikes


class Corrections:
    """Works within one step, from the `gallery` as it was before. `pieces` are rows like those of its table."""

    def __init__(self, saved: Saved, gallery: Gallery) -> None:
        self._saved, self._record, self.gallery = saved, saved.record, gallery

    def keep(self, number: int, without: pd.DataFrame | None = None) -> Person:
        """Save a group under its label, by the face and the voice that stand for it.

        If something is about to be taken out, the person must have something confirmed `without` it.
        """
        title, pieces = self.gallery.titles[number], self.gallery.pieces_of(number)
        leaving = pieces[:0] if without is None else without
        pieces, person = pieces[~among(pieces, leaving)], self._record.called(title)
        if without is not None and pieces.empty:
            raise InputError(f"That is all there is of {title}. Merge them with someone, or hide them.")
        if person and (without is None or (pieces["score"] == 1).any()):
            return person
        person = person or self._record.put(Person(label=title))
        best = pieces.drop_duplicates("about")
        # An example stands for its whole clip, so that must hold nobody else.
        in_best_clips = self.gallery.pieces_at(best["clip"].tolist())
        mixed = in_best_clips["clip"][among(in_best_clips, leaving)]
        self._saved.placing.add_examples(person.id, best["clip"][best["alone"] & ~best["clip"].isin(mixed)].tolist())
        self.mark(person, best, True)
        return person

    def mark(self, person: Person, pieces: pd.DataFrame, relevant: bool) -> None:
        """One word on each track and turn. It goes to every clip of theirs that had one before, too."""
        said = self._saved.placing.said(person.id)
        judged = self.gallery.pieces_at([*said.verdicts, *said.example_clips])
        rows = [pieces, judged[among(judged, pieces)]]
        words = [
            Word(int(clip), about, relevant) for each in rows for clip, about in each[["clip", "about"]].to_numpy()
        ]

        @cache
        def confirmed() -> set[tuple[int, str]]:
            table = self._saved.claim(person).table
            return set(table.loc[table["score"] == 1, ["clip", "about"]].itertuples(index=False, name=None))

        changes = changes_from(words, said.verdicts, lambda clip, about: (clip, about) in confirmed())
        self._saved.placing.set_verdicts(person.id, changes)

    def refuse(self, number: int, pieces: pd.DataFrame) -> None:
        self.mark(self.keep(number, without=pieces), pieces, False)

    def hold(self, number: int, pieces: pd.DataFrame) -> None:
        """Confirm those of these pieces that the person would otherwise lose by this step."""
        person, now = self.keep(number), self._saved.gallery()
        still_theirs = now.pieces_of(now.titles.index(person.title))
        self.mark(person, pieces[~among(pieces, still_theirs)], True)

    def give(self, person: Person, pieces: pd.DataFrame) -> None:
        """These tracks and turns are this saved person's, and so nobody else's."""
        held = self.gallery.pieces
        others = held[held["person"] != self.gallery.number(person.title)]
        for number, taken in others[among(others, pieces)].groupby("person"):
            self.refuse(int(number), taken)  # type: ignore[arg-type]
        # A yes binds the whole group that it falls in, so what others keep of that group is fenced off.
        groups = self.gallery.groups(pieces)
        rest = others[np.isin(self.gallery.groups(others), groups[groups >= 0]) & ~among(others, pieces)]
        self.mark(person, rest.groupby("about").head(MOST_FENCED), False)
        self.mark(person, pieces, True)

    def separate(self, one: int, other: int) -> None:
        """Each says no to a face and a voice that stand for the other, if those do not stand for both."""
        people = [self.keep(one), self.keep(other)]
        cores = [self._saved.claim(person).core for person in people]
        owned = [self.gallery.pieces_of(number) for number in (one, other)]
        for own, others in [(0, 1), (1, 0)]:
            theirs = cores[others]
            is_own_too = among(theirs, cores[own]) & among(theirs, owned[own])
            self.mark(people[own], theirs[~is_own_too].drop_duplicates("about"), False)

    def hide(self, numbers: Sequence[int], hidden: bool) -> None:
        people = [self._record.put(replace(self.keep(number), hidden=hidden)) for number in numbers]
        # Being saved reaches lookalikes, and nobody else's may vanish with them.
        others = self.gallery.pieces[~self.gallery.pieces["person"].isin(numbers)]
        for number, person in zip(numbers, people, strict=True):
            if self.gallery.person(number) is None:
                reached = self._saved.claim(person).table.drop_duplicates(["about", "piece"])
                self.mark(person, reached[among(reached, others)], False)

    def merge(self, numbers: Sequence[int], into: int) -> None:
        people = {number: self.keep(number) for number in [into, *numbers]}
        for own, other in permutations(people, 2):
            if self.gallery.person(own):
                self._take_back_noes(people[own], self.gallery.pieces_of(other))
        for number in numbers:
            join(self._saved, people[number], people[into])

    def _take_back_noes(self, person: Person, theirs: pd.DataFrame) -> None:
        """A no to the other's face or voice said that they were two people."""
        placing = self._saved.placing
        verdicts = placing.said(person.id).verdicts
        judged = self.gallery.pieces_at(list(verdicts))
        changes: dict[int, Verdict] = {}
        for clip, about in judged.loc[among(judged, theirs), ["clip", "about"]].itertuples(index=False):
            words = changes.get(clip, verdicts[clip]).words
            changes[clip] = Verdict(
                **{each: word for each, word in words.items() if word or each not in ("clip", about)}
            )
        placing.set_verdicts(person.id, {clip: verdict if verdict.words else None for clip, verdict in changes.items()})
        for mark in self._record.marks(person.id):  # and those whose clips have left the index
            kept = self._record.description(mark) if mark.is_described and not mark.verdict.relevant else None
            if kept and self._saved.resembling(kept, theirs):
                self._record.assign([mark], None)


def join(saved: Saved, person: Person, heir: Person) -> None:
    """Give the examples and marks of `person` to `heir`. An example of either is no longer rejected by the other."""
    examples = [clip for each in (person, heir) for clip in saved.placing.said(each.id).example_clips]
    saved.record.assign(saved.record.marks(person.id), heir.id)
    saved.record.put(replace(person, merged_into=heir.id))
    saved.placing.add_examples(heir.id, examples)
