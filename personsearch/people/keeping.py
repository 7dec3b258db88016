"""What stays of a mark when its clip leaves the index: enough for a correction to last, and no more."""

from dataclasses import replace

from personsearch.indexing.store import recordings
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database
from personsearch.people.record import Mark, Record
from personsearch.people.saved import Saved


def keep_what_was_judged(database: Database) -> None:
    """Describe the marks whose faces and voices are now only in analyses that indexing is about to erase."""
    with database.transaction():
        marks = [mark for own in Record(database).all_marks().values() for mark in own if not mark.is_described]
        if not marks or not len((contents := Contents.read(database, leaving=True)).clips):
            return
        leaving, staying = Saved.of(contents), Saved.of(Contents.read(database))
        for mark in marks:
            if not (clips := leaving.placing.clips(mark)):
                continue
            description = leaving.identifier.as_query(clips[0])
            if mark.is_example:
                staying.record.describe(mark, description)
            elif missing := staying.placing.missing(mark):
                staying.record.describe(mark, replace(description.only(missing), poster=b""))


def let_go(saved: Saved, prune: bool) -> int:
    """Once those analyses are erased, erase the descriptions that nothing needs. Returns the marks without a file.

    A no and a word on a face or a voice keep theirs. An example or a yes to a whole clip keeps it only if nothing else
    is known of the person. With `prune`, none does.
    """
    record, stranded = saved.record, 0
    with record.database.transaction():
        for owner, marks in record.all_marks().items():
            gone = {mark for mark in marks if _has_no_file(record.database, mark)}
            is_known = owner is None or any(mark.verdict.relevant for mark in marks if mark not in gone)
            for mark in (mark for mark in marks if mark.is_described):
                if mark in gone and (prune or (is_known and mark.verdict.clip)):
                    record.describe(mark, None)
                    record.database.note_leftovers()
                    if mark.is_example and sum(other.place == mark.place for other in marks) == 1:
                        record.demote(mark)
                elif not mark.is_example and not saved.placing.missing(mark):  # its clip is back
                    record.describe(mark, None)
            stranded += sum(not mark.is_example for mark in gone) if owner else 0
    return stranded


def _has_no_file(database: Database, mark: Mark) -> bool:
    place = mark.place
    return place is not None and not recordings.is_analysed(database, place.recording, place.start, place.end)
