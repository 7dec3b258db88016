"""Forgetting a name, and erasing a person: in this index, and in every index that the product made by itself."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from personsearch.errors import InputError
from personsearch.identity.observations import PARTS
from personsearch.identity.parameters import DEFAULTS
from personsearch.indexing import own_indexes
from personsearch.indexing.store import erasing, recordings
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database, remove_leftovers
from personsearch.people.copies import counterparts
from personsearch.people.effects import amount, counted, measured
from personsearch.people.gallery import Gallery
from personsearch.people.ownership import NO_CLAIM, among
from personsearch.people.record import Person, Record
from personsearch.people.saved import Saved
from personsearch.progress import track
from personsearch.tables import printable


@dataclass
class Removal:
    """What goes from one index: the saved people with these `ids`, and these rows of its gallery's pieces.

    The ground-truth labels with the `label_names` go too.
    """

    saved: Saved
    ids: set[str]
    pieces: pd.DataFrame = field(default_factory=NO_CLAIM.copy)
    label_names: Sequence[str] = ()

    def __str__(self) -> str:
        record, parts = self.saved.record, []
        for person in (person for person in record.people() if person.id in self.ids):
            marks = record.marks(person.id)
            examples = sum(mark.is_example for mark in marks)
            parts.append(
                f"{person.title}, with {counted(examples, 'example')} and {counted(len(marks) - examples, 'mark')}"
            )
        if len(self.pieces):
            parts.append(amount(measured(self.saved.gallery(_features(self.saved)), self.pieces)))
        return f"From {record.database.path or 'this collection'}: {'; '.join(parts) or 'what undo kept of them'}."

    def carry_out(self) -> None:
        record, database = self.saved.record, self.saved.record.database
        with database.transaction() as connection:
            if len(self.pieces):
                if self.saved.contents.changed():
                    raise InputError(f"{database.path} is being indexed. Erase the person when that is done.")
                self._erase_from_others_marks()
                self._erase_pieces()
            connection.executemany("DELETE FROM labels WHERE person = ?", [(name,) for name in self.label_names])
            record.log.forget(self.ids)
        database.overwrite_leftovers()
        if database.path:
            remove_leftovers(database.path.parent)

    def _erase_from_others_marks(self) -> None:
        """Take the erased person's face and voice out of the vectors that are kept with other people's marks.

        Another person's example may show one of the two. So may a mark that says "not them", even if its file is gone.
        """
        saved, features = self.saved, _features(self.saved)
        for owner, marks in saved.record.all_marks().items():
            if owner in self.ids:
                continue
            for mark in marks:
                if not mark.is_described:
                    continue
                description, clips = saved.record.description(mark), saved.placing.clips(mark)
                assert description is not None
                if clips:  # the recording is there, so its tracks and turns tell whose they are
                    pieces = saved.gallery(features).pieces_at(clips)
                    erased_modalities = pieces["about"][among(pieces, self.pieces)].tolist()
                elif owner is None or not mark.verdict.relevant:
                    erased_modalities = saved.resembling(description, self.pieces, features)
                else:
                    continue  # the user said that it is someone else's
                if erased_modalities:
                    saved.record.describe(mark, description.only(PARTS.keys() - set(erased_modalities)))

    def _erase_pieces(self) -> None:
        contents = self.saved.contents
        by_file: dict[int, dict[str, list[int]]] = defaultdict(lambda: {part: [] for part in PARTS.values()})
        for about, part in PARTS.items():
            clips = self.pieces["clip"][self.pieces["about"] == about].to_numpy(int)
            for file, number in zip(contents.file[clips].tolist(), contents.clips[part][clips].tolist(), strict=True):
                by_file[file][part].append(number)
        hashes = contents.files["hash"].tolist()
        for file, numbers in track(by_file.items(), "Erasing", len(by_file)):
            erasing.erase(contents.database, hashes[file], numbers)


@dataclass
class Plan:
    """What is about to be removed: from this index first, and then from the others."""

    removals: list[Removal]
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(printable(str(line)) for line in [*self.removals, *self.notes])

    @property
    def is_outdated(self) -> bool:
        return any(removal.saved.contents.changed() for removal in self.removals)

    def carry_out(self) -> None:
        for removal in reversed(self.removals):  # this index last, so that a run that was cut short can be repeated
            removal.carry_out()


def plan_to_forget(saved: Saved, person: Person) -> Plan:
    here = _as_stored(saved)

    def removal_from(there: Saved) -> Removal:
        return Removal(there, counterparts(here, person, there))

    return _with_others(Removal(here, here.record.parts(person.id)), person, removal_from)


def plan_to_erase(saved: Saved, person: Person) -> Plan:
    here = _as_stored(saved)
    own = Removal(here, here.record.parts(person.id), _pieces_of(here, {person.id}), [person.title])
    plan = _with_others(own, person, partial(_erasure_from, own, person))
    for other in here.gallery(_features(here)).doubles_of(person.title) if len(here.contents.clips) else ():
        plan.notes.append(f"{other} may be the same person, and stays. To erase both, merge them first.")
    plan.notes.append("Files of saved people, reports, cuts and exports are not reached. They are yours to delete.")
    return plan


def _erasure_from(own: Removal, person: Person, there: Saved) -> Removal:
    """From another index: the same tracks and turns, the person's copy, and any group that is plainly them."""
    ids = counterparts(own.saved, person, there)
    if not len(there.contents.clips):
        return Removal(there, ids)
    gallery, shared = there.gallery(_features(there)), _same_pieces(own, there)
    groups = _groups_made_of(shared, gallery, own.saved)
    ids |= {id for number in groups if (saved := gallery.person(number)) for id in there.record.parts(saved.id)}
    pieces = pd.concat([shared, *map(gallery.pieces_of, groups), _pieces_of(there, ids)])
    return Removal(there, ids, pieces[["about", "clip", "piece"]].drop_duplicates(["about", "piece"]), own.label_names)


def _groups_made_of(shared: pd.DataFrame, gallery: Gallery, here: Saved) -> list[int]:
    """The unnamed people of another index's `gallery` whose clips, in the files that both hold, are `shared` alone.

    The user may have told two people apart `here` whom that gallery takes for one, and then neither may go whole.
    """
    databases, contents = [here.record.database, gallery.contents.database], gallery.contents
    pieces = gallery.pieces.assign(is_shared=among(gallery.pieces, shared))
    groups = []
    for number in pieces["person"][pieces["is_shared"]].unique().tolist():
        saved, own = gallery.person(number), pieces[pieces["person"] == number]
        others = own["clip"][~own["is_shared"]]
        files = {each for clip in others for each in recordings.other_files(databases, contents.hash_of(clip))}
        is_someone_else = saved and (saved.name or here.record.has_heard_of(saved.id))
        has_most = 2 * own["is_shared"].sum() > len(shared)
        if has_most and not is_someone_else and files.isdisjoint(here.contents.files["hash"]):
            groups.append(number)
    return groups


def _with_others(own: Removal, person: Person, removal_from: Callable[[Saved], Removal]) -> Plan:
    plan, database = Plan([own]), own.saved.record.database
    is_copy = own_indexes.is_users_copy(database)
    others = [path for path in own_indexes.listed() if path != database.path]
    for path in others if database.path else ():  # a collection that has no file has no copies either
        try:
            if not _may_know(own, person, Database(path, read_only=True)):
                continue
            removal = removal_from(_opened(Database(path, read_only=is_copy)))
        except InputError as error:
            plan.notes.append(f"{path} may hold this person too, and could not be checked. {error}")
            continue
        if not removal.ids and removal.pieces.empty:
            continue
        if is_copy:
            plan.notes.append(f"This index is a copy, so the person stays in {path}.")
        else:
            plan.removals.append(removal)
    return plan


def _may_know(own: Removal, person: Person, other: Database) -> bool:
    """A quick look, so that an index of other recordings and other people is not even opened for writing."""
    record = Record(other)
    if record.called(person.title) or any(map(record.has_heard_of, own.ids)):
        return True
    files = {content for (content,) in other.rows("SELECT hash FROM files")}
    databases = own.saved.record.database, other
    theirs = own.saved.hashes(own.pieces["clip"])
    return any(files & recordings.other_files(databases, content).keys() for content in theirs)


def _as_stored(saved: Saved) -> Saved:
    """The whole index under the default priors, with any files that were indexed since it was opened."""
    is_plain = not saved.contents.origin and saved.identifier.parameters == DEFAULTS
    return saved if is_plain and not saved.contents.changed() else _opened(saved.contents.database)


def _opened(database: Database) -> Saved:
    return Saved.of(Contents.read(database))


def _features(saved: Saved) -> str:
    """The best that are built in. The user's own may leave out a track or a turn."""
    return saved.descriptors.built_in[0]


def _pieces_of(saved: Saved, ids: set[str]) -> pd.DataFrame:
    if not len(saved.contents.clips):
        return NO_CLAIM
    gallery = saved.gallery(_features(saved))
    numbers = {number for number, person in enumerate(gallery.saved) if person.id in ids}
    return gallery.pieces[gallery.pieces["person"].isin(numbers)]


def _same_pieces(own: Removal, there: Saved) -> pd.DataFrame:
    """The tracks and turns `there` that are those of `own`, in the files that both indexes hold."""
    here, gallery, found = own.saved.contents, there.gallery(_features(there)), []
    for (about, _), pieces in own.pieces.groupby(["about", here.file[own.pieces["clip"]]]):
        records = "tracks" if about == "face" else "turns"
        erased = erasing.extents(getattr(here, records)[pieces["clip"]])
        databases = here.database, there.record.database
        for content, offset in recordings.other_files(databases, here.hash_of(pieces["clip"].iloc[0])).items():
            clips = list(there.contents.clips_of(content))
            extents = [each.shifted(-offset) for each in erasing.extents(getattr(there.contents, records)[clips])]
            fits = [max(map(extent.fit, erased)) for extent in extents]
            same = [clip for clip, fit in zip(clips, fits, strict=True) if fit > erasing.SAME_TIME]
            found.append(gallery.pieces_at(same, str(about)))
    return pd.concat([gallery.pieces_at([]), *found]).drop_duplicates(["about", "piece"])
