"""People who are known beforehand, from a folder of examples or from another index, and where they are found."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.indexing.models import ModelsUnavailable
from personsearch.indexing.store.contents import relative_name
from personsearch.people import people_file
from personsearch.people.corrections import join
from personsearch.people.names import clean, is_label, several
from personsearch.people.record import Person
from personsearch.people.saved import Saved
from personsearch.progress import Progress, Warn, track
from personsearch.results.everyone import totals

NOT_FOUND = "Not found in these recordings."
NO_EXAMPLE = "Not enrolled, as no file of theirs could be used."


def enrol(
    saved: Saved, folder: Path, examples_in: Callable[[Path], list[Query]], progress: Progress | None, warn: Warn
) -> pd.DataFrame:
    """Save each name's examples, all in one step."""
    saved.record.check_is_writable()
    files = _files_by_name(folder, warn)
    listed = [(name, path) for name, paths in files.items() for path in paths]
    examples = defaultdict[str, list[Query]](list)
    for name, path in track(listed, "Analysing the examples", len(listed), progress):
        shown = path.relative_to(folder).as_posix()
        try:
            found = examples_in(path)
        except ModelsUnavailable:  # which is no fault of this file
            raise
        except InputError as error:
            warn(f"{shown} was left out: {getattr(error, 'cause', error)}")
            continue
        if len(found) == 1:
            examples[name] += found
        else:
            warn(f"{shown} was left out: it shows {len(found)} faces. Crop or trim it so that it shows {name} alone.")

    people = []
    saved.gallery()  # the long part, before the index is locked
    with saved.record.log.step(f"Enrol {several(list(examples))}"):
        for name, queries in examples.items():
            people.append(saved.record.called(name) or saved.record.put(Person(name=name)))
            saved.placing.add_examples(people[-1].id, queries)
        _settle_doubles(saved, people, warn)
    return _where(saved, list(examples), without_example=[name for name in files if name not in examples])


def add_people(saved: Saved, path: Path, warn: Warn) -> pd.DataFrame:
    saved.record.check_is_writable()
    file = people_file.opened(path)
    people_file.check_models(file, saved)
    saved.gallery()
    with saved.record.log.step(f"Add {several(file.names())} from a file"):
        people = people_file.add(saved, file, warn)
        _settle_doubles(saved, people, warn)
    return _where(saved, [person.title for person in people])


def _files_by_name(folder: Path, warn: Warn) -> dict[str, list[Path]]:
    """A file is of the person whom it is named after, and a subfolder's files are of the subfolder's."""
    from personsearch.indexing.walk import survey
    from personsearch.media.formats import UNREAD_EXTENSIONS

    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give one that has a file or a subfolder for each name.")
    found, files = survey([folder]), defaultdict[str, list[Path]](list)
    for unread, cause in found.problems.items():
        warn(f"{Path(unread).relative_to(folder).as_posix()} was left out: {cause}")
    for path in map(Path, found.stamps):
        first, *rest = path.relative_to(folder).parts
        try:
            name = clean(relative_name(first if rest else path.stem, ""))
            if is_label(name):
                raise InputError(f"{name} is a label that the gallery gives, and no name.")
        except InputError as error:
            warn(f"{path.relative_to(folder).as_posix()} was left out: {error}")
            continue
        files[name].append(path)

    used = {path.relative_to(folder).parts[0] for path in map(Path, [*found.stamps, *found.problems])}
    for path in sorted(path for path in folder.iterdir() if path.name not in used and not path.name.startswith(".")):
        if path.is_dir() or path.suffix.lower() in UNREAD_EXTENSIONS:
            warn(f"{path.name} was left out: it holds no photo, sound or video of a kind that is read.")
    if not files:
        raise InputError(f"{folder} holds no photo, sound or video that is named after someone, such as Ada.jpg.")
    return dict(sorted(files.items(), key=lambda item: item[0].casefold()))


def _settle_doubles(saved: Saved, added: Sequence[Person], warn: Warn) -> None:
    """Someone who was saved without a name becomes the one who was added. Two names are for the user to settle."""
    gallery, ids = saved.gallery(), {person.id for person in added}
    for first, second in gallery.ownership.doubles:
        one, other = gallery.saved[first], gallery.saved[second]  # those with a name come first
        if other.name and ids & {one.id, other.id}:
            warn(f"{other.title} seems to be {one.title}, who keeps their appearances. Merge them, or tell them apart.")
        elif one.id in ids and saved.record.with_id(other.id):
            join(saved, other, one)
            if other.hidden:
                saved.record.put(replace(one, hidden=True))
                warn(f"{one.title} was hidden as {other.title}, and still is.")


def _where(saved: Saved, names: Sequence[str], without_example: Sequence[str] = ()) -> pd.DataFrame:
    """The totals of these people, and then a row without a file for each who was not found."""
    rows = totals(saved.gallery(), everyone=True)
    rows = rows[rows["person"].isin(names)].assign(found=True, note="")
    found = set(rows["person"])
    notes = {name: NOT_FOUND for name in names if name not in found} | dict.fromkeys(without_example, NO_EXAMPLE)
    absent = pd.DataFrame({"person": list(notes), "found": False, "seen": 0.0, "heard": 0.0, "note": notes.values()})
    both = pd.concat([rows, absent], ignore_index=True)[["person", "found", "file", "seen", "heard", "note"]]
    return both.astype({"person": str, "found": bool, "note": str})
