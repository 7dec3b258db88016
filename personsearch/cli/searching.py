"""The commands that find people, and keep their names."""

import os
import sys
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from typer import Argument, Option

import personsearch as ps
from personsearch import tables
from personsearch.cli.common import (
    FUSION,
    LEARNER,
    Features,
    Format,
    Formatted,
    Index,
    Models,
    Overwrite,
    Settings,
    as_saved,
    show,
)
from personsearch.paths import composed
from personsearch.progress import tell

app = typer.Typer()


@app.command()
def search(
    index: Index,
    queries: Annotated[list[str], Argument(help="Clip ids, files, or the name of a saved person.")],
    top: Annotated[int, Option(min=1, help="How many clips to print.")] = 20,
    start: Annotated[float | None, Option(help="Where to start in a query file, in seconds.")] = None,
    end: Annotated[float | None, Option(help="Where to end in it.")] = None,
    face: Annotated[int, Option(help="Which face of a query file; 0 is the main one.")] = 0,
    modality: Annotated[str | None, Option(help="face, voice or both. [default: both]")] = None,
    learner: Annotated[str | None, Option(help=f"{LEARNER} [default: the best for the features]")] = None,
    fusion: Annotated[str | None, Option(help=f"{FUSION} [default: the best for the features]")] = None,
    features: Features = None,
    settings: Settings = None,
    models: Models = None,
    save: Annotated[str | None, Option(help="Save the query in the index under this name.")] = None,
    appearances: Annotated[bool, Option("--appearances", help="List when the person is seen and heard.")] = False,
    format: Formatted = Format.table,
) -> None:
    """Rank the clips by their likeness to a query."""
    collection = ps.load(index, models)
    name, examples = _name_and_examples(queries, collection)
    found = collection.search(
        examples,
        modality,
        learner,
        fusion,
        name=name,
        start=start,
        end=end,
        face=face,
        features=features,
        settings=settings,
    )
    if save is not None:
        found.save(save)
    show(found.appearances() if appearances else found.ranking().head(top), format)


@app.command()
def verify(
    index: Index,
    person: Annotated[str, Argument(help="A saved name, or a person of the labels.")],
    enrol: Annotated[
        int | None, Option(min=1, help="Clips to enrol from. [default: all marked, or half of the labelled]")
    ] = None,
    format: Formatted = Format.table,
) -> None:
    """Enrol a person from some clips, then accept or reject every other clip."""
    collection = ps.load(index)
    person = as_saved(person)
    if person in collection.names:
        clips = collection.search(name=person).confirmed[:enrol]
    else:
        labels = collection.clips["person"].map(composed, na_action="ignore")
        labelled = collection.clips.index[labels == person].tolist()
        if not labelled:
            raise ps.InputError(f"Nobody is labelled or saved as {person!r} in {index}.")
        half = (len(labelled) + 1) // 2
        clips = labelled[: enrol or half]
    verdicts = collection.verify(clips)
    tell("\n".join([f"Enrolled from clips {', '.join(map(str, clips))}.", *verdicts.attrs["notes"]]))
    verdicts = verdicts.join(collection.clips).drop(clips, errors="ignore")
    tell(f"Accepted {verdicts['accepted'].sum()} of {len(verdicts)} other clips.")
    show(verdicts.sort_values("score", ascending=False), format)


@app.command()
def people(
    index: Index,
    rename: Annotated[tuple[str, str] | None, Option(metavar="NAME NEW", help="Give a person a new name.")] = None,
    merge: Annotated[tuple[str, str] | None, Option(metavar="NAME INTO", help="Make one person of two.")] = None,
    forget: Annotated[str | None, Option(metavar="NAME", help="Erase the name, its marks and its examples.")] = None,
    erase: Annotated[str | None, Option(metavar="NAME", help="Erase those, and the person's faces and voice.")] = None,
    yes: Annotated[bool, Option("--yes", help="Erase without asking first.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last change.")] = False,
    redo: Annotated[bool, Option("--redo", help="Do again what was last undone.")] = False,
    format: Formatted = Format.table,
) -> None:
    """List, rename, merge, forget or erase the saved people, or undo a change."""
    collection = ps.load(index)
    if undo:
        step = collection.undo()
        tell(tables.printable(f"Undone: {step}") if step else "There is nothing to undo.")
    if redo:
        step = collection.redo()
        tell(tables.printable(f"Done again: {step}") if step else "There is nothing to redo.")
    if rename:
        name, new_name = rename
        if side_effects := collection.people.rename(name, new_name).besides:
            tell(tables.printable(side_effects))
    if merge:
        name, into = merge
        if side_effects := collection.people.merge((name,), into).besides:
            tell(tables.printable(side_effects))
    if forget is not None:
        collection.forget(forget)
    if erase is not None:
        collection = collection.erase(erase, None if yes else _confirm)
    show(pd.DataFrame({"name": collection.names}), format)


def _name_and_examples(queries: list[str], collection: ps.Collection) -> tuple[str | None, list[int | str]]:
    """The saved person among the `queries`, if any; and the rest, as clip ids and paths.

    A file that exists goes before a person or a clip id that is spelt the same.
    """
    if not all(query.strip() for query in queries):
        raise ps.InputError("A query is a clip id, a file or a name, and cannot be empty.")
    names = []
    examples: list[int | str] = []
    for query in queries:
        if os.path.lexists(query):
            examples.append(query)
        elif as_saved(query) in collection.names:
            names.append(query)
        else:
            examples.append(int(query) if query.isdecimal() else query)
    if len(names) > 1:
        raise ps.InputError(f"A search is for one person. If {names[0]} and {names[1]} are one, merge them first.")
    name = names[0] if names else None
    return name, examples


def _confirm(plan: str) -> bool:
    tell(f"{plan}\nThis cannot be undone. Erase? [y/N]")
    answer = sys.stdin.readline()
    if not answer:
        raise ps.InputError("Nothing was erased, as there was no answer. A script can pass --yes.")
    return answer.strip().lower() in ("y", "yes")


@app.command()
def enrol(
    index: Index,
    folder: Annotated[Path, Argument(help="A folder with a file or a subfolder for each name.")],
    models: Models = None,
    format: Formatted = Format.table,
) -> None:
    """Save the people of a folder of examples, and print who was found where."""
    show(ps.load(index, models).enrol(folder), format)


@app.command()
def save_people(
    index: Index,
    file: Annotated[Path, Argument(help="The file to write, such as family.people.")],
    name: Annotated[list[str] | None, Option(help="Only this person. Can be given several times.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the names, examples and corrections to a file, to carry them to another index."""
    show(f"{ps.load(index).save_people(file, name, overwrite)}\n")


@app.command()
def add_people(
    index: Index,
    file: Annotated[Path, Argument(help="A file that save-people wrote.")],
    format: Formatted = Format.table,
) -> None:
    """Take up the people of a file, and print who was found where."""
    show(ps.load(index).add_people(file), format)
