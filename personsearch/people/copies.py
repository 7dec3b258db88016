"""The same person in another index: as the product copied them there, or as the user named them there too."""

from personsearch.indexing.store import recordings
from personsearch.people.placing import fingerprint
from personsearch.people.record import Person
from personsearch.people.saved import Saved


def counterparts(here: Saved, person: Person, there: Saved) -> set[str]:
    """The ids that the person has `there`, with those of anyone who was merged with them.

    A copy keeps its id. Copies from format 2 have none in common, so a name counts too, if the two share a recording.
    """
    ids = {there.record.heir(id) for id in here.record.parts(person.id) if there.record.has_heard_of(id)}
    namesake = there.record.called(person.title)
    if namesake and namesake.id not in ids and _are_one(here, person, there, namesake):
        ids.add(namesake.id)
    return {part for id in ids for part in there.record.parts(id)}


def _are_one(here: Saved, person: Person, there: Saved, namesake: Person) -> bool:
    if _examples(here, person) & _examples(there, namesake):
        return True
    # One label in two indexes is often two people, even in one recording.
    return bool(person.name and _files(here, person) & _files(there, namesake))


def _examples(saved: Saved, person: Person) -> set[object]:
    """What got a yes, in terms that hold in any index."""
    found = set[object]()
    for mark in (mark for mark in saved.record.marks(person.id) if mark.verdict.relevant):
        if mark.place:
            versions = recordings.versions_of(saved.record.database, mark.place.recording)
            found |= {(version.hash, mark.place.start - version.shift, mark.place.box) for version in versions}
        elif description := saved.record.description(mark):
            found.add(fingerprint(description))
    return found


def _files(saved: Saved, person: Person) -> set[str]:
    return saved.hashes(saved.claim(person).table["clip"]) if len(saved.contents.clips) else set()
