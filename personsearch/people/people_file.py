"""Named people in a file of their own, to carry to another index.

The file is an index without recordings. So it has a format's version, checksums and migrations, and holds no code.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.identity import Evidence
from personsearch.identity.observations import PARTS
from personsearch.indexing.store import recordings
from personsearch.indexing.store.database import PEOPLE_ALONE, Database, NotAnIndex
from personsearch.people.gallery import Gallery
from personsearch.people.marks import Verdict
from personsearch.people.names import free_name, several
from personsearch.people.record import Mark, Person, Record
from personsearch.people.saved import Saved
from personsearch.progress import Warn

MOST_DESCRIBED = {True: 30, False: 300}  # of a person's marks with a yes, and with a no. More only slow a search


def write(saved: Saved, people: Sequence[Person], path: Path, overwrite: bool) -> None:
    """An earlier file of these people is replaced. One that holds anybody else needs `overwrite`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file in it, such as family.people.")
    if path.exists() and path.stat().st_size:
        ids = {part for person in people for part in saved.record.parts(person.id)}
        if (others := [each.title for each in opened(path).people() if each.id not in ids]) and not overwrite:
            raise InputError(
                f"{path} holds {several(others)}, who would be lost. Ask to overwrite it, or choose another."
            )
    file = Record(Database())
    file.database.set_meta(models=saved.descriptors.models, **{PEOPLE_ALONE: "yes"})
    with file.log.step("Write"):
        for person in people:
            _put(file, replace(person, label=None), saved.record.parts(person.id))
            for mark, description in _described(saved, person):
                if mark.place:
                    recordings.add(file.database, recordings.versions_of(saved.record.database, mark.place.recording))
                file.add(person.id, mark, description)
    file.log.clear()
    file.database.copy(path)


def opened(path: Path) -> Record:
    if not path.is_file():
        raise InputError(f"There is no file of people at {path}.")
    with suppress(NotAnIndex):
        if (database := Database(path, read_only=True)).meta(PEOPLE_ALONE):
            return Record(database)
    raise InputError(f"{path} is not a file of saved people. It was left as it is.")


def check_models(file: Record, saved: Saved) -> None:
    theirs, ours = file.database.meta("models"), saved.descriptors.models
    if theirs != ours:
        kinds = ["neural models" if models else "the paper's features alone" for models in (theirs, ours)]
        difference = f"{kinds[0]}, and this index has {'other ones' if theirs and ours else kinds[1]}"
        raise InputError(
            f"The people in {file.database.path} were described with {difference}, so they cannot be compared. "
            "Nobody was added. Index both collections with the same models, and save the people again."
        )


def add(saved: Saved, file: Record, warn: Warn) -> list[Person]:
    """Within a step. A mark on a recording that this index holds stays one; any other becomes one on what it judged."""
    record, gallery, added = saved.record, saved.gallery(), []
    hashes = set(saved.contents.whole.files["hash"])
    for person in file.people():
        copy = _copy_of(saved, gallery, file, person, warn)
        judged = saved.placing.said(copy.id).verdicts.keys()  # in this index, whose word stands
        marks = file.marks(person.id)
        with_example = {mark.place for mark in marks if mark.is_example and mark.is_described} - {None}
        for mark in marks:
            versions = recordings.versions_of(file.database, mark.place.recording) if mark.place else []
            description = file.description(mark)
            if record.has_mark(mark):
                continue
            if any(version.hash in hashes for version in versions):
                recordings.add(record.database, versions)
                if judged.isdisjoint(saved.placing.clips(mark)):
                    record.add(copy.id, mark, description)
            elif description and (mark.is_example or mark.place not in with_example or False in mark.verdict):
                record.add(copy.id, _without_place(mark, description), description)
        added.append(copy)
    return added


def _put(record: Record, person: Person, parts: set[str]) -> Person:
    """With the ids of those who were merged into them, by any of which `forget` finds a copy."""
    record.put(person)
    for part in parts - {each.id for each in record.all_people()}:
        record.put(Person(part, merged_into=person.id))
    return person


def _described(saved: Saved, person: Person) -> Iterator[tuple[Mark, Query | None]]:
    """Each mark, with the face and the voice that it judged, if it is an example or among the latest."""
    marks, counts = saved.record.marks(person.id), Counter[bool]()
    evidence, kept = saved.claim(person).presence.evidence, saved.placing.kept_descriptions(person.id)
    for mark in reversed(marks):
        description = kept.get(mark)
        if not mark.is_example and counts[mark.verdict.relevant] >= MOST_DESCRIBED[mark.verdict.relevant]:
            description = None
        elif clips := saved.placing.clips(mark):
            description = saved.identifier.as_query(clips[0]).only(_meant(mark, clips[0], evidence))
        if description and not mark.is_example:
            description = replace(description, poster=b"")
            counts[mark.verdict.relevant] += 1
        yield mark, description


def _meant(mark: Mark, clip: int, evidence: Evidence) -> list[str]:
    """Which of the clip's face and voice the mark is about. The voice over someone's face is often another's."""
    words = mark.verdict.words
    said = {about: words.get(about, words.get("clip")) for about in PARTS}
    return [
        about for about, word in said.items() if word is not None and evidence.marks.get(about, {}).get(clip) == word
    ]


def _without_place(mark: Mark, description: Query) -> Mark:
    if mark.is_example:
        return replace(mark, place=None)
    words, has = mark.verdict.words, {"face": description.has_face, "voice": description.has_voice}
    verdict = Verdict(**{about: words.get(about, words.get("clip")) for about in PARTS if has[about]})
    return replace(mark, place=None, verdict=verdict)


def _copy_of(saved: Saved, gallery: Gallery, file: Record, person: Person, warn: Warn) -> Person:
    """The person in this index: an earlier copy, someone of their name who is not plainly another, or a new one."""
    record, parts, name = saved.record, file.parts(person.id), person.title
    known = (record.with_id(record.heir(id)) for id in sorted(parts))
    copy, namesake = next(filter(None, known), None), record.called(name)
    if copy and copy.name:
        return _put(record, copy, parts)
    if namesake and not copy and not _is_another(saved, gallery, file, person, namesake):
        return _put(record, namesake, parts)
    if namesake:
        name = free_name(name, {each.title for each in record.people()})
        warn(f"Another {person.title} is saved here, so the one from the file is {name}. Merge them if they are one.")
    return _put(record, replace(copy or person, name=name), parts)


def _is_another(saved: Saved, gallery: Gallery, file: Record, person: Person, namesake: Person) -> bool:
    """Whether the namesake is found here, and nothing that got a yes in the file is surely theirs."""
    number = gallery.number(namesake.title)
    pieces = gallery.pieces[gallery.pieces["person"] == number]
    yeses = (file.description(mark) for mark in file.marks(person.id) if False not in mark.verdict)
    return len(pieces) > 0 and not any(saved.resembling(each, pieces) for each in yeses if each)
