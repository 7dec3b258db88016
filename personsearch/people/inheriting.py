"""A new index of recordings that another index holds starts with what is known of those recordings."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from personsearch.errors import InputError
from personsearch.indexing import own_indexes
from personsearch.indexing.store import recordings
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database
from personsearch.indexing.store.places import place_in
from personsearch.people.copies import counterparts
from personsearch.people.corrections import MOST_FENCED
from personsearch.people.marks import Verdict, Word
from personsearch.people.names import free_label, free_name
from personsearch.people.ownership import among
from personsearch.people.record import Mark, Person, Record
from personsearch.people.saved import Saved
from personsearch.retrieval.arrays import Mask
from personsearch.tables import printable


def inherit(database: Database, hashes: set[str]) -> list[str]:
    """Copy from the indexes that the product made by itself, the latest first. Returns what to tell the user."""
    heir = _Heir(Record(database), hashes)
    for path in (path for path in own_indexes.listed() if path != database.path):
        with suppress(InputError):  # one that cannot be opened is left alone
            source = Database(path, read_only=True)
            theirs = {content for (content,) in source.rows("SELECT hash FROM paths")}
            if theirs & hashes:
                with source.transaction(write=False), database.transaction():
                    own_indexes.copy_analyses(source, database, theirs & hashes)
                    heir.take_people(Saved.of(Contents.read(source)), path, is_whole=theirs <= hashes)
    heir.record.log.clear()
    return [printable(note) for note in heir.notes]


@dataclass
class _Heir:
    """The new index, which holds the files with these `hashes`."""

    record: Record
    hashes: set[str]
    notes: list[str] = field(default_factory=list)
    _known_marks: set[str] = field(default_factory=set)  # the ids that a later index has, or has taken back
    _sources: list[tuple[Saved, Person]] = field(default_factory=list)  # of the people who were copied

    def take_people(self, source: Saved, path: Path, is_whole: bool) -> None:
        """All of them if this index has all the source's recordings, and otherwise those who are in its own."""
        people, copied, renamed = source.record.people(), 0, list[str]()
        with self.record.log.step("Inherit"):
            for person in people:
                marks = source.record.marks(person.id) if is_whole else self._marks_within(source, person)
                if is_whole or any(mark.verdict.relevant for mark in marks):
                    copy = self._copy_of(source, person)
                    self._copy_marks(source, marks, copy)
                    copied += 1
                    if person.name and copy.id == person.id and copy.name != person.name:
                        renamed.append(f"There are two people called {person.name}, so its one is {copy.name} here.")
        self._known_marks |= {mark.id for marks in source.record.all_marks().values() for mark in marks}
        if copied and is_whole:
            self.notes.append(f"These recordings are also in {path}, so its names and marks were copied to this index.")
        elif copied:
            self.notes.append(
                f"Some of these recordings are also in {path}. Whoever is saved there and appears in them was copied "
                f"to this index, with their marks on them: {copied:,} of {len(people):,}."
            )
        self.notes += renamed

    def _copy_of(self, source: Saved, person: Person) -> Person:
        """The person in this index: the one who came from another source already, or a new one with the same id."""
        parts = source.record.parts(person.id)
        known = [id for id in parts if self.record.has_heard_of(id)]
        known += [earlier.id for saved, earlier in self._sources if person.id in counterparts(saved, earlier, source)]
        if known and (copy := self.record.with_id(self.record.heir(known[0]))):
            return copy
        taken = {each.title for each in self.record.people()} | self.record.labels()
        label = free_label(taken) if person.label in taken else person.label
        name = person.name and free_name(person.name, {each.title for each in self.record.people()})
        for part in parts - {person.id}:
            self.record.put(Person(part, merged_into=person.id))
        self._sources.append((source, person))
        return self.record.put(replace(person, name=name, label=label))

    def _copy_marks(self, source: Saved, marks: list[Mark], copy: Person) -> None:
        judged = {mark.place for mark in self.record.marks(copy.id)} - {None}  # by a later index, whose word stands
        for mark in marks:
            if mark.id not in self._known_marks and mark.place not in judged:
                if mark.place:
                    recordings.add(
                        self.record.database, recordings.versions_of(source.record.database, mark.place.recording)
                    )
                self.record.add(copy.id, mark, source.record.description(mark))

    def _marks_within(self, source: Saved, person: Person) -> list[Mark]:
        """The person's marks on this index's recordings, and marks there in place of those that lie elsewhere."""
        if not len(source.contents.clips):
            return []
        is_here = source.contents.files["hash"].isin(self.hashes).to_numpy()[source.contents.file]  # by clip
        marks = [mark for mark in source.record.marks(person.id) if is_here[source.placing.clips(mark)].any()]
        for clip, about, relevant in _stand_ins(source, person, is_here):
            version = recordings.register(self.record.database, source.contents.hash_of(clip))
            marks.append(Mark(Verdict.on(about, relevant), place_in(version, source.contents, clip)))
        return marks


def _stand_ins(source: Saved, person: Person, is_here: Mask) -> list[Word]:
    """Words that give the person what they have in some clips, and need nothing from the other clips.

    Each group that they have there gets a yes to its most typical face, or else voice, unless it has one. What is in
    such a group, and was found not to be theirs, gets a no.
    """
    gallery = source.gallery()
    own = gallery.pieces_of(gallery.titles.index(person.title))
    own = own[is_here[own["clip"]]]
    own = own.assign(group=gallery.groups(own)).query("group >= 0")
    unconfirmed = own[~own["group"].isin(own["group"][own["score"] == 1])].drop_duplicates("group")
    grouped = gallery.unsaved.pieces[is_here[gallery.unsaved.pieces["clip"]]]
    others = grouped[grouped["person"].isin(own["group"]) & ~among(grouped, own)].groupby("about").head(MOST_FENCED)
    return [
        Word(clip, about, relevant)
        for pieces, relevant in [(unconfirmed, True), (others, False)]
        for clip, about in zip(pieces["clip"], pieces["about"], strict=True)
    ]
